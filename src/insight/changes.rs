//! What happened between two versions of an entity, in a supervisor's terms.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use crate::format::markdown::{Checkbox, LogEntry, Section};
use crate::format::section::{CRITERIA, ERRATA, LOG, TASKS};
use crate::format::{Entity, Status, Ticket};
use crate::rules::{lost_entries, unmatched};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Created,
    Imported,
    Started,
    Finished,
    Cancelled,
    Reopened,
    Moved,
    Ticked,
    Unticked,
    Proven,
    /// A criterion's command failed.
    Failed,
    Waived,
    Dropped,
    Logged,
    /// An ADR changed its status.
    Decided,
    Edited,
    /// Someone gave a reason to get past a blocker, a claim or a dropped criterion.
    Overrode,
    /// A commit of the code names the ticket.
    Committed,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct EntityChange {
    // A later release may add kinds.
    #[schemars(with = "String")]
    pub kind: ChangeKind,
    pub text: String,
}

impl ChangeKind {
    pub fn of(self, text: impl Into<String>) -> EntityChange {
        EntityChange { kind: self, text: text.into() }
    }
}

fn transition(before: &Ticket, after: &Ticket) -> Option<EntityChange> {
    let holder = |ticket: &Ticket| ticket.claim.as_ref().map(|claim| claim.agent.clone());
    let kind = match (before.status, after.status) {
        _ if after.is_cancelled() && !before.is_cancelled() => ChangeKind::Cancelled,
        (from, to) if from == to => {
            let is_taken_over = holder(after).is_some() && holder(after) != holder(before);
            return is_taken_over.then(|| ChangeKind::Started.of("taken over"));
        }
        (_, Status::Done) => ChangeKind::Finished,
        (Status::Done, _) => ChangeKind::Reopened,
        (_, Status::InProgress) => ChangeKind::Started,
        _ => ChangeKind::Moved,
    };
    Some(kind.of(format!("{} → {}", before.standing(), after.standing())))
}

fn waiver(criterion: &Checkbox, why: &str) -> String {
    format!("{}: {why}", criterion.text)
}

impl EntityChange {
    /// Whether this is a waiver that the ticket no longer has.
    pub fn is_withdrawn_in(&self, ticket: &Ticket) -> bool {
        let mut waivers = ticket.acceptance_criteria.iter().filter_map(|it| Some(waiver(it, it.waived.as_ref()?)));
        self.kind == ChangeKind::Waived && waivers.all(|text| text != self.text)
    }
}

fn marks(before: &[Checkbox], after: &[Checkbox]) -> Vec<EntityChange> {
    let state =
        |it: &Checkbox| (it.text.clone(), it.done, it.waived.clone(), it.evidence.as_ref().map(ToString::to_string));
    let known = BTreeSet::from_iter(before.iter().map(|it| &it.text));
    let change = |it: &Checkbox| match (&it.waived, &it.evidence) {
        (Some(why), _) => Some(ChangeKind::Waived.of(waiver(it, why))),
        (_, Some(_)) if it.done => Some(ChangeKind::Proven.of(&it.text)),
        (_, Some(seen)) if !seen.passed() => Some(ChangeKind::Failed.of(format!("{}: exit {}", it.text, seen.exit))),
        _ if it.done => Some(ChangeKind::Ticked.of(&it.text)),
        _ => known.contains(&it.text).then(|| ChangeKind::Unticked.of(&it.text)),
    };
    unmatched(after, before, state).into_iter().filter_map(change).collect()
}

/// The keys and sections that differ, apart from what other happenings tell of.
fn changed_parts(before: &Entity, after: &Entity) -> String {
    const TOLD: [&str; 7] = ["updated_at", "status", "claim", "started_at", "resolution", "dropped", "superseded_by"];
    let parts = |entity: &Entity| {
        let (keys, body) = (entity.doc().front().values().iter(), entity.doc().body());
        let keys = keys.filter(|(key, _)| !TOLD.contains(&key.as_str())).map(|(key, it)| (key.clone(), it.to_string()));
        let text = |section: &Section| match section.is(TASKS) || section.is(CRITERIA) {
            true => Vec::from_iter(body.boxes_in(section).into_iter().map(|it| it.text)).join("\n"),
            false => body.content(section).trim().to_owned(),
        };
        let sections = body.sections().iter().filter(|it| !it.is(LOG) && !it.is(ERRATA));
        Vec::from_iter(keys.chain(sections.map(|it| (it.title.clone(), text(it)))))
    };
    let (old, new) = (parts(before), parts(after));
    let changed = [unmatched(&new, &old, Clone::clone), unmatched(&old, &new, Clone::clone)].concat();
    Vec::from_iter(BTreeSet::from_iter(changed.iter().map(|(name, _)| name.as_str()))).join(", ")
}

/// The log entries that a version has gained.
pub fn new_entries<'a>(before: Option<&'a Entity>, after: &'a Entity) -> Vec<&'a LogEntry> {
    before.map_or_else(|| after.log().iter().collect(), |before| lost_entries(after, before))
}

/// `reason` is the commit's. The log is left to [`new_entries`], since entries have their own times and authors.
pub fn between(before: Option<&Entity>, after: &Entity, reason: Option<&str>) -> Vec<EntityChange> {
    let Some(before) = before else { return vec![ChangeKind::Created.of("")] };
    let mut found = Vec::new();
    if let Some((old, new)) = before.ticket().zip(after.ticket()) {
        found.extend(marks(&old.tasks, &new.tasks));
        found.extend(marks(&old.acceptance_criteria, &new.acceptance_criteria));
        found.extend(
            unmatched(&new.dropped, &old.dropped, Clone::clone).into_iter().map(|it| ChangeKind::Dropped.of(it)),
        );
        match (transition(old, new), reason) {
            (Some(moved), Some(why)) if moved.kind == ChangeKind::Cancelled => found.push(moved.kind.of(why)),
            (Some(moved), Some(why)) => found.extend([moved, ChangeKind::Overrode.of(why)]),
            (moved, _) => found.extend(moved),
        }
    } else if let Some((_, new)) = before.adr().zip(after.adr()).filter(|(old, new)| old.status != new.status) {
        let successor = new.superseded_by.iter().map(|id| format!(" by {id}")).collect::<String>();
        found.push(ChangeKind::Decided.of(format!("{}{successor}", new.status)));
    }
    let parts = changed_parts(before, after);
    let is_edit = !parts.is_empty() || (found.is_empty() && new_entries(Some(before), after).is_empty());
    found.extend(is_edit.then(|| ChangeKind::Edited.of(parts)));
    found
}
