//! Links between entities.

use serde_json::Value;

use super::Workspace;
use super::session::Session;
use crate::error::{Code, Error, Result};
use crate::format::markdown::Document;
use crate::format::{Fields, Id, Kind, ShortId, canonical};
use crate::workspace::journal;

/// Adds to and removes from a list, comparing items by `normal`. What stays keeps its spelling.
pub(super) fn edit_list(
    doc: &mut Document,
    key: &str,
    add: &[String],
    remove: &[String],
    normal: fn(&str) -> String,
) -> Result<()> {
    let old = Fields(doc).list(key)?;
    let mut new: Vec<_> = old.iter().filter(|item| !remove.contains(&normal(item))).cloned().collect();
    for item in add {
        if !new.iter().any(|present| normal(present) == *item) {
            new.push(item.clone());
        }
    }
    if new == old { Ok(()) } else { doc.set(key, new) }
}

/// Who holds a link between these two, under which key, and to whom.
fn ends(a: Id, b: Id) -> Result<Vec<(Id, &'static str, Id)>> {
    Ok(match (a.kind, b.kind) {
        (Kind::Ticket, Kind::Ticket) => vec![(a, "blocked_by", b)],
        (Kind::Ticket, Kind::Epic) => vec![(a, "epic", b)],
        (Kind::Ticket, Kind::Adr) => vec![(a, "linked_adrs", b), (b, "linked_tickets", a)],
        (Kind::Epic, Kind::Adr) => vec![(a, "linked_adrs", b), (b, "linked_epics", a)],
        (one, other) if one != other => ends(b, a)?,
        (kind, _) => {
            let word = kind.prefix().to_lowercase();
            let hint = "Link a ticket to a ticket, epic or ADR, or an epic to an ADR. For two ADRs see `git runnrr adr supersede`.";
            return Err(Error::new(Code::InvalidLink, format!("Linking {word} to {word} is not supported."), hint));
        }
    })
}

fn end(session: &mut Session, name: &str) -> Result<Id> {
    if ShortId::parse(name).is_none() {
        return Err(Error::new(
            Code::InvalidLink,
            format!("Unknown entity format: {name}"),
            "Write it as TICKET-001, EPIC-001 or ADR-001.",
        ));
    }
    Ok(session.entity(name, Kind::Ticket)?.id())
}

impl Workspace {
    /// Between two tickets, the first comes to wait for the second.
    pub fn link(&self, source: &str, target: &str) -> Result<(Id, Id)> {
        self.write(|session| {
            let (a, b) = (end(session, source)?, end(session, target)?);
            let mut draft = session.draft();
            for (holder, key, other) in ends(a, b)? {
                draft.edit(holder, |doc| match key {
                    "epic" => doc.set(key, other),
                    _ => edit_list(doc, key, &[other.into()], &[], canonical),
                })?;
            }
            let event = if a.kind == b.kind { "waits for" } else { "linked to" };
            session.commit(&draft, journal::about("link", a, &format!("{event} {b}"), draft.get(a)?.title()))?;
            Ok((a, b))
        })
    }

    /// The target may be one that does not exist, so that a dangling link can be removed.
    pub fn unlink(&self, source: &str, target: &str) -> Result<(Id, String, bool)> {
        self.write(|session| {
            let a = end(session, source)?;
            let (b, links) = match end(session, target) {
                Ok(b) if (a.kind, b.kind) == (Kind::Ticket, Kind::Ticket) => {
                    // A short form that was written into the file is no link, but it holds the ticket back.
                    let pairs = [(a, b.to_string()), (b, a.to_string()), (a, canonical(target))];
                    (b.to_string(), pairs.map(|(holder, other)| (holder, "blocked_by", other)).into())
                }
                Ok(b) => (
                    b.to_string(),
                    ends(a, b)?.into_iter().map(|(holder, key, other)| (holder, key, other.into())).collect(),
                ),
                Err(error) => {
                    let (doc, dangling) = (session.catalog.get(a)?.doc().clone(), canonical(target));
                    let holds = |key: &&str| Fields(&doc).references(key).is_ok_and(|ids| ids.contains(&dangling));
                    let key =
                        ["blocked_by", "epic", "linked_adrs", "linked_tickets", "linked_epics"].into_iter().find(holds);
                    (dangling.clone(), vec![(a, key.ok_or(error)?, dangling)])
                }
            };
            let mut draft = session.draft();
            for (holder, key, other) in links {
                draft.edit(holder, |doc| match key {
                    "epic" if Fields(doc).reference(key)?.as_ref() == Some(&other) => doc.set(key, Value::Null),
                    "epic" => Ok(()),
                    _ => edit_list(doc, key, &[], std::slice::from_ref(&other), canonical),
                })?;
            }
            let changed = session
                .commit(&draft, journal::about("unlink", a, &format!("unlinked from {b}"), draft.get(a)?.title()))?;
            Ok((a, b, changed))
        })
    }
}
