//! Locks held by the operating system, which releases them when their process dies.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, SystemTime};

use crate::error::{AtPath, Code, Error, Result};
use crate::progress;

/// How long to wait while the lock's holders get nothing done.
const TIMEOUT: Duration = Duration::from_secs(120);

pub struct Lock {
    pub(super) file: File,
    pub(super) path: PathBuf,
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
    pub(super) fn try_take(&self) -> Result<bool> {
        match self.file.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(cause)) => Err(Error::io(&self.path, cause)),
        }
    }

    pub(super) fn wait(self) -> Result<Self> {
        if self.try_take()? {
            return Ok(self);
        }
        let Self { file, path } = self;
        let _told = progress::long_wait(format!(
            "Waiting for another git-runnrr, which holds {}.",
            path.display()
        ));
        let file = wait_for_lock(file, &path)?;
        // Shows those behind us that the queue moves. Only the file's owner may.
        let _ = file.set_modified(SystemTime::now());
        Ok(Self { file, path })
    }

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

    /// Leaves a note for other processes, or takes it away. See `Store::note_of_holder`.
    pub fn announce(&self, note: Option<&str>) -> Result<()> {
        let path = self.path.with_extension("note");
        match note {
            Some(note) => fs::write(&path, note).at(&path),
            None => fs::remove_file(&path).unless_missing(&path).map(drop),
        }
    }
}
