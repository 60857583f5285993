//! A run of checklists from start to end: each in turn, once or round after round.

use super::job::{ChecklistJob, job_title};
use super::own_commands::OwnCommands;
use super::runner::{ChecklistRunner, Progress, Scope, SharedState};
use super::source::Checklist;
use super::ticket;
use super::ticks::TrustedTicks;
use crate::error::{Code, Error, Result, RunHint};
use crate::format::markdown::text::counted;
use crate::format::{Id, Span, Status, Time};
use crate::git::git_in;
use crate::run::engine::{self, Environment, Run, SavedState};
use crate::run::program::{Finished, Program};

impl Program for ChecklistJob {
    fn title(&self, env: &Environment) -> String {
        job_title("run", &self.checklists, env)
    }

    fn subjects(&self) -> Vec<String> {
        self.checklists.iter().map(Checklist::subject).collect()
    }

    fn run(&self, run: &Run) -> Result<Finished> {
        let own: Vec<OwnCommands> = run.note("own", || {
            self.checklists
                .iter()
                .map(|checklist| OwnCommands::read(run.env, checklist, &self.options))
                .collect()
        })?;
        if self.options.commits && !self.is_queued {
            run.note("clean", || self.ensure_clean(run.env))?;
        }
        self.run_with(run, &own)
    }
}

/// The worker on one file could tick boxes in the run's other files.
fn guarding_other_files<T>(
    run: &Run,
    runners: &[ChecklistRunner],
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let mut files = Vec::new();
    if runners.len() > 1 {
        files.extend(
            runners
                .iter()
                .filter(|runner| runner.checklist.ticket().is_none()),
        );
    }
    for runner in &files {
        runner.trust_current_ticks(run)?;
    }

    let revert = || {
        files
            .iter()
            .try_for_each(|runner| runner.revert_untrusted_ticks(run.env))
    };
    match work() {
        Ok(value) => {
            run.note("others", revert)?;
            Ok(value)
        }
        Err(error) => {
            run.ensure_not_diverged()?;
            revert()?;
            Err(error)
        }
    }
}

impl ChecklistJob {
    /// Tidies up after a run that a person has cancelled.
    pub fn abandon(&self, env: &Environment, saved: &SavedState) -> Result<()> {
        TrustedTicks::revert_abandoned(env, saved)?;
        if self.is_queued {
            for id in self.checklists.iter().filter_map(Checklist::ticket) {
                ticket::give_up(env, id, None)?;
            }
        }
        Ok(())
    }

    /// A commit takes everything, so nothing of the user's may be lying about. The checklists
    /// themselves may be.
    fn ensure_clean(&self, env: &Environment) -> Result<()> {
        let top = env.worktree()?;
        let mut exclusions = Vec::new();
        for checklist in &self.checklists {
            if let Checklist::File(path) = checklist
                && let Ok(inside) = path.strip_prefix(top)
            {
                exclusions.push(format!(":(exclude,literal){}", inside.display()));
            }
        }

        let status = git_in(
            top,
            ["status", "--porcelain", "--untracked-files=all", "--", "."],
        );
        let changes = status.args(exclusions).text()?;
        if changes.is_empty() {
            return Ok(());
        }

        let message = "--commit would take in changes that are not the run's.";
        let hint = "Commit or stash them first, or leave out --commit.";
        let lines: Vec<_> = changes.lines().collect();
        Err(Error::new(Code::InvalidOption, message, hint).with("why", lines))
    }

    pub fn run_with(&self, run: &Run, own: &[OwnCommands]) -> Result<Finished> {
        let shared = SharedState::new(run, &self.options)?;
        let began = run.note("began", || Ok(Time::now()))?;
        let mut runners = Vec::new();
        for (checklist, own) in self.checklists.iter().zip(own) {
            runners.push(ChecklistRunner::new(run.env, &shared, checklist, own));
        }

        if let Err(error) = self.rounds(run, &runners, began) {
            if matches!(error.code, Code::ApprovalRequired | Code::InputRequired) {
                TrustedTicks::note_parked(run)?;
            }
            return Err(error);
        }

        let tasks = shared.ticked();
        let left = run.note("left", || self.left(run.env))?;
        let unfinished = run.note("unfinished", || self.tickets_left_to_finish(run.env))?;
        Ok(Finished {
            summary: format!("Ticked {}. {left}", counted(tasks.len(), "task")),
            tasks,
            next_steps: unfinished
                .iter()
                .map(|id| RunHint::RunToFinish {
                    ticket: id.to_string(),
                })
                .collect(),
            ..Finished::default()
        })
    }

    fn rounds(&self, run: &Run, runners: &[ChecklistRunner], began: Time) -> Result<()> {
        let mut failure = None;
        for round in 1.. {
            match guarding_other_files(run, runners, || self.round(run, runners, round)) {
                Ok(Progress::End) => break,
                Err(error) if self.keeps_going && error.code == Code::TaskFailed => {
                    run.say(&error.message);
                    failure = Some(error);
                }
                Ok(_) => {}
                Err(error) => return Err(error),
            }
            let has_time = || {
                Ok(self
                    .time_limit
                    .is_none_or(|limit| Time::now().since(began) < limit))
            };
            if round == self.rounds.unwrap_or(1) || !run.note("time", has_time)? {
                break;
            }
            run.note("pause", || {
                engine::pause(self.pause.map(Span::duration).unwrap_or_default())
            })?;
        }
        failure.map_or(Ok(()), Err)
    }

    fn round(&self, run: &Run, runners: &[ChecklistRunner], round: usize) -> Result<Progress> {
        if self.rounds.is_some() {
            run.say(&format!("round {round}"));
        }

        let redo = self.redo || round > 1;
        let mut progress = Progress::Idle;
        for runner in runners {
            progress = match runner.checklist {
                Checklist::Ticket(id) => ticket::work(run, runner, id, self, redo)?,
                Checklist::File(_) => {
                    if runners.len() > 1 {
                        // Reverts what the workers on earlier files have ticked here.
                        runner.guarding_ticks(run, || Ok(()))?;
                    }
                    if redo {
                        runner.reset(run)?;
                    }
                    runner.run_tasks(run, &Scope::default(), self.all)?
                }
            };
            if progress == Progress::End || (progress == Progress::Worked && !self.all) {
                break;
            }
        }

        if self.reset_after {
            for runner in runners
                .iter()
                .filter(|runner| runner.checklist.ticket().is_none())
            {
                runner.reset(run)?;
            }
        }
        Ok(progress)
    }

    /// How many tasks are open, and how each ticket stands.
    fn left(&self, env: &Environment) -> Result<String> {
        let mut open = 0;
        let mut tickets = String::new();
        for checklist in &self.checklists {
            let snapshot = checklist.read(env)?;
            open += snapshot.tasks.iter().filter(|task| !task.is_closed).count();
            if let Some(ticket) = &snapshot.ticket {
                let standing = if ticket.is_submitted() {
                    "submitted"
                } else {
                    ticket.standing()
                };
                tickets.push_str(&format!(" {} is {standing}.", ticket.id));
            }
        }
        Ok(if open == 0 {
            format!("None is open.{tickets}")
        } else {
            format!("{open} still open.{tickets}")
        })
    }

    /// A run of one task stops short of finishing its ticket, even after the last.
    fn tickets_left_to_finish(&self, env: &Environment) -> Result<Vec<Id>> {
        let mut ids = Vec::new();
        if self.all {
            return Ok(ids);
        }
        for checklist in &self.checklists {
            let snapshot = checklist.read(env)?;
            if let Some(ticket) = &snapshot.ticket
                && ticket.status == Status::InProgress
                && snapshot.tasks.iter().all(|task| task.is_closed)
            {
                ids.push(ticket.id);
            }
        }
        Ok(ids)
    }
}
