//! The page as files, for any static host or none.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{assets, shown, views};
use crate::error::{AtPath, Code, Error, Result};
use crate::format::Id;
use crate::ops::{self, Door};
use crate::progress;
use crate::service::Service;
use crate::workspace::Workspace;

/// Its presence marks a folder as an earlier export.
const ABOUT: &str = "data/about.js";

/// The flow is numbers and ids, and goes as it is.
const FLOWS: [&str; 4] = ["flow", "flow-1d", "flow-7d", "flow-30d"];

fn overviews(service: &Service) -> Result<[(&'static str, Value); 4]> {
    let graph = |all| {
        let request = ops::ShowGraph {
            all,
            ..Default::default()
        };
        service.call(request).map(|graph| shown::graph(&graph))
    };
    let adrs = service.call(ops::ListAdrs::default())?.adrs.summaries;
    Ok([
        (
            "board",
            shown::board(&service.call(ops::ShowBoard::default())?),
        ),
        ("decisions", shown::decisions(&adrs)),
        ("graph", graph(false)?),
        ("graph-all", graph(true)?),
    ])
}

/// Returns how many tickets, epics and ADRs it wrote. It holds what `shown` gives, so nothing of
/// the inbox, the runs or any diff.
pub fn export(workspace: &Workspace, folder: &Path) -> Result<usize> {
    let data = folder.join("data");
    let is_ours = fs::read(folder.join(ABOUT)).is_ok_and(|it| it.starts_with(b"runnrrData("));
    let is_visible = |entry: fs::DirEntry| !entry.file_name().to_string_lossy().starts_with('.');
    if !is_ours && fs::read_dir(folder).is_ok_and(|entries| entries.flatten().any(is_visible)) {
        let message = format!(
            "{} is neither empty nor an earlier export.",
            folder.display()
        );
        return Err(Error::new(
            Code::InvalidOption,
            message,
            "Give --export a new folder.",
        ));
    }
    workspace.version()?;

    let write = |name: &str, text: &str| fs::write(folder.join(name), text).at(&folder.join(name));
    let write_view = |name: &str, json: String| {
        write(
            &format!("data/{name}.js"),
            &format!("runnrrData(\"{name}\", {json});\n"),
        )
    };
    fs::create_dir_all(&data).at(&data)?;
    write_view(
        "about",
        json!({"project": views::project(workspace)}).to_string(),
    )?;

    let service = Service::new(workspace, Door::Page).running_commands(false);
    let ids = all_ids(&service)?;
    for (name, view) in overviews(&service)? {
        write_view(name, view.to_string())?;
    }
    for name in FLOWS {
        write_view(name, views::view(&service, name, "")?)?;
    }
    for id in progress::bar("Exporting", ids.len()).wrap_iter(ids.iter()) {
        let (description, timeline) = views::described(&service, id)?;
        write_view(
            id,
            json!({"shown": shown::entity(&description, &timeline, false)}).to_string(),
        )?;
    }
    remove_stale_views(&data, &ids)?;

    for (name, _, text) in assets::FILES {
        write(name, text)?;
    }
    write("index.html", &assets::page("export"))?;
    Ok(ids.len())
}

fn all_ids(service: &Service) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    for ticket in service.call(ops::List::default())?.tickets.summaries {
        ids.push(ticket.id.to_string());
    }
    for report in service.call(ops::ListEpics::default())?.epics.summaries {
        ids.push(report.epic.id.to_string());
    }
    for adr in service.call(ops::ListAdrs::default())?.adrs.summaries {
        ids.push(adr.id.to_string());
    }
    Ok(ids)
}

/// Removes what an earlier export wrote for entities that are gone.
fn remove_stale_views(data: &Path, ids: &[String]) -> Result<()> {
    let current: HashSet<&str> = ids.iter().map(String::as_str).collect();
    for entry in fs::read_dir(data).at(data)?.flatten() {
        if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".js")
            && Id::parse(name).is_some()
            && !current.contains(name)
        {
            fs::remove_file(entry.path()).at(&entry.path())?;
        }
    }
    Ok(())
}
