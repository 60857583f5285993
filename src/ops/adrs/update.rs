//! `adr update`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::Result;
use crate::format::Kind;
use crate::format::section::{ALTERNATIVES, CONSEQUENCES, CONTEXT, DECISION};
use crate::ops::changes::Changes;
use crate::ops::operation::{Access, Caller, Operation};
use crate::ops::updating::{Updated, update};

/// Change a proposed decision.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateAdr {
    pub id: String,
    pub title: Option<String>,
    pub context: Option<String>,
    pub decision: Option<String>,
    pub consequences: Option<String>,
    pub alternatives: Option<String>,
    #[serde(default)]
    pub add_tags: Vec<String>,
    #[serde(default)]
    pub remove_tags: Vec<String>,
    #[serde(default)]
    pub add_paths: Vec<String>,
    /// They replace its checks
    pub checks: Option<Vec<String>>,
}

impl Operation for UpdateAdr {
    const NAME: &str = "adr update";
    const ACCESS: Access = Access::Write;
    type Output = Updated;

    fn run(self, caller: &Caller) -> Result<Updated> {
        let changes = Changes {
            title: self.title,
            prose: vec![
                (CONTEXT, self.context),
                (DECISION, self.decision),
                (CONSEQUENCES, self.consequences),
                (ALTERNATIVES, self.alternatives),
            ],
            add_tags: self.add_tags,
            remove_tags: self.remove_tags,
            add_paths: self.add_paths,
            checks: self.checks,
            ..Changes::default()
        };
        update(caller.workspace, &self.id, Kind::Adr, &changes, None)
    }
}
