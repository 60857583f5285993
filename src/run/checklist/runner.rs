//! Going through one checklist: choosing the next task, and ticking it.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::claim::ensure_still_ours;
use super::job::Options;
use super::language::{Address, Task};
use super::own_commands::OwnCommands;
use super::snapshot::Snapshot;
use super::source::Checklist;
use super::ticks::{TickChange, TrustedTicks};
use crate::format::Id;
use crate::format::markdown::text;
use crate::run::engine::{Outcome, Session};
use crate::run::worktrees;

use crate::error::Result;
use crate::format::markdown::outline::Splice;
use crate::run::engine::{Effect, Environment, Process, Run, locked};
use crate::run::failure::failed_with;
use crate::run::prompts::Templates;
use crate::run::queue::branch;
use crate::run::workers::Profiles;
use crate::workspace::BodyEdit;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// Nothing was open.
    Idle,
    Worked,
    /// An `end:` task has stopped the run.
    End,
}

/// What all checklists of one run share.
pub struct SharedState<'a> {
    pub options: &'a Options,
    pub templates: Templates,
    pub ticks: TrustedTicks,
    ticked: Mutex<Vec<String>>,
    /// The checklists of whose work a verifier has agreed to some.
    verified: Mutex<HashSet<Checklist>>,
    /// The session in which each was last worked on, which a repair continues.
    sessions: Mutex<HashMap<Checklist, Option<Session>>>,
}

#[derive(Clone)]
pub struct ChecklistRunner<'a> {
    pub shared: &'a SharedState<'a>,
    pub checklist: Checklist,
    pub own: &'a OwnCommands,
    /// Where workers run.
    pub directory: PathBuf,
    pub top: Option<PathBuf>,
    /// The branch that commits must go to, in the queue.
    pub branch: Option<String>,
    /// The checklists that include this one, outermost first.
    pub includers: Vec<Checklist>,
}

/// The part of a checklist that is being worked on.
#[derive(Clone, Default)]
pub struct Scope {
    pub within: Option<Within>,
    /// Of the innermost `for:`.
    pub item: Option<String>,
    /// Whether other branches are at work on the same files.
    pub is_parallel: bool,
}

#[derive(Clone)]
pub enum Within {
    Children(Address),
    TaskAndChildren(Address),
    /// A ticket's tasks, without its criteria.
    Tasks,
}

#[derive(Serialize, Deserialize)]
pub struct ChosenTask {
    pub task: Task,
    pub profiles: Profiles,
}

impl<'a> SharedState<'a> {
    pub fn new(run: &Run, options: &'a Options) -> Result<Self> {
        let templates = run.note("templates", || Templates::read(run.env))?;
        Ok(Self {
            ticks: TrustedTicks::resumed(run)?,
            ..Self::unsaved(options, templates)
        })
    }

    pub fn unsaved(options: &'a Options, templates: Templates) -> Self {
        Self {
            options,
            templates,
            ticks: TrustedTicks::default(),
            ticked: Mutex::default(),
            verified: Mutex::default(),
            sessions: Mutex::default(),
        }
    }

    pub fn ticked(&self) -> Vec<String> {
        locked(&self.ticked).clone()
    }
}

impl<'a> ChecklistRunner<'a> {
    pub fn new(
        env: &Environment,
        shared: &'a SharedState<'a>,
        checklist: &Checklist,
        own: &'a OwnCommands,
    ) -> Self {
        let directory = checklist
            .ticket()
            .and(env.top.clone())
            .unwrap_or_else(|| env.directory.clone());
        Self {
            shared,
            checklist: checklist.clone(),
            own,
            directory,
            top: env.top.clone(),
            branch: None,
            includers: Vec::new(),
        }
    }

    pub fn trust_current_ticks(&self, run: &Run) -> Result<()> {
        self.shared.ticks.trust_current_ticks(run, &self.checklist)
    }

    /// Does something that could tick boxes, and then takes those ticks back, however it ended.
    pub fn guarding_ticks<T>(&self, run: &Run, act: impl FnOnce() -> Result<T>) -> Result<T> {
        let outcome = act();
        run.ensure_not_diverged()?;

        if outcome.is_ok() {
            run.note("disbelief", || self.revert_untrusted_ticks(run.env))?;
        } else {
            // The error that stopped the work is the one to tell.
            let _ = self.revert_untrusted_ticks(run.env);
        }
        outcome
    }

    pub fn revert_untrusted_ticks(&self, env: &Environment) -> Result<()> {
        self.shared.ticks.revert_untrusted(env, &self.checklist)
    }

    /// Closes or opens the tasks that `pick` gives, with any `more` edits, as one change.
    pub fn set_marks(
        &self,
        run: &Run,
        edit_note: BodyEdit,
        is_closed: bool,
        pick: impl Fn(&Snapshot) -> Result<Vec<usize>>,
        more: impl Fn(&Snapshot) -> Result<Vec<Splice>>,
    ) -> Result<()> {
        self.shared.ticks.record(run, || {
            let snapshot = self.checklist.read(run.env)?;
            let picked = pick(&snapshot)?
                .into_iter()
                .map(|index| snapshot.tasks[index].address.clone())
                .collect();
            let checklist = self.checklist.clone();
            if is_closed {
                Ok(TickChange {
                    checklist,
                    closed: picked,
                    opened: Vec::new(),
                })
            } else {
                Ok(TickChange {
                    checklist,
                    closed: Vec::new(),
                    opened: picked,
                })
            }
        })?;

        let edit = |snapshot: &Snapshot| {
            let mut splices = snapshot.mark_all(&pick(snapshot)?, is_closed);
            splices.extend(more(snapshot)?);
            Ok(splices)
        };
        let edit_note = BodyEdit {
            is_agents_word: self.shared.options.has_agents_workers,
            ..edit_note
        };
        run.note("mark", || self.checklist.edit(run.env, edit_note, edit))
    }

    pub fn report_ticked(&self, run: &Run, task: &Task) {
        run.say(&format!("done: {}", task.text()));
        locked(&self.shared.ticked).push(task.text().to_owned());
    }

    /// The ticket that the work is for, even through an `include:`.
    pub fn ticket(&self) -> Option<Id> {
        self.includers
            .iter()
            .chain([&self.checklist])
            .find_map(Checklist::ticket)
    }

    pub fn session(&self) -> Option<Session> {
        locked(&self.shared.sessions).get(&self.checklist)?.clone()
    }

    pub fn keep_session(&self, outcome: &Outcome) {
        let session = outcome
            .agent
            .as_ref()
            .and_then(|report| report.session.clone());
        locked(&self.shared.sessions).insert(self.checklist.clone(), session);
    }

    pub fn note_verified(&self) {
        locked(&self.shared.verified).insert(self.checklist.clone());
    }

    pub fn is_verified(&self) -> bool {
        !self.shared.options.has_agents_workers
            && locked(&self.shared.verified).contains(&self.checklist)
    }

    pub fn reset(&self, run: &Run) -> Result<()> {
        let edit_note = BodyEdit {
            event: "unticked",
            about: "to be done again",
            ..BodyEdit::default()
        };
        let ticked = |snapshot: &Snapshot| {
            Ok((0..snapshot.tasks.len())
                .filter(|index| snapshot.tasks[*index].note_values("waived").is_empty())
                .collect())
        };
        self.set_marks(run, edit_note, false, ticked, |_| Ok(Vec::new()))
    }

    fn next_task(&self, env: &Environment, scope: &Scope) -> Result<Option<ChosenTask>> {
        env.ensure_not_stopped()?;
        let snapshot = self.checklist.read(env)?;
        if let Some(ticket) = &snapshot.ticket {
            ensure_still_ours(env, ticket)?;
        }

        let range = match &scope.within {
            Some(Within::Children(address)) => snapshot.under(address)?,
            Some(Within::TaskAndChildren(address)) => {
                let index = snapshot.expect(address)?;
                index..snapshot.tasks[index].end
            }
            Some(Within::Tasks) | None => 0..snapshot.tasks.len(),
        };
        let Some(index) = snapshot.next(range) else {
            return Ok(None);
        };

        let task = snapshot.tasks[index].clone();
        if task.is_criterion() && matches!(scope.within, Some(Within::Tasks)) {
            return Ok(None);
        }
        Ok(Some(ChosenTask {
            task,
            profiles: snapshot.profiles,
        }))
    }

    pub fn choose(&self, run: &Run, scope: &Scope) -> Result<Option<ChosenTask>> {
        if !scope.is_parallel {
            self.trust_current_ticks(run)?;
        }
        run.note("task", || self.next_task(run.env, scope))
    }

    /// Commits whatever has changed, if that is asked for.
    pub fn commit(&self, run: &Run, subject: &str) -> Result<()> {
        const SCRIPT: &str = r#"git add --all && { git diff --cached --quiet || git commit --quiet --message "$MESSAGE"; }"#;
        let Some(top) = &self.top else { return Ok(()) };
        if !self.shared.options.commits {
            return Ok(());
        }
        if let Some(name) = &self.branch {
            run.note("on-branch", || {
                branch::ensure_checked_out(top, name)?;
                worktrees::ensure_submodules_are_clean(top)?;
                worktrees::withdraw_exposed_copies(run.env, top)
            })?;
        }

        let mut message = text::clipped(&text::one_line(subject), 72);
        if let Some(id) = self.ticket() {
            message.push_str(&format!("\n\nTicket: {id}"));
        }
        let variables = vec![("MESSAGE".to_owned(), message.clone())];
        let process = Process {
            variables,
            timeout: self.shared.options.timeout.or(run.env.setting("timeout")?),
            ..Process::shell(SCRIPT, top)
        };
        let effect = Effect {
            phase: "commit",
            what: "git commit",
            input: &message,
            is_repeatable: true,
        };

        // The pre-commit hook records a worker's edits in this worktree's own folder.
        let outcome =
            self.guarding_ticks(run, || run.step(effect, |dispatch| process.run(dispatch)))?;
        if !outcome.passed() {
            let message = format!(
                "git commit {}. The work is ticked, but not committed.",
                outcome.ending()
            );
            return Err(failed_with(message, &outcome));
        }
        Ok(())
    }
}
