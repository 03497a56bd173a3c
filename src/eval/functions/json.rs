//! JSON, read with exact numbers and written byte for byte as Terraform writes it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::encoding::Decoded;
use super::{Result, invalid};
use crate::eval::limits::check_weight;
use crate::value::{Number, Text, Value};

/// The value is wholly known and has no marks.
pub fn encode(value: &Value) -> Result<String> {
    let mut out = String::new();
    write(value, &mut out)?;
    Ok(out)
}

fn write(value: &Value, out: &mut String) -> Result<()> {
    match value {
        Value::String(text) => write_string(text, out)?,
        Value::Number(number) if number.is_infinite() => {
            return Err(invalid("JSON cannot hold an infinity"));
        }
        Value::Seq(seq) => {
            out.push('[');
            for (at, item) in seq.items().iter().enumerate() {
                if at > 0 {
                    out.push(',');
                }
                write(item, out)?;
            }
            out.push(']');
        }
        Value::Dict(dict) => {
            out.push('{');
            for (at, (key, item)) in dict.entries().iter().enumerate() {
                if at > 0 {
                    out.push(',');
                }
                write_string(key, out)?;
                out.push(':');
                write(item, out)?;
            }
            out.push('}');
        }
        _ => out.push_str(&value.to_string()),
    }
    Ok(())
}

fn write_string(text: &str, out: &mut String) -> Result<()> {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\x08' => out.push_str("\\b"),
            '\x0c' => out.push_str("\\f"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            '\0'..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                out.push_str(&format!("\\u{:04x}", u32::from(c)));
                check_weight(out.len() as u64)?;
            }
            _ => out.push(c),
        }
    }
    out.push('"');
    Ok(())
}

/// serde_json checks the syntax. Its own tree would round numbers and hide repeated keys.
pub fn decode(text: &str) -> Result {
    serde_json::from_str::<serde::de::IgnoredAny>(text).map_err(malformed)?;
    Reader { rest: text, decoded: Decoded::default() }.value(0)
}

fn malformed(error: serde_json::Error) -> crate::eval::EvalError {
    invalid(format!("the text is not JSON: {error}"))
}

/// Walks text that is known to be valid.
struct Reader<'a> {
    rest: &'a str,
    decoded: Decoded,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, bracket: char) -> bool {
        let is_between = |byte: &u8| byte.is_ascii_whitespace() || matches!(byte, b',' | b':');
        self.take(self.rest.bytes().take_while(is_between).count());
        self.rest.strip_prefix(bracket).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (token, rest) = self.rest.split_at_checked(length).unwrap_or((self.rest, ""));
        self.rest = rest;
        token
    }

    fn value(&mut self, depth: u32) -> Result {
        if self.eat('[') {
            self.decoded.open(depth)?;
            let mut items = Vec::new();
            while !self.eat(']') {
                items.push(self.value(depth + 1)?);
            }
            return Ok(Value::tuple(items));
        }
        if self.eat('{') {
            self.decoded.open(depth)?;
            return self.object(depth + 1);
        }
        let scalar = if self.rest.starts_with('"') { self.string()? } else { self.word()? };
        self.decoded.add(scalar)
    }

    fn object(&mut self, depth: u32) -> Result {
        let mut entries: BTreeMap<Text, Value> = BTreeMap::new();
        while !self.eat('}') {
            let (Value::String(key), value) = (self.value(depth)?, self.value(depth)?) else {
                return Err(invalid("a key is not a string"));
            };
            if entries.insert(key, value.clone()).is_some_and(|earlier| earlier.ty() != value.ty())
            {
                return Err(invalid("a key is repeated with a value of another type"));
            }
        }
        Ok(Value::object(entries))
    }

    fn word(&mut self) -> Result {
        let end = self.rest.find([' ', '\t', '\r', '\n', ',', ']', '}']);
        Ok(match self.take(end.unwrap_or(self.rest.len())) {
            "null" => Value::NULL,
            "true" => true.into(),
            "false" => false.into(),
            number => Number::parse(number).ok_or_else(|| invalid("a number is too large"))?.into(),
        })
    }

    fn string(&mut self) -> Result {
        let first_stop = memchr::memchr2(b'"', b'\\', &self.rest.as_bytes()[1..]);
        if let Some(length) = first_stop.filter(|&at| self.rest.as_bytes()[at + 1] == b'"') {
            return Ok(Value::string(&self.take(length + 2)[1..length + 1]));
        }
        let mut escaped = true;
        let closing = self.rest.bytes().position(|byte| {
            let closes = byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            closes
        });
        let quoted = self.take(closing.map_or(self.rest.len(), |at| at + 1));
        let text: String = serde_json::from_str(quoted)
            .or_else(|_| serde_json::from_str(&without_lone_surrogates(quoted)))
            .map_err(malformed)?;
        Ok(Value::string(&text))
    }
}

/// Terraform reads half of a surrogate pair as the replacement character.
fn without_lone_surrogates(quoted: &str) -> std::borrow::Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.").expect("a valid pattern")
    });
    ESCAPE.replace_all(quoted, |found: &Captures| {
        if found.get(1).is_some() { "\u{fffd}" } else { &found[0] }.to_string()
    })
}
