//! A checklist's tasks as they were at one moment, and the edits that tick and annotate them. Pure.

use std::ops::Range;

use super::language::{Address, Task, TaskKind};
use super::task_list::{self, Role};
use crate::error::{Code, Error, Result};
use crate::format::Ticket;
use crate::format::markdown::outline::{Item, Outline, Splice};
use crate::format::markdown::{Document, is_lookalike, text, yaml};
use crate::format::section::{CRITERIA, TASKS};
use crate::run::workers::Profiles;

pub struct Snapshot {
    /// A file's whole text, or a ticket's body.
    pub source: String,
    pub outline: Outline,
    pub tasks: Vec<Task>,
    pub profiles: Profiles,
    pub ticket: Option<Ticket>,
}

/// A file's front matter, and where its body starts. A rule with prose under it is not front
/// matter.
fn front_matter(source: &str) -> Result<(Profiles, usize)> {
    let start = source.len() - source.trim_start_matches('\u{feff}').len();
    let none = Ok((Profiles::default(), start));
    let is_fence = |(_, line): &(usize, &str)| line.trim_end() == "---";

    let mut lines =
        text::lines_in(source, start..source.len()).skip_while(|(_, line)| line.trim().is_empty());
    let Some((open, opening)) = lines.next().filter(is_fence) else {
        return none;
    };
    let Some((close, closing)) = lines.find(is_fence) else {
        return none;
    };

    let front = &source[open + opening.len()..close];
    match yaml::parse(front) {
        Ok(values) => Ok((Profiles::read(&values)?, close + closing.len())),
        Err(error) if front.contains("profile") => Err(Error {
            line: error.line.map(|line| line + 1),
            ..error
        }),
        Err(_) => none,
    }
}

impl Snapshot {
    pub fn of_file(source: String) -> Result<Self> {
        let (profiles, start) = front_matter(&source)?;
        let outline = Outline::parse(&source, start)?;
        let tasks = task_list::tasks(&source, &outline, |_| Some(Role::Task));
        Ok(Self {
            source,
            outline,
            tasks,
            profiles,
            ticket: None,
        })
    }

    /// The warning for lines such as `- [~] text`, which look unfinished and are no tasks.
    pub fn odd_boxes(&self) -> Option<Error> {
        let is_odd = |item: &&Item| {
            let written = &self.source[item.whole.clone()];
            item.mark.is_none() && is_lookalike(written.lines().next().unwrap_or_default())
        };
        let odd = Vec::from_iter(self.outline.items.iter().filter(is_odd));
        let line = text::line_at(&self.source, odd.first()?.whole.start);
        let texts = Vec::from_iter(
            odd.iter()
                .map(|item| format!("'{}'", text::clipped(&item.text, 60))),
        );
        let message = format!(
            "No run takes these for tasks, open or done: {}.",
            text::listed(&texts, ", ")
        );
        Some(
            Error::notice(message, "Write `[ ]` to have one done, or `[x]` if it is.")
                .on_line(line),
        )
    }

    pub fn of_document(doc: &Document) -> Result<Self> {
        let body = doc.body();
        let source = body.source().to_owned();
        let outline = Outline::parse(&source, 0)?;

        let is_under = |name, offset| {
            body.named(name)
                .any(|section| section.content.contains(&offset))
        };
        let mut tasks = task_list::tasks(&source, &outline, |offset| {
            if is_under(CRITERIA, offset) {
                Some(Role::Criterion)
            } else if is_under(TASKS, offset) {
                Some(Role::Task)
            } else {
                None
            }
        });

        let criteria = body.criteria(CRITERIA);
        let lines_above = doc.body_line(0) - 1;
        for task in &mut tasks {
            task.line += lines_above;
            if !task.is_criterion() {
                continue;
            }

            // The rules' reading of a criterion is the only one.
            let start = outline.items[task.item].whole.start;
            let position =
                criteria.partition_point(|criterion| criterion.place.brackets.start < start);
            let Some(criterion) = criteria.get(position) else {
                continue;
            };
            task.is_closed = !criterion.is_open();
            if let Some(command) = &criterion.command {
                task.kind = TaskKind::Proof;
                task.body = command.clone();
            }
        }

        let profiles = Profiles::read(doc.front().values())?;
        Ok(Self {
            source,
            outline,
            tasks,
            profiles,
            ticket: None,
        })
    }

    /// A plain `parallel:` bullet is a task without one.
    pub fn has_box(&self, task: &Task) -> bool {
        self.outline.items[task.item].mark.is_some()
    }

    pub fn find(&self, address: &Address) -> Option<usize> {
        self.tasks.iter().position(|task| task.address == *address)
    }

    /// For a task that a run is working on.
    pub fn expect(&self, address: &Address) -> Result<usize> {
        self.find(address).ok_or_else(|| {
            let message = format!(
                "The task '{}' was reworded or removed while it ran.",
                address.0
            );
            Error::new(
                Code::EditConflict,
                message,
                "Look at the checklist, and run it again.",
            )
        })
    }

    /// All tasks under one that a run is working on.
    pub fn under(&self, address: &Address) -> Result<Range<usize>> {
        let index = self.expect(address)?;
        Ok(index + 1..self.tasks[index].end)
    }

    /// The open tasks from after one to the end of its list, without criteria.
    pub fn open_tasks_after(&self, index: usize) -> Vec<usize> {
        let items = &self.outline.items;
        let end_of_list = match items[self.tasks[index].item].parent {
            Some(parent) => items[parent].whole.end,
            None => usize::MAX,
        };

        let mut open = Vec::new();
        for (later, task) in self.tasks.iter().enumerate().skip(index + 1) {
            if items[task.item].whole.start >= end_of_list {
                break;
            }
            if !task.is_closed && !task.is_criterion() {
                open.push(later);
            }
        }
        open
    }

    /// Tasks come before criteria, wherever their sections stand.
    pub fn next(&self, range: Range<usize>) -> Option<usize> {
        let mut outermost: Vec<_> = task_list::siblings(&self.tasks, range).collect();
        outermost.sort_by_key(|index| self.tasks[*index].is_criterion());
        outermost
            .into_iter()
            .find_map(|index| task_list::next(&self.tasks, index..self.tasks[index].end))
    }

    /// Unticking a task also removes the notes that said why it was closed, or how far it was.
    fn mark(&self, index: usize, done: bool) -> Vec<Splice> {
        let task = &self.tasks[index];
        let mut splices = Vec::from_iter(self.outline.mark(task.item, done));
        if done {
            return splices;
        }

        let stale = if task.is_criterion() {
            "waived"
        } else {
            "for-current"
        };
        splices.extend(self.notes(index, stale, &[]));
        if task.kind == TaskKind::Proof {
            splices.extend(self.notes(index, "evidence", &[]));
        }
        let skips = task.skips();
        if !skips.by_tasks.is_empty() {
            splices.extend(self.notes(index, "skipped", &skips.by_user));
        }
        splices
    }

    pub fn mark_all(&self, indexes: &[usize], done: bool) -> Vec<Splice> {
        indexes
            .iter()
            .flat_map(|index| self.mark(*index, done))
            .collect()
    }

    /// The open tasks for a worker that have no parts.
    pub fn undivided_tasks(&self) -> Vec<Address> {
        let is_undivided = |(index, task): &(usize, &Task)| {
            !task.is_closed && task.kind == TaskKind::Work && task.end == index + 1
        };
        let tasks = self.tasks.iter().enumerate().filter(is_undivided);
        tasks.map(|(_, task)| task.address.clone()).collect()
    }

    pub fn add_parts(&self, index: usize, lines: &[String]) -> Splice {
        self.outline
            .add_children(&self.source, self.tasks[index].item, lines)
    }

    pub fn notes(&self, index: usize, label: &str, values: &[String]) -> Vec<Splice> {
        self.outline
            .set_notes(&self.source, self.tasks[index].item, label, values)
    }
}
