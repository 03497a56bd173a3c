//! Plan and apply jobs, each as the template that it shares with others and its own keys.

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::approval::{self, GateJob};
use super::settings::{self, Settings};
use super::{BATCH, Pipeline, entry};
use crate::config::placeholders::fill_variable;
use crate::config::{Access, Artifacts, Reports, When};
use crate::pipeline::overwrites::{environment_part, fill};
use crate::pipeline::record::{self, Phase};
use crate::pipeline::shell::{self, Script};
use crate::pipeline::terragrunt::PREVIEW_VARIABLE;
use crate::pipeline::yaml::{Map, Yaml, list, map, setting};
use crate::pipeline::{ERRORED_FILE, Job, JobId, Kind, Mode, PipelineError, Step};
use crate::version::Version;

/// In the plan folder: the counts that the merge request widget shows.
const COUNTS_FILE: &str = "counts.json";

/// Finds `Plan: 1 to add, 0 to change, 2 to destroy.` The images have awk, but no jq.
const COUNT: &str = r#"/^Plan: /{gsub(/[,.]/,"");for(i=2;i<NF;i+=3)n[$(i+2)]=$i} END{printf "{\"create\":%d,\"update\":%d,\"delete\":%d}\n",n["add"],n["change"],n["destroy"]}"#;

/// The template that gives the others what they need to keep records.
const RECORDING: &str = ".terraci-record";

const PUSH_HELP: &str = "In Settings > CI/CD > Job token permissions, turn on \"Allow Git push \
    requests to the repository\". Then retry this job.";

/// What jobs share.
pub struct Templates {
    /// Entries that every wave needs.
    pub shared: String,
    pub all: Vec<Template>,
    /// For each of the graph's jobs, an index into `all`.
    pub of_job: Vec<usize>,
}

pub struct RenderedJob {
    /// The whole entry but for `stage` and `needs`, which depend on the wave.
    pub text: String,
    /// What stands between this apply and its plan.
    pub gate: Vec<GateJob>,
}

/// Jobs that agree in this share a template.
#[derive(PartialEq, Eq, Hash)]
struct Likeness {
    steps: Vec<Step>,
    settings: Vec<bool>,
    deleted: bool,
    tracked: bool,
    gated: bool,
    version: Version,
}

pub struct Template {
    name: String,
    settings: Settings,
    /// The whole entry.
    pub text: String,
}

pub fn templates(pipeline: &Pipeline) -> Templates {
    let Pipeline { graph, config, .. } = pipeline;
    let likeness = |job: &Job| Likeness {
        steps: graph.steps(job),
        settings: settings::fitting(config, job.kind.job_type(), Some(job.unit)),
        deleted: job.deleted_since.is_some(),
        tracked: job.tracking.is_some(),
        gated: approval::is_gated(pipeline, job),
        version: job.version.clone(),
    };
    // Each batch is grouped by itself first, since the likenesses of all would take much memory.
    let batches = graph.jobs.par_chunks(BATCH).map(|jobs| {
        let mut first_of = FirstJobs::default();
        let groups = jobs.iter().map(|job| group(&mut first_of, likeness(job), job));
        (groups.collect::<Vec<_>>(), first_of)
    });
    let mut first_of = FirstJobs::default();
    let mut of_job = Vec::with_capacity(graph.jobs.len());
    for (groups, firsts) in batches.collect::<Vec<_>>() {
        let merged = firsts.into_iter().map(|(likeness, job)| group(&mut first_of, likeness, job));
        let merged: Vec<usize> = merged.collect();
        of_job.extend(groups.into_iter().map(|group| merged[group]));
    }
    let firsts: Vec<&Job> = first_of.into_values().collect();
    let all = firsts.par_iter().enumerate().map(|(at, job)| template(pipeline, job, at)).collect();
    let shared = if graph.jobs.iter().any(|job| job.tracking.is_some()) {
        recording()
    } else {
        String::new()
    };
    Templates { shared, all, of_job }
}

type FirstJobs<'a> = IndexMap<Likeness, &'a Job<'a>, FxBuildHasher>;

/// Likenesses are numbered in order of appearance.
fn group<'a>(first_of: &mut FirstJobs<'a>, likeness: Likeness, job: &'a Job) -> usize {
    let place = first_of.entry(likeness);
    let index = place.index();
    place.or_insert(job);
    index
}

pub fn render(
    pipeline: &Pipeline,
    templates: &Templates,
    id: JobId,
) -> Result<RenderedJob, PipelineError> {
    let (job, template) = (&pipeline.graph.jobs[id], &templates.all[templates.of_job[id]]);
    let text = entry(&job.name(), own_keys(pipeline, job, template)?);
    let mut gate = Vec::new();
    if job.kind == Kind::Apply && approval::is_gated(pipeline, job) {
        gate = approval::gate_jobs(pipeline, job, &template.settings);
    }
    Ok(RenderedJob { text, gate })
}

fn recording() -> String {
    // A pipeline has at most one of these two variables. That of a tag has neither.
    let branch = "$CI_COMMIT_BRANCH$CI_MERGE_REQUEST_SOURCE_BRANCH_NAME";
    let variables = map()
        .with(record::BRANCH_VARIABLE, branch)
        .with(record::PUSH_HELP_VARIABLE, PUSH_HELP)
        .with(record::SCRIPT_VARIABLE, literal(record::SCRIPT.clone()));
    entry(RECORDING, map().with("variables", variables))
}

fn template(pipeline: &Pipeline, job: &Job, index: usize) -> Template {
    let Pipeline { graph, config, .. } = pipeline;
    let mut settings = Settings::of(config, job.kind.job_type(), Some(job.unit));
    if job.kind == Kind::Apply && job.deleted_since.is_some() {
        settings.when = Some(When::Manual);
    } else if job.kind == Kind::Apply && approval::is_gated(pipeline, job) {
        settings.when = None;
    }
    let env = graph.analysis.config.execution.env.iter();
    let variables = map().with("TF_IN_AUTOMATION", "true");
    let variables =
        variables.and(env.map(|(name, value)| (name, literal(value.clone()))).collect());

    let configured = &settings.job.artifacts;
    let mut artifacts = Artifacts {
        paths: Vec::new(),
        reports: Reports::default(),
        name: None,
        ..configured.clone()
    };
    if job.kind == Kind::Plan {
        // The summary needs those of a failed plan too.
        artifacts.when = Some(When::Always);
        artifacts.access.get_or_insert(Access::Developer);
        artifacts.expire_in.get_or_insert("1 day".into());
    } else {
        // A state that the backend refused is the only record of the apply, and holds secrets.
        artifacts.when = Some(When::Always);
        if configured.paths.is_empty()
            && configured.untracked != Some(true)
            && configured.reports == Reports::default()
        {
            artifacts.expire_in = Some("30 days".into());
        }
        if matches!(artifacts.access, None | Some(Access::All)) {
            artifacts.access = Some(Access::Developer);
        }
    }
    let mut keys = map().maybe("extends", job.tracking.map(|_| RECORDING));
    if config.image.is_none()
        && (job.unit.terragrunt.is_some() || job.version != pipeline.usual_version())
    {
        keys = keys.with("image", pipeline.image_for(job));
    }
    let keys = keys
        .and(settings.keys(variables))
        .maybe("interruptible", (job.kind == Kind::Apply).then_some(false))
        .with("script", list(script(pipeline, job, &settings)))
        .filled("artifacts", settings::artifacts(&artifacts));
    let kind = if job.kind == Kind::Plan { "plan" } else { "apply" };
    let name = format!(".terraci-{}-{kind}", index + 1);
    Template { text: entry(&name, keys), name, settings }
}

fn script(pipeline: &Pipeline, job: &Job, settings: &Settings) -> Vec<String> {
    let graph = pipeline.graph;
    let script = Script { graph, job, from_variables: &[] };
    let mut lines = script.opening();
    if job.tracking.is_some() {
        lines.extend(guard(job));
    }
    lines.extend(script.body());
    if job.tracking.is_some() && job.kind == Kind::Apply {
        lines.push(record::call(graph.last_phase(job)));
    }
    if has_counts(pipeline, job) {
        let show = script.terraform(&graph.show(job, "-no-color"));
        lines.push(format!(r#"{show} | awk '{COUNT}' > "$plans/{COUNTS_FILE}""#));
    }
    if job.kind == Kind::Plan && approval::is_gated(pipeline, job) {
        lines.extend(approval::write_pipeline(pipeline, job, settings));
    }
    lines
}

fn guard(job: &Job) -> Vec<String> {
    match job.kind {
        Kind::Plan => vec![record::call(Phase::Plan)],
        Kind::Apply => vec![
            record::call(Phase::Check),
            format!(r#"[ ! -e "$plans/{}" ] || exit 0"#, record::DONE_FILE),
            record::call(Phase::Start),
        ],
    }
}

fn has_counts(pipeline: &Pipeline, job: &Job) -> bool {
    job.kind == Kind::Plan && job.deferred.is_none() && pipeline.graph.mode != Mode::Drift
}

fn own_keys(pipeline: &Pipeline, job: &Job, template: &Template) -> Result<Map, PipelineError> {
    let Pipeline { graph, config, .. } = pipeline;
    let path = graph.checkout_path(&job.unit.path);
    let fill_paths = |paths: &[String]| -> Result<Vec<String>, PipelineError> {
        paths.iter().map(|text| fill(text, job, &path, path_pattern)).collect()
    };

    let previews = graph.may_show_mocks(job) && !graph.applies(job.unit);
    let variables = graph.variables(job.unit).into_iter();
    let tracking = job.tracking.iter().flat_map(|tracking| tracking.variables());
    let variables = variables
        .fold(filled_variables(pipeline, job, template, &path), |variables, (name, value)| {
            variables.with(name, literal(value))
        })
        .with(shell::SLUG, &job.slug)
        .and(tracking.filter(|(_, value)| !value.is_empty()).collect())
        .maybe(record::LAST_COMMIT_VARIABLE, job.tracking.and(job.deleted_since).map(String::from))
        .maybe(PREVIEW_VARIABLE, previews.then_some("true"))
        .maybe(shell::DEFERRED, job.deferred.map(|reason| literal(reason.into())));

    let configured = &template.settings.job.artifacts;
    let name = configured.name.as_ref().map(|name| fill(name, job, &path, key_part));
    let mut artifacts = Artifacts {
        name: name.transpose()?,
        paths: fill_paths(&configured.paths)?,
        reports: Reports {
            terraform: fill_paths(&configured.reports.terraform)?,
            junit: fill_paths(&configured.reports.junit)?,
            cobertura: fill_paths(&configured.reports.cobertura)?,
            ..Reports::default()
        },
        ..Artifacts::default()
    };
    let folder = path_pattern(&graph.checkout_path(&job.plan_folder()));
    if job.kind == Kind::Apply {
        artifacts.paths.push(format!("{folder}/{ERRORED_FILE}"));
    } else {
        if has_counts(pipeline, job) {
            artifacts.reports.terraform.push(format!("{folder}/{COUNTS_FILE}"));
        }
        artifacts.paths.insert(0, folder);
    }

    let mut cache = map();
    // Terragrunt keeps providers beside the backend's credentials, in a folder of no fixed name.
    let has_paths = job.unit.terragrunt.is_none() || !config.cache.paths.is_empty();
    if config.cache.enabled && has_paths && job.deleted_since.is_none() {
        let key = fill(config.cache.key.as_deref().unwrap_or("{slug}"), job, &path, key_part)?;
        // The rest of .terraform holds backend credentials and the selected workspace.
        let paths = match config.cache.paths.as_slice() {
            [] => vec![format!("{}/.terraform/providers/", path_pattern(&path))],
            paths => fill_paths(paths)?,
        };
        cache = cache.with("key", key.replace('/', "-")).with("paths", list(paths));
        cache = cache.maybe("policy", config.cache.policy.map(setting));
    }

    let environment = template.settings.job.environment.as_ref().filter(|name| !name.is_empty());
    let environment =
        environment.map(|name| fill(name, job, &path, environment_part)).transpose()?;
    // Only an apply is a deployment, but a plan may need the environment's variables.
    let action = (job.kind == Kind::Plan).then_some("prepare");
    Ok(map()
        .with("extends", &template.name)
        .with("resource_group", &job.slug)
        .maybe(
            "environment",
            environment.map(|name| map().with("name", name).maybe("action", action)),
        )
        .with("variables", variables)
        .filled("cache", cache)
        .filled("artifacts", settings::artifacts(&artifacts)))
}

/// The configured variables that hold placeholders, as they are for this job.
fn filled_variables(pipeline: &Pipeline, job: &Job, template: &Template, path: &str) -> Map {
    let of_job = &template.settings.job.variables;
    let shared = &pipeline.graph.analysis.config.execution.env;
    let of_pipeline = pipeline.config.variables.iter();
    let of_pipeline =
        of_pipeline.filter(|(name, _)| !of_job.contains_key(*name) && !shared.contains_key(*name));
    let mut variables = map();
    for (name, value) in of_pipeline.chain(of_job).filter(|(_, value)| value.contains('{')) {
        // GitLab expands these variables, and reads `$$` as a dollar sign.
        let filled = fill_variable(value, |name| {
            Some(job.unit.placeholder(name, &job.slug, path)?.replace('$', "$$"))
        });
        if filled != *value {
            variables = variables.with(name.clone(), filled);
        }
    }
    variables
}

/// A variable's value that GitLab must not expand.
fn literal(value: String) -> Yaml {
    if value.contains(['$', '%']) {
        map().with("value", value).with("expand", false).into()
    } else {
        value.into()
    }
}

/// GitLab expands variables and globs in paths, and has no quoting for them. `?` matches the sign.
pub fn path_pattern(path: &str) -> String {
    path.replace(|c: char| !c.is_alphanumeric() && !"-_./@".contains(c), "?")
}

fn key_part(value: &str) -> String {
    value.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-")
}
