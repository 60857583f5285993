//! Choosing the sections of conventions, glossary and other context files that bear on a ticket.

use std::collections::HashSet;

use super::Item;
use crate::format::markdown::Body;
use crate::format::{Ticket, layout};
use crate::workspace::index::each_word;

/// At most this many sections are offered.
const MAX_SECTIONS: usize = 8;

/// Without plural endings, so that a glossary's "Token" meets a ticket's "tokens".
fn stems(text: &str) -> HashSet<String> {
    let mut stems = HashSet::new();
    each_word(text, |word| {
        stems.extend([word.strip_suffix('s').unwrap_or(word).to_owned()])
    });
    stems
}

/// The text above the first section, without the title and comments.
fn introduction(body: &Body) -> String {
    let is_comment = |line: &str| line.starts_with("<!--") && line.trim_end().ends_with("-->");
    let is_prose = |line: &&str| !line.starts_with("# ") && !is_comment(line);
    body.preamble()
        .trim_start_matches('\u{feff}')
        .lines()
        .filter(is_prose)
        .collect::<Vec<_>>()
        .join("\n")
        .trim()
        .to_owned()
}

/// `files` are paths on the branch with their text. What the conventions say above their first
/// section is always offered.
pub fn guides(ticket: &Ticket, files: &[(String, Body)]) -> Vec<Item> {
    let subject = stems(&format!("{} {}", ticket.title, ticket.tags.join(" ")));
    let boxes = ticket
        .acceptance_criteria
        .iter()
        .chain(&ticket.tasks)
        .map(|checkbox| checkbox.text.as_str());
    let details = stems(
        &ticket
            .goal_text
            .as_deref()
            .into_iter()
            .chain(boxes)
            .collect::<Vec<_>>()
            .join(" "),
    );

    let mut items = Vec::new();
    let mut matches = Vec::new();
    for (path, body) in files {
        for (title, prose) in parts(body) {
            if title.is_empty() && path == layout::CONVENTIONS {
                items.push(Item::convention(
                    0.3,
                    "holds for every ticket",
                    path,
                    title,
                    &prose,
                ));
            } else if let Some((score, why)) = relevance(&subject, &details, title, &prose) {
                matches.push(Item::convention(score, &why, path, title, &prose));
            }
        }
    }

    matches.sort_by(|one, other| other.score.total_cmp(&one.score));
    items.extend(matches.into_iter().take(MAX_SECTIONS));
    items
}

/// The title and text of each section that has text. The introduction comes first, with no title.
fn parts(body: &Body) -> Vec<(&str, String)> {
    let mut parts = vec![("", introduction(body))];
    for section in body.sections() {
        parts.push((
            section.title.as_str(),
            body.content(section).trim().to_owned(),
        ));
    }
    parts.retain(|(_, prose)| !prose.is_empty());
    parts
}

/// A section's score and the reason for it, if it shares enough words with a ticket's subject and
/// details.
fn relevance(
    subject: &HashSet<String>,
    details: &HashSet<String>,
    title: &str,
    prose: &str,
) -> Option<(f64, String)> {
    let heading = stems(title);
    let words = stems(&format!("{title} {prose}"));

    let mut shared = Vec::new();
    for word in &words {
        if subject.contains(word) || details.contains(word) {
            let weight =
                1 + usize::from(subject.contains(word)) + 2 * usize::from(heading.contains(word));
            shared.push((weight, word.as_str()));
        }
    }
    shared.sort_by(|one, other| other.cmp(one));

    // A long section shares some words with anything.
    let total: usize = shared.iter().map(|(weight, _)| weight).sum();
    let strength = total as f64 / (words.len() as f64).sqrt().max(4.0);
    let is_in_heading = shared.iter().any(|(weight, _)| *weight > 2);
    if strength < 0.4 && !is_in_heading {
        return None;
    }

    let score = 0.25 + 0.2 * strength / (1.0 + strength);
    let named: Vec<_> = shared.iter().take(3).map(|(_, word)| *word).collect();
    Some((score, format!("words: {}", named.join(", "))))
}
