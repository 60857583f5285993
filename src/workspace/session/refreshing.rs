//! The end of a session, which brings the folder up to date.

use super::attempt::{Locking, Setback};
use super::{Mode, Saver, Session};
use crate::error::{Error, Result};
use crate::workspace::folder::{Scope, Suspects};

impl Session<'_> {
    /// The command's own outcome stands, even if this has to be done again in another session.
    pub(in crate::workspace) fn end(&mut self, refusal: Option<&Error>) {
        self.store.turn.end();
        self.has_committed = false;
        if self.mode == Mode::Passive {
            if self.workspace.is_in_the_past() {
                self.workspace
                    .rewound
                    .set(std::mem::take(&mut self.indexes));
            }
            return;
        }

        // What is edited from here on, nobody has been shown.
        self.saver = Saver::Nobody;
        let refreshed = self.refresh();
        if self.setback.get().is_some() {
            return;
        }
        // The next command will try again.
        if let Err(error) = refreshed {
            self.warn(Error {
                message: format!("The folder is not up to date. {}", error.message),
                ..error
            });
        }
        for causes in self.held.values() {
            if let Some(cause) = causes.first()
                && Some(cause) != refusal
            {
                self.warn(cause.clone());
            }
        }
    }

    /// Whether the folder is locked, and is to be refreshed. A reader waits for that only if it may
    /// have an edit to record.
    fn lock_to_refresh(&mut self) -> Result<bool> {
        let Some(folder) = &mut self.folder else {
            return Ok(false);
        };
        if folder.is_locked() {
            return Ok(true);
        }
        if folder.is_up_to(&self.catalog) {
            return Ok(false);
        }
        if !folder.held().is_empty() {
            return Err(self.set_back(Setback::NeedsLock));
        }
        if !folder.try_lock()? {
            return Ok(false);
        }
        self.attempt.locking = Locking::Folder;
        // Another process may have shown a later commit than ours.
        self.branch_tip = self.store.tip()?.or(self.branch_tip);
        Ok(true)
    }

    pub fn refresh(&mut self) -> Result<()> {
        if !self.lock_to_refresh()? {
            return Ok(());
        }
        if let Some(tip) = self.branch_tip.filter(|tip| self.tip != Some(*tip)) {
            self.follow(tip)?;
        }

        let Some(folder) = &self.folder else {
            return Ok(());
        };
        for place in folder.rescue()? {
            let message = format!(
                "An edit that was saved during a crash is kept in {}.",
                place.display()
            );
            self.warn(Error::notice(
                message,
                "Compare it with the file in .runnrr/.",
            ));
        }

        if folder.is_new() {
            self.look(Scope::All)?
        } else {
            self.absorb(Suspects::new(), None)?
        }

        // Each round can find files that were edited while it ran.
        for _ in 0..3 {
            let Some(folder) = &mut self.folder else {
                break;
            };
            self.store.turn.give_way();
            let edited = folder.show(&self.catalog)?;
            if edited.is_empty() {
                break;
            }
            self.examined.retain(|key| !edited.contains_key(key));
            self.absorb(edited, None)?;
        }
        Ok(())
    }
}
