//! An accepted decision is frozen.

use super::{Intent, World};
use crate::error::{Code, Error, Result, TicketHint};
use crate::format::{Adr, AdrStatus, Entity, Id};

pub(super) fn judge(
    before: Option<&Adr>,
    after: &Adr,
    intent: Intent,
    world: &dyn World,
) -> Result<Vec<Error>> {
    let mut broken = Vec::new();
    if let Some(before) = before
        && before.is_frozen()
    {
        broken.extend(changed_decision(before, after).or_else(|| undone_lifecycle(before, after)));
    }

    let was_superseded = before.is_some_and(|before| before.status == AdrStatus::Superseded);
    let is_imported = intent.is_import && before.is_none();
    if after.status == AdrStatus::Superseded
        && !was_superseded
        && !is_imported
        && !has_successor(after, world)?
    {
        let message = format!(
            "{} can be superseded only by an accepted ADR, named in `superseded_by`.",
            after.id
        );
        let code = if before.is_some_and(Adr::is_frozen) {
            Code::AdrFrozen
        } else {
            Code::InvalidTransition
        };
        let error = Error::new(
            code,
            message,
            TicketHint::Supersede {
                id: after.id.into(),
            },
        );
        broken.push(error.on_line(after.doc.key_line("status")));
    }
    Ok(broken)
}

fn has_successor(adr: &Adr, world: &dyn World) -> Result<bool> {
    let named = adr.superseded_by.as_deref().and_then(Id::parse);
    let Some(successor) = named.filter(|id| *id != adr.id) else {
        return Ok(false);
    };
    let successor = world.find(successor)?;
    Ok(successor
        .as_ref()
        .and_then(Entity::adr)
        .is_some_and(|adr| adr.status == AdrStatus::Accepted))
}

/// One frozen parent without an objection is enough.
pub(super) fn judge_merge<'a>(
    parents: impl Iterator<Item = &'a Adr>,
    after: &Adr,
) -> Option<Error> {
    let mut first_objection = None;
    for parent in parents.filter(|parent| parent.is_frozen()) {
        let objection = match changed_decision(parent, after) {
            Some(objection) => objection,
            None if after.is_frozen() => return None,
            None => undone_lifecycle(parent, after)?,
        };
        first_objection.get_or_insert(objection);
    }
    first_objection
}

pub(super) fn frozen(adr: &Adr, consequence: &str) -> Error {
    let message = format!("{} is {} and frozen: {consequence}.", adr.id, adr.status);
    Error::new(
        Code::AdrFrozen,
        message,
        TicketHint::AmendOrReplace { id: adr.id.into() },
    )
}

pub fn same_decision(one: &Adr, other: &Adr) -> bool {
    changed_decision(one, other).is_none()
}

fn changed_decision(before: &Adr, after: &Adr) -> Option<Error> {
    changed_key(before, after).or_else(|| changed_text(before, after))
}

fn changed_key(before: &Adr, after: &Adr) -> Option<Error> {
    let old = before.doc.front();
    let new = after.doc.front();
    let mut keys = old.values().keys().chain(new.values().keys());
    let key = keys.find(|key| Adr::is_decision_key(key) && old.get(key) != new.get(key))?;
    Some(frozen(before, &format!("`{key}` cannot change")).on_line(after.doc.key_line(key)))
}

fn changed_text(before: &Adr, after: &Adr) -> Option<Error> {
    let old = before.decided_lines();
    let new = after.decided_lines();
    let same = old
        .iter()
        .zip(&new)
        .take_while(|((_, old), (_, new))| old == new)
        .count();
    if same == old.len() && same == new.len() {
        return None;
    }
    let offset = new
        .get(same)
        .or(new.last())
        .map_or(0, |(offset, _)| *offset);
    Some(frozen(before, "its text cannot change").on_line(after.doc.body_line(offset)))
}

fn undone_lifecycle(before: &Adr, after: &Adr) -> Option<Error> {
    if before.status.follows(after.status) {
        let error = frozen(before, &format!("it cannot go back to {}", after.status));
        return Some(error.on_line(after.doc.key_line("status")));
    }

    let kept = |old: &[String], new: &[String]| old.iter().all(|link| new.contains(link));
    let links = [
        (
            "linked_tickets",
            kept(&before.linked_tickets, &after.linked_tickets),
        ),
        (
            "linked_epics",
            kept(&before.linked_epics, &after.linked_epics),
        ),
        ("paths", kept(&before.paths, &after.paths)),
        (
            "supersedes",
            kept(before.supersedes.as_slice(), after.supersedes.as_slice()),
        ),
        (
            "superseded_by",
            kept(
                before.superseded_by.as_slice(),
                after.superseded_by.as_slice(),
            ),
        ),
    ];
    let (key, _) = links.into_iter().find(|(_, kept)| !kept)?;
    Some(
        frozen(before, &format!("`{key}` may gain links but not lose them"))
            .on_line(after.doc.key_line(key)),
    )
}
