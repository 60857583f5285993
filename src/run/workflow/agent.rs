//! `xmd agent`: from the goal to tasks, and from each task to its workflow.

use super::execution::Execution;
use crate::error::{Code, Error, Result, RunHint};
use crate::format::markdown::text;
use crate::format::xmd::{self, Changes, Document, Scalar};
use crate::run::failure::failed;
use crate::run::model::NOT_SET_UP;
use crate::run::prompts::replies;

const MOST_TASKS: usize = 8;

impl Execution<'_> {
    fn goal_and_memory(&self, goal: &str) -> String {
        let memory = String::from_iter(
            self.memory.iter().map(|(key, value)| format!("{key}: {}\n", text::clipped(&value.written(), 500))),
        );
        format!("The goal:\n{goal}\n\nWhat is known:\n{memory}")
    }

    /// `None` if there is no model to ask.
    fn plan(&self, goal: &str, done: &[&str]) -> Result<Option<Vec<String>>> {
        let workflows =
            Vec::from_iter(self.document.workflows(None).filter_map(|section| section.name.as_deref())).join(", ");
        let prompt = format!(
            "{}\nDone already: {}\nWorkflows: {workflows}\n\nReply with only the tasks that are left, at most {MOST_TASKS}, each on a \
            line that starts with `- `. End a task with `-> NAME` if one of those workflows does it.",
            self.goal_and_memory(goal),
            done.join("; ")
        );
        let outcome = self.conversation(&prompt).run(self.run)?;
        let tasks =
            replies::items(&outcome.stdout).into_iter().map(|task| task.trim_start_matches("[ ]").trim().to_owned());
        match outcome.exit {
            0 => Ok(Some(
                tasks.filter(|task| !task.is_empty() && !done.contains(&task.as_str())).take(MOST_TASKS).collect(),
            )),
            NOT_SET_UP => {
                self.run.env.warn(Error::new(Code::NoWorker, "No tasks were planned.", outcome.stderr));
                Ok(None)
            }
            _ => Err(failed(format!("No tasks were planned: {}", outcome.stderr))),
        }
    }

    /// The model writes the steps, so each needs approval.
    fn run_model_steps(&mut self, goal: &str, task: &str) -> Result<bool> {
        let prompt = format!(
            "{}\nThe task: {task}\n\nReply with only the steps that do this task, in this form:\n\n\
            - @shell\n  run: a command\n- @write\n  path: a/relative/path\n  content: |\n    its lines\n",
            self.goal_and_memory(goal)
        );
        let outcome = self.conversation(&prompt).run(self.run)?;
        let lines = outcome.stdout.lines().filter(|line| !line.starts_with("```"));
        let written = Document::parse(&format!("@workflow\n{}", lines.collect::<Vec<_>>().join("\n")));
        let steps = Vec::from_iter(written.workflows(None).flat_map(|section| section.steps.clone()));
        if steps.is_empty() {
            return Err(failed(format!("The model wrote no steps for '{task}'. {}", outcome.stderr)));
        }
        self.workflow(Some(task), &steps, false)
    }

    /// Each open task, with how many before it have the same text.
    fn open_tasks(&self, goal: &str, replans: bool, is_dry_run: bool) -> Result<Vec<(String, usize)>> {
        let known = self.document.first("tasks").map_or(&[][..], |section| &section.tasks);
        let done = Vec::from_iter(known.iter().filter(|task| task.done).map(|task| task.text.as_str()));
        let planned = (replans || known.is_empty()).then(|| self.plan(goal, &done)).transpose()?.flatten();
        let Some(planned) = planned.filter(|planned| !planned.is_empty()) else {
            let mut seen = std::collections::HashMap::new();
            let numbered =
                known.iter().map(|task| (task, *seen.entry(&task.text).and_modify(|count| *count += 1).or_default()));
            return Ok(numbered.filter(|(task, _)| !task.done).map(|(task, nth)| (task.text.clone(), nth)).collect());
        };
        self.run.print(&format!("\n◆ planned {}", text::counted(planned.len(), "task")));
        let replaced = known.iter().filter(|task| !task.done).map(|task| task.text.clone()).collect();
        let changes = Changes { planned: planned.clone(), replaced, ..Changes::default() };
        self.run.note("plan", || {
            if is_dry_run { Ok(()) } else { self.job.source.write(self.run.env, "tasks planned", &changes) }
        })?;
        Ok(planned.into_iter().map(|task| (task, 0)).collect())
    }

    /// Returns the tasks that it ticked.
    pub(super) fn work_on_goal(&mut self, replans: bool, is_autonomous: bool, is_dry_run: bool) -> Result<Vec<String>> {
        let (document, run) = (self.document, self.run);
        let aimless = || Error::new(Code::Unreadable, "The document has no @goal.", RunHint::AddGoal);
        let goal = &document.first("goal").filter(|goal| !goal.text.is_empty()).ok_or_else(aimless)?.text;
        run.print(&format!("◆ goal: {goal}"));
        for (task, nth) in self.open_tasks(goal, replans, is_dry_run)? {
            let linked = Vec::from_iter(document.workflows(None).filter(|it| {
                xmd::link(&task).zip(it.name.as_deref()).is_some_and(|(link, name)| xmd::is_same_name(link, name))
            }));
            if let Some(link) =
                xmd::link(&task).filter(|_| !is_autonomous && linked.iter().all(|it| it.steps.is_empty()))
            {
                run.print(&format!("\n○ task skipped, since no workflow '{link}' has a step: {task}"));
            } else if linked.is_empty() && !is_autonomous {
                run.print(&format!(
                    "\n○ task skipped, since it links to no workflow (--autonomous has a model write its steps): {task}"
                ));
            } else if is_dry_run {
                run.print(&format!("\n● would run: {task}"));
            } else {
                run.print(&format!("\n● task: {task}"));
                if if linked.is_empty() {
                    self.run_model_steps(goal, &task)?
                } else {
                    self.sections(linked.into_iter())?
                } {
                    self.changes.ticked.push((task, nth));
                    // A later task may park the run, or be denied.
                    self.write_back()?;
                }
            }
        }
        let ticked = Vec::from_iter(self.changes.ticked.iter().map(|(task, _)| task.clone()));
        if !is_dry_run {
            let runs = self.memory.get("runtime.agent_runs").and_then(|count| count.value.as_u64()).unwrap_or(0);
            self.remember("runtime.agent_runs", Scalar::typed(&runs.saturating_add(1).to_string()));
            self.remember("runtime.tasks_done_last", Scalar::typed(&ticked.len().to_string()));
            self.apply_hooks();
            self.write_back()?;
            run.print(&format!("\n· {} done, and memory written back", text::counted(ticked.len(), "task")));
        }
        Ok(ticked)
    }
}
