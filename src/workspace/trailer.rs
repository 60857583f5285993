//! The `Ticket:` trailer that ties a commit of the code to the ticket in hand, and what else the
//! commit hooks say.

use std::fs;
use std::path::{Path, PathBuf};

use super::index::{AdrSummary, Filter};
use super::session::{Mode, Session};
use super::{Workspace, journal};
use crate::error::{AtPath, Error, Result, WorkspaceHint};
use crate::format::{AdrStatus, Entity, Id, Kind, Status, Ticket};
use crate::git::{Message, Store};
use crate::rules::World;

/// Lists the tickets that were claimed in this worktree, and by whom. A hook is not told `--agent`.
fn claim_note(store: &Store) -> PathBuf {
    store.private_file("claimed")
}

/// Holds the ticket for the commit whose message is being edited, and that message as it began.
const PENDING_TRAILER: &str = "pending-trailer";

fn trailer_for(id: Id) -> String {
    format!("{}: {id}", journal::CODE_TRAILERS[0])
}

fn names_a_ticket(message: &str) -> bool {
    !journal::tickets_named(&Message::parse(&format!("\n{message}"))).is_empty()
}

impl Session<'_> {
    /// For a ticket that is about to be claimed here.
    pub(super) fn note_claim(&self, ticket: &Ticket) -> Result<()> {
        let mut claims = self.claims_here()?;
        claims.retain(|(id, _)| *id != ticket.id);
        claims.push((ticket.id, self.workspace.agent.clone()));
        let lines: String = claims
            .iter()
            .map(|(id, agent)| format!("{id} {agent}\n"))
            .collect();

        let note = claim_note(self.store);
        if let Err(cause) = self.replace_file(&note, &lines) {
            let message = format!(
                "Commits made here may not get the trailer of {}. {}",
                ticket.id, cause.message
            );
            self.warn(Error { message, ..cause });
        }
        self.warn_of_unmerged(ticket)
    }

    /// In a shared repository the old file may be another user's, who allows no writing to it.
    fn replace_file(&self, path: &Path, text: &str) -> Result<()> {
        self.store.make_room_for(path).at(path)?;
        fs::remove_file(path).unless_missing(path)?;
        fs::write(path, text).at(path)
    }

    /// The newest of those noted that still hold, oldest first.
    fn claims_here(&self) -> Result<Vec<(Id, String)>> {
        const NOTED: usize = 4;
        // There is none before the first claim, and the next claim replaces one that cannot be
        // read.
        let note = fs::read_to_string(claim_note(self.store)).unwrap_or_default();

        let mut claims = Vec::new();
        for (id, agent) in note
            .lines()
            .rev()
            .take(NOTED)
            .filter_map(|line| line.split_once(' '))
        {
            if let Some(id) = Id::parse(id)
                && let Some(Entity::Ticket(ticket)) = self.catalog.find(id)?
                && ticket.status == Status::InProgress
                && !ticket.is_submitted()
                && ticket.claim.is_some_and(|claim| claim.agent == agent)
            {
                claims.insert(0, (id, agent.to_owned()));
            }
        }
        Ok(claims)
    }

    /// The caller's claim in this worktree, else their claim anywhere, else the worktree's only
    /// claim.
    fn ticket_in_hand(&self) -> Result<Option<Id>> {
        let claims = self.claims_here()?;
        if let Some((id, _)) = claims
            .iter()
            .rfind(|(_, agent)| *agent == self.workspace.agent)
        {
            return Ok(Some(*id));
        }
        Ok(match (self.own_ticket()?, claims.as_slice()) {
            (None, [(only, _)]) => Some(*only),
            (own, _) => own,
        })
    }
}

impl Workspace {
    /// The ticket that the caller has claimed, and has neither finished nor submitted.
    pub fn unfinished_ticket(&self) -> Result<Option<Ticket>> {
        if self.store.tip()?.is_none() {
            return Ok(None);
        }
        self.session(|session| match session.ticket_in_hand()? {
            Some(id) => session.ticket(&id.to_string()).map(Some),
            None => Ok(None),
        })
    }

    /// Adds `Ticket: ID` to the message of a new commit. `source` is what git tells the
    /// prepare-commit-msg hook.
    pub fn prepare_message(&self, file: &Path, message: &str, source: Option<&str>) -> Result<()> {
        let pending = self.store.private_file(PENDING_TRAILER);
        fs::remove_file(&pending).unless_missing(&pending)?;

        let is_replay = ["rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD"]
            .iter()
            .any(|name| self.store.git_dir().join(name).exists());
        let is_new = !is_replay && !matches!(source, Some("merge" | "squash" | "commit"));
        if !is_new
            || names_a_ticket(message)
            || self.store.flag("runnrr.ticketTrailer") == Some(false)
            || self.store.tip()?.is_none()
        {
            return Ok(());
        }

        let claimed = self.session(|session| {
            session.mode = Mode::Passive;
            session.ticket_in_hand()
        })?;
        let Some(id) = claimed else { return Ok(()) };

        if source == Some("message") && self.written_lines(message).next().is_some() {
            return self.add_trailer(file, id);
        }
        // Without an editor, which git tells hooks in this way, it keeps a line such as `#12 fix`.
        let has_no_editor = std::env::var_os("GIT_EDITOR").is_some_and(|editor| editor == ":");
        if source == Some("message") && has_no_editor && !message.trim().is_empty() {
            return fs::write(
                file,
                format!("{}\n\n{}\n", message.trim_end(), trailer_for(id)),
            )
            .at(file);
        }
        // Git aborts a commit whose message is left as it is. A trailer would pass for an edit.
        let untouched = Vec::from_iter(self.written_lines(message));
        self.store.make_room_for(&pending).at(&pending)?;
        fs::write(&pending, serde_json::json!((id, untouched)).to_string()).at(&pending)
    }

    /// Adds the trailer that had to wait until something was written.
    pub fn finish_message(&self, file: &Path, message: &str) -> Result<()> {
        let pending = self.store.private_file(PENDING_TRAILER);
        let Some(note) = fs::read(&pending).unless_missing(&pending)? else {
            return Ok(());
        };
        fs::remove_file(&pending).at(&pending)?;
        let (id, untouched): (Id, Vec<String>) =
            serde_json::from_slice(&note).map_err(|cause| Error::io(&pending, cause))?;

        let written = Vec::from_iter(self.written_lines(message));
        if written.is_empty() || written == untouched || names_a_ticket(message) {
            return Ok(());
        }
        self.add_trailer(file, id)
    }

    fn add_trailer(&self, file: &Path, id: Id) -> Result<()> {
        let trailer = trailer_for(id);
        let file = std::path::absolute(file).at(file)?;
        self.store
            .git([
                "interpret-trailers",
                "--in-place",
                "--no-divider",
                "--trailer",
                &trailer,
            ])
            .args([file])
            .text()
            .map(drop)
    }

    /// The lines of a message that git will keep.
    fn written_lines<'m>(&self, message: &'m str) -> impl Iterator<Item = &'m str> + use<'m> {
        let configured = ["core.commentString", "core.commentChar"]
            .into_iter()
            .find_map(|key| self.store.config(key));
        let comment = configured
            .filter(|mark| mark != "auto")
            .unwrap_or_else(|| "#".to_owned());
        let above_diff = message
            .lines()
            .take_while(|line| !line.contains("------------------------ >8"));
        above_diff
            .map(str::trim_end)
            .filter(move |line| !line.trim().is_empty() && !line.starts_with(&comment))
    }

    /// Mentions the accepted decisions that govern the staged files.
    pub fn mention_decisions(&self) -> Result<()> {
        if self.store.tip()?.is_none() {
            return Ok(());
        }
        let mut adrs: Vec<AdrSummary> = self.session(|session| {
            session.mode = Mode::Passive;
            session.index()?.summaries(Kind::Adr, &Filter::default())
        })?;
        adrs.retain(|adr| adr.status == AdrStatus::Accepted && !adr.paths.is_empty());
        if adrs.is_empty() {
            return Ok(());
        }

        let staged = self
            .store
            .git(["diff", "--cached", "--name-only", "--no-renames", "-z"])
            .with_staging_index()
            .text()?;
        let staged: Vec<_> = staged.split_terminator('\0').map(str::to_owned).collect();
        for adr in &adrs {
            if let Some(path) = adr.governed(&staged) {
                self.warn(Error::notice(
                    format!("{} governs {path}: {}", adr.id, adr.title),
                    WorkspaceHint::ReadDecision { id: adr.id.into() },
                ));
            }
        }
        Ok(())
    }
}
