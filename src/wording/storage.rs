//! Hints about git, the index, the folder, remotes and imports.

use std::borrow::Cow;

use super::Reader;
use crate::error::StorageHint;

pub(super) fn sentence(hint: &StorageHint, reader: Reader) -> String {
    match hint {
        StorageHint::CheckPath => {
            "Check the path, its permissions and free space; `git runnrr doctor` checks the rest."
                .to_owned()
        }
        StorageHint::CheckRepository => "Run `git runnrr doctor`, then `git fsck`.".to_owned(),
        StorageHint::StartRepository => {
            "Change to your project, or run `git init` and then `git runnrr init`.".to_owned()
        }
        StorageHint::BoxNumbers { id } => box_numbers(id.as_deref(), reader),
        StorageHint::ImportHelp => {
            "`git runnrr import -h` says what each kind of import expects.".to_owned()
        }
        StorageHint::JoinHooks => {
            "Join the two or delete one, then run `git runnrr hooks install`.".to_owned()
        }
        StorageHint::CrowdedRemote => {
            "Your work is safe here. Run the command again, and sync less often if many clones share this remote."
                .to_owned()
        }
        StorageHint::BeginAgain { branch } => format!(
            "Keep a copy of .runnrr/, and give up this history with `git update-ref -d refs/heads/{branch}`. \
            Then `git runnrr init` joins the remote's workspace, or without one begins anew from .runnrr/. \
            Copy back the files whose changes were never pushed, and run `git runnrr save`."
        ),
        StorageHint::CheckRemote { remote } => {
            format!(
                "Your work is safe here. Check `git fetch {remote}`, then run `git runnrr sync`."
            )
        }
        StorageHint::ChooseRemoteBranch => {
            "Your work is safe here. If you may push only to certain branches, name one with \
            `git config runnrr.remoteBranch NAME`, then run `git runnrr sync`."
                .to_owned()
        }
        StorageHint::FileStrays { moves } => file_strays(moves, reader),
    }
}

fn box_numbers(id: Option<&str>, reader: Reader) -> String {
    let describe = match reader {
        Reader::Shell => format!("`git runnrr describe {}`", id.unwrap_or("ID")),
        Reader::Tools => "the tool show".to_owned(),
    };
    format!("Boxes are numbered from 1; {describe} shows them.")
}

fn file_strays(moves: &[(String, String)], reader: Reader) -> String {
    let commands: Vec<_> = moves
        .iter()
        .map(|(from, to)| format!("mv {} {}", quoted(from), quoted(to)))
        .collect();
    let create = match reader {
        Reader::Shell => "`git runnrr create`",
        Reader::Tools => "the `create` tool",
    };
    format!(
        "Run `{}`, or use {create} and delete the file.",
        commands.join(" && ")
    )
}

fn quoted(path: &str) -> Cow<'_, str> {
    // Only a NUL cannot be quoted, and no path holds one.
    shlex::try_quote(path).unwrap_or(path.into())
}
