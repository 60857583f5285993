//! What each kind of task does.

use super::language::TaskKind;
use super::runner::{ChecklistRunner, Progress, Scope};
use super::snapshot::Snapshot;
use super::task_runner::TaskRunner;
use super::tools;
use crate::error::{Code, Error, Hint, Result, RunHint};
use crate::format::markdown::code_span;
use crate::format::xmd;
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
            let Some(chosen) = self.choose(run, scope)? else {
                break;
            };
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
        let is_leaf = !matches!(
            self.task.kind,
            TaskKind::For | TaskKind::Parallel | TaskKind::Include
        );
        let progress = match self.dispatch() {
            Ok(progress) => progress,
            Err(error) => {
                if error.code == Code::TaskFailed && is_leaf {
                    self.hook("on-fail", self.options().on_fail.as_deref())?;
                }
                return Err(error);
            }
        };

        let is_ticked = progress == Progress::Worked || (progress == Progress::End && is_leaf);
        if is_ticked {
            self.runner.report_ticked(self.run, &self.task);
            self.record_work_since_reopening()?;
            if !self.scope.is_parallel {
                self.runner
                    .commit(self.run, &self.filled(self.task.text())?)?;
            }
            self.hook("on-complete", self.options().on_complete.as_deref())?;
        }
        Ok(progress)
    }

    /// A worker that did a task of a reopened ticket has seen the reason, so none is called for the
    /// whole ticket.
    fn record_work_since_reopening(&self) -> Result<()> {
        let Some(id) = self.runner.checklist.ticket() else {
            return Ok(());
        };
        let is_work = matches!(self.task.kind, TaskKind::Work | TaskKind::Quick);
        if !is_work || self.runner.shared.options.only_verify || !self.run.is_live() {
            return Ok(());
        }

        self.run.env.workspace(|workspace| {
            if workspace.attempt(id)?.reopening.is_none() {
                return Ok(());
            }
            workspace.record_work(
                id,
                &format!(
                    "A worker has worked on the reopened ticket, in {}.",
                    self.run.id
                ),
            )
        })
    }

    /// The user's own command, whose failure changes nothing.
    fn hook(&self, name: &str, command: Option<&str>) -> Result<()> {
        let Some(command) = command else {
            return Ok(());
        };
        let outcome = self.shell(name, command, None)?;
        if !outcome.passed() {
            let warning = failed_with(format!("--{name} {}.", outcome.ending()), &outcome);
            self.run.env.warn(warning.with_hint(""));
        }
        Ok(())
    }

    pub fn invalid(&self, message: &str, hint: impl Into<Hint>) -> Error {
        Error::new(
            Code::Unreadable,
            format!("{}: {message}", self.location()),
            hint,
        )
    }

    fn dispatch(&self) -> Result<Progress> {
        let body = &self.task.body;
        match self.task.kind {
            TaskKind::Optional | TaskKind::End => self.skip_if(),
            TaskKind::Parallel => self.tick_unless_ended(self.in_parallel()?),
            TaskKind::For => self.tick_unless_ended(self.for_each()?),
            _ if body.is_empty() => Err(self.invalid(
                "The task is empty.",
                "Say what is to be done, or remove the box.",
            )),
            TaskKind::Question => self.ask(),
            TaskKind::Include => self.tick_unless_ended(self.include()?),
            TaskKind::Get => {
                let results = replies::items(&self.call_to_succeed(Phase::List, &[])?.stdout);
                self.tick(None, |snapshot, own| {
                    snapshot.notes(own, "get-result", &results)
                })?;
                Ok(Progress::Worked)
            }
            TaskKind::Proof => {
                // Its evidence ticks it.
                self.cycle()?;
                Ok(Progress::Worked)
            }
            TaskKind::Cli => {
                if !self.may_run(body, self.runner.own.has(body), || self.is_current())? {
                    return Ok(Progress::Idle);
                }
                self.cycle()?;
                self.tick_as_done()
            }
            TaskKind::Work | TaskKind::Quick => {
                if let Some(command) = self.tool_command()? {
                    if !self.may_run(&command, self.runner.own.has(&command), || {
                        self.is_current()
                    })? {
                        return Ok(Progress::Idle);
                    }
                    self.as_command(command).cycle()?;
                } else if !self.call_workflow()? {
                    self.cycle()?;
                }
                self.tick_as_done()
            }
            TaskKind::Verify | TaskKind::Memory | TaskKind::Criterion => {
                self.cycle()?;
                self.tick_as_done()
            }
        }
    }

    fn tool_command(&self) -> Result<Option<String>> {
        let body = &self.task.body;
        if self.task.kind != TaskKind::Work
            || self.options().only_verify
            || tools::parts(body).is_none()
        {
            return Ok(None);
        }
        self.run.note("tool", || {
            let command = tools::command(self.run.env, body)?;
            // An earlier release gave the task to a worker.
            Ok(command.filter(|_| !self.run.is_replaying()))
        })
    }

    fn tick_as_done(&self) -> Result<Progress> {
        self.tick(None, |snapshot, own| {
            snapshot.notes(own, "for-current", &[])
        })?;
        Ok(Progress::Worked)
    }

    /// A task stays open if an `end:` among those that it leads has stopped the run.
    fn tick_unless_ended(&self, inner: Progress) -> Result<Progress> {
        if inner == Progress::End {
            Ok(Progress::End)
        } else {
            self.tick_as_done()
        }
    }

    /// Runs the workflow that the task ends with, as in `-> release`. If the workspace has none,
    /// that is only text.
    fn call_workflow(&self) -> Result<bool> {
        let Some(link) = xmd::link(&self.task.body) else {
            return Ok(false);
        };
        if self.options().only_verify || link.contains(' ') {
            return Ok(false);
        }
        let Some(mut called) = self
            .run
            .note("link", || Workflow::linked(self.run.env, link))?
        else {
            return Ok(false);
        };

        called.timeout = self.options().timeout;
        let top = self.runner.top.as_deref().unwrap_or(&self.runner.directory);
        let finished = self
            .runner
            .guarding_ticks(self.run, || called.run_in(self.run, top, Some(top)))?;
        if finished.steps.is_empty() {
            return Err(self.invalid(
                &format!("The workflow '{link}' has no step."),
                RunHint::ValidateDocument,
            ));
        }
        Ok(true)
    }

    /// With no condition, it holds.
    fn skip_if(&self) -> Result<Progress> {
        let holds = self.task.body.is_empty()
            || replies::is_yes(&self.call_to_succeed(Phase::Decide, &[])?.stdout);
        if !holds {
            self.tick(None, |_, _| Vec::new())?;
            return Ok(Progress::Worked);
        }

        let address = &self.task.address;
        self.skip(
            |snapshot| Ok(snapshot.open_tasks_after(snapshot.expect(address)?)),
            |snapshot| Ok(vec![snapshot.expect(address)?]),
        )?;
        Ok(if self.task.kind == TaskKind::End {
            Progress::End
        } else {
            Progress::Worked
        })
    }

    /// Closes the `skipped` tasks with a note that names this one, and in the same change those
    /// that are `done`.
    pub fn skip(
        &self,
        skipped: impl Fn(&Snapshot) -> Result<Vec<usize>>,
        done: impl Fn(&Snapshot) -> Result<Vec<usize>>,
    ) -> Result<()> {
        let closed = |snapshot: &Snapshot| Ok([skipped(snapshot)?, done(snapshot)?].concat());
        let notes = |snapshot: &Snapshot| {
            let mut splices = Vec::new();
            for index in skipped(snapshot)? {
                let mut reasons = snapshot.tasks[index].skips().by_user;
                reasons.push(self.task.text().to_owned());
                splices.extend(snapshot.notes(index, "skipped", &reasons));
            }
            Ok(splices)
        };

        let edit_note = BodyEdit {
            event: "skipped",
            about: self.task.text(),
            ..BodyEdit::default()
        };
        self.runner
            .set_marks(self.run, edit_note, true, closed, notes)
    }

    /// The question, and its default answer.
    fn question(&self) -> Result<(Question, Option<String>)> {
        let mut choices = Vec::new();
        let mut default = None;
        for option in self.task.note_values("option") {
            match option.strip_suffix("(default)").map(str::trim) {
                Some(choice) => {
                    default.get_or_insert(choice.to_owned());
                    choices.push(choice.to_owned());
                }
                None => choices.push(option),
            }
        }

        let mut schema = None;
        if let Some(text) = self.task.note_values("schema").pop() {
            let json = code_span(&text).unwrap_or(text);
            let not_json =
                |cause| self.invalid(&format!("Its schema is not JSON: {cause}."), "Correct it.");
            schema = Some(serde_json::from_str(&json).map_err(not_json)?);
        }
        Ok((
            Question {
                prompt: self.filled(&self.task.body)?,
                choices,
                schema,
            },
            default,
        ))
    }

    fn ask(&self) -> Result<Progress> {
        let (question, default) = self.question()?;
        let written = self
            .task
            .note_values("answer")
            .pop()
            .filter(|answer| !answer.is_empty());
        let known = self.run.note("default", || {
            // Someone who is at the terminal is asked despite a default.
            Ok(if self.run.env.is_attended {
                written
            } else {
                written.or(default)
            })
        })?;
        if let Some(answer) = known {
            return self.tick_as_answered(answer, None);
        }

        let Some(decision) = self.run.ask(&question, || self.is_current())? else {
            return Ok(Progress::Idle);
        };
        let entry = format!(
            "Asked: {}\n{} answered: {}",
            question.prompt,
            decision.by,
            decision.text()
        );
        self.tick_as_answered(decision.text(), Some(&entry))
    }

    fn tick_as_answered(&self, answer: String, entry: Option<&str>) -> Result<Progress> {
        let answers = [answer];
        self.tick(entry, |snapshot, own| {
            snapshot.notes(own, "answer", &answers)
        })?;
        Ok(Progress::Worked)
    }
}
