//! Which files a ticket is likely to touch, by those that its text names. Pure.

use std::collections::BTreeSet;

use crate::format::Ticket;

#[derive(Clone, Default)]
pub struct Footprint(BTreeSet<String>);

/// Such as `src/auth/`, `login.rs` or `docs/login.md:12`, but not `e.g.` or `and/or`.
fn path_in(word: &str) -> Option<&str> {
    let path = word.trim_end_matches('.').trim_start_matches("./");
    let name = path.rsplit('/').next()?;
    let is_file = name.rsplit_once('.').is_some_and(|(stem, extension)| {
        extension.starts_with(|c: char| c.is_ascii_lowercase()) && stem.len() + extension.len() > 2
    });
    let is_folder = name.is_empty() && path.len() > 1;
    (is_file || is_folder).then_some(path)
}

impl Footprint {
    /// The commands of criteria are left out: many tickets run the same tests.
    pub fn of(ticket: &Ticket) -> Self {
        let boxes = ticket.tasks.iter().chain(&ticket.acceptance_criteria);
        let texts = [
            Some(&ticket.title),
            ticket.goal_text.as_ref(),
            ticket.notes_text.as_ref(),
        ]
        .into_iter()
        .flatten()
        .chain(boxes.filter(|it| it.command.is_none()).map(|it| &it.text));
        let words = texts
            .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !"/._-".contains(c)));
        Self(words.filter_map(path_in).map(str::to_owned).collect())
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let covers = |one: &String, other: &String| {
            one == other
                || (one.ends_with('/') && other.starts_with(one))
                || other.ends_with(&format!("/{one}"))
        };
        self.0.iter().any(|ours| {
            other
                .0
                .iter()
                .any(|theirs| covers(ours, theirs) || covers(theirs, ours))
        })
    }
}
