//! Which installation of a backend a root uses.
//!
//! It is no part of an address, since a reader may well reach one server by another name. But roots
//! that name different servers are not said to write one state.

use super::address::setting;
use crate::value::{Pattern, Value};

/// For each backend, the most telling setting first.
const SETTINGS: [(&str, &[&str]); 5] = [
    ("s3", &["endpoints.s3", "endpoint"]),
    ("remote", &["hostname"]),
    ("cloud", &["hostname"]),
    ("consul", &["datacenter"]),
    ("kubernetes", &["host", "config_context_cluster", "config_context", "config_path"]),
];
const DEFAULT_HOSTNAME: &str = "app.terraform.io";

/// `config` gives the backend block's settings whose names a test accepts.
pub fn server(backend: &str, config: impl Fn(&dyn Fn(&str) -> bool) -> Value) -> Option<Pattern> {
    let (_, names) = SETTINGS.iter().find(|(own, _)| *own == backend)?;
    let holds = |own: &str, name: &str| {
        own.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let config = config(&|name| names.iter().any(|own| holds(own, name)));
    let mut set = names.iter().filter_map(|name| setting(&config, name)?.to_pattern());
    set.find(|server| !matches!(server.as_text(), Some("" | DEFAULT_HOSTNAME)))
}
