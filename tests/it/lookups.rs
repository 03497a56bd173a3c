//! Dependencies through data sources. testdata/cases/lookups has the rules of matching.

use std::collections::BTreeSet;

use crate::support::{Repo, backend, edges};

fn root(name: &str, account: usize, blocks: &str) -> String {
    let settings = format!("region = \"eu-west-1\"\n  allowed_account_ids = [\"{account:012}\"]");
    format!("{}provider \"aws\" {{\n  {settings}\n}}\n{blocks}", backend(name))
}

/// `word` is `resource` or `data`.
fn parameter(word: &str, name: &str) -> String {
    format!("{word} \"aws_ssm_parameter\" \"{name}\" {{\n  name = \"/{name}/url\"\n}}\n")
}

/// `app` looks up what `queue` makes.
fn two_roots() -> Repo {
    Repo::new(&[
        ("queue/main.tf", &root("queue", 1, &parameter("resource", "jobs"))),
        ("app/main.tf", &root("app", 1, &parameter("data", "jobs"))),
    ])
}

#[test]
fn explain_shows_the_lookup_its_resource_the_values_and_the_scope() {
    let expected = r#"
  data.aws_ssm_parameter.jobs  (app/main.tf:11:1)
    looks up name = "/jobs/url"
    scope    account = "000000000001", region = "eu-west-1"
    match    → queue (lookup)
    finds    aws_ssm_parameter.jobs  (queue/main.tf:11:1)
    with     name = "/jobs/url"
    in       account = "000000000001", region = "eu-west-1"
"#;
    two_roots().run(&["explain", "app"]).ok().says(expected).never_says("declared");
    two_roots().run(&["explain", "app", "queue"]).ok().says(expected);
}

#[test]
fn only_a_certain_lookup_is_forbidden() {
    let repo = two_roots();
    repo.write("terraci.yaml", "dependencies: { forbid: [{ from: app, to: queue }] }");
    let says = "app looks up an object of queue with data.aws_ssm_parameter.jobs";
    repo.run(&["validate"]).exits(1).says(says);
    repo.write("app/main.tf", backend("app") + &parameter("data", "jobs"));
    repo.run(&["validate", "--strict"]).ok().never_says("forbidden");
}

#[test]
fn a_guess_stops_generate_only_where_its_check_is_raised() {
    let repo = two_roots();
    repo.write("app/main.tf", backend("app") + &parameter("data", "jobs"));
    let note = "which is taken to come from queue";
    repo.run(&["graph", "--format", "json"]).ok().says(note);
    repo.run(&["generate", "-v"]).ok().never_says(note);
    repo.write("terraci.yaml", "checks: { lookup: warning }");
    repo.run(&["generate", "-v"]).ok().says(note);
    repo.write("terraci.yaml", "checks: { lookup: error }");
    repo.run(&["generate"]).exits(1).says(note);
}

#[test]
fn a_plan_is_deferred_only_if_the_change_adds_the_object() {
    let repo = Repo::new(&[
        ("queue/main.tf", &root("queue", 1, &parameter("resource", "jobs"))),
        ("app/main.tf", &root("app", 1, "")),
    ]);
    repo.commit();
    let affected = || repo.run(&["affected", "--base-ref", "HEAD", "--format", "json"]).ok();
    repo.write("app/main.tf", root("app", 1, &parameter("data", "jobs")));
    repo.write("queue/other.tf", parameter("resource", "mail"));
    affected().never_says("which this change adds");
    repo.write("app/main.tf", root("app", 1, &parameter("data", "mail")));
    affected().says("it looks up aws_ssm_parameter.mail of queue, which this change adds");
}

#[test]
fn a_change_selects_those_that_look_up_and_warns_if_their_object_goes() {
    let repo = two_roots();
    repo.commit();
    repo.write("queue/other.tf", "");
    assert_eq!(repo.run(&["affected", "--base-ref", "HEAD"]).ok().stdout, "queue\napp\n");
    repo.write("queue/main.tf", root("queue", 1, ""));
    let says = r#"data.aws_ssm_parameter.jobs looks up name = "/jobs/url", which queue no longer"#;
    repo.run(&["affected", "--base-ref", "HEAD"]).ok().says(says);
}

#[test]
fn among_very_many_namesakes_the_one_in_the_same_account_is_found() {
    let repo = Repo::new(&[("app/main.tf", &root("app", 199, &parameter("data", "jobs")))]);
    for account in 100..200 {
        let name = format!("queue{account}");
        repo.write(
            &format!("{name}/main.tf"),
            root(&name, account, &parameter("resource", "jobs")),
        );
    }
    let graph = repo.run(&["graph", "--format", "json"]).ok().json();
    assert_eq!(edges(&graph, true), BTreeSet::from(["app -> queue199".to_string()]));
    assert_eq!(graph["edges"][0]["lookups"][0]["address"], "data.aws_ssm_parameter.jobs");
}

/// These share the import tests' rig for real providers.
#[cfg(feature = "import")]
mod with_providers {
    use std::net::TcpStream;

    use serde_json::Value;

    use crate::import::rig::{Rig, Server, free_port, ran_without_network, wait_until};
    use crate::support::{finish, project};

    #[test]
    fn the_graphs_order_applies_and_the_reverse_order_fails() {
        let Some(mut rig) = Rig::new(&["tofu", "moto_server"]) else { return };
        if ran_without_network() {
            return;
        }
        let port = free_port();
        let address = ["-H", "127.0.0.1", "-p", &port.to_string()];
        let _moto = Server::start(rig.command("moto_server").args(address));
        rig.env.push(("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{port}")));
        for name in ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"] {
            rig.env.push((name, "testing".into()));
        }
        let provider = std::fs::read(project("testdata/lookups/provider.tf")).unwrap();
        for root in ["app", "database", "network"] {
            let code = std::fs::read(project(&format!("testdata/lookups/{root}.tf"))).unwrap();
            rig.repo.write(&format!("{root}/main.tf"), code);
            rig.repo.write(&format!("{root}/provider.tf"), &provider);
        }
        let graph = rig.repo.run(&["graph", "--format", "json"]).ok().json();
        let order = items(&graph["levels"]).flat_map(items).map(|id| id.as_str().unwrap());
        let order: Vec<&str> = order.collect();
        assert_eq!(order.len(), 3);
        for root in &order {
            rig.tofu(root, &["init", "-input=false"]);
        }
        wait_until("moto listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        let apply = |root: &str| {
            let arguments = [&format!("-chdir={root}"), "apply", "-auto-approve", "-no-color"];
            finish(rig.command("tofu").args(arguments))
        };
        apply(order[2]).exits(1).says("reading SSM Parameter");
        apply(order[1]).exits(1).says("no matching EC2 VPC found");
        for root in order {
            apply(root).ok();
        }
    }

    fn items(list: &Value) -> impl Iterator<Item = &Value> {
        list.as_array().into_iter().flatten()
    }

    fn texts(list: &Value) -> impl Iterator<Item = &str> {
        items(list).map(|item| item.as_str().unwrap())
    }

    fn entries(map: &Value) -> impl Iterator<Item = (&str, &Value)> {
        map.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }

    /// Whether configuration can set this argument or block, such as `assume_role.role_arn`.
    fn can_set(schema: &Value, path: &str) -> bool {
        if let Some((block, rest)) = path.split_once('.') {
            return can_set(&schema["block"]["block_types"][block], rest);
        }
        let attribute = &schema["block"]["attributes"][path];
        attribute["optional"] == true
            || attribute["required"] == true
            || schema["block"]["block_types"][path].is_object()
    }

    #[test]
    fn the_table_names_only_what_the_providers_have() {
        let Some(rig) = Rig::new(&["tofu"]) else { return };
        let table = std::fs::read_to_string(project("src/lookup/table.yaml")).unwrap();
        let table: Value = serde_saphyr::from_str(&table).unwrap();
        let blocks =
            entries(&table["providers"]).map(|(name, _)| format!("provider {name:?} {{}}\n"));
        rig.repo.write("main.tf", blocks.collect::<String>());
        rig.tofu(".", &["init", "-input=false"]);
        let schemas = rig.tofu(".", &["providers", "schema", "-json"]).json();
        let schemas = &schemas["provider_schemas"];
        let provider = |type_name: &str| {
            let name = type_name.split('_').next().unwrap();
            &schemas[format!("registry.opentofu.org/hashicorp/{name}")]
        };
        let data = |name: &str| &provider(name)["data_source_schemas"][name];
        let resource = |name: &str| &provider(name)["resource_schemas"][name];
        let resources = || entries(schemas).flat_map(|(_, it)| entries(&it["resource_schemas"]));
        let mut faults = Vec::new();
        let mut expect = |schema: &Value, owner: &str, argument: &str| {
            if !can_set(schema, argument) {
                faults.push(format!("{owner}.{argument}"));
            }
        };

        let filters = entries(&table["filters"]).map(|(_, argument)| argument.as_str().unwrap());
        for argument in texts(&table["names"]).chain(texts(&table["qualifiers"])).chain(filters) {
            let with_both = resources()
                .find(|(name, own)| can_set(own, argument) && can_set(data(name), argument));
            expect(with_both.map_or(&Value::Null, |(_, schema)| schema), "any type", argument);
        }
        for (name, alias) in entries(&table["aliases"]) {
            // A data source without a name goes by tags, which it may take only as filters.
            let by_tags = if can_set(data(name), "tags") { "tags" } else { "filter" };
            match alias["by"].as_str() {
                Some(by) if name != "aws_security_groups" => expect(data(name), name, by),
                _ => expect(data(name), name, by_tags),
            }
            for found in texts(&alias["finds"]) {
                let (name, argument) = found.split_once('.').unwrap_or((found, "tags"));
                expect(resource(name), name, argument);
            }
        }
        for (name, flag) in entries(&table["flags"]) {
            expect(data(name), name, flag["argument"].as_str().unwrap());
            expect(data(name), name, flag["implied_by"].as_str().unwrap());
            expect(resource(name), name, flag["block"].as_str().unwrap());
        }
        for row in items(&table["modules"]) {
            let name = row["makes"].as_str().unwrap();
            for (field, _) in entries(&row["fields"]) {
                expect(
                    resource(name),
                    name,
                    if field.starts_with("tag:") { "tags" } else { field },
                );
            }
        }
        let mut listed_types = Vec::new();
        for (name, row) in entries(&table["providers"]) {
            let configuration = &provider(name)["provider"];
            if let Some(block) = row["default_tags"].as_str() {
                expect(configuration, name, &format!("{block}.tags"));
            }
            for scope in items(&row["scopes"]) {
                for setting in texts(&scope["settings"]).chain(scope["profile"].as_str()) {
                    expect(configuration, name, setting);
                }
                listed_types.extend(texts(&scope["only"]).chain(texts(&scope["except"])));
            }
        }
        for listed in listed_types {
            let fits = |name: &str| {
                listed.strip_suffix('*').map_or(name == listed, |start| name.starts_with(start))
            };
            if !resources().any(|(name, _)| fits(name)) {
                faults.push(listed.into());
            }
        }
        assert_eq!(faults, [""; 0]);
    }
}
