//! `done`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::moving::{Moved, Transition, Verb};
use crate::error::{Error, Result, TicketHint};
use crate::format::markdown::text::counted;
use crate::format::{Id, Status, Ticket};
use crate::ops::operation::{Access, Caller, Door, Operation};
use crate::rules;
use crate::workspace::Session;

/// Finish a ticket whose criteria are all ticked or waived. Executable ones are run.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Done {
    pub id: String,
    /// Only if a refusal asks for one
    pub reason: Option<String>,
    /// The ticket's version when you looked at it. The call is refused if it has changed since
    pub seen: Option<String>,
    /// Whether nobody is there to be asked for a reason, as in a run.
    #[serde(skip)]
    pub is_unattended: bool,
}

impl Operation for Done {
    const NAME: &str = "done";
    const ACCESS: Access = Access::Write;
    type Output = Moved;

    fn run(self, caller: &Caller) -> Result<Moved> {
        let workspace = caller.workspace;
        // Git looks at the worktree while the ticket is finished. A run commits its work itself.
        let mut status = None;
        if caller.door != Door::Engine && !workspace.is_dry_run() {
            status = workspace.store().begin_status()?;
        }

        let moved = self.finish(caller)?;
        if let Some(status) = status
            && moved.previous_state != moved.new_state
            && moved.new_state == Status::Done
        {
            match status.uncommitted_paths() {
                Ok(paths) if paths.is_empty() => {}
                Ok(paths) => workspace.warn(uncommitted_work(moved.ticket_id, &paths)),
                Err(failure) => workspace.warn(failure),
            }
        }
        Ok(moved)
    }
}

impl Done {
    /// If only executable criteria stand in the way, it runs them first. Under a policy the
    /// runner does all of it.
    fn finish(&self, caller: &Caller) -> Result<Moved> {
        let transition = Transition {
            reason: self.reason.as_deref(),
            seen: self.seen.as_deref(),
            is_unattended: self.is_unattended,
            ..Transition::new(Verb::Done)
        };
        let workspace = caller.workspace;
        let mut before = None;
        let attempt = workspace.write(|session| {
            let ticket = before.insert(session.ticket(&self.id)?);
            if ticket.status != Status::Done && session.settings().policy.is_some() {
                if let Some(warning) = session.open_children(ticket.id)? {
                    session.warn(warning);
                }
                start_despite_blockers(session, ticket, transition.reason)?;
                return transition.ensure_allowed(session, ticket).map(|()| None);
            }
            transition.commit(session, ticket).map(Some)
        });

        let (before, runner) = match (attempt, before, caller.runner()) {
            (Ok(Some(moved)), ..) => return Ok(moved),
            (Ok(None), Some(before), _) if workspace.is_dry_run() => {
                return Ok(Moved::new(before.status, before, transition.reason));
            }
            (Ok(None), Some(before), _) => {
                let runner = caller.required_runner(&format!("done {}", before.id))?;
                (before, runner)
            }
            (Err(refusal), Some(before), Some(runner))
                if rules::may_yet_be_proven(&before, &refusal) =>
            {
                (before, runner)
            }
            (Err(refusal), ..) => return Err(refusal),
            (Ok(None), None, _) => unreachable!("only a ticket that was found is to be submitted"),
        };
        runner.prove_and_finish(before.id, transition.reason)?;
        let after = workspace.ticket(&before.id.to_string())?;
        Ok(Moved::new(before.status, after, transition.reason))
    }
}

/// Submitting would start it, and that decision is the caller's and not the run's.
fn start_despite_blockers(
    session: &mut Session,
    ticket: &mut Ticket,
    reason: Option<&str>,
) -> Result<()> {
    if reason.is_some()
        && ticket.status == Status::Todo
        && !session.waits(&ticket.blocked_by)?.is_empty()
    {
        let start = Transition {
            reason,
            ..Transition::new(Verb::Start)
        };
        *ticket = start.commit(session, ticket)?.ticket;
    }
    Ok(())
}

/// Once the ticket is done, the hook would give the next commit the next ticket's trailer.
fn uncommitted_work(id: Id, paths: &[String]) -> Error {
    let message = format!(
        "{id} is done, but work is uncommitted: {}, such as {}.",
        counted(paths.len(), "path"),
        paths[0]
    );
    Error::notice(message, TicketHint::CommitWork { id: id.into() })
}
