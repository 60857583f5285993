//! `start`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::moving::{Moved, Transition, Verb};
use crate::error::Result;
use crate::format::Span;
use crate::ops::operation::{Access, Caller, Operation};

/// Claim a ticket and put it in progress.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Start {
    pub id: String,
    /// Such as 2h: the claim lapses after this long without a write
    pub lease: Option<Span>,
    /// Why a blocker or another's claim should not stand in the way
    pub reason: Option<String>,
    /// The ticket's version when you looked at it. The call is refused if it has changed since
    pub seen: Option<String>,
}

impl Operation for Start {
    const NAME: &str = "start";
    const ACCESS: Access = Access::Write;
    type Output = Moved;

    fn run(self, caller: &Caller) -> Result<Moved> {
        let transition = Transition {
            reason: self.reason.as_deref(),
            lease: self.lease,
            seen: self.seen.as_deref(),
            ..Transition::new(Verb::Start)
        };
        transition.make(caller.workspace, &self.id)
    }
}
