//! Whether two titles are likely to mean the same work.

use std::collections::BTreeSet;

const FILLERS: [&str; 10] = [
    "a", "an", "the", "to", "of", "in", "on", "for", "is", "when",
];

/// The words that carry its meaning, longest first.
pub fn words(title: &str) -> Vec<String> {
    let lower = title.to_lowercase();
    let all = lower.split(|c: char| !c.is_alphanumeric());
    let distinct =
        BTreeSet::from_iter(all.filter(|word| !word.is_empty() && !FILLERS.contains(word)));
    let mut words = Vec::from_iter(distinct.into_iter().map(str::to_owned));
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words
}

/// Three quarters of all their words are shared. "Step 1" and "Step 2" are not alike.
pub fn are_alike(one: &[String], other: &[String]) -> bool {
    let shared = one.iter().filter(|word| other.contains(word)).count();
    let numbers = |words: &[String]| {
        BTreeSet::from_iter(
            words
                .iter()
                .filter(|word| word.contains(char::is_numeric))
                .cloned(),
        )
    };
    shared > 0
        && 4 * shared >= 3 * (one.len() + other.len() - shared)
        && numbers(one) == numbers(other)
}
