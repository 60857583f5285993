//! The ways in besides the commands: agents' settings, MCP, the Rust API, the help and the terminal.
//!
//! `tests/mcp` has the tests with the official MCP client, and `python/tests` those with other people's tools.

mod api;
mod help;
mod operations;
mod overview;
mod publishing;
mod setup;
mod showing;
mod story;
mod terminal;

use crate::sandbox::{Repo, assert_has};

fn source(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}
