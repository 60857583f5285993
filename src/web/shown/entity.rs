//! One ticket, epic or ADR, with its timeline.

use serde_json::{Value, json};

use super::{facts, plain, row};
use crate::format::markdown::{Body, BoxNotes, Checkbox, Section};
use crate::format::section::{CRITERIA, ERRATA, LOG, TASKS};
use crate::format::{Adr, Kind, Ticket};
use crate::insight::changes::ChangeKind;
use crate::ops::{Described, Description, TicketReport};
use crate::web::prose::{phrase, prose};
use crate::workspace::index::TicketSummary;
use crate::workspace::{Activity, EpicReport, Timeline};

/// How many tickets a list on the page holds.
const ROWS: usize = 200;

/// Boxes and dated entries have places of their own on the page.
fn has_own_place(kind: Kind, body: &Body, section: &Section) -> bool {
    match kind {
        Kind::Ticket if section.is(TASKS) || section.is(CRITERIA) => {
            !body.boxes_in(section).is_empty()
        }
        Kind::Ticket => section.is(LOG) && !body.entries(LOG).is_empty(),
        _ => section.is(ERRATA) && !body.entries(ERRATA).is_empty(),
    }
}

pub fn sections(kind: Kind, body: &Body) -> Value {
    let own = body
        .sections()
        .iter()
        .filter(|section| !has_own_place(kind, body, section));
    let titled = own.map(|section| (plain(&section.title), prose(body.content(section))));
    let all = [(String::new(), prose(body.preamble()))]
        .into_iter()
        .chain(titled);
    all.filter(|(_, prose)| *prose != json!([]))
        .map(|(title, prose)| json!({"title": title, "prose": prose}))
        .collect()
}

fn checklist(boxes: &[Checkbox], notes: &BoxNotes) -> Value {
    let shown = boxes.iter().zip(&notes.boxes).map(|(checkbox, note)| {
        let evidence = checkbox.evidence.as_ref().map(|seen| {
            json!({"exit": seen.exit, "tree": format!("{:.8}", seen.tree), "at": plain(&seen.at)})
        });
        json!({
            "phrase": phrase(&checkbox.text), "done": checkbox.done, "depth": note.depth,
            "after": prose(&note.after), "waived": checkbox.waived.as_deref().map(phrase),
            "has_command": checkbox.command.is_some(), "evidence": evidence,
        })
    });
    // A section with no box is shown like any other.
    let before = if boxes.is_empty() { "" } else { &notes.before };
    json!({"before": prose(before), "boxes": Vec::from_iter(shown)})
}

pub fn criteria(ticket: &Ticket) -> Value {
    let mut shown = checklist(&ticket.acceptance_criteria, &ticket.criteria_notes());
    shown["dropped"] = ticket.dropped.iter().map(|text| phrase(text)).collect();
    shown
}

fn list(title: &str, tickets: &[TicketSummary]) -> Option<Value> {
    let rows = Vec::from_iter(tickets.iter().take(ROWS).map(row));
    (!rows.is_empty()).then(|| json!({"title": title, "rows": rows, "total": tickets.len()}))
}

fn ticket(report: &TicketReport) -> Value {
    let ticket = &report.ticket;
    let lists = [
        list("Children", &report.children),
        list("Waiting for it", &report.dependants),
    ];
    json!({
        "kind": "ticket", "id": ticket.id, "title": plain(&ticket.title), "standing": ticket.standing(),
        "stage": ticket.delivery.stage, "facts": facts::of_ticket(report),
        "sections": sections(Kind::Ticket, ticket.doc.body()), "criteria": criteria(ticket),
        "tasks": checklist(&ticket.tasks, &report.task_notes), "lists": Vec::from_iter(lists.into_iter().flatten()),
    })
}

fn epic(report: &EpicReport) -> Value {
    let epic = &report.epic;
    let tickets = list("Tickets", report.tickets.as_deref().unwrap_or_default());
    json!({
        "kind": "epic", "id": epic.id, "title": plain(&epic.title), "standing": report.status,
        "facts": facts::of_epic(report), "sections": sections(Kind::Epic, epic.doc.body()),
        "lists": Vec::from_iter(tickets),
    })
}

fn adr(adr: &Adr, description: &Description) -> Value {
    let errata = adr
        .errata
        .iter()
        .map(|entry| json!({"time": plain(&entry.timestamp), "prose": prose(&entry.message)}));
    json!({
        "kind": "adr", "id": adr.id, "title": plain(&adr.title), "standing": adr.status,
        "facts": facts::of_adr(adr, &description.proposed_successors),
        "sections": sections(Kind::Adr, adr.doc.body()), "errata": Vec::from_iter(errata), "lists": [],
    })
}

fn deed(activity: &Activity) -> Value {
    let change = &activity.change;
    match change.kind {
        ChangeKind::Logged => json!({"kind": change.kind, "prose": prose(&change.text)}),
        kind => json!({"kind": kind, "text": plain(&change.text), "gave_way": activity.gave_way}),
    }
}

/// What one commit did at one time is one entry.
fn entries(timeline: &Timeline, has_diffs: bool) -> Value {
    let is_together = |one: &Activity, other: &Activity| {
        (&one.commit, one.time, &one.agent) == (&other.commit, other.time, &other.agent)
    };
    let entry = |deeds: &[Activity]| {
        json!({
            "agent": plain(&deeds[0].agent), "time": deeds[0].time,
            "commit": has_diffs.then_some(&deeds[0].commit), "deeds": Vec::from_iter(deeds.iter().rev().map(deed)),
        })
    };
    timeline
        .activities
        .chunk_by(is_together)
        .map(entry)
        .collect()
}

/// Only a server can show a commit's diff.
pub fn entity(description: &Description, timeline: &Timeline, has_diffs: bool) -> Value {
    let mut shown = match &description.described {
        Described::Ticket(report) => ticket(report),
        Described::Epic(report) => epic(report),
        Described::Adr(decision) => adr(decision, description),
    };
    shown["timeline"] =
        json!({"entries": entries(timeline, has_diffs), "left_out": timeline.left_out});
    shown
}
