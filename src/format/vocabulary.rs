//! The closed sets of words: statuses, types and priorities.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::error::{Code, Error};

macro_rules! vocabulary {
    ($(#[$doc:meta])* $name:ident, $label:literal, { $($(#[$mark:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
        pub enum $name {
            $($(#[$mark])* #[serde(rename = $word)] #[allow(missing_docs)] $variant),+
        }

        impl $name {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),+];

            pub(crate) const WORDS: &[&str] = &[$($word),+];

            /// The word in files and in JSON.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(typed: &str) -> Result<Self, Error> {
                let found = Self::ALL.iter().find(|value| letters(value.as_str()).eq(letters(typed)));
                found.copied().ok_or_else(|| {
                    let hint = format!("Use one of: {}.", Self::WORDS.join(", "));
                    Error::new(Code::InvalidOption, format!("'{typed}' is not a valid {}", $label), hint)
                })
            }
        }

        /// JSON takes the same spellings as a command does.
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl From<$name> for serde_json::Value {
            fn from(word: $name) -> Self {
                word.as_str().into()
            }
        }
    };
}

/// `In Progress`, `in_progress` and `in-progress` are one word.
fn letters(word: &str) -> impl Iterator<Item = u8> {
    word.bytes()
        .filter(|byte| !b" -_".contains(byte))
        .map(|byte| byte.to_ascii_lowercase())
}

vocabulary!(
    /// Where a ticket stands. It is also the name of its folder.
    Status, "TicketStatus",
    { Backlog = "backlog", Todo = "todo", InProgress = "in-progress", Blocked = "blocked", Done = "done" }
);
vocabulary!(
    /// Most urgent first.
    Priority, "Priority", { Critical = "critical", High = "high", Medium = "medium", Low = "low" }
);
vocabulary!(
    /// The kind of work in a ticket.
    TicketType, "TicketType", { Feature = "feature", Bug = "bug", Chore = "chore", Spike = "spike", Infra = "infra" }
);
vocabulary!(
    /// The kind of work in an epic.
    EpicType, "EpicType",
    { Initiative = "initiative", Feature = "feature", Spike = "spike", Migration = "migration", Platform = "platform" }
);
vocabulary!(
    /// Computed from an epic's tickets.
    EpicStatus, "EpicStatus", { Planned = "planned", Active = "active", Done = "done" }
);
vocabulary!(
    /// Where a decision stands. Every status but `Proposed` is frozen.
    AdrStatus, "ADRStatus",
    { Proposed = "proposed", Accepted = "accepted", Deprecated = "deprecated", Superseded = "superseded" }
);
vocabulary!(
    /// Why a ticket is done although its criteria may be open.
    Resolution, "Resolution", { Cancelled = "cancelled", Imported = "imported" }
);

vocabulary!(
    /// How far a submitted ticket has come.
    Stage, "Stage", { Review = "review", Landable = "landable", Returned = "returned" }
);
vocabulary!(
    /// Why a person should look at a ticket's work.
    FlagKind, "FlagKind",
    { CriteriaChanged = "criteria-changed", SelfAttested = "self-attested",
      Protected = "protected", TestsChanged = "tests-changed", Vacuous = "vacuous", Flaky = "flaky" }
);
vocabulary!(
    /// How work is put on the target.
    #[derive(Default)]
    LandingMethod, "method", { #[default] Merge = "merge", Squash = "squash", Rebase = "rebase" }
);
vocabulary!(
    /// Whether the target is this repository's branch or the remote's, and whether the forge merges.
    #[derive(Default)]
    LandingRoute, "way of landing", { #[default] Local = "local", Push = "push", PullRequest = "pull-request" }
);
vocabulary!(
    /// Which tickets a person reviews.
    #[derive(Default)]
    ReviewWhen, "choice of review", { #[default] Flagged = "flagged", Always = "always" }
);

impl AdrStatus {
    /// Whether the decision is no longer in force.
    pub(crate) fn is_retired(self) -> bool {
        matches!(self, Self::Deprecated | Self::Superseded)
    }

    /// Whether an ADR can come to this status from `earlier`. It never goes back.
    pub(crate) fn follows(self, earlier: Self) -> bool {
        match self {
            Self::Proposed => false,
            Self::Accepted => earlier == Self::Proposed,
            Self::Deprecated => !earlier.is_retired(),
            Self::Superseded => earlier != Self::Superseded,
        }
    }
}

impl Status {
    /// The status as people see it, where a cancelled ticket does not pass for done.
    pub(crate) fn standing(self, resolution: Option<Resolution>) -> &'static str {
        if resolution == Some(Resolution::Cancelled) {
            Resolution::Cancelled.as_str()
        } else {
            self.as_str()
        }
    }

    /// Whether someone has the ticket in hand, so that it can carry a claim.
    pub(crate) fn is_active(self) -> bool {
        matches!(self, Self::InProgress | Self::Blocked)
    }
}
