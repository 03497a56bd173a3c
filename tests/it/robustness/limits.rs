//! Past a limit there is a `limit` finding, within 500 MB. Large but fair input still works.

use super::app_with;
use crate::support::{Done, Repo, backend, edges, finish, read};

/// The kernel refuses memory past the cap, which would end the program with a signal.
fn capped(repo: &Repo, args: &[&str]) -> Done {
    let script = "ulimit -d 512000 && exec \"$0\" \"$@\"";
    finish(
        repo.command("sh")
            .args(["-c", script, env!("CARGO_BIN_EXE_terraci")])
            .args(args)
            .env("RAYON_NUM_THREADS", "2"),
    )
}

#[track_caller]
fn hits_a_limit(repo: &Repo) {
    let graph = capped(repo, &["graph", "-F", "json"]).exits(1).json();
    assert!(
        graph["diagnostics"].as_array().unwrap().iter().any(|finding| finding["code"] == "limit"),
        "{graph:#}"
    );
}

#[track_caller]
fn finds_the_edge(repo: &Repo) {
    assert_eq!(
        edges(&capped(repo, &["graph", "-F", "json"]).ok().json(), true),
        ["app -> net".to_string()].into()
    );
    capped(repo, &["validate"]).ok();
}

fn with_local(expression: &str) -> Repo {
    app_with(&format!("locals {{\n  x = {expression}\n}}\n"), "${length(local.x)}")
}

/// `local.x0` is `first`, and each further local is `next` of the one before, written as `@`.
fn chain(first: &str, next: &str, length: usize) -> String {
    let lines = (1..=length)
        .map(|at| format!("  x{at} = {}\n", next.replace('@', &format!("local.x{}", at - 1))));
    format!("locals {{\n  x0 = {first}\n{}}}\n", lines.collect::<String>())
}

#[test]
fn collections_that_blow_up() {
    let thousand = "range(1000)";
    hits_a_limit(&with_local(&format!("setproduct({thousand}, {thousand}, {thousand})")));
    hits_a_limit(&with_local(&format!(
        "[for a in {thousand} : [for b in {thousand} : [for c in {thousand} : {{ a = a }}]]]"
    )));
    hits_a_limit(&with_local(&format!(
        "[for a in {thousand} : [for b in {thousand} : [for c in {thousand} : c if false]]]"
    )));
    hits_a_limit(&with_local(&format!(
        "\"%{{for a in {thousand}}}%{{for b in {thousand}}}%{{for c in {thousand}}}x%{{endfor}}%{{endfor}}%{{endfor}}\""
    )));
    hits_a_limit(&with_local("range(1000000000000)"));
    hits_a_limit(&with_local(&format!(
        "[for a in {thousand} : [for b in {thousand} : [for c in {thousand} : aws_vpc.a.id]]]"
    )));
}

#[test]
fn values_that_double_through_locals() {
    for (first, next) in [
        ("\"ab\"", "\"${@}${@}\""),
        ("[1]", "[@, @]"),
        ("[1]", "concat(@, @)"),
        ("var.x", "\"${@}${@}\""),
        ("1", "[@]"),
        ("1", "var.x ? { a = @ } : { b = @ }"),
    ] {
        hits_a_limit(&app_with(&chain(first, next, 200), "${length(local.x200)}"));
    }
}

#[test]
fn modules_and_templates_that_include_themselves() {
    hits_a_limit(&app_with("module \"again\" {\n  source = \"./\"\n}\n", "net"));
    let repo = with_local("try(templatefile(\"t.tftpl\", {}), \"\")");
    repo.write("app/t.tftpl", "${templatefile(\"t.tftpl\", {})}${templatefile(\"t.tftpl\", {})}");
    hits_a_limit(&repo);
}

#[test]
fn too_many_instances() {
    hits_a_limit(&app_with(
        &read("many", "net").replace("  backend", "  count = 1e12\n  backend"),
        "net",
    ));
    let repo = app_with(
        "module \"m\" {\n  source = \"../m\"\n  count = 19000\n  n = count.index\n}\n",
        "net",
    );
    repo.write(
        "m/main.tf",
        "variable \"n\" {}\n".to_string()
            + &read("up", "${var.n}-${count.index}")
                .replace("  backend", "  count = 19000\n  backend"),
    );
    hits_a_limit(&repo);
}

#[test]
fn huge_and_deep_files() {
    hits_a_limit(&app_with(&"# A comment.\n".repeat(1_400_000), "net"));
    hits_a_limit(&with_local(&format!("[{}]", "1,".repeat(3_000_000))));
    hits_a_limit(&with_local(&format!("[{}]", "a + 1,".repeat(500_000))));
    hits_a_limit(&app_with(&"a {}\n".repeat(3_000_000), "net"));
    hits_a_limit(&with_local(&format!("{}1{}", "[".repeat(100_000), "]".repeat(100_000))));
    hits_a_limit(&with_local(&format!("1{}", " + 1".repeat(100_000))));
    hits_a_limit(&with_local(&format!("{}true", "!".repeat(100_000))));
    let repo = app_with("", "${local.x}");
    repo.write(
        "app/deep.tf.json",
        format!("{{\"locals\": {{\"x\": {}1{}}}}}", "[".repeat(100_000), "]".repeat(100_000)),
    );
    hits_a_limit(&repo);
}

#[test]
fn yaml_aliases_that_blow_up() {
    let repo = with_local("yamldecode(file(\"bomb.yaml\"))");
    let levels = (1..30).map(|at| format!("a{at}: &a{at} [*a{0}, *a{0}, *a{0}, *a{0}]\n", at - 1));
    repo.write("app/bomb.yaml", format!("a0: &a0 [x]\n{}", levels.collect::<String>()));
    hits_a_limit(&repo);
}

/// Each of these would keep hcl-edit busy for longer than any test waits.
#[test]
fn the_parsers_slow_cases_end() {
    for (open, middle, close) in [
        ("a + a + \"${", "", ""),
        ("a + a + \"${", "a &", "}\""),
        ("a + a + (", "a &", ")"),
        ("a + a + [", "\"%{x}\"", "]"),
    ] {
        let repo = with_local(&format!("{}{middle}{}", open.repeat(30), close.repeat(30)));
        capped(&repo, &["validate"]).exits(1).says("app/more.tf:");
    }
    let keys: String = (0..100_000).map(|at| format!("k{at} = \"net\"\n")).collect();
    finds_the_edge(&app_with(&format!("locals {{\n  x = {{\n{keys}}}\n}}\n"), "${local.x.k99999}"));
}

#[test]
fn a_long_chain_of_locals_needs_no_limit() {
    finds_the_edge(&app_with(&chain("\"net\"", "lower(@)", 100_000), "${local.x100000}"));
}

#[test]
fn a_diamond_of_modules_is_not_walked_path_by_path() {
    let call = |name: &str, level: usize| {
        format!(
            "module \"{name}\" {{\n  source = \"../m{level}\"\n  key = var.key\n  label = \"${{var.label}}{name}\"\n}}\n"
        )
    };
    let variables =
        "variable \"key\" { default = \"net\" }\nvariable \"label\" { default = \"\" }\n";
    let repo = Repo::new(&[
        ("net/main.tf", &backend("net")),
        (
            "app/main.tf",
            &(backend("app") + variables + &call("a", 0) + &read("up", "${module.a.key}")),
        ),
    ]);
    for level in 0..30 {
        let output = "output \"key\" { value = module.a.key == module.b.key ? var.key : \"\" }\n";
        repo.write(
            &format!("m{level}/main.tf"),
            format!("{variables}{}{}{output}", call("a", level + 1), call("b", level + 1)),
        );
    }
    repo.write(
        "m30/main.tf",
        format!("{variables}{}output \"key\" {{ value = var.key }}\n", read("up", "${var.key}")),
    );
    finds_the_edge(&repo);
}

#[test]
fn thousands_of_unusable_deployment_names_are_counted() {
    let names: Vec<String> =
        (0..2000).flat_map(|at| [format!("w{at}"), format!("team/w{at}")]).collect();
    let config = "roots:\n  - match: app\n    deployments_from: ../names.json\n    workspace: \"{deployment}\"\n";
    let repo = Repo::new(&[("terraci.yaml", config)]);
    repo.write("app/main.tf", backend("app"));
    repo.write("names.json", serde_json::to_string(&names).unwrap());
    let report = capped(&repo, &["validate", "-F", "json"]).ok().json();
    let findings = report["diagnostics"].as_array().unwrap();
    assert_eq!(findings.len(), 20);
    assert!(findings.iter().all(|finding| finding["code"] == "skipped-deployment"));
    let counts_the_rest = |message: &str| message.starts_with("\"team/w1999\" and 1980 more ");
    assert!(findings.iter().any(|finding| counts_the_rest(finding["message"].as_str().unwrap())));
}
