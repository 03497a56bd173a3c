//! String functions on text with holes. Text that a hole could change is given up to the hole.

use super::Result;
use super::signature::Call;
use super::string::as_regexp;
use crate::eval::limits::{check_elements, check_weight};
use crate::value::{Known, Pattern, Piece, Type, Value};

/// Beyond this many bytes, working out how a needle may overlap a hole is not worth the time.
const LONGEST_NEEDLE: usize = 128;

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Front,
    Back,
}

impl End {
    pub fn strip<'a>(self, text: &'a str, affix: &str) -> Option<&'a str> {
        match self {
            End::Front => text.strip_prefix(affix),
            End::Back => text.strip_suffix(affix),
        }
    }

    fn text_of(self, pattern: &Pattern) -> &str {
        match self {
            End::Front => pattern.prefix(),
            End::Back => pattern.suffix(),
        }
    }

    /// What is left of `text` if an affix that begins in the hole beside it reaches furthest.
    fn strip_overlap<'a>(self, text: &'a str, affix: &str) -> &'a str {
        if affix.contains(text) {
            return "";
        }
        let overlaps = (0..=affix.len()).filter_map(|skipped| match self {
            End::Front => affix.get(skipped..),
            End::Back => affix.get(..affix.len() - skipped),
        });
        overlaps.filter_map(|overlap| self.strip(text, overlap)).next().unwrap_or(text)
    }
}

/// A `Param::Str`, known or not.
pub fn pattern(call: &Call, at: usize) -> Pattern {
    call.args[at].to_pattern().unwrap_or_else(|| Pattern::hole(call.cause()))
}

fn assemble(pieces: impl IntoIterator<Item = Piece>) -> Pattern {
    let mut pattern = Pattern::default();
    for piece in pieces {
        match piece {
            Piece::Text(text) => pattern.push_text(&text),
            Piece::Hole(cause) => pattern.push_hole(cause),
        }
    }
    pattern
}

/// For a change that treats each character of the first argument on its own.
pub fn map_text(call: &Call, change: fn(&str) -> String) -> Result {
    call.host.spend(call.args[0].weight() / 2)?;
    if let Some(text) = call.args[0].as_str() {
        return Ok(Value::string(&change(text)));
    }
    Ok(pattern(call, 0).map_texts(|_, text| change(text)).into_value())
}

/// Shortens the texts from one end, up to the first of which something is left.
pub fn cut(pattern: &Pattern, end: End, shorten: impl Fn(&str) -> &str) -> Pattern {
    let mut pieces = pattern.pieces().to_vec();
    let mut texts = pieces.iter_mut().filter_map(|piece| match piece {
        Piece::Text(text) => Some(text),
        Piece::Hole(_) => None,
    });
    while let Some(text) = if end == End::Front { texts.next() } else { texts.next_back() } {
        *text = shorten(text).into();
        if !text.is_empty() {
            break;
        }
    }
    assemble(pieces)
}

pub fn has_affix(call: &Call, end: End) -> Option<bool> {
    let (text, affix) = (pattern(call, 0), call.args[1].as_str()?);
    match end.text_of(&text) {
        edge if end.strip(edge, affix).is_some() => Some(true),
        edge if end.strip(affix, edge).is_some() => None,
        _ => Some(false),
    }
}

pub fn trim_affix(call: &Call, end: End) -> Value {
    let Some(affix) = call.args[1].as_str() else { return call.unknown() };
    let text = pattern(call, 0);
    match has_affix(call, end) {
        Some(true) => {
            let mut pieces = text.pieces().to_vec();
            let edge = if end == End::Front { pieces.first_mut() } else { pieces.last_mut() };
            if let Some(Piece::Text(edge)) = edge {
                *edge = end.strip(edge, affix).unwrap_or(edge).into();
            }
            assemble(pieces).into_value()
        }
        Some(false) => text.into_value(),
        None if affix.len() > LONGEST_NEEDLE => call.unknown(),
        None => cut(&text, end, |text| end.strip_overlap(text, affix)).into_value(),
    }
}

pub fn contains(call: &Call) -> Result {
    let found = |part: &str| pattern(call, 0).texts().any(|text| text.contains(part));
    Ok(call.verdict(call.args[1].as_str().is_some_and(found).then_some(true)))
}

/// The parts that lie wholly between separators, and whatever the holes make.
pub fn split(call: &Call) -> Result {
    let text = pattern(call, 1);
    let separator = call.args[0].as_str().filter(|separator| separator.chars().count() == 1);
    let Some(separator) = separator.filter(|_| text.texts().next().is_some()) else {
        return Ok(call.unknown());
    };
    let mut parts = Vec::new();
    for (at, piece) in text.pieces().iter().enumerate() {
        let Piece::Text(piece) = piece else { continue };
        let mut whole = piece.split(separator);
        if at > 0 {
            whole.next();
        }
        let count = whole.clone().count();
        check_elements((parts.len() + count) as u64)?;
        let before_hole = usize::from(at + 1 < text.pieces().len());
        parts.extend(whole.take(count.saturating_sub(before_hole)).map(Value::string));
    }
    parts.push(Value::partly_known(call.cause(), Type::String, Known::Nothing));
    Ok(call.partly(Known::Elements(parts)))
}

pub fn replace(call: &Call) -> Result {
    let plain =
        |needle: &&str| (1..=LONGEST_NEEDLE).contains(&needle.len()) && as_regexp(needle).is_none();
    let Some(needle) = call.args[1].as_str().filter(plain) else { return Ok(call.unknown()) };
    let (text, with) = (pattern(call, 0), pattern(call, 2));
    let (mut result, mut weight) = (Pattern::default(), 0);
    for (at, piece) in text.pieces().iter().enumerate() {
        match piece {
            Piece::Hole(cause) => result.push_hole(cause.clone()),
            Piece::Text(piece) => {
                call.host.spend((needle.len() * piece.len().min(LONGEST_NEEDLE)) as u64)?;
                let settled = settled_part(piece, needle, at > 0, at + 1 < text.pieces().len());
                for (count, between) in settled.split(needle).enumerate() {
                    if count > 0 {
                        weight += call.args[2].weight();
                        check_weight(weight)?;
                        result.append(&with);
                    }
                    result.push_text(between);
                }
            }
        }
    }
    Ok(result.into_value())
}

/// The longest part of `text` that no occurrence of `needle` can reach into from outside.
fn settled_part<'a>(text: &'a str, needle: &str, hole_before: bool, hole_after: bool) -> &'a str {
    let may_straddle = |cut: usize| {
        let (left, right) = text.as_bytes().split_at(cut);
        (1..needle.len()).map(|at| needle.as_bytes().split_at(at)).any(|(head, tail)| {
            (left.ends_with(head) || (hole_before && head.ends_with(left)))
                && (right.starts_with(tail) || (hole_after && tail.starts_with(right)))
        })
    };
    let is_safe = |cut: &usize| text.is_char_boundary(*cut) && !may_straddle(*cut);
    let start = (0..=text.len()).take(LONGEST_NEEDLE).find(is_safe);
    let end = (0..=text.len()).rev().take(LONGEST_NEEDLE).find(is_safe);
    start.zip(end).and_then(|(start, end)| text.get(start..end)).unwrap_or_default()
}
