//! Names for resources, variables and files.

use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::import::configure::Configured;
use crate::import::schema::{member, text};
use crate::value::Value;

const MAX_LENGTH: usize = 60;
/// The importer's own files, and the one that Terraform would merge instead of load.
const TAKEN_FILES: [&str; 6] =
    ["backend", "imports", "override", "providers", "variables", "versions"];

/// What people call the object: its `Name` tag, the name in its configuration, or a short
/// description.
pub fn given(object: &Configured) -> Option<String> {
    let Configured { found, config, .. } = object;
    let is_public = |name: &str| found.kind.block.fields.get(name).is_some_and(|f| !f.sensitive);
    let public = |name: &str| if is_public(name) { member(config, name) } else { None };
    let entries = || config.as_entries().into_iter().flatten().filter(|(name, _)| is_public(name));

    let tag = public("tags").and_then(|tags| text(tags, "Name").or(text(tags, "name")));
    let own = ["name", "display_name"].map(|name| public(name).and_then(Value::as_str));
    let metadata = public("metadata").and_then(|one| text(one.as_items()?.first()?, "name"));
    let manifest = entries().find_map(|(_, document)| text(member(document, "metadata")?, "name"));
    // `function_name` of a function, `bucket` of a bucket.
    let noun = noun(&found.kind.name).rsplit('_').next().unwrap_or_default();
    let named = entries().find(|(name, _)| name.strip_suffix("_name").unwrap_or(name) == noun);
    let named = named.and_then(|(_, value)| value.as_str()).filter(|text| !text.starts_with('{'));
    let [identifier, description] = ["identifier", "description"]
        .map(|name| public(name)?.as_str().filter(|text| text.len() <= MAX_LENGTH / 2));
    let candidates = [tag, own[0], own[1], metadata, manifest, named, identifier, description];
    candidates.into_iter().flatten().map(words).find(|name| !name.is_empty())
}

/// A type without its provider and version: `config_map` for `kubernetes_config_map_v1`.
pub fn noun(kind: &str) -> &str {
    let rest = kind.split_once('_').map_or(kind, |(_, rest)| rest);
    match rest.rsplit_once("_v") {
        Some((stem, version)) if version.starts_with(|c: char| c.is_ascii_digit()) => stem,
        _ => rest,
    }
}

/// The part of an id that differs from object to object.
pub fn from_id(id: &str) -> String {
    let is_address = id.starts_with("arn:") || id.starts_with('/') || id.contains("://");
    let separator = if id.contains('/') { '/' } else { ':' };
    words(id.rsplit(separator).find(|last| is_address && !last.is_empty()).unwrap_or(id))
}

/// Lower-case ASCII words joined by `_`. May be empty.
pub fn words(text: &str) -> String {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in text.nfd().filter(|c| !is_combining_mark(*c)) {
        if previous.is_ascii_lowercase() && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    let joined = Vec::from_iter(spaced.split_whitespace()).join("_");
    joined[..joined.len().min(MAX_LENGTH)].trim_end_matches('_').to_string()
}

/// `words` as an identifier, which cannot be empty or start with a digit.
pub fn identifier(words: &str, kind: &str) -> String {
    match words.chars().next() {
        None => "this".into(),
        Some('0'..='9') => format!("{}_{words}", noun(kind).rsplit('_').next().unwrap_or_default()),
        Some(_) => words.into(),
    }
}

/// `wanted`, numbered if it is taken.
pub fn unique(wanted: &str, taken: &mut BTreeSet<String>) -> String {
    let mut name = wanted.to_string();
    for number in 2.. {
        if taken.insert(name.clone()) {
            break;
        }
        name = format!("{wanted}_{number}");
    }
    name
}

/// Types that start with the same word share a file.
pub fn file(kind: &str) -> String {
    let noun = words(noun(kind));
    match noun.split('_').next() {
        Some(group) if !group.is_empty() && !TAKEN_FILES.contains(&group) => format!("{group}.tf"),
        _ => "main.tf".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_gives_a_plain_identifier() {
        assert_eq!(words("Café / myApp-2 ${x}"), "cafe_my_app_2_x");
        assert_eq!(identifier(&words("日本"), "aws_vpc"), "this");
        assert_eq!(identifier(&from_id("arn:aws:kms:::key/12-ab"), "aws_kms_key"), "key_12_ab");
    }

    #[test]
    fn no_type_can_take_a_file_that_has_another_meaning() {
        assert_eq!(file("aws_iam_role"), "iam.tf");
        assert_eq!(file("google_backend_service"), "main.tf");
        assert_eq!(file("x_../../etc"), "etc.tf");
    }
}
