//! Summarises a Terragrunt unit: what its module needs, and what its own files declare.

use std::sync::Arc;

use super::dependencies::{Dependencies, dependencies};
use super::details::{Details, Restriction, Run};
use super::evaluated::{Evaluated, Subject};
use super::reader::{Hidden, Notes};
use super::source::Source;
use super::switches::{restrict, restricted};
use super::working_folder::WorkingFolder;
use crate::diagnostic::{Diagnostic, Place, Severity};
use crate::files::{Folder, Footprint, path};
use crate::module::names;
use crate::unit::needs::Need;
use crate::unit::outputs::Producers;
use crate::unit::project::Project;
use crate::unit::root::Root;
use crate::unit::summary::{Deployment, Summary, UnitKind};
use crate::unit::terraform;
use crate::value::Cause;
use crate::version::Constraint;

/// All that a unit's Terragrunt files say.
pub struct Prepared {
    pub evaluated: Evaluated,
    pub dependencies: Dependencies,
    pub working_folder: WorkingFolder,
    /// Those of every evaluation.
    pub notes: Vec<Notes>,
}

/// The facts come first. Only if they leave a path open are the defaults of `get_env` tried.
pub fn prepare(subject: &Subject) -> Prepared {
    subject.with_reader(|reader| {
        let mut evaluated = subject.evaluate(false);
        let mut found = dependencies(&reader, &evaluated);
        let source = evaluated.config.one("terraform").and_then(|block| block.get("source"));
        let hidden = evaluated.hidden.iter().chain(&found.hidden).map(|one| &one.cause);
        let cause = hidden.chain(source.iter().flat_map(|one| one.first_cause())).next().cloned();
        let mut with_defaults = None;
        if let Some(cause) = cause
            && evaluated.notes.has_unused_default
        {
            let other = subject.evaluate(true);
            add_assumed(&mut found, dependencies(&reader, &other), &cause);
            with_defaults = Some(other);
        }
        let working_folder =
            WorkingFolder::of(subject, &reader, &evaluated, with_defaults.as_ref());
        let mut notes = vec![std::mem::take(&mut evaluated.notes), reader.notes.take()];
        if let Some(other) = with_defaults {
            evaluated.includes.extend(other.includes);
            notes.push(other.notes);
        }
        Prepared { evaluated, dependencies: found, working_folder, notes }
    })
}

/// What only the defaults give is uncertain, and its finding takes the place of the open path's.
fn add_assumed(facts: &mut Dependencies, assumed: Dependencies, cause: &Cause) {
    for need in assumed.needs {
        if !facts.needs.iter().any(|known| known.key == need.key) {
            let open = facts.hidden.iter().find(|one| one.place == need.place);
            let doubt = Some(open.map_or(cause, |one| &one.cause).clone());
            facts.needs.push(Need { doubt, ..need });
        }
    }
    facts.hidden.retain(|one| {
        assumed.hidden.iter().any(|other| other.place == one.place)
            || !facts.needs.iter().any(|need| need.place == one.place)
    });
}

/// The root that Terragrunt would run. `None` for a unit that is no Terragrunt unit.
pub fn root<'a>(project: &'a Project, summary: &'a Summary) -> Option<Root<'a>> {
    let (subject, details) = (Subject::of(project, summary)?, summary.terragrunt.as_ref()?);
    let working_folder = prepare(&subject).working_folder;
    Some(root_of(project, &details.folder, &summary.deployment, &working_folder))
}

fn root_of<'a>(
    project: &'a Project,
    folder: &'a Folder,
    deployment: &'a Deployment,
    working: &WorkingFolder,
) -> Root<'a> {
    let mut root = Root::new(project, folder, working.module.clone(), deployment);
    root.add_layers(working.inputs.clone(), &working.automatic_layers, &working.given_layers);
    root
}

/// `None` for a unit that is no Terragrunt unit.
pub fn summarise_again(
    project: &Project,
    summary: &Summary,
    producers: Producers,
) -> Option<Summary> {
    Some(summarise(&Subject::of(project, summary)?, producers))
}

pub fn summarise(subject: &Subject, producers: Producers) -> Summary {
    let (project, prepared) = (subject.project, prepare(subject));
    let working = &prepared.working_folder;
    let folder = given_files(subject, working);
    let deployment =
        terraform::fitted(project, &folder, &working.module, subject.deployment.clone());
    let mut summary =
        terraform::summarise(&root_of(project, &folder, &deployment, working), producers);

    let own_file =
        prepared.evaluated.files.first().map(|(file, _)| Place::start_of(&file.file.path));
    let place = subject.generated.map(|generated| generated.place.clone()).or(own_file);
    summary.place = place.unwrap_or(summary.place);
    let run = run(subject, &prepared, &mut summary);
    let unit = Arc::make_mut(&mut summary.unit);
    let constraint = prepared.evaluated.config.one("terraform_version_constraint");
    if let Some(own) = constraint.and_then(|entry| entry.value.as_str()?.parse().ok()) {
        let required = &mut Arc::make_mut(&mut unit.settings).required_version;
        *required = Constraint::all_of(required.iter().chain([&own]));
        summary.deployment.settings = unit.settings.clone();
    }
    (unit.kind, unit.terragrunt) = (UnitKind::Terragrunt, run.map(Box::new));

    let Prepared { evaluated, dependencies, working_folder: working, notes } = prepared;
    summary.needs.splice(..0, dependencies.needs);
    summary.problems.extend(notes.into_iter().flat_map(|notes| notes.problems));
    summary
        .problems
        .extend(evaluated.hidden.iter().chain(&dependencies.hidden).map(Hidden::finding));
    summary.problems.extend(working.problems);
    summary.calls.extend(working.copied.iter().map(|folder| folder.as_str().into()));
    summary.calls.sort_unstable();
    summary.calls.dedup();
    let read = subject.repository.footprint();
    let outside = read.paths().filter(|file| !path::is_within(file, subject.path));
    let links = working.module.link_targets.iter().map(String::as_str);
    let all = summary.footprint.paths().chain(outside).chain(links);
    summary.footprint = Footprint::new(all.map(String::from).collect());
    summary.terragrunt = Some(Arc::new(Details {
        folder,
        generated: subject.generated.cloned(),
        source: working.source,
        includes: evaluated.includes,
        has_remote_state: working.remote_state.is_some(),
        lacks_values: evaluated.lacks_values,
    }));
    summary
}

/// Where Terragrunt gives the backend, a file such as `backend.hcl` is Terragrunt's too.
fn given_files(subject: &Subject, working: &WorkingFolder) -> Folder {
    let listed =
        subject.project.listing().folder(subject.path).filter(|_| subject.generated.is_none());
    let mut files = listed.map(|folder| folder.files.clone()).unwrap_or_default();
    if working.remote_state.is_some() {
        files.retain(|file| !names::is_backend_config(&file.name));
    }
    Folder { path: subject.path.into(), files }
}

/// `None` for a folder that keeps the jobs of a plain root, as it is one while the key is off.
fn run(subject: &Subject, prepared: &Prepared, summary: &mut Summary) -> Option<Run> {
    let Prepared { evaluated, dependencies, working_folder: working, .. } = prepared;
    let (project, id) = (subject.project, &summary.unit.id);
    let stacks = subject.generated.map(|generated| generated.stacks.clone()).unwrap_or_default();
    let mut run = Run { stacks, guards: dependencies.guards.clone(), ..Run::default() };
    let own = subject.own_folder().map(|folder| project.modules.get(folder));
    if !project.options.config.execution.terragrunt {
        let is_given_backend = subject.deployment.settings.all_backend_config().next().is_some();
        let is_plain_root = subject.generated.is_none()
            && !path::is_hidden(subject.path)
            && working.source == Source::Own
            && own.is_some_and(|own| own.backend.is_some())
            && (working.remote_state.is_none() || is_given_backend)
            && !project.is_shallower_than_pattern(subject.path);
        return (!is_plain_root)
            .then_some(Run { restriction: Some(Restriction::SwitchedOff), ..run });
    }
    let mut finding = restrict(&evaluated.config, id, &mut run);
    let is_empty = working.source == Source::Own
        && own.is_some_and(|own| own.files.is_empty())
        && evaluated.config.one("generate").is_none();
    if is_empty && finding.is_none() {
        let (why, help) =
            ("it has neither a source nor Terraform files", "give it `terraform { source }`");
        finding = Some(restricted(&mut run, Restriction::Excluded, id, why, help, &summary.place));
    }
    if run.restriction.is_none()
        && (dependencies.has_unguarded_mocks || !evaluated.hidden.is_empty())
    {
        let why =
            "a path in it is not known, so no job could tell whether its plan was made with mocks";
        let help =
            "make the path known, or take `plan` out of `mock_outputs_allowed_terraform_commands`";
        let found = restricted(&mut run, Restriction::PlanOnly, id, why, help, &summary.place);
        finding = Some(Diagnostic { severity: Severity::Warning, ..found });
    }
    summary.problems.extend(finding);
    Some(run)
}
