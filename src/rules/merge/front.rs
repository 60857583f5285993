//! Merging front matter, key by key.

use serde_json::Value;

use super::{Clash, Field, Merged, Pick, pick};
use crate::error::Result;
use crate::format::markdown::{Front, yaml};
use crate::format::{Entity, Ticket};

/// These describe one state, so they come from one side together.
const STATE_KEYS: [&str; 3] = ["status", "claim", "resolution"];

pub(super) fn merge(
    merged: &mut Merged,
    base: Option<&Entity>,
    ours: &Entity,
    theirs: &Entity,
    wanted: impl Fn(&str) -> bool,
) -> Result<()> {
    let (old, mine, other) = (base.map(|base| base.doc().front()), ours.doc().front(), theirs.doc().front());
    let take = |merged: &mut Merged, key: &str| merged.doc.edit_front(|front, eol| front.copy_from(mine, key, eol));
    let tickets = ours.ticket().zip(theirs.ticket());
    if let Some((our_ticket, their_ticket)) = tickets
        && takes_our_state(merged, base.and_then(Entity::ticket), our_ticket, their_ticket)
    {
        merged.status = Some(our_ticket.status);
        STATE_KEYS.iter().try_for_each(|key| take(merged, key))?;
    }
    let removed = old.iter().flat_map(|old| old.values().keys()).filter(|key| !mine.values().contains_key(*key));
    for key in mine.values().keys().chain(removed).map(String::as_str) {
        if key == "updated_at" || !wanted(key) || (tickets.is_some() && STATE_KEYS.contains(&key)) {
            continue;
        }
        let values = (old.and_then(|old| old.get(key)), mine.get(key), other.get(key));
        match (pick(values.0, values.1, values.2), values) {
            (Pick::Ours, _) => take(merged, key)?,
            (Pick::Theirs, _) if only_we_respelled(key, old, mine, other) => take(merged, key)?,
            (Pick::Theirs, _) => {}
            (_, (base, ours, theirs)) if [base, ours, theirs].iter().flatten().all(|value| value.is_array()) => {
                merged.doc.set(key, merged_set(items(base), items(ours), items(theirs)))?;
            }
            _ if key == "started_at" => {}
            // An ADR's statuses only advance, so the later one holds.
            _ if key == "status" => {
                if ours.adr().map(|adr| adr.status) > theirs.adr().map(|adr| adr.status) {
                    take(merged, key)?;
                }
            }
            (_, (_, ours, _)) => {
                let other = yaml::inline(ours.unwrap_or(&Value::Null));
                merged.clashes.push(Clash { field: Field::Key(key.to_owned()), other });
            }
        }
    }
    let is_new =
        |comment: &&str| !old.into_iter().chain([other]).flat_map(Front::comments).any(|seen| seen == *comment);
    for comment in mine.comments().filter(is_new) {
        merged.doc.edit_front(|front, eol| {
            front.add_comment(comment, eol);
            Ok(())
        })?;
    }
    Ok(())
}

fn takes_our_state(merged: &mut Merged, base: Option<&Ticket>, ours: &Ticket, theirs: &Ticket) -> bool {
    // Two clones may go by one name, so a claim is also known by when it was made.
    let claim = |ticket: &Ticket| ticket.claim.as_ref().map(|claim| (claim.agent.clone(), claim.since));
    let state = |ticket: &Ticket| (ticket.status, claim(ticket), ticket.resolution);
    let lease_end = |ticket: &Ticket| ticket.claim.as_ref().and_then(|claim| claim.until);
    match pick(base.map(state), Some(state(ours)), Some(state(theirs))) {
        Pick::Ours => true,
        Pick::Theirs => state(ours) == state(theirs) && lease_end(ours) > lease_end(theirs),
        Pick::Neither => {
            let status = ours.resolution.map_or(ours.status.as_str(), |resolution| resolution.as_str());
            let holder = ours.claim.as_ref().map(|claim| format!(" (claimed by {})", claim.agent));
            merged
                .clashes
                .push(Clash { field: Field::Status, other: format!("{status}{}", holder.unwrap_or_default()) });
            false
        }
    }
}

/// Whether our side changed only the entry's comment or style, and theirs nothing.
fn only_we_respelled(key: &str, base: Option<&Front>, ours: &Front, theirs: &Front) -> bool {
    let lines = |front: &Front| front.entry(key).map(crate::format::markdown::text::normalised);
    base.is_some_and(|base| matches!(pick(lines(base), lines(ours), lines(theirs)), Pick::Ours))
}

fn items(value: Option<&Value>) -> &[Value] {
    value.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn merged_set(base: &[Value], ours: &[Value], theirs: &[Value]) -> Vec<Value> {
    let kept = theirs.iter().filter(|item| ours.contains(item) || !base.contains(item));
    kept.chain(ours.iter().filter(|item| !base.contains(item) && !theirs.contains(item))).cloned().collect()
}
