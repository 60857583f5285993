//! Git for agent workspaces: tickets, epics and decisions, kept as commits on a branch.
//!
//! Start with [`Workspace`]. What is exported here keeps working in every later release; for
//! anything else, run `git runnrr COMMAND --json`.
//!
//! ```no_run
#![doc = include_str!("../examples/work_a_ticket.rs")]
//! ```

#![warn(missing_docs)]

mod agents;
mod api;
mod cli;
mod context;
mod error;
mod forge;
mod format;
mod git;
mod hooks;
mod http;
mod import;
mod insight;
mod mcp;
mod ops;
mod platform;
mod progress;
mod rules;
mod run;
mod service;
mod tools;
mod web;
mod wording;
mod workspace;

pub use api::{Adr, Criterion, NewTicket, Ticket, Workspace};
/// The whole of the two binaries. It is not part of the API.
#[doc(hidden)]
pub use cli::main as __main;
pub use error::{Code, Error, Result};
pub use format::markdown::LogEntry;
pub use format::{AdrStatus, Priority, Status};
