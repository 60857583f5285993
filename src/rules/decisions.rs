//! Which changes are, under a policy, a person's decisions. They are read from the states before
//! and after, so no route to the branch can leave one out.

use super::{World, readiness};
use crate::error::Result;
use crate::format::markdown::Checkbox;
use crate::format::{
    Act, Adr, AdrStatus, Decision, Entity, Id, Settings, Status, Ticket, digest, layout,
};

/// In a change that one writer made.
pub fn in_change(
    before: Option<&Entity>,
    after: &Entity,
    world: &dyn World,
) -> Result<Vec<Decision>> {
    let mut decisions = in_merge(before, after);
    if let Some(after) = after.ticket() {
        decisions.extend(on_blockers(before.and_then(Entity::ticket), after, world)?);
    }
    Ok(decisions)
}

/// Between a merge and one of its parents. What a ticket waited for at the time is not known there.
pub fn in_merge(before: Option<&Entity>, after: &Entity) -> Vec<Decision> {
    match after {
        Entity::Ticket(after) => on_ticket(before.and_then(Entity::ticket), after),
        Entity::Adr(after) => Vec::from_iter(on_adr(before.and_then(Entity::adr), after)),
        Entity::Epic(_) => Vec::new(),
    }
}

/// Only a command or a hand edit is held to this. A repair, which takes back a cancellation, is not.
pub fn reviving(before: Option<&Entity>, after: &Entity) -> Option<Decision> {
    let is_revived = before?.ticket()?.is_cancelled() && !after.ticket()?.is_cancelled();
    is_revived.then(|| Decision::new(Act::Revive, after.id(), ""))
}

/// The decision to approve this change with these criteria.
pub fn approving(id: Id, patch: &str, criteria: &str) -> Decision {
    Decision::new(Act::Approve, id, format!("{patch} {criteria}"))
}

fn approval(ticket: &Ticket) -> Option<Decision> {
    let approval = ticket.delivery.approval.as_ref()?;
    Some(approving(ticket.id, &approval.patch, &approval.criteria))
}

fn on_ticket(before: Option<&Ticket>, after: &Ticket) -> Vec<Decision> {
    let mut decisions = Vec::new();
    if approval(after) != before.and_then(approval) {
        decisions.extend(approval(after));
    }
    if after.is_cancelled() && before.is_some_and(|before| !before.is_cancelled()) {
        decisions.push(Decision::new(Act::Cancel, after.id, ""));
    }
    decisions
}

fn on_blockers(
    before: Option<&Ticket>,
    after: &Ticket,
    world: &dyn World,
) -> Result<Vec<Decision>> {
    let Some(before) = before else {
        return Ok(Vec::new());
    };
    let status_of = |id| Ok(world.find(id)?.and_then(|entity| entity.status()));
    let mut decisions = Vec::new();

    let was_waiting = !matches!(before.status, Status::InProgress | Status::Done);
    if was_waiting
        && after.status == Status::InProgress
        && !readiness::waits(&after.blocked_by, status_of)?.is_empty()
    {
        decisions.push(Decision::new(Act::Start, after.id, ""));
    }

    let mut removed = before.blocked_by.clone();
    removed.retain(|blocker| !after.blocked_by.contains(blocker));
    for wait in readiness::waits(&removed, status_of)? {
        decisions.push(Decision::new(Act::Unblock, after.id, wait.id));
    }
    Ok(decisions)
}

/// Of what is frozen once it is accepted.
pub fn adr_digest(adr: &Adr) -> String {
    let lines = adr.decided_lines().into_iter().map(|(_, (line, _))| line);
    digest([digest([&adr.title]), digest(&adr.checks), digest(lines)])
}

/// One that arrives retired has never been in force here.
fn on_adr(before: Option<&Adr>, after: &Adr) -> Option<Decision> {
    let is_new = before.is_none();
    if before.is_some_and(|before| before.status == after.status) {
        return None;
    }
    let (act, change) = match after.status {
        AdrStatus::Accepted => (Act::Accept, adr_digest(after)),
        _ if is_new => return None,
        AdrStatus::Superseded => (
            Act::Supersede,
            after.superseded_by.clone().unwrap_or_default(),
        ),
        AdrStatus::Deprecated => (Act::Deprecate, String::new()),
        AdrStatus::Proposed => (Act::Thaw, String::new()),
    };
    Some(Decision::new(act, after.id, change))
}

/// For a file that [`layout::is_governed`]. `None` stands for no file.
pub fn in_file(path: &str, before: Option<&[u8]>, after: Option<&[u8]>) -> Option<Decision> {
    let is_settings = path == layout::SETTINGS;
    let name = |content: Option<&[u8]>| match content {
        None => String::new(),
        Some(bytes) if is_settings && let Ok(settings) = Settings::parse(bytes) => {
            settings.policy_digest
        }
        Some(bytes) => digest([bytes]),
    };
    let act = if is_settings {
        Act::ChangePolicy
    } else {
        Act::ChangePrompt
    };
    let change = name(after);
    (name(before) != change).then(|| Decision::new(act, path, change))
}

pub fn on_criterion(act: Act, id: Id, criterion: &str) -> Decision {
    Decision::new(act, id, digest([criterion]))
}

pub fn asks_for(criteria: &[Checkbox], text: &str) -> bool {
    criteria
        .iter()
        .any(|it| it.text == text && it.waived.is_none())
}

pub fn has_ticked(criteria: &[Checkbox], text: &str) -> bool {
    criteria.iter().any(|it| it.text == text && it.done)
}

/// What anyone may do to criteria, but which raises a flag unless a person did it.
pub fn on_criteria(id: Id, before: &[Checkbox], after: &[Checkbox]) -> Vec<Decision> {
    let mut decisions = Vec::new();
    for old in before {
        if old.waived.is_none() && !asks_for(after, &old.text) {
            decisions.push(on_criterion(Act::Excuse, id, &old.text));
        }
    }
    for new in after {
        if new.done && new.command.is_none() && !has_ticked(before, &new.text) {
            decisions.push(on_criterion(Act::Attest, id, &new.text));
        }
    }
    decisions
}

/// Whether the entity is as the decision would leave it.
pub fn stands_in(decision: &Decision, entity: &Entity) -> bool {
    match (decision.act, entity) {
        (Act::Approve, Entity::Ticket(ticket)) => approval(ticket).as_ref() == Some(decision),
        (Act::Cancel, Entity::Ticket(ticket)) => ticket.is_cancelled(),
        (Act::Revive, Entity::Ticket(ticket)) => !ticket.is_cancelled(),
        (Act::Start, Entity::Ticket(ticket)) => ticket.status == Status::InProgress,
        (Act::Unblock, Entity::Ticket(ticket)) => !ticket.blocked_by.contains(&decision.change),
        (Act::Finish, Entity::Ticket(ticket)) => {
            ticket.status == Status::Done && !ticket.is_cancelled()
        }
        (Act::Accept, Entity::Adr(adr)) => adr.status == AdrStatus::Accepted,
        (Act::Supersede, Entity::Adr(adr)) => adr.status == AdrStatus::Superseded,
        (Act::Deprecate, Entity::Adr(adr)) => adr.status == AdrStatus::Deprecated,
        (Act::Thaw, Entity::Adr(adr)) => adr.status == AdrStatus::Proposed,
        _ => false,
    }
}
