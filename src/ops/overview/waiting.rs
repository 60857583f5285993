//! The part of `inbox` that is on the branch or in the folder.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::format::{Act, Entity, Key, Request, Stage, Time, layout};
use crate::ops::landing::OfferedTicket;
use crate::ops::operation::{Access, Caller, Operation};
use crate::rules::World;
use crate::workspace::HeldText;
use crate::workspace::folder::Scope;
use crate::workspace::index::{AdrSummary, TicketSummary};
use crate::workspace::sync::StoredClash;
use crate::workspace::{Session, in_folder};

/// List what waits for a person, apart from runs.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListWaiting {}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Waiting {
    /// The tickets that wait for review.
    pub reviews: Vec<TicketSummary>,
    /// The decisions that agents have asked for.
    pub requests: Vec<ShownRequest>,
    pub proposed_adrs: Vec<AdrSummary>,
    pub clashes: Vec<StoredClash>,
    /// Hand edits that could not be recorded.
    pub unrecorded: Vec<Error>,
    /// What strangers have written on linked issues.
    pub held: Vec<HeldText>,
    /// The tickets that wait for a merge on the forge, apart from those under `reviews`.
    pub pull_requests: Vec<OfferedTicket>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ShownRequest {
    pub id: String,
    pub act: Act,
    /// An id, or a file's path.
    pub about: String,
    /// Of the ticket or ADR.
    pub title: Option<String>,
    /// Such as "cancel TICKET-007".
    pub asks_to: String,
    pub by: String,
    pub at: Time,
    pub reason: Option<String>,
    /// For the policy or a prompt, in unified format.
    pub diff: Option<String>,
}

impl Operation for ListWaiting {
    const NAME: &str = "waiting";
    const ACCESS: Access = Access::Read;
    type Output = Waiting;

    fn run(self, caller: &Caller) -> Result<Waiting> {
        caller.workspace.session(|session| {
            if session.tip.is_none() {
                return Ok(Waiting::default());
            }
            session.survey(Scope::Open)?;
            Waiting::of(session)
        })
    }
}

fn offered(session: &Session) -> Result<Vec<OfferedTicket>> {
    let mut offered = Vec::new();
    for summary in session.at_stages(&[Stage::Landable])? {
        let ticket = session.catalog.get(summary.id)?.into_ticket()?;
        offered.extend(ticket.open_pull_request().map(|pull| OfferedTicket {
            id: summary.id,
            title: summary.title,
            url: Some(pull.url.clone()),
            flags: summary.flags,
        }));
    }
    Ok(offered)
}

impl Waiting {
    pub(super) fn of(session: &Session) -> Result<Self> {
        if let Err(unsound) = session.ensure_sound() {
            session.warn(unsound);
        }
        let mut requests = Vec::new();
        for request in session.requests()? {
            requests.push(ShownRequest::of(session, &request)?);
        }
        let first_causes = session.held.values().filter_map(|causes| causes.first());
        Ok(Self {
            reviews: session.at_stages(&[Stage::Review])?,
            requests,
            held: session.held_texts()?,
            pull_requests: offered(session)?,
            proposed_adrs: session.proposed_adrs()?,
            clashes: StoredClash::all(session.catalog.snapshot)?,
            unrecorded: first_causes.cloned().map(in_folder).collect(),
        })
    }

    pub fn count(&self) -> usize {
        self.reviews.len()
            + self.requests.len()
            + self.proposed_adrs.len()
            + self.clashes.len()
            + self.unrecorded.len()
            + self.held.len()
            + self.pull_requests.len()
    }
}

impl ShownRequest {
    pub(crate) fn of(session: &Session, request: &Request) -> Result<Self> {
        let decision = &request.decision;
        let mut shown = Self {
            id: request.id(),
            act: decision.act,
            about: decision.about.clone(),
            title: None,
            asks_to: decision.in_words(),
            by: request.by.clone(),
            at: request.at,
            reason: request.reason.clone(),
            diff: None,
        };
        match decision.key() {
            Key::Entity(id) => {
                let entity = session.catalog.find(id)?;
                shown.title = entity.as_ref().map(|entity| entity.title().to_owned());
                if let Some(old) = entity
                    .as_ref()
                    .and_then(Entity::adr)
                    .and_then(|adr| adr.supersedes.as_ref())
                    && decision.act == Act::Accept
                {
                    shown.asks_to += &format!(", which supersedes {old}");
                }
            }
            Key::File(path) => {
                let now = session.catalog.snapshot.read(&path)?.unwrap_or_default();
                let now = String::from_utf8_lossy(&now);
                let lines = similar::TextDiff::from_lines(
                    now.as_ref(),
                    request.text.as_deref().unwrap_or_default(),
                );
                let name = layout::in_folder(&path);
                shown.diff = Some(lines.unified_diff().header(&name, &name).to_string());
            }
        }
        Ok(shown)
    }
}
