//! The error for work that was tried and did not succeed.

use std::collections::BTreeSet;

use super::engine::{Outcome, Run};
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

/// A worker that was refused a tool often fails for that reason, and does not say so.
pub fn with_denials(run: &Run, mut error: Error) -> Error {
    const MOST_NAMED: usize = 5;
    let denied: BTreeSet<String> = run.with_saved(|saved| {
        let reports = saved
            .steps
            .iter()
            .filter_map(|step| step.outcome.as_ref()?.agent.as_ref());
        reports.flat_map(|report| report.denied.clone()).collect()
    });
    if error.code != Code::TaskFailed || denied.is_empty() {
        return error;
    }
    let named = Vec::from_iter(
        denied
            .iter()
            .take(MOST_NAMED)
            .map(|what| format!("`{what}`")),
    );
    error.message = format!(
        "{}. The worker was refused {}, and runnrr.allow lists what it may run.",
        error.message.trim_end_matches(['.', ':']),
        named.join(", ")
    );
    error.with("denied", denied)
}

/// The lines under an error's message, such as the end of a command's output.
pub fn detail_lines(error: &Error) -> Vec<&str> {
    let lines = error.details.get("why").and_then(|why| why.as_array());
    lines
        .into_iter()
        .flatten()
        .filter_map(|line| line.as_str())
        .collect()
}

/// Whether every other ticket would meet it too, so that the queue stops.
pub fn stops_the_queue(error: &Error) -> bool {
    use Code::{Cancelled, LimitReached, NoWorker, RemoteUnreachable, TargetBroken};
    matches!(
        error.code,
        NoWorker | Cancelled | TargetBroken | LimitReached | RemoteUnreachable
    )
}

/// Otherwise the ticket is given back as it is, and is not blocked.
pub fn is_tickets_fault(error: &Error) -> bool {
    !stops_the_queue(error)
        && !matches!(
            error.code,
            Code::BranchCheckedOut | Code::NotLanded | Code::PushRefused
        )
}

/// An approval's details start with its command, and a failure's end with its cause.
pub fn main_detail(error: &Error) -> Option<&str> {
    let lines = detail_lines(error);
    if error.code.waits_for_a_person() {
        lines.first().copied()
    } else {
        lines.last().copied()
    }
}
