//! Steps over brackets, strings, heredocs and comments without building anything.

use std::ops::Range;

use memchr::{memchr, memchr3, memmem};
use wide::u8x16;

use super::error::{CORRECT_IT, Result, invalid, limit};

/// How deeply blocks, brackets and templates may nest. hcl-edit allows no more.
pub const MAX_NESTING: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Nested {
    /// `( )`, `[ ]` or `{ }`.
    Brackets,
    /// `${ }` or `%{ }`.
    Control,
    Quoted,
    Heredoc,
}

/// Hears of each construct when it ends, so of inner ones first.
pub trait Observer {
    fn comment(&mut self, _range: Range<usize>) {}
    /// The text between a template's controls, even if empty. `depth` is 1 in the outermost one.
    fn literal(&mut self, _range: Range<usize>, _depth: usize) {}
    fn nested(&mut self, _kind: Nested, _range: Range<usize>) {}
}

impl Observer for () {}

pub struct Lexer<'a, O = ()> {
    bytes: &'a [u8],
    pub at: usize,
    depth: usize,
    pub deepest: usize,
    pub has_met_comment: bool,
    pub observer: O,
}

pub const fn byte_set(members: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    let mut index = 0;
    while index < members.len() {
        set[members[index] as usize] = true;
        index += 1;
    }
    set
}

const STOPS_IN_BRACKETS: &[u8] = b"\"#/<()[]{}";
const STOPS_ON_A_LINE: &[u8] = b"\"#/<()[]{}\n";
const STOPS_IN_QUOTES: &[u8] = b"\"\\$%\n";

pub fn is_name_byte(byte: u8) -> bool {
    const IN_NAMES: [bool; 256] =
        byte_set(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    IN_NAMES[byte as usize] | !byte.is_ascii()
}

impl<'a, O: Observer> Lexer<'a, O> {
    /// Reads `bytes` from `at` to their end.
    pub fn new(bytes: &'a [u8], at: usize, observer: O) -> Self {
        Lexer { bytes, at, depth: 0, deepest: 0, has_met_comment: false, observer }
    }

    pub fn peek(&self) -> Option<u8> {
        self.bytes.get(self.at).copied()
    }

    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    /// Moves to the next byte that is in `stops`, or to the end.
    #[inline(always)]
    fn seek(&mut self, stops: &[u8]) -> Option<u8> {
        while let Some(&chunk) = self.rest().first_chunk() {
            let equal =
                stops.iter().map(|&stop| u8x16::from_array(chunk).simd_eq(u8x16::splat(stop)));
            let found = equal.fold(u8x16::ZERO, |all, one| all | one).to_bitmask();
            if found != 0 {
                self.at += found.trailing_zeros() as usize;
                return self.peek();
            }
            self.at += chunk.len();
        }
        let is_other = |byte: &&u8| stops.iter().all(|stop| stop != *byte);
        self.at += self.rest().iter().take_while(is_other).count();
        self.peek()
    }

    pub fn name(&mut self) -> Range<usize> {
        let start = self.at;
        if self.peek().is_some_and(|byte| !byte.is_ascii_digit() && byte != b'-') {
            self.at += self.rest().iter().take_while(|&&byte| is_name_byte(byte)).count();
        }
        start..self.at
    }

    /// Steps over blanks and comments, and over line breaks too if asked.
    #[inline]
    pub fn blanks(&mut self, line_breaks: bool) -> Result<()> {
        loop {
            let is_blank = |byte: &&u8| **byte == b' ' || (line_breaks && **byte == b'\n');
            self.at += self.rest().iter().take_while(is_blank).count();
            match self.rest() {
                [b'\t', ..] | [b'\r', b'\n', ..] => self.at += 1,
                [b'#', ..] | [b'/', b'/' | b'*', ..] => self.comment()?,
                _ => return Ok(()),
            }
        }
    }

    fn comment(&mut self) -> Result<()> {
        let (start, rest) = (self.at, self.rest());
        self.at += match rest.strip_prefix(b"/*") {
            Some(inside) => {
                4 + memmem::find(inside, b"*/").ok_or_else(|| unclosed(start, "comment", "*/"))?
            }
            None => memchr(b'\n', rest).unwrap_or(rest.len()),
        };
        self.has_met_comment = true;
        self.observer.comment(start..self.at);
        Ok(())
    }

    /// Steps over an attribute's expression, up to a line break or a closing bracket that is not
    /// its own. Returns where it ends, less the blanks and comments behind it.
    pub fn expression(&mut self) -> Result<usize> {
        let mut end = self.at;
        loop {
            let from = self.at;
            let stop = self.seek(STOPS_ON_A_LINE);
            let passed = self.bytes[from..self.at].trim_ascii_end().len();
            if passed > 0 {
                end = from + passed;
            }
            match (stop, self.rest()) {
                (None | Some(b'\n' | b')' | b']' | b'}'), _) => return Ok(end),
                (_, [b'#', ..] | [b'/', b'/' | b'*', ..]) => self.comment()?,
                _ => {
                    self.construct()?;
                    end = self.at;
                }
            }
        }
    }

    /// Steps over whatever starts here: a bracket, string, heredoc or comment, or else one byte.
    pub fn construct(&mut self) -> Result<()> {
        match self.rest() {
            [b'"', ..] => self.nest(Nested::Quoted, Self::quoted),
            [b'(', ..] => self.nest(Nested::Brackets, |lexer| lexer.until(1, b')')),
            [b'[', ..] => self.nest(Nested::Brackets, |lexer| lexer.until(1, b']')),
            [b'{', ..] => self.nest(Nested::Brackets, |lexer| lexer.until(1, b'}')),
            [b'#', ..] | [b'/', b'/' | b'*', ..] => self.comment(),
            [b'<', b'<', ..] => self.nest(Nested::Heredoc, Self::heredoc),
            _ => {
                self.at += 1;
                Ok(())
            }
        }
    }

    fn nest(&mut self, kind: Nested, inside: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = self.at;
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        if self.depth > MAX_NESTING {
            return Err(too_deep(start));
        }
        inside(self)?;
        self.depth -= 1;
        self.observer.nested(kind, start..self.at);
        Ok(())
    }

    fn until(&mut self, opener_length: usize, closer: u8) -> Result<()> {
        let start = self.at;
        self.at += opener_length;
        loop {
            match self.seek(STOPS_IN_BRACKETS) {
                Some(byte) if byte == closer => break,
                Some(other @ (b')' | b']' | b'}')) => {
                    let message =
                        format!("found `{}` where `{}` is needed", other as char, closer as char);
                    return Err(invalid(
                        self.at,
                        message,
                        "close the brackets in the order they were opened",
                    ));
                }
                Some(b'"') => self.nest(Nested::Quoted, Self::quoted)?,
                Some(_) => self.construct()?,
                None => return Err(unclosed(start, "bracket", &(closer as char).to_string())),
            }
        }
        self.at += 1;
        Ok(())
    }

    /// At a `$` or `%` in a template: steps over it, or over the control that it starts.
    fn marker(&mut self, literal_start: &mut usize) -> Result<()> {
        match self.rest() {
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => self.at += 3,
            [_, b'{', ..] => {
                self.observer.literal(*literal_start..self.at, self.depth);
                self.nest(Nested::Control, |lexer| lexer.until(2, b'}'))?;
                *literal_start = self.at;
            }
            _ => self.at += 1,
        }
        Ok(())
    }

    /// In a string: moves to the next byte that may be more than text.
    #[inline(always)]
    pub fn plain_text(&mut self) -> Option<u8> {
        self.seek(STOPS_IN_QUOTES)
    }

    fn quoted(&mut self) -> Result<()> {
        let start = self.at;
        self.at += 1;
        let mut literal_start = self.at;
        loop {
            match self.plain_text() {
                Some(b'"') => break,
                Some(b'\\') if self.rest().get(1).is_some_and(|&next| next != b'\n') => {
                    self.at += 2
                }
                Some(b'$' | b'%') => self.marker(&mut literal_start)?,
                _ => return Err(unclosed(start, "string", "\"")),
            }
        }
        self.observer.literal(literal_start..self.at, self.depth);
        self.at += 1;
        Ok(())
    }

    fn heredoc(&mut self) -> Result<()> {
        let start = self.at;
        if self.rest().starts_with(b"<<<<<<<") {
            return Err(conflict_marker(start));
        }
        self.at += if self.rest().starts_with(b"<<-") { 3 } else { 2 };
        let marker = &self.bytes[self.name()];
        self.at += match self.rest() {
            [b'\n', ..] if !marker.is_empty() => 1,
            [b'\r', b'\n', ..] if !marker.is_empty() => 2,
            _ => {
                return Err(invalid(
                    start,
                    "a heredoc starts with `<<NAME` and a line break",
                    CORRECT_IT,
                ));
            }
        };
        let mut literal_start = self.at;
        while self.at < self.bytes.len() {
            let rest = self.rest();
            let line = &rest[..memchr(b'\n', rest).unwrap_or(rest.len())];
            if is_end_of_heredoc(line, marker) {
                self.observer.literal(literal_start..self.at, self.depth);
                self.at += line.trim_ascii_end().len();
                return Ok(());
            }
            self.template_line(&mut literal_start)?;
        }
        Err(unclosed(start, "heredoc", &String::from_utf8_lossy(marker)))
    }

    fn template_line(&mut self, literal_start: &mut usize) -> Result<()> {
        while let Some(offset) = memchr3(b'\n', b'$', b'%', self.rest()) {
            self.at += offset;
            if self.peek() == Some(b'\n') {
                self.at += 1;
                return Ok(());
            }
            self.marker(literal_start)?;
        }
        self.at = self.bytes.len();
        Ok(())
    }

    /// Steps over the rest of the input as template text, such as a template file's.
    pub fn bare_template(&mut self) -> Result<()> {
        self.depth += 1;
        let mut literal_start = self.at;
        while self.at < self.bytes.len() {
            self.template_line(&mut literal_start)?;
        }
        self.observer.literal(literal_start..self.at, self.depth);
        self.depth -= 1;
        Ok(())
    }

    /// Steps over the rest of the input, whatever it holds.
    pub fn everything(&mut self) -> Result<()> {
        while self.seek(STOPS_IN_BRACKETS).is_some() {
            self.construct()?;
        }
        Ok(())
    }
}

/// Terraform allows any Unicode space around the marker, such as a pasted no-break space.
fn is_end_of_heredoc(line: &[u8], marker: &[u8]) -> bool {
    str::from_utf8(line).is_ok_and(|line| line.trim().as_bytes() == marker)
}

#[cold]
fn unclosed(at: usize, what: &str, closer: &str) -> Box<super::SyntaxError> {
    invalid(at, format!("this {what} is never closed with `{closer}`"), "add the missing end")
}

pub fn too_deep(at: usize) -> Box<super::SyntaxError> {
    limit(at, format!("this nests more than {MAX_NESTING} levels deep"))
}

pub fn conflict_marker(at: usize) -> Box<super::SyntaxError> {
    invalid(
        at,
        "a merge conflict marker was left in the file",
        "resolve the conflict and remove the markers",
    )
}
