//! Order among numbered nodes: cycles, levels, reachability and selection. Nothing here recurses,
//! since a chain of roots can be longer than any stack.

mod acyclic;
mod reduce;

use std::sync::OnceLock;

use fixedbitset::FixedBitSet;
use petgraph::graph::{DiGraph, NodeIndex};

pub use acyclic::admit_without_new_cycles;

/// A unit's position among all units, which are sorted by id.
pub type UnitId = usize;

#[derive(Clone, Debug, Default)]
pub struct Graph {
    dependencies: Vec<Vec<UnitId>>,
    dependents: Vec<Vec<UnitId>>,
    groups: OnceLock<Vec<Vec<UnitId>>>,
}

impl PartialEq for Graph {
    fn eq(&self, other: &Graph) -> bool {
        self.dependencies == other.dependencies
    }
}

impl Graph {
    /// Each edge is `(dependent, dependency)`. Repeats and self-edges are dropped.
    pub fn new(size: usize, edges: impl IntoIterator<Item = (UnitId, UnitId)>) -> Graph {
        let mut edges: Vec<_> = edges.into_iter().filter(|(from, to)| from != to).collect();
        edges.sort_unstable();
        edges.dedup();
        let (mut dependencies, mut dependents) = (vec![Vec::new(); size], vec![Vec::new(); size]);
        for (from, to) in edges {
            dependencies[from].push(to);
            dependents[to].push(from);
        }
        Graph { dependencies, dependents, groups: OnceLock::new() }
    }

    pub fn size(&self) -> usize {
        self.dependencies.len()
    }

    /// Direct ones, sorted.
    pub fn dependencies(&self, node: UnitId) -> &[UnitId] {
        &self.dependencies[node]
    }

    /// Direct ones, sorted.
    pub fn dependents(&self, node: UnitId) -> &[UnitId] {
        &self.dependents[node]
    }

    pub fn edges(&self) -> impl Iterator<Item = (UnitId, UnitId)> {
        (0..self.size()).flat_map(|from| self.dependencies[from].iter().map(move |&to| (from, to)))
    }

    pub fn reversed(&self) -> Graph {
        Graph::new(self.size(), self.edges().map(|(from, to)| (to, from)))
    }

    /// The strongly connected groups, each sorted, dependencies before their dependents.
    pub fn groups(&self) -> &[Vec<UnitId>] {
        self.groups.get_or_init(|| self.find_groups())
    }

    fn find_groups(&self) -> Vec<Vec<UnitId>> {
        let mut graph = DiGraph::<(), ()>::with_capacity(self.size(), 0);
        for _ in 0..self.size() {
            graph.add_node(());
        }
        for (from, to) in self.edges() {
            graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
        }
        // Unlike `tarjan_scc`, this one does not recurse.
        let groups = petgraph::algo::kosaraju_scc(&graph).into_iter();
        groups
            .map(|group| {
                let mut members: Vec<UnitId> = group.into_iter().map(NodeIndex::index).collect();
                members.sort_unstable();
                members
            })
            .collect()
    }

    /// The groups of more than one node, by smallest member.
    pub fn cycles(&self) -> Vec<Vec<UnitId>> {
        let mut cycles: Vec<_> =
            self.groups().iter().filter(|group| group.len() > 1).cloned().collect();
        cycles.sort_unstable();
        cycles
    }

    /// For each node, the longest chain of dependencies below it. A cycle's members share one.
    pub fn levels(&self) -> Vec<usize> {
        let mut levels: Vec<Option<usize>> = vec![None; self.size()];
        for group in self.groups() {
            let below = group.iter().flat_map(|&member| self.dependencies(member));
            let level =
                below.filter_map(|&node| levels[node]).max().map_or(0, |deepest| deepest + 1);
            for &member in group {
                levels[member] = Some(level);
            }
        }
        levels.into_iter().flatten().collect()
    }

    /// For each node, whether it is one of `starts` or something that they depend on.
    pub fn upstream(&self, starts: impl IntoIterator<Item = UnitId>) -> Vec<bool> {
        search(&self.dependencies, starts).iter().map(Option::is_some).collect()
    }

    /// For each node, whether it is one of `starts` or depends on one.
    pub fn downstream(&self, starts: impl IntoIterator<Item = UnitId>) -> Vec<bool> {
        self.downstream_through(starts).iter().map(Option::is_some).collect()
    }

    /// For each node downstream of `starts`, the dependency that it was reached through. A start
    /// is reached through itself.
    pub fn downstream_through(
        &self,
        starts: impl IntoIterator<Item = UnitId>,
    ) -> Vec<Option<UnitId>> {
        search(&self.dependents, starts)
    }

    /// The graph among `members`, which are sorted. Each is numbered by its position there.
    pub fn among(&self, members: &[UnitId]) -> Graph {
        let edges = members.iter().enumerate().flat_map(|(from, &member)| {
            let inside = self.dependencies(member).iter().flat_map(|to| members.binary_search(to));
            inside.map(move |to| (from, to))
        });
        Graph::new(members.len(), edges)
    }

    /// For each of [`Graph::cycles`], a shortest cycle through its smallest node. That node comes
    /// first, each depends on the next, and the last depends on the first.
    pub fn shortest_cycles(&self) -> Vec<Vec<UnitId>> {
        let shortest = |group: Vec<UnitId>| {
            let cycle = self.among(&group).chain(&[0], &[0]).unwrap_or_default();
            cycle.iter().take(cycle.len().saturating_sub(1)).map(|&node| group[node]).collect()
        };
        self.cycles().into_iter().map(shortest).collect()
    }

    /// A shortest chain of at least one dependency from any of `from` to any of `to`, with both ends.
    pub fn chain(&self, from: &[UnitId], to: &[UnitId]) -> Option<Vec<UnitId>> {
        let first_steps = from.iter().flat_map(|&start| self.dependencies(start));
        let mut before = vec![None; self.size()];
        let is_end: FixedBitSet = to.iter().copied().collect();
        let end = breadth_first(&self.dependencies, first_steps.copied(), &mut before)
            .into_iter()
            .find(|&node| is_end.contains(node))?;
        let previous = |&node: &UnitId| before[node].filter(|&other| other != node);
        let mut chain: Vec<UnitId> = std::iter::successors(Some(end), previous).collect();
        let second = *chain.last()?;
        chain.extend(
            from.iter().find(|&&start| self.dependencies(start).binary_search(&second).is_ok()),
        );
        chain.reverse();
        Some(chain)
    }
}

/// For each node that is reached from `starts`, where it was reached from.
fn search(next: &[Vec<UnitId>], starts: impl IntoIterator<Item = UnitId>) -> Vec<Option<UnitId>> {
    let mut reached = vec![None; next.len()];
    breadth_first(next, starts, &mut reached);
    reached
}

/// Returns the nodes in the order in which they are reached. A start is reached from itself.
fn breadth_first(
    next: &[Vec<UnitId>],
    starts: impl IntoIterator<Item = UnitId>,
    reached_from: &mut [Option<UnitId>],
) -> Vec<UnitId> {
    let mut order: Vec<UnitId> =
        starts.into_iter().filter(|&start| reached_from[start].replace(start).is_none()).collect();
    let mut done = 0;
    while let Some(&node) = order.get(done) {
        done += 1;
        for &other in &next[node] {
            if reached_from[other].is_none() {
                reached_from[other] = Some(node);
                order.push(other);
            }
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use super::Graph;

    #[test]
    fn a_cycle_shares_one_level() {
        let graph = Graph::new(4, [(1, 0), (1, 2), (2, 1), (3, 2)]);
        assert_eq!(graph.cycles(), [[1, 2]]);
        assert_eq!(graph.shortest_cycles(), [[1, 2]]);
        assert_eq!(graph.levels(), [0, 1, 1, 2]);
        assert_eq!(graph.chain(&[3], &[0]), Some(vec![3, 2, 1, 0]));
        assert_eq!(graph.chain(&[0], &[3]), None);
    }

    #[test]
    fn a_long_chain_needs_no_stack() {
        let graph = Graph::new(200_000, (1..200_000).map(|node| (node, node - 1)));
        assert_eq!(graph.levels()[199_999], 199_999);
    }
}
