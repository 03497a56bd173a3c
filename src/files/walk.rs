//! Finds the folders that hold files of interest, in parallel.

use std::io;
use std::sync::{Mutex, OnceLock};

use lean_string::LeanString;
use rayon::slice::ParallelSliceMut;
use rustc_hash::FxHashMap;

use super::footprint::Edits;
use super::gitignore::{self, Rules};
use super::repository::{Entry, Kind, Repository, is_lossy};
use super::{git, path};

#[derive(Clone, Debug, PartialEq)]
pub struct Folder {
    pub path: String,
    /// The wanted entries that are not folders, sorted by name.
    pub files: Vec<Entry>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Listing {
    /// Sorted by path.
    pub folders: Vec<Folder>,
    /// Every link in a folder that was entered, wanted or not. Sorted.
    pub links: Vec<String>,
    /// The folders that could not be listed, each with the cause. Sorted.
    pub unreadable: Vec<(String, String)>,
    positions: FxHashMap<LeanString, usize>,
}

/// Which files a walk looks for, by their names.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub listed: fn(&str) -> bool,
    /// The files that make a root. A folder that `.gitignore` matches is entered only if git tracks
    /// one in it.
    pub essential: fn(&str) -> bool,
    /// The hidden folders that are worth entering, and the files that make one in or below them count.
    pub hidden_folder: fn(&str) -> bool,
    pub counts_if_hidden: fn(&str) -> bool,
}

struct Walk<'a> {
    repository: &'a Repository,
    wanted: Wanted,
    /// If set, only the folders that these edits touch are entered.
    edits: Option<&'a Edits>,
    /// The essential files that git tracks, sorted; `None` if git would not say.
    tracked: OnceLock<Option<Vec<String>>>,
    found: Mutex<Listing>,
}

impl Folder {
    /// Whether a path is one of its files, and no link.
    pub fn has_regular_file(&self, file: &str) -> bool {
        let found = self.files.binary_search_by(|entry| entry.name.as_str().cmp(path::name(file)));
        path::parent(file) == self.path && found.is_ok_and(|at| self.files[at].kind == Kind::File)
    }
}

impl Listing {
    pub fn position(&self, folder: &str) -> Option<usize> {
        self.positions.get(folder).copied()
    }

    pub fn folder(&self, path: &str) -> Option<&Folder> {
        self.position(path).map(|position| &self.folders[position])
    }
}

impl Repository {
    /// Enters no link.
    pub fn walk(&self, wanted: Wanted) -> Listing {
        self.complete(Listing::default(), wanted, None)
    }

    /// Gives what [`Repository::walk`] would, but lists again only the folders with edits.
    pub fn walk_again(&self, earlier: &Listing, edits: &Edits, wanted: Wanted) -> Listing {
        // Other ignore rules can change which folders are entered anywhere below them.
        let edits = Edits::new(edits.paths().map(|edited| match path::parent(edited) {
            _ if path::name(edited) != gitignore::FILE_NAME => edited,
            folder if path::name(folder) == ".." => ".",
            folder => folder,
        }));
        let (folders, links, unreadable) =
            (earlier.folders.iter(), earlier.links.iter(), earlier.unreadable.iter());
        let kept = Listing {
            folders: folders.filter(|folder| !edits.touch(&folder.path)).cloned().collect(),
            links: links.filter(|link| !edits.touch(path::parent(link))).cloned().collect(),
            unreadable: unreadable.filter(|(folder, _)| !edits.touch(folder)).cloned().collect(),
            ..Listing::default()
        };
        self.complete(kept, wanted, Some(&edits))
    }

    fn complete(&self, listing: Listing, wanted: Wanted, edits: Option<&Edits>) -> Listing {
        let found = Mutex::new(listing);
        let walk = Walk { repository: self, wanted, edits, tracked: OnceLock::new(), found };
        rayon::scope(|scope| walk.visit(scope, ".".into(), Rules::above(self), false));
        let mut listing = walk.found.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner());
        listing.folders.par_sort_unstable_by(|a, b| a.path.cmp(&b.path));
        listing.positions = listing.folders.iter().map(|one| (&one.path).into()).zip(0..).collect();
        listing.links.sort_unstable();
        listing.unreadable.sort_unstable();
        listing
    }

    /// The wanted files of one folder that the walk did not enter.
    pub fn folder(&self, path: &str, wanted: fn(&str) -> bool) -> io::Result<Folder> {
        let mut files = self.list(path)?;
        files.retain(|entry| entry.kind != Kind::Folder && wanted(&entry.name));
        Ok(Folder { path: path.to_string(), files })
    }
}

impl Walk<'_> {
    fn visit<'s>(
        &'s self,
        scope: &rayon::Scope<'s>,
        folder: String,
        mut rules: Rules,
        ignored: bool,
    ) {
        let is_unchanged = self.edits.is_some_and(|edits| !edits.touch(&folder));
        let is_hidden = path::is_hidden(&folder);
        if is_unchanged || (ignored && (is_hidden || !self.holds_tracked(&folder))) {
            return;
        }
        let mut entries = match self.repository.list(&folder) {
            Ok(entries) => entries,
            Err(_) if is_hidden => return,
            Err(error) => {
                return self.record(|found| found.unreadable.push((folder, error.to_string())));
            }
        };
        let has_git_file =
            entries.iter().any(|entry| entry.name == ".git" && entry.kind == Kind::File);
        if has_git_file && folder != "." && self.repository.is_work_tree(&folder) {
            return;
        }
        let is_subfolder = |entry: &&Entry| {
            entry.kind == Kind::Folder
                && (!entry.name.starts_with('.') || (self.wanted.hidden_folder)(&entry.name))
        };
        if let Some(file) = entries.iter().find(|entry| entry.name == gitignore::FILE_NAME)
            && entries.iter().any(|entry| is_subfolder(&entry))
        {
            rules = rules.and_those_of(self.repository, &folder, file.kind);
        }
        for entry in entries.iter().filter(is_subfolder) {
            let (subfolder, rules) = (path::child(&folder, &entry.name), rules.clone());
            scope.spawn(move |scope| {
                let ignored = ignored || rules.ignore_folder(self.repository, &subfolder);
                self.visit(scope, subfolder, rules, ignored);
            });
        }
        if is_hidden && !entries.iter().any(|entry| (self.wanted.counts_if_hidden)(&entry.name)) {
            return;
        }
        for link in entries.iter().filter(|entry| entry.kind == Kind::Link) {
            self.record(|found| found.links.push(path::child(&folder, &link.name)));
        }
        entries.retain(|entry| entry.kind != Kind::Folder && (self.wanted.listed)(&entry.name));
        // No job could enter such a folder, which matters only if it may be a root.
        if is_lossy(&folder) && entries.iter().any(|one| (self.wanted.essential)(&one.name)) {
            self.record(|found| found.unreadable.push((folder, "its name is not UTF-8".into())));
        } else if !entries.is_empty() {
            self.record(|found| found.folders.push(Folder { path: folder, files: entries }));
        }
    }

    fn record(&self, change: impl FnOnce(&mut Listing)) {
        change(&mut self.found.lock().unwrap_or_else(|poisoned| poisoned.into_inner()));
    }

    /// When git cannot answer, the folder is entered: a spare root does less harm than a lost one.
    fn holds_tracked(&self, folder: &str) -> bool {
        let tracked = self.tracked.get_or_init(|| {
            if self.repository.git_top().is_none() {
                return Some(Vec::new());
            }
            let output = git::run(self.repository.base(), &["ls-files", "-z"]).ok()?;
            let mut files: Vec<String> =
                git::fields(&output).chain(self.repository.files_in_overlay()).collect();
            files.retain(|file| (self.wanted.essential)(path::name(file)));
            files.sort_unstable();
            Some(files)
        });
        let prefix = format!("{folder}/");
        tracked.as_ref().is_none_or(|files| {
            files
                .get(files.partition_point(|file| *file < prefix))
                .is_some_and(|file| file.starts_with(&prefix))
        })
    }
}
