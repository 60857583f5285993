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
    match Remote::usual(workspace.store())? {
        Some(remote) if workspace.syncs() => Ok(Some(remote.name)),
        _ => Ok(None),
    }
}

/// A ticket's branch here, or else the remote's.
fn existing(workspace: &Workspace, id: Id) -> Result<Option<String>> {
    let branch = name(id);
    if workspace
        .store()
        .read_ref(&format!("refs/heads/{branch}"))?
        .is_some()
    {
        return Ok(Some(branch));
    }
    if let Some(remote) = remote(workspace)?
        && workspace
            .store()
            .read_ref(&format!("refs/remotes/{remote}/{branch}"))?
            .is_some()
    {
        return Ok(Some(format!("{remote}/{branch}")));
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

/// The revisions that hold the work of a ticket's blockers.
struct BlockerWork {
    revisions: Vec<String>,
    is_all_in_head: bool,
}

fn blocker_work(workspace: &Workspace, top: &Path, ticket: &Ticket) -> Result<BlockerWork> {
    let head = git_in(top, ["rev-parse", "HEAD"]).text()?;
    let mut work = BlockerWork {
        revisions: Vec::new(),
        is_all_in_head: true,
    };

    for blocker in &ticket.blocked_by {
        let blocker = workspace.ticket(blocker)?;
        if blocker.is_cancelled() {
            continue;
        }
        let (commits, unmerged) = workspace.code_of(&blocker)?;
        let newest = commits.first().map(|newest| newest.commit.to_string());
        let Some(tip) = existing(workspace, blocker.id)?.or(newest) else {
            continue;
        };

        let is_held = catch_up::holds(top, &tip)?;
        let is_squashed = !is_held && !commits.is_empty() && unmerged.is_none();
        work.is_all_in_head &= is_held || is_squashed;
        work.revisions
            .push(if is_squashed { head.clone() } else { tip });
    }
    Ok(work)
}

/// Of these revisions, the first that no other one holds.
fn furthest(top: &Path, revisions: &[String]) -> Result<String> {
    let independent = git_in(top, ["merge-base", "--independent"])
        .args(revisions)
        .text()?;
    Ok(independent.lines().next().unwrap_or("HEAD").to_owned())
}

/// What a reopened ticket's branch must hold: the work of other machines on it, and HEAD.
fn todays_commits(workspace: &Workspace, top: &Path, id: Id) -> Result<Vec<String>> {
    let mut commits = Vec::new();
    if let Some(remote) = remote(workspace)?
        && let Some(published) = workspace
            .store()
            .read_ref(&format!("refs/remotes/{remote}/{}", name(id)))?
    {
        commits.push(published.to_string());
    }
    commits.push(git_in(top, ["rev-parse", "HEAD"]).text()?);
    Ok(commits)
}

/// The folder that holds the queue's worktrees.
fn worktrees_folder(env: &Environment, top: &Path) -> Result<PathBuf> {
    if let Some(folder) = env.setting::<PathBuf>("worktrees")? {
        return Ok(top.join(folder));
    }
    let project = top.file_name().unwrap_or_default().to_string_lossy();
    Ok(top.with_file_name(format!("{project}.worktrees")))
}

/// `existing` is the ticket's branch, here or on the remote.
fn add_worktree(
    top: &Path,
    folder: &Path,
    branch: &str,
    existing: Option<String>,
    work: &BlockerWork,
) -> Result<()> {
    let with_hint = |error: Error| {
        error.with_hint("`git worktree list` shows where each branch is checked out.")
    };
    let add = git_in(top, ["worktree", "add", "--quiet"]);

    if existing.as_deref() == Some(branch) {
        // Its folder may have been deleted without git's being told.
        git_in(top, ["worktree", "remove"])
            .args([folder])
            .output()
            .map_err(with_hint)?;
        add.args([folder.as_os_str(), branch.as_ref()])
            .text()
            .map_err(with_hint)?;
        return Ok(());
    }

    let base = match existing {
        Some(published) => published,
        None if work.is_all_in_head => "HEAD".to_owned(),
        None => furthest(top, &work.revisions)?,
    };
    add.args(["--no-track", "-b", branch])
        .args([folder.as_os_str(), base.as_ref()])
        .text()
        .map_err(with_hint)?;
    Ok(())
}

fn ensure_our_worktree(top: &Path, folder: &Path, branch: &str) -> Result<()> {
    let repository_and_branch = |folder| {
        git_in(
            folder,
            [
                "rev-parse",
                "--path-format=absolute",
                "--git-common-dir",
                "--abbrev-ref",
                "HEAD",
            ],
        )
        .text()
    };
    let theirs = repository_and_branch(folder)?;
    let ours = repository_and_branch(top)?;
    let our_repository = ours.lines().next().unwrap_or_default();

    if theirs.lines().ne([our_repository, branch]) {
        let message = format!(
            "{} is not this repository's worktree for {branch}.",
            folder.display()
        );
        return Err(Error::new(
            Code::Git,
            message,
            "Check that branch out there, or move the folder away.",
        ));
    }
    Ok(())
}

/// Makes the worktree, or finds it again.
pub fn prepare(env: &Environment, id: Id) -> Result<Worktree> {
    let top = env.worktree()?;
    let branch = name(id);
    let folder = worktrees_folder(env, top)?.join(id.to_string());
    let _changing = locked(&CHANGING);

    env.workspace(|workspace| {
        if let Some(remote) = remote(workspace)? {
            let refspec = format!("+refs/heads/ticket/*:refs/remotes/{remote}/ticket/*");
            git_in(
                top,
                [
                    "fetch",
                    "--quiet",
                    "--no-write-fetch-head",
                    "--",
                    &remote,
                    &refspec,
                ],
            )
            .text()?;
        }

        let work = blocker_work(workspace, top, &workspace.ticket(&id.to_string())?)?;
        if !folder.join(".git").exists() {
            add_worktree(top, &folder, &branch, existing(workspace, id)?, &work)?;
        }
        ensure_our_worktree(top, &folder, &branch)?;

        let mut conflicting = Vec::new();
        if workspace.attempt(id)?.reopening.is_some() {
            conflicting = catch_up::bring_in(&folder, id, todays_commits(workspace, top, id)?)?;
        }
        let directory = folder
            .canonicalize()
            .map_err(|cause| Error::io(&folder, cause))?;
        Ok(Worktree {
            directory,
            blockers: lacking(&folder, &work.revisions)?,
            conflicting,
        })
    })
}

/// A worker may have switched, and its work would then be missing from the ticket's branch.
pub fn ensure_checked_out(worktree: &Path, branch: &str) -> Result<()> {
    if git_in(worktree, ["branch", "--show-current"]).text()? != branch {
        return Err(failed(format!(
            "{} has left the branch {branch}.",
            worktree.display()
        )));
    }
    Ok(())
}

/// With sync, another machine may get the next ticket, and needs this one's code.
pub fn publish(env: &Environment, id: Id) -> Result<()> {
    let Some(remote) = env.workspace(remote)? else {
        return Ok(());
    };
    let branch = format!("refs/heads/{}", name(id));
    let _changing = locked(&CHANGING);
    git_in(
        env.worktree()?,
        [
            "push",
            "--quiet",
            "--",
            &remote,
            &format!("{branch}:{branch}"),
        ],
    )
    .text()?;
    Ok(())
}
