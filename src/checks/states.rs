//! Findings about the states that roots write.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::ids::some_ids;
use crate::diagnostic::{Code, Diagnostic};
use crate::graph::UnitId;
use crate::link::Model;
use crate::state::{Address, StateWorkspace};
use crate::value::{CauseKind, Pattern};
use crate::workspace::Workspace;

const RELATED_SHOWN: usize = 10;

pub fn duplicates(_: &Workspace, model: &Model) -> Vec<Diagnostic> {
    let is_settled = |address: &&Address| {
        let object = address.object();
        let mut causes = address.container.iter().chain([&*object]).flat_map(Pattern::causes);
        address.is_named() && causes.all(|cause| cause.kind == CauseKind::SameInEveryJob)
    };
    let mut writers: IndexMap<_, (&Address, Vec<UnitId>), FxBuildHasher> = IndexMap::default();
    writers.reserve(model.units.len());
    for (id, unit) in model.units.iter().enumerate() {
        for address in unit.state.declared.iter().filter(is_settled) {
            // Roots that share a key but not a workspace prefix are meant for their workspaces.
            let goes_by_prefix =
                address.family == "s3" && !matches!(address.workspace, StateWorkspace::Named(_));
            let prefix = if goes_by_prefix { address.others.as_ref() } else { None };
            let key = (address.identity(), &unit.state.server, prefix);
            writers.entry(key).or_insert((address, Vec::new())).1.push(id);
        }
    }
    let mut found = Vec::new();
    for (address, mut units) in writers.into_values() {
        // Deployments that may each use any of their root's backend files will use different ones.
        units.dedup_by(|&mut a, &mut b| {
            let has_choice = model.units[a].state.declared.len() > 1;
            a == b || (has_choice && model.units[a].path == model.units[b].path)
        });
        if units.len() > 1 {
            found.push(shared_state(model, address, &units));
        }
    }
    found
}

fn shared_state(model: &Model, address: &Address, units: &[UnitId]) -> Diagnostic {
    let place = |unit: UnitId| model.summaries[unit].place.clone();
    let ids = some_ids(model, units.iter().copied(), units.len());
    let message = format!("{ids} write the same state, {address}");
    let help = "each would destroy the other's resources: give each its own key or workspace, or exclude the unused ones";
    let others = units[1..].iter().take(RELATED_SHOWN);
    Diagnostic {
        related: others
            .map(|&unit| (place(unit), format!("{} writes it too", model.id(unit))))
            .collect(),
        modules: units.iter().map(|&unit| model.id(unit).to_string()).collect(),
        ..Diagnostic::new(Code::DuplicateState, message, help).at(place(units[0]))
    }
}

pub fn without_backend(_: &Workspace, model: &Model) -> Vec<Diagnostic> {
    let losing = model
        .summaries
        .iter()
        .filter(|summary| summary.unit.loses_state_in_ci && summary.unit.gets_jobs());
    let findings = losing.map(|summary| {
        let id = &summary.unit.id;
        let message = format!(
            "{id} keeps its state in the checkout, where a CI job would lose it, so it gets a plan job only"
        );
        let help = "add a backend; if CI supplies one, set `checks: { no-backend: off }`";
        Diagnostic::new(Code::NoBackend, message, help).at(summary.place.clone()).in_module(id)
    });
    findings.collect()
}
