//! `release`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::moving::{Moved, Transition, Verb};
use crate::error::Result;
use crate::ops::operation::{Access, Caller, Operation};

/// Give up a claim, so that the ticket is offered again.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Release {
    pub id: String,
    /// Why another's claim should not stand in the way
    pub reason: Option<String>,
    /// The ticket's version when you looked at it. The call is refused if it has changed since
    pub seen: Option<String>,
}

impl Operation for Release {
    const NAME: &str = "release";
    const ACCESS: Access = Access::Write;
    type Output = Moved;

    fn run(self, caller: &Caller) -> Result<Moved> {
        let transition = Transition {
            reason: self.reason.as_deref(),
            seen: self.seen.as_deref(),
            ..Transition::new(Verb::Release)
        };
        transition.make(caller.workspace, &self.id)
    }
}
