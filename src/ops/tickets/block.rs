//! `block`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::moving::{Moved, Transition, Verb};
use crate::error::Result;
use crate::format::required;
use crate::ops::operation::{Access, Caller, Operation};

/// Mark a ticket in progress as blocked.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Block {
    pub id: String,
    /// What it waits for
    pub why: String,
    /// Why another's claim should not stand in the way
    pub reason: Option<String>,
    /// The ticket's version when you looked at it. The call is refused if it has changed since
    pub seen: Option<String>,
}

impl Operation for Block {
    const NAME: &str = "block";
    const ACCESS: Access = Access::Write;
    type Output = Moved;

    fn run(self, caller: &Caller) -> Result<Moved> {
        let verb = Verb::Block(required("reason", &self.why)?);
        let transition = Transition {
            reason: self.reason.as_deref(),
            seen: self.seen.as_deref(),
            ..Transition::new(verb)
        };
        transition.make(caller.workspace, &self.id)
    }
}
