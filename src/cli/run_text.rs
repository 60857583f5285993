//! How runs, their steps and their tasks are shown.

use super::answers::Ran;
use super::describing::minute;
use super::output::{Output, Reply};
use super::style::{BAD, Cell, DIM, GOOD, ID, NOTE, PLAIN, cell, paint, plain, section, table};
use crate::error::Result;
use crate::format::markdown::text::{clipped, one_line};
use crate::run::engine::Outcome;
use crate::run::engine::{RunStatus, Step};
use crate::run::people::{RunReport, RunSummary};
use crate::run::{Finished, ListedTask};
use crate::wording::{self, Reader};

fn state(run: &RunSummary) -> Cell {
    let name = serde_json::json!(run.state)
        .as_str()
        .unwrap_or_default()
        .to_owned();
    match run.state {
        RunStatus::Ready | RunStatus::Dispatching if run.live => cell(NOTE, "running"),
        RunStatus::Ready => cell(BAD, "stopped"),
        RunStatus::Dispatching => cell(BAD, "killed"),
        RunStatus::Completed => cell(GOOD, name),
        RunStatus::Failed => cell(BAD, name),
        RunStatus::Cancelled => cell(DIM, name),
        RunStatus::InputRequired | RunStatus::ApprovalRequired => cell(NOTE, name),
    }
}

pub(super) fn run_row(run: &RunSummary) -> [Cell; 5] {
    [
        cell(ID, &run.id),
        state(run),
        cell(DIM, minute(run.started_at)),
        cell(DIM, &run.agent),
        cell(PLAIN, &run.title),
    ]
}

pub(super) fn needs(run: &RunSummary) -> String {
    run.needs
        .iter()
        .map(|need| super::output::described(&paint(NOTE, "waits:"), need))
        .collect()
}

fn output(step: &Step, limit: usize) -> String {
    match &step.outcome {
        Some(outcome) => outcome.printed(limit),
        None => step.output_so_far.clone().unwrap_or_default(),
    }
}

fn step_row(step: &Step) -> [Cell; 5] {
    let ending = match (&step.outcome, &step.retried_by) {
        (Some(outcome), _) => cell(if outcome.passed() { GOOD } else { BAD }, outcome.ending()),
        (None, Some(who)) => cell(NOTE, format!("was interrupted, and {who} had it retried")),
        (None, None) => cell(NOTE, "has not ended"),
    };
    let last = clipped(
        output(step, 2000).lines().next_back().unwrap_or_default(),
        60,
    );
    [
        cell(DIM, step.number),
        cell(PLAIN, &step.phase),
        cell(PLAIN, clipped(&one_line(&step.what), 40)),
        ending,
        cell(DIM, last),
    ]
}

pub(super) fn report_text(
    RunReport {
        summary: run,
        steps,
        requests,
    }: &RunReport,
) -> String {
    let decided = requests.iter().filter_map(|request| {
        let decision = request.decision.as_ref()?;
        Some([
            cell(ID, &request.id),
            cell(PLAIN, request.subject()),
            cell(NOTE, format!("{}: {}", decision.by, request.decided_as()?)),
        ])
    });
    let ending = run
        .summary
        .iter()
        .map(|summary| plain(format!("{summary}\n")))
        .collect::<String>();
    [
        table([run_row(run)]),
        ending,
        needs(run),
        section("Steps", &table(steps.iter().map(step_row))),
        section("Decisions", &table(decided)),
    ]
    .concat()
}

/// One step, with nothing cut.
pub(super) fn step_text(step: &Step) -> String {
    [
        table([step_row(step)]),
        section("Command", &plain(&step.what)),
        section("Input", &plain(&step.input)),
        section(
            "Output",
            &plain(
                step.outcome
                    .as_ref()
                    .map_or_else(|| output(step, usize::MAX), Outcome::readable),
            ),
        ),
    ]
    .concat()
}

pub fn finished(out: &Output, mut finished: Finished) -> Result<Reply> {
    let next_steps = std::mem::take(&mut finished.next_steps);
    finished.summary = wording::with_next_steps(&finished.summary, &next_steps, Reader::Shell);
    let text = plain(format!("{}\n", finished.summary.trim_end()));
    out.reply(Ran::Finished(finished), || text)
}

pub(super) fn rows(tasks: &[ListedTask]) -> String {
    table(tasks.iter().map(|task| {
        let mark = if task.done {
            cell(GOOD, "[x]")
        } else {
            cell(PLAIN, "[ ]")
        };
        [
            cell(ID, format!("{}:{}", task.source, task.line)),
            mark,
            cell(PLAIN, &task.text),
            cell(DIM, task.worker.as_deref().unwrap_or_default()),
        ]
    }))
}

pub(super) fn remark_if_none(tasks: &[ListedTask]) -> Option<String> {
    if tasks.is_empty() {
        Some("No task is open.".to_owned())
    } else {
        None
    }
}
