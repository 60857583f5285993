//! `cancel`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::moving::{Moved, Transition, Verb};
use crate::error::{Code, Error, Result};
use crate::format::{Id, Kind, required};
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::Session;

/// Close a ticket that is not going to be done.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cancel {
    pub id: String,
    /// It may be left out for a duplicate
    #[serde(default)]
    pub why: String,
    /// The ticket that covers the same work
    pub duplicate_of: Option<String>,
    /// The ticket's version when you looked at it. The call is refused if it has changed since
    pub seen: Option<String>,
}

/// Why tickets are cancelled.
pub(super) struct Grounds {
    why: String,
    original: Option<Id>,
}

impl Grounds {
    pub fn new(session: &mut Session, why: &str, duplicate_of: Option<&str>) -> Result<Self> {
        let original = duplicate_of
            .map(|name| session.reference(name, Kind::Ticket))
            .transpose()?;
        if let Some(original) = original
            && session.catalog.get(original)?.into_ticket()?.is_cancelled()
        {
            let message = format!("{original} is cancelled itself.");
            return Err(Error::new(
                Code::InvalidLink,
                message,
                "Name the ticket that is to stay.",
            ));
        }
        let why = match original {
            Some(original) => format!("It duplicates {original}. {}", why.trim())
                .trim_end()
                .to_owned(),
            None => required("reason", why)?.to_owned(),
        };
        Ok(Self { why, original })
    }

    pub fn transition(&self, id: Id) -> Result<Transition<'_>> {
        if self.original == Some(id) {
            let message = format!("{id} cannot be a duplicate of itself.");
            return Err(Error::new(
                Code::InvalidLink,
                message,
                "Name the ticket that is to stay.",
            ));
        }
        Ok(Transition {
            duplicate_of: self.original,
            ..Transition::new(Verb::Cancel(&self.why))
        })
    }
}

impl Operation for Cancel {
    const NAME: &str = "cancel";
    const ACCESS: Access = Access::Write;
    type Output = Moved;

    fn run(self, caller: &Caller) -> Result<Moved> {
        caller.workspace.write(|session| {
            let grounds = Grounds::new(session, &self.why, self.duplicate_of.as_deref())?;
            let ticket = session.ticket(&self.id)?;
            let transition = Transition {
                seen: self.seen.as_deref(),
                ..grounds.transition(ticket.id)?
            };
            transition.commit(session, &ticket)
        })
    }
}
