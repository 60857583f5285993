//! A ticket and an issue in the terms that they share. Pure.

use super::text::{goal_of, title_of};
use crate::error::Result;
use crate::format::markdown::text;
use crate::format::{Facts, Id, IssueRecord, Status, Ticket, tag};
use crate::rules::World;

pub fn of_ticket(ticket: &Ticket, world: &dyn World) -> Result<Facts> {
    let epic = match ticket.epic.as_deref().and_then(Id::parse) {
        Some(id) => world.find(id)?,
        None => None,
    };
    Ok(Facts {
        title: ticket.title.clone(),
        body: text::normalised(ticket.goal_text.as_deref().unwrap_or_default()),
        labels: ticket.tags.iter().cloned().collect(),
        assignees: Vec::from_iter(ticket.owner.clone()),
        milestone: epic.map(|epic| epic.title().to_owned()),
        is_closed: ticket.status == Status::Done,
    })
}

/// An issue as a ticket would have it. Of several assignees, the `owner` stays if they are one.
pub fn as_ours(theirs: &Facts, owner: Option<&String>) -> Facts {
    let stays = owner.filter(|owner| {
        theirs
            .assignees
            .iter()
            .any(|login| login.eq_ignore_ascii_case(owner))
    });
    Facts {
        title: title_of(&theirs.title),
        body: goal_of(&theirs.body),
        labels: theirs
            .labels
            .iter()
            .map(|label| tag(label))
            .filter(|tag| !tag.is_empty())
            .collect(),
        assignees: Vec::from_iter(stays.or(theirs.assignees.first()).cloned()),
        milestone: theirs.milestone.as_deref().map(title_of),
        is_closed: theirs.is_closed,
    }
}

/// The issue as it was when it was last read.
pub fn last_seen(record: &IssueRecord) -> Facts {
    Facts {
        title: record
            .held
            .title
            .clone()
            .unwrap_or_else(|| record.theirs.title.clone()),
        body: record
            .held
            .body
            .clone()
            .unwrap_or_else(|| record.theirs.body.clone()),
        ..record.theirs.clone()
    }
}
