//! Saving an edit that was made to an older version, as from a page that has been open for a while.

use super::{Boxes, Update, Workspace};
use crate::error::{Code, Error, Result};
use crate::format::{Entity, Fields, Id, Key};
use crate::rules::Intent;
use crate::rules::merge::{self, Twins};
use crate::workspace::journal;

pub enum Edited<'a> {
    /// The whole file.
    Text(&'a str),
    Fields(&'a Update),
}

pub struct Revision<'a> {
    /// The file as the editor loaded it.
    pub base: &'a str,
    pub edited: Edited<'a>,
    /// The `conflict` of an earlier refusal. The edit then replaces what that showed, and nothing newer.
    pub overwrites: Option<&'a str>,
    pub reason: Option<&'a str>,
}

impl Workspace {
    /// Merges the edit with what has happened since its base. Where both changed one thing it refuses, and names that.
    pub fn revise(&self, id: Id, revision: &Revision) -> Result<()> {
        self.write(|session| {
            session.settle(&Key::Entity(id))?;
            let current = session.catalog.get(id)?;
            let placed = |text: &str| {
                let read = Entity::parse(current.path(), text.as_bytes())?;
                let key = read.status().map(|_| Fields(read.doc()).parsed("status")).transpose()?.flatten();
                Entity::placed(id, key.or(read.status()), read.doc().clone())
            };
            let base = placed(revision.base)?;
            let typed = match revision.edited {
                Edited::Text(text) => placed(text)?,
                Edited::Fields(update) => {
                    let mut doc = base.doc().clone();
                    update.editor(id.kind, session)?(&mut doc)?;
                    Entity::placed(id, base.status(), doc)?
                }
            };
            let is_frozen = current.adr().is_some_and(|adr| adr.is_frozen());
            let wanted = match merge::entity(Some(&base), &typed, &current, Twins::Same)? {
                _ if base.doc() == current.doc() => typed.clone(),
                merged if merged.clashes.is_empty() => Entity::placed(id, merged.status, merged.doc)?,
                // The rules then say why not.
                _ if is_frozen => typed.clone(),
                merged => {
                    let fields = merged.clashes.iter().map(|clash| &clash.field);
                    let theirs =
                        Vec::from_iter(fields.clone().map(|it| format!("{}: {}", it.name(), it.value_in(&current))));
                    let seen = self.store.hash(theirs.join("\0").as_bytes())?.to_string();
                    if revision.overwrites != Some(&seen) {
                        let names = Vec::from_iter(fields.map(|it| it.name())).join(" and ");
                        let message =
                            format!("Someone has changed the {names} of {id} since you opened it. It now has:");
                        let conflict =
                            Error::new(Code::EditConflict, message, "Keep yours, or go back and change your edit.");
                        return Err(conflict.with("why", theirs).with("conflict", seen));
                    }
                    let merged = merge::entity(Some(&base), &current, &typed, Twins::Same)?;
                    Entity::placed(id, merged.status, merged.doc)?
                }
            };
            let draft = session.judge_edit(
                typed,
                wanted,
                Intent { has_reason: revision.reason.is_some(), ..Intent::default() },
            )?;
            let edited = draft.get(id)?;
            let message = journal::with_reason(journal::about("edit", id, "edited", edited.title()), revision.reason);
            session.commit(&draft, message).map(|_| session.advise(&edited))
        })
    }

    /// Refuses if a box's number no longer stands for the text that its reader saw.
    pub fn ensure_box(&self, id: Id, boxes: Boxes, number: usize, seen: &str) -> Result<()> {
        let ticket = self.ticket(&id.to_string())?;
        let boxes = if boxes == Boxes::Tasks { ticket.tasks } else { ticket.acceptance_criteria };
        let is_same = boxes.get(number.wrapping_sub(1)).is_some_and(|it| it.text == seen);
        let changed = || Error::new(Code::EditConflict, format!("The boxes of {id} have just changed."), "Look again.");
        is_same.then_some(()).ok_or_else(changed)
    }
}
