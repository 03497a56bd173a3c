//! The graph for Graphviz. An arrow points at what its root depends on.

use graphviz_rust::dot_structures::{
    Attribute, Edge, EdgeTy, Graph, GraphAttributes, Id, Node, NodeId, Stmt, Subgraph, Vertex,
};
use graphviz_rust::printer::PrinterContext;
use rayon::prelude::*;

use super::View;
use super::view::Stroke;
use crate::analysis::Edge as Dependency;
use crate::report::one_line;
use crate::workspace::on_worker_threads;

type Style = &'static [(&'static str, &'static str)];

const GRAPH: Style = &[
    ("rankdir", "LR"),
    ("fontname", "Helvetica"),
    ("fontsize", "12"),
    ("fontcolor", "#475569"),
    ("labeljust", "l"),
    ("nodesep", "0.15"),
    ("ranksep", "1"),
    ("pad", "0.2"),
    ("outputorder", "edgesfirst"),
];
const NODE: Style = &[
    ("shape", "box"),
    ("style", "rounded,filled"),
    ("fillcolor", "white"),
    ("color", "#64748b"),
    ("fontname", "Helvetica"),
    ("fontsize", "12"),
    ("height", "0.35"),
    ("margin", "0.15,0.05"),
];
const EDGE: Style = &[("color", "#666666"), ("arrowsize", "0.7")];
const CLUSTER: Style =
    &[("style", "rounded,filled"), ("fillcolor", "#f1f5f9"), ("color", "#cbd5e1")];
const IN_CYCLE: Style = &[("color", "#dc2626"), ("penwidth", "2")];
const UNCERTAIN: Style = &[("style", "dashed"), ("color", "#b45309")];
const UNORDERED: Style = &[("style", "dotted"), ("color", "#b45309"), ("arrowhead", "empty")];
const LOOKUP: Style = &[("color", "#9333ea"), ("arrowhead", "odot")];
const UNCERTAIN_LOOKUP: Style = &[("style", "dashed"), ("color", "#9333ea"), ("arrowhead", "odot")];
const UNORDERED_LOOKUP: Style = &[("style", "dotted"), ("color", "#9333ea"), ("arrowhead", "odot")];
const LIBRARY: Style = &[("shape", "component"), ("style", "filled"), ("color", "#aa6633")];
const LIBRARY_USE: Style = &[("style", "dashed"), ("color", "#aa6633"), ("dir", "back")];

/// The printer copies its text at every level, so it is given this many statements at a time.
const BATCH: usize = 64;

pub fn dot(view: &View) -> String {
    on_worker_threads(|| whole(view))
}

fn whole(view: &View) -> String {
    let names = || view.analysis.units.iter().map(|unit| name(&unit.id)).collect::<Vec<Id>>();
    let (names, groups) = rayon::join(names, || Vec::from_iter(view.groups()));
    let mut settings: Vec<Stmt> = attributes(GRAPH).map(Stmt::from).collect();
    settings.push(GraphAttributes::Node(attributes(NODE).collect()).into());
    settings.push(GraphAttributes::Edge(attributes(EDGE).collect()).into());

    let mut in_cycle = vec![false; names.len()];
    view.cycles.iter().flatten().for_each(|&member| in_cycle[member] = true);
    let groups = groups.par_iter().enumerate().map(|(index, (group, members))| {
        let nodes = members.iter().map(|&at| {
            node(&names[at], view.split(at).1, if in_cycle[at] { IN_CYCLE } else { &[] })
        });
        lines(match *group {
            "" => nodes.collect(),
            _ => vec![cluster(&index.to_string(), group, nodes)],
        })
    });
    let edges = view.edges.par_chunks(BATCH).map(|batch| {
        let stmt = |found: &&Dependency| {
            edge(&names[found.from], &names[found.to], edge_style(view, found))
        };
        lines(batch.iter().map(stmt).collect())
    });
    let mut parts = vec!["digraph dependencies {\n".into(), lines(settings)];
    parts.par_extend(groups.chain(edges));
    parts.extend([lines(libraries(view, &names)), "}\n".into()]);
    parts.concat()
}

/// The statements as they stand inside a directed graph, each line with its end.
fn lines(stmts: Vec<Stmt>) -> String {
    if stmts.is_empty() {
        return String::new();
    }
    let graph = Graph::DiGraph { id: Id::Plain("part".into()), strict: false, stmts };
    // With any other inline size the printer formats each edge twice.
    let text =
        graphviz_rust::print(graph, PrinterContext::default().with_semi().with_inline_size(0));
    text.split_once('\n').map_or("", |(_, inside)| inside.trim_end_matches('}')).into()
}

fn edge_style(view: &View, found: &Dependency) -> Style {
    match view.stroke(found) {
        Stroke::Certain if found.is_lookup() => LOOKUP,
        Stroke::Uncertain if found.is_lookup() => UNCERTAIN_LOOKUP,
        Stroke::Unordered if found.is_lookup() => UNORDERED_LOOKUP,
        Stroke::Certain => &[],
        Stroke::Uncertain => UNCERTAIN,
        Stroke::Unordered => UNORDERED,
        Stroke::Cycle => IN_CYCLE,
    }
}

fn libraries(view: &View, names: &[Id]) -> Vec<Stmt> {
    if view.libraries.is_empty() {
        return Vec::new();
    }
    let nodes = view.libraries.iter().map(|found| node(&name(&found.path), &found.path, LIBRARY));
    let mut stmts = vec![cluster("libraries", "library_modules", nodes)];
    for library in &view.libraries {
        let from = name(&library.path);
        let callers = library.callers.iter().filter(|&&caller| view.shown[caller]);
        stmts.extend(callers.map(|&caller| edge(&from, &names[caller], LIBRARY_USE)));
    }
    stmts
}

fn cluster(suffix: &str, title: &str, nodes: impl Iterator<Item = Stmt>) -> Stmt {
    let settings = [label(title)].into_iter().chain(attributes(CLUSTER)).map(Stmt::from);
    let id = Id::Plain(format!("cluster_{suffix}"));
    Subgraph { id, stmts: settings.chain(nodes).collect() }.into()
}

fn node(name: &Id, text: &str, style: Style) -> Stmt {
    let attributes = [label(text)].into_iter().chain(attributes(style)).collect();
    Node::new(NodeId(name.clone(), None), attributes).into()
}

fn edge(from: &Id, to: &Id, style: Style) -> Stmt {
    let end = |name: &Id| Vertex::N(NodeId(name.clone(), None));
    Edge { ty: EdgeTy::Pair(end(from), end(to)), attributes: attributes(style).collect() }.into()
}

fn attributes(style: Style) -> impl Iterator<Item = Attribute> {
    style.iter().map(|(key, value)| {
        let plain = value.chars().all(|c| c.is_ascii_alphanumeric());
        Attribute(
            Id::Plain(key.to_string()),
            if plain { Id::Plain(value.to_string()) } else { name(value) },
        )
    })
}

/// graphviz-rust escapes nothing. Controls are spelled out last, with a single backslash, so that
/// different ids never get the same name.
fn name(id: &str) -> Id {
    Id::Escaped(format!("\"{}\"", one_line(&quote(id))))
}

/// Graphviz decodes backslash escapes and HTML entities in a label.
fn label(text: &str) -> Attribute {
    let text = quote(&one_line(text)).replace('&', "&amp;");
    Attribute(Id::Plain("label".into()), Id::Escaped(format!("\"{text}\"")))
}

fn quote(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
