//! A hash of all that a unit's apply depends on. It is made from git's ids for the files, so it
//! needs no history, and is the same in every checkout of a commit.

use std::io;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use super::record::hex;
use crate::analysis::Analysis;
use crate::changes::owners::{Claim, Owners};
use crate::changes::{configuration, diff};
use crate::files::{git, path};
use crate::graph::UnitId;
use crate::unit::RunSettings;

type Hash = [u8; 32];

pub struct Fingerprints {
    pub of_units: Vec<String>,
    /// For each unit, one of its files that is not as the commit has it.
    pub uncommitted: Vec<Option<String>>,
    /// The git submodules of the commit, from the analysed folder.
    pub submodules: Vec<String>,
}

/// A file of the commit.
struct Entry {
    /// From the analysed folder.
    path: String,
    /// `MODE TYPE ID`, as `git ls-tree` prints it.
    object: String,
}

impl Fingerprints {
    pub fn new(analysis: &Analysis, owners: &Owners) -> Fingerprints {
        let count = analysis.units.len();
        let mut uncommitted = vec![None; count];
        let (entries, changed) = committed_and_changed(analysis).unwrap_or_else(|_| {
            // Without a commit, nothing can be known to be applied.
            uncommitted = analysis.units.iter().map(|unit| Some(unit.path.clone())).collect();
            Default::default()
        });

        // Units that call one module share its claim, so its files are hashed once.
        let claims: Vec<Vec<&Claim>> =
            entries.par_iter().map(|entry| owners.claims_on(&entry.path)).collect();
        let mut hashers: FxHashMap<&Claim, Sha256> = FxHashMap::default();
        for (entry, claims) in entries.iter().zip(claims) {
            for claim in claims {
                entry.add_to(hashers.entry(claim).or_default());
            }
        }
        let mut parts: Vec<Vec<Hash>> = vec![Vec::new(); count];
        for (claim, hasher) in hashers {
            let hash: Hash = hasher.finalize().into();
            for unit in owners.claimants(claim) {
                parts[unit].push(hash);
            }
        }
        let doubtful: Vec<UnitId> = owners.units_with_unknown_inputs().collect();
        if !doubtful.is_empty() {
            let mut everything = Sha256::new();
            entries.iter().for_each(|entry| entry.add_to(&mut everything));
            let hash: Hash = everything.finalize().into();
            doubtful.into_iter().for_each(|unit| parts[unit].push(hash));
        }
        for file in &changed {
            for unit in owners.claims_on(file).into_iter().flat_map(|claim| owners.claimants(claim))
            {
                uncommitted[unit].get_or_insert_with(|| file.clone());
            }
        }

        let own: Vec<Hash> = parts
            .into_par_iter()
            .enumerate()
            .map(|(unit, files)| own(analysis, unit, files))
            .collect();
        let submodules = entries.into_iter().filter(|entry| entry.object.starts_with("160000"));
        Fingerprints {
            of_units: with_producers(analysis, &own).iter().map(|hash| hex(&hash[..16])).collect(),
            uncommitted,
            submodules: submodules.map(|entry| entry.path).collect(),
        }
    }
}

impl Entry {
    fn add_to(&self, hasher: &mut Sha256) {
        for text in [&self.object, " ", &self.path, "\0"] {
            hasher.update(text);
        }
    }
}

/// The files of `HEAD`, and the names of those that differ in the work tree.
fn committed_and_changed(analysis: &Analysis) -> io::Result<(Vec<Entry>, Vec<String>)> {
    let repository = analysis.repository();
    let changed = diff::since(repository, "HEAD")?.files;
    let top = repository.git_top().unwrap_or_default();
    let listing = git::run(top, &["ls-tree", "-r", "-z", "HEAD"])?;
    let entries = git::fields(&listing).filter_map(|line| {
        let (object, file) = line.split_once('\t')?;
        let path = path::relative(repository.base(), &path::join(top, file));
        Some(Entry { path, object: object.into() })
    });
    Ok((entries.collect(), changed))
}

/// The hash of a unit's files and settings.
fn own(analysis: &Analysis, unit: UnitId, mut files: Vec<Hash>) -> Hash {
    let unit = &analysis.units[unit];
    // The built files follow from the code, and their paths may name this checkout.
    let mut settings = RunSettings::clone(&unit.settings);
    settings.built_files.clear();
    // This differs with the process that asks. What the configuration adds to it is in `jobs`.
    settings.ambient = Default::default();
    let jobs = configuration::job_settings(analysis, unit);
    let mut hasher = Sha256::new_with_prefix(format!("{:?} {settings:?} {jobs:?}", unit.id));
    files.sort_unstable();
    files.dedup();
    hasher.update(files.as_flattened());
    hasher.finalize().into()
}

/// Each unit's hash over its own and those of all that it depends on. A cycle's members share one.
fn with_producers(analysis: &Analysis, own: &[Hash]) -> Vec<Hash> {
    let reach = analysis.reach();
    let mut whole = vec![Hash::default(); own.len()];
    for group in reach.groups() {
        let mut hasher = Sha256::new();
        for &member in group {
            hasher.update(own[member]);
            for &producer in reach.dependencies(member) {
                hasher.update(whole[producer]);
            }
        }
        let hash: Hash = hasher.finalize().into();
        for &member in group {
            whole[member] = hash;
        }
    }
    whole
}
