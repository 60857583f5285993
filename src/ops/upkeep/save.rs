//! `save`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::diff::{Unrecorded, all_unrecorded};
use crate::error::{Error, Result};
use crate::format::{Key, optional_reason};
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::folder::Scope;
use crate::workspace::{Saver, Session};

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
    /// Under a policy: the edits that now count as a person's, who is to be shown them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Unrecorded>,
}

impl Operation for Save {
    const NAME: &str = "save";
    const ACCESS: Access = Access::Write;
    type Output = Saved;

    fn run(self, caller: &Caller) -> Result<Saved> {
        let reason = optional_reason(self.reason.as_deref())?;
        caller.workspace.write(|session| {
            session.existing_tip()?;
            session.saver = caller.workspace.saver();
            let mut edits = Vec::new();
            if session.saver == Saver::Person && session.settings().policy.is_some() {
                edits = all_unrecorded(session, None)?;
            }
            session.look_with(Scope::All, reason)?;
            let recorded: Vec<_> = session.recorded().iter().map(Key::to_string).collect();
            edits.retain(|edit| recorded.contains(&edit.id));
            if let Some(refusal) = turn_into_requests(session)? {
                return Err(refusal.with("recorded", recorded));
            }

            // The first held edit is the refusal, and the others are warnings.
            if let Some(key) = session.held.keys().next().cloned()
                && let Some(refusal) = session.take_causes(&key).into_iter().next()
            {
                return Err(refusal.with("recorded", recorded));
            }
            Ok(Saved { recorded, edits })
        })
    }
}

/// An agent's edit that holds a decision leaves the folder, where it would stand in everyone's way.
fn turn_into_requests(session: &mut Session) -> Result<Option<Error>> {
    let requests = std::mem::take(&mut session.asked);
    let Some(first) = requests.first().map(|request| request.decision.clone()) else {
        return Ok(None);
    };
    let keys = Vec::from_iter(requests.iter().map(|request| request.decision.key()));
    let refusal = session.ask(requests, &first)?;

    let mut kept = Vec::new();
    for edit in session.edits(None)? {
        if keys.contains(&edit.key) {
            kept.extend(session.set_aside(edit)?);
        }
    }
    let places = Vec::from_iter(
        kept.iter()
            .map(|place| format!("Your edit is kept in {place}")),
    );
    Ok(Some(refusal.with("why", places)))
}
