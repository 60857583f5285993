//! `board`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::error::Result;
use crate::format::Resolution;
use crate::format::{Status, Time};
use crate::ops::operation::{Access, Caller, Operation, Runner};
use crate::workspace::folder::Scope;
use crate::workspace::index::{EpicSummary, Filter};
use crate::workspace::{Card, EpicReport, Selection, Statuses};

/// Show the tickets in columns, by status.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct ShowBoard {
    /// At most this many in a column
    pub limit: Option<usize>,
    #[serde(flatten)]
    pub selection: Selection,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Column {
    pub status: Status,
    pub total: usize,
    /// How many of them were cancelled, and not done.
    pub cancelled: usize,
    /// Ready ones in the order of `next`, finished ones newest first, and any other by priority.
    pub tickets: Vec<Card>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Board {
    /// The commit of the branch that it shows, and the time.
    pub commit: String,
    pub time: Time,
    pub columns: Vec<Column>,
    pub epics: Vec<EpicReport<EpicSummary>>,
}

impl Operation for ShowBoard {
    const NAME: &str = "board";
    const ACCESS: Access = Access::Read;
    type Output = Board;

    fn run(self, caller: &Caller) -> Result<Board> {
        let runner = caller
            .runner()
            .filter(|_| !caller.workspace.is_in_the_past());
        let failed = runner.map_or(Ok(Vec::new()), Runner::failed_runs)?;
        caller.workspace.session(|session| {
            session.existing_tip()?;
            session.survey(Scope::Open)?;
            let filter = session.filter(&self.selection, Statuses::All)?;

            let ready = session.ready(&filter, usize::MAX)?;
            let places: HashMap<_, _> = ready.iter().map(|ready| ready.id).zip(0..).collect();
            let mut cards = session.cards(&filter, &failed)?;
            cards.sort_by_cached_key(|Card { ticket, .. }| {
                let place = places.get(&ticket.id).copied().unwrap_or(usize::MAX);
                let finished = if ticket.status == Status::Done {
                    ticket.updated_at
                } else {
                    None
                };
                (place, Reverse(finished), ticket.priority)
            });

            let mut columns = Vec::new();
            for &status in Status::ALL {
                let mut tickets: Vec<_> = cards
                    .extract_if(.., |card| card.ticket.status == status)
                    .collect();
                let total = tickets.len();
                let cancelled = tickets
                    .iter()
                    .filter(|card| card.ticket.resolution == Some(Resolution::Cancelled))
                    .count();
                tickets.truncate(self.limit.unwrap_or(total));
                columns.push(Column {
                    status,
                    total,
                    cancelled,
                    tickets,
                });
            }
            Ok(Board {
                commit: session.existing_tip()?.to_string(),
                time: caller.workspace.now(),
                columns,
                epics: session.epics(&Filter::default())?,
            })
        })
    }
}
