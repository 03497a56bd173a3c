//! Gives one expression's text to hcl-edit, and keeps that parser out of its slow cases.

use std::cell::RefCell;

use hcl_edit::expr::Expression;
use hcl_edit::parser::parse_expr;

use super::error::{CORRECT_IT, Result, invalid, limit};
use super::lexer::{Lexer, Nested};
use super::lower::Lowering;
use super::mend::{Mended, mend};
use super::{Expr, ExprKind, Span, SyntaxError, simple};
use crate::memo::Memo;
use crate::value::Value;

const MAX_EXPRESSION_BYTES: usize = 4 << 20;
/// hcl-edit's tree takes up to 800 bytes for each operator, comma or bracket.
const MAX_SIGNS: usize = 200_000;
/// Up to this size, the keys of an object cannot make hcl-edit slow.
const SMALL: usize = 16 << 10;
/// The most bytes that hcl-edit may have to read, and read again, for one expression.
const MAX_REREAD: usize = 24 << 20;
/// How much source each thread remembers the trees of.
const SOURCE_KEPT: usize = 32 << 10;

pub fn expression(text: &str, span: Span) -> Result<Expr> {
    check_size(&text[span.range()]).map_err(|error| shifted(error, span.start()))?;
    simple::expression(text, span, in_full).map_or_else(|| in_full(text, span), Ok)
}

/// With hcl-edit, however simple it is.
pub fn in_full(text: &str, span: Span) -> Result<Expr> {
    thread_local! {
        static TREES: RefCell<Memo<Expression>> = RefCell::new(Memo::new(SOURCE_KEPT));
    }
    let (source, lowering) = (&text[span.range()], Lowering { text, offset: span.start() });
    TREES.with_borrow_mut(|trees| {
        if let Some(tree) = trees.get(source) {
            return lowering.expression(tree);
        }
        let tree = tree(source).map_err(|error| shifted(error, span.start()))?;
        let lowered = lowering.expression(&tree);
        trees.keep(source, tree, source.len());
        lowered
    })
}

/// Like [`expression`], when only the verdict is wanted.
pub fn check(text: &str, span: Span) -> Result<()> {
    if is_plain(&text[span.range()]) { Ok(()) } else { expression(text, span).map(drop) }
}

/// Text that holds one expression, perhaps between blank lines and comments.
pub fn lone_expression(text: &str) -> Result<Expr> {
    let mut lexer = Lexer::new(text.as_bytes(), 0, ());
    lexer.blanks(true)?;
    let start = lexer.at;
    let end = lexer.expression()?;
    lexer.blanks(true)?;
    if lexer.peek().is_some() {
        let help = "put parentheses around an expression that spans lines";
        return Err(invalid(lexer.at, "there is more text after the expression", help));
    }
    expression(text, Span::new(start, end))
}

/// Template text without quotes. It is parsed as the quoted string that its mended form makes.
pub fn bare_template(text: &str) -> Result<Expr> {
    let span = Span::new(0, text.len());
    if !text.contains("${") && !text.contains("%{") {
        return Ok(Expr { span, kind: ExprKind::Literal(Value::string(text)) });
    }
    check_size(text)?;
    let mended = mend(text, Lexer::bare_template)?;
    check_inside_out(&mended)?;
    let tree = parse_expr(&format!("\"{}\"", mended.text)).map_err(|error| {
        let mut error = converted(&error);
        error.span = Span::new(error.span.start().saturating_sub(1), error.span.start());
        error
    })?;
    // The opening quote is not in the text, so the tree's offsets are one too large.
    Lowering { text, offset: usize::MAX }.bare_template(&tree, span)
}

/// Most arguments are a reference, a number, or text with only references in it, and cannot be wrong.
pub fn is_plain(source: &str) -> bool {
    match source.as_bytes() {
        [b'"', inside @ .., b'"'] => {
            memchr::memchr2(b'"', b'\\', inside).is_none() && has_only_plain_controls(source)
        }
        [b'<', b'<', ..] if source.len() <= SMALL => has_only_plain_controls(source),
        [b'0'..=b'9', ..] => source.len() < 19 && source.bytes().all(|byte| byte.is_ascii_digit()),
        _ => is_dotted_name(source),
    }
}

/// Whether each `{` in a template opens an interpolation of a dotted name.
fn has_only_plain_controls(template: &str) -> bool {
    memchr::memchr_iter(b'{', template.as_bytes()).all(|at| {
        let inside = template[at + 1..].split_once('}').map(|(inside, _)| inside);
        template[..at].ends_with('$') && inside.is_some_and(is_dotted_name)
    })
}

fn is_dotted_name(source: &str) -> bool {
    source.as_bytes().split(|&byte| byte == b'.').all(|name| {
        name.first().is_some_and(|&first| first.is_ascii_alphabetic() || first == b'_')
            && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-')
    })
}

/// Errors have offsets into `source`.
fn tree(source: &str) -> Result<Expression> {
    let mut lexer = Lexer::new(source.as_bytes(), 0, ());
    lexer.everything()?;
    // hcl-edit ends a heredoc at any line that starts with its marker, so those are always mended.
    let quick = source.len() <= SMALL
        && !could_be_slow(source.len(), lexer.deepest)
        && !source.contains("<<");
    let first_error = match quick.then(|| parse_expr(source)) {
        Some(Ok(tree)) => return Ok(tree),
        Some(Err(error)) => Some(error),
        None => None,
    };
    let mended = mend(source, Lexer::everything)?;
    check_inside_out(&mended)?;
    parse_expr(mended.text.trim_end()).map_err(|error| {
        // The first error speaks of the text as it was written, unless mending got past it.
        let same = |first: &&hcl_edit::parser::Error| {
            first.location().offset() >= error.location().offset()
        };
        converted(first_error.as_ref().filter(same).unwrap_or(&error))
    })
}

fn check_size(source: &str) -> Result<()> {
    if source.len() > MAX_EXPRESSION_BYTES {
        return Err(limit(
            0,
            format!("this expression is larger than {} MB", MAX_EXPRESSION_BYTES >> 20),
        ));
    }
    Ok(())
}

/// After an error deep inside a chain of operators, hcl-edit tries each level around it twice.
fn could_be_slow(length: usize, depth: usize) -> bool {
    length.saturating_mul(1 << depth.min(30)) > MAX_REREAD / 8
}

/// Parses inner brackets before outer ones, so that an error is met with no level around it.
fn check_inside_out(mended: &Mended) -> Result<()> {
    if mended.text.len() > MAX_SIGNS
        && mended.text.bytes().filter(u8::is_ascii_punctuation).count() > MAX_SIGNS
    {
        return Err(limit(
            0,
            format!("this expression has more than {MAX_SIGNS} operators and brackets"),
        ));
    }
    if !could_be_slow(mended.text.len(), mended.operator_depth) {
        return Ok(());
    }
    if mended.nested.iter().map(|(_, range)| range.len()).sum::<usize>() > MAX_REREAD {
        return Err(limit(0, "this expression is too large for how deeply it nests"));
    }
    for (kind, range) in mended.nested.iter().filter(|(kind, _)| *kind != Nested::Control) {
        let text = &mended.text[range.clone()];
        // Parentheses may be a call's, and square brackets a splat's.
        let is_splat = || text.trim_matches(['[', ']', ' ']) == "*";
        let lead = if *kind == Nested::Brackets && (text.starts_with('(') || is_splat()) {
            "f"
        } else {
            ""
        };
        if let Err(error) = parse_expr(&format!("{lead}{text}")) {
            return Err(shifted(converted(&error), range.start.wrapping_sub(lead.len())));
        }
    }
    Ok(())
}

fn converted(error: &hcl_edit::parser::Error) -> Box<SyntaxError> {
    let (at, message) = (error.location().offset(), error.message());
    if message.contains("at most") {
        return limit(
            at,
            "this expression nests more than 64 levels or chains more than 128 operators",
        );
    }
    // hcl-edit lists every character that could start an expression, which helps nobody.
    let message = match message {
        _ if message.starts_with("invalid expression") => "expected an expression",
        "" | "unexpected token" => "this does not continue the expression",
        _ => message,
    };
    invalid(at, message.replace("`\n`", "a line break"), CORRECT_IT)
}

fn shifted(mut error: Box<SyntaxError>, by: usize) -> Box<SyntaxError> {
    error.span = Span::new(error.span.start().wrapping_add(by), error.span.end().wrapping_add(by));
    error
}
