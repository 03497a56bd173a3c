//! Which jobs there are, and which must wait for which.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rayon::prelude::*;

use super::{PLANS, PipelineError, promotion, slug, terragrunt};
use crate::analysis::{Analysis, Unit};
use crate::changes::applied::Tracking;
use crate::changes::{Deleted, Purpose, Selection};
use crate::graph::{Graph, UnitId};
use crate::unit::terragrunt::Restriction;
use crate::version::Version;
use crate::workspace::on_worker_threads;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Plans only. No state changes, so none waits for another.
    Plan,
    /// Each root is planned after its producers are applied.
    Apply,
    /// Plans only, and each fails if it finds a change.
    Drift,
    /// Each root is destroyed after its consumers.
    Destroy,
}

impl Mode {
    pub fn applies(self) -> bool {
        matches!(self, Mode::Apply | Mode::Destroy)
    }

    pub fn purpose(self) -> Purpose {
        if self.applies() { Purpose::Apply } else { Purpose::Plan }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plan,
    Apply,
}

/// Why a unit gets no apply even where the others do.
pub fn why_plan_only(unit: &Unit, in_ci: bool) -> Option<&'static str> {
    if let Some(restriction) = unit.restriction() {
        Some(match restriction {
            Restriction::SwitchedOff => "execution.terragrunt is off",
            Restriction::Excluded | Restriction::PlanOnly => "its Terragrunt files rule that out",
        })
    } else if in_ci && unit.loses_state_in_ci {
        Some("a CI job would lose its state")
    } else if unit.settings.lacks_workspace {
        Some("it is given no workspace")
    } else {
        None
    }
}

/// An index into [`JobGraph::jobs`].
pub type JobId = usize;

#[derive(Clone, Debug)]
pub struct Job<'a> {
    pub kind: Kind,
    pub unit: &'a Unit,
    pub slug: String,
    /// The version of Terraform or OpenTofu, which the job's commands must suit.
    pub version: Version,
    /// Earlier jobs that must succeed first, none implied by another. An apply needs only its plan.
    pub needs: Vec<JobId>,
    /// Why the root is validated instead of planned.
    pub deferred: Option<&'a str>,
    /// For a root that the change deletes: the commit to destroy it from.
    pub deleted_since: Option<&'a str>,
    /// What guards and records the root's apply, if it gets one and records are kept.
    pub tracking: Option<&'a Tracking>,
    /// The folders of the Terragrunt stacks to generate first.
    pub stacks: BTreeSet<&'a str>,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub mode: Mode,
    pub selection: &'a Selection,
    /// Jobs start from a fresh checkout, so a root whose state would be lost is not applied.
    pub in_ci: bool,
}

pub struct JobGraph<'a> {
    pub analysis: &'a Analysis,
    pub mode: Mode,
    pub in_ci: bool,
    /// By level and then id. An apply comes right after its plan.
    pub jobs: Vec<Job<'a>>,
    /// Where the jobs cannot keep to the dependencies or to `promotion`.
    order_warnings: Vec<String>,
}

impl Job<'_> {
    pub fn name(&self) -> String {
        let prefix = if self.deleted_since.is_some() { "destroy-" } else { "" };
        let kind = if self.kind == Kind::Plan { "plan-" } else { "apply-" };
        [prefix, kind, &self.slug].concat()
    }

    /// Relative to the analysed folder.
    pub fn plan_folder(&self) -> String {
        format!("{PLANS}/{}", self.slug)
    }
}

impl<'a> JobGraph<'a> {
    pub fn new(analysis: &'a Analysis, request: Request<'a>) -> Result<Self, PipelineError> {
        let Request { mode, selection: Selection { chosen, changes, tracking, .. }, in_ci } =
            request;
        let mut graph =
            JobGraph { analysis, mode, in_ci, jobs: Vec::new(), order_warnings: Vec::new() };
        let units = &analysis.units;
        let applied: Vec<bool> =
            units.iter().zip(chosen).map(|(unit, &chosen)| chosen && graph.applies(unit)).collect();
        let order = &match mode {
            Mode::Destroy => {
                refuse_protected(analysis, chosen)?;
                graph.order_warnings = spared_readers(analysis, chosen);
                Cow::Owned(analysis.order.reversed())
            }
            Mode::Apply if !analysis.config.promotion.is_empty() => {
                let promoted = promotion::promote(analysis, chosen);
                graph.order_warnings = promoted.warnings;
                Cow::Owned(promoted.order)
            }
            _ => Cow::Borrowed(&analysis.order),
        };
        // Made from all units, so that a root's lock has one name whatever is selected.
        let slugs = || slug::slugs(&units.iter().map(|unit| unit.id.as_str()).collect::<Vec<_>>());
        let version = |at: usize| chosen[at].then(|| graph.version_for(&units[at]));
        let versions = || (0..units.len()).into_par_iter().map(version).collect::<Vec<_>>();
        let (waits, (mut slugs, versions)) = on_worker_threads(|| {
            rayon::join(|| nearest_applied(order, chosen, &applied), || (slugs(), versions()))
        });

        let levels = order.levels();
        let mut sorted: Vec<(UnitId, Version)> =
            versions.into_iter().enumerate().filter_map(|(at, it)| Some((at, it?))).collect();
        sorted.sort_by_key(|&(at, _)| (levels[at], !applied[at]));
        let mut stacks = terragrunt::stacks_needed(analysis);
        let mut apply_of: Vec<Option<JobId>> = vec![None; units.len()];
        graph.jobs.reserve_exact(2 * sorted.len());
        for (at, version) in sorted {
            let needs = waits[at].iter().map(|&other| {
                apply_of[other].ok_or_else(|| no_order(&units[at].id, &units[other].id))
            });
            apply_of[at] = graph.add_root(Job {
                kind: Kind::Plan,
                unit: &units[at],
                slug: std::mem::take(&mut slugs[at]),
                version,
                needs: needs.collect::<Result<_, _>>()?,
                // Where producers are applied first, nothing is deferred.
                deferred: changes.deferred.get(&at).filter(|_| !mode.applies()).map(String::as_str),
                deleted_since: None,
                tracking: tracking.get(&at).filter(|_| applied[at]),
                stacks: stacks.get_mut(at).map(std::mem::take).unwrap_or_default(),
            });
        }
        Ok(graph)
    }

    /// Adds jobs that destroy deleted roots, one after another in the order given. They come after
    /// every apply, since a former consumer may use the resources until it is applied. Spared roots
    /// are left alone.
    pub fn destroy_deleted(&mut self, selection: &'a Selection) -> Result<(), PipelineError> {
        let all = selection.changes.deleted.iter().enumerate();
        let (positions, deleted): (Vec<usize>, Vec<&Deleted>) =
            all.filter(|(_, root)| root.spared.is_none()).unzip();
        if let Some(Deleted { unit, readers, .. }) = deleted.iter().find(|d| !d.readers.is_empty())
        {
            return Err(PipelineError(format!(
                "the deleted root {} cannot be destroyed: {} still read(s) its state. Remove those \
                 reads first",
                unit.id,
                readers.join(", ")
            )));
        }
        let living = self.analysis.units.iter();
        let ids: Vec<&str> =
            deleted.iter().map(|root| &root.unit).chain(living).map(|n| n.id.as_str()).collect();
        let mut needs = self.last_applies();
        for ((root, at), slug) in deleted.iter().zip(positions).zip(slug::slugs(&ids)) {
            let apply = self.add_root(Job {
                kind: Kind::Plan,
                unit: &root.unit,
                slug,
                version: self.version_for(&root.unit),
                needs: needs.clone(),
                deferred: None,
                deleted_since: Some(&root.commit),
                tracking: selection
                    .tracking_of_deleted
                    .get(at)
                    .filter(|_| self.applies(&root.unit)),
                stacks: terragrunt::own_stack(&root.unit).into_iter().collect(),
            });
            needs = apply.map_or(needs, |apply| vec![apply]);
        }
        Ok(())
    }

    /// Each root's plan job, followed by its apply job if it has one.
    pub fn roots(&self) -> impl Iterator<Item = &[Job<'a>]> {
        self.jobs.chunk_by(|_, next| next.kind == Kind::Apply)
    }

    /// Names the roots that get less than was asked for.
    pub fn warnings(&self) -> Vec<String> {
        let plans = self.roots().filter_map(|root| root.first());
        let deferred = plans.filter_map(|plan| Some((&plan.unit.id, plan.deferred?)));
        deferred
            .map(|(id, reason)| format!("{id} is validated and its plan deferred: {reason}"))
            .chain(self.order_warnings.iter().cloned())
            .collect()
    }

    pub(super) fn applies(&self, unit: &Unit) -> bool {
        self.mode.applies() && why_plan_only(unit, self.in_ci).is_none()
    }

    fn version_for(&self, unit: &Unit) -> Version {
        unit.settings.version_to_run(self.analysis.binary, &self.analysis.config)
    }

    /// Returns the apply job, if the root gets one.
    fn add_root(&mut self, plan: Job<'a>) -> Option<JobId> {
        let at = self.jobs.len();
        let apply = self.applies(plan.unit);
        let apply = apply.then(|| Job { kind: Kind::Apply, needs: vec![at], ..plan.clone() });
        self.jobs.push(plan);
        self.jobs.push(apply?);
        Some(at + 1)
    }

    /// The applies that no other apply waits for.
    fn last_applies(&self) -> Vec<JobId> {
        let applies = || self.jobs.iter().enumerate().filter(|(_, job)| job.kind == Kind::Apply);
        let plans = applies().flat_map(|(_, apply)| &apply.needs);
        let awaited: BTreeSet<_> = plans.flat_map(|&plan| &self.jobs[plan].needs).collect();
        applies().map(|(at, _)| at).filter(|at| !awaited.contains(at)).collect()
    }
}

/// For each chosen unit, the applied units that it must wait for, none implied by another.
fn nearest_applied(order: &Graph, chosen: &[bool], applied: &[bool]) -> Vec<Vec<UnitId>> {
    let size = order.size();
    if !applied.contains(&true) {
        return vec![Vec::new(); size];
    }
    // A root that is only planned waits for others but holds up nobody. A twin that nothing
    // depends on stands in for it, so that order passes through the root itself.
    let planned: Vec<UnitId> = (0..size).filter(|&at| chosen[at] && !applied[at]).collect();
    let twins = planned.iter().enumerate().map(|(index, &at)| (size + index, at));
    let mut kept = applied.to_vec();
    kept.resize(size + planned.len(), true);
    let reduced = match planned.is_empty() {
        true => order.reduced_to(&kept),
        false => Graph::new(kept.len(), order.edges().chain(twins.clone())).reduced_to(&kept),
    };
    let mut waits: Vec<_> = (0..size).map(|at| reduced.dependencies(at).to_vec()).collect();
    twins.for_each(|(twin, at)| waits[at] = reduced.dependencies(twin).to_vec());
    waits
}

/// Terragrunt guards only its `destroy`, and would let a saved plan do the same.
fn refuse_protected(analysis: &Analysis, doomed: &[bool]) -> Result<(), PipelineError> {
    match analysis.units.iter().zip(doomed).find(|(unit, doomed)| **doomed && unit.is_protected()) {
        Some((unit, _)) => Err(PipelineError(format!(
            "{} may not be destroyed: its `prevent_destroy` or `exclude` says so. Change that, or \
             leave it out with -x",
            unit.id
        ))),
        None => Ok(()),
    }
}

fn spared_readers(analysis: &Analysis, doomed: &[bool]) -> Vec<String> {
    let edges = analysis.edges.iter().filter(|edge| doomed[edge.to] && !doomed[edge.from]);
    let warnings = edges.map(|edge| {
        let (reader, producer) = (analysis.id(edge.from), analysis.id(edge.to));
        format!("{reader} depends on {producer}, and is not destroyed with it")
    });
    warnings.collect()
}

fn no_order(one: &str, other: &str) -> PipelineError {
    PipelineError(format!(
        "{one} and {other} depend on each other, so neither can be applied first. Waive a read of \
         the cycle with `dependencies.ignore`, or select only one of them"
    ))
}
