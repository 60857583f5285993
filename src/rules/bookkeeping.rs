//! What a changed entity must note about itself.

use std::collections::HashSet;

use serde_json::Value;

use super::unmatched;
use crate::error::Result;
use crate::format::markdown::Checkbox;
use crate::format::{Claim, Entity, Kind, Span, Status, Ticket, Time, layout};

/// What belongs under `dropped` after a change: the earlier notes, and the criteria that this change lost.
pub fn dropped(before: &Ticket, after: &Ticket) -> Vec<String> {
    let text = |criterion: &Checkbox| criterion.text.clone();
    let (old, new) = (&before.acceptance_criteria, &after.acceptance_criteria);
    let mut lost = unmatched(old, new, text);
    lost.retain(|criterion| !criterion.done && !criterion.text.is_empty());
    let has_started =
        |ticket: &Ticket| !matches!(ticket.status, Status::Backlog | Status::Todo) || ticket.started_at.is_some();
    let is_early_rewording = !has_started(before) && !has_started(after) && new.len() >= old.len();
    if is_early_rewording {
        lost.clear();
    }
    // A criterion that is there again needs no note.
    let mut seen: HashSet<_> = new.iter().map(|criterion| &criterion.text).collect();
    let notes = before.dropped.iter().chain(&after.dropped).chain(lost.into_iter().map(|criterion| &criterion.text));
    notes.filter(|note| seen.insert(note)).cloned().collect()
}

/// Who is writing, and when.
#[derive(Clone, Debug)]
pub struct Writer {
    pub agent: String,
    pub now: Time,
    /// For a claim made by this write.
    pub lease: Option<Span>,
    pub claiming: Claiming,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Claiming {
    /// A ticket is claimed as it enters `in-progress`.
    OnEntry,
    /// Also if it is there already.
    Always,
    Release,
    /// The claim is the one in the document, which is an earlier version being brought back.
    Restore,
}

/// A changed document, with the keys that are ours to keep brought up to date.
///
/// `updated_at` changes unless the document `is_as_typed` and needs nothing else, so that recording a plain hand
/// edit does not rewrite the file under the editor.
pub fn settled(before: Option<&Entity>, after: Entity, writer: &Writer, is_as_typed: bool) -> Result<Entity> {
    let (id, status) = (after.id(), after.status());
    let path = match before.filter(|before| before.status() == status) {
        Some(before) => before.path().to_owned(),
        None => layout::path_of(id, status),
    };
    let mut keys: Keys = match after.ticket() {
        Some(ticket) => ticket_keys(before.and_then(Entity::ticket), ticket, writer),
        None => Vec::new(),
    };
    // These tell which entity and which version a file is, so a new one gets them and an edit cannot lose them.
    let birth = if id.kind == Kind::Adr { "date" } else { "created_at" };
    for key in ["id", birth, "updated_at", "source_id"] {
        let due = || match (before, key) {
            (Some(before), _) => before.doc().front().get(key).cloned(),
            (None, "id") => Some(id.into()),
            (None, "date") => Some(writer.now.local_day().into()),
            (None, "source_id") => None,
            (None, _) => Some(writer.now.into()),
        };
        keys.extend(after.doc().front().get(key).is_none().then(due).flatten().map(|value| (key, Some(value))));
    }
    let is_untouched = keys.is_empty() && before.is_some_and(|before| before.path() == path);
    if is_untouched && (is_as_typed || before.is_some_and(|before| before.doc() == after.doc())) {
        return Entity::read(&path, after.doc().clone());
    }
    let mut doc = after.doc().clone();
    doc.set_keys(&keys)?;
    if let Some(before) = before.filter(|before| before.path() != path || *before.doc() != doc) {
        doc.set("updated_at", later_than([before, &after], writer.now))?;
    }
    Entity::read(&path, doc)
}

/// An `updated_at` that no earlier version bears, even if the clock has gone back.
pub fn later_than<'a>(versions: impl IntoIterator<Item = &'a Entity>, now: Time) -> Time {
    versions.into_iter().filter_map(Entity::updated_at).map(Time::tick).fold(now, Time::max)
}

/// Keys to set, or to remove.
type Keys = Vec<(&'static str, Option<Value>)>;

fn ticket_keys(before: Option<&Ticket>, after: &Ticket, writer: &Writer) -> Keys {
    let (front, mut keys) = (after.doc.front(), Keys::new());
    if front.scalar("status").and_then(|text| text.parse().ok()) != Some(after.status) {
        keys.push(("status", Some(after.status.into())));
    }
    let notes = before.map_or_else(|| after.dropped.clone(), |before| dropped(before, after));
    if notes != after.dropped {
        keys.push(("dropped", (!notes.is_empty()).then(|| notes.into())));
    }
    match before.and_then(|before| before.resolution) {
        _ if after.status != Status::Done => keys.extend(front.get("resolution").map(|_| ("resolution", None))),
        Some(kept) if after.resolution.is_none() => keys.push(("resolution", Some(kept.into()))),
        _ => {}
    }
    let enters = after.status == Status::InProgress && before.is_none_or(|before| before.status != after.status);
    let started_at = before.and_then(|before| before.started_at).or(enters.then_some(writer.now));
    if let (None, Some(started_at)) = (after.started_at, started_at) {
        keys.push(("started_at", Some(started_at.into())));
    }
    let claim = match writer.claiming {
        Claiming::Restore => claim_after(after.claim.as_ref(), after.status, false, writer),
        _ => claim_after(before.and_then(|before| before.claim.as_ref()), after.status, enters, writer),
    };
    if claim != after.claim || (claim.is_none() && front.get("claim").is_some()) {
        keys.push(("claim", claim.map(|claim| serde_json::json!(claim))));
    }
    keys
}

/// A claim is never taken from the file, so editing it by hand changes nothing.
fn claim_after(held: Option<&Claim>, status: Status, enters: bool, writer: &Writer) -> Option<Claim> {
    let own = held.filter(|claim| claim.agent == writer.agent);
    let leased = |since, lease: Option<Span>| Claim {
        agent: writer.agent.clone(),
        since,
        lease,
        until: lease.map(|lease| writer.now.plus(lease)),
    };
    match writer.claiming {
        _ if !status.is_active() => None,
        Claiming::Release => None,
        _ if enters || writer.claiming == Claiming::Always => {
            Some(leased(writer.now, writer.lease.or(own.and_then(|claim| claim.lease))))
        }
        _ => match own.filter(|claim| !claim.has_lapsed(writer.now)) {
            Some(claim) => Some(leased(claim.since, claim.lease)),
            None => held.cloned(),
        },
    }
}
