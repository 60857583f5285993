//! `next`: what to work on, and why nothing is ready when nothing is.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Hint, LandingHint, Result, TicketHint};
use crate::format::markdown::text::listed;
use crate::format::{Id, Key, Kind, Span, Stage, Status, Ticket, Time};
use crate::ops::operation::{Access, Caller, Operation};
use crate::ops::tickets::Moved;
use crate::ops::tickets::moving::{Transition, Verb, claiming};
use crate::rules::readiness::Wait;
use crate::workspace::folder::Scope;
use crate::workspace::index::{Filter, TicketSummary};
use crate::workspace::{Ready, Selection, Session, Statuses, Workspace};

/// Find the most important ticket that is ready, or learn why none is.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Next {
    /// Start it too, so that no other agent gets it
    #[serde(default)]
    pub claim: bool,
    /// Such as 2h: the claim lapses after this long without a write
    pub lease: Option<Span>,
    /// Give the whole queue, with the reasons for its order
    #[serde(default)]
    pub explain: bool,
    #[serde(flatten)]
    pub selection: Selection,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Next")]
pub struct Picked {
    pub ticket: TicketSummary,
    pub claimed: bool,
    /// For a claim made with sync: whether the remote took it.
    pub confirmed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Explanation>,
    #[serde(skip)]
    pub whole: Ticket,
}

/// Why the queue is as it is.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Explanation {
    pub ready: Vec<Ready>,
    /// One sentence for each open ticket that is not ready.
    pub not_ready: Vec<String>,
}

impl Operation for Next {
    const NAME: &str = "next";
    const ACCESS: Access = Access::Write;
    type Output = Picked;

    fn run(self, caller: &Caller) -> Result<Picked> {
        let workspace = caller.workspace;
        if !self.explain {
            return self.pick(workspace);
        }
        let explanation = workspace.session(|session| explain(session, &self.selection))?;
        match self.pick(workspace) {
            Ok(picked) => Ok(Picked {
                explanation: Some(explanation),
                ..picked
            }),
            Err(refusal) => Err(refusal.with("why", explanation.not_ready)),
        }
    }
}

impl Next {
    fn pick(&self, workspace: &Workspace) -> Result<Picked> {
        let picked = |whole: Ticket, confirmed| Picked {
            ticket: TicketSummary::from(&whole),
            claimed: self.claim,
            confirmed,
            explanation: None,
            whole,
        };
        if !self.claim {
            return workspace.session(|session| {
                let ticket = best(session, &self.selection)?;
                session.warn_of_unmerged(&ticket)?;
                Ok(picked(ticket, None))
            });
        }

        // One transaction picks and starts.
        let moved = claiming(workspace, |session| {
            let ticket = best(session, &self.selection)?;
            Transition {
                lease: self.lease,
                ..Transition::new(Verb::Start)
            }
            .commit(session, &ticket)
        })?;
        Ok(picked(moved.ticket, moved.confirmed))
    }
}

/// For the queue, which chose this ticket from an earlier listing.
pub fn claim_if_ready(workspace: &Workspace, id: Id, lease: Span) -> Result<Moved> {
    claiming(workspace, |session| {
        session.survey(Scope::Open)?;
        if session
            .ready(&Filter::default(), usize::MAX)?
            .iter()
            .all(|ready| ready.id != id)
        {
            return Err(Error::new(
                Code::AlreadyClaimed,
                format!("{id} is no longer ready."),
                TicketHint::TakeOtherWork,
            ));
        }
        let ticket = session.ticket(&id.to_string())?;
        Transition {
            lease: Some(lease),
            ..Transition::new(Verb::Start)
        }
        .commit(session, &ticket)
    })
}

pub(super) fn best(session: &mut Session, selection: &Selection) -> Result<Ticket> {
    session.survey(Scope::Open)?;
    let filter = session.filter(selection, Statuses::All)?;
    match session.ready(&filter, 1)?.first() {
        Some(ready) => session.catalog.get(ready.id)?.into_ticket(),
        None => Err(nothing_ready(session, &filter)?),
    }
}

fn explain(session: &mut Session, selection: &Selection) -> Result<Explanation> {
    session.survey(Scope::Open)?;
    let filter = session.filter(selection, Statuses::All)?;
    let not_ready = not_ready(session, &filter)?
        .into_iter()
        .map(|waiting| waiting.cause)
        .collect();
    Ok(Explanation {
        ready: session.ready(&filter, usize::MAX)?,
        not_ready,
    })
}

struct NotReady {
    ticket: TicketSummary,
    cause: String,
}

/// Parked tickets come last.
fn not_ready(session: &Session, filter: &Filter) -> Result<Vec<NotReady>> {
    let open: Vec<TicketSummary> = session.index()?.summaries(
        Kind::Ticket,
        &Filter {
            open: true,
            ..filter.clone()
        },
    )?;
    let now = Time::now();

    let mut all = Vec::new();
    for ticket in open {
        let waits: Vec<_> = session
            .waits(&ticket.blocked_by)?
            .iter()
            .map(Wait::to_string)
            .collect();
        let cause = match (ticket.status, &ticket.claim) {
            _ if session.held.contains_key(&Key::Entity(ticket.id)) => {
                "has an edit that is not recorded".to_owned()
            }
            (Status::Backlog, _) => "is parked in the backlog".to_owned(),
            (Status::Blocked, _) => "is blocked".to_owned(),
            _ if ticket.stage == Some(Stage::Review) => "waits for review".to_owned(),
            _ if ticket.stage == Some(Stage::Landable) => "waits to land".to_owned(),
            (Status::InProgress, None) => "is in progress".to_owned(),
            (Status::InProgress, Some(claim)) if !claim.has_lapsed(now) => {
                format!("is in progress, claimed by {}", claim.agent)
            }
            _ if let Some(until) = ticket.extra.defer_until().filter(|until| *until > now) => {
                format!("is deferred until {until}")
            }
            _ if !waits.is_empty() => format!("has to wait: {}", listed(&waits, ", ")),
            _ if session.reserved() == Some(ticket.id) => "is being claimed".to_owned(),
            _ => continue,
        };
        all.push(NotReady {
            cause: format!("{} {cause}.", ticket.id),
            ticket,
        });
    }
    all.sort_by_key(|waiting| waiting.ticket.status == Status::Backlog);
    Ok(all)
}

fn nothing_ready(session: &Session, filter: &Filter) -> Result<Error> {
    /// How many causes the refusal spells out.
    const SHOWN: usize = 8;

    let all = not_ready(session, filter)?;
    let mut hint = way_on(session, &all)?;
    let mut why: Vec<_> = all
        .iter()
        .take(SHOWN)
        .map(|waiting| waiting.cause.clone())
        .collect();
    if all.is_empty() && filter.is_narrow() {
        why.push("No open ticket matches the filters.".to_owned());
    } else if all.is_empty() {
        why.push("There are no open tickets.".to_owned());
    } else if all.len() > SHOWN {
        why.push(format!("{} more.", all.len() - SHOWN));
        hint = hint.and(TicketHint::ExplainQueue);
    }
    Ok(Error::new(Code::NothingReady, "No executable tickets found.", hint).with("why", why))
}

fn way_on(session: &Session, all: &[NotReady]) -> Result<Hint> {
    let first = |is_meant: &dyn Fn(&TicketSummary) -> bool| {
        all.iter()
            .find(|waiting| is_meant(&waiting.ticket))
            .map(|waiting| String::from(waiting.ticket.id))
    };
    let agent = session.workspace.agent();

    if let Some(id) = first(&|ticket| {
        !ticket.is_submitted()
            && ticket
                .claim
                .as_ref()
                .is_some_and(|claim| claim.agent == agent)
    }) {
        return Ok(TicketHint::GoOnWithOwn { id }.into());
    }
    if let Some(deadlock) = session.deadlock()? {
        return Ok(Hint::from(&deadlock.message).and(deadlock.next_step()));
    }
    if first(&TicketSummary::is_submitted).is_some() {
        return Ok(LandingHint::WaitForLanding.into());
    }
    if let Some(id) = first(&|ticket| ticket.status == Status::Backlog) {
        return Ok(TicketHint::TakeFromBacklog { id }.into());
    }
    if let Some(id) = first(&|ticket| ticket.status == Status::Blocked) {
        return Ok(TicketHint::SeeWhatBlocks { id }.into());
    }
    Ok(if all.is_empty() {
        TicketHint::AddWork
    } else {
        TicketHint::WaitForOthers
    }
    .into())
}
