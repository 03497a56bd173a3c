//! Chooses among the roots that fit a read.

use super::index::StateIndex;
use crate::files::path;

/// How an edge was found, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    Declared,
    Backend,
    Path,
    Partial,
    Name,
    /// Through a data source, and not through a state.
    Lookup,
}

impl Match {
    pub fn name(self) -> &'static str {
        match self {
            Match::Declared => "declared",
            Match::Backend => "backend",
            Match::Path => "path",
            Match::Partial => "partial",
            Match::Name => "name",
            Match::Lookup => "lookup",
        }
    }
}

#[derive(Clone, Debug)]
pub enum Found {
    Writers(Fit),
    /// The read can only mean the reader's own state.
    Itself,
    Nobody,
}

#[derive(Clone, Debug)]
pub struct Fit {
    pub how: Match,
    /// Indices of writers.
    pub writers: Vec<usize>,
    /// Nothing else fits, and nothing was guessed.
    pub certain: bool,
    /// Some of the writers that fit too, but less closely or further from the reader.
    pub further: Vec<usize>,
    /// How many of those there are in all.
    pub further_count: usize,
    /// A found file that the match rests on.
    pub evidence: Option<String>,
}

impl Fit {
    /// The one root whose backend declares the address.
    pub(super) fn certain(writer: usize) -> Fit {
        Fit {
            how: Match::Backend,
            writers: vec![writer],
            certain: true,
            further: Vec::new(),
            further_count: 0,
            evidence: None,
        }
    }
}

/// Writers that fit equally well, sorted by the parts of their paths.
pub(super) struct Tier<'a> {
    pub how: Match,
    pub writers: Vec<(usize, Option<&'a str>)>,
}

/// How many further roots a finding names.
const FURTHER_NAMED: usize = 5;

impl<'a> StateIndex<'a> {
    pub(super) fn tier_of_writers(
        &self,
        how: Match,
        mut writers: Vec<(usize, Option<&'a str>)>,
    ) -> Tier<'a> {
        let parts = |writer: usize| path::parts(&self.writers[writer].path);
        writers.sort_by(|a, b| parts(a.0).cmp(parts(b.0)).then(a.cmp(b)));
        writers.dedup_by_key(|(writer, _)| *writer);
        Tier { how, writers }
    }

    /// Sets the reader aside, and keeps the writers that share the longest folder prefix with it.
    pub(super) fn choose(&self, tiers: &[Tier], reader: usize) -> Found {
        let Some(rank) =
            tiers.iter().position(|tier| tier.writers.iter().any(|(writer, _)| *writer != reader))
        else {
            return if tiers.iter().all(|tier| tier.writers.is_empty()) {
                Found::Nobody
            } else {
                Found::Itself
            };
        };
        let (tier, looser) = (&tiers[rank], &tiers[rank + 1..]);
        let all = &tier.writers[..];
        let path_of = |(writer, _): &(usize, Option<&str>)| self.writers[*writer].path.as_str();
        let within = |folder: &str| {
            let start =
                all.partition_point(|one| path::parts(path_of(one)).lt(path::parts(folder)));
            start..start + all[start..].partition_point(|one| path::is_within(path_of(one), folder))
        };
        let mut ranges = path::ancestors(&self.writers[reader].path).map(within);
        let nearest = ranges
            .find(|range| all[range.clone()].iter().any(|(writer, _)| *writer != reader))
            .unwrap_or(0..all.len());
        let kept = || all[nearest.clone()].iter().filter(|(writer, _)| *writer != reader);
        let further = all[..nearest.start]
            .iter()
            .chain(&all[nearest.end..])
            .chain(looser.iter().flat_map(|tier| &tier.writers));
        let further = further.map(|(writer, _)| *writer).filter(|writer| *writer != reader);
        let further_count =
            all.len() - nearest.len() + looser.iter().map(|tier| tier.writers.len()).sum::<usize>();
        let evidence = kept().find_map(|(_, file)| file.map(String::from));
        Found::Writers(Fit {
            how: tier.how,
            writers: kept().map(|(writer, _)| *writer).collect(),
            certain: all.len() == 1 && tier.how <= Match::Path && evidence.is_none(),
            further: further.take(FURTHER_NAMED).collect(),
            further_count,
            evidence,
        })
    }
}
