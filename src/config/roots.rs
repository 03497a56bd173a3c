//! The `roots:` rules: what a wrapper would pass to Terraform, and a root's deployments.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::section::section;
use super::written::{Names, Texts, Var, Variables};
use super::{GlobList, Source};

section! {
    /// Paths are relative to the root. Every value but `match` may hold `{nearest}`, `{repo}`,
    /// `{path}`, `{name}`, `{deployment}` and the names of segments.
    #[schemars(extend("required" = ["match"]))]
    pub struct RootRule {
        /// A glob over the paths of the roots that the rule is for, or a list of globs. In a list,
        /// `!` in front makes an exception.
        #[serde(rename = "match")]
        pub paths: GlobList,
        /// The Terraform workspace.
        pub workspace: Option<String>,
        /// The version of Terraform or OpenTofu, such as 1.9.8.
        pub version: Option<String>,
        /// Environment variables of its jobs. They win over `execution.env`.
        pub env: IndexMap<String, String> as Variables,
        /// Files for `-var-file`. Later ones win.
        pub var_files: Vec<String> as Texts,
        /// Values for `-var`. Lists and maps are passed as JSON.
        #[schemars(with = "IndexMap<String, serde_json::Value>")]
        pub vars: IndexMap<String, String> as Names<Var>,
        /// Values for `-backend-config`: each is `KEY=VALUE` or a file.
        pub backend_config: Vec<String> as Texts,
        /// Globs over more files whose changes select the root.
        pub watch: Vec<String> as Texts,
        /// The ways in which the root is deployed, by name. Each becomes a module `PATH@NAME`.
        pub deployments: BTreeMap<String, DeploymentRule> as Names<DeploymentRule>,
        /// A path with `{deployment}` in it: one deployment for each file found, which is given to
        /// Terraform as a var file or, if it is named like one, a backend file. Or a JSON or YAML file
        /// that lists the names, such as `envs.json#environments.name`.
        pub deployments_from: Option<String>,
    }
}

section! {
    /// What one deployment is given besides the settings of its rule.
    pub struct DeploymentRule {
        /// The Terraform workspace.
        pub workspace: Option<String>,
        /// The version of Terraform or OpenTofu, such as 1.9.8.
        pub version: Option<String>,
        /// Environment variables of its jobs. They win over `execution.env`.
        pub env: IndexMap<String, String> as Variables,
        /// Files for `-var-file`. Later ones win.
        pub var_files: Vec<String> as Texts,
        /// Values for `-var`. Lists and maps are passed as JSON.
        #[schemars(with = "IndexMap<String, serde_json::Value>")]
        pub vars: IndexMap<String, String> as Names<Var>,
        /// Values for `-backend-config`: each is `KEY=VALUE` or a file.
        pub backend_config: Vec<String> as Texts,
        /// Globs over more files whose changes select the deployment.
        pub watch: Vec<String> as Texts,
    }
}

/// For a `deployments_from` that names a JSON or YAML file: the file, and the keys after `#`.
pub fn names_file(written: &str) -> Option<(&str, &str)> {
    let (file, keys) = written.rsplit_once('#').unwrap_or((written, ""));
    let is_data = [".json", ".yaml", ".yml"].iter().any(|ending| file.ends_with(ending));
    (is_data && !file.contains("{deployment}")).then_some((file, keys))
}

/// The name becomes part of an id and of file names, so it holds no `/`, `@` or glob character.
pub fn is_deployment_name(name: &str) -> bool {
    let allowed = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
    !name.is_empty() && !name.starts_with('.') && name.chars().all(allowed)
}

impl RootRule {
    /// The settings that the rule gives to every deployment. Their places are left out, since
    /// those name all deployments and would be copied for each.
    pub fn shared(&self) -> DeploymentRule {
        DeploymentRule {
            workspace: self.workspace.clone(),
            version: self.version.clone(),
            env: self.env.clone(),
            var_files: self.var_files.clone(),
            vars: self.vars.clone(),
            backend_config: self.backend_config.clone(),
            watch: self.watch.clone(),
            source: Source::default(),
        }
    }
}
