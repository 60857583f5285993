//! The task language: what each checkbox asks for, and which comes next. Pure.

use std::collections::HashMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::format::markdown::outline::Outline;
use crate::format::markdown::{code_span, text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TaskKind {
    #[default]
    Work,
    Cli,
    Verify,
    Quick,
    For,
    Get,
    Memory,
    Question,
    Optional,
    End,
    Include,
    Parallel,
    /// A ticket's criterion in prose.
    Criterion,
    /// A ticket's executable criterion.
    Proof,
}

const PREFIXES: [(TaskKind, &[&str]); 11] = [
    (TaskKind::Cli, &["cli"]),
    (TaskKind::Verify, &["verify", "confirm", "check"]),
    (TaskKind::Quick, &["quick", "fast", "raw"]),
    (TaskKind::For, &["for", "each", "foreach"]),
    (TaskKind::Get, &["get"]),
    (TaskKind::Memory, &["memory", "memorize", "remember", "inventory"]),
    (TaskKind::Question, &["question"]),
    (TaskKind::Optional, &["optional", "skip"]),
    (TaskKind::End, &["end", "exit", "return", "quit", "break"]),
    (TaskKind::Include, &["include"]),
    (TaskKind::Parallel, &["parallel", "concurrent", "par"]),
];

/// Finds a task again after lines have been added or removed: its text, and how many before it have the same.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Address(pub String, pub usize);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Task {
    pub address: Address,
    pub line: usize,
    pub kind: TaskKind,
    /// Its text without the prefixes. For a command, that alone.
    pub body: String,
    pub profile: Option<String>,
    /// How often `force:` has the whole cycle tried.
    pub attempts: usize,
    /// The plain bullets under it.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub is_closed: bool,
    /// Its place in the outline.
    #[serde(skip)]
    pub item: usize,
    #[serde(skip)]
    pub parent: Option<usize>,
    /// Where its descendants end, which follow it in the list.
    #[serde(skip)]
    pub end: usize,
}

/// What a box is, by the section that it stands in.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Task,
    Criterion,
}

/// A task's `skipped:` bullets.
pub struct Skips {
    /// Those that name a task that skipped it.
    pub by_tasks: Vec<String>,
    pub by_user: Vec<String>,
}

fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    text.split_at_checked(word.len())
        .filter(|(first, _)| first.eq_ignore_ascii_case(word))
        .map(|(_, rest)| rest.trim_start())
}

fn labelled<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    strip_word(text, label)?.strip_prefix(':').map(str::trim)
}

/// `profile=NAME`, and what follows its colon, comma, semicolon or space.
fn profile(text: &str) -> Option<(&str, &str)> {
    let named = strip_word(text, "profile")?.strip_prefix('=')?.trim_start();
    let end = named.find([':', ',', ';', ' ', '\t']).unwrap_or(named.len());
    let name = named[..end].trim_matches(['"', '\'', '`']);
    if name.is_empty() {
        return None;
    }

    let rest = named[end..].trim_start();
    Some((name, rest.strip_prefix([':', ',', ';']).unwrap_or(rest).trim_start()))
}

/// How many attempts `force:` or `force: N,` asks for, and what follows.
fn force(text: &str) -> Option<(usize, &str)> {
    let after = labelled(text, "force")?;
    if let Some((count, rest)) = after.split_once(',')
        && let Ok(attempts) = count.trim().parse()
    {
        return Some((attempts, rest.trim()));
    }
    Some((2, after))
}

/// The kind that a prefix names, and what follows.
fn prefix(text: &str) -> Option<(TaskKind, &str)> {
    for (kind, words) in PREFIXES {
        if let Some(rest) = words.iter().find_map(|word| labelled(text, word)) {
            return Some((kind, rest));
        }
    }
    None
}

impl Task {
    fn parse(text: &str) -> Self {
        let mut task = Self { attempts: 1, ..Self::default() };
        let mut rest = text;
        while task.kind != TaskKind::Cli {
            if let Some((name, after)) = profile(rest) {
                task.profile = Some(name.to_owned());
                rest = after;
            } else if let Some((attempts, after)) = force(rest) {
                task.attempts = attempts;
                rest = after;
            } else if task.kind == TaskKind::Work
                && let Some((kind, after)) = prefix(rest)
            {
                task.kind = kind;
                rest = after;
            } else {
                break;
            }
        }

        task.body = match code_span(rest) {
            Some(literal) if matches!(task.kind, TaskKind::Cli | TaskKind::Include) => literal,
            _ => rest.to_owned(),
        };
        task
    }

    /// Takes on what a plain bullet says, unless something nearer has said otherwise.
    fn inherit(&mut self, directive: &str, is_above: bool) {
        let parsed = Self::parse(directive);
        let spelled_out = labelled(directive, "profile").filter(|name| !name.is_empty() && !name.contains(' '));
        self.profile = self.profile.take().or(parsed.profile).or(spelled_out.map(str::to_owned));
        if is_above && self.kind == TaskKind::Work && matches!(parsed.kind, TaskKind::Verify | TaskKind::Quick) {
            self.kind = parsed.kind;
        }
        if self.kind == TaskKind::Cli
            && let Some(arguments) = labelled(directive, "cli-args")
        {
            self.body = format!("{} {}", self.body, code_span(arguments).as_deref().unwrap_or(arguments));
        }
    }

    pub fn text(&self) -> &str {
        &self.address.0
    }

    pub fn is_criterion(&self) -> bool {
        matches!(self.kind, TaskKind::Criterion | TaskKind::Proof)
    }

    pub fn skips(&self) -> Skips {
        let can_skip =
            |why: &String| matches!(Self::parse(why).kind, TaskKind::Optional | TaskKind::End | TaskKind::For);
        let (by_tasks, by_user) = self.note_values("skipped").into_iter().partition(can_skip);
        Skips { by_tasks, by_user }
    }

    /// The values of its `label: value` bullets.
    pub fn note_values(&self, label: &str) -> Vec<String> {
        self.notes.iter().filter_map(|note| labelled(note, label)).map(str::to_owned).collect()
    }
}

/// The items that an item is under, nearest first.
fn ancestors(outline: &Outline, index: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(outline.items[index].parent, |parent| outline.items[*parent].parent)
}

/// What an item and the plain bullets around it ask for, if it is a task.
fn read_item(outline: &Outline, index: usize, role: Role) -> Option<Task> {
    let item = &outline.items[index];
    let mut task = match role {
        Role::Task => Task::parse(&item.text),
        Role::Criterion => Task { kind: TaskKind::Criterion, body: item.text.clone(), attempts: 1, ..Task::default() },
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
    Some(Task { notes, is_closed: item.mark.unwrap_or(true), item: index, ..task })
}

/// The tasks of a text in their order. `role_at` gives `None` for an offset whose boxes are left out.
pub fn tasks(source: &str, outline: &Outline, role_at: impl Fn(usize) -> Option<Role>) -> Vec<Task> {
    let mut tasks: Vec<Task> = Vec::new();
    let mut task_of_item = HashMap::new();
    let mut times_seen = HashMap::new();
    let mut offset = 0;
    let mut line = 1;

    for (index, item) in outline.items.iter().enumerate() {
        let Some(role) = role_at(item.whole.start) else { continue };
        let Some(mut task) = read_item(outline, index, role) else { continue };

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
        let Task { end, parent, is_closed, .. } = tasks[index];
        let Some(parent) = parent else { continue };
        let parent = &mut tasks[parent];
        parent.end = parent.end.max(end);
        parent.is_closed &= is_closed || outline.items[parent.item].mark.is_some();
    }
    tasks
}

/// The outermost tasks in a range of the list.
pub fn siblings(tasks: &[Task], range: Range<usize>) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(range.start), |index| tasks.get(*index).map(|task| task.end))
        .take_while(move |index| *index < range.end)
}

/// The first open task with nothing open under it. A loop or a batch comes whole, since it leads its children.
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
        tasks(source, &Outline::parse(source, 0).unwrap(), |_| Some(Role::Task))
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
            ("- profile=slow\n  - profile=fast\n    - [ ] Go", TaskKind::Work),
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
        let tasks =
            parsed("- cli-args: -v\n  - [ ] cli: echo a*b*c  __init__\n\n```\n- [ ] fenced\n```\n1. [ ] loop: on");
        let read: Vec<_> = tasks.iter().map(|task| (task.line, task.kind, task.body.as_str())).collect();
        assert_eq!(read, [(2, TaskKind::Cli, "echo a*b*c  __init__ -v"), (7, TaskKind::Work, "loop: on")]);
    }
}
