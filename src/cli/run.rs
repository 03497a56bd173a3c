//! `terraci run`, and `local-exec`, its name in the Go tool.

use std::io::{self, IsTerminal};

use super::changed::ChangeArgs;
use super::{Context, Failure, Outcome, output};
use crate::analysis::{Depth, Options};
use crate::changes::{self, Scope};
use crate::diagnostic::{Code, Severity};
use crate::pipeline::{JobGraph, Mode, Request, local};
use crate::unit::{Runner, steers_terraform};

/// Plan, apply or destroy the roots on this machine, in dependency order
#[derive(clap::Args)]
#[command(after_help = "Examples:
  terraci run plan --changed-only
  terraci run apply -m network -m app
  terraci run destroy -i 'dev/**' --auto-approve")]
pub struct Args {
    action: Action,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    /// Plan each root and change nothing
    Plan,
    /// Plan and apply each root after those that it depends on
    Apply,
    /// Destroy each root before those that it depends on
    Destroy,
}

#[derive(clap::Args)]
struct Flags {
    /// Run only this root or deployment, or those that fit this glob; may be repeated
    #[arg(short, long = "module", value_name = "ID")]
    modules: Vec<String>,
    /// Run only the roots that a change affects
    #[arg(long)]
    changed_only: bool,
    #[command(flatten)]
    changes: ChangeArgs,
    /// How many roots run at once; 0 takes execution.parallelism
    #[arg(long, value_name = "N", default_value_t = 0)]
    parallelism: usize,
    /// Apply or destroy without asking
    #[arg(short = 'y', long, visible_alias = "yes")]
    auto_approve: bool,
    /// Keep the records of `changes.since: applied` in the git remote, and select by them
    #[arg(long)]
    record: bool,
}

/// The Go tool's name for `run plan` and `run apply`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  terraci local-exec plan --changed-only")]
pub struct LocalExecArgs {
    #[arg(value_parser = ["plan", "run"])]
    action: String,
    #[command(flatten)]
    flags: Flags,
}

impl From<LocalExecArgs> for Args {
    fn from(LocalExecArgs { action, flags }: LocalExecArgs) -> Args {
        Args { action: if action == "run" { Action::Apply } else { Action::Plan }, flags }
    }
}

pub fn run(context: &Context, Args { action, mut flags }: Args) -> Outcome {
    flags.changed_only |= flags.changes.base_ref.is_some();
    let mode = match action {
        Action::Plan => Mode::Plan,
        Action::Apply => Mode::Apply,
        Action::Destroy => Mode::Destroy,
    };
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let inherited = variables.filter(|(name, _)| steers_terraform(name)).collect();
    let mut options =
        Options { runner: Some(Runner::ThisMachine { inherited }), ..context.options()? };
    if let Some(refusal) = flags.refusal(mode, &options) {
        return Err(Failure::Usage(refusal.into()));
    }
    if let Some(note) = local::choose_recording(&mut options, mode, flags.record)? {
        output::say(note);
    }
    let wanted = changes::Request {
        purpose: mode.purpose(),
        scope: if flags.changed_only { Scope::Changed } else { Scope::All },
        named: &flags.modules,
        comparison: flags.changes.comparison(),
    };
    let mut analysis = context.analyse_to_select(&options, Depth::Warnings)?;
    // That warning is about CI. Here the state file stays on the disk.
    analysis.diagnostics.retain(|it| it.code != Code::NoBackend || it.severity == Severity::Error);
    let analysis = &*analysis;
    context.require_no_errors(analysis)?;

    let selection = &context.select(analysis, &wanted)?;
    let graph = JobGraph::new(analysis, Request { mode, selection, in_ci: false })?;
    if graph.jobs.is_empty() {
        output::say("nothing to do: no root is affected");
        return Ok(());
    }
    local::check(&graph)?;
    for warning in graph.warnings() {
        context.warn(&warning);
    }
    let settings = local::Settings {
        review: mode.applies() && !flags.auto_approve && confirm(&graph)?,
        parallelism: match flags.parallelism {
            0 => analysis.config.execution.parallelism.max(1),
            given => given,
        },
        colour: output::wants_colour(&io::stdout()) && io::stderr().is_terminal(),
        variables: &options.variables,
    };
    let report = local::run(&graph, &settings)?;
    output::emit(None, report.table.as_bytes())?;
    match report.unfinished {
        _ if report.interrupted => Err(Failure::Interrupted),
        0 => Ok(()),
        count => Err(Failure::Failed(format!("{count} root(s) did not finish"))),
    }
}

impl Flags {
    fn refusal<'a>(&self, mode: Mode, options: &'a Options) -> Option<&'a str> {
        let compares = self.changes.all_if_no_base || self.changes.no_dependents;
        Some(match mode {
            _ if options.config.refusal.is_some() => return options.config.refusal.as_deref(),
            _ if compares && !self.changed_only => {
                "--all-if-no-base and --no-dependents need --changed-only"
            }
            Mode::Destroy if self.changed_only => {
                "a changed root is not one to destroy; choose roots with -m, -i or -f instead"
            }
            Mode::Plan if self.record => {
                "a plan leaves nothing to record; --record is for apply and destroy"
            }
            Mode::Plan => return None,
            _ if options.config.execution.plan_only => {
                "`execution.plan_only` is set, so nothing is applied or destroyed; use `run plan`"
            }
            _ if !self.auto_approve && !io::stdin().is_terminal() => {
                "there is no terminal to confirm on; pass --auto-approve to go ahead unasked"
            }
            _ => return None,
        })
    }
}

/// Returns whether the user wants to review each plan.
fn confirm(graph: &JobGraph) -> Outcome<bool> {
    output::say_rendered(&local::overview(graph));
    output::say_rendered("Type yes to go ahead with all of them, or each to review every plan: ");
    match io::stdin().lines().next().and_then(Result::ok).as_deref().map(str::trim) {
        Some("yes") => Ok(false),
        Some("each") => Ok(true),
        _ => Err(Failure::Failed("cancelled; nothing was changed".into())),
    }
}
