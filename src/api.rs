//! The library's whole public surface. Whatever is here has to keep working, so it stays small.

use std::path::Path;

use crate::analysis::{self, Analysis, Options};
use crate::diagnostic::{Diagnostic, Severity};
use crate::pipeline::{JobGraph, Mode, Request, gitlab, invocation};
use crate::{changes, config};

/// The roots of a folder, and the dependencies between them.
///
/// ```
/// let monorepo = terraci::Monorepo::analyse("examples/local")?;
/// assert_eq!(monorepo.levels(), [vec!["network"], vec!["cache", "database"], vec!["app"]]);
/// assert!(monorepo.dependencies().any(|edge| (edge.from, edge.to) == ("app", "cache")));
/// assert!(monorepo.findings().all(|finding| !finding.is_error));
/// assert!(monorepo.gitlab_pipeline()?.contains("apply-network"));
/// # Ok::<(), terraci::Error>(())
/// ```
pub struct Monorepo(Analysis);

/// `from` reads the state of `to`, or is declared to depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependency<'a> {
    pub from: &'a str,
    pub to: &'a str,
    /// False for a guess.
    pub certain: bool,
}

/// Something that `terraci validate` reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding<'a> {
    pub code: &'static str,
    pub is_error: bool,
    pub message: &'a str,
    /// The file, from the analysed folder, and the line.
    pub place: Option<(&'a str, u32)>,
}

/// A message for people, with the place and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

fn error(cause: impl ToString) -> Error {
    Error(cause.to_string())
}

impl Monorepo {
    /// Analyses `dir` as `terraci validate` does, with its terraci.yaml if it has one. The
    /// environment is not read. A broken file is a finding, not an `Error`.
    pub fn analyse(dir: impl AsRef<Path>) -> Result<Monorepo, Error> {
        let config = config::load(dir.as_ref(), None).map_err(error)?;
        // Files are read later too, when the caller may be in another folder.
        let dir = std::path::absolute(dir).map_err(error)?;
        analysis::validate(&Options { dir, config, ..Options::default() })
            .map(Monorepo)
            .map_err(error)
    }

    /// The selected roots' ids. Each root depends only on earlier levels, unless it is in a cycle.
    pub fn levels(&self) -> Vec<Vec<&str>> {
        let selected = self.0.selected();
        let mut levels: Vec<Vec<&str>> = Vec::new();
        for (unit, level) in self
            .0
            .units
            .iter()
            .zip(self.0.order.reduced_to(&selected).levels())
            .filter(|(unit, _)| unit.selected)
        {
            levels.resize(levels.len().max(level + 1), Vec::new());
            levels[level].push(&unit.id);
        }
        levels
    }

    /// Between all roots, selected or not.
    pub fn dependencies(&self) -> impl Iterator<Item = Dependency<'_>> {
        let id = |unit: usize| self.0.units[unit].id.as_str();
        self.0.edges.iter().map(move |edge| Dependency {
            from: id(edge.from),
            to: id(edge.to),
            certain: edge.certain,
        })
    }

    /// Most serious first.
    pub fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        self.0.diagnostics.iter().map(|found: &Diagnostic| Finding {
            code: found.code.name(),
            is_error: found.severity == Severity::Error,
            message: &found.message,
            place: found.place.as_ref().map(|place| (place.file.as_str(), place.line)),
        })
    }

    /// A child pipeline that plans and applies every selected root. Fails if there is an error
    /// finding, or if the pipeline is too large for one file.
    pub fn gitlab_pipeline(&self) -> Result<String, Error> {
        let analysis = &self.0;
        if let Some(refusal) =
            analysis.errors().map(|found| &found.message).chain(&analysis.config.refusal).next()
        {
            return Err(error(refusal));
        }
        let mode = if analysis.config.execution.plan_only { Mode::Plan } else { Mode::Apply };
        let purpose = if mode.applies() { changes::Purpose::Apply } else { Default::default() };
        let wanted = changes::Request { purpose, ..Default::default() };
        let selection = &changes::select(analysis, &wanted).map_err(error)?;
        let jobs =
            JobGraph::new(analysis, Request { mode, selection, in_ci: true }).map_err(error)?;
        gitlab::check(&jobs).map_err(error)?;
        gitlab::render(&jobs, None, &invocation::locating_flags(analysis), &|_| None, &|_| ())
            .map(|files| files.main)
            .map_err(error)
    }
}
