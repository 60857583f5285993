//! `history`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::Event;

/// Show who changed what, newest first.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct History {
    /// An id or a path. Default: the whole workspace
    pub id: Option<String>,
    /// Default: 30 without an id, and all with one
    pub limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Events {
    pub count: usize,
    pub total: usize,
    pub events: Vec<Event>,
}

impl Operation for History {
    const NAME: &str = "history";
    const ACCESS: Access = Access::Read;
    type Output = Events;

    fn run(self, caller: &Caller) -> Result<Events> {
        let usual_limit = if self.id.is_some() { usize::MAX } else { 30 };
        caller.workspace.session(|session| {
            let (events, total) =
                session.events(self.id.as_deref(), self.limit.unwrap_or(usual_limit))?;
            Ok(Events {
                count: events.len(),
                total,
                events,
            })
        })
    }
}
