//! The rows of table.yaml, which says what each key means.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::spelling::NameForm;

pub static TABLE: LazyLock<Table> =
    LazyLock::new(|| serde_saphyr::from_str(include_str!("table.yaml")).expect("a valid table"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub names: Vec<String>,
    pub qualifiers: Vec<String>,
    pub ids: Vec<String>,
    pub filters: FxHashMap<String, String>,
    pub aliases: FxHashMap<String, Alias>,
    pub flags: FxHashMap<String, Flag>,
    pub providers: FxHashMap<String, Provider>,
    pub modules: Vec<KnownModule>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Alias {
    pub by: Option<String>,
    finds: Vec<String>,
    pub many: bool,
    pub prefix: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flag {
    pub argument: String,
    pub block: String,
    pub implied_by: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Provider {
    pub forms: Vec<NameForm>,
    pub default_tags: Option<String>,
    pub ignores_case: bool,
    pub scopes: Vec<Scope>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scope {
    pub name: String,
    pub settings: Vec<String>,
    pub profile: Option<String>,
    pub only: Vec<String>,
    except: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KnownModule {
    pub owner: String,
    pub module: String,
    pub makes: String,
    pub switch: Option<String>,
    pub needs: Option<String>,
    pub fields: indexmap::IndexMap<String, Vec<String>>,
    pub suffix: String,
    pub tags: Vec<String>,
}

/// The first word of a type: `aws` for `aws_vpc`.
pub fn provider_of(type_name: &str) -> &str {
    type_name.split(['_']).next().unwrap_or_default()
}

impl Table {
    pub fn provider(&self, type_name: &str) -> Option<&Provider> {
        self.providers.get(provider_of(type_name))
    }

    /// The arguments that some data source takes as the name of a resource of this type.
    pub fn names_of(&'static self, resource: &str) -> impl Iterator<Item = &'static str> {
        static FURTHER: LazyLock<FxHashMap<&str, Vec<&str>>> = LazyLock::new(|| {
            let mut further: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
            for (resource, argument) in TABLE.aliases.values().flat_map(Alias::finds) {
                let known = further.entry(resource).or_default();
                let is_general = TABLE.names.iter().any(|name| name == argument);
                if !argument.is_empty() && !is_general && !known.contains(&argument) {
                    known.push(argument);
                }
            }
            further
        });
        let further = FURTHER.get(resource).into_iter().flatten().copied();
        further.chain(self.names.iter().map(String::as_str))
    }
}

impl Alias {
    /// Each resource type with the argument that holds its name, which is empty if it has none.
    pub fn finds(&self) -> impl Iterator<Item = (&str, &str)> {
        self.finds.iter().map(|one| one.split_once('.').unwrap_or((one, "")))
    }
}

impl Scope {
    pub fn holds_for(&self, resource: &str) -> bool {
        let names = |listed: &String| match listed.strip_suffix('*') {
            Some(start) => resource.starts_with(start),
            None => resource == listed,
        };
        (self.only.is_empty() || self.only.iter().any(names)) && !self.except.iter().any(names)
    }
}
