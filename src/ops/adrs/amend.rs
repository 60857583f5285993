//! `adr amend`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::decided::Decided;
use crate::error::Result;
use crate::format::{required, section};
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::journal::{self, op};

/// Append a dated correction, leaving the text as it was.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AmendAdr {
    pub id: String,
    pub erratum: String,
}

impl Operation for AmendAdr {
    const NAME: &str = "adr amend";
    const ACCESS: Access = Access::Write;
    type Output = Decided;

    fn run(self, caller: &Caller) -> Result<Decided> {
        let erratum = required("erratum", &self.erratum)?;
        caller.workspace.write(|session| {
            let id = session.adr(&self.id)?.id;
            let mut draft = session.draft();
            let entry = draft.entry(erratum);
            let amended = draft.edit(id, |doc| doc.append_entries(section::ERRATA, &[entry]))?;

            session.commit(&draft, journal::about(op::AMEND, id, "amended", erratum))?;
            Ok(amended.into_adr()?.into())
        })
    }
}
