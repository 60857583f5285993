//! `update`, and its `--set`.

use schemars::JsonSchema;
use serde::Deserialize;

use serde_json::{Map, Value};

use crate::error::Result;
use crate::format::section::{GOAL, NOTES};
use crate::format::{Assignments, Kind};
use crate::ops::changes::Changes;
use crate::ops::operation::{Access, Caller, Operation};
use crate::ops::updating::{Updated, update};

/// Change a ticket's fields, or add to its lists.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Update {
    pub id: String,
    pub title: Option<String>,
    pub goal: Option<String>,
    pub notes: Option<String>,
    #[serde(default)]
    pub add_criteria: Vec<String>,
    #[serde(default)]
    pub add_tasks: Vec<String>,
    #[serde(default)]
    pub add_blocked_by: Vec<String>,
    #[serde(default)]
    pub add_tags: Vec<String>,
    #[serde(default)]
    pub remove_tags: Vec<String>,
    /// By their numbers from 1
    #[serde(default)]
    pub drop_criteria: Vec<usize>,
    /// Why criteria are dropped, so that finishing the ticket does not ask
    pub reason: Option<String>,
    #[serde(flatten)]
    pub fields: Assignments,
}

impl Operation for Update {
    const NAME: &str = "update";
    const ACCESS: Access = Access::Write;
    type Output = Updated;

    fn run(self, caller: &Caller) -> Result<Updated> {
        let (id, reason) = (self.id.clone(), self.reason.clone());
        update(
            caller.workspace,
            &id,
            Kind::Ticket,
            &self.changes(),
            reason.as_deref(),
        )
    }
}

impl Update {
    pub(super) fn changes(self) -> Changes {
        Changes {
            title: self.title,
            fields: self.fields,
            prose: vec![(GOAL, self.goal), (NOTES, self.notes)],
            add_criteria: self.add_criteria,
            add_tasks: self.add_tasks,
            add_blocked_by: self.add_blocked_by,
            add_tags: self.add_tags,
            remove_tags: self.remove_tags,
            drop_criteria: self.drop_criteria,
            ..Changes::default()
        }
    }
}

/// Replace a ticket's fields, whole lists too.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Replace {
    pub id: String,
    /// With the keys that `describe` gives
    pub fields: Map<String, Value>,
    /// Why criteria are dropped, so that finishing the ticket does not ask
    pub reason: Option<String>,
}

impl Operation for Replace {
    const NAME: &str = "replace";
    const ACCESS: Access = Access::Write;
    type Output = Updated;

    fn run(self, caller: &Caller) -> Result<Updated> {
        let changes = Changes::replacing(self.fields)?;
        update(
            caller.workspace,
            &self.id,
            Kind::Ticket,
            &changes,
            self.reason.as_deref(),
        )
    }
}
