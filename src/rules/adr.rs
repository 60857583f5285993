//! An accepted decision is frozen.

use super::{Intent, World};
use crate::error::{Code, Error, Result};
use crate::format::{Adr, AdrStatus, Entity, Id};

pub(super) fn judge(before: Option<&Adr>, after: &Adr, intent: Intent, world: &dyn World) -> Result<Vec<Error>> {
    let mut broken = Vec::new();
    if let Some(before) = before.filter(|before| before.is_frozen()) {
        broken.extend(changed_decision(before, after).or_else(|| undone_lifecycle(before, after)));
    }
    let was = before.map(|before| before.status);
    if after.status == AdrStatus::Superseded && was != Some(after.status) && !(intent.is_import && was.is_none()) {
        let successor = after.superseded_by.as_deref().and_then(Id::parse).filter(|id| *id != after.id);
        let successor = successor.map(|id| world.find(id)).transpose()?.flatten();
        if successor.as_ref().and_then(Entity::adr).is_none_or(|adr| adr.status != AdrStatus::Accepted) {
            let id = after.id;
            let message = format!("{id} can be superseded only by an accepted ADR, named in `superseded_by`.");
            let code = if before.is_some_and(Adr::is_frozen) { Code::AdrFrozen } else { Code::InvalidTransition };
            let error = Error::new(code, message, format!("Run `git runnrr adr supersede {id} NEW-ADR`."));
            broken.push(error.on_line(after.doc.key_line("status")));
        }
    }
    Ok(broken)
}

pub(super) fn judge_merge<'a>(parents: impl Iterator<Item = &'a Adr>, after: &Adr) -> Option<Error> {
    let objections = parents.filter(|parent| parent.is_frozen()).map(|parent| {
        changed_decision(parent, after)
            .or_else(|| (!after.is_frozen()).then(|| undone_lifecycle(parent, after)).flatten())
    });
    // One parent without an objection is enough.
    objections.collect::<Option<Vec<_>>>()?.into_iter().next()
}

pub(super) fn frozen(adr: &Adr, consequence: &str) -> Error {
    let id = adr.id;
    let hint = format!(
        "Add a correction with `git runnrr adr amend {id} TEXT`, or replace it with `git runnrr adr create TITLE --supersedes {id} --context TEXT --decision TEXT`."
    );
    Error::new(Code::AdrFrozen, format!("{id} is {} and frozen: {consequence}.", adr.status), hint)
}

pub fn same_decision(one: &Adr, other: &Adr) -> bool {
    changed_decision(one, other).is_none()
}

fn changed_decision(before: &Adr, after: &Adr) -> Option<Error> {
    let (old, new) = (before.doc.front(), after.doc.front());
    let mut keys = old.values().keys().chain(new.values().keys());
    if let Some(key) = keys.find(|key| Adr::is_decision_key(key) && old.get(key) != new.get(key)) {
        return Some(frozen(before, &format!("`{key}` cannot change")).on_line(after.doc.key_line(key)));
    }
    let (old, new) = (before.decided_lines(), after.decided_lines());
    let same = old.iter().zip(&new).take_while(|(old, new)| old.1 == new.1).count();
    let offset = new.get(same).or(new.last()).map_or(0, |(offset, _)| *offset);
    (same != old.len() || same != new.len())
        .then(|| frozen(before, "its text cannot change").on_line(after.doc.body_line(offset)))
}

fn undone_lifecycle(before: &Adr, after: &Adr) -> Option<Error> {
    let kept = |old: &[String], new: &[String]| old.iter().all(|link| new.contains(link));
    let links = [
        ("linked_tickets", kept(&before.linked_tickets, &after.linked_tickets)),
        ("linked_epics", kept(&before.linked_epics, &after.linked_epics)),
        ("paths", kept(&before.paths, &after.paths)),
        ("supersedes", kept(before.supersedes.as_slice(), after.supersedes.as_slice())),
        ("superseded_by", kept(before.superseded_by.as_slice(), after.superseded_by.as_slice())),
    ];
    let (key, consequence) = match links.into_iter().find(|(_, kept)| !kept) {
        _ if after.status < before.status => ("status", format!("it cannot go back to {}", after.status)),
        Some((key, _)) => (key, format!("`{key}` may gain links but not lose them")),
        None => return None,
    };
    Some(frozen(before, &consequence).on_line(after.doc.key_line(key)))
}
