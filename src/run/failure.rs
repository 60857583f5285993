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

/// Whether every other ticket would meet it too, so that the queue stops.
pub fn stops_the_queue(error: &Error) -> bool {
    use Code::{Cancelled, NoWorker, PushRefused, RemoteUnreachable, TargetBroken};
    matches!(
        error.code,
        NoWorker | Cancelled | TargetBroken | PushRefused | RemoteUnreachable
    )
}

/// Otherwise the ticket is given back as it is, and is not blocked.
pub fn is_tickets_fault(error: &Error) -> bool {
    !stops_the_queue(error) && !matches!(error.code, Code::BranchCheckedOut | Code::NotLanded)
}

/// An approval's details start with its command, and a failure's end with its cause.
pub fn main_detail(error: &Error) -> Option<&str> {
    let lines = error.details.get("why")?.as_array()?;
    let line = if error.code.waits_for_a_person() {
        lines.first()
    } else {
        lines.last()
    };
    line?.as_str()
}
