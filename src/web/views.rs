//! What the page reads from the server, by name.

use anyhow::Context;
use serde_json::{Value, json};

use super::prose::{hidden_in, phrase, prose};
use super::{inbox, shown, supervising};
use crate::error::{Code, Error, Result};
use crate::format::Id;
use crate::format::markdown::Checkbox;
use crate::insight::changes::ChangeKind;
use crate::ops::{self, Described, Description, registry};
use crate::service::Service;
use crate::wording::{self, Reader};
use crate::workspace::{Timeline, Workspace};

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

pub fn described(service: &Service, name: &str) -> Result<(Description, Timeline)> {
    let description = service.call(ops::Describe {
        id: name.to_owned(),
        kind: None,
    })?;
    let id = match &description.described {
        Described::Ticket(report) => report.ticket.id,
        Described::Epic(report) => report.epic.id,
        Described::Adr(adr) => adr.id,
    };
    Ok((
        description,
        service.workspace().timeline(id, shown::TIMELINE)?,
    ))
}

/// The page draws `shown`, and edits with the rest.
fn entity(service: &Service, name: &str) -> Result<Value> {
    let (description, timeline) = described(service, name)?;
    let shown = shown::entity(&description, &timeline, true);
    let mut view = json!({
        "entity": description.described, "version": description.version, "clashes": description.clashes,
        "sections": shown["sections"], "timeline": timeline, "time": service.workspace().now(),
    });
    view["shown"] = shown;

    let doc = match &description.described {
        Described::Ticket(report) => {
            let ticket = &report.ticket;
            view["criteria"] = boxes(&ticket.acceptance_criteria);
            view["tasks"] = boxes(&ticket.tasks);
            view["facts"] = json!(Vec::from_iter(ticket.extra.shown()));
            &ticket.doc
        }
        Described::Epic(report) => &report.epic.doc,
        Described::Adr(adr) => &adr.doc,
    };
    view["source"] = doc.to_string().into();
    view["hidden"] = json!(hidden_in(doc.body().source()));
    for (place, activity) in timeline.activities.iter().enumerate() {
        if activity.change.kind == ChangeKind::Logged {
            view["timeline"]["deeds"][place]["prose"] = prose(&activity.change.text);
        }
    }
    Ok(view)
}

/// As JSON. `query` is what `search` seeks, or the time at which `summary` begins.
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
        ("inbox", "") => inbox::inbox(service)?,
        ("summary", "") => {
            supervising::summary(workspace, if query.is_empty() { "1d" } else { query })?
        }
        ("runs", "") => supervising::runs(workspace)?,
        ("RUN", _) => supervising::run(workspace, name)?,
        ("run", ticket) => supervising::run(workspace, ticket)?,
        ("code", run) => supervising::code(workspace, run)?,
        ("review", ticket) => supervising::review(service, ticket)?,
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
