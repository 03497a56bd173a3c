//! `terraci generate`.

use std::path::{Path, PathBuf};

use super::changed::ChangeArgs;
use super::output::Format;
use super::{Context, Failure, Outcome, output};
use crate::analysis::{Analysis, Depth, Options, Runner};
use crate::changes::{self, Scope};
use crate::config::Provider;
use crate::config::environment::variable as env;
use crate::pipeline::{
    Files, JobGraph, Mode, Outline, PipelineError, Request, Target, Wish, github, gitlab,
    invocation,
};

/// Write a GitLab child pipeline or a GitHub workflow that plans and applies the roots in order
#[derive(clap::Args)]
#[command(after_help = "Examples:
  terraci generate --changed-only -o child.yml
  terraci generate --provider github -o .github/workflows/terraform.yml")]
pub struct Args {
    /// The CI platform [default: gitlab, unless only github is configured]
    #[arg(long, env = "TERRACI_PROVIDER", hide_env_values = true)]
    provider: Option<Provider>,
    /// Write to this file, and to numbered files beside it if one cannot hold the pipeline
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Only the roots that a change affects. A GitHub workflow always selects those, at run time
    #[arg(long)]
    changed_only: bool,
    #[command(flatten)]
    changes: ChangeArgs,
    /// Only this root, or those that fit this glob, without their dependents. Repeatable
    #[arg(short, long = "module", value_name = "ID")]
    modules: Vec<String>,
    /// Plan, and apply nothing
    #[arg(long)]
    plan_only: bool,
    /// Apply even for a GitLab merge request or off the default branch
    #[arg(long, conflicts_with_all = ["plan_only", "drift"])]
    apply: bool,
    /// Plan, apply nothing, and fail the jobs that find a change
    #[arg(long)]
    drift: bool,
    /// Add manual jobs that destroy the roots that the change deletes (GitLab)
    #[arg(long, conflicts_with = "drift")]
    destroy_deleted: bool,
    /// List the jobs instead of writing the pipeline
    #[arg(long)]
    dry_run: bool,
    /// The format of --dry-run
    #[arg(long, default_value = "text")]
    format: Format,
    /// Write nothing, and fail if FILE is not what would be written
    #[arg(long, requires = "output", conflicts_with = "dry_run")]
    check: bool,
    /// Print the outputs of the GitHub workflow's first job instead of the workflow
    #[arg(long, conflicts_with_all = ["dry_run", "check"])]
    select: bool,
}

impl From<PipelineError> for Failure {
    fn from(error: PipelineError) -> Failure {
        Failure::Failed(error.0)
    }
}

pub fn run(context: &Context, args: Args) -> Outcome {
    let config = context.config()?;
    let target =
        Target::choose(args.wish(), &config, &env).map_err(|error| Failure::Usage(error.0))?;
    if let Some(reason) = target.reason_not_to_apply {
        output::say(&format!("note: plan-only, since {reason}; --apply overrides that"));
    }
    let runner = Some(Runner::Ci(target.provider));
    let wanted = args.request(&target);
    let options = Options { runner, keep: wanted.keep(&config), ..context.options_with(config) };
    let analysis = context.analyse_to_select(&options, Depth::Warnings)?;
    context.require_no_errors_counting_warnings(&analysis)?;
    let selection = &context.select(&analysis, &wanted)?;
    let mut graph =
        JobGraph::new(&analysis, Request { mode: target.mode, selection, in_ci: true })?;
    if args.destroy_deleted {
        graph.destroy_deleted(selection)?;
    }
    for warning in target.check(&graph)? {
        context.warn(&warning);
    }
    if !options.variables.is_empty() {
        context.warn("--var and --var-file do not reach the jobs' Terraform; `roots:` rules do");
    }

    if args.dry_run {
        let outline = Outline::of(&graph);
        let text = match args.format {
            Format::Text => outline.text(),
            Format::Json => format!("{:#}\n", serde_json::json!(outline)),
        };
        return output::emit(None, text.as_bytes());
    }
    if args.select {
        write_selection(&graph)?;
        return output::emit(None, github::selection(&graph).as_bytes());
    }
    let files = args.render(context, target.provider, &graph)?;
    match &args.output {
        Some(file) if args.check => check(&files, file),
        Some(file) => write(&files, file),
        None => output::emit(None, files.main.as_bytes()),
    }
}

impl Args {
    fn wish(&self) -> Wish {
        let modes =
            [(self.drift, Mode::Drift), (self.apply, Mode::Apply), (self.plan_only, Mode::Plan)];
        Wish {
            provider: self.provider,
            mode: modes.into_iter().find(|(is_given, _)| *is_given).map(|(_, mode)| mode),
            selects: self.select,
            destroys_deleted: self.destroy_deleted,
            names_roots: !self.modules.is_empty(),
            is_dry_run: self.dry_run,
        }
    }

    fn request(&self, target: &Target) -> changes::Request<'_> {
        let scope = match () {
            _ if target.is_workflow => Scope::All,
            _ if self.changed_only => Scope::Changed,
            _ if self.destroy_deleted || self.changes.base_ref.is_some() => Scope::AllCompared,
            _ => Scope::All,
        };
        changes::Request {
            purpose: target.purpose(),
            scope,
            named: &self.modules,
            comparison: self.changes.comparison(),
        }
    }

    fn render(&self, context: &Context, provider: Provider, graph: &JobGraph) -> Outcome<Files> {
        let analysis = graph.analysis;
        let locating = &invocation::locating_flags(analysis);
        // There is nothing beside a device such as /dev/stdout.
        let file = self.output.as_deref().filter(|file| file.is_file() || !file.exists());
        if provider == Provider::Gitlab {
            let file = file.map(|file| invocation::in_checkout(analysis, file));
            let file = file.as_deref().map(Path::new);
            return Ok(gitlab::render(graph, file, locating, &env, &|text| context.warn(text))?);
        }
        let shaping = &self.shaping_flags(analysis);
        let file_name = file.and_then(Path::file_name).map(|name| name.to_string_lossy());
        let invocation = github::Invocation { file_name: file_name.as_deref(), locating, shaping };
        Ok(github::render(graph, &invocation)?)
    }

    fn shaping_flags(&self, analysis: &Analysis) -> Vec<String> {
        let switches = [
            ("--plan-only", self.plan_only),
            ("--drift", self.drift),
            ("--all-if-no-base", self.changes.all_if_no_base),
            ("--no-dependents", self.changes.no_dependents),
        ];
        let mut flags = invocation::analysing_flags(analysis);
        flags.extend(switches.iter().filter(|(_, on)| *on).map(|(flag, _)| flag.to_string()));
        flags
    }
}

/// What a GitHub workflow's `select` job hands to the jobs that keep the applied record.
fn write_selection(graph: &JobGraph) -> Outcome {
    let folder = graph.analysis.dir.join(github::SELECTION);
    let files = github::selection_files(graph);
    let paths: Vec<_> = files.iter().map(|(slug, _)| folder.join(slug)).collect();
    let texts = files.iter().map(|(_, text)| text.as_bytes());
    output::replace_files(&paths.iter().map(PathBuf::as_path).zip(texts).collect::<Vec<_>>())
}

fn write(files: &Files, main: &Path) -> Outcome {
    let placed = files.placed(main);
    let target = output::through_links(main);
    let place = |path| if path == main { &*target } else { path };
    let contents: Vec<_> =
        placed.iter().map(|(path, text)| (place(&**path), text.as_bytes())).collect();
    output::replace_files(&contents)?;
    files.stale_parts(main).iter().try_for_each(|stale| {
        std::fs::remove_file(stale)
            .map_err(|error| Failure::Failed(format!("cannot remove {}: {error}", stale.display())))
    })
}

fn check(files: &Files, main: &Path) -> Outcome {
    let stale: Vec<_> = files.out_of_date(main).iter().map(|p| p.display().to_string()).collect();
    if stale.is_empty() {
        return Ok(());
    }
    Err(Failure::Failed(format!(
        "out of date: {}. Run this command without --check, and commit the result",
        stale.join(", ")
    )))
}
