//! Finds the objects that fit a lookup, without comparing each lookup with each object.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::field::Field;
use super::object::{Lookup, Object};
use super::spelling::{self, GAPS, HOLE};
use crate::heuristics::MAX_COMPARED_OBJECTS;

/// By type, field and spelling, the objects' positions in ascending order.
type ByValue<'a> = FxHashMap<(&'a str, &'a str, &'a str), SmallVec<[usize; 2]>>;

pub struct ObjectIndex<'a> {
    objects: Vec<&'a Object>,
    by_value: ByValue<'a>,
    /// For a lookup's name, the objects' names that fit it though they are spelt differently.
    alike: FxHashMap<&'a str, Vec<&'a str>>,
}

/// An object that fits a lookup.
#[derive(Clone, Copy)]
pub struct Found {
    /// Its position among the index's objects.
    pub object: usize,
    /// Neither name has a hole.
    pub has_exact_name: bool,
    /// How many of the lookup's conditions and scopes only a run can compare.
    pub open: usize,
    /// Neither its name nor anything else is in doubt, and no such object was passed over.
    pub is_sure: bool,
}

impl<'a> ObjectIndex<'a> {
    /// Only these `lookups` can be searched for.
    pub fn new(objects: Vec<&'a Object>, lookups: &[&'a Lookup]) -> ObjectIndex<'a> {
        let (by_value, alike) =
            rayon::join(|| by_value(&objects, lookups), || alike(&objects, lookups));
        ObjectIndex { objects, by_value, alike }
    }

    /// The objects that fit one spelling of a lookup's name, in the order of their positions. Of
    /// very many with one name, those around `near` are tried, and those that share a condition.
    pub fn find(&self, lookup: &Lookup, name: &str, near: usize) -> Vec<Found> {
        let mut found = Vec::new();
        if !spelling::is_telling(name) {
            return found;
        }
        let alike = self.alike.get(name).into_iter().flatten().copied();
        for spelt in alike.chain([name]) {
            for search in &lookup.searches {
                let namesakes = self.having(&search.resource, &search.field, spelt);
                let (mut tried, mut is_complete) = (around(namesakes, near).to_vec(), true);
                if tried.len() < namesakes.len() {
                    let fewest = self.fewest_sharing(lookup, &search.resource).unwrap_or(namesakes);
                    let sharing = around(fewest, near);
                    tried.extend(sharing.iter().filter(|one| namesakes.binary_search(one).is_ok()));
                    is_complete = sharing.len() == fewest.len();
                }
                let has_exact_name = !name.contains(HOLE) && !spelt.contains(HOLE);
                for position in tried {
                    let object = self.objects[position];
                    let Some(open) = lookup.left_open(object) else { continue };
                    let is_sure = is_complete
                        && has_exact_name
                        && open.is_empty()
                        && lookup.name.is_known()
                        && object.field(&search.field).is_some_and(Field::is_known);
                    found.push(Found {
                        object: position,
                        has_exact_name,
                        open: open.len(),
                        is_sure,
                    });
                }
            }
        }
        found.sort_by_key(|one| (one.object, !one.is_sure, !one.has_exact_name));
        found.dedup_by_key(|one| one.object);
        found
    }

    fn having<'s>(&'s self, resource: &'s str, field: &'s str, value: &'s str) -> &'s [usize] {
        let by_value: &ByValue = &self.by_value;
        by_value.get(&(resource, field, value)).map_or(&[], SmallVec::as_slice)
    }

    /// The objects that share the rarest of a lookup's known conditions and scopes.
    fn fewest_sharing<'s>(&'s self, lookup: &'s Lookup, resource: &'s str) -> Option<&'s [usize]> {
        let sharing = |field: &'s Field| match &field.values[..] {
            [only] if !only.contains(GAPS) => Some(self.having(resource, &field.name, only)),
            _ => None,
        };
        let fields = lookup.conditions.iter().chain(&lookup.scope);
        fields.filter_map(sharing).min_by_key(|positions| positions.len())
    }
}

/// Only the fields that some lookup searches or compares are listed. Most tags are not.
fn by_value<'a>(objects: &[&'a Object], lookups: &[&Lookup]) -> ByValue<'a> {
    let mut asked: FxHashSet<&str> = FxHashSet::default();
    for lookup in lookups {
        asked.extend(lookup.searches.iter().map(|search| &*search.field));
        asked.extend(lookup.conditions.iter().chain(&lookup.scope).map(|field| &*field.name));
    }
    let mut by_value = ByValue::default();
    for (position, object) in objects.iter().enumerate() {
        let fields = object.fields.iter().chain(&object.scope);
        for field in fields.filter(|field| asked.contains(&*field.name)) {
            for value in &field.values {
                by_value.entry((&object.resource, &field.name, value)).or_default().push(position);
            }
        }
    }
    by_value
}

fn alike<'a>(objects: &[&'a Object], lookups: &[&'a Lookup]) -> FxHashMap<&'a str, Vec<&'a str>> {
    let searches = lookups.iter().flat_map(|lookup| &lookup.searches);
    let searched: FxHashSet<_> = searches.map(|one| (&*one.resource, &*one.field)).collect();
    let mut made: FxHashSet<&str> = FxHashSet::default();
    for object in objects {
        let fields = object.fields.iter().chain(&object.scope);
        let names = fields.filter(|field| searched.contains(&(&*object.resource, &*field.name)));
        made.extend(names.flat_map(|field| &field.values).map(|value| &**value));
    }
    let sought = lookups.iter().flat_map(|lookup| &lookup.name.values);
    let sought: FxHashSet<&str> = sought.map(|value| &**value).collect();
    let mut alike: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
    for_each_fit(&sought, &made, |sought, made| alike.entry(sought).or_default().push(made));
    for_each_fit(&made, &sought, |made, sought| alike.entry(sought).or_default().push(made));
    alike
}

fn around(positions: &[usize], near: usize) -> &[usize] {
    let middle = positions.partition_point(|&position| position < near);
    let end = (middle + MAX_COMPARED_OBJECTS / 2).max(MAX_COMPARED_OBJECTS).min(positions.len());
    &positions[end.saturating_sub(MAX_COMPARED_OBJECTS)..end]
}

/// Visits each of `patterns` that has gaps with each other spelling among `names` that it points
/// to. A pattern is tried only on the names that hold its rarest piece of text.
fn for_each_fit<'a>(
    patterns: &FxHashSet<&'a str>,
    names: &FxHashSet<&'a str>,
    mut visit: impl FnMut(&'a str, &'a str),
) {
    let has_gaps = |pattern: &&&str| pattern.contains(GAPS) && spelling::is_telling(pattern);
    let patterns: Vec<&str> = patterns.iter().filter(has_gaps).copied().collect();
    let pieces = |pattern: &'a str| pattern.split(GAPS).filter(|piece| !piece.is_empty());
    let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
    for piece in patterns.iter().copied().flat_map(pieces) {
        *uses.entry(piece).or_default() += 1;
    }
    let mut by_piece: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
    for pattern in patterns {
        let rarity = |piece: &&str| (uses[piece], std::cmp::Reverse(piece.len()));
        if let Some(piece) = pieces(pattern).min_by_key(rarity) {
            by_piece.entry(piece).or_default().push(pattern);
        }
    }
    let (pieces, patterns): (Vec<&str>, Vec<Vec<&str>>) = by_piece.into_iter().unzip();
    // This kind is the quickest to build, and the texts that it searches are short.
    let kind = Some(AhoCorasickKind::NoncontiguousNFA);
    let Ok(searcher) = AhoCorasick::builder().kind(kind).prefilter(false).build(pieces) else {
        return;
    };
    for &name in names {
        let mut held: Vec<_> =
            searcher.find_overlapping_iter(name).map(|it| it.pattern()).collect();
        held.sort_unstable();
        held.dedup();
        for &pattern in held.iter().flat_map(|piece| &patterns[piece.as_usize()]) {
            if pattern != name && spelling::points_to(pattern, name) {
                visit(pattern, name);
            }
        }
    }
}
