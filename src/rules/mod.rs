//! The rules. Every route to the branch is judged here, with no clock and no I/O of its own.

mod adr;
pub mod bookkeeping;
pub mod claim;
pub mod merge;
pub mod readiness;
mod ticket;

use std::collections::HashMap;
use std::hash::Hash;

pub use adr::same_decision;
pub use ticket::{almost_executable, incomplete, stale_evidence, uncounted_criteria};

use crate::error::{Code, Error, Result};
use crate::format::markdown::LogEntry;
use crate::format::{Entity, Id, section};

/// One entity before and after a commit.
#[derive(Clone, Debug)]
pub struct Change {
    pub before: Option<Entity>,
    pub after: Option<Entity>,
}

/// What a commit says about itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Intent {
    pub has_reason: bool,
    pub is_import: bool,
    pub is_undo: bool,
    /// Whether it comes from running a criterion's command.
    pub is_proof: bool,
}

/// The workspace as it is after the change.
pub trait World {
    /// `None` if the entity is absent or unreadable.
    fn find(&self, id: Id) -> Result<Option<Entity>>;
}

/// Every rule that the change breaks, gravest first.
pub fn judge(change: &Change, intent: Intent, world: &dyn World) -> Result<Vec<Error>> {
    let before = change.before.as_ref();
    let Some(after) = &change.after else { return Ok(before.map(deleted).into_iter().collect()) };
    let mut broken = match after {
        Entity::Ticket(after) => ticket::judge(before.and_then(Entity::ticket), after, intent, world)?,
        Entity::Adr(after) => adr::judge(before.and_then(Entity::adr), after, intent, world)?,
        Entity::Epic(_) => Vec::new(),
    };
    broken.extend(before.and_then(|before| shrunk_log(before, after)));
    Ok(broken.into_iter().map(|error| error.in_file(after.path())).collect())
}

/// The invariants that hold between each parent of a merge and its result.
pub fn judge_merge(parents: &[Entity], after: Option<&Entity>) -> Vec<Error> {
    let Some(after) = after else { return parents.first().map(deleted).into_iter().collect() };
    let own_rule = match after {
        Entity::Ticket(after) => ticket::judge_merge(parents.iter().filter_map(Entity::ticket), after),
        Entity::Adr(after) => adr::judge_merge(parents.iter().filter_map(Entity::adr), after),
        Entity::Epic(_) => None,
    };
    let broken = own_rule.into_iter().chain(parents.iter().find_map(|parent| shrunk_log(parent, after)));
    broken.map(|error| error.in_file(after.path())).collect()
}

pub fn deleted(entity: &Entity) -> Error {
    let id = entity.id();
    let error = match entity.adr().filter(|adr| adr.is_frozen()) {
        Some(adr) => adr::frozen(adr, "it cannot be removed or renamed"),
        None => Error::new(
            Code::Deleted,
            format!("{id} was deleted, and tickets, epics and ADRs never are."),
            format!("Put the file back. `git runnrr cancel {id} REASON` closes a ticket that is not wanted."),
        ),
    };
    error.in_file(entity.path()).on_line(1)
}

fn shrunk_log(before: &Entity, after: &Entity) -> Option<Error> {
    let lost = *lost_entries(before, after).first()?;
    let (id, doc) = (after.id(), after.doc());
    let name = if after.adr().is_some() { section::ERRATA } else { section::LOG };
    let code = if after.adr().is_some() { Code::AdrFrozen } else { Code::LogRewritten };
    let line = doc.body().named(name).next().map_or(1, |section| doc.body_line(section.start));
    let message = format!("The {name} of {id} only grows, but its entry of {} was changed or removed.", lost.timestamp);
    Some(Error::new(code, message, "Put the entry back, and add the correction as a new one.").on_line(line))
}

pub fn lost_entries<'a>(before: &'a Entity, after: &Entity) -> Vec<&'a LogEntry> {
    if after.log().starts_with(before.log()) {
        return Vec::new();
    }
    unmatched(before.log(), after.log(), Clone::clone)
}

/// The items of `these` that have no partner in `those`. Equal items count one by one.
pub fn unmatched<'a, T, K: Eq + Hash>(these: &'a [T], those: &[T], key: impl Fn(&T) -> K) -> Vec<&'a T> {
    let mut partners: HashMap<K, usize> = HashMap::new();
    for item in those {
        *partners.entry(key(item)).or_default() += 1;
    }
    let mut has_partner =
        |item: &T| partners.get_mut(&key(item)).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
    these.iter().filter(|item| !has_partner(item)).collect()
}
