//! A decision that an agent has asked a person to make.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Decision, Time, digest, layout};

const PREFIX: &str = "REQ-";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    #[serde(flatten)]
    pub decision: Decision,
    pub by: String,
    pub at: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// A digest of the file or the ADR as it was then. An approval is for that alone.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub base: String,
    /// What a file is to hold. Without it, the file is to go.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl Request {
    /// Whether a name is meant as the id of one.
    pub fn is_id(name: &str) -> bool {
        name.trim().to_uppercase().starts_with(PREFIX)
    }

    pub fn render(&self) -> String {
        format!("{:#}\n", json!(self))
    }

    /// It comes from the content, so that it names exactly what a person saw.
    pub fn id(&self) -> String {
        format!("{PREFIX}{:.8}", digest([self.render()]))
    }

    pub fn path(&self) -> String {
        format!("{}/{}.json", layout::REQUESTS, self.id())
    }
}
