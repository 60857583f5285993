//! Backlog.md's own ways of writing front matter, sections and comments.

use crate::error::Result;
use crate::format::markdown::{Body, Document, LogEntry, text, yaml};
use crate::format::section::{CRITERIA, NOTES};
use crate::import::lines::{Line, lines};
use crate::import::{Batch, Sections, entry};

/// Backlog.md writes `assignee: @name`, which YAML forbids.
pub(super) fn parse(source: &str) -> Result<Document> {
    // A later rule would pass for the end of the front matter.
    if let Some(doc) = Document::parse(source)
        .ok()
        .filter(|doc| !doc.front().source().contains("\n---#"))
    {
        return Ok(doc);
    }

    let mut repaired = String::new();
    let mut fences = 0;
    for line in source.split_inclusive('\n') {
        // Its reader of front matter takes `---## Description` for the end, and a heading.
        if let Some(heading) = line
            .strip_prefix("---")
            .filter(|rest| fences == 1 && rest.starts_with('#'))
        {
            fences += 1;
            repaired.extend(["---\n", heading]);
            continue;
        }
        if line.trim_start_matches('\u{feff}').trim_end() == "---" {
            fences += 1;
        }
        let is_front_matter = fences == 1;
        if is_front_matter && let Some(quoted) = with_names_quoted(line) {
            repaired.push_str(&quoted);
        } else {
            repaired.push_str(line);
        }
    }
    Document::parse(&repaired)
}

/// `None` if the line holds neither a list in brackets nor an `@name`.
fn with_names_quoted(line: &str) -> Option<String> {
    let value = match line.trim_start().strip_prefix("- ") {
        Some(item) => item,
        None => line.split_once(": ")?.1,
    };
    let key = &line[..line.len() - value.trim_start().len()];
    let value = value.trim();

    let quoted = |item: &str| {
        if item.starts_with('@') {
            yaml::scalar(item)
        } else {
            item.to_owned()
        }
    };
    if value.starts_with('@') {
        return Some(format!("{key}{}\n", quoted(value)));
    }
    let list = value.strip_prefix('[')?.strip_suffix(']')?;
    let items: Vec<_> = list.split(',').map(str::trim).map(quoted).collect();
    Some(format!("{key}[{}]\n", items.join(", ")))
}

/// Without Backlog.md's section markers, and without the numbers that it gives to boxes. Code is
/// left as it is.
fn cleaned(content: &str) -> String {
    let is_marker = |line: &str| {
        line.starts_with("<!--") && (line.ends_with(":BEGIN -->") || line.ends_with(":END -->"))
    };
    let unnumbered = |line: &str| {
        let (mark, rest) = line
            .split_once("] #")
            .filter(|(mark, _)| mark.trim_start().len() == "- [x".len())?;
        let (_, label) = rest
            .split_once(' ')
            .filter(|(number, _)| number.parse::<u32>().is_ok())?;
        Some(format!("{mark}] {label}"))
    };
    let line = |line: &Line| match line.text {
        code if line.is_code => code.to_owned(),
        // A blank line in its place keeps the text on either side apart.
        marker if is_marker(marker.trim()) => "\n".to_owned(),
        other => unnumbered(other).unwrap_or_else(|| other.to_owned()),
    };
    lines(&text::with_lf(content)).iter().map(line).collect()
}

pub(super) fn sections(batch: &mut Batch, id: &str, body: &Body) -> Sections {
    let (log, rest) = split_off_comments(batch, id, body).unzip();
    let body = rest.as_ref().unwrap_or(body);
    let mut text = Sections {
        goal: cleaned(body.preamble()),
        log: log.unwrap_or_default(),
        ..Sections::default()
    };
    for section in body.sections() {
        let content = cleaned(body.content(section));
        match section.title.to_lowercase().as_str() {
            "description" => text.goal.push_str(&content),
            "implementation notes" => text.notes.push_str(&content),
            _ if section.is(NOTES) => text.notes.push_str(&content),
            _ if section.is(CRITERIA) => text.criteria.push_str(&content),
            _ => text.others.push((section.title.clone(), content)),
        }
    }
    text
}

/// Comments go first, since markdown would read their `---` lines as headings.
fn split_off_comments(batch: &mut Batch, id: &str, body: &Body) -> Option<(Vec<LogEntry>, Body)> {
    let source = text::with_lf(body.source());
    let (before, rest) = source.rsplit_once("\n<!-- COMMENTS:BEGIN -->")?;
    let (comments, after) = rest.split_once("<!-- COMMENTS:END -->")?;
    let log = log_entries(batch, id, &text::normalised(comments))?;
    let rest = Body::parse(format!("{before}\n{after}")).ok()?;
    Some((log, rest))
}

/// Each comment is `author:` and `created:` lines, then its text between `---` lines. `None` for
/// any other shape.
fn log_entries(batch: &mut Batch, id: &str, content: &str) -> Option<Vec<LogEntry>> {
    let content = format!("{content}\n");
    let parts: Vec<_> = content.split("\n---\n").collect();
    let (last, pairs) = parts
        .split_last()
        .filter(|(_, pairs)| pairs.len() % 2 == 0)?;
    let mut entries = Vec::new();
    for pair in pairs.chunks(2) {
        let field = |name: &str| {
            pair[0]
                .lines()
                .find_map(|line| line.strip_prefix(name))
                .map(str::trim)
        };
        entries.extend(entry(
            batch.time(id, Some(field("created:")?)),
            field("author:"),
            pair[1],
        ));
    }
    last.trim().is_empty().then_some(entries)
}
