//! A ticket waits for its blockers, and no ticket waits for itself.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::{Intent, World, readiness};
use crate::error::{Code, Error, Hint, Result, TicketHint};
use crate::format::markdown::text::listed;
use crate::format::{Entity, Id, Status, Ticket};

pub(super) fn early_start(
    before: Option<&Ticket>,
    after: &Ticket,
    intent: Intent,
    world: &dyn World,
) -> Result<Option<Error>> {
    let starts = after.status == Status::InProgress
        && before.is_none_or(|before| before.status != Status::InProgress);
    if !starts || intent.has_reason || intent.is_undo {
        return Ok(None);
    }
    let status_of = |id| Ok(world.find(id)?.and_then(|entity| entity.status()));
    let waits = readiness::waits(&after.blocked_by, status_of)?;
    let Some(first) = waits.first() else {
        return Ok(None);
    };

    let causes: Vec<_> = waits.iter().map(ToString::to_string).collect();
    let message = format!("{} has to wait: {}.", after.id, listed(&causes, ", "));
    let hint = TicketHint::WaitOrOverride {
        id: after.id.into(),
        blocker: first.id.clone(),
        exists: first.status.is_some(),
    };
    let blockers: Vec<_> = waits.iter().map(|wait| &wait.id).collect();
    let error = Error::new(Code::Blocked, message, hint);
    Ok(Some(
        error
            .on_line(after.doc.key_line("blocked_by"))
            .with("blocked_by", blockers),
    ))
}

pub(super) fn new_cycle(
    before: Option<&Ticket>,
    after: &Ticket,
    world: &dyn World,
) -> Result<Option<Error>> {
    let added = after
        .blocked_by
        .iter()
        .filter(|id| before.is_none_or(|before| !before.blocked_by.contains(id)));
    let mut queue: Vec<(Id, Id)> = added
        .filter_map(|id| Some((Id::parse(id)?, after.id)))
        .collect();
    let mut waiter_of: HashMap<Id, Id> = HashMap::new();

    while let Some((blocker, waiter)) = queue.pop() {
        if blocker == after.id {
            return Ok(Some(cycle(after, waiter, &waiter_of)));
        }
        let Entry::Vacant(unseen) = waiter_of.entry(blocker) else {
            continue;
        };
        unseen.insert(waiter);
        if let Some(Entity::Ticket(ticket)) = world.find(blocker)? {
            queue.extend(
                ticket
                    .blocked_by
                    .iter()
                    .filter_map(|next| Some((Id::parse(next)?, blocker))),
            );
        }
    }
    Ok(None)
}

/// `last` is the ticket on the cycle that waits for this one.
fn cycle(ticket: &Ticket, last: Id, waiter_of: &HashMap<Id, Id>) -> Error {
    let mut cycle = vec![ticket.id];
    cycle.extend(std::iter::successors(Some(last), |step| {
        waiter_of.get(step).copied()
    }));
    cycle.reverse();

    let message = format!(
        "That dependency would close a cycle: {}.",
        listed(&cycle, " waits for ")
    );
    let hint: Hint = if last == ticket.id {
        "Leave it out.".into()
    } else {
        TicketHint::LeaveOutOrUnlink {
            waiter: last.into(),
            blocker: ticket.id.into(),
        }
        .into()
    };
    let error = Error::new(Code::DependencyCycle, message, hint);
    with_cycle(error.on_line(ticket.doc.key_line("blocked_by")), &cycle)
}

/// A very long cycle is given by its start and its length.
pub fn with_cycle(error: Error, cycle: &[Id]) -> Error {
    const LISTED: usize = 100;
    if cycle.len() <= LISTED {
        return error.with("cycle", cycle);
    }
    error
        .with("cycle", &cycle[..LISTED])
        .with("cycle_length", cycle.len())
}
