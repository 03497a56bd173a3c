//! Bytes to blocks with spans. A scanner finds the structure, and an expression is parsed only
//! when it is asked for. Native and JSON syntax look the same from outside.

#[cfg(any(test, fuzzing))]
pub mod agreement;
mod annotation;
mod ast;
mod error;
mod file;
mod json;
mod lexer;
mod lower;
mod mend;
mod parse;
mod scan;
mod simple;
mod template;
#[cfg(test)]
mod tests;

pub use annotation::Directive;
pub use ast::{BinaryOp, Expr, ExprKind, ForExpr, Iteration, Part, Span, Step, UnaryOp};
pub use error::{CORRECT_IT, LIMIT_HELP, SyntaxError};
pub use file::{Attribute, Block, Body, File, MAX_FILE_BYTES, Strings};
pub use lexer::byte_set;
