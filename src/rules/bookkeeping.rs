//! What a changed entity must note about itself.

use serde_json::{Value, json};

use super::drops::Dropping;
use super::{Version, dropped};
use crate::error::Result;
use crate::format::{Claim, Delivery, Entity, Kind, Span, Status, Ticket, Time, layout};

/// Who is writing, when, and under which rules.
#[derive(Clone, Debug)]
pub struct Writer {
    pub agent: String,
    pub now: Time,
    /// For a claim made by this write.
    pub lease: Option<Span>,
    pub claiming: Claiming,
    /// The workspace's.
    pub version: Version,
    pub dropping: Dropping,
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

/// Keys to set, or to remove.
type Keys = Vec<(&'static str, Option<Value>)>;

/// A changed document, with the keys that are ours to keep brought up to date.
///
/// `updated_at` changes unless the document `is_as_typed` and needs nothing else, so that recording
/// a plain hand edit does not rewrite the file under the editor.
pub fn settled(
    before: Option<&Entity>,
    after: Entity,
    writer: &Writer,
    is_as_typed: bool,
) -> Result<Entity> {
    let path = match before {
        Some(before) if before.status() == after.status() => before.path().to_owned(),
        _ => layout::path_of(after.id(), after.status()),
    };
    let mut keys = match after.ticket() {
        Some(ticket) => ticket_keys(before.and_then(Entity::ticket), ticket, writer),
        None => Keys::new(),
    };
    keys.extend(identity_keys(before, &after, writer));

    let is_untouched = keys.is_empty() && before.is_some_and(|before| before.path() == path);
    if is_untouched && (is_as_typed || before.is_some_and(|before| before.doc() == after.doc())) {
        return Entity::read(&path, after.doc().clone());
    }

    let mut doc = after.doc().clone();
    doc.set_keys(&keys)?;
    if let Some(before) = before
        && (before.path() != path || *before.doc() != doc)
    {
        doc.set("updated_at", later_than([before, &after], writer.now))?;
    }
    Entity::read(&path, doc)
}

/// An `updated_at` that no earlier version bears, even if the clock has gone back.
pub fn later_than<'a>(versions: impl IntoIterator<Item = &'a Entity>, now: Time) -> Time {
    versions
        .into_iter()
        .filter_map(Entity::updated_at)
        .map(Time::tick)
        .fold(now, Time::max)
}

/// These tell which entity and which version a file is, so a new one gets them and an edit cannot
/// lose them.
fn identity_keys(before: Option<&Entity>, after: &Entity, writer: &Writer) -> Keys {
    let id = after.id();
    let birth = if id.kind == Kind::Adr {
        "date"
    } else {
        "created_at"
    };
    let mut keys = Keys::new();
    for key in ["id", birth, "updated_at", "source_id"] {
        if after.doc().front().get(key).is_some() {
            continue;
        }
        let value = match (before, key) {
            (Some(before), _) => before.doc().front().get(key).cloned(),
            (None, "id") => Some(id.into()),
            (None, "date") => Some(writer.now.local_day().into()),
            (None, "source_id") => None,
            (None, _) => Some(writer.now.into()),
        };
        if value.is_some() {
            keys.push((key, value));
        }
    }
    keys
}

fn ticket_keys(before: Option<&Ticket>, after: &Ticket, writer: &Writer) -> Keys {
    let front = after.doc.front();
    let has = |key| front.get(key).is_some();
    let mut keys = Keys::new();

    if front.scalar("status").and_then(|text| text.parse().ok()) != Some(after.status) {
        keys.push(("status", Some(after.status.into())));
    }
    if let Some(before) = before {
        keys.extend(drop_keys(before, after, writer));
    }

    if after.status != Status::Done {
        if has("resolution") {
            keys.push(("resolution", None));
        }
    } else if after.resolution.is_none()
        && let Some(kept) = before.and_then(|before| before.resolution)
    {
        keys.push(("resolution", Some(kept.into())));
    }
    if before.is_some_and(Ticket::is_cancelled)
        && after.status != Status::Done
        && has("duplicate_of")
    {
        keys.push(("duplicate_of", None));
    }
    if after.status != Status::Blocked && has("blocked_reason") {
        keys.push(("blocked_reason", None));
    }

    let outdated = Delivery::outdated_keys(&after.doc, after.status);
    keys.extend(outdated.into_iter().map(|key| (key, None)));
    // Whoever takes a submitted ticket over means to go on working on it.
    let is_withdrawn = after.is_submitted() && writer.claiming == Claiming::Always;
    if is_withdrawn {
        keys.push(("submission", None));
    }

    let enters = after.status == Status::InProgress
        && before.is_none_or(|before| before.status != after.status);
    let started_at = before
        .and_then(|before| before.started_at)
        .or(enters.then_some(writer.now));
    if let (None, Some(started_at)) = (after.started_at, started_at) {
        keys.push(("started_at", Some(started_at.into())));
    }

    let mut claim = match writer.claiming {
        Claiming::Restore => claim_after(after.claim.as_ref(), after.status, false, writer),
        _ => claim_after(
            before.and_then(|before| before.claim.as_ref()),
            after.status,
            enters,
            writer,
        ),
    };
    // Nobody else is to take up work that only waits for review or landing.
    if let Some(claim) = &mut claim
        && after.is_submitted()
        && !is_withdrawn
    {
        claim.lease = None;
        claim.until = None;
    }
    if claim != after.claim || (claim.is_none() && has("claim")) {
        keys.push(("claim", claim.map(|claim| json!(claim))));
    }
    keys
}

/// What the newest rules and those in force each want under `dropped`.
pub fn dropped_for_all(before: &Ticket, after: &Ticket, in_force: Version) -> Vec<String> {
    let mut all = dropped(before, after, Version::NEWEST);
    for criterion in dropped(before, after, in_force) {
        if !all.contains(&criterion) {
            all.push(criterion);
        }
    }
    all
}

fn drop_keys(before: &Ticket, after: &Ticket, writer: &Writer) -> Keys {
    let mut keys = Keys::new();
    let dropped = dropped_for_all(before, after, writer.version);
    if dropped != after.dropped {
        keys.push(("dropped", (!dropped.is_empty()).then(|| json!(dropped))));
    }
    let notes = writer.dropping.notes(before, &dropped, &writer.agent);
    if notes != after.drop_notes {
        keys.push(("drop_notes", (!notes.is_empty()).then(|| json!(notes))));
    }
    keys
}

/// A claim is never taken from the file, so editing it by hand changes nothing.
fn claim_after(
    held: Option<&Claim>,
    status: Status,
    enters: bool,
    writer: &Writer,
) -> Option<Claim> {
    if !status.is_active() || writer.claiming == Claiming::Release {
        return None;
    }
    let own = held.filter(|claim| claim.agent == writer.agent);
    let leased = |since, lease: Option<Span>| Claim {
        agent: writer.agent.clone(),
        since,
        lease,
        until: lease.map(|lease| writer.now.plus(lease)),
    };

    if enters || writer.claiming == Claiming::Always {
        return Some(leased(
            writer.now,
            writer.lease.or(own.and_then(|claim| claim.lease)),
        ));
    }
    match own {
        Some(claim) if !claim.has_lapsed(writer.now) => Some(leased(claim.since, claim.lease)),
        _ => held.cloned(),
    }
}
