//! `run --queue`: its flags, and what it prints.

use clap::Args;

use super::answers::Ran;
use super::fields::Filters;
use super::landing_text;
use super::live_lines::with_live_lines;
use super::output::{Output, Reply};
use super::style::plain;
use crate::error::{LandingHint, Result};
use crate::format::Span;
use crate::format::markdown::text::counted;
use crate::run::engine::Environment;
use crate::run::{Limits, Options, Queue};
use crate::wording::{self, Reader};

#[derive(Args)]
#[command(next_help_heading = "The queue")]
pub struct Queueing {
    /// Land each ticket as it is finished, and give one that is returned back to a worker
    #[arg(long, requires = "queue", conflicts_with = "targets")]
    land: bool,
    /// How many tickets at once
    #[arg(long, short, value_name = "N", default_value_t = 1, conflicts_with = "targets", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: u16,
    /// Wait for new, returned and approved tickets, until Ctrl-C or a limit
    #[arg(long, conflicts_with = "targets")]
    watch: bool,
    /// Call no worker once they have cost this many dollars [default: runnrr.maxCost]
    #[arg(long, value_name = "USD", conflicts_with = "targets", value_parser = dollars)]
    max_cost: Option<f64>,
    /// Call no worker once they have used this many tokens [default: runnrr.maxTokens]
    #[arg(long, value_name = "N", conflicts_with = "targets")]
    max_tokens: Option<u64>,
    /// Block a ticket whose runs have cost this much [default: runnrr.maxTicketCost]
    #[arg(long, value_name = "USD", conflicts_with = "targets", value_parser = dollars)]
    max_ticket_cost: Option<f64>,
    /// Block a ticket whose runs have used this many tokens [default: runnrr.maxTicketTokens]
    #[arg(long, value_name = "N", conflicts_with = "targets")]
    max_ticket_tokens: Option<u64>,
    #[command(flatten)]
    filters: Filters,
}

fn dollars(typed: &str) -> Result<f64, &'static str> {
    let amount = typed.trim().trim_start_matches('$').parse().ok();
    amount
        .filter(|amount: &f64| amount.is_finite() && *amount > 0.0)
        .ok_or("write it as a number above 0, such as 12.50")
}

impl Queueing {
    pub fn queue(self, options: Options, time: Option<Span>) -> Result<Queue> {
        Ok(Queue {
            selection: self.filters.selection()?,
            jobs: self.jobs.into(),
            options,
            lands: self.land,
            watches: self.watch,
            limits: Limits {
                cost: self.max_cost,
                tokens: self.max_tokens,
                time,
                ticket_cost: self.max_ticket_cost,
                ticket_tokens: self.max_ticket_tokens,
            },
        })
    }
}

pub fn work(env: &mut Environment, out: &Output, queue: &Queue) -> Result<Reply> {
    let report = with_live_lines(env, out, |env, jobs| queue.work(env, jobs))?;
    let count = counted(report.finished(), "ticket");
    let has_submitted = report.tickets.iter().any(|ticket| ticket.stage.is_some());
    let landed = report
        .landing
        .as_ref()
        .map(landing_text::landing)
        .unwrap_or_default();

    let (text, remark) = if !landed.is_empty() {
        (landed, None)
    } else if has_submitted {
        (
            format!("Submitted {count}.\n"),
            Some(wording::hint(
                &LandingHint::WaitForLanding.into(),
                Reader::Shell,
            )),
        )
    } else if report.tickets.is_empty() && report.stopped.is_none() {
        (
            format!("Finished {count}.\n"),
            Some("`git runnrr next` says why none is ready.".to_owned()),
        )
    } else if env.policy()?.is_some() || queue.lands || report.finished() == 0 {
        (format!("Finished {count}.\n"), None)
    } else {
        let remark =
            "Their code is on the branches ticket/ID. `git runnrr land --all` tests and merges it.";
        (format!("Finished {count}.\n"), Some(remark.to_owned()))
    };
    let text = text
        + &String::from_iter(
            report
                .closing_lines()
                .iter()
                .map(|line| plain(format!("{line}\n"))),
        );
    Ok(out
        .reply(Ran::Queue(report.into()), || text)?
        .remark(remark))
}
