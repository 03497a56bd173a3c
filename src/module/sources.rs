//! Reads the files of a folder that Terraform loads.

use super::names;
use crate::diagnostic::{Code, Diagnostic, Place};
use crate::files::{Entry, Folder, Kind, Repository, Unreachable, path};
use crate::syntax::MAX_FILE_BYTES;
use crate::value::Text;

#[derive(Default)]
pub struct Sources {
    pub folder: Text,
    /// The path and bytes of each: ordinary files first, then override files.
    pub files: Vec<(String, Vec<u8>)>,
    /// Those of the var files that Terraform loads by itself which are regular and readable.
    pub var_files: Vec<(String, Vec<u8>)>,
    /// Every path that the linked files lead through.
    pub link_targets: Vec<String>,
    /// The files that cannot be read.
    pub problems: Vec<Diagnostic>,
}

impl Sources {
    pub fn read(repository: &Repository, folder: &Folder, tofu: bool) -> Sources {
        let mut sources = Sources { folder: folder.path.as_str().into(), ..Sources::default() };
        sources.files.reserve(folder.files.len());
        for entry in files_to_load(folder, tofu) {
            let file = path::child(&folder.path, &entry.name);
            match sources.bytes_of(repository, &file, entry.kind) {
                Ok(Some(bytes)) => sources.files.push((file, bytes)),
                Ok(None) => {}
                Err(why) => sources.problems.push(unreadable(&file, entry.kind, &why)),
            }
        }
        for entry in &folder.files {
            if entry.kind == Kind::File && names::automatic_rank(&entry.name).is_some() {
                let file = path::child(&folder.path, &entry.name);
                if let Ok(bytes) = repository.read_entry(&file, entry.kind, MAX_FILE_BYTES) {
                    sources.var_files.push((file, bytes));
                }
            }
        }
        sources
    }

    /// `None` for a link to a folder, which Terraform passes over like a folder.
    fn bytes_of(
        &mut self,
        repository: &Repository,
        file: &str,
        kind: Kind,
    ) -> Result<Option<Vec<u8>>, Unreachable> {
        if kind != Kind::Link {
            return repository.read_entry(file, kind, MAX_FILE_BYTES).map(Some);
        }
        let mut note = |passed: &str| {
            if passed != file {
                self.link_targets.push(passed.into());
            }
        };
        let target = repository.resolve_noting(file, &mut note)?;
        (target.kind != Kind::Folder)
            .then(|| repository.read_entry(&target.path, target.kind, MAX_FILE_BYTES))
            .transpose()
    }
}

fn files_to_load(folder: &Folder, tofu: bool) -> Vec<&Entry> {
    let any_tofu = tofu && folder.files.iter().any(|entry| names::is_tofu_only(&entry.name));
    let is_there = |name: String| {
        folder.files.binary_search_by(|entry| entry.name.as_str().cmp(&name)).is_ok()
    };
    let mut files = Vec::from_iter(&folder.files);
    files.retain(|entry| names::is_configuration(&entry.name));
    files.retain(|entry| match any_tofu {
        true => !names::hidden_by(&entry.name).is_some_and(is_there),
        false => !names::is_tofu_only(&entry.name),
    });
    files.sort_by_key(|entry| names::is_override(&entry.name));
    files
}

fn unreadable(file: &str, kind: Kind, why: &Unreachable) -> Diagnostic {
    let subject = if kind == Kind::Link { "the file that this link points to" } else { "the file" };
    let help = match why {
        Unreachable::Outside => "move it into the repository, or pass its folder with --allow-dir",
        _ => "make it a readable file, or remove it",
    };
    Diagnostic::new(Code::Io, format!("{subject} {why}"), help).at(Place::start_of(file))
}
