//! Making sure that a run which is taken up goes the way that its checkpoint went. Pure.

use std::collections::{BTreeMap, HashSet, VecDeque};

/// Notes that are also made on the way out of an error. The error need not happen again, so they
/// have no fixed place.
const UNORDERED: [&str; 2] = ["after", "failure"];

/// The saved notes and steps that the run has yet to come to.
#[derive(Default)]
pub(super) struct Replay {
    /// Their keys in order, by the scope of each branch. No list is empty.
    ahead: BTreeMap<String, VecDeque<String>>,
    /// The name in every saved key.
    names: HashSet<String>,
}

/// The scope and the name in a key such as `branch#1.0/task#2`.
fn parts(key: &str) -> (&str, &str) {
    let start = key.rfind('/').map_or(0, |slash| slash + 1);
    let end = key.rfind('#').unwrap_or(key.len()).max(start);
    (&key[..start], &key[start..end])
}

/// A note that is added in the middle of a replay is saved outside the order.
pub(super) fn added_key(key: &str) -> String {
    format!("aside/added/{key}")
}

impl Replay {
    pub fn new(keys: &[String]) -> Self {
        let mut replay = Self::default();
        for key in keys {
            let (scope, name) = parts(key);
            if scope.starts_with("aside/") || UNORDERED.contains(&name) {
                continue;
            }
            replay
                .ahead
                .entry(scope.to_owned())
                .or_default()
                .push_back(key.clone());
            replay.names.insert(name.to_owned());
        }
        replay
    }

    /// What a branch, or one of the branches within it, has yet to come to.
    pub fn next_in(&self, scope: &str) -> Option<&str> {
        let (first, keys) = self.ahead.range(scope.to_owned()..).next()?;
        if !first.starts_with(scope) {
            return None;
        }
        keys.front().map(String::as_str)
    }

    /// Whether the checkpoint has no note or step of this kind.
    pub fn is_new_kind(&self, key: &str) -> bool {
        !self.names.contains(parts(key).1)
    }

    /// Goes past a key, saved or new. The error is the saved key that should have come first.
    pub fn pass(&mut self, key: &str) -> Result<(), String> {
        let (scope, name) = parts(key);
        if UNORDERED.contains(&name) {
            return Ok(());
        }

        if let Some(keys) = self.ahead.get_mut(scope)
            && keys[0] == key
        {
            keys.pop_front();
            if keys.is_empty() {
                self.ahead.remove(scope);
            }
            return Ok(());
        }

        match self.next_in(scope) {
            Some(expected) => Err(expected.to_owned()),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_branch_keeps_its_own_order() {
        for (saved, replayed, expected) in [
            ("a#1 b#1", "a#1 b#1 c#1", Ok(())),
            ("a#1 b#1", "b#1", Err("a#1")),
            ("a#1 b#1", "a#1 c#1", Err("b#1")),
            (
                "p#1.0/a#1 p#1.1/a#1 b#1",
                "p#1.1/a#1 p#1.1/c#1 p#1.0/a#1 b#1",
                Ok(()),
            ),
            ("p#1.10/a#1", "p#1.1/a#1", Ok(())),
            ("p#1.0/a#1", "b#1", Err("p#1.0/a#1")),
            ("a#1 aside/parked#0 after#1", "failure#1 a#1 b#1", Ok(())),
        ] {
            let keys: Vec<_> = saved.split(' ').map(str::to_owned).collect();
            let mut replay = Replay::new(&keys);
            let result = replayed.split(' ').try_for_each(|key| replay.pass(key));
            assert_eq!(
                result,
                expected.map_err(str::to_owned),
                "{saved} as {replayed}"
            );
        }
    }
}
