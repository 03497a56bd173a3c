//! The checks, a file for each subject. Each is a function from the workspace and its model to
//! findings.

mod cycles;
mod declared;
mod files;
mod forbidden;
mod ids;
mod jobs;
mod lookups;
mod outputs;
mod reads;
mod severity;
mod states;
mod terragrunt;

use rayon::prelude::*;

pub use cycles::cycles_through;

use crate::config::CheckLevel;
use crate::diagnostic::{Code, Diagnostic};
use crate::link::Model;
use crate::workspace::{Workspace, on_worker_threads};

/// How much is checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Depth {
    /// For a commit of which only the model is wanted.
    Nothing,
    /// As `Graph`, for a command that shows no notes. Those on lookups are many, and are left out.
    Warnings,
    /// What the summaries show, and whatever `checks:` makes an error.
    Graph,
    /// Also what takes parsing every block, as `validate` does.
    Everything,
}

type Check = fn(&Workspace, &Model) -> Vec<Diagnostic>;

/// These need only the summaries.
const CHECKS: &[Check] = &[
    declared::unknown_dependencies,
    files::faults,
    files::unreadable_folders,
    files::skipped_folders,
    files::ignored_tofu_files,
    cycles::cycles,
    forbidden::forbidden,
    states::duplicates,
    states::without_backend,
    jobs::unsupported_versions,
    jobs::remote_runs,
    jobs::incomplete_backends,
    reads::unsettled,
    outputs::unsettled,
    terragrunt::dependencies,
    terragrunt::folders,
    terragrunt::switched_off,
];

/// These parse more of the files. Each comes with the code that it reports.
const COSTLY_CHECKS: &[(Code, Check)] = &[
    (Code::MissingOutput, outputs::missing),
    (Code::MissingOutput, terragrunt::missing_outputs),
    (Code::UnusedRead, outputs::unused_reads),
    (Code::UnsetVariable, jobs::unset_variables),
];

/// The findings, most serious first, with `checks:` and the selection applied.
pub fn run(workspace: &Workspace, model: &Model, depth: Depth) -> Vec<Diagnostic> {
    if depth == Depth::Nothing {
        return Vec::new();
    }
    let (options, mut checks) = (&workspace.project.options, CHECKS.to_vec());
    // A command that shows no notes still needs those that `checks:` raises.
    let is_raised =
        matches!(options.level(Code::Lookup), Some(CheckLevel::Error | CheckLevel::Warning));
    if depth != Depth::Warnings || is_raised {
        checks.push(lookups::unsettled);
    }
    if depth == Depth::Everything {
        checks.push(files::syntax);
    }
    for &(code, check) in COSTLY_CHECKS {
        match options.level(code) {
            Some(CheckLevel::Off) => {}
            Some(CheckLevel::Error) => checks.push(check),
            _ if depth == Depth::Everything => checks.push(check),
            _ => {}
        }
    }
    let findings = on_worker_threads(|| {
        checks.par_iter().with_max_len(1).flat_map_iter(|check| check(workspace, model)).collect()
    });
    severity::settle(options, model, findings)
}
