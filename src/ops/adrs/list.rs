//! `adr list`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::format::{AdrStatus, Kind, tag};
use crate::ops::operation::{Access, Caller, Operation};
use crate::ops::rows::Rows;
use crate::workspace::folder::Scope;
use crate::workspace::index::{AdrSummary, Filter};

/// List decisions.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListAdrs {
    /// proposed, accepted, deprecated or superseded
    pub status: Option<String>,
    pub tag: Option<String>,
    /// Give each one whole instead of a summary
    #[serde(default)]
    pub full: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Adrs {
    pub count: usize,
    pub adrs: Rows<AdrSummary>,
}

impl Operation for ListAdrs {
    const NAME: &str = "adr list";
    const ACCESS: Access = Access::Read;
    type Output = Adrs;

    fn run(self, caller: &Caller) -> Result<Adrs> {
        let filter = Filter {
            tag: self.tag.as_deref().map(tag),
            ..Filter::default()
        };
        caller.workspace.session(|session| {
            session.survey(Scope::Open)?;
            let mut adrs: Vec<AdrSummary> = session.index()?.summaries(Kind::Adr, &filter)?;
            match self.status.as_deref().map(str::parse::<AdrStatus>) {
                None => {}
                Some(Ok(status)) => adrs.retain(|adr| adr.status == status),
                // runnrr 0.1.0 answers an unknown status with an empty list.
                Some(Err(unknown)) => {
                    session.warn(unknown);
                    adrs.clear();
                }
            }
            Ok(Adrs {
                count: adrs.len(),
                adrs: Rows::new(session, adrs, self.full, |adr| adr.id)?,
            })
        })
    }
}
