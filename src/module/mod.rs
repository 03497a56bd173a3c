//! What a folder declares. A `Module` is immutable and knows no other module; the `ModuleCache`
//! says which folder each of its calls leads to.

mod backend;
mod cache;
mod called;
mod declarations;
mod kind;
mod load;
pub mod local_cycles;
pub mod names;
mod objects;
mod output_references;
mod providers;
mod references;
mod requirements;
mod sources;
mod terraform_block;
mod validate;
mod var_file;

pub use backend::{Backend, SettingsBlock};
pub use cache::{ModuleCache, ResolvedModule, Target, is_local, may_be_bare_folder, unreadable};
pub use called::{CalledModules, MAX_MODULE_DEPTH, leads_to, leads_to_reads, too_deep};
pub use declarations::{Argument, Arguments, Declared, ENABLED, body_of, nested_in};
pub use kind::{Kind, Usage};
pub use load::{OUTPUT_HOLDERS, READ_TYPES, is_override, unused_annotation};
pub use objects::{RemoteCall, kinds_of};
pub use output_references::{OutputReference, OutputUse, output_use};
pub use providers::{locked_providers, required_providers};
pub use validate::validate;
pub use var_file::{Unusable, VarFile};
