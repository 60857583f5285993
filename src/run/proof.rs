//! `check` and `done`, which start a run when executable criteria have to be proven first.

use super::job::Job;
use super::prover::Proof;
use crate::error::{Code, Result};
use crate::format::Ticket;
use crate::run::engine::Environment;
use crate::workspace::{Boxes, Move, Moved, Workspace};

impl Proof {
    fn start(self, workspace: &Workspace, env: impl FnOnce() -> Result<Environment>) -> Result<Ticket> {
        let env = env()?;
        let name = self.ticket.to_string();
        let outcome = Job::Proof(self).start(&env);
        env.take_warnings().into_iter().for_each(|warning| workspace.warn(warning));
        outcome.and_then(|_| workspace.ticket(&name))
    }
}

/// Ticks criteria, and runs those that are executable. Only those need a `site`.
pub fn check(
    workspace: &Workspace,
    name: &str,
    numbers: &[usize],
    env: impl FnOnce() -> Result<Environment>,
) -> Result<Ticket> {
    match workspace.mark(name, Boxes::Criteria, numbers, true) {
        Err(refusal) if refusal.code == Code::Unproven && !workspace.is_dry_run() => {}
        marked => return marked,
    }
    let ticket = workspace.ticket(name)?;
    let command = |number: &usize| ticket.acceptance_criteria.get(number.wrapping_sub(1))?.command.clone();
    let prose: Vec<_> = numbers.iter().copied().filter(|number| command(number).is_none()).collect();
    if !prose.is_empty() {
        workspace.mark(name, Boxes::Criteria, &prose, true)?;
    }
    Proof { ticket: ticket.id, commands: numbers.iter().filter_map(command).collect(), reason: None }
        .start(workspace, env)
}

/// Finishes a ticket. If only executable criteria stand in the way, it runs them first.
pub fn finish(
    workspace: &Workspace,
    name: &str,
    how: Move,
    env: impl FnOnce() -> Result<Environment>,
) -> Result<Moved> {
    let refusal = match workspace.finish(name, how) {
        Err(refusal) if !workspace.is_dry_run() => refusal,
        finished => return finished,
    };
    let Some(before) = workspace.ticket(name).ok().filter(|it| it.may_yet_be_proven(&refusal)) else {
        return Err(refusal);
    };
    let proof = Proof { ticket: before.id, commands: Vec::new(), reason: how.reason.map(str::to_owned) };
    Ok(Moved { ticket: proof.start(workspace, env)?, previous: before.status, confirmed: None })
}
