//! `count`, `for_each` and `enabled`: the instances of a block.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::evaluation::{Bindings, Evaluation, Instance};
use crate::eval::access::possible_entries;
use crate::eval::{EvalError, Result};
use crate::module::{Declared, ENABLED};
use crate::value::{Cause, Known, Type, Value, convert};

/// The most instances of one block, and the most module instances under one root.
pub const MAX_INSTANCES: usize = 20_000;
const STEPS_FOR_AN_INSTANCE: u64 = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Single,
    Count,
    ForEach,
}

pub struct Repeat {
    /// `None` for a block that is not repeated.
    pub key: Option<Value>,
    /// `each` or `count`.
    pub bindings: Bindings,
    /// Why a run may not have this instance.
    pub doubt: Option<Cause>,
}

impl Repeat {
    /// Stands for whichever instance a block may have with other settings.
    pub fn any() -> Repeat {
        let cause = Cause::new("the instance", "may be any");
        let unknown = Value::unknown(cause.clone());
        let bindings = ["each", "count"].map(|name| (name.into(), unknown.clone())).into();
        Repeat { key: Some(unknown), bindings, doubt: Some(cause) }
    }

    pub fn has_unknown_key(&self) -> bool {
        self.key.as_ref().is_some_and(|key| !key.is_wholly_known())
    }

    /// Such as `["eu"]`.
    pub fn subscript(&self) -> String {
        match &self.key {
            None => String::new(),
            Some(key) if key.is_wholly_known() => format!("[{key}]"),
            Some(_) => "[*]".into(),
        }
    }
}

impl Evaluation<'_> {
    pub(super) fn repeats(
        &self,
        instance: &Rc<Instance>,
        block: &Declared,
    ) -> Result<(Shape, Vec<Repeat>)> {
        let (shape, argument) = match (block.argument("for_each")?, block.argument("count")?) {
            (Some(argument), _) => (Shape::ForEach, argument),
            (None, Some(argument)) => (Shape::Count, argument),
            (None, None) => {
                let enabled =
                    block.argument(ENABLED)?.map(|flag| self.value_of(instance, flag, &[]));
                return Ok((Shape::Single, one_if(&enabled.unwrap_or(Value::Bool(true)))));
            }
        };
        let value = self.value_of(instance, argument, &[]);
        let repeats = if shape == Shape::Count { counted(&value) } else { each_of(&value) };
        let checked = match repeats.len() {
            0..=MAX_INSTANCES => self.budget.spend(repeats.len() as u64 * STEPS_FOR_AN_INSTANCE),
            _ => Err(EvalError::limit(format!("a block has more than {MAX_INSTANCES} instances"))),
        };
        checked.map(|()| (shape, repeats)).map_err(|error| error.at(argument.place()))
    }
}

fn repeat(root: &str, members: &[(&str, &Value)], doubt: Option<Cause>) -> Repeat {
    let object: BTreeMap<_, _> =
        members.iter().map(|(name, value)| ((*name).into(), Value::clone(value))).collect();
    Repeat {
        key: members.first().map(|(_, key)| Value::clone(key)),
        bindings: vec![(root.into(), Value::object(object))],
        doubt,
    }
}

fn one_if(enabled: &Value) -> Vec<Repeat> {
    let doubt = match convert(enabled.unmarked(), &Type::Bool) {
        Ok(Value::Bool(false)) => return Vec::new(),
        Ok(Value::Bool(true)) => None,
        _ => Some(
            enabled
                .first_cause()
                .cloned()
                .unwrap_or_else(|| Cause::new("`enabled`", "is not a bool")),
        ),
    };
    vec![Repeat { key: None, bindings: Vec::new(), doubt }]
}

/// Returns one instance too many rather than build them all.
fn counted(count: &Value) -> Vec<Repeat> {
    let count = count.unmarked();
    let whole = |option: &Value| match (option, convert(option, &Type::Number)) {
        // Terraform 0.11 counted with booleans.
        (Value::Bool(flag), _) => Some(usize::from(*flag)),
        (_, Ok(Value::Number(number))) if !number.is_negative() => {
            Some(number.to_i64().map_or(usize::MAX, |number| number as usize))
        }
        _ => None,
    };
    let cause = count.first_cause().cloned();
    let Some(options) = count.options().iter().map(whole).collect::<Option<Vec<usize>>>() else {
        let cause = cause.unwrap_or_else(|| Cause::new("`count`", "is not a whole number"));
        let index = Value::partly_known(cause.clone(), Type::Number, Known::Nothing);
        return vec![repeat("count", &[("index", &index)], Some(cause))];
    };
    let most = options.iter().copied().max().unwrap_or(0).min(MAX_INSTANCES + 1);
    (0..most)
        .map(|index| repeat("count", &[("index", &Value::int(index as i64))], cause.clone()))
        .collect()
}

fn each_of(collection: &Value) -> Vec<Repeat> {
    let sensitive = collection.is_sensitive();
    let collection = collection.unmarked();
    let doubt = collection.as_unknown().map(|unknown| &unknown.cause);
    let is_sure = |key: &Value| match collection.as_unknown().map(|unknown| &unknown.known) {
        Some(Known::Entries { sure, .. }) => key.as_str().is_some_and(|key| sure.contains_key(key)),
        _ => false,
    };
    let mut repeats = Vec::new();
    for option in collection.options() {
        let entries = possible_entries(option).unwrap_or_else(|| {
            let unknown = Value::unknown(
                doubt.cloned().unwrap_or_else(|| Cause::new("`for_each`", "is not a map or set")),
            );
            if option.is_null() && doubt.is_some() {
                Vec::new()
            } else {
                vec![(unknown.clone(), unknown)]
            }
        });
        // A list counts as a set, so that forgetting `toset` loses no read.
        let is_sequence = option.is_sequence();
        for (key, value) in
            entries.into_iter().take((MAX_INSTANCES + 1).saturating_sub(repeats.len()))
        {
            let key = if is_sequence && !value.is_dictionary() { value.clone() } else { key };
            let doubt = if is_sure(&key) { None } else { doubt.cloned() };
            let (key, value) = (key.sensitive_if(sensitive), value.sensitive_if(sensitive));
            repeats.push(repeat("each", &[("key", &key), ("value", &value)], doubt));
        }
    }
    repeats
}

/// The value of a repeated block, given each instance's.
pub fn gathered<'r>(shape: Shape, instances: impl Iterator<Item = (&'r Repeat, Value)>) -> Value {
    let instances: Vec<(&Repeat, Value)> = instances.collect();
    let doubt = instances
        .iter()
        .find_map(|(repeat, _)| {
            repeat.doubt.as_ref().or_else(|| repeat.key.as_ref()?.first_cause())
        })
        .cloned();
    let keyed = instances
        .into_iter()
        .map(|(repeat, value)| (repeat.key.clone().unwrap_or(Value::NULL), value));
    match (shape, doubt) {
        (Shape::Single, None) => keyed.map(|(_, value)| value).next().unwrap_or(Value::NULL),
        (Shape::Single, Some(cause)) => {
            Value::one_of(cause, keyed.map(|(_, value)| value).chain([Value::NULL]))
        }
        (Shape::Count, None) => Value::tuple(keyed.map(|(_, value)| value).collect()),
        (Shape::Count, Some(cause)) => Value::partly_known(
            cause,
            Type::list(Type::Any),
            Known::Elements(keyed.map(|(_, value)| value).collect()),
        ),
        (Shape::ForEach, None) => {
            let name =
                |key: &Value| key.to_pattern().map_or_else(String::new, |key| key.to_string());
            Value::object(keyed.map(|(key, value)| (name(&key).into(), value)).collect())
        }
        (Shape::ForEach, Some(cause)) => Value::partly_known(
            cause,
            Type::map(Type::Any),
            Known::Entries { sure: BTreeMap::new(), possible: keyed.collect() },
        ),
    }
}
