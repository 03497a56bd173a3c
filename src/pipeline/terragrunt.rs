//! What the jobs of a Terragrunt unit do besides a root's: they generate stacks, and they make sure
//! that no plan with mock outputs is saved.

use std::collections::BTreeSet;

use super::{Job, JobGraph, Mode};
use crate::analysis::{Analysis, Unit};
use crate::config::Binary;
use crate::files::path;

pub const PROGRAM: &str = "terragrunt";
/// What stands between the program and Terraform's own arguments.
pub const RUN: [&str; 2] = ["run", "--"];
/// Tells Terragrunt which program to run, for the unit and for its dependencies.
pub const TF_PATH: &str = "TG_TF_PATH";
/// Without the second, Terragrunt turns the plan's JSON into lines of its log.
pub const SETTINGS: [(&str, &str); 2] =
    [("TG_NON_INTERACTIVE", "true"), ("TG_TF_FORWARD_STDOUT", "true")];
/// The CI variable that names the image, where the configuration names none. Each job adds the
/// version of Terraform or OpenTofu as the tag, as it does for the official images.
pub const IMAGE_VARIABLE: &str = "TERRACI_TERRAGRUNT_IMAGE";
/// Is set in a plan job that no apply follows, which may therefore show a plan with mocks.
pub const PREVIEW_VARIABLE: &str = "TERRACI_PREVIEW";

/// These two follow the path of a dependency.
pub const LACKS_OUTPUTS: &str =
    "lacks outputs, or they cannot be read, so mocks would stand in for them";
pub const MOCKS_REFUSED: &str = "Apply it first: a plan made with mocks is never applied";

/// A dependency whose outputs must be real before a plan is saved.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RequiredOutputs {
    /// From the unit's folder, with `./` in front.
    pub folder: String,
    /// With none, any one output will do.
    pub names: Vec<String>,
}

/// What `output -json` prints in front of each value. Hooks may print too, so the whole need not be
/// JSON.
pub const VALUE_START: &str = "    \"value\": ";

impl RequiredOutputs {
    /// The line with which `output -json` starts each of them.
    pub fn first_lines(&self) -> impl Iterator<Item = String> {
        self.names.iter().map(|name| format!("  {}: {{", serde_json::Value::from(name.as_str())))
    }

    pub fn are_in(&self, printed: &str) -> bool {
        printed.contains(VALUE_START)
            && self.first_lines().all(|first| printed.lines().any(|line| line == first))
    }
}

pub fn required_outputs(unit: &Unit) -> Vec<RequiredOutputs> {
    let guards = unit.terragrunt.iter().flat_map(|run| &run.guards);
    guards
        .map(|guard| RequiredOutputs {
            folder: format!("./{}", path::relative(&unit.path, &guard.path)),
            names: guard.outputs.iter().map(|name| name.to_string()).collect(),
        })
        .collect()
}

/// For each unit, the folders of the stacks that its jobs generate, or nothing if there is no stack.
/// Terragrunt reads the files of a unit's dependencies too, and of theirs.
pub fn stacks_needed(analysis: &Analysis) -> Vec<BTreeSet<&str>> {
    if analysis.units.iter().all(|unit| unit.stacks().is_empty()) {
        return Vec::new();
    }
    let (reach, mut needed) = (analysis.reach(), vec![BTreeSet::new(); analysis.units.len()]);
    for mut group in reach.groups().iter().cloned() {
        group.retain(|&unit| analysis.units[unit].terragrunt.is_some());
        let mut stacks = BTreeSet::new();
        for &unit in &group {
            stacks.extend(own_stack(&analysis.units[unit]));
            stacks.extend(reach.dependencies(unit).iter().flat_map(|&other| &needed[other]));
        }
        group.into_iter().for_each(|unit| needed[unit].clone_from(&stacks));
    }
    needed
}

pub fn image_advice(binary: Binary) -> String {
    let binary = binary.command();
    format!(
        "set the CI variable {IMAGE_VARIABLE} to an image with terragrunt, {binary} and git. Leave \
         out the tag: each job adds its version of {binary}"
    )
}

/// Generating the outermost stack also generates those inside it.
pub fn own_stack(unit: &Unit) -> Option<&str> {
    unit.stacks().first().map(String::as_str)
}

impl JobGraph<'_> {
    /// Whether the plan job could meet mocks, and need not fail for them while nothing is applied.
    pub(super) fn may_show_mocks(&self, job: &Job) -> bool {
        self.mode != Mode::Drift
            && job.unit.terragrunt.as_ref().is_some_and(|run| !run.guards.is_empty())
    }

    /// Says where the program has to come from, unless `has_image` holds for every unit's job.
    pub(super) fn image_warning(&self, has_image: impl Fn(&Job) -> bool) -> Option<String> {
        let mut jobs = self.jobs.iter().filter(|job| job.unit.terragrunt.is_some());
        jobs.any(|job| !has_image(job)).then(|| {
            format!(
                "Terragrunt's jobs have no image in terraci.yaml, so {}",
                image_advice(self.analysis.binary)
            )
        })
    }
}
