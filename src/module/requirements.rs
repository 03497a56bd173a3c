//! What a module's code asks of the job that runs it.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::cache::ResolvedModule;
use crate::diagnostic::Place;
use crate::syntax::{Block, Expr, ExprKind, File, Step, Strings};

const WORKSPACE: &str = ".workspace";

impl ResolvedModule {
    /// A quick test that saves parsing: whether a block of this kind has the word.
    pub fn mentions(&self, kind: &str, word: &str) -> bool {
        self.blocks_of(kind).any(|(file, block)| file.slice(block.body).contains(word))
    }

    /// Whether one of its variables has this flag, such as `ephemeral = true`.
    pub fn has_variable_that_is(&self, flag: &str) -> bool {
        self.mentions("variable", flag)
            && self.variables().values().any(|one| one.has_flag(flag, true).unwrap_or(false))
    }

    /// Whether Terraform refuses to plan without a value for this variable.
    pub fn requires_variable(&self, name: &str) -> bool {
        self.variables().get(name).is_some_and(|variable| variable.lacks("default"))
    }

    /// The first place that refers to `terraform.workspace`.
    pub fn workspace_reference(&self) -> Option<&Place> {
        static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(WORKSPACE));
        let search = || {
            if self.files.iter().all(|file| FINDER.find(file.text().as_bytes()).is_none()) {
                return None;
            }
            self.all_blocks().find_map(|(file, block)| workspace_reference_in(file, &block))
        };
        self.workspace_reference.get_or_init(search).as_ref()
    }
}

fn workspace_reference_in(file: &File, block: &Block) -> Option<Place> {
    if !file.slice(block.body).contains(WORKSPACE) {
        return None;
    }
    let is_workspace = |expr: &Expr| {
        matches!(&expr.kind, ExprKind::Reference(root, steps)
            if matches!(&**root, "terraform" | "tofu")
                && steps.first().and_then(Step::name) == Some("workspace"))
    };
    let body = file.body(block).ok()?;
    let own = body.attributes.iter().find(|attribute| {
        file.slice(attribute.value).contains(WORKSPACE)
            && file
                .expression(attribute.value, Strings::Templates)
                .is_ok_and(|expr| expr.descendants().any(is_workspace))
    });
    own.map(|attribute| file.place(attribute.name))
        .or_else(|| body.blocks.iter().find_map(|inner| workspace_reference_in(file, inner)))
}
