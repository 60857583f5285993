//! The verdict on one entity's change.

use super::{Change, Intent, Version, World, adr, lost_entries, ticket};
use crate::error::{Code, Error, Result, TicketHint};
use crate::format::Entity;

/// Every rule of this version that the change breaks, gravest first.
pub fn judge(
    change: &Change,
    intent: Intent,
    version: Version,
    world: &dyn World,
) -> Result<Vec<Error>> {
    let before = change.before.as_ref();
    let Some(after) = &change.after else {
        return Ok(Vec::from_iter(before.map(deleted)));
    };

    let mut broken = match after {
        Entity::Ticket(after) => {
            let before = before
                .and_then(Entity::ticket)
                .map(|before| version.view(before));
            ticket::judge(
                before.as_deref(),
                &version.view(after),
                intent,
                version,
                world,
            )?
        }
        Entity::Adr(after) => adr::judge(before.and_then(Entity::adr), after, intent, world)?,
        Entity::Epic(_) => Vec::new(),
    };
    broken.extend(before.and_then(|before| shrunk_log(before, after)));
    Ok(in_file_of(after, broken))
}

/// The verdict on a change that is not committed yet. It must keep the newest rules, and also those
/// that `verify` will hold it to.
pub fn judge_new(
    change: &Change,
    intent: Intent,
    in_force: Version,
    world: &dyn World,
) -> Result<Vec<Error>> {
    let newest = in_force.max(Version::NEWEST);
    let broken = judge(change, intent, newest, world)?;
    if !broken.is_empty() || in_force == newest {
        return Ok(broken);
    }
    judge(change, intent, in_force, world)
}

/// The invariants that hold between each parent of a merge and its result.
pub fn judge_merge(parents: &[Entity], after: Option<&Entity>, version: Version) -> Vec<Error> {
    let Some(after) = after else {
        return Vec::from_iter(parents.first().map(deleted));
    };

    let own_rule = match after {
        Entity::Ticket(after) => {
            let parents = parents
                .iter()
                .filter_map(Entity::ticket)
                .map(|parent| version.view(parent));
            ticket::judge_merge(&Vec::from_iter(parents), &version.view(after))
        }
        Entity::Adr(after) => adr::judge_merge(parents.iter().filter_map(Entity::adr), after),
        Entity::Epic(_) => None,
    };
    let mut broken = Vec::from_iter(own_rule);
    broken.extend(parents.iter().find_map(|parent| shrunk_log(parent, after)));
    in_file_of(after, broken)
}

fn in_file_of(entity: &Entity, errors: Vec<Error>) -> Vec<Error> {
    errors
        .into_iter()
        .map(|error| error.in_file(entity.path()))
        .collect()
}

pub fn deleted(entity: &Entity) -> Error {
    let id = entity.id();
    let error = match entity.adr() {
        Some(adr) if adr.is_frozen() => adr::frozen(adr, "it cannot be removed or renamed"),
        _ => {
            let message = format!("{id} was deleted, and tickets, epics and ADRs never are.");
            Error::new(
                Code::Deleted,
                message,
                TicketHint::PutBackOrCancel { id: id.into() },
            )
        }
    };
    error.in_file(entity.path()).on_line(1)
}

fn shrunk_log(before: &Entity, after: &Entity) -> Option<Error> {
    let lost = *lost_entries(before, after).first()?;
    let name = after.log_section();
    let code = if after.adr().is_some() {
        Code::AdrFrozen
    } else {
        Code::LogRewritten
    };

    let doc = after.doc();
    let line = doc
        .body()
        .named(name)
        .next()
        .map_or(1, |section| doc.body_line(section.start));
    let message = format!(
        "The {name} of {} only grows, but its entry of {} was changed or removed.",
        after.id(),
        lost.timestamp
    );
    Some(
        Error::new(
            code,
            message,
            "Put the entry back, and add the correction as a new one.",
        )
        .on_line(line),
    )
}
