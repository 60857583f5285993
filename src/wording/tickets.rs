//! Hints about tickets, epics and ADRs.

use super::Reader;
use crate::error::TicketHint;

pub(super) fn sentence(hint: &TicketHint, _reader: Reader) -> String {
    match hint {
        TicketHint::TakeOtherWork => "Take other work with `git runnrr next --claim`.".to_owned(),
    }
}
