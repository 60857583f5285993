//! `inbox`: all that waits for a person, each with the command that settles it.

use super::answers::{Inbox, Ran};
use super::describing;
use super::output::{Output, Reply};
use super::run_text::{needs, run_row};
use super::style::{DIM, ID, NOTE, PLAIN, cell, diff, indented, line, paint, plain, table};
use crate::error::{Hint, LandingHint, Result, WorkspaceHint};
use crate::ops::{self, ShownRequest, Waiting};
use crate::run::engine::Environment;
use crate::run::people;
use crate::wording::{self, Reader};

/// A heading, what there is to know, and what to do about it.
struct Entry {
    heading: String,
    details: String,
    hint: Hint,
}

fn heading(id: impl ToString, kind: &str, text: &str) -> String {
    table([[
        cell(ID, id.to_string()),
        cell(NOTE, kind),
        cell(PLAIN, text),
    ]])
}

fn request_entry(request: &ShownRequest) -> Entry {
    let mut details = String::new();
    if let Some(title) = &request.title {
        details += &line("", &request.about, format!(": {title}"));
    }
    if let Some(reason) = &request.reason {
        details += &plain(format!("Reason: {reason}\n"));
    }
    details += &diff(request.diff.as_deref().unwrap_or_default());
    Entry {
        heading: heading(
            &request.id,
            "request",
            &format!("{} asks to {}", request.by, request.asks_to),
        ),
        details,
        hint: LandingHint::ApproveOrDeny {
            request: request.id.clone(),
        }
        .into(),
    }
}

fn entries(waiting: &Waiting) -> Vec<Entry> {
    let mut entries = Vec::new();
    for ticket in &waiting.reviews {
        entries.push(Entry {
            heading: table([describing::ticket_row(ticket)]),
            details: describing::flags(&ticket.flags),
            hint: LandingHint::Review {
                id: ticket.id.into(),
            }
            .into(),
        });
    }
    for ticket in &waiting.pull_requests {
        entries.push(Entry {
            heading: heading(ticket.id, "pull request", &ticket.title),
            details: plain(format!("{}\n", ticket.url.as_deref().unwrap_or_default())),
            hint: "Merge it there, or request changes. `git runnrr forge sync` takes that in."
                .into(),
        });
    }
    entries.extend(waiting.requests.iter().map(request_entry));
    for adr in &waiting.proposed_adrs {
        entries.push(Entry {
            heading: heading(adr.id, "proposed", &adr.title),
            details: String::new(),
            hint: LandingHint::AcceptOrDeprecate { id: adr.id.into() }.into(),
        });
    }
    for clash in &waiting.clashes {
        entries.push(Entry {
            heading: heading(
                &clash.id,
                "clash",
                &format!("Two sides changed its {}", clash.field),
            ),
            details: String::new(),
            hint: WorkspaceHint::Resolve.into(),
        });
    }
    for text in &waiting.held {
        entries.push(Entry {
            heading: heading(
                text.ticket,
                "held",
                &format!("A stranger has written on issue #{}", text.issue),
            ),
            details: describing::held(&text.held),
            hint: LandingHint::AcceptHeld {
                id: text.ticket.into(),
            }
            .into(),
        });
    }
    for cause in &waiting.unrecorded {
        entries.push(Entry {
            heading: heading(
                cause.path.as_deref().unwrap_or_default(),
                "not recorded",
                &cause.message,
            ),
            details: String::new(),
            hint: cause.next_step(),
        });
    }
    entries
}

pub fn show(env: &Environment, out: &Output) -> Result<Reply> {
    let runs = people::inbox(env);
    let waiting = people::waiting(env)?;
    let is_for_agent = env.is_agent_under_policy()?;

    let mut texts = Vec::from_iter(
        runs.iter()
            .map(|run| table([run_row(run)]) + &indented(&needs(run))),
    );
    for entry in entries(&waiting) {
        let mut details = entry.details;
        if !is_for_agent {
            details += &paint(DIM, wording::hint(&entry.hint, Reader::Shell));
        }
        texts.push(entry.heading + &indented(&details));
    }

    let answer = Inbox {
        count: runs.len() + waiting.reviews.len() + waiting.requests.len(),
        total: runs.len() + waiting.count(),
        runs: &runs,
        waiting: &waiting,
    };
    let remark = texts.is_empty().then(|| "Nothing is waiting.".to_owned());
    Ok(out.reply(answer, || texts.join("\n"))?.remark(remark))
}

pub fn decide(env: &Environment, out: &Output, decision: ops::Decide) -> Result<Reply> {
    let decided = env.call(decision)?;
    let verdict = if decided.approved {
        "approved"
    } else {
        "denied"
    };
    let text = line(
        "",
        &decided.request.id,
        format!(" is {verdict}: {}", decided.request.asks_to),
    );
    out.reply(Ran::Request(Box::new(decided)), || text)
}
