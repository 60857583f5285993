//! What watches over runs that nobody attends.

use super::outcome::{Outcome, Trouble};
use crate::error::Result;
use crate::format::Usage;

/// It hears only of what happens now, and of nothing that is answered from a checkpoint.
pub trait Supervisor: Send + Sync {
    fn enter_phase(&self, phase: &str);
    fn add_usage(&self, usage: &Usage);
    /// How a worker's call ended, unless that worker was out of reach.
    fn note_call(&self, worker: &str, outcome: &Outcome);
    /// Refuses once no more may be spent.
    fn ensure_within_limits(&self) -> Result<()>;
    /// Whether a run with no other worker waits for the end of such a cooldown.
    fn waits_out(&self, trouble: Trouble) -> bool;
}
