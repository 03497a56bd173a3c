//! What a `resource` or `data` block says of its object: names, qualifiers and tags. A reference to
//! the block gives these too.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::blocks::BlockScope;
use super::evaluation::{Evaluation, Instance, Name};
use super::repetition::gathered;
use crate::eval::Result;
use crate::lookup::Field;
use crate::lookup::spelling::WILDCARD;
use crate::lookup::table::TABLE;
use crate::module::{Declared, Usage};
use crate::syntax::Step;
use crate::value::{Cause, Known, Text, Type, Value};

pub(super) const NAME_TAG: &str = "tag:Name";

/// Tags as `tag:KEY` fields.
#[derive(Clone, Default)]
pub(super) struct Tags {
    pub fields: Vec<Field>,
    /// Why there may be others.
    pub doubt: Option<Cause>,
}

/// What a data block asks for.
pub(super) struct Query {
    /// An argument or a tag.
    pub name: Field,
    pub conditions: Vec<Field>,
}

impl Tags {
    /// Puts the tags of a map over the earlier ones.
    pub fn add(&mut self, map: &Value) {
        let plain = map.unmarked();
        let entries = match plain.as_unknown() {
            None => plain.as_entries(),
            Some(unknown) => {
                self.doubt = Some(unknown.cause.clone());
                if let Known::Entries { sure, .. } = &unknown.known { Some(sure) } else { None }
            }
        };
        let Some(entries) = entries else { return };
        self.fields.retain(|field| !entries.contains_key(&field.name["tag:".len()..]));
        for (key, value) in entries {
            let value = value.clone().sensitive_if(map.is_sensitive());
            self.fields.extend(Field::of(["tag:", key].concat(), &value));
        }
    }
}

/// The arguments that a data source of this type may take as a name.
fn sought_names(type_name: &str) -> impl Iterator<Item = &'static str> + use<> {
    let alias = TABLE.aliases.get(type_name).and_then(|alias| alias.by.as_deref());
    alias.into_iter().chain(TABLE.names.iter().map(String::as_str))
}

/// False for a data block that can have no [`Query`], whose instances need not be worked out.
pub(super) fn may_ask_for_a_name(block: &Declared) -> bool {
    sought_names(&block.type_name()).chain(["tags"]).any(|name| block.may_set(name))
        || block.parts().any(|(file, part)| file.slice(part.body).contains("filter"))
}

/// The same for a resource that nothing but its tags could identify.
pub(super) fn may_give_a_name(block: &Declared) -> bool {
    TABLE.names_of(&block.type_name()).any(|name| block.may_set(name))
}

impl BlockScope<'_> {
    /// `None` for a data block with neither a name nor a tag to go by.
    pub fn query(&self) -> Option<Query> {
        let type_name = self.block.type_name();
        let names = || sought_names(&type_name);
        let mut name = self.fields(names()).next();
        if name.as_ref().is_some_and(|name| !name.is_telling()) {
            return None;
        }
        let mut tags = Tags::default();
        tags.add(&self.value("tags"));
        let mut conditions = tags.fields;
        conditions.extend(tags.doubt.map(|cause| Field::unknown("tags", cause)));
        conditions.extend(self.filters());
        if name.is_none() {
            let usable = conditions.iter().enumerate().filter(|(_, field)| {
                field.is_telling() && (field.is_tag() || names().any(|name| name == field.name))
            });
            let (position, _) = usable.min_by_key(|(_, field)| {
                (field.is_tag(), field.name != NAME_TAG, field.cause.is_some())
            })?;
            name = Some(conditions.remove(position));
        }
        Some(Query { name: name?, conditions })
    }

    fn filters(&self) -> Vec<Field> {
        let mut fields = Vec::new();
        for filter in self.nested("filter", ["name", "values"]) {
            let [name, values] = &filter.values;
            let field = match name.as_str() {
                Some(name) if filter.surely_exists => {
                    Field::of(TABLE.filters.get(name).map_or(name, |it| it).to_string(), values)
                }
                _ => Some(Field::unknown("filter", Cause::new("a `filter`", "is not known"))),
            };
            let with_wildcards = |text: &str| text.replace(['*', '?'], &WILDCARD.to_string());
            fields.extend(field.map(|field| field.respelt(with_wildcards)));
        }
        fields
    }

    /// What tells the block's object from others of its type.
    fn own_name(&self, usage: Usage) -> Option<Field> {
        let name = if usage == Usage::Made {
            self.fields(TABLE.names_of(&self.block.type_name())).next().or_else(|| {
                let mut tags = Tags::default();
                tags.add(&self.value("tags"));
                tags.fields.into_iter().find(|tag| tag.name == NAME_TAG)
            })
        } else {
            self.query().map(|query| query.name)
        };
        name.filter(|name| !name.is_tag() || name.name == NAME_TAG)
    }
}

impl Evaluation<'_> {
    /// The value of a reference to a resource or data block, while lookups are sought. `steps` are
    /// those behind its label. Only the attribute that they name is worked out.
    pub(super) fn block_reference(
        &self,
        instance: &Rc<Instance>,
        [word, type_name, label]: [&str; 3],
        steps: &[Step],
    ) -> Option<Value> {
        if !self.follows_blocks.get() {
            return None;
        }
        let position = instance.module.object_position(word, type_name, label)?;
        let block = &instance.module.object_blocks()[position].1;
        let sets = |name: &str| matches!(block.argument(name), Ok(Some(_)));
        let attribute = match steps {
            [Step::Splat(inner), ..] => inner.first().and_then(Step::name),
            _ => steps.get(usize::from(sets("count") || sets("for_each"))).and_then(Step::name),
        };
        if attribute.is_some_and(|name| !sets(name) && !TABLE.ids.iter().any(|id| id == name)) {
            return None;
        }
        Some(self.named(instance, Name::Block(position, attribute.map(Text::from))))
    }

    /// The instances of a block with one `attribute`, or else with all that identify it.
    pub(super) fn block_value(
        &self,
        instance: &Rc<Instance>,
        position: usize,
        attribute: Option<&str>,
    ) -> Result<Value> {
        let (kind, block) = &instance.module.object_blocks()[position];
        let names: Vec<&str> = attribute.map_or_else(
            || {
                let others = TABLE.qualifiers.iter().chain(&TABLE.ids).map(String::as_str);
                TABLE.names_of(&block.type_name()).chain(others).collect()
            },
            |name| vec![name],
        );
        let subject = [&*instance.address, &block.address()].concat();
        let cause = Cause::new(subject, "is only known at run time");
        let other = Value::unknown(cause.clone());
        let (shape, repeats) = self.repeats(instance, block)?;
        let values = repeats.iter().map(|repeat| {
            let scope =
                BlockScope { evaluation: self, instance, block, bindings: &repeat.bindings };
            let mut sure = BTreeMap::new();
            for &name in &names {
                let mut value = scope.value(name);
                if value.is_null() && TABLE.ids.iter().any(|id| id == name) {
                    value = scope.own_name(kind.usage).map_or(value, |own| own.as_id(&cause));
                }
                // The provider may fill in an argument that is null.
                if !value.is_null() {
                    sure.insert(name.into(), value);
                }
            }
            if attribute.is_some_and(|name| sure.contains_key(name)) {
                return (repeat, Value::object(sure));
            }
            if let Some(name) = attribute {
                sure.insert(name.into(), other.clone());
            }
            let known = Known::Entries { sure, possible: vec![(other.clone(), other.clone())] };
            (repeat, Value::partly_known(cause.clone(), Type::Any, known))
        });
        Ok(gathered(shape, values))
    }
}
