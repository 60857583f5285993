//! What a ticket's file says of its issue and its pull request on the forge.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// With no `issue`, it is yet to be published.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ForgeLink {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub issue: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Whether it came with the words of someone who has no write access.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_stranger: bool,
    /// Whether its log goes out as comments.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shares_log: bool,
    /// Whether someone has asked for it to be published.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub publish: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PullRequest {
    pub number: u64,
    pub url: String,
    /// The submitted commit that it was last given.
    pub commit: String,
    /// The id of the last review for which the ticket was returned.
    #[serde(default)]
    pub last_review: u64,
    /// Whether it is no longer followed. It still tells which commit on the remote's branch is ours.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_ended: bool,
}

impl ForgeLink {
    pub const KEY: &str = "forge";
}

impl PullRequest {
    pub const KEY: &str = "pull_request";
}
