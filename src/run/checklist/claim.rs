//! A run's claim on its ticket: taking it, renewing it, and noticing its loss.

use std::sync::mpsc::{self, RecvTimeoutError};

use crate::error::{Code, Error, Result, RunHint};
use crate::format::{Id, Span, Status, Ticket, Time};
use crate::ops::{self, Caller};
use crate::run::engine::Environment;

/// A ticket that its worker has finished is still ours to verify.
pub fn ensure_still_ours(env: &Environment, ticket: &Ticket) -> Result<()> {
    let id = ticket.id;
    let message = match (&ticket.claim, ticket.status) {
        (Some(claim), _) if claim.agent != env.agent => {
            format!("{id} is now claimed by {}.", claim.agent)
        }
        (_, Status::InProgress) => return Ok(()),
        (_, Status::Done) if !ticket.is_cancelled() => return Ok(()),
        _ => format!("{id} was moved to {} while it ran.", ticket.standing()),
    };
    Err(Error::new(
        Code::AlreadyClaimed,
        message,
        RunHint::ShowWhoMoved {
            ticket: id.to_string(),
        },
    ))
}

/// Whether there is work to do.
pub(super) fn claim(env: &Environment, id: Id, lease: Option<Span>, redo: bool) -> Result<bool> {
    env.workspace(|workspace| {
        let ticket = workspace.ticket(&id.to_string())?;
        let is_mine = ticket
            .claim
            .as_ref()
            .is_none_or(|claim| claim.agent == env.agent && !claim.has_lapsed(Time::now()));
        match ticket.status {
            Status::Done if !redo => Ok(false),
            Status::InProgress if is_mine => Ok(true),
            _ => Caller::engine(workspace)
                .call(ops::Start {
                    id: id.into(),
                    lease,
                    ..ops::Start::default()
                })
                .map(|_| true),
        }
    })
}

/// Does the work while a thread renews the lease, which may have run out while the run was parked.
pub(super) fn renewing_lease<T>(
    env: &Environment,
    id: Id,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let ticket = env.workspace(|workspace| workspace.ticket(&id.to_string()))?;
    let held = match ticket.claim {
        Some(held) if ticket.status == Status::InProgress => held,
        _ => return work(),
    };
    claim(env, id, held.lease, false)?;
    let Some(lease) = held.lease else {
        return work();
    };

    let left = held
        .until
        .map_or(lease, |until| until.since(Time::now()))
        .duration();
    let (working, work_ended) = mpsc::channel::<()>();
    std::thread::scope(|threads| {
        threads.spawn(move || {
            let mut wait = left.min(lease.duration()) / 3;
            while work_ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                if let Err(error) = env.workspace(|workspace| workspace.renew(id)) {
                    env.warn(error);
                }
                wait = lease.duration() / 3;
            }
        });

        let outcome = work();
        drop(working);
        outcome
    })
}
