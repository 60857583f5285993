//! Tickets as the board and the digest show them, with what holds each up.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::index::{Filter, TicketSummary};
use super::session::Session;
use crate::error::Result;
use crate::format::markdown::text;
use crate::format::{Id, Kind, Status, Ticket, Time};
use crate::rules::readiness::{self, Wait};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Card {
    #[serde(flatten)]
    pub ticket: TicketSummary,
    /// The blockers of an open ticket that are not done.
    pub waiting_for: Vec<Wait>,
    /// Why it will not move unless someone steps in.
    pub stuck: Option<String>,
}

/// A ticket's newest run, if that ended badly. Runs are known only to the clone that made them.
pub struct FailedRun {
    pub ticket: Id,
    pub ended_at: Time,
    pub why: String,
}

impl FailedRun {
    /// Whether nobody has touched the ticket since.
    fn has_left(&self, ticket: &TicketSummary) -> bool {
        let is_in_hand = ticket.status == Status::InProgress && !ticket.is_submitted();
        self.ticket == ticket.id
            && is_in_hand
            && ticket.updated_at.map(Time::whole) <= Some(self.ended_at)
    }
}

/// A ticket that was blocked by hand, or by a release that kept no reason, has only its log to
/// tell.
fn why_blocked(ticket: &Ticket) -> String {
    let sentence = match (&ticket.blocked_reason, ticket.execution_log.last()) {
        (Some(reason), _) => format!("Blocked: {reason}"),
        (None, Some(entry)) => format!("Blocked. Its log ends: {}", entry.message),
        (None, None) => "Blocked".to_owned(),
    };
    text::clipped(&text::one_line(&sentence), 200)
}

impl Session<'_> {
    pub fn cards(&self, filter: &Filter, failed: &[FailedRun]) -> Result<Vec<Card>> {
        let index = self.index()?;
        let now = self.workspace.now();
        let idle_after = self.settings().idle_after;
        let deadlocked = BTreeSet::from_iter(readiness::deadlocked(&index.open_tickets()?));

        let card = |ticket: TicketSummary| {
            let waiting_for = if ticket.status == Status::Done {
                Vec::new()
            } else {
                self.waits(&ticket.blocked_by)?
            };
            let stuck = match (&ticket.claim, ticket.idle_for(now)) {
                _ if ticket.status == Status::Blocked => {
                    Some(why_blocked(&self.catalog.get(ticket.id)?.into_ticket()?))
                }
                _ if let Some(run) = failed.iter().find(|run| run.has_left(&ticket)) => {
                    Some(text::clipped(&text::one_line(&run.why), 200))
                }
                (Some(claim), _) if claim.has_lapsed(now) => {
                    Some("Its lease has lapsed".to_owned())
                }
                (_, Some(idle)) if idle >= idle_after => {
                    Some(format!("Idle for {}", idle.rounded()))
                }
                _ if deadlocked.contains(&ticket.id) => {
                    Some("It is in a cycle of dependencies".to_owned())
                }
                _ => waiting_for
                    .iter()
                    .find(|wait| wait.status.is_none())
                    .map(Wait::to_string),
            };
            Ok(Card {
                ticket,
                waiting_for,
                stuck,
            })
        };
        index
            .summaries(Kind::Ticket, filter)?
            .into_iter()
            .map(card)
            .collect()
    }
}
