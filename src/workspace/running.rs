//! What a run records on the branch. Each of these can be repeated after a crash, and then changes
//! nothing.

use super::Workspace;
use super::lookup::no_such_file;
use super::session::Session;
use super::work::failure_note;
use crate::error::Error;
use crate::error::Result;
use crate::format::RunUsage;
use crate::format::markdown::{self, Document, Evidence};
use crate::format::section::{CRITERIA, LOG};
use crate::format::{Id, Key, Span, Status, Ticket, layout};
use crate::git;
use crate::workspace::catalog;
use crate::workspace::folder::Scope;
use crate::workspace::index::LinkedCommit;
use crate::workspace::journal::{self, op};

/// A ticket, and the statuses that it left and entered.
type Transition = (Id, Status, Status);

/// What a run's commit says of itself.
#[derive(Clone, Copy, Default)]
pub struct BodyEdit<'a> {
    pub event: &'a str,
    pub about: &'a str,
    /// A log entry, unless the log has it already.
    pub entry: Option<&'a str>,
    /// Whether its ticks are only an agent's word, and no verifier's.
    pub is_agents_word: bool,
}

impl Session<'_> {
    /// A finished ticket that is left with an open criterion goes back to `reopened`.
    fn record_run(
        &mut self,
        id: Id,
        op: &str,
        said: BodyEdit,
        failure: Option<&str>,
        reopened: Status,
        edit: impl Fn(&mut Document) -> Result<()>,
    ) -> Result<Ticket> {
        let before = self.ticket(&id.to_string())?;
        let mut draft = self.draft();
        let entry = said.entry.map(|message| draft.entry(message));
        let entry = entry.filter(|new| {
            before
                .execution_log
                .iter()
                .all(|old| old.message != new.message)
        });
        let mut after = draft.edit(id, |doc| {
            edit(doc)?;
            doc.append_entries(LOG, entry.as_slice())
        })?;

        let mut event = said.event.to_owned();
        let open = |ticket: &Ticket| ticket.open_criteria().count();
        if before.status == Status::Done
            && before.resolution.is_none()
            && after.ticket().map(open) > Some(open(&before))
        {
            let entry = [draft.entry(&format!("Reopened: {event}: {}", said.about))];
            after = draft.shift(id, Some(reopened), |doc| doc.append_entries(LOG, &entry))?;
            event = format!("done -> {reopened}: {event}");
        }
        let mut message = journal::about(op, id, &event, said.about);
        if let Some(failure) = failure {
            message.add(journal::FAILED, failure);
        }
        self.commit(&draft, message)?;
        after.into_ticket()
    }
}

impl Workspace {
    pub fn edit_for_run(
        &self,
        id: Id,
        said: BodyEdit,
        edit: impl Fn(&mut Document) -> Result<()>,
    ) -> Result<Ticket> {
        let op = if said.is_agents_word {
            "check"
        } else {
            op::RUN
        };
        self.write(|session| session.record_run(id, op, said, None, Status::InProgress, &edit))
    }

    /// Gives the evidence to each criterion that has this command. One that is waived takes it only
    /// if it is `asked`.
    pub fn record_proof(
        &self,
        id: Id,
        command: &str,
        evidence: &Evidence,
        is_asked: bool,
    ) -> Result<Ticket> {
        let said = BodyEdit {
            event: &format!("exit {}", evidence.exit),
            about: command,
            ..BodyEdit::default()
        };
        let edit = |doc: &mut Document| {
            for (index, criterion) in doc.body().criteria(CRITERIA).into_iter().enumerate() {
                let is_known =
                    |old: &Evidence| (old.exit, &old.tree) == (evidence.exit, &evidence.tree);
                let is_recorded = criterion.evidence.as_ref().is_some_and(is_known)
                    && criterion.done == evidence.passed();
                let is_due = criterion.waived.is_none() || (is_asked && evidence.passed());
                if criterion.command.as_deref() == Some(command) && is_due && !is_recorded {
                    doc.prove(CRITERIA, index, evidence)?;
                }
            }
            Ok(())
        };
        let failure = failure_note(&evidence.tree, command);
        self.write(|session| {
            let may_be_flaky = !evidence.passed() && session.settings().policy.is_some();
            let failure = may_be_flaky.then_some(failure.as_str());
            session.record_run(id, op::PROVE, said, failure, Status::Todo, edit)
        })
    }

    /// Extends the caller's lease.
    pub fn renew(&self, id: Id) -> Result<()> {
        let said = BodyEdit {
            event: "lease renewed",
            about: "a run is at work",
            ..BodyEdit::default()
        };
        self.write(|session| {
            session.record_run(id, op::RENEW, said, None, Status::InProgress, |_| Ok(()))
        })
        .map(drop)
    }

    /// Unlike the rest, this counts again if it is repeated.
    pub fn add_usage(&self, id: Id, used: &RunUsage) -> Result<()> {
        let said = BodyEdit {
            event: "usage",
            about: &format!("{} in {}", used.usage.brief(), used.run),
            ..BodyEdit::default()
        };
        let edit = |doc: &mut Document| {
            if used.add_to(doc)? {
                return Ok(());
            }
            let message = format!("{id} has a `usage` of your own, so its cost is not recorded.");
            Err(Error::notice(message, "Give that key another name."))
        };
        self.write(|session| {
            session.record_run(id, op::USAGE, said, None, Status::InProgress, edit)
        })
        .map(drop)
    }

    pub fn usual_lease(&self) -> Result<Option<Span>> {
        self.session(|session| Ok(session.settings().lease))
    }

    /// A ticket's commits, newest first, and the sentence that says so if it is done and HEAD lacks
    /// them.
    pub fn code_of(&self, ticket: &Ticket) -> Result<(Vec<LinkedCommit>, Option<String>)> {
        self.session(|session| {
            Ok((
                session.code()?.commits_of(ticket.id)?,
                session.unmerged(ticket)?,
            ))
        })
    }

    /// Edits a workflow's text as it is now, in one commit.
    pub fn edit_document(
        &self,
        path: &str,
        event: &str,
        edit: impl Fn(&str) -> Result<String>,
    ) -> Result<()> {
        self.write(|session| {
            let key = Key::of(path);
            session.settle(&key)?;
            let bytes = session
                .catalog
                .snapshot
                .read(path)?
                .ok_or_else(|| no_such_file(&key))?;
            let edited = edit(markdown::decode(&bytes)?)?.into_bytes();
            let mut draft = session.draft();
            markdown::decode(&edited).map_err(|error| error.in_file(path))?;
            draft.set_file(path, Some(edited));
            session
                .commit(&draft, journal::message("run", &format!("{path}: {event}")))
                .map(drop)
        })
    }

    /// Each change of a ticket's status after a commit of the branch, oldest first, and the tip.
    pub fn transitions_since(&self, commit: Option<&str>) -> Result<(Vec<Transition>, String)> {
        self.session(|session| {
            session.look(Scope::Open)?;
            let tip = session.existing_tip()?.to_string();
            let mut found = Vec::new();
            let since =
                commit.filter(|hex| *hex != tip && hex.parse().is_ok_and(|id| self.store.has(id)));
            if let Some(since) = since {
                for commit in self
                    .store
                    .commits_in(["--no-merges", &tip, &format!("^{since}")])?
                {
                    found.extend(self.transitions_in(&self.store.commit(commit)?)?);
                }
            }
            Ok((found, tip))
        })
    }

    /// The tickets that a commit moved, compared with its first parent.
    fn transitions_in(&self, commit: &git::Commit) -> Result<Vec<Transition>> {
        let changes = catalog::changes(
            self.store.snapshot_at(commit.parents.first().copied())?,
            self.store.snapshot(commit.tree),
        )?;
        let status = |files: &[git::File]| layout::status_at(&files.first()?.path);
        let moves = changes.iter().filter_map(|(key, versions)| {
            Some((
                key.id()?,
                status(&versions.before)?,
                status(&versions.after)?,
            ))
        });
        Ok(moves.filter(|(_, from, to)| from != to).collect())
    }

    /// The paths and texts of the files in one of the branch's folders.
    pub fn documents(&self, folder: &str) -> Result<Vec<(String, String)>> {
        self.session(|session| {
            session.look(Scope::Open)?;
            let files = session.catalog.snapshot.files_under(folder)?.into_iter();
            let read = |file: git::File| {
                session.settle(&Key::of(&file.path))?;
                let bytes = self.store.read(file.blob)?;
                let text = markdown::decode(&bytes)
                    .map_err(|error| error.in_file(&file.path))?
                    .to_owned();
                Ok((file.path, text))
            };
            files
                .filter(|file| layout::is_document(&file.path))
                .map(read)
                .collect()
        })
    }
}
