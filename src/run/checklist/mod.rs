//! Running checklists. An open box is an instruction, and only the engine ticks one.

mod claim;
mod cycle;
mod discuss;
mod dispatch;
mod done_tasks;
mod job;
mod language;
mod listing;
mod nested;
mod own_commands;
mod prompt;
mod reverify;
mod rounds;
mod runner;
mod snapshot;
mod source;
mod target;
mod task_list;
mod task_runner;
mod ticket;
mod ticks;
mod undo;

pub use self::discuss::Discuss;
pub use self::job::{ChecklistJob, Options};
pub use self::listing::{ListedTask, list_tasks, preview};
pub use self::own_commands::OwnCommands;
pub use self::reverify::Reverify;
pub use self::snapshot::Snapshot;
pub use self::source::Checklist;
pub use self::target::Target;
pub use self::undo::Undo;
