//! The weakest matches: a short key or a block's label that names a root nearby.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::address::Address;
use super::choice::{Found, Match};
use super::index::StateIndex;
use super::partial::stem;
use super::writer::StateWriter;
use crate::files::path;
use crate::value::Pattern;

pub(super) struct Index {
    pattern_length: Option<usize>,
    /// By a folder, and by what a block in it would call the root.
    by_label: OnceLock<FxHashMap<(String, String), Vec<usize>>>,
}

fn as_label(name: &str) -> String {
    name.replace(['-', '/'], "_")
}

impl Index {
    pub fn new(pattern_length: Option<usize>) -> Index {
        Index { pattern_length, by_label: OnceLock::new() }
    }

    /// The folders whose roots are neighbours of this one: that of the pattern's last segment, and
    /// for a submodule its own parent too.
    fn neighbourhoods<'p>(&self, root: &'p str) -> Vec<&'p str> {
        let depth = path::parts(root).count();
        let up = self.pattern_length.map_or(1, |length| (depth + 1).saturating_sub(length).max(1));
        let mut folders: Vec<&str> =
            path::ancestors(root).nth(up).into_iter().chain(path::ancestors(root).nth(1)).collect();
        folders.dedup();
        folders
    }

    fn labels(&self, writers: &[&StateWriter]) -> FxHashMap<(String, String), Vec<usize>> {
        let mut index: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (at, writer) in writers.iter().enumerate().filter(|(_, writer)| writer.may_be_guessed) {
            let mut add = |folder: &str, from: &str| {
                index
                    .entry((folder.into(), as_label(&path::relative(from, &writer.path))))
                    .or_default()
                    .push(at)
            };
            self.neighbourhoods(&writer.path).into_iter().for_each(|folder| add(folder, folder));
            // With no pattern to say so, any root may be a submodule of its parent folder.
            if self.pattern_length.is_none()
                && let Some(grandparent) = path::ancestors(&writer.path).nth(2)
            {
                add(grandparent, grandparent);
                add(path::parent(&writer.path), grandparent);
            }
        }
        index
    }
}

impl StateIndex<'_> {
    fn among_neighbours(
        &self,
        how: Match,
        reader: usize,
        found_in: impl Fn(&str) -> Vec<usize>,
    ) -> Found {
        let folders = self.neighbours.neighbourhoods(&self.writers[reader].path).into_iter();
        let tiers = folders.map(|folder| {
            self.tier_of_writers(
                how,
                found_in(folder).into_iter().map(|writer| (writer, None)).collect(),
            )
        });
        self.choose(&tiers.collect::<Vec<_>>(), reader)
    }

    pub(super) fn by_short_key(&self, read: &Address, reader: usize) -> Found {
        let key = read.written_name.as_ref().and_then(Pattern::as_text).map(stem);
        let Some(key) = key.filter(|key| key.split('/').count() <= 2) else { return Found::Nobody };
        self.among_neighbours(Match::Partial, reader, |folder| {
            let mut writers = self.nameless_at(&path::child(folder, key), read);
            writers.retain(|&writer| self.writers[writer].may_be_guessed);
            writers
        })
    }

    /// `read` is `None` when not even the backend's type is known.
    pub fn by_label(&self, label: &str, read: Option<&Address>, reader: usize) -> Found {
        let index = self.neighbours.by_label.get_or_init(|| self.neighbours.labels(&self.writers));
        let found = self.among_neighbours(Match::Name, reader, |folder| {
            let named = index.get(&(folder.into(), as_label(label))).into_iter().flatten().copied();
            named
                .filter(|&writer| read.is_none_or(|read| self.writers[writer].allows(read)))
                .collect()
        });
        // A label like the reader's own name is no reason to keep quiet about the read.
        if matches!(found, Found::Itself) { Found::Nobody } else { found }
    }
}
