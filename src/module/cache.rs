//! Loads each module once for all who need it, and finds the folder that each call names.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::declarations::Declared;
use super::kind::Kind as ObjectKind;
use super::load::Module;
use super::names;
use super::references::References;
use super::sources::Sources;
use crate::diagnostic::{Code, Diagnostic, Place};
use crate::files::{Folder, Kind, Listing, Repository, Unreachable, path};
use crate::syntax::File;
use crate::value::Text;

pub struct ModuleCache {
    pub repository: Repository,
    pub listing: Listing,
    /// Whether files are loaded as OpenTofu loads them.
    tofu: bool,
    /// The modules that are kept, by their folder's position in the listing.
    listed: Vec<OnceLock<Arc<ResolvedModule>>>,
    /// Called folders that the walk did not enter.
    elsewhere: Mutex<FxHashMap<String, Arc<ResolvedModule>>>,
}

/// A module in one snapshot of the repository, with what has been worked out about it there.
#[derive(Debug, Default)]
pub struct ResolvedModule {
    module: Module,
    /// Where each of its calls leads.
    pub targets: Vec<Target>,
    pub references: References,
    pub(super) objects: ObjectBlocks,
    /// Whether it, or a module below it, may read a state.
    pub leads_to_reads: OnceLock<bool>,
    /// Whether it, or a module below it, may name a file.
    pub leads_to_files: OnceLock<bool>,
    /// Whether it, or a module below it, may write a file while it is planned.
    pub leads_to_built_files: OnceLock<bool>,
    /// Where it first refers to `terraform.workspace`.
    pub workspace_reference: OnceLock<Option<Place>>,
}

/// Each part is worked out when it is first asked for.
#[derive(Debug, Default)]
pub(super) struct ObjectBlocks {
    pub kinds: OnceLock<Vec<ObjectKind>>,
    pub blocks: OnceLock<Vec<(ObjectKind, Declared)>>,
    pub by_label: OnceLock<FxHashMap<Text, Vec<usize>>>,
    pub providers: OnceLock<Vec<Declared>>,
}

/// What a call's `source` names. `passed` holds the links on the way, and a folder that is missing.
#[derive(Clone, Debug)]
pub enum Target {
    Remote,
    Local {
        folder: String,
        passed: Vec<String>,
    },
    /// It takes the caller's scope to tell.
    Computed,
    Unreadable {
        finding: Box<Diagnostic>,
        passed: Vec<String>,
    },
}

impl Deref for ResolvedModule {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.module
    }
}

impl ResolvedModule {
    /// The top folder, as if it had no files.
    pub fn empty() -> ResolvedModule {
        ResolvedModule { module: Module::empty(), ..ResolvedModule::default() }
    }
}

impl Target {
    pub fn folder(&self) -> Option<&str> {
        if let Target::Local { folder, .. } = self { Some(folder) } else { None }
    }

    pub fn passed(&self) -> &[String] {
        match self {
            Target::Local { passed, .. } | Target::Unreadable { passed, .. } => passed,
            Target::Remote | Target::Computed => &[],
        }
    }
}

impl ModuleCache {
    pub fn new(repository: Repository, listing: Listing, tofu: bool) -> ModuleCache {
        let listed = listing.folders.iter().map(|_| OnceLock::new()).collect();
        ModuleCache { repository, listing, tofu, listed, elsewhere: Mutex::default() }
    }

    /// The module in `folder`, which has no link in it. It is kept for the next one who asks.
    pub fn get(&self, folder: &str) -> Arc<ResolvedModule> {
        if let Some(position) = self.listing.position(folder) {
            let load = || self.load(&self.listing.folders[position]);
            return self.listed[position].get_or_init(load).clone();
        }
        let mut elsewhere = self.elsewhere.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let load = || {
            let listed = self.repository.folder(folder, names::is_configuration);
            self.load(&listed.unwrap_or_else(|_| Folder { path: folder.into(), files: Vec::new() }))
        };
        elsewhere.entry(folder.to_string()).or_insert_with(load).clone()
    }

    /// Loads folders of the listing without keeping them, since most roots are needed only once.
    pub fn borrow(&self, positions: &[usize]) -> Vec<Arc<ResolvedModule>> {
        let kept_or_read = |&position: &usize| {
            let read =
                || Sources::read(&self.repository, &self.listing.folders[position], self.tofu);
            self.listed[position].get().ok_or_else(read)
        };
        let all: Vec<_> = positions.iter().map(kept_or_read).collect();
        let load = |sources| self.resolved(Module::of_sources(sources, self.tofu));
        all.into_iter().map(|one| one.cloned().unwrap_or_else(load)).collect()
    }

    pub fn keep(&self, position: usize, module: Arc<ResolvedModule>) {
        self.listed[position].get_or_init(|| module);
    }

    fn load(&self, folder: &Folder) -> Arc<ResolvedModule> {
        let sources = Sources::read(&self.repository, folder, self.tofu);
        self.resolved(Module::of_sources(sources, self.tofu))
    }

    /// The module that the Terragrunt `unit` runs as if in `folder`. A file of a later part replaces
    /// one of that name in an earlier part, and a `generated` one, with its name, replaces both.
    pub fn laid_over(
        &self,
        folder: &str,
        parts: &[Arc<ResolvedModule>],
        generated: &[(String, Arc<File>)],
        unit: &str,
        is_partial: bool,
    ) -> Arc<ResolvedModule> {
        let mut by_name: BTreeMap<(bool, &str), &Arc<File>> = BTreeMap::new();
        for file in parts.iter().flat_map(|part| &part.files) {
            let name = path::name(&file.path);
            if !generated.iter().any(|(replaced, _)| replaced == name) {
                by_name.insert((names::is_override(name), name), file);
            }
        }
        let files = generated.iter().map(|(_, file)| file).chain(by_name.into_values());
        let mut module = Module::of_files(folder, files.cloned().collect(), self.tofu);
        module.laid_over_by = Some(unit.into());
        module.is_partial = is_partial || parts.iter().any(|part| part.is_broken());
        module.link_targets = parts.iter().flat_map(|part| part.link_targets.clone()).collect();
        self.resolved(module)
    }

    fn resolved(&self, module: Module) -> Arc<ResolvedModule> {
        let targets = module.calls.iter().map(|call| self.written_target(&module, call)).collect();
        Arc::new(ResolvedModule { module, targets, ..ResolvedModule::default() })
    }

    fn written_target(&self, module: &Module, call: &Declared) -> Target {
        let source = call
            .argument("source")
            .and_then(|source| source.map(|source| source.expr()).transpose());
        let finding = match source {
            Ok(Some(source)) => {
                return source
                    .as_str()
                    .map_or(Target::Computed, |text| self.target(module, call, text));
            }
            Ok(None) => unreadable(call, "has no source", "add a `source`"),
            Err(error) => error.finding(),
        };
        Target::Unreadable { finding: Box::new(finding), passed: Vec::new() }
    }

    pub fn target(&self, module: &Module, call: &Declared, source: &str) -> Target {
        let source = source.replace('\\', "/");
        if !is_local(&source) && !may_be_bare_folder(&source) {
            return Target::Remote;
        }
        let written = path::join(&module.path, &source);
        if self.listing.folder(&written).is_some_and(names::holds_configuration) {
            return Target::Local { folder: written, passed: Vec::new() };
        }
        if !is_local(&source) {
            return Target::Remote;
        }
        let mut passed = Vec::new();
        let found = self
            .repository
            .resolve_noting(&written, &mut |on_the_way| passed.push(on_the_way.to_string()));
        let (why, help) = match found {
            Ok(found)
                if found.kind == Kind::Folder
                    && self
                        .repository
                        .folder(&found.path, names::is_configuration)
                        .is_ok_and(|one| names::holds_configuration(&one)) =>
            {
                passed.pop();
                return Target::Local { folder: found.path, passed };
            }
            Ok(_) => ("holds no Terraform files".to_string(), "correct the source"),
            Err(why @ Unreachable::Outside) => {
                (why.to_string(), "pass its folder with --allow-dir")
            }
            Err(why) => {
                (why.to_string(), "correct the source, or check out the submodule that holds it")
            }
        };
        Target::Unreadable {
            finding: Box::new(unreadable(
                call,
                &format!("has the source {source:?}, which {why}"),
                help,
            )),
            passed,
        }
    }
}

pub fn is_local(source: &str) -> bool {
    source.starts_with("./")
        || source.starts_with("../")
        || matches!(source, "." | "..")
        || path::is_absolute(source)
}

/// Terraform 0.11 takes a source for a subfolder if it is neither a URL nor, with three parts, a
/// registry's address. Later versions refuse it.
pub fn may_be_bare_folder(source: &str) -> bool {
    let first = source.split(['/', '\\']).next().unwrap_or_default();
    !first.is_empty()
        && !first.contains(['.', ':'])
        && !source.contains("//")
        && source.split('/').count() != 3
}

pub fn unreadable(call: &Declared, what: &str, help: &str) -> Diagnostic {
    let message = format!("module.{} {what}, so any state that it reads is not seen", call.name);
    Diagnostic::new(Code::UnreadableModule, message, help).at(call.place())
}
