//! Changing what an entity says: its log, its boxes and its fields.

use serde_json::Value;

use super::create::{self, add_boxes};
use super::links::edit_list;
use super::replacing::Lists;
use super::session::Session;
use super::{Workspace, required};
use crate::error::{Code, Error, Hint, Result, StorageHint};
use crate::format::markdown::Document;
use crate::format::section::{
    ALTERNATIVES, CONSEQUENCES, CONTEXT, CRITERIA, DECISION, GOAL, LOG, METRICS, NOTES, TASKS,
};
use crate::format::{Entity, EpicType, Kind, Priority, Status, Ticket, TicketType, globs, tag, tags};
use crate::workspace::journal::{self, op};

/// Which of a ticket's two checklists is meant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Boxes {
    Criteria,
    Tasks,
}

impl Boxes {
    fn section(self) -> &'static str {
        if self == Self::Tasks { TASKS } else { CRITERIA }
    }
}

/// What to change. `None` and empty lists leave things as they are; an empty owner or epic clears it.
#[derive(Clone, Debug, Default)]
pub struct Update {
    pub title: Option<String>,
    pub r#type: Option<String>,
    pub priority: Option<Priority>,
    pub effort: Option<i64>,
    pub owner: Option<String>,
    pub epic: Option<String>,
    pub goal: Option<String>,
    pub notes: Option<String>,
    pub context: Option<String>,
    pub decision: Option<String>,
    pub consequences: Option<String>,
    pub alternatives: Option<String>,
    pub tags: Vec<String>,
    pub untags: Vec<String>,
    pub criteria: Vec<String>,
    pub dropped_criteria: Vec<usize>,
    pub tasks: Vec<String>,
    pub metrics: Vec<String>,
    pub blocked_by: Vec<String>,
    pub paths: Vec<String>,
    pub lists: Lists,
}

impl Update {
    fn keys(&self, kind: Kind, session: &mut Session) -> Result<Vec<(&'static str, Option<Value>)>> {
        let type_of = |typed: &str| match kind {
            Kind::Epic => typed.parse::<EpicType>().map(Value::from),
            _ => typed.parse::<TicketType>().map(Value::from),
        };
        let epic = |name: &str| match name.trim() {
            "" => Ok(Value::Null),
            name => session.reference(name, Kind::Epic).map(Value::from),
        };
        let keys = [
            ("title", self.title.as_deref().map(create::title).transpose()?.map(Value::from)),
            ("type", self.r#type.as_deref().map(type_of).transpose()?),
            ("priority", self.priority.map(Value::from)),
            ("estimated_effort", self.effort.map(create::effort).transpose()?.map(Value::from)),
            ("owner", self.owner.as_deref().map(create::owner).map(Value::from)),
            ("epic", self.epic.as_deref().map(epic).transpose()?),
        ];
        Ok(keys.into_iter().filter(|(_, value)| value.is_some()).collect())
    }

    /// What makes the change, with every name resolved.
    pub(super) fn editor(
        &self,
        kind: Kind,
        session: &mut Session,
    ) -> Result<impl Fn(&mut Document) -> Result<()> + use<'_>> {
        globs(&self.paths)?;
        let keys = self.keys(kind, session)?;
        let blockers = self.blocked_by.iter().map(|name| session.reference(name, Kind::Ticket).map(String::from));
        let blockers = blockers.collect::<Result<Vec<_>>>()?;
        let links = self.lists.links(session)?;
        Ok(move |doc: &mut Document| {
            doc.set_keys(&keys)?;
            edit_list(doc, "tags", &tags(&self.tags), &tags(&self.untags), tag)?;
            edit_list(doc, "blocked_by", &blockers, &[], crate::format::canonical)?;
            edit_list(doc, "paths", &self.paths, &[], str::to_owned)?;
            self.lists.replace(doc, &links)?;
            self.edit_body(doc)
        })
    }

    fn edit_body(&self, doc: &mut Document) -> Result<()> {
        let prose = [
            (GOAL, &self.goal),
            (NOTES, &self.notes),
            (CONTEXT, &self.context),
            (DECISION, &self.decision),
            (CONSEQUENCES, &self.consequences),
            (ALTERNATIVES, &self.alternatives),
        ];
        for (name, text) in prose {
            text.iter().try_for_each(|text| doc.set_prose(name, text))?;
        }
        let dropped = std::collections::BTreeSet::from_iter(&self.dropped_criteria);
        dropped.into_iter().rev().try_for_each(|number| doc.remove_box(CRITERIA, index_of(*number)?))?;
        add_boxes(doc, TASKS, &self.tasks)?;
        add_boxes(doc, CRITERIA, &self.criteria)?;
        self.metrics.iter().try_for_each(|metric| doc.append_item(METRICS, required("metric", metric)?))
    }
}

fn index_of(number: usize) -> Result<usize> {
    let error = || Error::new(Code::InvalidOption, "There is no box 0.", "Boxes are numbered from 1.");
    number.checked_sub(1).ok_or_else(error)
}

/// A finished ticket cannot gain an open box, and ticking it is not the way out.
fn reopen_first(entity: &Entity) -> impl Fn(Error) -> Error {
    let hint = format!("{0} is done. Reopen it first with `git runnrr move {0} todo`.", entity.id());
    let is_done = entity.status() == Some(Status::Done);
    move |error| if is_done && error.code == Code::IncompleteCriteria { error.with_hint(&hint) } else { error }
}

impl Workspace {
    pub fn log(&self, name: &str, message: &str) -> Result<Ticket> {
        let message = required("message", message)?;
        self.write(|session| {
            let (id, mut draft) = (session.ticket(name)?.id, session.draft());
            let entry = draft.entry(message);
            let logged = draft.edit(id, |doc| doc.append_entries(LOG, &[entry]))?;
            session.commit(&draft, journal::about(op::LOG, id, "log", message))?;
            logged.into_ticket()
        })
    }

    /// Ticks or unticks boxes, by their numbers from 1.
    pub fn mark(&self, name: &str, boxes: Boxes, numbers: &[usize], done: bool) -> Result<Ticket> {
        let op = if done { "check" } else { "uncheck" };
        let listed: Vec<_> = numbers.iter().map(usize::to_string).collect();
        let event = format!("{op} {}{}", if boxes == Boxes::Tasks { "task " } else { "" }, listed.join(" "));
        self.edit_boxes(name, op, &event, None, |doc| {
            let criteria = if done && boxes == Boxes::Criteria { doc.body().criteria(CRITERIA) } else { Vec::new() };
            numbers.iter().try_for_each(|number| match criteria.get(index_of(*number)?) {
                Some(criterion) if criterion.command.is_some() => {
                    let message =
                        format!("Criterion {number} is ticked only by running its command, and none runs from here.");
                    Err(Error::new(Code::Unproven, message, format!("In a shell, run `git runnrr check ID {number}`.")))
                }
                _ => doc.mark(boxes.section(), index_of(*number)?, done),
            })
        })
    }

    pub fn waive(&self, name: &str, number: usize, reason: &str) -> Result<Ticket> {
        let reason = required("reason", reason)?;
        self.edit_boxes(name, "waive", &format!("waive {number}"), Some(reason), |doc| {
            doc.waive(CRITERIA, index_of(number)?, reason)
        })
    }

    fn edit_boxes(
        &self,
        name: &str,
        op: &str,
        event: &str,
        reason: Option<&str>,
        edit: impl Fn(&mut Document) -> Result<()>,
    ) -> Result<Ticket> {
        self.write(|session| {
            let (id, mut draft) = (session.ticket(name)?.id, session.draft());
            let edited = draft.edit(id, &edit).map_err(|error| match error.next_step() {
                Hint::Storage(StorageHint::BoxNumbers { .. }) => {
                    error.with_hint(StorageHint::BoxNumbers { id: Some(id.into()) })
                }
                _ => error,
            })?;
            let message = journal::with_reason(journal::about(op, id, event, edited.title()), reason);
            session.commit(&draft, message).map_err(reopen_first(&edited))?;
            edited.into_ticket()
        })
    }

    /// Returns the entity, and whether anything changed.
    pub fn update(&self, name: &str, kind: Kind, update: &Update) -> Result<(Entity, bool)> {
        self.write(|session| {
            let id = session.entity(name, kind)?.id();
            if id.kind != kind {
                return Err(id.is_not(kind).with_hint(format!("Use `git runnrr {}update {id}`.", id.kind.command())));
            }
            let (edit, mut draft) = (update.editor(kind, session)?, session.draft());
            let updated = draft.edit(id, edit)?;
            let message = journal::about("update", id, "updated", updated.title());
            let changed = session.commit(&draft, message).map_err(reopen_first(&updated))?;
            session.advise(&updated);
            Ok((updated, changed))
        })
    }
}
