//! Next steps that concern runs, workers and documents. Checkpoints store these, so a variant keeps
//! its name.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RunHint {
    // Runs
    ListRuns,
    // The engine fills in the run.
    ShowSteps { run: Option<String> },
    ShowEnding { run: String },
    WaitForRun { run: String },
    TakeUp { run: String },
    TryAgain { run: String },
    Reconcile { run: String },
    CancelAndRestart { run: String },
    SeeInboxOrCancel { run: String },

    // Questions and approvals
    SeeInbox,
    ListWaiting,
    ListRequestIds,
    ShowNeeds,
    Answer { request: String },
    AnswerAgain { request: String },
    ApproveOrDeny { request: String },
    LeaveInInbox,
    ListTrusted,

    // Tickets and checklists
    PassOrWaive { ticket: String },
    ShowCriteria { ticket: String },
    ShowWhoMoved { ticket: String },
    RunToFinish { ticket: String },
    ListTaskLines,
    PlanThenQueue { epic: String },
    SeeInboxThenQueue,
    QueueAgain,

    // Workers
    ListWorkers,
    ExplainCooldowns,
    CheckWorkers,

    // Documents
    ValidateDocument,
    AddGoal,
    AddTrigger,
    EnableTriggers,
    ListEnabled,
    MendOrDisable { document: String },
}
