//! Fills pipelines with jobs up to GitLab's limits. Jobs come in order, so each wave is a run of
//! them, and what a job needs from before its wave is done when the wave starts.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::job::Rendered;
use super::{Pipeline, entry, line_count};
use crate::pipeline::yaml::{Map, list, map};
use crate::pipeline::{Job, JobId, Kind, PipelineError};

/// GitLab limits the parsed size, of which a line takes up to 150 bytes however short it is. The
/// byte limit stands for five times its value, so a line counts as this many.
const LEAST_LINE_BYTES: usize = 30;

#[derive(Default)]
pub struct Wave<'r> {
    first: JobId,
    /// For each job from `first` on.
    stages: Vec<usize>,
    stage_count: usize,
    /// The plan jobs, and the last stage that has one.
    plans: Vec<String>,
    last_plan_stage: usize,
    templates: BTreeSet<usize>,
    /// By what they wait for. Each has its name and stage.
    barriers: FxHashMap<Vec<Need>, Need>,
    gate_jobs: usize,
    /// Its text, which is joined only at the end.
    pieces: Vec<Cow<'r, str>>,
    bytes: usize,
    lines: usize,
}

/// A job's name and stage.
type Need = (String, usize);

pub fn pack<'r>(
    pipeline: &Pipeline,
    rendered: &'r Rendered,
) -> Result<Vec<Wave<'r>>, PipelineError> {
    let limits = &pipeline.config.limits;
    let longest_name = rendered.jobs.iter().map(|job| job.name.len()).max().unwrap_or(0);
    let summary = pipeline.summary(usize::MAX, Some(list([""])), Some(usize::MAX));
    let other_jobs = usize::from(summary.is_some());
    let other_bytes = pipeline.head(1, pipeline.config.variables.iter().collect()).len()
        + summary.map_or(0, |text| text.len() + limits.needs.min(limits.jobs) * (longest_name + 8));
    let stage_bytes = map().with("", list([pipeline.stage(limits.jobs)])).lines(0).len();
    let fits = |wave: &Wave| {
        let bytes = wave.bytes.max(wave.lines * LEAST_LINE_BYTES);
        wave.stages.len() + wave.barriers.len() + wave.gate_jobs + other_jobs <= limits.jobs
            && bytes + wave.stage_count * stage_bytes + other_bytes <= limits.bytes
    };

    let mut waves = Vec::new();
    let mut wave = Wave::default();
    for root in pipeline.graph.roots() {
        let (next, mark) = (wave.first + wave.stages.len(), wave.mark());
        wave.add(pipeline, rendered, root);
        if !fits(&wave) && next > wave.first {
            wave.go_back(mark);
            waves.push(std::mem::replace(&mut wave, Wave { first: next, ..Wave::default() }));
            wave.add(pipeline, rendered, root);
        }
        if !fits(&wave) {
            return Err(PipelineError(format!(
                "the jobs of {} alone do not fit a pipeline of {} jobs and {} bytes. Raise \
                 extensions.gitlab.limits",
                root[0].unit.id, limits.jobs, limits.bytes
            )));
        }
    }
    if !wave.stages.is_empty() {
        waves.push(wave);
    }
    Ok(waves)
}

/// As much of a wave's earlier state as [`Wave::finish`] needs.
struct Mark {
    pieces: usize,
    plans: usize,
    stage_count: usize,
    last_plan_stage: usize,
}

impl<'r> Wave<'r> {
    fn mark(&self) -> Mark {
        let Wave { stage_count, last_plan_stage, .. } = *self;
        Mark { pieces: self.pieces.len(), plans: self.plans.len(), stage_count, last_plan_stage }
    }

    fn go_back(&mut self, mark: Mark) {
        self.pieces.truncate(mark.pieces);
        self.plans.truncate(mark.plans);
        self.stage_count = mark.stage_count;
        self.last_plan_stage = mark.last_plan_stage;
    }

    fn write(&mut self, text: impl Into<Cow<'r, str>>) {
        let text = text.into();
        self.write_counted(line_count(&text), text);
    }

    fn write_counted(&mut self, lines: usize, text: Cow<'r, str>) {
        self.lines += lines;
        self.bytes += text.len();
        self.pieces.push(text);
    }

    fn add(&mut self, pipeline: &Pipeline, rendered: &'r Rendered, root: &[Job]) {
        for job in root {
            let own = &rendered.jobs[self.first + self.stages.len()];
            if self.pieces.is_empty() {
                self.write(&rendered.shared);
            }
            if self.templates.insert(own.template) {
                self.write(&rendered.templates[own.template]);
            }
            let needs = job.needs.iter().filter_map(|&need| {
                let stage = self.stages[need.checked_sub(self.first)?];
                Some((rendered.jobs[need].name.clone(), stage))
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
                self.write(place.clone().with("needs", needs).lines(2));
                self.gate_jobs += 1;
                before = vec![(gate.name.clone(), stage)];
            }
            if !own.gate.is_empty() {
                listed.extend(needs_list(&before, false));
            }
            self.write_counted(own.lines, own.text.as_str().into());
            self.write(place.with("needs", list(listed)).lines(2));
            self.stages.push(stage);
            self.stage_count = self.stage_count.max(stage + 1);
            if job.kind == Kind::Plan {
                self.plans.push(own.name.clone());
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
        self.write(entry(&name, job.with("needs", list(needs_list(group, false)))));
        self.barriers.insert(group.to_vec(), (name.clone(), stage));
        (name, stage)
    }

    /// `part` is the wave's number, if there are several.
    pub fn finish(mut self, pipeline: &Pipeline, part: Option<usize>) -> String {
        let stage = self.last_plan_stage + 1;
        let needs = (self.plans.len() <= pipeline.config.limits.needs).then(|| list(self.plans));
        let summary = pipeline.summary(stage, needs, part);
        let stages = self.stage_count.max(if summary.is_some() { stage + 1 } else { 0 });
        let head = pipeline.head(stages, pipeline.config.variables.iter().collect());
        self.pieces.insert(0, head.into());
        self.pieces.extend(summary.map(Cow::from));
        self.pieces.concat()
    }
}

fn needs_list(needs: &[Need], artifacts: bool) -> Vec<Map> {
    needs.iter().map(|(name, _)| map().with("job", name).with("artifacts", artifacts)).collect()
}
