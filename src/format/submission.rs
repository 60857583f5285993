//! A ticket's way from `done` to the target: its submission, its approval, and its return or
//! landing.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::markdown::{Checkbox, Document};
use super::{FlagKind, Stage, Status, Time};

/// A reason for a person to look.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Flag {
    pub kind: FlagKind,
    pub detail: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Submission {
    pub branch: String,
    /// What is to land, whatever comes later on the branch.
    pub commit: String,
    /// Where it left the target.
    pub base: String,
    /// A digest of its change, which a clean rebase leaves as it is.
    pub patch: String,
    /// A digest of the criteria.
    pub criteria: String,
    pub by: String,
    pub at: Time,
    /// As they were found last. They are for showing: landing finds them again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Flag>,
    /// Whether a person is to review it even without a flag.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub wants_review: bool,
    /// Whether a verifier agreed that the work is done.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub verified: bool,
    /// Whether the reviewing worker passed it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub worker_agreed: bool,
    /// Why it may be finished although criteria were dropped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// A person's yes to one change and one set of criteria.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    pub by: String,
    pub at: Time,
    pub patch: String,
    pub criteria: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ReturnCause {
    Conflict,
    Failure,
    /// A person asked for changes.
    Review,
    WorkerReview,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Returned {
    pub cause: ReturnCause,
    pub by: String,
    /// The files that conflict, the failing output, or the reviewer's words.
    pub why: String,
    /// What a person asked for, if it has been returned again since without being submitted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked: Option<String>,
    pub branch: String,
    pub commit: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Landed {
    pub into: String,
    /// The commit of the target that brought the work, or the first that was found to hold it.
    pub commit: String,
    /// The branch and the commit that it came from.
    pub branch: String,
    pub from: String,
}

impl Landed {
    /// `None` if the work has no code, or was done on the target itself.
    pub fn brought_by(&self) -> Option<String> {
        (self.commit != self.from).then(|| self.commit.clone())
    }
}

/// All of that, as a ticket's file has it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Delivery {
    pub stage: Option<Stage>,
    pub flags: Vec<Flag>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub submission: Option<Submission>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub returned: Option<Returned>,
    /// How often it has been returned without a person's asking, since it was last blocked for that.
    #[serde(skip)]
    pub returns: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub landed: Option<Landed>,
}

/// A key that holds something else is a user's own, from before it had a meaning.
pub(super) fn record<T: DeserializeOwned>(doc: &Document, key: &str) -> Option<T> {
    T::deserialize(doc.front().get(key)?).ok()
}

/// A short name for some bytes, which nobody can make other bytes have.
pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_be_bytes());
        hasher.update(part);
    }
    hasher.finalize()[..16]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// What the criteria ask for. Ticks and evidence are no part of it.
pub fn criteria_digest(criteria: &[Checkbox]) -> String {
    digest(
        criteria
            .iter()
            .flat_map(|it| [it.text.as_str(), it.waived.as_deref().unwrap_or_default()]),
    )
}

impl Delivery {
    pub(super) fn read(doc: &Document, status: Status, criteria: &[Checkbox]) -> Self {
        if status == Status::Done {
            return Self {
                approval: record(doc, "approval"),
                landed: record(doc, "landed"),
                ..Self::default()
            };
        }
        let mut delivery = Self {
            approval: record(doc, "approval"),
            returned: record(doc, "returned"),
            returns: record(doc, "returned_times").unwrap_or(0),
            ..Self::default()
        };
        if status == Status::InProgress {
            delivery.submission = record(doc, "submission");
        }

        if let Some(submission) = &delivery.submission {
            let asked = criteria_digest(criteria);
            let needs_nobody = submission.flags.is_empty()
                && !submission.wants_review
                && submission.criteria == asked;
            let is_landable = needs_nobody || delivery.is_approved(&submission.patch, &asked);
            delivery.stage = Some(if is_landable {
                Stage::Landable
            } else {
                Stage::Review
            });
            delivery.flags = submission.flags.clone();
        } else if delivery.returned.is_some() {
            delivery.stage = Some(Stage::Returned);
        }
        delivery
    }

    /// The keys of a document that say what no longer holds of a ticket with this status.
    pub fn outdated_keys(doc: &Document, status: Status) -> Vec<&'static str> {
        let is_done = status == Status::Done;
        let mut keys = Vec::new();
        if status != Status::InProgress && record::<Submission>(doc, "submission").is_some() {
            keys.push("submission");
        }
        if !is_done && record::<Landed>(doc, "landed").is_some() {
            keys.push("landed");
        }
        let was_returned = record::<Returned>(doc, "returned").is_some();
        if is_done && was_returned {
            keys.push("returned");
        }
        if is_done && record::<usize>(doc, "returned_times").is_some() {
            keys.push("returned_times");
        }
        keys
    }

    /// The commit of the code that was submitted, and is waiting, was returned or has landed.
    pub fn commit(&self) -> Option<&str> {
        let submitted = self.submission.as_ref().map(|it| it.commit.as_str());
        let returned = self.returned.as_ref().map(|it| it.commit.as_str());
        let landed = self.landed.as_ref().map(|it| it.from.as_str());
        submitted.or(returned).or(landed)
    }

    pub fn is_approved(&self, patch: &str, criteria: &str) -> bool {
        self.approval
            .as_ref()
            .is_some_and(|approval| approval.patch == patch && approval.criteria == criteria)
    }
}
