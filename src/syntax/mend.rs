//! Rewrites an expression that Terraform accepts into one that hcl-edit accepts too.
//!
//! The result has the same length, so spans stay true, and lowering reads every literal back from
//! the original. Comments and needless line breaks become blanks, template text and numbers become
//! filler, heredocs become quoted strings, and objects become tuples of keys and values, which
//! lets a key repeat and avoids hcl-edit's quadratic check for that.

use std::ops::Range;

use super::error::{CORRECT_IT, Result, invalid};
use super::lexer::{Lexer, Nested, Observer, byte_set, is_name_byte};
use super::{SyntaxError, template};

pub struct Mended {
    pub text: String,
    /// Inner ones first.
    pub nested: Vec<(Nested, Range<usize>)>,
    /// The most levels with operators that lie one inside the other.
    pub operator_depth: usize,
}

pub struct Mender<'a> {
    source: &'a str,
    out: Vec<u8>,
    /// `out` with each finished construct filled in, which leaves one level's own text.
    level: Vec<u8>,
    nested: Vec<(Nested, Range<usize>)>,
    /// The start and operator depth of each construct that is in no finished one.
    depths: Vec<(usize, usize)>,
    literals: Vec<Range<usize>>,
    error: Option<Box<SyntaxError>>,
}

const FILLER: u8 = b'x';
const OPERATORS: [bool; 256] = byte_set(b"+-*/%<>=!&|");

pub fn mend<'a>(
    source: &'a str,
    lex: fn(&mut Lexer<'a, Mender<'a>>) -> Result<()>,
) -> Result<Mended> {
    let bytes = source.as_bytes();
    let mender = Mender {
        source,
        out: bytes.to_vec(),
        level: bytes.to_vec(),
        nested: Vec::new(),
        depths: Vec::new(),
        literals: Vec::new(),
        error: None,
    };
    let mut lexer = Lexer::new(bytes, 0, mender);
    lex(&mut lexer)?;
    let mut mender = lexer.observer;
    mender.numbers(0..bytes.len());
    let operator_depth = mender.operator_depth(0..bytes.len());
    match mender.error {
        Some(error) => Err(error),
        None => {
            let text = String::from_utf8_lossy(&mender.out).into_owned();
            Ok(Mended { text, nested: mender.nested, operator_depth })
        }
    }
}

impl Observer for Mender<'_> {
    fn comment(&mut self, range: Range<usize>) {
        self.fill(range, b' ');
    }

    fn literal(&mut self, range: Range<usize>, _depth: usize) {
        self.fill(range.clone(), FILLER);
        self.literals.push(range);
    }

    fn nested(&mut self, kind: Nested, range: Range<usize>) {
        let own_literals =
            self.literals.split_off(self.literals.partition_point(|one| one.start <= range.start));
        match kind {
            Nested::Quoted => self.check_escapes(&own_literals),
            Nested::Heredoc => {
                let (first, last) = (own_literals.first(), own_literals.last());
                self.fill(range.start..first.map_or(range.end, |first| first.start), FILLER);
                self.fill(last.map_or(range.end, |last| last.end)..range.end, FILLER);
                (self.out[range.start], self.out[range.end - 1]) = (b'"', b'"');
            }
            Nested::Brackets | Nested::Control => {
                if self.level[range.start] == b'{'
                    && !starts_with_for(&self.level[range.start + 1..range.end])
                {
                    self.object_to_tuple(range.clone());
                }
                self.numbers(range.clone());
                for at in range.clone().filter(|&at| matches!(self.level[at], b'\n' | b'\r')) {
                    if self.out[at] != b',' {
                        self.out[at] = b' ';
                    }
                }
            }
        }
        let depth = self.operator_depth(range.clone());
        self.depths.push((range.start, depth));
        self.level[range.clone()].fill(b'"');
        self.nested.push((kind, range));
    }
}

impl Mender<'_> {
    fn fill(&mut self, range: Range<usize>, byte: u8) {
        self.out[range.clone()].fill(byte);
        self.level[range].fill(byte);
    }

    fn fail(&mut self, at: usize, message: &str) {
        self.error.get_or_insert_with(|| invalid(at, message, CORRECT_IT));
    }

    fn check_escapes(&mut self, literals: &[Range<usize>]) {
        let mut results = literals
            .iter()
            .map(|range| template::unescape(&self.source[range.clone()], range.start));
        if let Some(error) = results.find_map(Result::err) {
            self.error.get_or_insert(error);
        }
    }

    fn operator_depth(&mut self, range: Range<usize>) -> usize {
        let inner =
            self.depths.split_off(self.depths.partition_point(|(start, _)| *start < range.start));
        let is_operator = |at: &usize| self.level[*at] != b'"' && OPERATORS[self.out[*at] as usize];
        let own = range.filter(is_operator).nth(1).is_some();
        inner.iter().map(|(_, depth)| *depth).max().unwrap_or(0) + usize::from(own)
    }

    /// `{a = 1⏎b: 2}` to `[a , 1,b, 2]`.
    fn object_to_tuple(&mut self, range: Range<usize>) {
        #[derive(Clone, Copy, PartialEq)]
        enum In {
            Gap,
            Key,
            Value,
        }
        let last = range.end - 1;
        (self.out[range.start], self.out[last]) = (b'[', b']');
        let (mut state, mut open_conditions) = (In::Gap, 0);
        for at in range.start + 1..=last {
            let (before, byte) = (self.level[at - 1], self.level[at]);
            let after = self.level.get(at + 1).copied().unwrap_or(b' ');
            let assigns = match byte {
                b'=' => after != b'=' && !b"=!<>".contains(&before),
                b':' => after != b':' && before != b':',
                _ => false,
            };
            match (state, byte) {
                (_, b' ' | b'\t' | b'\r') | (In::Gap, b'\n' | b'}') | (In::Value, b'}') => {}
                (In::Gap, b',') => return self.fail(at, "expected a key"),
                (In::Gap, _) => state = In::Key,
                (In::Key, b'?') => open_conditions += 1,
                (In::Key, b':') if assigns && open_conditions > 0 => open_conditions -= 1,
                (In::Key, _) if assigns => (self.out[at], state) = (b',', In::Value),
                (In::Key, b'\n' | b',' | b'}') => {
                    return self.fail(at, "expected `=` and a value after the key");
                }
                (In::Value, b'\n' | b',') => (self.out[at], state) = (b',', In::Gap),
                (In::Value, b'=') if assigns => {
                    return self.fail(at, "expected a comma or a line break between items");
                }
                _ => {}
            }
        }
    }

    /// Turns each number into zeros and blanks, so that no size or spelling is refused.
    fn numbers(&mut self, range: Range<usize>) {
        let mut at = range.start;
        while at < range.end {
            let rest = &self.level[at..range.end];
            let length = match rest[0] {
                b'0'..=b'9' => number_length(rest),
                b'-' => 1,
                _ => rest.iter().take_while(|&&byte| is_name_byte(byte)).count().max(1),
            };
            if rest[0].is_ascii_digit() {
                self.out[at..at + length].fill(b' ');
                self.out[at] = b'0';
            }
            at += length;
        }
    }
}

fn starts_with_for(inside: &[u8]) -> bool {
    let after = inside.trim_ascii_start().strip_prefix(b"for");
    after.is_some_and(|after| !after.first().copied().is_some_and(is_name_byte))
}

/// How far the number at the start of `text` reaches. Like Terraform's, it takes in `0.1` of
/// `list.0.1` and the `.e3` of `1.e3`.
pub fn number_length(text: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match &text[length..] {
            [b'0'..=b'9', ..] => 1,
            [b'.' | b'e' | b'E', b'0'..=b'9', ..] => 2,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] | [b'.', b'e' | b'E', b'0'..=b'9', ..] => 3,
            [b'.', b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 4,
            _ => return length,
        };
    }
}
