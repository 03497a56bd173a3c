//! A row for each backend: which settings name a state, and the object that they come to.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::address::Origin;
use crate::diagnostic::{UNKNOWN_PART, public_parts};
use crate::files::path;
use crate::value::{Cause, CauseKind, Pattern, Piece};

pub struct Family {
    pub name: &'static str,
    /// The settings that name the bucket or its equivalent.
    pub container: &'static [&'static str],
    /// The settings that name a state within it. A root that sets the first has declared a name.
    pub naming: &'static [&'static str],
    pub layout: fn(&Settings) -> Layout,
}

/// The objects of one configuration's workspaces.
pub struct Layout {
    pub default: Pattern,
    /// What stands before and after any other workspace's name.
    pub others: Option<(Pattern, Pattern)>,
}

pub struct Settings<'a> {
    pub values: &'a [(&'static str, Pattern)],
    pub origin: Origin<'a>,
}

/// The `name` and `prefix` inside `workspaces`.
pub const WORKSPACE_NAME: &str = "workspaces.name";
pub const WORKSPACE_PREFIX: &str = "workspaces.prefix";
pub const DEFAULT_WORKSPACE_PREFIX: &str = "env:";

pub static FAMILIES: [Family; 12] = [
    Family {
        name: "s3",
        container: &["bucket"],
        naming: &["key", "workspace_key_prefix"],
        layout: |s| {
            under_prefix(&s.or("workspace_key_prefix", DEFAULT_WORKSPACE_PREFIX), s.required("key"))
        },
    },
    Family {
        name: "gcs",
        container: &["bucket"],
        naming: &["prefix"],
        layout: |s| around(as_folder(&s.or("prefix", "")), ".tfstate"),
    },
    Family {
        name: "azurerm",
        container: &["storage_account_name", "container_name"],
        naming: &["key"],
        layout: |s| with_suffix(s.required("key"), "env:"),
    },
    Family { name: "local", container: &[], naming: &["path", "workspace_dir"], layout: on_disk },
    Family {
        name: "remote",
        container: &["organization"],
        naming: &[WORKSPACE_NAME, WORKSPACE_PREFIX],
        layout: |s| match s.get(WORKSPACE_PREFIX) {
            Some(prefix) => around(prefix.clone(), ""),
            None => Layout { default: s.required(WORKSPACE_NAME), others: None },
        },
    },
    Family {
        name: "http",
        container: &[],
        naming: &["address"],
        layout: |s| Layout {
            default: trimmed(&without_credentials(&s.required("address"))),
            others: None,
        },
    },
    Family {
        name: "consul",
        container: &["address"],
        naming: &["path"],
        layout: |s| with_suffix(trimmed(&s.required("path")), "-env:"),
    },
    Family {
        name: "pg",
        container: &["conn_str"],
        naming: &["schema_name", "table_name"],
        layout: |s| {
            let table = s.get("table_name").filter(|table| table.as_text() != Some("states"));
            let schema = as_folder(&s.or("schema_name", "terraform_remote_state"));
            around(joined(&[&schema, &as_folder(&table.cloned().unwrap_or_default())]), "")
        },
    },
    Family {
        name: "kubernetes",
        container: &["namespace"],
        naming: &["secret_suffix"],
        layout: |s| {
            let (before, after) = (
                Pattern::text("tfstate-"),
                joined(&[&Pattern::text("-"), &s.required("secret_suffix")]),
            );
            Layout {
                default: joined(&[&before, &Pattern::text("default"), &after]),
                others: Some((before, after)),
            }
        },
    },
    Family {
        name: "oci",
        container: &["namespace", "bucket"],
        naming: &["key", "workspace_key_prefix"],
        layout: |s| {
            under_prefix(
                &s.or("workspace_key_prefix", "tf-state-env"),
                s.or("key", "terraform.tfstate"),
            )
        },
    },
    Family {
        name: "oss",
        container: &["bucket"],
        naming: &["prefix", "key"],
        layout: |s| prefix_and_key(s, DEFAULT_WORKSPACE_PREFIX),
    },
    Family {
        name: "cos",
        container: &["bucket"],
        naming: &["prefix", "key"],
        layout: |s| prefix_and_key(s, ""),
    },
];

impl Family {
    /// `cloud` and `remote` name the same workspaces, and `azure` is an old spelling.
    pub fn named(backend: &str) -> Option<&'static Family> {
        let name = match backend {
            "cloud" => "remote",
            "azure" => "azurerm",
            other => other,
        };
        FAMILIES.iter().find(|family| family.name == name)
    }

    /// The setting that holds the name as people think of it, if any does.
    pub fn written_name(&self, settings: &Settings) -> Option<Pattern> {
        match self.name {
            "oss" | "cos" if self.naming.iter().any(|name| settings.get(name).is_some()) => {
                Some((self.layout)(settings).default)
            }
            "remote" => settings.get(WORKSPACE_NAME).or(settings.get(WORKSPACE_PREFIX)).cloned(),
            _ => settings.get(self.naming[0]).map(|name| trimmed(&without_credentials(name))),
        }
    }
}

/// Whether a setting of this name is part of an address, for any backend.
pub fn is_address_setting(name: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        let names = FAMILIES.iter().flat_map(|one| one.container.iter().chain(one.naming));
        names.copied().chain(["workspaces"]).collect()
    });
    NAMES.contains(name)
}

/// The settings of a backend's block that every named state has.
pub fn main_settings(backend: &str) -> impl Iterator<Item = &'static str> {
    let of_family = |family: &'static Family| family.container.iter().chain(family.naming.first());
    Family::named(backend).into_iter().flat_map(of_family).filter_map(|name| name.split('.').next())
}

impl Settings<'_> {
    /// An empty setting is a placeholder for one that is given later.
    pub fn get(&self, name: &str) -> Option<&Pattern> {
        let found = self.values.iter().find(|(own, _)| *own == name).map(|(_, value)| value);
        found.filter(|value| value.as_text() != Some("") || name == "workspace_key_prefix")
    }

    fn or(&self, name: &str, default: &str) -> Pattern {
        self.get(name).cloned().unwrap_or_else(|| Pattern::text(default))
    }

    fn required(&self, name: &str) -> Pattern {
        let unset = || Cause::of_kind(CauseKind::UnsetSetting, name, "is not set");
        self.get(name).cloned().unwrap_or_else(|| Pattern::hole(unset()))
    }

    pub fn container(&self, family: &Family, name: &str) -> Pattern {
        match name {
            "namespace" if family.name == "kubernetes" => self.or(name, "default"),
            "conn_str" | "address" => server(name, &self.required(name)),
            _ => self.required(name),
        }
    }
}

pub fn joined(parts: &[&Pattern]) -> Pattern {
    let mut whole = Pattern::default();
    parts.iter().for_each(|part| whole.append(part));
    whole
}

/// Changes the text before the first hole and after the last.
pub fn with_ends(
    pattern: &Pattern,
    start: impl Fn(&str) -> String,
    end: fn(&str) -> &str,
) -> Pattern {
    pattern.map_texts(|at, text| {
        let text = if at == 0 { start(text) } else { text.into() };
        if at + 1 == pattern.pieces().len() { end(&text).into() } else { text }
    })
}

fn trimmed(pattern: &Pattern) -> Pattern {
    if !pattern.prefix().starts_with('/') && !pattern.suffix().ends_with('/') {
        return pattern.clone();
    }
    with_ends(
        pattern,
        |start| start.trim_start_matches('/').into(),
        |end| end.trim_end_matches('/'),
    )
}

/// Backends join the parts of a name as a path, which drops `//`, `.` and `..`.
fn cleaned(pattern: &Pattern) -> Pattern {
    let is_odd = |text: &str| text.contains("//") || text.contains("./") || text.ends_with('.');
    if !pattern.texts().any(is_odd) {
        return trimmed(pattern);
    }
    let plain = match pattern.as_text().map(path::clean) {
        Some(whole) => Pattern::text(if whole == "." { "" } else { &whole }),
        None => pattern.map_texts(|at, text| {
            let mut text = if at == 0 { format!("/{text}") } else { text.to_string() };
            while text.contains("//") || text.contains("/./") {
                text = text.replace("//", "/").replace("/./", "/");
            }
            text
        }),
    };
    trimmed(&plain)
}

/// With one slash at its end, unless it is empty.
fn as_folder(pattern: &Pattern) -> Pattern {
    let mut folder = cleaned(pattern);
    if folder.as_text() != Some("") {
        folder.push_text("/");
    }
    folder
}

/// The default workspace is named like any other.
fn around(before: Pattern, after: &str) -> Layout {
    let after = Pattern::text(after);
    Layout {
        default: joined(&[&before, &Pattern::text("default"), &after]),
        others: Some((before, after)),
    }
}

fn with_suffix(name: Pattern, separator: &str) -> Layout {
    Layout {
        others: Some((joined(&[&name, &Pattern::text(separator)]), Pattern::default())),
        default: name,
    }
}

fn under_prefix(prefix: &Pattern, key: Pattern) -> Layout {
    let after = joined(&[&Pattern::text("/"), &cleaned(&key)]);
    Layout { others: Some((as_folder(prefix), after)), default: key }
}

fn prefix_and_key(settings: &Settings, default_prefix: &str) -> Layout {
    let (prefix, key) =
        (settings.or("prefix", default_prefix), settings.or("key", "terraform.tfstate"));
    Layout { default: joined(&[&as_folder(&prefix), &cleaned(&key)]), ..under_prefix(&prefix, key) }
}

/// From the analysed folder if it lies in there, and absolute otherwise.
fn on_disk(settings: &Settings) -> Layout {
    let Origin { base, root } = settings.origin;
    let locate =
        |written: &str| match path::join(&path::join(base, root), &written.replace('\\', "/")) {
            inside if path::is_within(&inside, base) => path::relative(base, &inside),
            outside => outside,
        };
    let place = |pattern: Pattern| match pattern.as_text() {
        Some(whole) => Pattern::text(&locate(whole)),
        None => with_ends(
            &pattern,
            |start| {
                let (folder, partial_name) = path::split(start);
                path::child(&locate(folder), partial_name)
            },
            |end| end,
        ),
    };
    let mut workspaces = place(settings.or("workspace_dir", "terraform.tfstate.d"));
    workspaces.push_text("/");
    Layout {
        default: place(settings.or("path", "terraform.tfstate")),
        others: Some((workspaces, Pattern::text("/terraform.tfstate"))),
    }
}

/// A URL without its user and password, and up to the first parameter that may be a secret. Other
/// text stays as it is.
fn without_credentials(url: &Pattern) -> Pattern {
    if !url.texts().any(|text| text.contains(['@', '='])) {
        return url.clone();
    }
    let unknown = UNKNOWN_PART.to_string();
    let texts = url.pieces().iter().map(|piece| match piece {
        Piece::Text(text) => text.as_str(),
        Piece::Hole(_) => &unknown,
    });
    let public = public_parts(&texts.clone().collect::<String>());
    let (mut plain, mut start) = (Pattern::default(), 0);
    for (piece, text) in url.pieces().iter().zip(texts) {
        for part in &public {
            let within = |at: usize| at.saturating_sub(start).min(text.len());
            match (piece, &text[within(part.start)..within(part.end)]) {
                (_, "") => {}
                (Piece::Hole(cause), _) => plain.push_hole(cause.clone()),
                (Piece::Text(_), kept) => plain.push_text(kept),
            }
        }
        start += text.len();
    }
    plain
}

/// The host, and the database if there is one. Scheme and port differ with the way in.
fn server(setting: &str, written: &Pattern) -> Pattern {
    let plain = without_credentials(written);
    let url = plain.as_text().and_then(|text| text.split('?').next());
    let Some(text) = url.filter(|text| !text.contains('=')) else {
        let cause = written.causes().next().cloned();
        return Pattern::hole(cause.unwrap_or_else(|| Cause::new(setting, "is not a URL")));
    };
    let text = text.split_once("://").map_or(text, |(_, rest)| rest).trim_end_matches('/');
    let text = text.rsplit('@').next().unwrap_or(text);
    let (host, database) = text.split_at(text.find('/').unwrap_or(text.len()));
    Pattern::text(&[host.split(':').next().unwrap_or(host), database].concat())
}
