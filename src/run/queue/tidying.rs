//! Removing the worktrees that a landing queue has done with. Their work stays on the branches.

use super::catch_up;
use crate::error::{Error, Result};
use crate::format::{Id, Span};
use crate::run::engine::Environment;
use crate::run::worktrees;
use crate::workspace::ticket_branch;

fn remove(env: &Environment, id: Id, timeout: Option<Span>) -> Result<()> {
    let top = env.worktree()?;
    let worktree = worktrees::folder(env, top)?.join(id.to_string());
    if !worktree.join(".git").exists() {
        return Ok(());
    }
    super::branch::ensure_our_worktree(top, &worktree, &ticket_branch(id))?;
    if catch_up::is_merging(&worktree)? {
        return Err(Error::notice("A merge stands in it.", ""));
    }
    worktrees::withdraw_exposed_copies(env, &worktree)?;
    catch_up::commit_leftovers(&worktree, id, timeout.or(env.setting("timeout")?))?;

    let _changing = worktrees::changing();
    env.workspace(|workspace| worktrees::removal(workspace, &worktree)?.text().map(drop))
}

/// One whose work cannot be committed is kept.
pub fn put_away(env: &Environment, id: Id, timeout: Option<Span>) {
    if let Err(cause) = remove(env, id, timeout) {
        let message = format!("The worktree of {id} is kept. {}", cause.message);
        env.warn(Error::notice(
            message,
            "The queue goes on there if it gets the ticket again.",
        ));
    }
}
