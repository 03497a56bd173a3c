//! The deployments that `deployments_from` finds: one for each file, or for each name in a file.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::config::is_deployment_name;
use crate::diagnostic::{Code, Diagnostic, Place};
use crate::files::{Repository, Unreachable, path, text};
use crate::syntax::MAX_FILE_BYTES;

pub const DEPLOYMENT: &str = "{deployment}";

/// Every deployment of the root carries these findings, so the last one counts the rest.
const MAX_SKIPPED_FINDINGS: usize = 20;

#[derive(Default)]
pub struct Found {
    /// Each name, with the var or backend file that gave it. That is relative to the root.
    pub names: BTreeMap<String, Option<String>>,
    pub problems: Vec<Diagnostic>,
    pub skipped: usize,
}

impl Found {
    fn add(&mut self, name: &str, source: &str, file: Option<String>) {
        if is_deployment_name(name) {
            self.names.insert(name.into(), file);
            return;
        }
        self.skipped += 1;
        self.problems.truncate(MAX_SKIPPED_FINDINGS - 1);
        let message = match self.skipped.saturating_sub(MAX_SKIPPED_FINDINGS) {
            0 => format!("{name:?} cannot name a deployment, so nothing is run for it"),
            more => format!(
                "{name:?} and {more} more cannot name a deployment, so nothing is run for them"
            ),
        };
        let help =
            "use letters, digits, `-`, `_` and `.`, or list it under `deployments` by another name";
        let finding = Diagnostic::new(Code::SkippedDeployment, message, help);
        self.problems.push(finding.at(Place::start_of(source)));
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.problems.is_empty()
    }
}

/// `template` is a path from the root with [`DEPLOYMENT`] in it.
pub fn of_files(
    repository: &Repository,
    root: &str,
    template: &str,
    exists: impl Fn(&str) -> bool,
) -> Found {
    let mut found = Found::default();
    let Some((before, after)) = template.split_once(DEPLOYMENT) else { return found };
    let (folder, start) = path::split(before);
    let end = after.split('/').next().unwrap_or_default();
    let Ok(folder) = repository.resolve(&path::join(root, folder)) else { return found };
    for entry in repository.list(&folder.path).unwrap_or_default() {
        let name = entry.name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
        // Hidden files are an editor's or another tool's.
        let Some(name) = name.filter(|name| !name.is_empty() && !name.starts_with('.')) else {
            continue;
        };
        let file = template.replace(DEPLOYMENT, name);
        if exists(&file) {
            found.add(name, &path::join(root, &file), Some(file));
        }
    }
    found
}

/// `file` is from the analysed folder. `keys`, such as `environments.name`, lead to the names.
pub fn in_file(repository: &Repository, file: &str, keys: &str) -> Found {
    let mut found = Found::default();
    let keys: Vec<&str> = keys.split('.').filter(|key| !key.is_empty()).collect();
    let mut names = Vec::new();
    let (code, why) = match repository.read(file, MAX_FILE_BYTES) {
        Err(why @ Unreachable::Missing) => (Code::UnreadableVariables, why.to_string()),
        Err(why) => (Code::Io, why.to_string()),
        Ok(bytes) => match parse(file, &text::decode(&bytes))
            .and_then(|all| collect(&all, &keys, &mut names))
        {
            // With some of its deployments gone, a root would be run wrongly.
            Err(why) => (Code::Syntax, why),
            Ok(()) if names.is_empty() => (Code::UnreadableVariables, "names no deployment".into()),
            Ok(()) => {
                for name in &names {
                    found.add(name, file, None);
                }
                return found;
            }
        },
    };
    let message = format!("{file}, which `deployments_from` names, {why}");
    let help = "correct the file or the keys after `#`, or narrow the rule's `match`";
    found.problems.push(Diagnostic::new(code, message, help));
    found
}

/// The parsers' own messages would quote the file, which may hold secrets.
fn parse(file: &str, text: &str) -> Result<Value, String> {
    if file.ends_with(".json") {
        return serde_json::from_str(text)
            .map_err(|error| format!("is not valid JSON at line {}", error.line()));
    }
    serde_saphyr::from_str(text).map_err(|error| match error.location() {
        Some(location) => format!("is not valid YAML at line {}", location.line()),
        None => "is not valid YAML".into(),
    })
}

/// A list on the way stands for each of its items. A mapping at the end stands for its keys.
fn collect(value: &Value, keys: &[&str], names: &mut Vec<String>) -> Result<(), String> {
    match (value, keys) {
        (Value::Array(items), _) => {
            if keys.is_empty() && items.iter().any(Value::is_object) {
                return Err("has a list of objects; add the key that holds each one's name".into());
            }
            return items.iter().try_for_each(|item| collect(item, keys, names));
        }
        (_, [key, rest @ ..]) => {
            return collect(value.get(key).ok_or(format!("lacks the key {key:?}"))?, rest, names);
        }
        (Value::Object(entries), []) => names.extend(entries.keys().cloned()),
        (Value::String(name), []) => names.push(name.clone()),
        (Value::Null, []) => {}
        (other, []) => return Err(format!("has {other} where a name should be; put it in quotes")),
    }
    Ok(())
}
