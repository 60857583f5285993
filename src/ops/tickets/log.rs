//! `log`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::format::section::LOG;
use crate::format::{Id, Ticket, required};
use crate::ops::operation::{Access, Caller, Door, Operation};
use crate::workspace::journal::{self, op};

/// Add a note to a ticket's log. It stays for good.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Log {
    pub id: String,
    pub message: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Logged {
    pub ticket_id: Id,
    pub message: &'static str,
    pub entry_count: usize,
    #[serde(skip)]
    pub ticket: Ticket,
}

impl Operation for Log {
    const NAME: &str = "log";
    const ACCESS: Access = Access::Write;
    type Output = Logged;

    fn run(self, caller: &Caller) -> Result<Logged> {
        let message = required("message", &self.message)?;
        caller.workspace.write(|session| {
            let id = session.ticket(&self.id)?.id;
            let mut draft = session.draft();
            let entry = draft.entry(message);
            let ticket = draft
                .edit(id, |doc| doc.append_entries(LOG, &[entry]))?
                .into_ticket()?;
            // A run notes its steps here, and must be able to finish a full ticket.
            if caller.door != Door::Engine {
                draft.ensure_room_for_text()?;
            }

            session.commit(&draft, journal::about(op::LOG, id, "log", message))?;
            Ok(Logged {
                ticket_id: id,
                message: "logged",
                entry_count: ticket.execution_log.len(),
                ticket,
            })
        })
    }
}
