//! Next steps that concern tickets, epics and ADRs.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TicketHint {
    TakeOtherWork,
}
