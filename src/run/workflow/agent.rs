//! `xmd agent`: from the goal to tasks, and from each task to its workflow.

use std::collections::HashMap;

use super::execution::Execution;
use crate::error::{Code, Error, Result, RunHint};
use crate::format::markdown::text;
use crate::format::xmd::{self, Changes, Document, Scalar, Section};
use crate::run::failure::failed;
use crate::run::model::NOT_SET_UP;
use crate::run::prompts::replies;

const MOST_TASKS: usize = 8;

impl Execution<'_> {
    fn goal_and_memory(&self, goal: &str) -> String {
        let memory: String = self
            .memory
            .iter()
            .map(|(key, value)| format!("{key}: {}\n", text::clipped(&value.written(), 500)))
            .collect();
        format!("The goal:\n{goal}\n\nWhat is known:\n{memory}")
    }

    /// It gives nothing if there is no model to ask.
    fn plan(&self, goal: &str, done: &[&str]) -> Result<Vec<String>> {
        let prompt = format!(
            "{}\nDone already: {}\nWorkflows: {}\n\n\
            Reply with only the tasks that are left, at most {MOST_TASKS}, each on a line that starts with `- `. \
            End a task with `-> NAME` if one of those workflows does it.",
            self.goal_and_memory(goal),
            done.join("; "),
            self.workflow_names(),
        );
        let outcome = self.conversation(&prompt).run(self.run)?;
        if outcome.exit == NOT_SET_UP {
            self.run.env.warn(Error::new(
                Code::NoWorker,
                "No tasks were planned.",
                outcome.stderr,
            ));
            return Ok(Vec::new());
        }
        if !outcome.passed() {
            return Err(failed(format!("No tasks were planned: {}", outcome.stderr)));
        }

        Ok(replies::items(&outcome.stdout)
            .into_iter()
            .map(|task| without_open_box(&task).to_owned())
            .filter(|task| !task.is_empty() && !done.contains(&task.as_str()))
            .take(MOST_TASKS)
            .collect())
    }

    /// The model writes the steps, so each needs approval.
    fn run_model_steps(&mut self, goal: &str, task: &str) -> Result<bool> {
        let prompt = format!(
            "{}\nThe task: {task}\n\nReply with only the steps that do this task, in this form:\n\n\
            - @shell\n  run: a command\n- @write\n  path: a/relative/path\n  content: |\n    its lines\n",
            self.goal_and_memory(goal)
        );
        let outcome = self.conversation(&prompt).run(self.run)?;
        let lines = outcome
            .stdout
            .lines()
            .filter(|line| !line.starts_with("```"));
        let written = Document::parse(&format!(
            "@workflow\n{}",
            lines.collect::<Vec<_>>().join("\n")
        ));
        let steps = Vec::from_iter(
            written
                .workflows(None)
                .flat_map(|section| section.steps.clone()),
        );
        if steps.is_empty() {
            return Err(failed(format!(
                "The model wrote no steps for '{task}'. {}",
                outcome.stderr
            )));
        }
        self.workflow(Some(task), &steps, false)
    }

    /// Each open task, with how many before it have the same text.
    fn open_tasks(
        &self,
        goal: &str,
        replans: bool,
        is_dry_run: bool,
    ) -> Result<Vec<(String, usize)>> {
        let known = self
            .document
            .first("tasks")
            .map_or(&[][..], |section| &section.tasks);
        let mut times_seen = HashMap::new();
        let mut done = Vec::new();
        let mut open = Vec::new();
        for task in known {
            let earlier = times_seen.entry(&task.text).or_insert(0);
            if task.done {
                done.push(task.text.as_str());
            } else {
                open.push((task.text.clone(), *earlier));
            }
            *earlier += 1;
        }

        if !replans && !known.is_empty() {
            return Ok(open);
        }
        let planned = self.plan(goal, &done)?;
        if planned.is_empty() {
            return Ok(open);
        }

        self.run.print(&format!(
            "\n◆ planned {}",
            text::counted(planned.len(), "task")
        ));
        let replaced = open.into_iter().map(|(task, _)| task).collect();
        let changes = Changes {
            planned: planned.clone(),
            replaced,
            ..Changes::default()
        };
        self.run.note("plan", || {
            if is_dry_run {
                Ok(())
            } else {
                self.job
                    .source
                    .write(self.run.env, "tasks planned", &changes)
            }
        })?;
        Ok(planned.into_iter().map(|task| (task, 0)).collect())
    }

    /// Whether the task was run, and all of its steps passed.
    fn work_on_task(
        &mut self,
        goal: &str,
        task: &str,
        is_autonomous: bool,
        is_dry_run: bool,
    ) -> Result<bool> {
        let link = xmd::link(task);
        let mut linked = Vec::new();
        if let Some(link) = link {
            let is_linked = |section: &&Section| {
                section
                    .name
                    .as_ref()
                    .is_some_and(|name| xmd::is_same_name(link, name))
            };
            linked.extend(self.document.workflows(None).filter(is_linked));
        }

        if !is_autonomous && linked.iter().all(|section| section.steps.is_empty()) {
            let why = match link {
                Some(link) => format!("no workflow '{link}' has a step"),
                None => {
                    "it links to no workflow (--autonomous has a model write its steps)".to_owned()
                }
            };
            self.run
                .print(&format!("\n○ task skipped, since {why}: {task}"));
            return Ok(false);
        }
        if is_dry_run {
            self.run.print(&format!("\n● would run: {task}"));
            return Ok(false);
        }

        self.run.print(&format!("\n● task: {task}"));
        if linked.is_empty() {
            self.run_model_steps(goal, task)
        } else {
            self.sections(&linked)
        }
    }

    /// Returns the tasks that it ticked.
    pub(super) fn work_on_goal(
        &mut self,
        replans: bool,
        is_autonomous: bool,
        is_dry_run: bool,
    ) -> Result<Vec<String>> {
        let goal = match self.document.first("goal") {
            Some(goal) if !goal.text.is_empty() => &goal.text,
            _ => {
                return Err(Error::new(
                    Code::Unreadable,
                    "The document has no @goal.",
                    RunHint::AddGoal,
                ));
            }
        };
        self.run.print(&format!("◆ goal: {goal}"));

        for (task, nth) in self.open_tasks(goal, replans, is_dry_run)? {
            if self.work_on_task(goal, &task, is_autonomous, is_dry_run)? {
                self.changes.ticked.push((task, nth));
                // A later task may park the run, or be denied.
                self.write_back()?;
            }
        }

        let ticked: Vec<_> = self
            .changes
            .ticked
            .iter()
            .map(|(task, _)| task.clone())
            .collect();
        if !is_dry_run {
            let runs = self
                .memory
                .get("runtime.agent_runs")
                .and_then(|count| count.value.as_u64())
                .unwrap_or(0);
            self.remember(
                "runtime.agent_runs",
                Scalar::typed(&runs.saturating_add(1).to_string()),
            );
            self.remember(
                "runtime.tasks_done_last",
                Scalar::typed(&ticked.len().to_string()),
            );
            self.apply_hooks();
            self.write_back()?;
            self.run.print(&format!(
                "\n· {} done, and memory written back",
                text::counted(ticked.len(), "task")
            ));
        }
        Ok(ticked)
    }
}

/// A model may write its plan as a checklist.
fn without_open_box(task: &str) -> &str {
    match crate::format::markdown::strip_box(task) {
        Some((false, rest)) => rest.trim(),
        _ => task.trim(),
    }
}
