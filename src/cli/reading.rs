//! The commands that read tickets.

use clap::Subcommand;

use super::briefing::briefing;
use super::describing::{self, ticket_row};
use super::fields::Filters;
use super::input::{At, Detail, word};
use super::listing;
use super::output::{Output, Reply, with_its_hint};
use super::setup::AgentName;
use super::style::table;
use crate::agents::{HOOK_BUDGET, HOOK_CHARACTERS};
use crate::context::DEFAULT_BUDGET;
use crate::error::Result;
use crate::format::Kind;
use crate::ops;
use crate::service::Service;

/// How many hits fit a screen.
const SHOWN_HITS: usize = 20;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show the most important ticket that is ready, or say why none is
    Next {
        #[command(flatten)]
        filters: Filters,
        /// Start it too, so that no other agent gets it
        #[arg(long)]
        claim: bool,
        /// Let the claim lapse after this long without a write, such as 2h
        #[arg(long, requires = "claim", value_name = "TIME")]
        lease: Option<String>,
        /// Show the whole queue, with the reasons for its order
        #[arg(long, conflicts_with = "claim")]
        explain: bool,
    },
    /// Print a ticket and what bears on it, as markdown for a prompt
    Context {
        id: String,
        /// At most this many tokens
        #[arg(long, default_value_t = DEFAULT_BUDGET)]
        budget: usize,
    },
    /// Print your ticket in progress, or the next, with its context and what to do
    Exec {
        id: Option<String>,
        /// At most this many tokens of context
        #[arg(long, default_value_t = DEFAULT_BUDGET)]
        budget: usize,
        /// Answer as this agent's start-up hook, which `setup` installs: in its format, and never
        /// with a failure
        #[arg(long, value_name = "AGENT")]
        hook: Option<AgentName>,
    },
    /// List tickets
    List {
        /// backlog, todo, in-progress, blocked, done; or open, cancelled, all
        #[arg(long)]
        status: Option<String>,
        /// Only those that are assigned to you, or that you have claimed
        #[arg(long)]
        mine: bool,
        /// feature, bug, chore, spike or infra
        #[arg(long, value_name = "TYPE")]
        r#type: Option<String>,
        /// Only those that have changed since a date, or within a time such as 2d
        #[arg(long, value_name = "TIME|DATE")]
        since: Option<String>,
        /// Only open ones whose due day has passed
        #[arg(long)]
        overdue: bool,
        /// The most urgent, the soonest or the newest first [default: by status, and then id]
        #[arg(long, value_enum, value_name = "BY")]
        sort: Option<ops::Order>,
        /// review, landable or returned
        #[arg(long)]
        stage: Option<String>,
        /// Only those that `next` could offer, in its order
        #[arg(long)]
        ready: bool,
        #[command(flatten)]
        filters: Filters,
        /// Show at most this many
        #[arg(long, short = 'n')]
        limit: Option<usize>,
        #[command(flatten)]
        detail: Detail,
        #[command(flatten)]
        at: At,
    },
    /// Show a ticket, epic or ADR
    #[command(visible_alias = "show")]
    Describe {
        id: String,
        #[command(flatten)]
        at: At,
    },
    /// Show which commands a ticket allows now
    Actions { id: String },
    /// Search titles, text and logs
    Search {
        /// Words that must all occur; "a phrase", OR, NOT and a final * work too
        #[arg(required = true)]
        query: Vec<String>,
        /// ticket, epic or adr
        #[arg(long = "type", value_name = "KIND")]
        kind: Option<String>,
        /// Only tickets in this status, or `open`
        #[arg(long)]
        status: Option<String>,
        #[command(flatten)]
        filters: Filters,
        /// Show at most this many [default: 20; 50 with --json]
        #[arg(long, short = 'n')]
        limit: Option<usize>,
    },
    /// List what is related to a ticket, epic or ADR, and why
    FindRelated {
        id: String,
        /// Show at most this many
        #[arg(long, short = 'n', default_value_t = ops::FindRelated::USUAL_LIMIT)]
        limit: usize,
        /// Add what each score is made of, and the files that a ticket is likely to change
        #[arg(long)]
        explain: bool,
    },
    /// Show the tickets and decisions behind a file, folder or line
    Why {
        #[arg(value_name = "PATH[:LINE]", value_hint = clap::ValueHint::AnyPath)]
        place: String,
    },
    /// Show who has what, and what needs attention
    Status,
    /// Show who changed what, newest first
    History {
        /// An id or a path [default: the whole workspace]
        id: Option<String>,
        /// Show at most this many [default: 30 without an id]
        #[arg(long, short = 'n')]
        limit: Option<usize>,
    },
}

/// The remark on a listing that is empty or cut.
pub fn shortened(shown: usize, total: usize, none: &str) -> Option<String> {
    if total == 0 {
        Some(none.to_owned())
    } else if shown < total {
        Some(format!("Showing {shown} of {total}. Use --limit for more."))
    } else {
        None
    }
}

impl Command {
    pub fn run(self, service: &Service, out: &Output) -> Result<Reply> {
        match self {
            Self::Next {
                filters,
                claim,
                lease,
                explain,
            } => {
                let selection = filters.selection()?;
                let picked = service.call(ops::Next {
                    claim,
                    lease: word(&lease)?,
                    explain,
                    selection,
                })?;
                let id = picked.ticket.id;
                let remark = if claim {
                    format!("It is yours. Read it with `git runnrr context {id}`.")
                } else {
                    format!("Take it with `git runnrr start {id}`.")
                };
                Ok(out
                    .reply(&picked, || listing::next(&picked))?
                    .remark(Some(remark)))
            }
            Self::Context { id, budget } => {
                let context = service.call(ops::GatherContext {
                    id,
                    budget: Some(budget),
                })?;
                let reply = out.reply(&context, || context.markdown.clone())?;
                if !context.over_budget {
                    return Ok(reply);
                }
                Ok(reply.remark(Some(format!(
                    "The title and open criteria alone take {} tokens.",
                    context.tokens_used
                ))))
            }
            Self::Exec {
                id,
                budget,
                hook: Some(name),
            } => {
                // A worker has its own task, and must not be handed another.
                if service.workspace().is_in_run() {
                    return Ok(Reply::data(String::new()));
                }
                let text = match service.call(ops::Exec {
                    id,
                    budget: Some(budget.min(HOOK_BUDGET)),
                }) {
                    Ok(exec) => briefing(&exec, out, HOOK_CHARACTERS),
                    Err(error) => format!("git runnrr: {}", with_its_hint(&error)),
                };
                Ok(Reply::data(format!(
                    "{}\n",
                    name.agent().hook_output(&text)
                )))
            }
            Self::Exec {
                id,
                budget,
                hook: None,
            } => {
                let exec = service.call(ops::Exec {
                    id,
                    budget: Some(budget),
                })?;
                out.reply(&exec, || briefing(&exec, out, usize::MAX))
            }
            Self::List {
                status,
                mine,
                r#type,
                since,
                overdue,
                sort,
                stage,
                ready,
                filters,
                limit,
                detail,
                at,
            } => {
                at.apply(service.workspace())?;
                let selection = filters.selection()?;
                let status = word(&status)?.unwrap_or_default();
                let listed = service.call(ops::List {
                    status,
                    stage: word(&stage)?,
                    mine,
                    r#type: word(&r#type)?,
                    since,
                    overdue,
                    sort,
                    ready,
                    limit,
                    full: detail.full,
                    selection,
                })?;
                let reply = out.reply(&listed, || {
                    table(listed.tickets.summaries.iter().map(ticket_row))
                })?;
                Ok(reply.remark(shortened(listed.count, listed.total, "No tickets.")))
            }
            Self::Describe { id, at } => {
                at.apply(service.workspace())?;
                describe(service, out, id, Kind::Ticket)
            }
            Self::Actions { id } => {
                let actions = service.call(ops::ListActions { id })?;
                out.reply(&actions, || listing::actions(&actions.available))
            }
            Self::Search {
                query,
                kind,
                status,
                filters,
                limit,
            } => {
                let hits = service.call(ops::Search {
                    query: query.join(" "),
                    kind: word(&kind)?,
                    selection: filters.selection()?,
                    status: word(&status)?.unwrap_or_default(),
                    limit: if out.is_json {
                        limit
                    } else {
                        limit.or(Some(SHOWN_HITS))
                    },
                })?;
                let reply = out.reply(&hits, || listing::hits(&hits.results))?;
                Ok(reply.remark(shortened(hits.count, hits.total, "Nothing matches.")))
            }
            Self::FindRelated { id, limit, explain } => {
                let found = service.call(ops::FindRelated {
                    id,
                    limit: Some(limit),
                    explain,
                })?;
                let reply = out.reply(&found, || {
                    let files = found.likely_files.as_deref().unwrap_or_default();
                    listing::related(&found.results) + &listing::likely_files(files)
                })?;
                Ok(reply.remark(shortened(found.count, found.count, "Nothing is related.")))
            }
            Self::Why { place } => {
                let origins = service.call(ops::Why { place })?;
                let count = origins.tickets.len() + origins.adrs.len();
                let reply = out.reply(&origins, || describing::origins(&origins))?;
                Ok(reply.remark(shortened(
                    count,
                    count,
                    "No commit of it names a ticket, and no ADR governs it.",
                )))
            }
            Self::Status => {
                let overview = service.call(ops::ShowStatus {})?;
                out.reply(&overview, || {
                    listing::status(&overview, !service.workspace().is_agent_under_policy())
                })
            }
            Self::History { id, limit } => {
                let history = service.call(ops::History { id, limit })?;
                let reply = out.reply(&history, || listing::events(&history.events))?;
                Ok(reply.remark(shortened(
                    history.count,
                    history.total,
                    "No commit has changed it.",
                )))
            }
        }
    }
}

pub fn describe(service: &Service, out: &Output, id: String, kind: Kind) -> Result<Reply> {
    let description = service.call(ops::Describe {
        id,
        kind: Some(kind),
    })?;
    out.reply(&description, || {
        describing::entity(&description.described, service.workspace().now())
            + &describing::undecided(&description)
    })
}
