//! `list`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::format::{Kind, Stage};
use crate::ops::operation::{Access, Caller, Operation};
use crate::ops::rows::Rows;
use crate::workspace::folder::Scope;
use crate::workspace::index::TicketSummary;
use crate::workspace::{Selection, Statuses};

/// List tickets.
#[derive(Default, Deserialize, JsonSchema)]
pub struct List {
    /// A status, or open, or all
    #[serde(default)]
    #[schemars(with = "String")]
    pub status: Statuses,
    /// Only submitted or returned tickets, at this stage
    pub stage: Option<Stage>,
    /// Only those that `next` could offer, in its order
    #[serde(default)]
    pub ready: bool,
    pub limit: Option<usize>,
    /// Give each one whole instead of a summary
    #[serde(default)]
    pub full: bool,
    #[serde(flatten)]
    pub selection: Selection,
}

#[derive(Serialize, JsonSchema)]
pub struct Tickets {
    pub count: usize,
    pub total: usize,
    pub tickets: Rows<TicketSummary>,
}

impl Operation for List {
    const NAME: &str = "list";
    const ACCESS: Access = Access::Read;
    type Output = Tickets;

    fn run(self, caller: &Caller) -> Result<Tickets> {
        caller.workspace.session(|session| {
            session.survey(Scope::Open)?;
            let mut filter = session.filter(&self.selection, self.status)?;
            filter.stages.extend(self.stage);
            let index = session.index()?;

            let mut tickets: Vec<TicketSummary> = Vec::new();
            if self.ready {
                for ready in session.ready(&filter, usize::MAX)? {
                    tickets.extend(index.summary(ready.id)?);
                }
            } else {
                tickets = index.summaries(Kind::Ticket, &filter)?;
            }

            let total = tickets.len();
            tickets.truncate(self.limit.unwrap_or(total));
            Ok(Tickets {
                count: tickets.len(),
                total,
                tickets: Rows::new(session, tickets, self.full, |it| it.id)?,
            })
        })
    }
}
