//! The page as files, for any static host or none.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{assets, views};
use crate::error::{AtPath, Code, Error, Result};
use crate::format::Id;
use crate::ops::{self, Door};
use crate::progress;
use crate::service::Service;
use crate::workspace::Workspace;

/// Its presence marks a folder as an earlier export.
const ABOUT: &str = "data/about.js";

/// Markdown as it was typed may hold comments, which nobody who looks over the site would see.
fn only_what_is_shown(mut view: Value) -> Value {
    view["source"].take();
    for entity in view["entity"]
        .as_object_mut()
        .into_iter()
        .flat_map(|kinds| kinds.values_mut())
        .filter_map(Value::as_object_mut)
    {
        entity.retain(|key, _| {
            !key.ends_with("_text")
                && !["other_sections", "execution_log", "success_metrics"].contains(&&key[..])
        });
        let lists = entity
            .iter_mut()
            .filter(|(key, _)| ["tasks", "acceptance_criteria"].contains(&key.as_str()));
        for item in lists.filter_map(|(_, list)| list.as_array_mut()).flatten() {
            item["text"] = "".into();
        }
    }

    if let Some(activities) = view["timeline"]["deeds"].as_array_mut() {
        for activity in activities {
            if activity.get("prose").is_some() {
                activity["text"] = "".into();
            }
        }
    }
    view
}

/// Returns how many tickets, epics and ADRs it wrote. It leaves out the inbox and all diffs.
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

    let service = Service::new(workspace, Door::Page);
    let ids = all_ids(&service)?;
    for name in views::PUBLIC {
        write_view(name, views::view(&service, name, "")?)?;
    }
    for id in progress::bar("Exporting", ids.len()).wrap_iter(ids.iter()) {
        write_view(
            id,
            only_what_is_shown(views::entity(&service, id)?).to_string(),
        )?;
    }
    remove_stale_views(&data, &ids)?;

    let files = [
        ("app.js", &*assets::script()),
        ("style.css", assets::STYLE),
        ("icon.svg", assets::ICON),
    ];
    for (name, text) in files {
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
