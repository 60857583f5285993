//! Executable documents: reading one, and edits that change only their own bytes. Pure.

mod condition;
mod document;
mod edit;
mod faults;
mod line;
mod names;
mod parse;
mod trigger;
mod value;

pub use self::condition::holds;
pub use self::document::{
    Document, RUNTIME, Section, Step, Task, assignment, is_runtime_key, is_same_name, link,
};
pub use self::edit::Changes;
pub use self::names::{CONTROLS, TRIGGERS};
pub use self::trigger::Trigger;
pub use self::value::{Scalar, Values};
