//! A run of checklists from start to end: each in turn, once or round after round.

use super::beliefs::Beliefs;
use super::job::{Checklist, titled};
use super::own::Own;
use super::sheet::Sheet;
use super::ticket;
use super::walk::{Flow, Scope, Shared, Walk};
use crate::error::{Code, Error, Result, RunHint};
use crate::format::markdown::text::counted;
use crate::format::{Id, Span, Status, Time};
use crate::git::git_in;
use crate::run::engine::{self, Environment, Run, SavedState};
use crate::run::program::{Finished, Program};
use crate::workspace::Move;

impl Program for Checklist {
    fn title(&self, env: &Environment) -> String {
        titled("run", &self.sheets, env)
    }

    fn subjects(&self) -> Vec<String> {
        self.sheets.iter().map(Sheet::subject).collect()
    }

    fn run(&self, run: &Run) -> Result<Finished> {
        let own = run.note("own", || {
            self.sheets.iter().map(|sheet| Own::read(run.env, sheet, &self.options)).collect::<Result<Vec<_>>>()
        })?;
        if self.options.commits && !self.is_queued {
            run.note("clean", || self.ensure_clean(run.env))?;
        }
        self.run_with(run, &own)
    }
}

/// The worker on one file could tick boxes in the run's other files.
fn watching_files<T>(run: &Run, walks: &[Walk], work: impl FnOnce() -> Result<T>) -> Result<T> {
    let files = Vec::from_iter(walks.iter().filter(|walk| walks.len() > 1 && walk.sheet.ticket().is_none()));
    files.iter().try_for_each(|walk| walk.believe_all(run))?;
    let take_back = || files.iter().try_for_each(|walk| walk.shared.beliefs.take_back(run.env, &walk.sheet));
    match work() {
        Ok(value) => run.note("others", take_back).map(|()| value),
        Err(error) => run.ensure_not_diverged().and_then(|()| take_back()).and(Err(error)),
    }
}

impl Checklist {
    /// Tidies up after a run that a person has cancelled.
    pub fn abandon(&self, env: &Environment, saved: &SavedState) -> Result<()> {
        Beliefs::take_back_abandoned(env, saved)?;
        let mut claimed = self.sheets.iter().filter_map(Sheet::ticket).filter(|_| self.is_queued);
        claimed.try_for_each(|id| env.workspace(|it| it.release(&id.to_string(), Move::default()).map(drop)))
    }

    /// A commit takes everything, so nothing of the user's may be lying about. The checklists themselves may be.
    fn ensure_clean(&self, env: &Environment) -> Result<()> {
        let top = env.worktree()?;
        let files = self
            .sheets
            .iter()
            .filter_map(|sheet| if let Sheet::File(path) = sheet { path.strip_prefix(top).ok() } else { None });
        let others = files.map(|path| format!(":(exclude,literal){}", path.display()));
        let changes = git_in(top, ["status", "--porcelain", "--untracked-files=all", "--", "."]).args(others).text()?;
        let message = "--commit would take in changes that are not the run's.";
        let dirty = Error::new(Code::InvalidOption, message, "Commit or stash them first, or leave out --commit.");
        if changes.is_empty() { Ok(()) } else { Err(dirty.with("why", Vec::from_iter(changes.lines()))) }
    }

    pub fn run_with(&self, run: &Run, own: &[Own]) -> Result<Finished> {
        let (shared, began) = (Shared::new(run, &self.options)?, run.note("began", || Ok(Time::now()))?);
        let walks: Vec<_> =
            self.sheets.iter().zip(own).map(|(sheet, own)| Walk::new(run.env, &shared, sheet, own)).collect();
        let outcome = self.rounds(run, &walks, began);
        if outcome.as_ref().is_err_and(|error| matches!(error.code, Code::ApprovalRequired | Code::InputRequired)) {
            Beliefs::note_parked(run)?;
        }
        outcome?;
        let (tasks, left) = (shared.ticked(), run.note("left", || self.left(run.env))?);
        let unfinished = run.note("unfinished", || self.tickets_left_to_finish(run.env))?;
        Ok(Finished {
            summary: format!("Ticked {}. {left}", counted(tasks.len(), "task")),
            tasks,
            next_steps: unfinished.iter().map(|id| RunHint::RunToFinish { ticket: id.to_string() }).collect(),
            ..Finished::default()
        })
    }

    fn rounds(&self, run: &Run, walks: &[Walk], began: Time) -> Result<()> {
        let mut failure = None;
        for round in 1.. {
            match watching_files(run, walks, || self.round(run, walks, round)) {
                Ok(Flow::End) => break,
                Err(error) if self.keeps_going && error.code == Code::TaskFailed => {
                    run.say(&error.message);
                    failure = Some(error);
                }
                other => _ = other?,
            }
            let has_time = || Ok(self.time_limit.is_none_or(|limit| Time::now().since(began) < limit));
            if round == self.rounds.unwrap_or(1) || !run.note("time", has_time)? {
                break;
            }
            run.note("pause", || engine::pause(self.pause.map(Span::duration).unwrap_or_default()))?;
        }
        failure.map_or(Ok(()), Err)
    }

    fn round(&self, run: &Run, walks: &[Walk], round: usize) -> Result<Flow> {
        if self.rounds.is_some() {
            run.say(&format!("round {round}"));
        }
        let mut flow = Flow::Idle;
        for walk in walks {
            let redo = self.redo || round > 1;
            flow = match walk.sheet {
                Sheet::Ticket(id) => ticket::work(run, walk, id, self, redo)?,
                Sheet::File(_) => {
                    (walks.len() > 1).then(|| walk.guarded(run, || Ok(()))).transpose()?;
                    redo.then(|| walk.reset(run)).transpose()?;
                    walk.through(run, &Scope::default(), self.all)?
                }
            };
            if flow == Flow::End || (flow == Flow::Worked && !self.all) {
                break;
            }
        }
        walks
            .iter()
            .filter(|walk| self.reset_after && walk.sheet.ticket().is_none())
            .try_for_each(|walk| walk.reset(run))?;
        Ok(flow)
    }

    /// How many tasks are open, and how each ticket stands.
    fn left(&self, env: &Environment) -> Result<String> {
        let mut open = 0;
        let mut tickets = String::new();
        for sheet in &self.sheets {
            let page = sheet.read(env)?;
            open += page.tasks.iter().filter(|task| !task.is_closed).count();
            if let Some(ticket) = &page.ticket {
                tickets.push_str(&format!(" {} is {}.", ticket.id, ticket.standing()));
            }
        }
        Ok(if open == 0 { format!("None is open.{tickets}") } else { format!("{open} still open.{tickets}") })
    }

    /// A run of one task stops short of finishing its ticket, even after the last.
    fn tickets_left_to_finish(&self, env: &Environment) -> Result<Vec<Id>> {
        let mut ids = Vec::new();
        if self.all {
            return Ok(ids);
        }
        for sheet in &self.sheets {
            let page = sheet.read(env)?;
            if let Some(ticket) = &page.ticket
                && ticket.status == Status::InProgress
                && page.tasks.iter().all(|task| task.is_closed)
            {
                ids.push(ticket.id);
            }
        }
        Ok(ids)
    }
}
