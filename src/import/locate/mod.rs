//! Finds a provider's program on this machine, or has `init` fetch it.

mod folders;

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{fmt, fs};

use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tokio::process::Command;

pub use crate::version::{Constraint, Version};

use super::ImportError;
use super::child::Supervised;
use crate::value::quote;

/// An address without a host means the first in OpenTofu and the second in Terraform.
const REGISTRIES: [&str; 2] = ["registry.opentofu.org", "registry.terraform.io"];
const DEFAULT_NAMESPACE: &str = "hashicorp";

/// `[[HOST/]NAMESPACE/]NAME`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    host: Option<String>,
    namespace: Option<String>,
    pub name: String,
}

impl FromStr for Source {
    type Err = String;

    fn from_str(text: &str) -> Result<Source, String> {
        let is_part = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c))
        };
        let mut parts = text.rsplit('/').map(str::to_lowercase);
        match (parts.next(), parts.next(), parts.next(), parts.next()) {
            (Some(name), namespace, host, None) if text.split('/').all(is_part) => {
                Ok(Source { host, namespace, name })
            }
            _ => Err("write it like aws, hashicorp/aws or example.com/team/name".into()),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.host.iter().try_for_each(|host| write!(f, "{host}/"))?;
        write!(f, "{}/{}", self.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE), self.name)
    }
}

pub struct Wanted {
    pub source: Source,
    pub constraint: Constraint,
    /// If there are any, no other place is searched.
    pub plugin_dirs: Vec<PathBuf>,
    /// Folders in which `init` may have been run.
    pub roots: Vec<PathBuf>,
}

pub struct Installed {
    pub source: Source,
    pub version: Version,
    pub program: PathBuf,
    /// Holds the program, if it had to be fetched.
    _scratch: Option<TempDir>,
}

pub async fn find(wanted: &Wanted) -> Result<Installed, ImportError> {
    if let Some(missing) = wanted.plugin_dirs.iter().find(|folder| !folder.is_dir()) {
        return Err(ImportError::Usage(format!(
            "--plugin-dir {}: no such folder",
            missing.display()
        )));
    }
    let folders = match wanted.plugin_dirs.as_slice() {
        [] => folders::usual(&wanted.roots),
        given => given.to_vec(),
    };
    if let Some(found) = best(wanted, &folders)? {
        return Ok(found);
    }
    let absent = |reason: String| {
        let Wanted { source, constraint, .. } = wanted;
        let subject = format!("{source} {}", constraint.text);
        ImportError::Failed(format!(
            "the provider {} is not installed, and {reason}",
            subject.trim()
        ))
    };
    let scratch = install(wanted).await.map_err(absent)?;
    let found = best(wanted, &[scratch.path().join(".terraform/providers")])?;
    let found = found.ok_or_else(|| absent("init did not leave it in its folder".into()))?;
    Ok(Installed { _scratch: Some(scratch), ..found })
}

/// The newest version that fits; among equal ones, that of the earliest folder.
fn best(wanted: &Wanted, folders: &[PathBuf]) -> Result<Option<Installed>, ImportError> {
    let mut found: Vec<_> = folders.iter().flat_map(|folder| installed(wanted, folder)).collect();
    let is_official = |one: &Installed| {
        one.source.host.is_none() && one.source.namespace.as_deref() == Some(DEFAULT_NAMESPACE)
    };
    if found.iter().any(is_official) {
        found.retain(is_official);
    }
    let sources: BTreeSet<String> = found.iter().map(|one| one.source.to_string()).collect();
    if sources.len() > 1 {
        let sources = Vec::from_iter(sources).join(" or ");
        return Err(ImportError::Usage(format!("several providers have that name; say {sources}")));
    }
    Ok(found.into_iter().rev().max_by_key(|one| one.version.clone()))
}

/// What fits in a folder laid out as `HOST/NAMESPACE/NAME/VERSION/PLATFORM/PROGRAM`.
fn installed(wanted: &Wanted, folder: &Path) -> Vec<Installed> {
    let Source { host: wanted_host, namespace: wanted_namespace, name } = &wanted.source;
    let mut found = Vec::new();
    for (host, folder) in children(folder) {
        let public = REGISTRIES.contains(&host.as_str());
        let host_fits = match wanted_host {
            Some(wanted) => *wanted == host,
            None => public || wanted_namespace.is_none(),
        };
        let host = (!public || wanted_host.is_some()).then_some(host);
        if !host_fits {
            continue;
        }
        for (namespace, folder) in children(&folder) {
            if wanted_namespace.as_ref().is_some_and(|wanted| *wanted != namespace) {
                continue;
            }
            let source =
                Source { host: host.clone(), namespace: Some(namespace), name: name.clone() };
            found.extend(children(&folder.join(name)).into_iter().filter_map(
                |(version, folder)| {
                    let version =
                        Version::parse(&version).filter(|one| wanted.constraint.allows(one))?;
                    let program = program(&folder.join(platform()), name)?;
                    Some(Installed { source: source.clone(), version, program, _scratch: None })
                },
            ));
        }
    }
    found
}

fn program(folder: &Path, name: &str) -> Option<PathBuf> {
    let prefix = format!("terraform-provider-{name}");
    let mut files = children(folder).into_iter().filter(|(_, path)| path.is_file());
    let (_, path) = files.find(|(file, _)| file.starts_with(&prefix))?;
    std::path::absolute(path).ok()
}

/// Sorted by name, in lower case. A folder that cannot be read has none.
fn children(folder: &Path) -> Vec<(String, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let named =
        entries.map(|entry| (entry.file_name().to_string_lossy().to_lowercase(), entry.path()));
    Vec::from_iter(named.collect::<BTreeSet<_>>())
}

fn platform() -> String {
    let go_name = |name| match name {
        "macos" => "darwin",
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "x86" => "386",
        same => same,
    };
    format!("{}_{}", go_name(std::env::consts::OS), go_name(std::env::consts::ARCH))
}

/// Runs the user's own program, so that their mirrors, credentials and checksums apply.
async fn install(wanted: &Wanted) -> Result<TempDir, String> {
    let failed = |error: std::io::Error| format!("init could not be run: {error}");
    let scratch = tempfile::Builder::new().prefix("terraci-").tempdir().map_err(failed)?;
    let version = match wanted.constraint.text.as_str() {
        "" => String::new(),
        text => format!(", version = {}", quote(text)),
    };
    let requirement =
        format!("wanted = {{ source = {}{version} }}", quote(&wanted.source.to_string()));
    let code = format!("terraform {{\n  required_providers {{\n    {requirement}\n  }}\n}}\n");
    fs::write(scratch.path().join("main.tf"), code).map_err(failed)?;

    for program in ["tofu", "terraform"] {
        let mut command = Command::new(program);
        command.args(["init", "-input=false", "-no-color", "-backend=false"]);
        for folder in &wanted.plugin_dirs {
            command.arg("-plugin-dir").arg(std::path::absolute(folder).map_err(failed)?);
        }
        command.current_dir(scratch.path()).env_remove("TF_DATA_DIR").env_remove("TF_WORKSPACE");
        let mut init = match Supervised::spawn(&mut command) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            started => started.map_err(failed)?,
        };
        let (stdout, stderr) = (init.child.stdout.take(), init.child.stderr.take());
        let (_, complaint, status) = tokio::join!(read(stdout), read(stderr), init.child.wait());
        if status.map_err(failed)?.success() {
            return Ok(scratch);
        }
        return Err(format!("`{program} init` could not fetch it:\n{}", complaint.trim()));
    }
    Err("neither tofu nor terraform is on PATH to fetch it; name a mirror with --plugin-dir".into())
}

async fn read(pipe: Option<impl AsyncReadExt + Unpin>) -> String {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        let _ = pipe.read_to_end(&mut bytes).await;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
