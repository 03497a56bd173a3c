//! What all roots of one analysis share.

use std::io::Read;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::found_files::FoundFiles;
use super::options::{AnalysisError, Options, Runner, SuppliedVariable};
use super::rule_index::RuleIndex;
use super::terragrunt::ConfigFiles;
use crate::config::Binary;
use crate::config::environment;
use crate::files::{Footprint, Kind, Listing, Repository, path};
use crate::heuristics::{LIBRARY_FOLDERS, SAMPLE_FOLDERS};
use crate::instance::Layer;
use crate::module::{ModuleCache, Unusable, VarFile, names};
use crate::syntax::MAX_FILE_BYTES;
use crate::value::Text;

pub type LoadedFile = Result<Arc<VarFile>, Unusable>;

pub struct Project {
    pub options: Options,
    pub modules: ModuleCache,
    /// The configured program; failing that, OpenTofu if most files are `.tofu` files.
    pub binary: Binary,
    /// Whether `structure.pattern` is set.
    pub has_pattern: bool,
    /// The pattern's, or else the default ones.
    segment_names: Vec<Text>,
    /// `TF_VAR_*`, the weakest source of variables.
    pub environment: Vec<Layer>,
    /// `--var` and `--var-file`, the strongest.
    pub supplied: Vec<Layer>,
    pub found_files: FoundFiles,
    pub terragrunt_files: ConfigFiles,
    pub rules: RuleIndex,
    pub runner: Runner,
    var_files: Mutex<FxHashMap<String, (LoadedFile, Footprint)>>,
}

impl Project {
    pub fn new(
        repository: Repository,
        listing: Listing,
        options: Options,
        supplied: Vec<Layer>,
    ) -> Project {
        let binary = options.config.execution.binary.unwrap_or_else(|| usual_binary(&listing));
        let environment = options.environment.iter().map(|(name, text)| Layer::Text {
            name: name.clone(),
            text: text.clone(),
            origin: "the environment",
        });
        Project {
            rules: RuleIndex::new(&options.config.roots),
            runner: options
                .runner
                .clone()
                .unwrap_or_else(|| Runner::Ci(options.config.platform(&environment::variable))),
            found_files: FoundFiles::new(&repository, &listing.folders),
            modules: ModuleCache::new(repository, listing, binary == Binary::Tofu),
            binary,
            has_pattern: options.config.structure.pattern.is_some(),
            segment_names: options.segment_names().into_iter().map(Text::from).collect(),
            environment: environment.collect(),
            supplied,
            terragrunt_files: ConfigFiles::default(),
            var_files: Mutex::default(),
            options,
        }
    }

    /// Checks what the command line gave. `list` finds the folders of the repository.
    pub fn open(
        options: &Options,
        list: impl FnOnce(&Repository) -> Listing,
    ) -> Result<Project, AnalysisError> {
        let repository = Repository::open(&options.dir, &options.allowed_dirs)
            .map_err(|error| AnalysisError::Usage(error.to_string()))?;
        let repository = repository.with_sparse_files().map_err(|error| {
            AnalysisError::Failed(format!(
                "this is a sparse checkout, and git cannot list the files that it leaves out: {error}. Run `git sparse-checkout disable`"
            ))
        })?;
        let supplied = options.variables.iter().map(supplied_layer).collect::<Result<_, _>>()?;
        // A misspelt filter would select nothing, and a pipeline of nothing passes.
        if let Some(name) = options.unknown_filter() {
            return Err(AnalysisError::Usage(format!(
                "--filter {name}: there is no such segment. Use {} or submodule, or set structure.pattern",
                options.segment_names().join(", ")
            )));
        }
        let listing = list(&repository);
        Ok(Project::new(repository, listing, options.clone(), supplied))
    }

    pub fn repository(&self) -> &Repository {
        &self.modules.repository
    }

    pub fn listing(&self) -> &Listing {
        &self.modules.listing
    }

    /// The configuration file's path from the analysed folder. It may be a link.
    pub fn config_file(&self) -> Option<String> {
        let file = std::path::absolute(self.options.config.file.as_ref()?).ok()?;
        let file = file.parent()?.canonicalize().ok()?.join(file.file_name()?);
        Some(self.repository().relative(&path::from_native(&file)))
    }

    pub fn segments(&self, root: &str) -> Vec<(Text, Text)> {
        let (mut parts, mut segments) =
            (path::parts(root), Vec::with_capacity(self.segment_names.len()));
        for name in &self.segment_names {
            let Some(part) = parts.next() else { return Vec::new() };
            segments.push((name.clone(), part.into()));
        }
        let further: Vec<&str> = parts.collect();
        if !further.is_empty() {
            segments.push(("submodule".into(), further.join("/").into()));
        }
        segments
    }

    /// Whether `library_modules.paths` takes in the folder.
    pub fn is_declared_library(&self, folder: &str) -> bool {
        let paths = &self.options.config.library_modules.paths;
        paths.iter().any(|library| path::is_within(folder, library))
    }

    /// Whether the folder lies in one that is named for modules or for samples.
    pub fn is_named_like_library(&self, folder: &str) -> bool {
        path::parts(folder).any(|part| {
            LIBRARY_FOLDERS.contains(&part) || (!self.has_pattern && SAMPLE_FOLDERS.contains(&part))
        })
    }

    pub fn is_shallower_than_pattern(&self, folder: &str) -> bool {
        self.has_pattern && path::parts(folder).count() < self.segment_names.len()
    }

    /// A var or backend file, read once however many roots name it. What reading it took is noted
    /// on `reader`. `Kind::Link` suits any path that did not come from a listing.
    pub fn var_file(&self, reader: &Repository, path: &str, kind: Kind) -> LoadedFile {
        let files = || self.var_files.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let known = files().get(path).cloned();
        let (loaded, footprint) = known.unwrap_or_else(|| {
            let repository = self.repository().recording();
            let loaded = VarFile::load(&repository, path, kind).map(Arc::new);
            files().entry(path.into()).or_insert((loaded, repository.footprint())).clone()
        });
        for path in footprint.paths() {
            reader.record(path);
        }
        loaded
    }
}

/// Terraform, unless most files are ones that only OpenTofu reads.
fn usual_binary(listing: &Listing) -> Binary {
    let files = || listing.folders.iter().flat_map(|folder| &folder.files);
    match files().filter(|file| names::is_tofu_only(&file.name)).count() {
        0 => Binary::Terraform,
        tofu if tofu * 2 > files().filter(|file| names::is_configuration(&file.name)).count() => {
            Binary::Tofu
        }
        _ => Binary::Terraform,
    }
}

/// The user named this file, so it may lie anywhere.
fn supplied_layer(variable: &SuppliedVariable) -> Result<Layer, AnalysisError> {
    let file = match variable {
        SuppliedVariable::Value { name, text } => {
            return Ok(Layer::Text { name: name.clone(), text: text.clone(), origin: "--var" });
        }
        SuppliedVariable::File(file) => file,
    };
    let name = path::from_native(file);
    let refused = |why: String| AnalysisError::Usage(format!("--var-file {name} {why}"));
    let mut bytes = Vec::new();
    let read = std::fs::File::open(file)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    read.map_err(|error| refused(format!("cannot be read: {error}")))?;
    let loaded = VarFile::of_bytes(&name, bytes)
        .map_err(|(Unusable::Hidden(why) | Unusable::Io(why))| refused(why))?;
    match loaded.problems().iter().chain(&loaded.value_problems()).next() {
        Some(problem) => {
            let place = problem.place.as_ref().map(ToString::to_string).unwrap_or_default();
            Err(AnalysisError::Usage(format!("{place}: {}; {}", problem.message, problem.help)))
        }
        None => Ok(Layer::File(Arc::new(loaded))),
    }
}
