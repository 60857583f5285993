//! `run --queue`: a run for each ready ticket, several at once, until none is left.

pub mod branch;
mod catch_up;
pub mod conflict;
mod intake;
mod jobs;
mod limits;
mod notify;
mod overlap;
mod plan;
mod report;
pub mod returning;
mod scheduler;
mod streaks;
mod tidying;

pub use self::jobs::{Jobs, LiveJob};
pub use self::limits::Limits;
pub use self::plan::Queue;
pub use self::report::QueueReport;
