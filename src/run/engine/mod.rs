//! The one engine behind every kind of run.
//!
//! A run is an ordinary function that reaches the world only through [`Run`], which saves each
//! answer in a checkpoint. To take a run up, any process calls the function again from its start:
//! what is saved is answered from the checkpoint, and the rest happens. So the function must decide
//! from those answers alone. If it asks for anything else than what is saved next, the run stops.
//!
//! The names of notes and the phases of steps are stored, and must stay as they are.

mod asking;
mod checkpoint;
mod divergence;
mod entry;
mod environment;
pub mod files;
pub mod git;
pub mod http;
mod locked_run;
mod mutex;
mod outcome;
mod process;
mod question;
mod quoting;
mod replay;
mod request;
mod run;
mod run_store;
mod saved;
mod secrets;
mod signals;
pub mod state;
mod step;
mod stop_order;
mod stored_run;
mod strays;
pub mod substitution;
mod supervisor;
pub mod trust;

pub use self::asking::Verdict;
pub use self::environment::Environment;
pub use self::files::replace_file;
pub use self::locked_run::{LockedRun, Reconciliation};
pub use self::mutex::locked;
pub use self::outcome::{AgentReport, Cause, Outcome, Session, Trouble};
pub use self::process::Process;
pub use self::question::Question;
pub use self::request::{Decision, Request, SavedRequest};
pub use self::run::{Dispatch, Run};
pub use self::run_store::RunStore;
pub use self::saved::SavedState;
pub use self::secrets::without_keys;
pub use self::signals::{catch_signals, ensure_not_stopped, pause};
pub use self::step::{Effect, Step};
pub use self::stop_order::StopOrder;
pub use self::stored_run::{RunStatus, StoredRun};
pub use self::supervisor::Supervisor;
