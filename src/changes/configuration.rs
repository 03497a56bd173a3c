//! Which roots a change to terraci.yaml affects: those whose settings it changes.

use std::sync::Arc;

use super::diff::Diff;
use super::reason::{Reason, Reasons};
use crate::analysis::{Analysis, Unit};
use crate::config::{self, Config, ConfigError, Github, Gitlab, RootMatch};
use crate::syntax::MAX_FILE_BYTES;

/// The names under which the configuration is, or may have been.
fn names(analysis: &Analysis) -> Vec<String> {
    match analysis.workspace.project.config_file() {
        Some(file) if !config::FILE_NAMES.contains(&file.as_str()) => vec![file],
        _ => config::FILE_NAMES.map(String::from).to_vec(),
    }
}

/// Those names, and every path that a link among them leads through.
pub fn files(analysis: &Analysis) -> Vec<String> {
    let mut files = Vec::new();
    for name in names(analysis) {
        let _ =
            analysis.repository().resolve_noting(&name, &mut |passed| files.push(passed.into()));
        files.push(name);
    }
    files
}

/// `None` if it has not changed.
pub fn at_base(analysis: &Analysis, diff: &Diff) -> Option<Result<Config, ConfigError>> {
    if !files(analysis).iter().any(|file| diff.overlay.contains_key(file)) {
        return None;
    }
    let repository = analysis.repository().with(diff.overlay.clone());
    let read = |name: String| Some((repository.read(&name, MAX_FILE_BYTES).ok()?, name));
    Some(match names(analysis).into_iter().find_map(read) {
        Some((bytes, name)) => config::parse(&bytes, &name),
        None => Ok(Config::default()),
    })
}

/// `is_unreadable` says that the base's own configuration could not be loaded.
pub fn add_reasons(
    analysis: &Analysis,
    before: &Analysis,
    is_unreadable: bool,
    reasons: &mut Reasons,
) {
    for (at, reason) in reasons.iter_mut().enumerate().filter(|(_, reason)| reason.is_none()) {
        let unit = &analysis.units[at];
        *reason = match before.counterpart(analysis, at).map(|old| &before.units[old]) {
            _ if is_unreadable => Some(Reason::UnreadableConfiguration),
            None => Some(Reason::New),
            // Neither the configuration nor anything else that went into this unit has changed.
            Some(old) if Arc::ptr_eq(old, unit) => None,
            Some(old) if !old.selected && unit.selected => Some(Reason::NoLongerLeftOut),
            Some(old) if old.settings != unit.settings => Some(Reason::RunSettings),
            Some(old) if job_settings(before, old) != job_settings(analysis, unit) => {
                Some(Reason::JobSettings)
            }
            Some(_) => None,
        };
    }
}

/// Everything in the configuration that bears on what a root's jobs do.
pub fn job_settings(analysis: &Analysis, unit: &Unit) -> impl PartialEq + std::fmt::Debug {
    let config = &analysis.config;
    let applies =
        |roots: &Option<RootMatch>| roots.as_ref().is_none_or(|roots| unit.is_matched_by(roots));
    let mut gitlab = config.extensions.gitlab.clone().unwrap_or_default();
    gitlab.overwrites.retain(|job| applies(&job.roots));
    gitlab.overwrites.iter_mut().for_each(|job| job.roots = None);
    let mut github = config.extensions.github.clone().unwrap_or_default();
    github.overwrites.retain(|job| applies(&job.roots));
    github.overwrites.iter_mut().for_each(|job| job.roots = None);
    let (usual_gitlab, usual_github) = (Gitlab::default(), Github::default());
    (
        (
            analysis.binary,
            unit.settings.configured_version(config).map(String::from),
            config.execution.init_enabled,
            config.execution.env.clone(),
            config.steps.clone(),
        ),
        (unit.segments.clone(), unit.loses_state_in_ci, config.execution.plan_only),
        Gitlab { limits: usual_gitlab.limits, stages_prefix: usual_gitlab.stages_prefix, ..gitlab },
        Github {
            drift_schedule: usual_github.drift_schedule,
            actions: usual_github.actions,
            retention_days: usual_github.retention_days,
            ..github
        },
    )
}
