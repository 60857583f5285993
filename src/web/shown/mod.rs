//! What the page shows of the workspace, and no more. An export is made of these alone.
//!
//! Each value is picked by name, and users' text comes through `prose`, `phrase` or `plain`. So a
//! field that is added elsewhere is published only once it is shown here.

mod entity;
mod facts;

use serde_json::{Value, json};

pub use self::entity::{criteria, entity, sections};
use super::prose::without_comments;
use crate::insight::graph::Graph;
use crate::ops::Board;
use crate::workspace::Card;
use crate::workspace::index::{AdrSummary, TicketSummary};

/// How many commits a timeline goes back.
pub const TIMELINE: usize = 200;

/// Text that is shown as it is, and not as markdown.
fn plain(text: &str) -> String {
    without_comments(text).trim().to_owned()
}

/// A ticket in a list.
fn row(ticket: &TicketSummary) -> Value {
    let flags = ticket.flags.iter().map(|flag| json!({"kind": flag.kind}));
    json!({
        "id": ticket.id, "title": plain(&ticket.title), "status": ticket.status,
        "resolution": ticket.resolution, "stage": ticket.stage, "flags": Vec::from_iter(flags),
        "criteria_done": ticket.criteria_done, "criteria_total": ticket.criteria_total,
        "criteria_proven": ticket.criteria_proven, "criteria_failed": ticket.criteria_failed,
        "criteria_waived": ticket.criteria_waived, "criteria_dropped": ticket.criteria_dropped,
    })
}

fn card(card: &Card) -> Value {
    let ticket = &card.ticket;
    let claim = ticket.claim.as_ref();
    let mut shown = row(ticket);
    shown["priority"] = json!(ticket.priority);
    shown["epic"] = json!(ticket.epic.as_deref().map(plain));
    shown["tags"] = json!(ticket.tags);
    shown["owner"] = json!(ticket.owner.as_deref().map(plain));
    shown["claim"] = json!(claim.map(|it| json!({"agent": plain(&it.agent), "since": it.since})));
    shown["waiting_for"] = card
        .waiting_for
        .iter()
        .map(|it| json!({"id": plain(&it.id)}))
        .collect();
    // A reason that is cut short may end inside a comment.
    let stuck = card.stuck.as_deref().map(plain);
    shown["stuck"] = json!(stuck.as_deref().and_then(|why| why.split("<!--").next()));
    shown
}

pub fn board(board: &Board) -> Value {
    let columns = board.columns.iter().map(|column| {
        json!({"status": column.status, "tickets": Vec::from_iter(column.tickets.iter().map(card))})
    });
    let epics = board.epics.iter().map(|report| {
        json!({
            "id": report.epic.id, "title": plain(&report.epic.title), "status": report.status,
            "progress": {"done": report.progress.done, "total": report.progress.total},
        })
    });
    json!({
        "commit": format!("{:.8}", board.commit), "time": board.time,
        "columns": Vec::from_iter(columns), "epics": Vec::from_iter(epics),
    })
}

fn decision(adr: &AdrSummary) -> Value {
    json!({
        "id": adr.id, "title": plain(&adr.title), "status": adr.status,
        "date": adr.date.as_deref().map(plain), "superseded_by": adr.superseded_by.as_deref().map(plain),
    })
}

pub fn decisions(adrs: &[AdrSummary]) -> Value {
    json!({"adrs": Vec::from_iter(adrs.iter().map(decision))})
}

pub fn graph(graph: &Graph) -> Value {
    let nodes = graph.nodes.iter().map(|node| {
        json!({
            "id": node.id, "title": plain(&node.title), "status": node.status, "cancelled": node.cancelled,
            "estimated_effort": node.estimated_effort, "blocked_by": node.blocked_by, "depth": node.depth,
            "in_cycle": node.in_cycle,
        })
    });
    json!({
        "nodes": Vec::from_iter(nodes), "critical_path": graph.critical_path,
        "critical_effort": graph.critical_effort,
    })
}
