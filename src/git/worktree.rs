//! A worktree's code as it is now, through the git binary.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use super::Git;
use crate::error::{AtPath, Result};

/// A git command in a folder, which need not be in a repository.
pub fn git_in<S: AsRef<OsStr>>(directory: &Path, arguments: impl IntoIterator<Item = S>) -> Git {
    let mut command = Command::new("git");
    command.current_dir(directory);
    Git::new(command, arguments)
}

/// The tree that `git add -A` would give, so it equals a later commit's. The index and the objects are scratch copies.
pub fn tree_of_worktree(top: &Path) -> Result<String> {
    let paths =
        git_in(top, ["rev-parse", "--path-format=absolute", "--git-path", "index", "--git-path", "objects"]).text()?;
    let (index, objects) = paths.split_once('\n').unwrap_or_default();
    let scratch = tempfile::tempdir().at(&std::env::temp_dir())?;
    let (own_index, own_objects) = (scratch.path().join("index"), scratch.path().join("objects"));
    let prepare = || {
        std::fs::create_dir_all(own_objects.join("info"))?;
        std::fs::write(own_objects.join("info/alternates"), objects)?;
        let Ok(original) = std::fs::metadata(index) else { return Ok(()) };
        // Git trusts an entry's dates only if they are older than the index's own.
        std::fs::copy(index, &own_index)?;
        std::fs::File::options().write(true).open(&own_index)?.set_modified(original.modified()?)
    };
    prepare().at(scratch.path())?;
    let git = |arguments: &[&str]| {
        let git = git_in(top, ["-c", "core.splitIndex=false"]).args(arguments);
        git.env("GIT_INDEX_FILE", &own_index).env("GIT_OBJECT_DIRECTORY", &own_objects).text()
    };
    git(&["add", "--all"]).and_then(|_| git(&["write-tree"]))
}
