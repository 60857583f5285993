//! Merging front matter, key by key.

use serde_json::Value;

use super::pick::{Pick, pick};
use super::{Clash, Field, Merged};
use crate::error::Result;
use crate::format::field_table::{self, FIELDS};
use crate::format::markdown::{Front, yaml};
use crate::format::{Entity, Merging, Ticket};

/// The three versions of the front matter.
#[derive(Clone, Copy)]
struct Sides<'a> {
    base: Option<&'a Front>,
    ours: &'a Front,
    theirs: &'a Front,
}

pub(super) fn merge(
    merged: &mut Merged,
    base: Option<&Entity>,
    ours: &Entity,
    theirs: &Entity,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<()> {
    let sides = Sides {
        base: base.map(|base| base.doc().front()),
        ours: ours.doc().front(),
        theirs: theirs.doc().front(),
    };

    if let (Some(our_ticket), Some(their_ticket)) = (ours.ticket(), theirs.ticket())
        && takes_our_state(
            merged,
            base.and_then(Entity::ticket),
            our_ticket,
            their_ticket,
        )
    {
        merged.status = Some(our_ticket.status);
        for field in FIELDS
            .iter()
            .filter(|field| field.merging == Merging::WithStatus)
        {
            take_ours(merged, sides, field.key)?;
        }
    }

    for key in our_keys(sides).filter(|key| is_wanted(key)) {
        match field_table::field(key).map_or(Merging::ByValue, |field| field.merging) {
            Merging::Restamped => {}
            Merging::WithStatus if ours.ticket().is_some() => {}
            _ if key == "status" && both_changed(sides, key) => {
                // An ADR's statuses only advance, so the later one holds.
                if ours
                    .adr()
                    .zip(theirs.adr())
                    .is_some_and(|(ours, theirs)| ours.status.follows(theirs.status))
                {
                    take_ours(merged, sides, key)?;
                }
            }
            merging => merge_key(merged, sides, key, merging)?,
        }
    }
    add_our_comments(merged, sides)
}

/// The keys that our side has, and those that it removed.
fn our_keys<'a>(sides: Sides<'a>) -> impl Iterator<Item = &'a str> {
    let present = sides.ours.values();
    let removed = sides
        .base
        .into_iter()
        .flat_map(|base| base.values().keys())
        .filter(|key| !present.contains_key(*key));
    present.keys().chain(removed).map(String::as_str)
}

fn pick_value(sides: Sides, key: &str) -> Pick {
    pick(
        sides.base.and_then(|base| base.get(key)),
        sides.ours.get(key),
        sides.theirs.get(key),
    )
}

fn both_changed(sides: Sides, key: &str) -> bool {
    matches!(pick_value(sides, key), Pick::Neither)
}

fn take_ours(merged: &mut Merged, sides: Sides, key: &str) -> Result<()> {
    merged
        .doc
        .edit_front(|front, eol| front.copy_from(sides.ours, key, eol))
}

fn merge_key(merged: &mut Merged, sides: Sides, key: &str, merging: Merging) -> Result<()> {
    let base = sides.base.and_then(|base| base.get(key));
    let ours = sides.ours.get(key);
    let theirs = sides.theirs.get(key);
    let are_lists = [base, ours, theirs]
        .into_iter()
        .flatten()
        .all(Value::is_array);

    match pick_value(sides, key) {
        Pick::Ours => take_ours(merged, sides, key)?,
        Pick::Theirs if only_we_respelled(sides, key) => take_ours(merged, sides, key)?,
        Pick::Theirs => {}
        Pick::Neither if are_lists => merged
            .doc
            .set(key, merged_set(items(base), items(ours), items(theirs)))?,
        Pick::Neither if merging == Merging::PublishedStands => {}
        Pick::Neither => {
            let other = yaml::inline(ours.unwrap_or(&Value::Null));
            merged.clashes.push(Clash {
                field: Field::Key(key.to_owned()),
                other,
            });
        }
    }
    Ok(())
}

fn add_our_comments(merged: &mut Merged, sides: Sides) -> Result<()> {
    let known: Vec<_> = sides
        .base
        .into_iter()
        .chain([sides.theirs])
        .flat_map(Front::comments)
        .collect();
    for comment in sides
        .ours
        .comments()
        .filter(|comment| !known.contains(comment))
    {
        merged.doc.edit_front(|front, eol| {
            front.add_comment(comment, eol);
            Ok(())
        })?;
    }
    Ok(())
}

fn takes_our_state(
    merged: &mut Merged,
    base: Option<&Ticket>,
    ours: &Ticket,
    theirs: &Ticket,
) -> bool {
    // Two clones may go by one name, so a claim is also known by when it was made.
    let claim = |ticket: &Ticket| {
        ticket
            .claim
            .as_ref()
            .map(|claim| (claim.agent.clone(), claim.since))
    };
    let work = |ticket: &Ticket| {
        (
            ticket.is_submitted(),
            ticket.delivery.commit().map(str::to_owned),
        )
    };
    let state = |ticket: &Ticket| {
        (
            ticket.status,
            claim(ticket),
            ticket.resolution,
            work(ticket),
        )
    };
    let lease_end = |ticket: &Ticket| ticket.claim.as_ref().and_then(|claim| claim.until);
    match pick(base.map(state), Some(state(ours)), Some(state(theirs))) {
        Pick::Ours => true,
        Pick::Theirs if state(ours) != state(theirs) => false,
        Pick::Theirs => {
            let details = |ticket: &Ticket| {
                let delivery = ticket.delivery.clone();
                (
                    ticket.blocked_reason.clone(),
                    delivery.submission,
                    delivery.returned,
                )
            };
            let only_we_changed_details = matches!(
                pick(
                    base.map(details).unwrap_or_default(),
                    details(ours),
                    details(theirs)
                ),
                Pick::Ours
            );
            lease_end(ours) > lease_end(theirs)
                || (lease_end(ours) == lease_end(theirs) && only_we_changed_details)
        }
        // That the work is on the target is a fact, whatever else was decided about it meanwhile.
        Pick::Neither if has_landed_work_of(theirs, ours) => false,
        Pick::Neither if has_landed_work_of(ours, theirs) => true,
        Pick::Neither => {
            let status = ours
                .resolution
                .map_or(ours.status.as_str(), |resolution| resolution.as_str());
            let holder = ours
                .claim
                .as_ref()
                .map(|claim| format!(" (claimed by {})", claim.agent));
            merged.clashes.push(Clash {
                field: Field::Status,
                other: format!("{status}{}", holder.unwrap_or_default()),
            });
            false
        }
    }
}

fn has_landed_work_of(ticket: &Ticket, other: &Ticket) -> bool {
    ticket.delivery.landed.is_some() && ticket.delivery.commit() == other.delivery.commit()
}

/// Whether our side changed only the entry's comment or style, and theirs nothing.
fn only_we_respelled(sides: Sides, key: &str) -> bool {
    let lines = |front: &Front| {
        front
            .entry(key)
            .map(crate::format::markdown::text::normalised)
    };
    sides.base.is_some_and(|base| {
        matches!(
            pick(lines(base), lines(sides.ours), lines(sides.theirs)),
            Pick::Ours
        )
    })
}

fn items(value: Option<&Value>) -> &[Value] {
    value.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn merged_set(base: &[Value], ours: &[Value], theirs: &[Value]) -> Vec<Value> {
    let kept = theirs
        .iter()
        .filter(|item| ours.contains(item) || !base.contains(item));
    kept.chain(
        ours.iter()
            .filter(|item| !base.contains(item) && !theirs.contains(item)),
    )
    .cloned()
    .collect()
}
