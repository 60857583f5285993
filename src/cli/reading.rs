//! The commands that read tickets.

use clap::Subcommand;

use super::answers;
use super::describing::{self, minute, ticket_row};
use super::input::{At, Detail, Filters, word as parsed};
use super::output::{Output, Reply};
use super::setup::AgentName;
use super::style::{BAD, DIM, GOOD, ID, NOTE, PLAIN, cell, indented, paint, plain, section, table, word};
use crate::agents::{HOOK_BUDGET, HOOK_CHARACTERS};
use crate::context::DEFAULT_BUDGET;
use crate::error::Result;
use crate::format::markdown::text::excerpt;
use crate::format::{Kind, Time};
use crate::workspace::index::TicketSummary;
use crate::workspace::{Action, Exec, Move, Overview, Selection, Workspace};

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
        /// Answer as this agent's start-up hook, which `setup` installs: in its format, and never with a failure
        #[arg(long, value_name = "AGENT")]
        hook: Option<AgentName>,
    },
    /// List tickets
    List {
        /// backlog, todo, in-progress, blocked, done; or open, all
        #[arg(long)]
        status: Option<String>,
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
        #[arg(long, short = 'n', default_value_t = 10)]
        limit: usize,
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

pub fn shortened(shown: usize, total: usize, none: &str) -> Option<String> {
    let cut = || (shown < total).then(|| format!("Showing {shown} of {total}. Use --limit for more."));
    if total == 0 { Some(none.to_owned()) } else { cut() }
}

impl Command {
    pub fn run(self, workspace: &Workspace, out: &Output) -> Result<Reply> {
        match self {
            Self::Next { filters, claim, lease, explain } => next(
                workspace,
                out,
                &filters.selection()?,
                claim.then_some(Move { reason: None, lease: parsed(&lease)? }),
                explain,
            ),
            Self::Context { id, budget } => {
                let context = workspace.context(&id, budget)?;
                let remark = context
                    .over_budget
                    .then(|| format!("The title and open criteria alone take {} tokens.", context.tokens_used));
                Ok(out.reply(&context, || context.markdown.clone())?.remark(remark))
            }
            Self::Exec { id, budget, hook: Some(name) } => {
                let text = workspace.exec(id.as_deref(), budget.min(HOOK_BUDGET)).map_or_else(
                    |error| format!("git runnrr: {}", super::output::with_its_hint(&error)),
                    |exec| briefing(&exec, out, HOOK_CHARACTERS),
                );
                Ok(Reply::data(format!("{}\n", name.agent().hook_output(&text))))
            }
            Self::Exec { id, budget, hook: None } => {
                let exec = workspace.exec(id.as_deref(), budget)?;
                out.reply(&exec, || briefing(&exec, out, usize::MAX))
            }
            Self::List { status, ready, filters, limit, detail, at } => {
                at.apply(workspace)?;
                let mut tickets = workspace.list(&Selection { ready, ..filters.selection()? }.with_status(status)?)?;
                let total = tickets.len();
                tickets.truncate(limit.unwrap_or(total));
                let (count, text) = (tickets.len(), out.unless_json(|| table(tickets.iter().map(ticket_row))));
                let tickets = detail.rows(workspace, tickets, |ticket| ticket.id)?;
                Ok(out.reply(answers::Tickets { count, total, tickets }, || text)?.remark(shortened(
                    count,
                    total,
                    "No tickets.",
                )))
            }
            Self::Describe { id, at } => at.apply(workspace).and_then(|()| describe(workspace, out, &id, Kind::Ticket)),
            Self::Actions { id } => {
                let (ticket, actions) = workspace.actions(&id)?;
                out.reply(answers::Actions { ticket_id: ticket.id, state: ticket.status, available: &actions }, || {
                    table(actions.iter().map(action_row))
                })
            }
            Self::Search { query, kind, status, filters, limit } => {
                let limit = limit.unwrap_or(if out.is_json { 50 } else { 20 });
                let (hits, total) = workspace.search(
                    &query.join(" "),
                    parsed(&kind)?,
                    &filters.selection()?.with_status(status)?,
                    limit,
                )?;
                let text = || {
                    let rows =
                        table(hits.iter().map(|hit| [cell(ID, hit.id), word(&hit.status), cell(PLAIN, &hit.title)]));
                    let snippet =
                        |text: &str| if text.is_empty() { String::new() } else { indented(&paint(DIM, text)) };
                    rows.lines().zip(&hits).map(|(row, hit)| format!("{row}\n{}", snippet(&hit.snippet))).collect()
                };
                Ok(out.reply(answers::Hits { count: hits.len(), total, results: &hits }, text)?.remark(shortened(
                    hits.len(),
                    total,
                    "Nothing matches.",
                )))
            }
            Self::FindRelated { id, limit } => {
                let found = workspace.find_related(&id, limit)?;
                let text =
                    || {
                        table(found.iter().map(|related| {
                            [cell(ID, related.id), cell(PLAIN, &related.title), cell(DIM, &related.why)]
                        }))
                    };
                Ok(out.reply(answers::Relatives { count: found.len(), results: &found }, text)?.remark(shortened(
                    found.len(),
                    found.len(),
                    "Nothing is related.",
                )))
            }
            Self::Why { place } => {
                let origins = workspace.why(&place)?;
                let none = (origins.tickets.is_empty() && origins.adrs.is_empty())
                    .then(|| "No commit of it names a ticket, and no ADR governs it.".to_owned());
                Ok(out.reply(&origins, || describing::origins(&origins))?.remark(none))
            }
            Self::Status => {
                let overview = workspace.status()?;
                out.reply(&overview, || status(&overview))
            }
            Self::History { id, limit } => {
                let (events, total) =
                    workspace.history(id.as_deref(), limit.unwrap_or(if id.is_some() { usize::MAX } else { 30 }))?;
                let row = |event: &crate::workspace::Event| {
                    let reason = event.reason.as_ref().map(|reason| format!(" (reason: {reason})")).unwrap_or_default();
                    let who = event.agent.as_ref().unwrap_or(&event.author);
                    [
                        cell(NOTE, &event.commit[..8]),
                        cell(DIM, minute(event.time)),
                        cell(PLAIN, who),
                        cell(
                            PLAIN,
                            format!("{}{}{reason}", if event.is_code() { "code: " } else { "" }, event.subject),
                        ),
                    ]
                };
                let reply = out.reply(answers::Events { count: events.len(), total, events: &events }, || {
                    table(events.iter().map(row))
                })?;
                Ok(reply.remark(shortened(events.len(), total, "No commit has changed it.")))
            }
        }
    }
}

pub fn describe(workspace: &Workspace, out: &Output, name: &str, kind: Kind) -> Result<Reply> {
    let described = workspace.describe(name, kind)?;
    out.reply(&described, || describing::entity(&described, workspace.now()))
}

fn next(
    workspace: &Workspace,
    out: &Output,
    selection: &Selection,
    claim: Option<Move>,
    explain: bool,
) -> Result<Reply> {
    let explanation = explain.then(|| workspace.explain_queue(selection)).transpose()?;
    let found = match claim {
        Some(how) => workspace.claim_next(selection, how).map(|moved| (moved.ticket, moved.confirmed)),
        None => workspace.next(selection).map(|ticket| (ticket, None)),
    };
    let (ticket, confirmed) =
        found.map_err(|error| explanation.iter().fold(error, |error, all| error.with("why", &all.not_ready)))?;
    let fields =
        answers::Next { ticket: TicketSummary::from(&ticket), claimed: claim.is_some(), confirmed, explanation };
    let text = || {
        let reasons = fields.explanation.iter().map(|explanation| {
            let rows = explanation.ready.iter().map(|ready| {
                let lender = ready
                    .inherited_from
                    .map(|id| format!("inherited from {id}, which waits for it"))
                    .unwrap_or_default();
                let age = ready.created_at.map(|at| format!("created {}", minute(at))).unwrap_or_default();
                [
                    cell(ID, ready.id),
                    word(ready.priority),
                    cell(PLAIN, format!("effort {}", ready.estimated_effort)),
                    cell(DIM, age),
                    cell(PLAIN, lender),
                ]
            });
            section("Ready, by priority, then least effort, then age", &table(rows))
                + &section("Not ready", &plain(explanation.not_ready.join("\n")))
        });
        table([ticket_row(&fields.ticket)]) + &reasons.collect::<String>()
    };
    let (verb, command) = if claim.is_some() { ("It is yours. Read it", "context") } else { ("Take it", "start") };
    Ok(out.reply(&fields, text)?.remark(Some(format!("{verb} with `git runnrr {command} {}`.", ticket.id))))
}

fn action_row(action: &Action) -> [super::style::Cell; 3] {
    let cause = if action.blocked_by.is_empty() { action.reason.clone() } else { action.blocked_by.join("; ") };
    [
        if action.available { cell(GOOD, "yes") } else { cell(BAD, "no") },
        cell(PLAIN, format!("git {}", action.command)),
        cell(DIM, cause),
    ]
}

fn briefing(exec: &Exec, out: &Output, limit: usize) -> String {
    let rest = format!("`git runnrr exec {}` has the rest.", exec.ticket.id);
    let steps: String = exec.steps().iter().map(|step| format!("- {}\n", out.as_agent(step))).collect();
    format!("{}\n## What to do\n\n{}", excerpt(&exec.context.markdown, limit, &rest), plain(steps))
}

fn status(overview: &Overview) -> String {
    let counts: Vec<_> = overview.counts.iter().map(|(status, count)| format!("{count} {status}")).collect();
    let remote = overview.remote.as_ref().map(|remote| match (remote.ahead, remote.behind) {
        (0, 0) => format!(", in step with {}", remote.name),
        (ahead, behind) => format!(", {ahead} ahead of {} and {behind} behind (`git runnrr sync`)", remote.name),
    });
    let head = table([
        [cell(DIM, "Branch"), cell(PLAIN, format!("{}{}", overview.branch, remote.unwrap_or_default()))],
        [cell(DIM, "You are"), cell(PLAIN, &overview.agent)],
        [cell(DIM, "Tickets"), cell(PLAIN, counts.join(", "))],
        [
            cell(DIM, "Ready"),
            cell(
                PLAIN,
                overview.next.map_or_else(|| "none".to_owned(), |id| format!("{}, and {id} is next", overview.ready)),
            ),
        ],
    ]);
    let active = overview.active.iter().map(|active| {
        let (ticket, idle) = (&active.ticket, if active.idle && !active.lapsed { ", idle" } else { "" });
        let claim = ticket
            .claim
            .as_ref()
            .map(|claim| format!("{}{idle}", describing::claim(claim, Time::now())))
            .unwrap_or_default();
        [
            cell(ID, ticket.id),
            word(ticket.status),
            cell(if active.idle || active.lapsed { BAD } else { PLAIN }, claim),
            cell(PLAIN, &ticket.title),
        ]
    });
    let stale = overview
        .active
        .iter()
        .find(|active| active.idle)
        .map(|active| format!("`git runnrr release {} --reason idle` frees an idle claim.\n", active.ticket.id));
    [
        head,
        section("In hand", &(table(active) + &stale.unwrap_or_default())),
        section(
            "Proposed decisions",
            &table(overview.proposed_adrs.iter().map(|adr| [cell(ID, adr.id), cell(PLAIN, &adr.title)])),
        ),
        section(
            "Edits that are not recorded (`git runnrr diff`)",
            &table(overview.unrecorded.iter().map(|cause| [cell(PLAIN, cause)])),
        ),
        section(
            "Clashes (`git runnrr resolve`)",
            &table(overview.clashes.iter().map(|clash| [cell(ID, &clash.id), cell(PLAIN, &clash.field)])),
        ),
    ]
    .concat()
}
