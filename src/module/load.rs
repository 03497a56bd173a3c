//! Sorts the blocks of a folder's files by kind.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::backend::{self, Backend};
use super::declarations::{Arguments, Declared, body_of, nested_in};
use super::names;
use super::sources::Sources;
use super::terraform_block::Requirements;
use super::var_file::VarFile;
use crate::diagnostic::{Code, Diagnostic, Place};
use crate::eval::{EvalError, Result};
use crate::files::path;
use crate::syntax::{Block, Directive, File, Strings};
use crate::value::Text;

pub const READ_TYPES: [&str; 2] = ["terraform_remote_state", "tfe_outputs"];
/// The attributes of a read that hold the outputs.
pub const OUTPUT_HOLDERS: [&str; 3] = ["outputs", "values", "nonsensitive_values"];

/// The kinds of top-level block, and how many labels each has.
pub const KINDS: [(&str, usize); 11] = [
    ("terraform", 0),
    ("locals", 0),
    ("import", 0),
    ("variable", 1),
    ("output", 1),
    ("module", 1),
    ("provider", 1),
    ("check", 1),
    ("data", 2),
    ("resource", 2),
    ("ephemeral", 2),
];

pub type ByName = IndexMap<Text, Declared, FxBuildHasher>;

#[derive(Debug, Default)]
pub struct Module {
    pub path: Text,
    /// Ordinary files first, then override files.
    pub files: Vec<Arc<File>>,
    /// The automatic var files that were read along with those. A root reads any others itself.
    pub var_files: Vec<Arc<VarFile>>,
    pub backend: Option<Backend>,
    pub reads: Vec<Declared>,
    pub calls: Vec<Declared>,
    pub has_resources: bool,
    pub requirements: Requirements,
    /// Every path that its linked files lead through, and so their targets.
    pub link_targets: Vec<String>,
    /// From `terraci:depends-on`, as written.
    pub depends_on: Vec<(String, Place)>,
    /// What was wrong with its files' structure.
    pub problems: Vec<Diagnostic>,
    /// The id of the Terragrunt unit whose files are among its own, if there is one.
    pub laid_over_by: Option<Text>,
    /// It has files that cannot be seen, as with a remote source.
    pub is_partial: bool,
    blocks: Vec<TopLevelBlock>,
    /// Where the bodies of blocks under `terraci:ignore` start.
    waivers: Vec<(Arc<File>, usize)>,

    variables: OnceLock<ByName>,
    outputs: OnceLock<ByName>,
    locals: OnceLock<Locals>,
    positions: OnceLock<FxHashMap<(Text, Text), usize>>,
}

#[derive(Debug)]
struct TopLevelBlock {
    /// Indices into the module's files, and into [`KINDS`].
    file: usize,
    kind: Option<usize>,
    block: Block,
}

#[derive(Debug, Default)]
pub struct Locals {
    pub values: Arguments,
    /// The errors of any `locals` block that could not be taken apart.
    pub errors: Vec<EvalError>,
}

impl Module {
    /// The top folder, as if it had no files.
    pub fn empty() -> Module {
        Module { path: ".".into(), ..Module::default() }
    }

    pub(super) fn of_sources(sources: Sources, tofu: bool) -> Module {
        let Sources { folder, files, var_files, link_targets, problems } = sources;
        let files = files.into_iter().map(|(path, bytes)| Arc::new(File::scan(path, bytes)));
        let var_files =
            var_files.into_iter().flat_map(|(path, bytes)| VarFile::of_bytes(&path, bytes));
        let var_files = var_files.map(Arc::new).collect();
        let module =
            Module { path: folder, var_files, link_targets, problems, ..Module::default() };
        module.with(files.collect(), tofu)
    }

    /// A module of files from several places. Of two backends, the earlier counts.
    pub(super) fn of_files(path: &str, files: Vec<Arc<File>>, tofu: bool) -> Module {
        let module = Module { path: path.into(), ..Module::default() }.with(files, tofu);
        // Each folder reports the faults of its own files.
        Module { problems: Vec::new(), ..module }
    }

    fn with(mut self, files: Vec<Arc<File>>, tofu: bool) -> Module {
        self.files.reserve_exact(files.len());
        self.blocks.reserve_exact(files.iter().map(|file| file.top.blocks.len()).sum());
        for file in files {
            self.add(file, tofu);
        }
        Module { reads: merged(self.reads), calls: merged(self.calls), ..self }
    }

    fn add(&mut self, file: Arc<File>, tofu: bool) {
        self.problems.extend(file.error.iter().map(|error| file.finding(error)));
        if !file.is_json()
            && file.error.is_none()
            && let Some(stray) = file.top.attributes.first()
        {
            let help = "move it into a block, or into a .tfvars file";
            self.problems.push(
                Diagnostic::new(Code::Syntax, "an argument stands outside any block", help)
                    .at(file.place(stray.name)),
            );
        }
        let mut from_json = Vec::new();
        if file.is_json() {
            for (kind, labels) in KINDS {
                let blocks = nested_in(&file, &file.top, kind, labels);
                from_json.extend(self.or_note(blocks).unwrap_or_default());
            }
        }
        for block in file.top.blocks.iter().chain(&from_json) {
            let sorted = self.sort_block(&file, *block, tofu);
            self.or_note(sorted);
        }
        self.add_annotations(&file);
        self.files.push(file);
    }

    fn or_note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.problems.push(error.finding())).ok()
    }

    fn sort_block(&mut self, file: &Arc<File>, block: Block, tofu: bool) -> Result<()> {
        let kind = file.name(block.kind);
        let known = position_of_kind(&kind);
        if let Some((_, labels)) = known.map(|at| KINDS[at])
            && labels != block.label_count
        {
            let message = format!(
                "a `{kind}` block needs {labels} label(s), and this one has {}",
                block.label_count
            );
            self.problems.push(
                Diagnostic::new(Code::Syntax, message, "correct the block's first line")
                    .at(file.place(block.kind)),
            );
            return Ok(());
        }
        self.blocks.push(TopLevelBlock { file: self.files.len(), kind: known, block });
        let is_read = |block: &Block| {
            block.label_count == 2 && READ_TYPES.contains(&&*file.name(block.labels()[0]))
        };
        match &*kind {
            "resource" => self.has_resources = true,
            "module" => self.calls.push(Declared::new(file, block)),
            "data" if is_read(&block) => self.reads.push(Declared::new(file, block)),
            "check" => {
                let scoped = nested_in(file, &body_of(file, &block)?, "data", 2)?;
                self.reads.extend(
                    scoped.into_iter().filter(is_read).map(|block| Declared::new(file, block)),
                );
            }
            "terraform" => {
                let body = body_of(file, &block)?;
                for found in backend::declared_in(file, &body, tofu)? {
                    self.set_backend(found);
                }
                self.requirements.add(file, &body)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn set_backend(&mut self, found: Backend) {
        match &self.backend {
            Some(first) if !is_override(&found.file) => {
                let mut finding = Diagnostic::new(
                    Code::Syntax,
                    "the module declares a second backend",
                    "keep only one",
                )
                .at(found.place.clone());
                finding.related.push((first.place.clone(), "the first one".into()));
                self.problems.push(finding);
            }
            _ => self.backend = Some(found),
        }
    }

    fn add_annotations(&mut self, file: &Arc<File>) {
        for annotation in file.annotations() {
            let place = file.place(annotation.span);
            match annotation.directive {
                Directive::DependsOn(path) => self.depends_on.push((path, place)),
                Directive::Ignore(body_start) => self.waivers.push((file.clone(), body_start)),
                Directive::Unusable => self.problems.push(unused_annotation(place)),
            }
        }
    }

    /// Whether its files could not be read well enough to say all that it declares.
    pub fn is_broken(&self) -> bool {
        self.is_partial
            || self.problems.iter().any(|problem| problem.code.leaves_graph_incomplete())
    }

    pub fn is_waived(&self, declared: &Declared) -> bool {
        let mut parts = declared.parts();
        parts.any(|(file, block)| {
            self.waivers.iter().any(|(own, at)| Arc::ptr_eq(own, file) && *at == block.body.start())
        })
    }

    pub fn all_blocks(&self) -> impl Iterator<Item = (&Arc<File>, Block)> {
        self.blocks.iter().map(|one| (&self.files[one.file], one.block))
    }

    /// `kind` is one of [`KINDS`].
    pub fn blocks_of(&self, kind: &str) -> impl Iterator<Item = (&Arc<File>, Block)> + use<'_> {
        let kind = position_of_kind(kind);
        let blocks = self.blocks.iter().filter(move |one| one.kind == kind);
        blocks.map(|one| (&self.files[one.file], one.block))
    }

    fn by_name(&self, kind: &str) -> ByName {
        let mut found =
            ByName::with_capacity_and_hasher(self.blocks_of(kind).count(), FxBuildHasher);
        for declared in self.blocks_of(kind).map(|(file, block)| Declared::new(file, block)) {
            match found.get_mut(&declared.name) {
                Some(first) => first.add_override(declared),
                None => drop(found.insert(declared.name.clone(), declared)),
            }
        }
        found
    }

    pub fn variables(&self) -> &ByName {
        self.variables.get_or_init(|| self.by_name("variable"))
    }

    pub fn outputs(&self) -> &ByName {
        self.outputs.get_or_init(|| self.by_name("output"))
    }

    pub fn is_sensitive(&self, variable: &str) -> bool {
        let declared = self.variables().get(variable);
        let has =
            |flag| declared.is_some_and(|declared| declared.has_flag(flag, true).unwrap_or(true));
        has("sensitive") || has("ephemeral")
    }

    pub fn locals(&self) -> &Locals {
        self.locals.get_or_init(|| {
            let mut locals = Locals::default();
            for (file, block) in self.blocks_of("locals") {
                match body_of(file, &block) {
                    Ok(body) => locals.values.add(file, &body, |_| Strings::Templates),
                    Err(error) => locals.errors.push(error),
                }
            }
            locals
        })
    }

    /// An index into `calls` for the type `module`, and into `reads` otherwise.
    pub fn position(&self, type_name: &str, name: &str) -> Option<usize> {
        let positions = self.positions.get_or_init(|| {
            let calls =
                self.calls.iter().map(|call| (Text::from("module"), call.name.clone())).zip(0..);
            calls
                .chain(
                    self.reads
                        .iter()
                        .map(|read| (Text::from(read.type_name()), read.name.clone()))
                        .zip(0..),
                )
                .collect()
        });
        positions.get(&(type_name.into(), name.into())).copied()
    }
}

fn position_of_kind(kind: &str) -> Option<usize> {
    KINDS.iter().position(|(known, _)| *known == kind)
}

pub fn unused_annotation(place: Place) -> Diagnostic {
    let help = "write `# terraci:depends-on PATH`, or `# terraci:ignore` directly above a block";
    Diagnostic::new(Code::UnusedAnnotation, "this annotation has no effect", help).at(place)
}

pub fn is_override(file: &File) -> bool {
    names::is_override(path::name(&file.path))
}

/// Folds the blocks of override files into the ones that they change.
pub(super) fn merged(mut blocks: Vec<Declared>) -> Vec<Declared> {
    let overrides: Vec<_> = blocks.extract_if(.., |one| is_override(&one.file)).collect();
    for change in overrides {
        match blocks
            .iter_mut()
            .find(|one| one.name == change.name && one.type_name() == change.type_name())
        {
            Some(original) => original.add_override(change),
            None => blocks.push(change),
        }
    }
    blocks
}
