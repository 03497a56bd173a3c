//! What a job does, as argument lists that no shell has touched.

use super::terragrunt::{RequiredOutputs, required_outputs};
use super::variables::is_hosted;
use super::{Job, JobGraph, Kind, Mode};
use crate::analysis::Unit;
use crate::config::{Approve, Binary};
use crate::module::names::LOCK_FILE;

/// What to tell the user when the errors of a failed apply hold `sign`.
pub struct Advice {
    pub sign: &'static str,
    pub text: &'static str,
}

pub const STALE_PLAN: Advice = Advice {
    sign: "Saved plan is stale",
    text: "The state has changed since this plan: run the plan again, review it, and then apply.",
};

pub const UNSAVED_STATE: Advice = Advice {
    sign: super::ERRORED_FILE,
    text: "The state was not saved. Push errored.tfstate (state push errored.tfstate) before any other run.",
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Arg {
    Text(String),
    /// This prefix, and then the absolute path of a file that is named from the root's folder.
    /// Terragrunt runs Terraform in another folder.
    Absolute(&'static str, String),
    /// This prefix, and then the path of the job's `PLAN_FILE`.
    SavedPlan(&'static str),
    /// The place for the `--var` and `--var-file` of `terraci run`.
    SuppliedVariables,
}

/// A file that the plan job hands to the apply job, if there is such a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HandedFile {
    /// From the root's folder.
    pub path: String,
    /// Its name in the plan folder.
    pub kept_as: String,
    /// The path starts from the folder in which Terragrunt runs Terraform instead.
    pub is_in_cache: bool,
}

/// Steps run in the root's folder, with the absolute path of the job's `PLAN_JSON_FILE` in
/// `TF_PLAN_JSON`. The first that fails ends the job. Arguments are those of `Analysis::binary`,
/// which a Terragrunt unit runs through Terragrunt.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Empty the plan folder and write `MODULE_FILE`, and `DEFERRED_FILE` if the job is deferred.
    Begin,
    /// Set Terragrunt up for all later steps, and generate the stacks in these folders. They are
    /// named from the top of the repository, since the unit's folder may not exist before.
    UseTerragrunt(Vec<String>),
    /// One of Terragrunt's own commands.
    Terragrunt(Vec<Arg>),
    /// If any of the outputs are missing, save no plan. Where no apply follows, run `preview` and end
    /// the job as a deferred one. Otherwise fail.
    RequireOutputs {
        required: Vec<RequiredOutputs>,
        preview: Vec<Arg>,
    },
    /// Set `TF_WORKSPACE` for all later steps, whatever the environment had.
    UseWorkspace(String),
    Terraform(Vec<Arg>),
    /// Run these commands until one succeeds, with `TF_WORKSPACE` empty. With that variable,
    /// `init` refuses a workspace that has no state yet, and `workspace` refuses to work at all.
    WithoutWorkspace(Vec<Vec<Arg>>),
    /// A plan for which exit code 2 is no failure: it means that something would change.
    DetectChanges(Vec<Arg>),
    /// Its stdout becomes `PLAN_JSON_FILE`.
    SavePlanJson(Vec<Arg>),
    /// Fail if [`Step::DetectChanges`] found any.
    FailIfDrifted,
    /// Work out whether the plan needs a person. The arguments, if any, print it as JSON.
    Judge(Option<Vec<Arg>>),
    /// Copy the file into the plan folder.
    Keep(HandedFile),
    /// Copy the file back from the plan folder.
    Restore(HandedFile),
    /// If it fails, give [`STALE_PLAN`] or [`UNSAVED_STATE`] where they fit. A CI job also copies
    /// `ERRORED_FILE` into the plan folder.
    Apply(Vec<Arg>),
    /// A command from the configuration, for a POSIX shell of its own.
    Shell(String),
}

impl JobGraph<'_> {
    /// The plan's JSON holds sensitive values in clear, so it is written only if it has a reader.
    pub fn wants_plan_json(&self) -> bool {
        !self.in_ci || self.has_summary() || !self.analysis.config.steps.after_plan.is_empty()
    }

    pub fn has_summary(&self) -> bool {
        self.analysis.config.extensions.summary.as_ref().is_some_and(|summary| summary.enabled)
    }

    pub fn steps(&self, job: &Job) -> Vec<Step> {
        match job.kind {
            Kind::Plan => self.plan_steps(job),
            Kind::Apply => self.apply_steps(job),
        }
    }

    fn plan_steps(&self, job: &Job) -> Vec<Step> {
        let configured = &self.analysis.config.steps;
        let mut steps = vec![Step::Begin];
        steps.extend(self.surroundings(job));
        let is_terragrunt = job.unit.terragrunt.is_some();
        if configured.fmt && !self.destroys(job) {
            steps.push(match is_terragrunt {
                true => Step::Terragrunt(words(["hcl", "fmt", "--check"])),
                false => Step::Terraform(words(["fmt", "-check"])),
            });
        }
        steps.extend(shell_steps(&configured.before_init));
        if is_terragrunt && job.deferred.is_some() {
            // Terragrunt runs no command of Terraform's without the outputs of all dependencies.
            steps.push(Step::Terragrunt(words(["hcl", "validate"])));
            return steps;
        }
        let required = required_outputs(job.unit);
        if !required.is_empty() {
            let preview = self.command(job, &self.locking("plan"));
            steps.push(Step::RequireOutputs { required, preview });
        }
        steps.extend(self.init(job));
        if configured.validate || job.deferred.is_some() {
            steps.push(Step::Terraform(self.command(job, &["validate"])));
        }
        steps.extend(shell_steps(&configured.before_plan));
        if job.deferred.is_some() {
            return steps;
        }
        steps.push(self.plan(job));
        if self.judges_plans() {
            let needs_json = self.analysis.config.execution.approve == Approve::Destructive;
            steps.push(Step::Judge(needs_json.then(|| self.show(job, "-json"))));
        }
        if self.wants_plan_json() {
            steps.push(Step::SavePlanJson(self.show(job, "-json")));
        }
        steps.extend(shell_steps(&configured.after_plan));
        if self.mode == Mode::Drift {
            steps.push(Step::FailIfDrifted);
        }
        if self.in_ci && self.applies(job.unit) {
            steps.extend(handed_files(job.unit).map(Step::Keep));
        }
        steps
    }

    fn apply_steps(&self, job: &Job) -> Vec<Step> {
        let configured = &self.analysis.config.steps;
        let mut steps = self.surroundings(job);
        // On this machine an apply follows its plan in the same folder, which is ready.
        if self.in_ci {
            steps.extend(shell_steps(&configured.before_init));
            let (in_cache, in_root): (Vec<_>, _) =
                handed_files(job.unit).partition(|file| file.is_in_cache);
            steps.extend(in_root.into_iter().map(Step::Restore));
            steps.extend(self.init(job));
            steps.extend(in_cache.into_iter().map(Step::Restore));
        }
        let mut apply = self.command(job, &self.locking("apply"));
        apply.push(Arg::SavedPlan(""));
        steps.push(Step::Apply(apply));
        steps.extend(shell_steps(&configured.after_apply));
        steps
    }

    fn surroundings(&self, job: &Job) -> Vec<Step> {
        let mut steps = Vec::new();
        if job.unit.terragrunt.is_some() {
            steps.push(Step::UseTerragrunt(self.stack_folders(job).collect()));
        }
        steps.extend(own_workspace(job.unit).map(|name| Step::UseWorkspace(name.into())));
        steps
    }

    fn stack_folders(&self, job: &Job) -> impl Iterator<Item = String> {
        job.stacks.iter().map(|folder| format!("./{}", self.checkout_path(folder)))
    }

    /// The arguments in a root's steps that another root's may lack.
    pub(super) fn own_arguments(&self, job: &Job) -> Vec<String> {
        let flags = backend_flags(job.unit).chain(variable_flags(job.unit));
        let flags = flags.filter_map(|arg| match arg {
            Arg::Text(text) | Arg::Absolute(_, text) => Some(text),
            Arg::SavedPlan(_) | Arg::SuppliedVariables => None,
        });
        let dependencies = required_outputs(job.unit).into_iter().map(|one| one.folder);
        let paths = built_paths(job.unit).chain(self.stack_folders(job)).chain(dependencies);
        flags.chain(paths).collect()
    }

    /// The arguments that print the saved plan in this format.
    pub fn show(&self, job: &Job, format: &str) -> Vec<Arg> {
        let mut args = self.command(job, &["show", format]);
        args.push(Arg::SavedPlan(""));
        args
    }

    pub(super) fn destroys(&self, job: &Job) -> bool {
        self.mode == Mode::Destroy || job.deleted_since.is_some()
    }

    fn init(&self, job: &Job) -> Vec<Step> {
        let mut init = self.command(job, &["init", "-input=false"]);
        match job.deferred {
            Some(_) => init.extend(words(["-backend=false"])),
            None => init.extend(backend_flags(job.unit)),
        }
        let to_select = own_workspace(job.unit).filter(|name| *name != "default");
        let to_select = to_select.filter(|_| job.deferred.is_none());
        let mut steps = Vec::new();
        if self.analysis.config.execution.init_enabled {
            steps.push(match to_select {
                Some(_) => Step::WithoutWorkspace(vec![init]),
                None => Step::Terraform(init),
            });
        }
        if let Some(name) = to_select {
            let workspace = |start: &[&str]| [self.command(job, start), words([name])].concat();
            steps.push(Step::WithoutWorkspace(if job.version.is_at_least(1, 4) {
                vec![workspace(&["workspace", "select", "-or-create=true"])]
            } else {
                vec![workspace(&["workspace", "select"]), workspace(&["workspace", "new"])]
            }));
        }
        steps
    }

    fn plan(&self, job: &Job) -> Step {
        let mut start = self.locking("plan");
        if self.destroys(job) {
            start.push("-destroy");
        }
        let detects_changes = self.mode == Mode::Drift || self.judges_plans();
        if detects_changes {
            start.push("-detailed-exitcode");
        }
        let mut args = self.command(job, &start);
        args.push(Arg::SavedPlan("-out="));
        if detects_changes { Step::DetectChanges(args) } else { Step::Terraform(args) }
    }

    /// In CI, another pipeline's job may well hold the state's lock for a while.
    fn locking(&self, command: &'static str) -> Vec<&'static str> {
        let mut start = vec![command, "-input=false"];
        if self.in_ci {
            start.push("-lock-timeout=5m");
        }
        start
    }

    /// These words, and then the root's variables if this command needs them.
    fn command(&self, job: &Job, start: &[&str]) -> Vec<Arg> {
        let mut args = words(start.iter().copied());
        if self.takes_variables(job, start[0]) {
            args.extend(variable_flags(job.unit));
            args.push(Arg::SuppliedVariables);
        }
        args
    }

    /// A version that has no use for variables in a command refuses them there.
    fn takes_variables(&self, job: &Job, command: &str) -> bool {
        let settings = &job.unit.settings;
        match (command, self.analysis.binary) {
            ("plan", _) => true,
            ("apply", _) => settings.apply_needs_variables,
            // OpenTofu allows variables in backends, module sources and encryption.
            (_, Binary::Tofu) => job.version.is_at_least(1, 8),
            ("workspace", Binary::Terraform) => false,
            (_, Binary::Terraform) => settings.has_const_variables,
        }
    }
}

fn words(texts: impl IntoIterator<Item: Into<String>>) -> Vec<Arg> {
    texts.into_iter().map(|text| Arg::Text(text.into())).collect()
}

fn shell_steps(commands: &[String]) -> impl Iterator<Item = Step> {
    commands.iter().cloned().map(Step::Shell)
}

/// The workspace that the job's own steps choose. A hosted one is among the job's variables.
fn own_workspace(unit: &Unit) -> Option<&str> {
    if is_hosted(unit) { None } else { unit.settings.workspace.as_deref() }
}

/// The lock file goes too: if it is not committed, a later `init` may choose newer providers.
fn handed_files(unit: &Unit) -> impl Iterator<Item = HandedFile> {
    let file = |path, kept_as, is_in_cache| HandedFile { path, kept_as, is_in_cache };
    let mut files = vec![file(LOCK_FILE.into(), "lock.hcl".into(), false)];
    for (path, number) in built_paths(unit).zip(1..) {
        // A path that `inputs` give may lead out of Terragrunt's cache, so both places count.
        if unit.terragrunt.is_some() && !path.starts_with('/') {
            files.push(file(path.clone(), format!("cached-{number}"), true));
        }
        files.push(file(path, format!("built-{number}"), false));
    }
    files.into_iter()
}

/// With `./` in front, no path is taken for a flag.
fn built_paths(unit: &Unit) -> impl Iterator<Item = String> {
    let files = unit.settings.built_files.iter();
    files.map(|path| if path.starts_with('/') { path.clone() } else { format!("./{path}") })
}

fn backend_flags(unit: &Unit) -> impl Iterator<Item = Arg> {
    unit.settings.backend_config.iter().map(|setting| match setting.contains('=') {
        true => Arg::Text(format!("-backend-config={setting}")),
        false => file_flag(unit, "-backend-config=", setting),
    })
}

fn variable_flags(unit: &Unit) -> impl Iterator<Item = Arg> {
    let files = unit.settings.var_files.iter().map(|file| file_flag(unit, "-var-file=", file));
    let values = unit.settings.vars.iter();
    files.chain(values.map(|(name, value)| Arg::Text(format!("-var={name}={value}"))))
}

fn file_flag(unit: &Unit, prefix: &'static str, file: &str) -> Arg {
    match unit.terragrunt.is_some() && !file.starts_with('/') {
        true => Arg::Absolute(prefix, file.into()),
        false => Arg::Text(format!("{prefix}{file}")),
    }
}
