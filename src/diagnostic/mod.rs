//! A finding: what is wrong, where, and what to do about it.

mod code;
mod secrets;
pub mod snippet;
mod text;

use lean_string::LeanString;

pub use code::{Code, Severity};
pub use secrets::{
    UNKNOWN_PART, is_secret_name, is_secret_setting, public_parts, redacted, without_strings,
    without_values,
};
pub use text::{closest, misspelt, nearest, printable};

/// A spot in a file of the repository.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// Relative to the analysed folder, with `/`.
    pub file: LeanString,
    /// From 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    /// How many characters of that line are meant.
    pub width: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    pub help: String,
    /// What it is about, if the message also holds hints that change with unrelated files.
    pub subject: Option<String>,
    pub place: Option<Place>,
    /// Further places that belong to the finding, each with a note.
    pub related: Vec<(Place, String)>,
    /// The ids of the roots involved. The first is the one that the finding is filed under.
    pub modules: Vec<String>,
}

impl Place {
    pub fn start_of(file: &str) -> Place {
        Place { file: file.into(), line: 1, column: 1, width: 0 }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Diagnostic {
    pub fn new(code: Code, message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
        Diagnostic {
            code,
            severity: code.default_severity(),
            message: message.into(),
            help: help.into(),
            subject: None,
            place: None,
            related: Vec::new(),
            modules: Vec::new(),
        }
    }

    pub fn at(self, place: Place) -> Diagnostic {
        Diagnostic { place: Some(place), ..self }
    }

    /// The message without its line and column numbers, which any edit above them changes.
    pub fn message_without_lines(&self) -> String {
        let mut parts = self.message.split(':');
        let mut message = parts.next().unwrap_or_default().to_string();
        message.extend(parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit())));
        message
    }

    pub fn in_module(mut self, id: &str) -> Diagnostic {
        self.modules.push(id.to_string());
        self
    }
}
