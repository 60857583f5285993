//! With `people`, a ticket is finished only by a landing that really happened, or on a person's word.
//!
//! A landing is not signed, since the queue lands at night. The target bears it out instead. Only
//! the clone that made it and the server are sure to have that target, so only they look.

use std::cell::OnceCell;
use std::collections::HashSet;

use crate::error::Result;
use crate::format::{Entity, Landed, LandingRoute, Policy, Status, Ticket, criteria_digest};
use crate::git::{ObjectId, Store};
use crate::rules::World;
use crate::workspace::catalog::Catalog;
use crate::workspace::journal;
use crate::workspace::sync::Remote;

/// The commits that were made in this repository, or are being pushed to it.
#[derive(Clone, Default)]
pub struct Arrivals {
    pub tip: Option<ObjectId>,
    /// Their histories came from elsewhere, or have been looked at.
    pub known: Vec<ObjectId>,
    pub is_on_server: bool,
    /// The other refs of the same push, which have not moved yet.
    pub pushed: Vec<(String, ObjectId)>,
}

pub(super) struct Landings<'a> {
    store: &'a Store,
    arrivals: Arrivals,
    listed: OnceCell<HashSet<ObjectId>>,
}

impl<'a> Landings<'a> {
    pub fn new(store: &'a Store, arrivals: Arrivals) -> Self {
        Self {
            store,
            arrivals,
            listed: OnceCell::new(),
        }
    }

    /// Whether the change closes the ticket with nothing to bear that out. A commit that is not
    /// made yet is `None`.
    pub fn is_unfounded(
        &self,
        before: &Ticket,
        after: &Ticket,
        commit: Option<ObjectId>,
        is_merge: bool,
        policy: &Policy,
    ) -> Result<bool> {
        let is_closed = |ticket: &Ticket| ticket.status == Status::Done && !ticket.is_cancelled();
        if is_closed(before) || !is_closed(after) {
            return Ok(false);
        }
        let Some(landed) = &after.delivery.landed else {
            return Ok(true);
        };
        let submitted = before.delivery.submission.as_ref();
        if !is_merge && submitted.is_none_or(|work| work.commit != landed.from) {
            return Ok(true);
        }

        let is_approved = after.delivery.approval.as_ref().is_some_and(|approval| {
            approval.criteria == criteria_digest(&after.acceptance_criteria)
                && (is_merge || submitted.is_some_and(|work| work.patch == approval.patch))
        });
        if is_approved {
            return Ok(false);
        }
        if landed.brought_by().is_none() {
            return Ok(true);
        }
        let can_look = !self.arrivals.is_on_server || policy.land.via == LandingRoute::Push;
        match commit {
            Some(commit) if can_look && self.has_arrived(commit)? && !self.is_known(after)? => {
                Ok(!self.is_on_target(after, landed, policy)?)
            }
            _ => Ok(false),
        }
    }

    fn has_arrived(&self, commit: ObjectId) -> Result<bool> {
        let Arrivals {
            tip: Some(tip),
            known,
            ..
        } = &self.arrivals
        else {
            return Ok(false);
        };
        if known.contains(tip) {
            return Ok(false);
        }
        if let Some(listed) = self.listed.get() {
            return Ok(listed.contains(&commit));
        }
        let range = known
            .iter()
            .map(|known| format!("^{known}"))
            .chain([tip.to_string()]);
        let listed = HashSet::from_iter(self.store.commits_in(range)?);
        Ok(self.listed.get_or_init(|| listed).contains(&commit))
    }

    /// A merge brings in landings that have been looked at before.
    fn is_known(&self, ticket: &Ticket) -> Result<bool> {
        for known in &self.arrivals.known {
            let then = Catalog::new(self.store.snapshot_at(Some(*known))?).find(ticket.id)?;
            if then
                .as_ref()
                .and_then(Entity::ticket)
                .is_some_and(|it| it.delivery.landed == ticket.delivery.landed)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_on_target(&self, ticket: &Ticket, landed: &Landed, policy: &Policy) -> Result<bool> {
        let store = self.store;
        let Some(commit) = landed
            .commit
            .parse()
            .ok()
            .and_then(|id| store.commit(id).ok())
        else {
            return Ok(false);
        };
        if !journal::lands(&commit.message, ticket.id, &landed.from) {
            return Ok(false);
        }

        let into = &policy.land.into;
        let published =
            Remote::usual(store)?.map(|remote| format!("refs/remotes/{}/{into}", remote.name));
        for name in published.into_iter().chain([format!("refs/heads/{into}")]) {
            let pushed = self
                .arrivals
                .pushed
                .iter()
                .find(|(pushed, _)| *pushed == name);
            if let Some(target) = pushed.map(|(_, tip)| *tip).or(store.read_ref(&name)?)
                && store.is_ancestor(commit.id, target)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
