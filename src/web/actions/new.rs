//! The page's form for a new ticket, epic or ADR.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::format::{Assignments, Priority, Status, field_table};
use crate::ops;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct New {
    title: String,
    goal: String,
    priority: Option<Priority>,
    status: Option<Status>,
    tags: Vec<String>,
    criteria: Vec<String>,
    context: String,
    decision: String,
    consequences: String,
    supersedes: Option<String>,
    /// A ticket's other fields are among these.
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl New {
    pub fn ticket(self) -> ops::Create {
        let mut fields = Assignments::default();
        fields.set("priority", self.priority);
        fields.set("tags", self.tags);
        for (key, value) in self.rest {
            if field_table::field(&key).is_some_and(|field| field.is_settable) {
                fields.set(&key, value);
            }
        }
        ops::Create {
            title: self.title,
            goal: self.goal,
            criteria: self.criteria,
            tasks: Vec::new(),
            status: self.status,
            fields,
        }
    }

    pub fn epic(self) -> ops::CreateEpic {
        let Self {
            title,
            goal,
            priority,
            tags,
            ..
        } = self;
        ops::CreateEpic {
            title,
            goal,
            priority,
            tags,
            ..ops::CreateEpic::default()
        }
    }

    pub fn adr(self) -> ops::CreateAdr {
        let Self {
            title,
            context,
            decision,
            consequences,
            tags,
            supersedes,
            ..
        } = self;
        ops::CreateAdr {
            title,
            context,
            decision,
            consequences,
            tags,
            supersedes,
            ..ops::CreateAdr::default()
        }
    }
}
