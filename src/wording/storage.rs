//! Hints about git, the index, the folder, remotes and imports.

use std::borrow::Cow;

use super::Reader;
use crate::error::StorageHint;

pub(super) fn sentence(hint: &StorageHint, reader: Reader) -> String {
    match hint {
        StorageHint::CheckPath => {
            "Check the path, its permissions and free space; `git runnrr doctor` checks the rest.".to_owned()
        }
        StorageHint::CheckRepository => "Run `git runnrr doctor`, then `git fsck`.".to_owned(),
        StorageHint::FileStrays { moves } => file_strays(moves, reader),
    }
}

fn file_strays(moves: &[(String, String)], reader: Reader) -> String {
    let commands: Vec<_> = moves.iter().map(|(from, to)| format!("mv {} {}", quoted(from), quoted(to))).collect();
    let create = match reader {
        Reader::Shell => "`git runnrr create`",
        Reader::Tools => "the `create` tool",
    };
    format!("Run `{}`, or use {create} and delete the file.", commands.join(" && "))
}

fn quoted(path: &str) -> Cow<'_, str> {
    // Only a NUL cannot be quoted, and no path holds one.
    shlex::try_quote(path).unwrap_or(path.into())
}
