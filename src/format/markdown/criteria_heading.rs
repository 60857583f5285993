//! Which titles stand over a ticket's criteria, as people really write them.

pub const CRITERIA: &str = "Acceptance Criteria";

/// The words of a title in lower case, without numbering, emoji, `:shortcodes:` and punctuation.
fn words(title: &str) -> impl Iterator<Item = String> {
    let is_shortcode = |word: &str| word.len() > 2 && word.starts_with(':') && word.ends_with(':');
    let spoken = title
        .split_whitespace()
        .filter(move |word| !is_shortcode(word));
    // Some emoji, such as ℹ️, count as letters.
    let parts = spoken.flat_map(|word| word.split(|c: char| !c.is_ascii_alphabetic()));
    parts
        .filter(|part| !part.is_empty())
        .map(str::to_ascii_lowercase)
}

fn is_the_phrase(first: &str, second: &str) -> bool {
    first == "acceptance" && matches!(second, "criteria" | "criterion" | "criterias")
}

/// Whether the title is the phrase with any decoration before it and any remark after it.
pub fn begins_with_phrase(title: &str) -> bool {
    if title.len() < CRITERIA.len() {
        return false;
    }
    let mut words = words(title);
    match (words.next(), words.next()) {
        (Some(first), Some(second)) => is_the_phrase(&first, &second),
        _ => false,
    }
}

/// Whether the phrase is anywhere in the title, as in "Functional acceptance criteria".
pub(super) fn holds_phrase(title: &str) -> bool {
    let words: Vec<_> = words(title).collect();
    words
        .windows(2)
        .any(|pair| is_the_phrase(&pair[0], &pair[1]))
}
