//! Ending all the processes that a step has started, whatever group or session they went to.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use super::signals::POLL;
use super::trust::digest;
use crate::platform;

/// Every process of a step inherits this. It lists the tags of that step and of those above it.
pub(super) const VARIABLE: &str = "RUNNRR_STEPS";
/// How long a process has to tidy up once it is asked to end.
const GRACE: Duration = Duration::from_secs(2);

/// Names a step, or all the steps of a run.
pub(super) struct Tag(String);

impl Tag {
    pub fn of_run(folder: &Path) -> Self {
        Self(format!("{:.16}.", digest(&folder.to_string_lossy())))
    }

    pub fn of_step(folder: &Path, number: usize) -> Self {
        Self(format!("{}{number};", Self::of_run(folder).0))
    }

    /// The variable's value for a step's process.
    pub fn with_inherited(&self) -> String {
        std::env::var(VARIABLE).unwrap_or_default() + &self.0
    }

    /// Those that bear the tag or are `known`, and their descendants.
    fn processes(&self, known: &BTreeSet<u32>) -> BTreeSet<u32> {
        let all = platform::processes(VARIABLE);
        let mut found = BTreeSet::new();
        loop {
            let count = found.len();
            for process in &all {
                let is_ours = process.value.contains(&self.0) || known.contains(&process.id);
                if is_ours || found.contains(&process.parent) {
                    found.insert(process.id);
                }
            }
            if found.len() == count {
                found.remove(&std::process::id());
                return found;
            }
        }
    }

    /// Asks them to end, and then forces them. `leader` is the step's own process, while it lives.
    pub fn end_processes(&self, leader: Option<u32>) {
        let mut living = self.processes(&BTreeSet::from_iter(leader));
        for by_force in [false, true] {
            if let Some(leader) = leader {
                platform::end_group(leader, by_force);
            }
            let began = Instant::now();
            let mut signalled = BTreeSet::new();
            while !living.is_empty() && began.elapsed() < GRACE {
                for id in living.iter().filter(|id| signalled.insert(**id)) {
                    platform::end_process(*id, by_force);
                }
                std::thread::sleep(POLL);
                living = self.processes(&living);
            }
        }
    }
}
