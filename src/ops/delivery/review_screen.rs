//! All that a reviewer needs in order to decide.

use schemars::JsonSchema;
use serde::Serialize;

use super::code_diff::code_diff;
use crate::error::Result;
use crate::format::{Adr, AdrStatus, Entity, Flag, Kind, Stage, Ticket, globs};
use crate::workspace::Session;
use crate::workspace::index::{AdrSummary, Filter};

#[derive(Serialize, JsonSchema)]
pub struct ReviewScreen {
    pub stage: Option<Stage>,
    pub flags: Vec<Flag>,
    pub ticket: Ticket,
    /// If an agent has changed criteria that it did not write: what was asked before that.
    pub criteria_as_written: Option<Vec<String>>,
    /// The accepted decisions that are linked to it, or govern a file that it changes.
    pub adrs: Vec<Adr>,
    pub files: Vec<String>,
    /// Those of them that the policy protects, and those that it calls tests.
    pub protected_files: Vec<String>,
    pub test_files: Vec<String>,
    /// Whether the target holds the change already, so that returning the ticket does not keep it out.
    pub on_target: bool,
    /// Against the target, in unified format.
    pub diff: String,
    /// For `seen`.
    pub version: String,
}

impl ReviewScreen {
    pub(super) fn of(session: &Session, ticket: Ticket) -> Result<Self> {
        let code = code_diff(session, &ticket)?;
        let linked = session.linked_adrs(&Entity::Ticket(ticket.clone().into()))?;

        let mut adrs = Vec::new();
        for adr in session
            .index()?
            .summaries::<AdrSummary>(Kind::Adr, &Filter::default())?
        {
            let bears_on_it = linked.contains(&adr.id) || adr.governed(&code.files).is_some();
            if adr.status == AdrStatus::Accepted && bears_on_it {
                adrs.push(session.catalog.get(adr.id)?.into_adr()?);
            }
        }
        let findings = session.criteria_findings(&ticket)?;
        let policy = session.policy()?;
        let covered = |patterns: Option<&Vec<String>>| -> Result<Vec<String>> {
            let globs = globs(patterns.map_or(&[], Vec::as_slice))?;
            Ok(code
                .files
                .iter()
                .filter(|file| globs.is_match(file))
                .cloned()
                .collect())
        };
        Ok(Self {
            protected_files: covered(policy.as_ref().map(|policy| &policy.protected))?,
            test_files: covered(policy.as_ref().map(|policy| &policy.tests))?,
            criteria_as_written: (!findings.changed.is_empty()).then_some(findings.as_written),
            stage: ticket.delivery.stage,
            flags: ticket.delivery.flags.clone(),
            version: session.version_of(ticket.id)?,
            ticket,
            adrs,
            on_target: code.on_target,
            files: code.files,
            diff: code.diff,
        })
    }
}
