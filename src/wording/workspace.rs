//! Hints about the workspace as a whole. No tool does any of this, so every reader is told of the
//! command.

use crate::error::WorkspaceHint;

pub(super) fn sentence(hint: &WorkspaceHint) -> String {
    match hint {
        WorkspaceHint::Init => "Run `git runnrr init` to begin or join one.".to_owned(),
        WorkspaceHint::SaveOrRestore { key } => {
            format!("Record the edit with `git runnrr save -m REASON`, or take it back with `git runnrr restore {key}`.")
        }
        WorkspaceHint::Restore { key } => format!("Take the edit back with `git runnrr restore {key}`."),
        WorkspaceHint::TickOrRestore { key } => format!(
            "Tick the box in the file if it is met (a `cli:` one needs `check`), \
            or take the edit back with `git runnrr restore {key}`."
        ),
        WorkspaceHint::RestoreAndKeepCopy { key } => {
            format!("Take the edit back with `git runnrr restore {key}`, which keeps a copy.")
        }
        WorkspaceHint::UnrecordedUntilThen { key } => {
            format!("Until then the edit is not recorded; `git runnrr restore {key}` takes it back.")
        }
        WorkspaceHint::KeepStandingValue { key } => format!("`git runnrr resolve {key} --keep` settles the clash."),
        WorkspaceHint::CloseInstead => "`rm` is for context and workflow files. Use `git runnrr cancel ID REASON` or `git runnrr adr deprecate ID`.".to_owned(),
        WorkspaceHint::ListClashes => "`git runnrr resolve` lists the clashes.".to_owned(),
        WorkspaceHint::Resolve => "Run `git runnrr resolve`.".to_owned(),
        WorkspaceHint::SeeOwnValue => "`git runnrr resolve` shows yours.".to_owned(),
        WorkspaceHint::InstallHooks => "Run `git runnrr hooks install`.".to_owned(),
        WorkspaceHint::VerifyAndRepair => "Run `git runnrr verify --repair`, which adds a commit that restores them.".to_owned(),
        WorkspaceHint::RepairAndPush => "Run `git runnrr verify --repair`, which adds a commit that restores them, and push again.".to_owned(),
        WorkspaceHint::SyncAndRepair => "Run `git runnrr sync --repair`, which adds a commit that restores them.".to_owned(),
        WorkspaceHint::SyncOrAllowRewrite => "Run `git runnrr sync`. To remove a secret, first set `runnrr.allowRewrite` to true on the server.".to_owned(),
        WorkspaceHint::Adopt => "`git runnrr sync --adopt` takes its history and replays your unpublished changes on it.".to_owned(),
        WorkspaceHint::TakeBackAndSync => "Nothing was changed. Take back your side's change to that file, then run `git runnrr sync` again.".to_owned(),
        WorkspaceHint::UntrackFolder => "Untrack it: `git rm -r --cached .runnrr`, commit, and run `git runnrr init` again.".to_owned(),
        WorkspaceHint::RetryOrInitLocal => "It may have a workspace to join. Try again, or begin a new one here with `git runnrr init --local`.".to_owned(),
        WorkspaceHint::JoinRemote => "`git runnrr init` joins it.".to_owned(),
        WorkspaceHint::Publish => "`git runnrr sync` publishes this one.".to_owned(),
        WorkspaceHint::RebuildIndex => "Run `git runnrr index rebuild`.".to_owned(),
        WorkspaceHint::CorrectOrRepair => "Correct the file, or run `git runnrr verify --repair`.".to_owned(),
        WorkspaceHint::SeeReopened { id } => format!("`git runnrr describe {id}` shows it."),
        WorkspaceHint::MergeFirst { id } => {
            format!("Merge or rebase onto that work before you build on it. `git runnrr describe {id}` lists its commits.")
        }
        WorkspaceHint::ReadDecision { id } => format!("`git runnrr adr describe {id}` shows the decision."),
    }
}
