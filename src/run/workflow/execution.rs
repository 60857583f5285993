//! One run of a document: its workflows, its hooks, and the write-back of what is the run's to
//! write.

use std::path::Path;

use super::job::{Mode, Workflow};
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
        let name = self.source.name(run.env);
        let document = &Document::parse(&run.note("document", || self.source.text(run.env))?);
        for fault in document.ignored() {
            run.env.warn(fault.in_file(&name));
        }

        let mut execution = Execution {
            run,
            job: self,
            document,
            directory,
            top,
            memory: document
                .first("memory")
                .map(|section| section.memory.clone())
                .unwrap_or_default(),
            changes: Changes::default(),
            results: Vec::new(),
        };
        let mut tasks = Vec::new();
        match &self.mode {
            Mode::Workflows(only) => execution.all(only.as_deref())?,
            Mode::Trigger(header, _) => execution.trigger(header)?,
            Mode::Agent {
                replans,
                is_autonomous,
                is_dry_run,
            } => {
                tasks = execution.work_on_goal(*replans, *is_autonomous, *is_dry_run)?;
            }
        }

        let steps = execution.results;
        let total = counted(steps.len(), "step");
        let failures = steps.iter().filter(|step| !step.ok).count();
        if failures > 0 {
            return Err(
                failed(format!("{name}: {failures} of {total} failed.")).with("steps", steps)
            );
        }
        Ok(Finished {
            summary: format!("{name}: {total} ran, and none failed."),
            tasks,
            steps,
            ..Finished::default()
        })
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

    fn run(&self, run: &Run) -> Result<Finished> {
        self.run_in(run, self.source.directory(run.env)?, run.env.top.as_deref())
    }
}

/// What is shown of a step's outcome.
fn shown_output(outcome: Outcome) -> String {
    if matches!(outcome.cause, Some(Cause::TimedOut | Cause::Signalled)) {
        return format!("{}\nIt {}.", outcome.printed(usize::MAX), outcome.ending())
            .trim()
            .to_owned();
    }
    if outcome.passed() || outcome.stderr.trim().is_empty() {
        outcome.stdout
    } else {
        outcome.stderr
    }
}

fn step_lines(result: &StepResult) -> String {
    let mark = if result.skipped {
        "– skipped".to_owned()
    } else if result.ok {
        "✓".to_owned()
    } else {
        format!("✗ (exit {})", result.exit)
    };
    let output: String = result
        .output
        .trim_end()
        .lines()
        .map(|line| format!("\n      {line}"))
        .collect();
    format!("  step {} @{} {mark}{output}", result.step, result.plugin)
}

impl<'a> Execution<'a> {
    pub fn value(&self, name: &str) -> Option<Scalar> {
        match (name.split_once('.')?, &self.job.mode) {
            (("memory", key), _) => self.memory.get(key).cloned(),
            (("runtime", _), _) => self.memory.get(name).cloned(),
            (("trigger", key), Mode::Trigger(_, values)) => {
                values.get(key).map(|fact| Scalar::string(fact))
            }
            _ => None,
        }
    }

    pub fn remember(&mut self, key: &str, value: Scalar) {
        self.memory.set(key, value.clone());
        self.changes.memory.set(key, value);
    }

    pub fn conversation<'c>(&'c self, prompt: &'c str) -> Conversation<'c> {
        Conversation {
            has_tools: false,
            model: self.job.model.as_deref(),
            max_tokens: self.job.max_tokens,
            timeout: self.job.timeout,
            ..Conversation::new(self.run.env, prompt)
        }
    }

    /// `None` if its condition does not hold.
    fn outcome(&mut self, step: &Step, is_own: bool) -> Result<Option<Outcome>> {
        if let Some(fault) = step.fault() {
            return Ok(Some(Outcome::failure(2, fault)));
        }
        if let Some(condition) = step.text("if")
            && xmd::holds(condition, |name| self.value(name)) != Ok(true)
        {
            return Ok(None);
        }

        let mut outcome = self.run_action(step, is_own)?;
        let is_http = step.plugin == "http";
        if outcome.passed()
            && let Some(key) = step.saves()
        {
            // The first line of a response is its status.
            let saved = if is_http {
                outcome.stdout.split_once('\n').unwrap_or_default().1
            } else {
                &outcome.stdout
            };
            if saved.len() > SAVED_BYTES {
                return Ok(Some(Outcome::failure(
                    1,
                    format!("The output is over 64 KiB, too much for {key}."),
                )));
            }
            self.remember(key, Scalar::output(saved));
        }
        if is_http {
            outcome.stdout = text::clipped(&outcome.stdout, SHOWN_RESPONSE);
        }
        Ok(Some(outcome))
    }

    /// Runs every step, even after one fails, and says whether all passed.
    pub fn workflow(&mut self, name: Option<&str>, steps: &[Step], is_own: bool) -> Result<bool> {
        self.run
            .print(&format!("\n▶ workflow: {}", name.unwrap_or("(unnamed)")));
        let mut has_passed = true;
        for (number, step) in (1..).zip(steps) {
            let outcome = self.outcome(step, is_own)?;
            let skipped = outcome.is_none();
            let outcome = outcome.unwrap_or_default();
            let result = StepResult {
                workflow: name.map(str::to_owned),
                step: number,
                plugin: step.plugin.clone(),
                ok: outcome.passed(),
                skipped,
                exit: outcome.exit,
                output: shown_output(outcome),
            };

            self.run.print(&step_lines(&result));
            has_passed &= result.ok;
            self.results.push(result);
        }
        Ok(has_passed)
    }

    pub fn sections(&mut self, sections: &[&Section]) -> Result<bool> {
        let is_own = self.job.source.is_own() && self.job.pinned.is_none();
        let mut has_passed = true;
        for section in sections {
            has_passed &=
                self.workflow(section.name.as_deref(), &section.runnable_steps(), is_own)?;
        }
        Ok(has_passed)
    }

    pub fn workflow_names(&self) -> String {
        let names: Vec<_> = self
            .document
            .workflows(None)
            .filter_map(|section| section.name.as_deref())
            .collect();
        names.join(", ")
    }

    fn named(&self, name: Option<&'a str>) -> Result<Vec<&'a Section>> {
        let sections: Vec<_> = self.document.workflows(name).collect();
        if sections.is_empty()
            && let Some(name) = name
        {
            let hint = format!("It has: {}.", self.workflow_names());
            return Err(Error::new(
                Code::NotFound,
                format!("There is no workflow '{name}'."),
                hint,
            ));
        }
        Ok(sections)
    }

    fn all(&mut self, name: Option<&'a str>) -> Result<()> {
        let sections = self.named(name)?;
        if sections.is_empty() {
            let has_triggers = self.document.triggers().next().is_some();
            let hint = if has_triggers {
                Some(RunHint::EnableTriggers)
            } else {
                None
            };
            self.run.print_with_hint("No workflow to run.", hint);
            return Ok(());
        }
        self.sections(&sections)?;
        self.finish()
    }

    /// A trigger runs its own steps and the workflows that it links to, or with neither all of
    /// them.
    fn trigger(&mut self, header: &str) -> Result<()> {
        for section in self
            .document
            .triggers()
            .filter(|section| section.header() == header)
        {
            if !section.steps.is_empty() {
                self.workflow(Some(header), &section.steps, false)?;
            } else if section.links().next().is_none() {
                self.sections(&self.named(None)?)?;
            }
            for link in section.links() {
                self.sections(&self.named(Some(link))?)?;
            }
        }
        self.finish()
    }

    pub fn apply_hooks(&mut self) {
        let has_failed = self.results.iter().any(|result| !result.ok);
        self.apply_hook("on_done", has_failed);
        self.apply_hook(
            if has_failed {
                "on_failure"
            } else {
                "on_success"
            },
            false,
        );
    }

    fn apply_hook(&mut self, kind: &str, denies_success: bool) {
        let Some(section) = self.document.first(kind) else {
            return;
        };
        for (key, value) in section
            .hooks
            .iter()
            .filter_map(|hook| xmd::assignment(hook))
        {
            if !xmd::is_runtime_key(key) {
                let refusal = format!(
                    "  ⚠ refused: @{kind} may only write runtime.* keys, so '{key}' stays as it is."
                );
                self.run.print(&refusal);
            } else if denies_success
                && CLAIMS_OF_SUCCESS.contains(&value.text.to_lowercase().as_str())
            {
                self.run.print(&format!(
                    "  ⚠ a step failed, so {key} is \"failed\" and not \"{}\".",
                    value.text
                ));
                self.remember(key, Scalar::string("failed"));
            } else {
                self.remember(key, value);
            }
        }
    }

    pub fn write_back(&self) -> Result<()> {
        self.run.note("write-back", || {
            self.job.source.write(
                self.run.env,
                &format!("memory after {}", self.run.id),
                &self.changes,
            )
        })
    }

    fn finish(&mut self) -> Result<()> {
        self.apply_hooks();
        if self.job.writes
            && (self.document.first("memory").is_some()
                || self.changes.memory.iter().next().is_some())
        {
            self.write_back()?;
            self.run.print("\n· memory written back");
        }
        Ok(())
    }
}
