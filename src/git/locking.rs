//! A repository's locks: where their files are, and taking them.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Lock, Store};
use crate::error::{AtPath, Error, Result};

/// The name of the lock under which the branch moves.
pub const WRITERS: &str = "store";

impl Store {
    /// Waits for the named lock. `None` means that the git directory is read-only.
    pub fn lock(&self, name: &str) -> Result<Option<Lock>> {
        let path = self.shared_file(&format!("{name}.flock"));
        self.open_lock(path)?.map(Lock::wait).transpose()
    }

    /// Waits for one of this worktree's own locks. `None` means that it is read-only.
    pub fn lock_here(&self, name: &str) -> Result<Option<Lock>> {
        let path = self.private_file(&format!("{name}.flock"));
        self.open_lock(path)?.map(Lock::wait).transpose()
    }

    /// The same, but `None` also if it is held.
    pub fn try_lock_here(&self, name: &str) -> Result<Option<Lock>> {
        match self.open_lock(self.private_file(&format!("{name}.flock")))? {
            Some(lock) if lock.try_take()? => Ok(Some(lock)),
            _ => Ok(None),
        }
    }

    pub fn is_writable(&self) -> Result<bool> {
        let path = self.shared_file(&format!("{WRITERS}.flock"));
        Ok(self.open_lock(path)?.is_some())
    }

    /// It is not held yet.
    fn open_lock(&self, path: PathBuf) -> Result<Option<Lock>> {
        let file = match self.open_lock_file(&path) {
            Err(cause)
                if matches!(
                    cause.kind(),
                    ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
                ) =>
            {
                return Ok(None);
            }
            opened => opened.at(&path)?,
        };
        self.share(&path);
        Ok(Some(Lock { file, path }))
    }

    fn open_lock_file(&self, path: &Path) -> io::Result<File> {
        self.make_room_for(path)?;
        File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)
    }

    /// The named lock, with whatever a killed holder left cleared away.
    pub fn lock_to_write(&self, name: &str) -> Result<Lock> {
        let lock = self.lock(name)?.ok_or_else(|| self.read_only())?;
        self.recover(&lock)?;
        Ok(lock)
    }

    /// The writers' lock, whose turn begins now unless it has.
    pub fn take_turn(&self) -> Result<Rc<Lock>> {
        match self.turn.held() {
            Some(lock) => Ok(lock),
            None => Ok(self.turn.begin(self.lock_to_write(WRITERS)?)),
        }
    }

    pub fn read_only(&self) -> Error {
        Error::io(
            &self.common_dir,
            "the git directory is read-only, so nothing can be recorded",
        )
    }

    /// What the holder of a lock has noted, if it is held right now.
    pub fn note_of_holder(&self, name: &str) -> Option<String> {
        let note = fs::read_to_string(self.shared_file(&format!("{name}.note"))).ok()?;
        let is_held = File::open(self.shared_file(&format!("{name}.flock")))
            .ok()?
            .try_lock_shared()
            .is_err();
        is_held.then_some(note)
    }
}
