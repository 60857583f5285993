//! Running an `.xmd` document: by hand, for its goal, or when one of its triggers is due.

mod agent;
mod approval;
mod events;
mod execution;
mod interpreter;
mod job;
mod source;
mod steps;
mod triggers;
mod watch;

pub use self::job::{Mode, Workflow};
pub use self::source::Source;
pub use self::triggers::{Enabled, catch_up, disable, enable, enabled, trust_steps};
pub use self::watch::Watch;
