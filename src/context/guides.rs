//! Choosing the sections of conventions, glossary and other context files that bear on a ticket.

use std::collections::HashSet;

use super::Item;
use crate::format::markdown::Body;
use crate::format::{Ticket, layout};
use crate::workspace::index::each_word;

/// At most this many sections are offered.
const MOST: usize = 8;

/// Without plural endings, so that a glossary's "Token" meets a ticket's "tokens".
fn stems(text: &str) -> HashSet<String> {
    let mut stems = HashSet::new();
    each_word(text, |word| stems.extend([word.strip_suffix('s').unwrap_or(word).to_owned()]));
    stems
}

/// The text above the first section, without the title and comments.
fn introduction(body: &Body) -> String {
    let is_comment = |line: &str| line.starts_with("<!--") && line.trim_end().ends_with("-->");
    let is_said = |line: &&str| !line.starts_with("# ") && !is_comment(line);
    body.preamble()
        .trim_start_matches('\u{feff}')
        .lines()
        .filter(is_said)
        .collect::<Vec<_>>()
        .join("\n")
        .trim()
        .to_owned()
}

/// `files` are paths on the branch with their text. What the conventions say above their first section is always offered.
pub fn guides(ticket: &Ticket, files: &[(String, Body)]) -> Vec<Item> {
    let subject = stems(&format!("{} {}", ticket.title, ticket.tags.join(" ")));
    let boxes = ticket.acceptance_criteria.iter().chain(&ticket.tasks).map(|checkbox| checkbox.text.as_str());
    let details = stems(&ticket.goal_text.as_deref().into_iter().chain(boxes).collect::<Vec<_>>().join(" "));
    let (mut items, mut matches) = (Vec::new(), Vec::new());
    for (path, body) in files {
        let sections =
            body.sections().iter().map(|section| (section.title.as_str(), body.content(section).trim().to_owned()));
        for (title, prose) in
            [("", introduction(body))].into_iter().chain(sections).filter(|(_, prose)| !prose.is_empty())
        {
            if title.is_empty() && path == layout::CONVENTIONS {
                items.push(Item::convention(0.3, "holds for every ticket", path, title, &prose));
                continue;
            }
            let (heading, words) = (stems(title), stems(&format!("{title} {prose}")));
            let weight = |word: &String| {
                (1 + usize::from(subject.contains(word)) + 2 * usize::from(heading.contains(word)), word.clone())
            };
            let mut shared: Vec<_> =
                words.iter().filter(|word| subject.contains(*word) || details.contains(*word)).map(weight).collect();
            shared.sort_by(|one, other| other.cmp(one));
            // A long section shares some words with anything.
            let strength =
                shared.iter().map(|(weight, _)| *weight as f64).sum::<f64>() / (words.len() as f64).sqrt().max(4.0);
            if strength >= 0.4 || shared.iter().any(|(weight, _)| *weight > 2) {
                let named: Vec<_> = shared.into_iter().take(3).map(|(_, word)| word).collect();
                matches.push(Item::convention(
                    0.25 + 0.2 * strength / (1.0 + strength),
                    &format!("words: {}", named.join(", ")),
                    path,
                    title,
                    &prose,
                ));
            }
        }
    }
    matches.sort_by(|one, other| other.score.total_cmp(&one.score));
    items.extend(matches.into_iter().take(MOST));
    items
}
