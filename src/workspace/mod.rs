//! Owns a snapshot of the files and the summary of each unit in it, and answers questions.

pub mod console;
mod lookups;
mod promotion;
mod questions;
mod settle;
mod threads;

use std::sync::{Arc, LazyLock, Mutex};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::files::{Edits, Folder, Overlay, path};
use crate::link::{Model, link};
use crate::lookup::table::TABLE;
use crate::module::{ResolvedModule, names};
use crate::unit::discovery::{FolderSummary, Role, discover};
use crate::unit::terraform::summarise;
use crate::unit::{AnalysisError, Options, Project, Summary, terragrunt};
use lookups::Earlier;
pub use settle::MAX_ROUNDS;
pub use threads::on_worker_threads;

pub struct Workspace {
    pub project: Project,
    /// For each folder of the listing.
    pub folders: Vec<FolderSummary>,
    /// Those of the units, sorted by id, and then those of the folders that might have been roots.
    summaries: Vec<Arc<Summary>>,
    unit_count: usize,
    /// The ids of units whose outputs feed each other and never came to rest, for each such cycle.
    pub unsettled: Vec<Vec<String>>,
    /// The modules of the Terragrunt units that have been asked for, by id.
    laid_over: Mutex<FxHashMap<String, Arc<ResolvedModule>>>,
}

impl Workspace {
    pub fn open(options: &Options) -> Result<Workspace, AnalysisError> {
        on_worker_threads(|| {
            // The walk starts on one thread, so another has time to parse the table.
            if options.config.dependencies.lookups {
                rayon::spawn(|| _ = LazyLock::force(&TABLE));
            }
            let project = Project::open(options, |repository| repository.walk(names::WANTED))?;
            let folders = discover(&project, |_| None);
            Ok(Workspace::of(project, folders, None))
        })
    }

    /// The workspace as it is with the files of `overlay`, and with other `options` if there are
    /// any. Only the units whose footprint has one of those files are summarised again.
    pub fn apply(&self, overlay: Overlay, options: Option<Options>) -> Workspace {
        let (old, edits) = (&self.project, Edits::new(overlay.keys().map(String::as_str)));
        let has_same_options = options.is_none();
        let options = options.unwrap_or_else(|| old.options.clone());
        on_worker_threads(|| {
            let repository = old.repository().with(overlay);
            let listing = repository.walk_again(old.listing(), &edits, names::WANTED);
            let project = Project::new(repository, listing, options, old.supplied.clone());
            let with_other_files = project.found_files.changed_since(&old.found_files, &edits);
            let unchanged = |folder: &Folder| {
                let summary = &self.folders[old.listing().position(&folder.path)?];
                let holds = has_same_options
                    && project.binary == old.binary
                    && !summary.is_touched_by(&folder.path, &edits)
                    && !path::ancestors(&folder.path).any(|at| with_other_files.contains(at));
                holds.then(|| summary.clone())
            };
            let folders = discover(&project, unchanged);
            let earlier = Earlier { workspace: self, edits: &edits };
            Workspace::of(project, folders, has_same_options.then_some(earlier))
        })
    }

    fn of(project: Project, folders: Vec<FolderSummary>, earlier: Option<Earlier>) -> Workspace {
        let (mut summaries, mut is_unit) = (Vec::new(), Vec::new());
        for folder in &folders {
            if folder.role != Role::Library {
                summaries.extend(folder.summaries.iter().cloned());
                is_unit.resize(summaries.len(), folder.role == Role::Root);
            }
            summaries.extend(folder.terragrunt_units().cloned());
            is_unit.resize(summaries.len(), true);
        }
        let waiting: Vec<usize> =
            (0..summaries.len()).into_par_iter().filter(|&at| summaries[at].uses_outputs).collect();
        let settled =
            settle::with_outputs(&project, &summaries, &waiting, |root, summary, producers| {
                let of_unit = terragrunt::summarise_again(&project, summary, producers);
                Arc::new(of_unit.unwrap_or_else(|| summarise(root, producers)))
            });
        for (at, summary) in settled.results {
            summaries[at] = summary;
        }
        let ids =
            |cycle: Vec<usize>| cycle.iter().map(|&at| summaries[at].unit.id.clone()).collect();
        let unsettled = settled.unsettled.into_iter().map(ids).collect();

        promotion::promote_needed(&summaries, &mut is_unit, &project.options.config);
        let unit_count = is_unit.iter().filter(|is_unit| **is_unit).count();
        let mut sorted: Vec<_> = is_unit.into_iter().zip(summaries).collect();
        sorted.par_sort_by(|a, b| (!a.0, &a.1.unit.id).cmp(&(!b.0, &b.1.unit.id)));
        let summaries = sorted.into_iter().map(|(_, summary)| summary).collect();
        let laid_over = Mutex::default();
        let mut workspace =
            Workspace { project, folders, summaries, unit_count, unsettled, laid_over };
        workspace.add_objects(earlier);
        workspace
    }

    pub fn link(&self) -> Model {
        let (units, spare) = self.summaries.split_at(self.unit_count);
        let folders = self.project.listing().folders.iter().zip(&self.folders);
        let modules = folders.filter(|(_, summary)| summary.facts.is_module);
        let modules: Vec<&str> = modules.map(|(folder, _)| folder.path.as_str()).collect();
        on_worker_threads(|| link(units, spare, &modules, &self.project.options.config))
    }

    pub fn folder(&self, path: &str) -> Option<&FolderSummary> {
        self.project.listing().position(path).map(|position| &self.folders[position])
    }
}
