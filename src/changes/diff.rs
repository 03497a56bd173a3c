//! The files that differ from a commit, and what the commit has in their place.

use std::io;
use std::path::Path;

use super::base::is_in_ci;
use crate::files::git::{self, Objects};
use crate::files::{Content, LINK_MODE, Overlay, Repository, SUBMODULE_MODE, path};

/// The mode that git gives to a side of a change on which there is nothing.
const NO_MODE: &str = "000000";

/// Paths are from the analysed folder.
#[derive(Default)]
pub struct Diff {
    /// Sorted. A moved file is here under both its names, and so is an unseen submodule.
    pub files: Vec<String>,
    pub overlay: Overlay,
    /// The submodules that changed.
    pub submodules: Vec<String>,
    /// Those of them in which git cannot say which files changed.
    pub unseen: Vec<String>,
}

/// What Terraform and terraci leave behind in a work tree, ignored or not.
fn is_by_product(file: &str) -> bool {
    let name = path::name(file);
    path::parts(file).any(|part| matches!(part, ".terraform" | ".terraci" | "terraform.tfstate.d"))
        || name.ends_with(".tfstate")
        || name.ends_with(".tfstate.backup")
}

/// In CI only commits count, since a job's earlier steps may have written files.
pub fn since(repository: &Repository, base: &str) -> io::Result<Diff> {
    if repository.git_top().is_none() {
        return Err(io::Error::other("there is no git repository"));
    }
    let mut diff = Diff::default();
    diff.add(repository, ".", base, is_in_ci().then_some("HEAD"))?;
    diff.files.extend(diff.overlay.keys().chain(&diff.unseen).cloned());
    diff.files.sort_unstable();
    diff.files.dedup();
    Ok(diff)
}

impl Diff {
    /// Compares the git repository in `folder`, which is a path from the top. `new` is a commit,
    /// or `None` for the work tree.
    fn add(
        &mut self,
        repository: &Repository,
        folder: &str,
        old: &str,
        new: Option<&str>,
    ) -> io::Result<()> {
        let dir = &path::join(repository.git_top().unwrap_or_default(), folder);
        let mut arguments =
            vec!["diff", "--raw", "-z", "--no-renames", "--no-abbrev", "--no-ext-diff"];
        arguments.extend(["--no-relative", "--ignore-submodules=untracked", old]);
        arguments.extend(new.into_iter().chain(["--"]));
        let list_untracked = || match new {
            Some(_) => Ok(Vec::new()),
            None => git::run(dir, &["ls-files", "-z", "--others", "--exclude-standard"]),
        };
        // The search for untracked files takes longer and uses one thread, so it starts first.
        let (untracked, changed) = rayon::join(list_untracked, || git::run(dir, &arguments));

        let (objects, changed) = (Objects::new(dir), changed?);
        let mut fields = git::fields(&changed);
        while let Some((change, file)) = fields.next().zip(fields.next()) {
            // A change reads `:OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS`.
            let change: Vec<&str> = change.trim_start_matches(':').split(' ').collect();
            let [old_mode, new_mode, old_id, new_id, ..] = change[..] else { continue };
            let file = path::child(folder, &file);
            let content = match (old_mode, new_mode) {
                (SUBMODULE_MODE, _) | (NO_MODE, SUBMODULE_MODE) => {
                    let old_id = (old_mode == SUBMODULE_MODE).then_some(old_id);
                    self.add_submodule(repository, &file, old_id, new.map(|_| new_id));
                    continue;
                }
                (NO_MODE, _) => Content::Absent,
                (LINK_MODE, _) => Content::Link(objects.blob(old_id)),
                _ => Content::File(objects.blob(old_id)),
            };
            self.overlay.insert(repository.path_from_top(&file), content);
        }
        for name in git::fields(&untracked?).filter(|file| !is_by_product(file)) {
            let file = repository.path_from_top(&path::child(folder, &name));
            // git lists another checkout as one folder.
            if !(name.ends_with('/') && repository.is_work_tree(&file)) {
                self.overlay.entry(file).or_insert(Content::Absent);
            }
        }
        Ok(())
    }

    /// `old` is `None` for a submodule that the change adds.
    fn add_submodule(
        &mut self,
        repository: &Repository,
        folder: &str,
        old: Option<&str>,
        new: Option<&str>,
    ) {
        let submodule = repository.path_from_top(folder);
        let dir = repository.absolute(&submodule);
        let mut compare = || {
            // Without its own `.git`, git would answer for the repository around it.
            Path::new(&dir).join(".git").metadata()?;
            let empty_tree = git::run(&dir, &["hash-object", "-t", "tree", "--stdin"])?;
            self.add(
                repository,
                folder,
                old.unwrap_or(String::from_utf8_lossy(&empty_tree).trim()),
                new,
            )
        };
        if compare().is_err() {
            self.unseen.push(submodule.clone());
        }
        self.submodules.push(submodule);
    }
}
