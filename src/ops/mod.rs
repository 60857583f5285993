//! The operations. Each has a file with its input, its output, who may call it, and what it does.
//!
//! No door has logic of its own: it builds an input, calls it, and shows the output.

mod adrs;
mod changes;
mod creating;
mod delivery;
mod editing;
mod epics;
mod landing;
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
pub use delivery::*;
pub use epics::*;
pub use landing::{Land, LandedTicket, Landing, OfferedTicket, ReturnedTicket, WaitingTicket};
pub use operation::{Caller, Door, Operation, Runner};
pub use overview::*;
pub use reading::*;
pub use revise::Revise;
pub use tickets::*;
pub use undo::Undo;
pub use updating::Updated;
pub use upkeep::*;
