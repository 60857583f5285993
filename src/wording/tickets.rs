//! Hints about tickets, epics and ADRs.

use super::{Reader, ticket_tools};
use crate::error::TicketHint;

pub(super) fn sentence(hint: &TicketHint, reader: Reader) -> String {
    let for_tools = if reader == Reader::Tools {
        ticket_tools::sentence(hint)
    } else {
        None
    };
    for_tools.unwrap_or_else(|| for_shell(hint))
}

/// What comes between `git runnrr` and a verb such as `list`, for an id or a noun.
fn group(name: &str) -> &'static str {
    match name
        .split('-')
        .next()
        .unwrap_or_default()
        .to_lowercase()
        .as_str()
    {
        "epic" => "epic ",
        "adr" => "adr ",
        _ => "",
    }
}

fn successor(id: &str) -> String {
    format!("`git runnrr adr create TITLE --supersedes {id} --context TEXT --decision TEXT`")
}

fn for_shell(hint: &TicketHint) -> String {
    use TicketHint::*;
    match hint {
        List { noun } => format!("`git runnrr {}list` shows what there is.", group(noun)),
        DescribeOtherKind { id, wanted } => {
            format!(
                "This command is for {wanted}s. Try `git runnrr {}describe {id}`.",
                group(id)
            )
        }
        UpdateOtherKind { id } => format!("Use `git runnrr {}update {id}`.", group(id)),
        LookAgain { id } => {
            format!("Look again with `git runnrr describe {id}`, and decide on what it says now.")
        }

        TakeOtherWork => "Take other work with `git runnrr next --claim`.".to_owned(),
        GoOnWithOwn { id } => format!("Go on with your own ticket: `git runnrr exec {id}`."),
        TakeFromBacklog { id } => {
            format!("Take one from the backlog: `git runnrr move {id} todo`.")
        }
        SeeWhatBlocks { id } => {
            format!(
                "See what holds it up with `git runnrr describe {id}`; `git runnrr start {id}` resumes it."
            )
        }
        AddWork => "Add work with `git runnrr create TITLE`.".to_owned(),
        WaitForOthers => {
            "Try again when those are done. `git runnrr status` shows who has what.".to_owned()
        }
        ExplainQueue => "`git runnrr next --explain` gives every cause.".to_owned(),

        MoveFirst {
            id,
            from,
            choices,
            is_by_starting,
        } => {
            let step = if *is_by_starting {
                format!("start {id}")
            } else {
                format!("move {id} todo")
            };
            format!(
                "From {from} a ticket can go to {}. Run `git runnrr {step}` first.",
                choices.join(", ")
            )
        }
        AlreadyStarted { id } => {
            format!("It is already started: `git runnrr exec {id}` shows how to go on.")
        }
        ClaimAgain { id } => format!("Claim it again with `git runnrr start {id}`."),
        TakeOtherWorkOrOverride { id, target } => {
            let command = match target.as_str() {
                "in-progress" => format!("start {id}"),
                "done" => format!("done {id}"),
                other => format!("move {id} {other}"),
            };
            format!(
                "Take other work with `git runnrr next --claim`, or override: `git runnrr {command} --reason \"why\"`."
            )
        }
        WaitOrOverride {
            id,
            blocker,
            exists,
        } => {
            let first = if *exists {
                format!("Finish {blocker} first")
            } else {
                format!("Run `git runnrr unlink {id} {blocker}`")
            };
            format!("{first}, or start anyway with `git runnrr start {id} --reason \"why\"`.")
        }
        ReopenFirst { id } => format!("Reopen it first with `git runnrr move {id} todo`."),
        Cancel { id } => format!("Run `git runnrr cancel {id} REASON`."),
        RemoveKeyOrCancel { id } => {
            format!("Remove the key, or use `git runnrr cancel {id} REASON`.")
        }
        PutBackOrCancel { id } => {
            format!(
                "Put the file back. `git runnrr cancel {id} REASON` closes a ticket that is not wanted."
            )
        }

        TickOrBlock { id, numbers } => {
            let all = first_numbers(numbers);
            let stuck = for_shell(&BlockIfStuck { id: id.clone() });
            format!("Meet them, and tick them with `git runnrr check {id} {all}`. {stuck}")
        }
        BlockIfStuck { id } => format!(
            "If you cannot, say why with `git runnrr block {id} REASON`, and take other work."
        ),
        TickOrWaive {
            id,
            numbers,
            any_runs,
        } => {
            let all = first_numbers(numbers);
            let first = numbers.first().unwrap_or(&1);
            let runs = if *any_runs {
                " A `cli:` criterion counts only once `check` has run its command."
            } else {
                ""
            };
            format!(
                "Tick what is met with `git runnrr check {id} {all}`, or `git runnrr waive {id} {first} REASON`.{runs}"
            )
        }
        CheckInShell { id, number } => format!("In a shell, run `git runnrr check {id} {number}`."),
        RemoveEvidence { id, number } => {
            format!(
                "Remove the evidence line, and run the command with `git runnrr check {id} {number}`."
            )
        }
        FinishToProveAgain { id } => format!("`git runnrr done {id}` runs it again."),
        FinishWithReason { id } => {
            format!("Run `git runnrr done {id} --reason \"why they no longer apply\"`.")
        }
        ExplainDrop { id } => {
            format!(
                "Give it once, now: `git runnrr update {id} --reason \"why it no longer applies\"`."
            )
        }
        AgreeToDrop { id } => format!(
            "If {id} may do without what it lost, say why: `git runnrr update {id} --reason TEXT`."
        ),
        CommitWork { id } => {
            format!(
                "If it is this ticket's, commit it before you take another: `git commit --trailer \"Ticket: {id}\"`."
            )
        }

        LeaveOutOrUnlink { waiter, blocker } => {
            format!("Leave it out, or first run `git runnrr unlink {waiter} {blocker}`.")
        }
        BreakCycle { waiter, blocker } => {
            format!("Break the cycle: `git runnrr unlink {waiter} {blocker}`.")
        }
        LinkKinds => "Link a ticket to a ticket, epic or ADR, or an epic to an ADR. \
            For two ADRs see `git runnrr adr supersede`."
            .to_owned(),

        AmendOrReplace { id } => {
            format!(
                "Add a correction with `git runnrr adr amend {id} TEXT`, or replace it with {}.",
                successor(id)
            )
        }
        DeprecateOrReplace { id } => {
            format!("Run `git runnrr adr deprecate {id}`, or {}.", successor(id))
        }
        WriteSuccessor { id } => format!("Write a new one: {}.", successor(id)),
        Supersede { id } => format!("Run `git runnrr adr supersede {id} NEW-ADR`."),
        SupersedeSuccessor { present, wanted } => {
            format!("Supersede that one instead: `git runnrr adr supersede {present} {wanted}`.")
        }
        CancelDuplicate { id, original } => {
            format!("If it is, `git runnrr cancel {id} --duplicate-of {original}`.")
        }
        GivePaths { id } => format!(
            "Only `git runnrr adr check` runs them. To hold tickets to them, supersede {id} with an ADR that has --path."
        ),
        OnlyProposed { id } => {
            format!("Only a proposed ADR can be. See `git runnrr adr describe {id}`.")
        }

        NothingToUndo => {
            "Log entries and imports stay. `git runnrr history` shows who did what.".to_owned()
        }
        ChangeDirectly { key } => {
            format!("See `git runnrr history {key}`, and make the change that you want directly.")
        }
        ReuseEpic { id } => {
            format!("Put it to another use with `git runnrr epic update {id} --title TITLE`.")
        }
    }
}

/// As many as fit in a command that someone is to read. The next refusal gives the rest.
fn first_numbers(numbers: &[usize]) -> String {
    Vec::from_iter(numbers.iter().take(50).map(usize::to_string)).join(" ")
}
