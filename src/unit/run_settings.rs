//! How a unit is run. The evaluator and every job read this one value.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::config::{Binary, Config};
use crate::value::Pattern;
use crate::version::{self, Constraint, Releases, Version};

/// What a job passes to Terraform. Paths are relative to the root's folder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunSettings {
    /// As the configuration names it.
    pub version: Option<String>,
    /// The `required_version` of the root and of the modules that it calls.
    pub required_version: Option<Constraint>,
    pub workspace: Option<String>,
    /// The root uses `terraform.workspace` and is given none, so it is planned and never applied.
    pub lacks_workspace: bool,
    /// From `roots:`, with placeholders filled in.
    pub env: Vec<(String, String)>,
    /// For `-var-file`, before the `vars`.
    pub var_files: Vec<String>,
    /// For `-var NAME=VALUE`. Secrets are left out.
    pub vars: Vec<(String, String)>,
    /// The root has `const` variables, which Terraform needs as early as `init`.
    pub has_const_variables: bool,
    /// The root has ephemeral variables or encrypts with one, and a saved plan supplies neither.
    pub apply_needs_variables: bool,
    /// For `-backend-config`: `KEY=VALUE` or a file.
    pub backend_config: Vec<String>,
    /// Files that a plan writes and its apply reads, such as the output of `archive_file`.
    pub built_files: Vec<String>,
    pub ambient: Ambient,
}

/// What Terraform gets from the job's surroundings rather than from its command line. It differs
/// with the platform.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ambient {
    /// The environment variables that steer Terraform, as far as their values are known.
    pub variables: BTreeMap<String, Pattern>,
    /// These three come from `TF_CLI_ARGS`, and are weaker than the job's own arguments. The last
    /// two also have the secrets that were withheld, which CI is taken to supply.
    pub var_files: Vec<String>,
    pub vars: Vec<(String, String)>,
    pub backend_config: Vec<String>,
    /// The version that the configured image is named for.
    pub image_version: Option<Version>,
}

impl Binary {
    pub fn releases(self) -> Releases {
        match self {
            Binary::Terraform => version::TERRAFORM,
            Binary::Tofu => version::OPENTOFU,
        }
    }
}

impl RunSettings {
    /// Neighbouring roots are mostly run alike, and then keep one value between them.
    pub fn shared(self) -> Arc<RunSettings> {
        thread_local! {
            static LAST: RefCell<Arc<RunSettings>> = RefCell::default();
        }
        LAST.with_borrow_mut(|last| {
            if **last != self {
                *last = Arc::new(self);
            }
            last.clone()
        })
    }

    /// The root's own `version`, or else `execution.version`.
    pub fn configured_version<'a>(&'a self, config: &'a Config) -> Option<&'a str> {
        self.version.as_deref().or(config.execution.version.as_deref())
    }

    /// The version of the configured image, else the configured one, else the default if the root
    /// accepts that, else one that it accepts.
    pub fn version_to_run(&self, binary: Binary, config: &Config) -> Version {
        let releases = binary.releases();
        (self.ambient.image_version.clone())
            .or_else(|| releases.named(self.configured_version(config)?))
            .or_else(|| releases.fitting(self.required_version.as_ref()?))
            .unwrap_or_else(|| releases.default())
    }

    /// The workspace that Terraform will be in, if anything names one.
    pub fn workspace_name(&self) -> Option<Pattern> {
        let inherited = || self.ambient.variable("TF_WORKSPACE").cloned();
        self.workspace.as_deref().map(Pattern::text).or_else(inherited)
    }

    /// Every var file that Terraform is given, weakest first.
    pub fn all_var_files(&self) -> impl Iterator<Item = &String> {
        self.ambient.var_files.iter().chain(&self.var_files)
    }

    /// Every `-backend-config` that Terraform is given, weakest first.
    pub fn all_backend_config(&self) -> impl Iterator<Item = &String> {
        self.ambient.backend_config.iter().chain(&self.backend_config)
    }
}

impl Ambient {
    /// To Terraform and its backends, an empty variable is one that is not set.
    pub fn variable(&self, name: &str) -> Option<&Pattern> {
        self.variables.get(name).filter(|value| value.as_text() != Some(""))
    }
}
