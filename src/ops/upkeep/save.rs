//! `save`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::format::{Key, optional_reason};
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::folder::Scope;

/// Record the edits in .runnrr/ now.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Save {
    /// For edits that need one
    pub reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Saved {
    pub recorded: Vec<String>,
}

impl Operation for Save {
    const NAME: &str = "save";
    const ACCESS: Access = Access::Write;
    type Output = Saved;

    fn run(self, caller: &Caller) -> Result<Saved> {
        let reason = optional_reason(self.reason.as_deref())?;
        caller.workspace.write(|session| {
            session.existing_tip()?;
            session.is_persons_save = caller.is_person() && !caller.workspace.is_agent();
            session.look_with(Scope::All, reason)?;
            let recorded: Vec<_> = session.recorded.iter().map(Key::to_string).collect();

            // The first held edit is the refusal, and the others are warnings.
            if let Some(key) = session.held.keys().next().cloned()
                && let Some(refusal) = session.take_causes(&key).into_iter().next()
            {
                return Err(refusal.with("recorded", recorded));
            }
            Ok(Saved { recorded })
        })
    }
}
