//! Moving a ticket between statuses, and the claims that go with it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Code, Error, Result, TicketHint};
use crate::format::markdown::text;
use crate::format::{
    Claim, Flag, Id, Resolution, Span, Stage, Status, Ticket, optional_reason, section,
};
use crate::git::Message;
use crate::rules::bookkeeping::Claiming;
use crate::rules::{Version, claim, drops};
use crate::workspace::draft::Draft;
use crate::workspace::{Session, Workspace, journal};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Moved {
    pub ticket_id: Id,
    pub previous_state: Status,
    pub new_state: Status,
    pub reason: Option<String>,
    pub resolution: Option<Resolution>,
    pub claim: Option<Claim>,
    /// For a claim made with sync: whether the remote took it.
    pub confirmed: Option<bool>,
    /// Under a policy, `done` submits the ticket, which stays in progress until it lands.
    pub stage: Option<Stage>,
    pub flags: Vec<Flag>,
    #[serde(skip)]
    pub ticket: Ticket,
}

impl Moved {
    pub(super) fn new(previous_state: Status, ticket: Ticket, reason: Option<&str>) -> Self {
        Self {
            ticket_id: ticket.id,
            previous_state,
            new_state: ticket.status,
            reason: reason.map(str::to_owned),
            resolution: ticket.resolution,
            claim: ticket.claim.clone(),
            confirmed: None,
            stage: ticket.delivery.stage,
            flags: ticket.delivery.flags.clone(),
            ticket,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Verb<'a> {
    Start,
    Done,
    Block(&'a str),
    Cancel(&'a str),
    Release,
    Move(Status),
}

#[derive(Clone, Copy)]
pub struct Transition<'a> {
    pub verb: Verb<'a>,
    /// Overrides a blocker or another's claim, or explains dropped criteria.
    pub reason: Option<&'a str>,
    pub lease: Option<Span>,
    /// The version of the ticket that the caller looked at.
    pub seen: Option<&'a str>,
    /// Whether nobody is there to be asked for a reason.
    pub is_unattended: bool,
    /// The agent that gets the claim, if that is not the caller.
    pub claimant: Option<&'a str>,
    /// For a cancellation.
    pub duplicate_of: Option<Id>,
}

impl<'a> Transition<'a> {
    pub fn new(verb: Verb<'a>) -> Self {
        Self {
            verb,
            reason: None,
            lease: None,
            seen: None,
            is_unattended: false,
            claimant: None,
            duplicate_of: None,
        }
    }

    /// Makes it, in a transaction of its own.
    pub fn make(self, workspace: &Workspace, name: &str) -> Result<Moved> {
        let decide = |session: &mut Session| {
            let ticket = session.ticket(name)?;
            self.commit(session, &ticket)
        };
        match self.verb {
            Verb::Start | Verb::Move(Status::InProgress) => claiming(workspace, decide),
            _ => workspace.write(decide),
        }
    }

    pub fn commit(self, session: &mut Session, ticket: &Ticket) -> Result<Moved> {
        let (draft, message) = self.plan(session, ticket)?;
        // Before the commit, after which the index would have more to catch up with.
        let is_closing =
            ticket.status != Status::Done && self.target(ticket.status) == Status::Done;
        let open_children = if is_closing {
            session.open_children(ticket.id)?
        } else {
            None
        };
        session.commit(&draft, message)?;
        if let Some(warning) = open_children {
            session.warn(warning);
        }
        let told = match self.verb {
            Verb::Block(why) | Verb::Cancel(why) => Some(why),
            _ => self.reason,
        };
        Ok(Moved::new(
            ticket.status,
            draft.get(ticket.id)?.into_ticket()?,
            told,
        ))
    }

    /// Refuses as making it would, and changes nothing. Under a policy, finishing stands for
    /// submitting, which asks of a ticket all that finishing does without one.
    pub fn ensure_allowed(self, session: &Session, ticket: &Ticket) -> Result<()> {
        let (mut draft, message) = self.plan(session, ticket)?;
        draft.writer.version = draft.writer.version.min(Version::NEWEST);
        session.ensure_allowed(&draft, &message)
    }

    /// The draft is empty if the ticket is there already.
    fn plan<'s>(self, session: &Session<'s>, ticket: &Ticket) -> Result<(Draft<'s>, Message)> {
        let mut draft = session.draft();
        let message = self.add_to(&mut draft, session, ticket)?;
        Ok((draft, message))
    }

    /// Gives the message that a commit of this alone would have.
    pub(super) fn add_to(
        self,
        draft: &mut Draft,
        session: &Session,
        ticket: &Ticket,
    ) -> Result<Message> {
        session.ensure_seen(ticket.id, self.seen)?;
        let reason = match self.verb {
            Verb::Cancel(why) => Some(why),
            _ => optional_reason(self.reason)?,
        };
        let message = self.message(ticket, reason);
        if !self.has_effect(ticket) {
            return Ok(message);
        }

        let target = self.target(ticket.status);
        if reason.is_none() {
            claim::check(ticket, target, &draft.writer.agent, draft.writer.now)?;
            ensure_unreserved(session, ticket)?;
        }

        if matches!(self.verb, Verb::Done) {
            draft.writer.dropping.reason = reason.map(str::to_owned);
            draft.writer.dropping.explains_earlier = true;
        }
        draft.writer.lease = self.lease.or(draft.writer.lease);
        draft.writer.claiming = match self.verb {
            Verb::Start => Claiming::Always,
            Verb::Release => Claiming::Release,
            _ => Claiming::OnEntry,
        };
        let entry = self
            .log_entry(ticket.status, reason)
            .map(|note| draft.entry(&note));
        if let Some(claimant) = self.claimant {
            draft.writer.agent = claimant.to_owned();
        }
        draft.shift(ticket.id, Some(target), |doc| {
            match self.verb {
                Verb::Cancel(_) => doc.set("resolution", Resolution::Cancelled)?,
                Verb::Block(why) => doc.set("blocked_reason", blocked_reason(why))?,
                _ => {}
            }
            if let Some(original) = self.duplicate_of {
                doc.set("duplicate_of", original)?;
            }
            doc.append_entries(section::LOG, entry.as_slice())
        })?;
        Ok(message)
    }

    fn target(self, from: Status) -> Status {
        match self.verb {
            Verb::Start => Status::InProgress,
            Verb::Done | Verb::Cancel(_) => Status::Done,
            Verb::Block(_) => Status::Blocked,
            Verb::Release if from == Status::InProgress => Status::Todo,
            Verb::Release => from,
            Verb::Move(status) => status,
        }
    }

    fn has_effect(self, ticket: &Ticket) -> bool {
        let moves = ticket.status != self.target(ticket.status);
        match self.verb {
            Verb::Start => true,
            Verb::Release => moves || ticket.claim.is_some(),
            Verb::Cancel(_) => !ticket.is_cancelled(),
            Verb::Block(why) => moves || ticket.blocked_reason != Some(blocked_reason(why)),
            Verb::Done | Verb::Move(_) => moves,
        }
    }

    fn log_entry(self, from: Status, reason: Option<&str>) -> Option<String> {
        let target = self.target(from);
        Some(match self.verb {
            Verb::Block(why) => format!("Blocked: {why}"),
            Verb::Cancel(why) => format!("Cancelled: {why}"),
            Verb::Release => format!("Released: {}", reason?),
            Verb::Start if from == target => format!("Taken over: {}", reason?),
            _ => format!("Moved to {target}: {}", reason?),
        })
    }

    fn message(self, ticket: &Ticket, reason: Option<&str>) -> Message {
        let from = ticket.status;
        let target = self.target(from);
        let step = format!("{from} -> {target}");
        let (op, event) = match self.verb {
            Verb::Start if from == target => ("start", "taken over".to_owned()),
            Verb::Start => ("start", step),
            Verb::Done => ("done", step),
            Verb::Block(_) => ("block", step),
            Verb::Cancel(_) => ("cancel", format!("{from} -> cancelled")),
            Verb::Release => ("release", "released".to_owned()),
            Verb::Move(_) => ("move", step),
        };
        let message = journal::about(op, ticket.id, &event, &ticket.title);

        // The rules read a commit's reason, so that is where the reasons for earlier drops must
        // stand.
        if reason.is_none() && target == Status::Done {
            let recorded = drops::recorded_reason(ticket, self.is_unattended);
            return journal::with_recorded_reason(message, recorded.as_deref());
        }
        journal::with_reason(message, reason)
    }
}

/// A transaction that claims a ticket. With sync, the remote decides it.
pub fn claiming(
    workspace: &Workspace,
    mut decide: impl FnMut(&mut Session) -> Result<Moved>,
) -> Result<Moved> {
    let claimed =
        workspace.claim(|session| decide(session).map(|moved| (moved.ticket_id, moved)))?;
    Ok(Moved {
        confirmed: claimed.confirmed,
        ..claimed.outcome
    })
}

/// The log has the whole text, which may be a command's output.
fn blocked_reason(why: &str) -> String {
    const LONGEST: usize = 1000;
    text::clipped(&text::one_line(why), LONGEST)
}

fn ensure_unreserved(session: &Session, ticket: &Ticket) -> Result<()> {
    if session.reserved() != Some(ticket.id) {
        return Ok(());
    }
    let message = format!(
        "Another agent is claiming {} on the remote right now.",
        ticket.id
    );
    Err(Error::new(
        Code::AlreadyClaimed,
        message,
        TicketHint::TakeOtherWork,
    ))
}
