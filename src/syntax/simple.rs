//! Reads the simple expressions: literals, references, calls, tuples, objects, `${}` in strings,
//! and conditionals and lone operators spaced as `fmt` does. They are most of any repository, and
//! hcl-edit is several times slower on them. Anything else, and anything wrong, is left to it.

use smallvec::SmallVec;

use super::error::Result;
use super::lexer::{Lexer, is_name_byte};
use super::{BinaryOp, Expr, ExprKind, Part, Span, Step};
use crate::value::Value;

/// Deeper expressions are left to the parser that knows the limit.
const MAX_DEPTH: usize = 16;
/// So are longer ones that have operators, since their number has a limit too.
const LONGEST_WITH_OPERATORS: usize = 64 << 10;

type InFull = fn(&str, Span) -> Result<Expr>;

struct Reader<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    depth: usize,
    takes_operators: bool,
    in_full: InFull,
    /// Where the last value that was left to `in_full` ends.
    left_until: usize,
}

pub fn expression(text: &str, span: Span, in_full: InFull) -> Option<Expr> {
    let lexer = Lexer::new(&text.as_bytes()[..span.end()], span.start(), ());
    let takes_operators = span.range().len() <= LONGEST_WITH_OPERATORS;
    let mut reader = Reader { text, lexer, depth: 0, takes_operators, in_full, left_until: 0 };
    reader.expression().filter(|expr| expr.span == span)
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn take(&mut self, sign: &str) -> bool {
        if !self.lexer.rest().starts_with(sign.as_bytes()) {
            return false;
        }
        self.lexer.at += sign.len();
        true
    }

    /// Steps over blanks, comments and line breaks, and then over `sign` if that is next.
    fn take_after_blanks(&mut self, sign: &str) -> Option<bool> {
        self.lexer.blanks(true).ok()?;
        Some(self.take(sign))
    }

    fn name(&mut self) -> Option<&'a str> {
        self.text
            .get(self.lexer.name())
            .filter(|name| !name.is_empty() && name.is_ascii() && *name != "for")
    }

    /// A second operator is not taken, so precedence never matters here.
    fn expression(&mut self) -> Option<Expr> {
        self.depth += 1;
        let start = self.lexer.at;
        let mut expr = (self.depth <= MAX_DEPTH).then(|| self.term())??;
        if self.takes_operators
            && let Some(operator) = self.operator()
        {
            let kind = ExprKind::Binary(operator, Box::new([expr, self.term()?]));
            expr = Expr { span: Span::new(start, self.lexer.at), kind };
        }
        if self.takes_operators && self.take(" ? ") {
            let chosen = self.expression_before(" : ")?;
            let kind = ExprKind::Conditional(Box::new([expr, chosen, self.expression()?]));
            expr = Expr { span: Span::new(start, self.lexer.at), kind };
        }
        self.depth -= 1;
        Some(expr)
    }

    fn expression_before(&mut self, sign: &str) -> Option<Expr> {
        let expr = self.expression()?;
        self.take(sign).then_some(expr)
    }

    fn operator(&mut self) -> Option<BinaryOp> {
        let after_blank = self.lexer.rest().strip_prefix(b" ")?;
        let length = after_blank.iter().take(3).position(|&byte| byte == b' ')?;
        let operator = str::from_utf8(&after_blank[..length]).ok()?.parse().ok()?;
        self.lexer.at += length + 2;
        Some(operator)
    }

    fn term(&mut self) -> Option<Expr> {
        let start = self.lexer.at;
        let kind = match self.lexer.peek()? {
            b'"' => self.string()?,
            b'[' => ExprKind::Tuple(self.list("]")?),
            b'{' => self.object()?,
            b'0'..=b'9' => {
                self.lexer.at +=
                    self.lexer.rest().iter().take_while(|&&byte| is_name_byte(byte)).count();
                ExprKind::Literal(Value::int(self.text.get(start..self.lexer.at)?.parse().ok()?))
            }
            _ => self.named()?,
        };
        Some(Expr { span: Span::new(start, self.lexer.at), kind })
    }

    fn named(&mut self) -> Option<ExprKind> {
        let name = match self.name()? {
            "null" => return Some(ExprKind::Literal(Value::NULL)),
            flag @ ("true" | "false") => {
                return Some(ExprKind::Literal(Value::Bool(flag == "true")));
            }
            name => name.into(),
        };
        if self.lexer.peek() == Some(b'(') {
            return Some(ExprKind::Call { name, arguments: self.list(")")?, expand_last: false });
        }
        let mut steps = SmallVec::new();
        loop {
            if self.take(".") {
                steps.push(Step::Attribute(self.name()?.into()));
            } else if self.take("[") {
                steps.push(Step::Index(self.expression_before("]")?.into()));
            } else {
                return Some(ExprKind::Reference(name, steps));
            }
        }
    }

    fn list(&mut self, closer: &str) -> Option<Vec<Expr>> {
        self.lexer.at += 1;
        let mut items = Vec::new();
        while !self.take_after_blanks(closer)? {
            items.push(self.expression()?);
            if !self.take_after_blanks(",")? {
                return self.take(closer).then_some(items);
            }
        }
        Some(items)
    }

    fn object(&mut self) -> Option<ExprKind> {
        self.lexer.at += 1;
        let mut entries = Vec::new();
        while !self.take_after_blanks("}")? {
            let start = self.lexer.at;
            let kind = if self.lexer.peek() == Some(b'"') {
                self.string()?
            } else {
                ExprKind::Literal(Value::string(self.name()?))
            };
            let key = Expr { span: Span::new(start, self.lexer.at), kind };
            self.lexer.blanks(false).ok()?;
            if !self.take("=") && !self.take(":") {
                return None;
            }
            self.lexer.blanks(false).ok()?;
            entries.push((key, self.value()?));
        }
        Some(ExprKind::Object(entries))
    }

    /// An entry's value and its end. If the rest of the line is not simple, hcl-edit gets that
    /// alone, so that one line does not take a large object along.
    fn value(&mut self) -> Option<Expr> {
        let (start, depth) = (self.lexer.at, self.depth);
        if let Some(value) = self.expression() {
            self.lexer.blanks(false).ok()?;
            if self.take(",") || matches!(self.lexer.peek(), Some(b'\n' | b'}')) {
                return Some(value);
            }
        }
        // Nothing is left to it twice, or each level of an object would double the work.
        if !self.takes_operators || start < self.left_until {
            return None;
        }
        (self.lexer.at, self.depth) = (start, depth);
        self.left_until = self.lexer.expression().ok()?;
        if self.lexer.peek() != Some(b'\n') {
            return None;
        }
        let line = &self.text[start..self.left_until];
        let length = line.strip_suffix(',').unwrap_or(line).trim_ascii_end().len();
        (self.in_full)(self.text, Span::new(start, start + length)).ok()
    }

    fn string(&mut self) -> Option<ExprKind> {
        self.lexer.at += 1;
        let mut parts = Vec::new();
        loop {
            let start = self.lexer.at;
            self.lexer.plain_text()?;
            let text = &self.text[start..self.lexer.at];
            let is_closed = self.take("\"");
            if is_closed && parts.is_empty() {
                return Some(ExprKind::Literal(Value::string(text)));
            }
            if !text.is_empty() {
                parts.push(Part::Text(text.into()));
            }
            if is_closed {
                return Some(ExprKind::of_parts(parts, true));
            }
            if !self.take("${") {
                return None;
            }
            parts.push(Part::Interpolation(self.expression_before("}")?));
        }
    }
}
