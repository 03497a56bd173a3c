//! `format` and `formatlist`.

use super::alternatives::{possible_elements, product};
use super::signature::Param::{Nullable, Str};
use super::signature::Returns::{Text, TextList};
use super::signature::{Call, Function, loosened};
use super::string::graphemes;
use super::{Result, format_number, invalid, json};
use crate::eval::limits::check_weight;
use crate::value::{Known, MAX_OPTIONS, Pattern, Type, Value, convert};

pub const FUNCTIONS: &[Function] = &[
    Function::new("format", &[Str], Text, |call| format(call, &call.args[1..]))
        .variadic(Nullable)
        .takes_unknowns(),
    Function::new("formatlist", &[Str], TextList, format_list).variadic(Nullable).takes_unknowns(),
];

/// One `%...` of a format string.
#[derive(Default)]
pub struct Verb<'a> {
    flags: &'a str,
    pub width: usize,
    pub precision: Option<usize>,
    /// Counted from 1.
    argument: Option<usize>,
    pub letter: char,
}

impl<'a> Verb<'a> {
    pub fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    /// Reads what follows a `%`, and returns the text after it too.
    fn parse(text: &'a str) -> Option<(Verb<'a>, &'a str)> {
        let rest = text.trim_start_matches(['0', '#', '-', '+', ' ']);
        let mut verb = Verb { flags: &text[..text.len() - rest.len()], ..Verb::default() };
        let (width, mut rest) = leading_number(rest);
        verb.width = width;
        if let Some(after) = rest.strip_prefix('.') {
            let (precision, after) = leading_number(after);
            (verb.precision, rest) = (Some(precision), after);
        }
        if let Some(after) = rest.strip_prefix('[') {
            if !after.starts_with(|c| matches!(c, '1'..='9')) {
                return None;
            }
            let (argument, after) = leading_number(after);
            (verb.argument, rest) = (Some(argument), after.strip_prefix(']')?);
        }
        verb.letter = rest.chars().next().filter(char::is_ascii_alphabetic)?;
        Some((verb, &rest[1..]))
    }
}

fn leading_number(text: &str) -> (usize, &str) {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &text[..text.len() - rest.len()];
    (if digits.is_empty() { 0 } else { digits.parse().unwrap_or(usize::MAX) }, rest)
}

fn format(call: &Call, values: &[Value]) -> Result {
    let Some(mut rest) = call.args[0].as_str() else {
        return Ok(Pattern::hole(call.cause()).into_value());
    };
    let (mut out, mut weight) = (Pattern::default(), rest.len() as u64);
    let (mut last_used, mut highest_used) = (0, 0);
    while let Some((text, after)) = rest.split_once('%') {
        out.push_text(text);
        if let Some(after) = after.strip_prefix('%') {
            out.push_text("%");
            rest = after;
            continue;
        }
        let (verb, after) = Verb::parse(after)
            .ok_or_else(|| invalid("a % is not followed by a verb; write %% for a percent sign"))?;
        last_used = verb.argument.unwrap_or(last_used + 1);
        highest_used = highest_used.max(last_used);
        let value = values.get(last_used - 1).ok_or_else(|| {
            invalid(format!("the format needs {last_used} values, but got {}", values.len()))
        })?;
        weight = weight.saturating_add(value.weight()).saturating_add(verb.width as u64);
        check_weight(weight)?;
        match value.first_cause() {
            None => {
                let text = known(call, &verb, value)?;
                weight = weight.saturating_add((text.len() as u64).saturating_sub(value.weight()));
                out.push_text(&text);
            }
            Some(cause) => match value.to_pattern() {
                Some(pattern) if is_verbatim(&verb) => out.append(&pattern),
                _ => out.push_hole(cause.clone()),
            },
        }
        rest = after;
    }
    if highest_used < values.len() {
        return Err(invalid(format!(
            "the format uses {highest_used} values, but got {}",
            values.len()
        )));
    }
    out.push_text(rest);
    Ok(out.into_value())
}

/// Whether the verb writes a string just as it is.
fn is_verbatim(verb: &Verb) -> bool {
    matches!(verb.letter, 's' | 'v')
        && !verb.has('#')
        && verb.width == 0
        && verb.precision.is_none()
}

fn known(call: &Call, verb: &Verb, value: &Value) -> Result<String> {
    let letter = verb.letter;
    let wanted = match letter {
        'v' => Type::Any,
        't' => Type::Bool,
        's' | 'q' => Type::String,
        'b' | 'd' | 'o' | 'x' | 'X' | 'e' | 'E' | 'f' | 'g' | 'G' => Type::Number,
        _ => return Err(invalid(format!("there is no verb %{letter}"))),
    };
    let value = convert(value, &wanted).map_err(|error| invalid(format!("%{letter}: {error}")))?;
    let text = match (letter, &value) {
        ('v', Value::String(text)) if !verb.has('#') => text.to_string(),
        ('v', Value::Number(number)) if !verb.has('#') => format_number::shortest(number),
        ('v', _) => json::encode(&value)?,
        (_, Value::Bool(flag)) => return Ok(flag.to_string()),
        (_, Value::Number(number)) => return format_number::format(call, verb, number),
        (_, Value::String(text)) => {
            let text = match verb.precision {
                Some(most @ 1..) => graphemes(call, text)?.take(most).collect(),
                _ => text.to_string(),
            };
            if letter == 'q' { json::encode(&Value::string(&text))? } else { text }
        }
        _ => return Err(invalid(format!("%{letter} cannot format null"))),
    };
    if verb.width == 0 {
        return Ok(text);
    }
    let missing = verb.width.saturating_sub(graphemes(call, &text)?.count());
    let padding = if verb.has('0') { "0" } else { " " }.repeat(missing);
    Ok(if verb.has('-') { text + &padding } else { padding + &text })
}

fn format_list(call: &Call) -> Result {
    let values: Vec<Value> = call.args[1..].iter().map(loosened).collect();
    let mut lengths = values.iter().filter_map(Value::as_items).map(<[Value]>::len);
    let length = lengths.next();
    if lengths.any(|other| Some(other) != length) {
        return Err(invalid("the lists must have the same length"));
    }
    let is_open = |value: &Value| value.as_unknown().is_some_and(|it| !it.ty.is_primitive());
    let mut weight = 0;
    let mut format_row = |row: Vec<Value>| {
        let text = format(call, &row)?;
        call.host.spend(call.args[0].weight() / 16 + row.len() as u64)?;
        weight += text.weight();
        check_weight(weight).map(|()| text)
    };
    // An unknown that may be a list gives any one of its elements, or else itself.
    let cell = |value: &Value, at: usize| match (value.as_items(), value.as_unknown()) {
        (Some(items), _) => items[at].clone(),
        (_, Some(unknown)) if is_open(value) => unknown.derived(Type::Any),
        _ => value.clone(),
    };
    if length.is_some() || !values.iter().any(is_open) {
        let rows = (0..length.unwrap_or(1)).map(|at| values.iter().map(|v| cell(v, at)).collect());
        return Ok(Value::list(Type::String, rows.map(format_row).collect::<Result<_>>()?));
    }
    let cells_of = |value: &Value| match value.as_unknown().map(|unknown| &unknown.known) {
        Some(Known::Elements(_)) => possible_elements(value),
        _ => vec![cell(value, 0)],
    };
    let cells: Vec<Vec<Value>> = values.iter().map(cells_of).collect();
    if cells.iter().fold(1_usize, |count, cells| count.saturating_mul(cells.len())) > MAX_OPTIONS {
        return Ok(call.unknown());
    }
    let mut texts = Vec::new();
    for row in product(cells.iter().map(Vec::as_slice).collect()) {
        match format_row(row) {
            Err(error) if error.is_invalid() => {}
            text => texts.push(text?),
        }
    }
    Ok(call.partly(Known::Elements(texts)))
}
