//! What the formats for merge and pull requests share: a file under the git root, and a
//! fingerprint that survives edits elsewhere in that file.

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::analysis::Analysis;
use crate::diagnostic::{Diagnostic, Place};
use crate::files::path;

pub struct Annotation<'a> {
    pub finding: &'a Diagnostic,
    pub place: Place,
    pub fingerprint: String,
}

impl Annotation<'_> {
    /// The message and its remedy.
    pub fn description(&self) -> String {
        match self.finding.help.as_str() {
            "" => self.finding.message.clone(),
            help => format!("{}\nhelp: {help}", self.finding.message),
        }
    }
}

pub fn annotations(analysis: &Analysis) -> Vec<Annotation<'_>> {
    let mut seen = FxHashMap::<String, usize>::default();
    let annotate = |finding| {
        let place = from_git_root(analysis, &place_of(analysis, finding));
        let identity = identity(finding, &place.file);
        // Both platforms merge findings with one fingerprint, so equal ones are numbered.
        let number = *seen.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
        let digest = Sha256::digest(format!("{identity}\0{number}"));
        let fingerprint = digest.iter().take(16).map(|byte| format!("{byte:02x}")).collect();
        Annotation { finding, place, fingerprint }
    };
    analysis.diagnostics.iter().map(annotate).collect()
}

/// The platforms drop a finding without a location, so such a one is put on its root's folder.
fn place_of(analysis: &Analysis, finding: &Diagnostic) -> Place {
    let folder = || {
        let unit = finding.modules.first().and_then(|id| analysis.find(id));
        Place::start_of(unit.map_or(".", |unit| &analysis.units[unit].path))
    };
    finding.place.clone().unwrap_or_else(folder)
}

/// The same place, relative to the top of the work tree and counted from 1.
pub fn from_git_root(analysis: &Analysis, place: &Place) -> Place {
    let file = path::join(&path::clean(&analysis.dir_in_repository), &place.file).into();
    Place { file, line: place.line.max(1), column: place.column.max(1), width: place.width }
}

/// What a finding is about, without the line and column numbers that its message may hold.
fn identity(finding: &Diagnostic, file: &str) -> String {
    let module = finding.modules.first().map_or("", String::as_str);
    [finding.code.name(), file, module, &finding.message_without_lines()].join("\0")
}
