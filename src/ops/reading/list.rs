//! `list`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::format::{Kind, Stage, Status, TicketType, Time};
use crate::ops::operation::{Access, Caller, Operation};
use crate::ops::rows::Rows;
use crate::workspace::folder::Scope;
use crate::workspace::index::TicketSummary;
use crate::workspace::{Selection, Statuses, instant};
use std::cmp::Ordering;

/// List tickets.
#[derive(Default, Deserialize, JsonSchema)]
pub struct List {
    /// A status, or open, cancelled or all
    #[serde(default)]
    #[schemars(with = "String")]
    pub status: Statuses,
    /// Only submitted or returned tickets, at this stage
    pub stage: Option<Stage>,
    /// Only those that `next` could offer, in its order
    #[serde(default)]
    pub ready: bool,
    /// Only those that are assigned to the caller, or that the caller has claimed
    #[serde(default)]
    pub mine: bool,
    pub r#type: Option<TicketType>,
    /// Only those that have changed since a date, or within a time such as 2d
    pub since: Option<String>,
    /// Only open ones whose due day has passed
    #[serde(default)]
    pub overdue: bool,
    /// Default: by status, and then id
    pub sort: Option<Order>,
    pub limit: Option<usize>,
    /// Give each one whole instead of a summary
    #[serde(default)]
    pub full: bool,
    #[serde(flatten)]
    pub selection: Selection,
}

/// The most urgent, the soonest or the newest comes first.
#[derive(Clone, Copy, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    Id,
    Priority,
    Due,
    Created,
    Updated,
    Title,
}

impl Order {
    fn compare(self, one: &TicketSummary, other: &TicketSummary) -> Ordering {
        let due = |ticket: &TicketSummary| {
            (
                ticket.extra.due().is_none(),
                ticket.extra.due().map(str::to_owned),
            )
        };
        match self {
            Self::Id => one.id.cmp(&other.id),
            Self::Priority => one.priority.cmp(&other.priority),
            Self::Due => due(one).cmp(&due(other)),
            Self::Created => other.created_at.cmp(&one.created_at),
            Self::Updated => other.updated_at.cmp(&one.updated_at),
            Self::Title => one.title.to_lowercase().cmp(&other.title.to_lowercase()),
        }
    }
}

impl List {
    fn narrow(&self, tickets: &mut Vec<TicketSummary>, caller: &Caller) -> Result<()> {
        let workspace = caller.workspace;
        if self.mine {
            let user = workspace
                .store()
                .config("user.name")
                .filter(|_| !workspace.is_agent());
            let is_me = |name: &String| name == workspace.agent() || Some(name) == user.as_ref();
            tickets.retain(|it| {
                it.owner
                    .iter()
                    .chain(it.claim.as_ref().map(|claim| &claim.agent))
                    .any(is_me)
            });
        }
        if self.overdue {
            let today = workspace.now().local_day();
            tickets.retain(|it| {
                it.status != Status::Done && it.extra.due().is_some_and(|due| *due < *today)
            });
        }
        let since: Option<Time> = self.since.as_deref().map(instant).transpose()?;
        tickets.retain(|it| {
            it.updated_at >= since && self.r#type.is_none_or(|wanted| wanted == it.r#type)
        });
        if let Some(order) = self.sort {
            tickets.sort_by(|one, other| order.compare(one, other));
        }
        Ok(())
    }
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

            self.narrow(&mut tickets, caller)?;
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
