//! Where the worktrees that runs make are kept.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use super::engine::{Environment, locked};
use crate::error::Result;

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
