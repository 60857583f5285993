//! The commands for the people who watch over runs.

use std::path::PathBuf;

use clap::{ArgGroup, Subcommand};

use super::answers::{Document, Inbox, Runs, Trust, Workers};
use super::describing::minute;
use super::input::{entry, word as parsed};
use super::output::{Output, Reply};
use super::reading::shortened;
use super::running::finished;
use super::style::{BAD, Cell, DIM, GOOD, ID, NOTE, PLAIN, cell, indented, line, paint, plain, section, table};
use crate::error::{Code, Error, Result};
use crate::format::markdown::text::{clipped, counted, one_line};
use crate::run::engine::{Environment, RunStatus, Step, trust};
use crate::run::people::{self, Reconciliation, RunReport, RunSummary};
use crate::run::workers::health;
use crate::run::{self, Finished, Phase};
use crate::wording::{self, Reader};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List runs, or show one with its steps
    Runs {
        /// Such as RUN-7, or 7
        run: Option<String>,
        /// Print this step's prompt and output whole
        #[arg(long, value_name = "N", requires = "run")]
        step: Option<usize>,
        /// End a run that waits or was killed
        #[arg(long, requires = "run", conflicts_with = "step")]
        cancel: bool,
        /// Delete the runs that ended at least this long ago, such as 30d
        #[arg(long, value_name = "AGE", conflicts_with = "run")]
        prune: Option<String>,
        /// List at most this many
        #[arg(long, short = 'n', default_value_t = 20)]
        limit: usize,
    },
    /// Show the questions, approvals and killed runs that wait for a person
    Inbox,
    /// Answer a run's question, and let it go on
    Answer {
        /// As the inbox shows it, such as RUN-7.1
        request: String,
        #[arg(value_parser = entry, allow_hyphen_values = true)]
        answer: String,
        /// Refuse unless the request has this version, as `inbox --json` gives it
        #[arg(long, value_name = "VERSION")]
        seen: Option<String>,
    },
    /// Allow the step that a run waits with, and let it go on
    Approve {
        /// As the inbox shows it, such as RUN-7.1
        request: String,
        /// This time only; otherwise the same command in the same folder is trusted from now on
        #[arg(long)]
        once: bool,
        /// Refuse unless the request has this version, as `inbox --json` gives it
        #[arg(long, value_name = "VERSION")]
        seen: Option<String>,
    },
    /// Refuse the step that a run waits with
    Deny {
        /// As the inbox shows it, such as RUN-7.1
        request: String,
        #[arg(value_parser = entry, allow_hyphen_values = true)]
        reason: Option<String>,
        /// Refuse unless the request has this version, as `inbox --json` gives it
        #[arg(long, value_name = "VERSION")]
        seen: Option<String>,
    },
    /// Let a shell command run unasked in this repository, or list those that may
    Trust {
        /// Exactly as the ticket has it
        command: Option<String>,
        /// The folder that it runs in [default: the top of the worktree]
        #[arg(long = "in", value_name = "DIR", requires = "command", conflicts_with = "remove")]
        folder: Option<PathBuf>,
        /// Take it off the list
        #[arg(long, requires = "command")]
        remove: bool,
    },
    /// Say what became of the step during which a run was killed, and let it go on
    #[command(group = ArgGroup::new("how").required(true))]
    Reconcile {
        run: String,
        /// It took effect
        #[arg(long, group = "how")]
        done: bool,
        /// It did not, so do it again
        #[arg(long, group = "how")]
        retry: bool,
        /// Count it as failed
        #[arg(long, group = "how")]
        fail: bool,
    },
    /// Look after workers
    #[command(subcommand)]
    Worker(WorkerCommand),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum WorkerCommand {
    /// Show each worker, and why it is cooling down if it is
    Status,
    /// End cooldowns
    Reset {
        /// Part of a worker's command or of its profile's name [default: all]
        worker: Option<String>,
    },
    /// Print the template of a phase's prompt; .runnrr/prompts/PHASE.md replaces it
    Template { phase: Phase },
}

fn state(run: &RunSummary) -> Cell {
    let name = serde_json::json!(run.state).as_str().unwrap_or_default().to_owned();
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

fn run_row(run: &RunSummary) -> [Cell; 5] {
    [cell(ID, &run.id), state(run), cell(DIM, minute(run.started_at)), cell(DIM, &run.agent), cell(PLAIN, &run.title)]
}

fn needs(run: &RunSummary) -> String {
    run.needs.iter().map(|need| super::output::described(&paint(NOTE, "waits:"), need)).collect()
}

fn output(step: &Step, limit: usize) -> String {
    step.outcome.as_ref().map(|outcome| outcome.printed(limit)).or(step.output_so_far.clone()).unwrap_or_default()
}

fn step_row(step: &Step) -> [Cell; 5] {
    let ending = match (&step.outcome, &step.retried_by) {
        (Some(outcome), _) => cell(if outcome.passed() { GOOD } else { BAD }, outcome.ending()),
        (None, Some(who)) => cell(NOTE, format!("was interrupted, and {who} had it retried")),
        (None, None) => cell(NOTE, "has not ended"),
    };
    let last = clipped(output(step, 2000).lines().next_back().unwrap_or_default(), 60);
    [
        cell(DIM, step.number),
        cell(PLAIN, &step.phase),
        cell(PLAIN, clipped(&one_line(&step.what), 40)),
        ending,
        cell(DIM, last),
    ]
}

fn report_text(RunReport { summary: run, steps, requests }: &RunReport) -> String {
    let decided = requests.iter().filter_map(|request| {
        let decision = request.decision.as_ref()?;
        Some([
            cell(ID, &request.id),
            cell(PLAIN, request.subject()),
            cell(NOTE, format!("{}: {}", decision.by, request.decided_as()?)),
        ])
    });
    let ending = run.summary.iter().map(|summary| plain(format!("{summary}\n"))).collect::<String>();
    [
        table([run_row(run)]),
        ending,
        needs(run),
        section("Steps", &table(steps.iter().map(step_row))),
        section("Decisions", &table(decided)),
    ]
    .concat()
}

fn runs(env: &Environment, out: &Output, run: &str, step: Option<usize>) -> Result<Reply> {
    let mut report = people::report(env, run)?;
    report.summary.word_summary(|summary, next_steps| wording::with_next_steps(summary, next_steps, Reader::Shell));
    let Some(number) = step else {
        let remark = (!report.steps.is_empty())
            .then(|| format!("`git runnrr runs {} --step N` prints a step whole.", report.summary.id));
        return Ok(out.reply(Runs::One { run: &report }, || report_text(&report))?.remark(remark));
    };
    let missing = Error::new(
        Code::NotFound,
        format!("It has {}.", counted(report.steps.len(), "step")),
        "They are numbered from 1.",
    );
    report.steps.retain(|step| step.number == number);
    let step = report.steps.first().ok_or(missing)?;
    let parts = [("Command", step.what.clone()), ("Input", step.input.clone()), ("Output", output(step, usize::MAX))];
    out.reply(Runs::One { run: &report }, || {
        table([step_row(step)]) + &parts.map(|(title, text)| section(title, &plain(text))).concat()
    })
}

fn trust(
    env: &Environment,
    out: &Output,
    command: Option<String>,
    folder: Option<PathBuf>,
    remove: bool,
) -> Result<Reply> {
    let changed = match command {
        Some(text) if remove => people::distrust(env, &text)?,
        Some(command) => vec![people::trust_command(env, &command, folder.as_deref())?],
        None => Vec::new(),
    };
    let (trusted, verb) = (trust::list(env)?, if remove { "No longer trusted" } else { "Trusted" });
    let entry = |it: &trust::Trusted| {
        plain(it.grant.lines().join("\n  ")) + &paint(DIM, format!(", by {} on {}\n", it.by, it.at.day()))
    };
    let text = || match changed.is_empty() {
        true => trusted.iter().map(entry).collect(),
        false => changed.iter().map(|grant| plain(format!("{verb}: {}\n", grant.lines().join(", ")))).collect(),
    };
    let remark = (trusted.is_empty() && changed.is_empty()).then(|| "Nothing is trusted yet.".to_owned());
    Ok(out.reply(Trust { trusted: &trusted }, text)?.remark(remark))
}

impl WorkerCommand {
    fn run(self, env: &Environment, out: &Output) -> Result<Reply> {
        let reset = match self {
            Self::Template { phase } => {
                let text = run::template(env, phase)?;
                return out.reply(Document::Printed { text: &text }, || plain(&text));
            }
            Self::Reset { worker } => Some(health::reset(env, &worker.unwrap_or_default())?),
            Self::Status => None,
        };
        let workers = health::status(env)?;
        let entry = |it: &health::WorkerStatus| {
            let health = it.cooldown.as_ref().map_or(paint(GOOD, "healthy"), |cooldown| paint(BAD, cooldown));
            line("", &it.worker, "")
                + &indented(&format!("{}\n{health}", paint(DIM, it.roles.join(", ")))).replace("  \n", "")
        };
        let text = || {
            reset.map_or_else(
                || workers.iter().map(entry).collect(),
                |reset| format!("Ended {}.\n", counted(reset.len(), "cooldown")),
            )
        };
        let none = workers.is_empty().then(run::workers::none_is_set).map(|none| super::output::with_its_hint(&none));
        Ok(out.reply(Workers { workers: &workers }, text)?.remark(none))
    }
}

impl Command {
    pub fn run(self, env: &Environment, out: &Output) -> Result<Reply> {
        let decided = match self {
            Self::Runs { run: Some(run), step, cancel, .. } => {
                return cancel.then(|| people::cancel(env, &run)).transpose().and_then(|_| runs(env, out, &run, step));
            }
            Self::Runs { prune, limit, .. } => {
                let pruned = parsed(&prune)?.map(|age| people::prune(env, age)).transpose()?;
                let (mut runs, total) = people::runs(env, limit);
                for run in &mut runs {
                    run.word_summary(|summary, next_steps| {
                        wording::with_next_steps(summary, next_steps, Reader::Shell)
                    });
                }
                let text = || {
                    pruned.map_or_else(
                        || table(runs.iter().map(run_row)),
                        |count| format!("Deleted {}.\n", counted(count, "run")),
                    )
                };
                let remark = shortened(runs.len(), total, "No runs.").filter(|_| pruned.is_none());
                return Ok(out.reply(Runs::All { count: runs.len(), total, runs: &runs }, text)?.remark(remark));
            }
            Self::Inbox => {
                let runs = people::inbox(env);
                let text = || {
                    runs.iter().map(|run| table([run_row(run)]) + &indented(&needs(run))).collect::<Vec<_>>().join("\n")
                };
                return Ok(out.reply(Inbox { count: runs.len(), runs: &runs }, text)?.remark(shortened(
                    runs.len(),
                    runs.len(),
                    "Nothing is waiting.",
                )));
            }
            Self::Trust { command, folder, remove } => return trust(env, out, command, folder, remove),
            Self::Worker(command) => return command.run(env, out),
            Self::Answer { request, answer, seen } => people::answer(env, &request, &answer, seen.as_deref())?,
            Self::Approve { request, once, seen } => people::approve(env, &request, once, seen.as_deref())?,
            Self::Deny { request, reason, seen } => {
                // That the run then fails is what was asked for.
                return match people::deny(env, &request, reason.as_deref(), seen.as_deref())?.go_on(env) {
                    Err(denied) if denied.code == Code::Denied => {
                        let run = denied.details.get("run").and_then(|id| id.as_str()).unwrap_or_default().to_owned();
                        finished(
                            out,
                            Finished { summary: format!("{denied} {run} has ended."), run, ..Finished::default() },
                        )
                    }
                    outcome => finished(out, outcome?),
                };
            }
            Self::Reconcile { run, done, retry, .. } => {
                let how = if done {
                    Reconciliation::Done
                } else if retry {
                    Reconciliation::Retry
                } else {
                    Reconciliation::Fail
                };
                people::reconcile(env, &run, how)?
            }
        };
        finished(out, decided.go_on(env)?)
    }
}
