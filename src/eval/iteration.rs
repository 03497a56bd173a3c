//! Builds tuples and objects, from `for` expressions and from literals.

use std::collections::BTreeMap;

use super::access::{across, possible_entries};
use super::operators::truth;
use super::{EvalError, Evaluator, Result};
use crate::syntax::{Expr, ForExpr, Iteration};
use crate::value::{Cause, Known, Text, Type, Value, convert, quote};

/// A small map takes as much memory as this many steps' worth of text.
const STEPS_FOR_AN_OBJECT: u64 = 30;

/// One element of the result. Tuples have no key.
struct Item {
    key: Option<Value>,
    value: Value,
    /// Why it may be absent, or have another key.
    doubt: Option<Cause>,
}

pub fn not_iterable(value: &Value) -> EvalError {
    EvalError::invalid(format!("`for` cannot go over a {} value", value.kind_name()))
}

impl Evaluator<'_> {
    pub(super) fn with_entry<T>(
        &mut self,
        iteration: &Iteration,
        (key, value): (Value, Value),
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.scope.budget().spend(3)?;
        let outer = self.bindings.len();
        self.bindings.extend(iteration.key_name.clone().map(|name| (name, key)));
        self.bindings.push((iteration.value_name.clone(), value));
        let result = work(self);
        self.bindings.truncate(outer);
        result
    }

    pub(super) fn object(&mut self, entries: &[(Expr, Expr)]) -> Result<Value> {
        self.scope.budget().spend(STEPS_FOR_AN_OBJECT)?;
        let mut object = Object::default();
        for (key, value) in entries {
            let key = object.checked_key(&self.evaluate(key)?)?;
            let value = self.evaluate_part(value)?;
            match &key {
                Value::String(name) => drop(object.sure.insert(name.clone(), value)),
                _ => {
                    self.scope.budget().spend(object.sure.len() as u64)?;
                    object.add_unknown_key(key, value);
                }
            }
        }
        Ok(object.finish())
    }

    pub(super) fn for_expression(&mut self, each: &ForExpr) -> Result<Value> {
        let collection = self.evaluate(&each.iteration.collection)?;
        across(&[&collection], &mut |collection| {
            let collection = collection[0];
            let doubt = collection.as_unknown().map(|unknown| &unknown.cause);
            let (mut items, mut sensitive) = (Vec::new(), false);
            for entry in possible_entries(collection).ok_or_else(|| not_iterable(collection))? {
                match self.with_entry(&each.iteration, entry, |evaluator| {
                    evaluator.item(each, doubt, &mut sensitive)
                }) {
                    // The entry that fails may be one that no run has.
                    Err(error) if doubt.is_some() && error.is_invalid() => {}
                    item => items.extend(item?),
                }
            }
            self.scope.budget().spend(if each.key.is_some() { STEPS_FOR_AN_OBJECT } else { 6 })?;
            let result = if each.key.is_some() {
                object_of(items, doubt, each.groups)?
            } else {
                tuple_of(items, doubt)
            };
            Ok(result.sensitive_if(sensitive))
        })
    }

    fn item(
        &mut self,
        each: &ForExpr,
        doubt: Option<&Cause>,
        sensitive: &mut bool,
    ) -> Result<Option<Item>> {
        let mut doubt = doubt.cloned();
        if let Some(condition) = &each.condition {
            let condition = self.evaluate(condition)?;
            *sensitive |= condition.is_sensitive();
            match truth(&condition)? {
                Ok(true) => {}
                Ok(false) => return Ok(None),
                Err(cause) => doubt = Some(cause),
            }
        }
        let key = each.key.as_ref().map(|key| self.evaluate(key)).transpose();
        match key.and_then(|key| Ok((key, self.evaluate(&each.value)?))) {
            Ok((key, value)) => Ok(Some(Item { key, value, doubt })),
            // The unknown condition is likely there to keep this very failure away.
            Err(error) if doubt.is_some() && error.is_invalid() => Ok(None),
            Err(error) => Err(error),
        }
    }
}

fn tuple_of(items: Vec<Item>, doubt: Option<&Cause>) -> Value {
    let doubt = doubt.or(items.iter().find_map(|item| item.doubt.as_ref())).cloned();
    let values = items.into_iter().map(|item| item.value).collect();
    match doubt {
        Some(cause) => Value::partly_known(cause, Type::list(Type::Any), Known::Elements(values)),
        None => Value::tuple(values),
    }
}

fn object_of(items: Vec<Item>, doubt: Option<&Cause>, groups: bool) -> Result<Value> {
    let mut object = Object { doubt: doubt.cloned(), ..Object::default() };
    let mut grouped: BTreeMap<Text, Vec<Value>> = BTreeMap::new();
    for item in items {
        let key = object.checked_key(&item.key.unwrap_or(Value::NULL))?;
        match (key, item.doubt) {
            (Value::String(name), None) if groups => {
                grouped.entry(name).or_default().push(item.value)
            }
            (Value::String(name), None) => {
                if object.sure.insert(name.clone(), item.value).is_some() {
                    let name = if object.sensitive { "(sensitive)".into() } else { quote(&name) };
                    return Err(EvalError::invalid(format!(
                        "two items have the key {name}; `...` would group them"
                    )));
                }
            }
            (key, doubt) => {
                object.doubt = object.doubt.or(doubt).or(key.first_cause().cloned());
                object.possible.push((key, item.value));
            }
        }
    }
    object.sure.extend(grouped.into_iter().map(|(name, values)| (name, Value::tuple(values))));
    if groups && let Some(cause) = object.doubt.clone() {
        // Any group may gain any of the doubtful values.
        let sure = object.sure.values().flat_map(|group| group.as_items().unwrap_or_default());
        let all = sure.chain(object.possible.iter().map(|(_, value)| value)).cloned().collect();
        let group = Value::partly_known(cause, Type::list(Type::Any), Known::Elements(all));
        let values =
            object.sure.values_mut().chain(object.possible.iter_mut().map(|(_, value)| value));
        values.for_each(|value| *value = group.clone());
    }
    Ok(object.finish())
}

#[derive(Default)]
struct Object {
    sure: BTreeMap<Text, Value>,
    possible: Vec<(Value, Value)>,
    doubt: Option<Cause>,
    sensitive: bool,
}

impl Object {
    fn checked_key(&mut self, key: &Value) -> Result<Value> {
        if key.is_null() {
            return Err(EvalError::invalid("a key cannot be null"));
        }
        self.sensitive |= key.is_sensitive();
        Ok(convert(key.unmarked(), &Type::String)?)
    }

    /// In a literal the last of two equal keys wins, so this one may replace an earlier value.
    fn add_unknown_key(&mut self, key: Value, value: Value) {
        let Some(unknown) = key.as_unknown() else { return };
        for (name, earlier) in &mut self.sure {
            if unknown.could_be(&Value::String(name.clone())) {
                *earlier = Value::one_of(unknown.cause.clone(), [earlier.clone(), value.clone()]);
            }
        }
        self.doubt.get_or_insert_with(|| unknown.cause.clone());
        self.possible.push((key, value));
    }

    fn finish(self) -> Value {
        let Object { sure, possible, doubt, sensitive } = self;
        let value = match doubt {
            Some(cause) => {
                Value::partly_known(cause, Type::map(Type::Any), Known::Entries { sure, possible })
            }
            None => Value::object(sure),
        };
        value.sensitive_if(sensitive)
    }
}
