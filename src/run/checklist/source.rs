//! Where a checklist is kept, which is in a ticket or a file: reading it, and editing it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::snapshot::Snapshot;
use crate::error::{AtPath, Error, Result};
use crate::format::Id;
use crate::format::markdown::outline::Splice;
use crate::format::markdown::{self, Document, text};
use crate::format::section::NOTES;
use crate::run::engine::files::{self, read_text};
use crate::run::engine::{Environment, locked, replace_file};
use crate::workspace::BodyEdit;

pub const MEMORY_SUFFIX: &str = ".memory.md";

/// The branches of a `parallel:` task edit one file.
static EDITING: Mutex<()> = Mutex::new(());

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Checklist {
    Ticket(Id),
    /// With links followed.
    File(PathBuf),
}

impl Checklist {
    pub fn ticket(&self) -> Option<Id> {
        if let Self::Ticket(id) = self {
            Some(*id)
        } else {
            None
        }
    }

    pub fn name(&self, env: &Environment) -> String {
        match self {
            Self::Ticket(id) => id.to_string(),
            Self::File(path) => env.shown(path),
        }
    }

    pub fn subject(&self) -> String {
        serde_json::json!(self).to_string()
    }

    /// Whether anyone who can push could have written it.
    pub fn is_in_workspace(&self) -> bool {
        if let Self::File(path) = self {
            files::is_in_workspace(path)
        } else {
            true
        }
    }

    pub fn read(&self, env: &Environment) -> Result<Snapshot> {
        match self {
            Self::File(path) => {
                let in_file = |error: Error| error.in_file(env.shown(path));
                let snapshot = Snapshot::of_file(read_text(path)?).map_err(in_file)?;
                if let Some(warning) = snapshot.odd_boxes() {
                    env.warn(in_file(warning));
                }
                Ok(snapshot)
            }
            Self::Ticket(id) => {
                let ticket = env.workspace(|workspace| workspace.ticket(&id.to_string()))?;
                let snapshot = Snapshot::of_document(&ticket.doc)?;
                Ok(Snapshot {
                    ticket: Some(ticket),
                    ..snapshot
                })
            }
        }
    }

    /// Edits the checklist as it is now. On a ticket that is one commit.
    pub fn edit(
        &self,
        env: &Environment,
        edit_note: BodyEdit,
        edit: impl Fn(&Snapshot) -> Result<Vec<Splice>>,
    ) -> Result<()> {
        match self {
            Self::Ticket(id) => {
                let edit_body = |doc: &mut Document| {
                    let snapshot = Snapshot::of_document(doc)?;
                    doc.set_body(markdown::outline::spliced(
                        &snapshot.source,
                        edit(&snapshot)?,
                    ))
                };
                env.workspace(|workspace| workspace.edit_for_run(*id, edit_note, edit_body))?;
            }
            Self::File(path) => {
                let _editing = locked(&EDITING);
                let snapshot = self.read(env)?;
                let edited = markdown::outline::spliced(&snapshot.source, edit(&snapshot)?);
                if edited != snapshot.source {
                    replace_file(path, &edited)?;
                }
            }
        }
        Ok(())
    }

    fn memory_file(path: &Path) -> PathBuf {
        path.with_file_name(format!(
            "{}{MEMORY_SUFFIX}",
            path.file_stem().unwrap_or_default().to_string_lossy()
        ))
    }

    /// A ticket's memory is in its notes, which its context carries.
    pub fn memory(&self) -> Result<String> {
        let Self::File(path) = self else {
            return Ok(String::new());
        };
        let file = Self::memory_file(path);
        Ok(fs::read_to_string(&file)
            .unless_missing(&file)?
            .unwrap_or_default())
    }

    /// Keeps a text for later tasks, unless it is kept already.
    pub fn remember(&self, env: &Environment, title: &str, notes: &str) -> Result<()> {
        let entry = text::contained(&format!(
            "### {}\n\n{}",
            text::one_line(title),
            notes.trim()
        ));
        match self {
            Self::Ticket(id) => {
                let is_kept = |doc: &Document| {
                    doc.body()
                        .prose(NOTES)
                        .is_some_and(|kept| kept.contains(&entry))
                };
                let edit = |doc: &mut Document| {
                    if is_kept(doc) {
                        Ok(())
                    } else {
                        doc.append_prose(NOTES, &entry)
                    }
                };
                let edit_note = BodyEdit {
                    event: "remembered",
                    about: title,
                    ..BodyEdit::default()
                };
                env.workspace(|workspace| workspace.edit_for_run(*id, edit_note, edit))
                    .map(drop)
            }
            Self::File(path) => {
                let _editing = locked(&EDITING);
                let file = Self::memory_file(path);
                let kept = if file.exists() {
                    read_text(&file)?
                } else {
                    String::new()
                };
                let gap = if kept.is_empty() { "" } else { "\n" };
                if kept.contains(&entry) {
                    Ok(())
                } else {
                    replace_file(&file, &format!("{kept}{gap}{entry}\n"))
                }
            }
        }
    }
}
