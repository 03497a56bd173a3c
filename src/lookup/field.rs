//! One thing that is known of an object: its name, a qualifier, a tag or a scope.

use std::borrow::Cow;
use std::fmt;

use smallvec::{SmallVec, smallvec};

use super::spelling::{self, GAPS, HOLE};
use crate::diagnostic::redacted;
use crate::value::{Cause, CauseKind, Known, Pattern, Piece, Text, Type, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// An argument, a scope, or `tag:KEY`.
    pub name: Cow<'static, str>,
    /// Spellings, of which any will do. There is at least one.
    pub values: SmallVec<[Text; 1]>,
    pub form: Form,
    /// Why it is not known which value it has.
    pub cause: Option<Cause>,
    pub is_sensitive: bool,
}

/// What a field's values are. Only those of one form can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Plain,
    /// The name of the block whose id the field holds.
    Id,
    /// The name of a profile. Two profiles may well lead to one account.
    Profile,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comparison {
    Same,
    Open,
    Different,
}

impl Field {
    pub fn known(name: &'static str, value: &str) -> Field {
        let values = smallvec![value.into()];
        Field { name: name.into(), values, form: Form::Plain, cause: None, is_sensitive: false }
    }

    pub fn unknown(name: &'static str, cause: Cause) -> Field {
        Field { cause: Some(cause), ..Field::known(name, HOLE.encode_utf8(&mut [0; 4])) }
    }

    /// `None` for null. A list gives a value for each element.
    pub fn of(name: impl Into<Cow<'static, str>>, value: &Value) -> Option<Field> {
        let mut field = Field {
            name: name.into(),
            values: SmallVec::new(),
            form: Form::Plain,
            cause: None,
            is_sensitive: value.holds_sensitive(),
        };
        let value = value.unmarked();
        if matches!(value.as_unknown().map(|unknown| &unknown.known), Some(Known::OneOf(_))) {
            field.cause = value.first_cause().cloned();
        }
        for option in value.options() {
            for item in option.as_items().unwrap_or(std::slice::from_ref(option)) {
                field.add(item);
            }
        }
        (!field.values.is_empty()).then_some(field)
    }

    fn add(&mut self, value: &Value) {
        if let Value::String(text) = value {
            return self.values.push(text.clone());
        }
        let Some(pattern) = value.to_pattern() else { return };
        let mut text = String::new();
        for (position, piece) in pattern.pieces().iter().enumerate() {
            match piece {
                Piece::Text(known) => text.push_str(known),
                Piece::Hole(cause) if cause.kind == CauseKind::Id && position == 0 => {
                    self.form = Form::Id;
                }
                Piece::Hole(cause) => {
                    self.cause.get_or_insert_with(|| cause.clone());
                    if !text.ends_with(HOLE) {
                        text.push(HOLE);
                    }
                }
            }
        }
        self.values.push(text.into());
    }

    /// The id of the block that has this name: a mark, and the name behind it. As text with a
    /// hole, it passes through locals, variables and outputs unchanged.
    pub fn as_id(&self, id: &Cause) -> Value {
        let marked = |name: &Text| {
            let mark = Cause::of_kind(CauseKind::Id, id.subject.clone(), id.reason.clone());
            let mut pattern = Pattern::hole(mark);
            for (position, known) in name.split(GAPS).enumerate() {
                if position > 0 {
                    pattern.push_hole(self.cause.as_ref().unwrap_or(id).clone());
                }
                pattern.push_text(known);
            }
            Value::partly_known(id.clone(), Type::String, Known::Text(pattern))
        };
        let value = match &self.values[..] {
            [only] => marked(only),
            several => Value::one_of(id.clone(), several.iter().map(marked)),
        };
        value.sensitive_if(self.is_sensitive)
    }

    pub fn respelt(mut self, change: impl Fn(&str) -> String) -> Field {
        for value in &mut self.values {
            *value = change(value).into();
        }
        self
    }

    pub fn is_known(&self) -> bool {
        self.cause.is_none()
    }

    pub fn is_tag(&self) -> bool {
        self.name.starts_with("tag:")
    }

    pub fn is_telling(&self) -> bool {
        self.values.iter().any(|value| spelling::is_telling(value))
    }

    pub fn compare(&self, other: &Field) -> Comparison {
        let could_be = |own: &Text| other.values.iter().any(|it| spelling::could_be_equal(own, it));
        if self.form != other.form {
            Comparison::Open
        } else if !self.values.iter().any(could_be) {
            if self.form == Form::Profile { Comparison::Open } else { Comparison::Different }
        } else if self.cause.is_some() || other.cause.is_some() {
            Comparison::Open
        } else {
            Comparison::Same
        }
    }
}

/// Such as `name = "/${…}/url"`. It holds no credential or sensitive value.
impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_sensitive {
            return write!(f, "{} = (sensitive)", self.name);
        }
        let shown = |value: &Text| match value.trim_matches(HOLE) {
            "" if !value.is_empty() => "(unknown)".to_string(),
            _ => redacted(&format!("{:?}", spelling::shown(value))),
        };
        let form = match self.form {
            Form::Plain => "",
            Form::Id => "that of ",
            Form::Profile => "that of the profile ",
        };
        let values: Vec<String> = self.values.iter().map(shown).collect();
        write!(f, "{} = {form}{}", self.name, values.join(" or "))
    }
}
