//! Selection, and the base commit as an edit.

use std::sync::Arc;

use super::detect::at_commit;
use super::{Comparison, Purpose, Request, Scope, select};
use crate::analysis::{Analysis, Depth, Keep, Options, analyse};
use crate::testing::{Sample, read, root};
use crate::workspace::Workspace;

/// `app` reads `net` and calls a module; `dns` stands alone.
fn three_roots() -> Sample {
    let app = root("app", &["net"]) + "module \"m\" { source = \"../modules/m\" }\n";
    let sample = Sample::new(&[
        ("app/main.tf", &app),
        ("dns/main.tf", &root("dns", &[])),
        ("net/main.tf", &root("net", &[])),
        ("modules/m/main.tf", ""),
    ]);
    sample.commit();
    sample
}

fn last_commit() -> Request<'static> {
    let comparison = Comparison { base_ref: Some("HEAD~1"), ..Comparison::default() };
    Request { scope: Scope::Changed, comparison, ..Request::default() }
}

fn chosen(sample: &Sample, request: Request) -> Vec<String> {
    let analysis = sample.analyse();
    let units = analysis.units.iter().zip(select(&analysis, &request).unwrap().chosen);
    units.filter(|(_, chosen)| *chosen).map(|(unit, _)| unit.id.clone()).collect()
}

#[test]
fn a_change_selects_its_root_and_those_that_read_it() {
    let sample = three_roots();
    sample.write("net/more.tf", "");
    sample.commit();
    assert_eq!(chosen(&sample, last_commit()), ["app", "net"]);
    let comparison = Comparison { no_dependents: true, ..last_commit().comparison };
    assert_eq!(chosen(&sample, Request { comparison, ..last_commit() }), ["net"]);
    assert_eq!(chosen(&sample, Request { scope: Scope::AllCompared, ..last_commit() }).len(), 3);
}

#[test]
fn names_narrow_the_selection() {
    let sample = three_roots();
    sample.write("modules/m/more.tf", "");
    sample.commit();
    let named = &["./app/".to_string(), "d*".into()];
    assert_eq!(chosen(&sample, Request { named, ..Request::default() }), ["app", "dns"]);
    assert_eq!(chosen(&sample, Request { named, ..last_commit() }), ["app"]);
}

#[test]
fn a_missing_base_is_never_no_change() {
    let sample = three_roots();
    let refusal = select(&sample.analyse(), &last_commit()).err().unwrap();
    assert!(refusal.to_string().contains("--all-if-no-base"));
    let comparison = Comparison { all_if_no_base: true, ..last_commit().comparison };
    assert_eq!(chosen(&sample, Request { comparison, ..last_commit() }).len(), 3);
}

#[test]
fn no_jobs_come_of_filters_that_leave_no_root() {
    let sample = three_roots();
    sample.write("terraci.yaml", "include: [nothing]");
    let request = Request { purpose: Purpose::Apply, ..Request::default() };
    assert!(select(&sample.analyse(), &request).is_err());
    assert!(chosen(&sample, Request::default()).is_empty());
}

#[test]
fn a_deleted_root_keeps_its_readers_and_loses_its_edges() {
    let sample = three_roots();
    sample.remove("net");
    sample.commit();
    let changes = select(&sample.analyse(), &last_commit()).unwrap().changes;
    assert_eq!((&*changes.deleted[0].unit.id, &changes.deleted[0].spared), ("net", &None));
    assert_eq!(changes.deleted[0].readers, ["app"]);
    assert_eq!(changes.edges.removed, [("app".into(), "net".into())]);
}

#[test]
fn only_touched_units_are_summarised_again() {
    let sample = three_roots();
    sample.write("modules/m/main.tf", "locals {}");
    sample.commit();
    let analysis = sample.analyse();
    let before = at_commit(&analysis, "HEAD~1", Depth::Graph).unwrap().unwrap().analysis;
    let pairs = analysis.summaries.iter().zip(&before.summaries);
    let is_shared: Vec<bool> = pairs.map(|(now, then)| Arc::ptr_eq(now, then)).collect();
    assert_eq!(is_shared, [false, true, true]);
}

#[test]
fn what_is_kept_changes_no_selection() {
    let sample = three_roots();
    sample.write("modules/m/main.tf", "locals { a = file(\"../data/a\") }");
    sample.write("dns/terraform.tfvars", "");
    sample.commit();
    sample.write("data/a", "");
    sample.write("dns/terraform.tfvars", "a = 1");
    sample.commit();
    for keep in [Keep::Summary, Keep::Inputs, Keep::Inspection, Keep::Files] {
        let analysis = analyse(&Options { keep, ..sample.options() }).unwrap();
        assert_eq!(select(&analysis, &last_commit()).unwrap().chosen, [true, true, false]);
    }
}

/// Writes, links or removes one thing, in any of the ways that can reach a unit.
#[cfg(unix)]
fn edit(sample: &Sample, random: &mut fastrand::Rng) {
    const ROOTS: [&str; 6] = ["a", "b", "c", "a/in", "envs/d", "envs/e"];
    let mut pick = |items: &[&'static str]| items[random.usize(..items.len())];
    let (folder, other, module) = (pick(&ROOTS), pick(&ROOTS), pick(&["m", "n", "link"]));
    let up = "../".repeat(folder.split('/').count());
    let key = pick(&[
        "a",
        "envs/d",
        "${var.key}",
        "${file(\"../data/key\")}",
        "${one(fileset(\"../data\", \"*\"))}",
        "${data.terraform_remote_state.r0.outputs.key}",
        "${module.m.key}",
    ]);
    let settings = pick(&[
        "a/terraform.tfvars",
        "b/dev.tfvars",
        "b/prod.tfvars",
        "config/dev.tfvars",
        "config/prod.tfvars",
        "envs/common.tfvars",
        "envs/d/s3.tfbackend",
        "data/shared.tfvars",
    ]);
    let (variable, output) =
        ("variable \"key\" {}\n", format!("output \"key\" {{ value = \"{other}\" }}\n"));
    let call = |source: String| format!("module \"m\" {{ source = \"{source}\" }}\n");
    let library = format!("modules/{}/main.tf", pick(&["m", "n"]));
    let (config, ignored) = (
        pick(&[
            "",
            "roots: [{ match: b, deployments_from: '{deployment}.tfvars', workspace: '{deployment}' }]",
            "roots: [{ match: '**', var_files: ['{nearest}/common.tfvars'] }]",
            "roots: [{ match: c, var_files: [../data/shared.tfvars] }]",
        ]),
        pick(&["envs/", "modules/", ""]),
    );
    let name = pick(&[
        "queue/a",
        "queue/${var.key}",
        "queue/${file(\"../data/key\")}",
        "queue/${data.terraform_remote_state.r0.outputs.key}",
    ]);
    let (word, type_name) = (pick(&["data", "resource"]), pick(&["aws_sqs_queue", "aws_vpc"]));
    let argument = match type_name {
        "aws_vpc" => format!("tags = {{ Name = \"{name}\" }}"),
        _ => format!("name = \"{name}\""),
    };
    let object = format!("{word} \"{type_name}\" \"o\" {{ {argument} }}\n");
    match random.u8(..24) {
        0..=2 => sample
            .write(&format!("{folder}/main.tf"), &(root(folder, &[other]) + variable + &output)),
        3 => sample.write(&format!("{folder}/main.tf"), &(root("", &[]) + variable)),
        4..=6 => sample.write(&format!("{folder}/read.tf"), &read("x", key)),
        7 => sample.write(&format!("{folder}/call.tf"), &call(format!("{up}modules/{module}"))),
        8 => sample.write(&library, &(read("y", other) + &output)),
        9 => sample.write(&library, &call(format!("../{module}"))),
        10 | 11 => sample.write(settings, &format!("key = \"{other}\"")),
        12 => sample.write("data/key", other),
        13 => sample.link(&format!("{folder}/read.tf"), &format!("{up}{other}/read.tf")),
        14 => sample.link("modules/link", if random.bool() { "m" } else { "n" }),
        15 if random.bool() => sample.write(".gitignore", ignored),
        15 => sample.write("terraci.yaml", config),
        16..=20 => sample.write(&format!("{folder}/{word}.tf"), &object),
        21 => sample.write(&library, &(object + &output)),
        _ => sample.remove([folder, settings, &library, "data"][random.usize(..4)]),
    }
}

#[test]
#[cfg(unix)]
fn applying_random_edits_gives_the_model_of_a_fresh_analysis() {
    let analyse = |sample: &Sample| {
        Analysis::of(Workspace::open(&sample.options()).unwrap(), Depth::Everything)
    };
    let (mut shared, mut edges, mut lookups) = (0, 0, 0);
    for seed in 0..8 {
        let (sample, mut random) = (Sample::new(&[]), fastrand::Rng::with_seed(seed));
        for _ in 0..40 {
            edit(&sample, &mut random);
        }
        sample.commit();
        let mut fresh = analyse(&sample);
        for step in 0..40 {
            for _ in 0..random.u8(1..3) {
                edit(&sample, &mut random);
            }
            sample.commit();
            let edited = analyse(&sample);
            if let Some(earlier) = at_commit(&edited, "HEAD~1", Depth::Everything).unwrap() {
                let (applied, files) = (earlier.analysis, earlier.diff.files);
                assert_eq!(applied.model, fresh.model, "seed {seed}, step {step}: {files:?}");
                assert_eq!(applied.diagnostics, fresh.diagnostics, "seed {seed}, step {step}");
                let is_shared =
                    |old: &&Arc<_>| edited.summaries.iter().any(|new| Arc::ptr_eq(old, new));
                shared += applied.summaries.iter().filter(is_shared).count();
                edges += applied.edges.len();
                lookups += applied.edges.iter().filter(|edge| edge.is_lookup()).count();
            }
            fresh = edited;
        }
    }
    assert!(
        shared > 100 && edges > 100 && lookups > 30,
        "the edits must leave something to compare"
    );
}
