//! Applies the `roots:` rules: a root's deployments, and what Terraform is given for each.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::ambient;
use super::deployment_names::{self, DEPLOYMENT, Found};
use super::project::Project;
use super::summary::{Deployment, Unit};
use crate::config::{DeploymentRule, Glob, RootRule, names_file, placeholders};
use crate::diagnostic::{Code, Diagnostic};
use crate::files::{Kind, Repository, path};
use crate::module::names;

const NEAREST: &str = "{nearest}";

/// What the placeholders in a rule stand for.
#[derive(Clone, Copy)]
struct Placeholders<'a> {
    project: &'a Project,
    repository: &'a Repository,
    root: &'a str,
    deployment: Option<&'a str>,
}

/// At least one: a root without deployments is one with no name.
pub fn deployments(project: &Project, repository: &Repository, root: &str) -> Vec<Deployment> {
    let of_root = Placeholders { project, repository, root, deployment: None };
    let rules = project.rules.matching(&project.options.config.roots, root).into_iter();
    let rules: Vec<(&RootRule, DeploymentRule, Found)> =
        rules.map(|rule| (rule, rule.shared(), found_by(rule, of_root))).collect();
    let named =
        rules.iter().flat_map(|(rule, _, found)| rule.deployments.keys().chain(found.names.keys()));
    let mut names: BTreeSet<Option<&str>> = named.map(|name| Some(name.as_str())).collect();
    if names.is_empty() {
        names.insert(None);
    }
    let deployments = names.into_iter().map(|name| {
        let placeholders = Placeholders { deployment: name, ..of_root };
        let mut deployment = Deployment { name: name.map(String::from), ..Deployment::default() };
        for (rule, shared, found) in &rules {
            deployment.problems.extend_from_slice(&found.problems);
            placeholders.apply(shared, &mut deployment);
            if let Some(Some(file)) = name.and_then(|name| found.names.get(name)) {
                let settings = Arc::make_mut(&mut deployment.settings);
                let is_backend =
                    names::is_backend_config(path::name(file)) || file.ends_with(".hcl");
                add_once(
                    if is_backend { &mut settings.backend_config } else { &mut settings.var_files },
                    file.clone(),
                );
            }
            if let Some(own) = name.and_then(|name| rule.deployments.get(name)) {
                placeholders.apply(own, &mut deployment);
            }
        }
        let settings = ambient::added(project, repository, &Unit::of(project, root, &deployment));
        Deployment { settings: Arc::new(settings), ..deployment }
    });
    deployments.collect()
}

fn add_once(list: &mut Vec<String>, item: String) {
    list.retain(|earlier| *earlier != item);
    list.push(item);
}

fn found_by(rule: &RootRule, of_root: Placeholders) -> Found {
    let placeholders = Placeholders { deployment: Some(DEPLOYMENT), ..of_root };
    let Placeholders { repository, root, .. } = of_root;
    let Some(written) = &rule.deployments_from else { return Found::default() };
    if let Some((file, keys)) = names_file(written) {
        let mut problems = Vec::new();
        let Some(file) = placeholders.file(file, &mut problems) else {
            return Found { problems, ..Found::default() };
        };
        let keys = placeholders.fill(keys).unwrap_or_default();
        return deployment_names::in_file(repository, &path::join(root, &file), &keys);
    }
    let templates = placeholders.candidates(&placeholders.fill(written).unwrap_or_default());
    let exists = |file: &str| placeholders.exists(file);
    let mut found =
        templates.iter().map(|one| deployment_names::of_files(repository, root, one, exists));
    found.find(|found| !found.is_empty()).unwrap_or_default()
}

impl Placeholders<'_> {
    /// `None` for text about a deployment, in a root that has none.
    fn fill(&self, text: &str) -> Option<String> {
        if !text.contains('{') {
            return Some(text.to_string());
        }
        let mut values = self.project.segments(self.root);
        let own = [
            ("path", self.root.into()),
            ("name", path::name(self.root).into()),
            ("repo", path::relative(self.root, ".")),
            ("submodule", String::new()),
        ];
        values.extend(own.map(|(name, value): (&str, String)| (name.into(), value.into())));
        let filled = placeholders::fill(text, |found| match found.name {
            "deployment" => self.deployment.map(Some).ok_or(()),
            name => Ok(values.iter().find(|(known, _)| known == name).map(|(_, value)| &**value)),
        });
        filled.ok()
    }

    /// The path with each folder that `{nearest}` may stand for, nearest first.
    fn candidates(&self, written: &str) -> Vec<String> {
        let Some(rest) = written.strip_prefix(NEAREST) else { return vec![written.to_string()] };
        path::ancestors(self.root)
            .map(|folder| path::clean(&format!("{}{rest}", path::relative(self.root, folder))))
            .collect()
    }

    /// A dangling link counts: its target may only be there in a run.
    fn exists(&self, file: &str) -> bool {
        let (full, mut is_link) = (path::join(self.root, file), false);
        let found = self.repository.resolve_noting(&full, &mut |passed| is_link |= passed != full);
        found.map_or(is_link && self.repository.resolve(path::parent(&full)).is_ok(), |found| {
            found.kind != Kind::Folder
        })
    }

    fn file(&self, written: &str, problems: &mut Vec<Diagnostic>) -> Option<String> {
        let filled = self.fill(written)?;
        if !filled.starts_with(NEAREST) {
            return Some(filled);
        }
        let found = self.candidates(&filled).into_iter().find(|file| self.exists(file));
        if found.is_none() {
            let message =
                format!("no folder above {} has {filled}, which a `roots:` rule names", self.root);
            problems.push(Diagnostic::new(
                Code::UnreadableVariables,
                message,
                "correct the path, or narrow the rule's `match`",
            ));
        }
        found
    }

    fn apply(&self, rule: &DeploymentRule, deployment: &mut Deployment) {
        let Deployment { settings, watch, problems, .. } = deployment;
        let settings = Arc::make_mut(settings);
        settings.workspace =
            rule.workspace.as_ref().and_then(|name| self.fill(name)).or(settings.workspace.take());
        settings.version = rule.version.clone().or(settings.version.take());
        for (name, value) in &rule.env {
            if let Some(value) = self.fill(value) {
                settings.env.retain(|(earlier, _)| earlier != name);
                settings.env.push((name.clone(), value));
            }
        }
        for file in rule.var_files.iter().filter_map(|file| self.file(file, problems)) {
            add_once(&mut settings.var_files, file);
        }
        for (name, value) in
            rule.vars.iter().filter_map(|(name, value)| Some((name, self.fill(value)?)))
        {
            settings.vars.retain(|(earlier, _)| earlier != name);
            settings.vars.push((name.clone(), value));
        }
        for item in &rule.backend_config {
            let item = if item.contains('=') { self.fill(item) } else { self.file(item, problems) };
            item.into_iter().for_each(|item| add_once(&mut settings.backend_config, item));
        }
        let globs = rule
            .watch
            .iter()
            .filter_map(|glob| self.fill(glob))
            .flat_map(|glob| self.candidates(&glob));
        watch.extend(globs.map(|glob| path::join(&Glob::escape(self.root), &glob)));
    }
}
