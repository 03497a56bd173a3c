//! The literal text of a template, exactly as Terraform reads it: escapes, `~` and indentation.

use std::ops::Range;

use super::error::{Result, invalid};
use super::lexer::{Lexer, Observer};

pub struct Literals {
    /// The text before the first control, then the text after each.
    pub texts: Vec<String>,
    /// Nothing but controls was written, so that a lone `${x}` keeps its type.
    pub none_written: bool,
}

#[derive(Default)]
struct Outermost(Vec<Range<usize>>);

impl Observer for Outermost {
    fn literal(&mut self, range: Range<usize>, depth: usize) {
        if depth == 1 {
            self.0.push(range);
        }
    }
}

/// Of the quoted string or heredoc that starts at `start`.
pub fn literals(text: &str, start: usize) -> Result<Literals> {
    let mut lexer = Lexer::new(text.as_bytes(), start, Outermost::default());
    let (quoted, indented) = (lexer.rest().starts_with(b"\""), lexer.rest().starts_with(b"<<-"));
    lexer.construct()?;
    let ranges = lexer.observer.0;
    let pieces = ranges.iter().map(|range| {
        let written = &text[range.clone()];
        Ok(if quoted { vec![unescape(written, range.start)?] } else { lines(written) })
    });
    Ok(finish(text, &ranges, pieces.collect::<Result<_>>()?, indented))
}

pub fn bare_literals(text: &str) -> Result<Literals> {
    let mut lexer = Lexer::new(text.as_bytes(), 0, Outermost::default());
    lexer.bare_template()?;
    let ranges = lexer.observer.0;
    Ok(finish(
        text,
        &ranges,
        ranges.iter().map(|range| lines(&text[range.clone()])).collect(),
        false,
    ))
}

/// Outside quotes each line is a piece of its own, and `~` strips only the piece next to it.
fn lines(written: &str) -> Vec<String> {
    written.split_inclusive('\n').map(unescape_markers).collect()
}

fn finish(
    text: &str,
    ranges: &[Range<usize>],
    mut pieces: Vec<Vec<String>>,
    indented: bool,
) -> Literals {
    for (index, (range, pieces)) in ranges.iter().zip(&mut pieces).enumerate() {
        if index > 0
            && text[..range.start].ends_with("~}")
            && let Some(first) = pieces.first_mut()
        {
            *first = first.trim_start().to_string();
        }
        let strips_before = index + 1 < ranges.len() && text[range.end + 2..].starts_with('~');
        if strips_before && let Some(last) = pieces.last_mut() {
            last.truncate(last.trim_end().len());
        }
    }
    if indented {
        remove_indentation(&mut pieces);
    }
    Literals {
        texts: pieces.iter().map(|pieces| pieces.concat()).collect(),
        none_written: ranges.iter().all(Range::is_empty),
    }
}

/// Takes the shallowest line's indentation off each line. Blank lines stay as they are.
fn remove_indentation(literals: &mut [Vec<String>]) {
    let (mut least, mut starts_line, mut line_starts) = (usize::MAX, true, Vec::new());
    for (index, pieces) in literals.iter_mut().enumerate() {
        // A control stands before every literal but the first.
        if index > 0 && std::mem::take(&mut starts_line) {
            least = 0;
        }
        for piece in pieces {
            let ends_line = piece.ends_with('\n');
            if std::mem::replace(&mut starts_line, ends_line)
                && !(ends_line && piece.trim().is_empty())
            {
                least = least.min(piece.chars().take_while(|c| c.is_whitespace()).count());
                line_starts.push(piece);
            }
        }
    }
    for piece in line_starts {
        *piece = piece.chars().skip(least).collect();
    }
}

fn unescape_markers(written: &str) -> String {
    if written.contains('{') {
        written.replace("$${", "${").replace("%%{", "%{")
    } else {
        written.to_string()
    }
}

/// Decodes the inside of a quoted string, which starts at `offset` in its file.
pub fn unescape(written: &str, offset: usize) -> Result<String> {
    let (mut out, mut rest) = (String::new(), written);
    while let Some((before, escape)) = rest.split_once('\\') {
        out.push_str(&unescape_markers(before));
        let code = |length: usize| {
            let digits = escape
                .get(1..=length)
                .filter(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()))?;
            Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, length + 1))
        };
        let decoded = match escape.as_bytes().first() {
            Some(b'n') => Some(('\n', 1)),
            Some(b'r') => Some(('\r', 1)),
            Some(b't') => Some(('\t', 1)),
            Some(&same @ (b'"' | b'\\')) => Some((same as char, 1)),
            Some(b'u') => code(4),
            Some(b'U') => code(8),
            _ => None,
        };
        let at = offset + written.len() - escape.len() - 1;
        let (c, length) = decoded.ok_or_else(|| {
            invalid(at, "this is not an escape sequence", "write a backslash as \\\\")
        })?;
        out.push(c);
        rest = &escape[length..];
    }
    Ok(out + &unescape_markers(rest))
}
