//! The work on one task: what its workers are told, and how its commands are run.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use super::language::Task;
use super::sheet::{Page, Sheet};
use super::walk::{Chosen, Scope, Walk};
use crate::context::DEFAULT_BUDGET;
use crate::error::Result;
use crate::format::markdown::outline::Splice;
use crate::format::markdown::text;
use crate::format::{Id, Span, layout};
use crate::run::engine::substitution::{in_shell, in_text, values_in};
use crate::run::engine::trust::Grant;
use crate::run::engine::{Dispatch, Effect, Environment, Outcome, Process, Run};
use crate::run::prompts::{Phase, cli_fences, titled};
use crate::run::workers::{Call, Choice, Profiles};
use crate::workspace::BodyEdit;

/// How much of the document, and of its memory, a prompt carries. A worker may get the prompt as one argument.
const QUOTED_BYTES: usize = 32 << 10;
const FENCE_TIMEOUT: Span = Span::seconds(30);

/// What a template can name.
pub type Brief = BTreeMap<String, String>;

pub struct Turn<'a> {
    pub run: &'a Run<'a>,
    pub walk: &'a Walk<'a>,
    pub scope: &'a Scope,
    pub task: Task,
    profiles: Profiles,
    brief: OnceCell<Brief>,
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

impl Walk<'_> {
    pub fn brief(&self, env: &Environment, task: &Task, item: Option<&str>) -> Result<Brief> {
        let page = self.sheet.read(env)?;
        let index = page.find(&task.address);
        let (file, context) = match &page.ticket {
            Some(ticket) => (layout::in_folder(&ticket.path), ticket_context(env, ticket.id)?),
            None => {
                let start = index.map_or(0, |index| page.outline.items[page.tasks[index].item].whole.start);
                (
                    self.sheet.name(env),
                    text::tail(page.source[..start].trim_start_matches('\u{feff}').trim(), QUOTED_BYTES),
                )
            }
        };
        let bullets = |lines: Vec<&str>| lines.iter().map(|line| format!("- {line}\n")).collect::<String>();
        let children = index.map_or(&[][..], |index| &page.tasks[index + 1..page.tasks[index].end]);
        let children = bullets(children.iter().map(Task::text).collect());
        let (notes, memory) =
            (bullets(task.notes.iter().map(String::as_str).collect()), text::tail(&self.sheet.memory()?, QUOTED_BYTES));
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
            ("source", text::clipped(&page.source, QUOTED_BYTES)),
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

impl<'a> Turn<'a> {
    pub fn new(run: &'a Run<'a>, walk: &'a Walk<'a>, scope: &'a Scope, Chosen { task, profiles }: Chosen) -> Self {
        Self { run, walk, scope, task, profiles, brief: OnceCell::new() }
    }

    pub fn value(&self, name: &str) -> Option<String> {
        self.walk.value(name, self.scope.item.as_deref())
    }

    pub fn place(&self) -> String {
        format!("{}:{}", self.walk.sheet.name(self.run.env), self.task.line)
    }

    /// Whether the task is still there, open and unchanged.
    pub fn is_current(&self) -> Result<bool> {
        let page = self.walk.sheet.read(self.run.env)?;
        let is_same = |now: &Task| !now.is_closed && (&now.body, &now.notes) == (&self.task.body, &self.task.notes);
        Ok(page.find(&self.task.address).is_some_and(|index| is_same(&page.tasks[index])))
    }

    fn variables(&self) -> Vec<(String, String)> {
        let (walk, item) = (self.walk, self.scope.item.iter());
        let file = if let Sheet::File(path) = &walk.sheet {
            ("FILE", path.display().to_string())
        } else {
            ("TICKET", walk.sheet.name(self.run.env))
        };
        let own = [file, ("TASK", self.task.body.clone()), ("LINE", self.task.line.to_string())];
        let own = own.into_iter().chain(item.clone().map(|item| ("ITEM", item.clone())));
        let upper = |name: &str| name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let given = walk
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
        match &self.walk.sheet {
            Sheet::File(path) => path.parent().unwrap_or(path).to_owned(),
            Sheet::Ticket(_) => self.walk.directory.clone(),
        }
    }

    /// Whether a command may run. It may not if `is_current` says that what asked for it has changed.
    pub fn may_run(&self, command: &str, is_own: bool, is_current: impl FnOnce() -> Result<bool>) -> Result<bool> {
        if is_own {
            return Ok(true);
        }
        let mut grant = Grant::new("shell", command, &self.folder(), self.walk.top.as_deref());
        grant.values = values_in(command, |name| self.value(name));
        // The item is in the environment too, so it is part of what is approved wherever it could be read.
        grant.values.extend(
            self.scope
                .item
                .iter()
                .filter(|_| command.to_lowercase().contains("item"))
                .map(|item| ("item".into(), item.clone())),
        );
        self.run.permit(&grant, &self.place(), is_current)?.allows(command)
    }

    pub fn shell(&self, phase: &str, command: &str, timeout: Option<Span>) -> Result<Outcome> {
        let (script, values) = in_shell(command, |name| self.value(name))?;
        let process =
            Process { variables: [self.variables(), values].concat(), ..Process::shell(&script, &self.folder()) };
        let act = |dispatch: &Dispatch| {
            let timeout = timeout.or(self.walk.shared.options.timeout).or(self.run.env.setting("timeout")?);
            Process { timeout, ..process }.run(dispatch)
        };
        self.walk.guarded(self.run, || self.run.step(Effect { phase, what: command, ..Effect::default() }, act))
    }

    /// Cuts a text at its `cli` fences, and gives each piece with what follows it: the command and its output.
    fn with_fences_run<'t>(&self, source: &'t str, is_own: impl Fn(&str) -> bool) -> Result<Vec<(&'t str, String)>> {
        let (mut pieces, mut copied) = (Vec::new(), 0);
        for (range, script) in cli_fences(source).into_iter().filter(|_| !self.walk.shared.options.ignores_cli_blocks) {
            self.may_run(&script, is_own(&script), || Ok(true))?;
            let outcome = self.shell("fence", &script, Some(FENCE_TIMEOUT))?;
            let shown = format!("$ {script}\n{}\n({})", outcome.printed(QUOTED_BYTES / 2), outcome.ending());
            pieces.push((&source[copied..range.start], shown.lines().map(|line| format!("    {line}\n")).collect()));
            copied = range.end;
        }
        Ok([pieces, vec![(&source[copied..], String::new())]].concat())
    }

    fn prompt(&self, phase: Phase, more: &[(&str, &str)]) -> Result<String> {
        let (run, walk) = (self.run, self.walk);
        let mut brief = match self.brief.get() {
            Some(brief) => brief.clone(),
            None => run.note("brief", || walk.brief(run.env, &self.task, self.scope.item.as_deref()))?,
        };
        self.brief.get_or_init(|| brief.clone());
        // A ticket's context quotes other tickets, whose fences are not this one's to run.
        if let (Sheet::File(_), Some(context)) = (&walk.sheet, brief.get_mut("context")) {
            let pieces = self.with_fences_run(context, |script| walk.own.has(script))?;
            *context = pieces.into_iter().map(|(text, output)| format!("{text}{output}")).collect();
        }
        brief.extend(more.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())));
        let template = walk.shared.templates.of(phase, &self.task.body);
        let filled = |(text, output): (&str, String)| {
            in_text(text, |name| brief.get(name).cloned().or_else(|| self.value(name))) + &output
        };
        Ok(self.with_fences_run(&template, |_| false)?.into_iter().map(filled).collect())
    }

    fn choice(&self, phase: Phase) -> Choice<'_> {
        Choice {
            phase,
            wishes: &self.walk.shared.options.workers,
            profile: self.task.profile.as_deref(),
            document: &self.profiles,
        }
    }

    pub fn has_worker(&self, phase: Phase) -> Result<bool> {
        self.run.note("has-worker", || Ok(!self.choice(phase).workers(self.run.env)?.is_empty()))
    }

    /// Asks a worker. `more` is what this phase's template can name besides the brief.
    pub fn call(&self, phase: Phase, more: &[(&str, &str)]) -> Result<Outcome> {
        let (walk, prompt) = (self.walk, self.prompt(phase, more)?);
        self.run.say(&format!("{}: {}", phase.name(), in_text(&self.task.body, |name| self.value(name))));
        let call = Call {
            choice: self.choice(phase),
            prompt: &prompt,
            directory: &walk.directory,
            top: walk.top.as_deref(),
            variables: self.variables(),
            timeout: walk.shared.options.timeout,
            is_own: &|line| walk.own.has(line),
        };
        walk.guarded(self.run, || call.make(self.run))
    }

    /// Changes the task's notes, and leaves it open.
    pub fn annotate(&self, event: &str, edit: impl Fn(&Page, usize) -> Vec<Splice>) -> Result<()> {
        let said = BodyEdit { event, about: self.task.text(), entry: None };
        let edit = |page: &Page| Ok(edit(page, page.expect(&self.task.address)?));
        self.run.note("annotate", || self.walk.sheet.edit(self.run.env, said, edit))
    }

    pub fn tick(&self, entry: Option<&str>, edit: impl Fn(&Page, usize) -> Vec<Splice>) -> Result<()> {
        let said = BodyEdit {
            event: if self.task.is_criterion() { "verified" } else { "task done" },
            about: self.task.text(),
            entry,
        };
        let own = |page: &Page| page.expect(&self.task.address);
        self.walk.set(self.run, said, true, |page| Ok(vec![own(page)?]), |page| Ok(edit(page, own(page)?)))
    }
}
