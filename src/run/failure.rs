//! The error for work that was tried and did not succeed.

use super::engine::Outcome;
use crate::error::{Code, Error, RunHint};

/// The engine fills in the run's id.
pub fn failed(message: impl Into<String>) -> Error {
    Error::new(Code::TaskFailed, message, RunHint::ShowSteps { run: None })
}

/// The same, with the last lines that a step printed.
pub fn failed_with(message: impl Into<String>, outcome: &Outcome) -> Error {
    let printed = outcome.printed(1500);
    let lines: Vec<_> = printed.lines().collect();
    failed(message).with("why", &lines[lines.len().saturating_sub(15)..])
}
