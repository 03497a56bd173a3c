//! A configuration in the making: an object's state, and the edits that turn it into arguments.

use std::collections::{BTreeMap, BTreeSet};

use crate::import::document;
use crate::import::schema::{Block, Field, Nesting, Step, Syntax, member};
use crate::value::{Text, Type, Value, convert};

/// Indices count in the state's order, so a path stays true while a set's elements are edited.
pub type Path = Vec<Step>;

/// An optional attribute or block that has a value in the state.
#[derive(Clone, Debug)]
pub struct Argument {
    pub path: Path,
    pub name: Text,
    pub value: Value,
}

#[derive(Clone)]
pub struct Draft<'a> {
    schema: &'a Block,
    state: &'a Value,
    pub omitted: BTreeSet<Path>,
    /// Documents in the spelling that `jsonencode` gives them.
    pub respelt: BTreeMap<Path, Value>,
}

/// What the first draft is made with.
struct Survey<'a, 'b> {
    draft: Draft<'a>,
    arguments: Vec<Argument>,
    settings: &'b Value,
}

/// What the arguments around an object mean for it.
#[derive(Clone, Copy, Default)]
struct Within {
    every_key: bool,
    set: bool,
    secret: bool,
}

impl<'a> Draft<'a> {
    /// The draft with as little as a person would write, and the arguments that can come or go.
    /// `settings` are the provider's, which objects inherit.
    pub fn first(schema: &'a Block, state: &'a Value, settings: &Value) -> (Self, Vec<Argument>) {
        let draft = Draft { schema, state, omitted: BTreeSet::new(), respelt: BTreeMap::new() };
        let mut survey = Survey { draft, arguments: Vec::new(), settings };
        survey.object(schema, state, &[], Within::default());
        (survey.draft, survey.arguments)
    }

    /// Whether the argument is in the configuration; for that, what holds it must be too.
    pub fn has(&self, path: &[Step]) -> bool {
        (1..=path.len()).all(|length| !self.omitted.contains(&path[..length]))
    }

    pub fn toggled(&self, path: &Path) -> Self {
        let mut draft = self.clone();
        if !draft.omitted.remove(path) {
            draft.omitted.insert(path.clone());
        }
        draft
    }

    pub fn config(&self) -> Value {
        self.build(self.schema, self.state, &[], false)
    }

    /// What Terraform proposes to the provider: the configuration, with the computed attributes
    /// that it leaves out taken from the state.
    pub fn proposed(&self) -> Value {
        self.build(self.schema, self.state, &[], true)
    }

    fn build(&self, schema: &Block, object: &Value, at: &[Step], proposing: bool) -> Value {
        let Some(entries) = object.as_entries() else { return object.clone() };
        let entries = entries.iter().filter_map(|(name, value)| {
            let field = schema.fields.get(name)?;
            let path = extended(at, Some(Step::Name(name.clone())));
            let value = if !is_argument(&path, field) || self.omitted.contains(&path) {
                if proposing && field.computed { value.clone() } else { field.unset() }
            } else if let Some(nested) = &field.nested {
                nested.map_objects(value, |step, object| {
                    let path = extended(&path, step);
                    let built = self.build(&nested.block, object, &path, proposing);
                    // An element of a set that was edited no longer finds its prior self.
                    if proposing && nested.nesting == Nesting::Set && built != *object {
                        return self.build(&nested.block, object, &path, false);
                    }
                    built
                })
            } else {
                self.respelt.get(&path).unwrap_or(value).clone()
            };
            Some((name.clone(), value))
        });
        Value::object(entries.collect())
    }
}

impl Survey<'_, '_> {
    /// Returns whether the first draft writes anything for this object.
    fn object(&mut self, schema: &Block, object: &Value, at: &[Step], within: Within) -> bool {
        let mut writes = false;
        for (name, field) in &schema.fields {
            let path = extended(at, Some(Step::Name(name.clone())));
            let value = member(object, name).filter(|value| **value != field.unset());
            let Some(value) = value.filter(|_| is_argument(&path, field)) else { continue };
            let secret = within.secret || field.sensitive;

            let says_nothing = match &field.nested {
                Some(nested) => {
                    let every_key = nested.syntax == Syntax::EveryKey;
                    let set = within.set || nested.nesting == Nesting::Set;
                    let within = Within { every_key, set, secret };
                    let mut inner_writes = false;
                    for (step, object) in nested.objects(value) {
                        let path = extended(&path, step);
                        inner_writes |= self.object(&nested.block, object, &path, within);
                    }
                    !inner_writes
                }
                // All keys are written anyway, and only "" tends to be refused.
                None if within.every_key => value.as_str() == Some(""),
                // Here a plan cannot tell whether false or 0 is what a new object would get.
                None if is_flag_or_number(value) && (field.computed || within.set) => false,
                None => is_zero(value),
            };
            let derived = field.computed && at.is_empty() && self.is_derived(schema, name, value);
            if !field.required {
                self.arguments.push(Argument {
                    path: path.clone(),
                    name: name.clone(),
                    value: value.clone(),
                });
            }
            if !secret && let Some((_, text)) = value.as_str().and_then(document::reencoded) {
                self.draft.respelt.insert(path.clone(), Value::string(&text));
            }
            if !field.required && (says_nothing || derived || field.deprecated) {
                self.draft.omitted.insert(path);
            } else {
                writes = true;
            }
        }
        writes
    }

    /// It is the address that the cloud gave the object, repeats a setting of the provider, or
    /// merges one into another attribute, as `tags_all` does.
    fn is_derived(&self, schema: &Block, name: &str, value: &Value) -> bool {
        let merges = name.strip_suffix("_all").is_some_and(|part| schema.fields.contains_key(part));
        merges || name == "arn" || member(self.settings, name) == Some(value)
    }
}

/// The older SDK declares every resource's `id` optional, though it cannot be set.
fn is_argument(path: &[Step], field: &Field) -> bool {
    field.settable && !(field.computed && matches!(path, [Step::Name(name)] if &**name == "id"))
}

fn is_flag_or_number(value: &Value) -> bool {
    matches!(value, Value::Bool(_) | Value::Number(_))
}

pub fn is_zero(value: &Value) -> bool {
    match value {
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.is_zero(),
        Value::String(text) => text.is_empty(),
        Value::Seq(seq) => seq.items().is_empty(),
        Value::Dict(dict) => dict.entries().is_empty(),
        other => other.is_null(),
    }
}

pub fn extended(path: &[Step], step: Option<Step>) -> Path {
    path.iter().cloned().chain(step).collect()
}

pub fn value_at<'v>(value: &'v Value, path: &[Step]) -> Option<&'v Value> {
    path.iter().try_fold(value, |value, step| match step {
        Step::Name(name) | Step::Key(name) => member(value, name),
        Step::Index(index) => value.as_items()?.get(*index),
    })
}

/// `value` with `new` at the path, of which each step is a name or an index. `None` if there is no
/// such place, or `new` does not fit it.
pub fn replaced(value: &Value, ty: &Type, path: &[Step], new: &Value) -> Option<Value> {
    let Some((step, rest)) = path.split_first() else { return convert(new, ty).ok() };
    match (value, ty, step) {
        (Value::Dict(dict), Type::Object(members), Step::Name(name)) => {
            let mut entries = dict.entries().clone();
            let entry = entries.get_mut(name)?;
            *entry = replaced(entry, members.get(name)?, rest, new)?;
            Some(Value::object(entries))
        }
        (Value::Seq(seq), Type::List(element), Step::Index(index)) => {
            let mut items = seq.items().to_vec();
            let item = items.get_mut(*index)?;
            *item = replaced(item, element, rest, new)?;
            Some(Value::seq(seq.kind().clone(), items))
        }
        _ => None,
    }
}

/// One path lies within the other.
pub fn overlap(a: &[Step], b: &[Step]) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

/// As HCL: `spec[0].replicas`.
pub fn spell(path: &[Step]) -> String {
    let step = |step: &Step| match step {
        Step::Name(name) => format!(".{name}"),
        Step::Index(index) => format!("[{index}]"),
        Step::Key(key) => format!("[{}]", crate::value::quote(key)),
    };
    path.iter().map(step).collect::<String>().trim_start_matches('.').to_string()
}
