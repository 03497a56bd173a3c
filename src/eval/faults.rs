//! How an evaluation carries on around a failure, and notes those that must be reported.

use super::{Budget, ErrorKind, Result};
use crate::diagnostic::{Code, Diagnostic};
use crate::value::Value;

/// Parsing something broken can be slow, so a unit may not do it often.
const STEPS_FOR_A_FAULT: u64 = 50_000;

/// Adds a finding, unless it repeats a recent one.
pub fn report(problems: &mut Vec<Diagnostic>, finding: Diagnostic) {
    // A used-up budget fails everything after it, and one finding says it all.
    let repeats = |earlier: &Diagnostic| {
        earlier.message == finding.message
            && (earlier.place == finding.place || finding.code == Code::Limit)
    };
    if !problems.iter().rev().take(32).any(repeats) {
        problems.push(finding);
    }
}

/// A failure becomes an unknown, so that it spoils only what needs the value. Terraform's `try`
/// does not reach across names either.
pub fn settle(
    result: Result<Value>,
    subject: impl FnOnce() -> String,
    budget: &Budget,
    report: impl FnOnce(Diagnostic),
) -> Value {
    result.unwrap_or_else(|error| {
        if !error.is_invalid() {
            report(error.finding());
        }
        if error.kind == ErrorKind::Syntax {
            let _ = budget.spend(STEPS_FOR_A_FAULT);
        }
        error.as_unknown(&subject())
    })
}
