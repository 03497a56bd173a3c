//! What a change does to the objects that units look up.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::history::Deleted;
use crate::analysis::Analysis;
use crate::graph::UnitId;
use crate::lookup::Object;
use crate::module::Kind;
use crate::value::Text;

/// The units that look up an object which this change adds, each with its reason. A plan of such a
/// unit cannot succeed before the maker is applied.
pub fn deferred(
    analysis: &Analysis,
    before: &Analysis,
    deleted: &[Deleted],
    affected: impl Iterator<Item = UnitId>,
) -> BTreeMap<UnitId, String> {
    let is_unchanged = |unit: UnitId| {
        let old = before.counterpart(analysis, unit);
        old.is_some_and(|old| Arc::ptr_eq(&before.summaries[old], &analysis.summaries[unit]))
    };
    let mut doubtful = Vec::new();
    for unit in affected {
        for read in analysis.lookups(unit) {
            let makers = read.outcome.makers.iter().filter(|maker| !is_unchanged(maker.unit));
            doubtful.extend(makers.map(|maker| (unit, read, maker)));
        }
    }
    if doubtful.is_empty() {
        return BTreeMap::new();
    }

    // The base may have had no such lookup, so its objects have to be asked for. Those of deleted
    // units count for every maker, which may be one of them under a new name.
    let makers: BTreeSet<UnitId> = doubtful.iter().map(|(_, _, maker)| maker.unit).collect();
    let kinds = makers.iter().flat_map(|&maker| &analysis.summaries[maker].evaluated_kinds);
    let kinds: Vec<Kind> = Vec::from_iter(kinds.copied().collect::<BTreeSet<_>>());
    let ids = makers.iter().map(|&maker| analysis.id(maker));
    let ids = ids.chain(deleted.iter().map(|gone| gone.unit.id.as_str()));
    let earlier: Vec<UnitId> = ids.filter_map(|id| before.find(id)).collect();
    let made = before.workspace.made_by(&earlier, &kinds);
    let mut by_value: FxHashMap<(Option<UnitId>, &[Text]), Vec<&Object>> = FxHashMap::default();
    for (&old, provides) in &made {
        let now = analysis.counterpart(before, old);
        for object in provides.iter().map(|provided| &provided.declaration.subject) {
            for field in &object.fields {
                by_value.entry((now, &field.values)).or_default().push(object);
            }
        }
    }

    let mut reasons = BTreeMap::new();
    for (unit, read, maker) in doubtful {
        let (lookup, new) = (&read.key.lookup, &analysis.made(maker).declaration);
        let existed = lookup.names_of(&new.subject).any(|name| {
            let owners = [Some(maker.unit), None].into_iter();
            let mut old = owners.filter_map(|at| by_value.get(&(at, &name.values[..]))).flatten();
            old.any(|old| {
                lookup.names_of(old).any(|own| own.values == name.values)
                    && lookup.left_open(old).is_some()
            })
        });
        if !existed {
            let (address, id) = (&new.instance.address, analysis.id(maker.unit));
            let why = || format!("it looks up {address} of {id}, which this change adds");
            reasons.entry(unit).or_insert_with(why);
        }
    }
    reasons
}

/// A warning for each block that still looks up what a unit made at the base, and no unit makes now.
pub fn orphaned(analysis: &Analysis, before: &Analysis) -> Vec<String> {
    let mut warnings = Vec::new();
    for old in (0..before.units.len()).filter(|&old| before.lookups(old).next().is_some()) {
        let Some(unit) = analysis.counterpart(before, old) else { continue };
        let now: FxHashMap<_, _> = analysis
            .lookups(unit)
            .map(|read| ((&read.key.instance.address, &read.key.lookup), read))
            .collect();
        let is_same_unit = Arc::ptr_eq(&before.units[old], &analysis.units[unit]);
        let mut warned = FxHashSet::default();
        for read in before.lookups(old) {
            let Some(maker) = read.outcome.makers.first() else { continue };
            let instance = &read.key.instance;
            // A lookup is not listed at all once no unit makes its type.
            let is_orphaned =
                now.get(&(&instance.address, &read.key.lookup)).map_or(is_same_unit, |now| {
                    let outcome = now.outcome;
                    outcome.makers.is_empty()
                        && outcome.others.is_empty()
                        && !outcome.is_own
                        && !outcome.is_waived
                });
            if is_orphaned && warned.insert(&instance.block) {
                warnings.push(format!(
                    "{}: {} looks up {}, which {} no longer makes",
                    analysis.id(unit),
                    instance.address,
                    read.key.lookup.name,
                    before.id(maker.unit)
                ));
            }
        }
    }
    warnings
}
