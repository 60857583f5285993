//! Taking back the caller's last change, as a new commit.

use std::collections::HashSet;

use super::session::Session;
use super::{Event, Workspace};
use crate::error::{Code, Error, Result};
use crate::format::markdown::LogEntry;
use crate::format::{Adr, Entity, Key, Resolution, Status, section};
use crate::git::{Commit, File};
use crate::rules::bookkeeping::Claiming;
use crate::rules::merge::{self, Twins};
use crate::rules::{self, claim};
use crate::workspace::catalog::{self, Catalog, Versions};
use crate::workspace::draft::Draft;
use crate::workspace::folder::Scope;
use crate::workspace::journal::{self, op};

/// Logs only grow, and the rest are not one agent's edit.
const PERMANENT: [&str; 9] =
    [op::LOG, op::RENEW, op::AMEND, op::UNDO, op::MERGE, op::IMPORT, op::INIT, op::REPAIR, op::ADOPT];

impl Workspace {
    /// Returns what was undone.
    pub fn undo(&self) -> Result<Event> {
        self.write(|session| {
            session.look(Scope::All)?;
            let target = last_change(session)?;
            let parent = self.store.snapshot_at(target.parents.first().copied())?;
            let changes = catalog::changes(parent, self.store.snapshot(target.tree))?;
            changes.keys().try_for_each(|key| session.settle(key))?;
            let mut draft = session.draft();
            draft.writer.claiming = Claiming::Restore;
            for (key, versions) in &changes {
                revert(&mut draft, &session.catalog, key, versions)?;
            }
            let mut message = journal::message(op::UNDO, &format!("Undo \"{}\"", target.message.subject));
            message.add(journal::UNDOES, target.id);
            message.add(journal::REASON, "undo");
            // Even when nothing is left to change, the commit says that this one has been dealt with.
            if !session.commit(&draft, message.clone())? {
                session.advance(session.sign_off(session.catalog.snapshot.tree, session.tip.as_slice(), message)?)?;
            }
            Ok(Event::from(&target))
        })
    }
}

fn last_change(session: &Session) -> Result<Commit> {
    let (agent, mut undone) = (&session.workspace.agent, HashSet::new());
    for id in session.history()?.commits_by(agent)? {
        let commit = session.store.commit(id)?;
        undone.extend(commit.message.get(journal::UNDOES).map(str::to_owned));
        if !undone.contains(&id.to_string())
            && commit.message.get(journal::OP).is_some_and(|op| !PERMANENT.contains(&op))
        {
            return Ok(commit);
        }
    }
    let hint = "Log entries and imports stay. `git runnrr history` shows who did what.";
    Err(Error::new(Code::NotFound, format!("{agent} has no change to undo."), hint))
}

fn changed_since(key: &Key, what: &str) -> Error {
    let message = format!("Your last change cannot be undone: the {what} of {key} has changed again since.");
    Error::new(
        Code::EditConflict,
        message,
        format!("See `git runnrr history {key}`, and make the change that you want directly."),
    )
}

fn revert(draft: &mut Draft, now: &Catalog, key: &Key, versions: &Versions) -> Result<()> {
    let Some(id) = key.id() else { return revert_file(draft, now, key, versions) };
    let parse = |files: &[File]| files.first().map(|file| now.parse(file)?).transpose();
    let (before, after, current) = (parse(&versions.before)?, parse(&versions.after)?, now.get(id)?);
    let Some(before) = before else { return withdraw(draft, &current) };
    if !before.adr().is_some_and(Adr::is_frozen) && after.as_ref().and_then(Entity::adr).is_some_and(Adr::is_frozen) {
        let hint = format!(
            "Run `git runnrr adr deprecate {id}`, or `git runnrr adr create TITLE --supersedes {id} --context TEXT --decision TEXT`."
        );
        return Err(Error::new(
            Code::AdrFrozen,
            format!("Your last change froze {id}, and that cannot be undone."),
            hint,
        ));
    }
    let mut doc = before.doc().clone();
    let newer: Vec<LogEntry> = after.iter().flat_map(|after| rules::lost_entries(after, &before)).cloned().collect();
    doc.append_entries(if before.adr().is_some() { section::ERRATA } else { section::LOG }, &newer)?;
    let merged = merge::entity(after.as_ref(), &Entity::placed(id, before.status(), doc)?, &current, Twins::Same)?;
    if let Some(clash) = merged.clashes.first() {
        return Err(changed_since(key, clash.field.name()));
    }
    draft.put(Entity::placed(id, merged.status, merged.doc)?, false).map(drop)
}

/// Nothing is deleted, so a new ticket is cancelled and a new ADR deprecated.
fn withdraw(draft: &mut Draft, created: &Entity) -> Result<()> {
    let (id, note) = (created.id(), [draft.entry("Cancelled: its creation was undone.")]);
    match created {
        Entity::Ticket(ticket) if ticket.is_cancelled() => Ok(()),
        Entity::Ticket(ticket) => {
            claim::check(ticket, Status::Done, &draft.writer.agent, draft.writer.now)?;
            let cancel = |doc: &mut crate::format::markdown::Document| {
                doc.set("resolution", Resolution::Cancelled)?;
                doc.append_entries(section::LOG, &note)
            };
            draft.shift(id, Some(Status::Done), cancel).map(drop)
        }
        Entity::Adr(adr) if adr.is_frozen() => Err(changed_since(&Key::Entity(id), "status")),
        Entity::Adr(_) => draft.edit(id, |doc| doc.set("status", crate::format::AdrStatus::Deprecated)).map(drop),
        Entity::Epic(_) => {
            let hint = format!("Put it to another use with `git runnrr epic update {id} --title TITLE`.");
            Err(Error::new(Code::Deleted, format!("Your last change created {id}, and epics are never deleted."), hint))
        }
    }
}

fn revert_file(draft: &mut Draft, now: &Catalog, key: &Key, versions: &Versions) -> Result<()> {
    let (store, current) = (now.snapshot.store, now.file(key)?);
    let read = |file: Option<&File>| file.map(|file| store.read(file.blob)).transpose();
    let mut content = read(versions.before.first())?;
    if current.as_ref() != versions.after.first() {
        let texts = [read(versions.after.first())?, content, read(current.as_ref())?]
            .map(|bytes| String::from_utf8(bytes?).ok());
        let [Some(after), Some(before), Some(current)] = texts else { return Err(changed_since(key, "text")) };
        let (merged, clashed) = merge::lines(&after, &before, &current);
        content = Some((!clashed).then(|| merged.into_bytes()).ok_or_else(|| changed_since(key, "text"))?);
    }
    draft.set_file(&key.to_string(), content);
    Ok(())
}
