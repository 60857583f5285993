//! Text on its way between the forge and a ticket. Pure.

use serde_json::json;

use crate::error::Result;
use crate::format::markdown::{Document, LogEntry, text};
use crate::format::section::{CRITERIA, GOAL, LOG, TASKS};
use crate::format::{body_of, digest};

/// In characters. The issue keeps the rest.
pub const LONGEST_BODY: usize = 200_000;
const LONGEST_COMMENT: usize = 20_000;
/// GitHub refuses more than 65,536.
pub const LONGEST_SENT: usize = 65_000;
const MARK: &str = "<!-- runnrr:";
/// The tag of the code block around a body that could not stand as it is.
const QUOTE: &str = "issue";

pub fn with_mark(body: &str, mark: &str) -> String {
    format!("{body}\n\n{MARK}{mark} -->")
}

pub fn without_mark(body: &str) -> (String, Option<String>) {
    let marked = body
        .trim_end()
        .strip_suffix(" -->")
        .and_then(|rest| rest.rsplit_once(MARK));
    match marked.filter(|(_, mark)| !mark.contains(char::is_whitespace)) {
        Some((text, mark)) => (text.trim_end().to_owned(), Some(mark.to_owned())),
        None => (body.to_owned(), None),
    }
}

fn tamed(foreign: &str, limit: usize) -> String {
    text::normalised(&text::harmless(&text::excerpt(
        foreign,
        limit,
        "The forge has the rest.",
    )))
}

/// How a goal would read back, if it would be nothing but a goal.
fn as_goal(goal: &str) -> Result<Option<String>> {
    let mut doc = Document::new(
        json!({}),
        body_of(&[(GOAL, ""), (TASKS, ""), (CRITERIA, ""), (LOG, "")]),
    )?;
    doc.set_prose(GOAL, goal)?;
    let body = doc.body();
    let is_only_text = body.sections().len() == 4
        && body.criteria(CRITERIA).is_empty()
        && body.stray_criteria().is_empty()
        && [TASKS, CRITERIA, LOG]
            .iter()
            .all(|name| body.prose(name).is_none() && body.false_heading(name).is_none());
    Ok(is_only_text.then(|| text::normalised(&body.prose(GOAL).unwrap_or_default())))
}

/// A body that would be read as anything more, or could not be stored, goes in a code block.
pub fn goal_of(body: &str) -> String {
    let body = tamed(body, LONGEST_BODY);
    match as_goal(&body) {
        Ok(Some(goal)) => goal,
        Ok(None) | Err(_) => text::fenced(QUOTE, &body),
    }
}

pub fn body_of_goal(goal: &str) -> &str {
    let inside = || {
        let (opening, rest) = goal.split_once('\n')?;
        let fence = opening
            .strip_suffix(QUOTE)
            .filter(|fence| fence.starts_with("```"))?;
        rest.strip_suffix(fence)?
            .strip_suffix('\n')
            .filter(|inside| !inside.contains(fence))
    };
    inside().unwrap_or(goal)
}

pub fn title_of(title: &str) -> String {
    match text::one_line(&text::harmless(&text::one_line(title))) {
        title if title.is_empty() => "(no title)".to_owned(),
        title => title,
    }
}

pub fn entry_text(comment: &str, is_edit: bool) -> String {
    let text = tamed(comment, LONGEST_COMMENT);
    match (is_edit, text.trim().is_empty()) {
        (true, _) => format!("Edited a comment to read: {text}"),
        (false, true) => "(an empty comment)".to_owned(),
        (false, false) => text,
    }
}

pub fn entry_digest(entry: &LogEntry) -> String {
    digest([&entry.timestamp, &entry.message])
}
