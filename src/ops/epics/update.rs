//! `epic update`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Result;
use crate::format::section::{GOAL, NOTES};
use crate::format::{EpicType, Kind, Priority};
use crate::ops::changes::Changes;
use crate::ops::operation::{Access, Caller, Operation};
use crate::ops::updating::{Updated, update};

/// Change an epic.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateEpic {
    pub id: String,
    pub title: Option<String>,
    pub goal: Option<String>,
    pub notes: Option<String>,
    pub r#type: Option<EpicType>,
    pub priority: Option<Priority>,
    #[serde(default)]
    pub add_tags: Vec<String>,
    #[serde(default)]
    pub remove_tags: Vec<String>,
    #[serde(default)]
    pub add_metrics: Vec<String>,
}

impl Operation for UpdateEpic {
    const NAME: &str = "epic update";
    const ACCESS: Access = Access::Write;
    type Output = Updated;

    fn run(self, caller: &Caller) -> Result<Updated> {
        let mut changes = Changes {
            title: self.title,
            prose: vec![(GOAL, self.goal), (NOTES, self.notes)],
            add_tags: self.add_tags,
            remove_tags: self.remove_tags,
            add_metrics: self.add_metrics,
            ..Changes::default()
        };
        if let Some(r#type) = self.r#type {
            changes.fields.set("type", r#type);
        }
        if let Some(priority) = self.priority {
            changes.fields.set("priority", priority);
        }
        update(caller.workspace, &self.id, Kind::Epic, &changes, None)
    }
}
