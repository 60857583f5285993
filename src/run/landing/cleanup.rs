//! Removing the worktree and branch of a ticket that has landed, unless they hold anything that did
//! not.

use std::fs::{self, File};

use super::flags::trials_file;
use crate::error::{AtPath, Error, Result};
use crate::format::{Id, Landed, Ticket, is_branch_name, layout};
use crate::git::{Checkout, ObjectId, git_in};
use crate::rules::World;
use crate::run::engine::Environment;
use crate::run::worktrees;
use crate::workspace::{PINS, Target, Workspace, pin, ticket_branch};

pub struct Cleaner<'a> {
    pub env: &'a Environment,
    pub workspace: &'a Workspace,
    /// The lock of the landing.
    pub lock: &'a File,
    pub target: &'a Target,
}

impl Cleaner<'_> {
    /// A ticket's pin goes last, so this also ends what a kill has interrupted, or another clone
    /// has landed.
    pub fn sweep(&self, tip: ObjectId) -> Result<()> {
        let store = self.workspace.store();
        let mut landed = Vec::new();
        let pins = store.refs_under(PINS)?;
        self.workspace.session(|session| {
            landed.clear();
            for id in pins.iter().filter_map(|(name, _)| Id::parse(name)) {
                landed.extend(
                    session
                        .catalog
                        .find(id)?
                        .and_then(|it| it.into_ticket().ok())
                        .filter(Ticket::is_finished),
                );
            }
            Ok(())
        })?;
        if landed.is_empty() {
            return Ok(());
        }

        let _changing = worktrees::changing();
        let checkouts = store.checkouts()?;
        for ticket in landed {
            let Some(landed) = &ticket.delivery.landed else {
                continue;
            };
            let is_here = |commit: ObjectId| {
                Ok::<_, Error>(store.has(commit) && store.is_ancestor(commit, tip)?)
            };
            if !landed.commit.parse().map_or(Ok(false), is_here)? {
                continue;
            }
            if let Err(cause) = self.remove_branches(&ticket, landed, &checkouts) {
                let message = format!(
                    "{} has landed, and its branch {} is kept. {}",
                    ticket.id, landed.branch, cause.message
                );
                self.env.warn(Error::notice(
                    message,
                    "Remove it yourself once you need nothing of it.",
                ));
            }
            let trials = trials_file(self.env, ticket.id);
            fs::remove_file(&trials).unless_missing(&trials)?;
            store
                .git(["update-ref", "-d", &pin(ticket.id)])
                .outlasting_a_kill(self.lock)?;
        }
        Ok(())
    }

    /// An error says why one is kept.
    fn remove_branches(
        &self,
        ticket: &Ticket,
        landed: &Landed,
        checkouts: &[Checkout],
    ) -> Result<()> {
        let branch = &landed.branch;
        if *branch != landed.into
            && self.was_made_for(ticket, branch)?
            && !self.serves_another_ticket(branch)?
        {
            self.remove_local_branch(ticket.id, landed, checkouts)?;
        }
        // While the target is only here, that branch is all that other clones have of the work.
        match &self.target.remote {
            Some(remote) => self.remove_shared_branch(remote, ticket.id, landed),
            None => Ok(()),
        }
    }

    /// One that is older than the ticket, such as `develop`, has a life of its own.
    fn was_made_for(&self, ticket: &Ticket, branch: &str) -> Result<bool> {
        let store = self.workspace.store();
        let name = format!("refs/heads/{branch}");
        if *branch == ticket_branch(ticket.id) {
            return Ok(true);
        }
        if !is_branch_name(branch)
            || ["main", "master"].contains(&branch)
            || store.read_ref(&name)?.is_none()
        {
            return Ok(false);
        }

        // Each is `NAME@{SECONDS}`, newest first.
        let moves = store
            .git([
                "log",
                "--walk-reflogs",
                "--date=unix",
                "--format=%gd",
                &name,
                "--",
            ])
            .text()?;
        let first = moves
            .rsplit_once("@{")
            .and_then(|(_, time)| time.trim_end_matches('}').parse::<i64>().ok());
        Ok(first
            .zip(ticket.created_at)
            .is_some_and(|(first, created)| first >= created.micros() / 1_000_000))
    }

    fn remove_local_branch(&self, id: Id, landed: &Landed, checkouts: &[Checkout]) -> Result<()> {
        let store = self.workspace.store();
        let branch = &landed.branch;
        let name = format!("refs/heads/{branch}");
        if let Some(tip) = store.read_ref(&name)? {
            if tip != landed.from {
                return Err(kept("It has commits that did not land."));
            }
            if let Some(operation) = store.operation_on(branch) {
                return Err(kept(format!("It is in the middle of a {operation}.")));
            }
            if let Some(checkout) = checkouts
                .iter()
                .find(|checkout| checkout.branch.as_ref() == Some(branch))
            {
                self.remove_worktree(id, checkout)?;
            }
            store
                .git(["update-ref", "-d", &name, &landed.from])
                .outlasting_a_kill(self.lock)?;
        }
        Ok(())
    }

    fn remove_shared_branch(&self, remote: &str, id: Id, landed: &Landed) -> Result<()> {
        let store = self.workspace.store();
        let branch = ticket_branch(id);
        let published = store.read_ref(&format!("refs/remotes/{remote}/{branch}"))?;
        if published.is_some_and(|commit| commit == landed.from)
            && store.fetch_branch(remote, &branch)?
        {
            let lease = format!("--force-with-lease=refs/heads/{branch}:{}", landed.from);
            store
                .git([
                    "push",
                    "--quiet",
                    &lease,
                    "--",
                    remote,
                    &format!(":refs/heads/{branch}"),
                ])
                .text()?;
        }
        Ok(())
    }

    fn serves_another_ticket(&self, branch: &str) -> Result<bool> {
        self.workspace.session(|session| {
            for staged in session.staged()? {
                let delivery = session.catalog.get(staged.id)?.into_ticket()?.delivery;
                let theirs = delivery
                    .submission
                    .map(|it| it.branch)
                    .or(delivery.returned.map(|it| it.branch));
                if theirs.as_deref() == Some(branch) {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    fn remove_worktree(&self, id: Id, checkout: &Checkout) -> Result<()> {
        let path = &checkout.path;
        let is_in_use = path.canonicalize().ok() == self.env.top;
        if checkout.is_main || is_in_use {
            return Err(kept(format!("It is checked out in {}.", path.display())));
        }

        // What is ignored in a worktree of the queue was made by its commands. In a person's it may
        // be their own.
        let queues = worktrees::folder(self.env, self.env.worktree()?)?.join(id.to_string());
        if queues.canonicalize().ok() != Some(path.canonicalize().at(path)?) {
            let ignored = git_in(
                path,
                [
                    "ls-files",
                    "-z",
                    "--others",
                    "--ignored",
                    "--exclude-standard",
                    "--directory",
                ],
            )
            .text()?;
            if let Some(file) = ignored
                .split_terminator('\0')
                .find(|file| !file.starts_with(layout::FOLDER))
            {
                return Err(kept(format!(
                    "Its worktree {} has the ignored {file}.",
                    path.display()
                )));
            }
        }
        worktrees::removal(self.workspace, path)?.outlasting_a_kill(self.lock)
    }
}

fn kept(why: impl Into<String>) -> Error {
    Error::notice(why, "")
}
