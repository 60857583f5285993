//! What the steps in an ADR's life have in common.

use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Code, Error, Result, TicketHint};
use crate::format::{Adr, Id};

#[derive(Serialize, JsonSchema)]
pub struct Decided {
    pub adr_id: Id,
    pub adr: Adr,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub successor: Option<Adr>,
}

impl From<Adr> for Decided {
    fn from(adr: Adr) -> Self {
        Self {
            adr_id: adr.id,
            adr,
            successor: None,
        }
    }
}

/// An ADR has one successor, or two decisions would each pass for current.
pub(super) fn ensure_open_to(old: &Adr, successor: Id) -> Result<()> {
    match &old.superseded_by {
        Some(other) if *other != successor.to_string() => {
            let message = format!("{} is already superseded by {other}.", old.id);
            let hint = TicketHint::SupersedeSuccessor {
                present: other.clone(),
                wanted: successor.into(),
            };
            Err(Error::new(Code::InvalidTransition, message, hint))
        }
        _ => Ok(()),
    }
}
