//! Finds the attributes and blocks of one body in native syntax, stepping over their contents.

use super::error::{CORRECT_IT, Result, invalid, limit};
use super::lexer::{Lexer, conflict_marker};
use super::{Attribute, Block, Body, Span, SyntaxError};

/// How often to pick up again after an error. Each try may read to the end of the file.
const MAX_RESTARTS: usize = 8;
const MAX_ITEMS: usize = 200_000;
/// Room is made ahead for as many short blocks as a file can hold, up to a usual number.
const SHORT_BLOCK_BYTES: usize = 100;
const USUAL_BLOCKS: usize = 16;

pub struct Scanned {
    pub top: Body,
    pub error: Option<Box<SyntaxError>>,
    pub may_have_comments: bool,
}

/// The top level of a file. After an error it goes on at the next unindented line, so that one
/// broken block does not hide the others; only the first error is returned.
pub fn file(text: &str) -> Scanned {
    let (mut body, mut first_error, mut at) = (Body::default(), None, 0);
    body.blocks.reserve((text.len() / SHORT_BLOCK_BYTES).min(USUAL_BLOCKS));
    for _ in 0..MAX_RESTARTS {
        let mut lexer = Lexer::new(text.as_bytes(), at, ());
        let Err((item_start, error)) = items(&mut lexer, &mut body) else {
            let may_have_comments = lexer.has_met_comment || first_error.is_some();
            return Scanned { top: body, error: first_error, may_have_comments };
        };
        first_error.get_or_insert(error);
        let mut lines = text.as_bytes()[item_start..].windows(2);
        match lines.position(|pair| pair[0] == b'\n' && pair[1].is_ascii_lowercase()) {
            Some(offset) => at = item_start + offset + 1,
            None => break,
        }
    }
    Scanned { top: body, error: first_error, may_have_comments: true }
}

/// The inside of a block; `braces` includes both braces.
pub fn block_body(text: &str, braces: Span) -> Result<Body> {
    let mut body = Body::default();
    let inside = &text.as_bytes()[..braces.end() - 1];
    items(&mut Lexer::new(inside, braces.start() + 1, ()), &mut body)
        .map_err(|(_, error)| error)?;
    check_layout(inside, braces, &body)?;
    Ok(body)
}

/// A block is either one line with at most one attribute, or has its braces on lines of their own.
fn check_layout(inside: &[u8], braces: Span, body: &Body) -> Result<()> {
    let ends_line_at = |at: usize| {
        let mut lexer = Lexer::new(inside, at, ());
        lexer.blanks(false).is_ok() && lexer.peek() == Some(b'\n')
    };
    let ends = body.attributes.last().map(|last| last.value.end());
    let Some(last_end) = ends.max(body.blocks.last().map(|last| last.body.end())) else {
        return Ok(());
    };
    let fits = if ends_line_at(braces.start() + 1) {
        ends_line_at(last_end)
    } else {
        body.attributes.len() == 1 && body.blocks.is_empty() && !ends_line_at(last_end)
    };
    if fits {
        return Ok(());
    }
    let message =
        "a block holds one argument on its own line, or starts a new line after `{` and before `}`";
    Err(invalid(braces.start(), message, CORRECT_IT))
}

/// An error comes with the start of the item that it is in.
fn items(lexer: &mut Lexer, body: &mut Body) -> std::result::Result<(), (usize, Box<SyntaxError>)> {
    let end = lexer.at + lexer.rest().len();
    loop {
        lexer.blanks(true).map_err(|error| (end, error))?;
        let start = lexer.at;
        if lexer.peek().is_none() {
            return Ok(());
        }
        if body.attributes.len() + body.blocks.len() >= MAX_ITEMS {
            return Err((
                end,
                limit(
                    start,
                    format!("more than {MAX_ITEMS} arguments and blocks stand side by side"),
                ),
            ));
        }
        item(lexer, body).map_err(|error| (start, error))?;
    }
}

fn item(lexer: &mut Lexer, body: &mut Body) -> Result<()> {
    let name = lexer.name();
    if name.is_empty() {
        return Err(unexpected(lexer, "an argument or a block"));
    }
    let name = Span::new(name.start, name.end);
    lexer.blanks(false)?;
    if lexer.peek() == Some(b'=') {
        lexer.at += 1;
        lexer.blanks(false)?;
        let start = lexer.at;
        let end = lexer.expression()?;
        if end == start {
            return Err(unexpected(lexer, "a value"));
        }
        body.attributes.push(Attribute { name, value: Span::new(start, end) });
    } else {
        body.blocks.push(block(lexer, name)?);
        lexer.blanks(false)?;
    }
    match lexer.peek() {
        None | Some(b'\n') => Ok(()),
        Some(_) => Err(unexpected(lexer, "a line break")),
    }
}

fn block(lexer: &mut Lexer, kind: Span) -> Result<Block> {
    let mut block = Block::new(kind);
    loop {
        let start = lexer.at;
        match lexer.peek() {
            Some(b'{') => {
                lexer.construct()?;
                block.body = Span::new(start, lexer.at);
                return Ok(block);
            }
            Some(b'"') => lexer.construct()?,
            _ if lexer.name().is_empty() => return Err(unexpected(lexer, "`=`, a label or `{`")),
            _ => {}
        }
        block.add_label(Span::new(start, lexer.at));
        lexer.blanks(false)?;
    }
}

#[cold]
fn unexpected(lexer: &Lexer, wanted: &str) -> Box<SyntaxError> {
    match lexer.rest() {
        rest if [b"<<<<<<<", b"=======", b">>>>>>>"]
            .iter()
            .any(|marker| rest.starts_with(*marker)) =>
        {
            conflict_marker(lexer.at)
        }
        [b'\r', ..] => invalid(
            lexer.at,
            "a line ends in a bare carriage return",
            "save the file with LF or CRLF line ends",
        ),
        _ => invalid(lexer.at, format!("expected {wanted}"), CORRECT_IT),
    }
}
