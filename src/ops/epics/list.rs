//! `epic list`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::format::tag;
use crate::ops::operation::{Access, Caller, Operation};
use crate::ops::rows::Rows;
use crate::workspace::EpicReport;
use crate::workspace::folder::Scope;
use crate::workspace::index::{EpicSummary, Filter};

/// List epics with their progress.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListEpics {
    pub tag: Option<String>,
    /// Give each one whole instead of a summary
    #[serde(default)]
    pub full: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Epics {
    pub count: usize,
    pub epics: Rows<EpicReport<EpicSummary>>,
}

impl Operation for ListEpics {
    const NAME: &str = "epic list";
    const ACCESS: Access = Access::Read;
    type Output = Epics;

    fn run(self, caller: &Caller) -> Result<Epics> {
        let filter = Filter {
            tag: self.tag.as_deref().map(tag),
            ..Filter::default()
        };
        caller.workspace.session(|session| {
            session.survey(Scope::Open)?;
            let epics = session.epics(&filter)?;
            Ok(Epics {
                count: epics.len(),
                epics: Rows::new(session, epics, self.full, |report| report.epic.id)?,
            })
        })
    }
}
