//! Which units a file belongs to.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::configuration;
use super::diff::Diff;
use super::reason::{Ownership, Reason, Reasons};
use super::surroundings::{self, Served};
use crate::analysis::Analysis;
use crate::diagnostic::{Diagnostic, Place};
use crate::files::{GlobIndex, is_glob, path, plain_start};
use crate::graph::UnitId;
use crate::module::names;
use crate::unit::{Input, InputFiles, InputRole, Unit};
use crate::value::Text;

/// A way in which files belong to units.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Claim {
    /// The files in and below this root's folder, up to the next root.
    Root(Text),
    /// The files in and below this called folder, up to the next module.
    Module(Text),
    /// This file, or the files below it.
    Path(Text),
    Glob {
        glob: Text,
        yields_to_ignore: bool,
    },
}

/// A claim that a file falls under.
struct Hit<'o> {
    claim: &'o Claim,
    /// The link through which it does.
    link: Option<&'o str>,
}

pub struct Owners<'a> {
    analysis: &'a Analysis,
    /// The units of today that make each claim. Only a deleted unit leaves none.
    claims: FxHashMap<Claim, Vec<(UnitId, Ownership)>>,
    globs: GlobIndex<Claim>,
    /// The folders whose files are not those of a module around them.
    libraries: FxHashSet<&'a str>,
    /// For each path that a link leads through, the links.
    links: FxHashMap<String, Vec<String>>,
    /// The files that may be a root's surroundings, sorted, until they have been looked at.
    candidates: Vec<String>,
    /// For each file that a rule gives to some of a root's deployments, the paths of such roots.
    deployments_files: FxHashMap<Text, FxHashSet<Text>>,
    config_files: Vec<String>,
    /// Where each unit reads a file of which nothing is known.
    unknown_files: Vec<(UnitId, Place)>,
    /// What kept a unit's files from being searched.
    problems: Vec<(UnitId, Diagnostic)>,
}

impl<'a> Owners<'a> {
    pub fn new(analysis: &'a Analysis) -> Owners<'a> {
        Owners::by_inputs(analysis).completed(None)
    }

    /// The part that needs no base, so that it can be worked out while git compares.
    pub fn by_inputs(analysis: &'a Analysis) -> Owners<'a> {
        let (links, candidates) = links_and_candidates(analysis);
        let mut owners = Owners {
            analysis,
            claims: FxHashMap::default(),
            globs: GlobIndex::default(),
            libraries: analysis.libraries.iter().map(|library| library.path.as_str()).collect(),
            links: links_by_target(analysis, links),
            candidates,
            deployments_files: FxHashMap::default(),
            config_files: configuration::files(analysis),
            unknown_files: Vec::new(),
            problems: Vec::new(),
        };
        let all: Vec<UnitId> = (0..analysis.units.len()).collect();
        for (unit, mut inputs) in analysis.workspace.input_files(&all).into_iter().enumerate() {
            owners.unknown_files.extend(inputs.unknown.drain(..).map(|place| (unit, place)));
            owners.problems.extend(inputs.problems.drain(..).map(|problem| (unit, problem)));
            owners.add(&analysis.units[unit], inputs);
        }
        owners
    }

    /// Adds the roots' surroundings. With `before`, a file also belongs to the units that had it there.
    pub fn completed(mut self, before: Option<&Analysis>) -> Owners<'a> {
        let (analysis, mut candidates) = (self.analysis, std::mem::take(&mut self.candidates));
        let Some(before) = before else {
            self.add_surroundings(analysis, &candidates);
            return self;
        };
        self.libraries.retain(|path| {
            before.libraries.binary_search_by(|one| one.path.as_str().cmp(path)).is_ok()
        });
        // A unit that was not summarised again has lost no input, unless another of them changed.
        let touched: Vec<UnitId> =
            (0..before.units.len()).filter(|&old| !before.shares(old, analysis)).collect();
        for (&old, inputs) in touched.iter().zip(before.workspace.input_files(&touched)) {
            self.add(&before.units[old], inputs);
        }
        let overlaid = before.repository().overlaid();
        let changed: Vec<_> = overlaid.filter(|file| surroundings::is_candidate(file)).collect();
        candidates.extend(changed.iter().copied().cloned());
        candidates.sort();
        candidates.dedup();
        self.add_surroundings(analysis, &candidates);
        // A changed file is weighed against the others, so they are all looked at again.
        if !changed.is_empty() {
            self.add_surroundings(before, &candidates);
        }
        self
    }

    fn add(&mut self, unit: &Unit, inputs: InputFiles) {
        let today = self.analysis.find(&unit.id);
        let mut claim = |claim: Claim, ownership: Ownership| {
            if let Claim::Glob { glob, .. } = &claim
                && !self.claims.contains_key(&claim)
            {
                self.globs.insert(glob, claim.clone());
            }
            self.claims.entry(claim).or_default().extend(today.map(|unit| (unit, ownership)));
        };
        claim(Claim::Root(unit.path.as_str().into()), Ownership::OwnFolder);
        for folder in inputs.modules {
            claim(Claim::Module(folder.clone()), Ownership::Module(folder));
        }
        for Input { path, role } in inputs.paths {
            let path = Text::from(path);
            if role == InputRole::GivenFile && unit.deployment.is_some() {
                self.deployments_files
                    .entry(path.clone())
                    .or_default()
                    .insert(unit.path.as_str().into());
            }
            claim(Claim::Path(path), Ownership::Input(role));
        }
        for Input { path: glob, role } in inputs.globs {
            if !is_glob(&glob) {
                claim(Claim::Path(glob.into()), Ownership::Input(role));
            } else {
                // Watching a whole folder does not undo `changes.ignore`; naming an ending does.
                let yields_to_ignore = role == InputRole::Watched && glob.ends_with('*');
                claim(Claim::Glob { glob: glob.into(), yields_to_ignore }, Ownership::Input(role));
            }
        }
    }

    /// `side` is today's analysis or the base's.
    fn add_surroundings(&mut self, side: &Analysis, candidates: &[String]) {
        for Served { file, role, units } in surroundings::served(side, candidates) {
            let given_in = self.deployments_files.get(file);
            for unit in units.into_iter().map(|unit| &side.units[unit]) {
                if !given_in.is_some_and(|roots| roots.contains(unit.path.as_str())) {
                    let claimant = self
                        .analysis
                        .find(&unit.id)
                        .map(|unit| (unit, Ownership::Input(role.clone())));
                    self.claims.entry(Claim::Path(file.into())).or_default().extend(claimant);
                }
            }
        }
    }

    /// A reason for each unit that a changed file belongs to, and a changed file that any unit may
    /// read unseen: one that belongs to none if there is one, and else any that is no Terraform file.
    pub fn reasons<'f>(&self, diff: &'f Diff) -> (Reasons, Option<&'f str>) {
        let mut reasons: Reasons = vec![None; self.analysis.units.len()];
        let (mut seen, mut unclaimed) = (FxHashSet::default(), None);
        for name in &diff.files {
            let (file, mut hits) = (Text::from(name.as_str()), self.hits(name));
            let is_submodule = diff.unseen.contains(name);
            if is_submodule {
                self.add_within(name, &mut hits);
            }
            if hits.is_empty() && !self.is_ignored(name) {
                unclaimed = unclaimed.or(Some(name.as_str()));
            }
            // A claim that an earlier file fell under has given its units their reason.
            for Hit { claim, link } in hits.into_iter().filter(|hit| seen.insert(hit.claim)) {
                for (unit, ownership) in &self.claims[claim] {
                    reasons[*unit].get_or_insert_with(|| Reason::File {
                        file: file.clone(),
                        link: link.map(Text::from),
                        ownership: if is_submodule {
                            Ownership::Submodule
                        } else {
                            ownership.clone()
                        },
                    });
                }
            }
        }
        for (unit, _) in &self.problems {
            reasons[*unit].get_or_insert(Reason::UnknownInputs);
        }
        let is_data =
            |file: &&str| !names::is_configuration(path::name(file)) && !self.is_ignored(file);
        (reasons, unclaimed.or_else(|| diff.files.iter().map(String::as_str).find(is_data)))
    }

    /// The units that a change to these files selects, sorted.
    pub fn units_of<'f>(&self, files: impl Iterator<Item = &'f str>) -> Vec<UnitId> {
        let claims: FxHashSet<_> = files.flat_map(|file| self.claims_on(file)).collect();
        let owners = claims.into_iter().flat_map(|claim| self.claimants(claim));
        Vec::from_iter(owners.chain(self.units_with_unknown_inputs()).collect::<BTreeSet<_>>())
    }

    /// The paths that some unit reads or links to. A glob gives a path that it may match.
    pub fn named_paths(&self) -> impl Iterator<Item = String> {
        let claimed = self.claims.keys().filter_map(|claim| match claim {
            Claim::Path(path) => Some(path.to_string()),
            Claim::Glob { glob, .. } => Some(glob.as_str().replace(['*', '?'], "x")),
            Claim::Root(_) | Claim::Module(_) => None,
        });
        claimed.chain(self.links.keys().cloned())
    }

    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.claims.keys()
    }

    /// The claims that a file falls under. One may come twice.
    pub fn claims_on(&self, file: &str) -> Vec<&Claim> {
        self.hits(file).into_iter().map(|hit| hit.claim).collect()
    }

    pub fn claimants(&self, claim: &Claim) -> impl Iterator<Item = UnitId> + use<'_> {
        self.claims[claim].iter().map(|(unit, _)| *unit)
    }

    /// Every path that a link leads through.
    pub fn link_targets(&self) -> impl Iterator<Item = &str> {
        self.links.keys().map(String::as_str)
    }

    /// The units that any file may belong to.
    pub fn units_with_unknown_inputs(&self) -> impl Iterator<Item = UnitId> {
        self.problems.iter().map(|(unit, _)| *unit)
    }

    /// Says where a file may be read unseen. `example` is a changed file that it may be.
    pub fn warnings(&self, example: Option<&str>, reasons: &Reasons) -> BTreeSet<String> {
        let mut warnings = BTreeSet::new();
        for (unit, place) in &self.unknown_files {
            if let Some(example) = example
                && self.analysis.units[*unit].selected
                && reasons[*unit].is_none()
            {
                warnings.insert(format!(
                    "{place} reads a file whose name is only known at run time; if it can be {example}, list that under `watch`"
                ));
            }
        }
        for (unit, Diagnostic { place, message, .. }) in &self.problems {
            let place = place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
            let id = self.analysis.id(*unit);
            warnings
                .insert(format!("{place}{message}. Until that is mended, any change selects {id}"));
        }
        warnings
    }

    /// What a change to the configuration means is worked out elsewhere.
    fn is_ignored(&self, file: &str) -> bool {
        let globs = &self.analysis.config.changes.ignore;
        self.config_files.iter().any(|config| config == file)
            || (!is_read_by_terraform(file) && globs.iter().any(|glob| glob.matches(file)))
    }

    fn hits(&self, file: &str) -> Vec<Hit<'_>> {
        let (is_ignored, mut hits) = (self.is_ignored(file), Vec::new());
        self.add_by_name(file, is_ignored, &mut hits);
        if !is_ignored {
            self.add_by_folder(file, None, &mut hits);
        }
        // A link may lie in a folder that another link leads to, so each new name is followed too.
        let (mut names, mut followed) = (vec![file.to_string()], FxHashSet::default());
        while let Some(name) = names.pop() {
            for passed in path::ancestors(&name) {
                for link in self.links.get(passed).into_iter().flatten() {
                    if followed.insert(link) {
                        let through_link = format!("{link}{}", &name[passed.len()..]);
                        self.add_by_name(&through_link, is_ignored, &mut hits);
                        if !is_ignored {
                            self.add_by_folder(link, Some(link), &mut hits);
                        }
                        names.push(through_link);
                    }
                }
            }
        }
        if self.analysis.repository().is_folder(file) {
            self.add_within(file, &mut hits);
        }
        hits
    }

    fn hit<'o>(&'o self, claim: &Claim, link: Option<&'o str>) -> Option<Hit<'o>> {
        self.claims.get_key_value(claim).map(|(claim, _)| Hit { claim, link })
    }

    /// An ignored file counts only where it is named itself, or by its ending.
    fn add_by_name<'o>(&'o self, file: &str, is_ignored: bool, hits: &mut Vec<Hit<'o>>) {
        for at in path::ancestors(file).take(if is_ignored { 1 } else { usize::MAX }) {
            hits.extend(self.hit(&Claim::Path(at.into()), None));
        }
        for claim in self.globs.matches(file) {
            if !(is_ignored && matches!(claim, Claim::Glob { yields_to_ignore: true, .. })) {
                hits.push(Hit { claim, link: None });
            }
        }
    }

    /// The innermost module around the file, and the innermost root.
    fn add_by_folder<'o>(&'o self, file: &str, link: Option<&'o str>, hits: &mut Vec<Hit<'o>>) {
        let mut is_in_inner_module = false;
        for folder in path::ancestors(file).skip(1) {
            if !is_in_inner_module {
                hits.extend(self.hit(&Claim::Module(folder.into()), link));
            }
            is_in_inner_module |= self.libraries.contains(folder);
            if let Some(hit) = self.hit(&Claim::Root(folder.into()), link) {
                // A file that is given to some deployments is theirs alone.
                if !self.deployments_files.get(file).is_some_and(|roots| roots.contains(folder)) {
                    hits.push(hit);
                }
                return;
            }
        }
    }

    /// git names a submodule that changed and none of the files in it, so any of them may have.
    fn add_within<'o>(&'o self, submodule: &str, hits: &mut Vec<Hit<'o>>) {
        for claim in self.claims.keys() {
            let (Claim::Root(at)
            | Claim::Module(at)
            | Claim::Path(at)
            | Claim::Glob { glob: at, .. }) = claim;
            let may_reach_in =
                matches!(claim, Claim::Glob { .. }) && submodule.starts_with(plain_start(at));
            if may_reach_in || path::is_within(at, submodule) {
                hits.push(Hit { claim, link: None });
            }
        }
        let inward = self.links.iter().filter(|(target, _)| path::is_within(target, submodule));
        for link in inward.flat_map(|(_, links)| links) {
            self.add_by_name(link, false, hits);
            self.add_by_folder(link, Some(link), hits);
        }
    }
}

pub fn is_read_by_terraform(file: &str) -> bool {
    let name = path::name(file);
    names::is_configuration(name)
        || names::automatic_rank(name).is_some()
        || name == names::LOCK_FILE
}

fn links_by_target(analysis: &Analysis, links: BTreeSet<String>) -> FxHashMap<String, Vec<String>> {
    let mut by_target: FxHashMap<String, Vec<String>> = FxHashMap::default();
    for link in &links {
        let _ = analysis.repository().resolve_noting(link, &mut |passed| {
            // A link to a folder above it would bring in the whole repository.
            if !path::is_within(link, passed) && path::name(passed) != ".." {
                by_target.entry(passed.into()).or_default().push(link.clone());
            }
        });
    }
    by_target
}

/// The links, and the files that may be a root's surroundings. git also knows those that the walk
/// does not come to: in hidden and ignored folders, and outside the analysed one.
fn links_and_candidates(analysis: &Analysis) -> (BTreeSet<String>, Vec<String>) {
    let listing = analysis.workspace.project.listing();
    let mut links: BTreeSet<String> = listing.links.iter().cloned().collect();
    let mut files = Vec::new();
    for folder in &listing.folders {
        let candidates = folder.files.iter().filter(|file| surroundings::is_candidate(&file.name));
        files.extend(candidates.map(|file| path::child(&folder.path, &file.name)));
    }
    for tracked in analysis.repository().tracked(surroundings::is_candidate).unwrap_or_default() {
        if tracked.is_link {
            links.insert(tracked.path.clone());
        }
        files.push(tracked.path);
    }
    files.retain(|file| surroundings::is_candidate(file));
    files.sort_unstable();
    files.dedup();
    (links, files)
}
