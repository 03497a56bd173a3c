//! A unit, and all that linking needs to know of it.

use std::sync::Arc;

use super::needs::Need;
use super::project::Project;
use super::provided::Provided;
use super::run_settings::RunSettings;
use super::terragrunt::{Details, Restriction, Run};
use crate::config::{Glob, RootMatch, TextOr};
use crate::diagnostic::{Diagnostic, Place};
use crate::files::{Edits, Footprint};
use crate::module::Kind;
use crate::state::StateWriter;
use crate::value::Text;

/// One way to run a root. With this it can be evaluated again.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Deployment {
    pub name: Option<String>,
    /// In a summary, the very value that its unit has.
    pub settings: Arc<RunSettings>,
    /// Globs from the analysed folder.
    pub watch: Vec<String>,
    /// What is wrong with its rules.
    pub problems: Vec<Diagnostic>,
}

/// What gets jobs: a root, or one deployment of a root.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unit {
    /// The path, plus `@NAME` for a named deployment.
    pub id: String,
    /// Relative to the analysed folder, with `/`; `.` for that folder itself.
    pub path: String,
    pub deployment: Option<String>,
    pub kind: UnitKind,
    /// Names and values in the pattern's order, then `submodule` if the path goes on.
    pub segments: Vec<(Text, Text)>,
    /// Whether it passes `include`, `exclude` and the filters.
    pub selected: bool,
    /// Its state is a file in the checkout, so a CI job must not apply it. False if the
    /// `no-backend` check is off.
    pub loses_state_in_ci: bool,
    pub settings: Arc<RunSettings>,
    /// The states that it may write.
    pub state: StateWriter,
    /// `None` if its jobs run Terraform directly.
    pub terragrunt: Option<Box<Run>>,
}

/// The program whose files define a unit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum UnitKind {
    #[default]
    Terraform,
    Terragrunt,
}

impl UnitKind {
    pub fn name(self) -> &'static str {
        match self {
            UnitKind::Terraform => "terraform",
            UnitKind::Terragrunt => "terragrunt",
        }
    }
}

/// What a unit provides and what it needs, as small plain data. It outlives the unit's files.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    pub unit: Arc<Unit>,
    pub deployment: Deployment,
    /// Its backend, or else its first file.
    pub place: Place,
    /// Lookups come last. Those that rest on facts come before those that rest on an assumption.
    pub needs: Vec<Need>,
    /// The objects that it makes, of the types that something looks up.
    pub provides: Box<[Provided]>,
    /// The types that its modules look up or make, and those of them that have been evaluated.
    pub kinds: Box<[Kind]>,
    pub evaluated_kinds: Box<[Kind]>,
    /// The folders of the modules that it calls, at any depth.
    pub calls: Vec<Text>,
    /// What else was read for it, outside its own folder.
    pub footprint: Footprint,
    /// The key of one of its needs is built from another unit's outputs.
    pub uses_outputs: bool,
    /// What went wrong while it was evaluated.
    pub problems: Vec<Diagnostic>,
    /// For a Terragrunt unit.
    pub terragrunt: Option<Arc<Details>>,
}

impl Summary {
    /// Whether the edits reach it from outside its own folder.
    pub fn is_touched_by(&self, edits: &Edits) -> bool {
        self.footprint.is_touched_by(edits) || self.calls.iter().any(|called| edits.touch(called))
    }
}

impl Unit {
    /// A unit as far as its path and its deployment tell.
    pub fn of(project: &Project, path: &str, deployment: &Deployment) -> Unit {
        let name = &deployment.name;
        Unit {
            id: name.as_ref().map_or_else(|| path.into(), |name| format!("{path}@{name}")),
            path: path.into(),
            deployment: name.clone(),
            segments: project.segments(path),
            settings: deployment.settings.clone(),
            ..Unit::default()
        }
    }

    /// The value of a segment, or of `deployment`.
    pub fn segment(&self, name: &str) -> Option<&str> {
        match self.segments.iter().find(|(known, _)| known == name) {
            Some((_, value)) => Some(value),
            None if name == "deployment" => self.deployment.as_deref(),
            None => None,
        }
    }

    /// Why a Terragrunt unit gets fewer jobs than a plan and an apply.
    pub fn restriction(&self) -> Option<Restriction> {
        self.terragrunt.as_ref()?.restriction
    }

    pub fn is_switched_off(&self) -> bool {
        self.restriction() == Some(Restriction::SwitchedOff)
    }

    pub fn is_protected(&self) -> bool {
        self.terragrunt.as_ref().is_some_and(|run| run.is_protected)
    }

    pub fn gets_jobs(&self) -> bool {
        matches!(self.restriction(), None | Some(Restriction::PlanOnly))
    }

    /// The folders of the Terragrunt stacks that generate it, outermost first.
    pub fn stacks(&self) -> &[String] {
        self.terragrunt.as_ref().map_or(&[], |run| &run.stacks)
    }

    /// A glob over a root's path takes in all its deployments.
    pub fn is_named_by(&self, glob: &Glob) -> bool {
        glob.matches(&self.id) || (self.deployment.is_some() && glob.matches(&self.path))
    }

    pub fn is_matched_by(&self, roots: &RootMatch) -> bool {
        match roots {
            TextOr::Text(glob) => self.is_named_by(glob),
            TextOr::Map(segments) => segments
                .iter()
                .all(|(name, glob)| self.segment(name).is_some_and(|value| glob.matches(value))),
        }
    }
}
