//! Under a policy, no hint offers an agent a way round a rule.

use serde::Deserialize;
use serde_json::{Value, json};

use super::cause::Error;
use super::hint::Hint;
use super::landing_hint::LandingHint;
use super::run_hint::RunHint;
use super::ticket_hint::TicketHint;
use super::workspace_hint::WorkspaceHint;

impl Hint {
    fn without_shortcuts(self) -> Self {
        use TicketHint::*;
        match self {
            Self::Both(first, second) => first.without_shortcuts().and(second.without_shortcuts()),
            Self::Ticket(TakeOtherWorkOrOverride { .. } | WaitOrOverride { .. }) => {
                TakeOtherWork.into()
            }
            Self::Ticket(TickOrWaive { id, numbers, .. }) => TickOrBlock { id, numbers }.into(),
            Self::Ticket(FinishWithReason { id } | ExplainDrop { id } | AgreeToDrop { id }) => {
                Self::from("Put back what it lost, and meet that.").and(BlockIfStuck { id })
            }
            Self::Ticket(Cancel { id } | RemoveKeyOrCancel { id } | PutBackOrCancel { id }) => {
                Self::from("Take that edit back.").and(BlockIfStuck { id })
            }
            Self::Run(RunHint::PassOrWaive { ticket }) => {
                Self::from("Make it pass, and try again.").and(BlockIfStuck { id: ticket })
            }
            Self::Workspace(WorkspaceHint::CloseInstead) => {
                "Tickets and decisions are never removed.".into()
            }
            Self::Landing(
                LandingHint::TrustCommands
                | LandingHint::TrustChecks
                | LandingHint::SignOrWithdraw
                | LandingHint::Review { .. }
                | LandingHint::LeaveOutOrApprove { .. }
                | LandingHint::AcceptOrDeprecate { .. }
                | LandingHint::ApproveOrDeny { .. },
            ) => Self::from("That is for a person to decide.").and(LandingHint::GoOn),
            Self::Landing(LandingHint::SaveDecision { .. }) => {
                "That is for a person to decide.".into()
            }
            Self::Landing(LandingHint::SignInstead | LandingHint::EndPolicy) => "".into(),
            Self::Landing(LandingHint::ChangeTarget) => "Leave out --into.".into(),
            Self::Run(RunHint::ApproveOrDeny { .. }) => {
                Self::from("A person decides that in the inbox.").and(LandingHint::GoOn)
            }
            Self::Ticket(CancelDuplicate { .. }) => "If it is, say so in its log.".into(),
            Self::Ticket(DeprecateOrReplace { id }) => AmendOrReplace { id }.into(),
            Self::Ticket(BreakCycle { .. } | LeaveOutOrUnlink { .. }) => TakeOtherWork.into(),
            Self::Workspace(WorkspaceHint::SaveOrRestore { key }) => {
                WorkspaceHint::Restore { key }.into()
            }
            other => other,
        }
    }
}

/// The errors that an error holds, such as why each ticket of a landing waits.
fn clear_nested(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(clear_nested),
        Value::Object(fields) => {
            for (key, value) in fields {
                match Hint::deserialize(&*value) {
                    Ok(hint) if key == Error::NEXT_STEP_KEY => {
                        *value = json!(hint.without_shortcuts())
                    }
                    _ => clear_nested(value),
                }
            }
        }
        _ => {}
    }
}

impl Error {
    pub(crate) fn without_shortcuts(mut self) -> Self {
        self.details.values_mut().for_each(clear_nested);
        let hint = self.next_step().without_shortcuts();
        self.with_hint(hint)
    }
}
