//! Reading a status from the words in which a record states it. Pure.

use super::page::{LINK, TARGET};
use crate::format::AdrStatus::{self, Accepted, Deprecated, Proposed, Superseded};

/// A phrase of several words has them joined by `_`. The longer of two that begin alike comes first.
const PHRASES: [(AdrStatus, &str); 4] = [
    (
        Proposed,
        "proposed proposal proposing pending draft drafted open in_review under_review review in_discussion under_discussion \
         discussion discussing rfc wip provisional under_consideration awaiting submitted tbd",
    ),
    (
        Accepted,
        "accepted approved adopted decided implemented active agreed final finalized finalised ratified done complete completed \
         in_force in_effect in_use current effective enacted confirmed implementable partially_implemented partly_implemented \
         amended",
    ),
    (
        Deprecated,
        "deprecated depreciated rejected withdrawn obsolete retired reverted reversed declined denied abandoned cancelled \
         canceled dropped archived revoked rescinded inactive outdated no_longer not_accepted not_adopted discarded",
    ),
    (
        Superseded,
        "superseded superceded superseeded replaced obsoleted",
    ),
];

/// What may come before the word that matters.
const FILLERS: &str =
    "status this decision adr record it is was has been now later then since and but currently";
/// What takes back the word before it, as in `Deprecated: no` or `Effective once approved`.
const HEDGES: &str = "no not none nothing n na false once if when unless until provided subject";
/// What may follow a status that stands by itself.
const PREPOSITIONS: &str = "by on in as at since";
const IN_PART: &str = "partly partially partial part parts";

/// What one statement says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stated {
    Plainly(AdrStatus),
    /// Some of it is retired, and so the rest still holds.
    InPart,
    /// Nothing that we know, or a template's list of choices.
    Unclear,
}

pub(super) fn without_targets(text: &str) -> String {
    let text = text.replace(LINK, "");
    let pieces = text.split(TARGET[0]);
    pieces
        .map(|piece| {
            piece
                .split_once(TARGET[1])
                .map_or(piece, |(_, after)| after)
        })
        .collect()
}

fn words(clause: &str) -> Vec<&str> {
    clause
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .collect()
}

fn is_among(word: &str, all: &str) -> bool {
    all.split(' ').any(|known| known == word)
}

/// The status that some words begin with, and the words after it.
fn leading<'w>(words: &'w [&'w str]) -> Option<(AdrStatus, &'w [&'w str])> {
    let start = words.iter().position(|word| !is_among(word, FILLERS))?;
    PHRASES.iter().find_map(|(status, phrases)| {
        let rest = phrases.split_whitespace().find_map(|phrase| {
            words[start..].strip_prefix(Vec::from_iter(phrase.split('_')).as_slice())
        });
        Some((*status, rest?))
    })
}

/// The status that a clause begins with, dates and signs aside.
fn opening(clause: &str) -> Option<AdrStatus> {
    leading(&words(clause)).map(|(status, _)| status)
}

/// Whether the rest of a clause leaves its status in doubt: it is hedged, contradicted, or a label
/// with no value.
fn is_in_doubt(clause: &str) -> bool {
    let words = words(clause);
    let Some((status, rest)) = leading(&words) else {
        return false;
    };
    let is_blank = |value: &str| !value.contains(char::is_alphanumeric);
    let has_no_value = clause
        .split_once(':')
        .is_some_and(|(_, value)| is_blank(value))
        || clause
            .rsplit_once(" by")
            .is_some_and(|(_, value)| is_blank(value));

    // Whoever approved it may be called a review board.
    let (own, names) = rest.split_at(
        rest.iter()
            .position(|word| *word == "by")
            .unwrap_or(rest.len()),
    );
    let doubted = own.iter().chain(names.get(1));
    let contradicts =
        |other: AdrStatus| other != status && !(is_retired(other) && is_retired(status));
    let is_doubt = |word: &&str| is_among(word, HEDGES) || opening(word).is_some_and(contradicts);
    status != Proposed && (has_no_value || doubted.copied().any(|word| is_doubt(&word)))
}

/// Whether a clause is a status with no more than its date or its cause. `deprecated APIs stay` is
/// not.
fn stands_alone(clause: &str) -> bool {
    let words = words(clause);
    let is_bare =
        |(_, rest): (_, &[&str])| rest.first().is_none_or(|next| is_among(next, PREPOSITIONS));
    leading(&words).is_some_and(is_bare) && !is_in_doubt(clause)
}

pub(super) fn is_retired(status: AdrStatus) -> bool {
    matches!(status, Deprecated | Superseded)
}

/// Whether a line is no more than a status, with its date or its successor.
pub(super) fn is_entry(line: &str) -> bool {
    let text = without_targets(line).to_lowercase();
    let clause = text
        .split([',', ';', '(', '.', '—', '–'])
        .find(|it| !words(it).is_empty());
    let mut said = words(clause.unwrap_or_default());
    said.retain(|word| !is_among(word, FILLERS));
    said.len() <= 2 || is_among(said[1], PREPOSITIONS)
}

/// The first clause gives the status. A later one may retire it, and an arrow may move it on.
pub(super) fn read(statement: &str) -> Stated {
    let text = without_targets(statement)
        .to_lowercase()
        .replace("->", "→")
        .replace("=>", "→");
    let choices = text
        .split(['|', '/'])
        .flat_map(|choice| choice.split(" or "));
    let mut choices = Vec::from_iter(
        choices
            .filter(|choice| words(choice).len() <= 3)
            .filter_map(opening),
    );
    choices.dedup();
    let is_list = text
        .split(',')
        .filter(|it| words(it).len() == 1 && opening(it).is_some())
        .count()
        > 2;
    if is_list
        || text.trim_end().ends_with('?')
        || (choices.len() > 1 && !choices.iter().copied().all(is_retired))
    {
        return Stated::Unclear;
    }

    let latest = text
        .rsplit('→')
        .find(|step| opening(step).is_some())
        .unwrap_or(&text);
    let clauses = latest
        .split([',', ';', '(', ')', '.', '—', '–'])
        .flat_map(|clause| clause.split(" - "))
        .flat_map(|clause| clause.split(" but "));
    let mut clauses = clauses.filter(|clause| !words(clause).is_empty());
    let first = clauses.next().unwrap_or_default();
    let is_partial = |clause: &str| words(clause).iter().any(|word| is_among(word, IN_PART));
    let speaks_of_retiring = |clause: &str| {
        words(clause)
            .into_iter()
            .filter_map(opening)
            .any(|it| it == Superseded)
    };

    let status = match opening(first) {
        Some(status) if is_retired(status) && is_partial(first) => return Stated::InPart,
        Some(_) if is_in_doubt(first) => return Stated::Unclear,
        Some(status) => status,
        None if is_partial(first) && speaks_of_retiring(first) => return Stated::InPart,
        None => return Stated::Unclear,
    };
    if status == Superseded {
        let is_qualified = clauses.any(|clause| is_partial(clause) && words(clause).len() <= 2);
        return if is_qualified {
            Stated::InPart
        } else {
            Stated::Plainly(status)
        };
    }
    let mut stated = Stated::Plainly(status);
    for clause in clauses {
        match opening(clause) {
            Some(later) if is_retired(later) && !is_partial(clause) && stands_alone(clause) => {
                return Stated::Plainly(later);
            }
            _ if is_in_doubt(clause) || !clause.contains(" by") => {}
            _ if status == Accepted && speaks_of_retiring(clause) => stated = Stated::InPart,
            _ => {}
        }
    }
    stated
}

#[cfg(test)]
mod tests {
    use super::Stated::{InPart, Plainly, Unclear};
    use super::*;

    #[test]
    fn a_status_is_read_as_teams_write_it() {
        for (statement, stated) in [
            ("✅ Active", Plainly(Accepted)),
            ("2021-03-04: Approved by the board", Plainly(Accepted)),
            ("Accepted (pending implementation)", Plainly(Accepted)),
            ("Partially implemented", Plainly(Accepted)),
            ("Proposed → Accepted", Plainly(Accepted)),
            ("Proposed (to be accepted in May)", Plainly(Proposed)),
            ("Accepted, later deprecated", Plainly(Deprecated)),
            ("Accepted but now obsolete", Plainly(Deprecated)),
            ("Accepted (superseded by ADR-7)", Plainly(Superseded)),
            ("Deprecated / superseded", Plainly(Deprecated)),
            ("This decision has been reverted.", Plainly(Deprecated)),
            ("No longer relevant", Plainly(Deprecated)),
            ("Accepted, the cache is superseded by ADR-7", InPart),
            ("Partly superseded by ADR-7", InPart),
            ("Superseded in part", InPart),
            ("Superseded (partially)", InPart),
            ("Not yet accepted", Unclear),
            ("Accepted?", Unclear),
            ("{proposed | rejected | accepted}", Unclear),
            ("accepted, rejected, deprecated", Unclear),
            ("Angenommen", Unclear),
            ("Approved by the review board", Plainly(Accepted)),
            (
                "Accepted. Replaced the old cron approach.",
                Plainly(Accepted),
            ),
            (
                "Accepted (deprecated APIs stay until v3)",
                Plainly(Accepted),
            ),
            (
                "Proposed (rejected alternatives are below)",
                Plainly(Proposed),
            ),
            ("Accepted pending security review", Unclear),
            ("Superseded by: N/A", Unclear),
            ("Superseded by: —", Unclear),
            ("Approved by: (pending)", Unclear),
            ("Deprecated: no", Unclear),
            ("Accepted: TBD", Unclear),
            ("Decided: rejected", Unclear),
            ("Active discussion", Unclear),
            ("Effective once approved", Unclear),
        ] {
            assert_eq!(read(statement), stated, "{statement}");
        }
    }
}
