//! A workspace with its model and its findings: what every command starts from.

mod source_lines;

use std::ops::Deref;
use std::path::PathBuf;

pub use crate::checks::Depth;
pub use crate::link::{Edge, Library, LookupRead, Model, Read};
pub use crate::unit::{
    AnalysisError, EnvironmentFiles, Keep, Options, Runner, SuppliedVariable, Unit,
};

use crate::checks;
use crate::config::{Binary, Config};
use crate::diagnostic::{Diagnostic, Place, Severity, nearest};
use crate::files::Repository;
use crate::graph::UnitId;
use crate::link::units_called;
use crate::module::OutputUse;
use crate::workspace::Workspace;
use source_lines::SourceLines;

/// Dereferences to its model, so `analysis.units` and `analysis.edges` are at hand.
pub struct Analysis {
    pub workspace: Workspace,
    pub model: Model,
    /// Sorted, most serious first, with `checks:` and the selection already applied.
    pub diagnostics: Vec<Diagnostic>,
    /// The analysed folder, absolute.
    pub dir: PathBuf,
    /// The way from the top of the git work tree to `dir`, with `/`; empty if they are the same.
    pub dir_in_repository: String,
    pub config: Config,
    /// The configured program; failing that, OpenTofu if most files are `.tofu` files.
    pub binary: Binary,
    source_lines: SourceLines,
}

impl Deref for Analysis {
    type Target = Model;

    fn deref(&self) -> &Model {
        &self.model
    }
}

/// Fails if the folder holds no root.
pub fn analyse(options: &Options) -> Result<Analysis, AnalysisError> {
    let analysis = analyse_to_select(options, Depth::Graph)?;
    analysis.require_roots().map(|()| analysis)
}

/// The analysis may have no root, since a change may delete the last.
pub fn analyse_to_select(options: &Options, depth: Depth) -> Result<Analysis, AnalysisError> {
    Ok(Analysis::of(Workspace::open(options)?, depth))
}

/// Like [`analyse`], with every block parsed and every check made.
pub fn validate(options: &Options) -> Result<Analysis, AnalysisError> {
    let options = Options { keep: options.keep.max(Keep::Inspection), ..options.clone() };
    let analysis = Analysis::of(Workspace::open(&options)?, Depth::Everything);
    analysis.require_roots().map(|()| analysis)
}

impl Analysis {
    pub fn of(workspace: Workspace, depth: Depth) -> Analysis {
        let (project, model) = (&workspace.project, workspace.link());
        let base = project.repository().base();
        Analysis {
            diagnostics: checks::run(&workspace, &model, depth),
            dir: base.into(),
            dir_in_repository: project.repository().dir_in_repository(),
            config: project.options.config.clone(),
            binary: project.binary,
            source_lines: SourceLines::default(),
            workspace,
            model,
        }
    }

    pub fn options(&self) -> &Options {
        &self.workspace.project.options
    }

    pub fn repository(&self) -> &Repository {
        self.workspace.project.repository()
    }

    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|finding| finding.severity == Severity::Error)
    }

    /// Whether a state read or a Terragrunt `dependency` fetches outputs along the edge.
    pub fn takes_outputs(&self, edge: &Edge) -> bool {
        !edge.reads.is_empty() || self.dependencies_of(edge).any(|one| one.key.reads_outputs)
    }

    /// Which outputs each of those takes.
    pub fn output_uses(&self, edge: &Edge) -> impl Iterator<Item = OutputUse> {
        let reads = self.reads_of(edge).map(|read| self.workspace.output_use(read.key));
        let dependencies = self.dependencies_of(edge).filter(|one| one.key.reads_outputs);
        reads.chain(dependencies.map(|one| one.key.outputs.clone()))
    }

    /// The line that a finding points at, fit to be shown.
    pub fn source_line(&self, place: &Place) -> Option<String> {
        self.source_lines.get(self.repository(), place)
    }

    /// The unit with this id, or all deployments of the root with this path. A shell's completion
    /// may have put `./` in front of the name or `/` behind it.
    pub fn units_named(&self, typed: &str) -> Result<Vec<UnitId>, AnalysisError> {
        let name = match typed.strip_prefix("./").unwrap_or(typed).trim_end_matches('/') {
            "" => ".",
            name => name,
        };
        let found = units_called(&self.units, name);
        if !found.is_empty() {
            return Ok(found);
        }
        let hint = nearest(name, self.units.iter().map(|unit| unit.id.as_str()));
        Err(AnalysisError::Usage(format!(
            "there is no root {name:?}{hint}. `terraci graph -F list` shows them all"
        )))
    }

    /// Fails, with the likely cause, if there is no root and no error that says why.
    pub fn require_roots(&self) -> Result<(), AnalysisError> {
        if !self.units.is_empty() || self.errors().next().is_some() {
            return Ok(());
        }
        let dir = self.dir.display();
        Err(AnalysisError::NoRoots(
            match (self.libraries.first(), &self.config.structure.pattern) {
                (None, _) => format!(
                    "no roots found: there are no Terraform files in {dir}. Run terraci in the repository, or name it with --dir"
                ),
                (Some(Library { path, .. }), Some(pattern)) => format!(
                    "no roots found in {dir}: every folder with Terraform files, such as {path}, is a library or is shallower than {pattern}. Correct or remove structure.pattern"
                ),
                (Some(Library { path, .. }), None) => format!(
                    "no roots found in {dir}: every folder with Terraform files, such as {path}, is a library or an example. Give each root a backend block, or set structure.pattern"
                ),
            },
        ))
    }
}
