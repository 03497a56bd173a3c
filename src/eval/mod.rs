//! An expression and a scope to a value.

pub mod access;
mod call;
mod constraint;
mod error;
mod evaluator;
pub mod faults;
mod functions;
mod host;
mod iteration;
pub mod limits;
mod operators;
mod scope;
mod template;

pub use constraint::Constraint;
pub use error::{ErrorKind, EvalError};
pub use evaluator::Evaluator;
#[cfg(feature = "import")]
pub use functions::json::encode as jsonencode;
pub use host::{FileContent, Host};
pub use limits::Budget;
pub use scope::{Constants, Disk, KeyOf, Marks, Scope, constant_of_text};

pub type Result<T> = std::result::Result<T, EvalError>;
