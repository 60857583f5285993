//! Workers: the programs that do tasks. Choosing one, calling it, and leaving it alone while it is
//! out of reach.

mod agents;
mod call;
mod check;
mod choice;
pub mod health;
mod launch;
mod trouble;
mod worker;

pub use self::agents::Transcript;
pub use self::call::Call;
pub use self::check::check;
pub use self::choice::{Profiles, WorkerChoice, WorkerFlags, none_is_set};
pub use self::worker::Worker;
