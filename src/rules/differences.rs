//! What one version has and another lacks.

use std::collections::HashMap;
use std::hash::Hash;

use crate::format::Entity;
use crate::format::markdown::LogEntry;

pub fn lost_entries<'a>(before: &'a Entity, after: &Entity) -> Vec<&'a LogEntry> {
    if after.log().starts_with(before.log()) {
        return Vec::new();
    }
    unmatched(before.log(), after.log(), Clone::clone)
}

/// The items of `these` that have no partner in `those`. Equal items count one by one.
pub fn unmatched<'a, T, K: Eq + Hash>(
    these: &'a [T],
    those: &[T],
    key: impl Fn(&T) -> K,
) -> Vec<&'a T> {
    let mut partners: HashMap<K, usize> = HashMap::new();
    for item in those {
        *partners.entry(key(item)).or_default() += 1;
    }

    let mut alone = Vec::new();
    for item in these {
        match partners.get_mut(&key(item)) {
            Some(left) if *left > 0 => *left -= 1,
            _ => alone.push(item),
        }
    }
    alone
}
