//! A decision that, under a policy, is a person's to make.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Id, Key};
use crate::error::Error;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Act {
    Approve,
    Cancel,
    /// Reopening a cancelled ticket.
    Revive,
    /// Despite a blocker.
    Start,
    /// Removing a blocker that is not done.
    Unblock,
    /// Without a landing.
    Finish,
    Accept,
    Supersede,
    Deprecate,
    /// Making an ADR proposed again.
    Thaw,
    ChangePolicy,
    ChangePrompt,
    /// Removing, rewording or waiving a criterion. Anyone may, and only a person's raises no flag.
    Excuse,
    /// Ticking a criterion in prose. The same holds.
    Attest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub act: Act,
    /// An id, or a file's path.
    pub about: String,
    /// What sets it apart from the same act at another time: a digest, or the other id.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub change: String,
}

impl Decision {
    const DETAIL: &str = "decision";

    pub fn new(act: Act, about: impl ToString, change: impl ToString) -> Self {
        Self {
            act,
            about: about.to_string(),
            change: change.to_string(),
        }
    }

    pub fn key(&self) -> Key {
        match Id::parse(&self.about) {
            Some(id) => Key::Entity(id),
            None => Key::File(self.about.clone()),
        }
    }

    /// It follows "to", as in "to cancel TICKET-007".
    pub fn in_words(&self) -> String {
        let Self { about, change, .. } = self;
        match self.act {
            Act::Approve => format!("approve the work on {about}"),
            Act::Cancel => format!("cancel {about}"),
            Act::Revive => format!("reopen the cancelled {about}"),
            Act::Start => format!("start {about} despite a blocker"),
            Act::Unblock => format!("let {about} stop waiting for {change}"),
            Act::Finish => format!("finish {about} without a landing"),
            Act::Accept => format!("accept {about}"),
            Act::Supersede => format!("supersede {about} with {change}"),
            Act::Deprecate => format!("deprecate {about}"),
            Act::Thaw => format!("make {about} proposed again"),
            Act::ChangePolicy => "change the policy".to_owned(),
            Act::ChangePrompt => format!("change {about}"),
            Act::Excuse => format!("excuse {about} from a criterion"),
            Act::Attest => format!("attest a criterion of {about}"),
        }
    }

    pub fn attached_to(&self, error: Error) -> Error {
        error.with(Self::DETAIL, self)
    }

    pub fn attached_in(error: &Error) -> Option<Self> {
        Self::deserialize(error.details.get(Self::DETAIL)?).ok()
    }
}
