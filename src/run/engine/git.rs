//! Asking git a question to which "no" is an answer, and not a failure.

use crate::error::{Error, Result};
use crate::git::Git;

/// The output of a command that exits with 1 to say no.
pub fn answer(command: Git) -> Result<Option<String>> {
    let output = command.output()?;
    match output.status.code() {
        Some(0) => Ok(Some(
            String::from_utf8_lossy(&output.stdout).trim().to_owned(),
        )),
        Some(1) => Ok(None),
        _ => Err(Error::git(String::from_utf8_lossy(&output.stderr).trim())),
    }
}
