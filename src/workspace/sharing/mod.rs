//! `sync`, and claims that the remote decides.

mod claiming;
mod exchange;
mod pace;
mod readme;
mod receiving;

pub use exchange::{SyncOptions, Synced};

use self::exchange::{Exchange, Purpose};
use super::Workspace;
use super::session::{Mode, Session};
use super::sync::Remote;
use crate::error::{Error, Result, WorkspaceHint};
use crate::workspace::folder::Scope;

impl Workspace {
    pub fn sync(&self, options: SyncOptions) -> Result<Synced> {
        let mut exchange = Exchange::open(self, options, Purpose::Sync)?;
        loop {
            let offered = exchange.take_in(Scope::All, |session, _| {
                let tip = session.existing_tip()?;
                Ok(session.with_readme(tip)?.unwrap_or(tip))
            })?;
            let (sent, _) = exchange.remote.distance(offered, exchange.theirs)?;
            if sent == 0 || exchange.offer_or_settle(offered)? {
                exchange.settle(Some(offered))?;
                exchange.report.sent = sent;
                return Ok(exchange.report);
            }
        }
    }

    /// Whether other clones have the workspace. One that was never pushed stays here.
    pub fn is_shared(&self) -> Result<bool> {
        match Remote::usual(&self.store)? {
            Some(remote) => Ok(self.syncs() || remote.last_seen()?.is_some()),
            None => Ok(false),
        }
    }

    /// Makes at most one commit, which reaches this clone only once the remote has taken it. If
    /// another clone pushes first, `decide` is called again on what that one wrote.
    pub fn write_everywhere<T>(
        &self,
        mut decide: impl FnMut(&mut Session) -> Result<T>,
    ) -> Result<T> {
        if !self.is_shared()? {
            return self.write_here(|session| {
                session.look(Scope::All)?;
                decide(session)
            });
        }
        self.store.ensure_not_checked_out()?;
        let mut exchange = Exchange::open(self, SyncOptions::default(), Purpose::Propose)?;
        loop {
            let proposed = exchange.take_in(Scope::All, |session, _| {
                session.mode = Mode::Proposing;
                Ok((decide(session)?, session.proposal))
            });
            match proposed {
                Ok((outcome, Some(proposal))) => {
                    if exchange.offer_or_settle(proposal)? {
                        exchange.settle(Some(proposal))?;
                        return Ok(outcome);
                    }
                }
                unproposed => {
                    exchange.settle(None)?;
                    return unproposed.map(|(outcome, _)| outcome);
                }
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
