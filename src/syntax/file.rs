//! One configuration or variable file.

use std::borrow::Cow;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::annotation::{self, Annotation};
use super::error::{Result, invalid, limit};
use super::scan::Scanned;
use super::{Expr, Span, SyntaxError, json, parse, scan, template};
use crate::diagnostic::{Code, Diagnostic, Place};
use crate::files::{path, text};
use crate::value::Text;

pub const MAX_FILE_BYTES: u64 = 16 << 20;
/// The most faults that are reported for one file.
const MAX_ERRORS: usize = 20;
/// Characters are counted ahead in stretches of this many bytes, so that a column costs little
/// even where the whole file is one line.
const STRETCH: usize = 1024;

#[derive(Debug, Default)]
pub struct File {
    pub path: Text,
    pub top: Body,
    /// The first fault in the file's structure. `top` holds what could be read all the same.
    pub error: Option<Box<SyntaxError>>,
    text: String,
    is_json: bool,
    may_have_comments: bool,
    line_starts: OnceLock<Vec<u32>>,
    /// How many characters come before each stretch.
    stretch_starts: OnceLock<Vec<usize>>,
}

/// In JSON only the schema tells an attribute from a block, so there everything is an attribute
/// until [`File::nested`] asks for it as a block.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    pub name: Span,
    pub value: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub kind: Span,
    /// With its braces.
    pub body: Span,
    /// No block that matters to us has more.
    labels: [Span; 2],
    pub label_count: usize,
}

/// What a string means in JSON syntax.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strings {
    Templates,
    /// As in var files and variables' defaults.
    Literal,
    /// As in a variable's type.
    Expressions,
}

impl Block {
    pub(super) fn new(kind: Span) -> Block {
        Block { kind, body: Span::default(), labels: Default::default(), label_count: 0 }
    }

    pub(super) fn add_label(&mut self, label: Span) {
        if let Some(slot) = self.labels.get_mut(self.label_count) {
            *slot = label;
        }
        self.label_count += 1;
    }

    pub fn labels(&self) -> &[Span] {
        &self.labels[..self.label_count.min(self.labels.len())]
    }

    /// The kind and labels; in JSON, where those lie apart, the innermost of them.
    pub fn header(&self, file: &File) -> Span {
        let last = self.labels().last().copied().unwrap_or(self.kind);
        if file.is_json { last } else { Span::new(self.kind.start(), last.end()) }
    }
}

impl File {
    /// Reads JSON if the file's name says so, and native syntax otherwise.
    pub fn scan(path: String, bytes: Vec<u8>) -> File {
        let name = path::name(&path);
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        // A sample such as `prod.tfvars.json.example` is JSON, and `policy.json.tf` is not.
        let is_json = ends_in(&[".json"])
            || (!ends_in(&[".tf", ".tofu", ".tfvars", ".tfbackend", ".hcl"])
                && name.contains(".json."));
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let message = format!("the file is larger than {} MB", MAX_FILE_BYTES >> 20);
            return File {
                path: path.into(),
                error: Some(limit(0, message)),
                is_json,
                ..File::default()
            };
        }
        let text = text::decode(&bytes).into_owned();
        let Scanned { top, error, may_have_comments } = if is_json {
            let (top, error) = json::file(&text, ends_in(&[".tf.json", ".tofu.json"]));
            Scanned { top, error, may_have_comments: false }
        } else {
            scan::file(&text)
        };
        File { path: path.into(), top, error, text, is_json, may_have_comments, ..File::default() }
    }

    /// Text that is no file, such as an expression from the command line or a template.
    pub fn of_text(name: &str, text: &str) -> File {
        File { path: name.into(), text: text.to_string(), ..File::default() }
    }

    pub fn is_json(&self) -> bool {
        self.is_json
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    /// A name or label, without its quotes.
    pub fn name(&self, span: Span) -> Cow<'_, str> {
        let text = self.slice(span);
        match text.strip_prefix('"').and_then(|text| text.strip_suffix('"')) {
            None => Cow::Borrowed(text),
            Some(inside) if inside.bytes().all(|byte| byte != b'\\') => Cow::Borrowed(inside),
            Some(inside) if self.is_json => {
                serde_json::from_str(text).map_or(inside.into(), Cow::Owned)
            }
            Some(inside) => template::unescape(inside, 0).map_or(inside.into(), Cow::Owned),
        }
    }

    pub fn body(&self, block: &Block) -> Result<Body> {
        let body = if self.is_json {
            json::body(&self.text, block.body)?
        } else {
            scan::block_body(&self.text, block.body)?
        };
        self.check_no_repeats(&body)?;
        Ok(body)
    }

    pub fn check_no_repeats(&self, body: &Body) -> Result<()> {
        let attributes = &body.attributes;
        let name = |attribute: &Attribute| self.text.as_bytes().get(attribute.name.range());
        let same = |a: &Attribute, b: &Attribute| name(a) == name(b);
        let repeat = match attributes.len() {
            // A repeated name in JSON may be a repeated block.
            _ if self.is_json => None,
            ..16 => (1..attributes.len())
                .find(|&at| attributes[..at].iter().any(|earlier| same(earlier, &attributes[at]))),
            _ => {
                let mut seen = FxHashSet::default();
                attributes.iter().position(|attribute| !seen.insert(self.slice(attribute.name)))
            }
        };
        let Some(name) = repeat.map(|at| attributes[at].name) else { return Ok(()) };
        let mut error =
            invalid(0, format!("`{}` is set twice", self.slice(name)), "remove one of them");
        error.span = name;
        Err(error)
    }

    /// The blocks of one kind in `body`. JSON needs to be told how many labels that kind has.
    pub fn nested(&self, body: &Body, kind: &str, labels: usize) -> Result<Vec<Block>> {
        let mut found: Vec<Block> =
            body.blocks.iter().filter(|block| self.name(block.kind) == kind).copied().collect();
        if self.is_json {
            for attribute in
                body.attributes.iter().filter(|attribute| self.name(attribute.name) == kind)
            {
                json::blocks(
                    &self.text,
                    Block::new(attribute.name),
                    attribute.value,
                    labels,
                    &mut found,
                )?;
            }
        }
        Ok(found)
    }

    pub fn expression(&self, span: Span, strings: Strings) -> Result<Expr> {
        if self.is_json {
            json::expression(&self.text, span, strings)
        } else {
            parse::expression(&self.text, span)
        }
    }

    /// Whether the expression is so simple that it cannot be wrong.
    pub fn is_plain(&self, span: Span) -> bool {
        parse::is_plain(self.slice(span))
    }

    /// All of the text as one expression.
    pub fn whole_expression(&self) -> Result<Expr> {
        parse::lone_expression(&self.text)
    }

    /// All of the text as a template.
    pub fn whole_template(&self) -> Result<Expr> {
        parse::bare_template(&self.text)
    }

    pub fn annotations(&self) -> Vec<Annotation> {
        if self.may_have_comments {
            annotation::find(&self.text, &self.top.blocks)
        } else {
            Vec::new()
        }
    }

    /// Parses everything in `body`, to any depth, and returns the faults in source order.
    pub fn check(&self, body: &Body) -> Vec<SyntaxError> {
        let mut errors = Vec::new();
        self.check_into(body, &mut errors);
        errors.sort_by_key(|error| error.span.start());
        errors
    }

    fn check_into(&self, body: &Body, errors: &mut Vec<SyntaxError>) {
        // JSON was parsed whole when it was scanned. Which of its strings are templates only a
        // provider's schema can say.
        if self.is_json {
            return;
        }
        errors.extend(
            body.attributes
                .iter()
                .filter_map(|attribute| parse::check(&self.text, attribute.value).err())
                .map(|error| *error)
                .take(MAX_ERRORS.saturating_sub(errors.len())),
        );
        for block in &body.blocks {
            if errors.len() >= MAX_ERRORS {
                return;
            }
            match self.body(block) {
                Ok(inner) => self.check_into(&inner, errors),
                Err(error) => errors.push(*error),
            }
        }
    }

    pub fn place(&self, span: Span) -> Place {
        let start = self.text.floor_char_boundary(span.start());
        let (line, line_start) = self.line_at(start);
        let marked = &self.text[start..self.text.ceil_char_boundary(span.end()).max(start)];
        Place {
            file: self.path.clone(),
            line: line as u32,
            column: self.characters(line_start, start) as u32 + 1,
            width: marked.chars().take_while(|c| !matches!(c, '\n' | '\r')).count() as u32,
        }
    }

    /// The line's number, and where it starts.
    fn line_at(&self, at: usize) -> (usize, usize) {
        let breaks = |until: usize| memchr::memchr_iter(b'\n', &self.text.as_bytes()[..until]);
        if at <= STRETCH {
            return (breaks(at).count() + 1, breaks(at).next_back().map_or(0, |end| end + 1));
        }
        let starts = self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(breaks(self.text.len()).map(|end| end as u32 + 1)).collect()
        });
        let line = starts.partition_point(|&start| start as usize <= at);
        (line, starts[line - 1] as usize)
    }

    fn characters(&self, from: usize, to: usize) -> usize {
        if to - from <= STRETCH {
            return self.text[from..to].chars().count();
        }
        let count = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
        let bytes = self.text.as_bytes();
        let stretch_starts = self.stretch_starts.get_or_init(|| {
            let mut starts = vec![0];
            for stretch in bytes.chunks(STRETCH) {
                starts.push(starts[starts.len() - 1] + count(stretch));
            }
            starts
        });
        let before =
            |at: usize| stretch_starts[at / STRETCH] + count(&bytes[at - at % STRETCH..at]);
        before(to) - before(from)
    }

    pub fn finding(&self, error: &SyntaxError) -> Diagnostic {
        let code = if error.is_limit { Code::Limit } else { Code::Syntax };
        Diagnostic::new(code, &error.message, error.help).at(self.place(error.span))
    }
}
