//! A queued ticket's branch and worktree. It deletes only a worktree that a kill left half made.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::catch_up;
use crate::error::AtPath;
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::{Id, Policy, Ticket};
use crate::git::Store;
use crate::git::git_in;
use crate::ops;
use crate::run::engine::Environment;
use crate::run::failure::failed;
use crate::run::worktrees;
use crate::workspace::folder::narrow_to;
use crate::workspace::sync::Remote;
use crate::workspace::{Target, Workspace, ticket_branch};
use std::fs;

/// A ticket's worktree, and what has to be merged there before anything else.
#[derive(Serialize, Deserialize)]
pub struct Worktree {
    pub directory: PathBuf,
    /// Today's commits and the blockers' revisions, as far as it lacks them. The checkpoints of
    /// format 1's release have the next two instead, for a worker to merge.
    #[serde(default)]
    pub merges: Option<Vec<String>>,
    #[serde(default)]
    pub blockers: Vec<String>,
    #[serde(default)]
    pub conflicting: Vec<String>,
    /// The policy's commands that make it able to run.
    #[serde(default)]
    pub setup: Vec<String>,
    /// Whether it has no commit but the target's.
    #[serde(default)]
    pub is_fresh: bool,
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
    let branch = ticket_branch(id);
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
    is_all_in_start: bool,
}

fn blocker_work(
    workspace: &Workspace,
    top: &Path,
    ticket: &Ticket,
    start: &str,
) -> Result<BlockerWork> {
    let mut work = BlockerWork {
        revisions: Vec::new(),
        is_all_in_start: true,
    };

    for blocker in &ticket.blocked_by {
        let blocker = workspace.ticket(blocker)?;
        if blocker.is_cancelled() {
            continue;
        }
        let (commits, unmerged) = workspace.code_of(&blocker)?;
        let newest = commits.first().map(|newest| newest.commit.to_string());
        let landed = blocker
            .delivery
            .landed
            .as_ref()
            .map(|landed| landed.commit.clone());
        let landed = landed.filter(|hex| hex.parse().is_ok_and(|id| workspace.store().has(id)));
        let Some(tip) = landed.or(existing(workspace, blocker.id)?).or(newest) else {
            continue;
        };

        let is_held = catch_up::is_ancestor(top, &tip, start)?;
        let is_squashed = !is_held && !commits.is_empty() && unmerged.is_none();
        work.is_all_in_start &= is_held || is_squashed;
        work.revisions
            .push(if is_squashed { start.to_owned() } else { tip });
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

/// The commit that work starts from: the target's under a policy, and otherwise HEAD.
fn start(workspace: &Workspace, top: &Path, policy: Option<&Policy>) -> Result<String> {
    let Some(policy) = policy else {
        return git_in(top, ["rev-parse", "HEAD"]).text();
    };
    let target = Target::of(workspace.store(), &policy.land)?;
    target.fetch(workspace.store())?;
    Ok(target.tip(workspace.store())?.to_string())
}

/// What a reopened ticket's branch must hold: the work of other machines on it, and `start`.
fn todays_commits(workspace: &Workspace, ticket: &Ticket, start: &str) -> Result<Vec<String>> {
    let store = workspace.store();
    let mut commits = Vec::new();
    if let Some(remote) = remote(workspace)?
        && let Some(published) = store.read_ref(&format!(
            "refs/remotes/{remote}/{}",
            ticket_branch(ticket.id)
        ))?
    {
        commits.push(published.to_string());
    }
    // It may have been submitted from a branch of another name.
    if let Some(returned) = &ticket.delivery.returned {
        commits
            .push(ops::fetched(store, ticket.id, &returned.commit, &returned.branch)?.to_string());
    }
    commits.push(start.to_owned());
    Ok(commits)
}

/// `existing` is the ticket's branch, here or on the remote.
fn add_worktree(
    top: &Path,
    folder: &Path,
    branch: &str,
    existing: Option<String>,
    work: &BlockerWork,
    start: &str,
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
        None if work.is_all_in_start => start.to_owned(),
        None => furthest(top, &work.revisions)?,
    };
    add.args(["--no-track", "-b", branch])
        .args([folder.as_os_str(), base.as_ref()])
        .text()
        .map_err(with_hint)?;
    Ok(())
}

pub(super) fn ensure_our_worktree(top: &Path, folder: &Path, branch: &str) -> Result<()> {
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

/// Whoever submitted a ticket by hand may still have its branch.
fn ensure_not_checked_out(workspace: &Workspace, branch: &str) -> Result<()> {
    let checkouts = workspace.store().checkouts()?;
    let Some(checkout) = checkouts
        .iter()
        .find(|it| it.branch.as_deref() == Some(branch))
    else {
        return Ok(());
    };
    let message = format!("{branch} is checked out in {}.", checkout.path.display());
    Err(Error::new(
        Code::BranchCheckedOut,
        message,
        LandingHint::FreeBranch {
            branch: branch.to_owned(),
        },
    ))
}

fn ensure_blockers_are_here(workspace: &Workspace, ticket: &Ticket, target: &str) -> Result<()> {
    let target = target.parse().map_err(Error::git)?;
    for blocker in &ticket.blocked_by {
        let blocker = workspace.ticket(blocker)?;
        if workspace.session(|session| session.has_landed_elsewhere(&blocker, target))? {
            let message = format!(
                "It waits for {}, which has landed, but not on this clone's target.",
                blocker.id
            );
            return Err(Error::new(
                Code::NotLanded,
                message,
                LandingHint::PullTarget,
            ));
        }
    }
    Ok(())
}

/// Makes the worktree, or finds it again.
pub fn prepare(env: &Environment, id: Id) -> Result<Worktree> {
    let top = env.worktree()?;
    let branch = ticket_branch(id);
    let folder = worktrees::folder(env, top)?.join(id.to_string());
    let _changing = worktrees::changing();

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

        let ticket = workspace.ticket(&id.to_string())?;
        let policy = workspace.session(|session| session.policy())?;
        let start = start(workspace, top, policy.as_ref())?;
        if policy.is_some() {
            ensure_blockers_are_here(workspace, &ticket, &start)?;
        }
        let work = blocker_work(workspace, top, &ticket, &start)?;
        let making = env.state.join(format!("making-{id}"));
        if making.exists() {
            worktrees::discard_half_made(top, &folder)?;
        }
        if !folder.join(".git").exists() {
            if policy.is_some() || ticket.delivery.returned.is_some() {
                ensure_not_checked_out(workspace, &branch)?;
            }
            let is_new = !folder.exists();
            if is_new {
                fs::write(&making, "").at(&making)?;
            }
            let added = add_worktree(
                top,
                &folder,
                &branch,
                existing(workspace, id)?,
                &work,
                &start,
            );
            if is_new && added.is_ok() {
                narrow_to(&Store::discover(&folder)?, id)?;
            }
            if is_new {
                fs::remove_file(&making).at(&making)?;
            }
            added?;
        }
        ensure_our_worktree(top, &folder, &branch)?;
        worktrees::withdraw_exposed_copies(env, &folder)?;
        worktrees::copy_hooks_and_local_files(env, &folder)?;

        let mut merges = Vec::new();
        if policy.is_some() || workspace.attempt(id)?.reopening.is_some() {
            merges = todays_commits(workspace, &ticket, &start)?;
        }
        merges.extend(work.revisions);
        let directory = folder
            .canonicalize()
            .map_err(|cause| Error::io(&folder, cause))?;
        Ok(Worktree {
            directory,
            merges: Some(lacking(&folder, &merges)?),
            blockers: Vec::new(),
            conflicting: Vec::new(),
            is_fresh: catch_up::is_ancestor(&folder, "HEAD", &start)?,
            setup: policy.map(|policy| policy.setup).unwrap_or_default(),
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
    // Submitting does it.
    if env.policy()?.is_some() {
        return Ok(());
    }
    let Some(remote) = env.workspace(remote)? else {
        return Ok(());
    };
    let branch = format!("refs/heads/{}", ticket_branch(id));
    let _changing = worktrees::changing();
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
