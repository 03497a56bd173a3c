//! Functions of RFC 3339 timestamps.

use std::sync::LazyLock;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use regex::{Captures, Regex};

use super::signature::Param::Str;
use super::signature::Returns::{Number, Text};
use super::signature::{Call, Function};
use super::{Result, invalid};
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    Function::new("formatdate", &[Str, Str], Text, format_date),
    Function::new("timeadd", &[Str, Str], Text, time_add),
    Function::new("timecmp", &[Str, Str], Number, |call| {
        let (a, b) = (Time::parse(call, 0)?, Time::parse(call, 1)?);
        let ahead = a.local.duration_since(b.local);
        Ok(Value::int(ahead.cmp(&SignedDuration::from_mins(a.offset - b.offset)) as i64))
    }),
];

struct Time {
    local: DateTime,
    /// In minutes east of UTC.
    offset: i64,
}

/// Loose enough for YAML's timestamps too.
static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"(?<year>\d{4})-(?<month>\d\d?)-(?<day>\d\d?)";
    let time = r"(?<hour>\d\d?):(?<minute>\d\d?):(?<second>\d\d?)(?:[.,](?<fraction>\d+))?";
    let zone = r"(?<zone>Z|(?<sign>[+-])(?<hours>\d\d):(?<minutes>\d\d))";
    Regex::new(&format!("(?-u)^{date}(?:(?<between>[Tt]| +){time}{zone}?)?$"))
        .expect("a valid pattern")
});

impl Time {
    fn parse(call: &Call, at: usize) -> Result<Time> {
        let text = call.text(at);
        call.host.spend(100 + text.len() as u64)?;
        let is_strict = |found: &Captures| {
            let two_digits = |name| found.name(name).is_some_and(|part| part.len() == 2);
            ["month", "day", "hour", "minute", "second"].into_iter().all(two_digits)
                && found.name("zone").is_some()
                && text.contains('T')
                && !text.contains(',')
        };
        let time = TIMESTAMP.captures(text).filter(is_strict).and_then(|it| Time::from_parts(&it));
        time.ok_or_else(|| invalid("a timestamp must look like 2031-03-09T04:05:06Z"))
    }

    fn from_parts(found: &Captures) -> Option<Time> {
        let text = |name: &str| found.name(name).map_or("0", |part| part.as_str());
        let part = |name: &str| text(name).parse::<i8>().ok();
        let nanoseconds = format!("{:0<9.9}", text("fraction")).parse().ok()?;
        let date = jiff::civil::Date::new(text("year").parse().ok()?, part("month")?, part("day")?);
        let time =
            jiff::civil::Time::new(part("hour")?, part("minute")?, part("second")?, nanoseconds);
        let (hours, minutes) = (i64::from(part("hours")?), i64::from(part("minutes")?));
        let sign = if text("sign") == "-" { -1 } else { 1 };
        let local = date.ok()?.to_datetime(time.ok()?);
        (hours < 24 && minutes < 60)
            .then_some(Time { local, offset: sign * (hours * 60 + minutes) })
    }

    fn offset_text(&self, separator: &str) -> String {
        let (sign, minutes) = (if self.offset < 0 { '-' } else { '+' }, self.offset.abs());
        format!("{sign}{:02}{separator}{:02}", minutes / 60, minutes % 60)
    }

    fn zone(&self) -> String {
        if self.offset == 0 { "Z".to_string() } else { self.offset_text(":") }
    }

    fn to_value(&self) -> Value {
        Value::string(&format!("{}{}", self.local.strftime("%Y-%m-%dT%H:%M:%S"), self.zone()))
    }

    /// What a run of one letter stands for in `formatdate`.
    fn field(&self, verb: &str) -> Option<String> {
        let directive = match verb {
            "YYYY" => "%Y",
            "YY" => return Some(format!("{:02}", self.local.year() % 100)),
            "MMMM" => "%B",
            "MMM" => "%b",
            "MM" => "%m",
            "M" => "%-m",
            "DD" => "%d",
            "D" => "%-d",
            "EEEE" => "%A",
            "EEE" => "%a",
            "hh" => "%H",
            "h" => "%-H",
            "HH" => "%I",
            "H" => "%-I",
            "AA" => "%p",
            "aa" => "%P",
            "mm" => "%M",
            "m" => "%-M",
            "ss" => "%S",
            "s" => "%-S",
            "ZZZZZ" => return Some(self.offset_text(":")),
            "ZZZ" if self.offset == 0 => "UTC",
            "ZZZZ" | "ZZZ" => return Some(self.offset_text("")),
            "Z" => return Some(self.zone()),
            _ => return None,
        };
        Some(self.local.strftime(directive).to_string())
    }
}

/// A YAML timestamp in RFC 3339 form. It has a zone after a `T`, and none after a space.
pub fn from_yaml(text: &str) -> Option<Value> {
    let found = TIMESTAMP.captures(text)?;
    let has_zone = found.name("zone").is_some();
    if has_zone != text.contains(['T', 't']) {
        return None;
    }
    Time::from_parts(&found).map(|it| it.to_value())
}

fn format_date(call: &Call) -> Result {
    let (mut rest, time) = (call.text(0), Time::parse(call, 1)?);
    call.host.spend(rest.len() as u64 * 2)?;
    let mut out = String::new();
    while let Some(c) = rest.chars().next() {
        rest = if let Some(after) = rest.strip_prefix("''") {
            out.push('\'');
            after
        } else if let Some(quoted) = rest.strip_prefix('\'') {
            copy_quoted(quoted, &mut out)?
        } else if c.is_ascii_alphabetic() {
            let after = rest.trim_start_matches(c);
            let field = time.field(&rest[..rest.len() - after.len()]).ok_or_else(|| {
                invalid(format!("this run of {c:?} is no date field; put plain text in 'quotes'"))
            })?;
            out.push_str(&field);
            after
        } else {
            out.push(c);
            &rest[c.len_utf8()..]
        };
    }
    Ok(Value::string(&out))
}

/// Copies text up to its closing quote, and returns what follows. Two quotes stand for one.
fn copy_quoted<'a>(mut rest: &'a str, out: &mut String) -> Result<&'a str> {
    loop {
        let (text, after) =
            rest.split_once('\'').ok_or_else(|| invalid("a quote is not closed"))?;
        out.push_str(text);
        let Some(more) = after.strip_prefix('\'') else { return Ok(after) };
        out.push('\'');
        rest = more;
    }
}

fn time_add(call: &Call) -> Result {
    let time = Time::parse(call, 0)?;
    call.host.spend(call.text(1).len() as u64 * 16)?;
    let nanoseconds = duration(call.text(1))
        .ok_or_else(|| invalid("a duration must look like 1h30m, in ns, us, ms, s, m or h"))?;
    let local = time.local.checked_add(SignedDuration::from_nanos(nanoseconds));
    Ok(match local {
        Ok(local) => Time { local, ..time }.to_value(),
        Err(_) => call.unknown_because(call.own_cause("gives a time after the year 9999")),
    })
}

/// In nanoseconds.
fn duration(text: &str) -> Option<i64> {
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total = 0_i64;
    loop {
        let (amount, after) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let unit: i64 = match unit {
            "ns" => 1,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
            "ms" => 1_000_000,
            "s" => 1_000_000_000,
            "m" => 60_000_000_000,
            "h" => 3_600_000_000_000,
            _ => return None,
        };
        let exact = crate::value::Number::parse(amount)?.times(&unit.into())?.to_ratio()?;
        total = total.checked_add(exact.to_integer().try_into().ok()?)?;
        if after.is_empty() {
            return Some(if text.starts_with('-') { -total } else { total });
        }
        rest = after;
    }
}
