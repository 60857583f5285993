//! `cancel`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::moving::{Moved, Transition, Verb};
use crate::error::Result;
use crate::format::required;
use crate::ops::operation::{Access, Caller, Operation};

/// Close a ticket that is not going to be done.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cancel {
    pub id: String,
    pub why: String,
    /// The ticket's version when you looked at it. The call is refused if it has changed since
    pub seen: Option<String>,
}

impl Operation for Cancel {
    const NAME: &str = "cancel";
    const ACCESS: Access = Access::Write;
    type Output = Moved;

    fn run(self, caller: &Caller) -> Result<Moved> {
        let verb = Verb::Cancel(required("reason", &self.why)?);
        let transition = Transition {
            seen: self.seen.as_deref(),
            ..Transition::new(verb)
        };
        transition.make(caller.workspace, &self.id)
    }
}
