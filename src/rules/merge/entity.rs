//! Merging two versions of a ticket, epic or ADR.

use std::collections::HashSet;

use super::{Clash, Field, Merged, Twins, body, front};
use crate::error::Result;
use crate::format::markdown::LogEntry;
use crate::format::{Adr, Entity, section};
use crate::rules;

/// `base` is `None` when the two sides share no earlier version.
pub fn entity(
    base: Option<&Entity>,
    ours: &Entity,
    theirs: &Entity,
    twins: Twins,
) -> Result<Merged> {
    if let (Some(our_adr), Some(their_adr)) = (ours.adr(), theirs.adr())
        && !base.is_some_and(Entity::is_frozen)
    {
        if their_adr.is_frozen() {
            return newly_frozen(base, theirs, ours);
        } else if our_adr.is_frozen() {
            return newly_frozen(base, ours, theirs);
        }
    }
    let mut merged = Merged {
        doc: theirs.doc().clone(),
        status: theirs.status(),
        clashes: Vec::new(),
    };
    front::merge(&mut merged, base, ours, theirs, |_| true)?;
    body::merge(
        &mut merged,
        base.map(|base| base.doc().body()),
        ours.doc().body(),
        twins,
    )?;
    Ok(merged)
}

/// Two sound files can merge into one that cannot be read, or whose log an open code fence hides.
/// Then their version stands, with our entries, and ours is kept whole as a clash.
pub fn entity_or_fallback(
    base: Option<&Entity>,
    ours: &Entity,
    theirs: &Entity,
    twins: Twins,
) -> Result<Merged> {
    // An entry of the base may have been taken out with a rewritten history.
    let known = HashSet::<&LogEntry>::from_iter(base.into_iter().flat_map(Entity::log));
    let lost = |side: &Entity, result: &Entity| {
        let entries = rules::lost_entries(side, result).into_iter();
        Vec::from_iter(entries.filter(|entry| !known.contains(entry)).cloned())
    };
    let is_sound = |merged: &Merged| {
        Entity::placed(ours.id(), merged.status, merged.doc.clone()).is_ok_and(|result| {
            [ours, theirs]
                .iter()
                .all(|side| lost(side, &result).is_empty())
        })
    };
    // Why it fails is no matter: the clash shows both versions.
    if let Some(merged) = entity(base, ours, theirs, twins).ok().filter(is_sound) {
        return Ok(merged);
    }

    let (standing, other) = if ours.is_frozen() && !theirs.is_frozen() {
        (ours, theirs)
    } else {
        (theirs, ours)
    };
    let entries = lost(other, standing);
    let mut doc = standing.doc().clone();
    doc.add_entries_anywhere(standing.log_section(), &entries)?;
    Ok(Merged {
        doc,
        status: standing.status(),
        clashes: vec![Clash {
            field: Field::Text,
            other: other.doc().to_string(),
        }],
    })
}

/// Accepting an ADR beats editing it. The other side still brings its links and errata.
fn newly_frozen(base: Option<&Entity>, frozen: &Entity, other: &Entity) -> Result<Merged> {
    let mut merged = Merged {
        doc: frozen.doc().clone(),
        status: None,
        clashes: Vec::new(),
    };
    front::merge(&mut merged, base, other, frozen, |key| {
        !Adr::is_decision_key(key)
    })?;
    let errata: Vec<_> = rules::lost_entries(other, frozen)
        .into_iter()
        .cloned()
        .collect();
    merged.doc.append_entries(section::ERRATA, &errata)?;
    let agrees_with = |version: &Entity| {
        version
            .adr()
            .zip(other.adr())
            .is_some_and(|(a, b)| rules::same_decision(a, b))
    };
    // Someone who accepted the earlier text has a decision to lose too.
    if !agrees_with(frozen) && (other.is_frozen() || !base.is_some_and(agrees_with)) {
        merged.clashes.push(Clash {
            field: Field::Text,
            other: other.doc().to_string(),
        });
    }
    Ok(merged)
}
