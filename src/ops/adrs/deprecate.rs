//! `adr deprecate`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::decided::Decided;
use crate::error::Result;
use crate::format::{AdrStatus, optional_reason, section};
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::journal;

/// Mark a decision as no longer in force.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeprecateAdr {
    pub id: String,
    pub why: Option<String>,
    /// The ADR's version when you looked at it. The call is refused if it has changed since
    pub seen: Option<String>,
}

impl Operation for DeprecateAdr {
    const NAME: &str = "adr deprecate";
    const ACCESS: Access = Access::Write;
    type Output = Decided;

    fn run(self, caller: &Caller) -> Result<Decided> {
        let why = optional_reason(self.why.as_deref())?;
        caller.workspace.write(|session| {
            let adr = session.adr(&self.id)?;
            session.ensure_seen(adr.id, self.seen.as_deref())?;

            let mut draft = session.draft();
            let note = match why {
                Some(why) if adr.status != AdrStatus::Deprecated => {
                    Some(draft.entry(&format!("Deprecated: {why}")))
                }
                _ => None,
            };
            let deprecated = draft.edit(adr.id, |doc| {
                doc.set("status", AdrStatus::Deprecated)?;
                doc.append_entries(section::ERRATA, note.as_slice())
            })?;

            let message = journal::about("deprecate", adr.id, "deprecated", &adr.title);
            session.commit(&draft, journal::with_reason(message, why))?;
            Ok(deprecated.into_adr()?.into())
        })
    }
}
