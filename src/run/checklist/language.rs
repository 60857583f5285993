//! The task language: what each checkbox asks for. Pure.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::format::markdown::code_span;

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
    (
        TaskKind::Memory,
        &["memory", "memorize", "remember", "inventory"],
    ),
    (TaskKind::Question, &["question"]),
    (TaskKind::Optional, &["optional", "skip"]),
    (TaskKind::End, &["end", "exit", "return", "quit", "break"]),
    (TaskKind::Include, &["include"]),
    (TaskKind::Parallel, &["parallel", "concurrent", "par"]),
];

/// Finds a task again after lines have been added or removed: its text, and how many before it have
/// the same.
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
    let end = named
        .find([':', ',', ';', ' ', '\t'])
        .unwrap_or(named.len());
    let name = named[..end].trim_matches(['"', '\'', '`']);
    if name.is_empty() {
        return None;
    }

    let rest = named[end..].trim_start();
    Some((
        name,
        rest.strip_prefix([':', ',', ';'])
            .unwrap_or(rest)
            .trim_start(),
    ))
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
    pub(super) fn parse(text: &str) -> Self {
        let mut task = Self {
            attempts: 1,
            ..Self::default()
        };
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
    pub(super) fn inherit(&mut self, directive: &str, is_above: bool) {
        let parsed = Self::parse(directive);
        let spelled_out =
            labelled(directive, "profile").filter(|name| !name.is_empty() && !name.contains(' '));
        self.profile = self
            .profile
            .take()
            .or(parsed.profile)
            .or(spelled_out.map(str::to_owned));
        if is_above
            && self.kind == TaskKind::Work
            && matches!(parsed.kind, TaskKind::Verify | TaskKind::Quick)
        {
            self.kind = parsed.kind;
        }
        if self.kind == TaskKind::Cli
            && let Some(arguments) = labelled(directive, "cli-args")
        {
            self.body = format!(
                "{} {}",
                self.body,
                code_span(arguments).as_deref().unwrap_or(arguments)
            );
        }
    }

    pub fn text(&self) -> &str {
        &self.address.0
    }

    pub fn is_criterion(&self) -> bool {
        matches!(self.kind, TaskKind::Criterion | TaskKind::Proof)
    }

    pub fn skips(&self) -> Skips {
        let can_skip = |why: &String| {
            matches!(
                Self::parse(why).kind,
                TaskKind::Optional | TaskKind::End | TaskKind::For
            )
        };
        let (by_tasks, by_user) = self.note_values("skipped").into_iter().partition(can_skip);
        Skips { by_tasks, by_user }
    }

    /// The values of its `label: value` bullets.
    pub fn note_values(&self, label: &str) -> Vec<String> {
        self.notes
            .iter()
            .filter_map(|note| labelled(note, label))
            .map(str::to_owned)
            .collect()
    }
}
