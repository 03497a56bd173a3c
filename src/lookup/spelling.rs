//! Names with gaps, as plain strings so that they can be hashed and searched.

use crate::heuristics::{COMMON_NAME_PREFIXES, MIN_KNOWN_LETTERS, MIN_LETTERS_OF_A_SHAPE};

/// Stands for text that only a run knows.
pub const HOLE: char = '\0';
/// Stands for any text, as `*` does in a filter.
pub const WILDCARD: char = '\u{1}';
pub const GAPS: [char; 2] = [HOLE, WILDCARD];

/// Whether some filling of the gaps of `pattern` gives `text`.
pub fn fits(pattern: &str, text: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once(GAPS) else { return pattern == text };
    let (inner, suffix) = rest.rsplit_once(GAPS).unwrap_or(("", rest));
    let between = text.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix));
    let after_each = |between| {
        inner.split(GAPS).try_fold(between, |rest: &str, part| Some(rest.split_once(part)?.1))
    };
    between.and_then(after_each).is_some()
}

/// Whether a run could make the two equal.
pub fn could_be_equal(a: &str, b: &str) -> bool {
    let (Some((start_a, _)), Some((start_b, _))) = (a.split_once(GAPS), b.split_once(GAPS)) else {
        return fits(a, b) || fits(b, a);
    };
    let (end_a, end_b) = (a.rsplit(GAPS).next().unwrap_or(a), b.rsplit(GAPS).next().unwrap_or(b));
    (start_a.starts_with(start_b) || start_b.starts_with(start_a))
        && (end_a.ends_with(end_b) || end_b.ends_with(end_a))
}

fn letters(name: &str) -> usize {
    let own = COMMON_NAME_PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix));
    own.unwrap_or(name).chars().filter(|one| one.is_alphanumeric()).count()
}

/// Whether enough of a name is known to search for it.
pub fn is_telling(name: &str) -> bool {
    if name.contains(GAPS) { letters(name) >= MIN_LETTERS_OF_A_SHAPE } else { !name.is_empty() }
}

/// Whether `pattern` fits `name`, and so much of it that this is unlikely to be chance.
pub fn points_to(pattern: &str, name: &str) -> bool {
    let is_evidence = || {
        let known = letters(pattern);
        !name.contains(GAPS) && known >= MIN_KNOWN_LETTERS && known * 2 >= letters(name)
    };
    fits(pattern, name) && (!pattern.contains(HOLE) || is_evidence())
}

/// Takes `text` apart by a form such as `{name}@{project}.com`, into each word and its text.
pub fn parts<'f, 't>(form: &'f str, text: &'t str) -> Option<Vec<(&'f str, &'t str)>> {
    let (start, words) = form.split_once(['{'])?;
    let end = &words[words.rfind(['}'])? + 1..];
    let mut rest = text.strip_prefix(start)?.strip_suffix(end)?;
    let mut found = Vec::new();
    for piece in words[..words.len() - end.len()].split(['{']) {
        let (word, separator) = piece.split_once(['}'])?;
        let (own, after) =
            if separator.is_empty() { (rest, "") } else { rest.split_once(separator)? };
        found.push((word, own));
        rest = after;
    }
    Some(found)
}

/// For people: `/${…}/queue/*`.
pub fn shown(name: &str) -> String {
    name.replace(HOLE, "${…}").replace(WILDCARD, "*")
}
