//! How much a queue, and each of its tickets, may use.

use std::time::Duration;

use crate::error::{Code, Error, Result};
use crate::format::{Span, Usage, dollars};
use crate::run::engine::Environment;

#[derive(Clone, Copy, Default)]
pub struct Limits {
    pub cost: Option<f64>,
    pub tokens: Option<u64>,
    pub time: Option<Span>,
    /// For all the runs of one ticket.
    pub ticket_cost: Option<f64>,
    pub ticket_tokens: Option<u64>,
}

/// What has been used, if that is as much as one of the limits.
fn excess(used: &Usage, cost: Option<f64>, tokens: Option<u64>) -> Option<String> {
    if let Some((limit, spent)) = cost
        .zip(used.cost_usd)
        .filter(|(limit, spent)| spent >= limit)
    {
        return Some(format!(
            "has cost {}, and the limit is {}",
            dollars(spent),
            dollars(limit)
        ));
    }
    let limit = tokens.filter(|limit| used.tokens() >= *limit)?;
    Some(format!(
        "has used {} tokens, and the limit is {limit}",
        used.tokens()
    ))
}

impl Limits {
    /// What no flag has given comes from git's settings.
    pub(super) fn or_settings(self, env: &Environment) -> Result<Self> {
        Ok(Self {
            cost: self.cost.or(env.setting("maxCost")?),
            tokens: self.tokens.or(env.setting("maxTokens")?),
            time: self.time,
            ticket_cost: self.ticket_cost.or(env.setting("maxTicketCost")?),
            ticket_tokens: self.ticket_tokens.or(env.setting("maxTicketTokens")?),
        })
    }

    pub(super) fn ensure_queue_within(&self, used: &Usage, elapsed: Duration) -> Result<()> {
        let late = self.time.filter(|limit| elapsed >= limit.duration());
        let late = late.map(|limit| format!("has had its time of {limit}"));
        match excess(used, self.cost, self.tokens).or(late) {
            Some(why) => Err(Error::new(
                Code::LimitReached,
                format!("The queue {why}."),
                "Run it again to go on.",
            )),
            None => Ok(()),
        }
    }

    pub(super) fn ensure_ticket_within(&self, used: &Usage) -> Result<()> {
        match excess(used, self.ticket_cost, self.ticket_tokens) {
            Some(why) => Err(Error::new(
                Code::Stopped,
                format!("The ticket {why}."),
                "Split it, or raise the limit for a ticket.",
            )),
            None => Ok(()),
        }
    }

    /// The warning that a limit of cost cannot see all that was used.
    pub(super) fn blind_spot(&self, used: &Usage) -> Option<Error> {
        let limits_cost = self.cost.is_some() || self.ticket_cost.is_some();
        let message = "A worker reports no cost, so the limit of cost does not count its work.";
        (limits_cost && used.cost_usd.is_none())
            .then(|| Error::notice(message, "--max-tokens and --time-limit need no price."))
    }
}
