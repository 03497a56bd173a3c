//! Adds a unit's lookups, and the objects that it makes, to its summary.

use std::hash::Hash;

use rustc_hash::FxHashSet;

use super::assumptions::{Assumed, under_own_assumptions};
use super::needs::{Key, Need, ObjectKey};
use super::outputs::{Producers, Upstream};
use super::provided::Evidenced;
use super::root::Root;
use super::summary::Summary;
use crate::diagnostic::{Code, Diagnostic};
use crate::files::Footprint;
use crate::instance::{Declaration, Evaluation};
use crate::lookup::{Lookup, Object};
use crate::module::Kind;

/// `summary` with the lookups and objects of these `kinds`, which are sorted. Faults in them are
/// left to `validate`, since a lookup never makes a repository fail.
pub fn with_objects(
    root: &Root,
    summary: &Summary,
    kinds: &[Kind],
    producers: Producers,
) -> Summary {
    let upstream = Upstream::new(root, producers);
    let outputs_of = &|read| upstream.outputs(read, None);
    let evaluation = root.evaluation(root.setup(outputs_of));
    let work = |evaluation: &Evaluation| evaluation.objects(kinds);
    let facts = work(&evaluation);
    let mut assumed = under_own_assumptions(root, &evaluation, outputs_of, work);
    assumed.extend(upstream.under_their_assumptions(work));
    let (mut lookups, mut made) = (Vec::new(), Vec::new());
    for Assumed { assumption, result } in assumed {
        lookups.push(Assumed { assumption: assumption.clone(), result: result.lookups });
        made.push(Assumed { assumption, result: result.made });
    }

    let mut summary = summary.clone();
    for Evidenced { declaration, assumption, .. } in
        merged(facts.lookups, lookups, Lookup::is_known)
    {
        let Declaration { instance, place, doubt, is_waived, subject } = declaration;
        let key = Key::Object(Box::new(ObjectKey { instance, lookup: subject }));
        summary.needs.push(Need { place, key, assumption, doubt, is_waived });
    }
    summary.provides = merged(facts.made, made, Object::is_known).into();
    summary.evaluated_kinds = kinds.into();
    summary.uses_outputs |= upstream.was_asked.get();
    let read = root.repository.footprint();
    summary.footprint =
        Footprint::new(summary.footprint.paths().chain(read.paths()).map(String::from).collect());
    if let Some(limit) = evaluation.limit_met() {
        let message =
            format!("{}: not all lookups could be followed: {}", summary.unit.id, limit.message);
        let help = "declare what it depends on with `# terraci:depends-on PATH`";
        let note = Diagnostic::new(Code::Lookup, message, help);
        summary.problems.push(Diagnostic { place: limit.place, ..note });
    }
    summary
}

/// What the facts give, and then what only an assumption does. Where real var files have more to
/// say, what the facts leave open gives way to them.
fn merged<T: Eq + Hash>(
    facts: Vec<Declaration<T>>,
    assumed: Vec<Assumed<Vec<Declaration<T>>>>,
    is_known: impl Fn(&T) -> bool,
) -> Vec<Evidenced<T>> {
    fn key<T>(one: &Declaration<T>) -> (&str, &T) {
        (&one.instance.address, &one.subject)
    }
    let mut absent_under = vec![Vec::new(); facts.len()];
    for Assumed { assumption, result } in &assumed {
        let present: FxHashSet<_> = result.iter().map(key).collect();
        for (fact, absent) in facts.iter().zip(&mut absent_under) {
            if !present.contains(&key(fact)) {
                absent.push(assumption.clone());
            }
        }
    }
    let real = assumed.iter().filter(|one| one.assumption.has_real_file).count();
    let mut others = Vec::new();
    if !assumed.is_empty() {
        let known: FxHashSet<_> = facts.iter().map(key).collect();
        for Assumed { assumption, result } in assumed {
            for declaration in result.into_iter().filter(|one| !known.contains(&key(one))) {
                let assumption = Some(assumption.clone());
                others.push(Evidenced { declaration, assumption, absent_under: Vec::new() });
            }
        }
    }
    let mut all = Vec::with_capacity(facts.len() + others.len());
    for (declaration, absent_under) in facts.into_iter().zip(absent_under) {
        let is_settled = declaration.doubt.is_none() && is_known(&declaration.subject);
        let lacking = absent_under.iter().filter(|one| one.has_real_file).count();
        if is_settled || real == 0 || lacking < real {
            all.push(Evidenced { declaration, assumption: None, absent_under });
        }
    }
    all.append(&mut others);
    all
}
