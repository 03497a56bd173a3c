//! Works out how the neighbours' state names follow from their paths, and does the same.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Backend;
use crate::import::schema::member;
use crate::value::Value;

const SEPARATORS: [&str; 4] = ["/", "-", "_", "."];
/// Two states of one name are still two if one of these differs.
const CONTAINERS: [&str; 3] = ["bucket", "container_name", "organization"];
const MAX_ATTEMPTS: usize = 100;

/// The argument that names a state, and whether a backend without it shares a default one.
fn naming(kind: &str) -> (&'static str, bool) {
    match kind {
        "gcs" => ("prefix", true),
        "oss" | "cos" | "oci" => ("key", true),
        "pg" => ("schema_name", true),
        "local" | "consul" => ("path", false),
        "http" => ("address", false),
        "kubernetes" => ("secret_suffix", false),
        "cloud" | "remote" => ("workspaces", false),
        _ => ("key", false),
    }
}

/// The backend for a root at `path`, with a state that is none of those `written`.
pub fn follow(neighbours: &[Backend], path: &str, written: &[&str]) -> Option<Backend> {
    let own = segments(path);
    let model = neighbours.iter().min_by_key(|one| {
        let theirs = segments(&one.model);
        let shared = theirs.iter().zip(&own).take_while(|(a, b)| a == b).count();
        let shows_rule = one.name().and_then(|name| with_path(name, &theirs, &own)).is_some();
        (Reverse(shared), !shows_rule, theirs.len().abs_diff(own.len()))
    })?;
    let numbered = (2..MAX_ATTEMPTS).map(|number| format!("{path}-{number}"));
    let paths = std::iter::once(path.to_string()).chain(numbered);
    paths.map(|path| adapted(model, neighbours, &segments(&path))).find(|one| !one.is_in(written))
}

fn adapted(model: &Backend, neighbours: &[Backend], own: &[&str]) -> Backend {
    let theirs = segments(&model.model);
    let (naming, has_default) = naming(&model.kind);
    let name = match model.name() {
        Some(name) if model.kind == "local" => Some(local_path(name, &theirs, own)),
        Some(name) => Some(with_path(name, &theirs, own).unwrap_or(invented(naming, name, own))),
        None if has_default || model.argument("workspaces").is_some() => {
            Some(invented(naming, "", own))
        }
        // The name is given to `init`, as it is for the neighbour.
        None => None,
    };
    let mut backend = model.clone();
    for (argument, value) in &mut backend.arguments {
        let Some(mut text) = value.as_str().map(String::from) else { continue };
        if let (Some(old), Some(new), true) =
            (model.name(), &name, argument.ends_with("lock_address"))
        {
            text = match text.strip_prefix(old) {
                Some(rest) => format!("{new}{rest}"),
                None => with_path(&text, &theirs, own).unwrap_or(format!("{new}/lock")),
            };
        } else if neighbours.iter().any(|one| one.argument(argument).is_some_and(|v| v != value)) {
            // Such as a bucket for each environment.
            text = with_folders(&text, &theirs, own);
        }
        *value = Value::string(&text);
    }
    name.inspect(|name| backend.set_name(name));
    backend
}

/// `name` with the longest end of the neighbour's path in it replaced by the same end of ours.
fn with_path(name: &str, theirs: &[&str], own: &[&str]) -> Option<String> {
    let mut ends = (0..theirs.len()).flat_map(|start| SEPARATORS.map(|joint| (start, joint)));
    ends.find_map(|(start, joint)| {
        let (before, after) = split_at_words(name, &theirs[start..].join(joint))?;
        // With one segment to go by, the rest of the name shows whether it may hold a `/`.
        let is_flat = theirs.len() - start == 1 && (!name.contains('/') || name.contains("://"));
        let shares_start = own.len() > start && own.starts_with(&theirs[..start]);
        let from =
            if shares_start { start } else { own.len().saturating_sub(theirs.len() - start) };
        let end = own[from..].join(if is_flat { "-" } else { joint });
        let [before, after] = [before, after].map(|text| with_folders(text, theirs, own));
        Some(format!("{before}{end}{after}"))
    })
}

/// `text` with the neighbour's folders replaced by ours, where both paths have the same shape.
fn with_folders(text: &str, theirs: &[&str], own: &[&str]) -> String {
    if theirs.len() != own.len() {
        return text.into();
    }
    let folders = theirs.iter().zip(own).rev().skip(1);
    folders.fold(text.into(), |text, (old, new)| match split_at_words(&text, old) {
        Some((before, after)) => format!("{before}{new}{after}"),
        None => text,
    })
}

/// What stands around the last place where `words` is not part of a longer word.
fn split_at_words<'t>(text: &'t str, words: &str) -> Option<(&'t str, &'t str)> {
    let places = text.rmatch_indices(words);
    places.map(|(at, _)| (&text[..at], &text[at + words.len()..])).find(|(before, after)| {
        let is_ending = words == "terraform" && *after == ".tfstate";
        !is_ending
            && !before.ends_with(char::is_alphanumeric)
            && !after.starts_with(char::is_alphanumeric)
    })
}

/// For neighbours whose names have nothing to do with their paths.
fn invented(naming: &str, theirs: &str, own: &[&str]) -> String {
    match naming {
        "key" if theirs.is_empty() || theirs.ends_with("/terraform.tfstate") => {
            format!("{}/terraform.tfstate", own.join("/"))
        }
        "key" => format!("{}.tfstate", own.join("/")),
        "prefix" | "path" => own.join("/"),
        "address" => {
            let (base, _) = theirs.trim_end_matches('/').rsplit_once('/').unwrap_or_default();
            format!("{base}/{}", own.join("-"))
        }
        "schema_name" => own.join("_"),
        _ => own.join("-"),
    }
}

/// A local state's path starts at the root's own folder.
fn local_path(theirs_name: &str, theirs: &[&str], own: &[&str]) -> String {
    let rest = theirs_name.trim_start_matches("../");
    let climbed = (theirs_name.len() - rest.len()) / "../".len();
    let renamed = with_path(rest, theirs, own);
    if climbed == 0 && !rest.starts_with('/') {
        return renamed.unwrap_or(rest.into());
    }
    let (folder, _) = crate::files::path::split(rest);
    let renamed = renamed.unwrap_or(format!("{folder}{}.tfstate", own.join("-")));
    let climb = if climbed == 0 { 0 } else { (climbed + own.len()).saturating_sub(theirs.len()) };
    "../".repeat(climb) + &renamed
}

fn segments(path: &str) -> Vec<&str> {
    path.split('/').filter(|segment| *segment != ".").collect()
}

impl Backend {
    fn argument(&self, name: &str) -> Option<&Value> {
        self.arguments.iter().find(|(other, _)| other == name).map(|(_, value)| value)
    }

    fn name(&self) -> Option<&str> {
        let value = self.argument(naming(&self.kind).0)?;
        member(value, "name").or(member(value, "prefix")).unwrap_or(value).as_str()
    }

    fn set_name(&mut self, name: &str) {
        let (argument, _) = naming(&self.kind);
        let mut value = Value::string(name);
        if argument == "workspaces" {
            let old = self.argument(argument).and_then(Value::as_entries);
            let mut entries = old.cloned().unwrap_or(BTreeMap::new());
            // The same tags would select the neighbour's workspaces.
            entries.remove("tags");
            entries.insert(
                if entries.contains_key("prefix") { "prefix" } else { "name" }.into(),
                value,
            );
            value = Value::object(entries);
        }
        match self.arguments.iter_mut().find(|(other, _)| other == argument) {
            Some((_, old)) => *old = value,
            None => self.arguments.push((argument.into(), value)),
        }
    }

    /// Errs towards yes: that only costs a number at the end of the name.
    fn is_in(&self, written: &[&str]) -> bool {
        let Some(name) = self.name() else { return false };
        if self.kind == "local" && !name.starts_with(['/', '.']) {
            return false;
        }
        let name = name.split_once("://").map_or(name, |(_, rest)| rest);
        let name = name.trim_start_matches(['.', '/']).trim_end_matches('/');
        let containers = CONTAINERS.iter().filter_map(|one| self.argument(one)?.as_str());
        written.iter().any(|address| {
            let ends = if name.ends_with(['-', '_']) { "" } else { "/" };
            // An address with an unknown part could be in any container.
            format!("/{address}/").contains(&format!("/{name}{ends}"))
                && (address.contains("${") || containers.clone().all(|one| address.contains(one)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Roots are written as `PATH KIND NAME=VALUE...`, and so is the answer, without the path.
    fn followed(roots: &[&str], path: &str, written: &[&str]) -> String {
        let backend = |root: &&str| {
            let words: Vec<&str> = root.split(' ').collect();
            let arguments = words[2..].iter().map(|pair| pair.split_once('=').unwrap());
            let arguments =
                arguments.map(|(name, text)| (name.into(), Value::string(text))).collect();
            Backend { model: words[0].into(), kind: words[1].into(), arguments }
        };
        let found = follow(&Vec::from_iter(roots.iter().map(backend)), path, written).unwrap();
        let pairs =
            found.arguments.iter().map(|(name, v)| format!(" {name}={}", v.as_str().unwrap()));
        found.kind.clone() + &pairs.collect::<String>()
    }

    #[test]
    fn the_name_relates_to_the_path_as_the_neighbours_does() {
        for (neighbour, path, expected) in [
            (
                "envs/prod/vpc s3 key=prod/vpc/terraform.tfstate",
                "envs/prod/dns",
                "s3 key=prod/dns/terraform.tfstate",
            ),
            (
                "envs/prod/vpc s3 key=prod/vpc.tfstate",
                "envs/dev/eu/dns",
                "s3 key=dev/eu/dns.tfstate",
            ),
            ("prod/vpc s3 key=vpc/acme-prod.tfstate", "dev/dns", "s3 key=dns/acme-dev.tfstate"),
            ("prod/vpc azurerm key=prod.vpc.tfstate", "prod/dns", "azurerm key=prod.dns.tfstate"),
            (
                "prod/vpc s3 key=a1/terraform.tfstate",
                "prod/dns",
                "s3 key=prod/dns/terraform.tfstate",
            ),
            (". s3 key=main.tfstate", "dns", "s3 key=dns.tfstate"),
            (
                "vpc gcs bucket=vpc prefix=states/vpc",
                "new/dns",
                "gcs bucket=vpc prefix=states/new/dns",
            ),
            ("vpc gcs bucket=b", "dns", "gcs bucket=b prefix=dns"),
            ("vpc s3 bucket=b", "dns", "s3 bucket=b"),
            ("vpc local path=terraform.tfstate", "dns", "local path=terraform.tfstate"),
            ("vpc local path=../states/vpc.json", "a/dns", "local path=../../states/a/dns.json"),
            (
                "vpc http address=https://h/s/vpc lock_address=https://h/s/vpc/lock",
                "a/dns",
                "http address=https://h/s/a-dns lock_address=https://h/s/a-dns/lock",
            ),
        ] {
            assert_eq!(followed(&[neighbour], path, &[]), expected);
        }
    }

    #[test]
    fn the_nearest_neighbour_is_the_model_and_what_varies_by_folder_follows_it() {
        let roots = ["dev/vpc s3 bucket=tf-dev key=vpc", "prod/vpc s3 bucket=tf-prod key=vpc"];
        assert_eq!(followed(&roots, "prod/dns", &[]), "s3 bucket=tf-prod key=dns");
        assert_eq!(followed(&roots, "test/dns", &[]), "s3 bucket=tf-test key=dns");
    }

    #[test]
    fn a_state_that_is_written_is_never_reused() {
        let roots = ["a/vpc s3 bucket=one key=vpc.tfstate"];
        let key = |written| followed(&roots, "a/dns", &[written]);
        assert_eq!(key("s3://one/dns.tfstate"), "s3 bucket=one key=dns-2.tfstate");
        assert_eq!(key("s3://two/dns.tfstate"), "s3 bucket=one key=dns.tfstate");
    }
}
