//! What the page's script is given. model.js describes the same shapes.
//!
//! The whole graph goes in, also on a filtered page, so that no count stops at a root that is
//! left out.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::PageOptions;
use crate::analysis::{Analysis, Edge};
use crate::changes::{Changes, users_of_folders};
use crate::diagnostic::Place;
use crate::files::path;
use crate::graph::UnitId;
use crate::report::findings::JsonFinding;
use crate::report::graph::View;
use crate::report::graph::view::Stroke;
use crate::unit::discovery::Role;

/// For each folder, the units that a change to its files selects.
type Users<'a> = FxHashMap<&'a str, Vec<UnitId>>;

/// Roots are referred to by their position in `roots`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<'a> {
    repository: String,
    filters: &'a [String],
    hide_implied: bool,
    roots: Vec<Root<'a>>,
    edges: Vec<PageEdge<'a>>,
    cycles: Vec<Vec<UnitId>>,
    libraries: Vec<Library<'a>>,
    findings: Vec<Finding<'a>>,
    change: Option<Change<'a>>,
}

#[derive(Serialize)]
struct Root<'a> {
    id: &'a str,
    kind: &'static str,
    shown: bool,
    level: usize,
    writes: Vec<String>,
    sharers: Vec<UnitId>,
}

#[derive(Serialize)]
struct PageEdge<'a> {
    from: UnitId,
    to: UnitId,
    stroke: Stroke,
    certain: bool,
    implied: bool,
    added: bool,
    #[serde(rename = "match")]
    matched: &'static str,
    reads: Vec<Read<'a>>,
    declared: Option<Line>,
}

#[derive(Serialize)]
struct Line {
    file: String,
    line: u32,
}

#[derive(Serialize)]
struct Read<'a> {
    instance: &'a str,
    file: &'a str,
    line: u32,
    address: String,
}

#[derive(Serialize)]
struct Library<'a> {
    path: &'a str,
    skipped: bool,
    callers: &'a [UnitId],
    users: Vec<UnitId>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Finding<'a> {
    #[serde(flatten)]
    finding: JsonFinding<'a>,
    may_hide_edge: bool,
}

#[derive(Serialize)]
struct Change<'a> {
    base: Option<&'a str>,
    affected: Vec<Affected<'a>>,
    deleted: Vec<Deleted<'a>>,
    /// Pairs of ids, since a root may be gone.
    removed: &'a [(String, String)],
    warnings: &'a [String],
}

#[derive(Serialize)]
struct Affected<'a> {
    root: UnitId,
    reason: String,
    deferred: Option<&'a String>,
}

#[derive(Serialize)]
struct Deleted<'a> {
    id: &'a str,
    readers: &'a [String],
}

pub fn page<'a>(view: &View<'a>, options: &PageOptions<'a>) -> Page<'a> {
    let analysis = view.analysis;
    let whole = View::of(analysis, vec![true; analysis.units.len()]);
    let users = users_of_folders(analysis);
    let root = |unit: UnitId| Root {
        id: view.id(unit),
        kind: analysis.units[unit].kind.name(),
        shown: view.shown[unit],
        level: view.level_of[unit],
        writes: analysis.units[unit].state.shown(),
        sharers: Vec::from_iter(
            users[analysis.units[unit].path.as_str()]
                .iter()
                .copied()
                .filter(|&other| other != unit),
        ),
    };
    let findings = analysis.diagnostics.iter().map(|finding| Finding {
        finding: finding.into(),
        may_hide_edge: finding.code.may_hide_an_edge(),
    });
    Page {
        repository: repository_name(analysis),
        filters: options.filters,
        hide_implied: options.hide_implied,
        roots: whole.units().map(root).collect(),
        edges: edges(view, &whole, options.changes),
        cycles: whole.cycles,
        libraries: libraries(analysis, &users),
        findings: findings.collect(),
        change: options.changes.map(change),
    }
}

/// The checkout's folder, and the way from there to the analysed one.
pub fn repository_name(analysis: &Analysis) -> String {
    let dir = path::from_native(&analysis.dir);
    let top = dir.strip_suffix(&analysis.dir_in_repository).unwrap_or(&dir);
    path::join(path::name(top.trim_end_matches('/')), &analysis.dir_in_repository)
}

fn edges<'a>(view: &View<'a>, whole: &View<'a>, changes: Option<&Changes>) -> Vec<PageEdge<'a>> {
    let mut implied = FxHashSet::default();
    for (edge, is_implied) in view.edges.iter().zip(view.implied()) {
        if is_implied {
            implied.insert((edge.from, edge.to));
        }
    }
    let added = changes.iter().flat_map(|changes| &changes.edges.added);
    let added: FxHashSet<(&str, &str)> = added.map(|(from, to)| (&**from, &**to)).collect();
    let config_file = view.analysis.workspace.project.config_file();
    let page_edge = |edge: &Edge| {
        let reads = view.analysis.reads_of(edge).map(|read| Read {
            instance: &read.key.instance.address,
            file: &read.need.place.file,
            line: read.need.place.line,
            address: read.key.to_string(),
        });
        PageEdge {
            from: edge.from,
            to: edge.to,
            stroke: whole.stroke(edge),
            certain: edge.certain,
            implied: implied.contains(&(edge.from, edge.to)),
            added: added.contains(&(view.id(edge.from), view.id(edge.to))),
            matched: edge.matched.name(),
            reads: reads.collect(),
            declared: declared_at(view.analysis, edge, config_file.as_deref()),
        }
    };
    view.analysis.edges.iter().map(page_edge).collect()
}

/// The comment or the rule of `dependencies.add` that declares an edge.
fn declared_at(analysis: &Analysis, edge: &Edge, config_file: Option<&str>) -> Option<Line> {
    let by_rule = || {
        let (from, to) = (&analysis.units[edge.from], &analysis.units[edge.to]);
        let mut rules = analysis.config.dependencies.add.iter();
        let rule = rules.find(|rule| from.is_named_by(&rule.from) && to.is_named_by(&rule.to))?;
        Some(rule.from.at.in_file(config_file?))
    };
    let Place { file, line, .. } = edge.declared_at.as_deref().cloned().or_else(by_rule)?;
    Some(Line { file: file.into(), line })
}

fn libraries<'a>(analysis: &'a Analysis, users: &Users) -> Vec<Library<'a>> {
    let libraries = analysis.libraries.iter().map(|library| {
        let folder = analysis.workspace.folder(&library.path);
        let looks_like_root = folder.is_some_and(|folder| {
            folder.facts.backend.is_some() || (folder.role == Role::Likely && folder.facts.builds)
        });
        Library {
            path: &library.path,
            skipped: looks_like_root && library.callers.is_empty(),
            callers: &library.callers,
            users: users[library.path.as_str()].clone(),
        }
    });
    libraries.collect()
}

fn change(changes: &Changes) -> Change<'_> {
    let affected = changes.affected.iter().map(|(unit, reason)| Affected {
        root: *unit,
        reason: reason.to_string(),
        deferred: changes.deferred.get(unit),
    });
    let deleted =
        changes.deleted.iter().map(|gone| Deleted { id: &gone.unit.id, readers: &gone.readers });
    Change {
        base: changes.base.as_deref(),
        affected: affected.collect(),
        deleted: deleted.collect(),
        removed: &changes.edges.removed,
        warnings: &changes.warnings,
    }
}
