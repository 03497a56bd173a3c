//! From the units' summaries to a [`Model`]. Nothing here reads a file.

mod declared;
mod dependencies;
mod edges;
mod lookups;
mod model;
mod outcome;
mod states;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use declared::units_called;
pub use dependencies::Dependency;
pub use model::{Edge, Library, LookupRead, Model, Read, Unmatched};
pub use outcome::{Maker, Miss};
pub use states::{Resolver, state_index};

use crate::config::Config;
use crate::graph::UnitId;
use crate::unit::Summary;
use crate::value::Text;
use declared::RuleIndex;

/// `summaries` are sorted by their units' ids. `spare` are those of folders that are no roots: a
/// read that one of them fits too is not certain. `modules` are all folders with Terraform files.
pub fn link(
    summaries: &[Arc<Summary>],
    spare: &[Arc<Summary>],
    modules: &[&str],
    config: &Config,
) -> Model {
    let units: Vec<_> = summaries.iter().map(|summary| summary.unit.clone()).collect();
    let ignored = RuleIndex::new(&units, &config.dependencies.ignore);
    let by_states = || states::outcomes(summaries, spare, &units, &ignored, config);
    let by_calls = || {
        let callers = callers(summaries);
        (libraries(summaries, modules, &callers), callers)
    };
    // Each of these starts by building an index on one thread.
    let (lookups, (outcomes, (libraries, callers))) =
        rayon::join(|| lookups::outcomes(summaries, &ignored), || rayon::join(by_states, by_calls));
    let (mut declared, unmatched) = declared::edges(&units, summaries, &config.dependencies.add);
    declared.extend(dependencies::edges(&units, summaries, &ignored));
    let mut edges = edges::merged(&outcomes, &lookups, declared);
    let unordered = RuleIndex::new(&units, &config.dependencies.unordered);
    let order = edges::decide_order(units.len(), &mut edges, |edge| {
        unordered.names(edge.from, &units[edge.to])
    });
    let summaries = summaries.to_vec();
    Model { units, summaries, outcomes, lookups, edges, order, callers, libraries, unmatched }
}

fn callers(summaries: &[Arc<Summary>]) -> BTreeMap<Text, Vec<UnitId>> {
    let mut callers: BTreeMap<Text, Vec<UnitId>> = BTreeMap::new();
    for (unit, summary) in summaries.iter().enumerate() {
        for folder in &summary.calls {
            callers.entry(folder.clone()).or_default().push(unit);
        }
    }
    callers
}

fn libraries(
    summaries: &[Arc<Summary>],
    modules: &[&str],
    callers: &BTreeMap<Text, Vec<UnitId>>,
) -> Vec<Library> {
    let roots: rustc_hash::FxHashSet<&str> =
        summaries.iter().map(|summary| summary.unit.path.as_str()).collect();
    let all = modules.iter().copied().chain(callers.keys().map(|folder| &**folder));
    let mut paths: Vec<&str> = all.filter(|folder| !roots.contains(folder)).collect();
    paths.sort_unstable();
    paths.dedup();
    let library = |path: &str| Library {
        path: path.into(),
        callers: callers.get(path).cloned().unwrap_or_default(),
    };
    paths.into_iter().map(library).collect()
}
