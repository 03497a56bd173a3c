//! Finds the roots that write an address. Evidence outranks convention: a declared backend beats a
//! folder's name, which beats a label.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::address::Address;
use super::choice::{Fit, Found, Match, Tier};
use super::writer::StateWriter;
use super::{flat_names, nearest, neighbours, partial, workspaces};
use crate::value::Pattern;

/// One address of one writer.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub writer: usize,
    pub address: &'a Address,
    pub evidence: Option<&'a str>,
}

pub(super) type Index<'a, K> = FxHashMap<K, Vec<Entry<'a>>>;

pub struct StateIndex<'a> {
    pub(super) writers: Vec<&'a StateWriter>,
    pub(super) entries: Vec<Entry<'a>>,
    /// By the object that they write, where that is known.
    pub(super) by_object: Index<'a, Cow<'a, str>>,
    /// Those with a wholly known address and a crowded object, such as `terraform.tfstate`.
    by_container: Index<'a, (&'a [Pattern], Cow<'a, str>)>,
    pub(super) by_workspaces: OnceLock<workspaces::WorkspaceIndex<'a>>,
    /// The writers that declare no name, by path.
    pub(super) nameless: FxHashMap<&'a str, Vec<usize>>,
    /// The length of the longest of those paths.
    longest_nameless: usize,
    pub(super) all_names_known: OnceLock<bool>,
    pub(super) partial: OnceLock<partial::Index<'a>>,
    pub(super) flat_names: OnceLock<flat_names::Index>,
    pub(super) neighbours: neighbours::Index,
    pub(super) nearest: OnceLock<nearest::Index<'a>>,
    /// Many roots tend to make the same search.
    searched: Mutex<FxHashMap<Address, Arc<Vec<Tier<'a>>>>>,
}

fn object_text(address: &Address) -> Option<Cow<'_, str>> {
    match address.object() {
        Cow::Borrowed(object) => object.as_text().map(Into::into),
        Cow::Owned(object) => object.as_text().map(|text| text.to_string().into()),
    }
}

impl<'a> StateIndex<'a> {
    /// `pattern_length` is the number of segments in `structure.pattern`.
    pub fn new(writers: Vec<&'a StateWriter>, pattern_length: Option<usize>) -> StateIndex<'a> {
        let mut entries = Vec::new();
        let mut nameless: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (index, &writer) in writers.iter().enumerate() {
            entries.extend(writer.declared.iter().map(|address| Entry {
                writer: index,
                address,
                evidence: None,
            }));
            entries.extend(writer.evidence.iter().map(|(address, file)| Entry {
                writer: index,
                address,
                evidence: Some(file),
            }));
            if writer.is_nameless() {
                nameless.entry(&writer.path).or_default().push(index);
            }
        }
        let (mut by_object, mut by_container) = (Index::default(), Index::default());
        by_object.reserve(entries.len());
        for entry in &entries {
            if let Some(object) = object_text(entry.address) {
                by_object.entry(object).or_insert_with(|| Vec::with_capacity(1)).push(*entry);
            }
        }
        for (object, crowd) in by_object.iter().filter(|(_, crowd)| crowd.len() > 1) {
            for entry in crowd
                .iter()
                .filter(|entry| entry.evidence.is_none() && entry.address.has_known_container())
            {
                by_container
                    .entry((&entry.address.container[..], object.clone()))
                    .or_default()
                    .push(*entry);
            }
        }
        StateIndex {
            writers,
            entries,
            by_object,
            by_container,
            by_workspaces: OnceLock::new(),
            longest_nameless: nameless.keys().map(|path| path.len()).max().unwrap_or(0),
            nameless,
            all_names_known: OnceLock::new(),
            partial: OnceLock::new(),
            flat_names: OnceLock::new(),
            neighbours: neighbours::Index::new(pattern_length),
            nearest: OnceLock::new(),
            searched: Mutex::default(),
        }
    }

    /// Every row of the table but the last, which goes by the block's label.
    pub fn by_address(&self, read: &Address, reader: usize) -> Found {
        match self.only_exact_writer(read) {
            Some(writer) if writer == reader => return Found::Itself,
            Some(writer) => return Found::Writers(Fit::certain(writer)),
            None => {}
        }
        let known = self.searched.lock().ok().and_then(|searched| searched.get(read).cloned());
        let tiers = known.unwrap_or_else(|| {
            let tiers = Arc::new(self.tiers(read, None));
            if let Ok(mut searched) = self.searched.lock() {
                searched.insert(read.clone(), tiers.clone());
            }
            tiers
        });
        match self.choose(&tiers, reader) {
            Found::Nobody => self.by_short_key(read, reader),
            // The reader only might write it, so a weaker row may still name another root.
            Found::Itself => match self.choose(&self.tiers(read, Some(reader)), reader) {
                Found::Writers(fit) => Found::Writers(Fit { certain: false, ..fit }),
                _ => Found::Itself,
            },
            found => found,
        }
    }

    /// The usual case, without a search: one root declares this very container and object.
    fn only_exact_writer(&self, read: &Address) -> Option<usize> {
        let object = object_text(read)?;
        let all = &self.by_object.get(&*object)?[..];
        let exact = if all.len() > 1 {
            &self.by_container.get(&(&read.container[..], object))?[..]
        } else {
            all
        };
        let is_exact = |entry: &Entry| {
            let own = entry.address;
            entry.evidence.is_none()
                && own.family == read.family
                && own.container == read.container
                && own.has_known_container()
        };
        matches!(exact, [only] if is_exact(only)).then(|| exact[0].writer)
    }

    /// The first row that yields a root. Only the partial row has several tiers.
    fn tiers(&self, read: &Address, without: Option<usize>) -> Vec<Tier<'a>> {
        let mut by_name = self.by_name(read);
        by_name.retain(|entry| Some(entry.writer) != without);
        let (found, declared): (Vec<Entry>, Vec<Entry>) =
            by_name.into_iter().partition(|entry| entry.evidence.is_some());
        if !declared.is_empty() {
            // Where the containers are left open, found files may still tell the roots apart.
            let confirmed: Vec<Entry> = found
                .into_iter()
                .filter(|entry| read.has_known_container() && entry.address.has_known_container())
                .collect();
            let all = self.tier(Match::Backend, declared);
            return vec![if all.writers.len() > 1
                && !confirmed.is_empty()
                && !self.any_declares_container(&all)
            {
                self.tier(Match::Backend, confirmed)
            } else {
                all
            }];
        }
        let mut by_path = self.by_path(read);
        by_path.retain(|writer| Some(*writer) != without);
        if !by_path.is_empty() {
            return vec![self.tier_of_writers(
                Match::Path,
                by_path.into_iter().map(|writer| (writer, None)).collect(),
            )];
        }
        if !found.is_empty() {
            return vec![self.tier(Match::Backend, found)];
        }
        let in_default = self.in_default_workspace(read);
        if in_default.iter().any(|entry| Some(entry.writer) != without) {
            return vec![self.tier(Match::Partial, in_default)];
        }
        self.partial_tiers(read)
            .into_iter()
            .map(|writers| self.tier_of_writers(Match::Partial, writers))
            .collect()
    }

    fn any_declares_container(&self, tier: &Tier) -> bool {
        tier.writers.iter().any(|(writer, _)| {
            self.writers[*writer].declared.iter().any(Address::has_known_container)
        })
    }

    fn tier(&self, how: Match, entries: Vec<Entry<'a>>) -> Tier<'a> {
        self.tier_of_writers(
            how,
            entries.into_iter().map(|entry| (entry.writer, entry.evidence)).collect(),
        )
    }

    /// The writers of a known name, in a container that may be the read's.
    fn by_name(&self, read: &Address) -> Vec<Entry<'a>> {
        let fits = |entry: &&Entry| entry.address.may_share_container(read);
        let writing =
            |object: &str| self.by_object.get(object).into_iter().flatten().filter(fits).copied();
        let Some(object) = object_text(read) else { return self.in_unknown_workspace(read) };
        let mut found: Vec<Entry> = writing(&object).collect();
        if found.iter().all(|entry| entry.evidence.is_some()) {
            found.extend(self.in_some_workspace(&object).into_iter().filter(|entry| fits(&entry)));
        }
        // A name that nobody wrote down says little unless the container is known too.
        let is_implied = |entry: &Entry| {
            entry.address.written_name.is_none()
                && read.written_name.is_some()
                && !entry.address.has_known_container()
        };
        found.retain(|entry| !is_implied(entry));
        let exact = |entry: &Entry| {
            entry.evidence.is_none()
                && read.has_known_container()
                && entry.address.container == read.container
        };
        if found.iter().any(exact) {
            found.retain(exact);
        }
        found
    }

    /// The nameless roots whose path the key ends with; the longest such path wins.
    fn by_path(&self, read: &Address) -> Vec<usize> {
        let Some(stem) = read.written_name.as_ref().and_then(Pattern::as_text).map(partial::stem)
        else {
            return Vec::new();
        };
        let starts = std::iter::once(0).chain(stem.match_indices('/').map(|(slash, _)| slash + 1));
        let starts = starts.filter(|start| stem.len() - start <= self.longest_nameless);
        let mut found = starts.map(|start| self.nameless_at(&stem[start..], read));
        found.find(|writers| !writers.is_empty()).unwrap_or_default()
    }

    /// A local state is at the very path that is read, so there is nothing to go by but that.
    pub(super) fn nameless_at(&self, path: &str, read: &Address) -> Vec<usize> {
        if path == "." || read.family == "local" {
            return Vec::new();
        }
        self.nameless
            .get(path)
            .into_iter()
            .flatten()
            .copied()
            .filter(|&writer| self.writers[writer].allows(read))
            .collect()
    }
}
