//! Decides what each folder is, and summarises those that may be roots.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::deployments::deployments;
use super::input_files::is_self_contained;
use super::inspection::{Inspection, has_sound_variables};
use super::options::Keep;
use super::project::Project;
use super::root::Root;
use super::state_writer::example_backends;
use super::summary::Summary;
use super::terraform::{fitted, summarise};
use super::terragrunt::{self, Roles, TerragruntFolder, Use};
use crate::diagnostic::{Diagnostic, Place};
use crate::files::{Edits, Folder, Footprint, path};
use crate::module::{ResolvedModule, Target, names};
use crate::value::Text;

/// Up to this many folders, keeping the roots' files for the pass over lookups takes little memory.
const FOLDERS_KEPT: usize = 2_000;
/// Up to this many folders are read, then scanned, and then evaluated. Staying with one kind of
/// work keeps its code in the processor's caches, which saves a tenth of the time.
const BATCH: usize = 8;
/// With fewer, one thread may be left alone with a slow batch.
const BATCHES_A_THREAD: usize = 16;

/// What is kept of a folder once its files are dropped.
#[derive(Clone)]
pub struct FolderSummary {
    pub facts: Arc<FolderFacts>,
    pub role: Role,
    /// One for each deployment. A library may have none.
    pub summaries: Vec<Arc<Summary>>,
    /// These two are answers that [`Keep`] asked for. Without them the files are read again.
    pub inspection: Option<Arc<Inspection>>,
    pub is_self_contained: bool,
    /// What its Terragrunt files come to, and what each of the two is for.
    pub terragrunt: Option<Arc<TerragruntFolder>>,
    pub unit_use: Use,
    pub stack_use: Use,
    /// What was read to find the deployments.
    footprint: Footprint,
}

/// What a folder's own files say, whatever the other folders hold.
pub struct FolderFacts {
    pub is_module: bool,
    /// Its `backend` or `cloud` block, even if that is in an example file.
    pub backend: Option<Place>,
    /// It has a resource or module block.
    pub builds: bool,
    pub problems: Vec<Diagnostic>,
    is_broken: bool,
    has_read_block: bool,
    /// The folders that it names as a source in plain text.
    calls: Vec<String>,
    link_targets: Vec<String>,
    /// The other paths outside the folder that these facts depend on.
    footprint: Footprint,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Root,
    /// It lacks only a backend. It is a root if its state is read.
    Likely,
    /// Its name or its links suggest a library, but it is a root if its state is read.
    Possible,
    Library,
}

impl FolderSummary {
    /// Whether the edits can change anything in this summary of the folder at `path`.
    pub fn is_touched_by(&self, path: &str, edits: &Edits) -> bool {
        let FolderFacts { calls, link_targets, footprint, .. } = &*self.facts;
        edits.touch(path)
            || calls.iter().chain(link_targets).any(|other| edits.touch(other))
            || footprint.is_touched_by(edits)
            || self.footprint.is_touched_by(edits)
            || self.summaries.iter().any(|summary| summary.is_touched_by(edits))
            || self.terragrunt.as_ref().is_some_and(|files| files.is_touched_by(edits))
    }

    /// The Terragrunt units that are deployed from its files.
    pub fn terragrunt_units(&self) -> impl Iterator<Item = &Arc<Summary>> {
        let lists = self
            .terragrunt
            .iter()
            .flat_map(|files| [(&files.own, self.unit_use), (&files.generated, self.stack_use)]);
        lists.filter(|(_, used)| *used == Use::Deployed).flat_map(|(summaries, _)| summaries)
    }

    /// Whether Terragrunt runs the folder, if anything does.
    fn has_unit_file(&self) -> bool {
        self.terragrunt.as_ref().is_some_and(|files| !files.own.is_empty())
    }

    fn add_summaries(&mut self, project: &Project, folder: &Folder, module: &Arc<ResolvedModule>) {
        let repository = project.repository().recording();
        let mut inspects = project.options.keep == Keep::Inspection;
        for deployment in deployments(project, &repository, &folder.path) {
            let deployment = fitted(project, folder, module, deployment);
            let root = Root::new(project, folder, module.clone(), &deployment);
            let summary = summarise(&root, &|_| None);
            inspects = inspects && has_sound_variables(&root, &summary.unit);
            self.summaries.push(Arc::new(summary));
        }
        if inspects {
            self.inspection = Inspection::of(&project.modules, module).map(Arc::new);
        }
        self.is_self_contained = matches!(project.options.keep, Keep::Inputs | Keep::Files)
            && is_self_contained(&project.modules, module);
        self.summaries.shrink_to_fit();
        self.footprint = repository.footprint();
    }
}

/// A summary of each folder of the listing. `unchanged` gives one that still holds, if any does.
pub fn discover(
    project: &Project,
    unchanged: impl Fn(&Folder) -> Option<FolderSummary> + Sync,
) -> Vec<FolderSummary> {
    let folders = &project.listing().folders;
    let known: Vec<Option<FolderSummary>> = folders.par_iter().map(&unchanged).collect();
    let due: Vec<usize> = (0..known.len()).filter(|&position| known[position].is_none()).collect();
    let size = (due.len() / (BATCHES_A_THREAD * rayon::current_num_threads())).clamp(1, BATCH);
    let look_at = |batch: &[usize]| -> Vec<FolderSummary> {
        let modules = project.modules.borrow(batch);
        batch.iter().zip(&modules).map(|(&at, module)| first_look(project, at, module)).collect()
    };
    let new: Vec<Vec<_>> = due.par_chunks(size).with_max_len(1).map(look_at).collect();
    let mut new = new.into_iter().flatten();
    let mut all: Vec<FolderSummary> =
        known.into_iter().filter_map(|known| known.or_else(|| new.next())).collect();

    let facts: Vec<Arc<FolderFacts>> = all.iter().map(|one| one.facts.clone()).collect();
    let called = facts.iter().flat_map(|one| &one.calls).map(String::as_str).collect();
    let linked = facts.iter().flat_map(|one| &one.link_targets).map(String::as_str).collect();
    all.par_iter_mut().zip(folders).for_each(|(summary, folder)| {
        summary.role = match summary.has_unit_file() {
            true => Role::Library,
            false => role(project, folder, &summary.facts, &called, &linked),
        };
        if summary.role != Role::Library && summary.summaries.is_empty() {
            summary.add_summaries(project, folder, &project.modules.get(&folder.path));
        }
    });

    // Sources that had to be evaluated are only known now.
    let summaries =
        all.iter().filter(|one| one.role != Role::Library).flat_map(|one| &one.summaries);
    let called: FxHashSet<_> = summaries.flat_map(|one| one.calls.iter().cloned()).collect();
    let has_units = settle_terragrunt(project, &mut all, &called);
    // While Terragrunt's units get no jobs, their backends take no other folder's jobs away.
    let nothing_has_a_backend = facts.iter().all(|one| one.backend.is_none())
        && !(has_units && project.options.config.execution.terragrunt);
    all.par_iter_mut().zip(folders).for_each(|(summary, folder)| {
        let has_needs = summary.summaries.iter().any(|one| !one.needs.is_empty());
        if summary.facts.backend.is_none() && called.contains(folder.path.as_str()) {
            summary.role = Role::Library;
        } else if summary.role == Role::Likely
            && (nothing_has_a_backend || has_needs || summary.facts.has_read_block)
        {
            summary.role = Role::Root;
        }
    });
    all
}

/// Decides which Terragrunt files are deployed, and makes libraries of the modules that they use.
/// Returns whether there are any such files.
fn settle_terragrunt(
    project: &Project,
    all: &mut [FolderSummary],
    called: &FxHashSet<Text>,
) -> bool {
    let found: Vec<Arc<TerragruntFolder>> =
        all.iter().filter_map(|one| one.terragrunt.clone()).collect();
    if found.is_empty() {
        return false;
    }
    let roles = Roles::of(found.iter().map(Arc::as_ref));
    let facts: Vec<Arc<FolderFacts>> = all.iter().map(|one| one.facts.clone()).collect();
    let named: FxHashSet<&str> =
        facts.iter().flat_map(|one| &one.calls).map(String::as_str).collect();
    for (summary, Folder { path, .. }) in all.iter_mut().zip(&project.listing().folders) {
        if let Some(files) = &summary.terragrunt {
            let is_called = called.contains(path.as_str()) || named.contains(path.as_str());
            let of_unit =
                |own: &Arc<Summary>| roles.of_unit(project, own, summary.facts.builds, is_called);
            summary.unit_use = files.own.first().map(of_unit).unwrap_or_default();
            summary.stack_use = roles.of_stack(path, files);
        }
        if roles.is_only_a_module(path, &summary.summaries) {
            summary.role = Role::Library;
        }
    }
    true
}

/// A folder with a backend is summarised at once, so that its files need not be kept.
fn first_look(project: &Project, position: usize, module: &Arc<ResolvedModule>) -> FolderSummary {
    let folder = &project.listing().folders[position];
    let mut summary = FolderSummary {
        facts: Arc::new(facts_of(project, folder, module)),
        role: Role::Library,
        summaries: Vec::new(),
        inspection: None,
        is_self_contained: false,
        terragrunt: None,
        unit_use: Use::Deployed,
        stack_use: Use::Deployed,
        footprint: Footprint::default(),
    };
    if folder.files.iter().any(|file| names::is_terragrunt(&file.name)) {
        project.modules.keep(position, module.clone());
        summary.terragrunt = terragrunt::look_at(project, folder);
    }
    if summary.facts.backend.is_some()
        && !summary.has_unit_file()
        && !is_ruled_out(project, &folder.path)
    {
        summary.add_summaries(project, folder, module);
    }
    let is_small = project.listing().folders.len() <= FOLDERS_KEPT;
    let is_wanted = project.options.keep >= Keep::Inspection && summary.inspection.is_none();
    if summary.summaries.is_empty() || is_wanted || is_small {
        project.modules.keep(position, module.clone());
    }
    summary
}

fn facts_of(project: &Project, folder: &Folder, module: &ResolvedModule) -> FolderFacts {
    let repository = project.repository().recording();
    let is_module = !module.files.is_empty() || !module.problems.is_empty();
    let mut backend = module.backend.as_ref().map(|backend| backend.place.clone());
    if backend.is_none() && is_module {
        backend = example_backends(&repository, folder).into_iter().next().map(|one| one.place);
    }
    for passed in module.targets.iter().flat_map(Target::passed) {
        repository.record(passed);
    }
    FolderFacts {
        is_module,
        backend,
        builds: module.has_resources || !module.calls.is_empty(),
        is_broken: module.is_broken(),
        problems: module.problems.clone(),
        has_read_block: !module.reads.is_empty(),
        calls: module.targets.iter().filter_map(Target::folder).map(String::from).collect(),
        link_targets: module.link_targets.clone(),
        footprint: repository.footprint(),
    }
}

fn is_ruled_out(project: &Project, folder: &str) -> bool {
    path::is_hidden(folder)
        || project.is_declared_library(folder)
        || project.is_shallower_than_pattern(folder)
}

/// The first row that fits decides. `linked` holds the files that other folders link to.
fn role(
    project: &Project,
    folder: &Folder,
    facts: &FolderFacts,
    called: &FxHashSet<&str>,
    linked: &FxHashSet<&str>,
) -> Role {
    let files = || folder.files.iter().filter(|file| names::is_configuration(&file.name));
    let is_linked = |name: &str| linked.contains(path::child(&folder.path, name).as_str());
    let targets = files().filter(|file| !linked.is_empty() && is_linked(&file.name)).count();
    let all_are_targets = targets > 0 && targets == files().count();
    match () {
        _ if !facts.is_module || is_ruled_out(project, &folder.path) => Role::Library,
        _ if all_are_targets && !facts.builds => Role::Library,
        _ if facts.backend.is_some() => Role::Root,
        _ if called.contains(folder.path.as_str()) || all_are_targets => Role::Library,
        _ if project.is_named_like_library(&folder.path) => Role::Possible,
        _ if targets > 0 && !facts.builds => Role::Possible,
        // What could not be read may be the very backend that makes it a root.
        _ if project.has_pattern || facts.is_broken => Role::Root,
        _ => Role::Likely,
    }
}
