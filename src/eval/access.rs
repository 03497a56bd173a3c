//! Reaching into values that may be unknown or sensitive: attributes, indices, splats, iteration.

use super::{EvalError, Result};
use crate::value::{
    Known, MAX_OPTIONS, Number, SeqKind, Type, Unknown, Value, convert, convert_all, quote,
};

/// Applies `work` to the operands without their marks, once for each combination of their
/// alternatives. A failing combination is one that no successful run takes, so it is dropped.
pub fn across(
    operands: &[&Value],
    work: &mut dyn FnMut(&[&Value]) -> Result<Value>,
) -> Result<Value> {
    if !operands.iter().any(|one| matches!(one, Value::Sensitive(_) | Value::Unknown(_))) {
        return work(operands);
    }
    let sensitive = operands.iter().any(|operand| operand.is_sensitive());
    let plain: Vec<&Value> = operands.iter().map(|operand| operand.unmarked()).collect();
    let choice = plain
        .iter()
        .filter_map(|one| one.as_unknown())
        .find(|one| matches!(one.known, Known::OneOf(_)));
    let result = match choice {
        None => work(&plain),
        Some(choice) => each_combination(&plain, choice, work),
    };
    match result {
        Ok(value) => Ok(value.sensitive_if(sensitive)),
        Err(error) if sensitive && error.is_invalid() => {
            Err(EvalError::invalid("an operation on a sensitive value fails"))
        }
        Err(error) => Err(error),
    }
}

fn each_combination(
    operands: &[&Value],
    choice: &Unknown,
    work: &mut dyn FnMut(&[&Value]) -> Result<Value>,
) -> Result<Value> {
    let count = operands
        .iter()
        .fold(1_usize, |count, operand| count.saturating_mul(operand.options().len()));
    if count > MAX_OPTIONS {
        return Ok(choice.derived(Type::Any));
    }
    let (mut results, mut first_error) = (Vec::new(), None);
    for mut number in 0..count {
        let combination = operands.iter().map(|operand| {
            let options = operand.options();
            let pick = &options[number % options.len()];
            number /= options.len();
            pick
        });
        match work(&combination.collect::<Vec<_>>()) {
            Ok(value) => results.push(value),
            Err(error) if error.is_invalid() => drop(first_error.get_or_insert(error)),
            Err(error) => return Err(error),
        }
    }
    match (first_error, &results[..]) {
        (Some(error), []) => Err(error),
        (None, [first, rest @ ..])
            if !rest.is_empty() && rest.iter().all(|other| other == first) =>
        {
            Ok(first.clone())
        }
        _ => Ok(Value::one_of(choice.cause.clone(), results)),
    }
}

pub fn attribute(from: &Value, name: &crate::value::Text) -> Result<Value> {
    match from {
        Value::Dict(dict) => dict.entries().get(name).cloned().ok_or_else(|| no_such_key(name)),
        Value::Seq(_) => Err(EvalError::invalid(format!(
            "a {} has no attribute {}",
            from.kind_name(),
            quote(name)
        ))),
        _ => index(from, &Value::String(name.clone())),
    }
}

pub fn index(collection: &Value, key: &Value) -> Result<Value> {
    across(&[collection, key], &mut |pair| match (pair[0], pair[1]) {
        (_, Value::Null(_)) => Err(EvalError::invalid("a key cannot be null")),
        (Value::Dict(dict), key) => match &convert(key, &Type::String)? {
            Value::Unknown(key) => {
                let entries = dict
                    .entries()
                    .iter()
                    .filter(|(name, _)| key.could_be(&Value::String((*name).clone())));
                Ok(Value::one_of(key.cause.clone(), entries.map(|(_, value)| value.clone())))
            }
            key => {
                let name = key.as_str().unwrap_or_default();
                dict.entries().get(name).cloned().ok_or_else(|| no_such_key(name))
            }
        },
        (Value::Seq(seq), key) if !seq.is_set() => match &convert(key, &Type::Number)? {
            Value::Unknown(key) => {
                Ok(Value::one_of(key.cause.clone(), seq.items().iter().cloned()))
            }
            key => {
                let position = if let Value::Number(number) = key { number.to_i64() } else { None };
                let item =
                    position.and_then(|position| seq.items().get(usize::try_from(position).ok()?));
                let length = seq.items().len();
                item.cloned().ok_or_else(|| {
                    EvalError::invalid(format!("there is no index {key} among {length} elements"))
                })
            }
        },
        (Value::Unknown(unknown), key) => index_unknown(unknown, key),
        (other, _) => Err(EvalError::invalid(format!(
            "a {} value has no keys or attributes",
            other.kind_name()
        ))),
    })
}

fn index_unknown(collection: &Unknown, key: &Value) -> Result<Value> {
    let key = convert(key, &Type::String)?;
    let cause = collection.cause.clone();
    Ok(match (&collection.known, &collection.ty) {
        (Known::Elements(items), _) => Value::one_of(cause, items.iter().cloned()),
        (Known::Entries { sure, .. }, _)
            if key.as_str().is_some_and(|name| sure.contains_key(name)) =>
        {
            sure[key.as_str().unwrap_or_default()].clone()
        }
        (Known::Entries { .. }, _) => {
            let fitting = entries_of_unknown(collection)
                .into_iter()
                .filter(|(name, _)| name.equals(&key) != Some(false));
            Value::one_of(cause, fitting.map(|(_, value)| value))
        }
        (_, Type::List(element) | Type::Map(element)) => collection.derived(Type::clone(element)),
        (_, Type::Object(members)) => collection
            .derived(key.as_str().and_then(|name| members.get(name)).cloned().unwrap_or(Type::Any)),
        (_, ty) if ty.is_primitive() => {
            return Err(EvalError::invalid(format!("a {ty} value has no keys or attributes")));
        }
        _ => collection.derived(Type::Any),
    })
}

fn no_such_key(name: &str) -> EvalError {
    EvalError::invalid(format!("there is no key or attribute {}", quote(name)))
}

/// The keys and values that iterating a known collection yields, in order.
pub fn entries(collection: &Value) -> Option<Vec<(Value, Value)>> {
    let position = |at: usize| Value::Number(Number::from(at as i64));
    match collection {
        Value::Seq(seq) if seq.is_set() => {
            Some(seq.items().iter().map(|item| (item.clone(), item.clone())).collect())
        }
        Value::Seq(seq) => Some(
            seq.items().iter().enumerate().map(|(at, item)| (position(at), item.clone())).collect(),
        ),
        Value::Dict(dict) => Some(
            dict.entries().iter().map(|(k, v)| (Value::String(k.clone()), v.clone())).collect(),
        ),
        _ => None,
    }
}

/// Every key and value that iterating `collection` may yield. `None` if it is no collection.
pub fn possible_entries(collection: &Value) -> Option<Vec<(Value, Value)>> {
    match collection {
        Value::Unknown(unknown) => {
            (!unknown.ty.is_primitive()).then(|| entries_of_unknown(unknown))
        }
        known => entries(known),
    }
}

fn entries_of_unknown(unknown: &Unknown) -> Vec<(Value, Value)> {
    let with_key = |item: &Value| match unknown.ty {
        Type::Set(_) => (item.clone(), item.clone()),
        Type::List(_) | Type::Tuple(_) => (unknown.derived(Type::Number), item.clone()),
        _ => (unknown.derived(Type::Any), item.clone()),
    };
    match (&unknown.known, &unknown.ty) {
        (Known::OneOf(options), _) => {
            options.iter().filter_map(possible_entries).flatten().collect()
        }
        (Known::Elements(items), _) => items.iter().map(with_key).collect(),
        (Known::Entries { sure, possible }, _) => {
            let sure = sure.iter().map(|(key, value)| (Value::String(key.clone()), value.clone()));
            sure.chain(possible.iter().cloned()).collect()
        }
        (_, Type::List(element) | Type::Set(element) | Type::Map(element)) => {
            vec![with_key(&unknown.derived(Type::clone(element)))]
        }
        _ => vec![with_key(&unknown.derived(Type::Any))],
    }
}

/// `from[*]`, with `each` taking the further steps from an element.
pub fn splat(from: &Value, each: &mut dyn FnMut(&Value) -> Result<Value>) -> Result<Value> {
    across(&[from], &mut |from| match from[0] {
        Value::Null(ty) if ty.is_sequence() => {
            Err(EvalError::invalid("a null list cannot be splatted"))
        }
        Value::Null(_) => Ok(Value::tuple(Vec::new())),
        Value::Seq(seq) => {
            let items: Vec<Value> = seq.items().iter().map(&mut *each).collect::<Result<_>>()?;
            match (seq.kind(), convert_all(&items)) {
                (SeqKind::List(_) | SeqKind::Set(_), Ok((element, items))) => {
                    Ok(Value::list(element, items))
                }
                _ => Ok(Value::tuple(items)),
            }
        }
        whole @ Value::Unknown(unknown) => {
            let elements = match &unknown.known {
                Known::Elements(items) => items.clone(),
                _ if unknown.ty.is_primitive() || unknown.ty.is_dictionary() => vec![whole.clone()],
                _ => vec![unknown.derived(Type::Any)],
            };
            let results = elements
                .iter()
                .map(&mut *each)
                .filter(|result| !result.as_ref().is_err_and(EvalError::is_invalid));
            let known = Known::Elements(results.collect::<Result<_>>()?);
            Ok(Value::partly_known(unknown.cause.clone(), Type::list(Type::Any), known))
        }
        single => Ok(Value::tuple(vec![each(single)?])),
    })
}
