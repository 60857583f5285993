//! `link`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result, TicketHint};
use crate::format::{Id, Kind, ShortId, canonical};
use crate::ops::editing::edit_list;
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::{Session, journal};

/// Link a ticket to an epic or ADR, or make the first ticket wait for the second.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub source: String,
    pub target: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Linked {
    pub source: Id,
    pub target: Id,
}

impl Operation for Link {
    const NAME: &str = "link";
    const ACCESS: Access = Access::Write;
    type Output = Linked;

    fn run(self, caller: &Caller) -> Result<Linked> {
        caller.workspace.write(|session| {
            let source = end(session, &self.source)?;
            let target = end(session, &self.target)?;

            let mut draft = session.draft();
            for Reference { holder, key, other } in references(source, target)? {
                draft.edit(holder, |doc| match key {
                    "epic" => doc.set(key, other),
                    _ => edit_list(doc, key, &[other], &[], canonical),
                })?;
            }

            let relation = if source.kind == target.kind {
                "waits for"
            } else {
                "linked to"
            };
            let message = journal::about(
                "link",
                source,
                &format!("{relation} {target}"),
                draft.get(source)?.title(),
            );
            session.commit(&draft, message)?;
            Ok(Linked { source, target })
        })
    }
}

/// A link as one file has it.
pub(super) struct Reference {
    pub holder: Id,
    pub key: &'static str,
    pub other: String,
}

impl Reference {
    pub fn new(holder: Id, key: &'static str, other: impl Into<String>) -> Self {
        Self {
            holder,
            key,
            other: other.into(),
        }
    }
}

/// Where a link between these two is written.
pub(super) fn references(a: Id, b: Id) -> Result<Vec<Reference>> {
    Ok(match (a.kind, b.kind) {
        (Kind::Ticket, Kind::Ticket) => vec![Reference::new(a, "blocked_by", b)],
        (Kind::Ticket, Kind::Epic) => vec![Reference::new(a, "epic", b)],
        (Kind::Ticket, Kind::Adr) => vec![
            Reference::new(a, "linked_adrs", b),
            Reference::new(b, "linked_tickets", a),
        ],
        (Kind::Epic, Kind::Adr) => vec![
            Reference::new(a, "linked_adrs", b),
            Reference::new(b, "linked_epics", a),
        ],
        (one, other) if one != other => references(b, a)?,
        (kind, _) => {
            let word = kind.prefix().to_lowercase();
            let message = format!("Linking {word} to {word} is not supported.");
            return Err(Error::new(
                Code::InvalidLink,
                message,
                TicketHint::LinkKinds,
            ));
        }
    })
}

pub(super) fn end(session: &mut Session, name: &str) -> Result<Id> {
    if ShortId::parse(name).is_none() {
        let message = format!("Unknown entity format: {name}");
        return Err(Error::new(
            Code::InvalidLink,
            message,
            "Write it as TICKET-001, EPIC-001 or ADR-001.",
        ));
    }
    Ok(session.entity(name, Kind::Ticket)?.id())
}
