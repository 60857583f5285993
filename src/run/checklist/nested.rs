//! The tasks that lead other tasks: `parallel:`, `for:` and `include:`.

use std::sync::atomic::{AtomicBool, Ordering};

use super::language::{self, Address};
use super::own_commands::OwnCommands;
use super::runner::{ChecklistRunner, Progress, Scope, Within};
use super::source::{Checklist, Snapshot};
use super::task_runner::TaskRunner;
use crate::error::Result;
use crate::format::markdown::text;
use crate::run::engine::substitution::in_text;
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
            let own = snapshot.expect(&self.task.address)?;
            Ok(language::siblings(&snapshot.tasks, own + 1..snapshot.tasks[own].end)
                .map(|child| snapshot.tasks[child].address.clone())
                .collect())
        })
    }

    pub(super) fn in_parallel(&self) -> Result<Progress> {
        let (runner, scope, has_ended) = (self.runner, self.scope, AtomicBool::new(false));
        self.run.each(&self.children()?, WIDTH, |branch, child| {
            let scope =
                Scope { within: Some(Within::TaskAndChildren(child.clone())), is_parallel: true, ..scope.clone() };
            runner
                .run_tasks(branch, &scope, true)
                .map(|progress| _ = has_ended.fetch_or(progress == Progress::End, Ordering::Relaxed))
        })?;
        Ok(if has_ended.into_inner() { Progress::End } else { Progress::Worked })
    }

    fn items(&self) -> Result<Vec<String>> {
        let saved = self.task.note_values("for-item");
        if !saved.is_empty() {
            return Ok(saved);
        }
        let reply = self.call_to_succeed(Phase::List, &[])?.stdout;
        let items = replies::items(&if reply.trim().is_empty() { self.task.body.replace(',', "\n") } else { reply });
        self.annotate("items listed", |snapshot, own| snapshot.notes(own, "for-item", &items)).map(|()| items)
    }

    pub(super) fn for_each(&self) -> Result<Progress> {
        if self.children()?.is_empty() {
            return Err(self.invalid("`for:` has no tasks to repeat.", "Indent a checkbox under it."));
        }
        let (items, address) = (self.items()?, &self.task.address);
        let under =
            |snapshot: &Snapshot| snapshot.expect(address).map(|own| Vec::from_iter(own + 1..snapshot.tasks[own].end));
        if items.is_empty() {
            self.skip(under, |_| Ok(Vec::new()))?;
        }
        let current =
            self.task.note_values("for-current").pop().and_then(|item| items.iter().position(|known| *known == item));
        for (number, item) in items.iter().enumerate().skip(current.unwrap_or(0)) {
            if current != Some(number) {
                // What the last item's tasks found does not hold for this one.
                let notes = |snapshot: &Snapshot| {
                    let stale = under(snapshot)?
                        .into_iter()
                        .filter(|_| number > 0)
                        .flat_map(|child| ["answer", "for-item"].map(|label| snapshot.notes(child, label, &[])));
                    Ok(stale
                        .flatten()
                        .chain(snapshot.notes(snapshot.expect(address)?, "for-current", &items[number..=number]))
                        .collect())
                };
                self.runner.set_marks(
                    self.run,
                    BodyEdit { event: "next item", about: item, entry: None },
                    false,
                    under,
                    notes,
                )?;
            }
            let scope = Scope {
                within: Some(Within::Children(address.clone())),
                item: Some(item.clone()),
                ..self.scope.clone()
            };
            if self.runner.run_tasks(self.run, &scope, true)? == Progress::End {
                return Ok(Progress::End);
            }
        }
        Ok(Progress::Worked)
    }

    /// The file's own boxes are ticked. In a loop it starts afresh for each item.
    pub(super) fn include(&self) -> Result<Progress> {
        let (runner, env) = (self.runner, self.run.env);
        let (checklist, is_theirs) = self.run.note("include", || {
            let path = self.folder().join(in_text(&self.task.body, |name| self.value(name)));
            let checklist = Checklist::at(&path).map_err(|cause| self.invalid(&cause.message, "The path is relative to the checklist."))?;
            let is_theirs = runner.own.has(&self.task.body) && !self.task.body.contains("{{");
            let is_inside = matches!(&checklist, Checklist::File(file) if runner.top.iter().chain([&runner.directory]).any(|top| file.starts_with(top)));
            if checklist.ticket().is_some() || !(is_theirs || is_inside) {
                return Err(self.invalid("Only a markdown file in this worktree can be included.", "Run it by itself."));
            } else if checklist == runner.checklist || runner.includers.contains(&checklist) || runner.includers.len() == DEEPEST_INCLUDE {
                let message = format!("{} includes itself, or files nest over {DEEPEST_INCLUDE} deep.", checklist.name(env));
                return Err(self.invalid(&message, "Remove one `include:`."));
            }
            Ok((checklist.clone(), is_theirs && !checklist.is_in_workspace()))
        })?;
        let includers = [runner.includers.clone(), vec![runner.checklist.clone()]].concat();
        let own = if is_theirs { runner.own } else { &OwnCommands::default() };
        let inner = ChecklistRunner { checklist, own, includers, ..runner.clone() };
        self.run.say(&format!("include: {}", text::one_line(&self.task.body)));
        self.scope.item.iter().try_for_each(|_| inner.reset(self.run))?;
        if self.scope.is_parallel {
            inner.trust_current_ticks(self.run)?;
        }
        runner
            .guarding_ticks(self.run, || inner.run_tasks(self.run, &Scope { within: None, ..self.scope.clone() }, true))
    }
}
