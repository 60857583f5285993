//! `sync`, and claims that the remote decides.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::session::{Mode, Session};
use super::{Workspace, setup};
use crate::error::{Code, Error, Result, WorkspaceHint};
use crate::format::Id;
use crate::git::{Lock, ObjectId};
use crate::rules::merge::Twins;
use crate::workspace::audit::{self, Violation};
use crate::workspace::folder::Scope;
use crate::workspace::journal::{self, op};
use crate::workspace::sync::{self, Joined, Remote, StoredClash};

/// How many pushes other clones may win in a row. A time limit would give up sooner on a slow
/// machine or network.
const LOST_RACES: u32 = 500;

#[derive(Clone, Copy, Debug, Default)]
pub struct SyncOptions<'a> {
    pub remote: Option<&'a str>,
    pub repair: bool,
    pub adopt: bool,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Synced {
    pub remote: String,
    pub received: usize,
    pub sent: usize,
    pub merged: bool,
    pub clashes: Vec<StoredClash>,
    pub reopened: Vec<Id>,
    pub repaired: Vec<Violation>,
    /// Old and new ids, after `--adopt`.
    pub renamed: BTreeMap<Id, Id>,
    /// The ref that keeps the history from before `--adopt`.
    pub backup: Option<String>,
}

/// What a claim's transaction gave.
pub struct Claimed<T> {
    pub outcome: T,
    /// For a claim made with sync: whether the remote took it.
    pub confirmed: Option<bool>,
}

/// One conversation with a remote.
struct Exchange<'a> {
    workspace: &'a Workspace,
    remote: Remote<'a>,
    guard: Lock,
    options: SyncOptions<'a>,
    /// The remote's tip at the last fetch or push.
    theirs: Option<ObjectId>,
    lost_races: u32,
    /// Refusals in a row that no other push explains.
    refusals: u32,
    report: Synced,
}

impl Workspace {
    pub fn sync(&self, options: SyncOptions) -> Result<Synced> {
        let mut exchange = Exchange::open(self, options)?;
        loop {
            let tip = exchange.take_in(Scope::All)?;
            let sent = exchange.remote.distance(tip, exchange.theirs)?.0;
            if sent == 0 || exchange.offer(tip)? {
                exchange.report.sent = sent;
                return Ok(exchange.report);
            }
        }
    }

    /// The write has happened, so a failure to share it is only a warning.
    pub(super) fn sync_if_asked(&self) {
        match self.syncs().then(|| self.sync(SyncOptions::default())) {
            Some(Ok(synced)) => self.warn_of_clashes(&synced),
            Some(Err(error)) => self.warn(Error {
                message: format!("Recorded here, but not synced. {}", error.message),
                ..error
            }),
            None => {}
        }
    }

    pub fn warn_of_clashes(&self, synced: &Synced) {
        for clash in &synced.clashes {
            let message = format!(
                "{}: someone else changed its {} first, and their value stands.",
                clash.id, clash.field
            );
            self.warn(Error::notice(message, WorkspaceHint::SeeOwnValue));
        }
        for id in &synced.reopened {
            let message = format!("{id} was reopened: another clone left a criterion open.");
            self.warn(Error::notice(
                message,
                WorkspaceHint::SeeReopened { id: id.to_string() },
            ));
        }
    }

    /// Makes a claim. With sync, its commit goes to the remote first, which accepts only one of
    /// several. `decide` gives the ticket that it claimed, and its outcome.
    pub fn claim<T>(
        &self,
        mut decide: impl FnMut(&mut Session) -> Result<(Id, T)>,
    ) -> Result<Claimed<T>> {
        if !self.syncs() {
            let (_, outcome) = self.session(decide)?;
            return Ok(Claimed {
                outcome,
                confirmed: None,
            });
        }
        let unconfirmed = |(id, outcome): (Id, T), cause: Error| {
            let message = format!(
                "The claim on {id} is unconfirmed: another clone may make it too. {}",
                cause.message
            );
            self.warn(Error { message, ..cause });
            Ok(Claimed {
                outcome,
                confirmed: Some(false),
            })
        };
        // The remote must not take a claim that cannot be recorded here.
        self.store.ensure_not_checked_out()?;
        let mut exchange = match Exchange::open(self, SyncOptions::default()) {
            Err(cause) if matches!(cause.code, Code::NoRemote | Code::RemoteUnreachable) => {
                return unconfirmed(self.session(decide)?, cause);
            }
            opened => opened?,
        };
        loop {
            exchange.take_in(Scope::Open)?;
            self.warn_of_clashes(&exchange.report);
            let (id, outcome, proposal) = self.session(|session| {
                session.mode = Mode::Proposing;
                let (id, outcome) = decide(session)?;
                exchange.guard.announce(Some(&id.to_string()))?;
                Ok((
                    id,
                    outcome,
                    session
                        .proposal
                        .map_or_else(|| session.existing_tip(), Ok)?,
                ))
            })?;
            let verdict = match exchange.offer(proposal) {
                Err(cause) if cause.code == Code::Busy => return Err(cause),
                verdict => verdict,
            };
            if verdict != Ok(false) {
                self.session(|session| exchange.join(session, session.existing_tip()?, proposal))?;
            }
            exchange.guard.announce(None)?;
            match verdict {
                Ok(true) => {
                    return Ok(Claimed {
                        outcome,
                        confirmed: Some(true),
                    });
                }
                Ok(false) => {}
                Err(cause) => return unconfirmed((id, outcome), cause),
            }
        }
    }
}

impl Session<'_> {
    /// The ticket whose claim another process of this repository is pushing right now.
    pub fn reserved(&self) -> Option<Id> {
        Id::parse(&self.store.note_of_holder("sync")?)
    }
}

impl<'a> Exchange<'a> {
    fn open(workspace: &'a Workspace, options: SyncOptions<'a>) -> Result<Self> {
        let remote = Remote::required(&workspace.store, options.remote)?;
        let guard = remote.guard()?;
        let (theirs, report) = (
            remote.fetch(&guard)?,
            Synced {
                remote: remote.name.clone(),
                ..Synced::default()
            },
        );
        Ok(Self {
            workspace,
            remote,
            guard,
            options,
            theirs,
            lost_races: 0,
            refusals: 0,
            report,
        })
    }

    /// Pushes a commit. `false` means that it has to be tried again on what the remote has now.
    fn offer(&mut self, commit: ObjectId) -> Result<bool> {
        let Err(refusal) = self.remote.push(&self.guard, commit) else {
            self.theirs = Some(commit);
            return self
                .remote
                .accept(&self.store_lock()?, commit)
                .map(|()| true);
        };
        std::thread::sleep(Duration::from_millis(fastrand::u64(..40)));
        let before = std::mem::replace(&mut self.theirs, self.remote.fetch(&self.guard)?);
        // The push may have arrived although its answer did not.
        if self
            .theirs
            .map(|theirs| self.workspace.store.is_ancestor(commit, theirs))
            .transpose()?
            == Some(true)
        {
            return self
                .remote
                .accept(&self.store_lock()?, commit)
                .map(|()| true);
        }
        self.refusals = if self.theirs == before {
            self.refusals + 1
        } else {
            0
        };
        // A push that met the server's ref lock is refused before the winner's is visible.
        let allowed = if refusal.message.contains("cannot lock") {
            20
        } else {
            0
        };
        if self.refusals > allowed {
            Err(refusal)
        } else if self.lost_races == LOST_RACES {
            Err(Error::new(
                Code::Busy,
                "Other clones kept pushing first.",
                "Run the command again.",
            ))
        } else {
            self.lost_races += 1;
            Ok(false)
        }
    }

    fn store_lock(&self) -> Result<Lock> {
        self.workspace.store.lock_to_write("store")
    }

    /// Records hand edits and brings in the remote's commits. Returns the new tip.
    fn take_in(&mut self, scope: Scope) -> Result<ObjectId> {
        self.workspace.session(|session| {
            if let (None, Some(theirs)) = (session.tip, self.theirs) {
                session.join(&self.remote, theirs)?;
            }
            session.look(scope)?;
            self.integrate(session)?;
            session.existing_tip()
        })
    }

    fn integrate(&mut self, session: &mut Session) -> Result<()> {
        let (store, ours) = (session.store, session.existing_tip()?);
        let Some(theirs) = self.theirs else {
            let violations = self.audit(session, &[ours])?;
            let repaired = session.repaired(ours, &violations)?;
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
        let (mut on_theirs, mut on_ours) = (Vec::new(), Vec::new());
        for violation in self.audit(session, &[ours, theirs])? {
            if store.is_ancestor(violation.commit, theirs)? {
                on_theirs.push(violation)
            } else {
                on_ours.push(violation)
            }
        }
        let received = self.remote.distance(ours, Some(theirs))?.1;
        let (our_side, their_side) = (
            session.repaired(ours, &on_ours)?,
            session.repaired(theirs, &on_theirs)?,
        );
        self.join(session, our_side, their_side)?;
        self.report.received += received;
        self.remote.accept(session.lock()?, theirs)?;
        session.advance_verified(session.existing_tip()?)
    }

    /// A commit that we built on and that the remote no longer has.
    fn dropped_by_remote(&self, ours: ObjectId, theirs: ObjectId) -> Result<Option<ObjectId>> {
        let store = &self.workspace.store;
        for former in self.remote.former_tips()? {
            if !store.is_ancestor(former, theirs)? {
                let shared = store.merge_bases(former, ours)?.first().copied();
                if shared
                    .map(|shared| store.is_ancestor(shared, theirs))
                    .transpose()?
                    == Some(false)
                {
                    return Ok(shared);
                }
            }
        }
        Ok(None)
    }

    /// The violations that are to be repaired. Without `--repair` any is a refusal.
    fn audit(&mut self, session: &Session, tips: &[ObjectId]) -> Result<Vec<Violation>> {
        tips.iter()
            .try_for_each(|tip| audit::ensure_understood(session.store, *tip))?;
        let range = session.unverified(tips);
        self.remote.backfill(&range);
        let violations = audit::unrepaired(session.store, &session.store.commits_in(range)?)?;
        if !self.options.repair {
            audit::ensure_none(&violations, WorkspaceHint::SyncAndRepair)?;
        }
        self.report.repaired.extend(violations.iter().cloned());
        Ok(violations)
    }

    /// Moves the branch to a commit that holds both histories.
    fn join(&mut self, session: &mut Session, ours: ObjectId, theirs: ObjectId) -> Result<()> {
        let (store, writer) = (session.store, session.writer());
        let bases = store.merge_bases(ours, theirs)?;
        if bases == [ours] || bases == [theirs] {
            let newest = if bases == [ours] { theirs } else { ours };
            return if session.tip == Some(newest) {
                Ok(())
            } else {
                session.advance(newest)
            };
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
        self.conclude(session, joined, &[ours, theirs], message)?;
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
        let (store, ours) = (session.store, session.existing_tip()?);
        let violations = self.audit(session, &[theirs])?;
        let onto = session.repaired(theirs, &violations)?;
        let [our_tree, their_tree] = [ours, onto].map(|commit| store.snapshot_at(Some(commit)));
        let shared = if base.is_some() {
            store.snapshot_at(base)?
        } else {
            setup::starter(store)?
        };
        let (joined, renamed) = sync::adopt(shared, our_tree?, their_tree?, &session.writer())?;
        let backup = format!("refs/runnrr/backup/{}", ours.to_hex_with_len(12));
        store.set_ref(session.lock()?, &backup, ours, "adopt")?;
        if !renamed.is_empty() || base.is_none() {
            setup::resign_as_founder(store);
        }
        let mut message = journal::message(
            op::ADOPT,
            &format!("Replay unpublished changes on {}", self.remote.name),
        );
        renamed
            .iter()
            .for_each(|(old, new)| message.add(journal::RENAMES, format!("{old} -> {new}")));
        self.conclude(session, joined, &[onto], message)?;
        self.remote.accept(session.lock()?, theirs)?;
        (self.report.renamed, self.report.backup) = (renamed, Some(backup));
        Ok(())
    }

    fn conclude(
        &mut self,
        session: &mut Session,
        joined: Joined,
        parents: &[ObjectId],
        message: crate::git::Message,
    ) -> Result<()> {
        // What we would refuse from others, we do not make ourselves.
        if let Some((_, error)) = audit::judge_uncommitted(joined.tree, parents, &message)?
            .into_iter()
            .next()
        {
            let hint = WorkspaceHint::TakeBackAndSync;
            return Err(Error {
                message: format!("The merged workspace would break a rule. {}", error.message),
                ..error.with_hint(hint)
            });
        }
        let commit = match parents {
            [only] if session.store.commit(*only)?.tree == joined.tree.tree => *only,
            _ => session.sign_off(joined.tree.tree, parents, message)?,
        };
        session.advance(commit)?;
        self.report.clashes.extend(joined.clashes);
        self.report.reopened.extend(joined.reopened);
        session
            .deadlock()?
            .into_iter()
            .for_each(|warning| session.warn(warning));
        Ok(())
    }
}
