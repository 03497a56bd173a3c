//! What a unit needs of other units.

use std::fmt;
use std::sync::Arc;

use crate::diagnostic::Place;
use crate::instance::{BlockInstance, StateRead};
use crate::lookup::Lookup;
use crate::module::OutputUse;
use crate::state::{Address, Origin, StateWorkspace};
use crate::value::{Cause, Text};

#[derive(Clone, Debug, PartialEq)]
pub struct Need {
    pub place: Place,
    pub key: Key,
    /// What has to hold for a run to have this need. `None` if the facts alone give it.
    pub assumption: Option<Arc<Assumption>>,
    /// Why a run may not have it, or may have it with only one of its key's alternatives.
    pub doubt: Option<Cause>,
    /// It stands under `terraci:ignore`.
    pub is_waived: bool,
}

/// What linking looks up to find the unit that meets a need.
#[derive(Clone, Debug, PartialEq)]
pub enum Key {
    State(StateKey),
    /// A unit's id, or the path of a root for all its deployments.
    Unit(String),
    Object(Box<ObjectKey>),
    Dependency(Box<DependencyKey>),
}

/// One path of a Terragrunt `dependency` or `dependencies` block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DependencyKey {
    /// The folder of a unit or of a stack.
    pub path: String,
    /// `None` for an entry of `dependencies`.
    pub label: Option<Text>,
    /// The folder has a unit's file, or lies where that cannot be seen.
    pub is_on_disk: bool,
    /// Terragrunt fetches the outputs, and fails if there are none and no mocks.
    pub reads_outputs: bool,
    pub outputs: OutputUse,
    /// Mocks stand in for the outputs in a plan while the state has none.
    pub plans_with_mocks: bool,
}

/// The state that one instance of `terraform_remote_state` or `tfe_outputs` reads.
#[derive(Clone, Debug, PartialEq)]
pub struct StateKey {
    pub instance: BlockInstance,
    /// Several if an unknown condition chooses among them.
    pub addresses: Vec<Address>,
    /// Why it may also read something that has no address here.
    pub unaddressed: Option<Cause>,
}

/// What one instance of any other data source looks up.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectKey {
    pub instance: BlockInstance,
    pub lookup: Lookup,
}

/// What an evaluation took for granted beyond the facts. Whatever comes of it is uncertain.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Assumption {
    /// Found var files that a wrapper passes. Only those that set a variable in use are listed.
    pub files: Vec<String>,
    /// One of those files is no mere example.
    pub has_real_file: bool,
    /// Locals that are declared nowhere, each with the value of the path's segment of that name.
    pub locals: Vec<(Text, Text)>,
    /// Var files that cannot be read, and change nothing.
    pub unreadable_files: Vec<String>,
}

impl Need {
    /// Turns a read's settings into the addresses that they come to.
    pub fn of_read(read: StateRead, origin: Origin) -> Need {
        let StateRead { instance, place, backend, config, workspace, mut doubt, is_waived } = read;
        let mut key = StateKey { instance, addresses: Vec::with_capacity(1), unaddressed: None };
        let workspaces = workspace.unmarked().options();
        for kind in backend.unmarked().options() {
            let unsupported = || {
                let shown = kind.clone().sensitive_if(backend.is_sensitive());
                Cause::new(format!("the backend {shown}"), "is not one that terraci knows")
            };
            for name in workspaces {
                let name = name.to_pattern().map_or(StateWorkspace::Default, StateWorkspace::named);
                let all = kind.as_str().and_then(|kind| Address::all(kind, &config, &name, origin));
                let Some((found, choice)) = all else {
                    key.unaddressed = Some(kind.first_cause().cloned().unwrap_or_else(unsupported));
                    continue;
                };
                key.addresses.extend(found.into_iter().map(|address| Address {
                    sensitive: address.sensitive || workspace.is_sensitive(),
                    // Reads are many, and one in the default workspace names no other.
                    others: address.others.filter(|_| name != StateWorkspace::Default),
                    ..address
                }));
                doubt = doubt.or(choice).or(backend.first_cause().cloned());
            }
        }
        if workspaces.len() > 1 {
            doubt = doubt.or(workspace.first_cause().cloned());
        }
        Need { place, key: Key::State(key), assumption: None, doubt, is_waived }
    }

    pub fn on_unit(name: String, place: Place) -> Need {
        Need { place, key: Key::Unit(name), assumption: None, doubt: None, is_waived: false }
    }

    pub fn dependency(&self) -> Option<&DependencyKey> {
        if let Key::Dependency(key) = &self.key { Some(key) } else { None }
    }

    pub fn state(&self) -> Option<&StateKey> {
        if let Key::State(key) = &self.key { Some(key) } else { None }
    }

    pub fn object(&self) -> Option<&ObjectKey> {
        if let Key::Object(key) = &self.key { Some(key) } else { None }
    }
}

/// Such as `s3://bucket/${var.env}/net.tfstate`. It holds no credential or sensitive value.
impl fmt::Display for StateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown: Vec<String> = self.addresses.iter().map(Address::to_string).collect();
        if self.unaddressed.is_some() {
            shown.push("(unknown)".into());
        }
        f.write_str(&shown.join(" or "))
    }
}

/// Completes "that rests on …".
impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        if !self.files.is_empty() {
            parts.push(format!("the values in {}", self.files.join(", ")));
        }
        for (name, value) in &self.locals {
            parts.push(format!("local.{name} being {value:?}, as in the path"));
        }
        parts.extend(self.unreadable_files.iter().map(|file| format!("{file} changing nothing")));
        f.write_str(&parts.join(" and "))
    }
}
