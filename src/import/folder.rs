//! Puts the files in place all at once, or not at all.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use super::ImportError;
use super::render::{MARK, SECRETS_FILE};

const IGNORE_FILE: &str = ".gitignore";

pub fn check_free(out: &Path, force: bool) -> Result<(), ImportError> {
    let problem = match fs::read_dir(out).map(|mut entries| entries.next()) {
        Ok(Some(_)) if !force => "already exists; choose another --out, or pass --force".into(),
        Err(error) if error.kind() != io::ErrorKind::NotFound => format!("cannot be used: {error}"),
        _ => return Ok(()),
    };
    Err(ImportError::Usage(format!("{} {problem}", out.display())))
}

/// In an existing folder, replaces the files of an earlier import and those of the same name.
/// Everything else stays, above all a state.
pub fn write(out: &Path, files: &BTreeMap<String, String>) -> io::Result<()> {
    let out = std::path::absolute(out)?;
    let exists = out.is_dir();
    let beside = if exists { &out } else { out.parent().unwrap_or(&out) };
    fs::create_dir_all(beside)?;
    let stage = tempfile::Builder::new().prefix(".terraci-").tempdir_in(beside)?;

    // This comes first, so that the secrets are never there without it.
    let ignore = if files.contains_key(SECRETS_FILE) { covering_ignore_file(&out)? } else { None };
    let files = files.iter().map(|(name, text)| (name.as_str(), text.as_bytes()));
    let files: Vec<_> = ignore.iter().map(|text| (IGNORE_FILE, &text[..])).chain(files).collect();
    for (name, bytes) in &files {
        let mut options = fs::File::options();
        #[cfg(unix)]
        if *name == SECRETS_FILE {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        options.write(true).create_new(true).open(stage.path().join(name))?.write_all(bytes)?;
    }
    if !exists {
        return fs::rename(stage.path(), &out);
    }
    let mut stale: Vec<_> = fs::read_dir(&out)?.collect::<io::Result<_>>()?;
    stale.retain(|old| {
        files.iter().all(|(name, _)| old.file_name() != *name) && is_marked(&old.path())
    });
    files.iter().try_for_each(|(name, _)| fs::rename(stage.path().join(name), out.join(name)))?;
    stale.iter().try_for_each(|old| fs::remove_file(old.path()))
}

/// The new content of the ignore file, unless it already ends with the secrets file.
fn covering_ignore_file(out: &Path) -> io::Result<Option<Vec<u8>>> {
    let mut text = match fs::read(out.join(IGNORE_FILE)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    if String::from_utf8_lossy(&text).lines().last() == Some(SECRETS_FILE) {
        return Ok(None);
    }
    if text.last().is_some_and(|last| *last != b'\n') {
        text.push(b'\n');
    }
    writeln!(text, "{SECRETS_FILE}")?;
    Ok(Some(text))
}

fn is_marked(file: &Path) -> bool {
    let mut start = [0; MARK.len()];
    file.is_file()
        && fs::File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == MARK.as_bytes()
}
