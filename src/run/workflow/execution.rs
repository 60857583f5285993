//! One run of a document: its workflows, its hooks, and the write-back of what is the run's to write.

use std::path::Path;

use super::job::{Mode, Workflow};
use super::source::Source;
use crate::error::{Code, Error, Result, RunHint};
use crate::format::markdown::text::{self, counted};
use crate::format::xmd::{self, Changes, Document, Scalar, Section, Step, Values};
use crate::run::engine::{Cause, Environment, Outcome, Run};
use crate::run::failure::failed;
use crate::run::model::Conversation;
use crate::run::program::{Finished, Program, StepResult};

/// The most that `save` keeps.
const SAVED_BYTES: usize = 64 << 10;

/// How much of a response is shown. `save` gets all of it.
const SHOWN_RESPONSE: usize = 2000;

/// What a hook must not record of a run in which a step failed.
const CLAIMS_OF_SUCCESS: [&str; 4] = ["ok", "success", "succeeded", "passed"];

/// One run of a document.
pub(super) struct Execution<'a> {
    pub run: &'a Run<'a>,
    pub job: &'a Workflow,
    pub document: &'a Document,
    pub directory: &'a Path,
    pub top: Option<&'a Path>,
    pub memory: Values,
    pub changes: Changes,
    results: Vec<StepResult>,
}

impl Workflow {
    pub fn run_in(&self, run: &Run, directory: &Path, top: Option<&Path>) -> Result<Finished> {
        let document = &Document::parse(&run.note("document", || self.source.text(run.env))?);
        document.ignored().into_iter().for_each(|fault| run.env.warn(fault.in_file(self.source.name(run.env))));
        let memory = document.first("memory").map(|section| section.memory.clone()).unwrap_or_default();
        let mut execution = Execution {
            run,
            job: self,
            document,
            directory,
            top,
            memory,
            changes: Changes::default(),
            results: Vec::new(),
        };
        let tasks = match &self.mode {
            Mode::Workflows(name) => execution.all(name.as_deref()).map(|()| Vec::new())?,
            Mode::Trigger(header, _) => execution.trigger(header).map(|()| Vec::new())?,
            Mode::Agent { replans, is_autonomous, is_dry_run } => {
                execution.work_on_goal(*replans, *is_autonomous, *is_dry_run)?
            }
        };
        let (steps, name) = (execution.results, self.source.name(run.env));
        match steps.iter().filter(|step| !step.ok).count() {
            0 => Ok(Finished {
                summary: format!("{name}: {} ran, and none failed.", counted(steps.len(), "step")),
                tasks,
                steps,
                ..Finished::default()
            }),
            failures => {
                Err(failed(format!("{name}: {failures} of {} failed.", counted(steps.len(), "step")))
                    .with("steps", steps))
            }
        }
    }
}

impl Program for Workflow {
    fn title(&self, env: &Environment) -> String {
        match &self.mode {
            Mode::Workflows(_) => format!("xmd run {}", self.source.name(env)),
            Mode::Agent { .. } => format!("xmd agent {}", self.source.name(env)),
            Mode::Trigger(header, _) => format!("{header} of {}", self.source.name(env)),
        }
    }

    fn subjects(&self) -> Vec<String> {
        vec![serde_json::json!(self.source).to_string()]
    }

    /// The branch's documents run at the top of the worktree, and a file where the command was given.
    fn run(&self, run: &Run) -> Result<Finished> {
        let (env, is_on_branch) = (run.env, matches!(self.source, Source::Branch(_)));
        self.run_in(run, if is_on_branch { env.worktree()? } else { &env.directory }, env.top.as_deref())
    }
}

impl<'a> Execution<'a> {
    pub fn value(&self, name: &str) -> Option<Scalar> {
        match (name.split_once('.')?, &self.job.mode) {
            (("memory", key), _) => self.memory.get(key).cloned(),
            (("runtime", _), _) => self.memory.get(name).cloned(),
            (("trigger", key), Mode::Trigger(_, values)) => values.get(key).map(|fact| Scalar::string(fact)),
            _ => None,
        }
    }

    pub fn remember(&mut self, key: &str, value: Scalar) {
        self.memory.set(key, value.clone());
        self.changes.memory.set(key, value);
    }

    pub fn conversation<'c>(&'c self, prompt: &'c str) -> Conversation<'c> {
        let (model, max_tokens) = (self.job.model.as_deref(), self.job.max_tokens);
        Conversation {
            has_tools: false,
            model,
            max_tokens,
            timeout: self.job.timeout,
            ..Conversation::new(self.run.env, prompt)
        }
    }

    /// `None` if its condition does not hold.
    fn outcome(&mut self, step: &Step, is_own: bool) -> Result<Option<Outcome>> {
        if let Some(fault) = step.fault() {
            return Ok(Some(Outcome::failure(2, fault)));
        } else if step.text("if").is_some_and(|condition| xmd::holds(condition, |name| self.value(name)) != Ok(true)) {
            return Ok(None);
        }
        let mut outcome = self.run_action(step, is_own)?;
        let saved =
            if step.plugin == "http" { outcome.stdout.split_once('\n').unwrap_or_default().1 } else { &outcome.stdout };
        match step.saves().filter(|_| outcome.passed()) {
            Some(key) if saved.len() > SAVED_BYTES => {
                outcome = Outcome::failure(1, format!("The output is over 64 KiB, too much for {key}."))
            }
            Some(key) => self.remember(key, Scalar::output(saved)),
            None => {}
        }
        if step.plugin == "http" {
            outcome.stdout = text::clipped(&outcome.stdout, SHOWN_RESPONSE);
        }
        Ok(Some(outcome))
    }

    /// Runs every step, even after one fails, and says whether all passed.
    pub fn workflow(&mut self, name: Option<&str>, steps: &[Step], is_own: bool) -> Result<bool> {
        self.run.print(&format!("\n▶ workflow: {}", name.unwrap_or("(unnamed)")));
        let first = self.results.len();
        for (number, step) in (1..).zip(steps) {
            let (skipped, outcome) =
                self.outcome(step, is_own)?.map_or((true, Outcome::default()), |outcome| (false, outcome));
            let (ok, exit) = (outcome.passed(), outcome.exit);
            let output = match outcome.cause {
                Some(Cause::TimedOut | Cause::Signalled) => {
                    format!("{}\nIt {}.", outcome.printed(usize::MAX), outcome.ending()).trim().to_owned()
                }
                _ if ok || outcome.stderr.trim().is_empty() => outcome.stdout,
                _ => outcome.stderr,
            };
            let mark = if skipped {
                "– skipped".to_owned()
            } else if ok {
                "✓".to_owned()
            } else {
                format!("✗ (exit {exit})")
            };
            let lines = output.trim_end().lines().map(|line| format!("\n      {line}"));
            self.run.print(&format!("  step {number} @{} {mark}{}", step.plugin, String::from_iter(lines)));
            self.results.push(StepResult {
                workflow: name.map(str::to_owned),
                step: number,
                plugin: step.plugin.clone(),
                ok,
                skipped,
                exit,
                output,
            });
        }
        Ok(self.results[first..].iter().all(|result| result.ok))
    }

    pub fn sections(&mut self, sections: impl Iterator<Item = &'a Section>) -> Result<bool> {
        let (is_own, mut has_passed) = (self.job.source.is_own() && self.job.pinned.is_none(), true);
        for section in sections {
            has_passed &= self.workflow(section.name.as_deref(), &section.runnable_steps(), is_own)?;
        }
        Ok(has_passed)
    }

    fn named(&self, name: Option<&'a str>) -> Result<impl Iterator<Item = &'a Section> + use<'a>> {
        let known = Vec::from_iter(self.document.workflows(None).filter_map(|section| section.name.as_deref()));
        match name.filter(|_| self.document.workflows(name).next().is_none()) {
            Some(name) => Err(Error::new(
                Code::NotFound,
                format!("There is no workflow '{name}'."),
                format!("It has: {}.", known.join(", ")),
            )),
            None => Ok(self.document.workflows(name)),
        }
    }

    fn all(&mut self, name: Option<&'a str>) -> Result<()> {
        let mut sections = self.named(name)?.peekable();
        if sections.peek().is_none() {
            let has_triggers = self.document.triggers().next().is_some();
            let hint = if has_triggers { Some(RunHint::EnableTriggers) } else { None };
            self.run.print_with_hint("No workflow to run.", hint);
            return Ok(());
        }
        self.sections(sections).and_then(|_| self.finish())
    }

    /// A trigger runs its own steps and the workflows that it links to, or with neither all of them.
    fn trigger(&mut self, header: &str) -> Result<()> {
        for section in self.document.triggers().filter(|section| section.header() == header) {
            let links = Vec::from_iter(section.links().map(Some));
            if !section.steps.is_empty() {
                self.workflow(Some(header), &section.steps, false)?;
            }
            for name in if links.is_empty() && section.steps.is_empty() { vec![None] } else { links } {
                self.sections(self.named(name)?)?;
            }
        }
        self.finish()
    }

    pub fn apply_hooks(&mut self) {
        let has_failed = self.results.iter().any(|result| !result.ok);
        for kind in ["on_done", if has_failed { "on_failure" } else { "on_success" }] {
            for (key, value) in self
                .document
                .first(kind)
                .into_iter()
                .flat_map(|section| &section.hooks)
                .filter_map(|hook| xmd::assignment(hook))
            {
                if !xmd::is_runtime_key(key) {
                    self.run.print(&format!(
                        "  ⚠ refused: @{kind} may only write runtime.* keys, so '{key}' stays as it is."
                    ));
                } else if has_failed
                    && kind == "on_done"
                    && CLAIMS_OF_SUCCESS.contains(&value.text.to_lowercase().as_str())
                {
                    self.run.print(&format!("  ⚠ a step failed, so {key} is \"failed\" and not \"{}\".", value.text));
                    self.remember(key, Scalar::string("failed"));
                } else {
                    self.remember(key, value);
                }
            }
        }
    }

    pub fn write_back(&self) -> Result<()> {
        self.run.note("write-back", || {
            self.job.source.write(self.run.env, &format!("memory after {}", self.run.id), &self.changes)
        })
    }

    fn finish(&mut self) -> Result<()> {
        self.apply_hooks();
        if self.job.writes && (self.document.first("memory").is_some() || self.changes.memory.iter().next().is_some()) {
            self.write_back()?;
            self.run.print("\n· memory written back");
        }
        Ok(())
    }
}
