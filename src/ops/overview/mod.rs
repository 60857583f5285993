//! The operations that show the whole workspace.

mod board;
mod graph;
mod status;
mod waiting;

pub use board::{Board, Column, ShowBoard};
pub use graph::ShowGraph;
pub use status::{Overview, ShowStatus};
pub use waiting::{ListWaiting, ShownRequest, Waiting};
