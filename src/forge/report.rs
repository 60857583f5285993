//! What a sync with the forge has done.

use schemars::JsonSchema;
use serde::Serialize;

use crate::format::Id;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Happened {
    /// An issue became a ticket.
    Imported,
    /// The ticket took changes from its issue.
    Received,
    /// A stranger's words wait for a person.
    Held,
    Clashed,
    /// The issue was deleted, or moved elsewhere.
    Gone,
    /// A ticket became an issue.
    Published,
    /// The issue took changes from its ticket.
    Sent,
    /// Its pull request was merged.
    Finished,
    Returned,
    /// It is cancelled, so its pull request was closed.
    Withdrawn,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ForgeChange {
    // A later release may add kinds.
    #[schemars(with = "String")]
    pub what: Happened,
    pub ticket: Id,
    /// Of the issue or the pull request. A dry run has none for one that it would publish.
    pub number: Option<u64>,
    pub title: String,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct ForgeReport {
    pub url: String,
    pub changes: Vec<ForgeChange>,
    /// How many were made of the forge.
    pub requests: usize,
    pub dry_run: bool,
}

impl ForgeChange {
    pub(super) fn new(
        what: Happened,
        ticket: Id,
        number: impl Into<Option<u64>>,
        title: &str,
    ) -> Self {
        Self {
            what,
            ticket,
            number: number.into(),
            title: title.to_owned(),
        }
    }
}
