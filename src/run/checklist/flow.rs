//! What each kind of task does.

use super::language::TaskKind;
use super::sheet::Page;
use super::turn::Turn;
use super::walk::{Flow, Scope, Walk};
use crate::error::{Code, Error, Hint, Result, RunHint};
use crate::format::markdown::code_span;
use crate::format::xmd;
use crate::run::engine::substitution::in_text;
use crate::run::engine::{Question, Run};
use crate::run::failure::failed_with;
use crate::run::prompts::{Phase, replies};
use crate::run::workflow::Workflow;
use crate::workspace::BodyEdit;

impl Walk<'_> {
    /// Works on the next task, or on `all`. The first failure stops it.
    pub fn through(&self, run: &Run, scope: &Scope, all: bool) -> Result<Flow> {
        let mut flow = Flow::Idle;
        while flow == Flow::Idle || (flow == Flow::Worked && all) {
            let Some(chosen) = self.choose(run, scope)? else { break };
            flow = match Turn::new(run, self, scope, chosen).take()? {
                // The task changed while it waited for a person, so it is chosen again.
                Flow::Idle => flow,
                taken => taken,
            };
        }
        Ok(flow)
    }
}

impl Turn<'_> {
    /// Works on the task and ticks it. `Idle` means that it changed while it waited for a person.
    pub fn take(&self) -> Result<Flow> {
        let (options, is_leaf) = (
            self.walk.shared.options,
            !matches!(self.task.kind, TaskKind::For | TaskKind::Parallel | TaskKind::Include),
        );
        let flow = match self.dispatch() {
            Err(error) if error.code == Code::TaskFailed && is_leaf => {
                return self.hook("on-fail", &options.on_fail).and(Err(error));
            }
            flow => flow?,
        };
        if flow != Flow::Idle && (is_leaf || flow == Flow::Worked) {
            self.walk.count_as_ticked(self.run, &self.task);
            self.record_work_since_reopening()?;
            if !self.scope.is_parallel {
                self.walk.commit(self.run, &in_text(self.task.text(), |name| self.value(name)))?;
            }
            self.hook("on-complete", &options.on_complete)?;
        }
        Ok(flow)
    }

    /// A worker that did a task of a reopened ticket has seen the reason, so none is called for the whole ticket.
    fn record_work_since_reopening(&self) -> Result<()> {
        let Some(id) = self.walk.sheet.ticket() else { return Ok(()) };
        let is_work = matches!(self.task.kind, TaskKind::Work | TaskKind::Quick);
        if !is_work || self.walk.shared.options.only_verify || !self.run.is_live() {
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
        Error::new(Code::Unreadable, format!("{}: {message}", self.place()), hint)
    }

    fn dispatch(&self) -> Result<Flow> {
        let body = &self.task.body;
        let flow = match self.task.kind {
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
                return self.tick(None, |page, own| page.notes(own, "get-result", &results)).map(|()| Flow::Worked);
            }
            // Its evidence has ticked it.
            TaskKind::Proof => return self.cycle().map(|()| Flow::Worked),
            TaskKind::Cli if !self.may_run(body, self.walk.own.has(body), || self.is_current())? => {
                return Ok(Flow::Idle);
            }
            TaskKind::Work | TaskKind::Quick if self.call_workflow()? => Flow::Worked,
            _ => self.cycle().map(|()| Flow::Worked)?,
        };
        if flow == Flow::End {
            Ok(flow)
        } else {
            self.tick(None, |page, own| page.notes(own, "for-current", &[])).map(|()| Flow::Worked)
        }
    }

    /// Runs the workflow that the task ends with, as in `-> release`. If the workspace has none, that is only text.
    fn call_workflow(&self) -> Result<bool> {
        let link = xmd::link(&self.task.body).filter(|_| !self.walk.shared.options.only_verify);
        let Some(link) = link.filter(|link| !link.contains(' ')) else { return Ok(false) };
        let Some(mut called) = self.run.note("link", || Workflow::linked(self.run.env, link))? else {
            return Ok(false);
        };
        let top = self.walk.top.as_deref().unwrap_or(&self.walk.directory);
        called.timeout = self.walk.shared.options.timeout;
        let ran = self.walk.guarded(self.run, || called.run_in(self.run, top, Some(top)))?;
        let empty = self.invalid(&format!("The workflow '{link}' has no step."), RunHint::ValidateDocument);
        if ran.steps.is_empty() { Err(empty) } else { Ok(true) }
    }

    /// With no condition, it holds.
    fn skip_if(&self) -> Result<Flow> {
        if !self.task.body.is_empty() && !replies::is_yes(&self.call_to_succeed(Phase::Decide, &[])?.stdout) {
            return self.tick(None, |_, _| Vec::new()).map(|()| Flow::Worked);
        }
        let later = |page: &Page| {
            let own = page.expect(&self.task.address)?;
            let list = page.outline.items[page.tasks[own].item]
                .parent
                .map_or(usize::MAX, |parent| page.outline.items[parent].whole.end);
            let is_sibling = |index: &usize| page.outline.items[page.tasks[*index].item].whole.start < list;
            let is_open = |index: &usize| !page.tasks[*index].is_closed && !page.tasks[*index].is_criterion();
            Ok::<Vec<_>, Error>((own + 1..page.tasks.len()).take_while(is_sibling).filter(is_open).collect())
        };
        self.skip(later, |page| Ok(vec![page.expect(&self.task.address)?]))?;
        Ok(if self.task.kind == TaskKind::End { Flow::End } else { Flow::Worked })
    }

    /// Closes the `skipped` tasks with a note that names this one, and in the same change those that are `done`.
    pub fn skip(
        &self,
        skipped: impl Fn(&Page) -> Result<Vec<usize>>,
        done: impl Fn(&Page) -> Result<Vec<usize>>,
    ) -> Result<()> {
        let said = BodyEdit { event: "skipped", about: self.task.text(), entry: None };
        let note = |page: &Page, index: usize| {
            page.notes(index, "skipped", &[page.tasks[index].skips().1, vec![self.task.text().to_owned()]].concat())
        };
        let notes = |page: &Page| Ok(skipped(page)?.into_iter().flat_map(|index| note(page, index)).collect());
        self.walk.set(self.run, said, true, |page| Ok([skipped(page)?, done(page)?].concat()), notes)
    }

    fn question(&self) -> Result<(Question, Option<String>)> {
        let options = self.task.noted("option");
        let unmarked = |option: &String| Some(option.strip_suffix("(default)")?.trim().to_owned());
        let choices = options.iter().map(|option| unmarked(option).unwrap_or_else(|| option.clone())).collect();
        let schema =
            self.task.noted("schema").pop().map(|text| serde_json::from_str(&code_span(&text).unwrap_or(text)));
        let schema = schema
            .transpose()
            .map_err(|cause| self.invalid(&format!("Its schema is not JSON: {cause}."), "Correct it."))?;
        let prompt = in_text(&self.task.body, |name| self.value(name));
        Ok((Question { prompt, choices, schema }, options.iter().find_map(unmarked)))
    }

    fn ask(&self) -> Result<Flow> {
        let (question, default) = self.question()?;
        let known = self.task.noted("answer").pop().filter(|answer| !answer.is_empty());
        let unasked = self.run.note("default", || Ok(known.or(default.filter(|_| !self.run.env.is_attended))))?;
        let (answer, entry) = match unasked {
            Some(answer) => (answer, None),
            None => {
                let Some(decision) = self.run.ask(&question, || self.is_current())? else { return Ok(Flow::Idle) };
                (
                    decision.text(),
                    Some(format!("Asked: {}\n{} answered: {}", question.prompt, decision.by, decision.text())),
                )
            }
        };
        self.tick(entry.as_deref(), |page, own| page.notes(own, "answer", std::slice::from_ref(&answer)))
            .map(|()| Flow::Worked)
    }
}
