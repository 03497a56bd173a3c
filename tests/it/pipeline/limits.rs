//! Barriers and waves keep the graph's order within GitLab's limits.

use std::collections::{BTreeMap, BTreeSet};

use super::assert_fits_schema;
use super::reader::{Pipeline, generate};
use crate::support::{Repo, backend, finish, read};

/// Root `n` is `rN`, and reads the roots in `producers[n]`.
fn numbered(producers: &[Vec<usize>]) -> Repo {
    let repo = Repo::new(&[]);
    for (root, producers) in producers.iter().enumerate() {
        let reads: String =
            producers.iter().map(|n| read(&format!("r{n}"), &format!("r{n}"))).collect();
        repo.write(&format!("r{root}/main.tf"), backend(&format!("r{root}")) + &reads);
    }
    repo
}

fn planned_numbers(pipeline: &Pipeline) -> BTreeSet<usize> {
    pipeline.planned().iter().map(|id| id[1..].parse().unwrap()).collect()
}

fn waves(repo: &Repo) -> Vec<String> {
    let texts =
        (1..).map(|n| std::fs::read_to_string(repo.dir.join(format!("child.wave-{n}.yml"))));
    texts.map_while(Result::ok).collect()
}

#[test]
fn random_graphs_keep_their_order_under_random_limits() {
    let mut random = fastrand::Rng::with_seed(4);
    let (mut with_barriers, mut with_waves) = (0, 0);
    for _ in 0..40 {
        let (size, sparse) = (random.usize(2..40), random.u8(2..10));
        // Few roots have dependents of their own, or nearly every edge would be implied.
        let mut row = |root: usize| -> Vec<usize> {
            if random.bool() {
                Vec::new()
            } else {
                (0..root).filter(|_| random.u8(..sparse) == 0).collect()
            }
        };
        let producers: Vec<Vec<usize>> = (0..size).map(&mut row).collect();
        let mut ancestors: Vec<BTreeSet<usize>> = Vec::new();
        for direct in &producers {
            let above = direct.iter().flat_map(|&n| ancestors[n].iter().copied().chain([n]));
            ancestors.push(above.collect());
        }
        let left_out: Vec<usize> = (1..size).filter(|_| random.u8(..6) == 0).collect();
        let (jobs, needs, bytes) =
            (random.usize(24..120), random.usize(2..5), random.usize(12_000..60_000));
        let repo = numbered(&producers);
        let exclude: Vec<_> = left_out.iter().map(|n| format!("r{n}")).collect();
        repo.write(
            "terraci.yaml",
            format!(
                "exclude: {exclude:?}\nextensions:\n  summary: {{ enabled: {} }}\n  gitlab:\n    limits: {{ jobs: {jobs}, needs: {needs}, bytes: {bytes} }}\n",
                random.bool()
            ),
        );
        repo.run(&["generate", "-o", "child.yml"]).ok();

        let mut texts = waves(&repo);
        if texts.is_empty() {
            texts.push(repo.read("child.yml"));
        } else {
            with_waves += 1;
            let top = Pipeline::read(&repo.read("child.yml"));
            assert_eq!(top.waits(&format!("wave-{}", texts.len())).len(), texts.len());
        }
        let mut wave_of = BTreeMap::new();
        for (wave, text) in texts.iter().enumerate() {
            let pipeline = Pipeline::read(text);
            assert!(text.len() <= bytes && pipeline.jobs.len() <= jobs);
            assert!(pipeline.jobs.keys().all(|name| pipeline.needs(name).len() <= needs));
            with_barriers += usize::from(pipeline.jobs.contains_key("wait-1"));
            let roots = planned_numbers(&pipeline);
            for &root in &roots {
                assert_eq!(wave_of.insert(root, wave), None);
                let waits = pipeline.waits(&format!("plan-r{root}"));
                let applies =
                    waits.iter().filter_map(|name| name.strip_prefix("apply-r")?.parse().ok());
                assert_eq!(applies.collect::<BTreeSet<usize>>(), &ancestors[root] & &roots);
            }
        }
        assert_eq!(wave_of.len(), size - left_out.len());
        for (&root, wave) in &wave_of {
            assert!(ancestors[root].iter().all(|above| wave_of.get(above) <= Some(wave)));
        }
    }
    assert!(with_barriers > 5 && with_waves > 5, "{with_barriers} {with_waves}");
}

#[test]
fn consumers_of_many_producers_share_barriers_and_the_summary_gets_every_plan() {
    let mut producers = vec![Vec::new(); 120];
    producers.extend(vec![(0..120).collect(); 2]);
    let repo = numbered(&producers);
    repo.write("terraci.yaml", "extensions: { summary: {} }");
    let pipeline = generate(&repo, &[]);
    assert_eq!(pipeline.needs("plan-r120"), ["wait-1", "wait-2", "wait-3"]);
    assert_eq!(pipeline.needs("plan-r121"), pipeline.needs("plan-r120"));
    // Without `needs`, a job gets the artifacts of all earlier stages.
    let summary = &pipeline.jobs["terraci-summary"];
    assert!(summary.get("needs").is_none());
    assert_eq!((&summary["stage"], &summary["when"]), (&"deploy-3".into(), &"always".into()));
    assert_eq!(pipeline.jobs["plan-r121"]["stage"], "deploy-2");
}

#[test]
fn short_lines_count_for_what_they_take_once_parsed() {
    let mut producers = vec![Vec::new(); 50];
    producers.extend(vec![(0..50).collect(); 120]);
    let repo = numbered(&producers);
    repo.run(&["generate", "-o", "child.yml"]).ok();
    let first = &waves(&repo)[0];
    assert!(first.len() < 300_000 && first.lines().count() < 13_100);
}

#[test]
fn among_hundreds_of_roots_each_job_keeps_its_own_settings_and_order() {
    let mut producers = vec![Vec::new(); 300];
    producers.extend((0..300).map(|root| vec![root]));
    let repo = numbered(&producers);
    repo.write(
        "terraci.yaml",
        "extensions: { gitlab: { overwrites: [{ type: apply, match: 'r4*', tags: [four] }] } }",
    );
    repo.run(&["generate", "-o", "child.yml"]).ok();

    let mut seen = BTreeSet::new();
    for pipeline in waves(&repo).iter().map(|text| Pipeline::read(text)) {
        let roots = planned_numbers(&pipeline);
        for &root in &roots {
            let is_tagged = |kind| pipeline.jobs[&format!("{kind}-r{root}")].get("tags").is_some();
            assert_eq!(is_tagged("apply"), root.to_string().starts_with('4'), "{root}");
            assert!(!is_tagged("plan"), "{root}");
            let due = producers[root].iter().filter(|producer| !seen.contains(*producer));
            let due: Vec<_> = due.map(|producer| format!("apply-r{producer}")).collect();
            assert_eq!(pipeline.needs(&format!("plan-r{root}")), due);
        }
        assert!(seen.is_disjoint(&roots));
        seen.extend(roots);
    }
    assert_eq!(seen.len(), 600);
}

#[test]
fn waves_need_a_file_and_leave_no_stale_one() {
    let repo = numbered(&vec![Vec::new(); 9]);
    repo.write("terraci.yaml", "extensions: { gitlab: { limits: { jobs: 6, needs: 2 } } }");
    assert_eq!(repo.run(&["generate"]).exits(1).says("-o FILE").stdout, "");
    let in_job = [("CI_PIPELINE_ID", "77"), ("CI_JOB_NAME", "make")];
    finish(repo.terraci(&["generate", "-o", "./child.yml"]).envs(in_job)).ok();
    assert_eq!(waves(&repo).len(), 3);
    let top = Pipeline::read(&repo.read("child.yml"));
    assert_eq!(
        top.jobs["fetch-waves"]["needs"][0],
        serde_json::json!({"pipeline": "77", "job": "make"})
    );
    assert_eq!(top.jobs["wave-2"]["trigger"]["include"][0]["artifact"], "child.wave-2.yml");
    assert_eq!(top.jobs["wave-2"]["trigger"]["strategy"], "depend");
    assert!(top.jobs["wave-2"].get("when").is_none());
    assert_fits_schema(&repo, "vendor.gitlab-ci", &["child.yml", "child.wave-1.yml"]);

    repo.write("child.wave-9.yml", "mine: true\n");
    repo.run(&["generate", "--plan-only", "-o", "child.yml"]).ok();
    assert_eq!(waves(&repo).len(), 2);
    assert_eq!(Pipeline::read(&repo.read("child.yml")).jobs["wave-2"]["when"], "always");
    repo.run(&["generate", "-i", "r1", "-o", "child.yml"]).ok();
    assert!(
        !repo.dir.join("child.wave-1.yml").exists() && !repo.dir.join("child.wave-2.yml").exists()
    );
    assert_eq!(repo.read("child.wave-9.yml"), "mine: true\n");
}

#[test]
fn limits_that_nothing_fits_are_an_error() {
    let repo = numbered(&vec![Vec::new(); 9]);
    for (limits, code, text) in [
        ("jobs: 1", 1, "alone do not fit"),
        ("jobs: 2", 1, "triggers"),
        ("needs: 1", 2, "at least 2"),
    ] {
        repo.write(
            "terraci.yaml",
            format!("extensions: {{ gitlab: {{ limits: {{ {limits} }} }} }}"),
        );
        repo.run(&["generate", "-o", "child.yml"]).exits(code).says(text);
    }
}
