//! The kinds of objects that blocks make and look up.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::load::READ_TYPES;
use crate::syntax::{Block, File};

/// A type without its provider's name, and what is done with it. It is a hash, so that each unit
/// can keep its kinds. Two types with one hash only cost the time to evaluate both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Kind {
    hash: u32,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Usage {
    Made,
    LookedUp,
    LookedUpByTags,
}

impl Kind {
    pub fn of_type(type_name: &str, usage: Usage) -> Kind {
        let name = type_name.split_once(['_']).map_or(type_name, |(_, rest)| rest);
        Kind { usage, ..Kind::of_module(name) }
    }

    /// A module named `key_vault` is of one kind with `azurerm_key_vault`.
    pub fn of_module(name: &str) -> Kind {
        Kind { hash: FxBuildHasher.hash_one(name) as u32, usage: Usage::Made }
    }

    pub fn with(self, usage: Usage) -> Kind {
        Kind { usage, ..self }
    }

    pub(super) fn of_block(file: &File, block: &Block) -> Option<Kind> {
        let usage = match &*file.name(block.kind) {
            "resource" => Usage::Made,
            "data" | "ephemeral" => Usage::LookedUp,
            _ => return None,
        };
        let type_name = file.name(*block.labels().first()?);
        (!READ_TYPES.contains(&&*type_name)).then(|| Kind::of_type(&type_name, usage))
    }
}
