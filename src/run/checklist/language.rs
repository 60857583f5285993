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
    let (name, rest) = named.split_at(named.find([':', ',', ';', ' ', '\t']).unwrap_or(named.len()));
    let (name, rest) = (name.trim_matches(['"', '\'', '`']), rest.trim_start());
    (!name.is_empty()).then(|| (name, rest.strip_prefix([':', ',', ';']).unwrap_or(rest).trim_start()))
}

impl Task {
    fn parse(text: &str) -> Self {
        let (mut task, mut rest) = (Self { attempts: 1, ..Self::default() }, text);
        let prefix = |text| {
            PREFIXES.iter().find_map(|(kind, words)| Some((*kind, words.iter().find_map(|word| labelled(text, word))?)))
        };
        while task.kind != TaskKind::Cli {
            if let Some((name, after)) = profile(rest) {
                (task.profile, rest) = (Some(name.to_owned()), after);
            } else if let Some(after) = labelled(rest, "force") {
                let counted =
                    after.split_once(',').and_then(|(count, rest)| Some((count.trim().parse().ok()?, rest.trim())));
                (task.attempts, rest) = counted.unwrap_or((2, after));
            } else if let Some(found) = prefix(rest).filter(|_| task.kind == TaskKind::Work) {
                (task.kind, rest) = found;
            } else {
                break;
            }
        }
        let is_literal = matches!(task.kind, TaskKind::Cli | TaskKind::Include);
        Self { body: code_span(rest).filter(|_| is_literal).unwrap_or_else(|| rest.to_owned()), ..task }
    }

    /// Takes on what a plain bullet says, unless something nearer has said otherwise.
    fn inherit(&mut self, directive: &str, is_above: bool) {
        let edit_note = Self::parse(directive);
        let spelled_out = labelled(directive, "profile").filter(|name| !name.is_empty() && !name.contains(' '));
        self.profile = self.profile.take().or(edit_note.profile).or(spelled_out.map(str::to_owned));
        if is_above && self.kind == TaskKind::Work && matches!(edit_note.kind, TaskKind::Verify | TaskKind::Quick) {
            self.kind = edit_note.kind;
        }
        if let Some(arguments) = labelled(directive, "cli-args").filter(|_| self.kind == TaskKind::Cli) {
            self.body = format!("{} {}", self.body, code_span(arguments).as_deref().unwrap_or(arguments));
        }
    }

    pub fn text(&self) -> &str {
        &self.address.0
    }

    pub fn is_criterion(&self) -> bool {
        matches!(self.kind, TaskKind::Criterion | TaskKind::Proof)
    }

    /// Its `skipped:` bullets: those that name a task that skipped it, and the others, which are the user's.
    pub fn skips(&self) -> (Vec<String>, Vec<String>) {
        let can_skip =
            |why: &String| matches!(Self::parse(why).kind, TaskKind::Optional | TaskKind::End | TaskKind::For);
        self.note_values("skipped").into_iter().partition(can_skip)
    }

    /// The values of its `label: value` bullets.
    pub fn note_values(&self, label: &str) -> Vec<String> {
        self.notes.iter().filter_map(|note| labelled(note, label)).map(str::to_owned).collect()
    }
}

/// The tasks of a text in their order. `is_criterion` says for an offset what stands there, or `None` to leave it out.
pub fn tasks(source: &str, outline: &Outline, is_criterion: impl Fn(usize) -> Option<bool>) -> Vec<Task> {
    let (items, mut tasks, mut seen) = (&outline.items, Vec::<Task>::new(), HashMap::new());
    let (mut task_of_item, mut counted) = (HashMap::new(), (0, 1));
    for (index, item) in items.iter().enumerate() {
        let Some(is_criterion) = is_criterion(item.whole.start) else { continue };
        let above = || std::iter::successors(item.parent, |parent| items[*parent].parent);
        let mut task = Task::parse(&item.text);
        // A plain `parallel:` bullet is a batch like one with a box.
        if item.mark.is_none() && (is_criterion || task.kind != TaskKind::Parallel) {
            continue;
        }
        let plain =
            item.children.iter().map(|child| &items[*child]).filter(|it| it.mark.is_none() && it.children.is_empty());
        task.notes = plain.map(|note| note.text.clone()).collect();
        if is_criterion {
            (task.kind, task.body, task.profile, task.attempts) = (TaskKind::Criterion, item.text.clone(), None, 1);
        } else {
            task.notes.clone().iter().for_each(|note| task.inherit(note, false));
            above().filter(|up| items[*up].mark.is_none()).for_each(|up| task.inherit(&items[up].text, true));
        }
        counted = (item.whole.start, counted.1 + text::line_at(&source[counted.0..], item.whole.start - counted.0) - 1);
        task.address = Address(item.text.clone(), *seen.entry(&item.text).and_modify(|count| *count += 1).or_default());
        task.is_closed = item.mark.unwrap_or(true);
        (task.line, task.item, task.end) = (counted.1, index, tasks.len() + 1);
        task.parent = above().find_map(|up| task_of_item.get(&up).copied());
        task_of_item.insert(index, tasks.len());
        tasks.push(task);
    }
    for index in (0..tasks.len()).rev() {
        let Task { end, parent, is_closed, .. } = tasks[index];
        if let Some(parent) = parent.map(|parent| &mut tasks[parent]) {
            parent.end = parent.end.max(end);
            parent.is_closed &= is_closed || items[parent.item].mark.is_some();
        }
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
    siblings(tasks, range).find_map(|index| {
        let task = &tasks[index];
        let leads = !task.is_closed && matches!(task.kind, TaskKind::For | TaskKind::Parallel);
        if leads { Some(index) } else { next(tasks, index + 1..task.end).or((!task.is_closed).then_some(index)) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(source: &str) -> Vec<Task> {
        tasks(source, &Outline::parse(source, 0).unwrap(), |_| Some(false))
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
