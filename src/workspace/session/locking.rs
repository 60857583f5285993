//! Taking locks only as far as needed, and moving the branch under them.

use std::rc::Rc;

use super::Session;
use super::attempt::{Locking, Setback};
use crate::error::{Code, Error, Result};
use crate::git::{self, Lock, ObjectId};
use crate::workspace::folder;

/// After this many lost races a writer keeps its turn through slow work too, so that none starves.
const POLITE_RACES: u32 = 3;

impl Session<'_> {
    pub(super) fn take_locks(&mut self) -> Result<()> {
        if !self.is_writable || self.attempt.locking == Locking::Nothing {
            return Ok(());
        }
        self.folder_lock = folder::lock(self.store)?;
        if self.attempt.locking == Locking::FolderAndTurn {
            self.store.take_turn()?;
        }
        if self.attempt.lost_races >= POLITE_RACES {
            self.store.turn.keep();
        }
        self.reserved_at_start = self.reserved();
        Ok(())
    }

    /// Has the session begun again. The error is never shown, unless that is too late.
    pub(in crate::workspace) fn set_back(&self, setback: Setback) -> Error {
        self.setback.set(Some(setback));
        Error::new(
            Code::Busy,
            "The branch moved meanwhile.",
            "Run the command again.",
        )
    }

    /// Before anything that only the holder of the folder's lock may do.
    pub(in crate::workspace) fn ensure_locked(&self) -> Result<()> {
        if self.is_writable && self.attempt.locking == Locking::Nothing {
            return Err(self.set_back(Setback::NeedsLock));
        }
        Ok(())
    }

    /// The writers' lock. If it was given up, nobody may have written or reserved meanwhile.
    pub fn lock(&self) -> Result<Rc<Lock>> {
        if !self.is_writable {
            return Err(self.store.read_only());
        }
        self.ensure_locked()?;
        if let Some(lock) = self.store.turn.held() {
            return Ok(lock);
        }

        let lock = self.store.take_turn()?;
        let is_newly_reserved = self
            .reserved()
            .is_some_and(|id| Some(id) != self.reserved_at_start);
        if self.store.tip()? != self.branch_tip || is_newly_reserved {
            return Err(self.set_back(Setback::LostRace));
        }
        Ok(lock)
    }

    /// The tree of the code that evidence must be for. No lock is held while it is hashed.
    pub(in crate::workspace) fn code_tree(&self) -> Result<String> {
        if let Some(tree) = self.workspace.code.as_ref().or(self.attempt.code.as_ref()) {
            return Ok(tree.clone());
        }
        let Some(top) = self.store.work_dir() else {
            return Ok(String::new());
        };
        if self.has_committed {
            return git::tree_of_worktree(top);
        }
        Err(self.set_back(Setback::NeedsCode))
    }

    /// Moves the branch from the tip that this session read.
    pub fn advance(&mut self, commit: ObjectId) -> Result<()> {
        let why = self.store.commit(commit)?.message.subject;
        // Many objects take a process, which must come before the turn.
        if self.is_writable {
            self.ensure_locked()?;
            self.store.flush(&[commit])?;
        }
        let lock = self.lock()?;
        if !self.store.publish(&lock, self.branch_tip, commit, &why)? {
            return Err(self.set_back(Setback::LostRace));
        }
        self.follow_branch(commit)
    }

    /// Moves the branch to the command's own commit. Since the command cannot be begun again, it
    /// keeps its turn for any further one.
    pub(in crate::workspace) fn conclude(&mut self, commit: ObjectId) -> Result<()> {
        self.advance(commit)?;
        self.has_committed = true;
        self.store.turn.keep();
        Ok(())
    }

    pub fn must_begin_again(&self) -> bool {
        self.setback.get().is_some() || self.to_sign.is_some()
    }
}
