//! Finds the lookups under a root, and the objects that its resources and remote modules make.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::blocks::BlockScope;
use super::calls::{CallPath, Walk};
use super::evaluation::{Evaluation, Instance};
use super::identity::{Query, Tags, may_ask_for_a_name, may_give_a_name};
use super::providers::Providers;
use super::reads::BlockInstance;
use crate::diagnostic::Place;
use crate::lookup::spelling::{HOLE, WILDCARD};
use crate::lookup::table::{KnownModule, TABLE};
use crate::lookup::{Field, Lookup, Object, Search};
use crate::module::{Declared, Kind, RemoteCall, ResolvedModule, Usage, leads_to};
use crate::value::{Cause, Text, Value};

/// One instance of a block, and what it looks up or makes.
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration<T> {
    pub instance: BlockInstance,
    pub place: Place,
    /// Why a run may not have it.
    pub doubt: Option<Cause>,
    pub is_waived: bool,
    pub subject: T,
}

#[derive(Default)]
pub struct Objects {
    pub lookups: Vec<Declaration<Lookup>>,
    pub made: Vec<Declaration<Object>>,
}

/// A block within one module instance.
struct Site<'s> {
    evaluation: &'s Evaluation<'s>,
    instance: &'s Rc<Instance>,
    call_path: &'s CallPath,
    block: &'s Declared,
    index: usize,
}

impl Evaluation<'_> {
    /// Those of the `kinds`, which are sorted. Ask it of a new evaluation: here a reference to a
    /// block's argument has a value, which it does not have in a state's address.
    pub fn objects(&self, kinds: &[Kind]) -> Objects {
        self.follows_blocks.set(true);
        let is_wanted = |kind: &Kind| kinds.binary_search(kind).is_ok();
        let verdicts: RefCell<FxHashMap<Text, bool>> = RefCell::default();
        let worth = |module: &ResolvedModule| {
            *verdicts.borrow_mut().entry(module.path.clone()).or_insert_with(|| {
                let has_any = |one: &ResolvedModule| one.kinds().iter().any(is_wanted);
                has_any(module) || leads_to(self.setup.modules, module, &OnceLock::new(), has_any)
            })
        };
        let (mut found, providers) = (Objects::default(), &mut Providers::default());
        self.walk(
            Walk { worth: &worth, enters_switched_off: false },
            &mut |instance, call_path| {
                let module = &instance.module;
                if !module.kinds().iter().any(is_wanted) {
                    return;
                }
                let site =
                    |block, index| Site { evaluation: self, instance, call_path, block, index };
                let has_tags = |kind: Kind| is_wanted(&kind.with(Usage::LookedUpByTags));
                for (index, (kind, block)) in module.object_blocks().iter().enumerate() {
                    if !is_wanted(kind) {
                        continue;
                    }
                    let site = site(block, index);
                    if kind.usage != Usage::Made {
                        if may_ask_for_a_name(block) {
                            site.add(&mut found.lookups, |it| it.lookup(providers));
                        }
                    } else if has_tags(*kind) || may_give_a_name(block) {
                        site.add(&mut found.made, |it| it.object(providers, has_tags(*kind)));
                    }
                }
                for (index, remote) in module.remote_calls().enumerate() {
                    let kind = Kind::of_module(&remote.name);
                    if is_wanted(&kind) {
                        site(remote.call, index).add_call(
                            &remote,
                            providers,
                            has_tags(kind),
                            &mut found,
                        );
                    }
                }
            },
        );
        found
    }
}

impl Site<'_> {
    /// Adds what `describe` makes of each instance of the block.
    fn add<T, I: IntoIterator<Item = T>>(
        &self,
        found: &mut Vec<Declaration<T>>,
        mut describe: impl FnMut(BlockScope) -> I,
    ) {
        let Site { evaluation, instance, call_path, block, index } = *self;
        let repeats = match evaluation.repeats(instance, block) {
            Ok((_, repeats)) => repeats,
            Err(error) => return evaluation.report(error.at(block.place()).finding()),
        };
        // Such a file usually has the providers, which say where all of the unit's objects lie.
        let is_partial = evaluation.root.module.is_partial;
        let unseen = || is_partial.then(|| Cause::new("a file of its unit", "cannot be seen"));
        for repeat in &repeats {
            let scope = BlockScope { evaluation, instance, block, bindings: &repeat.bindings };
            for subject in describe(scope) {
                let own = block.address();
                found.push(Declaration {
                    instance: BlockInstance {
                        label: block.name.clone(),
                        block: [&*call_path.calls, &own].concat().into(),
                        address: [&*instance.address, &own, &repeat.subscript()].concat().into(),
                        has_unknown_key: call_path.has_unknown_key || repeat.has_unknown_key(),
                        module: instance.module.path.clone(),
                        laid_over_by: instance.module.laid_over_by.clone(),
                        index,
                    },
                    place: block.place(),
                    doubt: call_path.doubt.clone().or(repeat.doubt.clone()).or_else(unseen),
                    is_waived: call_path.is_waived || instance.module.is_waived(block),
                    subject,
                });
            }
        }
    }

    /// A module that the table does not know is guessed to make the type that it is named after.
    fn add_call(
        &self,
        remote: &RemoteCall,
        providers: &mut Providers,
        has_tags: bool,
        found: &mut Objects,
    ) {
        let is_called = |row: &&KnownModule| {
            row.module == remote.name && remote.source.contains(row.owner.as_str())
        };
        let rows: Vec<&KnownModule> = TABLE.modules.iter().filter(is_called).collect();
        for row in &rows {
            self.add(&mut found.made, |call| call.objects_of_row(row, providers, has_tags));
        }
        if !rows.is_empty() {
            return;
        }
        let first = found.made.len();
        self.add(&mut found.made, |call| {
            let types = TABLE.providers.keys().map(|name| format!("{name}_{}", remote.name));
            let objects = types.filter_map(|resource| {
                providers.configuration_of(call, &resource)?;
                let fields = call.identifying_fields(&resource);
                call.placed(resource.into(), fields, Some(Tags::open()), providers)
            });
            objects.collect::<Vec<_>>()
        });
        for made in &mut found.made[first..] {
            let reason = "is not in this repository, and only its name says what it makes";
            made.doubt = Some(Cause::new(made.instance.address.clone(), reason));
        }
    }
}

impl Tags {
    fn open() -> Tags {
        Tags { fields: Vec::new(), doubt: Some(Cause::new("its tags", "are not known")) }
    }
}

impl BlockScope<'_> {
    fn lookup(self, providers: &mut Providers) -> Option<Lookup> {
        let Query { mut name, mut conditions } = self.query()?;
        let type_name = self.block.type_name();
        let search = |resource: &str, field| Search { resource: resource.into(), field };
        let alias = TABLE.aliases.get(&*type_name);
        let mut searches: Vec<Search> = match alias {
            Some(alias) if alias.by.as_deref() == Some(&name.name) => {
                alias.finds().map(|(resource, field)| search(resource, field.into())).collect()
            }
            Some(alias) if name.is_tag() => {
                alias.finds().map(|(resource, _)| search(resource, name.name.clone())).collect()
            }
            _ => vec![search(&type_name, name.name.clone())],
        };
        searches.dedup();
        if alias.is_some_and(|alias| alias.prefix) {
            name = name.respelt(|path| format!("{}/{WILDCARD}", path.trim_end_matches('/')));
        }
        conditions.extend(self.qualifiers());
        if let Some(flag) = TABLE.flags.get(&*type_name) {
            let unset = || {
                let is_implied = conditions.iter().any(|field| *field.name == flag.implied_by);
                Field::known(&flag.argument, &is_implied.to_string())
            };
            conditions.push(self.field(&flag.argument).unwrap_or_else(unset));
        }
        let name = in_plain_form(&type_name, name, &mut conditions);
        let mut conditions: Vec<Field> =
            conditions.into_iter().map(|field| in_one_case(&type_name, field)).collect();
        let scope = providers.scope(self, &searches.first()?.resource, &mut conditions);
        let finds_many = alias.is_some_and(|alias| alias.many);
        name.is_telling().then_some(Lookup { name, searches, conditions, scope, finds_many })
    }

    fn object(self, providers: &mut Providers, has_tags: bool) -> Option<Object> {
        let resource = Text::from(self.block.type_name());
        let mut fields = self.identifying_fields(&resource);
        if let Some(flag) = TABLE.flags.get(&*resource) {
            let blocks = self.nested(&flag.block, []);
            fields.push(if blocks.is_empty() || blocks.iter().any(|one| one.surely_exists) {
                Field::known(&flag.argument, &(!blocks.is_empty()).to_string())
            } else {
                Field::unknown(&flag.argument, Cause::new(flag.block.as_str(), "is dynamic"))
            });
        }
        let tags = has_tags.then(|| {
            let mut tags = providers.default_tags(self, &resource);
            tags.add(&self.value("tags"));
            tags
        });
        self.placed(resource, fields, tags, providers)
    }

    fn objects_of_row(
        self,
        row: &'static KnownModule,
        providers: &mut Providers,
        has_tags: bool,
    ) -> Vec<Object> {
        let mut switches = row.switch.as_deref().into_iter().chain(["create"]);
        let is_off = switches.any(|name| self.value(name) == Value::Bool(false));
        if is_off || row.needs.as_ref().is_some_and(|name| !self.sets(name)) {
            return Vec::new();
        }
        let mut each: Vec<Vec<Field>> = vec![Vec::new()];
        for (name, arguments) in &row.fields {
            let mut values = arguments.iter().map(|argument| self.value(argument));
            let Some(value) = values.find(|value| !value.is_null()) else { continue };
            let keys = value.as_entries().map(|map| map.keys().cloned().map(Value::String));
            let values: Vec<Value> = keys.map_or_else(|| vec![value.clone()], Iterator::collect);
            let suffix = row.suffix.replace('*', &HOLE.to_string());
            let fields = values.iter().filter_map(|value| Field::of(name.as_str(), value));
            let fields: Vec<Field> =
                fields.map(|field| field.respelt(|text| [text, &suffix].concat())).collect();
            let with_each = |earlier: &Vec<Field>| {
                let longer = |field| [&earlier[..], std::slice::from_ref(field)].concat();
                fields.iter().map(longer).collect::<Vec<_>>()
            };
            each = each.iter().flat_map(with_each).collect();
        }
        let mut tags = Tags::open();
        if has_tags && !row.tags.is_empty() {
            tags = providers.default_tags(self, &row.makes);
            // The module's own tags stand between the provider's and the call's.
            tags.fields.retain(|tag| !row.fields.contains_key(&*tag.name));
            for argument in &row.tags {
                tags.add(&self.value(argument));
            }
        }
        let objects = each.into_iter().filter_map(|mut fields| {
            fields.retain(|field| tags.fields.iter().all(|tag| tag.name != field.name));
            self.placed(row.makes.as_str().into(), fields, Some(tags.clone()), providers)
        });
        objects.collect()
    }

    fn qualifiers(self) -> impl Iterator<Item = Field> {
        self.fields(TABLE.qualifiers.iter().map(String::as_str))
    }

    /// The names that it sets, and then its qualifiers.
    fn identifying_fields(self, resource: &str) -> Vec<Field> {
        let names = self.fields(TABLE.names_of(resource)).map(|name| {
            match name.name.ends_with("_prefix") {
                true => name.respelt(|start| format!("{start}{HOLE}")),
                false => name,
            }
        });
        let mut fields: Vec<Field> =
            names.map(|name| in_plain_form(resource, name, &mut Vec::new())).collect();
        fields.extend(self.qualifiers());
        fields
    }

    /// The object in its scope. `None` if nothing is known that a lookup could find it by.
    fn placed(
        self,
        resource: Text,
        fields: Vec<Field>,
        tags: Option<Tags>,
        providers: &mut Providers,
    ) -> Option<Object> {
        let mut fields: Vec<Field> =
            fields.into_iter().map(|field| in_one_case(&resource, field)).collect();
        let has_all_tags = tags.as_ref().is_some_and(|tags| tags.doubt.is_none());
        fields.extend(tags.into_iter().flat_map(|tags| tags.fields));
        if !fields.iter().any(Field::is_telling) {
            return None;
        }
        let scope = providers.scope(self, &resource, &mut fields);
        Some(Object { resource, fields, has_all_tags, scope })
    }
}

/// Takes a name out of an ARN, path or e-mail address. The scopes in it are added to `conditions`.
fn in_plain_form(type_name: &str, mut name: Field, conditions: &mut Vec<Field>) -> Field {
    let (Some(provider), false) = (TABLE.provider(type_name), name.is_tag()) else { return name };
    let is_alone = name.values.len() == 1;
    for value in &mut name.values {
        for form in &provider.forms {
            let whole = value.clone();
            for (word, text) in form.parts(&whole).unwrap_or_default() {
                match word {
                    "name" => *value = text.into(),
                    "" => {}
                    _ if is_alone && !text.contains(HOLE) => conditions.push(Field {
                        is_sensitive: name.is_sensitive,
                        ..Field::known(word, text)
                    }),
                    _ => conditions.extend(name.cause.clone().map(|it| Field::unknown(word, it))),
                }
            }
        }
    }
    in_one_case(type_name, name)
}

fn in_one_case(type_name: &str, field: Field) -> Field {
    let ignores_case = TABLE.provider(type_name).is_some_and(|provider| provider.ignores_case);
    if ignores_case && !field.is_tag() { field.respelt(str::to_lowercase) } else { field }
}
