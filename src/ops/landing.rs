//! What a landing is asked to do, and what came of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Hint, Result};
use crate::format::{Flag, Id, LandingMethod, ReturnCause, Span, Stage, Ticket};

/// Test submitted work on top of the target, and move the target to exactly what passed.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Land {
    /// Default: every ticket that may land
    #[serde(default)]
    pub ids: Vec<String>,
    /// The target, if there is no policy. Default: the current branch
    pub into: Option<String>,
    /// Default: the policy's, or merge
    pub method: Option<LandingMethod>,
    /// End any one command after this long. Default: runnrr.timeout, or 1h
    pub timeout: Option<Span>,
    /// Say what would be tried and what conflicts, and run and change nothing
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Landing {
    pub into: String,
    pub landed: Vec<LandedTicket>,
    pub returned: Vec<ReturnedTicket>,
    pub waiting: Vec<WaitingTicket>,
    /// Under `via: pull-request`: those that wait for the forge to merge them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pull_requests: Vec<OfferedTicket>,
    /// How often a commit was tested.
    pub test_runs: usize,
    /// In a dry run nothing is tested, and `landed` is what would be.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LandedTicket {
    pub id: Id,
    pub title: String,
    /// The commit of the target that holds it. A dry run has none, nor has work that needed no landing.
    pub commit: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct OfferedTicket {
    pub id: Id,
    pub title: String,
    /// A dry run has none for one that is not open yet.
    pub url: Option<String>,
    pub flags: Vec<Flag>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReturnedTicket {
    pub id: Id,
    pub title: String,
    pub cause: ReturnCause,
    pub why: String,
    /// Whether it has been returned so often that it now waits for a person.
    pub blocked: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct WaitingTicket {
    pub id: Id,
    pub title: String,
    pub stage: Option<Stage>,
    pub flags: Vec<Flag>,
    /// Why, and what to do about it.
    #[serde(flatten)]
    pub cause: Error,
    /// Whether landing it was tried, or asked for by name.
    pub tried: bool,
}

impl WaitingTicket {
    pub fn new(ticket: &Ticket, cause: Error, tried: bool) -> Self {
        Self {
            id: ticket.id,
            title: ticket.title.clone(),
            stage: ticket.delivery.stage,
            flags: ticket.delivery.flags.clone(),
            cause,
            tried,
        }
    }
}

impl Landing {
    /// The error, with all that happened before it.
    pub fn attached_to(&self, error: Error) -> Error {
        error
            .with("into", &self.into)
            .with("landed", &self.landed)
            .with("returned", &self.returned)
            .with("waiting", &self.waiting)
            .with("pull_requests", &self.pull_requests)
            .with("test_runs", self.test_runs)
    }

    /// The landing that an error has attached, if it has one.
    pub fn attached_in(error: &Error) -> Option<Self> {
        Self::deserialize(&*error.details).ok()
    }

    /// It is a refusal if a ticket that was tried did not land.
    pub fn verdict(self, hint: impl Into<Hint>) -> Result<Self> {
        use crate::error::Code::{ApprovalRequired, NotLanded};
        let held: Vec<_> = self
            .waiting
            .iter()
            .filter(|waiting| waiting.tried)
            .collect();
        let missed = self.returned.len() + held.len();
        if missed == 0 || self.dry_run {
            return Ok(self);
        }

        let only_lacks_trust =
            self.returned.is_empty() && held.iter().all(|it| it.cause.code == ApprovalRequired);
        let code = if only_lacks_trust {
            ApprovalRequired
        } else {
            NotLanded
        };
        let tried = crate::format::markdown::text::counted(missed + self.landed.len(), "ticket");
        Err(self.attached_to(Error::new(
            code,
            format!("{missed} of {tried} did not land."),
            hint,
        )))
    }
}
