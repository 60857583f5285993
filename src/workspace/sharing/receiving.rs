//! Bringing in a remote's commits: judging them, then merging or adopting its history.

use super::exchange::Exchange;
use crate::error::{Code, Error, Hint, LandingHint, Result, WorkspaceHint};
use crate::format::Decision;
use crate::git::{Message, ObjectId};
use crate::rules::merge::Twins;
use crate::workspace::audit::{self, Remedy, Violation};
use crate::workspace::catalog::Catalog;
use crate::workspace::folder::Scope;
use crate::workspace::journal::{self, op};
use crate::workspace::session::Session;
use crate::workspace::setup;
use crate::workspace::sync::{self, Joined};
use crate::workspace::verifying::local_arrivals;

impl Exchange<'_> {
    /// Records hand edits and brings in the remote's commits. `then` sees both histories as one, even
    /// if the branch is yet to move to their merge.
    pub(super) fn take_in<T>(
        &mut self,
        scope: Scope,
        mut then: impl FnMut(&mut Session, &Self) -> Result<T>,
    ) -> Result<T> {
        self.workspace.write_here(|session| {
            // After a lost race, or when the session is begun again.
            self.merge = None;
            self.report = self.settled.clone();

            if let (None, Some(theirs)) = (session.tip, self.theirs) {
                session.join(&self.remote, theirs)?;
            }
            session.look(scope)?;
            self.integrate(session)?;
            if self.merge.is_none() {
                self.settled = self.report.clone();
            }
            then(session, self)
        })
    }

    /// Moves the branch on to what was pushed, or else to the last merge, so that a sync which could
    /// not push has still received.
    pub(super) fn settle(&mut self, pushed: Option<ObjectId>) -> Result<()> {
        let Some(commit) = pushed.or(self.merge) else {
            return Ok(());
        };
        self.merge = None;
        if self.workspace.store.tip()? == Some(commit) {
            return Ok(());
        }
        self.workspace.write_here(|session| {
            self.join(session, session.existing_tip()?, commit)?;
            self.keep_merge(session)
        })
    }

    pub(super) fn offer_or_settle(&mut self, commit: ObjectId) -> Result<bool> {
        let verdict = self.offer(commit);
        if verdict.is_err() {
            self.settle(None)?;
        }
        verdict
    }

    fn keep_merge(&mut self, session: &mut Session) -> Result<()> {
        match self.merge.take() {
            Some(merge) => session.advance(merge),
            None => Ok(()),
        }
    }

    fn integrate(&mut self, session: &mut Session) -> Result<()> {
        let store = session.store;
        let ours = session.existing_tip()?;
        let Some(theirs) = self.theirs else {
            let violations = self.audit(session, &[ours])?;
            let repaired = session.repaired(ours, &violations, self.options.remedy)?;
            return session.advance_verified(repaired);
        };

        session.ensure_workspace(theirs)?;
        let bases = store.merge_bases(ours, theirs)?;
        let dropped = if bases == [ours] {
            None
        } else {
            self.dropped_by_remote(ours, theirs)?
        };
        if dropped.is_some() || bases.is_empty() {
            let cause = if dropped.is_some() {
                "was rewritten"
            } else {
                "began apart from this one"
            };
            return self.adopt(
                session,
                theirs,
                dropped,
                &format!("The workspace on '{}' {cause}.", self.remote.name),
            );
        }

        let mut on_theirs = Vec::new();
        let mut on_ours = Vec::new();
        for violation in self.audit(session, &[ours, theirs])? {
            if store.is_ancestor(violation.commit, theirs)? {
                on_theirs.push(violation)
            } else {
                on_ours.push(violation)
            }
        }

        let (_, received) = self.remote.distance(ours, Some(theirs))?;
        let our_side = session.repaired(ours, &on_ours, self.options.remedy)?;
        let their_side = session.repaired(theirs, &on_theirs, self.options.remedy)?;
        self.join(session, our_side, their_side)?;
        // The history counts as sound from here on, so a repair must not be dropped.
        if !on_ours.is_empty() || !on_theirs.is_empty() || self.options.remedy == Remedy::Sign {
            self.keep_merge(session)?;
        }
        self.report.received += received;
        self.remote.accept(&*store.take_turn()?, theirs)?;
        store.turn.give_way();
        session.advance_verified(session.existing_tip()?)
    }

    /// A commit that we built on and that the remote no longer has.
    fn dropped_by_remote(&self, ours: ObjectId, theirs: ObjectId) -> Result<Option<ObjectId>> {
        let store = &self.workspace.store;
        for former in self.remote.former_tips()? {
            if store.is_ancestor(former, theirs)? {
                continue;
            }
            if let Some(&shared) = store.merge_bases(former, ours)?.first()
                && !store.is_ancestor(shared, theirs)?
            {
                return Ok(Some(shared));
            }
        }
        Ok(None)
    }

    /// The violations that are to be repaired. Without `--repair` any is a refusal.
    fn audit(&mut self, session: &Session, tips: &[ObjectId]) -> Result<Vec<Violation>> {
        for tip in tips {
            audit::ensure_understood(session.store, *tip)?;
        }

        let range = session.unverified(tips);
        self.remote.backfill(&range);
        let commits = session.store.commits_in(range)?;
        let violations =
            audit::unrepaired(session.store, &commits, &local_arrivals(session.store)?)?;
        if self.options.remedy == Remedy::Refuse {
            audit::ensure_none(&violations, WorkspaceHint::SyncAndRepair)?;
        }
        self.report.repaired.extend(violations.iter().cloned());
        Ok(violations)
    }

    /// Has the session answer for a commit that holds both histories.
    fn join(&mut self, session: &mut Session, ours: ObjectId, theirs: ObjectId) -> Result<()> {
        let store = session.store;
        let writer = session.writer();
        let bases = store.merge_bases(ours, theirs)?;
        if bases == [ours] || bases == [theirs] {
            let newest = if bases == [ours] { theirs } else { ours };
            if session.tip != Some(newest) {
                session.advance(newest)?;
            }
            return Ok(());
        }

        let base = sync::merge_base(store, &bases, &writer)?;
        let joined = sync::join(
            base,
            store.snapshot_at(Some(ours))?,
            store.snapshot_at(Some(theirs))?,
            Twins::Distinct,
            &writer,
        )?;
        if let Some(id) = joined.collisions.first() {
            let cause = format!(
                "'{}' has another {id}: this repository is a copy of one that also makes ids.",
                self.remote.name
            );
            return self.adopt(
                session,
                self.theirs.unwrap_or(theirs),
                bases.first().copied(),
                &cause,
            );
        }

        let message = journal::message(
            op::MERGE,
            &format!("Merge the workspace from {}", self.remote.name),
        );
        self.merge = Some(self.conclude(session, joined, &[ours, theirs], message)?);
        self.report.merged = true;
        Ok(())
    }

    /// Takes the remote's history, and replays on it what we changed since `base`.
    fn adopt(
        &mut self,
        session: &mut Session,
        theirs: ObjectId,
        base: Option<ObjectId>,
        cause: &str,
    ) -> Result<()> {
        if !self.options.adopt {
            let hint = WorkspaceHint::Adopt;
            return Err(Error::new(Code::RemoteDiverged, cause, hint));
        }

        let store = session.store;
        let ours = session.existing_tip()?;
        let violations = self.audit(session, &[theirs])?;
        let onto = session.repaired(theirs, &violations, self.options.remedy)?;

        let shared = if base.is_some() {
            store.snapshot_at(base)?
        } else {
            setup::starter(store)?
        };
        let our_tree = store.snapshot_at(Some(ours))?;
        let their_tree = store.snapshot_at(Some(onto))?;
        let (joined, renamed) = sync::adopt(shared, our_tree, their_tree, &session.writer())?;

        let backup = format!("refs/runnrr/backup/{}", ours.to_hex_with_len(12));
        store.set_ref(&*session.lock()?, &backup, ours, "adopt")?;
        if !renamed.is_empty() || base.is_none() {
            setup::resign_as_founder(store);
        }

        let mut message = journal::message(
            op::ADOPT,
            &format!("Replay unpublished changes on {}", self.remote.name),
        );
        for (old, new) in &renamed {
            message.add(journal::RENAMES, format!("{old} -> {new}"));
        }
        let adopted = self.conclude(session, joined, &[onto], message)?;
        session.advance(adopted)?;
        self.remote.accept(&*session.lock()?, theirs)?;
        self.report.renamed = renamed;
        self.report.backup = Some(backup);
        Ok(())
    }

    fn conclude(
        &mut self,
        session: &mut Session,
        joined: Joined,
        parents: &[ObjectId],
        message: Message,
    ) -> Result<ObjectId> {
        // What we would refuse from others, we do not make ourselves.
        let mut tree = joined.tree;
        let mut broken = audit::judge_uncommitted(tree, parents, &message)?;
        if self.options.remedy == Remedy::Sign {
            let unsigned = broken
                .iter()
                .filter_map(|(_, error)| Decision::attached_in(error));
            let settings = Catalog::new(tree).settings()?;
            tree = session.with_signature(tree, unsigned.collect(), &settings)?;
            broken = audit::judge_uncommitted(tree, parents, &message)?;
        }
        let others = Vec::from_iter(broken.iter().skip(1).map(|(_, error)| error.to_string()));
        if let Some((_, mut error)) = broken.into_iter().next() {
            let mut hint = Hint::from(WorkspaceHint::TakeBackAndSync);
            if error.code == Code::Unsigned {
                hint = LandingHint::SignOrWithdraw.into();
                error = error.with("why", others);
            }
            return Err(Error {
                message: format!("The merged workspace would break a rule. {}", error.message),
                ..error.with_hint(hint)
            });
        }

        let commit = match parents {
            [only] if session.store.commit(*only)?.tree == tree.tree => *only,
            _ => session.sign_off(tree.tree, parents, message)?,
        };
        session.suppose(commit)?;
        self.report.clashes.extend(joined.clashes);
        self.report.reopened.extend(joined.reopened);
        if let Some(warning) = session.deadlock()? {
            session.warn(warning);
        }
        Ok(commit)
    }
}
