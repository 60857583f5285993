//! Going through one checklist: choosing the next task, and ticking it.

use std::path::PathBuf;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::beliefs::{Beliefs, Change};
use super::claim::ensure_in_hand;
use super::job::Options;
use super::language::{Address, Task};
use super::own::Own;
use super::sheet::{Page, Sheet};

use crate::error::Result;
use crate::format::markdown::outline::Splice;
use crate::run::engine::{self, Effect, Environment, Process, Run, locked};
use crate::run::failure::failed_with;
use crate::run::prompts::Templates;
use crate::run::queue::branch;
use crate::run::workers::Profiles;
use crate::workspace::BodyEdit;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flow {
    /// Nothing was open.
    Idle,
    Worked,
    /// An `end:` task has stopped the run.
    End,
}

/// What all checklists of one run share.
pub struct Shared<'a> {
    pub options: &'a Options,
    pub templates: Templates,
    pub beliefs: Beliefs,
    ticked: Mutex<Vec<String>>,
}

#[derive(Clone)]
pub struct Walk<'a> {
    pub shared: &'a Shared<'a>,
    pub sheet: Sheet,
    pub own: &'a Own,
    /// Where workers run.
    pub directory: PathBuf,
    pub top: Option<PathBuf>,
    /// The branch that commits must go to, in the queue.
    pub branch: Option<String>,
    /// The checklists that include this one, outermost first.
    pub includers: Vec<Sheet>,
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
pub struct Chosen {
    pub task: Task,
    pub profiles: Profiles,
}

impl<'a> Shared<'a> {
    pub fn new(run: &Run, options: &'a Options) -> Result<Self> {
        let templates = run.note("templates", || Templates::read(run.env))?;
        Ok(Self { beliefs: Beliefs::resumed(run)?, ..Self::unsaved(options, templates) })
    }

    pub fn unsaved(options: &'a Options, templates: Templates) -> Self {
        Self { options, templates, beliefs: Beliefs::default(), ticked: Mutex::default() }
    }

    pub fn ticked(&self) -> Vec<String> {
        locked(&self.ticked).clone()
    }
}

impl<'a> Walk<'a> {
    pub fn new(env: &Environment, shared: &'a Shared<'a>, sheet: &Sheet, own: &'a Own) -> Self {
        let directory = sheet.ticket().and(env.top.clone()).unwrap_or_else(|| env.directory.clone());
        Self { shared, sheet: sheet.clone(), own, directory, top: env.top.clone(), branch: None, includers: Vec::new() }
    }

    pub fn believe_all(&self, run: &Run) -> Result<()> {
        self.shared.beliefs.believe_all(run, &self.sheet)
    }

    /// Does something that could tick boxes, and then takes those ticks back, however it ended.
    pub fn guarded<T>(&self, run: &Run, act: impl FnOnce() -> Result<T>) -> Result<T> {
        let (outcome, disbelieve) = (act(), || self.shared.beliefs.take_back(run.env, &self.sheet));
        run.ensure_not_diverged()?;
        let restored = if outcome.is_ok() { run.note("disbelief", disbelieve) } else { disbelieve() };
        outcome.and_then(|value| restored.map(|()| value))
    }

    /// Closes or opens the tasks that `pick` gives, with any `more` edits, as one change.
    pub fn set(
        &self,
        run: &Run,
        said: BodyEdit,
        is_closed: bool,
        pick: impl Fn(&Page) -> Result<Vec<usize>>,
        more: impl Fn(&Page) -> Result<Vec<Splice>>,
    ) -> Result<()> {
        self.shared.beliefs.believe(run, || {
            let page = self.sheet.read(run.env)?;
            let picked = Vec::from_iter(pick(&page)?.into_iter().map(|index| page.tasks[index].address.clone()));
            let (closed, opened) = if is_closed { (picked, Vec::new()) } else { (Vec::new(), picked) };
            Ok(Change { sheet: self.sheet.clone(), closed, opened })
        })?;
        let edit = |page: &Page| {
            Ok(pick(page)?.into_iter().flat_map(|index| page.mark(index, is_closed)).chain(more(page)?).collect())
        };
        run.note("mark", || self.sheet.edit(run.env, said, edit))
    }

    pub fn count_as_ticked(&self, run: &Run, task: &Task) {
        run.say(&format!("done: {}", task.text()));
        locked(&self.shared.ticked).push(task.text().to_owned());
    }

    pub fn reset(&self, run: &Run) -> Result<()> {
        let said = BodyEdit { event: "unticked", about: "to be done again", entry: None };
        let ticked = |page: &Page| {
            Ok((0..page.tasks.len()).filter(|index| page.tasks[*index].noted("waived").is_empty()).collect())
        };
        self.set(run, said, false, ticked, |_| Ok(Vec::new()))
    }

    pub fn choose(&self, run: &Run, scope: &Scope) -> Result<Option<Chosen>> {
        if !scope.is_parallel {
            self.believe_all(run)?;
        }
        run.note("task", || {
            engine::ensure_not_stopped()?;
            let page = self.sheet.read(run.env)?;
            page.ticket.iter().try_for_each(|ticket| ensure_in_hand(run.env, ticket))?;
            let range = match &scope.within {
                Some(Within::Children(address)) => {
                    page.expect(address).map(|index| index + 1..page.tasks[index].end)?
                }
                Some(Within::TaskAndChildren(address)) => {
                    page.expect(address).map(|index| index..page.tasks[index].end)?
                }
                Some(Within::Tasks) | None => 0..page.tasks.len(),
            };
            let next = page.next(range).map(|index| page.tasks[index].clone());
            let next = next.filter(|task| !(task.is_criterion() && matches!(scope.within, Some(Within::Tasks))));
            Ok(next.map(|task| Chosen { task, profiles: page.profiles }))
        })
    }

    /// Commits whatever has changed, if that is asked for.
    pub fn commit(&self, run: &Run, subject: &str) -> Result<()> {
        const SCRIPT: &str =
            r#"git add --all && { git diff --cached --quiet || git commit --quiet --message "$MESSAGE"; }"#;
        let Some(top) = self.top.as_ref().filter(|_| self.shared.options.commits) else { return Ok(()) };
        self.branch.iter().try_for_each(|name| run.note("on-branch", || branch::ensure_checked_out(top, name)))?;
        let ticket =
            self.includers.iter().chain([&self.sheet]).find_map(Sheet::ticket).map(|id| format!("\n\nTicket: {id}"));
        let message = crate::format::markdown::text::clipped(&crate::format::markdown::text::one_line(subject), 72)
            + &ticket.unwrap_or_default();
        let process =
            Process { variables: vec![("MESSAGE".to_owned(), message.clone())], ..Process::shell(SCRIPT, top) };
        let effect = Effect { phase: "commit", what: "git commit", input: &message, is_repeatable: true };
        // The pre-commit hook records a worker's edits in this worktree's own folder.
        let outcome = self.guarded(run, || run.step(effect, |dispatch| process.run(dispatch)))?;
        let message = format!("git commit {}. The work is ticked, but not committed.", outcome.ending());
        if outcome.passed() { Ok(()) } else { Err(failed_with(message, &outcome)) }
    }
}
