//! Results go to stdout or a file, and everything else to stderr.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Failure, Outcome};
use crate::diagnostic::printable;
use crate::workspace::on_worker_threads;

/// For commands whose result is read by people or by scripts.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Writes a result to `file`, or to stdout without one.
pub fn emit(file: Option<&Path>, bytes: &[u8]) -> Outcome {
    match file {
        Some(file) => replace_files(&[(&through_links(file), bytes)]),
        None => {
            let mut stdout = io::stdout().lock();
            match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
                // A reader that has seen enough is no error, and must not hide the command's own verdict.
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                    Err(Failure::Failed(format!("cannot write to stdout: {error}")))
                }
                _ => Ok(()),
            }
        }
    }
}

/// The file that `-o` means. Renaming onto a link would replace the link and not its target.
pub fn through_links(file: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let mut file = file.to_path_buf();
    for _ in 0..MAX_LINKS {
        // A link to a pipe, such as /dev/stdout, has a target that cannot be opened by name.
        let is_special = fs::metadata(&file).is_ok_and(|found| !found.is_file());
        match fs::read_link(&file) {
            Ok(target) if !is_special => file = file.with_file_name("").join(target),
            _ => break,
        }
    }
    file
}

/// Writes all the files beside their places first and then renames them in order, so that a full
/// disk leaves the old ones whole. Creates missing folders.
pub fn replace_files(files: &[(&Path, &[u8])]) -> Outcome {
    let failed = |file: &Path, error: io::Error| {
        Failure::Failed(format!("cannot write {}: {error}", file.display()))
    };
    let write = |&(file, bytes): &(&Path, &[u8])| {
        // Renaming would replace a device or pipe, such as /dev/stdout, instead of writing to it.
        if fs::metadata(file).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            return fs::write(file, bytes).map(|()| None);
        }
        stage(file, bytes).map(Some)
    };
    let written: Vec<_> = on_worker_threads(|| files.par_iter().map(write).collect());
    let mut staged = Vec::new();
    for (&(file, _), result) in files.iter().zip(written) {
        staged.extend(result.map_err(|error| failed(file, error))?.map(|one| (file, one)));
    }
    staged.into_iter().try_for_each(|(file, temporary)| {
        temporary.persist(file).map_err(|error| failed(file, error.error))
    })
}

fn stage(file: &Path, bytes: &[u8]) -> io::Result<tempfile::TempPath> {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Unlike a plain temporary file, this one gets the usual permissions.
    let create = |path: &Path| fs::File::create_new(path);
    let mut temporary = tempfile::Builder::new().prefix(".terraci-").make_in(folder, create)?;
    if let Ok(old) = fs::metadata(file).map(|old| old.permissions()) {
        temporary.as_file().set_permissions(old)?;
    }
    temporary.as_file_mut().write_all(bytes)?;
    Ok(temporary.into_temp_path())
}

/// One message on stderr, with any terminal escape in it spelled out.
pub fn say(message: &str) {
    say_rendered(&format!("{}\n", printable(message)));
}

/// Text on stderr that its renderer has already made safe, and may have coloured.
pub fn say_rendered(text: &str) {
    // There is nowhere left to report a failure to.
    let _ = io::stderr().lock().write_all(text.as_bytes());
}

/// Colour is for terminals, and only without `NO_COLOR`.
pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    let refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    stream.is_terminal() && !refused && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}
