//! Outputs that a change removes while another unit still reads them. The reader's plan passes
//! until the producer is applied, since the output stays in the state.

use std::collections::{BTreeMap, BTreeSet};

use super::detect::at_commit;
use crate::analysis::{Analysis, Depth};
use crate::config::CheckLevel;
use crate::diagnostic::{Code, Place};
use crate::graph::UnitId;
use crate::value::Text;

/// A reference to an output that its producer does not declare.
struct Missing {
    producer: UnitId,
    reader: UnitId,
    name: Text,
    place: Place,
}

/// A sentence for each output that `before` had.
pub fn removed(analysis: &Analysis, before: &Analysis) -> BTreeSet<String> {
    let has_changed = |unit: UnitId| !analysis.shares(unit, before);
    let missing = missing(analysis, has_changed);
    missing.iter().filter_map(|one| one.if_removed(analysis, before)).collect()
}

/// The same, where each producer is compared with a commit of its own, or with none.
pub fn removed_since_commits<'c>(
    analysis: &Analysis,
    commit_of: impl Fn(UnitId) -> Option<&'c str>,
) -> BTreeSet<String> {
    let mut by_commit: BTreeMap<&str, Vec<Missing>> = BTreeMap::new();
    for one in missing(analysis, |unit| commit_of(unit).is_some()) {
        by_commit.entry(commit_of(one.producer).unwrap_or_default()).or_default().push(one);
    }
    let mut removed = BTreeSet::new();
    for (commit, missing) in by_commit {
        if let Ok(Some(earlier)) = at_commit(analysis, commit, Depth::Nothing) {
            removed.extend(
                missing.iter().filter_map(|one| one.if_removed(analysis, &earlier.analysis)),
            );
        }
    }
    removed
}

/// Among the reads of the producers that are `suspect`.
fn missing(analysis: &Analysis, suspect: impl Fn(UnitId) -> bool) -> Vec<Missing> {
    let mut found = Vec::new();
    if analysis.config.checks.get(Code::MissingOutput.name()) == Some(&CheckLevel::Off) {
        return found;
    }
    let workspace = &analysis.workspace;
    for edge in analysis.edges.iter().filter(|edge| edge.certain && suspect(edge.to)) {
        if !analysis.units[edge.from].selected {
            continue;
        }
        let declares = |unit: UnitId, name: &Text| {
            let module = workspace.module_of(&analysis.units[unit]);
            module.is_partial || module.outputs().contains_key(name)
        };
        let dependencies = analysis.dependencies_of(edge);
        for dependency in dependencies.filter(|one| one.only_unit(analysis).is_some()) {
            for output in &dependency.key.outputs.named {
                if !output.is_guarded && !declares(edge.to, &output.name) {
                    let (name, place) = (output.name.clone(), output.place.clone());
                    found.push(Missing { producer: edge.to, reader: edge.from, name, place });
                }
            }
        }
        for read in analysis.reads_of(edge) {
            let block = &read.key.instance;
            for output in workspace.output_use(read.key).named {
                if output.is_guarded || declares(edge.to, &output.name) {
                    continue;
                }
                // A reference does not say which instance of the block it means, so one producer
                // with the output is enough.
                let instances = analysis.reads(edge.from).filter(|other| {
                    other.key.instance.module == block.module
                        && other.key.instance.index == block.index
                });
                let mut targets = instances.flat_map(|other| &other.outcome.targets);
                if !targets.any(|target| declares(target.unit, &output.name)) {
                    let (name, place) = (output.name, output.place);
                    found.push(Missing { producer: edge.to, reader: edge.from, name, place });
                }
            }
        }
    }
    found
}

impl Missing {
    fn if_removed(&self, analysis: &Analysis, before: &Analysis) -> Option<String> {
        let Missing { name, place, .. } = self;
        let (producer, reader) = (analysis.id(self.producer), analysis.id(self.reader));
        let old = before.workspace.module_of(&before.units[before.find(producer)?]);
        old.outputs().contains_key(name).then(|| {
            format!("{place}: this change removes the output {name} of {producer}, which {reader} still reads")
        })
    }
}
