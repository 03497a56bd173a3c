//! The states that a root writes: from its block, from `roots:` and from backend-config files.

use std::collections::BTreeMap;

use super::root::{Root, backend_files_for, is_set, layer_of};
use crate::diagnostic::Diagnostic;
use crate::files::{Folder, Kind, Repository, path};
use crate::instance::{Evaluation, Layer};
use crate::module::{Backend, names};
use crate::state::{Address, StateWorkspace, StateWriter, is_address_setting, server};
use crate::syntax::MAX_FILE_BYTES;
use crate::value::{CauseKind, Text, Value};

type BackendSettings = BTreeMap<Text, Value>;

pub struct WrittenState {
    pub writer: StateWriter,

    /// The state is a file in the checkout.
    pub is_in_checkout: bool,
}

pub fn written_state(
    root: &Root,
    facts: &Evaluation,
    problems: &mut Vec<Diagnostic>,
) -> WrittenState {
    let mut writer = StateWriter {
        path: root.folder.path.clone(),
        has_backend: root.module.backend.is_some(),
        backend: root.module.backend.as_ref().map(|backend| backend.kind.clone()),
        may_be_guessed: true,
        ..StateWriter::default()
    };

    if let Some(backend) = &root.module.backend {
        add_declared(root, facts, backend, &mut writer, problems);
    } else {
        writer.declared = addresses(root, "local", BackendSettings::new());
        let examples = example_backends(&root.repository, root.folder);
        writer.may_be_guessed =
            !examples.is_empty() || !root.project.is_named_like_library(&writer.path);
        for backend in examples {
            let settings = facts.backend_settings(&backend, is_address_setting);
            for address in addresses(root, &backend.kind, settings.into_iter().collect()) {
                writer.evidence.push((address, backend.place.file.to_string()));
            }
        }
    }
    let is_in_checkout = writer.declared.iter().any(|address| {
        address.family == "local"
            && address.object().as_text().is_some_and(|file| root.repository.is_in_checkout(file))
    });
    WrittenState { writer, is_in_checkout }
}

/// The backends in files such as `backend.tf.example`.
pub fn example_backends(repository: &Repository, folder: &Folder) -> Vec<Backend> {
    let examples = folder.files.iter().filter(|file| names::is_example_configuration(&file.name));
    let backends = examples.filter_map(|entry| {
        let file = path::child(&folder.path, &entry.name);
        let bytes = repository.read_entry(&file, entry.kind, MAX_FILE_BYTES).ok()?;
        Backend::of_example(file, bytes)
    });
    backends.collect()
}

fn add_declared(
    root: &Root,
    facts: &Evaluation,
    backend: &Backend,
    writer: &mut StateWriter,
    problems: &mut Vec<Diagnostic>,
) {
    let given = &root.deployment.settings;
    let evaluated = |wanted: &dyn Fn(&str) -> bool| {
        facts.backend_settings(backend, wanted).into_iter().collect()
    };
    writer.server = server(&backend.kind, |wanted| {
        Value::object(root.with_environment(&backend.kind, evaluated(wanted)))
    });
    let mut settings: BackendSettings = evaluated(&is_address_setting);
    writer.tags = settings.get("workspaces").map(tags).unwrap_or_default();
    for item in given.all_backend_config() {
        match item.split_once('=') {
            Some((name, value)) => drop(settings.insert(name.into(), Value::string(value))),
            None => settings.extend(settings_in(root, item, problems)),
        }
    }
    let settings = root.with_environment(&backend.kind, settings);
    // Each file beside the root that jobs do not pass is one way in which a wrapper may complete
    // the settings. A `cloud` block takes no such file.
    let mut files = backend_files_for(root.folder, root.deployment.name.as_deref());
    files.retain(|file| {
        backend.kind != "cloud" && !given.all_backend_config().any(|item| item == file)
    });
    let mut choices: Vec<BackendSettings> =
        files.iter().map(|file| completed(&settings, settings_in(root, file, problems))).collect();
    if choices.is_empty() {
        choices.push(settings);
    } else {
        writer.unset = unset_settings(&addresses(root, &backend.kind, settings));
    }
    writer.declared.reserve_exact(choices.len());
    for choice in choices {
        let declared = addresses(root, &backend.kind, choice.clone());
        if declared.iter().any(|one| one.written_name.is_none() || !one.has_known_container()) {
            add_evidence(root, backend, &choice, &declared, writer);
        }
        for address in declared {
            if !writer.declared.contains(&address) {
                writer.declared.push(address);
            }
        }
    }
    if files.is_empty() {
        writer.unset = unset_settings(&writer.declared);
    }
}

fn unset_settings(addresses: &[Address]) -> Vec<Text> {
    let Some(address) = addresses.first() else { return Vec::new() };
    // Consul has a default address, though not one that tells servers apart.
    let has_default = |setting: &str| address.family == "consul" && setting == "address";
    let causes = address.causes().into_iter().filter(|cause| cause.kind == CauseKind::UnsetSetting);
    causes.map(|cause| cause.subject.clone()).filter(|setting| !has_default(setting)).collect()
}

fn tags(workspaces: &Value) -> Vec<String> {
    let tags: Vec<&Value> = match workspaces.as_entries().and_then(|entries| entries.get("tags")) {
        Some(Value::Seq(list)) => list.items().iter().collect(),
        Some(Value::Dict(map)) => map.entries().values().collect(),
        _ => Vec::new(),
    };
    // A tag in a list may be a pair too, as in `app:depot`.
    tags.iter().filter_map(|tag| tag.as_str()?.rsplit(':').next()).map(String::from).collect()
}

/// Adds the addresses that `settings` come to with the backend files of each environment.
fn add_evidence(
    root: &Root,
    backend: &Backend,
    settings: &BackendSettings,
    declared: &[Address],
    writer: &mut StateWriter,
) {
    for environment in root.environments() {
        let mut files: Vec<_> =
            environment.files.iter().rev().filter(|one| one.is_backend).collect();
        files.sort_by_key(|found| found.is_example);
        let Some(nearest) = files.first() else { continue };
        let all = files.iter().fold(settings.clone(), |so_far, found| {
            completed(&so_far, found.file.settings(is_address_setting))
        });
        for address in addresses(root, &backend.kind, all) {
            let is_listed = writer.evidence.iter().any(|(known, _)| *known == address);
            if !is_listed && !declared.contains(&address) {
                writer.evidence.push((address, nearest.file.path().to_string()));
            }
        }
    }
}

/// `settings`, with what they leave open taken from `more`.
fn completed(settings: &BackendSettings, more: Vec<(Text, Value)>) -> BackendSettings {
    let mut all: BackendSettings = more.into_iter().collect();
    for (name, value) in settings {
        if is_set(value) || !all.contains_key(name) {
            all.insert(name.clone(), value.clone());
        }
    }
    all
}

/// `file` is relative to the root.
fn settings_in(root: &Root, file: &str, problems: &mut Vec<Diagnostic>) -> Vec<(Text, Value)> {
    let file = path::join(&root.folder.path, file);
    let loaded = root.project.var_file(&root.repository, &file, Kind::Link);
    match layer_of(file, loaded, problems) {
        Layer::File(loaded) => loaded.settings(is_address_setting),
        _ => Vec::new(),
    }
}

fn addresses(root: &Root, backend: &str, settings: BackendSettings) -> Vec<Address> {
    let workspace = match (root.deployment.settings.workspace_name(), &root.deployment.name) {
        (Some(workspace), _) => StateWorkspace::named(workspace),
        (None, Some(_)) => StateWorkspace::Default,
        (None, None) => StateWorkspace::Any,
    };
    let all = Address::all(backend, &Value::object(settings), &workspace, root.origin());
    all.map(|(addresses, _)| addresses).unwrap_or_default()
}
