//! The commands for the people who watch over runs.

use std::path::PathBuf;

use clap::{ArgGroup, Subcommand};

use super::answers::{Document, Runs, Trust, Workers};
use super::inbox;
use super::input::{entry, word as parsed};
use super::output::{Output, Reply};
use super::reading::shortened;
use super::run_text::{finished, report_text, run_row, step_text};
use crate::format::Request;
use crate::format::Status;
use crate::ops;
use crate::run::control;

use super::style::{BAD, DIM, GOOD, indented, line, paint, plain, table};
use crate::error::{Code, Error, Result, RunHint};
use crate::format::markdown::text::counted;
use crate::run::engine::trust::Trusted;
use crate::run::engine::{Environment, trust};
use crate::run::people::{self, Reconciliation};
use crate::run::workers::health;
use crate::run::{self, Finished, Phase};
use crate::wording::{self, Reader};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List runs, or show one with its steps
    Runs {
        /// Such as RUN-7 or 7; or a ticket, such as TICKET-042, for its run
        run: Option<String>,
        /// Print what its steps print as they go, until it ends
        #[arg(long, short, requires = "run", conflicts_with_all = ["step", "cancel"])]
        follow: bool,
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
    /// End a ticket's worker with all that it started, and block the ticket; a queue goes on
    Stop {
        /// A ticket, or a run such as RUN-7
        id: String,
        #[arg(value_parser = entry, allow_hyphen_values = true)]
        reason: Option<String>,
    },
    /// Show all that waits for a person: reviews, requests, proposed ADRs, clashes and runs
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
    /// Do what an agent has asked for, or allow the step that a run waits with
    Approve {
        /// As the inbox shows it, such as REQ-3fa9c2d1 or RUN-7.1
        request: String,
        /// This time only; otherwise the same command in the same folder is trusted from now on
        #[arg(long)]
        once: bool,
        /// Refuse unless the request has this version, as `inbox --json` gives it
        #[arg(long, value_name = "VERSION")]
        seen: Option<String>,
    },
    /// Refuse an agent's request, or the step that a run waits with
    Deny {
        /// As the inbox shows it, such as REQ-3fa9c2d1 or RUN-7.1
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
        #[arg(
            long = "in",
            value_name = "DIR",
            requires = "command",
            conflicts_with = "remove"
        )]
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
    /// Make one tiny, real call of each worker, and say what is wrong
    Check {
        /// A profile, a preset or a command [default: each that is set]
        worker: Option<String>,
    },
    /// End cooldowns
    Reset {
        /// Part of a worker's command or of its profile's name [default: all]
        worker: Option<String>,
    },
    /// Print the template of a phase's prompt; .runnrr/prompts/PHASE.md replaces it
    Template { phase: Phase },
}

fn for_the_shell(summary: &str, next_steps: &[RunHint]) -> String {
    wording::with_next_steps(summary, next_steps, Reader::Shell)
}

fn show_run(env: &Environment, out: &Output, run: &str, step: Option<usize>) -> Result<Reply> {
    let mut report = people::report(env, run)?;
    report.summary.word_summary(for_the_shell);

    let Some(number) = step else {
        let reply = out.reply(Runs::One { run: &report }, || report_text(&report))?;
        if report.steps.is_empty() {
            return Ok(reply);
        }
        let remark = format!(
            "`git runnrr runs {} --step N` prints a step whole.",
            report.summary.id
        );
        return Ok(reply.remark(Some(remark)));
    };

    let count = report.steps.len();
    report.steps.retain(|step| step.number == number);
    let Some(step) = report.steps.first() else {
        let message = format!("It has {}.", counted(count, "step"));
        return Err(Error::new(
            Code::NotFound,
            message,
            "They are numbered from 1.",
        ));
    };
    out.reply(Runs::One { run: &report }, || step_text(step))
}

/// `pruned` is how many runs have just been deleted, which the text then tells in place of the
/// list.
fn list_runs(
    env: &Environment,
    out: &Output,
    limit: usize,
    pruned: Option<usize>,
) -> Result<Reply> {
    let (mut runs, total) = people::runs(env, limit);
    for run in &mut runs {
        run.word_summary(for_the_shell);
    }

    let answer = Runs::All {
        count: runs.len(),
        total,
        runs: &runs,
    };
    if let Some(count) = pruned {
        return out.reply(answer, || format!("Deleted {}.\n", counted(count, "run")));
    }
    let reply = out.reply(answer, || table(runs.iter().map(run_row)))?;
    Ok(reply.remark(shortened(runs.len(), total, "No runs.")))
}

/// That a run fails on its denial is what was asked for.
fn after_denial(outcome: Result<Finished>) -> Result<Finished> {
    match outcome {
        Err(denied) if denied.code == Code::Denied => {
            let run = denied
                .details
                .get("run")
                .and_then(|id| id.as_str())
                .unwrap_or_default()
                .to_owned();
            Ok(Finished {
                summary: format!("{denied} {run} has ended."),
                run,
                ..Finished::default()
            })
        }
        outcome => outcome,
    }
}

fn trusted_text(entry: &Trusted) -> String {
    let by = format!(", by {} on {}\n", entry.by, entry.at.day());
    plain(entry.grant.lines().join("\n  ")) + &paint(DIM, by)
}

fn worker_text(status: &health::WorkerStatus) -> String {
    let health = match (&status.problem, &status.cooldown) {
        (Some(problem), _) => paint(BAD, problem),
        (None, Some(cooldown)) => paint(BAD, cooldown),
        (None, None) => paint(GOOD, "healthy"),
    };
    let details = format!("{}\n{health}", paint(DIM, status.roles.join(", ")));
    line("", &status.worker, "") + &indented(&details).replace("  \n", "")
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
    let trusted = trust::list(env)?;
    let answer = Trust { trusted: &trusted };

    if changed.is_empty() {
        let reply = out.reply(answer, || trusted.iter().map(trusted_text).collect())?;
        return Ok(reply.remark(shortened(
            trusted.len(),
            trusted.len(),
            "Nothing is trusted yet.",
        )));
    }
    let verb = if remove {
        "No longer trusted"
    } else {
        "Trusted"
    };
    out.reply(answer, || {
        changed
            .iter()
            .map(|grant| plain(format!("{verb}: {}\n", grant.lines().join(", "))))
            .collect()
    })
}

fn stop(env: &Environment, out: &Output, name: &str, reason: Option<String>) -> Result<Reply> {
    let stopped = control::stop(env, name, reason)?;
    let mut text = format!("Stopped {}.", stopped.run);
    let mut remark = None;
    if let Some((id, status)) = stopped.ticket.zip(stopped.status) {
        text += &format!(" {id} is {status}.");
        remark = (status == Status::Blocked)
            .then(|| format!("`git runnrr move {id} todo` queues it again."));
    }
    Ok(out.reply(stopped, || text + "\n")?.remark(remark))
}

impl WorkerCommand {
    fn run(self, env: &Environment, out: &Output) -> Result<Reply> {
        let reset = match self {
            Self::Template { phase } => {
                let text = run::template(env, phase)?;
                return out.reply(Document::Printed { text: &text }, || plain(&text));
            }
            Self::Reset { worker } => Some(health::reset(env, &worker.unwrap_or_default())?),
            Self::Check { worker } => {
                let workers = run::workers::check(env, worker.as_deref())?;
                return out.reply(Workers { workers: &workers }, || {
                    workers.iter().map(worker_text).collect()
                });
            }
            Self::Status => None,
        };

        let workers = health::status(env)?;
        let reply = out.reply(Workers { workers: &workers }, || match reset {
            Some(reset) => format!("Ended {}.\n", counted(reset.len(), "cooldown")),
            None => workers.iter().map(worker_text).collect(),
        })?;
        if workers.is_empty() {
            let remark = super::output::with_its_hint(&run::workers::none_is_set());
            return Ok(reply.remark(Some(remark)));
        }
        Ok(reply)
    }
}

impl Command {
    pub fn run(self, env: &Environment, out: &Output) -> Result<Reply> {
        let decided = match self {
            Self::Runs {
                run: Some(run),
                step,
                cancel,
                follow,
                ..
            } => {
                let run = control::run_named(env, &run)?;
                if follow {
                    control::follow(env, &run, &|text| out.stream(text))?;
                }
                if cancel {
                    people::cancel(env, &run)?;
                }
                return show_run(env, out, &run, step);
            }
            Self::Runs { prune, limit, .. } => {
                let pruned = match parsed(&prune)? {
                    Some(age) => Some(people::prune(env, age)?),
                    None => None,
                };
                return list_runs(env, out, limit, pruned);
            }
            Self::Stop { id, reason } => return stop(env, out, &id, reason),
            Self::Inbox => return inbox::show(env, out),
            Self::Approve { request, .. } if Request::is_id(&request) => {
                return inbox::decide(
                    env,
                    out,
                    ops::Decide {
                        request,
                        approve: true,
                        reason: None,
                    },
                );
            }
            Self::Deny {
                request, reason, ..
            } if Request::is_id(&request) => {
                return inbox::decide(
                    env,
                    out,
                    ops::Decide {
                        request,
                        approve: false,
                        reason,
                    },
                );
            }
            Self::Trust {
                command,
                folder,
                remove,
            } => return trust(env, out, command, folder, remove),
            Self::Worker(command) => return command.run(env, out),
            Self::Answer {
                request,
                answer,
                seen,
            } => people::answer(env, &request, &answer, seen.as_deref())?,
            Self::Approve {
                request,
                once,
                seen,
            } => people::approve(env, &request, once, seen.as_deref())?,
            Self::Deny {
                request,
                reason,
                seen,
            } => {
                let decided = people::deny(env, &request, reason.as_deref(), seen.as_deref())?;
                return finished(out, after_denial(decided.go_on(env))?);
            }
            Self::Reconcile {
                run, done: true, ..
            } => people::reconcile(env, &run, Reconciliation::Done)?,
            Self::Reconcile {
                run, retry: true, ..
            } => people::reconcile(env, &run, Reconciliation::Retry)?,
            Self::Reconcile { run, .. } => people::reconcile(env, &run, Reconciliation::Fail)?,
        };
        finished(out, decided.go_on(env)?)
    }
}
