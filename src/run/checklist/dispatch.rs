//! What each kind of task does.

use super::language::TaskKind;
use super::runner::{ChecklistRunner, Progress, Scope};
use super::source::Snapshot;
use super::task_runner::TaskRunner;
use crate::error::{Code, Error, Hint, Result, RunHint};
use crate::format::markdown::code_span;
use crate::format::xmd;
use crate::run::engine::substitution::in_text;
use crate::run::engine::{Question, Run};
use crate::run::failure::failed_with;
use crate::run::prompts::{Phase, replies};
use crate::run::workflow::Workflow;
use crate::workspace::BodyEdit;

impl ChecklistRunner<'_> {
    /// Works on the next task, or on `all`. The first failure stops it.
    pub fn run_tasks(&self, run: &Run, scope: &Scope, all: bool) -> Result<Progress> {
        let mut progress = Progress::Idle;
        while progress == Progress::Idle || (progress == Progress::Worked && all) {
            let Some(chosen) = self.choose(run, scope)? else { break };
            progress = match TaskRunner::new(run, self, scope, chosen).run_task()? {
                // The task changed while it waited for a person, so it is chosen again.
                Progress::Idle => progress,
                taken => taken,
            };
        }
        Ok(progress)
    }
}

impl TaskRunner<'_> {
    /// Works on the task and ticks it. `Idle` means that it changed while it waited for a person.
    pub fn run_task(&self) -> Result<Progress> {
        let (options, is_leaf) = (
            self.runner.shared.options,
            !matches!(self.task.kind, TaskKind::For | TaskKind::Parallel | TaskKind::Include),
        );
        let progress = match self.dispatch() {
            Err(error) if error.code == Code::TaskFailed && is_leaf => {
                return self.hook("on-fail", &options.on_fail).and(Err(error));
            }
            progress => progress?,
        };
        if progress != Progress::Idle && (is_leaf || progress == Progress::Worked) {
            self.runner.report_ticked(self.run, &self.task);
            self.record_work_since_reopening()?;
            if !self.scope.is_parallel {
                self.runner.commit(self.run, &in_text(self.task.text(), |name| self.value(name)))?;
            }
            self.hook("on-complete", &options.on_complete)?;
        }
        Ok(progress)
    }

    /// A worker that did a task of a reopened ticket has seen the reason, so none is called for the whole ticket.
    fn record_work_since_reopening(&self) -> Result<()> {
        let Some(id) = self.runner.checklist.ticket() else { return Ok(()) };
        let is_work = matches!(self.task.kind, TaskKind::Work | TaskKind::Quick);
        if !is_work || self.runner.shared.options.only_verify || !self.run.is_live() {
            return Ok(());
        }

        self.run.env.workspace(|workspace| {
            if workspace.attempt(id)?.reopening.is_none() {
                return Ok(());
            }
            workspace.record_work(id, &format!("A worker has worked on the reopened ticket, in {}.", self.run.id))
        })
    }

    /// The user's own command, whose failure changes nothing.
    fn hook(&self, name: &str, command: &Option<String>) -> Result<()> {
        let outcome = command.as_ref().map(|command| self.shell(name, command, None)).transpose()?;
        if let Some(outcome) = outcome.filter(|outcome| !outcome.passed()) {
            self.run.env.warn(failed_with(format!("--{name} {}.", outcome.ending()), &outcome).with_hint(""));
        }
        Ok(())
    }

    pub fn invalid(&self, message: &str, hint: impl Into<Hint>) -> Error {
        Error::new(Code::Unreadable, format!("{}: {message}", self.location()), hint)
    }

    fn dispatch(&self) -> Result<Progress> {
        let body = &self.task.body;
        let progress = match self.task.kind {
            TaskKind::Optional | TaskKind::End => return self.skip_if(),
            TaskKind::Parallel => self.in_parallel()?,
            TaskKind::For => self.for_each()?,
            _ if body.is_empty() => {
                return Err(self.invalid("The task is empty.", "Say what is to be done, or remove the box."));
            }
            TaskKind::Question => return self.ask(),
            TaskKind::Include => self.include()?,
            TaskKind::Get => {
                let results = replies::items(&self.call_to_succeed(Phase::List, &[])?.stdout);
                return self
                    .tick(None, |snapshot, own| snapshot.notes(own, "get-result", &results))
                    .map(|()| Progress::Worked);
            }
            // Its evidence has ticked it.
            TaskKind::Proof => return self.cycle().map(|()| Progress::Worked),
            TaskKind::Cli if !self.may_run(body, self.runner.own.has(body), || self.is_current())? => {
                return Ok(Progress::Idle);
            }
            TaskKind::Work | TaskKind::Quick if self.call_workflow()? => Progress::Worked,
            _ => self.cycle().map(|()| Progress::Worked)?,
        };
        if progress == Progress::End {
            Ok(progress)
        } else {
            self.tick(None, |snapshot, own| snapshot.notes(own, "for-current", &[])).map(|()| Progress::Worked)
        }
    }

    /// Runs the workflow that the task ends with, as in `-> release`. If the workspace has none, that is only text.
    fn call_workflow(&self) -> Result<bool> {
        let link = xmd::link(&self.task.body).filter(|_| !self.runner.shared.options.only_verify);
        let Some(link) = link.filter(|link| !link.contains(' ')) else { return Ok(false) };
        let Some(mut called) = self.run.note("link", || Workflow::linked(self.run.env, link))? else {
            return Ok(false);
        };
        let top = self.runner.top.as_deref().unwrap_or(&self.runner.directory);
        called.timeout = self.runner.shared.options.timeout;
        let ran = self.runner.guarding_ticks(self.run, || called.run_in(self.run, top, Some(top)))?;
        let empty = self.invalid(&format!("The workflow '{link}' has no step."), RunHint::ValidateDocument);
        if ran.steps.is_empty() { Err(empty) } else { Ok(true) }
    }

    /// With no condition, it holds.
    fn skip_if(&self) -> Result<Progress> {
        if !self.task.body.is_empty() && !replies::is_yes(&self.call_to_succeed(Phase::Decide, &[])?.stdout) {
            return self.tick(None, |_, _| Vec::new()).map(|()| Progress::Worked);
        }
        let later = |snapshot: &Snapshot| {
            let own = snapshot.expect(&self.task.address)?;
            let list = snapshot.outline.items[snapshot.tasks[own].item]
                .parent
                .map_or(usize::MAX, |parent| snapshot.outline.items[parent].whole.end);
            let is_sibling = |index: &usize| snapshot.outline.items[snapshot.tasks[*index].item].whole.start < list;
            let is_open = |index: &usize| !snapshot.tasks[*index].is_closed && !snapshot.tasks[*index].is_criterion();
            Ok::<Vec<_>, Error>((own + 1..snapshot.tasks.len()).take_while(is_sibling).filter(is_open).collect())
        };
        self.skip(later, |snapshot| Ok(vec![snapshot.expect(&self.task.address)?]))?;
        Ok(if self.task.kind == TaskKind::End { Progress::End } else { Progress::Worked })
    }

    /// Closes the `skipped` tasks with a note that names this one, and in the same change those that are `done`.
    pub fn skip(
        &self,
        skipped: impl Fn(&Snapshot) -> Result<Vec<usize>>,
        done: impl Fn(&Snapshot) -> Result<Vec<usize>>,
    ) -> Result<()> {
        let edit_note = BodyEdit { event: "skipped", about: self.task.text(), entry: None };
        let note = |snapshot: &Snapshot, index: usize| {
            snapshot.notes(
                index,
                "skipped",
                &[snapshot.tasks[index].skips().1, vec![self.task.text().to_owned()]].concat(),
            )
        };
        let notes =
            |snapshot: &Snapshot| Ok(skipped(snapshot)?.into_iter().flat_map(|index| note(snapshot, index)).collect());
        self.runner.set_marks(
            self.run,
            edit_note,
            true,
            |snapshot| Ok([skipped(snapshot)?, done(snapshot)?].concat()),
            notes,
        )
    }

    fn question(&self) -> Result<(Question, Option<String>)> {
        let options = self.task.note_values("option");
        let unmarked = |option: &String| Some(option.strip_suffix("(default)")?.trim().to_owned());
        let choices = options.iter().map(|option| unmarked(option).unwrap_or_else(|| option.clone())).collect();
        let schema =
            self.task.note_values("schema").pop().map(|text| serde_json::from_str(&code_span(&text).unwrap_or(text)));
        let schema = schema
            .transpose()
            .map_err(|cause| self.invalid(&format!("Its schema is not JSON: {cause}."), "Correct it."))?;
        let prompt = in_text(&self.task.body, |name| self.value(name));
        Ok((Question { prompt, choices, schema }, options.iter().find_map(unmarked)))
    }

    fn ask(&self) -> Result<Progress> {
        let (question, default) = self.question()?;
        let known = self.task.note_values("answer").pop().filter(|answer| !answer.is_empty());
        let unasked = self.run.note("default", || Ok(known.or(default.filter(|_| !self.run.env.is_attended))))?;
        let (answer, entry) = match unasked {
            Some(answer) => (answer, None),
            None => {
                let Some(decision) = self.run.ask(&question, || self.is_current())? else { return Ok(Progress::Idle) };
                (
                    decision.text(),
                    Some(format!("Asked: {}\n{} answered: {}", question.prompt, decision.by, decision.text())),
                )
            }
        };
        self.tick(entry.as_deref(), |snapshot, own| snapshot.notes(own, "answer", std::slice::from_ref(&answer)))
            .map(|()| Progress::Worked)
    }
}
