//! Next steps that concern the workspace as a whole: beginning it, hand edits, sharing and checking
//! it.

use serde::{Deserialize, Serialize};

/// A `key` is an id, or the path of a file that has none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WorkspaceHint {
    Init,
    SaveOrRestore { key: String },
    Restore { key: String },
    TickOrRestore { key: String },
    RestoreAndKeepCopy { key: String },
    UnrecordedUntilThen { key: String },
    KeepStandingValue { key: String },
    CloseInstead,
    ListClashes,
    Resolve,
    SeeOwnValue,
    InstallHooks,
    VerifyAndRepair,
    RepairAndPush,
    SyncAndRepair,
    SyncOrAllowRewrite,
    Adopt,
    TakeBackAndSync,
    UntrackFolder,
    RetryOrInitLocal,
    JoinRemote,
    Publish,
    RebuildIndex,
    CorrectOrRepair,
    SeeReopened { id: String },
    MergeFirst { id: String },
    ReadDecision { id: String },
}
