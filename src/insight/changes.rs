//! What happened between two versions of an entity, in a supervisor's terms.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use crate::format::markdown::{Checkbox, LogEntry};
use crate::format::section::{CRITERIA, ERRATA, LOG, TASKS};
use crate::format::{Delivery, Entity, Status, Ticket, field_table};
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
    /// Its claim was given up, and its status stayed.
    Released,
    Submitted,
    Approved,
    /// Its submission came back.
    Returned,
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
        EntityChange {
            kind: self,
            text: text.into(),
        }
    }
}

fn transition(before: &Ticket, after: &Ticket) -> Option<EntityChange> {
    let holder = |ticket: &Ticket| ticket.claim.as_ref().map(|claim| claim.agent.clone());
    let kind = match (before.status, after.status) {
        _ if after.is_cancelled() && !before.is_cancelled() => ChangeKind::Cancelled,
        (from, to) if from == to => {
            return match (holder(before), holder(after)) {
                (old, Some(new)) if old.as_ref() != Some(&new) => {
                    Some(ChangeKind::Started.of("taken over"))
                }
                (Some(old), None) => Some(ChangeKind::Released.of(format!("the claim of {old}"))),
                _ => None,
            };
        }
        (_, Status::Done) => ChangeKind::Finished,
        (Status::Done, _) => ChangeKind::Reopened,
        (_, Status::InProgress) => ChangeKind::Started,
        _ => ChangeKind::Moved,
    };
    Some(kind.of(format!("{} → {}", before.standing(), after.standing())))
}

/// A step on the way to the target. Landing is told as finishing.
fn delivery(before: &Delivery, after: &Delivery) -> Option<EntityChange> {
    let commit = |delivery: &Delivery| delivery.submission.as_ref().map(|it| it.commit.clone());
    if let Some(submission) = after
        .submission
        .as_ref()
        .filter(|_| commit(before) != commit(after))
    {
        return Some(ChangeKind::Submitted.of(format!("{:.8}", submission.commit)));
    }
    if after.approval.is_some() && after.approval != before.approval {
        return Some(ChangeKind::Approved.of(""));
    }
    let is_returned = after.returned.is_some() && after.returned != before.returned;
    is_returned.then(|| ChangeKind::Returned.of(""))
}

fn waiver(criterion: &Checkbox, why: &str) -> String {
    format!("{}: {why}", criterion.text)
}

impl EntityChange {
    /// Whether this is a waiver that the ticket no longer has.
    pub fn is_withdrawn_in(&self, ticket: &Ticket) -> bool {
        let mut waivers = ticket
            .acceptance_criteria
            .iter()
            .filter_map(|checkbox| Some(waiver(checkbox, checkbox.waived.as_ref()?)));
        self.kind == ChangeKind::Waived && waivers.all(|text| text != self.text)
    }
}

fn marks(before: &[Checkbox], after: &[Checkbox]) -> Vec<EntityChange> {
    let state = |checkbox: &Checkbox| {
        (
            checkbox.text.clone(),
            checkbox.done,
            checkbox.waived.clone(),
            checkbox.evidence.as_ref().map(ToString::to_string),
        )
    };
    let known = BTreeSet::from_iter(before.iter().map(|checkbox| &checkbox.text));
    let change = |checkbox: &Checkbox| match (&checkbox.waived, &checkbox.evidence) {
        (Some(why), _) => Some(ChangeKind::Waived.of(waiver(checkbox, why))),
        (_, Some(_)) if checkbox.done => Some(ChangeKind::Proven.of(&checkbox.text)),
        (_, Some(seen)) if !seen.passed() => {
            Some(ChangeKind::Failed.of(format!("{}: exit {}", checkbox.text, seen.exit)))
        }
        _ if checkbox.done => Some(ChangeKind::Ticked.of(&checkbox.text)),
        _ if known.contains(&checkbox.text) => Some(ChangeKind::Unticked.of(&checkbox.text)),
        _ => None,
    };
    unmatched(after, before, state)
        .into_iter()
        .filter_map(change)
        .collect()
}

/// An entity's keys and sections, each with its text, apart from what other kinds of change report.
fn editable_parts(entity: &Entity) -> Vec<(String, String)> {
    let mut parts = Vec::new();
    for (key, value) in entity.doc().front().values() {
        if !field_table::field(key).is_some_and(|field| field.is_bookkeeping) {
            parts.push((key.clone(), value.to_string()));
        }
    }

    let body = entity.doc().body();
    for section in body.sections() {
        if section.is(TASKS) || section.is(CRITERIA) {
            let labels: Vec<_> = body
                .boxes_in(section)
                .into_iter()
                .map(|checkbox| checkbox.text)
                .collect();
            parts.push((section.title.clone(), labels.join("\n")));
        } else if !section.is(LOG) && !section.is(ERRATA) {
            parts.push((
                section.title.clone(),
                body.content(section).trim().to_owned(),
            ));
        }
    }
    parts
}

/// The names of the editable parts that differ.
fn changed_parts(before: &Entity, after: &Entity) -> String {
    let old = editable_parts(before);
    let new = editable_parts(after);
    let changed = [
        unmatched(&new, &old, Clone::clone),
        unmatched(&old, &new, Clone::clone),
    ]
    .concat();
    let names: BTreeSet<_> = changed.iter().map(|(name, _)| name.as_str()).collect();
    Vec::from_iter(names).join(", ")
}

/// The log entries that a version has gained.
pub fn new_entries<'a>(before: Option<&'a Entity>, after: &'a Entity) -> Vec<&'a LogEntry> {
    match before {
        Some(before) => lost_entries(after, before),
        None => after.log().iter().collect(),
    }
}

/// `reason` is the commit's. The log is left to [`new_entries`], since entries have their own times
/// and authors.
pub fn between(before: Option<&Entity>, after: &Entity, reason: Option<&str>) -> Vec<EntityChange> {
    let Some(before) = before else {
        return vec![ChangeKind::Created.of("")];
    };
    let mut found = Vec::new();
    if let Some((old, new)) = before.ticket().zip(after.ticket()) {
        found.extend(marks(&old.tasks, &new.tasks));
        found.extend(marks(&old.acceptance_criteria, &new.acceptance_criteria));
        for criterion in unmatched(&new.dropped, &old.dropped, Clone::clone) {
            found.push(
                match new
                    .drop_note(criterion)
                    .and_then(|note| note.reason.as_ref())
                {
                    Some(why) => ChangeKind::Dropped.of(format!("{criterion} ({why})")),
                    None => ChangeKind::Dropped.of(criterion),
                },
            );
        }
        found.extend(delivery(&old.delivery, &new.delivery));
        match (transition(old, new), reason) {
            (Some(moved), Some(why)) if moved.kind == ChangeKind::Cancelled => {
                found.push(moved.kind.of(why))
            }
            (Some(moved), Some(why)) => found.extend([moved, ChangeKind::Overrode.of(why)]),
            (moved, _) => found.extend(moved),
        }
    } else if let Some((old, new)) = before.adr().zip(after.adr())
        && old.status != new.status
    {
        let successor = new
            .superseded_by
            .iter()
            .map(|id| format!(" by {id}"))
            .collect::<String>();
        found.push(ChangeKind::Decided.of(format!("{}{successor}", new.status)));
    }
    let parts = changed_parts(before, after);
    let is_edit =
        !parts.is_empty() || (found.is_empty() && new_entries(Some(before), after).is_empty());
    if is_edit {
        found.push(ChangeKind::Edited.of(parts));
    }
    found
}
