//! `adr check`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result};
use crate::format::markdown::text::counted;
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::DecisionCheck;
use crate::workspace::folder::Scope;

/// Run the checks of every accepted decision on the working tree.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckAdrs {}

#[derive(Serialize, JsonSchema)]
pub struct CheckedAdrs {
    pub count: usize,
    pub checks: Vec<CheckedAdr>,
}

#[derive(Serialize, JsonSchema)]
pub struct CheckedAdr {
    #[serde(flatten)]
    pub check: DecisionCheck,
    /// How the command ended and what it printed last, if it did not pass.
    pub failure: Option<String>,
}

impl Operation for CheckAdrs {
    const NAME: &str = "adr check";
    const ACCESS: Access = Access::Machine;
    type Output = CheckedAdrs;

    fn run(self, caller: &Caller) -> Result<CheckedAdrs> {
        let due = caller.workspace.session(|session| {
            session.existing_tip()?;
            session.survey(Scope::Open)?;
            session.decision_checks(None)
        })?;
        let commands = Vec::from_iter(due.iter().map(|check| check.command.clone()));
        let failures = caller.required_runner(Self::NAME)?.try_each(&commands)?;
        let checks = due
            .into_iter()
            .zip(failures)
            .map(|(check, failure)| CheckedAdr { check, failure });
        let checks = Vec::from_iter(checks);

        let told =
            |it: &CheckedAdr| Some(format!("{}. {}", it.failure.as_ref()?, it.check.quoted()));
        let failed = Vec::from_iter(checks.iter().filter_map(told));
        if failed.is_empty() {
            return Ok(CheckedAdrs {
                count: checks.len(),
                checks,
            });
        }
        let message = format!(
            "{} of {} failed.",
            failed.len(),
            counted(checks.len(), "check")
        );
        let error = Error::new(
            Code::Unproven,
            message,
            "Make the code keep to those decisions.",
        );
        Err(error.with("why", failed).with("checks", checks))
    }
}
