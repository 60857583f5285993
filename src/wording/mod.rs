//! The sentences for hints. Only the doors use this: a person is told of a command, and a model of
//! a tool.

mod errors;
mod landing;
mod reader;
mod runs;
mod storage;
mod ticket_tools;
mod tickets;
mod workspace;

pub use errors::{hint, word_json, worded};
pub use reader::Reader;
pub use runs::with_next_steps;
