//! Which root may start next. The order itself comes from the jobs' needs.

use std::collections::BTreeSet;

use super::{Ending, RootId};
use crate::pipeline::Job;

pub struct Schedule<'a> {
    folders: Vec<&'a str>,
    /// For each root, the roots that wait for it.
    waiters: Vec<Vec<RootId>>,
    /// For each root, how many it still waits for.
    unmet: Vec<usize>,
    ready: BTreeSet<RootId>,
    /// The folders that a root is running in. Deployments take turns, since Terraform writes the
    /// lock file, archives and local state there.
    in_use: BTreeSet<&'a str>,
    parallelism: usize,
    endings: Vec<Ending>,
}

impl<'a> Schedule<'a> {
    pub fn new(roots: &[&'a [Job]], parallelism: usize) -> Self {
        let root_of_job: Vec<RootId> = roots
            .iter()
            .enumerate()
            .flat_map(|(root, jobs)| jobs.iter().map(move |_| root))
            .collect();
        let mut waiters = vec![Vec::new(); roots.len()];
        for (root, jobs) in roots.iter().enumerate() {
            jobs[0].needs.iter().for_each(|&job| waiters[root_of_job[job]].push(root));
        }
        let unmet: Vec<usize> = roots.iter().map(|jobs| jobs[0].needs.len()).collect();
        Schedule {
            folders: roots.iter().map(|jobs| jobs[0].unit.path.as_str()).collect(),
            waiters,
            ready: (0..roots.len()).filter(|&root| unmet[root] == 0).collect(),
            unmet,
            in_use: BTreeSet::new(),
            parallelism,
            endings: vec![Ending::NotStarted; roots.len()],
        }
    }

    pub fn is_busy(&self) -> bool {
        !self.in_use.is_empty()
    }

    /// A root that may start now, and from now on counts as running.
    pub fn start(&mut self) -> Option<RootId> {
        if self.in_use.len() >= self.parallelism {
            return None;
        }
        let root = *self.ready.iter().find(|&&root| !self.in_use.contains(self.folders[root]))?;
        self.ready.remove(&root);
        self.in_use.insert(self.folders[root]);
        Some(root)
    }

    pub fn end(&mut self, root: RootId, ending: Ending) {
        self.in_use.remove(self.folders[root]);
        if matches!(ending, Ending::Done(_)) {
            for &waiter in &self.waiters[root] {
                self.unmet[waiter] -= 1;
                if self.unmet[waiter] == 0 {
                    self.ready.insert(waiter);
                }
            }
        }
        self.endings[root] = ending;
    }

    /// A root that waits for a failure names the first such, whichever happened to end first.
    pub fn into_endings(mut self) -> Vec<Ending> {
        // Roots wait only for earlier ones, so one pass reaches them all.
        for (root, waiters) in self.waiters.iter().enumerate() {
            let culprit = match self.endings[root] {
                Ending::Failed(_) | Ending::Declined => root,
                Ending::Skipped(culprit) => culprit,
                _ => continue,
            };
            for &waiter in waiters {
                if self.endings[waiter] == Ending::NotStarted {
                    self.endings[waiter] = Ending::Skipped(culprit);
                }
            }
        }
        self.endings
    }
}
