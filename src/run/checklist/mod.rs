//! Running checklists. An open box is an instruction, and only the engine ticks one.

mod beliefs;
mod claim;
mod cycle;
mod discuss;
mod done_tasks;
mod flow;
mod job;
mod language;
mod looking;
mod nested;
mod own;
mod reverify;
mod rounds;
mod sheet;
mod target;
mod ticket;
mod turn;
mod undo;
mod walk;

pub use self::discuss::Discuss;
pub use self::job::{Checklist, Options};
pub use self::looking::{Listed, listed, preview};
pub use self::own::Own;
pub use self::reverify::Reverify;
pub use self::sheet::{Page, Sheet};
pub use self::target::Target;
pub use self::undo::Undo;
