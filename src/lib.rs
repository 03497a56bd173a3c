//! Static analysis for Terraform and OpenTofu monorepos. Start at [`Monorepo`].

mod analysis;
mod api;
mod changes;
mod checks;
mod cli;
mod config;
mod diagnostic;
mod eval;
mod files;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod graph;
mod heuristics;
#[cfg(feature = "import")]
mod import;
mod init;
mod instance;
mod inventory;
mod link;
mod lookup;
mod memo;
mod module;
mod pipeline;
mod report;
mod state;
mod syntax;
#[cfg(test)]
mod testing;
mod unit;
mod value;
mod version;
mod workspace;

pub use api::{Dependency, Error, Finding, Monorepo};
#[doc(hidden)]
pub use cli::main;
