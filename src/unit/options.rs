//! What to analyse.

use std::path::PathBuf;

use crate::config::{CheckLevel, Config, DEFAULT_SEGMENTS, Glob, Provider};
use crate::diagnostic::Code;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub dir: PathBuf,
    /// With `include` and `exclude` already added: set it through [`Options::with_config`].
    pub config: Config,
    /// From `--include`.
    pub include: Vec<Glob>,
    /// From `--exclude`.
    pub exclude: Vec<Glob>,
    /// Segment names and values, from `--filter`.
    pub filters: Vec<(String, String)>,
    /// `--var` and `--var-file`, in the order given.
    pub variables: Vec<SuppliedVariable>,
    /// `TF_VAR_*`, without that prefix.
    pub environment: Vec<(String, String)>,
    /// Folders outside the repository that may be read.
    pub allowed_dirs: Vec<PathBuf>,
    pub keep: Keep,
    /// Where the jobs run. Left out, on the platform that the configuration implies.
    pub runner: Option<Runner>,
}

/// What stays in memory of each root, so that a question about every unit need not read its files
/// again. It trades memory for time, and changes no result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keep {
    Summary,
    /// Also whether its code names any file, which finding changes asks.
    #[default]
    Inputs,
    /// Instead of that, what the checks of `validate` ask.
    Inspection,
    Files,
}

#[derive(Clone, Debug)]
pub enum Runner {
    Ci(Provider),
    /// `inherited` has the variables of this process that steer Terraform.
    ThisMachine {
        inherited: Vec<(String, String)>,
    },
}

#[derive(Clone, Debug)]
pub enum SuppliedVariable {
    Value { name: String, text: String },
    File(PathBuf),
}

/// Why there is no analysis at all. Anything less is a finding.
#[derive(Debug, thiserror::Error)]
pub enum AnalysisError {
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    NoRoots(String),
    #[error("{0}")]
    Failed(String),
}

impl Options {
    /// The same command line over another configuration.
    pub fn with_config(&self, mut config: Config) -> Options {
        config.include.extend(self.include.iter().cloned());
        config.exclude.extend(self.exclude.iter().cloned());
        Options { config, ..self.clone() }
    }

    /// The names of a path's parts: those of `structure.pattern`, or else the default ones.
    pub fn segment_names(&self) -> Vec<String> {
        self.config
            .structure
            .segment_names()
            .unwrap_or_else(|| DEFAULT_SEGMENTS.map(String::from).into())
    }

    /// The name in a filter that is no segment's.
    pub fn unknown_filter(&self) -> Option<&String> {
        let known = self.segment_names();
        let mut names = self.filters.iter().map(|(name, _)| name);
        names.find(|name| *name != "submodule" && !known.contains(name))
    }

    /// What `checks:` makes of a finding, if it names it.
    pub fn level(&self, code: Code) -> Option<CheckLevel> {
        self.config.checks.get(code.name()).copied()
    }
}
