//! One command's transaction: sessions, begun again until one has all that it needs and has lost no
//! race.

use super::Workspace;
use super::folder::Scope;
use super::index;
use super::session::{Attempt, Locking, Session, Setback, in_folder};
use super::signing;
use crate::error::{Code, Error, Result};
use crate::git;

impl Workspace {
    /// For a command that only reads, as a rule. It takes no lock unless it meets a hand edit or
    /// does write, and then `decide` is called again.
    pub fn session<T>(&self, decide: impl FnMut(&mut Session) -> Result<T>) -> Result<T> {
        self.transact(Locking::Nothing, decide)
    }

    /// For a command that writes. `decide` is called again if the branch moved meanwhile, or it
    /// needed a signature or the hash of the code.
    pub fn write_here<T>(&self, decide: impl FnMut(&mut Session) -> Result<T>) -> Result<T> {
        self.transact(Locking::FolderAndTurn, decide)
    }

    /// The same, followed by a sync if that is asked for.
    pub fn write<T>(&self, decide: impl FnMut(&mut Session) -> Result<T>) -> Result<T> {
        let outcome = self.write_here(decide);
        if outcome.as_ref().err().is_none_or(has_asked) {
            self.sync_if_asked();
        }
        outcome
    }

    pub fn rebuild_index(&self) -> Result<()> {
        self.session(|session| {
            session.drop_index();
            if session.is_writable() {
                index::remove_other_versions(&self.store)?;
            }
            session.survey(Scope::Open)
        })
    }

    fn transact<T>(
        &self,
        locking: Locking,
        mut decide: impl FnMut(&mut Session) -> Result<T>,
    ) -> Result<T> {
        let mut outcome = None;
        // The rest is not generic, or each of a hundred callers would compile it.
        self.until_decided(locking, &mut |session| {
            let decided = outcome.insert(decide(session));
            decided.as_ref().err().cloned()
        })?;
        match outcome {
            Some(outcome) => outcome.map_err(in_folder),
            None => unreachable!("a transaction ends only after a decision"),
        }
    }

    /// `decide` gives its refusal, if it has one.
    fn until_decided(
        &self,
        locking: Locking,
        decide: &mut dyn FnMut(&mut Session) -> Option<Error>,
    ) -> Result<()> {
        let mut attempt = Attempt {
            locking,
            ..Attempt::default()
        };
        let mut may_rebuild = true;
        loop {
            let mut session = Session::begin(self, attempt)?;
            let refusal = decide(&mut session);

            let is_index_damaged = refusal.as_ref().is_some_and(|it| it.code == Code::Index);
            let may_begin_again = !session.has_committed || session.to_sign.is_some();
            if may_begin_again && session.must_begin_again() {
                attempt = self.next_attempt(session)?;
            } else if may_begin_again && is_index_damaged && may_rebuild {
                may_rebuild = false;
                session.drop_index();
                attempt = self.next_attempt(session)?;
            } else {
                if let Err(trouble) = self.tidy(session, refusal.as_ref()) {
                    self.warn(trouble);
                }
                return Ok(());
            }
        }
    }

    /// Brings the folder up to date.
    fn tidy<'a>(&'a self, mut session: Session<'a>, refusal: Option<&Error>) -> Result<()> {
        session.setback.set(None);
        loop {
            session.end(refusal);
            if session.setback.get().is_none() {
                return Ok(());
            }
            let mode = session.mode;
            session = Session::begin(self, self.next_attempt(session)?)?;
            session.mode = mode;
        }
    }

    /// Gets what a session lacked, once its locks are free.
    fn next_attempt(&self, mut session: Session) -> Result<Attempt> {
        let mut attempt = std::mem::take(&mut session.attempt);
        let to_sign = session.to_sign.take();
        let setback = session.setback.get();
        drop(session);

        if let Some(statement) = to_sign {
            attempt.signature = Some(signing::sign(&self.store, &statement)?);
        }
        match setback {
            Some(Setback::NeedsLock) => attempt.locking = attempt.locking.max(Locking::Folder),
            Some(Setback::NeedsCode) => {
                attempt.code = self
                    .store
                    .work_dir()
                    .map(git::tree_of_worktree)
                    .transpose()?
            }
            Some(Setback::LostRace) => {
                attempt.locking = Locking::FolderAndTurn;
                attempt.lost_races += 1;
            }
            None => {}
        }
        Ok(attempt)
    }
}

/// Whether a refusal has left a request on the branch, which other clones should see.
pub(super) fn has_asked(refusal: &Error) -> bool {
    refusal.code == Code::ApprovalRequired
}
