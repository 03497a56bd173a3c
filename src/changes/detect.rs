//! What has changed since a commit, and which units that affects.

use std::collections::{BTreeMap, BTreeSet};

use super::diff::Diff;
use super::history::{self, Deleted, EdgeChanges, MovedState};
use super::owners::Owners;
use super::reason::{Reason, Reasons};
use super::{base, configuration, diff, lookups, outputs};
use crate::analysis::{Analysis, Depth};
use crate::files::path;
use crate::graph::UnitId;
use crate::workspace::on_worker_threads;

#[derive(Debug, Default)]
pub struct Changes {
    /// The commit that was compared with. `None` if that was the records, or if there was none
    /// and everything is affected.
    pub base: Option<String>,
    /// Selected units only, in execution order, each with its reason.
    pub affected: Vec<(UnitId, Reason)>,
    /// Affected units that cannot be planned before a producer is applied, because they read a
    /// root or an output, or look up an object, that this change adds. Each has its reason.
    pub deferred: BTreeMap<UnitId, String>,
    /// Consumers before their producers, which is the order to destroy them in.
    pub deleted: Vec<Deleted>,
    pub moved: Vec<MovedState>,
    pub edges: EdgeChanges,
    /// A sentence for each read of an output that the change removes.
    pub removed_outputs: BTreeSet<String>,
    /// What the user should know about this selection.
    pub warnings: Vec<String>,
}

/// The repository as it was at a commit.
pub struct Earlier {
    pub analysis: Analysis,
    pub diff: Diff,
    /// Its terraci.yaml cannot be read, so today's stands in for it.
    pub has_unreadable_configuration: bool,
}

/// Applies a commit's files as an overlay. `None` if none differs.
pub fn at_commit(
    analysis: &Analysis,
    commit: &str,
    depth: Depth,
) -> Result<Option<Earlier>, String> {
    let diff = diff::since(analysis.repository(), commit)
        .map_err(|error| format!("cannot compare with {commit}: {error}"))?;
    if diff.files.is_empty() {
        return Ok(None);
    }
    let config = configuration::at_base(analysis, &diff);
    let has_unreadable_configuration = matches!(config, Some(Err(_)));
    let options = config.and_then(Result::ok).map(|config| {
        let mut options = analysis.options().with_config(config);
        // A filter on a segment that the base did not have yet must not hide all of the base.
        if options.unknown_filter().is_some() {
            options.filters.clear();
        }
        options
    });
    let analysis = Analysis::of(analysis.workspace.apply(diff.overlay.clone(), options), depth);
    Ok(Some(Earlier { analysis, diff, has_unreadable_configuration }))
}

/// The error is the whole message.
pub fn changes_since(
    analysis: &Analysis,
    base: &str,
    with_dependents: bool,
) -> Result<Changes, String> {
    let mut changes = Changes { base: Some(base.into()), ..Changes::default() };
    if base::is_in_ci()
        && analysis.repository().git_top().is_some_and(|top| base::is_head(top, base))
    {
        changes
            .warnings
            .push("the base is the very commit being run, so nothing has changed".into());
    }
    let (earlier, today) = on_worker_threads(|| {
        rayon::join(|| at_commit(analysis, base, Depth::Nothing), || Owners::by_inputs(analysis))
    });
    let Some(earlier) = earlier? else { return Ok(changes) };
    let before = &earlier.analysis;

    let owners = today.completed(Some(before));
    let (mut reasons, example) = owners.reasons(&earlier.diff);
    configuration::add_reasons(
        analysis,
        before,
        earlier.has_unreadable_configuration,
        &mut reasons,
    );
    changes.deleted = history::deleted(analysis, before, base);
    changes.removed_outputs = outputs::removed(analysis, before);
    for gone in &mut changes.deleted {
        // The base commit alone does not hold the files that a destroy job would need.
        if let Some(submodule) =
            earlier.diff.submodules.iter().find(|at| path::is_within(&gone.unit.path, at))
        {
            gone.spared.get_or_insert_with(|| format!("it lay in the submodule {submodule}"));
        }
    }
    for submodule in &earlier.diff.unseen {
        changes.warnings.push(format!(
            "the submodule {submodule} changed, but is not checked out or lacks its earlier commit, \
             so roots that it adds, changes or deletes may be missed; run `git submodule update --init`, \
             or set GIT_SUBMODULE_STRATEGY on GitLab or `submodules` on GitHub"
        ));
    }
    changes.moved = history::moved_states(analysis, before);
    changes.edges = on_worker_threads(|| history::edge_changes(analysis, before));
    changes.warnings.extend(changes.moved.iter().flat_map(|moved| moved.warnings(analysis)));
    changes.warnings.extend(changes.deleted.iter().map(Deleted::warning));
    changes.warnings.extend(add_dependents(analysis, with_dependents, &mut reasons));
    changes.warnings.extend(owners.warnings(example, &reasons));
    changes.affected = in_execution_order(analysis, reasons);
    changes.warnings.extend(lookups::orphaned(analysis, before));
    let affected = || changes.affected.iter().map(|(unit, _)| *unit);
    changes.deferred = lookups::deferred(analysis, before, &changes.deleted, affected());
    changes.deferred.extend(history::deferred(analysis, before, &changes.deleted, affected()));
    Ok(changes)
}

/// What is affected when there is no base, for the reason given.
pub fn everything(analysis: &Analysis, why: &str) -> Changes {
    Changes {
        affected: in_execution_order(analysis, vec![Some(Reason::NoBase); analysis.units.len()]),
        warnings: vec![format!("every root is selected: {why}")],
        ..Changes::default()
    }
}

/// Returns a warning if that leaves any dependent out.
pub fn add_dependents(analysis: &Analysis, wanted: bool, reasons: &mut Reasons) -> Option<String> {
    let changed = (0..reasons.len()).filter(|&unit| reasons[unit].is_some());
    let mut left_out = Vec::new();
    for (unit, through) in analysis.reach().downstream_through(changed).into_iter().enumerate() {
        let Some(through) = through.filter(|&through| through != unit) else { continue };
        let (dependent, dependency) = (&analysis.units[unit], &analysis.units[through]);
        if wanted {
            reasons[unit] = Some(Reason::DependsOn(dependency.id.clone()));
        }
        if dependency.selected && !(wanted && dependent.selected) {
            left_out.push(dependent.id.as_str());
        }
    }
    (!left_out.is_empty()).then(|| {
        format!(
            "these roots depend on a change but are not selected, so they keep its old outputs: {}",
            left_out.join(", ")
        )
    })
}

pub fn in_execution_order(analysis: &Analysis, reasons: Reasons) -> Vec<(UnitId, Reason)> {
    let selected =
        reasons.into_iter().enumerate().filter(|(unit, _)| analysis.units[*unit].selected);
    let mut affected: Vec<(UnitId, Reason)> =
        selected.filter_map(|(unit, reason)| Some((unit, reason?))).collect();
    let levels = analysis.order.levels();
    affected.sort_by_key(|(unit, _)| levels[*unit]);
    affected
}
