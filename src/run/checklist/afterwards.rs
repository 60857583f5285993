//! Coming back to work that is done: undoing a task, verifying it again, and talking it over.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::language::{Task, TaskKind};
use super::sheet::{Page, Sheet};
use super::turn::Turn;
use super::walk::{Chosen, Own, Scope, Shared, Walk};
use super::{Options, titled};
use crate::context::DEFAULT_BUDGET;
use crate::error::{Code, Error, Result, RunHint};
use crate::format::markdown::text::{clipped, counted};
use crate::format::{Id, Status};
use crate::run::engine::substitution::in_text;
use crate::run::engine::{Environment, Run, RunStore};
use crate::run::prompts::{self, Phase, Templates};
use crate::run::proof::Prover;
use crate::run::workers::{Call, Choice};
use crate::run::{Finished, Program, failed, failed_with};
use crate::workspace::{BodyEdit, Selection, Workspace};

/// The ticked tasks that had an effect of their own.
fn carried_out(page: Page) -> Vec<Chosen> {
    let has_effect =
        |task: &Task| matches!(task.kind, TaskKind::Work | TaskKind::Quick | TaskKind::Cli | TaskKind::Verify);
    let mut tasks: Vec<_> =
        page.tasks.into_iter().filter(|task| task.is_closed && has_effect(task) && task.skips().0.is_empty()).collect();
    tasks.sort_by_key(|task| (task.end, std::cmp::Reverse(task.line)));
    tasks.into_iter().map(|task| Chosen { task, profiles: page.profiles.clone() }).collect()
}

/// Calls `work` with a turn for each of the tasks that `pick` gives.
fn with_turns(
    run: &Run,
    shared: &Shared,
    sheet: &Sheet,
    pick: impl FnOnce(Vec<Chosen>) -> Result<Vec<Chosen>>,
    mut work: impl FnMut(&Turn) -> Result<()>,
) -> Result<()> {
    let (own, picked) = run.note("picked", || {
        Ok((Own::read(run.env, sheet, shared.options)?, pick(carried_out(sheet.read(run.env)?))?))
    })?;
    let walk = Walk::new(run.env, shared, sheet, &own);
    walk.believe_all(run)?;
    picked.into_iter().try_for_each(|chosen| work(&Turn::new(run, &walk, &Scope::default(), chosen)))
}

impl Turn<'_> {
    fn untick(&self, event: &str) -> Result<()> {
        let said = BodyEdit { event, about: self.task.text(), entry: None };
        self.walk.set(self.run, said, false, |page| Ok(vec![page.expect(&self.task.address)?]), |_| Ok(Vec::new()))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Undo {
    pub sheet: Sheet,
    /// Without it, the task that was done last.
    pub line: Option<usize>,
    pub options: Options,
}

impl Program for Undo {
    fn title(&self, env: &Environment) -> String {
        format!("undo a task of {}", self.sheet.name(env))
    }

    fn subjects(&self) -> Vec<String> {
        vec![self.sheet.subject()]
    }

    fn run(&self, run: &Run) -> Result<Finished> {
        let pick = |done: Vec<Chosen>| {
            let is_meant = |task: &Task| self.line.map_or(task.kind != TaskKind::Verify, |line| line == task.line);
            let none = Error::new(Code::NotFound, "There is no such task to undo.", RunHint::ListTaskLines);
            done.into_iter().rfind(|chosen| is_meant(&chosen.task)).map(|chosen| vec![chosen]).ok_or(none)
        };
        let mut tasks = Vec::new();
        with_turns(run, &Shared::new(run, &self.options)?, &self.sheet, pick, |turn| {
            turn.call_to_succeed(Phase::Undo, &[])?;
            let claim = format!("The effects of this task have been reversed: {}", turn.task.body);
            let failure = (!self.options.no_verify).then(|| turn.verify(Some(&claim))).transpose()?.flatten();
            failure.map_or(Ok(()), |failure| Err(failed(format!("{}: It is not undone: {failure}", turn.place()))))?;
            tasks.push(turn.task.text().to_owned());
            turn.untick("task undone")
        })?;
        Ok(Finished { summary: format!("Undid '{}'.", tasks.concat()), tasks, ..Finished::default() })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reverify {
    /// With none, every finished ticket.
    pub sheets: Vec<Sheet>,
    pub options: Options,
}

impl Reverify {
    /// Each command that has passed, with the tickets that rely on it.
    fn commands(&self, workspace: &Workspace) -> Result<BTreeMap<String, Vec<Id>>> {
        let mut ids = Vec::from_iter(self.sheets.iter().filter_map(Sheet::ticket));
        if self.sheets.is_empty() {
            ids.extend(
                workspace
                    .list(&Selection { status: Some(Status::Done), ..Selection::default() })?
                    .iter()
                    .map(|it| it.id),
            );
        }
        let mut commands: BTreeMap<String, Vec<Id>> = BTreeMap::new();
        for ticket in
            workspace.entities(&ids)?.iter().filter_map(|entity| entity.ticket()).filter(|it| it.resolution.is_none())
        {
            let passed = Vec::from_iter(
                ticket.executable_criteria().filter(|(_, it)| it.done).filter_map(|(_, it)| it.command.clone()),
            );
            // Its commands would fail here for want of its code, and not because that broke.
            match (!passed.is_empty())
                .then(|| workspace.code_of(ticket))
                .transpose()?
                .and_then(|(_, unmerged)| unmerged)
            {
                Some(why) => workspace.warn(Error::new(
                    Code::Notice,
                    format!("{why} It was left out."),
                    "Reverify it where its code is.",
                )),
                None => passed.into_iter().for_each(|command| commands.entry(command).or_default().push(ticket.id)),
            }
        }
        Ok(commands)
    }
}

impl Program for Reverify {
    fn title(&self, env: &Environment) -> String {
        titled("reverify", &self.sheets, env)
    }

    fn subjects(&self) -> Vec<String> {
        self.sheets.iter().map(Sheet::subject).chain(self.sheets.is_empty().then(|| "reverify".to_owned())).collect()
    }

    fn run(&self, run: &Run) -> Result<Finished> {
        let (env, mut count, mut broken) = (run.env, 0, Vec::new());
        if self.sheets.is_empty() || self.sheets.iter().any(|sheet| sheet.ticket().is_some()) {
            let prover = Prover::new(run, env.worktree()?, self.options.timeout);
            for (command, tickets) in run.note("commands", || env.workspace(|workspace| self.commands(workspace)))? {
                let Some(outcome) = prover.prove(&tickets, &command, false)? else { continue };
                count += tickets.len();
                broken.extend(
                    tickets
                        .iter()
                        .filter(|_| !outcome.passed())
                        .map(|id| format!("{id}: `{command}` {}", outcome.ending())),
                );
            }
        }
        let shared = Shared::new(run, &self.options)?;
        for sheet in self.sheets.iter().filter(|sheet| sheet.ticket().is_none()) {
            with_turns(run, &shared, sheet, Ok, |turn| {
                count += 1;
                let unknown = |why| failed(format!("{}: Nothing was unticked, since {why}", turn.place()));
                let Err(failure) = turn.ask_verifier(None)?.map_err(unknown)? else { return Ok(()) };
                broken.push(format!("{}: {}: {failure}", turn.place(), turn.task.text()));
                turn.untick("no longer verified")
            })?;
        }
        match broken.len() {
            0 => Ok(Finished::saying(format!("Made {} again, and nothing broke.", counted(count, "check")))),
            failures => Err(failed(format!("{failures} of {} failed, and are open again.", counted(count, "check")))
                .with("why", broken)),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Discuss {
    pub sheet: Option<Sheet>,
    pub options: Options,
}

impl Discuss {
    /// How the last run ended, if it failed: that of the sheet, or with none that of anything.
    fn last_failure(&self, env: &Environment) -> Option<String> {
        let (run_store, subjects) = (RunStore::at(env), self.subjects());
        let records = run_store.ids().into_iter().rev().filter_map(|id| run_store.find_or_warn(&id));
        let mut ended = records.filter(|it| it.header.job["kind"] != "discuss" && it.header.ending.is_some());
        let header = ended.find(|it| subjects.iter().all(|subject| it.header.subjects.contains(subject)))?.header;
        let error = header.ending?.outcome.err()?;
        let values = BTreeMap::from([("run", header.id), ("title", header.title), ("error", error.to_string())]);
        Some(in_text(prompts::LAST_FAILURE, |name| values.get(name).cloned()))
    }
}

impl Program for Discuss {
    fn title(&self, env: &Environment) -> String {
        titled("discuss", self.sheet.as_slice(), env)
    }

    fn subjects(&self) -> Vec<String> {
        self.sheet.iter().map(Sheet::subject).collect()
    }

    fn run(&self, run: &Run) -> Result<Finished> {
        let env = run.env;
        let (prompt, profiles, own) = run.note("prompt", || {
            let page = self.sheet.as_ref().map(|sheet| sheet.read(env)).transpose()?;
            let source = match self.sheet.as_ref().and_then(Sheet::ticket) {
                Some(id) => env.workspace(|workspace| workspace.context(&id.to_string(), DEFAULT_BUDGET))?.markdown,
                None => page.as_ref().map(|page| clipped(&page.source, 32 << 10)).unwrap_or_default(),
            };
            let file = self.sheet.as_ref().map_or("this project".to_owned(), |sheet| sheet.name(env));
            let failure = prompts::titled("The last run", &self.last_failure(env).unwrap_or_default());
            let values = BTreeMap::from([("file", file), ("source", source), ("failure", failure)]);
            let own = self.sheet.as_ref().map(|sheet| Own::read(env, sheet, &self.options)).transpose()?;
            let prompt = in_text(&Templates::read(env)?.of(Phase::Discuss, ""), |name| values.get(name).cloned());
            Ok((prompt, page.map(|page| page.profiles).unwrap_or_default(), own.unwrap_or_default()))
        })?;
        let choice =
            Choice { phase: Phase::Discuss, wishes: &self.options.workers, profile: None, document: &profiles };
        let outcome = Call { is_own: &|line| own.has(line), ..Call::plain(env, choice, &prompt) }.make(run)?;
        let error = failed_with(format!("The worker {}.", outcome.ending()), &outcome);
        if outcome.passed() { Ok(Finished::saying("The conversation is over.")) } else { Err(error) }
    }
}
