//! Merging two versions of a ticket, epic or ADR.

use super::{Clash, Field, Merged, Twins, body, front};
use crate::error::Result;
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
