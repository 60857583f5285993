//! The tasks of a text as a list, and which of them comes next. Pure.

use std::collections::HashMap;
use std::ops::Range;

use super::language::{Address, Task, TaskKind};
use crate::format::markdown::outline::Outline;
use crate::format::markdown::text;

/// What a box is, by the section that it stands in.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Task,
    Criterion,
}

/// The items that an item is under, nearest first.
fn ancestors(outline: &Outline, index: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(outline.items[index].parent, |parent| {
        outline.items[*parent].parent
    })
}

/// What an item and the plain bullets around it ask for, if it is a task.
fn read_item(outline: &Outline, index: usize, role: Role) -> Option<Task> {
    let item = &outline.items[index];
    let mut task = match role {
        Role::Task => Task::parse(&item.text),
        Role::Criterion => Task {
            kind: TaskKind::Criterion,
            body: item.text.clone(),
            attempts: 1,
            ..Task::default()
        },
    };
    // A plain `parallel:` bullet is a batch like one with a box.
    if item.mark.is_none() && task.kind != TaskKind::Parallel {
        return None;
    }

    let notes: Vec<_> = item
        .children
        .iter()
        .map(|child| &outline.items[*child])
        .filter(|child| child.mark.is_none() && child.children.is_empty())
        .map(|note| note.text.clone())
        .collect();
    if role == Role::Task {
        for note in &notes {
            task.inherit(note, false);
        }
        for above in ancestors(outline, index).map(|above| &outline.items[above]) {
            if above.mark.is_none() {
                task.inherit(&above.text, true);
            }
        }
    }
    Some(Task {
        notes,
        is_closed: item.mark.unwrap_or(true),
        item: index,
        ..task
    })
}

/// The tasks of a text in their order. `role_at` gives `None` for an offset whose boxes are left
/// out.
pub fn tasks(
    source: &str,
    outline: &Outline,
    role_at: impl Fn(usize) -> Option<Role>,
) -> Vec<Task> {
    let mut tasks: Vec<Task> = Vec::new();
    let mut task_of_item = HashMap::new();
    let mut times_seen = HashMap::new();
    let mut offset = 0;
    let mut line = 1;

    for (index, item) in outline.items.iter().enumerate() {
        let Some(role) = role_at(item.whole.start) else {
            continue;
        };
        let Some(mut task) = read_item(outline, index, role) else {
            continue;
        };

        line += text::line_at(&source[offset..], item.whole.start - offset) - 1;
        offset = item.whole.start;
        task.line = line;

        let earlier = times_seen.entry(&item.text).or_insert(0);
        task.address = Address(item.text.clone(), *earlier);
        *earlier += 1;

        task.end = tasks.len() + 1;
        task.parent = ancestors(outline, index).find_map(|above| task_of_item.get(&above).copied());
        task_of_item.insert(index, tasks.len());
        tasks.push(task);
    }

    // A parent reaches as far as its children, and one without a box is open while any of them is.
    for index in (0..tasks.len()).rev() {
        let Task {
            end,
            parent,
            is_closed,
            ..
        } = tasks[index];
        let Some(parent) = parent else { continue };
        let parent = &mut tasks[parent];
        parent.end = parent.end.max(end);
        parent.is_closed &= is_closed || outline.items[parent.item].mark.is_some();
    }
    tasks
}

/// The outermost tasks in a range of the list.
pub fn siblings(tasks: &[Task], range: Range<usize>) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(range.start), |index| {
        tasks.get(*index).map(|task| task.end)
    })
    .take_while(move |index| *index < range.end)
}

/// The first open task with nothing open under it. A loop or a batch comes whole, since it leads
/// its children.
pub fn next(tasks: &[Task], range: Range<usize>) -> Option<usize> {
    for index in siblings(tasks, range) {
        let task = &tasks[index];
        if !task.is_closed && matches!(task.kind, TaskKind::For | TaskKind::Parallel) {
            return Some(index);
        }
        if let Some(child) = next(tasks, index + 1..task.end) {
            return Some(child);
        }
        if !task.is_closed {
            return Some(index);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(source: &str) -> Vec<Task> {
        tasks(source, &Outline::parse(source, 0).unwrap(), |_| {
            Some(Role::Task)
        })
    }

    #[test]
    fn a_profile_is_understood_in_every_spelling() {
        for (source, kind) in [
            ("- [ ] profile=fast: Go", TaskKind::Work),
            ("- [ ] profile=fast, Go", TaskKind::Work),
            ("- [ ] Profile = fast Go", TaskKind::Work),
            ("- [ ] profile=fast, quick: Go", TaskKind::Quick),
            ("- [ ] profile=fast; VERIFY: Go", TaskKind::Verify),
            ("- [ ] check: profile=fast, Go", TaskKind::Verify),
            ("- [ ] force: 3, profile=fast: cli: `Go`", TaskKind::Cli),
            ("- [ ] Go\n  - profile=fast", TaskKind::Work),
            ("- profile: fast\n  - fast:\n    - [ ] Go", TaskKind::Quick),
            (
                "- profile=slow\n  - profile=fast\n    - [ ] Go",
                TaskKind::Work,
            ),
        ] {
            let task = &parsed(source)[0];
            assert_eq!(
                (task.profile.as_deref(), task.kind, task.body.as_str()),
                (Some("fast"), kind, "Go"),
                "{source}"
            );
        }
    }

    #[test]
    fn a_command_keeps_its_markup_and_other_prefixes_are_text() {
        let tasks = parsed(
            "- cli-args: -v\n  - [ ] cli: echo a*b*c  __init__\n\n```\n- [ ] fenced\n```\n1. [ ] loop: on",
        );
        let read: Vec<_> = tasks
            .iter()
            .map(|task| (task.line, task.kind, task.body.as_str()))
            .collect();
        assert_eq!(
            read,
            [
                (2, TaskKind::Cli, "echo a*b*c  __init__ -v"),
                (7, TaskKind::Work, "loop: on")
            ]
        );
    }
}
