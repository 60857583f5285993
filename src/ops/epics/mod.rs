//! The operations on epics.

mod create;
mod list;
mod update;

pub use create::CreateEpic;
pub use list::ListEpics;
pub use update::UpdateEpic;
