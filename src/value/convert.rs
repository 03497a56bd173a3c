//! Terraform's automatic type conversions.

use std::collections::BTreeMap;

use super::{Known, Number, Text, Type, Value, unify};

/// Never holds the value itself, which may be sensitive.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct ConversionError(String);

type Result<T> = std::result::Result<T, ConversionError>;

pub fn convert(value: &Value, to: &Type) -> Result<Value> {
    let mismatch = || ConversionError(format!("{to} required, but got {}", value.kind_name()));
    match (value, to) {
        (_, Type::Any)
        | (Value::String(_), Type::String)
        | (Value::Number(_), Type::Number)
        | (Value::Bool(_), Type::Bool) => Ok(value.clone()),
        (Value::Sensitive(inner), _) => Ok(convert(inner, to)?.sensitive_if(true)),
        (Value::Null(from), _) if could_convert(from, to) => Ok(Value::Null(refine(from, to))),
        // Going through nested alternatives again at every level would take exponential time.
        (Value::Unknown(unknown), _) if value.depth() > 1 && unknown.ty == *to => Ok(value.clone()),
        (Value::Unknown(unknown), _) if could_convert(&unknown.ty, to) => {
            let known = convert_known(&unknown.known, to);
            Ok(Value::partly_known(unknown.cause.clone(), refine(&unknown.ty, to), known))
        }
        (Value::Number(number), Type::String) => Ok(Value::string(&number.to_string())),
        (Value::Bool(flag), Type::String) => Ok(Value::string(&flag.to_string())),
        (Value::String(text), Type::Number) => Number::parse(text)
            .map(Value::Number)
            .ok_or_else(|| ConversionError("the string is not a number".into())),
        (Value::String(text), Type::Bool) => match &**text {
            "true" | "1" => Ok(Value::Bool(true)),
            "false" | "0" => Ok(Value::Bool(false)),
            _ => Err(ConversionError("the string is neither \"true\" nor \"false\"".into())),
        },
        (Value::Seq(seq), Type::List(element)) => {
            let (element, items) =
                convert_elements(seq.items().iter(), &value.element_type(), element)?;
            Ok(Value::list(element, items))
        }
        (Value::Seq(seq), Type::Set(element)) => {
            let (element, items) =
                convert_elements(seq.items().iter(), &value.element_type(), element)?;
            // An element of a set cannot be told from the set, so its mark moves up.
            let items = items.iter().map(Value::deeply_unmarked).collect();
            Ok(Value::set(element, items).sensitive_if(value.holds_sensitive()))
        }
        (Value::Seq(seq), Type::Tuple(members)) if seq.items().len() == members.len() => {
            let items = seq.items().iter().zip(members.iter()).map(|(item, ty)| convert(item, ty));
            Ok(Value::tuple(items.collect::<Result<_>>()?))
        }
        (Value::Dict(dict), Type::Map(element)) => {
            let entries = dict.entries();
            let (element, items) =
                convert_elements(entries.values(), &value.element_type(), element)?;
            Ok(Value::map(element, entries.keys().cloned().zip(items).collect()))
        }
        (Value::Dict(dict), Type::Object(members)) => convert_object(dict.entries(), members),
        _ => Err(mismatch()),
    }
}

/// Converts values to the one type that fits them all, and returns that type too.
pub fn convert_all(values: &[Value]) -> Result<(Type, Vec<Value>)> {
    let types: Vec<Type> = values.iter().map(Value::ty).collect();
    if let [first, rest @ ..] = &types[..]
        && rest.iter().all(|other| other == first)
    {
        return Ok((first.clone(), values.to_vec()));
    }
    let common = unify(&types)
        .ok_or_else(|| ConversionError("all elements must have the same type".into()))?;
    let items = values.iter().map(|value| convert(value, &common)).collect::<Result<_>>()?;
    Ok((common, items))
}

fn convert_elements<'a>(
    items: impl Iterator<Item = &'a Value>,
    from: &Type,
    to: &Type,
) -> Result<(Type, Vec<Value>)> {
    let items: Vec<Value> = items.map(|item| convert(item, to)).collect::<Result<_>>()?;
    if items.is_empty() {
        Ok((refine(from, to), items))
    } else if to.holds_any() {
        convert_all(&items)
    } else {
        Ok((to.clone(), items))
    }
}

fn convert_object(
    entries: &BTreeMap<Text, Value>,
    members: &BTreeMap<Text, Type>,
) -> Result<Value> {
    let converted = members.iter().map(|(name, ty)| {
        let missing = || ConversionError(format!("attribute {name:?} is required"));
        let value = convert(entries.get(name).ok_or_else(missing)?, ty)
            .map_err(|error| ConversionError(format!("attribute {name:?}: {error}")))?;
        Ok((name.clone(), value))
    });
    Ok(Value::object(converted.collect::<Result<_>>()?))
}

fn convert_known(known: &Known, to: &Type) -> Known {
    let or_unchanged =
        |value: &Value, ty: &Type| convert(value, ty).unwrap_or_else(|_| value.clone());
    match (known, to) {
        (Known::OneOf(_), _) => known.map_values(|option| or_unchanged(option, to)),
        (Known::Text(_), Type::String) => known.clone(),
        (Known::Elements(_), Type::List(element) | Type::Set(element))
        | (Known::Entries { .. }, Type::Map(element)) => {
            known.map_values(|item| or_unchanged(item, element))
        }
        (Known::Elements(_), Type::Tuple(_)) | (Known::Entries { .. }, Type::Object(_)) => {
            known.clone()
        }
        _ => Known::Nothing,
    }
}

/// Whether some value of type `from` converts, going by the families alone.
pub(super) fn could_convert(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Any, _) => true,
        (Type::Bool, Type::Number) | (Type::Number, Type::Bool) => false,
        _ => {
            (from.is_primitive() && to.is_primitive())
                || (from.is_sequence() && to.is_sequence())
                || (from.is_dictionary() && to.is_dictionary())
        }
    }
}

/// `to`, with each `any` in it decided by `from` where that has an answer.
fn refine(from: &Type, to: &Type) -> Type {
    match (from, to) {
        (_, Type::Any) => from.clone(),
        (Type::List(a) | Type::Set(a), Type::List(b)) => Type::list(refine(a, b)),
        (Type::List(a) | Type::Set(a), Type::Set(b)) => Type::set(refine(a, b)),
        (Type::Map(a), Type::Map(b)) => Type::map(refine(a, b)),
        _ => to.clone(),
    }
}

impl Value {
    /// The declared element type of a list, set or map, which outlives its last element.
    pub fn element_type(&self) -> Type {
        use super::{DictKind, SeqKind};
        match self {
            Value::Seq(seq) => match seq.kind() {
                SeqKind::List(element) | SeqKind::Set(element) => element.clone(),
                SeqKind::Tuple => Type::Any,
            },
            Value::Dict(dict) => match dict.kind() {
                DictKind::Map(element) => element.clone(),
                DictKind::Object => Type::Any,
            },
            _ => Type::Any,
        }
    }
}
