//! Moving the target from the commit that was built on to the one that was tested, or not at all.

use std::fs::File;
use std::path::Path;

use crate::error::{Code, Error, Hint, LandingHint, Result};
use crate::git::{ObjectId, Store, git_in};
use crate::run::engine::Environment;
use crate::run::worktrees;
use crate::workspace::Target;

pub struct Mover<'a> {
    pub env: &'a Environment,
    pub store: &'a Store,
    pub target: &'a Target,
    /// The lock of the landing.
    pub lock: &'a File,
}

impl Mover<'_> {
    /// A rebase ends by setting the branch, and fails or undoes a landing if the branch has moved.
    pub fn ensure_free(&self) -> Result<()> {
        match self.store.operation_on(&self.target.branch) {
            Some(operation) if self.target.remote.is_none() => {
                let message = format!(
                    "{} is in the middle of a {operation}, so it was left alone.",
                    self.target
                );
                let hint = Hint::from(format!("Finish or abort the {operation}."))
                    .and(LandingHint::LandAgain);
                Err(Error::new(Code::Busy, message, hint))
            }
            _ => Ok(()),
        }
    }

    /// `false` means that someone else has moved it.
    pub fn advance(&self, old: ObjectId, new: ObjectId) -> Result<bool> {
        let _changing = worktrees::changing();
        let Some(remote) = &self.target.remote else {
            self.ensure_free()?;
            return self.advance_local(old, new);
        };

        let pushed = self
            .store
            .push_branch(remote, &self.target.branch, Some(old), new);
        if pushed.is_err() || self.target.tip(self.store)? != new {
            self.target.fetch(self.store)?;
        }
        match pushed {
            Ok(()) => {}
            // The push may have arrived although its answer did not.
            Err(_) if self.store.is_ancestor(new, self.target.tip(self.store)?)? => {}
            Err(_) if self.target.tip(self.store)? != old => return Ok(false),
            Err(refusal) => return Err(refusal),
        }
        self.follow_remote(new)?;
        Ok(true)
    }

    /// The local branch of the same name follows if it can. The work has landed either way.
    fn follow_remote(&self, new: ObjectId) -> Result<()> {
        let branch = &self.target.branch;
        let Some(local) = self.store.read_ref(&format!("refs/heads/{branch}"))? else {
            return Ok(());
        };
        if !self.store.is_ancestor(local, new)? || self.store.operation_on(branch).is_some() {
            return Ok(());
        }
        if let Err(cause) = self.advance_local(local, new) {
            let message = format!(
                "The local {branch} stays behind {}. {}",
                self.target, cause.message
            );
            self.env.warn(Error {
                message,
                ..cause.with_hint("Pull when you are ready.")
            });
        }
        Ok(())
    }

    fn advance_local(&self, old: ObjectId, new: ObjectId) -> Result<bool> {
        let name = format!("refs/heads/{}", self.target.branch);
        let checkouts = self.store.checkouts()?;
        let checkout = checkouts
            .iter()
            .find(|checkout| checkout.branch.as_ref() == Some(&self.target.branch));
        if self.store.read_ref(&name)? != Some(old) {
            return Ok(false);
        }

        let moved = match checkout {
            Some(checkout) => self.fast_forward(&checkout.path, new),
            None => {
                let update = self.store.git([
                    "update-ref",
                    "-m",
                    "runnrr land",
                    &name,
                    &new.to_string(),
                    &old.to_string(),
                ]);
                update.outlasting_a_kill(self.lock)
            }
        };
        match moved {
            Err(_) if self.store.read_ref(&name)? != Some(old) => Ok(false),
            moved => moved.map(|()| true),
        }
    }

    /// Moving only the ref would leave the reverse of the change staged there.
    fn fast_forward(&self, worktree: &Path, new: ObjectId) -> Result<()> {
        let options = [
            "--quiet",
            "--ff-only",
            "--no-overwrite-ignore",
            "--no-autostash",
            "--no-squash",
            "--no-verify-signatures",
        ];
        let merge = git_in(worktree, ["merge"])
            .args(options)
            .args([new.to_string()])
            .env("GIT_REFLOG_ACTION", "runnrr land");
        let Err(failure) = merge.outlasting_a_kill(self.lock) else {
            return Ok(());
        };

        // Git lists the files that are in the way, each after a tab.
        let complaint: Vec<_> = failure.message.lines().collect();
        let files: Vec<_> = complaint
            .iter()
            .filter_map(|line| line.strip_prefix('\t'))
            .collect();
        let place = format!(
            "{} is checked out in {}",
            self.target.branch,
            worktree.display()
        );
        let error = if files.is_empty() {
            let hint = Hint::from("Settle what git says.").and(LandingHint::LandAgain);
            Error::new(
                Code::Git,
                format!("{place}, and git would not move it there."),
                hint,
            )
            .with("why", complaint)
        } else {
            let hint = Hint::from("Commit, stash or move them.").and(LandingHint::LandAgain);
            Error::new(
                Code::EditConflict,
                format!("{place}, and landing would overwrite files there."),
                hint,
            )
            .with("why", files)
        };
        Err(error)
    }
}
