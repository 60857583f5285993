//! The tables of the commands that read.

use super::describing::{self, minute, ticket_row};
use super::style::{
    BAD, Cell, DIM, GOOD, ID, NOTE, PLAIN, cell, indented, paint, plain, section, table, word,
};
use crate::format::markdown::text::listed;
use crate::format::{Stage, Time};
use crate::ops::{Action, Explanation, Hit, Overview, Picked};
use crate::workspace::LikelyFile;
use crate::workspace::index::{AdrSummary, EpicSummary, Related};
use crate::workspace::{EpicReport, Event, Ready};

pub fn next(picked: &Picked) -> String {
    let ticket = table([ticket_row(&picked.ticket)]);
    match &picked.explanation {
        Some(explanation) => ticket + &queue(explanation),
        None => ticket,
    }
}

fn queue(explanation: &Explanation) -> String {
    let ready = table(explanation.ready.iter().map(ready_row));
    let not_ready = plain(explanation.not_ready.join("\n"));
    section(
        "Ready, by priority, then due date, then least effort, then age",
        &ready,
    ) + &section("Not ready", &not_ready)
}

fn ready_row(ready: &Ready) -> [Cell; 5] {
    let lender = ready
        .inherited_from
        .map(|id| format!("inherited from {id}, which waits for it"));
    let age = ready.created_at.map(|at| format!("created {}", minute(at)));
    [
        cell(ID, ready.id),
        word(ready.priority),
        cell(PLAIN, format!("effort {}", ready.estimated_effort)),
        cell(DIM, age.unwrap_or_default()),
        cell(PLAIN, lender.unwrap_or_default()),
    ]
}

pub fn actions(actions: &[Action]) -> String {
    table(actions.iter().map(|action| {
        let verdict = if action.available {
            cell(GOOD, "yes")
        } else {
            cell(BAD, "no")
        };
        let cause = if action.blocked_by.is_empty() {
            action.reason.clone()
        } else {
            listed(&action.blocked_by, "; ")
        };
        [
            verdict,
            cell(PLAIN, format!("git {}", action.command)),
            cell(DIM, cause),
        ]
    }))
}

pub fn hits(hits: &[Hit]) -> String {
    let rows = table(
        hits.iter()
            .map(|hit| [cell(ID, hit.id), word(&hit.status), cell(PLAIN, &hit.title)]),
    );
    let mut text = String::new();
    for (row, hit) in rows.lines().zip(hits) {
        text += &format!("{row}\n");
        if !hit.snippet.is_empty() {
            text += &indented(&paint(DIM, &hit.snippet));
        }
    }
    text
}

pub fn related(found: &[Related]) -> String {
    let why = |related: &Related| {
        let Some(signals) = related.explained else {
            return related.why.clone();
        };
        let present = signals
            .named()
            .into_iter()
            .filter(|(_, value)| *value >= 0.005);
        let parts = Vec::from_iter(present.map(|(name, value)| format!("{name} {value:.2}")));
        format!("{:.1}: {}", related.score, parts.join(", "))
    };
    table(found.iter().map(|related| {
        [
            cell(ID, related.id),
            cell(PLAIN, &related.title),
            cell(DIM, why(related)),
        ]
    }))
}

pub fn likely_files(files: &[LikelyFile]) -> String {
    let rows = files
        .iter()
        .map(|file| [cell(PLAIN, &file.path), cell(DIM, &file.why)]);
    section("Likely to change", &table(rows))
}

pub fn events(events: &[Event]) -> String {
    table(events.iter().map(|event| {
        let kind = if event.is_code() { "code: " } else { "" };
        let reason = event
            .reason
            .as_ref()
            .map(|reason| format!(" (reason: {reason})"))
            .unwrap_or_default();
        [
            cell(NOTE, &event.commit[..8]),
            cell(DIM, minute(event.time)),
            cell(PLAIN, event.agent.as_ref().unwrap_or(&event.author)),
            cell(PLAIN, format!("{kind}{}{reason}", event.subject)),
        ]
    }))
}

pub fn adrs(adrs: &[AdrSummary]) -> String {
    table(adrs.iter().map(|adr| {
        let date = adr.date.as_deref().unwrap_or_default();
        [
            cell(ID, adr.id),
            word(adr.status),
            cell(DIM, date),
            cell(PLAIN, &adr.title),
        ]
    }))
}

pub fn epics(reports: &[EpicReport<EpicSummary>]) -> String {
    table(reports.iter().map(|report| {
        let epic = &report.epic;
        let done = format!("{}/{}", report.progress.done, report.progress.total);
        [
            cell(ID, epic.id),
            word(report.status),
            word(epic.priority),
            cell(DIM, done),
            cell(PLAIN, &epic.title),
        ]
    }))
}

/// An agent under a policy is not told how to override another's claim.
pub fn status(overview: &Overview, may_override: bool) -> String {
    let at = |stage| {
        Vec::from_iter(
            overview
                .staged
                .iter()
                .filter(|ticket| ticket.stage == Some(stage))
                .cloned(),
        )
    };
    let proposed = overview
        .proposed_adrs
        .iter()
        .map(|adr| [cell(ID, adr.id), cell(PLAIN, &adr.title)]);
    let requests = overview.requests.iter().map(|request| {
        [
            cell(ID, &request.id),
            cell(PLAIN, format!("{} asks to {}", request.by, request.asks_to)),
        ]
    });
    let unrecorded = overview.unrecorded.iter().map(|cause| [cell(PLAIN, cause)]);
    let clashes = overview
        .clashes
        .iter()
        .map(|clash| [cell(ID, &clash.id), cell(PLAIN, &clash.field)]);
    [
        status_head(overview),
        section("In hand", &in_hand(overview, may_override)),
        section(
            "Waiting for review (`git runnrr review`)",
            &describing::flagged(&at(Stage::Review)),
        ),
        section(
            "Can land (`git runnrr land --all`)",
            &describing::flagged(&at(Stage::Landable)),
        ),
        section(
            "Returned",
            &table(at(Stage::Returned).iter().map(ticket_row)),
        ),
        section("Requests (`git runnrr inbox`)", &table(requests)),
        section("Proposed decisions", &table(proposed)),
        section(
            "Edits that are not recorded (`git runnrr diff`)",
            &table(unrecorded),
        ),
        section("Clashes (`git runnrr resolve`)", &table(clashes)),
    ]
    .concat()
}

fn status_head(overview: &Overview) -> String {
    let remote = match &overview.remote {
        None => String::new(),
        Some(remote) if remote.ahead == 0 && remote.behind == 0 => {
            format!(", in step with {}", remote.name)
        }
        Some(remote) => {
            format!(
                ", {} ahead of {} and {} behind (`git runnrr sync`)",
                remote.ahead, remote.name, remote.behind
            )
        }
    };
    let counts: Vec<_> = overview
        .counts
        .iter()
        .map(|(status, count)| format!("{count} {status}"))
        .chain((overview.cancelled > 0).then(|| format!("{} cancelled", overview.cancelled)))
        .collect();
    let ready = match overview.next {
        Some(id) => format!("{}, and {id} is next", overview.ready),
        None => "none".to_owned(),
    };
    let mut rows = vec![
        [
            cell(DIM, "Branch"),
            cell(PLAIN, format!("{}{remote}", overview.branch)),
        ],
        [cell(DIM, "You are"), cell(PLAIN, &overview.agent)],
        [cell(DIM, "Tickets"), cell(PLAIN, counts.join(", "))],
        [cell(DIM, "Ready"), cell(PLAIN, ready)],
    ];
    if overview.waiting > 0 {
        let waiting = format!("{} for a person (`git runnrr inbox`)", overview.waiting);
        rows.push([cell(DIM, "Waiting"), cell(PLAIN, waiting)]);
    }
    table(rows)
}

fn in_hand(overview: &Overview, may_override: bool) -> String {
    let in_hand = overview
        .active
        .iter()
        .filter(|active| !active.ticket.is_submitted());
    let mut text = table(in_hand.map(|active| {
        let ticket = &active.ticket;
        let idle = if active.idle && !active.lapsed {
            ", idle"
        } else {
            ""
        };
        let claim = ticket
            .claim
            .as_ref()
            .map(|claim| format!("{}{idle}", describing::claim(claim, Time::now())));
        let style = if active.idle || active.lapsed {
            BAD
        } else {
            PLAIN
        };
        [
            cell(ID, ticket.id),
            word(ticket.status),
            cell(style, claim.unwrap_or_default()),
            cell(PLAIN, &ticket.title),
        ]
    }));
    if let Some(idle) = overview.active.iter().find(|active| active.idle)
        && may_override
    {
        text += &format!(
            "`git runnrr release {} --reason idle` frees an idle claim.\n",
            idle.ticket.id
        );
    }
    text
}
