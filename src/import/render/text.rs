//! A small tree of HCL, and its text as `tofu fmt` would lay it out.

use unicode_segmentation::UnicodeSegmentation;

use crate::import::document;
use crate::value::{Value, quote};

/// The longest list that stays on one line.
const LIST_WIDTH: usize = 72;
const COMMENT_WIDTH: usize = 96;
const INDENT: &str = "  ";

#[derive(Clone, Debug)]
pub enum Expr {
    /// Already HCL, on one line.
    Code(String),
    Text(String),
    List(Vec<Expr>),
    Object(Vec<(String, Expr)>),
    Json(Box<Expr>),
}

#[derive(Clone, Debug)]
pub enum Item {
    Attribute(String, Expr),
    /// The header, with its labels, and the body.
    Block(String, Vec<Item>),
    /// Each of its lines is wrapped.
    Comment(String),
}

impl Item {
    pub fn code(name: &str, code: impl Into<String>) -> Item {
        Item::Attribute(name.into(), Expr::Code(code.into()))
    }

    pub fn text(name: &str, text: &str) -> Item {
        Item::code(name, quote(text))
    }
}

impl Expr {
    /// An expression with exactly this value. A document becomes a call of `jsonencode` only if
    /// that gives the same bytes.
    pub fn of(value: &Value) -> Expr {
        match value.unmarked() {
            Value::String(text) => match document::reencoded(text) {
                Some((document, encoded)) if encoded == **text => {
                    Expr::Json(Box::new(Expr::of(&document)))
                }
                _ => Expr::Text(text.to_string()),
            },
            Value::Seq(seq) => Expr::List(seq.items().iter().map(Expr::of).collect()),
            Value::Dict(dict) => Expr::Object(
                dict.entries().iter().map(|(k, v)| (k.to_string(), Expr::of(v))).collect(),
            ),
            other => Expr::Code(other.to_string()),
        }
    }

    pub fn is_multiline(&self) -> bool {
        self.print(0, true).contains('\n')
    }

    /// A heredoc must end its line, so it only fits where nothing follows.
    fn print(&self, depth: usize, ends_line: bool) -> String {
        let (outer, inner) = (INDENT.repeat(depth), INDENT.repeat(depth + 1));
        match self {
            Expr::Code(code) => code.clone(),
            Expr::Text(text) if ends_line => heredoc(text, &outer).unwrap_or(quote(text)),
            Expr::Text(text) => quote(text),
            Expr::Json(document) => format!("jsonencode({})", document.print(depth, false)),
            Expr::List(items) => {
                let items: Vec<String> =
                    items.iter().map(|one| one.print(depth + 1, false)).collect();
                let line = items.join(", ");
                if !line.contains('\n') && (line.len() <= LIST_WIDTH || items.len() == 1) {
                    return format!("[{line}]");
                }
                let lines: String = items.iter().map(|item| format!("{inner}{item},\n")).collect();
                format!("[\n{lines}{outer}]")
            }
            Expr::Object(entries) if entries.is_empty() => "{}".into(),
            Expr::Object(entries) => {
                let pairs = entries.iter().map(|(k, v)| (key(k), v.print(depth + 1, true)));
                format!("{{\n{}{outer}}}", aligned(&Vec::from_iter(pairs), &inner))
            }
        }
    }
}

/// A blank line stands around each comment, each block and each attribute of several lines.
pub fn print(items: &[Item]) -> String {
    body(items, 0)
}

fn body(items: &[Item], depth: usize) -> String {
    let indent = INDENT.repeat(depth);
    let is_short = |item: &Item| matches!(item, Item::Attribute(_, value) if !value.is_multiline());
    let mut out = String::new();
    for group in items.chunk_by(|a, b| is_short(a) && is_short(b)) {
        out.push_str(if out.is_empty() { "" } else { "\n" });
        out.push_str(&match group {
            [Item::Comment(text)] => comment(text, &indent),
            [Item::Block(header, items)] if items.is_empty() => format!("{indent}{header} {{}}\n"),
            [Item::Block(header, items)] => {
                format!("{indent}{header} {{\n{}{indent}}}\n", body(items, depth + 1))
            }
            _ => {
                let pairs = group.iter().filter_map(|item| match item {
                    Item::Attribute(name, value) => Some((name.clone(), value.print(depth, true))),
                    _ => None,
                });
                aligned(&Vec::from_iter(pairs), &indent)
            }
        });
    }
    out
}

fn comment(text: &str, indent: &str) -> String {
    let mut out = String::new();
    for paragraph in text.lines() {
        let mut lines: Vec<String> = Vec::new();
        for word in paragraph.replace(char::is_control, " ").split_whitespace() {
            match lines.last_mut() {
                Some(line) if line.len() + word.len() < COMMENT_WIDTH => line.extend([" ", word]),
                _ => lines.push(word.into()),
            }
        }
        out.extend(lines.iter().map(|line| format!("{indent}# {line}\n")));
    }
    out
}

/// The formatter lines up the `=` of neighbours, except where a bracket stays open.
fn aligned(pairs: &[(String, String)], indent: &str) -> String {
    let lines_up = |(_, value): &(String, String)| !value.contains('\n') || value.starts_with("<<");
    let width = |name: &str| name.graphemes(true).count();
    let mut out = String::new();
    for run in pairs.chunk_by(|a, b| lines_up(a) && lines_up(b)) {
        let widest = run.iter().map(|(name, _)| width(name)).max().unwrap_or(0);
        for (name, value) in run {
            let padding = " ".repeat(widest - width(name));
            out.push_str(&format!("{indent}{name}{padding} = {value}\n"));
        }
    }
    out
}

fn key(name: &str) -> String {
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    let is_keyword = matches!(name, "for" | "in" | "if" | "null" | "true" | "false");
    if is_word && !is_keyword { name.into() } else { quote(name) }
}

/// For text of several lines that a heredoc gives back unchanged.
fn heredoc(text: &str, indent: &str) -> Option<String> {
    let lines: Vec<&str> = text.strip_suffix('\n').unwrap_or(text).split('\n').collect();
    let is_odd = |c: char| (c.is_control() && c != '\n' && c != '\t') || c == '\u{feff}';
    if lines.len() < 2 || text.contains(is_odd) || text.trim().is_empty() {
        return None;
    }
    let mut end = String::from("EOT");
    while text.contains(&end) {
        end.push('_');
    }
    // `<<-` strips the indentation that all lines share, and leaves lines of blanks as they are.
    let can_indent = lines.iter().any(|line| line.starts_with(|c: char| c.is_ascii_graphic()))
        && lines.iter().all(|line| {
            line.is_empty() || line.trim_start().starts_with(|c: char| c.is_ascii_graphic())
        });
    let (dash, outer, inner) = if can_indent {
        ("-", indent, format!("{indent}{INDENT}"))
    } else {
        ("", "", String::new())
    };
    let line = |line: &&str| format!("{}{line}\n", if line.is_empty() { "" } else { &inner });
    let content =
        lines.iter().map(line).collect::<String>().replace("${", "$${").replace("%{", "%%{");
    let heredoc = format!("<<{dash}{end}\n{content}{outer}{end}");
    Some(if text.ends_with('\n') { heredoc } else { format!("chomp({heredoc}\n{indent})") })
}
