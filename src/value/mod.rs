//! Terraform's values and types, with unknown as a value of its own.

mod collection;
mod convert;
mod number;
mod render;
mod types;
mod unknown;

use std::collections::BTreeMap;
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use collection::Summary;
pub use collection::{Dict, DictKind, Seq, SeqKind};
pub use convert::{ConversionError, convert, convert_all};
pub use number::Number;
pub use render::quote;
pub use types::{Type, unify};
pub use unknown::{Cause, CauseKind, Known, MAX_OPTIONS, Pattern, Piece, Unknown};

/// A string that is cheap to clone. Most names are short enough to need no allocation.
pub type Text = lean_string::LeanString;

/// `==` compares structure and types. It is Terraform's equality only for wholly known values
/// without marks; [`Value::equals`] covers the rest.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null(Type),
    Bool(bool),
    Number(Number),
    /// Always in Unicode normal form C: build it with [`Value::string`].
    String(Text),
    /// A tuple, list or set.
    Seq(Arc<Seq>),
    /// An object or map.
    Dict(Arc<Dict>),
    Unknown(Arc<Unknown>),
    /// A value that must never be printed. The inner value is not itself `Sensitive`.
    Sensitive(Arc<Value>),
}

impl Value {
    /// The `null` literal, which has no type yet.
    pub const NULL: Value = Value::Null(Type::Any);

    pub fn string(text: &str) -> Value {
        if text.is_ascii() || unicode_normalization::is_nfc(text) {
            Value::String(text.into())
        } else {
            Value::String(text.nfc().collect::<String>().into())
        }
    }

    pub fn int(number: i64) -> Value {
        Value::Number(number.into())
    }

    pub fn tuple(items: Vec<Value>) -> Value {
        Value::seq(SeqKind::Tuple, items)
    }

    /// The items must already have the element type; [`convert_all`] sees to that.
    pub fn list(element: Type, items: Vec<Value>) -> Value {
        Value::seq(SeqKind::List(element), items)
    }

    /// Sorts the items and drops repeats.
    pub fn set(element: Type, items: Vec<Value>) -> Value {
        Value::seq(SeqKind::Set(element), items)
    }

    pub fn seq(kind: SeqKind, items: Vec<Value>) -> Value {
        Value::Seq(Arc::new(Seq::new(kind, items)))
    }

    pub fn object(entries: BTreeMap<Text, Value>) -> Value {
        Value::dict(DictKind::Object, entries)
    }

    pub fn map(element: Type, entries: BTreeMap<Text, Value>) -> Value {
        Value::dict(DictKind::Map(element), entries)
    }

    pub fn dict(kind: DictKind, entries: BTreeMap<Text, Value>) -> Value {
        Value::Dict(Arc::new(Dict::new(kind, entries)))
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_items(&self) -> Option<&[Value]> {
        match self {
            Value::Seq(seq) => Some(seq.items()),
            _ => None,
        }
    }

    pub fn as_entries(&self) -> Option<&BTreeMap<Text, Value>> {
        match self {
            Value::Dict(dict) => Some(dict.entries()),
            _ => None,
        }
    }

    pub fn as_unknown(&self) -> Option<&Unknown> {
        match self {
            Value::Unknown(unknown) => Some(unknown),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.unmarked(), Value::Null(_))
    }

    /// Whether nothing in the value, at any depth, is unknown.
    pub fn is_wholly_known(&self) -> bool {
        !self.summary().unknown
    }

    /// Whether anything in the value, at any depth, is sensitive.
    pub fn holds_sensitive(&self) -> bool {
        self.summary().sensitive
    }

    /// About how many bytes the value takes when written out. Shared parts count each time, so
    /// this bounds the cost of any walk over it.
    pub fn weight(&self) -> u64 {
        self.summary().weight
    }

    /// How deeply collections nest.
    pub fn depth(&self) -> u32 {
        self.summary().depth
    }

    #[inline]
    fn summary(&self) -> Summary {
        match self {
            Value::Null(_) | Value::Bool(_) => Summary::leaf(0),
            Value::Number(number) => Summary::leaf(number.size()),
            Value::String(text) => Summary::leaf(text.len()),
            Value::Seq(seq) => seq.summary,
            Value::Dict(dict) => dict.summary,
            Value::Unknown(unknown) => unknown.summary,
            Value::Sensitive(inner) => Summary { sensitive: true, ..inner.summary() },
        }
    }

    pub fn is_sensitive(&self) -> bool {
        matches!(self, Value::Sensitive(_))
    }

    pub fn sensitive_if(self, sensitive: bool) -> Value {
        if sensitive && !self.is_sensitive() { Value::Sensitive(Arc::new(self)) } else { self }
    }

    /// The value without its own mark. Elements keep theirs.
    pub fn unmarked(&self) -> &Value {
        match self {
            Value::Sensitive(inner) => inner,
            other => other,
        }
    }

    /// The value without marks at any depth.
    pub fn deeply_unmarked(&self) -> Value {
        if !self.holds_sensitive() {
            return self.clone();
        }
        match self {
            Value::Sensitive(inner) => inner.deeply_unmarked(),
            Value::Seq(seq) => Value::seq(
                seq.kind().clone(),
                seq.items().iter().map(Value::deeply_unmarked).collect(),
            ),
            Value::Dict(dict) => Value::dict(
                dict.kind().clone(),
                dict.entries().iter().map(|(k, v)| (k.clone(), v.deeply_unmarked())).collect(),
            ),
            Value::Unknown(unknown) => Value::partly_known(
                unknown.cause.clone(),
                unknown.ty.clone(),
                unknown.known.map_values(Value::deeply_unmarked),
            ),
            other => other.clone(),
        }
    }

    /// Terraform's `==`, or `None` when only a run can tell.
    pub fn equals(&self, other: &Value) -> Option<bool> {
        let (a, b) = (self.unmarked(), other.unmarked());
        match (a, b) {
            (Value::Unknown(unknown), known) | (known, Value::Unknown(unknown)) => {
                (!unknown.could_be(known)).then_some(false)
            }
            (Value::Null(_), Value::Null(_)) => Some(true),
            (Value::Seq(_) | Value::Dict(_), _) if !a.is_wholly_known() || !b.is_wholly_known() => {
                b.is_null().then_some(false)
            }
            _ => Some(a.deeply_unmarked() == b.deeply_unmarked()),
        }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Value {
        Value::Bool(flag)
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Value {
        Value::Number(number)
    }
}
