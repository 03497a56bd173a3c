//! Evaluates units that use other units' outputs, producers first.
//!
//! Which producers a unit needs shows only while it is evaluated. So a task that meets outputs which
//! are not settled yet is put aside, and done again once they all are. Only outputs that feed each
//! other in a cycle are evaluated in rounds.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::Graph;
use crate::link::{Resolver, state_index};
use crate::unit::{Outputs, Producers, Project, Root, StateKey, Summary, outputs, root_of};

/// Outputs that feed each other in a cycle could grow for ever.
pub const MAX_ROUNDS: usize = 32;

/// Units are numbered by their position among the summaries.
pub struct Settled<T> {
    pub results: BTreeMap<usize, T>,
    /// The cycles whose outputs were still changing after [`MAX_ROUNDS`].
    pub unsettled: Vec<Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Task {
    /// The work that was asked for, on this unit.
    Work(usize),
    Outputs(usize),
}

impl Task {
    fn unit(self) -> usize {
        let (Task::Work(unit) | Task::Outputs(unit)) = self;
        unit
    }
}

enum Done<T> {
    Work(T),
    Outputs(Outputs),
}

#[derive(Default)]
struct Schedule {
    due: BTreeSet<Task>,
    /// For each task that is put aside, the producers that it still waits for.
    waits_for: FxHashMap<Task, BTreeSet<usize>>,
    /// For each producer that has been asked for, the tasks that were put aside for it.
    awaited_by: FxHashMap<usize, Vec<Task>>,
    /// The latest outputs of each producer, and the producers for which those are final.
    outputs: FxHashMap<usize, Arc<Outputs>>,
    settled: FxHashSet<usize>,
    /// The producers whose outputs changed when they were last evaluated.
    changed: FxHashSet<usize>,
    rounds: FxHashMap<usize, usize>,
}

/// Does `work` on each of `units`, with the settled outputs of whichever producers it asks for.
pub fn with_outputs<T: Send>(
    project: &Project,
    summaries: &[Arc<Summary>],
    units: &[usize],
    work: impl Fn(&Root, &Summary, Producers) -> T + Sync,
) -> Settled<T> {
    let (config, index) = (&project.options.config, OnceLock::new());
    let mut settled = Settled { results: BTreeMap::new(), unsettled: Vec::new() };
    let mut schedule = Schedule::default();
    schedule.due.extend(units.iter().copied().map(Task::Work));
    while !schedule.due.is_empty() {
        let mut due = Vec::from_iter(std::mem::take(&mut schedule.due));
        // The largest units start first, so that no thread is left alone with one at the end.
        due.sort_by_key(|task| Reverse(summaries[task.unit()].kinds.len()));
        let perform = |task: Task| {
            let reader = task.unit();
            let awaited = RefCell::new(BTreeSet::new());
            let producers = |key: &StateKey| {
                let index = index.get_or_init(|| state_index(summaries.iter(), config));
                let producer = Resolver { index, config, reader }.only_writer(key)?;
                if !schedule.settled.contains(&producer) {
                    awaited.borrow_mut().insert(producer);
                }
                schedule.outputs.get(&producer).cloned()
            };
            let root = root_of(project, &summaries[reader])?;
            let done = match task {
                Task::Work(_) => Done::Work(work(&root, &summaries[reader], &producers)),
                Task::Outputs(_) => Done::Outputs(outputs(&root, &producers)),
            };
            Some((task, done, awaited.take()))
        };
        let mut performed: Vec<_> = due.into_iter().par_bridge().filter_map(perform).collect();
        performed.sort_unstable_by_key(|(task, ..)| *task);
        let mut finished = Vec::new();
        for (task, done, awaited) in performed {
            let unit = task.unit();
            match done {
                Done::Work(result) => drop(settled.results.insert(unit, result)),
                Done::Outputs(outputs) => schedule.note_outputs(unit, outputs),
            }
            if !awaited.is_empty() {
                schedule.put_aside(task, awaited);
            } else if task == Task::Outputs(unit) {
                finished.push(unit);
            }
        }
        schedule.settle(&finished);
        if schedule.due.is_empty() {
            schedule.advance_cycles(&mut settled.unsettled);
        }
    }
    settled
}

impl Schedule {
    fn note_outputs(&mut self, producer: usize, outputs: Outputs) {
        if self.outputs.get(&producer).is_none_or(|earlier| **earlier != outputs) {
            self.outputs.insert(producer, Arc::new(outputs));
            self.changed.insert(producer);
        }
    }

    fn put_aside(&mut self, task: Task, awaited: BTreeSet<usize>) {
        for &producer in &awaited {
            if !self.awaited_by.contains_key(&producer) {
                self.due.insert(Task::Outputs(producer));
            }
            self.awaited_by.entry(producer).or_default().push(task);
        }
        self.waits_for.insert(task, awaited);
    }

    /// Makes the producers' latest outputs final, and takes up the tasks that waited only for them.
    fn settle(&mut self, producers: &[usize]) {
        for &producer in producers {
            self.settled.insert(producer);
            self.waits_for.remove(&Task::Outputs(producer));
        }
        for producer in producers {
            for task in self.awaited_by.remove(producer).unwrap_or_default() {
                let Some(awaited) = self.waits_for.get_mut(&task) else { continue };
                awaited.remove(producer);
                if awaited.is_empty() {
                    self.waits_for.remove(&task);
                    self.due.insert(task);
                }
            }
        }
    }

    /// With nothing due, all that is put aside waits for a cycle. Each cycle that waits for no other
    /// gets one more round, unless it has come to rest or has had its last.
    fn advance_cycles(&mut self, unsettled: &mut Vec<Vec<usize>>) {
        let mut producers: Vec<usize> = self.awaited_by.keys().copied().collect();
        producers.sort_unstable();
        let awaited =
            |producer: usize| self.waits_for.get(&Task::Outputs(producer)).into_iter().flatten();
        let edges = producers.iter().enumerate().flat_map(|(from, &producer)| {
            let positions = awaited(producer).flat_map(|other| producers.binary_search(other));
            positions.map(move |to| (from, to))
        });
        let mut cycles = Graph::new(producers.len(), edges).cycles();
        for member in cycles.iter_mut().flatten() {
            *member = producers[*member];
        }
        cycles.retain(|cycle| {
            cycle
                .iter()
                .flat_map(|&member| awaited(member))
                .all(|other| cycle.binary_search(other).is_ok())
        });
        for cycle in cycles {
            let changes = cycle.iter().filter(|member| self.changed.remove(member)).count();
            let rounds = self.rounds.entry(cycle[0]).or_default();
            *rounds += 1;
            if changes > 0 && *rounds <= MAX_ROUNDS {
                for task in cycle.into_iter().map(Task::Outputs) {
                    self.waits_for.remove(&task);
                    self.due.insert(task);
                }
                continue;
            }
            self.settle(&cycle);
            if changes > 0 {
                unsettled.push(cycle);
            }
        }
    }
}
