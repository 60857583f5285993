//! `adr create`.

use schemars::JsonSchema;
use serde::Deserialize;

use serde_json::json;

use crate::error::Result;
use crate::format::markdown::Document;
use crate::format::section::{ALTERNATIVES, CONSEQUENCES, CONTEXT, DECISION};
use crate::format::{Adr, AdrStatus, Kind, body_of, globs, required, tags};
use crate::ops::creating::{Created, create};
use crate::ops::editing::title;
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::Session;

/// Propose a decision.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateAdr {
    pub title: String,
    /// What calls for a decision
    pub context: String,
    pub decision: String,
    #[serde(default)]
    pub consequences: String,
    #[serde(default)]
    pub alternatives: String,
    #[serde(default)]
    pub tickets: Vec<String>,
    #[serde(default)]
    pub epics: Vec<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    /// Globs of the code that it governs
    #[serde(default)]
    pub paths: Vec<String>,
    /// Commands that pass while the code keeps to it
    #[serde(default)]
    pub checks: Vec<String>,
    /// The ADR that this one retires once it is accepted
    pub supersedes: Option<String>,
}

impl Operation for CreateAdr {
    const NAME: &str = "adr create";
    const ACCESS: Access = Access::Write;
    type Output = Created;

    fn run(self, caller: &Caller) -> Result<Created> {
        let title = title(&self.title)?;
        globs(&self.paths)?;
        let checks = self.checks.iter().map(|command| required("check", command));
        let checks = checks.collect::<Result<Vec<_>>>()?;
        let body = body_of(&[
            (CONTEXT, &self.context),
            (DECISION, &self.decision),
            (CONSEQUENCES, &self.consequences),
            (ALTERNATIVES, &self.alternatives),
        ]);

        caller.workspace.establish(false)?;
        caller.workspace.write(|session| {
            let tickets = loose_references(session, &self.tickets, Kind::Ticket)?;
            let epics = loose_references(session, &self.epics, Kind::Epic)?;
            let predecessor = self.predecessor(session)?;
            let mut front = json!({
                "title": title, "status": AdrStatus::Proposed, "tags": tags(&self.tags), "superseded_by": null,
                "linked_tickets": tickets, "linked_epics": epics, "supersedes": predecessor.as_ref().map(|old| old.id),
            });

            // A successor governs what its predecessor did, unless it names other code.
            let paths = match predecessor {
                Some(old) if self.paths.is_empty() => old.paths,
                _ => self.paths.clone(),
            };
            if !paths.is_empty() {
                front["paths"] = paths.into();
            }
            if !checks.is_empty() {
                front["checks"] = json!(checks);
            }
            create(session, Kind::Adr, None, front, |front| Document::new(front, body.clone()))
        })
    }
}

impl CreateAdr {
    fn predecessor(&self, session: &mut Session) -> Result<Option<Adr>> {
        let Some(name) = &self.supersedes else {
            return Ok(None);
        };
        let id = session.reference(name, Kind::Adr)?;
        session.catalog.get(id)?.into_adr().map(Some)
    }
}

fn loose_references(session: &mut Session, names: &[String], kind: Kind) -> Result<Vec<String>> {
    names
        .iter()
        .map(|name| session.loose_reference(name, kind))
        .collect()
}
