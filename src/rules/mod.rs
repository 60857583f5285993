//! The rules. Every route to the branch is judged here, with no clock and no I/O of its own.

mod adr;
pub mod advice;
pub mod authorship;
pub mod bookkeeping;
mod change;
pub mod claim;
mod criteria;
pub mod decisions;
mod delivery;
mod dependencies;
mod differences;
pub mod drops;
mod judge;
pub mod likeness;
pub mod merge;
pub mod readiness;
pub mod signatures;
#[cfg(test)]
mod tests;
mod ticket;
mod version;

pub use adr::same_decision;
pub use change::{Change, Intent, World};
pub use criteria::{dropped, incomplete, may_yet_be_proven, stale_evidence};
pub use dependencies::with_cycle;
pub use differences::{lost_entries, unmatched};
pub use judge::{deleted, judge, judge_merge, judge_new};
pub use version::Version;
