//! Paths as text with `/`, which is how ids, Terraform and git all write them.

use std::path::Path;

/// As an array it is sought byte by byte, which is quicker than a search on parts this short.
const SLASH: [char; 1] = ['/'];

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || (cfg!(windows) && path.as_bytes().get(1) == Some(&b':'))
}

/// Without `.`, `..` and empty parts, as far as the text allows. Nothing left is `.`.
pub fn clean(path: &str) -> String {
    cleaned("", path)
}

/// The parts of `first` and then those of `second`.
fn cleaned(first: &str, second: &str) -> String {
    let mut clean = String::with_capacity(first.len() + second.len() + 1);
    let is_rooted = if first.is_empty() { second } else { first }.starts_with('/');
    if is_rooted {
        clean.push('/');
    }
    // No `..` can take away what lies before this.
    let mut floor = clean.len();
    for part in parts(first).chain(parts(second)) {
        if part == ".." && (is_rooted || clean.len() > floor) {
            clean.truncate(clean.rfind(SLASH).unwrap_or(0).max(floor));
            continue;
        }
        if clean.len() > usize::from(is_rooted) {
            clean.push('/');
        }
        clean.push_str(part);
        if part == ".." {
            floor = clean.len();
        }
    }
    if clean.is_empty() { ".".into() } else { clean }
}

pub fn parts(path: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    path.split(SLASH).filter(|part| !matches!(*part, "" | "."))
}

/// `path` as seen from `folder`, cleaned. An absolute `path` stays as it is.
pub fn join(folder: &str, path: &str) -> String {
    match folder {
        _ if is_absolute(path) => clean(path),
        "" => cleaned("/", path),
        _ => cleaned(folder, path),
    }
}

/// Like [`join`] for one plain name, and quicker.
pub fn child(folder: &str, name: &str) -> String {
    match folder {
        "." => name.to_string(),
        "/" => ["/", name].concat(),
        _ => [folder, "/", name].concat(),
    }
}

/// The folder that holds a clean path; `.` for a lone name.
pub fn parent(path: &str) -> &str {
    match path.rsplit_once(SLASH) {
        Some(("", _)) => "/",
        Some((folder, _)) => folder,
        None => ".",
    }
}

pub fn name(path: &str) -> &str {
    path.rsplit(SLASH).next().unwrap_or(path)
}

/// The folders with their last `/`, and the rest. Either may be empty.
pub fn split(path: &str) -> (&str, &str) {
    path.split_at(path.len() - name(path).len())
}

/// A clean relative path and each folder above it, ending with `.` or a run of `..`.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| {
        (!matches!(name(path), "." | ".." | "")).then(|| parent(path))
    })
}

/// The way from one clean path to another. Both are absolute, or `from` has no `..` in it.
pub fn relative(from: &str, to: &str) -> String {
    // Mostly `to` lies below `from`, which then need not be taken apart.
    let below = to.strip_prefix(from).filter(|rest| rest.starts_with('/'));
    let (from, to) = below.map_or((from, to), |rest| ("", rest));
    let shared = shared_parts(from, to);
    let up = std::iter::repeat_n("..", parts(from).count() - shared);
    let way: Vec<&str> = up.chain(parts(to).skip(shared)).collect();
    if way.is_empty() { ".".into() } else { way.join("/") }
}

pub fn shared_parts(a: &str, b: &str) -> usize {
    parts(a).zip(parts(b)).take_while(|(a, b)| a == b).count()
}

/// Whether it, or a folder on the way to it, has a name that starts with a dot.
pub fn is_hidden(path: &str) -> bool {
    path.split(SLASH).any(|part| part.starts_with('.') && part != "." && part != "..")
}

/// Whether a clean path is `folder` or lies below it.
pub fn is_within(path: &str, folder: &str) -> bool {
    match (folder, path.strip_prefix(folder)) {
        (".", _) => !is_absolute(path) && path != ".." && !path.starts_with("../"),
        ("/", rest) => rest.is_some(),
        (_, rest) => rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
    }
}

/// A path of this system as text with `/`.
pub fn from_native(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) {
        text.trim_start_matches(r"\\?\").replace('\\', "/")
    } else {
        text.into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_cleaned_and_related() {
        assert_eq!(join("a/b", "../../../c/./d/"), "../c/d");
        assert_eq!(join("a", "/x/../../y"), "/y");
        assert_eq!(join("../a", "../../b/../c"), "../../c");
        assert_eq!([clean("a/.."), clean("/a/../.."), clean("")], [".", "/", "."]);
        assert_eq!(relative("a/b", "a/c/d"), "../c/d");
        assert_eq!(relative("a", "../x"), "../../x");
        assert_eq!([relative("/a", "/a/b/c"), relative("a", "ab/c")], ["b/c", "../ab/c"]);
        assert_eq!(ancestors("a/b").collect::<Vec<_>>(), ["a/b", "a", "."]);
        assert_eq!(ancestors("../a").collect::<Vec<_>>(), ["../a", ".."]);
        assert!(
            is_within("dns/x", "dns") && !is_within("dns-legacy", "dns") && !is_within("../x", ".")
        );
    }
}
