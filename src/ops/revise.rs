//! Saving an edit that was made to an older version, as from a page that has been open for a while.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use serde_json::{Map, Value};

use super::changes::Changes;
use crate::error::{Code, Error, Result};
use crate::format::section::{CRITERIA, TASKS};
use crate::format::{Entity, Fields, Id, Kind};
use crate::ops::operation::{Access, Caller, Operation};
use crate::rules::merge::{self, Clash, Twins};
use crate::workspace::{Session, journal};

/// Merge an edit with what has happened since its base. Where both changed one thing, refuse and name that.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Revise {
    pub id: String,
    /// The file as the editor loaded it
    pub base: String,
    /// The whole edited file
    pub text: Option<String>,
    /// Without a text, fields with the keys that `describe` gives
    pub fields: Option<Map<String, Value>>,
    /// The `conflict` of an earlier refusal. The edit then replaces what that showed, and nothing newer
    pub overwrite: Option<String>,
    /// For a rule that asks for one
    pub reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Revised {
    pub id: Id,
    pub changed: bool,
}

impl Operation for Revise {
    const NAME: &str = "revise";
    const ACCESS: Access = Access::Write;
    type Output = Revised;

    fn run(self, caller: &Caller) -> Result<Revised> {
        caller.workspace.write(|session| {
            let current = session.entity(&self.id, Kind::Ticket)?;
            let id = current.id();
            let base = as_version_of(&current, &self.base)?;
            let typed = self.typed(session, &base, &current)?;
            let wanted = self.merged(session, &base, &typed, &current)?;

            let draft = session.judge_edit(typed, wanted, self.reason.as_deref())?;
            let edited = draft.get(id)?;
            let message = journal::about("edit", id, "edited", edited.title());
            let changed = session.commit(
                &draft,
                journal::with_reason(message, self.reason.as_deref()),
            )?;
            session.advise(&draft);
            Ok(Revised { id, changed })
        })
    }
}

impl Revise {
    fn typed(&self, session: &mut Session, base: &Entity, current: &Entity) -> Result<Entity> {
        if let Some(text) = &self.text {
            return as_version_of(current, text);
        }
        let changes = Changes::replacing(self.fields.clone().unwrap_or_default())?;
        let mut doc = base.doc().clone();
        changes.editor(base.id().kind, session)?.apply(&mut doc)?;
        Entity::placed(base.id(), base.status(), doc)
    }

    fn merged(
        &self,
        session: &Session,
        base: &Entity,
        typed: &Entity,
        current: &Entity,
    ) -> Result<Entity> {
        if base.doc() == current.doc() {
            return Ok(typed.clone());
        }
        let (unmarked, remarked) = without_marks_on_replaced(base, typed, current)?;
        let mut merged = merge::entity(Some(base), typed, &unmarked, Twins::Same)?;
        if !merged.clashes.is_empty() || !remarked.is_empty() {
            // The rules then say why not.
            if current.is_frozen() {
                return Ok(typed.clone());
            }
            self.ensure_overwrites(session, &[merged.clashes, remarked].concat(), current)?;
            merged = merge::entity(Some(base), &unmarked, typed, Twins::Same)?;
        }
        Entity::placed(current.id(), merged.status, merged.doc)
    }

    fn ensure_overwrites(
        &self,
        session: &Session,
        clashes: &[Clash],
        current: &Entity,
    ) -> Result<()> {
        let theirs = Vec::from_iter(
            clashes
                .iter()
                .map(|it| format!("{}: {}", it.field.name(), it.field.value_in(current))),
        );
        let conflict = session
            .store
            .hash(theirs.join("\0").as_bytes())?
            .to_string();
        if self.overwrite.as_ref() == Some(&conflict) {
            return Ok(());
        }

        let names = Vec::from_iter(clashes.iter().map(|clash| clash.field.name())).join(" and ");
        let message = format!(
            "Someone has changed the {names} of {} since you opened it. It now has:",
            current.id()
        );
        let refusal = Error::new(
            Code::EditConflict,
            message,
            "Keep yours, or go back and change your edit.",
        );
        Err(refusal.with("why", theirs).with("conflict", conflict))
    }
}

/// A merge would keep a box that one side ticked beside the other side's new words for it. This
/// takes such ticks back, and gives a clash for each list that had one.
fn without_marks_on_replaced(
    base: &Entity,
    typed: &Entity,
    current: &Entity,
) -> Result<(Entity, Vec<Clash>)> {
    let mut doc = current.doc().clone();
    let mut clashes = Vec::new();
    for name in [CRITERIA, TASKS] {
        let marks = |entity: &Entity| {
            let boxes = entity.doc().body().boxes(name).into_iter();
            HashMap::<String, bool>::from_iter(boxes.map(|it| (it.text, it.done)))
        };
        let (then, wanted) = (marks(base), marks(typed));
        let before = doc.clone();
        for (index, now) in current.doc().body().boxes(name).iter().enumerate() {
            if let Some(&was_done) = then.get(&now.text)
                && was_done != now.done
                && !wanted.contains_key(&now.text)
            {
                doc.mark(name, index, was_done)?;
            }
        }
        if doc != before {
            clashes.push(Clash {
                field: merge::Field::Box(name.to_owned()),
                other: String::new(),
            });
        }
    }
    Ok((
        Entity::placed(current.id(), current.status(), doc)?,
        clashes,
    ))
}

/// A text has no folder, so a ticket's status is the one that it states.
fn as_version_of(current: &Entity, text: &str) -> Result<Entity> {
    let read = Entity::parse(current.path(), text.as_bytes())?;
    let mut status = read.status();
    if status.is_some() {
        status = Fields(read.doc()).parsed("status")?.or(status);
    }
    Entity::placed(current.id(), status, read.doc().clone())
}
