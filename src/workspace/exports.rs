//! The whole workspace, in forms that other programs read.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::Workspace;
use crate::error::{AtPath, Code, Error, Result};
use crate::format::{Entity, Ticket, layout};
use crate::workspace::folder::Scope;

/// Every file of the branch, each with its entity if it holds one.
pub struct Export(Vec<(String, Vec<u8>, Option<Entity>)>);

impl Workspace {
    pub fn export(&self) -> Result<Export> {
        self.session(|session| {
            session.existing_tip()?;
            session.survey(Scope::All)?;
            let mut files = Vec::new();
            for file in session
                .catalog
                .snapshot
                .files_under("")?
                .into_iter()
                .filter(|file| layout::is_safe(&file.path))
            {
                let bytes = self.store.read(file.blob)?;
                let entity =
                    layout::id_at(&file.path).and_then(|_| Entity::parse(&file.path, &bytes).ok());
                files.push((file.path, bytes, entity));
            }
            files.sort_by_key(|(_, _, entity)| entity.as_ref().map(Entity::id));
            Ok(Export(files))
        })
    }
}

impl Export {
    /// One object for each file: its `kind`, its fields as `describe` gives them, and its `file`
    /// and exact `text`.
    pub fn records(&self) -> impl Iterator<Item = Value> {
        self.0.iter().map(|(path, bytes, entity)| {
            let mut record = entity
                .as_ref()
                .map_or_else(|| json!({}), |entity| json!(entity));
            record["kind"] = entity
                .as_ref()
                .map_or_else(|| "file".into(), |entity| json!(entity.id().kind));
            (record["file"], record["text"]) =
                (path.as_str().into(), String::from_utf8_lossy(bytes).into());
            record
        })
    }

    pub fn json_lines(&self) -> String {
        self.records().map(|record| format!("{record}\n")).collect()
    }

    /// One row for each ticket.
    pub fn csv(&self) -> Result<String> {
        let header = "id,title,status,resolution,type,priority,effort,epic,owner,tags,blocked_by,criteria_done,criteria_total,created_at,updated_at,source_id,goal";
        let mut table = csv::Writer::from_writer(Vec::new());
        let failed = |cause: &dyn std::fmt::Display| Error::io(Path::new("the CSV text"), cause);
        table
            .write_record(header.split(','))
            .map_err(|cause| failed(&cause))?;
        for ticket in self
            .0
            .iter()
            .filter_map(|(_, _, entity)| entity.as_ref()?.ticket())
        {
            table
                .write_record(row(ticket).map(as_text))
                .map_err(|cause| failed(&cause))?;
        }
        Ok(
            String::from_utf8_lossy(&table.into_inner().map_err(|cause| failed(&cause))?)
                .into_owned(),
        )
    }

    /// Writes the files into a folder that is new or empty, so that nothing of the user's is
    /// replaced.
    pub fn write_folder(&self, folder: &Path) -> Result<()> {
        if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::new(
                Code::InvalidOption,
                format!("{} is not empty.", folder.display()),
                "Give --out a new folder.",
            ));
        }

        for (path, bytes, _) in &self.0 {
            let target = folder.join(path);
            if let Some(parent) = target.parent() {
                fs::create_dir_all(parent).at(&target)?;
            }
            fs::write(&target, bytes).at(&target)?;
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

fn row(ticket: &Ticket) -> [String; 17] {
    fn text(value: Option<impl ToString>) -> String {
        value.map(|value| value.to_string()).unwrap_or_default()
    }
    let total = ticket.acceptance_criteria.len();
    [
        ticket.id.to_string(),
        ticket.title.clone(),
        ticket.status.to_string(),
        text(ticket.resolution),
        ticket.r#type.to_string(),
        ticket.priority.to_string(),
        ticket.estimated_effort.to_string(),
        text(ticket.epic.as_ref()),
        text(ticket.owner.as_ref()),
        ticket.tags.join(" "),
        ticket.blocked_by.join(" "),
        (total - ticket.open_criteria().count()).to_string(),
        total.to_string(),
        text(ticket.created_at),
        text(ticket.updated_at),
        text(ticket.source_id.as_ref()),
        text(ticket.goal_text.as_ref()),
    ]
}

/// A leading apostrophe keeps a spreadsheet from reading the cell as a formula.
fn as_text(cell: String) -> String {
    if cell
        .trim_start_matches(' ')
        .starts_with(['=', '+', '-', '@', '\t', '\r'])
    {
        format!("'{cell}")
    } else {
        cell
    }
}
