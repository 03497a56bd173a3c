//! Values that only exist at run time, and what is still known about them.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::convert::could_convert;
use super::{Summary, Text, Type, Value, convert, unify};

/// The most alternatives that are told apart. Beyond it, only the type is kept.
pub const MAX_OPTIONS: usize = 256;

/// The run-time value that an unknown goes back to. It is one pointer, since every pattern and
/// every read has room for one, and few have any.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cause(Arc<CauseParts>);

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CauseParts {
    /// As it is written: `var.env`, `data.external.pick`, `timestamp()`.
    pub subject: Text,
    /// Completes a sentence about the subject: `has no value`.
    pub reason: Text,
    pub kind: CauseKind,
}

/// What would make the value known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum CauseKind {
    /// A value for this variable of the root.
    Variable,
    /// The name of the workspace.
    Workspace,
    /// A value for this setting of the backend.
    UnsetSetting,
    /// A correction, since evaluating it failed.
    Failure,
    /// A CI variable that all jobs of a pipeline share, such as the id of the project.
    SameInEveryJob,
    /// Nothing but a run.
    RunTime,
    /// A run too. It is the id of a block, and the text behind it is that block's name.
    Id,
}

impl Cause {
    pub fn new(subject: impl Into<Text>, reason: impl Into<Text>) -> Cause {
        Cause::of_kind(CauseKind::RunTime, subject, reason)
    }

    pub fn of_kind(kind: CauseKind, subject: impl Into<Text>, reason: impl Into<Text>) -> Cause {
        Cause(Arc::new(CauseParts { subject: subject.into(), reason: reason.into(), kind }))
    }
}

impl Deref for Cause {
    type Target = CauseParts;

    fn deref(&self) -> &CauseParts {
        &self.0
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.subject, self.reason)
    }
}

#[derive(Debug, PartialEq)]
pub struct Unknown {
    pub(super) summary: Summary,
    pub cause: Cause,
    /// `Type::Any` when even that is unknown.
    pub ty: Type,
    pub known: Known,
}

/// What is still known. It may say too little, but is never wrong: whatever a run can produce
/// fits it. Values inside may be unknown themselves.
#[derive(Clone, Debug, PartialEq)]
pub enum Known {
    Nothing,
    /// A string with these literal parts.
    Text(Pattern),
    /// One of these, such as the branches of a conditional. No option is itself a `OneOf`.
    OneOf(Vec<Value>),
    /// A sequence of unknown length and order, each element of which is one of these.
    Elements(Vec<Value>),
    /// A dictionary that has the `sure` entries. Any other is one of the `possible` ones.
    Entries {
        sure: BTreeMap<Text, Value>,
        possible: Vec<(Value, Value)>,
    },
}

impl Known {
    /// Changes each option, element or entry's value.
    pub fn map_values(&self, mut change: impl FnMut(&Value) -> Value) -> Known {
        match self {
            Known::Nothing | Known::Text(_) => self.clone(),
            Known::OneOf(options) => Known::OneOf(options.iter().map(change).collect()),
            Known::Elements(items) => Known::Elements(items.iter().map(change).collect()),
            Known::Entries { sure, possible } => Known::Entries {
                sure: sure.iter().map(|(key, value)| (key.clone(), change(value))).collect(),
                possible: possible
                    .iter()
                    .map(|(key, value)| (key.clone(), change(value)))
                    .collect(),
            },
        }
    }

    fn summary(&self) -> Summary {
        let summary = match self {
            Known::Nothing => Summary::leaf(0),
            Known::Text(pattern) => Summary::leaf(pattern.weight()),
            Known::OneOf(values) | Known::Elements(values) => Summary::over(0, values.iter()),
            Known::Entries { sure, possible } => {
                Summary::over(0, sure.values().chain(possible.iter().flat_map(|(k, v)| [k, v])))
            }
        };
        Summary { unknown: true, ..summary }
    }
}

impl Unknown {
    /// Whether a run could make this equal to `other`.
    pub fn could_be(&self, other: &Value) -> bool {
        match (&self.known, other) {
            (Known::OneOf(options), _) => {
                options.iter().any(|one| one.equals(other) != Some(false))
            }
            (Known::Text(pattern), Value::String(text)) => pattern.fits(text),
            (Known::Nothing, _) | (_, Value::Unknown(_)) => true,
            _ => !other.is_null(),
        }
    }

    /// An unknown with the same cause, about which nothing is known but its type.
    pub fn derived(&self, ty: Type) -> Value {
        Value::partly_known(self.cause.clone(), ty, Known::Nothing)
    }
}

impl Value {
    pub fn unknown(cause: Cause) -> Value {
        Value::partly_known(cause, Type::Any, Known::Nothing)
    }

    pub fn partly_known(cause: Cause, ty: Type, known: Known) -> Value {
        Value::Unknown(Arc::new(Unknown { summary: known.summary(), cause, ty, known }))
    }

    /// One of `options`, chosen by `cause`. It stays unknown even with a single option, since
    /// that may be all that is left after the failing ones were dropped.
    pub fn one_of(cause: Cause, options: impl IntoIterator<Item = Value>) -> Value {
        let mut distinct: Vec<Value> = Vec::new();
        let mut sensitive = false;
        for option in options {
            sensitive |= option.is_sensitive();
            for option in option.unmarked().options() {
                if distinct.len() > MAX_OPTIONS || !distinct.contains(option) {
                    distinct.push(option.clone());
                }
            }
        }
        let types: Vec<Type> = distinct.iter().map(Value::ty).collect();
        // One option of unknown type leaves the type of the whole open.
        let is_open =
            distinct.iter().zip(&types).any(|(one, ty)| !one.is_null() && *ty == Type::Any);
        let ty = if is_open { None } else { unify(&types) };
        let known = match distinct.len() {
            1..=MAX_OPTIONS => Known::OneOf(distinct),
            _ => Known::Nothing,
        };
        Value::partly_known(cause, ty.unwrap_or(Type::Any), known).sensitive_if(sensitive)
    }

    /// The alternatives of a `OneOf`; for any other value, just itself.
    pub fn options(&self) -> &[Value] {
        match self.as_unknown().map(|unknown| &unknown.known) {
            Some(Known::OneOf(options)) => options,
            _ => std::slice::from_ref(self),
        }
    }

    /// The cause of the first unknown in the value, at any depth.
    pub fn first_cause(&self) -> Option<&Cause> {
        match self {
            _ if self.is_wholly_known() => None,
            Value::Unknown(unknown) => Some(&unknown.cause),
            Value::Sensitive(inner) => inner.first_cause(),
            Value::Seq(seq) => seq.items().iter().find_map(Value::first_cause),
            Value::Dict(dict) => dict.entries().values().find_map(Value::first_cause),
            _ => None,
        }
    }

    /// A primitive or unknown as text with holes. `None` for null and for collections.
    pub fn to_pattern(&self) -> Option<Pattern> {
        match self.unmarked() {
            Value::String(text) if text.is_empty() => Some(Pattern::default()),
            Value::String(text) => Some(Pattern(smallvec![Piece::Text(text.clone())])),
            Value::Unknown(unknown) if could_convert(&unknown.ty, &Type::String) => {
                Some(match &unknown.known {
                    Known::Text(pattern) => pattern.clone(),
                    _ => Pattern::hole(unknown.cause.clone()),
                })
            }
            primitive @ (Value::Number(_) | Value::Bool(_)) => {
                convert(primitive, &Type::String).ok()?.to_pattern()
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Piece {
    Text(Text),
    /// Any text, even none.
    Hole(Cause),
}

/// A string with holes. Text pieces are never empty and never stand side by side. Most patterns
/// are one piece, which needs no allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pattern(SmallVec<[Piece; 1]>);

impl Pattern {
    pub fn text(text: &str) -> Pattern {
        let mut pattern = Pattern::default();
        pattern.push_text(text);
        pattern
    }

    pub fn hole(cause: Cause) -> Pattern {
        Pattern(smallvec![Piece::Hole(cause)])
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.0
    }

    pub fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some(Piece::Text(last)) => last.push_str(text),
            _ => self.0.push(Piece::Text(text.into())),
        }
    }

    pub fn push_hole(&mut self, cause: Cause) {
        self.0.push(Piece::Hole(cause));
    }

    /// Keeps the holes. `change` is also given the position of the text among the pieces.
    pub fn map_texts(&self, change: impl Fn(usize, &str) -> String) -> Pattern {
        let mut changed = Pattern::default();
        for (at, piece) in self.pieces().iter().enumerate() {
            match piece {
                Piece::Text(text) => changed.push_text(&change(at, text)),
                Piece::Hole(cause) => changed.push_hole(cause.clone()),
            }
        }
        changed
    }

    /// The parts between the separators in its text. A hole is taken to hold none.
    pub fn split(&self, separator: char) -> Vec<Pattern> {
        let (mut parts, mut current) = (Vec::new(), Pattern::default());
        for piece in self.pieces() {
            match piece {
                Piece::Hole(cause) => current.push_hole(cause.clone()),
                Piece::Text(text) => {
                    for (index, text) in text.split(separator).enumerate() {
                        if index > 0 {
                            parts.push(std::mem::take(&mut current));
                        }
                        current.push_text(text);
                    }
                }
            }
        }
        parts.push(current);
        parts
    }

    pub fn append(&mut self, other: &Pattern) {
        for piece in &other.0 {
            match piece {
                Piece::Text(text) => self.push_text(text),
                Piece::Hole(cause) => self.push_hole(cause.clone()),
            }
        }
    }

    /// The whole text, if there is no hole.
    pub fn as_text(&self) -> Option<&str> {
        match self.0.as_slice() {
            [] => Some(""),
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// The text before the first hole.
    pub fn prefix(&self) -> &str {
        if let Some(Piece::Text(text)) = self.0.first() { text } else { "" }
    }

    /// The text after the last hole.
    pub fn suffix(&self) -> &str {
        if let Some(Piece::Text(text)) = self.0.last() { text } else { "" }
    }

    pub fn texts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Text(text) => Some(text.as_str()),
            Piece::Hole(_) => None,
        })
    }

    pub fn causes(&self) -> impl Iterator<Item = &Cause> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Hole(cause) => Some(cause),
            Piece::Text(_) => None,
        })
    }

    pub fn weight(&self) -> usize {
        self.texts().map(str::len).sum::<usize>() + self.0.len() * size_of::<Piece>()
    }

    /// Whether some filling of the holes gives `text`.
    pub fn fits(&self, text: &str) -> bool {
        if let Some(whole) = self.as_text() {
            return whole == text;
        }
        let between =
            text.strip_prefix(self.prefix()).and_then(|rest| rest.strip_suffix(self.suffix()));
        let Some(mut rest) = between else { return false };
        self.0[1..].split_last().map_or(&[][..], |(_, inner)| inner).iter().all(|piece| match piece
        {
            Piece::Hole(_) => true,
            Piece::Text(part) => {
                rest.split_once(part.as_str()).map(|(_, after)| rest = after).is_some()
            }
        })
    }

    /// A string if there is no hole, and an unknown string otherwise.
    pub fn into_value(self) -> Value {
        // ASCII is in normal form already, so the text is shared and not copied.
        if let [Piece::Text(text)] = self.pieces()
            && text.is_ascii()
        {
            return Value::String(text.clone());
        }
        let Some(cause) = self.causes().next().cloned() else {
            return Value::string(self.prefix());
        };
        Value::partly_known(cause, Type::String, Known::Text(self))
    }
}

/// Holes appear as `${var.env}`.
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|piece| match piece {
            Piece::Text(text) => f.write_str(text),
            Piece::Hole(cause) => write!(f, "${{{}}}", cause.subject),
        })
    }
}
