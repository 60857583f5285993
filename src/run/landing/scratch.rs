//! A worktree in which commits are tested. It is kept for the next time, since a large one is slow
//! to make.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::error::{AtPath, Error, Result};
use crate::git::{Git, ObjectId, SCRATCH_MARK, Store, git_in};
use crate::run::engine::state::try_lock;
use crate::run::engine::{Environment, state};
use crate::run::worktrees;

pub struct Scratch {
    pub path: PathBuf,
    /// It exists while the worktree is in use, so it is still there after a kill.
    busy_mark: PathBuf,
    _lock: File,
}

impl Scratch {
    /// The first that no other process or thread has. It is made if need be, with `commit` as its
    /// HEAD.
    pub fn take(env: &Environment, store: &Store, commit: ObjectId) -> Result<Self> {
        let _changing = worktrees::changing();
        let folder = folder(env, store)?;

        let mut number = 0;
        loop {
            number += 1;
            let name = format!("scratch-{number}");
            let Some(lock) = try_lock(&env.state.join(format!("{name}.flock")))? else {
                continue;
            };
            let path = folder.join(&name);
            let busy_mark = env.state.join(format!("{name}.busy"));

            if busy_mark.exists() {
                discard(env, &path)?;
            } else if path.exists() && !is_ours(store, &path)? {
                continue;
            }
            fs::write(&busy_mark, "").at(&busy_mark)?;
            if !path.exists() {
                make(store, &path, commit)?;
            }
            return Ok(Self {
                path,
                busy_mark,
                _lock: lock,
            });
        }
    }

    /// Afterwards it has that commit's files, and no other.
    pub fn check_out(&self, commit: ObjectId) -> Result<()> {
        let checkout = [
            "checkout",
            "--quiet",
            "--force",
            "--detach",
            "--no-recurse-submodules",
        ];
        without_hooks(git_in(&self.path, NO_ARGUMENTS))
            .args(checkout)
            .args([commit.to_string()])
            .text()?;
        git_in(&self.path, ["clean", "--quiet", "-ffdx"]).text()?;
        Ok(())
    }
}

fn folder(env: &Environment, store: &Store) -> Result<PathBuf> {
    let checkouts = store.checkouts()?;
    let main = checkouts
        .first()
        .map_or(store.common_dir(), |checkout| &checkout.path);
    worktrees::folder(env, main)
}

/// Removes each that nobody is using.
pub fn remove_idle_scratches(env: &Environment, store: &Store) -> Result<()> {
    let _changing = worktrees::changing();
    for path in state::files_in(&folder(env, store)?)? {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let busy_mark = env.state.join(format!("{name}.busy"));
        if (busy_mark.exists() || is_ours(store, &path)?)
            && let Some(_lock) = try_lock(&env.state.join(format!("{name}.flock")))?
        {
            // With the mark, whoever comes after a kill ends the removal.
            fs::write(&busy_mark, "").at(&busy_mark)?;
            worktrees::discard_half_made(store.common_dir(), &path)?;
            fs::remove_file(&busy_mark).at(&busy_mark)?;
        }
    }
    Ok(())
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // If the mark stays, the worktree is only made again.
        let _ = fs::remove_file(&self.busy_mark);
    }
}

const NO_ARGUMENTS: [&str; 0] = [];

/// The user's hooks and sparse patterns are for the worktrees that they work in.
fn without_hooks(git: Git) -> Git {
    git.args([
        "-c",
        "core.hooksPath=/dev/null",
        "-c",
        "core.sparseCheckout=false",
    ])
}

/// `None` if the folder is no linked worktree.
fn git_dir_of(worktree: &Path) -> Result<Option<PathBuf>> {
    let link = worktree.join(".git");
    if !link.is_file() {
        return Ok(None);
    }
    let text = fs::read_to_string(&link).at(&link)?;
    Ok(text
        .trim_end()
        .strip_prefix("gitdir: ")
        .map(|git_dir| worktree.join(git_dir)))
}

fn is_ours(store: &Store, path: &Path) -> Result<bool> {
    let Some(git_dir) = git_dir_of(path)? else {
        return Ok(false);
    };
    if !git_dir.join(SCRATCH_MARK).exists() {
        return Ok(false);
    }
    let ours = store.common_dir().canonicalize().at(store.common_dir())?;
    Ok(git_dir.canonicalize().at(&git_dir)?.starts_with(ours))
}

fn make(store: &Store, path: &Path, commit: ObjectId) -> Result<()> {
    // Twice forced, it replaces what git still knows of an earlier one at this path.
    let add = [
        "worktree",
        "add",
        "--quiet",
        "--force",
        "--force",
        "--detach",
        "--no-checkout",
    ];
    without_hooks(store.git(NO_ARGUMENTS))
        .args(add)
        .args([path])
        .args([commit.to_string()])
        .text()?;

    let git_dir = git_dir_of(path)?
        .ok_or_else(|| Error::git(format!("{} is no worktree.", path.display())))?;
    fs::write(git_dir.join(SCRATCH_MARK), "").at(&git_dir)
}

/// A command that outlived the kill may still write there, so the folder is first moved out of the
/// way.
fn discard(env: &Environment, path: &Path) -> Result<()> {
    let aside = path.with_extension(format!("old-{}", std::process::id()));
    if fs::rename(path, &aside).unless_missing(path)?.is_some()
        && let Err(failure) = fs::remove_dir_all(&aside).at(&aside)
    {
        env.warn(failure);
    }
    Ok(())
}
