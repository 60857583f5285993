//! `sync`, and claims that the remote decides.

mod claiming;
mod exchange;
mod receiving;

pub use exchange::{SyncOptions, Synced};

use self::exchange::Exchange;
use super::Workspace;
use crate::error::{Error, Result, WorkspaceHint};
use crate::workspace::folder::Scope;

impl Workspace {
    pub fn sync(&self, options: SyncOptions) -> Result<Synced> {
        let mut exchange = Exchange::open(self, options)?;
        loop {
            let tip = exchange.take_in(Scope::All)?;
            let (sent, _) = exchange.remote.distance(tip, exchange.theirs)?;
            if sent == 0 || exchange.offer(tip)? {
                exchange.report.sent = sent;
                return Ok(exchange.report);
            }
        }
    }

    /// The write has happened, so a failure to share it is only a warning.
    pub(super) fn sync_if_asked(&self) {
        if !self.syncs() {
            return;
        }
        match self.sync(SyncOptions::default()) {
            Ok(synced) => self.warn_of_clashes(&synced),
            Err(error) => self.warn(Error {
                message: format!("Recorded here, but not synced. {}", error.message),
                ..error
            }),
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
}
