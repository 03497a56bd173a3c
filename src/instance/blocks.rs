//! The arguments of `resource`, `data`, `module` and `provider` blocks.

use std::borrow::Cow;
use std::rc::Rc;

use super::evaluation::{Evaluation, Instance};
use crate::eval::Result;
use crate::eval::access::possible_entries;
use crate::lookup::Field;
use crate::module::{Arguments, Declared, body_of, nested_in};
use crate::syntax::Strings;
use crate::value::{Text, Value};

/// One instance of a block, ready to be evaluated.
#[derive(Clone, Copy)]
pub(super) struct BlockScope<'b> {
    pub evaluation: &'b Evaluation<'b>,
    pub instance: &'b Rc<Instance>,
    pub block: &'b Declared,
    pub bindings: &'b [(Text, Value)],
}

/// Some arguments of a nested block.
pub(super) struct Nested<const N: usize> {
    pub values: [Value; N],
    /// It is no `dynamic` block over something unknown.
    pub surely_exists: bool,
}

impl BlockScope<'_> {
    pub fn sets(&self, name: &str) -> bool {
        matches!(self.block.argument(name), Ok(Some(_)))
    }

    /// Null if the block does not set it.
    pub fn value(&self, name: &str) -> Value {
        self.block.arguments().map_or(Value::NULL, |all| self.among(all, name, self.bindings))
    }

    pub fn field(&self, name: &'static str) -> Option<Field> {
        self.fields([name]).next()
    }

    /// Those of the `names` that it sets.
    pub fn fields(
        self,
        names: impl IntoIterator<Item = &'static str>,
    ) -> impl Iterator<Item = Field> {
        let arguments = self.block.arguments().ok();
        names.into_iter().filter_map(move |name| {
            let value =
                self.evaluation.value_of(self.instance, arguments?.get(name)?, self.bindings);
            Field::of(Cow::Borrowed(name), &value)
        })
    }

    fn among(&self, arguments: &Arguments, name: &str, bindings: &[(Text, Value)]) -> Value {
        let value_of = |argument| self.evaluation.value_of(self.instance, argument, bindings);
        arguments.get(name).map_or(Value::NULL, value_of)
    }

    /// The `names` of each nested block of this kind, written out or `dynamic`. A block that
    /// cannot be taken apart has none; `validate` reports it.
    pub fn nested<const N: usize>(&self, kind: &str, names: [&str; N]) -> Vec<Nested<N>> {
        self.try_nested(kind, names).unwrap_or_default()
    }

    fn try_nested<const N: usize>(&self, kind: &str, names: [&str; N]) -> Result<Vec<Nested<N>>> {
        let mut found = Vec::new();
        // An override file's blocks replace all those of their kind.
        let mut parts = self.block.parts().rev();
        let Some((file, part)) = parts.find(|(file, part)| file.slice(part.body).contains(kind))
        else {
            return Ok(found);
        };
        let arguments_of = |block| {
            let (body, mut arguments) = (body_of(file, &block)?, Arguments::default());
            arguments.add(file, &body, |_| Strings::Templates);
            Result::Ok((body, arguments))
        };
        let body = body_of(file, part)?;
        for block in nested_in(file, &body, kind, 0)? {
            let (_, arguments) = arguments_of(block)?;
            let values = names.map(|name| self.among(&arguments, name, self.bindings));
            found.push(Nested { values, surely_exists: true });
        }
        for block in nested_in(file, &body, "dynamic", 1)? {
            if block.labels().first().is_none_or(|&label| file.name(label) != kind) {
                continue;
            }
            let (body, header) = arguments_of(block)?;
            let Some(&content) = nested_in(file, &body, "content", 0)?.first() else { continue };
            let (_, arguments) = arguments_of(content)?;
            let iterator = header.get("iterator").map_or(kind, |it| it.source().trim_matches('"'));
            let collection = self.among(&header, "for_each", self.bindings);
            let surely_exists = collection.unmarked().as_unknown().is_none();
            for (key, value) in possible_entries(collection.unmarked()).unwrap_or_default() {
                let each = Value::object([("key".into(), key), ("value".into(), value)].into());
                let mut bindings = self.bindings.to_vec();
                bindings.push((iterator.into(), each.sensitive_if(collection.is_sensitive())));
                let values = names.map(|name| self.among(&arguments, name, &bindings));
                found.push(Nested { values, surely_exists });
            }
        }
        Ok(found)
    }
}
