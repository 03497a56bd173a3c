//! What one evaluation of a unit's or a stack's files shares, and what it notes on the way.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::files::{ConfigFile, ConfigFiles, Loaded};
use crate::diagnostic::{Code, Diagnostic, Place};
use crate::eval::{Budget, Result, faults};
use crate::files::{Kind, Repository, path};
use crate::instance::ReferencedFile;
use crate::module::names;
use crate::value::{Cause, Pattern, Value};

pub type Environment<'a> = &'a dyn Fn(&str) -> Option<Pattern>;

pub struct Reader<'a> {
    pub files: &'a ConfigFiles,
    /// Notes what is read.
    pub repository: &'a Repository,
    /// The folder of the unit, or of the stack.
    pub original: &'a str,
    /// For each generated folder, the one that it is a copy of.
    pub copies: &'a BTreeMap<String, String>,
    /// What the configuration sets a job's variable to.
    pub environment: Environment<'a>,
    /// Whether `get_env` gives its default for any other variable. A job may well have more.
    pub takes_defaults: bool,
    pub budget: Budget,
    pub notes: RefCell<Notes>,
    /// The files that `read_terragrunt_config` has loaded. One that is being loaded has no value.
    pub loaded: RefCell<FxHashMap<String, Option<Value>>>,
}

#[derive(Default)]
pub struct Notes {
    /// A `get_env` has a default that was not taken.
    pub has_unused_default: bool,
    /// The files that functions name, from the analysed folder.
    pub referenced: Vec<ReferencedFile>,
    /// The words of commands that may name a file, each from the analysed folder.
    pub commands: Vec<(String, Place)>,
    pub problems: Vec<Diagnostic>,
}

/// A path that is not known before a run, and that may hide dependencies.
pub struct Hidden {
    /// Such as `the path of include "root"`.
    pub what: String,
    pub cause: Cause,
    pub place: Place,
}

impl Hidden {
    pub fn finding(&self) -> Diagnostic {
        let Hidden { what, cause, place } = self;
        let message = format!("{what} is not known, so dependencies may be missing: {cause}");
        let help = "correct it, give the variable under `env` in terraci.yaml, or declare the \
                    dependencies with `# terraci:depends-on PATH` and put `# terraci:ignore` above \
                    this block";
        Diagnostic::new(Code::UnresolvedDependency, message, help).at(place.clone())
    }
}

impl<'a> Reader<'a> {
    pub fn new(
        files: &'a ConfigFiles,
        repository: &'a Repository,
        original: &'a str,
        copies: &'a BTreeMap<String, String>,
        environment: Environment<'a>,
    ) -> Reader<'a> {
        let (budget, notes, loaded) = Default::default();
        let takes_defaults = false;
        Reader {
            files,
            repository,
            original,
            copies,
            environment,
            takes_defaults,
            budget,
            notes,
            loaded,
        }
    }

    /// A written path as seen from `folder`, as a clean one from the analysed folder.
    pub fn locate(&self, folder: &str, written: &str) -> String {
        let joined = path::join(folder, written);
        if path::is_within(&joined, ".") { joined } else { self.repository.relative(&joined) }
    }

    /// Where the checkout has what a job would find at `path`, after generating the stack.
    pub fn in_checkout(&self, path: &str) -> String {
        let copy = path::ancestors(path).find_map(|folder| self.copies.get_key_value(folder));
        match copy {
            Some((folder, original)) => path::join(original, &path::relative(folder, path)),
            None => path.into(),
        }
    }

    pub fn kind_of(&self, path: &str) -> Option<Kind> {
        self.files.kind(self.repository, &self.in_checkout(path))
    }

    pub fn load(&self, path: &str) -> Loaded {
        self.files.get(self.repository, &self.in_checkout(path))
    }

    /// A file that may be absent.
    pub fn load_if_there(&self, path: &str) -> Option<Arc<ConfigFile>> {
        self.kind_of(path).and_then(|_| self.load(path).ok())
    }

    /// The file that makes a folder a unit.
    pub fn unit_file(&self, folder: &str) -> Option<String> {
        let mut files = names::UNIT_FILES.iter().map(|name| path::child(folder, name));
        files.find(|file| self.kind_of(file) == Some(Kind::File))
    }

    /// A path that is written in `folder`, as one from the analysed folder.
    pub fn referenced(&self, folder: &str, written: &Pattern, place: Place) -> ReferencedFile {
        let located = |text: &str| self.in_checkout(&self.locate(folder, text));
        let path = match written.as_text() {
            Some(text) => Pattern::text(&located(text)),
            None => written.map_texts(|at, text| match (at, path::split(text)) {
                (0, (start, rest)) => format!("{}/{rest}", located(start)),
                _ => text.into(),
            }),
        };
        ReferencedFile { path, glob: None, place }
    }

    /// Any word of a command that runs in `folder` may be a script.
    pub fn note_command(&self, folder: &str, words: &[Value], place: &Place) {
        for pattern in words.iter().filter_map(Value::to_pattern) {
            let words =
                pattern.texts().flat_map(|text| text.split([' ', '\t', '\n', ';', '"', '\'', '=']));
            for word in words.filter(|word| word.contains(['/', '.'])) {
                let path = self.in_checkout(&self.locate(folder, word));
                self.notes.borrow_mut().commands.push((path, place.clone()));
            }
        }
    }

    pub fn report(&self, finding: Diagnostic) {
        faults::report(&mut self.notes.borrow_mut().problems, finding);
    }

    pub fn settle(&self, result: Result<Value>, subject: impl FnOnce() -> String) -> Value {
        faults::settle(result, subject, &self.budget, |finding| self.report(finding))
    }
}
