//! The jobs as a GitLab child pipeline.

mod approval;
mod job;
mod parent;
mod settings;
mod wave;

use std::path::Path;

pub use parent::{HostPipeline, included_pipeline, parent_pipeline};
pub use settings::check;

use super::files::{Files, HEADER, part_path};
use super::yaml::{self, Map, Yaml, inline, list, map};
use super::{Environment, Job, JobGraph, PipelineError, shell, terragrunt};
use crate::config::{Binary, Gitlab, JobType, When};
use crate::version::Version;
use crate::workspace::on_worker_threads;

const PART_NAME: &str = "wave";
/// The job that hands the wave files from the parent pipeline to the triggers.
const FETCH_WAVES: &str = "fetch-waves";
/// This many jobs or roots are worth handing to a thread, and take little memory.
const BATCH: usize = 256;

/// Why a pipeline that is generated here must not apply, unless that is asked for.
pub fn reason_not_to_apply(env: Environment) -> Option<&'static str> {
    env("GITLAB_CI").or_else(|| env("CI_PIPELINE_SOURCE"))?;
    let for_request = env("CI_PIPELINE_SOURCE").is_some_and(|source| source.ends_with("_event"));
    if for_request || env("CI_MERGE_REQUEST_IID").is_some() {
        return Some("it is for a merge request");
    }
    // A tag may be named like the default branch.
    let branch = env("CI_COMMIT_BRANCH").or_else(|| env("CI_COMMIT_REF_NAME"));
    (env("CI_COMMIT_TAG").is_some() || branch.is_none() || branch != env("CI_DEFAULT_BRANCH"))
        .then_some("it is not for the default branch")
}

/// `file` is where the pipeline goes, from the top of the repository; without one there can be no
/// waves. `locating` are the flags by which terraci finds this folder and configuration from there.
pub fn render(
    graph: &JobGraph,
    file: Option<&Path>,
    locating: &[String],
    env: Environment,
    warn: &dyn Fn(&str),
) -> Result<Files, PipelineError> {
    let config = &graph.analysis.config.extensions.gitlab.clone().unwrap_or_default();
    let pipeline = Pipeline { graph, config, locating, has_gates: false };
    let wants_gates = approval::is_wanted(&pipeline);
    if wants_gates && let Some(main) = with_gates(Pipeline { has_gates: true, ..pipeline }) {
        return Ok(Files { main, part_name: PART_NAME, parts: Vec::new() });
    }
    let mut waves = on_worker_threads(|| wave::pack(&pipeline))?;
    if wants_gates {
        warn(
            "every apply waits for a person, despite `execution.approve`: with a job for each \
             approval these roots do not fit one pipeline, and a wave cannot have such jobs. \
             Select fewer roots, or raise extensions.gitlab.limits",
        );
    }
    let (main, parts) = match (waves.len(), file) {
        (0, _) => (pipeline.no_op(), Vec::new()),
        (1, _) => (waves.remove(0), Vec::new()),
        (count, Some(file)) => (pipeline.triggers(count, file, env)?, waves),
        (count, None) => {
            return Err(PipelineError(format!(
                "{} jobs do not fit one GitLab pipeline of at most {} jobs and {} bytes. Give -o \
                 FILE to have them split into {count} waves, select fewer roots, or raise \
                 extensions.gitlab.limits",
                graph.jobs.len(),
                config.limits.jobs,
                config.limits.bytes
            )));
        }
    };
    Ok(Files { main, part_name: PART_NAME, parts })
}

/// `None` if that takes more than one pipeline. Gates and waves both need GitLab's last level of
/// child pipelines.
fn with_gates(pipeline: Pipeline) -> Option<String> {
    if !approval::may_fit(pipeline.graph, pipeline.config.limits.jobs) {
        return None;
    }
    // An error that the gates did not cause comes up again without them.
    let waves = on_worker_threads(|| wave::pack(&pipeline)).ok()?;
    <[String; 1]>::try_from(waves).ok().map(|[only]| only)
}

#[derive(Clone, Copy)]
struct Pipeline<'a> {
    graph: &'a JobGraph<'a>,
    config: &'a Gitlab,
    locating: &'a [String],
    /// Whether a plan's result can decide if its apply waits for a person.
    has_gates: bool,
}

impl Pipeline<'_> {
    fn stage(&self, index: usize) -> String {
        format!("{}-{index}", self.config.stages_prefix)
    }

    /// The version of `default:image`. Jobs with another name their own image.
    fn usual_version(&self) -> Version {
        let analysis = self.graph.analysis;
        let releases = analysis.binary.releases();
        let configured = analysis.config.execution.version.as_deref();
        configured.and_then(|text| releases.named(text)).unwrap_or_else(|| releases.default())
    }

    /// For a job whose image is not configured. Terragrunt has no official one.
    fn image_for(&self, job: &Job) -> Map {
        match job.unit.terragrunt {
            Some(_) => {
                settings::image_named(&format!("${}:{}", terragrunt::IMAGE_VARIABLE, job.version))
            }
            None => self.official_image(&job.version),
        }
    }

    fn official_image(&self, version: &Version) -> Map {
        settings::image_named(&match self.graph.analysis.binary {
            Binary::Terraform => format!("hashicorp/terraform:{version}"),
            Binary::Tofu => format!("ghcr.io/opentofu/opentofu:{version}"),
        })
    }

    /// The top of a file. Without `workflow:rules`, the child of a merge request has no jobs.
    fn head(&self, stages: usize, variables: Map) -> String {
        let rules = match self.config.rules.as_slice() {
            [] => list([map().with("when", "always")]),
            rules => settings::rules(rules, |when| when),
        };
        let image = match &self.config.image {
            Some(image) => settings::image(image),
            None => self.official_image(&self.usual_version()),
        };
        let head = map()
            .with("workflow", map().with("rules", rules))
            .with("stages", list((0..stages).map(|index| self.stage(index))))
            .with("default", map().with("image", image))
            .filled("variables", variables);
        format!("{HEADER}{}", head.lines(0))
    }

    /// A job that only says something. It runs where the others do, with none of their credentials.
    fn chore(&self, message: &'static str) -> Map {
        let defaults = &self.config.job_defaults;
        let tags = settings::Settings::of(self.config, JobType::Plan, None).job.tags;
        map()
            .maybe("image", defaults.image.as_ref().map(settings::image))
            .filled("tags", list(tags))
            .with("variables", map().with("GIT_STRATEGY", "none"))
            .with("script", list([format!("echo {}", shell::quote(message))]))
    }

    /// GitLab refuses a child pipeline without jobs. The summary may still have a deleted root to
    /// name, or an earlier comment to correct.
    fn no_op(&self) -> String {
        let job = self
            .chore("No root needs a plan")
            .with("stage", self.stage(0))
            .with("needs", Yaml::List(Vec::new()));
        let summary = self.summary(0, Some(Yaml::List(Vec::new())), None).unwrap_or_default();
        self.head(1, self.config.variables.iter().collect()) + &entry("no-changes", job) + &summary
    }

    /// Without `needs`, the job waits for all earlier stages and gets all their artifacts.
    fn summary(&self, stage: usize, needs: Option<Yaml>, part: Option<usize>) -> Option<String> {
        let command = shell::summary(self.graph, self.locating)?;
        let mut settings = settings::Settings::of(self.config, JobType::TerraciSummary, None);
        settings.when = Some(When::Always);
        // The summary compares the code with the merge request's base.
        settings.job.variables.entry("GIT_DEPTH".into()).or_insert("0".into());
        if let Some(part) = part {
            settings.job.variables.insert("TERRACI_SUMMARY_PART".into(), part.to_string());
        }
        let image = self.config.image.is_none().then(|| settings::image_named("$TERRACI_IMAGE"));
        let artifacts = &settings.job.artifacts;
        let job = map()
            .with("stage", self.stage(stage))
            .maybe("needs", needs)
            .maybe("image", image)
            .and(settings.keys(map()))
            .with("script", list([command]))
            .filled("artifacts", settings::artifacts(artifacts));
        Some(entry("terraci-summary", job))
    }

    /// The pipeline that runs the waves one after another. It has no variables, which would be
    /// forwarded and beat those of the waves' jobs.
    fn triggers(
        &self,
        count: usize,
        file: &Path,
        env: Environment,
    ) -> Result<String, PipelineError> {
        if count >= self.config.limits.jobs {
            return Err(PipelineError(format!(
                "the triggers of {count} waves do not fit a pipeline of {} jobs. Select fewer \
                 roots, or raise extensions.gitlab.limits",
                self.config.limits.jobs
            )));
        }
        let path = |index| part_path(file, PART_NAME, index).to_string_lossy().replace('\\', "/");
        // A trigger can only include the artifacts of its own pipeline.
        let generated_by = map()
            .with("pipeline", env("CI_PIPELINE_ID").unwrap_or("$PARENT_PIPELINE_ID".into()))
            .with("job", env("CI_JOB_NAME").unwrap_or("generate".into()));
        let fetch = self
            .chore("Passing on the waves")
            .with("stage", self.stage(0))
            .with("needs", list([generated_by]));
        let fetch = fetch.with("artifacts", map().with("paths", list((0..count).map(path))));
        let mut text = self.head(count + 1, map()) + &entry(FETCH_WAVES, fetch);
        for index in 0..count {
            let before = (index > 0).then(|| format!("wave-{index}"));
            let job = map()
                .with("stage", self.stage(index + 1))
                .with("needs", inline(list([FETCH_WAVES.to_string()].into_iter().chain(before))))
                // Where nothing is applied, a failed plan is no reason to leave out the others.
                .maybe("when", (!self.graph.mode.applies()).then_some("always"))
                .with("trigger", trigger(path(index), FETCH_WAVES.into()));
            text += &entry(&format!("wave-{}", index + 1), job);
        }
        Ok(text)
    }
}

/// Starts the pipeline in a job's artifact, and ends as that pipeline does.
fn trigger(artifact: String, job: String) -> Map {
    map()
        .with("include", list([map().with("artifact", artifact).with("job", job)]))
        .with("strategy", "depend")
        .with("forward", map().with("pipeline_variables", true))
}

/// A job or template, set off by an empty line.
fn entry(name: &str, keys: Map) -> String {
    let mut text = ["\n", &yaml::heading(name, 0)].concat();
    keys.append_lines(&mut text, 2);
    text
}
