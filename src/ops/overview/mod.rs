//! The operations that show the whole workspace.

mod board;
mod graph;
mod release_notes;
mod status;
mod waiting;

pub use board::{Board, Column, ShowBoard};
pub use graph::ShowGraph;
pub use release_notes::{ListReleased, ReleaseNotes};
pub use status::{Overview, ShowStatus};
pub use waiting::{ListWaiting, ShownRequest, Waiting};
