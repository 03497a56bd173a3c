//! Decides which units each read names. Facts come first; an assumption is consulted only for a
//! read that they leave open, and never weakens one that they settle.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::declared::RuleIndex;
use super::outcome::{Miss, Outcome};
use crate::config::{Config, Glob};
use crate::graph::UnitId;
use crate::state::{Address, Found, StateIndex};
use crate::unit::{Assumption, Need, StateKey, Summary, Unit};

/// The outcomes of each unit's reads. `units` are those of the `summaries`.
pub(super) fn outcomes(
    summaries: &[Arc<Summary>],
    spare: &[Arc<Summary>],
    units: &[Arc<Unit>],
    ignored: &RuleIndex,
    config: &Config,
) -> Vec<Vec<Outcome>> {
    let index = &state_index(summaries.iter().chain(spare), config);
    let resolve = |(reader, summary): (UnitId, &Arc<Summary>)| {
        let resolver = Resolver { index, config, reader };
        let mut outcomes = resolver.outcomes(&summary.needs);
        for outcome in &mut outcomes {
            resolver.add_nearest(outcome);
            outcome.restrict(units.len(), |to| ignored.names(reader, &units[to]));
            outcome.keep_guesses_in_deployment(&units[reader], units);
        }
        outcomes
    };
    summaries.par_iter().enumerate().map(resolve).collect()
}

/// Each writer is numbered by its position among the `summaries`.
pub fn state_index<'s>(
    summaries: impl Iterator<Item = &'s Arc<Summary>>,
    config: &Config,
) -> StateIndex<'s> {
    let writers = summaries.map(|summary| &summary.unit.state).collect();
    StateIndex::new(writers, config.structure.segment_names().map(|names| names.len()))
}

pub struct Resolver<'a, 'w> {
    pub index: &'a StateIndex<'w>,
    pub config: &'a Config,
    /// The reader's position among the index's writers.
    pub reader: usize,
}

/// A read as it comes out under an assumption.
#[derive(Clone, Copy)]
struct Alternative<'n> {
    /// An index into the unit's needs.
    need: usize,
    key: &'n StateKey,
    assumption: &'n Arc<Assumption>,
}

/// What a read stands for: with an unknown key, every instance of its block.
fn covered_by(key: &StateKey) -> &str {
    if key.instance.has_unknown_key { &key.instance.block } else { &key.instance.address }
}

impl Resolver<'_, '_> {
    pub fn outcomes(&self, needs: &[Need]) -> Vec<Outcome> {
        let (mut facts, mut alternatives) = (Vec::new(), Vec::new());
        for (index, need) in needs.iter().enumerate() {
            match (need.state(), &need.assumption) {
                (Some(key), None) => facts.push((index, key)),
                (Some(key), Some(assumption)) => {
                    alternatives.push(Alternative { need: index, key, assumption });
                }
                (None, _) => {}
            }
        }
        let mut by_block: FxHashMap<&str, Vec<Alternative>> = FxHashMap::default();
        let mut by_instance = by_block.clone();
        for &alternative in &alternatives {
            by_block.entry(&alternative.key.instance.block).or_default().push(alternative);
            by_instance.entry(&alternative.key.instance.address).or_default().push(alternative);
        }
        let mut outcomes = Vec::with_capacity(facts.len());
        for &(need, key) in &facts {
            let table = if key.instance.has_unknown_key { &by_block } else { &by_instance };
            let own = table.get(covered_by(key)).map_or(&[][..], Vec::as_slice);
            outcomes.push(Outcome { need, ..self.outcome(&needs[need], key, own) });
        }
        alternatives.retain(|alternative| !needs[alternative.need].is_waived);
        if !alternatives.is_empty() {
            self.add_switched_on(&facts, &alternatives, &mut outcomes);
        }
        outcomes
    }

    /// Adds the instances that exist only under an assumption, as when a default switches a read off.
    fn add_switched_on(
        &self,
        facts: &[(usize, &StateKey)],
        alternatives: &[Alternative],
        outcomes: &mut Vec<Outcome>,
    ) {
        let covered: FxHashSet<&str> = facts.iter().map(|(_, key)| covered_by(key)).collect();
        let mut first_of_block: FxHashMap<&str, usize> = FxHashMap::default();
        for (position, (_, key)) in facts.iter().enumerate() {
            first_of_block.entry(&key.instance.block).or_insert(position);
        }
        for &alternative @ Alternative { need, key, assumption } in alternatives {
            if covered.contains(&*key.instance.block) || covered.contains(&*key.instance.address) {
                continue;
            }
            match first_of_block.get(&*key.instance.block) {
                Some(&first) if outcomes[first].targets.iter().any(|one| one.certain) => {
                    self.note_other_files(&mut outcomes[first], &[alternative]);
                }
                _ => outcomes.push(Outcome { need, ..self.by_addresses(key, Some(assumption)) }),
            }
        }
    }

    fn outcome(&self, need: &Need, key: &StateKey, alternatives: &[Alternative]) -> Outcome {
        if need.is_waived {
            return Outcome { is_waived: true, ..Outcome::default() };
        }
        let mut outcome = self.by_addresses(key, None);
        let names_known = key.addresses.iter().all(Address::has_known_name);
        let is_sure = outcome.misses.is_empty()
            && outcome.targets.iter().all(|one| one.certain)
            && (names_known || !outcome.reads_itself);
        if is_sure && need.doubt.is_none() {
            self.note_other_files(&mut outcome, alternatives);
            return outcome;
        }
        let mut assumed = self.by_assumptions(alternatives);
        if !assumed.targets.is_empty() || (assumed.reads_itself && outcome.targets.is_empty()) {
            // An assumption narrows a pattern. It keeps a branch that names its root exactly.
            assumed.targets.extend(outcome.targets.iter().filter(|one| one.certain));
            outcome = assumed;
        } else if outcome.reads_itself && outcome.targets.is_empty() && !names_known {
            // Only its own state fits, but the missing value may well lead out of the repository.
            outcome.reads_itself = false;
            let causes = key.addresses.iter().flat_map(Address::causes);
            outcome.misses.push(Miss::Unresolved(causes.collect()));
        }
        if !outcome.has_answer() && !outcome.is_expected {
            self.add_by_label(&mut outcome, key);
        }
        for target in &mut outcome.targets {
            target.certain = false;
        }
        outcome
    }

    fn by_addresses(&self, key: &StateKey, assumption: Option<&Arc<Assumption>>) -> Outcome {
        let mut outcome = Outcome::default();
        outcome.misses.extend(key.unaddressed.clone().map(|cause| Miss::Unresolved(vec![cause])));
        for address in &key.addresses {
            match self.index.by_address(address, self.reader) {
                Found::Nobody if self.is_expected(address) => outcome.is_expected = true,
                Found::Nobody if address.default.as_text().is_some() => {
                    let address = Box::new(address.clone());
                    outcome.misses.push(Miss::External { address, nearest: None });
                }
                Found::Nobody => outcome.misses.push(Miss::Unresolved(address.causes())),
                found => outcome.add(found, assumption),
            }
        }
        outcome
    }

    /// An example file may name a producer, but its placeholders prove nothing else.
    fn by_assumptions(&self, alternatives: &[Alternative]) -> Outcome {
        let mut all = Outcome::default();
        for Alternative { key, assumption, .. } in alternatives {
            let found = self.by_addresses(key, Some(assumption));
            all.targets.extend(found.targets);
            all.add_bases(found.bases);
            all.add_further(found.further, found.further_count);
            all.reads_itself |= found.reads_itself && assumption.has_real_file;
            let counts =
                |miss: &Miss| assumption.has_real_file || matches!(miss, Miss::Unresolved(_));
            all.misses.extend(found.misses.into_iter().filter(counts));
        }
        all.misses.truncate(1);
        all
    }

    /// A root's name among the words of the address beats the block's label.
    fn add_by_label(&self, outcome: &mut Outcome, key: &StateKey) {
        let addresses =
            key.addresses.iter().map(Some).chain(key.unaddressed.as_ref().map(|_| None));
        for address in addresses {
            let found = match address.map(|address| self.index.by_flat_name(address, self.reader)) {
                Some(found @ Found::Writers(_)) => found,
                _ => self.index.by_label(&key.instance.label, address, self.reader),
            };
            outcome.add(found, None);
        }
        if outcome.has_answer() {
            outcome.misses.clear();
        }
    }

    fn is_expected(&self, address: &Address) -> bool {
        self.config.dependencies.external.iter().any(|glob| {
            let text = address.spelled_out();
            let in_lower_case = || Glob::new(&glob.as_str().to_ascii_lowercase());
            glob.matches(&text)
                || glob.matches(&text.replacen("gcs://", "gs://", 1))
                || (address.ignores_case() && in_lower_case().is_ok_and(|one| one.matches(&text)))
        })
    }

    fn note_other_files(&self, outcome: &mut Outcome, alternatives: &[Alternative]) {
        for Alternative { key, assumption, .. } in alternatives {
            for other in self.by_addresses(key, None).targets {
                let is_new = !outcome.targets.iter().any(|own| own.unit == other.unit);
                if is_new && assumption.has_real_file {
                    outcome.with_other_files.push((other.unit, Arc::clone(assumption)));
                }
            }
        }
    }

    /// For each address that nobody writes, finds the one that a slip may have meant.
    fn add_nearest(&self, outcome: &mut Outcome) {
        for miss in &mut outcome.misses {
            if let Miss::External { address, nearest } = miss
                && let Some((written, writer)) = self.index.nearest(address)
                && !address.sensitive
                && writer != self.reader
            {
                *nearest = Some((writer, Box::new(written.clone())));
            }
        }
    }

    /// The one writer that a read names beyond doubt.
    pub fn only_writer(&self, key: &StateKey) -> Option<usize> {
        let outcome = self.by_addresses(key, None);
        let is_plain = key.addresses.len() == 1 && outcome.misses.is_empty();
        if is_plain { outcome.only_target() } else { None }
    }
}
