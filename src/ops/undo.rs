//! `undo`: taking back the caller's last change, as a new commit.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use std::collections::HashSet;

use crate::error::{Code, Error, Result, TicketHint};
use crate::format::markdown::{Checkbox, LogEntry};
use crate::format::{AdrStatus, Entity, Key, Resolution, Status, Ticket, layout, section};
use crate::git::{Commit, File};
use crate::ops::operation::{Access, Caller, Operation};
use crate::rules::bookkeeping::Claiming;
use crate::rules::merge::{self, Twins};
use crate::rules::{self, claim};
use crate::workspace::catalog::{self, Catalog, Versions};
use crate::workspace::draft::Draft;
use crate::workspace::folder::Scope;
use crate::workspace::journal::{self, op};
use crate::workspace::{Event, Session};

/// Revert your last edit or transition, as a new commit.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Undo {}

#[derive(Serialize, JsonSchema)]
pub struct Undone {
    pub undone: Event,
}

impl Operation for Undo {
    const NAME: &str = "undo";
    const ACCESS: Access = Access::Write;
    type Output = Undone;

    fn run(self, caller: &Caller) -> Result<Undone> {
        caller.workspace.write(|session| {
            session.look(Scope::All)?;
            let store = session.store;
            let target = last_change(session)?;
            let parent = store.snapshot_at(target.parents.first().copied())?;
            let mut changes = catalog::changes(parent, store.snapshot(target.tree))?;
            // A signature stays, so that it cannot be used again.
            changes.retain(|key, _| !layout::is_under(&key.to_string(), layout::SIGNATURES));
            for key in changes.keys() {
                session.settle(key)?;
            }

            let mut draft = session.draft();
            draft.writer.claiming = Claiming::Restore;
            for (key, versions) in &changes {
                revert(&mut draft, &session.catalog, key, versions)?;
            }

            let mut message =
                journal::message(op::UNDO, &format!("Undo \"{}\"", target.message.subject));
            message.add(journal::UNDOES, target.id);
            message.add(journal::REASON, "undo");
            // Even when nothing is left to change, the commit says that this one has been dealt
            // with.
            if !session.commit(&draft, message.clone())? && !caller.workspace.is_dry_run() {
                let empty = session.sign_off(
                    session.catalog.snapshot.tree,
                    session.tip.as_slice(),
                    message,
                )?;
                session.advance(empty)?;
            }
            Ok(Undone {
                undone: Event::from(&target),
            })
        })
    }
}

fn last_change(session: &Session) -> Result<Commit> {
    /// Logs only grow, and the rest are not one agent's edit.
    const PERMANENT: [&str; 12] = [
        op::README,
        op::FORGE,
        op::USAGE,
        op::LOG,
        op::RENEW,
        op::AMEND,
        op::UNDO,
        op::MERGE,
        op::IMPORT,
        op::INIT,
        op::REPAIR,
        op::ADOPT,
    ];

    let agent = session.workspace.agent();
    let mut undone = HashSet::new();
    for id in session.history()?.commits_by(agent)? {
        let commit = session.store.commit(id)?;
        undone.extend(commit.message.get(journal::UNDOES).map(str::to_owned));
        let is_revertible = commit
            .message
            .get(journal::OP)
            .is_some_and(|op| !PERMANENT.contains(&op));
        // An agent may go by a person's name.
        if is_revertible
            && !undone.contains(&id.to_string())
            && !session.is_above_the_caller(&commit)
        {
            return Ok(commit);
        }
    }
    Err(Error::new(
        Code::NotFound,
        format!("{agent} has no change to undo."),
        TicketHint::NothingToUndo,
    ))
}

fn changed_since(key: &Key, what: &str) -> Error {
    let message =
        format!("Your last change cannot be undone: the {what} of {key} has changed again since.");
    Error::new(
        Code::EditConflict,
        message,
        TicketHint::ChangeDirectly {
            key: key.to_string(),
        },
    )
}

fn revert(draft: &mut Draft, now: &Catalog, key: &Key, versions: &Versions) -> Result<()> {
    let Some(id) = key.id() else {
        return revert_file(draft, now, key, versions);
    };
    let parse = |files: &[File]| match files.first() {
        Some(file) => now.read(file).map(Some),
        None => Ok(None),
    };
    let after = parse(&versions.after)?;
    let current = now.get(id)?;
    let Some(before) = parse(&versions.before)? else {
        return withdraw(draft, &current);
    };
    if !before.is_frozen() && after.as_ref().is_some_and(Entity::is_frozen) {
        let message = format!("Your last change froze {id}, and that cannot be undone.");
        return Err(Error::new(
            Code::AdrFrozen,
            message,
            TicketHint::DeprecateOrReplace { id: id.into() },
        ));
    }

    // A log only grows, so it keeps the entries of that change.
    let mut doc = before.doc().clone();
    let newer: Vec<LogEntry> = after
        .iter()
        .flat_map(|after| rules::lost_entries(after, &before))
        .cloned()
        .collect();
    doc.append_entries(before.log_section(), &newer)?;

    let merged = merge::entity(
        after.as_ref(),
        &Entity::placed(id, before.status(), doc)?,
        &current,
        Twins::Same,
    )?;
    if let Some(clash) = merged.clashes.first() {
        return Err(changed_since(key, clash.field.name()));
    }
    let reverted = draft.put(Entity::placed(id, merged.status, merged.doc)?, false)?;
    if let (Some(before), Some(current), Some(reverted)) =
        (before.ticket(), current.ticket(), reverted.ticket())
    {
        ensure_failures_stay(current, reverted)?;
        ensure_no_new_drops(before, reverted)?;
    }
    Ok(())
}

/// A command's last result is a fact, and only running it again gives another.
fn ensure_failures_stay(current: &Ticket, reverted: &Ticket) -> Result<()> {
    let passed = |criterion: &Checkbox| {
        criterion
            .evidence
            .as_ref()
            .map(|evidence| evidence.passed())
    };
    for (number, criterion) in (1..).zip(&current.acceptance_criteria) {
        let passes_again =
            |other: &Checkbox| other.command == criterion.command && passed(other) == Some(true);
        if passed(criterion) == Some(false) && reverted.acceptance_criteria.iter().any(passes_again)
        {
            let message = format!(
                "Criterion {number} of {} has failed since it passed, and that cannot be undone.",
                current.id
            );
            return Err(Error::new(
                Code::Unproven,
                message,
                TicketHint::CheckInShell {
                    id: current.id.into(),
                    number,
                },
            ));
        }
    }
    Ok(())
}

/// An undo gives a reason of its own, which must not excuse what was dropped after the ticket was
/// last done.
fn ensure_no_new_drops(before: &Ticket, reverted: &Ticket) -> Result<()> {
    match reverted
        .unexplained_drops()
        .find(|criterion| !before.dropped.contains(criterion))
    {
        Some(lost) if reverted.is_finished() => {
            let message = format!(
                "{} has lost the criterion '{lost}' since, so finishing it needs a reason.",
                before.id
            );
            Err(Error::new(
                Code::ReasonRequired,
                message,
                TicketHint::FinishWithReason {
                    id: before.id.into(),
                },
            ))
        }
        _ => Ok(()),
    }
}

/// Nothing is deleted, so a new ticket is cancelled and a new ADR deprecated.
fn withdraw(draft: &mut Draft, created: &Entity) -> Result<()> {
    let id = created.id();
    match created {
        Entity::Ticket(ticket) if ticket.is_cancelled() => {}
        Entity::Ticket(ticket) => {
            claim::check(ticket, Status::Done, &draft.writer.agent, draft.writer.now)?;
            let note = draft.entry("Cancelled: its creation was undone.");
            draft.shift(id, Some(Status::Done), |doc| {
                doc.set("resolution", Resolution::Cancelled)?;
                doc.append_entries(section::LOG, &[note])
            })?;
        }
        Entity::Adr(adr) if adr.is_frozen() => {
            return Err(changed_since(&Key::Entity(id), "status"));
        }
        Entity::Adr(_) => {
            draft.edit(id, |doc| doc.set("status", AdrStatus::Deprecated))?;
        }
        Entity::Epic(_) => {
            let message = format!("Your last change created {id}, and epics are never deleted.");
            return Err(Error::new(
                Code::Deleted,
                message,
                TicketHint::ReuseEpic { id: id.into() },
            ));
        }
    }
    Ok(())
}

fn revert_file(draft: &mut Draft, now: &Catalog, key: &Key, versions: &Versions) -> Result<()> {
    let read = |file: Option<&File>| {
        file.map(|file| now.snapshot.store.read(file.blob))
            .transpose()
    };
    let current = now.file(key)?;
    if current.as_ref() == versions.after.first() {
        draft.set_file(&key.to_string(), read(versions.before.first())?);
        return Ok(());
    }

    let text = |file| match read(file)?.map(String::from_utf8) {
        Some(Ok(text)) => Ok(text),
        _ => Err(changed_since(key, "text")),
    };
    let (merged, clashed) = merge::lines(
        &text(versions.after.first())?,
        &text(versions.before.first())?,
        &text(current.as_ref())?,
    );
    if clashed {
        return Err(changed_since(key, "text"));
    }
    draft.set_file(&key.to_string(), Some(merged.into_bytes()));
    Ok(())
}
