//! Merging an issue's changes into its ticket, three-way against the last sync. Where both changed
//! one thing, the forge's value stands and ours becomes a clash.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::facts::{as_ours, of_ticket};
use super::text::{entry_digest, entry_text, goal_of};
use crate::error::Result;
use crate::format::markdown::{Document, LogEntry, text, yaml};
use crate::format::section::{GOAL, LOG, METRICS, NOTES};
use crate::format::{
    Entity, EpicType, Facts, HeldComment, Id, IssueRecord, Key, Kind, Priority, Resolution, Status,
    Ticket, Time, body_of,
};
use crate::rules::merge::{self, Clash, Field};
use crate::workspace::draft::Draft;
use crate::workspace::index::{EpicSummary, Filter};
use crate::workspace::sync::StoredClash;
use crate::workspace::{NewIds, Session};

pub struct Merger<'a, 's> {
    pub session: &'a Session<'s>,
    pub draft: Draft<'s>,
    pub ids: NewIds,
    /// By their titles.
    epics: HashMap<String, Id>,
    pub clashes: usize,
    pub has_cancelled: bool,
}

/// The entry's agent starts with `@`, which tells it from anyone's here.
pub fn comment_entry(comment: &HeldComment, at: Time) -> LogEntry {
    LogEntry::new(
        at.precise(),
        Some(&format!("@{}", comment.author)),
        &entry_text(&comment.text, comment.is_edit),
    )
}

/// Whether a change on the forge may close or reopen a ticket here with nobody's being asked.
pub fn may_decide_quietly(session: &Session) -> bool {
    session.settings().signed_policy().is_none() && session.ensure_may_decide("").is_ok()
}

impl<'a, 's> Merger<'a, 's> {
    pub fn new(session: &'a Session<'s>) -> Result<Self> {
        let epics: Vec<EpicSummary> = session.index()?.summaries(Kind::Epic, &Filter::default())?;
        Ok(Self {
            session,
            draft: session.draft(),
            ids: session.new_ids()?,
            epics: epics
                .into_iter()
                .rev()
                .map(|epic| (epic.title, epic.id))
                .collect(),
            clashes: 0,
            has_cancelled: false,
        })
    }

    pub fn ticket(&self, id: Id) -> Result<Ticket> {
        self.draft.get(id)?.into_ticket()
    }

    /// The epic of that title, which is made if there is none.
    pub fn epic(&mut self, title: Option<&String>) -> Result<Value> {
        let Some(title) = title else {
            return Ok(Value::Null);
        };
        if !self.epics.contains_key(title) {
            let id = self.ids.next(Kind::Epic, self.session)?;
            let front = json!({"id": id, "title": title, "type": EpicType::Feature, "priority": Priority::Medium});
            let doc = Document::new(front, body_of(&[(GOAL, ""), (METRICS, ""), (NOTES, "")]))?;
            self.draft.create(Entity::placed(id, None, doc)?)?;
            self.epics.insert(title.clone(), id);
        }
        Ok(self.epics[title].into())
    }

    fn clash(&mut self, id: Id, field: Field, other: String) -> Result<()> {
        let agent = self.draft.writer.agent.clone();
        let stored = StoredClash::new(
            self.session.store,
            &Key::Entity(id),
            Clash { field, other },
            &agent,
        )?;
        self.draft
            .set_file(&stored.path, Some(stored.render().into_bytes()));
        self.clashes += 1;
        Ok(())
    }

    /// Sets a key to the forge's value. `is_contested` says that ours has changed too.
    fn take(&mut self, id: Id, key: &str, value: Value, is_contested: bool) -> Result<()> {
        let ours = self
            .ticket(id)?
            .doc
            .front()
            .get(key)
            .cloned()
            .unwrap_or_default();
        if is_contested && ours != value {
            self.clash(id, Field::Key(key.to_owned()), yaml::inline(&ours))?;
        }
        self.draft.edit(id, |doc| doc.set(key, value)).map(drop)
    }

    pub fn log(&mut self, record: &mut IssueRecord, entries: &[LogEntry]) -> Result<()> {
        self.draft
            .edit(record.ticket, |doc| doc.append_entries(LOG, entries))?;
        record
            .shared_entries
            .extend(entries.iter().map(entry_digest));
        Ok(())
    }

    pub fn note(&mut self, record: &mut IssueRecord, what: &str) -> Result<()> {
        let entry = self
            .draft
            .entry(&format!("Issue #{} {what}.", record.number));
        self.log(record, &[entry])
    }

    fn merge_body(
        &mut self,
        record: &mut IssueRecord,
        local: &str,
        theirs: &str,
        incoming: String,
    ) -> Result<()> {
        let id = record.ticket;
        // It is what this side sent, in a sync that was cut short.
        if text::normalised(theirs) == local {
            record.ours.body = local.to_owned();
            return Ok(());
        }
        let mut goal = incoming.clone();
        if local != record.ours.body && local != incoming {
            let line = |text: &str| format!("{text}\n");
            match merge::lines(&line(&record.ours.body), &line(local), &line(&incoming)) {
                (merged, false) => goal = goal_of(&merged),
                (_, true) => self.clash(id, Field::Section(GOAL.to_owned()), local.to_owned())?,
            }
        }
        self.draft.edit(id, |doc| doc.set_prose(GOAL, &goal))?;
        record.ours.body = incoming;
        Ok(())
    }

    /// Only a ticket that nobody has taken up, and that nothing waits for, follows by itself.
    fn merge_state(
        &mut self,
        record: &mut IssueRecord,
        ticket: &Ticket,
        is_closed: bool,
    ) -> Result<()> {
        let id = ticket.id;
        self.note(
            record,
            if is_closed {
                "was closed"
            } else {
                "was reopened"
            },
        )?;
        let is_waited_for = self
            .session
            .index()?
            .open_tickets()?
            .iter()
            .any(|other| other.blocked_by.contains(&id.to_string()));
        if is_closed
            && ticket.status == Status::Backlog
            && !is_waited_for
            && may_decide_quietly(self.session)
        {
            self.has_cancelled = true;
            record.closed_with_issue = true;
            return self
                .draft
                .shift(id, Some(Status::Done), |doc| {
                    doc.set("resolution", Resolution::Cancelled)
                })
                .map(drop);
        }
        let wish = if is_closed {
            Resolution::Cancelled.as_str()
        } else {
            Status::Todo.as_str()
        };
        self.clash(id, Field::Status, wish.to_owned())
    }

    /// Afterwards the record has `theirs`, and whatever differs from its other copy is still to be
    /// sent.
    pub fn merge(&mut self, record: &mut IssueRecord, theirs: &Facts) -> Result<()> {
        let id = record.ticket;
        let ticket = self.ticket(id)?;
        let local = of_ticket(&ticket, &self.draft)?;
        let incoming = as_ours(theirs, ticket.owner.as_ref());
        let before = std::mem::replace(&mut record.theirs, theirs.clone());

        if before.title != theirs.title {
            self.take(
                id,
                "title",
                incoming.title.clone().into(),
                local.title != record.ours.title,
            )?;
            record.ours.title = incoming.title;
        }
        if text::normalised(&before.body) != text::normalised(&theirs.body) {
            self.merge_body(record, &local.body, &theirs.body, incoming.body)?;
        }
        if before.labels != theirs.labels {
            let old = as_ours(
                &Facts {
                    labels: before.labels,
                    ..Facts::default()
                },
                None,
            )
            .labels;
            let (added, removed) = (&incoming.labels - &old, &old - &incoming.labels);
            let mut tags = ticket.tags.clone();
            tags.retain(|tag| !removed.contains(tag));
            tags.extend(&added - &local.labels);
            self.take(id, "tags", tags.into(), false)?;
            record.ours.labels = &(&record.ours.labels | &added) - &removed;
        }
        if before.assignees != theirs.assignees {
            let is_contested = local.assignees != record.ours.assignees;
            self.take(
                id,
                "owner",
                incoming.assignees.first().cloned().into(),
                is_contested,
            )?;
            record.ours.assignees = incoming.assignees;
        }
        if before.milestone != theirs.milestone {
            if local.milestone != incoming.milestone {
                let epic = self.epic(incoming.milestone.as_ref())?;
                self.take(id, "epic", epic, local.milestone != record.ours.milestone)?;
            }
            record.ours.milestone = incoming.milestone;
        }
        if before.is_closed != theirs.is_closed {
            let was_closed_with_issue = std::mem::take(&mut record.closed_with_issue);
            if local.is_closed == theirs.is_closed {
                if was_closed_with_issue {
                    self.note(record, "was reopened")?;
                }
            } else if theirs.is_closed && ticket.open_pull_request().is_some() {
                // A merge closes the issue, and the pull request decides what becomes of the ticket.
                return self.note(record, "was closed");
            } else {
                self.merge_state(record, &ticket, theirs.is_closed)?;
            }
            record.ours.is_closed = theirs.is_closed;
        }
        Ok(())
    }
}
