//! The one error type. Refusals, rule violations and warnings all carry a cause and a next step.

mod cause;
mod hint;
mod landing_hint;
mod run_hint;
mod shortcuts;
mod storage_hint;
mod ticket_hint;
mod workspace_hint;

pub(crate) use cause::AtPath;
pub use cause::{Code, Error, Result};
pub(crate) use hint::Hint;
pub(crate) use landing_hint::LandingHint;
pub(crate) use run_hint::RunHint;
pub(crate) use storage_hint::StorageHint;
pub(crate) use ticket_hint::TicketHint;
pub(crate) use workspace_hint::WorkspaceHint;
