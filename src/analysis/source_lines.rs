//! The line that a finding points at, fit to be shown.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::diagnostic::{Place, redacted, without_strings};
use crate::files::{Repository, path};
use crate::module::names;
use crate::syntax::MAX_FILE_BYTES;
use crate::value::Text;

/// Files are read again only when a finding is shown, and then once.
#[derive(Debug, Default)]
pub struct SourceLines(Mutex<FxHashMap<Text, Arc<Vec<String>>>>);

impl SourceLines {
    /// Values that may be secret are blanked, character for character.
    pub fn get(&self, repository: &Repository, place: &Place) -> Option<String> {
        // A finding about a whole file has no line to show, and the file may be encrypted.
        if place.width == 0 && place.line <= 1 && place.column <= 1 {
            return None;
        }
        let known = self.0.lock().ok()?.get(&place.file).cloned();
        let lines = known.unwrap_or_else(|| {
            let bytes = repository.read(&place.file, MAX_FILE_BYTES).unwrap_or_default();
            Arc::new(crate::files::text::decode(&bytes).lines().map(String::from).collect())
        });
        self.0.lock().ok()?.insert(place.file.clone(), lines.clone());
        let index = (place.line as usize).checked_sub(1)?;
        let line = lines.get(index).filter(|line| !line.contains('\0'))?;
        let may_be_a_secret = names::may_hold_settings(path::name(&place.file))
            || is_in_sensitive_block(&lines, index);
        Some(if may_be_a_secret { without_strings(line) } else { redacted(line) })
    }
}

/// The file may be broken, so this goes by how blocks are usually laid out.
fn is_in_sensitive_block(lines: &[String], index: usize) -> bool {
    const MAX_BLOCK_LINES: usize = 500;
    let starts_block =
        |line: &&String| line.starts_with(|c: char| c.is_ascii_lowercase()) && line.contains('{');
    let above = lines[..=index]
        .iter()
        .rev()
        .take(MAX_BLOCK_LINES)
        .position(|line| starts_block(&line))
        .unwrap_or(0);
    let rest = lines[index - above + 1..]
        .iter()
        .take(MAX_BLOCK_LINES)
        .take_while(|line| !starts_block(line));
    let mut block = std::iter::once(&lines[index - above]).chain(rest);
    block.any(|line| {
        line.split_once("sensitive").is_some_and(|(_, after)| {
            after.trim_start_matches(['"', ' ', '=', ':', '(']).starts_with("true")
        })
    })
}
