//! The tasks that lead other tasks: `parallel:`, `for:` and `include:`.

use std::sync::atomic::{AtomicBool, Ordering};

use super::language::Address;
use super::own_commands::OwnCommands;
use super::runner::{ChecklistRunner, Progress, Scope, Within};
use super::snapshot::Snapshot;
use super::source::Checklist;
use super::task_list;
use super::task_runner::TaskRunner;
use crate::error::Result;
use crate::format::markdown::text;
use crate::run::prompts::{Phase, replies};
use crate::workspace::BodyEdit;

/// How many children of a `parallel:` task run at once.
const WIDTH: usize = 16;

const DEEPEST_INCLUDE: usize = 32;

impl TaskRunner<'_> {
    /// The outermost tasks under this one.
    fn children(&self) -> Result<Vec<Address>> {
        self.run.note("children", || {
            let snapshot = self.runner.checklist.read(self.run.env)?;
            let children =
                task_list::siblings(&snapshot.tasks, snapshot.under(&self.task.address)?);
            Ok(children
                .map(|child| snapshot.tasks[child].address.clone())
                .collect())
        })
    }

    pub(super) fn in_parallel(&self) -> Result<Progress> {
        let Self { runner, scope, .. } = *self;
        let has_ended = AtomicBool::new(false);
        self.run.each(&self.children()?, WIDTH, |branch, child| {
            let within = Some(Within::TaskAndChildren(child.clone()));
            let scope = Scope {
                within,
                is_parallel: true,
                ..scope.clone()
            };
            if runner.run_tasks(branch, &scope, true)? == Progress::End {
                has_ended.store(true, Ordering::Relaxed);
            }
            Ok(())
        })?;
        Ok(if has_ended.into_inner() {
            Progress::End
        } else {
            Progress::Worked
        })
    }

    fn items(&self) -> Result<Vec<String>> {
        let saved = self.task.note_values("for-item");
        if !saved.is_empty() {
            return Ok(saved);
        }

        let mut reply = self.call_to_succeed(Phase::List, &[])?.stdout;
        if reply.trim().is_empty() {
            reply = self.task.body.replace(',', "\n");
        }
        let items = replies::items(&reply);
        self.annotate("items listed", |snapshot, own| {
            snapshot.notes(own, "for-item", &items)
        })?;
        Ok(items)
    }

    fn descendants(&self, snapshot: &Snapshot) -> Result<Vec<usize>> {
        Ok(snapshot.under(&self.task.address)?.collect())
    }

    /// Unticks the loop's tasks, and notes which item they are now for.
    fn begin_item(&self, item: &str, is_first: bool) -> Result<()> {
        let notes = |snapshot: &Snapshot| {
            let mut splices = Vec::new();
            if !is_first {
                // What the last item's tasks found does not hold for this one.
                for child in self.descendants(snapshot)? {
                    splices.extend(snapshot.notes(child, "answer", &[]));
                    splices.extend(snapshot.notes(child, "for-item", &[]));
                }
            }
            let own = snapshot.expect(&self.task.address)?;
            splices.extend(snapshot.notes(own, "for-current", &[item.to_owned()]));
            Ok(splices)
        };

        let edit_note = BodyEdit {
            event: "next item",
            about: item,
            ..BodyEdit::default()
        };
        self.runner.set_marks(
            self.run,
            edit_note,
            false,
            |snapshot| self.descendants(snapshot),
            notes,
        )
    }

    pub(super) fn for_each(&self) -> Result<Progress> {
        if self.children()?.is_empty() {
            return Err(self.invalid(
                "`for:` has no tasks to repeat.",
                "Indent a checkbox under it.",
            ));
        }
        let items = self.items()?;
        if items.is_empty() {
            self.skip(|snapshot| self.descendants(snapshot), |_| Ok(Vec::new()))?;
        }

        let current_item = self.task.note_values("for-current").pop();
        let current = items
            .iter()
            .position(|item| Some(item) == current_item.as_ref());
        for (number, item) in items.iter().enumerate().skip(current.unwrap_or(0)) {
            if current != Some(number) {
                self.begin_item(item, number == 0)?;
            }

            let within = Some(Within::Children(self.task.address.clone()));
            let scope = Scope {
                within,
                item: Some(item.clone()),
                ..self.scope.clone()
            };
            if self.runner.run_tasks(self.run, &scope, true)? == Progress::End {
                return Ok(Progress::End);
            }
        }
        Ok(Progress::Worked)
    }

    /// The file that the task names, and whether its commands are the user's own too.
    fn included_file(&self) -> Result<(Checklist, bool)> {
        let runner = self.runner;
        let path = self.folder().join(self.filled(&self.task.body)?);
        let checklist = Checklist::at(&path).map_err(|cause| {
            self.invalid(&cause.message, "The path is relative to the checklist.")
        })?;

        let is_named_by_user = runner.own.has(&self.task.body) && !self.task.body.contains("{{");
        let is_allowed = match &checklist {
            Checklist::File(file) => {
                let is_in_worktree = runner.top.as_ref().is_some_and(|top| file.starts_with(top));
                is_named_by_user || is_in_worktree || file.starts_with(&runner.directory)
            }
            Checklist::Ticket(_) => false,
        };
        if !is_allowed {
            return Err(self.invalid(
                "Only a markdown file in this worktree can be included.",
                "Run it by itself.",
            ));
        }

        let is_circular = checklist == runner.checklist || runner.includers.contains(&checklist);
        if is_circular || runner.includers.len() == DEEPEST_INCLUDE {
            let name = checklist.name(self.run.env);
            let message =
                format!("{name} includes itself, or files nest over {DEEPEST_INCLUDE} deep.");
            return Err(self.invalid(&message, "Remove one `include:`."));
        }

        let is_own = is_named_by_user && !checklist.is_in_workspace();
        Ok((checklist, is_own))
    }

    /// The file's own boxes are ticked. In a loop it starts afresh for each item.
    pub(super) fn include(&self) -> Result<Progress> {
        let outer = self.runner;
        let (checklist, is_own) = self.run.note("include", || self.included_file())?;
        let own = if is_own {
            outer.own
        } else {
            &OwnCommands::default()
        };
        let mut inner = ChecklistRunner {
            checklist,
            own,
            ..outer.clone()
        };
        inner.includers.push(outer.checklist.clone());

        self.run
            .say(&format!("include: {}", text::one_line(&self.task.body)));
        if self.scope.item.is_some() {
            inner.reset(self.run)?;
        }
        if self.scope.is_parallel {
            inner.trust_current_ticks(self.run)?;
        }

        let scope = Scope {
            within: None,
            ..self.scope.clone()
        };
        outer.guarding_ticks(self.run, || inner.run_tasks(self.run, &scope, true))
    }
}
