//! Workers: the programs that do tasks. Choosing one, calling it, and leaving it alone while it is
//! out of reach.

mod call;
mod choice;
pub mod health;
mod worker;

pub use self::call::Call;
pub use self::choice::{Profiles, WorkerChoice, WorkerFlags, none_is_set};
