//! The work on one task: calling its workers, running its commands, and ticking it.

use std::cell::OnceCell;
use std::path::PathBuf;

use super::job::Options;
use super::language::Task;
use super::language::TaskKind;
use super::prompt::{PromptValues, QUOTED_BYTES, RETURNED};
use super::runner::{ChecklistRunner, ChosenTask, Scope};
use super::snapshot::Snapshot;
use super::source::Checklist;
use crate::error::Result;
use crate::format::Span;
use crate::format::markdown::outline::Splice;
use crate::format::markdown::text;
use crate::run::engine::substitution::{in_shell, in_text, values_in};
use crate::run::engine::trust::Grant;
use crate::run::engine::{Dispatch, Effect, Outcome, Process, Run};
use crate::run::prompts::{Phase, cli_fences};
use crate::run::workers::{Call, Profiles, WorkerChoice};
use crate::workspace::BodyEdit;

const LONGEST_PROGRESS: usize = 120;
const FENCE_TIMEOUT: Span = Span::seconds(30);

pub struct TaskRunner<'a> {
    pub run: &'a Run<'a>,
    pub runner: &'a ChecklistRunner<'a>,
    pub scope: &'a Scope,
    pub task: Task,
    profiles: Profiles,
    prompt_values: OnceCell<PromptValues>,
}

impl<'a> TaskRunner<'a> {
    pub fn new(
        run: &'a Run<'a>,
        runner: &'a ChecklistRunner<'a>,
        scope: &'a Scope,
        ChosenTask { task, profiles }: ChosenTask,
    ) -> Self {
        Self {
            run,
            runner,
            scope,
            task,
            profiles,
            prompt_values: OnceCell::new(),
        }
    }

    /// The same task, to be done by a shell command.
    pub fn as_command(&self, command: String) -> Self {
        let task = Task {
            kind: TaskKind::Cli,
            body: command,
            ..self.task.clone()
        };
        let profiles = self.profiles.clone();
        Self::new(
            self.run,
            self.runner,
            self.scope,
            ChosenTask { task, profiles },
        )
    }

    pub fn options(&self) -> &Options {
        self.runner.shared.options
    }

    fn value(&self, name: &str) -> Option<String> {
        self.runner.value(name, self.scope.item.as_deref())
    }

    /// A text with the item and the variables put in.
    pub fn filled(&self, text: &str) -> Result<String> {
        in_text(text, |name| self.value(name))
    }

    pub fn location(&self) -> String {
        format!(
            "{}:{}",
            self.runner.checklist.name(self.run.env),
            self.task.line
        )
    }

    /// Whether the task is still there, open and unchanged.
    pub fn is_current(&self) -> Result<bool> {
        let snapshot = self.runner.checklist.read(self.run.env)?;
        let Some(index) = snapshot.find(&self.task.address) else {
            return Ok(false);
        };
        let now = &snapshot.tasks[index];
        Ok(!now.is_closed && now.body == self.task.body && now.notes == self.task.notes)
    }

    fn variables(&self) -> Vec<(String, String)> {
        let mut variables = Vec::new();
        let mut set = |name: &str, value: &str| variables.push((name.to_owned(), value.to_owned()));

        match &self.runner.checklist {
            Checklist::File(path) => set("RUNNRR_FILE", &path.display().to_string()),
            Checklist::Ticket(id) => set("RUNNRR_TICKET", &id.to_string()),
        }
        // The system limits a variable as it does an argument.
        set(
            "RUNNRR_TASK",
            &text::clipped(&self.task.body, QUOTED_BYTES / 2),
        );
        set("RUNNRR_LINE", &self.task.line.to_string());
        if let Some(item) = &self.scope.item {
            set("RUNNRR_ITEM", item);
            set("item", item);
        }
        for (name, value) in &self.options().variables {
            let name = name
                .to_ascii_uppercase()
                .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            set(&format!("RUNNRR_VAR_{name}"), value);
        }
        variables
    }

    /// A file's commands run in its folder, and a ticket's at the top of the worktree.
    pub fn folder(&self) -> PathBuf {
        match &self.runner.checklist {
            Checklist::File(path) => path.parent().unwrap_or(path).to_owned(),
            Checklist::Ticket(_) => self.runner.directory.clone(),
        }
    }

    /// Whether a command may run. It may not if `is_current` says that what asked for it has
    /// changed.
    pub fn may_run(
        &self,
        command: &str,
        is_own: bool,
        is_current: impl FnOnce() -> Result<bool>,
    ) -> Result<bool> {
        if is_own {
            return Ok(true);
        }
        let mut grant = Grant::new("shell", command, &self.folder(), self.runner.top.as_deref());
        grant.values = values_in(command, |name| self.value(name));
        // The item is in the environment too, so it is part of what is approved wherever it could
        // be read.
        if let Some(item) = &self.scope.item
            && command.to_lowercase().contains("item")
        {
            grant.values.insert("item".to_owned(), item.clone());
        }
        self.run
            .permit(&grant, &self.location(), is_current)?
            .allows(command)
    }

    pub fn shell(&self, phase: &str, command: &str, timeout: Option<Span>) -> Result<Outcome> {
        let (script, values) = in_shell(command, |name| self.value(name))?;
        let process = Process {
            variables: [self.variables(), values].concat(),
            ..Process::shell(&script, &self.folder())
        };
        let act = |dispatch: &Dispatch| {
            let timeout = timeout
                .or(self.options().timeout)
                .or(self.run.env.setting("timeout")?);
            Process { timeout, ..process }.run(dispatch)
        };
        self.runner.guarding_ticks(self.run, || {
            self.run.step(
                Effect {
                    phase,
                    what: command,
                    ..Effect::default()
                },
                act,
            )
        })
    }

    /// Cuts a text at its `cli` fences, and gives each piece with what follows it: the command and
    /// its output.
    fn with_fences_run<'t>(
        &self,
        source: &'t str,
        is_own: impl Fn(&str) -> bool,
    ) -> Result<Vec<(&'t str, String)>> {
        let fences = if self.options().ignores_cli_blocks {
            Vec::new()
        } else {
            cli_fences(source)
        };
        let mut pieces = Vec::new();
        let mut copied = 0;

        for (range, script) in fences {
            self.may_run(&script, is_own(&script), || Ok(true))?;
            let outcome = self.shell("fence", &script, Some(FENCE_TIMEOUT))?;
            let shown = format!(
                "$ {script}\n{}\n({})",
                outcome.printed(QUOTED_BYTES / 2),
                outcome.ending()
            );
            let indented = shown.lines().map(|line| format!("    {line}\n")).collect();
            pieces.push((&source[copied..range.start], indented));
            copied = range.end;
        }
        pieces.push((&source[copied..], String::new()));
        Ok(pieces)
    }

    /// They are read once, so that every phase of the task is told the same.
    fn read_prompt_values(&self) -> Result<&PromptValues> {
        if let Some(values) = self.prompt_values.get() {
            return Ok(values);
        }
        let item = self.scope.item.as_deref();
        let values = self.run.note("brief", || {
            self.runner.prompt_values(self.run.env, &self.task, item)
        })?;
        Ok(self.prompt_values.get_or_init(|| values))
    }

    fn prompt(&self, phase: Phase, more: &[(&str, &str)]) -> Result<String> {
        let runner = self.runner;
        let mut values = self.read_prompt_values()?.clone();

        // A ticket's context quotes other tickets, whose fences are not this one's to run.
        if runner.checklist.ticket().is_none()
            && let Some(context) = values.get_mut("context")
        {
            let pieces = self.with_fences_run(context, |script| runner.own.has(script))?;
            *context = pieces
                .into_iter()
                .map(|(text, output)| format!("{text}{output}"))
                .collect();
        }
        for (name, value) in more {
            values.insert((*name).to_owned(), (*value).to_owned());
        }

        let template = runner.shared.templates.of(phase, &self.task.body);
        let mut prompt = String::new();
        if matches!(phase, Phase::Execute | Phase::Verify | Phase::Repair) {
            prompt.extend(values.get(RETURNED).cloned());
        }
        for (text, output) in self.with_fences_run(&template, |_| false)? {
            prompt.push_str(&in_text(text, |name| {
                values.get(name).cloned().or_else(|| self.value(name))
            })?);
            prompt.push_str(&output);
        }
        Ok(prompt)
    }

    fn choice(&self, phase: Phase) -> WorkerChoice<'_> {
        WorkerChoice {
            phase,
            flags: &self.options().workers,
            profile: self.task.profile.as_deref(),
            document: &self.profiles,
        }
    }

    pub fn has_worker(&self, phase: Phase) -> Result<bool> {
        self.run.note("has-worker", || {
            Ok(!self.choice(phase).workers(self.run.env)?.is_empty())
        })
    }

    /// Asks a worker. `more` is what this phase's template can name besides the task's own values.
    pub fn call(&self, phase: Phase, more: &[(&str, &str)]) -> Result<Outcome> {
        let runner = self.runner;
        let prompt = self.prompt(phase, more)?;
        self.run.say(&format!(
            "{}: {}",
            phase.name(),
            text::clipped(&self.filled(&self.task.body)?, LONGEST_PROGRESS)
        ));
        let call = Call {
            choice: self.choice(phase),
            prompt: &prompt,
            directory: &runner.directory,
            top: runner.top.as_deref(),
            variables: self.variables(),
            timeout: runner.shared.options.timeout,
            is_own: &|line| runner.own.has(line),
            ticket: runner.ticket(),
            session: runner
                .session()
                .filter(|_| phase == Phase::Repair && !self.scope.is_parallel),
        };
        let outcome = runner.guarding_ticks(self.run, || call.make(self.run))?;
        if matches!(phase, Phase::Execute | Phase::Repair) && !self.scope.is_parallel {
            runner.keep_session(&outcome);
        }
        Ok(outcome)
    }

    /// Changes the task's notes, and leaves it open.
    pub fn annotate(
        &self,
        event: &str,
        edit: impl Fn(&Snapshot, usize) -> Vec<Splice>,
    ) -> Result<()> {
        let edit_note = BodyEdit {
            event,
            about: self.task.text(),
            ..BodyEdit::default()
        };
        let edit = |snapshot: &Snapshot| Ok(edit(snapshot, snapshot.expect(&self.task.address)?));
        self.run.note("annotate", || {
            self.runner.checklist.edit(self.run.env, edit_note, edit)
        })
    }

    pub fn tick(
        &self,
        entry: Option<&str>,
        edit: impl Fn(&Snapshot, usize) -> Vec<Splice>,
    ) -> Result<()> {
        let edit_note = BodyEdit {
            event: if self.task.is_criterion() {
                "verified"
            } else {
                "task done"
            },
            about: self.task.text(),
            entry,
            ..BodyEdit::default()
        };
        let own = |snapshot: &Snapshot| snapshot.expect(&self.task.address);
        self.runner.set_marks(
            self.run,
            edit_note,
            true,
            |snapshot| Ok(vec![own(snapshot)?]),
            |snapshot| Ok(edit(snapshot, own(snapshot)?)),
        )
    }
}
