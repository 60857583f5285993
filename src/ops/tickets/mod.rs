//! The operations that write tickets.

mod block;
mod boxes;
mod cancel;
mod check;
mod create;
mod done;
mod link;
mod log;
mod move_to;
pub(super) mod moving;
mod release;
mod start;
mod triage;
mod uncheck;
mod unlink;
mod update;
mod waive;

pub use block::Block;
pub use boxes::Marked;
pub use cancel::Cancel;
pub use check::Check;
pub use create::Create;
pub use done::Done;
pub use link::Link;
pub use log::Log;
pub use move_to::{Move, ensure_reachable};
pub use moving::Moved;
pub use release::Release;
pub use start::Start;
pub use triage::{Triage, Triaged};
pub use uncheck::Uncheck;
pub use unlink::Unlink;
pub use update::{Replace, Update};
pub use waive::Waive;
