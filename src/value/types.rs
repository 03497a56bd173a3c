//! Terraform's types, and the one type that several can all be converted to.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use super::{DictKind, SeqKind, Text, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// Not decided yet: `any` in a constraint, and the type of a bare `null`.
    Any,
    Bool,
    Number,
    String,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<Vec<Type>>),
    Object(Arc<BTreeMap<Text, Type>>),
}

impl Type {
    pub fn list(element: Type) -> Type {
        Type::List(Arc::new(element))
    }

    pub fn set(element: Type) -> Type {
        Type::Set(Arc::new(element))
    }

    pub fn map(element: Type) -> Type {
        Type::Map(Arc::new(element))
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Type::Bool | Type::Number | Type::String)
    }

    pub fn is_sequence(&self) -> bool {
        matches!(self, Type::List(_) | Type::Set(_) | Type::Tuple(_))
    }

    pub fn is_dictionary(&self) -> bool {
        matches!(self, Type::Map(_) | Type::Object(_))
    }

    /// Whether `any` occurs in the type, at any depth.
    pub fn holds_any(&self) -> bool {
        *self == Type::Any || self.parts().into_iter().any(Type::holds_any)
    }

    /// The element type, or each member's type.
    fn parts(&self) -> Vec<&Type> {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => vec![element],
            Type::Tuple(members) => members.iter().collect(),
            Type::Object(members) => members.values().collect(),
            _ => Vec::new(),
        }
    }

    /// The type's family in a word, for messages.
    pub fn name(&self) -> &'static str {
        match self {
            Type::Any => "any",
            Type::Bool => "bool",
            Type::Number => "number",
            Type::String => "string",
            Type::List(_) => "list",
            Type::Set(_) => "set",
            Type::Map(_) => "map",
            Type::Tuple(_) => "tuple",
            Type::Object(_) => "object",
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => {
                write!(f, "{}({element})", self.name())
            }
            _ => f.write_str(self.name()),
        }
    }
}

impl Value {
    pub fn ty(&self) -> Type {
        match self {
            Value::Null(ty) => ty.clone(),
            Value::Bool(_) => Type::Bool,
            Value::Number(_) => Type::Number,
            Value::String(_) => Type::String,
            Value::Seq(seq) => match seq.kind() {
                SeqKind::Tuple => {
                    Type::Tuple(Arc::new(seq.items().iter().map(Value::ty).collect()))
                }
                SeqKind::List(element) => Type::list(element.clone()),
                SeqKind::Set(element) => Type::set(element.clone()),
            },
            Value::Dict(dict) => match dict.kind() {
                DictKind::Object => Type::Object(Arc::new(
                    dict.entries().iter().map(|(key, value)| (key.clone(), value.ty())).collect(),
                )),
                DictKind::Map(element) => Type::map(element.clone()),
            },
            Value::Unknown(unknown) => unknown.ty.clone(),
            Value::Sensitive(inner) => inner.ty(),
        }
    }

    /// These two ask the type without building it, which would walk all of a collection.
    pub fn is_sequence(&self) -> bool {
        match self.unmarked() {
            Value::Seq(_) => true,
            Value::Dict(_) => false,
            other => other.ty().is_sequence(),
        }
    }

    pub fn is_dictionary(&self) -> bool {
        match self.unmarked() {
            Value::Seq(_) => false,
            Value::Dict(_) => true,
            other => other.ty().is_dictionary(),
        }
    }

    /// What the value is, for messages: `null`, or its type's family.
    pub fn kind_name(&self) -> &'static str {
        if self.is_null() { "null" } else { self.ty().name() }
    }
}

/// The type that all of `types` convert to, if there is one.
pub fn unify<'a>(types: impl IntoIterator<Item = &'a Type>) -> Option<Type> {
    unify_all(types.into_iter().collect())
}

fn unify_all(mut types: Vec<&Type>) -> Option<Type> {
    types.retain(|ty| **ty != Type::Any);
    let Some(&first) = types.first() else { return Some(Type::Any) };
    if types.iter().all(|ty| *ty == first) {
        return Some(first.clone());
    }
    if types.iter().all(|ty| ty.is_primitive()) {
        return types.contains(&&Type::String).then_some(Type::String);
    }
    let element = || unify_all(types.iter().flat_map(|ty| ty.parts()).collect());
    if types.iter().all(|ty| ty.is_sequence()) {
        if let Some(members) = unify_members(&types) {
            return Some(Type::Tuple(Arc::new(members?)));
        }
        let has_set = types.iter().any(|ty| matches!(ty, Type::Set(_)));
        let has_list = types.iter().any(|ty| matches!(ty, Type::List(_)));
        return element().map(if has_set && !has_list { Type::set } else { Type::list });
    }
    if types.iter().all(|ty| ty.is_dictionary()) {
        if let (Type::Object(names), Some(members)) = (first, unify_members(&types)) {
            return Some(Type::Object(Arc::new(names.keys().cloned().zip(members?).collect())));
        }
        return element().map(Type::map);
    }
    None
}

/// For tuples of one length, or objects with the same attributes: each member's unified type.
/// The outer `None` says that the shapes differ.
fn unify_members(types: &[&Type]) -> Option<Option<Vec<Type>>> {
    let same_shape = |ty: &&Type| match (types[0], ty) {
        (Type::Tuple(a), Type::Tuple(b)) => a.len() == b.len(),
        (Type::Object(a), Type::Object(b)) => a.keys().eq(b.keys()),
        _ => false,
    };
    types.iter().all(same_shape).then(|| {
        let members: Vec<Vec<&Type>> = types.iter().map(|ty| ty.parts()).collect();
        (0..members[0].len())
            .map(|at| unify_all(members.iter().map(|parts| parts[at]).collect()))
            .collect()
    })
}
