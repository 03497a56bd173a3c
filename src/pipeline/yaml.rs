//! Writes YAML that means the same in YAML 1.1, which GitLab reads, and 1.2, which GitHub reads.
//! Unlike a serializer, it can write a document in pieces, whose sizes then simply add up.

use std::borrow::Cow;
use std::fmt::Write;

use crate::syntax::byte_set;

#[derive(Clone, Debug)]
pub enum Yaml {
    Bool(bool),
    Number(usize),
    Text(Cow<'static, str>),
    List(Vec<Yaml>),
    Map(Map),
    /// Written on one line.
    Inline(Box<Yaml>),
}

#[derive(Clone, Debug, Default)]
pub struct Map(Vec<(Cow<'static, str>, Yaml)>);

pub fn map() -> Map {
    Map::default()
}

pub fn list(items: impl IntoIterator<Item: Into<Yaml>>) -> Yaml {
    Yaml::List(items.into_iter().map(Into::into).collect())
}

pub fn inline(value: impl Into<Yaml>) -> Yaml {
    Yaml::Inline(Box::new(value.into()))
}

/// A setting of the configuration, as it was written there.
pub fn setting(value: impl serde::Serialize) -> Yaml {
    fn convert(value: serde_json::Value) -> Yaml {
        match value {
            serde_json::Value::String(text) => text.into(),
            serde_json::Value::Array(items) => list(items.into_iter().map(convert)),
            serde_json::Value::Object(entries) => {
                Yaml::Map(entries.into_iter().map(|(key, value)| (key, convert(value))).collect())
            }
            other => other.to_string().into(),
        }
    }
    convert(serde_json::to_value(value).unwrap_or_default())
}

impl Map {
    /// Sets a key, in its old place if it has one.
    pub fn with(mut self, key: impl Into<Cow<'static, str>>, value: impl Into<Yaml>) -> Map {
        let key = key.into();
        match self.0.iter_mut().find(|(known, _)| *known == key) {
            Some((_, old)) => *old = value.into(),
            None => self.0.push((key, value.into())),
        }
        self
    }

    pub fn maybe(self, key: &'static str, value: Option<impl Into<Yaml>>) -> Map {
        match value {
            Some(value) => self.with(key, value),
            None => self,
        }
    }

    /// Sets a key unless the value is an empty list or mapping.
    pub fn filled(self, key: &'static str, value: impl Into<Yaml>) -> Map {
        let value = value.into();
        if value.is_empty() { self } else { self.with(key, value) }
    }

    pub fn and(self, other: Map) -> Map {
        other.0.into_iter().fold(self, |map, (key, value)| map.with(key, value))
    }

    /// The entries as lines, each behind `indent` spaces.
    pub fn lines(&self, indent: usize) -> String {
        let mut out = String::new();
        self.append_lines(&mut out, indent);
        out
    }

    pub fn append_lines(&self, out: &mut String, indent: usize) {
        out.reserve(128 * self.0.len());
        self.write(out, indent, true);
    }

    fn write(&self, out: &mut String, indent: usize, indent_first: bool) {
        for (at, (key, value)) in self.0.iter().enumerate() {
            pad(out, if at > 0 || indent_first { indent } else { 0 });
            write_text(out, key);
            out.push(':');
            value.write(out, indent + 2);
        }
    }
}

impl Yaml {
    fn is_empty(&self) -> bool {
        matches!(self, Yaml::List(items) if items.is_empty())
            || matches!(self, Yaml::Map(entries) if entries.0.is_empty())
    }

    /// Writes what follows a `key:` or a `-`, through the end of its last line.
    fn write(&self, out: &mut String, indent: usize) {
        match self {
            Yaml::Map(entries) if !self.is_empty() => {
                out.push('\n');
                entries.write(out, indent, true);
            }
            Yaml::List(items) if !self.is_empty() => {
                out.push('\n');
                items.iter().for_each(|item| item.write_item(out, indent));
            }
            Yaml::Text(text) if fits_block(text) => {
                out.push_str(" |\n");
                for line in text.split_inclusive('\n') {
                    pad(out, if line == "\n" { 0 } else { indent });
                    out.push_str(line);
                }
            }
            _ => {
                out.push(' ');
                self.write_inline(out);
                out.push('\n');
            }
        }
    }

    fn write_item(&self, out: &mut String, indent: usize) {
        pad(out, indent);
        out.push('-');
        match self {
            Yaml::Map(entries) if !self.is_empty() => {
                out.push(' ');
                entries.write(out, indent + 2, false);
            }
            _ => self.write(out, indent + 2),
        }
    }

    fn write_inline(&self, out: &mut String) {
        match self {
            Yaml::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
            Yaml::Number(value) => out.push_str(&value.to_string()),
            Yaml::Text(text) => write_text(out, text),
            Yaml::Inline(value) => value.write_inline(out),
            Yaml::List(items) => {
                out.push('[');
                for (at, item) in items.iter().enumerate() {
                    out.push_str(if at > 0 { ", " } else { "" });
                    item.write_inline(out);
                }
                out.push(']');
            }
            Yaml::Map(entries) => {
                out.push('{');
                for (at, (key, value)) in entries.0.iter().enumerate() {
                    out.push_str(if at > 0 { ", " } else { "" });
                    write_text(out, key);
                    out.push_str(": ");
                    value.write_inline(out);
                }
                out.push('}');
            }
        }
    }
}

/// The line that opens a mapping under `key`.
pub fn heading(key: &str, indent: usize) -> String {
    let mut out = " ".repeat(indent);
    write_text(&mut out, key);
    out + ":\n"
}

fn pad(out: &mut String, indent: usize) {
    out.extend(std::iter::repeat_n(' ', indent));
}

fn write_text(out: &mut String, text: &str) {
    if is_plain(text) {
        out.push_str(text);
    } else if text.bytes().all(|c| matches!(c, b' '..=b'~') && !matches!(c, b'"' | b'\\')) {
        out.extend(["\"", text, "\""]);
    } else if text.contains(['"', '\\']) && !text.contains(needs_escape) {
        out.extend(["'", &text.replace('\'', "''"), "'"]);
    } else {
        out.push('"');
        for c in text.chars() {
            match c {
                '"' | '\\' => out.extend(['\\', c]),
                '\n' => out.push_str("\\n"),
                c if needs_escape(c) => _ = write!(out, "\\u{:04x}", u32::from(c)),
                c => out.push(c),
            }
        }
        out.push('"');
    }
}

/// Only what no parser takes for a number, date, boolean or null goes without quotes.
fn is_plain(text: &str) -> bool {
    const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    const HARMLESS: [bool; 256] =
        byte_set(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_/.@ ");
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.ends_with(' ')
        && text.bytes().all(|c| HARMLESS[usize::from(c)])
        && !KEYWORDS.iter().any(|keyword| text.eq_ignore_ascii_case(keyword))
}

/// What parsers refuse or take for a line break, and what would reorder the text on a screen.
fn needs_escape(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Whether a `|` block gives the text back unchanged.
fn fits_block(text: &str) -> bool {
    text.strip_suffix('\n').is_some_and(|body| {
        body.starts_with(|c: char| !c.is_whitespace())
            && !body.ends_with(char::is_whitespace)
            && !body.contains(|c| c != '\n' && needs_escape(c))
    })
}

impl From<bool> for Yaml {
    fn from(value: bool) -> Yaml {
        Yaml::Bool(value)
    }
}

impl From<&'static str> for Yaml {
    fn from(text: &'static str) -> Yaml {
        Yaml::Text(text.into())
    }
}

impl From<String> for Yaml {
    fn from(text: String) -> Yaml {
        Yaml::Text(text.into())
    }
}

impl From<&String> for Yaml {
    fn from(text: &String) -> Yaml {
        text.clone().into()
    }
}

impl From<Map> for Yaml {
    fn from(entries: Map) -> Yaml {
        Yaml::Map(entries)
    }
}

/// Of two equal keys, the later wins.
impl<K: AsRef<str>, V: Into<Yaml>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Map {
        entries
            .into_iter()
            .fold(map(), |map, (key, value)| map.with(key.as_ref().to_string(), value))
    }
}

#[cfg(test)]
mod tests {
    use super::{inline, list, map};

    #[test]
    fn any_text_is_read_back_as_it_was() {
        let pieces = [
            "a", "on", "No", "1", "0o7", "1e3", "~", " ", "\n", "\t", "\r", ": ", " #", "'", "\"",
            "\\", "-", "[", "}", ",", "é", "\u{85}", "\u{2028}", "\u{feff}", "\0", "😀", "&",
            "---",
        ];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..3000 {
            let count = random.usize(0..6);
            let text: String = (0..count).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let places = list([text.clone().into(), inline(map().with(text.clone(), &text))]);
            let written = map().with(text.clone(), places).lines(0);
            let read: serde_json::Value = serde_saphyr::from_str(&written).expect(&written);
            assert_eq!(read, serde_json::json!({ &text: [&text, { &text: &text }] }), "{written}");
        }
    }
}
