//! What has changed here, and sending it to the forge.

use std::collections::BTreeSet;

use serde_json::json;

use super::api::Forge;
use super::client::status_of;
use super::facts::{last_seen, of_ticket};
use super::incoming::Records;
use super::text::{LONGEST_BODY, LONGEST_SENT, body_of_goal, entry_digest, with_mark};
use super::wire::Issue;
use crate::error::{Code, Error, Result};
use crate::format::markdown::{LogEntry, text};
use crate::format::section::GOAL;
use crate::format::{Entity, Facts, IssueRecord, Kind, Status, Ticket, digest, tag};
use crate::rules::World;
use crate::workspace::Session;
use crate::workspace::Workspace;
use crate::workspace::index::{Filter, TicketSummary};
use crate::workspace::sync::StoredClash;

/// A ticket that has something to send.
pub struct Parcel {
    pub ticket: Ticket,
    /// What the issue is to have.
    wanted: Facts,
    entries: Vec<LogEntry>,
    /// `None` until it is published.
    pub record: Option<IssueRecord>,
    /// The issue that this sync has made of it.
    pub created: Option<Issue>,
}

pub enum Delivery {
    Made,
    /// The issue has changed since it was read, and has to be merged first.
    Outdated(u64),
}

/// What is held or in a clash waits for a person.
fn sendable(local: Facts, record: &IssueRecord, clashes: &[StoredClash]) -> Facts {
    let has_clash = |field: &str| {
        clashes
            .iter()
            .any(|clash| clash.id == record.ticket.to_string() && clash.field == field)
    };
    let mut wanted = local;
    if record.held.title.is_some() {
        wanted.title.clone_from(&record.ours.title);
    }
    if record.held.body.is_some() || has_clash(GOAL) {
        wanted.body.clone_from(&record.ours.body);
    }
    if has_clash("status") {
        wanted.is_closed = record.ours.is_closed;
    }
    wanted
}

/// The tickets that are to be published, and have no issue yet.
pub fn unpublished(session: &Session, records: &Records) -> Result<Vec<TicketSummary>> {
    let linked = BTreeSet::from_iter(records.values().map(|record| record.ticket));
    let team_tag = session.settings().forge_tag;
    let mut tickets: Vec<TicketSummary> = session
        .index()?
        .summaries(Kind::Ticket, &Filter::default())?;
    tickets.retain(|ticket| {
        let is_tagged = ticket.status != Status::Done
            && team_tag
                .as_ref()
                .is_some_and(|tag| ticket.tags.contains(tag));
        let is_asked = ticket
            .forge
            .as_ref()
            .map_or(is_tagged, |link| link.issue.is_none());
        is_asked && !linked.contains(&ticket.id)
    });
    Ok(tickets)
}

/// `world` is the workspace as it is, or in a dry run as it would be.
pub fn parcels(session: &Session, world: &dyn World, records: &Records) -> Result<Vec<Parcel>> {
    let clashes = StoredClash::all(session.catalog.snapshot)?;
    let linked = records
        .values()
        .filter(|record| !record.is_gone)
        .map(|record| (record.ticket, Some(record)));
    let new = unpublished(session, records)?
        .into_iter()
        .map(|ticket| (ticket.id, None));

    let mut parcels = Vec::new();
    for (id, record) in linked.chain(new) {
        let Some(Entity::Ticket(ticket)) = world.find(id)? else {
            continue;
        };
        let mut wanted = of_ticket(&ticket, world)?;
        let mut entries = Vec::new();
        if ticket.forge.as_ref().is_some_and(|link| link.shares_log) {
            entries.clone_from(&ticket.execution_log);
        }
        if let Some(record) = record {
            wanted = sendable(wanted, record, &clashes);
            entries.retain(|entry| !record.shared_entries.contains(&entry_digest(entry)));
        }
        if record.is_none_or(|record| record.ours != wanted) || !entries.is_empty() {
            parcels.push(Parcel {
                ticket: *ticket,
                wanted,
                entries,
                record: record.cloned(),
                created: None,
            });
        }
    }
    Ok(parcels)
}

fn sent_text(text: &str) -> String {
    text::excerpt(text, LONGEST_SENT, "The ticket has the rest.")
}

impl Parcel {
    /// A value that the forge will never take costs a warning, and is not offered again.
    fn tolerate(&self, workspace: &Workspace, what: &str, outcome: Result<()>) -> Result<()> {
        match outcome {
            // Gitea answers 500 to an assignee whom it does not know.
            Err(error)
                if error.code == Code::PushRefused
                    || (what == "owner" && status_of(&error) == Some(500)) =>
            {
                let message = format!(
                    "The forge did not take the {what} of {}. {}",
                    self.ticket.id, error.message
                );
                workspace.warn(Error::notice(
                    message,
                    "It is offered again when it next changes.",
                ));
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn write_changes(
        &self,
        forge: &Forge,
        workspace: &Workspace,
        record: &IssueRecord,
    ) -> Result<()> {
        let (number, old, new) = (record.number, &record.ours, &self.wanted);
        if old.title != new.title {
            self.tolerate(
                workspace,
                "title",
                forge.edit_issue(number, json!({"title": new.title})),
            )?;
        }
        if old.body != new.body {
            let is_whole = record.theirs.body.chars().count() <= LONGEST_BODY
                && new.body.chars().count() <= LONGEST_SENT;
            let outcome = match is_whole {
                true => forge.edit_issue(number, json!({"body": body_of_goal(&new.body)})),
                false => Err(Error::new(
                    Code::PushRefused,
                    "It is too long to be sent whole.",
                    "",
                )),
            };
            self.tolerate(workspace, "goal", outcome)?;
        }
        if old.labels != new.labels {
            let removed = &old.labels - &new.labels;
            let kept = Vec::from_iter(
                record
                    .theirs
                    .labels
                    .iter()
                    .filter(|label| !removed.contains(&tag(label)))
                    .cloned(),
            );
            let added = new
                .labels
                .difference(&old.labels)
                .filter(|wanted| kept.iter().all(|label| tag(label) != **wanted))
                .collect();
            self.tolerate(workspace, "tags", forge.set_labels(number, kept, &added))?;
        }
        if old.assignees != new.assignees {
            let mut logins = record.theirs.assignees.clone();
            logins.retain(|login| {
                !old.assignees
                    .iter()
                    .chain(&new.assignees)
                    .any(|name| name.eq_ignore_ascii_case(login))
            });
            logins.extend(new.assignees.iter().cloned());
            self.tolerate(
                workspace,
                "owner",
                forge.edit_issue(number, json!({"assignees": logins})),
            )?;
        }
        if old.milestone != new.milestone {
            self.tolerate(
                workspace,
                "epic",
                forge.set_milestone(number, new.milestone.as_deref()),
            )?;
        }
        match (old.is_closed, new.is_closed) {
            (false, true) => self.tolerate(
                workspace,
                "closing",
                forge.close_issue(number, self.ticket.is_cancelled()),
            ),
            (true, false) => self.tolerate(
                workspace,
                "reopening",
                forge.edit_issue(number, json!({"state": "open"})),
            ),
            _ => Ok(()),
        }
    }

    /// Takes the forge's word only for what was written, so that anyone's other change still shows
    /// as one.
    fn read_back(&self, record: &mut IssueRecord, now: Facts) {
        let old = std::mem::replace(&mut record.ours, self.wanted.clone());
        let (new, theirs) = (&self.wanted, &mut record.theirs);
        fn take<T: PartialEq>(old: &T, new: &T, theirs: &mut T, now: T) {
            if old != new {
                *theirs = now;
            }
        }
        take(&old.title, &new.title, &mut theirs.title, now.title);
        take(&old.body, &new.body, &mut theirs.body, now.body);
        take(&old.labels, &new.labels, &mut theirs.labels, now.labels);
        take(
            &old.assignees,
            &new.assignees,
            &mut theirs.assignees,
            now.assignees,
        );
        take(
            &old.milestone,
            &new.milestone,
            &mut theirs.milestone,
            now.milestone,
        );
        take(
            &old.is_closed,
            &new.is_closed,
            &mut theirs.is_closed,
            now.is_closed,
        );
    }

    fn publish(&mut self, forge: &Forge) -> Result<IssueRecord> {
        let id = self.ticket.id;
        let body = with_mark(&sent_text(body_of_goal(&self.wanted.body)), &id.to_string());
        let issue = forge.create_issue(&self.wanted.title, &body)?;
        let record = IssueRecord {
            theirs: issue.facts.clone(),
            ours: Facts {
                title: self.wanted.title.clone(),
                body: self.wanted.body.clone(),
                ..Facts::default()
            },
            ..IssueRecord::new(issue.number, id)
        };
        self.created = Some(issue);
        Ok(record)
    }

    fn update(
        &self,
        forge: &Forge,
        workspace: &Workspace,
        record: &mut IssueRecord,
    ) -> Result<Delivery> {
        let number = record.number;
        if record.ours != self.wanted {
            // Neither forge can make a write depend on what was read.
            if forge
                .issue(number)?
                .is_none_or(|issue| issue.facts != last_seen(record))
            {
                return Ok(Delivery::Outdated(number));
            }
            self.write_changes(forge, workspace, record)?;
            let Some(issue) = forge.issue(number)? else {
                return Ok(Delivery::Outdated(number));
            };
            self.read_back(record, issue.facts);
        }

        for entry in &self.entries {
            let mark = entry_digest(entry);
            let author = entry
                .agent
                .as_ref()
                .map(|agent| format!("**{}:** ", text::escaped(agent)));
            let words = sent_text(&(author.unwrap_or_default() + &entry.message));
            match forge.comment(number, &with_mark(&words, &mark)) {
                Ok(id) => drop(record.comments.insert(id, digest([words.trim_end()]))),
                Err(error) if error.code == Code::NotFound => {
                    return Ok(Delivery::Outdated(number));
                }
                Err(error) => self.tolerate(workspace, "log entry", Err(error))?,
            }
            record.shared_entries.insert(mark);
        }
        Ok(Delivery::Made)
    }

    /// However it ends, the record has all that is known to have arrived.
    pub fn send(&mut self, forge: &Forge, workspace: &Workspace) -> Result<Delivery> {
        let mut record = match self.record.take() {
            Some(record) => record,
            None => self.publish(forge)?,
        };
        let outcome = self.update(forge, workspace, &mut record);
        self.record = Some(record);
        outcome
    }
}
