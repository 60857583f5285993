//! Submitting a ticket's work, and landing it on the target.

mod admission;
mod advance;
mod batch;
mod candidates;
mod cleanup;
mod command;
mod flags;
mod lander;
mod ledger;
mod methods;
mod plan;
mod pull_requests;
mod reviewer;
mod scratch;
mod screening;
mod submit;
mod tester;
mod withdrawal;
mod working_tree;

pub use command::{land, try_landing};
pub use scratch::remove_idle_scratches;
pub use submit::{Submitting, ensure_committed, run_setup, submit};
pub use working_tree::try_each;
