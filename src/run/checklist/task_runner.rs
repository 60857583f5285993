//! The work on one task: what its workers are told, and how its commands are run.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use super::language::Task;
use super::runner::{ChecklistRunner, ChosenTask, Scope};
use super::source::{Checklist, Snapshot};
use crate::context::DEFAULT_BUDGET;
use crate::error::Result;
use crate::format::markdown::outline::Splice;
use crate::format::markdown::text;
use crate::format::{Id, Span, layout};
use crate::run::engine::substitution::{in_shell, in_text, values_in};
use crate::run::engine::trust::Grant;
use crate::run::engine::{Dispatch, Effect, Environment, Outcome, Process, Run};
use crate::run::prompts::{Phase, cli_fences, titled};
use crate::run::workers::{Call, Profiles, WorkerChoice};
use crate::workspace::BodyEdit;

/// How much of the document, and of its memory, a prompt carries. A worker may get the prompt as one argument.
const QUOTED_BYTES: usize = 32 << 10;
const FENCE_TIMEOUT: Span = Span::seconds(30);

/// What a template can name.
pub type PromptValues = BTreeMap<String, String>;

pub struct TaskRunner<'a> {
    pub run: &'a Run<'a>,
    pub runner: &'a ChecklistRunner<'a>,
    pub scope: &'a Scope,
    pub task: Task,
    profiles: Profiles,
    prompt_values: OnceCell<PromptValues>,
}

/// The reason for reopening comes first, since a long log may be cut.
fn ticket_context(env: &Environment, id: Id) -> Result<String> {
    env.workspace(|workspace| {
        let context = workspace.context(&id.to_string(), DEFAULT_BUDGET)?.markdown;
        let Some(reopening) = workspace.attempt(id)?.reopening else { return Ok(context) };
        let why = text::clipped(&reopening.why, QUOTED_BYTES / 8);
        Ok(format!("## Why this ticket was reopened\n\n{}: {why}\n\n{context}", reopening.by))
    })
}

impl ChecklistRunner<'_> {
    pub fn prompt_values(&self, env: &Environment, task: &Task, item: Option<&str>) -> Result<PromptValues> {
        let snapshot = self.checklist.read(env)?;
        let index = snapshot.find(&task.address);
        let (file, context) = match &snapshot.ticket {
            Some(ticket) => (layout::in_folder(&ticket.path), ticket_context(env, ticket.id)?),
            None => {
                let start = index.map_or(0, |index| snapshot.outline.items[snapshot.tasks[index].item].whole.start);
                (
                    self.checklist.name(env),
                    text::tail(snapshot.source[..start].trim_start_matches('\u{feff}').trim(), QUOTED_BYTES),
                )
            }
        };
        let bullets = |lines: Vec<&str>| lines.iter().map(|line| format!("- {line}\n")).collect::<String>();
        let children = index.map_or(&[][..], |index| &snapshot.tasks[index + 1..snapshot.tasks[index].end]);
        let children = bullets(children.iter().map(Task::text).collect());
        let (notes, memory) = (
            bullets(task.notes.iter().map(String::as_str).collect()),
            text::tail(&self.checklist.memory()?, QUOTED_BYTES),
        );
        let variables = self.shared.options.variables.iter().map(|(name, value)| format!("- {name}: {value}\n"));
        let details = [
            titled("Memory from earlier tasks", &memory),
            titled("Variables", &variables.collect::<String>()),
            titled("The item that the task is for", item.unwrap_or_default()),
            titled("Notes on the task", &notes),
            titled("Its parts, which are tasks of their own", &children),
        ];
        let values = [
            ("task", in_text(&task.body, |name| self.value(name, item))),
            ("file", file),
            ("taskLine", task.line.to_string()),
            ("context", context),
            ("source", text::clipped(&snapshot.source, QUOTED_BYTES)),
            ("children", children),
            ("subItems", notes),
            ("memory", memory),
            ("details", details.concat()),
        ];
        Ok(values.into_iter().map(|(name, value)| (name.to_owned(), text::with_lf(&value).into_owned())).collect())
    }

    /// `{{item}}`, and what `--var` gave.
    pub fn value(&self, name: &str, item: Option<&str>) -> Option<String> {
        item.filter(|_| name == "item").map(str::to_owned).or_else(|| self.shared.options.variables.get(name).cloned())
    }
}

impl<'a> TaskRunner<'a> {
    pub fn new(
        run: &'a Run<'a>,
        runner: &'a ChecklistRunner<'a>,
        scope: &'a Scope,
        ChosenTask { task, profiles }: ChosenTask,
    ) -> Self {
        Self { run, runner, scope, task, profiles, prompt_values: OnceCell::new() }
    }

    pub fn value(&self, name: &str) -> Option<String> {
        self.runner.value(name, self.scope.item.as_deref())
    }

    pub fn location(&self) -> String {
        format!("{}:{}", self.runner.checklist.name(self.run.env), self.task.line)
    }

    /// Whether the task is still there, open and unchanged.
    pub fn is_current(&self) -> Result<bool> {
        let snapshot = self.runner.checklist.read(self.run.env)?;
        let is_same = |now: &Task| !now.is_closed && (&now.body, &now.notes) == (&self.task.body, &self.task.notes);
        Ok(snapshot.find(&self.task.address).is_some_and(|index| is_same(&snapshot.tasks[index])))
    }

    fn variables(&self) -> Vec<(String, String)> {
        let (runner, item) = (self.runner, self.scope.item.iter());
        let file = if let Checklist::File(path) = &runner.checklist {
            ("FILE", path.display().to_string())
        } else {
            ("TICKET", runner.checklist.name(self.run.env))
        };
        let own = [file, ("TASK", self.task.body.clone()), ("LINE", self.task.line.to_string())];
        let own = own.into_iter().chain(item.clone().map(|item| ("ITEM", item.clone())));
        let upper = |name: &str| name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let given = runner
            .shared
            .options
            .variables
            .iter()
            .map(|(name, value)| (format!("RUNNRR_VAR_{}", upper(name)), value.clone()));
        let own = own.map(|(name, value)| (format!("RUNNRR_{name}"), value));
        own.chain(given).chain(item.map(|item| ("item".to_owned(), item.clone()))).collect()
    }

    /// A file's commands run in its folder, and a ticket's at the top of the worktree.
    pub fn folder(&self) -> PathBuf {
        match &self.runner.checklist {
            Checklist::File(path) => path.parent().unwrap_or(path).to_owned(),
            Checklist::Ticket(_) => self.runner.directory.clone(),
        }
    }

    /// Whether a command may run. It may not if `is_current` says that what asked for it has changed.
    pub fn may_run(&self, command: &str, is_own: bool, is_current: impl FnOnce() -> Result<bool>) -> Result<bool> {
        if is_own {
            return Ok(true);
        }
        let mut grant = Grant::new("shell", command, &self.folder(), self.runner.top.as_deref());
        grant.values = values_in(command, |name| self.value(name));
        // The item is in the environment too, so it is part of what is approved wherever it could be read.
        grant.values.extend(
            self.scope
                .item
                .iter()
                .filter(|_| command.to_lowercase().contains("item"))
                .map(|item| ("item".into(), item.clone())),
        );
        self.run.permit(&grant, &self.location(), is_current)?.allows(command)
    }

    pub fn shell(&self, phase: &str, command: &str, timeout: Option<Span>) -> Result<Outcome> {
        let (script, values) = in_shell(command, |name| self.value(name))?;
        let process =
            Process { variables: [self.variables(), values].concat(), ..Process::shell(&script, &self.folder()) };
        let act = |dispatch: &Dispatch| {
            let timeout = timeout.or(self.runner.shared.options.timeout).or(self.run.env.setting("timeout")?);
            Process { timeout, ..process }.run(dispatch)
        };
        self.runner
            .guarding_ticks(self.run, || self.run.step(Effect { phase, what: command, ..Effect::default() }, act))
    }

    /// Cuts a text at its `cli` fences, and gives each piece with what follows it: the command and its output.
    fn with_fences_run<'t>(&self, source: &'t str, is_own: impl Fn(&str) -> bool) -> Result<Vec<(&'t str, String)>> {
        let (mut pieces, mut copied) = (Vec::new(), 0);
        for (range, script) in cli_fences(source).into_iter().filter(|_| !self.runner.shared.options.ignores_cli_blocks)
        {
            self.may_run(&script, is_own(&script), || Ok(true))?;
            let outcome = self.shell("fence", &script, Some(FENCE_TIMEOUT))?;
            let shown = format!("$ {script}\n{}\n({})", outcome.printed(QUOTED_BYTES / 2), outcome.ending());
            pieces.push((&source[copied..range.start], shown.lines().map(|line| format!("    {line}\n")).collect()));
            copied = range.end;
        }
        Ok([pieces, vec![(&source[copied..], String::new())]].concat())
    }

    fn prompt(&self, phase: Phase, more: &[(&str, &str)]) -> Result<String> {
        let (run, runner) = (self.run, self.runner);
        let mut prompt_values = match self.prompt_values.get() {
            Some(prompt_values) => prompt_values.clone(),
            None => run.note("brief", || runner.prompt_values(run.env, &self.task, self.scope.item.as_deref()))?,
        };
        self.prompt_values.get_or_init(|| prompt_values.clone());
        // A ticket's context quotes other tickets, whose fences are not this one's to run.
        if let (Checklist::File(_), Some(context)) = (&runner.checklist, prompt_values.get_mut("context")) {
            let pieces = self.with_fences_run(context, |script| runner.own.has(script))?;
            *context = pieces.into_iter().map(|(text, output)| format!("{text}{output}")).collect();
        }
        prompt_values.extend(more.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())));
        let template = runner.shared.templates.of(phase, &self.task.body);
        let filled = |(text, output): (&str, String)| {
            in_text(text, |name| prompt_values.get(name).cloned().or_else(|| self.value(name))) + &output
        };
        Ok(self.with_fences_run(&template, |_| false)?.into_iter().map(filled).collect())
    }

    fn choice(&self, phase: Phase) -> WorkerChoice<'_> {
        WorkerChoice {
            phase,
            flags: &self.runner.shared.options.workers,
            profile: self.task.profile.as_deref(),
            document: &self.profiles,
        }
    }

    pub fn has_worker(&self, phase: Phase) -> Result<bool> {
        self.run.note("has-worker", || Ok(!self.choice(phase).workers(self.run.env)?.is_empty()))
    }

    /// Asks a worker. `more` is what this phase's template can name besides the brief.
    pub fn call(&self, phase: Phase, more: &[(&str, &str)]) -> Result<Outcome> {
        let (runner, prompt) = (self.runner, self.prompt(phase, more)?);
        self.run.say(&format!("{}: {}", phase.name(), in_text(&self.task.body, |name| self.value(name))));
        let call = Call {
            choice: self.choice(phase),
            prompt: &prompt,
            directory: &runner.directory,
            top: runner.top.as_deref(),
            variables: self.variables(),
            timeout: runner.shared.options.timeout,
            is_own: &|line| runner.own.has(line),
        };
        runner.guarding_ticks(self.run, || call.make(self.run))
    }

    /// Changes the task's notes, and leaves it open.
    pub fn annotate(&self, event: &str, edit: impl Fn(&Snapshot, usize) -> Vec<Splice>) -> Result<()> {
        let edit_note = BodyEdit { event, about: self.task.text(), entry: None };
        let edit = |snapshot: &Snapshot| Ok(edit(snapshot, snapshot.expect(&self.task.address)?));
        self.run.note("annotate", || self.runner.checklist.edit(self.run.env, edit_note, edit))
    }

    pub fn tick(&self, entry: Option<&str>, edit: impl Fn(&Snapshot, usize) -> Vec<Splice>) -> Result<()> {
        let edit_note = BodyEdit {
            event: if self.task.is_criterion() { "verified" } else { "task done" },
            about: self.task.text(),
            entry,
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
