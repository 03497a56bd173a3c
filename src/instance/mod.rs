//! Evaluates one root: its variables, locals, module calls and repeated blocks. Nothing here knows
//! other roots.
//!
//! A value may need any other, so `evaluation`, `scope`, `variables`, `calls`, `repetition`,
//! `reads` and `identity` recurse into each other. `trace`, `objects` and `referenced_files` only
//! ask them.

mod blocks;
mod built_files;
mod calls;
mod disk;
mod evaluation;
mod identity;
mod inputs;
mod locals;
mod objects;
mod path_arguments;
mod providers;
mod reads;
mod referenced_files;
mod repetition;
mod scope;
mod trace;
mod variables;

pub use built_files::may_build_files;
pub use disk::RootDisk;
pub use evaluation::{Evaluation, OutputsOf, Setup};
pub use inputs::{Input, Inputs};
pub use objects::Declaration;
pub use reads::{BlockInstance, StateRead};
pub use referenced_files::{ReferencedFile, may_name_files};
pub use trace::Trace;
pub use variables::Layer;
