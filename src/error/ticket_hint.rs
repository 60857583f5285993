//! Next steps that concern tickets, epics and ADRs.

use serde::{Deserialize, Serialize};

/// A `noun` is `Ticket`, `Epic` or `ADR`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TicketHint {
    // Finding something.
    List {
        noun: String,
    },
    DescribeOtherKind {
        id: String,
        wanted: String,
    },
    UpdateOtherKind {
        id: String,
    },
    LookAgain {
        id: String,
    },

    // Finding work.
    TakeOtherWork,
    GoOnWithOwn {
        id: String,
    },
    TakeFromBacklog {
        id: String,
    },
    SeeWhatBlocks {
        id: String,
    },
    AddWork,
    WaitForOthers,
    ExplainQueue,

    // Moving a ticket.
    MoveFirst {
        id: String,
        from: String,
        choices: Vec<String>,
        is_by_starting: bool,
    },
    AlreadyStarted {
        id: String,
    },
    ClaimAgain {
        id: String,
    },
    TakeOtherWorkOrOverride {
        id: String,
        target: String,
    },
    WaitOrOverride {
        id: String,
        blocker: String,
        exists: bool,
    },
    ReopenFirst {
        id: String,
    },
    Cancel {
        id: String,
    },
    RemoveKeyOrCancel {
        id: String,
    },
    PutBackOrCancel {
        id: String,
    },

    // Criteria.
    TickOrBlock {
        id: String,
        numbers: Vec<usize>,
    },
    BlockIfStuck {
        id: String,
    },
    TickOrWaive {
        id: String,
        numbers: Vec<usize>,
        any_runs: bool,
    },
    CheckInShell {
        id: String,
        number: usize,
    },
    RemoveEvidence {
        id: String,
        number: usize,
    },
    FinishToProveAgain {
        id: String,
    },
    FinishWithReason {
        id: String,
    },
    ExplainDrop {
        id: String,
    },
    AgreeToDrop {
        id: String,
    },
    CommitWork {
        id: String,
    },

    // Links.
    LeaveOutOrUnlink {
        waiter: String,
        blocker: String,
    },
    BreakCycle {
        waiter: String,
        blocker: String,
    },
    LinkKinds,

    // Decisions.
    AmendOrReplace {
        id: String,
    },
    DeprecateOrReplace {
        id: String,
    },
    WriteSuccessor {
        id: String,
    },
    Supersede {
        id: String,
    },
    SupersedeSuccessor {
        present: String,
        wanted: String,
    },
    CancelDuplicate {
        id: String,
        original: String,
    },
    GivePaths {
        id: String,
    },
    OnlyProposed {
        id: String,
    },

    // Undoing.
    NothingToUndo,
    ChangeDirectly {
        key: String,
    },
    ReuseEpic {
        id: String,
    },
}
