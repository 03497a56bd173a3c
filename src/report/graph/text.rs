//! The graph as plain lines: by level, or as one list in execution order.

use std::collections::BTreeSet;

use super::View;
use crate::analysis::Edge;
use crate::files::path;
use crate::graph::{Graph, UnitId};
use crate::report::{counted, one_line};

/// The roots of one level can run at the same time.
pub fn levels(view: &View) -> String {
    let mut out = String::new();
    for (level, units) in view.levels().iter().enumerate() {
        out += &format!("Level {level} ({}):\n", counted(units.len(), "module"));
        for &unit in units {
            let line = match dependencies(view, unit, |other| beside(view, unit, other)) {
                Some(names) => format!("{}  (← {names})", view.id(unit)),
                None => view.id(unit).to_string(),
            };
            out += &format!("  {}\n", one_line(&line));
        }
        out.push('\n');
    }
    out
}

/// `other`'s last part if its folder holds `unit` too. Any other would be ambiguous when cut.
fn beside<'a>(view: &View<'a>, unit: UnitId, other: UnitId) -> &'a str {
    let id = view.id(other);
    let (folder, name) = path::split(id);
    if view.id(unit).starts_with(folder) { name } else { id }
}

pub fn list(view: &View) -> String {
    let mut out = String::new();
    let mut current = None;
    for unit in execution_order(view) {
        let (group, short) = view.split(unit);
        if current.replace(group) != Some(group) {
            out += &format!("\n[{}]\n", one_line(if group.is_empty() { "." } else { group }));
        }
        let name = |other| match view.split(other) {
            (its_group, short) if its_group == group => short,
            _ => view.id(other),
        };
        let line = match dependencies(view, unit, name) {
            Some(names) => format!("{short} → {names}"),
            None => short.to_string(),
        };
        out += &format!("  {}\n", one_line(&line));
    }
    if !view.libraries.is_empty() {
        out += "\n[library_modules]\n";
        out.extend(view.libraries.iter().map(|library| format!("  {}\n", one_line(&library.path))));
    }
    out.trim_start().to_string()
}

fn dependencies<'a>(view: &View, unit: UnitId, name: impl Fn(UnitId) -> &'a str) -> Option<String> {
    let marked = |edge: &Edge| match (edge.is_lookup(), edge.is_unordered_by_rule) {
        (true, _) => format!("{} [lookup]", name(edge.to)),
        (false, true) => format!("{} [no order]", name(edge.to)),
        (false, false) => name(edge.to).to_string(),
    };
    let names: Vec<_> = view.edges_from(unit).map(marked).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

/// The smallest id that is ready goes first. A cycle's members go together.
fn execution_order(view: &View) -> Vec<UnitId> {
    let mut members: Vec<Vec<UnitId>> = vec![Vec::new(); view.shown.len()];
    view.units().for_each(|unit| members[view.leader_of[unit]].push(unit));
    let edges = view.order.edges().map(|(from, to)| (view.leader_of[from], view.leader_of[to]));
    let graph = Graph::new(members.len(), edges);
    let mut waiting: Vec<_> = (0..graph.size()).map(|at| graph.dependencies(at).len()).collect();
    let mut ready: BTreeSet<_> = view.units().filter(|&unit| waiting[unit] == 0).collect();
    let mut order = Vec::new();
    while let Some(leader) = ready.pop_first() {
        order.append(&mut members[leader]);
        for &dependent in graph.dependents(leader) {
            waiting[dependent] -= 1;
            if waiting[dependent] == 0 {
                ready.insert(dependent);
            }
        }
    }
    order
}
