//! Claims. With sync the remote decides, by taking only one of several pushes.

use super::exchange::{Exchange, Purpose, SyncOptions};
use crate::error::{Code, Error, Result};
use crate::format::Id;
use crate::workspace::Workspace;
use crate::workspace::folder::Scope;
use crate::workspace::session::{Mode, Session};
use crate::workspace::transaction::has_asked;

/// What a claim's transaction gave.
pub struct Claimed<T> {
    pub outcome: T,
    /// For a claim made with sync: whether the remote took it.
    pub confirmed: Option<bool>,
}

impl Workspace {
    /// Makes a claim. With sync, its commit goes to the remote first, which accepts only one of
    /// several. `decide` gives the ticket that it claimed, and its outcome.
    pub fn claim<T>(
        &self,
        mut decide: impl FnMut(&mut Session) -> Result<(Id, T)>,
    ) -> Result<Claimed<T>> {
        if !self.syncs() {
            let (_, outcome) = self.write_here(decide)?;
            return Ok(Claimed {
                outcome,
                confirmed: None,
            });
        }

        // The remote must not take a claim that cannot be recorded here.
        self.store.ensure_not_checked_out()?;
        let mut exchange = match Exchange::open(self, SyncOptions::default(), Purpose::Propose) {
            Err(cause) if matches!(cause.code, Code::NoRemote | Code::RemoteUnreachable) => {
                let (id, outcome) = self.write_here(decide)?;
                return Ok(self.unconfirmed(id, outcome, cause));
            }
            opened => opened?,
        };

        loop {
            let proposed = exchange.take_in(Scope::Open, |session, exchange| {
                session.mode = Mode::Proposing;
                let (id, outcome) = decide(session)?;
                // No other writer may come between the choice and its reservation.
                session.lock()?;
                exchange.guard.announce(Some(&id.to_string()))?;
                let proposal = match session.proposal {
                    Some(commit) => commit,
                    None => session.existing_tip()?,
                };
                Ok((id, outcome, proposal))
            });
            let (id, outcome, proposal) = match proposed {
                Ok(proposed) => proposed,
                Err(refusal) => {
                    exchange.settle(None)?;
                    self.warn_of_clashes(&exchange.report);
                    drop(exchange);
                    if has_asked(&refusal) {
                        self.sync_if_asked();
                    }
                    return Err(refusal);
                }
            };

            let verdict = exchange.offer(proposal);
            match &verdict {
                Ok(false) => {
                    exchange.guard.announce(None)?;
                    continue;
                }
                Err(cause) if cause.code == Code::Busy => exchange.settle(None)?,
                _ => exchange.settle(Some(proposal))?,
            }
            exchange.guard.announce(None)?;
            self.warn_of_clashes(&exchange.report);

            return match verdict {
                Err(cause) if cause.code == Code::Busy => Err(cause),
                Err(cause) => Ok(self.unconfirmed(id, outcome, cause)),
                Ok(_) => Ok(Claimed {
                    outcome,
                    confirmed: Some(true),
                }),
            };
        }
    }

    /// Warns that the remote has not taken a claim, which stands here all the same.
    fn unconfirmed<T>(&self, id: Id, outcome: T, cause: Error) -> Claimed<T> {
        let message = format!(
            "The claim on {id} is unconfirmed: another clone may make it too. {}",
            cause.message
        );
        self.warn(Error { message, ..cause });
        Claimed {
            outcome,
            confirmed: Some(false),
        }
    }
}

impl Session<'_> {
    /// The ticket whose claim another process of this repository is pushing right now.
    pub fn reserved(&self) -> Option<Id> {
        Id::parse(&self.store.note_of_holder("sync")?)
    }
}
