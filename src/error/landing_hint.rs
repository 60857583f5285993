//! Next steps that concern submitting, reviewing and landing.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LandingHint {
    Submit {
        id: String,
    },
    CommitFirst {
        id: String,
    },
    FixCheck {
        id: String,
    },
    InShell {
        command: String,
    },
    MakeTarget {
        branch: String,
    },
    NameTarget,
    ChangeTarget,
    Protect,
    Review {
        id: String,
    },
    ListReviews,
    Land {
        id: String,
    },
    LandAgain,
    LandFirst {
        id: String,
    },
    TakeUpReturned {
        id: String,
    },
    SeeWhyBlocked {
        id: String,
    },
    RestoreBranch {
        id: String,
        branch: String,
        commit: String,
    },
    PushBranch {
        branch: String,
    },
    TrustCommands,
    TrustChecks,
    MendTarget,
    Reverify,
    FollowEachLine,
    WaitForLanding,
    LandAll,
    GoOn,
    SaveDecision {
        key: String,
    },
    SetSigningKey,
    SignInstead,
    AcceptHeld {
        id: String,
    },
    AddForge,
    SyncForge,
    ApproveThenSyncForge {
        id: String,
    },
    SignOrWithdraw,
    EndPolicy,
    AcceptOrDeprecate {
        id: String,
    },
    ApproveOrDeny {
        request: String,
    },
    SubmitFromBranch {
        id: String,
        branch: String,
    },
    LeaveOutOrApprove {
        id: String,
    },
    RevertTheRevert {
        id: String,
    },
    FreeBranch {
        branch: String,
    },
    PullTarget,
    PushTarget,
}
