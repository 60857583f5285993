//! Work that someone has taken back, or may have meant to, is not landed unasked.

use super::candidates::Candidate;
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::{Id, Ticket, criteria_digest, digest};
use crate::git::{ObjectId, Store};
use crate::rules::World;
use crate::workspace::journal::{self, op};
use crate::workspace::{Session, Work, ticket_branch};

/// Whether a ref holds the work, or the same change after a rebase.
fn offers(store: &Store, now: ObjectId, work: &Work, tip: ObjectId) -> Result<bool> {
    if store.is_ancestor(work.commit, now)? {
        return Ok(true);
    }
    let Some(&base) = store.merge_bases(now, tip)?.first() else {
        return Ok(false);
    };
    Ok(digest(store.patch_essence(base, now)?) == work.digest(store)?)
}

/// What has become of the branch, unless it or a remote's copy still offers the work.
fn fate_of_branch(
    store: &Store,
    candidate: &Candidate,
    tip: ObjectId,
) -> Result<Option<&'static str>> {
    let Candidate { branch, work, .. } = candidate;
    let local = format!("refs/heads/{branch}");
    let mut fate = "deleted";
    if let Some(now) = store.read_ref(&local)? {
        if offers(store, now, work, tip)? {
            return Ok(None);
        }
        fate = "rewritten";
        // If it was never there, this is another clone's branch of the same name.
        let positions = store
            .git(["rev-list", "--walk-reflogs", &local, "--"])
            .ids()?;
        if positions.contains(&work.commit) {
            return Ok(Some(fate));
        }
    }

    for remote in store.remote_names() {
        for name in [&ticket_branch(candidate.id()), branch] {
            let Some(now) = store.read_ref(&format!("refs/remotes/{remote}/{name}"))? else {
                continue;
            };
            if offers(store, now, work, tip)? {
                return Ok(None);
            }
            fate = "rewritten";
        }
    }
    Ok(Some(fate))
}

pub fn ensure_still_offered(store: &Store, candidate: &Candidate, tip: ObjectId) -> Result<()> {
    let Some(fate) = fate_of_branch(store, candidate, tip)? else {
        return Ok(());
    };
    let id = candidate.id();
    let branch = candidate.branch.clone();
    let message = format!("The branch {branch} was {fate} after {id} was submitted.");
    let hint = LandingHint::RestoreBranch {
        id: id.into(),
        branch,
        commit: candidate.work.commit.to_string(),
    };
    Err(Error::new(Code::NotFound, message, hint))
}

/// For work that is among the target's commits. Merging it again would bring nothing.
pub fn ensure_not_reverted(store: &Store, id: Id, work: &Work, tip: ObjectId) -> Result<()> {
    if !work.is_undone_in(store, tip)? {
        return Ok(());
    }
    let message = format!("The work on {id} was on the target, and has been reverted there.");
    Err(Error::new(
        Code::InvalidTransition,
        message,
        LandingHint::RevertTheRevert { id: id.into() },
    ))
}

/// Whether a ticket once submitted work, and no longer stands by this commit of it.
fn has_withdrawn(session: &Session, ticket: &Ticket, commit: ObjectId) -> Result<bool> {
    let store = session.store;
    if let Some(Ok(current)) = ticket.delivery.commit().map(str::parse) {
        // Its own landing will fetch what this clone lacks.
        return Ok(store.has(current) && !store.is_ancestor(commit, current)?);
    }
    Ok(session
        .trailers(ticket.id, journal::OP)?
        .contains(op::SUBMIT))
}

/// A branch that was stacked on another ticket's would bring back what that one has withdrawn.
pub fn ensure_nothing_withdrawn(session: &Session, candidate: &Candidate) -> Result<()> {
    let Candidate {
        ticket, commits, ..
    } = candidate;
    let id = ticket.id;
    let criteria = criteria_digest(&ticket.acceptance_criteria);
    let delivery = &ticket.delivery;
    if delivery
        .submission
        .as_ref()
        .is_none_or(|it| delivery.is_approved(&it.patch, &criteria))
    {
        return Ok(());
    }

    for commit in commits {
        let named = journal::tickets_named(&commit.message);
        if named.contains(&id) {
            continue;
        }
        for other in named {
            if let Some(other) = session
                .catalog
                .find(other)?
                .as_ref()
                .and_then(|it| it.ticket())
                && has_withdrawn(session, other, commit.id)?
            {
                let message = format!(
                    "{id} holds the commit {:.8}, which {} has withdrawn.",
                    commit.id.to_string(),
                    other.id
                );
                return Err(Error::new(
                    Code::Blocked,
                    message,
                    LandingHint::LeaveOutOrApprove { id: id.into() },
                ));
            }
        }
    }
    Ok(())
}
