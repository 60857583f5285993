//! The tasks that lead other tasks: `parallel:`, `for:` and `include:`.

use std::sync::atomic::{AtomicBool, Ordering};

use super::language::{self, Address};
use super::own::Own;
use super::sheet::{Page, Sheet};
use super::turn::Turn;
use super::walk::{Flow, Scope, Walk, Within};
use crate::error::Result;
use crate::format::markdown::text;
use crate::run::engine::substitution::in_text;
use crate::run::prompts::{Phase, replies};
use crate::workspace::BodyEdit;

/// How many children of a `parallel:` task run at once.
const WIDTH: usize = 16;

const DEEPEST_INCLUDE: usize = 32;

impl Turn<'_> {
    /// The outermost tasks under this one.
    fn children(&self) -> Result<Vec<Address>> {
        self.run.note("children", || {
            let page = self.walk.sheet.read(self.run.env)?;
            let own = page.expect(&self.task.address)?;
            Ok(language::siblings(&page.tasks, own + 1..page.tasks[own].end)
                .map(|child| page.tasks[child].address.clone())
                .collect())
        })
    }

    pub(super) fn in_parallel(&self) -> Result<Flow> {
        let (walk, scope, has_ended) = (self.walk, self.scope, AtomicBool::new(false));
        self.run.each(&self.children()?, WIDTH, |branch, child| {
            let scope =
                Scope { within: Some(Within::TaskAndChildren(child.clone())), is_parallel: true, ..scope.clone() };
            walk.through(branch, &scope, true).map(|flow| _ = has_ended.fetch_or(flow == Flow::End, Ordering::Relaxed))
        })?;
        Ok(if has_ended.into_inner() { Flow::End } else { Flow::Worked })
    }

    fn items(&self) -> Result<Vec<String>> {
        let saved = self.task.noted("for-item");
        if !saved.is_empty() {
            return Ok(saved);
        }
        let reply = self.call_to_succeed(Phase::List, &[])?.stdout;
        let items = replies::items(&if reply.trim().is_empty() { self.task.body.replace(',', "\n") } else { reply });
        self.annotate("items listed", |page, own| page.notes(own, "for-item", &items)).map(|()| items)
    }

    pub(super) fn for_each(&self) -> Result<Flow> {
        if self.children()?.is_empty() {
            return Err(self.invalid("`for:` has no tasks to repeat.", "Indent a checkbox under it."));
        }
        let (items, address) = (self.items()?, &self.task.address);
        let under = |page: &Page| page.expect(address).map(|own| Vec::from_iter(own + 1..page.tasks[own].end));
        if items.is_empty() {
            self.skip(under, |_| Ok(Vec::new()))?;
        }
        let current =
            self.task.noted("for-current").pop().and_then(|item| items.iter().position(|known| *known == item));
        for (number, item) in items.iter().enumerate().skip(current.unwrap_or(0)) {
            if current != Some(number) {
                // What the last item's tasks found does not hold for this one.
                let notes = |page: &Page| {
                    let stale = under(page)?
                        .into_iter()
                        .filter(|_| number > 0)
                        .flat_map(|child| ["answer", "for-item"].map(|label| page.notes(child, label, &[])));
                    Ok(stale
                        .flatten()
                        .chain(page.notes(page.expect(address)?, "for-current", &items[number..=number]))
                        .collect())
                };
                self.walk.set(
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
            if self.walk.through(self.run, &scope, true)? == Flow::End {
                return Ok(Flow::End);
            }
        }
        Ok(Flow::Worked)
    }

    /// The file's own boxes are ticked. In a loop it starts afresh for each item.
    pub(super) fn include(&self) -> Result<Flow> {
        let (walk, env) = (self.walk, self.run.env);
        let (sheet, is_theirs) = self.run.note("include", || {
            let path = self.folder().join(in_text(&self.task.body, |name| self.value(name)));
            let sheet = Sheet::at(&path).map_err(|cause| self.invalid(&cause.message, "The path is relative to the checklist."))?;
            let is_theirs = walk.own.has(&self.task.body) && !self.task.body.contains("{{");
            let is_inside = matches!(&sheet, Sheet::File(file) if walk.top.iter().chain([&walk.directory]).any(|top| file.starts_with(top)));
            if sheet.ticket().is_some() || !(is_theirs || is_inside) {
                return Err(self.invalid("Only a markdown file in this worktree can be included.", "Run it by itself."));
            } else if sheet == walk.sheet || walk.includers.contains(&sheet) || walk.includers.len() == DEEPEST_INCLUDE {
                let message = format!("{} includes itself, or files nest over {DEEPEST_INCLUDE} deep.", sheet.name(env));
                return Err(self.invalid(&message, "Remove one `include:`."));
            }
            Ok((sheet.clone(), is_theirs && !sheet.is_in_workspace()))
        })?;
        let includers = [walk.includers.clone(), vec![walk.sheet.clone()]].concat();
        let own = if is_theirs { walk.own } else { &Own::default() };
        let inner = Walk { sheet, own, includers, ..walk.clone() };
        self.run.say(&format!("include: {}", text::one_line(&self.task.body)));
        self.scope.item.iter().try_for_each(|_| inner.reset(self.run))?;
        if self.scope.is_parallel {
            inner.believe_all(self.run)?;
        }
        walk.guarded(self.run, || inner.through(self.run, &Scope { within: None, ..self.scope.clone() }, true))
    }
}
