//! `adr supersede`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::decided::{Decided, ensure_open_to};
use crate::error::{Code, Error, Result, TicketHint};
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::journal;

/// Replace a decision with another, as soon as that one is accepted.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SupersedeAdr {
    pub old: String,
    pub new: String,
}

impl Operation for SupersedeAdr {
    const NAME: &str = "adr supersede";
    const ACCESS: Access = Access::Write;
    type Output = Decided;

    fn run(self, caller: &Caller) -> Result<Decided> {
        caller.workspace.write(|session| {
            let old = session.adr(&self.old)?;
            let new = session.adr(&self.new)?;
            if old.id == new.id || new.status.is_retired() {
                let message = format!("{} cannot supersede {}.", new.id, old.id);
                return Err(Error::new(
                    Code::InvalidTransition,
                    message,
                    TicketHint::WriteSuccessor { id: old.id.into() },
                ));
            }
            ensure_open_to(&old, new.id)?;

            let mut draft = session.draft();
            if new.supersedes.is_none() || !new.is_frozen() {
                draft.edit(new.id, |doc| doc.set("supersedes", old.id))?;
            }
            if new.is_frozen() {
                draft.retire(old.id, new.id)?;
            }

            let event = if new.is_frozen() {
                "superseded"
            } else {
                "to be superseded"
            };
            session.commit(
                &draft,
                journal::about(
                    "supersede",
                    old.id,
                    &format!("{event} by {}", new.id),
                    &old.title,
                ),
            )?;
            let successor = Some(draft.get(new.id)?.into_adr()?);
            Ok(Decided {
                successor,
                ..draft.get(old.id)?.into_adr()?.into()
            })
        })
    }
}
