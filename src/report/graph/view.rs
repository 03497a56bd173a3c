//! The part of the graph that is shown, with its order.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::analysis::{Analysis, Edge, Library};
use crate::files::path;
use crate::graph::{Graph, UnitId};

/// Which of the selected units to show.
pub enum Focus {
    All,
    /// These and all that they depend on.
    Upstream(Vec<UnitId>),
    /// These and all that depends on them.
    Downstream(Vec<UnitId>),
}

pub struct View<'a> {
    pub(super) analysis: &'a Analysis,
    /// For each unit of the analysis, whether it is shown.
    pub(super) shown: Vec<bool>,
    /// The edges between shown units, sorted.
    pub(super) edges: Vec<&'a Edge>,
    /// The order among the shown units, also through those that are not.
    pub(super) order: Cow<'a, Graph>,
    pub(super) level_of: Vec<usize>,
    pub(super) cycles: Vec<Vec<UnitId>>,
    /// For each unit, the first member of its cycle, or else itself.
    pub(super) leader_of: Vec<UnitId>,
    pub(super) libraries: Vec<&'a Library>,
}

/// How an edge is drawn.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Stroke {
    Certain,
    Uncertain,
    /// It selects its reader, but does not order jobs.
    Unordered,
    Cycle,
}

impl<'a> View<'a> {
    /// Of the libraries it has those that `library_modules.paths` names, and none with a focus.
    pub fn new(analysis: &'a Analysis, focus: Focus) -> View<'a> {
        let (mut shown, library_paths) = match focus {
            Focus::All => {
                (vec![true; analysis.units.len()], &analysis.config.library_modules.paths[..])
            }
            Focus::Upstream(starts) => (analysis.reach().upstream(starts), &[][..]),
            Focus::Downstream(starts) => (analysis.reach().downstream(starts), &[][..]),
        };
        shown.iter_mut().zip(&analysis.units).for_each(|(shown, unit)| *shown &= unit.selected);
        let mut view = View::of(analysis, shown);
        view.show_all_libraries();
        view.libraries.retain(|library| {
            library_paths.iter().any(|folder| path::is_within(&library.path, folder))
        });
        view
    }

    /// Just the units for which `shown` is true, selected or not, and no libraries.
    pub(super) fn of(analysis: &'a Analysis, shown: Vec<bool>) -> View<'a> {
        let order = match shown.contains(&false) {
            true => Cow::Owned(analysis.order.reduced_to(&shown)),
            false => Cow::Borrowed(&analysis.order),
        };
        let cycles = order.cycles();
        let mut leader_of: Vec<UnitId> = (0..shown.len()).collect();
        for cycle in &cycles {
            cycle.iter().for_each(|&member| leader_of[member] = cycle[0]);
        }
        View {
            analysis,
            edges: analysis.edges.iter().filter(|e| shown[e.from] && shown[e.to]).collect(),
            level_of: order.levels(),
            libraries: Vec::new(),
            leader_of,
            cycles,
            order,
            shown,
        }
    }

    /// The libraries that a shown unit calls; with every unit shown, the unused ones too.
    pub fn show_all_libraries(&mut self) {
        let whole = !self.shown.contains(&false);
        let in_view =
            |library: &&Library| whole || library.callers.iter().any(|&unit| self.shown[unit]);
        self.libraries = self.analysis.libraries.iter().filter(in_view).collect();
    }

    pub fn hide_implied_edges(&mut self) {
        let mut implied = self.implied().into_iter();
        self.edges.retain(|_| implied.next() == Some(false));
    }

    /// For each edge, whether a longer chain of shown edges says the same. A guess never stands in
    /// for a certain edge.
    pub(super) fn implied(&self) -> Vec<bool> {
        let ends = |edge: &Edge| (self.leader_of[edge.from], self.leader_of[edge.to]);
        let reduce = |counts: fn(&Edge) -> bool| {
            let edges = self.edges.iter().filter(|edge| counts(edge)).map(|edge| ends(edge));
            Graph::new(self.shown.len(), edges).reduced_to(&self.shown)
        };
        let by_certain = reduce(|edge| edge.certain && edge.orders);
        let by_all = reduce(|edge| edge.orders);
        let is_implied = |edge: &&Edge| {
            let (from, to) = ends(edge);
            let needed = if edge.certain { &by_certain } else { &by_all };
            edge.orders && from != to && needed.dependencies(from).binary_search(&to).is_err()
        };
        self.edges.iter().map(is_implied).collect()
    }

    /// The shown units, by id.
    pub(super) fn units(&self) -> impl Iterator<Item = UnitId> {
        (0..self.shown.len()).filter(|&unit| self.shown[unit])
    }

    pub(super) fn id(&self, unit: UnitId) -> &'a str {
        &self.analysis.units[unit].id
    }

    /// The shown edges to what `unit` depends on.
    pub(super) fn edges_from(&self, unit: UnitId) -> impl Iterator<Item = &'a Edge> {
        let first = self.edges.partition_point(|edge| edge.from < unit);
        self.edges[first..].iter().take_while(move |edge| edge.from == unit).copied()
    }

    pub(super) fn levels(&self) -> Vec<Vec<UnitId>> {
        let count = self.units().map(|unit| self.level_of[unit] + 1).max().unwrap_or(0);
        let mut levels = vec![Vec::new(); count];
        self.units().for_each(|unit| levels[self.level_of[unit]].push(unit));
        levels
    }

    pub(super) fn stroke(&self, edge: &Edge) -> Stroke {
        match (edge.orders, edge.certain) {
            (false, _) => Stroke::Unordered,
            (true, false) => Stroke::Uncertain,
            (true, true) if self.leader_of[edge.from] == self.leader_of[edge.to] => Stroke::Cycle,
            (true, true) => Stroke::Certain,
        }
    }

    /// What a diagram writes beside an edge, where the line's style cannot say it.
    pub(super) fn label(&self, edge: &Edge) -> Option<&'static str> {
        match (edge.is_lookup(), self.stroke(edge)) {
            (true, Stroke::Unordered) => Some("lookup, no order"),
            (true, _) => Some("lookup"),
            (false, Stroke::Unordered) => Some("no order"),
            (false, Stroke::Cycle) => Some("cycle"),
            (false, _) => None,
        }
    }

    /// A unit's group, which is up to two folders above it, and the rest of its id. A unit at the
    /// top has the empty group.
    pub(super) fn split(&self, unit: UnitId) -> (&'a str, &'a str) {
        let unit = &self.analysis.units[unit];
        let cut = unit.path.match_indices('/').take(2).last().map(|(at, _)| at);
        cut.map_or(("", &unit.id), |at| (&unit.id[..at], &unit.id[at + 1..]))
    }

    pub(super) fn groups(&self) -> BTreeMap<&'a str, Vec<UnitId>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        self.units().for_each(|unit| groups.entry(self.split(unit).0).or_default().push(unit));
        groups
    }
}
