//! What a workspace holds: tickets, epics, ADRs and settings, and where each is kept. Pure.

/// Conversions for a type that JSON and YAML hold as its `Display` text.
macro_rules! stored_as_text {
    ($($name:ident),+) => {$(
        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }

        impl From<$name> for serde_json::Value {
            fn from(value: $name) -> Self {
                value.to_string().into()
            }
        }

        impl TryFrom<String> for $name {
            type Error = crate::error::Error;

            fn try_from(text: String) -> Result<Self, Self::Error> {
                text.parse()
            }
        }
    )+};
}

mod adr;
mod decision;
mod entity;
mod epic;
mod field;
pub mod field_table;
mod field_values;
mod fields;
mod forge_link;
mod forge_record;
mod id;
pub mod layout;
pub mod markdown;
mod policy;
mod request;
mod required;
mod sections;
mod settings;
pub mod signature;
mod submission;
mod ticket;
mod time;
mod usage;
mod vocabulary;
pub mod xmd;

pub use adr::{Adr, globs};
pub use decision::{Act, Decision};
pub use entity::Entity;
pub use epic::{Epic, Progress};
pub use field::{Field, Filtering, Merging, ValueType};
pub use field_values::{Assignments, Condition, Extra, ExtraFilters};
pub use fields::{Fields, canonical, tag, tags};
pub use forge_link::{ForgeLink, PullRequest};
pub use forge_record::{Bridge, Facts, Held, HeldComment, IssueRecord, Turn};
pub use id::{Id, Kind, ShortId};
pub use layout::Key;
pub use policy::{LandingPolicy, Policy, is_branch_name};
pub use request::Request;
pub use required::{optional_reason, required};
pub use sections::{OtherSection, body_of};
pub use settings::Settings;
pub use submission::{
    Approval, Delivery, Flag, Landed, ReturnCause, Returned, Submission, criteria_digest, digest,
};
pub use ticket::{Claim, DropNote, Ticket};
pub use time::{Span, Time};
pub use usage::{RunUsage, Usage, dollars};
pub use vocabulary::{
    AdrStatus, EpicStatus, EpicType, FlagKind, LandingMethod, LandingRoute, Priority, Resolution,
    ReviewWhen, Stage, Status, TicketType,
};

/// The names of the `##` sections that have a meaning.
pub mod section {
    pub const GOAL: &str = "Goal";
    pub const TASKS: &str = "Tasks";
    pub use super::markdown::criteria_heading::CRITERIA;
    pub const LOG: &str = "Log";
    pub const NOTES: &str = "Notes";
    pub const METRICS: &str = "Success Metrics";
    pub const CONTEXT: &str = "Context";
    pub const DECISION: &str = "Decision";
    pub const CONSEQUENCES: &str = "Consequences";
    pub const ALTERNATIVES: &str = "Alternatives";
    pub const ERRATA: &str = "Errata";
}
