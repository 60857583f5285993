//! What became of the queue's tickets, and whether the queue has succeeded.

use schemars::JsonSchema;
use serde::Serialize;

use super::intake::read;
use crate::error::{Code, Error, LandingHint, Result, RunHint, TicketHint};
use crate::format::markdown::text::counted;
use crate::format::{Flag, Id, Stage, Status, Ticket};
use crate::format::{Time, Usage};
use crate::ops::{LandedTicket, Landing, ReturnedTicket, recording};
use crate::run::engine::Environment;
use crate::run::failure::{is_tickets_fault, main_detail};
use crate::workspace::ticket_branch;

/// What became of one ticket.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Worked")]
pub struct TicketOutcome {
    pub ticket: Id,
    pub branch: String,
    /// Why it is not done or submitted.
    pub error: Option<Error>,
    pub stage: Option<Stage>,
    pub flags: Vec<Flag>,
    /// Whether it was returned, and may be tried again.
    #[serde(skip)]
    pub is_queued_again: bool,
    #[serde(skip)]
    pub status: Option<Status>,
    #[serde(skip)]
    pub updated_at: Option<Time>,
    /// Of all its runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct QueueReport {
    /// The last attempt at each.
    pub tickets: Vec<TicketOutcome>,
    /// With `--land`: all that landed, and what is still returned or waiting at the end.
    #[serde(flatten)]
    pub landing: Option<Landing>,
    /// What its workers have used, if any of them said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The limit at which it stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
    /// What kept the last landing from its end.
    #[serde(skip)]
    hindrance: Option<Error>,
}

impl TicketOutcome {
    pub(super) fn new(env: &Environment, id: Id, error: Option<Error>) -> Self {
        let mut outcome = Self {
            ticket: id,
            branch: ticket_branch(id),
            error,
            stage: None,
            flags: Vec::new(),
            is_queued_again: false,
            status: None,
            updated_at: None,
            usage: None,
        };
        match read(env, id) {
            Ok(ticket) => outcome.take_state_of(&ticket),
            Err(unread) => outcome.error = outcome.error.or(Some(unread)),
        }
        outcome
    }

    fn take_state_of(&mut self, ticket: &Ticket) {
        self.status = Some(ticket.status);
        self.updated_at = ticket.updated_at;
        self.usage = ticket.usage.clone();
        self.stage = ticket.delivery.stage;
        self.flags = ticket.delivery.flags.clone();
        // A person may have let its run go on since.
        if ticket.status == Status::Done {
            self.error.take_if(|error| error.code.waits_for_a_person());
        }
        let is_returned = self.stage == Some(Stage::Returned);
        // Only an attempt that counts towards the limit may be repeated.
        let counts = self.error.as_ref().is_none_or(is_tickets_fault);
        self.is_queued_again = is_returned && ticket.status == Status::Todo && counts;
        if self.error.is_none()
            && let Some(returned) = ticket.delivery.returned.as_ref().filter(|_| is_returned)
        {
            let message = format!(
                "It was returned. {}",
                returned.why.lines().next().unwrap_or_default()
            );
            self.error = Some(Error::new(
                Code::TaskFailed,
                message,
                LandingHint::SeeWhyBlocked {
                    id: ticket.id.into(),
                },
            ));
        }
    }

    /// Whether its run is still open, or another follows at once.
    pub(super) fn goes_on_in_its_worktree(&self) -> bool {
        let is_open = |error: &Error| {
            error.code.waits_for_a_person() || matches!(error.code, Code::Busy | Code::Cancelled)
        };
        self.is_queued_again || self.error.as_ref().is_some_and(is_open)
    }

    /// Otherwise it could not even be claimed.
    pub(super) fn is_of_a_run(&self) -> bool {
        self.error
            .as_ref()
            .is_none_or(|error| error.details.contains_key("run"))
    }

    /// One that a limit of the queue has given back is no failure.
    fn failure(&self) -> Option<&Error> {
        self.error
            .as_ref()
            .filter(|error| error.code != Code::LimitReached)
    }

    pub fn line(&self) -> String {
        let Self { ticket, branch, .. } = self;
        let Some(error) = &self.error else {
            return match self.stage {
                Some(Stage::Review) => {
                    format!(
                        "{ticket}: submitted for review, with {}",
                        recording::flag_names(&self.flags)
                    )
                }
                Some(_) => format!("{ticket}: submitted, on {branch}"),
                None => format!("{ticket}: done, on {branch}"),
            };
        };
        let line = format!("{ticket}: {}", error.message.trim_end_matches(':'));
        match main_detail(error) {
            Some(detail) => format!("{line} ({})", detail.trim()),
            None => line,
        }
    }
}

impl QueueReport {
    pub(super) fn add(&mut self, outcome: TicketOutcome) {
        self.forget(outcome.ticket);
        self.tickets.push(outcome);
    }

    pub(super) fn forget(&mut self, id: Id) {
        self.tickets.retain(|earlier| earlier.ticket != id);
    }

    pub(super) fn is_new_hindrance(&self, hindrance: &Error) -> bool {
        hindrance.code != Code::LimitReached
            && self
                .hindrance
                .as_ref()
                .is_none_or(|known| known.message != hindrance.message)
    }

    /// How many tickets were finished or submitted.
    pub fn finished(&self) -> usize {
        self.tickets
            .iter()
            .filter(|outcome| outcome.error.is_none())
            .count()
    }

    /// The limit that it reached, and what it used.
    pub fn closing_lines(&self) -> Vec<String> {
        let usage = self.usage.iter().map(|usage| format!("Usage: {usage}."));
        self.stopped.iter().cloned().chain(usage).collect()
    }

    pub(super) fn summary(&self) -> String {
        let mut sentences = vec![format!(
            "The queue has worked through {}.",
            counted(self.finished(), "ticket")
        )];
        sentences.extend(
            self.landing
                .iter()
                .map(|it| format!("{} landed.", it.landed.len())),
        );
        sentences.extend(self.closing_lines());
        sentences.join(" ")
    }

    pub(super) fn add_landing(&mut self, mut newest: Landing, hindrance: Option<Error>) {
        if let Some(earlier) = self.landing.take() {
            newest.landed.splice(..0, earlier.landed);
            newest.returned.splice(..0, earlier.returned);
            newest.test_runs += earlier.test_runs;
        }
        self.landing = Some(newest);
        self.hindrance = hindrance.filter(|error| error.code != Code::LimitReached);
    }

    /// A ticket that a landing returned may have landed since, and one that a run returned is not
    /// listed yet.
    fn bring_up_to_date(&mut self, env: &Environment) -> Result<()> {
        let Some(landing) = &mut self.landing else {
            return Ok(());
        };
        let mut ids = Vec::from_iter(landing.returned.drain(..).map(|returned| returned.id));
        ids.extend(self.tickets.iter().map(|outcome| outcome.ticket));
        ids.sort();
        ids.dedup();

        for id in ids {
            let ticket = read(env, id)?;
            if let Some(outcome) = self.tickets.iter_mut().find(|outcome| outcome.ticket == id) {
                outcome.take_state_of(&ticket);
            }
            // Work that has no code is finished without a landing.
            if let Some(landed) = ticket.delivery.landed
                && landing.landed.iter().all(|known| known.id != id)
            {
                landing.landed.push(LandedTicket {
                    id,
                    title: ticket.title.clone(),
                    commit: landed.brought_by(),
                });
            }
            if let Some(returned) = ticket.delivery.returned {
                landing.returned.push(ReturnedTicket {
                    id,
                    title: ticket.title,
                    cause: returned.cause,
                    why: returned.why,
                    blocked: ticket.status == Status::Blocked,
                });
            }
        }
        Ok(())
    }

    fn attached_to(&self, env: &Environment, mut error: Error) -> Error {
        self.closing_lines().iter().for_each(|line| env.say(line));
        if let Some(usage) = &self.usage {
            error = error.with("usage", usage);
        }
        if let Some(limit) = &self.stopped {
            error = error.with("stopped", limit);
        }
        error.with("tickets", &self.tickets)
    }

    /// Work that only waits for review is no failure.
    pub(super) fn conclude(
        mut self,
        env: &Environment,
        mut stop: Option<Error>,
        usage: Usage,
    ) -> Result<Self> {
        self.bring_up_to_date(env)?;
        self.usage = Some(usage).filter(|usage| !usage.is_empty());
        self.stopped = stop
            .take_if(|stop| stop.code == Code::LimitReached)
            .map(|limit| limit.message);
        let Some(error) = stop
            .or(self.hindrance.take())
            .or_else(|| unfinished(&self.tickets))
        else {
            let landing = self
                .landing
                .take()
                .map(|landing| landing.verdict(LandingHint::FollowEachLine));
            return match landing.transpose() {
                Ok(landing) => Ok(Self { landing, ..self }),
                Err(refusal) => Err(self.attached_to(env, refusal)),
            };
        };
        let error = self.attached_to(env, error);
        Err(match &self.landing {
            Some(landing) => landing.attached_to(error),
            None => error,
        })
    }
}

fn unfinished(outcomes: &[TicketOutcome]) -> Option<Error> {
    let errors = outcomes.iter().filter_map(TicketOutcome::failure);
    let gravest = errors.min_by_key(|error| error.code.waits_for_a_person())?;

    let unfinished: Vec<_> = outcomes
        .iter()
        .filter(|outcome| outcome.failure().is_some())
        .map(TicketOutcome::line)
        .collect();
    let message = format!(
        "{} of {} did not finish.",
        unfinished.len(),
        counted(outcomes.len(), "ticket")
    );
    let error = if gravest.code.waits_for_a_person() {
        Error::new(gravest.code, message, RunHint::SeeInboxThenQueue)
    } else if !is_tickets_fault(gravest) {
        Error::new(gravest.code, message, gravest.next_step())
    } else {
        Error::new(Code::TaskFailed, message, RunHint::QueueAgain)
    };
    let lacks_reason = |outcome: &&TicketOutcome| {
        outcome
            .error
            .as_ref()
            .is_some_and(|it| it.code == Code::ReasonRequired)
    };
    let error = match outcomes.iter().find(lacks_reason) {
        Some(outcome) => error.with_hint_first(TicketHint::AgreeToDrop {
            id: outcome.ticket.into(),
        }),
        None => error,
    };
    Some(error.with("why", unfinished))
}
