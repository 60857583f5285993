//! What `exec` prints: a ticket's context, and the steps to take.

use super::output::Output;
use super::style::plain;
use crate::format::Status;
use crate::format::markdown::text::excerpt;
use crate::ops::{ActionKind, Briefing};

/// The context is cut to `limit` characters.
pub fn briefing(exec: &Briefing, out: &Output, limit: usize) -> String {
    let rest = format!("`git runnrr exec {}` has the rest.", exec.ticket.id);
    let steps: String = steps(exec)
        .iter()
        .map(|step| format!("- {}\n", out.as_agent(step)))
        .collect();
    format!(
        "{}\n## What to do\n\n{}",
        excerpt(&exec.context.markdown, limit, &rest),
        plain(steps)
    )
}

fn steps(exec: &Briefing) -> Vec<String> {
    let ticket = &exec.ticket;
    let id = ticket.id;
    if ticket.status == Status::Done {
        return vec!["It is closed. Take another with `git runnrr next --claim`.".to_owned()];
    }

    if ticket.is_submitted() {
        return vec![
            "Its work is submitted. Take another with `git runnrr next --claim`.".to_owned(),
        ];
    }

    let mut steps = Vec::new();
    if let Some(returned) = &ticket.delivery.returned {
        let why = returned.why.lines().next().unwrap_or_default();
        steps.push(format!(
            "It was returned, with its work on the branch {}. Put this right: {why}",
            returned.branch
        ));
    }
    if exec.may_start() {
        steps.push(format!("Claim it: `git runnrr start {id}`"));
    }
    if let Some(start) = exec.action(ActionKind::Start) {
        steps.extend(
            start
                .blocked_by
                .iter()
                .map(|cause| format!("You cannot start it: {cause}")),
        );
    }
    steps.push(format!(
        "Note progress: `git runnrr log {id} \"<message>\"`"
    ));
    if let Some((number, _)) = ticket.open_criteria().next() {
        let runs = if ticket.executable_criteria().next().is_some() {
            " (which runs a `cli:` one)"
        } else {
            ""
        };
        steps.push(format!(
            "Tick each criterion once it is met: `git runnrr check {id} {number}`{runs}"
        ));
    }
    steps.push(format!(
        "Commit your work, then finish: `git runnrr done {id}`"
    ));
    steps
}
