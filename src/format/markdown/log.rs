//! Log entries: `[timestamp] (agent) message`, with further lines indented by two spaces.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use super::text;

/// One entry of a ticket's log.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LogEntry {
    /// As it is written: RFC 3339, unless someone typed it otherwise.
    pub timestamp: String,
    /// It may span lines.
    pub message: String,
    /// Who wrote it, if the entry says.
    pub agent: Option<String>,
}

impl LogEntry {
    pub(crate) fn new(timestamp: String, agent: Option<&str>, message: &str) -> Self {
        let agent = agent.map(agent_name).filter(|name| !name.is_empty());
        Self {
            timestamp,
            agent,
            message: text::normalised(text::with_lf(message).trim()),
        }
    }

    /// The entry's lines, without a final line end.
    pub(crate) fn render(&self) -> String {
        let mut lines = self.message.lines();
        let first = lines.next().unwrap_or_default();
        let mut out = match &self.agent {
            Some(agent) => format!("[{}] ({agent}) {first}", self.timestamp),
            None if first.starts_with('(') && names_agents(&self.timestamp) => {
                format!("[{}] () {first}", self.timestamp)
            }
            None => format!("[{}] {first}", self.timestamp),
        };
        for line in lines {
            let words = line.trim_start();
            let indent = if line.is_empty() { "" } else { "  " };
            let escape = if opens_block(words) { "\\" } else { "" };
            out.extend([
                "\n",
                indent,
                &line[..line.len() - words.len()],
                escape,
                words,
            ]);
        }
        out
    }
}

/// A name that fits between an entry's parentheses and in a commit trailer.
pub fn agent_name(name: &str) -> String {
    text::one_line(&name.replace(['(', ')'], " "))
}

/// runnrr 0.1.0 wrote whole seconds and no agent, so in its entries `(…)` is part of the message.
fn names_agents(timestamp: &str) -> bool {
    timestamp.contains('.')
}

/// Whether markdown could read the line as a heading, box, fence or entry, or it starts with our
/// escape.
fn opens_block(line: &str) -> bool {
    let mut rest = line;
    while let Some(item) =
        text::bullet_len(rest).and_then(|len| rest[len..].strip_prefix([' ', '\t']))
    {
        rest = item.trim_start();
    }
    let is_rule = !rest.is_empty() && rest.chars().all(|c| "-=*_+ \t".contains(c));
    is_rule
        || rest.starts_with(['#', '<', '>', '[', '\\'])
        || rest.starts_with("```")
        || rest.starts_with("~~~")
}

/// The entries in a log section's content, each with the range of its lines.
pub fn entries(content: &str) -> Vec<(Range<usize>, LogEntry)> {
    let mut found: Vec<(Range<usize>, LogEntry)> = Vec::new();
    let mut continuing = false;
    let mut blanks = 0;
    for (offset, whole) in text::lines_in(content, 0..content.len()) {
        let line = whole.trim_end();
        let end = offset + whole.len();
        if line.is_empty() {
            blanks += 1;
            continue;
        }
        match (line.strip_prefix("  "), found.last_mut()) {
            (Some(more), Some((range, entry))) if continuing => {
                let words = more.trim_start();
                entry.message.push_str(&"\n".repeat(blanks + 1));
                entry.message.push_str(&more[..more.len() - words.len()]);
                entry
                    .message
                    .push_str(words.strip_prefix('\\').unwrap_or(words));
                range.end = end;
            }
            _ => {
                let entry = first_line(line.trim_start());
                continuing = entry.is_some();
                found.extend(entry.map(|entry| (offset..end, entry)));
            }
        }
        blanks = 0;
    }
    found
}

fn first_line(line: &str) -> Option<LogEntry> {
    let (timestamp, rest) = line.strip_prefix('[')?.split_once("] ")?;
    let signed = rest
        .strip_prefix('(')
        .and_then(|rest| rest.split_once(") "));
    let (agent, message) = match signed {
        Some(signed) if names_agents(timestamp) => signed,
        _ => ("", rest),
    };
    Some(LogEntry {
        timestamp: timestamp.to_owned(),
        agent: if agent.is_empty() {
            None
        } else {
            Some(agent.to_owned())
        },
        message: message.trim_start().to_owned(),
    })
}
