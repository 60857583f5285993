//! Markdown files with YAML front matter, read leniently and edited without touching other bytes.

mod body;
mod box_notes;
mod checkbox;
pub mod criteria_heading;
mod decode;
mod document;
mod evidence;
mod front;
mod list;
mod list_edits;
pub mod log;
pub mod outline;
#[cfg(test)]
mod properties;
mod shared_log;
pub mod size;
mod stray_criteria;
pub mod text;
pub mod yaml;

pub use body::{Body, Section};
pub use box_notes::BoxNotes;
pub use checkbox::Checkbox;
pub use checkbox::is_lookalike;
pub use decode::{decode, plain_text};
pub use document::Document;
pub use evidence::{Evidence, code_span};
pub use front::Front;
pub use list::strip_box;
pub use log::LogEntry;
pub use shared_log::{WORTH_CUTTING, without_shared_log};
pub use size::{MAX_FILE_BYTES, too_large};
