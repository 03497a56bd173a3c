//! What comparing with the base's model shows: units that are gone, states that have moved, edges
//! that differ, and units or outputs that are new.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analysis::{Analysis, Model, Read, Unit};
use crate::files::path;
use crate::graph::UnitId;
use crate::state::{Address, StateIdentity};

/// A unit that the base commit has and the work tree does not.
#[derive(Debug)]
pub struct Deleted {
    /// As it was at `commit`, which is the base or the last that it applied.
    pub unit: Arc<Unit>,
    pub commit: String,
    /// The ids of the units that still read its state.
    pub readers: Vec<String>,
    /// Why its resources may still be wanted, so that it must not be destroyed.
    pub spared: Option<String>,
}

/// A unit whose state has another address than at the base.
#[derive(Debug)]
pub struct MovedState {
    pub unit: UnitId,
    /// What it wrote at the base.
    pub from: Vec<Address>,
    /// The units that still read that.
    pub stale_readers: Vec<UnitId>,
}

/// Pairs of ids, the dependent first, sorted.
#[derive(Debug, Default)]
pub struct EdgeChanges {
    pub added: Vec<(String, String)>,
    pub removed: Vec<(String, String)>,
}

impl Deleted {
    pub fn warning(&self) -> String {
        let id = &self.unit.id;
        let mut text = match &self.spared {
            Some(why) => format!("{id} is no longer a root, and is not destroyed: {why}"),
            None => {
                format!("the root {id} was deleted; its resources stay until someone destroys them")
            }
        };
        if !self.readers.is_empty() {
            text += &format!(". Its state is still read by {}", self.readers.join(", "));
        }
        text
    }
}

impl MovedState {
    pub fn warnings(&self, model: &Model) -> Vec<String> {
        let stale = self.from.iter().map(Address::to_string).collect::<Vec<_>>().join(" or ");
        let warning = |&reader: &UnitId| {
            let (producer, reader) = (model.id(self.unit), model.id(reader));
            format!("{producer} no longer writes {stale}, which {reader} still reads")
        };
        self.stale_readers.iter().map(warning).collect()
    }
}

/// The states of a unit that can be recognised elsewhere: those whose name ends in known text.
fn named_states(unit: &Unit) -> impl Iterator<Item = StateIdentity<'_>> {
    let declared = unit.state.declared.iter();
    declared.filter(|address| !address.object().suffix().is_empty()).map(Address::identity)
}

/// The first of the `units` to write each state.
fn by_state<'u>(
    units: impl DoubleEndedIterator<Item = &'u Arc<Unit>>,
) -> FxHashMap<StateIdentity<'u>, &'u Unit> {
    units.rev().flat_map(|unit| named_states(unit).map(move |state| (state, &**unit))).collect()
}

/// Whether `reader` has a read like the base's `old` one, and no certain producer for it.
fn still_reads(model: &Model, reader: UnitId, old: Read) -> bool {
    model.reads(reader).any(|read| {
        let (new, old) = (&read.key.addresses, &old.key.addresses);
        is_orphaned(read) && new.iter().map(Address::identity).eq(old.iter().map(Address::identity))
    })
}

/// A read that has a certain producer has followed the state to its new root.
fn is_orphaned(read: Read) -> bool {
    !read.outcome.targets.iter().any(|target| target.certain)
}

/// The units of today that read `producer` at the base, and still have such a read.
fn former_readers(
    model: &Model,
    before: &Model,
    dependents: &[UnitId],
    producer: UnitId,
) -> Vec<UnitId> {
    let edges = dependents.iter().filter_map(|&reader| before.edge(reader, producer));
    let readers = edges.filter_map(|edge| {
        let reader = model.counterpart(before, edge.from)?;
        before.reads_of(edge).any(|old| still_reads(model, reader, old)).then_some(reader)
    });
    readers.collect()
}

/// Consumers come before their producers.
pub fn deleted(analysis: &Analysis, before: &Model, commit: &str) -> Vec<Deleted> {
    let is_gone =
        |&old: &UnitId| before.units[old].selected && analysis.counterpart(before, old).is_none();
    let mut gone: Vec<UnitId> = (0..before.units.len()).filter(is_gone).collect();
    if gone.is_empty() {
        return Vec::new();
    }
    let mut orphans: FxHashMap<StateIdentity, Vec<UnitId>> = FxHashMap::default();
    for reader in 0..analysis.units.len() {
        let reads = analysis.reads(reader).filter(|&read| is_orphaned(read));
        for address in reads.flat_map(|read| &read.key.addresses) {
            orphans.entry(address.identity()).or_default().push(reader);
        }
    }
    let (levels, reach, heirs) =
        (before.order.levels(), before.reach(), Heirs::new(analysis, before));
    gone.sort_by_key(|&old| std::cmp::Reverse(levels[old]));
    let deleted = gone.into_iter().map(|old| {
        let unit = &before.units[old];
        let mut readers =
            BTreeSet::from_iter(former_readers(analysis, before, reach.dependents(old), old));
        for address in &unit.state.declared {
            readers.extend(orphans.get(&address.identity()).into_iter().flatten());
        }
        let readers = readers.into_iter().map(|reader| analysis.id(reader).to_string()).collect();
        Deleted {
            unit: unit.clone(),
            commit: commit.into(),
            readers,
            spared: why_spared(analysis, &heirs, unit),
        }
    });
    deleted.collect()
}

/// The units that may have taken over a deleted unit's state.
struct Heirs<'a> {
    by_state: FxHashMap<StateIdentity<'a>, &'a Unit>,
    /// The rest hold only units that the change adds.
    by_path: FxHashMap<&'a str, &'a Unit>,
    /// `None` stands for a name that is not wholly known.
    by_name: FxHashMap<Option<String>, &'a Unit>,
    first_added: Option<&'a Unit>,
}

/// A state's name without its container, if it is known. A state in the checkout moves with its
/// folder, so only its file's name counts.
fn bare_name(address: &Address) -> Option<String> {
    let object = address.object();
    let name = object.as_text()?;
    let moves_along = address.family == "local" && !path::is_absolute(name);
    Some(if moves_along { path::name(name) } else { name }.to_string())
}

impl<'a> Heirs<'a> {
    fn new(model: &'a Model, before: &Model) -> Heirs<'a> {
        let (by_path, by_name, first_added) = Default::default();
        let mut heirs =
            Heirs { by_state: by_state(model.units.iter()), by_path, by_name, first_added };
        for unit in model.units.iter().rev().filter(|unit| before.find(&unit.id).is_none()) {
            heirs.by_path.insert(&unit.path, unit);
            heirs.by_name.extend(unit.state.declared.iter().map(|one| (bare_name(one), &**unit)));
            heirs.first_added = Some(unit);
        }
        heirs
    }

    fn possible(&self, old: &Unit) -> Option<&'a Unit> {
        let by_name = |name: Option<String>| match name {
            None => self.first_added,
            name => self.by_name.get(&name).or(self.by_name.get(&None)).copied(),
        };
        let in_its_folder = self.by_path.get(old.path.as_str()).copied();
        in_its_folder.or_else(|| old.state.declared.iter().map(bare_name).find_map(by_name))
    }
}

/// Destroying cannot be undone, so any doubt spares a root.
fn why_spared(analysis: &Analysis, heirs: &Heirs, old: &Unit) -> Option<String> {
    if let Some(heir) = named_states(old).find_map(|state| heirs.by_state.get(&state).copied()) {
        Some(format!("{} now writes its state", heir.id))
    } else if let Some(heir) = heirs.possible(old) {
        Some(format!("{} may now write its state", heir.id))
    } else if analysis.libraries.binary_search_by(|library| library.path.cmp(&old.path)).is_ok() {
        Some("its folder still holds Terraform files".into())
    } else if analysis.config.exclude.iter().any(|glob| old.is_named_by(glob)) {
        Some("it is excluded".into())
    } else if old.is_protected() || !old.gets_jobs() {
        Some("it was a Terragrunt unit that no job may destroy".into())
    } else {
        None
    }
}

fn has_same_states(old: &Unit, new: &Unit) -> bool {
    let (old, new) = (&old.state.declared, &new.state.declared);
    old.iter().map(Address::identity).eq(new.iter().map(Address::identity))
}

pub fn moved_states(model: &Model, before: &Model) -> Vec<MovedState> {
    let (reach, mut moved) = (before.reach(), Vec::new());
    for (unit, new) in model.units.iter().enumerate() {
        let Some(old) = before.counterpart(model, unit) else { continue };
        if !Arc::ptr_eq(&before.units[old], new) && !has_same_states(&before.units[old], new) {
            let mut stale_readers = former_readers(model, before, reach.dependents(old), old);
            stale_readers.retain(|&reader| model.edge(reader, unit).is_none());
            moved.push(MovedState {
                unit,
                from: before.units[old].state.declared.clone(),
                stale_readers,
            });
        }
    }
    moved
}

pub fn edge_changes(model: &Model, before: &Model) -> EdgeChanges {
    let only_in = |one: &Model, other: &Model| {
        let same: Vec<Option<UnitId>> =
            (0..one.units.len()).map(|unit| other.counterpart(one, unit)).collect();
        let missing = one.edges.iter().filter(|edge| {
            same[edge.from]
                .zip(same[edge.to])
                .is_none_or(|(from, to)| other.edge(from, to).is_none())
        });
        missing.map(|edge| (one.id(edge.from).into(), one.id(edge.to).into())).collect()
    };
    let (added, removed) = rayon::join(|| only_in(model, before), || only_in(before, model));
    EdgeChanges { added, removed }
}

/// Those of the `affected` units whose plan cannot succeed before a producer is applied, each with
/// the reason.
pub fn deferred(
    analysis: &Analysis,
    before: &Analysis,
    deleted: &[Deleted],
    affected: impl Iterator<Item = UnitId>,
) -> BTreeMap<UnitId, String> {
    let renamed = by_state(deleted.iter().map(|gone| &gone.unit));
    let why_deferred = |unit: UnitId| {
        let edges = || analysis.edges_from(unit).iter().filter(|edge| analysis.takes_outputs(edge));
        let why = edges().find_map(|edge| {
            let producer = &analysis.units[edge.to];
            let old = match before.counterpart(analysis, edge.to) {
                Some(old) if Arc::ptr_eq(&before.units[old], producer) => return None,
                Some(old) => Some(&*before.units[old]),
                None => named_states(producer).find_map(|state| renamed.get(&state).copied()),
            };
            // With mocks, the job itself finds out whether the outputs are there.
            let has_mocks = edge.reads.is_empty()
                && analysis.dependencies_of(edge).all(|one| one.key.plans_with_mocks);
            if has_mocks && old.is_none_or(|old| has_new_state(old, producer)) {
                return None;
            }
            let Some(old) = old else {
                return Some(format!("it reads {}, which this change adds", producer.id));
            };
            if has_new_state(old, producer) {
                return Some(format!(
                    "it reads {}, which this change gives a new state",
                    producer.id
                ));
            }
            let (then, now) =
                (before.workspace.module_of(old), analysis.workspace.module_of(producer));
            let taken = analysis.output_uses(edge).flat_map(|taken| taken.named);
            let mut names = taken.map(|output| output.name);
            let added = names.find(|name| {
                now.outputs().contains_key(name) && !then.outputs().contains_key(name)
            })?;
            Some(format!("it reads the output {added} of {}, which this change adds", producer.id))
        })?;
        // Deferring would hide a misspelt output until the apply; a plan fails on it now.
        let producers: Vec<_> =
            edges().map(|edge| analysis.workspace.module_of(&analysis.units[edge.to])).collect();
        let uses = edges().filter(|edge| edge.certain).flat_map(|edge| analysis.output_uses(edge));
        let mut taken = uses.flat_map(|taken| taken.named);
        let all_are_declared = taken.all(|output| {
            output.is_guarded
                || producers
                    .iter()
                    .any(|module| module.is_partial || module.outputs().contains_key(&output.name))
        });
        all_are_declared.then_some((unit, why))
    };
    affected.filter_map(why_deferred).collect()
}

/// Whether it is sure that `new` writes no state that `old` wrote.
fn has_new_state(old: &Unit, new: &Unit) -> bool {
    old.state.is_wholly_known()
        && new.state.is_wholly_known()
        && !has_same_states(old, new)
        && !named_states(old).any(|state| named_states(new).any(|other| other == state))
}
