//! One deployment of one root, ready to be evaluated.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::found_files::{Environment, EnvironmentFiles, FoundFile};
use super::needs::Need;
use super::project::{LoadedFile, Project};
use super::summary::Deployment;
use crate::diagnostic::{Code, Diagnostic, Place};
use crate::files::{Folder, Kind, Repository, path};
use crate::instance::{Evaluation, Layer, OutputsOf, Setup, StateRead};
use crate::module::{ResolvedModule, Unusable, VarFile, names};
use crate::state::{ADDRESS_VARIABLES, Origin};
use crate::value::{Pattern, Text, Value};

pub struct Root<'a> {
    pub project: &'a Project,
    pub folder: &'a Folder,
    pub module: Arc<ResolvedModule>,
    pub deployment: &'a Deployment,
    /// Notes what is read for this root.
    pub repository: Repository,
    /// The sources of its variables, weakest first.
    pub layers: Vec<Layer>,
    /// How many of those are the environment and the files that Terraform loads by itself.
    automatic_layers: usize,
    /// What is wrong with its var files.
    pub problems: Vec<Diagnostic>,
}

impl<'a> Root<'a> {
    pub fn new(
        project: &'a Project,
        folder: &'a Folder,
        module: Arc<ResolvedModule>,
        deployment: &'a Deployment,
    ) -> Root<'a> {
        let repository = project.repository().recording();
        let (mut layers, mut problems) = (project.environment.clone(), Vec::new());
        let settings = &deployment.settings;
        layers.extend(
            settings
                .ambient
                .variables
                .iter()
                .filter_map(|(name, value)| variable_layer(name, value)),
        );
        for (file, kind) in automatic_files(folder) {
            let loaded = match module.var_files.iter().find(|known| known.path() == file) {
                Some(known) => Ok(known.clone()),
                None => project.var_file(&repository, &file, kind),
            };
            layers.push(layer_of(file, loaded, &mut problems));
        }
        let automatic_layers = layers.len();
        let ambient = &settings.ambient;
        for (files, vars, origin) in [
            (&ambient.var_files, &ambient.vars, "the job's environment"),
            (&settings.var_files, &settings.vars, "`roots:`"),
        ] {
            for file in files.iter().map(|file| path::join(&folder.path, file)) {
                let loaded = project.var_file(&repository, &file, Kind::Link);
                layers.push(layer_of(file, loaded, &mut problems));
            }
            for (name, text) in vars {
                layers.push(Layer::Text { name: name.clone(), text: text.clone(), origin });
            }
        }
        layers.extend(project.supplied.iter().cloned());
        Root { project, folder, module, deployment, repository, layers, automatic_layers, problems }
    }

    /// The root at `path`, or `None` if the listing has no such folder. Its files are kept, since
    /// a root that is evaluated a second time is often evaluated a third.
    pub fn of(project: &'a Project, path: &str, deployment: &'a Deployment) -> Option<Root<'a>> {
        let folder = project.listing().folder(path)?;
        Some(Root::new(project, folder, project.modules.get(path), deployment))
    }

    /// Adds what Terragrunt gives: its `inputs`, the var files that it copies, and its arguments.
    pub fn add_layers(&mut self, inputs: Layer, automatic: &[Layer], given: &[Layer]) {
        let (own, stronger) = self.layers.split_at(self.automatic_layers);
        let files =
            own.partition_point(|layer| !matches!(layer, Layer::File(_) | Layer::Unreadable(_)));
        self.layers =
            [&[inputs], &own[..files], automatic, &own[files..], given, stronger].concat();
        self.automatic_layers += 1 + automatic.len();
    }

    /// What a run is given if it goes by the facts alone.
    pub fn setup<'s>(&'s self, outputs_of: OutputsOf<'s>) -> Setup<'s> {
        let settings = &self.deployment.settings;
        let workspace = match (&settings.workspace, settings.ambient.variable("TF_WORKSPACE")) {
            (Some(name), _) => Some(name.as_str()),
            (None, Some(inherited)) => inherited.as_text(),
            (None, None) => self.deployment.name.as_ref().map(|_| "default"),
        };
        Setup {
            modules: &self.project.modules,
            repository: &self.repository,
            layers: &self.layers,
            workspace,
            assumed_locals: &[],
            outputs_of,
        }
    }

    pub fn evaluation<'s>(&self, setup: Setup<'s>) -> Evaluation<'s> {
        Evaluation::new(self.module.clone(), setup)
    }

    pub fn origin(&self) -> Origin<'_> {
        Origin { base: self.repository.base(), root: &self.folder.path }
    }

    pub fn need(&self, mut read: StateRead) -> Need {
        // A read starts a backend of its own, which looks at the environment as the root's does.
        if !self.deployment.settings.ambient.variables.is_empty()
            && let (Some(backend), Some(entries)) = (
                read.backend.as_str(),
                read.config.as_entries().cloned().or(read.config.is_null().then(BTreeMap::new)),
            )
        {
            read.config = Value::object(self.with_environment(backend, entries));
        }
        Need::of_read(read, self.origin())
    }

    /// A backend's settings, with those that are left out taken from the job's environment.
    pub fn with_environment(
        &self,
        backend: &str,
        mut settings: BTreeMap<Text, Value>,
    ) -> BTreeMap<Text, Value> {
        for row in ADDRESS_VARIABLES.iter().filter(|row| row.backend == backend) {
            if let Some(value) = self.deployment.settings.ambient.variable(row.name)
                && !settings.get(row.setting).is_some_and(is_set)
            {
                settings.insert(row.setting.into(), value.clone().into_value());
            }
        }
        settings
    }

    /// The required variables that nothing known sets.
    pub fn unset_variables(&self) -> Vec<Text> {
        let is_unset = |name: &&Text| {
            !self.layers.iter().any(|layer| layer.may_set(name))
                && self.module.requires_variable(name)
        };
        self.module.variables().keys().filter(is_unset).cloned().collect()
    }

    /// The ways to run it that the files found around it suggest.
    pub fn environments(&self) -> Vec<Environment> {
        let (root, settings) = (&self.folder.path, &self.deployment.settings);
        let from_top = |file: &String| path::join(root, file);
        let var_files: FxHashSet<String> = settings.all_var_files().map(from_top).collect();
        let backend_files: FxHashSet<String> =
            settings.all_backend_config().map(from_top).collect();
        let as_backend = |found: &FoundFile| found.is_backend && self.module.backend.is_some();
        let relevant = |found: &FoundFile| as_backend(found) || self.sets_a_variable(&found.file);
        let is_given = |found: &FoundFile| {
            (!as_backend(found) || backend_files.contains(found.file.path()))
                && (!self.sets_a_variable(&found.file) || var_files.contains(found.file.path()))
        };
        let deployment = self.deployment.name.as_deref();
        self.project.found_files.environments(root, deployment, relevant, is_given)
    }

    /// The files of each environment that a rule would have to name. Those with none are left out.
    pub fn environment_files(&self) -> Vec<EnvironmentFiles> {
        // Jobs pass a root's only backend file without a rule.
        let has_one_backend_file = backend_files_beside(self.folder).count() == 1;
        let needs_a_rule = |file: &str| {
            self.module.backend.is_some()
                && !(has_one_backend_file && path::parent(file) == self.folder.path)
        };
        let mut all = Vec::new();
        for Environment { name, files } in self.environments() {
            let mut listed = EnvironmentFiles::default();
            for FoundFile { file, is_example, is_backend, .. } in files {
                if is_example {
                    listed.example_files.push(file.path().into());
                    continue;
                }
                if file.path().contains(".tfvars") && self.sets_a_variable(&file) {
                    listed.var_files.push(file.path().into());
                }
                if is_backend && needs_a_rule(file.path()) {
                    listed.backend_files.push(file.path().into());
                }
            }
            if listed != EnvironmentFiles::default() {
                all.push(EnvironmentFiles { name, ..listed });
            }
        }
        all
    }

    /// The sources of variables if an environment's files are passed as `-var-file` would pass
    /// them, examples fill the gaps, and unreadable files change nothing.
    pub fn layers_with(&self, environment: &Environment) -> Vec<Layer> {
        let files = |are_examples: bool| {
            let files = environment.files.iter().filter(move |one| one.is_example == are_examples);
            files.map(|found| Layer::File(found.file.clone()))
        };
        let (automatic, given) = self.layers.split_at(self.automatic_layers);
        let all = files(true)
            .chain(automatic.iter().cloned())
            .chain(files(false))
            .chain(given.iter().cloned());
        all.filter(|layer| !matches!(layer, Layer::Unreadable(_))).collect()
    }

    fn sets_a_variable(&self, file: &VarFile) -> bool {
        self.module.variables().keys().any(|name| file.sets(name))
    }
}

/// An empty setting is a placeholder for one that is given later.
pub fn is_set(setting: &Value) -> bool {
    !setting.is_null() && setting.as_str() != Some("")
}

fn variable_layer(name: &str, value: &Pattern) -> Option<Layer> {
    let name = name.strip_prefix("TF_VAR_")?.into();
    Some(match value.as_text() {
        Some(text) => Layer::Text { name, text: text.into(), origin: "the job's environment" },
        None => Layer::Partial { name, text: value.clone() },
    })
}

/// The var files that Terraform loads by itself, weakest first.
pub fn automatic_files(folder: &Folder) -> impl Iterator<Item = (String, Kind)> {
    let ranked =
        folder.files.iter().filter_map(|file| Some((names::automatic_rank(&file.name)?, file)));
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, file)| (path::child(&folder.path, &file.name), file.kind))
}

/// The names of the backend-config files in a root's own folder.
pub fn backend_files_beside(folder: &Folder) -> impl Iterator<Item = &str> {
    let all = folder.files.iter().map(|file| file.name.as_str());
    all.filter(|name| names::is_backend_config(name) && !names::is_example(name))
}

/// Those of them that a deployment may be run with: the ones named after it, if there are any.
pub fn backend_files_for<'f>(folder: &'f Folder, deployment: Option<&str>) -> Vec<&'f str> {
    let mut beside: Vec<&str> = backend_files_beside(folder).collect();
    let is_own = |file: &&str| file.split(['.', '_']).any(|word| Some(word) == deployment);
    if beside.iter().any(is_own) {
        beside.retain(is_own);
    }
    beside
}

/// Notes what is wrong with a var or backend file that a run will be given.
pub fn layer_of(file: String, loaded: LoadedFile, problems: &mut Vec<Diagnostic>) -> Layer {
    let finding = match loaded {
        Ok(loaded) => {
            problems.extend(loaded.problems());
            return Layer::File(loaded);
        }
        Err(Unusable::Io(why)) => Diagnostic::new(
            Code::Io,
            format!("the file {why}"),
            "make it a readable file, or remove it",
        ),
        Err(Unusable::Hidden(why)) => Diagnostic::new(
            Code::UnreadableVariables,
            format!("{file} {why}, so edges that rest on values it might set are uncertain"),
            "make the file readable before running terraci, or give the values with --var or under `roots:`",
        ),
    };
    problems.push(finding.at(Place::start_of(&file)));
    Layer::Unreadable(file)
}
