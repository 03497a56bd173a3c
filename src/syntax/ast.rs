//! Expressions as the evaluator sees them: small, and the same for native and JSON syntax.

use std::ops::Range;

use smallvec::SmallVec;

use crate::value::{Text, Value};

/// Byte offsets into a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// Files are far smaller than 4 GB, so offsets always fit.
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn end(self) -> usize {
        self.end as usize
    }

    pub fn range(self) -> Range<usize> {
        self.start()..self.end()
    }
}

#[derive(Debug)]
pub struct Expr {
    pub span: Span,
    pub kind: ExprKind,
}

#[derive(Debug)]
pub enum ExprKind {
    Literal(Value),
    /// Always gives a string. A lone `"${x}"` has already become `x`.
    Template(Vec<Part>),
    Tuple(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    /// A name, and the steps taken from it: `var.names[0]`.
    Reference(Text, SmallVec<[Step; 1]>),
    /// Steps taken from anything but a name.
    Traversal(Box<Expr>, Vec<Step>),
    Call {
        name: Text,
        arguments: Vec<Expr>,
        expand_last: bool,
    },
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
    /// The condition and the two results.
    Conditional(Box<[Expr; 3]>),
    For(Box<ForExpr>),
    /// An object's key such as `aws.dns`. It cannot be evaluated, but a call's `providers` has them.
    DottedKey,
    /// An expression inside a JSON string. Its spans are not offsets into the file.
    Embedded(Box<Expr>),
}

#[derive(Debug)]
pub enum Step {
    Attribute(Text),
    Index(Box<Expr>),
    /// Takes these steps from each element.
    Splat(Vec<Step>),
}

#[derive(Debug)]
pub enum Part {
    Text(Text),
    Interpolation(Expr),
    If { condition: Box<Expr>, then: Vec<Part>, otherwise: Vec<Part> },
    For(Box<Iteration>, Vec<Part>),
}

/// `for KEY, VALUE in COLLECTION`.
#[derive(Debug)]
pub struct Iteration {
    pub key_name: Option<Text>,
    pub value_name: Text,
    pub collection: Expr,
}

#[derive(Debug)]
pub struct ForExpr {
    pub iteration: Iteration,
    /// Present when the result is an object.
    pub key: Option<Expr>,
    pub value: Expr,
    pub condition: Option<Expr>,
    /// `...` after the value: values with one key are collected.
    pub groups: bool,
}

pub use hcl_edit::expr::{BinaryOperator as BinaryOp, UnaryOperator as UnaryOp};

impl ExprKind {
    /// A template, or something simpler that means the same. A lone `${x}` is just `x` if it `may_unwrap`.
    pub(super) fn of_parts(mut parts: Vec<Part>, may_unwrap: bool) -> ExprKind {
        match (parts.pop(), parts.is_empty()) {
            (None, _) => ExprKind::Literal(Value::string("")),
            (Some(Part::Text(text)), true) => ExprKind::Literal(Value::string(&text)),
            (Some(Part::Interpolation(lone)), true) if may_unwrap => lone.kind,
            (Some(last), _) => {
                parts.push(last);
                ExprKind::Template(parts)
            }
        }
    }
}

impl Step {
    /// The name in `.name` or `["name"]`.
    pub fn name(&self) -> Option<&str> {
        match self {
            Step::Attribute(name) => Some(name),
            Step::Index(index) => index.as_str(),
            Step::Splat(_) => None,
        }
    }
}

impl Expr {
    /// The expression itself, or the one that its JSON string holds.
    pub fn unwrapped(&self) -> &Expr {
        if let ExprKind::Embedded(inner) = &self.kind { inner } else { self }
    }

    /// The text of a plain string.
    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Literal(value) => value.as_str(),
            _ => None,
        }
    }

    /// The expressions directly inside this one, in source order.
    pub fn children(&self) -> Vec<&Expr> {
        let mut found = Vec::new();
        match &self.kind {
            ExprKind::Literal(_) | ExprKind::DottedKey => {}
            ExprKind::Template(parts) => in_parts(parts, &mut found),
            ExprKind::Tuple(items) | ExprKind::Call { arguments: items, .. } => found.extend(items),
            ExprKind::Object(entries) => found.extend(entries.iter().flat_map(|(k, v)| [k, v])),
            ExprKind::Reference(_, steps) => in_steps(steps, &mut found),
            ExprKind::Traversal(from, steps) => {
                found.push(&**from);
                in_steps(steps, &mut found);
            }
            ExprKind::Unary(_, operand) | ExprKind::Embedded(operand) => found.push(operand),
            ExprKind::Binary(_, operands) => found.extend(operands.iter()),
            ExprKind::Conditional(parts) => found.extend(parts.iter()),
            ExprKind::For(each) => {
                found.push(&each.iteration.collection);
                found.extend(each.key.iter().chain([&each.value]).chain(&each.condition));
            }
        }
        found
    }

    /// This expression and every one inside it, in source order.
    pub fn descendants(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children().into_iter().rev());
            Some(next)
        })
    }
}

fn in_steps<'a>(steps: &'a [Step], found: &mut Vec<&'a Expr>) {
    for step in steps {
        match step {
            Step::Attribute(_) => {}
            Step::Index(index) => found.push(index),
            Step::Splat(inner) => in_steps(inner, found),
        }
    }
}

fn in_parts<'a>(parts: &'a [Part], found: &mut Vec<&'a Expr>) {
    for part in parts {
        match part {
            Part::Text(_) => {}
            Part::Interpolation(expr) => found.push(expr),
            Part::If { condition, then, otherwise } => {
                found.push(condition);
                in_parts(then, found);
                in_parts(otherwise, found);
            }
            Part::For(iteration, body) => {
                found.push(&iteration.collection);
                in_parts(body, found);
            }
        }
    }
}
