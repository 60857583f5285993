//! The operations. Each has a file with its input, its output, who may call it, and what it does.
//!
//! No door has logic of its own: it builds an input, calls it, and shows the output.

mod adrs;
mod changes;
mod creating;
mod editing;
mod epics;
mod operation;
mod overview;
mod reading;
pub mod registry;
mod revise;
mod rows;
mod tickets;
mod undo;
mod updating;
mod upkeep;

pub use adrs::*;
pub use changes::not_replaceable;
pub use creating::Created;
pub use epics::*;
pub use operation::{Caller, Door, Operation, Prover};
pub use overview::*;
pub use reading::*;
pub use revise::Revise;
pub use tickets::*;
pub use undo::Undo;
pub use updating::Updated;
pub use upkeep::*;
