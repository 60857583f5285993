//! The hints about tickets, epics and ADRs that a model can follow with our tools.

use crate::error::TicketHint;

fn moving(id: &str, status: &str) -> String {
    format!("the tool move (id {id}, status {status})")
}

/// `None` if it takes a command.
pub(super) fn sentence(hint: &TicketHint) -> Option<String> {
    use TicketHint::*;
    Some(match hint {
        List { noun } => format!(
            "The tool list (kind {}) shows what there is.",
            noun.to_lowercase()
        ),
        DescribeOtherKind { id, wanted } => {
            format!("This is for {wanted}s. The tool show reads {id}.")
        }
        LookAgain { id } => {
            format!("Read {id} again with the tool show, and decide on what it says now.")
        }

        TakeOtherWork => "Take other work with the tool next.".to_owned(),
        GoOnWithOwn { id } => format!("Go on with your own ticket, {id}: the tool context has it."),
        TakeFromBacklog { id } => format!("Take one from the backlog with {}.", moving(id, "todo")),
        SeeWhatBlocks { id } => {
            format!(
                "See what holds {id} up with the tool show; {} resumes it.",
                moving(id, "in-progress")
            )
        }
        AddWork => "Add work with the tool create.".to_owned(),
        WaitForOthers => {
            "Try again when those are done. The tool list shows who has what.".to_owned()
        }

        MoveFirst {
            id,
            from,
            choices,
            is_by_starting,
        } => {
            let step = moving(
                id,
                if *is_by_starting {
                    "in-progress"
                } else {
                    "todo"
                },
            );
            format!(
                "From {from} a ticket can go to {}. Call {step} first.",
                choices.join(", ")
            )
        }
        AlreadyStarted { id } => {
            format!("It is already started: the tool context (id {id}) shows how to go on.")
        }
        ClaimAgain { id } => format!("Claim it again with {}.", moving(id, "in-progress")),
        TakeOtherWorkOrOverride { id, target } if target == "blocked" => {
            format!(
                "Take other work with the tool next, or take it over with {} and a reason.",
                moving(id, "in-progress")
            )
        }
        TakeOtherWorkOrOverride { .. } => {
            "Take other work with the tool next, or override: call again with a reason.".to_owned()
        }
        WaitOrOverride {
            id,
            blocker,
            exists: true,
        } => {
            format!(
                "Finish {blocker} first, or start anyway with {} and a reason.",
                moving(id, "in-progress")
            )
        }
        ReopenFirst { id } => format!("Reopen it first with {}.", moving(id, "todo")),
        Cancel { id } => format!("Call {} with a reason.", moving(id, "cancelled")),

        TickOrBlock { id, numbers } => {
            let stuck = sentence(&BlockIfStuck { id: id.clone() })?;
            format!(
                "Meet them, and tick them with the tool check (id {id}, numbers {numbers:?}). {stuck}"
            )
        }
        BlockIfStuck { id } => format!(
            "If you cannot, call {} with a reason, and take other work.",
            moving(id, "blocked")
        ),
        TickOrWaive {
            id,
            numbers,
            any_runs,
        } => {
            let runs = if *any_runs {
                " A `cli:` criterion counts only once its command has run."
            } else {
                ""
            };
            format!(
                "Tick what is met with the tool check (id {id}, numbers {numbers:?}), or excuse one with its waive.{runs}"
            )
        }
        FinishWithReason { id } => {
            format!("Call the tool done (id {id}) with a reason: why they no longer apply.")
        }

        AmendOrReplace { id } | WriteSuccessor { id } => {
            format!("Propose another with the tool adr (action create, supersedes {id}).")
        }
        CancelDuplicate { original, .. } => format!("The tool show reads {original}."),
        OnlyProposed { id } => format!("Only a proposed ADR can be. The tool show reads {id}."),
        _ => return None,
    })
}
