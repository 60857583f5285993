//! Whether a ticket may land: before it is tested, and again just before the target moves.

use super::batch::Link;
use super::candidates::Candidate;
use super::flags::{flaky, protected};
use super::lander::Lander;
use super::screening::screen;
use super::tester::ensure_trusted;
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::{Id, Policy, Submission, criteria_digest, digest};
use crate::git::ObjectId;
use crate::workspace::{SyncOptions, journal, pin};

impl Lander<'_, '_> {
    /// Holds back a ticket whose commands may not run here, or which turns out to need a person.
    pub fn admit(&mut self, id: Id) -> Result<()> {
        let candidate = self.ledger.candidate(id);
        if let Err(untrusted) = ensure_trusted(self.mover.env, &candidate.commands()) {
            self.ledger.hold(id, untrusted);
            return Ok(());
        }
        let (Some(policy), Some(submission)) =
            (&self.plan.policy, &candidate.ticket.delivery.submission)
        else {
            return Ok(());
        };
        if candidate.work.is_on_target || self.is_approved(candidate, submission)? {
            return Ok(());
        }
        self.screen_again(id, policy, submission.clone())
    }

    /// By the change itself, and not by what the ticket's file says of it.
    fn is_approved(&self, candidate: &Candidate, submission: &Submission) -> Result<bool> {
        let store = self.workspace.store();
        let delivery = &candidate.ticket.delivery;
        let Ok(base) = submission.base.parse() else {
            return Ok(false);
        };
        if delivery.approval.is_none()
            || !store.has(base)
            || !store.is_ancestor(base, candidate.work.base)?
        {
            return Ok(false);
        }
        let patch = digest(store.patch_essence(base, candidate.work.commit)?);
        Ok(delivery.is_approved(
            &patch,
            &criteria_digest(&candidate.ticket.acceptance_criteria),
        ))
    }

    fn screen_again(&mut self, id: Id, policy: &Policy, old: Submission) -> Result<()> {
        let candidate = self.ledger.candidate(id);
        let mut screened = screen(
            self.workspace,
            &mut self.tester,
            policy,
            &candidate.ticket,
            &candidate.work,
            old.clone(),
        )?;
        if let Some(returned) = screened.returned {
            return self.ledger.send_back(id, returned, None);
        }

        let needs_person =
            !screened.submission.flags.is_empty() || screened.submission.wants_review;
        if needs_person {
            // An approval of what the file claimed must not cover what the commit holds.
            screened.submission.base = candidate.work.base.to_string();
            screened.submission.patch = candidate.work.digest(self.workspace.store())?;
        }
        if screened.submission != old {
            self.ledger.reassess(id, &screened.submission)?;
        }
        if needs_person {
            self.ledger.hold_for_review(id);
        }
        Ok(())
    }

    /// The last look before the target moves. A test may have taken an hour, and someone may have
    /// changed their mind.
    pub fn may_land(
        &mut self,
        part: &[Link],
        tip: ObjectId,
        top: ObjectId,
        commands: &[String],
    ) -> Result<bool> {
        let workspace = self.workspace;
        let store = workspace.store();
        if self.plan.is_shared {
            workspace.warn_of_clashes(&workspace.sync(SyncOptions::default())?);
        }
        let policy = workspace.session(|session| {
            session.ensure_sound()?;
            session.policy()
        })?;
        if policy != self.plan.policy {
            return Err(Error::new(
                Code::EditConflict,
                "The policy changed while the work was tested.",
                LandingHint::LandAgain,
            ));
        }

        let tree = store.commit(top)?.tree;
        let mut may_land = true;
        let mut below = tip;
        for link in part {
            may_land &= self.ledger.confirm(link.id)?
                && !self.hold_for_late_flags(link, below, tree, commands)?;
            below = link.top;
        }
        if may_land {
            let pins = part.iter().map(|link| {
                format!(
                    "update {} {}\n",
                    pin(link.id),
                    self.ledger.candidate(link.id).work.commit
                )
            });
            store
                .git(["update-ref", "--stdin"])
                .feed(String::from_iter(pins).as_bytes())?;
        }
        Ok(may_land)
    }

    /// Some flags show only in what is about to land. `tree` is what was tested.
    fn hold_for_late_flags(
        &mut self,
        link: &Link,
        below: ObjectId,
        tree: ObjectId,
        commands: &[String],
    ) -> Result<bool> {
        let store = self.workspace.store();
        let id = link.id;
        let candidate = self.ledger.candidate(id);
        let (Some(policy), Some(submission)) =
            (&self.plan.policy, &candidate.ticket.delivery.submission)
        else {
            return Ok(false);
        };

        let mut flags = Vec::new();
        // A merge follows a file that the target has renamed, perhaps to a protected name.
        if !policy.protected.is_empty() && below != candidate.work.base {
            flags.extend(protected(policy, &store.changed_files(below, link.top)?)?);
        }
        // It may have been returned for a failure on this very tree.
        let is_cleared = submission.worker_agreed
            && !policy.has_people()
            && tree == store.commit(candidate.work.commit)?.tree;
        if !is_cleared {
            let failures = self.workspace.session(|session| session.failures(id))?;
            flags.extend(flaky(&failures, tree, commands));
        }
        // With `people`, work that reached the target in another way is finished on a person's word.
        let is_unfounded = policy.has_people()
            && !journal::lands(&store.commit(link.brings)?.message, id, &submission.commit);
        if (flags.is_empty() && !is_unfounded) || self.is_approved(candidate, submission)? {
            return Ok(false);
        }

        let flagged = Submission {
            flags,
            wants_review: submission.wants_review || is_unfounded,
            ..submission.clone()
        };
        self.ledger.reassess(id, &flagged)?;
        self.ledger.hold_for_review(id);
        Ok(true)
    }
}
