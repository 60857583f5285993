//! `adr accept`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::decided::ensure_open_to;
use crate::error::{Code, Error, Result, TicketHint};
use crate::format::{Adr, AdrStatus, Entity, Id};
use crate::ops::operation::{Access, Caller, Operation};
use crate::rules::World;
use crate::workspace::journal;

/// Accept a proposed decision, which freezes it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AcceptAdr {
    pub id: String,
    /// The ADR's version when you looked at it. The call is refused if it has changed since
    pub seen: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Accepted {
    /// As in runnrr 0.1.0, `accepted` and not `ok`.
    pub status: AdrStatus,
    pub adr_id: Id,
    #[serde(skip)]
    pub adr: Adr,
}

impl Operation for AcceptAdr {
    const NAME: &str = "adr accept";
    const ACCESS: Access = Access::Write;
    type Output = Accepted;

    fn run(self, caller: &Caller) -> Result<Accepted> {
        caller.workspace.write(|session| {
            let adr = session.adr(&self.id)?;
            if adr.is_frozen() {
                // In the words of runnrr 0.1.0.
                let message = format!(
                    "Cannot accept ADR in status ADRStatus.{}",
                    adr.status.as_str().to_uppercase()
                );
                return Err(Error::new(
                    Code::InvalidTransition,
                    message,
                    TicketHint::OnlyProposed { id: adr.id.into() },
                ));
            }
            session.ensure_seen(adr.id, self.seen.as_deref())?;
            if adr.says_nothing() {
                let message = format!(
                    "{} has only a title, and accepting would freeze it so.",
                    adr.id
                );
                return Err(Error::new(
                    Code::InvalidTransition,
                    message,
                    "Write down its context and decision first.",
                ));
            }
            if let Some(old) = adr.supersedes.as_deref().and_then(Id::parse)
                && let Some(Entity::Adr(old)) = session.catalog.find(old)?
            {
                ensure_open_to(&old, adr.id)?;
            }

            let mut draft = session.draft();
            let adr = draft
                .edit(adr.id, |doc| doc.set("status", AdrStatus::Accepted))?
                .into_adr()?;
            session.commit(
                &draft,
                journal::about("accept", adr.id, "accepted", &adr.title),
            )?;
            if !adr.checks.is_empty() && adr.paths.is_empty() {
                let message = format!(
                    "{} governs no path, so no ticket has to pass its checks.",
                    adr.id
                );
                session.warn(Error::notice(
                    message,
                    TicketHint::GivePaths { id: adr.id.into() },
                ));
            }
            Ok(Accepted {
                status: adr.status,
                adr_id: adr.id,
                adr,
            })
        })
    }
}
