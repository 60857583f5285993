//! `epic create`.

use schemars::JsonSchema;
use serde::Deserialize;

use serde_json::json;

use crate::error::Result;
use crate::format::markdown::Document;
use crate::format::section::{GOAL, METRICS, NOTES};
use crate::format::{EpicType, Kind, Priority, body_of, tags};
use crate::ops::creating::{Created, create};
use crate::ops::editing::{add_metrics, title};
use crate::ops::operation::{Access, Caller, Operation};

/// Create an epic.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateEpic {
    pub title: String,
    #[serde(default)]
    pub goal: String,
    pub r#type: Option<EpicType>,
    pub priority: Option<Priority>,
    #[serde(default)]
    pub tags: Vec<String>,
    /// Measures of success
    #[serde(default)]
    pub metrics: Vec<String>,
}

impl Operation for CreateEpic {
    const NAME: &str = "epic create";
    const ACCESS: Access = Access::Write;
    type Output = Created;

    fn run(self, caller: &Caller) -> Result<Created> {
        let front = json!({
            "title": title(&self.title)?, "type": self.r#type.unwrap_or(EpicType::Feature),
            "priority": self.priority.unwrap_or(Priority::Medium), "tags": tags(&self.tags), "linked_adrs": [],
        });
        let document = |front| {
            let mut doc = Document::new(
                front,
                body_of(&[(GOAL, &self.goal), (METRICS, ""), (NOTES, "")]),
            )?;
            add_metrics(&mut doc, &self.metrics)?;
            Ok(doc)
        };

        caller.workspace.establish(false)?;
        caller
            .workspace
            .write(|session| create(session, Kind::Epic, None, front.clone(), document))
    }
}
