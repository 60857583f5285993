//! The board, the graph and the digest, as text.

mod board;
mod graph;
mod report;

pub use self::board::board;
pub use self::graph::{dot, mermaid, tree};
pub use self::report::{release_notes, report};
