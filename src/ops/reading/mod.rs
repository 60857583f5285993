//! The operations that find work and read about it.

mod actions;
mod context;
mod describe;
mod exec;
mod find_related;
mod history;
mod list;
mod next;
mod search;
mod why;

pub use actions::{Action, ActionKind, ListActions};
pub use context::GatherContext;
pub use describe::{Describe, Described, Description, TicketReport};
pub use exec::{Briefing, Exec};
pub use find_related::FindRelated;
pub use history::History;
pub use list::{List, Order};
pub use next::{Explanation, Next, Picked, claim_if_ready};
pub use search::{Hit, Search, ids_matching};
pub use why::{Origins, Why};
