//! The worktrees that runs make: where they are kept, what they need besides a commit's files, and
//! when one may go.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use serde::{Deserialize, Serialize};

use super::engine::git::answer;
use super::engine::{Environment, locked};
use super::failure::failed;
use crate::error::{AtPath, Error, Result};
use crate::format::layout;
use crate::git::{Git, git_in};
use crate::ops::{self, Caller};
use crate::platform;
use crate::workspace::Workspace;

/// What this clone's own settings run in a new worktree, which needs no approval.
#[derive(Default, Serialize, Deserialize)]
pub struct OwnSetup {
    pub has_submodules: bool,
    pub commands: Vec<String>,
}

impl OwnSetup {
    pub fn of(env: &Environment, worktree: &Path) -> Result<Self> {
        Ok(Self {
            has_submodules: worktree.join(".gitmodules").exists(),
            commands: env
                .settings("setup")?
                .into_iter()
                .map(str::to_owned)
                .collect(),
        })
    }
}

/// Git's worktree and fetch commands fail when they meet each other half way.
pub fn changing() -> MutexGuard<'static, ()> {
    static CHANGING: Mutex<()> = Mutex::new(());
    locked(&CHANGING)
}

pub fn folder(env: &Environment, top: &Path) -> Result<PathBuf> {
    if let Some(folder) = env.setting::<PathBuf>("worktrees")? {
        return Ok(top.join(folder));
    }
    let project = top.file_name().unwrap_or_default().to_string_lossy();
    Ok(top.with_file_name(format!("{project}.worktrees")))
}

fn untracked(top: &Path, is_ignored: bool, pathspecs: &[&str]) -> Result<Vec<String>> {
    let listed = git_in(top, ["ls-files", "-z", "--others", "--exclude-standard"])
        .args(is_ignored.then_some("--ignored"))
        .args(["--"])
        .args(pathspecs)
        .text()?;
    Ok(listed.split_terminator('\0').map(str::to_owned).collect())
}

/// Only what git ignores there too is kept, since the queue commits all else.
fn copy_ignored(env: &Environment, worktree: &Path, pathspecs: &[&str]) -> Result<()> {
    let Some(top) = env.top.as_deref().filter(|_| !pathspecs.is_empty()) else {
        return Ok(());
    };
    let mut copied = Vec::new();
    for file in untracked(top, true, pathspecs)? {
        let (from, to) = (top.join(&file), worktree.join(&file));
        if to.symlink_metadata().is_ok() || from.is_dir() && !from.is_symlink() {
            continue;
        }
        fs::create_dir_all(to.parent().unwrap_or(worktree)).at(&to)?;
        if from.is_symlink() {
            platform::link(fs::read_link(&from).at(&from)?, &to).at(&to)?;
        } else {
            fs::copy(&from, &to).at(&from)?;
        }
        copied.push(file);
    }

    let mut left_out = untracked(worktree, false, pathspecs)?;
    left_out.retain(|file| copied.contains(file));
    for file in &left_out {
        fs::remove_file(worktree.join(file)).at(worktree)?;
    }
    left_out.extend(untracked(top, false, pathspecs)?);
    if let Some(file) = left_out.first() {
        let message =
            format!("{file} is not copied to a ticket's worktree, where it would be committed.");
        env.warn(Error::notice(
            message,
            "Add it to .gitignore, and commit that.",
        ));
    }
    Ok(())
}

/// The files that `runnrr.copy` names.
pub fn copy_local_files(env: &Environment, worktree: &Path) -> Result<()> {
    copy_ignored(env, worktree, &env.settings("copy")?)
}

/// A worker may change what git ignores, and a copied secret must not be committed then.
pub fn withdraw_exposed_copies(env: &Environment, worktree: &Path) -> Result<()> {
    let pathspecs = env.settings("copy")?;
    let Some(top) = env.top.as_deref().filter(|_| !pathspecs.is_empty()) else {
        return Ok(());
    };
    let exposed = untracked(worktree, false, &pathspecs)?;
    if exposed.is_empty() {
        return Ok(());
    }
    let private = HashSet::<String>::from_iter(untracked(top, true, &pathspecs)?);
    for file in exposed.iter().filter(|file| private.contains(*file)) {
        let (original, copy) = (top.join(file), worktree.join(file));
        let exposure = format!("Git no longer ignores {}", copy.display());
        if !copy.is_symlink() && fs::read(&copy).at(&copy)? != fs::read(&original).at(&original)? {
            return Err(failed(format!(
                "{exposure}, which was copied in and has changed. Ignore it again, or remove it."
            )));
        }
        fs::remove_file(&copy).at(&copy)?;
        env.warn(Error::notice(
            format!("{exposure}, so that copy is removed."),
            "",
        ));
    }
    Ok(())
}

/// The project's commit would not hold such edits.
pub fn ensure_submodules_are_clean(worktree: &Path) -> Result<()> {
    if !worktree.join(".gitmodules").exists() {
        return Ok(());
    }
    let name_if_edited = r#"git diff --quiet HEAD || echo "$displaypath""#;
    let edited = git_in(
        worktree,
        [
            "submodule",
            "--quiet",
            "foreach",
            "--recursive",
            name_if_edited,
        ],
    )
    .text()?;
    match edited.lines().next() {
        Some(path) => Err(failed(format!(
            "The submodule {path} has edits that are not committed there."
        ))),
        None => Ok(()),
    }
}

/// Git looks for a relative `core.hooksPath` in each worktree, and husky's is ignored.
pub fn copy_hooks_and_local_files(env: &Environment, worktree: &Path) -> Result<()> {
    let is_inside = |path: &String| {
        let is_plain = |part| {
            matches!(part, Component::CurDir)
                || matches!(part, Component::Normal(name) if name != ".git")
        };
        !path.is_empty() && Path::new(path).components().all(is_plain)
    };
    let hooks = answer(git_in(
        worktree,
        ["config", "--type=path", "core.hooksPath"],
    ))?;
    copy_ignored(env, worktree, hooks.filter(is_inside).as_deref().as_slice())?;
    copy_local_files(env, worktree)
}

/// Nobody has worked in it, and its missing files must not pass for deletions.
pub fn discard_half_made(top: &Path, worktree: &Path) -> Result<()> {
    fs::remove_dir_all(worktree).unless_missing(worktree)?;
    // It fails if git had not got as far as to know of it.
    git_in(top, ["worktree", "remove", "--force", "--force"])
        .args([worktree])
        .output()?;
    Ok(())
}

/// The command that removes a worktree, and refuses if it has changed or untracked files.
pub fn removal(workspace: &Workspace, worktree: &Path) -> Result<Git> {
    // Edits in that worktree's own copy of the workspace would go with it.
    if worktree.join(layout::FOLDER).is_dir() {
        let there = Workspace::open(worktree, Some(workspace.agent()), Some(false))?;
        Caller::engine(&there).call(ops::Save::default())?;
    }
    let remove = workspace.store().git([
        "-c",
        "status.showUntrackedFiles=normal",
        "worktree",
        "remove",
    ]);
    if !worktree.join(".gitmodules").exists() {
        return Ok(remove.args([worktree]));
    }

    // Git removes submodules only by force, so the looking falls to us.
    let changes = git_in(
        worktree,
        [
            "status",
            "--porcelain",
            "--untracked-files=normal",
            "--ignore-submodules=none",
        ],
    )
    .text()?;
    let unpushed = "git rev-list --max-count=1 HEAD --not --remotes --tags";
    let commits = git_in(
        worktree,
        ["submodule", "--quiet", "foreach", "--recursive", unpushed],
    )
    .text()?;
    if !changes.is_empty() || !commits.is_empty() {
        return Err(Error::notice(
            format!(
                "{} has changes, or commits of a submodule, that are nowhere else.",
                worktree.display()
            ),
            "",
        ));
    }
    Ok(remove.args(["--force"]).args([worktree]))
}
