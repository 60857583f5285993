//! The page as files, for any static host or none.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{assets, views};
use crate::error::{AtPath, Code, Error, Result};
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
        lists
            .filter_map(|(_, list)| list.as_array_mut())
            .flatten()
            .for_each(|it| it["text"] = "".into());
    }
    let deeds = view["timeline"]["deeds"]
        .as_array_mut()
        .into_iter()
        .flatten();
    deeds
        .filter(|deed| deed.get("prose").is_some())
        .for_each(|deed| deed["text"] = "".into());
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
    let mut ids = Vec::new();
    ids.extend(
        service
            .call(ops::List::default())?
            .tickets
            .summaries
            .iter()
            .map(|ticket| ticket.id.to_string()),
    );
    ids.extend(
        service
            .call(ops::ListEpics::default())?
            .epics
            .summaries
            .iter()
            .map(|it| it.epic.id.to_string()),
    );
    ids.extend(
        service
            .call(ops::ListAdrs::default())?
            .adrs
            .summaries
            .iter()
            .map(|adr| adr.id.to_string()),
    );
    for name in views::PUBLIC {
        write_view(name, views::view(&service, name, "")?)?;
    }
    for id in progress::bar("Exporting", ids.len()).wrap_iter(ids.iter()) {
        write_view(
            id,
            only_what_is_shown(views::entity(&service, id)?).to_string(),
        )?;
    }
    let current = std::collections::HashSet::<_>::from_iter(&ids);
    for entry in fs::read_dir(&data).at(&data)?.flatten() {
        let name = entry
            .file_name()
            .to_string_lossy()
            .strip_suffix(".js")
            .map(str::to_owned);
        if name.is_some_and(|name| {
            crate::format::Id::parse(&name).is_some() && !current.contains(&name)
        }) {
            fs::remove_file(entry.path()).at(&entry.path())?;
        }
    }
    let files = [
        ("app.js", &*assets::script()),
        ("style.css", assets::STYLE),
        ("icon.svg", assets::ICON),
    ];
    files
        .iter()
        .try_for_each(|(name, text)| write(name, text))?;
    write("index.html", &assets::page("export")).map(|()| ids.len())
}
