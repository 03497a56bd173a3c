//! One edge for each pair of units, and whether it orders their jobs.

use rayon::prelude::*;

use super::model::Edge;
use super::outcome::{LookupOutcome, Outcome};
use crate::graph::{Graph, UnitId, admit_without_new_cycles};
use crate::state::Match;

/// Sorted by `(from, to)`. The strongest edge of a pair takes in what the others rest on. A
/// lookup is weaker than any other, however certain it is.
pub fn merged(
    outcomes: &[Vec<Outcome>],
    lookups: &[Vec<LookupOutcome>],
    mut declared: Vec<Edge>,
) -> Vec<Edge> {
    declared.sort_by_key(|edge| edge.from);
    let of_unit = |from: UnitId| {
        let own = &declared[declared.partition_point(|edge| edge.from < from)..];
        let mut edges: Vec<Edge> = own.iter().take_while(|it| it.from == from).cloned().collect();
        for (read, outcome) in outcomes[from].iter().enumerate() {
            for target in &outcome.targets {
                let edge = Edge::new(from, target.unit, target.how, target.certain);
                edges.push(Edge { reads: vec![read], ..edge });
            }
        }
        for (lookup, outcome) in lookups[from].iter().enumerate() {
            for maker in &outcome.makers {
                let edge = Edge::new(from, maker.unit, Match::Lookup, maker.certain);
                edges.push(Edge { lookups: vec![lookup], ..edge });
            }
        }
        strongest(edges)
    };
    (0..outcomes.len()).into_par_iter().flat_map_iter(of_unit).collect()
}

fn strongest(mut edges: Vec<Edge>) -> Vec<Edge> {
    edges.sort_by_key(|edge| (edge.from, edge.to, edge.is_lookup(), !edge.certain, edge.matched));
    edges.dedup_by(|weaker, stronger| {
        let is_same_pair = (weaker.from, weaker.to) == (stronger.from, stronger.to);
        if is_same_pair {
            stronger.reads.append(&mut weaker.reads);
            stronger.lookups.append(&mut weaker.lookups);
        }
        is_same_pair
    });
    for edge in &mut edges {
        edge.reads.sort_unstable();
        edge.lookups.sort_unstable();
    }
    edges
}

/// Sets `orders`, and returns the graph of the edges that have it. Certain edges order unless a
/// rule says otherwise. Uncertain ones and then lookups join them strongest first, unless that
/// would close a cycle.
pub fn decide_order(
    size: usize,
    edges: &mut [Edge],
    is_unordered: impl Fn(&Edge) -> bool,
) -> Graph {
    let pair = |edge: &Edge| (edge.from, edge.to);
    for edge in edges.iter_mut() {
        edge.is_unordered_by_rule = is_unordered(edge);
        edge.orders = edge.certain && !edge.is_lookup() && !edge.is_unordered_by_rule;
    }
    let certain = Graph::new(size, edges.iter().filter(|edge| edge.orders).map(pair));
    let mut optional: Vec<&mut Edge> =
        edges.iter_mut().filter(|edge| !edge.orders && !edge.is_unordered_by_rule).collect();
    if optional.is_empty() {
        return certain;
    }
    optional.sort_by_key(|edge| (edge.matched, !edge.certain));
    let pairs: Vec<_> = optional.iter().map(|edge| pair(edge)).collect();
    for (edge, orders) in optional.into_iter().zip(admit_without_new_cycles(&certain, &pairs)) {
        edge.orders = orders;
    }
    Graph::new(size, edges.iter().filter(|edge| edge.orders).map(pair))
}
