//! The one selection that every command and the API use.

use std::collections::BTreeMap;

use super::applied::{Tracking, Wanted};
use super::base;
use super::detect::{Changes, changes_since, everything};
use crate::analysis::{Analysis, AnalysisError, Keep};
use crate::config::{Config, Glob, Since};
use crate::graph::UnitId;

#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    pub purpose: Purpose,
    pub scope: Scope,
    /// Ids, paths or globs. If there are any, only the units that they name are chosen.
    pub named: &'a [String],
    pub comparison: Comparison<'a>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Purpose {
    /// The units are only listed or drawn.
    #[default]
    Report,
    /// Nothing will be applied, so on a branch all that it changes counts, not only its last push.
    Plan,
    Apply,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Scope {
    /// Every unit that passes `include`, `exclude` and the filters.
    #[default]
    All,
    /// The same, and the work tree is compared with a base to find what is deferred or deleted.
    AllCompared,
    /// Only those of them that differ from the base, and their dependents.
    Changed,
}

/// How to compare with a base.
#[derive(Clone, Copy, Debug, Default)]
pub struct Comparison<'a> {
    pub base_ref: Option<&'a str>,
    pub all_if_no_base: bool,
    pub no_dependents: bool,
}

#[derive(Default)]
pub struct Selection {
    /// For each unit, whether the command acts on it.
    pub chosen: Vec<bool>,
    /// Empty if nothing was compared.
    pub changes: Changes,
    /// For each chosen unit, if the command applies and records are kept.
    pub tracking: BTreeMap<UnitId, Tracking>,
    /// The same for each of `changes.deleted`.
    pub tracking_of_deleted: Vec<Tracking>,
    /// What the user should know, and need not act on.
    pub notes: Vec<String>,
}

impl Request<'_> {
    /// Whether the work tree is compared with a base. In CI, plans always are if there is one, so
    /// that those which cannot succeed yet are deferred.
    fn compares(&self) -> bool {
        self.scope != Scope::All || (self.purpose == Purpose::Plan && base::is_named_by_ci())
    }

    /// The least that an analysis should keep to answer this request quickly.
    pub fn keep(&self, config: &Config) -> Keep {
        if self.compares() || self.keeps_records(config) { Keep::Inputs } else { Keep::Summary }
    }

    fn keeps_records(&self, config: &Config) -> bool {
        self.purpose == Purpose::Apply && config.changes.since == Since::Applied
    }
}

pub fn select(analysis: &Analysis, request: &Request) -> Result<Selection, AnalysisError> {
    let mut chosen = named(analysis, request.named)?;
    if request.purpose != Purpose::Report && !analysis.units.is_empty() && !chosen.contains(&true) {
        return Err(AnalysisError::Failed(
            "no root passes `include`, `exclude` and the filters. `terraci graph -F list` without \
             them shows the ids"
                .into(),
        ));
    }
    let mut notes = Vec::new();
    if request.purpose != Purpose::Report {
        notes.extend(leave_out_units_without_jobs(analysis, &mut chosen)?);
    }
    let wanted = request.keeps_records(&analysis.config).then(|| Wanted::new(analysis));
    let compared = compare(analysis, request, wanted.as_ref());
    // Deleting the last root is a change like any other.
    if !compared.as_ref().is_ok_and(|changes| !changes.deleted.is_empty()) {
        analysis.require_roots()?;
    }
    let mut changes = match compared {
        Ok(changes) => changes,
        Err(why) if request.scope == Scope::All => {
            Changes { warnings: vec![format!("no plan is deferred: {why}")], ..Changes::default() }
        }
        Err(why) => return Err(AnalysisError::Failed(why)),
    };
    if request.scope == Scope::Changed {
        let named = std::mem::replace(&mut chosen, vec![false; analysis.units.len()]);
        for &(unit, _) in &changes.affected {
            chosen[unit] = named[unit];
        }
    }
    refuse_removed_outputs(analysis, request, &mut changes)?;
    let (mut tracking, mut tracking_of_deleted) = Default::default();
    if let Some(wanted) = wanted {
        tracking = wanted.tracking(&chosen);
        let deleted = changes.deleted.iter();
        tracking_of_deleted =
            deleted.map(|root| Tracking::of_deleted(analysis, &root.unit)).collect();
    }
    Ok(Selection { chosen, changes, tracking, tracking_of_deleted, notes })
}

/// Returns a note if any is left out for want of `execution.terragrunt`.
fn leave_out_units_without_jobs(
    analysis: &Analysis,
    chosen: &mut [bool],
) -> Result<Option<String>, AnalysisError> {
    let mut switched_off = 0;
    for (unit, chosen) in analysis.units.iter().zip(&mut *chosen) {
        if *chosen && unit.is_switched_off() {
            switched_off += 1;
        }
        *chosen &= unit.gets_jobs();
    }
    if switched_off == 0 {
        return Ok(None);
    }
    let remedy = "Set `execution.terragrunt: true` in terraci.yaml to give them jobs";
    if !chosen.contains(&true) {
        return Err(AnalysisError::Failed(format!("only Terragrunt units are selected. {remedy}")));
    }
    Ok(Some(format!("{switched_off} Terragrunt unit(s) are left out. {remedy}")))
}

/// A pipeline from before `changes.since: applied` must go on applying what it did, so there they
/// are only warnings.
fn refuse_removed_outputs(
    analysis: &Analysis,
    request: &Request,
    changes: &mut Changes,
) -> Result<(), AnalysisError> {
    let removed = Vec::from_iter(changes.removed_outputs.iter().cloned());
    if removed.is_empty()
        || analysis.config.changes.since != Since::Applied
        || request.scope != Scope::Changed
        || request.purpose == Purpose::Report
    {
        changes.warnings.extend(removed);
        return Ok(());
    }
    Err(AnalysisError::Failed(format!(
        "{}\nKeep the output until nothing reads it, or guard the read with try()",
        removed.join("\n")
    )))
}

/// The error is the whole message, with the remedy. A missing base never looks like "no changes".
fn compare(
    analysis: &Analysis,
    request: &Request,
    wanted: Option<&Wanted>,
) -> Result<Changes, String> {
    let Comparison { base_ref, all_if_no_base, no_dependents } = request.comparison;
    let found = match analysis.repository().git_top() {
        Some(top)
            if let Some(wanted) = wanted
                && base_ref.is_none() =>
        {
            return match request.scope {
                Scope::All => Ok(wanted.deleted(top)),
                _ => wanted.changes(top, !no_dependents),
            };
        }
        _ if !request.compares() => return Ok(Changes::default()),
        Some(top) => base::find(top, base_ref, request.purpose == Purpose::Plan),
        None => Err(format!("{} is not in a git repository", analysis.dir.display())),
    };
    match found {
        Ok(base) => changes_since(analysis, &base, !no_dependents),
        Err(why) if all_if_no_base => Ok(everything(analysis, &why)),
        Err(why) => {
            Err(format!("{why}. To select every root when there is no base, pass --all-if-no-base"))
        }
    }
}

/// All that a merge request changes, for a report that selects nothing.
pub fn under_review(analysis: &Analysis, base_ref: Option<&str>) -> Result<Changes, String> {
    let top = analysis.repository().git_top().ok_or("the code is not in a git repository")?;
    changes_since(analysis, &base::find(top, base_ref, true)?, true)
}

/// For each unit, whether it passes the filters and, if there are `names`, has one of them.
fn named(analysis: &Analysis, names: &[String]) -> Result<Vec<bool>, AnalysisError> {
    let units = &analysis.units;
    let mut named: Vec<bool> = units.iter().map(|unit| unit.selected && names.is_empty()).collect();
    for name in names {
        let found = analysis.units_named(name).or_else(|unknown| {
            let glob = Glob::new(name).map_err(AnalysisError::Usage)?;
            let found: Vec<UnitId> =
                (0..units.len()).filter(|&at| units[at].is_named_by(&glob)).collect();
            if found.is_empty() { Err(unknown) } else { Ok(found) }
        })?;
        if !found.iter().any(|&unit| units[unit].selected) {
            let message = format!("{name:?} is left out by exclude, include or a filter");
            return Err(AnalysisError::Usage(message));
        }
        for unit in found {
            named[unit] = units[unit].selected;
        }
    }
    Ok(named)
}
