//! The objects that `--json` prints, where no type of the workspace is the answer as it is.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::agents::Change;
use crate::format::markdown::Checkbox;
use crate::format::{Adr, AdrStatus, Claim, Entity, Epic, Id, Resolution, Status, Ticket};
use crate::hooks::Hooks;
use crate::import::Report;
use crate::run::engine::trust::Trusted;
use crate::run::people::{RunReport, RunSummary};
use crate::run::workers::health::WorkerStatus;
use crate::run::{Finished, ListedTask, TicketOutcome};
use crate::workspace::index::{AdrSummary, EpicSummary, Related, TicketSummary};
use crate::workspace::sync::StoredClash;
use crate::workspace::{Action, Began, Digest, EpicReport, Event, Explanation, Finding, Hit, Unrecorded};

#[derive(Serialize, JsonSchema)]
pub struct Next {
    pub ticket: TicketSummary,
    pub claimed: bool,
    /// For a claim made with sync: whether the remote took it.
    pub confirmed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Explanation>,
}

/// Summaries, or with `--full` all that `describe` reads from each file.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum Rows<T> {
    Summaries(Vec<T>),
    Full(Vec<Entity>),
}

#[derive(Serialize, JsonSchema)]
pub struct Tickets {
    pub count: usize,
    pub total: usize,
    pub tickets: Rows<TicketSummary>,
}

#[derive(Serialize, JsonSchema)]
pub struct Epics {
    pub count: usize,
    pub epics: Rows<EpicReport<EpicSummary>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Adrs {
    pub count: usize,
    pub adrs: Rows<AdrSummary>,
}

#[derive(Serialize, JsonSchema)]
pub struct Actions<'a> {
    pub ticket_id: Id,
    pub state: Status,
    pub available: &'a [Action],
}

#[derive(Serialize, JsonSchema)]
pub struct Hits<'a> {
    pub count: usize,
    pub total: usize,
    pub results: &'a [Hit],
}

#[derive(Serialize, JsonSchema)]
pub struct Relatives<'a> {
    pub count: usize,
    pub results: &'a [Related],
}

#[derive(Serialize, JsonSchema)]
pub struct Events<'a> {
    pub count: usize,
    pub total: usize,
    pub events: &'a [Event],
}

#[derive(Serialize, JsonSchema)]
pub struct Logged {
    pub ticket_id: Id,
    pub message: &'static str,
    pub entry_count: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct NewTicket<'a> {
    pub id: Id,
    pub title: &'a str,
    pub status: Status,
    pub path: String,
}

#[derive(Serialize, JsonSchema)]
pub struct NewEpic<'a> {
    pub id: Id,
    pub title: &'a str,
}

#[derive(Serialize, JsonSchema)]
pub struct NewAdr<'a> {
    pub id: Id,
    pub title: &'a str,
    pub status: AdrStatus,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Created<'a> {
    Ticket(NewTicket<'a>),
    Epic(NewEpic<'a>),
    Adr(NewAdr<'a>),
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Keyed<'a> {
    Ticket(&'a Ticket),
    Epic(&'a Epic),
    Adr(&'a Adr),
}

#[derive(Serialize, JsonSchema)]
pub struct Updated<'a> {
    #[serde(flatten)]
    pub entity: Keyed<'a>,
    pub changed: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Marked<'a> {
    pub ticket_id: Id,
    pub acceptance_criteria: &'a [Checkbox],
    pub tasks: &'a [Checkbox],
    /// The criteria that are neither ticked nor waived.
    pub unchecked: Vec<&'a str>,
}

#[derive(Serialize, JsonSchema)]
pub struct Moved<'a> {
    pub ticket_id: Id,
    pub previous_state: Status,
    pub new_state: Status,
    pub reason: Option<&'a str>,
    pub resolution: Option<Resolution>,
    pub claim: Option<&'a Claim>,
    /// For a claim made with sync: whether the remote took it.
    pub confirmed: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Linked {
    pub source: Id,
    pub target: Id,
}

#[derive(Serialize, JsonSchema)]
pub struct Unlinked<'a> {
    pub source: Id,
    pub target: &'a str,
    pub changed: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Accepted {
    /// As in runnrr 0.1.0, `accepted` and not `ok`.
    pub status: AdrStatus,
    pub adr_id: Id,
}

#[derive(Serialize, JsonSchema)]
pub struct Decided<'a> {
    pub adr_id: Id,
    pub adr: &'a Adr,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub successor: Option<&'a Adr>,
}

#[derive(Serialize, JsonSchema)]
pub struct Edited<'a> {
    pub id: &'a str,
    pub changed: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Edits<'a> {
    pub count: usize,
    pub edits: &'a [Unrecorded],
}

#[derive(Serialize, JsonSchema)]
pub struct Saved<'a> {
    pub recorded: &'a [String],
}

#[derive(Serialize, JsonSchema)]
pub struct Restored<'a> {
    pub id: &'a str,
    /// Where the replaced versions are kept.
    pub kept: &'a [String],
}

#[derive(Serialize, JsonSchema)]
pub struct Removed<'a> {
    pub path: &'a str,
}

#[derive(Serialize, JsonSchema)]
pub struct Undone<'a> {
    pub undone: &'a Event,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Clashes<'a> {
    Listed { count: usize, clashes: &'a [StoredClash] },
    Settled { resolved: &'a [StoredClash] },
}

#[derive(Serialize, JsonSchema)]
pub struct Imported<'a> {
    #[serde(flatten)]
    pub report: &'a Report,
    pub dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Exported<'a> {
    Csv { csv: String },
    Records { count: usize, records: Vec<Value> },
    Written { count: usize, path: &'a str },
}

#[derive(Serialize, JsonSchema)]
pub struct Initialized<'a> {
    pub path: &'static str,
    pub initialized: bool,
    pub branch: &'a str,
    pub hooks: Option<&'a Hooks>,
    #[serde(flatten)]
    pub began: &'a Began,
}

#[derive(Serialize, JsonSchema)]
pub struct Checks<'a> {
    pub checks: &'a [Finding],
}

#[derive(Serialize, JsonSchema)]
pub struct Message {
    pub message: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct Configured<'a> {
    pub changes: &'a [Change],
    pub dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Document<'a> {
    Printed { text: &'a str },
    Installed { files: &'a [PathBuf] },
}

#[derive(Serialize, JsonSchema)]
pub struct Schema<'a> {
    pub schema: &'a Value,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Ran {
    Finished(Finished),
    Preview { would_run: Vec<ListedTask> },
    Queue { tickets: Vec<TicketOutcome> },
}

#[derive(Serialize, JsonSchema)]
pub struct Tasks<'a> {
    pub count: usize,
    pub total: usize,
    pub tasks: &'a [ListedTask],
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Runs<'a> {
    All { count: usize, total: usize, runs: &'a [RunSummary] },
    One { run: &'a RunReport },
}

#[derive(Serialize, JsonSchema)]
pub struct Inbox<'a> {
    pub count: usize,
    pub runs: &'a [RunSummary],
}

#[derive(Serialize, JsonSchema)]
pub struct Trust<'a> {
    pub trusted: &'a [Trusted],
}

#[derive(Serialize, JsonSchema)]
pub struct Workers<'a> {
    pub workers: &'a [WorkerStatus],
}

#[derive(Serialize, JsonSchema)]
pub struct Served<'a> {
    pub runs: &'a [Finished],
}

#[derive(Serialize, JsonSchema)]
pub struct Validated<'a> {
    pub title: &'a str,
    pub sections: &'a [String],
}

#[derive(Serialize, JsonSchema)]
pub struct EnabledDocuments<'a> {
    pub enabled: &'a [crate::run::workflow::Enabled],
}

impl<'a> From<&'a Entity> for Keyed<'a> {
    fn from(entity: &'a Entity) -> Self {
        match entity {
            Entity::Ticket(ticket) => Self::Ticket(ticket),
            Entity::Epic(epic) => Self::Epic(epic),
            Entity::Adr(adr) => Self::Adr(adr),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Digested {
    #[serde(flatten)]
    pub digest: Digest,
    /// The runs that wait for a person.
    pub waiting: Vec<RunSummary>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Page {
    /// Printed as soon as it listens.
    Served {
        url: String,
    },
    Exported {
        path: PathBuf,
        count: usize,
    },
}
