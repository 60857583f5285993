//! The facts beside a ticket, epic or ADR. Each is a label and its values, and a value's key says
//! how it is drawn.

use serde_json::{Value, json};

use super::plain;
use crate::format::Adr;
use crate::ops::TicketReport;
use crate::workspace::EpicReport;
use crate::workspace::index::AdrSummary;

const FILES: usize = 30;

#[derive(Default)]
struct Facts(Vec<Value>);

impl Facts {
    fn add_values(&mut self, label: &str, values: impl IntoIterator<Item = Value>) {
        let values = Vec::from_iter(values);
        if !values.is_empty() {
            self.0.push(json!({"label": label, "values": values}));
        }
    }

    /// `kind` is `text`, `word`, `id`, `tag`, `code` or `time`.
    fn add(&mut self, label: &str, kind: &str, values: impl IntoIterator<Item = impl ToString>) {
        let values = values
            .into_iter()
            .map(|value| json!({kind: plain(&value.to_string())}));
        self.add_values(label, values);
    }
}

pub(super) fn of_ticket(report: &TicketReport) -> Vec<Value> {
    let ticket = &report.ticket;
    let blocker = |id: &String| {
        let standing = match report.waiting_for.iter().find(|wait| wait.id == *id) {
            Some(wait) => wait.status.map_or("missing", |status| status.as_str()),
            None if report.cancelled_blockers.contains(id) => "cancelled",
            None => "done",
        };
        json!({"id": plain(id), "word": standing})
    };
    let claim = ticket.claim.as_ref();

    let mut facts = Facts::default();
    facts.add("Claimed by", "text", claim.map(|claim| &claim.agent));
    facts.add("Since", "time", claim.map(|claim| claim.since));
    facts.add("Lease ends", "time", claim.and_then(|claim| claim.until));
    facts.add("Priority", "word", [ticket.priority]);
    facts.add("Type", "text", [ticket.r#type]);
    facts.add(
        "Effort",
        "text",
        [format!("{} of 5", ticket.estimated_effort)],
    );
    facts.add("Owner", "text", &ticket.owner);
    for (label, value) in ticket.extra.shown() {
        facts.add(label, "text", [value]);
    }
    facts.add("Epic", "id", &ticket.epic);
    facts.add("Parent", "id", &ticket.parent);
    facts.add_values("Waits for", ticket.blocked_by.iter().map(blocker));
    facts.add("Decisions", "id", &ticket.linked_adrs);
    facts.add("Related", "id", &ticket.related);
    facts.add("Tags", "tag", &ticket.tags);
    facts.add("Usage", "text", &ticket.usage);
    facts.add("Created", "time", ticket.created_at);
    facts.add("Source", "text", &ticket.source_id);
    facts.add("Files", "code", report.files.iter().take(FILES));
    facts.0
}

pub(super) fn of_epic(report: &EpicReport) -> Vec<Value> {
    let progress =
        json!({"progress": {"done": report.progress.done, "total": report.progress.total}});
    let mut facts = Facts::default();
    facts.add_values("Progress", [progress]);
    facts.add("Priority", "word", [report.epic.priority]);
    facts.add("Type", "text", [report.epic.r#type]);
    facts.add("Decisions", "id", &report.epic.linked_adrs);
    facts.add("Tags", "tag", &report.epic.tags);
    facts.add("Usage", "text", &report.usage);
    facts.0
}

pub(super) fn of_adr(adr: &Adr, proposed_successors: &[AdrSummary]) -> Vec<Value> {
    let mut facts = Facts::default();
    facts.add("Date", "text", &adr.date);
    facts.add("Supersedes", "id", &adr.supersedes);
    facts.add("Superseded by", "id", &adr.superseded_by);
    facts.add(
        "Proposed successor",
        "id",
        proposed_successors.iter().map(|it| it.id),
    );
    facts.add("Governs", "code", &adr.paths);
    facts.add("Checks", "code", &adr.checks);
    facts.add("Tickets", "id", &adr.linked_tickets);
    facts.add("Epics", "id", &adr.linked_epics);
    facts.add("Tags", "text", &adr.tags);
    facts.0
}
