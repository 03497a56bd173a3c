//! Lists, reads and follows links, and refuses to leave the repository.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use lean_string::LeanString;
use rustc_hash::FxHashSet;

use super::footprint::Footprint;
use super::git::Blob;
use super::path;

/// As on Linux.
const MAX_LINKS: usize = 40;

/// A snapshot of the files: the disk under an overlay. Paths are relative to the analysed folder.
/// They start with `..` where that lies below the top of its git work tree.
#[derive(Clone, Debug)]
pub struct Repository {
    location: Arc<Location>,
    overlay: Arc<Overlay>,
    /// The paths that were looked at, if this is a handle from [`Repository::recording`].
    recorded: Option<Arc<Mutex<Vec<String>>>>,
}

#[derive(Debug)]
struct Location {
    /// The analysed folder: absolute, with no link in it.
    base: String,
    /// It was given as `.`. Paths then go to the system as they are, which spares it a walk from
    /// the top for each file.
    is_current: bool,
    /// The top of the git work tree, if there is one.
    git_top: Option<String>,
    /// Absolute folders that may be read.
    open: Vec<String>,
    /// The real paths of the listed entries whose paths are not UTF-8.
    not_utf8: Mutex<BTreeMap<String, PathBuf>>,
    /// The paths that were found to be folders. Many ways lead through the same few.
    folders: Mutex<FxHashSet<String>>,
}

/// What stands in place of the work tree's files. Everything else is read from disk.
pub type Overlay = BTreeMap<String, Content>;

#[derive(Clone, Debug)]
pub enum Content {
    Absent,
    File(Blob),
    Link(Blob),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    /// A pipe, socket or device, which must never be opened.
    Special,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: LeanString,
    pub kind: Kind,
}

#[derive(Debug)]
pub struct Resolved {
    /// With no link in it.
    pub path: String,
    pub kind: Kind,
}

#[derive(Debug, thiserror::Error)]
pub enum Unreachable {
    #[error("does not exist")]
    Missing,
    #[error("lies outside the repository")]
    Outside,
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
}

impl From<fs::FileType> for Kind {
    fn from(ty: fs::FileType) -> Kind {
        match () {
            _ if ty.is_file() => Kind::File,
            _ if ty.is_dir() => Kind::Folder,
            _ if ty.is_symlink() => Kind::Link,
            _ => Kind::Special,
        }
    }
}

impl Repository {
    pub fn open(dir: &Path, also_allowed: &[PathBuf]) -> io::Result<Repository> {
        let real = |dir: &Path| {
            let real = fs::canonicalize(dir).and_then(|real| fs::read_dir(&real).map(|_| real));
            real.map_err(|error| {
                io::Error::new(error.kind(), format!("cannot open {}: {error}", dir.display()))
            })
        };
        let is_current = dir == Path::new(".");
        let dir = real(dir)?;
        let git_top =
            dir.ancestors().find(|folder| folder.join(".git").exists()).map(path::from_native);
        let base = path::from_native(&dir);
        let mut open = vec![git_top.clone().unwrap_or_else(|| base.clone())];
        for allowed in also_allowed {
            open.push(path::from_native(&real(allowed)?));
        }
        let (not_utf8, folders) = Default::default();
        let location = Arc::new(Location { base, is_current, git_top, open, not_utf8, folders });
        Ok(Repository { location, overlay: Arc::default(), recorded: None })
    }

    /// This snapshot with a further overlay on top.
    pub fn with(&self, mut overlay: Overlay) -> Repository {
        for (path, content) in self.overlay.iter() {
            overlay.entry(path.clone()).or_insert_with(|| content.clone());
        }
        Repository { overlay: Arc::new(overlay), ..self.clone() }
    }

    /// A handle on the same snapshot that notes what is read through it.
    pub fn recording(&self) -> Repository {
        Repository { recorded: Some(Arc::default()), ..self.clone() }
    }

    /// Notes a path that a result depends on although it was read through another handle.
    pub fn record(&self, path: &str) {
        if let Some(Ok(mut recorded)) = self.recorded.as_deref().map(Mutex::lock) {
            recorded.push(path.into());
        }
    }

    /// What this handle has noted so far.
    pub fn footprint(&self) -> Footprint {
        let recorded = self.recorded.as_deref().and_then(|recorded| recorded.lock().ok());
        Footprint::new(recorded.map(|paths| paths.clone()).unwrap_or_default())
    }

    pub fn base(&self) -> &str {
        &self.location.base
    }

    pub fn git_top(&self) -> Option<&str> {
        self.location.git_top.as_deref()
    }

    /// The way from the top of the git work tree to the analysed folder; empty if they are the same.
    pub fn dir_in_repository(&self) -> String {
        let way_down = self.git_top().map(|top| path::relative(top, self.base()));
        way_down.filter(|way| way != ".").unwrap_or_default()
    }

    pub fn absolute(&self, path: &str) -> String {
        path::join(self.base(), path)
    }

    /// An absolute or relative path as a clean one from the analysed folder.
    pub fn relative(&self, path: &str) -> String {
        path::relative(self.base(), &self.absolute(path))
    }

    /// Whether a file there is part of the checkout, and so goes away with it.
    pub fn is_in_checkout(&self, path: &str) -> bool {
        path::is_within(&self.absolute(path), self.git_top().unwrap_or(self.base()))
    }

    fn native<'p>(&self, path: &'p str) -> Cow<'p, Path> {
        let real = || self.location.not_utf8.lock().ok()?.get(path).cloned();
        match is_lossy(path).then(real).flatten() {
            Some(real) => real.into(),
            None if self.location.is_current && !path::is_absolute(path) => Path::new(path).into(),
            None => PathBuf::from([self.base(), "/", path].concat()).into(),
        }
    }

    /// What the overlay has below a folder, with paths from that folder.
    fn overlay_below(&self, folder: &str) -> impl Iterator<Item = (&str, &Content)> {
        let prefix = if folder == "." { String::new() } else { format!("{folder}/") };
        let from_there = self.overlay.range(prefix.clone()..);
        from_there.map_while(move |(path, content)| Some((path.strip_prefix(&prefix)?, content)))
    }

    /// The paths that are not as they are on disk.
    pub fn overlaid(&self) -> impl Iterator<Item = &String> {
        self.overlay.keys()
    }

    /// The files that are read from git instead of the disk.
    pub(super) fn files_in_overlay(&self) -> impl Iterator<Item = String> {
        let present =
            self.overlay.iter().filter(|(_, content)| !matches!(content, Content::Absent));
        present.map(|(path, _)| path.clone())
    }

    /// The entries of a folder that has no link in its path, sorted by name.
    pub fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        self.record(folder);
        let is_lossy_folder = is_lossy(folder);
        let on_disk = fs::read_dir(self.native(folder)).and_then(|entries| {
            let mut listed = Vec::new();
            for entry in entries {
                let entry = entry?;
                let real = entry.file_name();
                let name = LeanString::from(real.to_string_lossy());
                let is_exact = real == *name && !is_lossy_folder;
                if !is_exact && let Ok(mut native) = self.location.not_utf8.lock() {
                    native.insert(path::child(folder, &name), entry.path());
                }
                listed.push(Entry { name, kind: entry.file_type()?.into() });
            }
            Ok(listed)
        });
        if !self.overlay.is_empty() && self.overlay_below(folder).next().is_some() {
            return Ok(self.with_overlay_entries(folder, on_disk.unwrap_or_default()));
        }
        let mut entries = on_disk?;
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn with_overlay_entries(&self, folder: &str, on_disk: Vec<Entry>) -> Vec<Entry> {
        let mut entries: BTreeMap<LeanString, Kind> =
            on_disk.into_iter().map(|entry| (entry.name, entry.kind)).collect();
        for (below, what) in self.overlay_below(folder) {
            match (below.split_once('/'), what) {
                (None, Content::Absent) => entries.remove(below),
                (None, Content::File(_)) => entries.insert(below.into(), Kind::File),
                (None, Content::Link(_)) => entries.insert(below.into(), Kind::Link),
                (Some(("..", _)), _) | (Some(_), Content::Absent) => None,
                (Some((subfolder, _)), _) => entries.insert(subfolder.into(), Kind::Folder),
            };
        }
        entries.into_iter().map(|(name, kind)| Entry { name, kind }).collect()
    }

    fn kind(&self, path: &str) -> io::Result<Kind> {
        match self.overlay.get(path) {
            _ if self.overlay.is_empty() => self.kind_on_disk(path),
            Some(Content::File(_)) => Ok(Kind::File),
            Some(Content::Link(_)) => Ok(Kind::Link),
            _ if self.overlay_below(path).any(|(_, what)| !matches!(what, Content::Absent)) => {
                Ok(Kind::Folder)
            }
            Some(Content::Absent) => Err(io::ErrorKind::NotFound.into()),
            None if self.is_emptied(path) => Err(io::ErrorKind::NotFound.into()),
            None => self.kind_on_disk(path),
        }
    }

    fn kind_on_disk(&self, path: &str) -> io::Result<Kind> {
        let folders = || self.location.folders.lock().unwrap_or_else(PoisonError::into_inner);
        if folders().contains(path) {
            return Ok(Kind::Folder);
        }
        let kind = fs::symlink_metadata(self.native(path))?.file_type().into();
        if kind == Kind::Folder {
            folders().insert(path.into());
        }
        Ok(kind)
    }

    /// Whether the overlay takes every file out of a folder. A commit has no empty folders.
    fn is_emptied(&self, folder: &str) -> bool {
        let is_gone = |entry: &Entry| {
            entry.kind == Kind::Folder && self.is_emptied(&path::child(folder, &entry.name))
        };
        let unrecorded = Repository { recorded: None, ..self.clone() };
        self.overlay_below(folder).next().is_some()
            && unrecorded.list(folder).is_ok_and(|entries| entries.iter().all(is_gone))
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.kind(path).is_ok_and(|kind| kind == Kind::Folder)
    }

    fn link_target(&self, path: &str) -> io::Result<String> {
        match self.overlay.get(path) {
            Some(Content::Link(blob)) => Ok(String::from_utf8_lossy(&blob.read()?).into_owned()),
            _ => Ok(path::from_native(&fs::read_link(self.native(path))?)),
        }
    }

    pub fn resolve(&self, path: &str) -> Result<Resolved, Unreachable> {
        self.resolve_noting(path, &mut |_| {})
    }

    /// Follows links one part at a time, so that nothing outside is even looked at. `note` hears
    /// of each link on the way and of where the way ends, even if nothing is there.
    pub fn resolve_noting(
        &self,
        path: &str,
        note: &mut dyn FnMut(&str),
    ) -> Result<Resolved, Unreachable> {
        let mut note = |path: &str| {
            self.record(path);
            note(path);
        };
        let is_open =
            |at: &str| self.location.open.iter().any(|folder| path::is_within(at, folder));
        let (mut at, mut kind, mut links) = (self.base().to_string(), Kind::Folder, 0);
        let mut ahead: Vec<String> = Vec::new();
        let mut next_path = Some(path.to_string());
        loop {
            if let Some(path) = next_path.take() {
                let start = if path::is_absolute(&path) {
                    path.find('/').map_or(path.len(), |slash| slash + 1)
                } else {
                    0
                };
                if start > 0 {
                    at = path::clean(&path[..start]);
                }
                ahead.extend(path::parts(&path[start..]).rev().map(String::from));
            }
            let Some(part) = ahead.pop() else { break };
            let next = path::join(&at, &part);
            // The folders above an open one are real, and may be passed through.
            if part == ".."
                || self.location.open.iter().any(|folder| path::is_within(folder, &next))
            {
                (at, kind) = (next, Kind::Folder);
                continue;
            }
            if !is_open(&next) || part.eq_ignore_ascii_case(".git") {
                return Err(Unreachable::Outside);
            }
            let inside = path::relative(self.base(), &next);
            match self.kind(&inside) {
                Ok(Kind::Link) if links == MAX_LINKS => {
                    return Err(io::Error::other("its links form a loop").into());
                }
                Ok(Kind::Link) => {
                    links += 1;
                    note(&inside);
                    next_path = Some(self.link_target(&inside)?);
                }
                Ok(found) => (at, kind) = (next, found),
                Err(error)
                    if matches!(
                        error.kind(),
                        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                    ) =>
                {
                    note(
                        &ahead.iter().rev().fold(inside, |so_far, part| path::join(&so_far, part)),
                    );
                    return Err(Unreachable::Missing);
                }
                Err(error) => return Err(error.into()),
            }
        }
        if !is_open(&at) {
            return Err(Unreachable::Outside);
        }
        let path = path::relative(self.base(), &at);
        note(&path);
        Ok(Resolved { path, kind })
    }

    /// Reads a file by any path. Stops one byte past `limit`, so that the caller can tell.
    pub fn read(&self, path: &str, limit: u64) -> Result<Vec<u8>, Unreachable> {
        let found = self.resolve(path)?;
        self.read_entry(&found.path, found.kind, limit)
    }

    /// Like [`Repository::read`], and quicker, for an entry that [`Repository::list`] gave.
    pub fn read_entry(&self, path: &str, kind: Kind, limit: u64) -> Result<Vec<u8>, Unreachable> {
        self.record(path);
        match (kind, self.overlay.get(path)) {
            (Kind::Link, _) => self.read(path, limit),
            (Kind::File, Some(Content::File(blob))) => Ok(blob.read()?),
            (Kind::File, _) => Ok(read_up_to(&self.native(path), limit)?),
            _ => Err(io::Error::other("it is not a regular file").into()),
        }
    }
}

/// Whether a path has lost bytes that are not UTF-8.
pub(super) fn is_lossy(path: &str) -> bool {
    !path.is_ascii() && path.contains(char::REPLACEMENT_CHARACTER)
}

fn read_up_to(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut file = fs::File::open(path)?;
    // A seek takes less time than a request for the metadata, or a read that finds the end.
    let size = file.seek(SeekFrom::End(0))?.min(limit + 1);
    let mut bytes = vec![0; size as usize];
    #[cfg(unix)]
    std::os::unix::fs::FileExt::read_exact_at(&file, &mut bytes, 0)?;
    #[cfg(not(unix))]
    file.rewind().and_then(|()| io::Read::read_exact(&mut file, &mut bytes))?;
    Ok(bytes)
}
