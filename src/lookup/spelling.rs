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

/// A way to write a name, such as `{name}@{project}.com`.
#[derive(serde::Deserialize)]
#[serde(from = "String")]
pub struct NameForm {
    start: String,
    /// Each word, with the text behind it.
    words: Vec<(String, String)>,
}

impl From<String> for NameForm {
    fn from(form: String) -> NameForm {
        let mut pieces = form.split('{');
        let start = pieces.next().unwrap_or_default().into();
        let words = pieces.filter_map(|piece| piece.split_once('}'));
        NameForm { start, words: words.map(|(word, after)| (word.into(), after.into())).collect() }
    }
}

impl NameForm {
    /// Takes `text` apart into each word and its text.
    pub fn parts<'t>(&self, text: &'t str) -> Option<Vec<(&str, &'t str)>> {
        let ((last, end), others) = self.words.split_last()?;
        let mut rest = text.strip_prefix(&self.start)?.strip_suffix(end)?;
        let mut found = Vec::new();
        for (word, separator) in others {
            let (own, after) = rest.split_once(separator)?;
            found.push((word.as_str(), own));
            rest = after;
        }
        found.push((last, rest));
        Some(found)
    }
}

/// For people: `/${…}/queue/*`.
pub fn shown(name: &str) -> String {
    name.replace(HOLE, "${…}").replace(WILDCARD, "*")
}

#[cfg(test)]
mod tests {
    use super::NameForm;

    #[test]
    fn a_form_takes_apart_only_what_fits_it() {
        let arn = NameForm::from("arn:{}:ssm:{region}:parameter{name}".to_string());
        let parts = vec![("", "aws"), ("region", "eu-west-1"), ("name", "/db:url")];
        assert_eq!(arn.parts("arn:aws:ssm:eu-west-1:parameter/db:url"), Some(parts));
        assert_eq!(arn.parts("arn:aws:kms:eu-west-1:parameter/db"), None);

        let address = NameForm::from("{name}@{project}.com".to_string());
        assert_eq!(address.parts("ci@a.b.com"), Some(vec![("name", "ci"), ("project", "a.b")]));
        assert_eq!(address.parts("ci@a.org"), None);
    }
}
