//! What a command answers once it has written a ticket, an epic or an ADR.

use super::describing;
use super::output::{Output, Reply};
use super::style::{indented, line};
use crate::error::{LandingHint, Result};
use crate::format::{Stage, Status};
use crate::ops::{Created, Marked, Moved, Updated};
use crate::service::Service;
use crate::wording::{self, Reader};

pub fn new(out: &Output, created: Created) -> Result<Reply> {
    let entity = &created.entity;
    out.reply(&created, || {
        line("Created ", entity.id(), format!(": {}", entity.title()))
    })
}

pub fn updated(out: &Output, updated: Updated) -> Result<Reply> {
    let verb = if updated.changed {
        "Updated "
    } else {
        "Nothing to change in "
    };
    out.reply(&updated, || {
        let entity = updated.entity();
        line(verb, entity.id(), format!(": {}", entity.title()))
    })
}

pub fn marked(out: &Output, marked: Marked, are_tasks: bool) -> Result<Reply> {
    let ticket = &marked.ticket;
    let boxes = if are_tasks {
        &marked.tasks
    } else {
        &marked.acceptance_criteria
    };
    let text = || {
        line("", ticket.id, format!(": {}", ticket.title)) + &indented(&describing::boxes(boxes))
    };
    let reply = out.reply(&marked, text)?;

    if are_tasks || !marked.unchecked.is_empty() || ticket.status != Status::InProgress {
        return Ok(reply);
    }
    Ok(reply.remark(Some(format!(
        "No criterion is open. Finish with `git runnrr done {}`.",
        ticket.id
    ))))
}

pub fn moved(service: &Service, out: &Output, moved: Moved) -> Result<Reply> {
    let ticket = &moved.ticket;
    let id = ticket.id.to_string();
    let next = match moved.stage {
        Some(Stage::Review | Stage::Landable) if service.workspace().is_agent() => {
            Some(LandingHint::GoOn)
        }
        Some(Stage::Review) => Some(LandingHint::Review { id }),
        Some(Stage::Landable) => Some(LandingHint::Land { id }),
        _ => None,
    };
    let event = match moved.previous_state {
        _ if moved.stage == Some(Stage::Review) => " is submitted, and waits for review".to_owned(),
        _ if moved.stage == Some(Stage::Landable) => " is submitted, and can land".to_owned(),
        previous if previous == ticket.status => format!(" is {}", ticket.standing()),
        previous => format!(": {previous} -> {}", ticket.standing()),
    };
    let reply = out.reply(&moved, || {
        line("", ticket.id, format!("{event}: {}", ticket.title))
            + &indented(&describing::flags(&moved.flags))
    })?;
    Ok(reply.remark(next.map(|hint| wording::hint(&hint.into(), Reader::Shell))))
}
