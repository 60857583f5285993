//! What the page reads, by name. An export has the same under the same names.

use anyhow::Context;
use serde_json::{Value, json};

use super::prose::{phrase, prose};
use crate::error::{Code, Error, Result};
use crate::format::markdown::{Body, Checkbox, Section};
use crate::format::section::{CRITERIA, ERRATA, LOG, TASKS};
use crate::format::{Id, Kind};
use crate::insight::changes::ChangeKind;
use crate::ops::{self, Described, registry};
use crate::run::engine::Environment;
use crate::run::people;
use crate::service::Service;
use crate::wording::{self, Reader};
use crate::workspace::Workspace;
use crate::workspace::sync::StoredClash;

/// The views that are no entity's and hold nothing private.
pub const PUBLIC: [&str; 8] = [
    "board",
    "decisions",
    "graph",
    "graph-all",
    "flow",
    "flow-1d",
    "flow-7d",
    "flow-30d",
];

/// How many commits a timeline goes back.
const TIMELINE: usize = 200;

pub fn project(workspace: &Workspace) -> String {
    let store = workspace.store();
    store
        .work_dir()
        .unwrap_or(store.git_dir())
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn boxes(boxes: &[Checkbox]) -> Value {
    boxes.iter().map(|it| phrase(&it.text)).collect()
}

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

fn sections(kind: Kind, body: &Body) -> Value {
    let mut sections = vec![("", body.preamble())];
    for section in body
        .sections()
        .iter()
        .filter(|section| !has_own_place(kind, body, section))
    {
        sections.push((&section.title, body.content(section)));
    }
    sections.retain(|(_, text)| !text.trim().is_empty());
    sections
        .into_iter()
        .map(|(title, text)| json!({"title": title, "prose": prose(text)}))
        .collect()
}

fn timeline(workspace: &Workspace, id: Id) -> Result<Value> {
    let timeline = workspace.timeline(id, TIMELINE)?;
    let mut view = json!(timeline);
    for (place, activity) in timeline.activities.iter().enumerate() {
        if activity.change.kind == ChangeKind::Logged {
            view["deeds"][place]["prose"] = prose(&activity.change.text);
        }
    }
    Ok(view)
}

/// An entity as `describe` gives it, with its text rendered and its timeline.
pub fn entity(service: &Service, name: &str) -> Result<Value> {
    let description = service.call(ops::Describe {
        id: name.to_owned(),
        kind: None,
    })?;
    let mut view = json!({"entity": description.described, "version": description.version});
    let (id, doc) = match &description.described {
        Described::Ticket(report) => {
            let ticket = &report.ticket;
            view["criteria"] = boxes(&ticket.acceptance_criteria);
            view["tasks"] = boxes(&ticket.tasks);
            view["facts"] = json!(Vec::from_iter(ticket.extra.shown()));
            (ticket.id, &ticket.doc)
        }
        Described::Epic(report) => (report.epic.id, &report.epic.doc),
        Described::Adr(adr) => (adr.id, &adr.doc),
    };

    view["sections"] = sections(id.kind, doc.body());
    view["timeline"] = timeline(service.workspace(), id)?;
    view["source"] = doc.to_string().into();
    view["time"] = json!(service.workspace().now());
    Ok(view)
}

/// The value that a clash gave way to. If it cannot be read, the clash is shown with a warning.
fn standing_value(workspace: &Workspace, clash: &StoredClash) -> String {
    let value = match Id::parse(&clash.id) {
        Some(id) => workspace
            .entities(&[id])
            .map(|found| clash.field().value_in(&found[0])),
        None => workspace.source(&clash.id).map(|(_, text)| text),
    };
    value.unwrap_or_else(|unreadable| {
        workspace.warn(unreadable);
        String::new()
    })
}

fn inbox(service: &Service) -> Result<Value> {
    let workspace = service.workspace();
    let on_branch = service.call(ops::ListWaiting {})?;
    let mut clashes = Vec::new();
    for clash in &on_branch.clashes {
        clashes.push(json!({"clash": clash, "standing": standing_value(workspace, clash)}));
    }

    let env = Environment::of(workspace)?;
    let waiting = people::inbox(&env);
    let (mut recent, _) = people::runs(&env, 10);
    for run in &mut recent {
        run.word_summary(|summary, next_steps| {
            wording::with_next_steps(summary, next_steps, Reader::Shell)
        });
    }
    let warnings = workspace.take_warnings();
    Ok(json!({
        "runs": waiting, "recent": recent, "clashes": clashes, "proposed": on_branch.proposed_adrs,
        "reviews": on_branch.reviews, "requests": on_branch.requests, "warnings": warnings,
    }))
}

/// As JSON. `query` is what `search` seeks.
pub fn view(service: &Service, name: &str, query: &str) -> Result<String> {
    let workspace = service.workspace();
    let mut value = match name.split_once('-').unwrap_or((name, "")) {
        // Without a tree of values between, which is most of the time for ten thousand tickets.
        ("board", "") => {
            let board = service.call(ops::ShowBoard::default())?;
            return Ok(serde_json::to_string(&board).context("writing the board")?);
        }
        ("decisions", "") => json!({"adrs": service.call(ops::ListAdrs::default())?.adrs}),
        ("graph", "" | "all") => json!(service.call(ops::ShowGraph {
            all: name != "graph",
            ..Default::default()
        })?),
        ("flow", "") => json!(workspace.flow(None)?),
        ("flow", length) => json!(workspace.flow(Some(workspace.now().minus(length.parse()?)))?),
        ("inbox", "") => inbox(service)?,
        ("search", "") => json!({"ids": ops::ids_matching(workspace, query)?}),
        ("catalogue", "") => registry::catalogue(),
        _ if Id::parse(name).is_some() => entity(service, name)?,
        _ => {
            return Err(Error::new(
                Code::NotFound,
                format!("There is no page '{name}'."),
                "Go back to the board.",
            ));
        }
    };
    wording::word_json(&mut value, Reader::Shell);
    Ok(value.to_string())
}
