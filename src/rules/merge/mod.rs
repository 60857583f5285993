//! Three-way merges of workspace files, by field. Pure.
//!
//! "Theirs" is the side already on the branch or the remote. Where both sides changed one thing,
//! theirs stands and ours is reported as a clash, so that no conflict marker is ever written.

mod body;
mod entity;
mod front;
mod lines;
mod log;
mod outcome;
mod pick;
#[cfg(test)]
mod tests;
mod units;

pub use body::with_box;
pub use entity::{entity, entity_or_fallback};
pub use lines::lines;
pub use outcome::{Clash, Field, Merged, Twins};
