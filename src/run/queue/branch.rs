//! A queued ticket's branch and worktree. Nothing here deletes.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::catch_up;
use crate::error::{Code, Error, Result};
use crate::format::{Id, Ticket};
use crate::git::git_in;
use crate::run::engine::{Environment, locked};
use crate::run::failure::failed;
use crate::workspace::Workspace;
use crate::workspace::sync::Remote;

/// Git's worktree and fetch commands fail when they meet each other half way.
static CHANGING: Mutex<()> = Mutex::new(());

/// A ticket's worktree, and what a worker has to merge there before anything else.
#[derive(Serialize, Deserialize)]
pub struct Worktree {
    pub directory: PathBuf,
    /// The blockers' revisions that it lacks.
    pub blockers: Vec<String>,
    /// For a reopened ticket: today's commits, if they conflict with its branch.
    #[serde(default)]
    pub conflicting: Vec<String>,
}

pub fn name(id: Id) -> String {
    format!("ticket/{id}")
}

/// The remote that the queue's branches are shared through.
fn remote(workspace: &Workspace) -> Result<Option<String>> {
    Ok(Remote::usual(workspace.store())?.filter(|_| workspace.syncs()).map(|remote| remote.name))
}

/// A ticket's branch here, or else the remote's.
fn existing(workspace: &Workspace, id: Id) -> Result<Option<String>> {
    let names = [format!("heads/{}", name(id))]
        .into_iter()
        .chain(remote(workspace)?.map(|remote| format!("remotes/{remote}/{}", name(id))));
    for name in names {
        if workspace.store().read_ref(&format!("refs/{name}"))?.is_some() {
            return Ok(name.split_once('/').map(|(_, short)| short.to_owned()));
        }
    }
    Ok(None)
}

/// Those of these revisions that a worktree's HEAD does not hold.
pub fn lacking(worktree: &Path, revisions: &[String]) -> Result<Vec<String>> {
    let mut lacking = Vec::new();
    for revision in revisions {
        if !catch_up::holds(worktree, revision)? {
            lacking.push(revision.clone());
        }
    }
    Ok(lacking)
}

/// The revisions that hold the work of a ticket's blockers, and whether HEAD holds all of that.
fn blocker_revisions(workspace: &Workspace, top: &Path, ticket: &Ticket) -> Result<(Vec<String>, bool)> {
    let (head, mut needed, mut has_all) = (git_in(top, ["rev-parse", "HEAD"]).text()?, Vec::new(), true);
    for blocker in &ticket.blocked_by {
        let blocker = workspace.ticket(blocker)?;
        let (commits, unmerged) = workspace.code_of(&blocker)?;
        let tip = existing(workspace, blocker.id)?.or(commits.first().map(|newest| newest.commit.to_string()));
        let Some(tip) = tip.filter(|_| !blocker.is_cancelled()) else { continue };
        let is_held = lacking(top, std::slice::from_ref(&tip))?.is_empty();
        let is_squashed = !is_held && !commits.is_empty() && unmerged.is_none();
        has_all &= is_held || is_squashed;
        needed.push(if is_squashed { head.clone() } else { tip });
    }
    Ok((needed, has_all))
}

/// Of these revisions, the first that no other one holds.
fn furthest(top: &Path, revisions: &[String]) -> Result<String> {
    let independent = git_in(top, ["merge-base", "--independent"]).args(revisions).text()?;
    Ok(independent.lines().next().unwrap_or("HEAD").to_owned())
}

/// What a reopened ticket's branch must hold: the work of other machines on it, and HEAD.
fn todays_commits(workspace: &Workspace, top: &Path, id: Id) -> Result<Vec<String>> {
    let mut commits = Vec::new();
    if let Some(remote) = remote(workspace)?
        && let Some(published) = workspace.store().read_ref(&format!("refs/remotes/{remote}/{}", name(id)))?
    {
        commits.push(published.to_string());
    }
    commits.push(git_in(top, ["rev-parse", "HEAD"]).text()?);
    Ok(commits)
}

/// Makes the worktree, or finds it again.
pub fn prepare(env: &Environment, id: Id) -> Result<Worktree> {
    let (top, branch, _changing) = (env.worktree()?, name(id), locked(&CHANGING));
    let usual = || top.with_file_name(format!("{}.worktrees", top.file_name().unwrap_or_default().to_string_lossy()));
    let folder =
        env.setting::<PathBuf>("worktrees")?.map_or_else(usual, |folder| top.join(folder)).join(id.to_string());
    env.workspace(|workspace| {
        if let Some(remote) = remote(workspace)? {
            git_in(
                top,
                [
                    "fetch",
                    "--quiet",
                    "--no-write-fetch-head",
                    "--",
                    &remote,
                    &format!("+refs/heads/ticket/*:refs/remotes/{remote}/ticket/*"),
                ],
            )
            .text()?;
        }
        let (needed, head_has_all) = blocker_revisions(workspace, top, &workspace.ticket(&id.to_string())?)?;
        let add = git_in(top, ["worktree", "add", "--quiet"]);
        let added = match existing(workspace, id)? {
            _ if folder.join(".git").exists() => Ok(String::new()),
            // Its folder may have been deleted without git's being told.
            Some(own) if own == branch => git_in(top, ["worktree", "remove"])
                .args([&folder])
                .output()
                .and_then(|_| add.args([folder.as_os_str(), branch.as_ref()]).text()),
            published => {
                let base = published
                    .map_or_else(|| if head_has_all { Ok("HEAD".to_owned()) } else { furthest(top, &needed) }, Ok)?;
                add.args(["--no-track", "-b", &branch]).args([folder.as_os_str(), base.as_ref()]).text()
            }
        };
        added.map_err(|error| error.with_hint("`git worktree list` shows where each branch is checked out."))?;
        let common = |folder| {
            git_in(folder, ["rev-parse", "--path-format=absolute", "--git-common-dir", "--abbrev-ref", "HEAD"]).text()
        };
        let (theirs, ours) = (common(&folder)?, common(top)?);
        if theirs.lines().ne([ours.lines().next().unwrap_or_default(), &branch]) {
            let message = format!("{} is not this repository's worktree for {branch}.", folder.display());
            return Err(Error::new(Code::Git, message, "Check that branch out there, or move the folder away."));
        }
        let mut conflicting = Vec::new();
        if workspace.attempt(id)?.reopening.is_some() {
            conflicting = catch_up::bring_in(&folder, id, todays_commits(workspace, top, id)?)?;
        }
        let directory = folder.canonicalize().map_err(|cause| Error::io(&folder, cause))?;
        Ok(Worktree { directory, blockers: lacking(&folder, &needed)?, conflicting })
    })
}

/// A worker may have switched, and its work would then be missing from the ticket's branch.
pub fn ensure_checked_out(worktree: &Path, branch: &str) -> Result<()> {
    let is_there = git_in(worktree, ["branch", "--show-current"]).text()? == branch;
    is_there.then_some(()).ok_or_else(|| failed(format!("{} has left the branch {branch}.", worktree.display())))
}

/// With sync, another machine may get the next ticket, and needs this one's code.
pub fn publish(env: &Environment, id: Id) -> Result<()> {
    let Some(remote) = env.workspace(remote)? else { return Ok(()) };
    let (branch, _changing) = (format!("refs/heads/{}", name(id)), locked(&CHANGING));
    git_in(env.worktree()?, ["push", "--quiet", "--", &remote, &format!("{branch}:{branch}")]).text().map(drop)
}
