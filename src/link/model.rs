//! The units and the dependencies between them, as plain data.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::outcome::{LookupOutcome, Maker, Miss, Outcome};
use crate::config::Glob;
use crate::diagnostic::Place;
use crate::graph::{Graph, UnitId};
use crate::state::Match;
use crate::unit::{Need, ObjectKey, Provided, StateKey, Summary, Unit};
use crate::value::Text;

/// A [`UnitId`] is an index into `units`, `summaries`, `outcomes` and `lookups` alike.
#[derive(Debug, PartialEq)]
pub struct Model {
    /// Every root and deployment, selected or not, sorted by id.
    pub units: Vec<Arc<Unit>>,
    pub summaries: Vec<Arc<Summary>>,
    /// What became of each read of each unit.
    pub outcomes: Vec<Vec<Outcome>>,
    /// What became of each lookup of each unit.
    pub lookups: Vec<Vec<LookupOutcome>>,
    /// Sorted by `(from, to)`, one a pair.
    pub edges: Vec<Edge>,
    /// The edges that order jobs.
    pub order: Graph,
    /// For each called folder, the units that call it at any depth.
    pub callers: BTreeMap<Text, Vec<UnitId>>,
    /// Folders with Terraform files that are no roots, sorted by path.
    pub libraries: Vec<Library>,
    /// The declared dependencies that name no unit.
    pub unmatched: Vec<Unmatched>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    /// Depends on `to`.
    pub from: UnitId,
    pub to: UnitId,
    pub certain: bool,
    /// An edge that does not order jobs still selects. It is either a guess or a lookup that would
    /// close a cycle, or unordered by a rule.
    pub orders: bool,
    /// `dependencies.unordered` names it.
    pub is_unordered_by_rule: bool,
    pub matched: Match,
    /// Indices into `from`'s outcomes. Empty for an edge that is only declared or looked up.
    pub reads: Vec<usize>,
    /// Indices into `from`'s lookups.
    pub lookups: Vec<usize>,
    /// The annotation that declares it.
    pub declared_at: Option<Box<Place>>,
}

/// One instance of `terraform_remote_state` or `tfe_outputs`, and what became of it.
#[derive(Clone, Copy)]
pub struct Read<'a> {
    pub need: &'a Need,
    pub key: &'a StateKey,
    pub outcome: &'a Outcome,
}

/// One instance of a data source that reads no state, and what became of it.
#[derive(Clone, Copy)]
pub struct LookupRead<'a> {
    pub need: &'a Need,
    pub key: &'a ObjectKey,
    pub outcome: &'a LookupOutcome,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Library {
    pub path: String,
    /// The units that call it, at any depth.
    pub callers: Vec<UnitId>,
}

#[derive(Debug, PartialEq)]
pub enum Unmatched {
    Annotation {
        unit: UnitId,
        name: String,
        place: Place,
    },
    /// One side of an entry in `dependencies.add`.
    Rule(Glob),
}

impl Edge {
    pub fn new(from: UnitId, to: UnitId, matched: Match, certain: bool) -> Edge {
        let (reads, declared_at) = (Vec::new(), None);
        Edge {
            from,
            to,
            certain,
            orders: true,
            is_unordered_by_rule: false,
            matched,
            reads,
            lookups: Vec::new(),
            declared_at,
        }
    }

    /// Nothing but lookups gives it.
    pub fn is_lookup(&self) -> bool {
        self.matched == Match::Lookup
    }
}

impl Model {
    pub fn find(&self, id: &str) -> Option<UnitId> {
        self.units.binary_search_by(|unit| unit.id.as_str().cmp(id)).ok()
    }

    /// The unit here that has the id of `unit` in the `other` model.
    pub fn counterpart(&self, other: &Model, unit: UnitId) -> Option<UnitId> {
        // Two commits share most of their units, and mostly in the same positions.
        match self.units.get(unit) {
            Some(own) if Arc::ptr_eq(own, &other.units[unit]) => Some(unit),
            _ => self.find(other.id(unit)),
        }
    }

    /// Whether the `other` model has this very unit, so that nothing which went into it differs.
    pub fn shares(&self, unit: UnitId, other: &Model) -> bool {
        let same = other.counterpart(self, unit);
        same.is_some_and(|same| Arc::ptr_eq(&other.units[same], &self.units[unit]))
    }

    pub fn id(&self, unit: UnitId) -> &str {
        &self.units[unit].id
    }

    pub fn edge(&self, from: UnitId, to: UnitId) -> Option<&Edge> {
        let found = self.edges.binary_search_by_key(&(from, to), |edge| (edge.from, edge.to));
        found.ok().map(|index| &self.edges[index])
    }

    pub fn edges_from(&self, from: UnitId) -> &[Edge] {
        let start = self.edges.partition_point(|edge| edge.from < from);
        &self.edges[start..self.edges.partition_point(|edge| edge.from <= from)]
    }

    pub fn reads(&self, unit: UnitId) -> impl Iterator<Item = Read<'_>> {
        self.outcomes[unit].iter().filter_map(move |outcome| self.read(unit, outcome))
    }

    /// The reads that an edge stands for.
    pub fn reads_of<'m>(&'m self, edge: &Edge) -> impl Iterator<Item = Read<'m>> {
        let outcomes = &self.outcomes[edge.from];
        edge.reads.iter().filter_map(move |&index| self.read(edge.from, &outcomes[index]))
    }

    fn read<'m>(&'m self, unit: UnitId, outcome: &'m Outcome) -> Option<Read<'m>> {
        let need = &self.summaries[unit].needs[outcome.need];
        Some(Read { need, key: need.state()?, outcome })
    }

    pub fn lookups(&self, unit: UnitId) -> impl Iterator<Item = LookupRead<'_>> {
        self.lookups[unit].iter().filter_map(move |outcome| self.lookup(unit, outcome))
    }

    /// The lookups that an edge stands for.
    pub fn lookups_of<'m>(&'m self, edge: &Edge) -> impl Iterator<Item = LookupRead<'m>> {
        let outcomes = &self.lookups[edge.from];
        edge.lookups.iter().filter_map(move |&index| self.lookup(edge.from, &outcomes[index]))
    }

    fn lookup<'m>(&'m self, unit: UnitId, outcome: &'m LookupOutcome) -> Option<LookupRead<'m>> {
        let need = &self.summaries[unit].needs[outcome.need];
        Some(LookupRead { need, key: need.object()?, outcome })
    }

    pub fn made(&self, maker: &Maker) -> &Provided {
        &self.summaries[maker.unit].provides[maker.object]
    }

    /// Why a maker is not certain, for people.
    pub fn doubt(&self, LookupRead { need, key, outcome }: LookupRead, maker: &Maker) -> String {
        let (lookup, made) = (&key.lookup, self.made(maker));
        let object = &made.declaration.subject;
        if let Some(assumption) = need.assumption.as_ref().or(made.assumption.as_ref()) {
            return format!("that rests on {assumption}");
        }
        let open = lookup.left_open(object).unwrap_or_default();
        let mut names = lookup.names_of(object).chain([&lookup.name]);
        let doubt = need.doubt.as_ref().or(made.declaration.doubt.as_ref());
        match (names.find_map(|name| name.cause.as_ref()).or(doubt), open.first()) {
            (Some(cause), _) => cause.to_string(),
            (None, Some(field)) => format!("it is not known that both have one {}", field.name),
            (None, None) if outcome.makers.len() + outcome.others.len() > 1 => {
                "more than one root fits".into()
            }
            (None, None) => "the name is only partly known".into(),
        }
    }

    /// Where an edge comes from: its first read or lookup, else its annotation or unit's backend.
    pub fn place_of<'m>(&'m self, edge: &'m Edge) -> &'m Place {
        let read = self.reads_of(edge).next().map(|read| &read.need.place);
        let lookup = self.lookups_of(edge).next().map(|read| &read.need.place);
        read.or(edge.declared_at.as_deref()).or(lookup).unwrap_or(&self.summaries[edge.from].place)
    }

    /// What became of a read, for people: `→ net (backend)`, `external`, `waived`.
    pub fn describe(&self, outcome: &Outcome) -> String {
        let mut parts = Vec::new();
        for target in &outcome.targets {
            let doubt = if target.certain { "" } else { ", uncertain" };
            parts.push(format!("→ {} ({}{doubt})", self.units[target.unit].id, target.how.name()));
        }
        let is_external = |miss: &Miss| matches!(miss, Miss::External { .. });
        let others = [
            (outcome.is_waived, "waived"),
            (outcome.reads_itself, "its own state"),
            (outcome.is_expected, "external, as expected"),
            (outcome.misses.iter().any(is_external), "external"),
            (!outcome.misses.iter().all(is_external), "unresolved"),
        ];
        parts.extend(others.iter().filter(|(holds, _)| *holds).map(|(_, text)| text.to_string()));
        parts.join(", ")
    }

    /// For each unit, whether it is selected.
    pub fn selected(&self) -> Vec<bool> {
        self.units.iter().map(|unit| unit.selected).collect()
    }

    /// Every edge, also those that do not order.
    pub fn reach(&self) -> Graph {
        Graph::new(self.units.len(), self.edges.iter().map(|edge| (edge.from, edge.to)))
    }
}
