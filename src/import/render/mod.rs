//! The files of the new root.

mod body;
mod names;
mod references;
mod resources;
mod text;

use std::collections::{BTreeMap, BTreeSet};

use resources::{Resource, resources};
use text::{Expr, Item};

use super::backend::Backend;
use super::configure::Configured;
use super::locate::Installed;
use super::schema::Block;
use super::settings::is_credential;
use crate::value::{Type, Value, quote};

/// The first line of each file that `--force` may replace or remove.
pub const MARK: &str = "# Written by terraci import.\n";
pub const SECRETS_FILE: &str = "secrets.auto.tfvars";
/// Terraform does not load it.
pub const UNFINISHED_FILE: &str = "unfinished.tf.txt";
/// The first version with import blocks, and the first that takes a variable for their id.
const TERRAFORM_VERSIONS: [&str; 2] = [">= 1.5", ">= 1.6"];

pub struct Root<'a> {
    pub provider: &'a Installed,
    /// The user's own limits on the provider's version, if any.
    pub constraint: &'a str,
    pub settings_schema: &'a Block,
    pub settings: &'a Value,
    pub objects: &'a [Configured],
    pub backend: Option<&'a Backend>,
    pub write_secrets: bool,
}

pub struct Rendered {
    /// File names and their text.
    pub files: BTreeMap<String, String>,
    pub imports: Vec<Import>,
    /// Variables that must be given a value before a plan.
    pub unset: Vec<String>,
    /// Variables that stand for the provider's credentials.
    pub credentials: Vec<String>,
}

/// An object that is written with its import block.
pub struct Import {
    pub address: String,
    /// Its place in [`Root::objects`].
    pub object: usize,
}

struct Variable {
    name: String,
    description: String,
    ty: Type,
    /// `None` for a credential, which is never written.
    value: Option<Value>,
}

impl Variable {
    fn reference(&self) -> String {
        format!("var.{}", self.name)
    }

    fn block(&self) -> Item {
        let mut items = vec![
            Item::text("description", &self.description),
            Item::code("type", constraint(&self.ty)),
        ];
        // Left unset, the provider looks for its credentials in the environment as usual.
        if self.value.is_none() {
            items.push(Item::code("default", "null"));
        }
        items.push(Item::code("sensitive", "true"));
        Item::Block(format!("variable {}", quote(&self.name)), items)
    }
}

fn constraint(ty: &Type) -> String {
    match ty {
        Type::List(element) | Type::Set(element) | Type::Map(element) if element.is_primitive() => {
            ty.to_string()
        }
        _ if ty.is_primitive() => ty.to_string(),
        _ => "any".into(),
    }
}

/// Fails if a file would not parse, which would be a fault of this module.
pub fn render(root: &Root) -> Result<Rendered, String> {
    let (finished, unfinished): (Vec<_>, Vec<_>) =
        root.objects.iter().partition(|object| object.setback.is_none());
    // Terraform finds a resource's provider by the first word of its type.
    let first_type =
        root.objects.first().and_then(|object| object.found.kind.name.split('_').next());
    let local_name = first_type.unwrap_or(&root.provider.source.name);

    let taken = &mut BTreeSet::new();
    let (provider, credentials) = provider_block(root, local_name, taken);
    let finished = resources(&finished, taken);
    let secrets: Vec<&Variable> = finished.iter().flat_map(|one| &one.variables).collect();

    let mut files = BTreeMap::<String, Vec<Item>>::new();
    let mut add = |file: &str, item: Item| files.entry(file.into()).or_default().push(item);
    add("versions.tf", terraform_block(root, local_name));
    add("providers.tf", provider);
    credentials
        .iter()
        .chain(secrets.iter().copied())
        .for_each(|one| add("variables.tf", one.block()));
    for resource in &finished {
        add(&names::file(&resource.object.found.kind.name), resource.block.clone());
        add("imports.tf", resource.import.clone());
    }
    for Resource { block, import, variables, .. } in resources(&unfinished, taken) {
        let items = [import, block].into_iter().chain(variables.iter().map(Variable::block));
        items.for_each(|item| add(UNFINISHED_FILE, item));
    }
    let (written, unwritten): (&[_], &[_]) =
        if root.write_secrets { (&secrets, &[]) } else { (&[], &secrets) };
    for secret in written {
        let value = secret.value.as_ref().unwrap_or(&Value::NULL);
        // A variables file cannot call functions.
        add(SECRETS_FILE, Item::code(&secret.name, value.to_string()));
    }

    let files =
        files.into_iter().map(|(name, items)| (name, format!("{MARK}\n{}", text::print(&items))));
    let mut files: BTreeMap<String, String> = files.collect();
    // It has no mark: once a state exists, its address must stay.
    files.extend(root.backend.map(|one| ("backend.tf".into(), text::print(&[backend_block(one)]))));
    for (name, text) in &files {
        hcl_edit::parser::parse_body(text).map_err(|error| {
            let line = error.location().line();
            format!("line {line} of {name} would not be valid HCL: {}", error.message())
        })?;
    }
    let unset = unwritten.iter().map(|one| one.name.clone()).collect();
    let places = (0..root.objects.len()).filter(|&at| root.objects[at].setback.is_none());
    let imports = places.zip(finished);
    Ok(Rendered {
        files,
        unset,
        credentials: credentials.into_iter().map(|one| one.name).collect(),
        imports: imports.map(|(object, one)| Import { address: one.address, object }).collect(),
    })
}

fn terraform_block(root: &Root, local_name: &str) -> Item {
    let Installed { source, version, .. } = root.provider;
    let versions =
        if root.constraint.is_empty() { version.compatible() } else { root.constraint.into() };
    let requirement = Expr::Object(vec![
        ("source".into(), Expr::Text(source.to_string())),
        ("version".into(), Expr::Text(versions)),
    ]);
    let needs_variable_ids = root.objects.iter().any(resources::id_is_secret);
    Item::Block(
        "terraform".into(),
        vec![
            Item::text("required_version", TERRAFORM_VERSIONS[usize::from(needs_variable_ids)]),
            Item::Block(
                "required_providers".into(),
                vec![Item::Attribute(local_name.into(), requirement)],
            ),
        ],
    )
}

fn provider_block(
    root: &Root,
    local_name: &str,
    taken: &mut BTreeSet<String>,
) -> (Item, Vec<Variable>) {
    let mut credentials = Vec::new();
    let items = body::items(root.settings_schema, root.settings, &[], &mut |path, field, value| {
        let variable = is_credential(path.last()?, field, value).then(|| Variable {
            name: names::unique(&format!("{local_name}_{}", path.join("_")), taken),
            description: format!("{} of the provider", path.join(".")),
            ty: value.ty(),
            value: None,
        })?;
        let reference = variable.reference();
        credentials.push(variable);
        Some(Expr::Code(reference))
    });
    (Item::Block(format!("provider {}", quote(local_name)), items), credentials)
}

fn backend_block(backend: &Backend) -> Item {
    fn item(name: &str, value: &Value) -> Item {
        match value.as_entries().filter(|_| name == "workspaces") {
            Some(entries) => {
                Item::Block(name.into(), entries.iter().map(|(k, v)| item(k, v)).collect())
            }
            // A backend block cannot call functions.
            None => Item::code(name, value.to_string()),
        }
    }
    let header = match backend.kind.as_str() {
        "cloud" => "cloud".into(),
        kind => format!("backend {}", quote(kind)),
    };
    let items = backend.arguments.iter().map(|(name, value)| item(name, value)).collect();
    Item::Block("terraform".into(), vec![Item::Block(header, items)])
}
