//! `create`.

use schemars::JsonSchema;
use serde::Deserialize;

use serde_json::{Value, json};

use crate::error::Result;
use crate::format::markdown::Document;
use crate::format::section::{CRITERIA, GOAL, LOG, NOTES, TASKS};
use crate::format::{Assignments, Field, Id, Kind, Priority, Status, TicketType, body_of};
use crate::ops::changes::with_ids;
use crate::ops::creating::{Created, create};
use crate::ops::editing::{add_boxes, title};
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::Session;

/// Create a ticket. Give it criteria that can be verified.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Create {
    pub title: String,
    /// What is to be achieved
    #[serde(default)]
    pub goal: String,
    #[serde(default)]
    pub criteria: Vec<String>,
    #[serde(default)]
    pub tasks: Vec<String>,
    /// Default: todo
    pub status: Option<Status>,
    #[serde(flatten)]
    pub fields: Assignments,
}

impl Operation for Create {
    const NAME: &str = "create";
    const ACCESS: Access = Access::Write;
    type Output = Created;

    fn run(self, caller: &Caller) -> Result<Created> {
        let status = self.status.unwrap_or(Status::Todo);
        let usual = json!({
            "title": title(&self.title)?, "status": status, "type": TicketType::Feature, "priority": Priority::Medium,
            "estimated_effort": 1, "owner": null, "epic": null,
            "tags": [], "blocked_by": [], "dependencies": [], "linked_adrs": [],
        });
        let assignments = self.fields.without_nulls().normalised()?;

        caller.workspace.establish(false)?;
        caller.workspace.write(|session| {
            let mut front = usual.clone();
            for (field, value) in &assignments {
                if !value.is_null() {
                    front[field.key] = first_value(session, field, value)?;
                }
            }
            create(session, Kind::Ticket, Some(status), front, |front| {
                self.document(front)
            })
        })
    }
}

impl Create {
    fn document(&self, front: Value) -> Result<Document> {
        let body = body_of(&[
            (GOAL, &self.goal),
            (TASKS, ""),
            (CRITERIA, ""),
            (LOG, ""),
            (NOTES, ""),
        ]);
        let mut doc = Document::new(front, body)?;
        add_boxes(&mut doc, TASKS, &self.tasks)?;
        add_boxes(&mut doc, CRITERIA, &self.criteria)?;
        Ok(doc)
    }
}

/// A new ticket may name an epic that is yet to be made. Its lists of ids are in order.
fn first_value(session: &mut Session, field: &Field, value: &Value) -> Result<Value> {
    if let (Some(Kind::Epic), Some(name)) = (field.refers_to(), value.as_str()) {
        return Ok(session.loose_reference(name, Kind::Epic)?.into());
    }
    let mut value = with_ids(session, field, value.clone())?;
    if let (Some(_), Some(ids)) = (field.refers_to(), value.as_array_mut()) {
        ids.sort_by_key(|id| id.as_str().and_then(Id::parse));
        ids.dedup();
    }
    Ok(value)
}
