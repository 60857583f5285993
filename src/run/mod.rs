//! The kinds of run. Each is a function on the engine; `job` starts them and takes them up.

mod checklist;
pub mod control;
pub mod engine;
mod failure;
mod job;
pub mod landing;
mod model;
mod once;
pub mod people;
mod planning;
mod program;
mod prompts;
mod prover;
mod queue;
pub mod watching;
pub mod workers;
pub mod workflow;
mod worktrees;

pub use self::checklist::{
    Checklist, ChecklistJob, Discuss, ListedTask, Options, Reverify, Sort, Target, Undo,
    list_tasks, preview,
};
pub use self::job::{Job, take_up};
pub use self::model::Agent;
pub use self::planning::Plan;
pub use self::program::Finished;
pub use self::prompts::{Phase, template};
pub use self::prover::Proof;
pub use self::queue::{Jobs, Limits, LiveJob, Queue, QueueReport};
