//! What the page reads, by name. An export has the same under the same names.

use serde_json::{Value, json};

use super::prose::{phrase, prose};
use crate::error::{Code, Error, Result};
use crate::format::markdown::Checkbox;
use crate::format::section::{CRITERIA, ERRATA, LOG, TASKS};
use crate::format::{AdrStatus, Id, Kind};
use crate::insight::changes::ChangeKind;
use crate::run::engine::Environment;
use crate::run::people;
use crate::wording::{self, Reader};
use crate::workspace::{Described, Selection, Workspace};

/// The views that are no entity's and hold nothing private.
pub const PUBLIC: [&str; 8] = ["board", "decisions", "graph", "graph-all", "flow", "flow-1d", "flow-7d", "flow-30d"];

/// How many commits a timeline goes back.
const TIMELINE: usize = 200;

pub fn project(workspace: &Workspace) -> String {
    let store = workspace.store();
    store.work_dir().unwrap_or(store.git_dir()).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn boxes(boxes: &[Checkbox]) -> Value {
    boxes.iter().map(|it| phrase(&it.text)).collect()
}

/// An entity as `describe` gives it, with its text rendered and its timeline.
pub fn entity(workspace: &Workspace, name: &str) -> Result<Value> {
    let described = workspace.describe(name, Kind::Ticket)?;
    let (id, doc, mut view) = match &described {
        Described::Ticket(report) => {
            let ticket = &report.ticket;
            (
                ticket.id,
                &ticket.doc,
                json!({"criteria": boxes(&ticket.acceptance_criteria), "tasks": boxes(&ticket.tasks)}),
            )
        }
        Described::Epic(report) => (report.epic.id, &report.epic.doc, json!({})),
        Described::Adr(adr) => (adr.id, &adr.doc, json!({})),
    };
    let body = doc.body();
    // Boxes and dated entries have places of their own on the page.
    let has_own_place = |section: &crate::format::markdown::Section| match id.kind {
        Kind::Ticket if section.is(TASKS) || section.is(CRITERIA) => !body.boxes_in(section).is_empty(),
        Kind::Ticket => section.is(LOG) && !body.entries(LOG).is_empty(),
        _ => section.is(ERRATA) && !body.entries(ERRATA).is_empty(),
    };
    let sections =
        body.sections().iter().filter(|it| !has_own_place(it)).map(|it| (it.title.as_str(), body.content(it)));
    let sections = [("", body.preamble())].into_iter().chain(sections).filter(|(_, text)| !text.trim().is_empty());
    view["sections"] = sections.map(|(title, text)| json!({"title": title, "prose": prose(text)})).collect();
    let timeline = workspace.timeline(id, TIMELINE)?;
    view["timeline"] = json!(timeline);
    for (place, deed) in timeline.deeds.iter().enumerate().filter(|(_, it)| it.change.kind == ChangeKind::Logged) {
        view["timeline"]["deeds"][place]["prose"] = prose(&deed.change.text);
    }
    (view["entity"], view["source"], view["time"]) = (json!(described), doc.to_string().into(), json!(workspace.now()));
    Ok(view)
}

fn inbox(workspace: &Workspace) -> Result<Value> {
    let with_standing = |clash: crate::workspace::sync::StoredClash| {
        let standing = match Id::parse(&clash.id) {
            Some(id) => workspace.entities(&[id]).map(|found| clash.field().value_in(&found[0])),
            None => workspace.source(&clash.id).map(|(_, text)| text),
        };
        json!({"clash": clash, "standing": standing.unwrap_or_default()})
    };
    let proposed = workspace.list_adrs(Some(AdrStatus::Proposed.as_str()), None)?;
    let clashes = Vec::from_iter(workspace.clashes(None)?.into_iter().map(with_standing));
    let env = Environment::of(workspace)?;
    let waiting = people::inbox(&env);
    let (mut recent, _) = people::runs(&env, 10);
    for run in &mut recent {
        run.word_summary(|summary, next_steps| wording::with_next_steps(summary, next_steps, Reader::Shell));
    }
    Ok(
        json!({"runs": waiting, "recent": recent, "clashes": clashes, "proposed": proposed, "warnings": workspace.take_warnings()}),
    )
}

/// As JSON. `query` is what `search` seeks.
pub fn view(workspace: &Workspace, name: &str, query: &str) -> Result<String> {
    let graph = |open| workspace.graph(None, &Selection { open, ..Selection::default() });
    let mut value = match name.split_once('-').unwrap_or((name, "")) {
        // Without a tree of values between, which is most of the time for ten thousand tickets.
        ("board", "") => {
            return Ok(serde_json::to_string(&workspace.board(&Selection::default(), usize::MAX)?).unwrap_or_default());
        }
        ("decisions", "") => json!({"adrs": workspace.list_adrs(None, None)?}),
        ("graph", "" | "all") => json!(graph(name == "graph")?),
        ("flow", "") => json!(workspace.flow(None)?),
        ("flow", length) => json!(workspace.flow(Some(workspace.now().minus(length.parse()?)))?),
        ("inbox", "") => inbox(workspace)?,
        ("search", "") => json!({"ids": workspace.ids_matching(query)?}),
        _ if Id::parse(name).is_some() => entity(workspace, name)?,
        _ => return Err(Error::new(Code::NotFound, format!("There is no page '{name}'."), "Go back to the board.")),
    };
    wording::word_json(&mut value, Reader::Shell);
    Ok(value.to_string())
}
