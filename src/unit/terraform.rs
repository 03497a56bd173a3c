//! Summarises a Terraform root, and traces its reads on request.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::assumptions::{Assumed, under_own_assumptions};
use super::needs::Need;
use super::options::Options;
use super::outputs::{Producers, Upstream};
use super::project::Project;
use super::root::{Root, backend_files_beside};
use super::state_writer::{WrittenState, written_state};
use super::summary::{Deployment, Summary, Unit};
use super::{job_needs, secrets};
use crate::config::{CheckLevel, Glob};
use crate::diagnostic::{Code, Place};
use crate::files::{Folder, Footprint, path};
use crate::instance::{Evaluation, Layer, Setup, Trace};
use crate::module::{CalledModules, ResolvedModule, kinds_of};
use crate::syntax::{Expr, File};
use crate::value::Value;

/// Fits what the rules give to what the root declares, so that the evaluator sees what a job passes.
pub fn fitted(
    project: &Project,
    folder: &Folder,
    module: &Arc<ResolvedModule>,
    mut deployment: Deployment,
) -> Deployment {
    let settings = Arc::make_mut(&mut deployment.settings);
    // Terraform refuses -var for a variable that is not declared.
    settings
        .vars
        .retain(|(name, _)| module.is_partial || module.variables().contains_key(name.as_str()));
    match &module.backend {
        None => settings.backend_config.clear(),
        // A `cloud` block takes no -backend-config.
        Some(backend) if backend.kind == "cloud" => {}
        Some(_) => {
            if let [only] = backend_files_beside(folder).collect::<Vec<_>>()[..]
                && !settings.all_backend_config().any(|item| item == only)
            {
                settings.backend_config.insert(0, only.into());
            }
        }
    }
    secrets::withhold(project, folder, module, &mut deployment);
    deployment
}

pub fn summarise(root: &Root, producers: Producers) -> Summary {
    let upstream = Upstream::new(root, producers);
    let outputs_of = &|read| upstream.outputs(read, None);
    let facts = root.evaluation(root.setup(outputs_of));
    let reads = |evaluation: &Evaluation| -> Vec<Need> {
        evaluation.reads().into_iter().map(|read| root.need(read)).collect()
    };
    let mut needs = reads(&facts);
    let mut assumed = under_own_assumptions(root, &facts, outputs_of, reads);
    assumed.extend(without_known(upstream.under_their_assumptions(reads), &needs));

    let mut problems = [&root.deployment.problems[..], &root.problems].concat();
    let state = written_state(root, &facts, &mut problems);
    let mut called = facts.finish();
    let settings = job_needs::added(root, &called, &mut problems).shared();
    let deployment = Deployment { settings, ..root.deployment.clone() };
    let unit = unit(root, &deployment, state);
    problems.append(&mut called.problems);
    for module in called.modules.iter().chain([&root.module]) {
        for (name, place) in &module.depends_on {
            needs.push(Need::on_unit(path::join(&module.path, name), place.clone()));
        }
    }
    for Assumed { assumption, result } in assumed {
        let assumption = Some(assumption);
        needs
            .extend(result.into_iter().map(|need| Need { assumption: assumption.clone(), ..need }));
    }
    needs.shrink_to_fit();
    let kinds = match root.project.options.config.dependencies.lookups {
        true => kinds_of(called.modules.iter().chain([&root.module]).map(|module| &**module)),
        false => Box::default(),
    };
    let first_file = root.module.files.first().map_or(unit.path.as_str(), |file| &file.path);
    let backend = root.module.backend.as_ref().map(|backend| backend.place.clone());
    Summary {
        deployment,
        place: backend.unwrap_or_else(|| Place::start_of(first_file)),
        unit: Arc::new(unit),
        needs,
        provides: Box::default(),
        kinds,
        evaluated_kinds: Box::default(),
        calls: called.modules.iter().map(|module| module.path.clone()).collect(),
        footprint: footprint(root, &called),
        terragrunt: None,
        uses_outputs: upstream.was_asked.get(),
        problems,
    }
}

/// For each of the root's `needs`, where the values of its settings come from.
pub fn traces(root: &Root, needs: &[Need], producers: Producers) -> Vec<Vec<Trace>> {
    let upstream = Upstream::new(root, producers);
    let outputs_of = &|read| upstream.outputs(read, None);
    let facts = root.evaluation(root.setup(outputs_of));
    // The assumptions go by what the reads use, and tracing would use more.
    facts.reads();
    let trace = |evaluation: &Evaluation| evaluation.traces();
    let mut assumed = under_own_assumptions(root, &facts, outputs_of, trace);
    assumed.extend(upstream.under_their_assumptions(trace));
    let assumed = assumed.into_iter().map(|one| (Some(one.assumption), one.result));
    let mut by_instance: FxHashMap<_, VecDeque<Vec<Trace>>> = FxHashMap::default();
    for (assumption, reads) in assumed.chain([(None, facts.traces())]) {
        for (instance, traces) in reads {
            by_instance
                .entry((assumption.clone(), instance.address))
                .or_default()
                .push_back(traces);
        }
    }
    let mut take = |need: &Need| {
        let key = (need.assumption.clone(), need.state()?.instance.address.clone());
        by_instance.get_mut(&key)?.pop_front()
    };
    needs.iter().map(|need| take(need).unwrap_or_default()).collect()
}

/// The reads that are none of the root's `needs` only because its variables keep their defaults.
pub fn off_by_default(root: &Root, needs: &[Need], producers: Producers) -> Vec<Need> {
    let upstream = Upstream::new(root, producers);
    let outputs_of = &|read| upstream.outputs(read, None);
    let layers = [&[Layer::Unreadable("a run".into())], &root.layers[..]].concat();
    let reads = root.evaluation(Setup { layers: &layers, ..root.setup(outputs_of) }).reads();
    let keys = needs.iter().filter_map(Need::state);
    let mut listed: FxHashSet<_> = keys.map(|key| key.instance.block.clone()).collect();
    let off = reads.into_iter().filter(|read| listed.insert(read.instance.block.clone()));
    off.map(|read| root.need(read)).collect()
}

/// An expression in the root's scope, failing as Terraform would.
pub fn evaluate(
    root: &Root,
    file: &File,
    expr: &Expr,
    producers: Producers,
) -> crate::eval::Result<Value> {
    let upstream = Upstream::new(root, producers);
    root.evaluation(root.setup(&|read| upstream.outputs(read, None))).evaluate(file, expr)
}

/// Leaves out the reads that come out the same as they do with the facts alone.
fn without_known(mut assumed: Vec<Assumed<Vec<Need>>>, facts: &[Need]) -> Vec<Assumed<Vec<Need>>> {
    if assumed.is_empty() {
        return assumed;
    }
    let keys = facts.iter().filter_map(Need::state);
    let known: FxHashSet<_> = keys.map(|key| (&key.instance.address, &key.addresses)).collect();
    for Assumed { result, .. } in &mut assumed {
        result.retain(|need| {
            need.state().is_none_or(|key| !known.contains(&(&key.instance.address, &key.addresses)))
        });
    }
    assumed
}

fn footprint(root: &Root, called: &CalledModules) -> Footprint {
    let read = root.repository.footprint();
    let links = called.modules.iter().flat_map(|module| &module.link_targets);
    let all = read.paths().chain(links.chain(&called.passed).map(String::as_str));
    let outside = all.filter(|file| !path::is_within(file, &root.folder.path));
    Footprint::new(outside.map(String::from).collect())
}

fn unit(root: &Root, deployment: &Deployment, state: WrittenState) -> Unit {
    let options = &root.project.options;
    let mut unit = Unit {
        loses_state_in_ci: state.is_in_checkout
            && options.level(Code::NoBackend) != Some(CheckLevel::Off),
        state: state.writer,
        ..Unit::of(root.project, &root.folder.path, deployment)
    };
    unit.selected = is_selected(&unit, options);
    unit
}

fn is_selected(unit: &Unit, options: &Options) -> bool {
    let is_in = |globs: &[Glob]| globs.iter().any(|glob| unit.is_named_by(glob));
    let passes = |name: &String| {
        let own = unit.segments.iter().find(|(own, _)| own == name).map(|(_, value)| value);
        options
            .filters
            .iter()
            .any(|filter| filter.0 == *name && own.is_some_and(|it| *it == filter.1))
    };
    !is_in(&options.config.exclude)
        && (options.config.include.is_empty() || is_in(&options.config.include))
        && options.filters.iter().all(|(name, _)| passes(name))
}
