//! The files that a root's plan can depend on, beyond those in its own folder.

use std::fmt;
use std::sync::Arc;

use super::project::Project;
use super::root::{Root, automatic_files, backend_files_for};
use super::root_of;
use super::summary::{Summary, Unit, UnitKind};
use crate::config::Glob;
use crate::diagnostic::{Diagnostic, Place};
use crate::files::{Folder, Repository, path};
use crate::instance::{ReferencedFile, Setup, may_name_files};
use crate::module::{CalledModules, ModuleCache, ResolvedModule};
use crate::value::{Pattern, Text};

/// Paths are from the analysed folder.
#[derive(Clone, Debug, Default)]
pub struct InputFiles {
    /// The folders of the modules that it calls.
    pub modules: Vec<Text>,
    /// Files, links, and folders that a link or a missing module stands for.
    pub paths: Vec<Input>,
    pub globs: Vec<Input>,
    /// Where it reads a file of which nothing is known.
    pub unknown: Vec<Place>,
    /// What kept the search from finding everything.
    pub problems: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub path: String,
    pub role: InputRole,
}

/// What a file is to a unit.
#[derive(Clone, Debug, PartialEq)]
pub enum InputRole {
    LinkTarget,
    WayToModule,
    GivenFile,
    FoundFile,
    VersionFile,
    Watched,
    Included,
    ReadByTerragrunt,
    ReadAt(Place),
}

impl fmt::Display for InputRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            InputRole::LinkTarget => "a file that it links to",
            InputRole::WayToModule => "on the way to a module that it calls",
            InputRole::GivenFile => "one of its var or backend files",
            InputRole::FoundFile => "a var or backend file that it may be run with",
            InputRole::VersionFile => "a version manager's file above it",
            InputRole::Watched => "watched",
            InputRole::Included => "a file that it includes",
            InputRole::ReadByTerragrunt => "a file that Terragrunt reads or looks for",
            InputRole::ReadAt(place) => return write!(f, "read at {}:{}", place.file, place.line),
        })
    }
}

/// The var and backend files that Terraform is given for a unit, or loads by itself.
pub fn given_files(folder: &Folder, unit: &Unit) -> Vec<String> {
    let settings = &unit.settings;
    let backend_files = settings.all_backend_config().filter(|item| !item.contains('='));
    let mut named: Vec<&str> =
        settings.all_var_files().chain(backend_files).map(String::as_str).collect();
    if unit.state.has_backend {
        named.extend(backend_files_for(folder, unit.deployment.as_deref()));
    }
    let automatic = automatic_files(folder).map(|(file, _)| file);
    automatic.chain(named.into_iter().map(|file| path::join(&unit.path, file))).collect()
}

/// Whether a root's code leads to no file but those of the modules that it calls.
pub(super) fn is_self_contained(modules: &ModuleCache, module: &Arc<ResolvedModule>) -> bool {
    let mut called = CalledModules::default();
    called.add_calls_of(modules, module);
    called.problems.is_empty()
        && called.passed.is_empty()
        && called.modules.iter().chain([module]).all(|one| one.link_targets.is_empty())
        && !may_name_files(modules, module)
}

/// A root that is known to be self-contained need not be read again.
pub fn input_files(project: &Project, summary: &Summary, is_self_contained: bool) -> InputFiles {
    let is_sound = summary.problems.iter().all(|one| !one.code.leaves_graph_incomplete());
    if is_self_contained && is_sound && summary.unit.kind == UnitKind::Terraform {
        let mut inputs = InputFiles { modules: summary.calls.clone(), ..InputFiles::default() };
        if let Some(folder) = project.listing().folder(&summary.unit.path) {
            inputs.add_configured(project.repository(), folder, summary);
        }
        inputs.sort();
        return inputs;
    }
    root_of(project, summary).map(|root| evaluated(&root, summary)).unwrap_or_default()
}

fn evaluated(root: &Root, summary: &Summary) -> InputFiles {
    let repository = root.project.repository();
    let facts = root.evaluation(root.setup(&|_| None));
    let mut referenced = facts.referenced_files();
    // Other values of the variables may name other files.
    if !facts.variables_used().is_empty() {
        for environment in root.environments() {
            let setup = Setup { layers: &root.layers_with(&environment), ..root.setup(&|_| None) };
            referenced.extend(root.evaluation(setup).referenced_files());
        }
    }
    let called = facts.finish();
    let mut inputs = InputFiles {
        modules: called.modules.iter().map(|module| module.path.clone()).collect(),
        problems: called.problems,
        ..InputFiles::default()
    };
    inputs.problems.retain(|problem| problem.code.leaves_graph_incomplete());
    for target in called.modules.iter().chain([&root.module]).flat_map(|one| &one.link_targets) {
        inputs.paths.push(Input { path: target.clone(), role: InputRole::LinkTarget });
    }
    for path in called.passed {
        inputs.paths.push(Input { path, role: InputRole::WayToModule });
    }
    inputs.add_configured(repository, root.folder, summary);
    for file in &referenced {
        inputs.add_referenced(repository, &root.module.path, file);
    }
    inputs.sort();
    inputs
}

impl InputFiles {
    /// Of two roles for one path, the earlier stays.
    pub(super) fn sort(&mut self) {
        for list in [&mut self.paths, &mut self.globs] {
            list.sort_by(|a, b| a.path.cmp(&b.path));
            list.dedup_by(|a, b| a.path == b.path);
        }
    }

    /// Adds the files that it is given, and those that `watch` names.
    fn add_configured(&mut self, repository: &Repository, folder: &Folder, summary: &Summary) {
        for file in given_files(folder, &summary.unit) {
            if folder.has_regular_file(&file) {
                self.paths.push(Input { path: file, role: InputRole::GivenFile });
            } else {
                self.add_path(repository, &file, InputRole::GivenFile);
            }
        }
        for glob in &summary.deployment.watch {
            self.globs.push(Input { path: glob.clone(), role: InputRole::Watched });
        }
    }

    /// Adds a file, and each link on the way to it.
    pub(super) fn add_path(&mut self, repository: &Repository, file: &str, role: InputRole) {
        let mut add = |path: &str| self.paths.push(Input { path: path.into(), role: role.clone() });
        let _ = repository.resolve_noting(file, &mut add);
    }

    pub(super) fn add_referenced(
        &mut self,
        repository: &Repository,
        root: &str,
        file: &ReferencedFile,
    ) {
        let role = InputRole::ReadAt(file.place.clone());
        if let (Some(path), None) = (file.path.as_text(), &file.glob) {
            return self.add_path(repository, &path::join(root, path), role);
        }
        let mut whole = file.path.map_texts(|_, text| Glob::escape(text));
        if let Some(glob) = &file.glob {
            whole.push_text("/");
            whole.append(glob);
        }
        // The known folders at the start are located as any path is.
        let plain = whole.prefix().split(['*', '?', '[', '{']).next().unwrap_or_default();
        let start = path::split(plain.strip_suffix('\\').unwrap_or(plain)).0;
        let folder = repository.relative(&path::join(root, &start.replace('\\', "")));
        let folder = repository.resolve(&folder).map_or(folder, |found| found.path);
        let rest = whole.map_texts(|at, text| text[if at == 0 { start.len() } else { 0 }..].into());
        let (rest, starts_anywhere) = as_glob(&rest);
        let starts_anywhere =
            starts_anywhere || (whole.prefix().is_empty() && !whole.pieces().is_empty());
        let has_no_name = !rest.contains(|c| c != '*' && c != '/');
        // With nothing known but its start, a name may as well climb out of there.
        if has_no_name && file.path.as_text().is_none() && (starts_anywhere || folder == root) {
            self.unknown.push(file.place.clone());
        }
        if !starts_anywhere {
            self.globs.push(Input { path: path::join(&Glob::escape(&folder), &rest), role });
        } else if !has_no_name {
            self.globs.push(Input { path: rest, role });
        }
    }
}

/// A glob with holes as one without. What is unknown may span any folders, so `..` after it may
/// lead anywhere: then only what follows is kept, and the flag is set.
fn as_glob(pattern: &Pattern) -> (String, bool) {
    let (mut parts, mut climbs) = (Vec::<String>::new(), false);
    for part in pattern.split('/') {
        match (part.as_text(), part.prefix(), part.suffix()) {
            (Some(".."), ..) => (parts, climbs) = (vec!["**".into()], true),
            (Some(text), ..) => parts.push(text.into()),
            (None, "", "") => parts.push("**".into()),
            (None, "", end) => parts.push(format!("**/*{end}")),
            (None, start, end) => parts.push(format!("{start}{{*,*/**/*}}{end}")),
        }
    }
    (path::clean(&parts.join("/")), climbs)
}
