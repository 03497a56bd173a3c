//! Fills pipelines with jobs up to GitLab's limits. Jobs come in order, so each wave is a run of
//! them, and what a job needs from before its wave is done when the wave starts.

use std::collections::BTreeSet;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::job::{self, RenderedJob, Templates};
use super::{BATCH, Pipeline, entry};
use crate::pipeline::yaml::{Map, list, map};
use crate::pipeline::{JobId, Kind, PipelineError};

/// GitLab limits the parsed size, of which a line takes up to 150 bytes however short it is. The
/// byte limit stands for five times its value, so a line counts as this many.
const LEAST_LINE_BYTES: usize = 30;

#[derive(Default)]
struct Wave {
    first: JobId,
    /// For each job from `first` on.
    stages: Vec<usize>,
    stage_count: usize,
    /// The plan jobs, and the last stage that has one.
    plans: Vec<JobId>,
    last_plan_stage: usize,
    templates: BTreeSet<usize>,
    /// By what they wait for. Each has its name and stage.
    barriers: FxHashMap<Vec<Need>, Need>,
    gate_jobs: usize,
    /// The entries, without the top of the file and the summary.
    text: String,
    lines: usize,
}

/// A job's name and stage.
type Need = (String, usize);

/// The text of each wave.
pub fn pack(pipeline: &Pipeline) -> Result<Vec<String>, PipelineError> {
    let templates = &job::templates(pipeline);
    let fits = limit_check(pipeline);
    let mut waves = Vec::new();
    let mut wave = Wave::default();
    let mut add_root = |root: &[RenderedJob]| {
        let (next, mark) = (wave.first + wave.stages.len(), wave.mark());
        wave.add(pipeline, templates, root);
        if !fits(&wave) && next > wave.first {
            wave.go_back(mark);
            let full = std::mem::replace(&mut wave, Wave { first: next, ..Wave::default() });
            waves.push(full.finish(pipeline, Some(waves.len() + 1)));
            wave.add(pipeline, templates, root);
        }
        if fits(&wave) { Ok(()) } else { Err(too_large(pipeline, next)) }
    };

    let mut end = 0;
    let roots = pipeline.graph.roots().map(|root| {
        end += root.len();
        end - root.len()..end
    });
    let roots: Vec<Range<JobId>> = roots.collect();
    let render_root =
        |ids: &Range<JobId>| ids.clone().map(|id| job::render(pipeline, templates, id)).collect();
    // One batch is packed while the next is rendered, so that the text is never held twice. The
    // empty batch at the end gives the last one its turn.
    let mut ready: Vec<Result<Vec<RenderedJob>, PipelineError>> = Vec::new();
    for batch in roots.chunks(BATCH).chain([&[][..]]) {
        let (packed, rendered) = rayon::join(
            || ready.into_iter().try_for_each(|root| add_root(&root?)),
            || batch.par_iter().map(render_root).collect(),
        );
        packed?;
        ready = rendered;
    }
    if !wave.stages.is_empty() {
        waves.push(wave.finish(pipeline, (!waves.is_empty()).then_some(waves.len() + 1)));
    }
    Ok(waves)
}

/// Tells whether a wave will keep to the limits once it is finished.
fn limit_check(pipeline: &Pipeline) -> impl Fn(&Wave) -> bool + Sync {
    let limits = &pipeline.config.limits;
    let names = pipeline.graph.jobs.par_iter().map(|job| job.name().len());
    let longest_name = names.max().unwrap_or(0);
    let summary = pipeline.summary(usize::MAX, Some(list([""])), Some(usize::MAX));
    let other_jobs = usize::from(summary.is_some());
    let other_bytes = pipeline.head(1, pipeline.config.variables.iter().collect()).len()
        + summary.map_or(0, |text| text.len() + limits.needs.min(limits.jobs) * (longest_name + 8));
    let stage_bytes = map().with("", list([pipeline.stage(limits.jobs)])).lines(0).len();
    move |wave| {
        let bytes = wave.text.len().max(wave.lines * LEAST_LINE_BYTES);
        wave.stages.len() + wave.barriers.len() + wave.gate_jobs + other_jobs <= limits.jobs
            && bytes + wave.stage_count * stage_bytes + other_bytes <= limits.bytes
    }
}

fn too_large(pipeline: &Pipeline, job: JobId) -> PipelineError {
    let limits = &pipeline.config.limits;
    PipelineError(format!(
        "the jobs of {} alone do not fit a pipeline of {} jobs and {} bytes. Raise \
         extensions.gitlab.limits",
        pipeline.graph.jobs[job].unit.id, limits.jobs, limits.bytes
    ))
}

/// As much of a wave's earlier state as [`Wave::finish`] needs.
struct Mark {
    bytes: usize,
    plans: usize,
    stage_count: usize,
    last_plan_stage: usize,
}

impl Wave {
    fn mark(&self) -> Mark {
        let Wave { stage_count, last_plan_stage, .. } = *self;
        Mark { bytes: self.text.len(), plans: self.plans.len(), stage_count, last_plan_stage }
    }

    fn go_back(&mut self, mark: Mark) {
        self.text.truncate(mark.bytes);
        self.plans.truncate(mark.plans);
        self.stage_count = mark.stage_count;
        self.last_plan_stage = mark.last_plan_stage;
    }

    fn write(&mut self, text: &str) {
        self.lines += memchr::memchr_iter(b'\n', text.as_bytes()).count();
        self.text.push_str(text);
    }

    fn add(&mut self, pipeline: &Pipeline, templates: &Templates, root: &[RenderedJob]) {
        let jobs = &pipeline.graph.jobs;
        for own in root {
            let id = self.first + self.stages.len();
            let (job, template) = (&jobs[id], templates.of_job[id]);
            if self.text.is_empty() {
                self.write(&templates.shared);
            }
            if self.templates.insert(template) {
                self.write(&templates.all[template].text);
            }
            let needs = job.needs.iter().filter_map(|&need| {
                let stage = self.stages[need.checked_sub(self.first)?];
                Some((jobs[need].name(), stage))
            });
            let mut needs: Vec<Need> = needs.collect();
            let stage = needs.iter().map(|(_, stage)| stage + 1).max().unwrap_or(0);
            let most = pipeline.config.limits.needs;
            while needs.len() > most {
                needs = needs.chunks(most).map(|group| self.barrier(pipeline, group)).collect();
            }
            let place = map().with("stage", pipeline.stage(stage));
            let mut listed = needs_list(&needs, job.kind == Kind::Apply);
            let mut before = needs;
            for gate in &own.gate {
                let needs = list(needs_list(&before, gate.needs_artifacts));
                self.write(&gate.text);
                self.write(&place.clone().with("needs", needs).lines(2));
                self.gate_jobs += 1;
                before = vec![(gate.name.clone(), stage)];
            }
            if !own.gate.is_empty() {
                listed.extend(needs_list(&before, false));
            }
            self.write(&own.text);
            self.write(&place.with("needs", list(listed)).lines(2));
            self.stages.push(stage);
            self.stage_count = self.stage_count.max(stage + 1);
            if job.kind == Kind::Plan {
                self.plans.push(id);
                self.last_plan_stage = self.last_plan_stage.max(stage);
            }
        }
    }

    /// A job that only waits for `group`. Consumers of the same producers share it.
    fn barrier(&mut self, pipeline: &Pipeline, group: &[Need]) -> Need {
        if let [only] = group {
            return only.clone();
        }
        if let Some(known) = self.barriers.get(group) {
            return known.clone();
        }
        let name = format!("wait-{}", self.barriers.len() + 1);
        let stage = group.iter().map(|(_, stage)| *stage).max().unwrap_or(0);
        let job = pipeline.chore("These jobs are done").with("stage", pipeline.stage(stage));
        self.write(&entry(&name, job.with("needs", list(needs_list(group, false)))));
        self.barriers.insert(group.to_vec(), (name.clone(), stage));
        (name, stage)
    }

    /// `part` is the wave's number, if there are several.
    fn finish(self, pipeline: &Pipeline, part: Option<usize>) -> String {
        let stage = self.last_plan_stage + 1;
        let plans = self.plans.iter().map(|&plan| pipeline.graph.jobs[plan].name());
        let needs = (self.plans.len() <= pipeline.config.limits.needs).then(|| list(plans));
        let summary = pipeline.summary(stage, needs, part);
        let stages = self.stage_count.max(if summary.is_some() { stage + 1 } else { 0 });
        let head = pipeline.head(stages, pipeline.config.variables.iter().collect());
        [head, self.text, summary.unwrap_or_default()].concat()
    }
}

fn needs_list(needs: &[Need], artifacts: bool) -> Vec<Map> {
    needs.iter().map(|(name, _)| map().with("job", name).with("artifacts", artifacts)).collect()
}
