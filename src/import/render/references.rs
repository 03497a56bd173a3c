//! Finds the strings that are another imported object's id.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::names::noun;
use super::text::{Expr, Item};
use crate::graph::{Graph, admit_without_new_cycles};
use crate::import::configure::Configured;
use crate::import::discover::parents::{shared_words, split_suffix};
use crate::import::schema::{strings, text};

/// The attributes by which objects are referred to, the preferred one first.
const HANDLES: [&str; 5] = ["name", "arn", "id", "self_link", "url"];
/// Anything shorter could be equal by chance.
const MIN_ASSIGNED: usize = 8;

#[derive(Clone, Copy)]
pub struct Target {
    pub object: usize,
    pub attribute: &'static str,
    /// The cloud made the value up, so whoever holds it means this object. A name that a person
    /// chose, such as `app`, may mean anything.
    assigned: bool,
}

/// For each object, what each argument's text refers to.
pub type Links = Vec<BTreeMap<(String, String), Target>>;

/// Leaves out the references that would close a cycle; those in documents are the first to go.
pub fn find(objects: &[&Configured], bodies: &mut [Vec<Item>]) -> Links {
    let owners = owners(objects);
    let mut wanted = Vec::new();
    for (from, body) in bodies.iter_mut().enumerate() {
        visit(body, &mut |argument, depth, slot| {
            let Expr::Text(text) = slot else { return };
            let candidates = owners.get(text.as_str()).map_or(&[][..], Vec::as_slice);
            if let Some(target) = choose(objects, from, argument, candidates) {
                wanted.push((depth, from, (argument.to_string(), text.clone()), target));
            }
        });
    }
    wanted.sort_by_key(|(depth, from, ..)| (*depth, *from));
    let edges: Vec<_> = wanted.iter().map(|(_, from, _, target)| (*from, target.object)).collect();
    let admitted = admit_without_new_cycles(&Graph::new(objects.len(), []), &edges);
    let mut links: Links = vec![BTreeMap::new(); objects.len()];
    for ((_, from, key, target), _) in wanted.into_iter().zip(admitted).filter(|(_, fits)| *fits) {
        links[from].insert(key, target);
    }
    links
}

fn owners<'o>(objects: &[&'o Configured]) -> BTreeMap<&'o str, Vec<Target>> {
    let mut owners = BTreeMap::<&str, Vec<Target>>::new();
    for (object, Configured { found, config, .. }) in objects.iter().enumerate() {
        let configured = BTreeSet::from_iter(strings(config));
        for attribute in HANDLES {
            let field = found.kind.block.fields.get(attribute);
            let usable = field.is_some_and(|field| !field.sensitive && !field.deprecated);
            if usable && let Some(value) = text(&found.instance.state, attribute) {
                let assigned = value.len() >= MIN_ASSIGNED
                    && value.contains(|c: char| c.is_ascii_digit() || c == ':')
                    && !configured.contains(value);
                owners.entry(value).or_default().push(Target { object, attribute, assigned });
            }
        }
    }
    owners
}

fn choose(
    objects: &[&Configured],
    from: usize,
    argument: &str,
    candidates: &[Target],
) -> Option<Target> {
    let kind = |object: usize| objects[object].found.kind.name.as_str();
    let (stem, suffix) = split_suffix(argument);
    let stem = if suffix.is_some() { stem } else { stem.strip_suffix('s').unwrap_or(stem) };
    // How many of its last words the argument shares with the type: `log_group_name` has two.
    let aptness = |target: &Target| {
        let words = noun(kind(target.object)).rsplit('_').zip(stem.rsplit('_'));
        words.take_while(|(a, b)| a == b).count()
    };
    let fits = |target: &&Target| {
        let whole = stem.split('_').count().min(noun(kind(target.object)).split('_').count());
        target.object != from && (target.assigned || aptness(target) == whole)
    };
    let rank = |target: &Target| {
        let related = shared_words(kind(from), kind(target.object));
        (target.assigned, aptness(target), related, Reverse(kind(target.object).len()))
    };
    let best = candidates.iter().filter(fits).map(rank).max()?;
    let best: Vec<&Target> =
        candidates.iter().filter(fits).filter(|one| rank(one) == best).collect();
    let first = *best.first()?;
    let preferred = best.iter().find(|one| Some(one.attribute) == suffix).unwrap_or(&first);
    // Two objects of one name, such as in two namespaces: a guess could be wrong.
    best.iter().all(|one| one.object == first.object).then_some(**preferred)
}

/// Calls `found` for each string, with the name that it stands under and how deep it lies.
pub fn visit(body: &mut [Item], found: &mut dyn FnMut(&str, usize, &mut Expr)) {
    for item in body {
        match item {
            Item::Attribute(name, value) => visit_value(name, 0, value, found),
            Item::Block(_, body) => {
                visit(body, &mut |name, depth, slot| found(name, depth + 1, slot))
            }
            Item::Comment(_) => {}
        }
    }
}

fn visit_value(
    name: &str,
    depth: usize,
    value: &mut Expr,
    found: &mut dyn FnMut(&str, usize, &mut Expr),
) {
    const IN_DOCUMENT: usize = 100;
    match value {
        Expr::Code(_) => {}
        Expr::Text(_) => found(name, depth, value),
        Expr::Json(document) => visit_value("", depth + IN_DOCUMENT, document, found),
        Expr::List(items) => {
            items.iter_mut().for_each(|item| visit_value(name, depth + 1, item, found))
        }
        // A key of a map or document is the user's own word, and says nothing about its value.
        Expr::Object(entries) => {
            entries.iter_mut().for_each(|(_, item)| visit_value("", depth + 1, item, found));
        }
    }
}
