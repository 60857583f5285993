//! One change to several tickets, as one commit.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cancel::Grounds;
use super::moving::{Transition, Verb};
use super::update::Update;
use crate::error::{Code, Error, Result};
use crate::format::markdown::text::counted;
use crate::format::{Id, Kind, Status, Ticket, optional_reason};
use crate::ops::changes::Changes;
use crate::ops::delivery::review::{add_approval, finish_if_on_target};
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::Session;
use crate::workspace::draft::Draft;
use crate::workspace::index::TicketSummary;
use crate::workspace::journal::{self, op};

/// Update, move, cancel or approve several tickets in one commit. If one is refused, none changes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Triage {
    pub ids: Vec<String>,
    /// As for `update`, whose own id is not looked at
    pub update: Option<Box<Update>>,
    /// Move them to backlog or todo
    pub status: Option<Status>,
    /// Cancel them, for the reason
    #[serde(default)]
    pub cancel: bool,
    pub duplicate_of: Option<String>,
    /// Approve their work
    #[serde(default)]
    pub approve: bool,
    pub reason: Option<String>,
    /// The commit of the branch that you looked at. The call is refused if one of them has changed since
    pub seen: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Triaged {
    /// How many of them have changed.
    pub changed_count: usize,
    pub tickets: Vec<TicketSummary>,
}

enum Action {
    Update(Box<Changes>),
    Move(Status),
    Cancel,
    Approve,
}

fn invalid(message: &str, hint: &str) -> Error {
    Error::new(Code::InvalidOption, message, hint)
}

impl Triage {
    fn take_action(&mut self) -> Result<Action> {
        match (self.update.take(), self.status, self.cancel, self.approve) {
            (Some(update), None, false, false) if update.drop_criteria.is_empty() => {
                Ok(Action::Update(update.changes().into()))
            }
            (Some(_), None, false, false) => Err(invalid(
                "A criterion's number means another one in each ticket.",
                "Drop criteria one ticket at a time.",
            )),
            (None, Some(Status::Done | Status::InProgress), false, false) => Err(invalid(
                "Tickets are started and finished one at a time.",
                "Give one id.",
            )),
            (None, Some(status), false, false) => Ok(Action::Move(status)),
            (None, None, true, false) => Ok(Action::Cancel),
            (None, None, false, true) => Ok(Action::Approve),
            _ => Err(invalid(
                "These arguments do not go together.",
                "Give one of update, status, cancel and approve.",
            )),
        }
    }

    fn tickets(&self, session: &mut Session) -> Result<Vec<Ticket>> {
        let mut ids = Vec::new();
        for name in &self.ids {
            let id = session.ticket(name)?.id;
            session.ensure_seen(id, self.seen.as_deref())?;
            ids.push(id);
        }
        ids.sort();
        ids.dedup();
        ids.into_iter()
            .map(|id| session.catalog.get(id)?.into_ticket())
            .collect()
    }

    /// Gives the operation, what it did, and the reason that the rules are to see.
    fn fill<'s>(
        &self,
        action: &Action,
        session: &mut Session<'s>,
        tickets: &[Ticket],
    ) -> Result<(Draft<'s>, &'static str, String, Option<String>)> {
        let naming = |id: Id| {
            move |error: Error| Error {
                message: format!("{id}: {}", error.message),
                ..error
            }
        };
        let mut reason = optional_reason(self.reason.as_deref())?.map(str::to_owned);
        let mut draft = session.draft();
        let (op, event) = match action {
            Action::Update(changes) => {
                let editor = changes.editor(Kind::Ticket, session)?;
                draft = session.draft();
                for ticket in tickets {
                    draft
                        .edit(ticket.id, |doc| editor.apply(doc))
                        .map_err(naming(ticket.id))?;
                }
                ("update", "updated".to_owned())
            }
            Action::Move(status) => {
                for ticket in tickets {
                    let transition = Transition {
                        reason: reason.as_deref(),
                        ..Transition::new(Verb::Move(*status))
                    };
                    transition.add_to(&mut draft, session, ticket)?;
                }
                ("move", format!("moved to {status}"))
            }
            Action::Cancel => {
                let grounds = Grounds::new(
                    session,
                    &reason.take().unwrap_or_default(),
                    self.duplicate_of.as_deref(),
                )?;
                draft = session.draft();
                for ticket in tickets {
                    let message = grounds
                        .transition(ticket.id)?
                        .add_to(&mut draft, session, ticket)?;
                    reason = message.get(journal::REASON).map(str::to_owned);
                }
                ("cancel", "cancelled".to_owned())
            }
            Action::Approve => {
                for ticket in tickets {
                    add_approval(&mut draft, session, ticket)?;
                }
                (op::APPROVE, "approved".to_owned())
            }
        };
        Ok((draft, op, event, reason))
    }
}

impl Operation for Triage {
    const NAME: &str = "triage";
    const ACCESS: Access = Access::Write;
    type Output = Triaged;

    fn run(mut self, caller: &Caller) -> Result<Triaged> {
        let action = self.take_action()?;
        caller.workspace.write(|session| {
            let tickets = self.tickets(session)?;
            let (draft, op, event, reason) = self.fill(&action, session, &tickets)?;
            let changed = draft.changes().count();
            let subject = format!("{}: {event}", counted(changed, "ticket"));
            let message = journal::with_reason(journal::message(op, &subject), reason.as_deref());

            // A rule's own words may not say which ticket breaks it.
            if let Some((id, mut broken)) = session
                .violations(&draft, journal::intent(&message))?
                .pop_first()
            {
                let error = broken.swap_remove(0);
                return Err(Error {
                    message: format!("{id}: {}", error.message),
                    path: None,
                    line: None,
                    ..error
                });
            }
            session.commit(&draft, message)?;

            let mut summaries = Vec::new();
            for ticket in &tickets {
                summaries.push(TicketSummary::from(&match action {
                    Action::Approve => finish_if_on_target(session, ticket.id)?,
                    _ => draft.get(ticket.id)?.into_ticket()?,
                }));
            }
            Ok(Triaged {
                changed_count: changed,
                tickets: summaries,
            })
        })
    }
}
