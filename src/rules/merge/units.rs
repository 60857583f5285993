//! Merging sequences of named pieces of text: sections, checkboxes and log entries.

use std::collections::HashMap;

use super::pick::{Pick, pick};
use crate::format::markdown::text;

/// A name, and how many earlier units share it.
type Name = (String, usize);

#[derive(Clone, Debug)]
pub(super) struct Unit<'a> {
    pub name: Name,
    /// With the blank lines that follow it.
    pub text: &'a str,
}

/// Cuts `source` at each of the ascending `starts`, which come with the name of the unit that
/// begins there.
pub(super) fn cut(source: &str, starts: Vec<(usize, String)>) -> Vec<Unit<'_>> {
    let ends: Vec<_> = starts
        .iter()
        .skip(1)
        .map(|(start, _)| *start)
        .chain([source.len()])
        .collect();
    let mut seen: HashMap<String, usize> = HashMap::new();
    let unit = |((start, name), end): ((usize, String), usize)| {
        let earlier = *seen
            .entry(name.clone())
            .and_modify(|count| *count += 1)
            .or_default();
        Unit {
            name: (name, earlier),
            text: &source[start..end],
        }
    };
    starts.into_iter().zip(ends).map(unit).collect()
}

pub(super) fn by_name<'a>(units: &'a [Unit]) -> HashMap<&'a Name, &'a str> {
    units.iter().map(|unit| (&unit.name, unit.text)).collect()
}

/// The versions of a unit that both sides changed. `None` is a side that does not have it.
pub(super) struct Versions<'a> {
    pub name: &'a Name,
    pub base: Option<&'a str>,
    pub ours: Option<&'a str>,
    pub theirs: Option<&'a str>,
}

/// Their units in their order, with each of our new ones after the unit that we had before it.
///
/// `settle` gets the units that both sides changed, and those for which `always` is true.
pub(super) fn merge<'a>(
    [base, ours, theirs]: [&'a [Unit<'a>]; 3],
    always: impl Fn(&Name) -> bool,
    mut settle: impl FnMut(Versions<'a>) -> Option<String>,
) -> Vec<String> {
    let in_base = by_name(base);
    let in_ours = by_name(ours);
    let in_theirs = by_name(theirs);

    let mut followers: HashMap<Option<&Name>, Vec<&Name>> = HashMap::new();
    let mut anchor = None;
    for unit in ours {
        if in_theirs.contains_key(&unit.name) {
            anchor = Some(&unit.name);
        } else {
            followers.entry(anchor).or_default().push(&unit.name);
        }
    }
    let mut order = Vec::new();
    let mut waiting = followers.remove(&None).unwrap_or_default();
    for unit in theirs {
        // What they added in the same place comes first, so that published numbers do not shift.
        if in_ours.contains_key(&unit.name) {
            order.append(&mut waiting);
            waiting = followers.remove(&Some(&unit.name)).unwrap_or_default();
        }
        order.push(&unit.name);
    }
    order.append(&mut waiting);

    let merged = |name: &'a Name| {
        let [base, ours, theirs] =
            [&in_base, &in_ours, &in_theirs].map(|side| side.get(name).copied());
        let [old, mine, other] = [base, ours, theirs].map(|version| version.map(text::normalised));
        let both_changed = mine != old && other != old;
        match pick(old, mine, other) {
            Pick::Ours => ours.map(str::to_owned),
            Pick::Theirs if !(both_changed && always(name)) => theirs.map(str::to_owned),
            _ => settle(Versions {
                name,
                base,
                ours,
                theirs,
            }),
        }
    };
    order.into_iter().filter_map(merged).collect()
}
