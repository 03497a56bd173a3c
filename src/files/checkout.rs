//! What git knows about a checkout that the disk does not show.

use std::io;
use std::path::{Path, PathBuf};

use super::git::{self, Objects};
use super::path;
use super::repository::{Content, Overlay, Repository};

/// The modes that git gives to what is no regular file.
pub const LINK_MODE: &str = "120000";
pub const SUBMODULE_MODE: &str = "160000";

/// An entry of git's index.
pub struct Tracked {
    /// From the analysed folder.
    pub path: String,
    pub is_link: bool,
    /// The id of its content, if it is a file or link that a sparse checkout leaves off the disk.
    left_out: Option<String>,
}

/// Where git keeps the data of the work tree at `top`. In a linked work tree and in a submodule,
/// `.git` is a file that names it.
fn git_dir(top: &Path) -> PathBuf {
    let named = std::fs::read_to_string(top.join(".git")).unwrap_or_default();
    top.join(named.strip_prefix("gitdir: ").map_or(".git", str::trim_end))
}

impl Repository {
    /// The links that git tracks, and the files with a `wanted` name, also outside the analysed
    /// folder. Empty without git.
    pub fn tracked(&self, wanted: impl Fn(&str) -> bool) -> io::Result<Vec<Tracked>> {
        let Some(top) = self.git_top() else { return Ok(Vec::new()) };
        let output = git::run(top, &["ls-files", "-z", "-t", "--stage"])?;
        let entries = git::fields(&output).filter_map(|entry| {
            // An entry reads `TAG MODE ID STAGE`, a tab and the path.
            let (about, file) = entry.split_once('\t')?;
            let mut about = about.split([' ']);
            let (tag, mode) = (about.next()?, about.next()?);
            if mode != LINK_MODE && !wanted(path::name(file)) {
                return None;
            }
            let id = about.next()?;
            Some(Tracked {
                path: self.path_from_top(file),
                is_link: mode == LINK_MODE,
                left_out: (tag == "S" && mode != SUBMODULE_MODE).then(|| id.to_string()),
            })
        });
        Ok(entries.collect())
    }

    /// A path as git prints it, from the analysed folder.
    pub fn path_from_top(&self, file: &str) -> String {
        match self.git_top() {
            Some(top) if top != self.base() => path::relative(self.base(), &path::join(top, file)),
            _ => file.trim_end_matches('/').into(),
        }
    }

    /// This snapshot with the files that a sparse checkout leaves out, read from git.
    pub fn with_sparse_files(self) -> io::Result<Repository> {
        let Some(top) = self.git_top() else { return Ok(self) };
        if !git_dir(Path::new(top)).join("info/sparse-checkout").is_file() {
            return Ok(self);
        }
        let (objects, mut overlay) = (Objects::new(top), Overlay::new());
        for Tracked { path, is_link, left_out } in self.tracked(|_| true)? {
            if let Some(blob) = left_out.map(|id| objects.blob(&id)) {
                overlay
                    .insert(path, if is_link { Content::Link(blob) } else { Content::File(blob) });
            }
        }
        Ok(self.with(overlay))
    }

    /// Whether `git worktree add` made this folder, so that it is another checkout altogether.
    pub fn is_work_tree(&self, folder: &str) -> bool {
        let data = git_dir(Path::new(&self.absolute(folder)));
        data.parent().is_some_and(|parent| parent.ends_with("worktrees")) && !data.ends_with(".git")
    }
}
