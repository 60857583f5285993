//! Whether a worker has worked on a ticket since it was last reopened.
//!
//! This is read from the ticket's history and not from its file, so that every way of reopening
//! counts: a hand edit, plain git, and a clone whose binary knows nothing of attempts.

use super::Workspace;
use super::session::Session;
use crate::error::Result;
use crate::format::section::LOG;
use crate::format::{Entity, Id, Key, Status, Ticket, layout};
use crate::git::{Commit, Message, ObjectId};
use crate::rules;
use crate::workspace::catalog::Catalog;
use crate::workspace::journal::{self, op};

/// The trailer by which a run's commit says how far an attempt got.
const ATTEMPT: &str = "Runnrr-Attempt";
const WORKED: &str = "worked";
const FAILED: &str = "failed";
const RETURNED: &str = "returned";

/// Makes a commit count as a reopening, after which a worker is always called.
pub fn mark_returned(message: &mut Message) {
    message.add(ATTEMPT, RETURNED);
}

/// How the present attempt at a ticket stands. Reopening or blocking the ticket begins a new one,
/// as a failed run does.
#[derive(Debug, Default)]
pub struct Attempt {
    pub is_worked_on: bool,
    /// The last time that the ticket left `done`, or was returned.
    pub reopening: Option<Reopening>,
}

#[derive(Debug)]
pub struct Reopening {
    pub by: String,
    /// The reason that was given, or else what was done.
    pub why: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Event {
    Worked,
    Failed,
    Blocked,
    Reopened,
}

impl Session<'_> {
    fn catalog_at(&self, commit: ObjectId) -> Result<Catalog<'_>> {
        Ok(Catalog::new(self.store.snapshot_at(Some(commit))?))
    }

    fn status_at(&self, commit: ObjectId, id: Id) -> Result<Option<Status>> {
        let file = self.catalog_at(commit)?.file(&Key::Entity(id))?;
        Ok(file.and_then(|file| layout::status_at(&file.path)))
    }

    pub(super) fn version_at(&self, commit: ObjectId, id: Id) -> Result<Option<Entity>> {
        self.catalog_at(commit)?.find_if_valid(id)
    }

    /// A merge counts only for what none of its parents did.
    fn attempt_event(&self, commit: &Commit, id: Id) -> Result<Option<Event>> {
        match commit.message.get(ATTEMPT) {
            Some(WORKED) => return Ok(Some(Event::Worked)),
            Some(FAILED) => return Ok(Some(Event::Failed)),
            Some(RETURNED) if !commit.parents.is_empty() => return Ok(Some(Event::Reopened)),
            _ => {}
        }

        // Seeking a file that is not there yet reads every tree.
        let is_birth = matches!(commit.message.get(journal::OP), Some("create" | op::IMPORT));
        if is_birth || commit.parents.is_empty() {
            return Ok(None);
        }

        let after = self.status_at(commit.id, id)?;
        let mut before = Vec::new();
        for parent in &commit.parents {
            before.push(self.status_at(*parent, id)?);
        }

        let was_done = before.iter().all(|status| *status == Some(Status::Done));
        if was_done && after != Some(Status::Done) {
            return Ok(Some(Event::Reopened));
        }
        if after == Some(Status::Blocked) && !before.contains(&after) {
            return Ok(Some(Event::Blocked));
        }
        Ok(None)
    }

    /// Another clone may have used the same id for another ticket, before a sync renamed that one.
    fn is_about(&self, commit: &Commit, ticket: &Ticket) -> Result<bool> {
        let version = self.version_at(commit.id, ticket.id)?;
        let then = version.as_ref().and_then(Entity::ticket);
        Ok(then.is_some_and(|then| then.created_at == ticket.created_at))
    }

    fn reopening(&self, commit: &Commit, id: Id) -> Result<Reopening> {
        let message = &commit.message;
        let before = self.version_at(commit.parents[0], id)?;
        let after = self.version_at(commit.id, id)?;

        let mut reasons = Vec::new();
        if let (Some(before), Some(after)) = (&before, &after) {
            for entry in rules::lost_entries(after, before) {
                reasons.push(entry.message.as_str());
            }
        }
        if reasons.is_empty() {
            reasons.push(&message.subject);
            reasons.extend(message.get(journal::REASON));
        }

        let by = message.get(journal::AGENT).unwrap_or(&commit.author);
        Ok(Reopening {
            by: by.to_owned(),
            why: reasons.join("\n"),
        })
    }

    /// Work that was done in one clone does not answer a reopening that was made meanwhile in
    /// another.
    fn follows_all(&self, work: ObjectId, restarts: &[ObjectId]) -> Result<bool> {
        for restart in restarts {
            if !self.store.is_ancestor(*restart, work)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn attempt(&self, ticket: &Ticket) -> Result<Attempt> {
        let mut attempt = Attempt::default();
        let mut latest_work = Vec::new();
        let mut restarts = Vec::new();

        // Newest first.
        for id in self.history()?.commits(Some(&Key::Entity(ticket.id)))? {
            let commit = self.store.commit(id)?;
            let Some(event) = self.attempt_event(&commit, ticket.id)? else {
                continue;
            };

            if event != Event::Worked {
                restarts.push(id);
            } else if restarts.is_empty() && self.is_about(&commit, ticket)? {
                latest_work.push(id);
            }
            if event == Event::Reopened && attempt.reopening.is_none() {
                attempt.reopening = Some(self.reopening(&commit, ticket.id)?);
            }
        }

        for work in latest_work {
            attempt.is_worked_on |= self.follows_all(work, &restarts)?;
        }
        Ok(attempt)
    }

    fn record_attempt(
        &mut self,
        id: Id,
        outcome: &str,
        event: &str,
        about: &str,
        entry: &str,
    ) -> Result<()> {
        let mut draft = self.draft();
        let entries = [draft.entry(entry)];
        draft.edit(id, |doc| doc.append_entries(LOG, &entries))?;

        let mut message = journal::about(op::RUN, id, event, about);
        message.add(ATTEMPT, outcome);
        self.commit(&draft, message)?;
        Ok(())
    }
}

impl Workspace {
    pub fn attempt(&self, id: Id) -> Result<Attempt> {
        self.session(|session| {
            let ticket = session.ticket(&id.to_string())?;
            session.attempt(&ticket)
        })
    }

    /// Records that a worker has worked on the present attempt, unless that is known.
    pub fn record_work(&self, id: Id, entry: &str) -> Result<()> {
        self.write(|session| {
            let ticket = session.ticket(&id.to_string())?;
            if session.attempt(&ticket)?.is_worked_on {
                return Ok(());
            }
            session.record_attempt(id, WORKED, "worked on", &ticket.title, entry)
        })
    }

    /// Ends the present attempt, so that the next run calls a worker again. Doing it twice changes
    /// nothing.
    pub fn record_failed_run(&self, id: Id, why: &str, entry: &str) -> Result<()> {
        self.write(|session| {
            let ticket = session.ticket(&id.to_string())?;
            let message = session.draft().entry(entry).message;
            let is_logged = ticket
                .execution_log
                .iter()
                .any(|old| old.message == message);
            if is_logged && !session.attempt(&ticket)?.is_worked_on {
                return Ok(());
            }
            session.record_attempt(id, FAILED, "run failed", why, entry)
        })
    }
}
