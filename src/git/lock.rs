//! Locks held by the operating system, which releases them when their process dies.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::Store;
use crate::error::{AtPath, Code, Error, Result};

/// How long to wait while the lock's holders get nothing done.
const TIMEOUT: Duration = Duration::from_secs(120);

pub struct Lock {
    file: File,
    path: PathBuf,
}

impl Store {
    /// Waits for the named lock. `None` means that the git directory is read-only.
    pub fn lock(&self, name: &str) -> Result<Option<Lock>> {
        let path = self.shared_file(&format!("{name}.flock"));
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

        let file = match file.try_lock() {
            Ok(()) => file,
            Err(TryLockError::WouldBlock) => wait_for_lock(file, &path)?,
            Err(TryLockError::Error(cause)) => return Err(Error::io(&path, cause)),
        };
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

fn wait_for_lock(file: File, path: &Path) -> Result<File> {
    // A blocking wait is fair and wakes at once; the thread gives it a time limit.
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(file.lock().map(|()| file)));

    // A long queue is no fault. Each write or push leaves a note in the file, which shows that it
    // moves.
    let last_note = || {
        fs::metadata(path)
            .and_then(|metadata| metadata.modified())
            .ok()
    };
    loop {
        let before = last_note();
        match receiver.recv_timeout(TIMEOUT) {
            Ok(locked) => return locked.at(path),
            Err(RecvTimeoutError::Timeout) if last_note() != before => {}
            Err(_) => {
                let message = format!(
                    "Another git-runnrr has held {} for two minutes.",
                    path.display()
                );
                let hint = "Look for one that is stopped or waits for a passphrase, and end it.";
                return Err(Error::new(Code::Busy, message, hint));
            }
        }
    }
}

impl Lock {
    /// A file that only the holder uses.
    pub(super) fn scratch_file(&self) -> PathBuf {
        self.path.with_extension("new")
    }

    /// What the last holder was in the middle of, if it was killed.
    pub(super) fn unfinished(&self) -> Option<String> {
        let mut note = String::new();
        let mut file = &self.file;
        file.rewind().ok()?;
        file.read_to_string(&mut note).ok()?;
        note.lines()
            .next()
            .filter(|line| !line.is_empty())
            .map(str::to_owned)
    }

    /// Notes what is about to be done, for the next holder. An empty note says that it is over.
    pub(super) fn begin(&self, note: &str) -> Result<()> {
        let mut file = &self.file;
        file.rewind().at(&self.path)?;
        file.write_all(format!("{note}\n").as_bytes())
            .at(&self.path)
    }

    /// Notes that what was begun is over.
    pub(super) fn end(&self) {
        // The work is done, so it must not be reported as failed. The next holder clears a note
        // that stays.
        let _ = self.begin("");
    }

    /// Leaves a note for other processes, or takes it away. See [`Store::note_of_holder`].
    pub fn announce(&self, note: Option<&str>) -> Result<()> {
        let path = self.path.with_extension("note");
        match note {
            Some(note) => fs::write(&path, note).at(&path),
            None => match fs::remove_file(&path) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
                removed => removed.at(&path),
            },
        }
    }
}
