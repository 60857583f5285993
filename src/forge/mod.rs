//! The bridge to a forge: issues that stay in step with tickets, and pull requests.

mod accepting;
mod address;
mod api;
mod client;
mod dialect;
mod facts;
mod gitea;
mod github;
mod incoming;
mod linking;
mod merging;
mod offering;
mod outgoing;
mod pulls;
mod report;
mod rounds;
mod text;
mod token;
mod wire;

pub use self::accepting::accept;
pub use self::api::Forge;
pub use self::dialect::ForgeKind;
pub use self::linking::{ForgeStatus, add, publish, status};
pub use self::offering::offer;
pub use self::pulls::follow;
pub use self::report::{ForgeReport, Happened};
pub use self::rounds::{Syncing, sync};
pub use self::token::TOKEN_VARIABLE;
