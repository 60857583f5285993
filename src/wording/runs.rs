//! Hints about runs, workers and documents.

use super::Reader;
use crate::error::RunHint;

pub(super) fn sentence(hint: &RunHint, reader: Reader) -> String {
    if reader == Reader::Tools
        && let Some(sentence) = naming_a_tool(hint)
    {
        return sentence;
    }
    naming_a_command(hint)
}

/// What a run says, followed by what to do next.
pub fn with_next_steps(text: &str, next_steps: &[RunHint], reader: Reader) -> String {
    let mut text = text.to_owned();
    for hint in next_steps {
        text.push(' ');
        text.push_str(&sentence(hint, reader));
    }
    text
}

/// `None` where no tool does the job.
fn naming_a_tool(hint: &RunHint) -> Option<String> {
    let sentence = match hint {
        RunHint::SeeInbox => "See the `inbox` tool.".to_owned(),
        RunHint::ListWaiting => "The `inbox` tool shows what is waiting.".to_owned(),
        RunHint::ListRequestIds => {
            "The `inbox` tool shows what is waiting, each with its id.".to_owned()
        }
        RunHint::ShowNeeds => "The `inbox` tool shows what it needs.".to_owned(),
        RunHint::Answer { request } => {
            format!(
                "Ask the user, and pass their answer to the `inbox` tool, for the question {request}."
            )
        }
        RunHint::AnswerAgain { request } => {
            format!("Try again with the `inbox` tool, for the question {request}.")
        }
        RunHint::ShowCriteria { ticket } => format!("The `show` tool gives what {ticket} has now."),
        _ => return None,
    };
    Some(sentence)
}

fn naming_a_command(hint: &RunHint) -> String {
    match hint {
        RunHint::ListRuns => "`git runnrr runs` lists them.".to_owned(),
        RunHint::ShowSteps { run } => {
            let run = run.as_deref().unwrap_or("RUN");
            format!("`git runnrr runs {run}` shows each step's prompt and output.")
        }
        RunHint::ShowEnding { run } => format!("`git runnrr runs {run}` shows how."),
        RunHint::WaitForRun { run } => {
            format!("Wait until it ends or parks. `git runnrr runs {run}` shows how far it is.")
        }
        RunHint::TakeUp { run } => format!("`git runnrr run {run}` takes it up."),
        RunHint::TryAgain { run } => format!("`git runnrr run {run}` tries again."),
        RunHint::Reconcile { run } => format!(
            "Look with `git runnrr runs {run}`, then `git runnrr reconcile {run}` with --done, --retry or --fail."
        ),
        RunHint::CancelAndRestart { run } => format!("End it with `git runnrr runs {run} --cancel`, and start again."),
        RunHint::SeeInboxOrCancel { run } => {
            format!("See `git runnrr inbox`, or end it with `git runnrr runs {run} --cancel`.")
        }

        RunHint::SeeInbox => "See `git runnrr inbox`.".to_owned(),
        RunHint::ListWaiting => "`git runnrr inbox` shows what is waiting.".to_owned(),
        RunHint::ListRequestIds => "`git runnrr inbox` shows what is waiting, each with its id.".to_owned(),
        RunHint::ShowNeeds => "`git runnrr inbox` shows what it needs.".to_owned(),
        RunHint::Answer { request } => format!("A person answers with `git runnrr answer {request} ANSWER`."),
        RunHint::AnswerAgain { request } => format!("Try again: `git runnrr answer {request} ANSWER`."),
        RunHint::ApproveOrDeny { request } => {
            format!("A person decides with `git runnrr approve {request}` or `git runnrr deny {request}`.")
        }
        RunHint::LeaveInInbox => "Leave it in `git runnrr inbox`, and say so in your reply.".to_owned(),
        RunHint::ListTrusted => "`git runnrr trust` lists what is.".to_owned(),

        RunHint::PassOrWaive { ticket } => {
            format!("Make it pass and try again, or excuse it with `git runnrr waive {ticket} N REASON`.")
        }
        RunHint::ShowCriteria { ticket } => format!("`git runnrr describe {ticket}` shows what it has now."),
        RunHint::ShowWhoMoved { ticket } => format!("`git runnrr history {ticket}` shows who did that."),
        RunHint::RunToFinish { ticket } => format!("`git runnrr run {ticket}` finishes it."),
        RunHint::ListTaskLines => "`git runnrr tasks TARGET --all` gives each line.".to_owned(),
        RunHint::PlanThenQueue { epic } => format!("Plan it first, and then `git runnrr run --queue --epic {epic}`."),
        RunHint::SeeInboxThenQueue => "See `git runnrr inbox`, and then run the queue again.".to_owned(),
        RunHint::QueueAgain => {
            "Each is blocked, with the reason in its log. `git runnrr move ID todo` queues one again.".to_owned()
        }

        RunHint::ListWorkers => "`git runnrr worker status` lists them.".to_owned(),
        RunHint::CheckWorkers => "Put that right, and `git runnrr worker check` tries again.".to_owned(),
        RunHint::ExplainCooldowns => {
            "`git runnrr worker status` explains, and `git runnrr worker reset` ends a cooldown.".to_owned()
        }

        RunHint::ValidateDocument => "See `git runnrr xmd validate`.".to_owned(),
        RunHint::AddGoal => "Add one, or use `git runnrr xmd run`.".to_owned(),
        RunHint::AddTrigger => {
            "Add @on_commit, @on_file_change, @daily or @on_ticket. `git runnrr xmd trust` only approves its steps."
                .to_owned()
        }
        RunHint::EnableTriggers => "Its triggers run after `git runnrr xmd enable`.".to_owned(),
        RunHint::ListEnabled => "`git runnrr xmd enable` lists what is.".to_owned(),
        RunHint::MendOrDisable { document } => {
            format!("Mend it, or stop serving it with `git runnrr xmd disable {document}`.")
        }
    }
}
