//! What a ticket's text gives away about its code. Pure.

use std::collections::BTreeSet;

use crate::format::Ticket;

/// How many paths, and how many identifiers, are taken from one text.
const MOST_PATHS: usize = 100;
const MOST_IDENTIFIERS: usize = 24;

#[derive(Debug, Default)]
pub struct Clues {
    /// Words that look like paths. They need not exist.
    pub paths: Vec<String>,
    /// Such as `parse_date` and `TaskList`.
    pub identifiers: Vec<String>,
    /// The title's words and pairs of words, each as [`squeezed`].
    pub(super) title_names: BTreeSet<String>,
    /// The same for all of the text.
    pub(super) names: BTreeSet<String>,
}

impl Clues {
    /// The commands of criteria are left out: many tickets run the same tests.
    pub fn of(ticket: &Ticket) -> Self {
        let boxes = ticket.tasks.iter().chain(&ticket.acceptance_criteria);
        let prose = [&ticket.goal_text, &ticket.notes_text]
            .into_iter()
            .flatten();
        let texts = Vec::from_iter(
            [&ticket.title]
                .into_iter()
                .chain(prose)
                .chain(boxes.filter(|it| it.command.is_none()).map(|it| &it.text))
                .chain(ticket.other_sections.iter().map(|section| &section.text)),
        );
        Self {
            paths: paths_in(texts.iter().map(|text| text.as_str())),
            identifiers: first_distinct(
                texts.iter().flat_map(|text| identifiers_in(text)),
                MOST_IDENTIFIERS,
            ),
            title_names: names_in(&ticket.title).collect(),
            names: texts.iter().flat_map(|text| names_in(text)).collect(),
        }
    }
}

fn first_distinct<'a>(words: impl Iterator<Item = &'a str>, most: usize) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let distinct = words.filter(|word| seen.insert(*word));
    distinct.take(most).map(str::to_owned).collect()
}

/// The words of these texts that look like paths.
pub fn paths_in<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let is_between_words = |c: char| c.is_whitespace() || "`'\"()[]<>,;:*#?!".contains(c);
    let looks_like_a_path = |word: &&str| {
        word.contains(['/', '.'])
            && word
                .trim_start_matches(['.', '_'])
                .starts_with(char::is_alphabetic)
    };
    let paths = texts
        .into_iter()
        .flat_map(|text| text.split(is_between_words))
        .map(|word| word.trim_start_matches("./").trim_end_matches('.'))
        .filter(looks_like_a_path);
    first_distinct(paths, MOST_PATHS)
}

/// Words that no sentence has: with an underscore, a hump, or the brackets of a call.
fn identifiers_in(text: &str) -> impl Iterator<Item = &str> {
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.split_inclusive(move |c| !is_part(c))
        .filter_map(move |word| {
            let is_called = word.ends_with('(');
            let word = word.trim_end_matches(|c| !is_part(c));
            let has_hump = word
                .as_bytes()
                .windows(2)
                .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
            let is_joined = word.trim_matches('_').contains('_');
            let is_code = is_called || has_hump || is_joined;
            (is_code && (4..=80).contains(&word.len())).then_some(word)
        })
}

/// In lower case, with nothing between its words and no plural ending, so that `TaskList`,
/// `task_lists` and `task-list` are one name.
pub(super) fn squeezed(name: &str) -> String {
    let letters = name.chars().filter(|c| c.is_alphanumeric());
    let mut squeezed: String = letters.flat_map(char::to_lowercase).collect();
    if squeezed.len() > 3 && squeezed.ends_with('s') {
        squeezed.pop();
    }
    squeezed
}

fn names_in(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    let runs = (1..=3).flat_map(|length| words.windows(length));
    let names = Vec::from_iter(runs.map(|run| squeezed(&run.concat())));
    names.into_iter().filter(|name| name.len() > 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_told_from_prose() {
        let text =
            "Make `parse_date` and TaskList.render() in ./src/dates.py:12 agree (see docs/, v1.2).";
        assert_eq!(
            Vec::from_iter(identifiers_in(text)),
            ["parse_date", "TaskList", "render"]
        );
        assert_eq!(
            paths_in([text]),
            ["TaskList.render", "src/dates.py", "docs/", "v1.2"]
        );
        assert!(names_in("Sort the task lists").any(|name| name == squeezed("TaskList")));
    }
}
