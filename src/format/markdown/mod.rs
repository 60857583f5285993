//! Markdown files with YAML front matter, read leniently and edited without touching other bytes.

mod body;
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
mod stray_criteria;
pub mod text;
pub mod yaml;

pub use body::{Body, Section};
pub use checkbox::Checkbox;
pub use decode::{MAX_FILE_BYTES, decode, plain_text, too_large};
pub use document::Document;
pub use evidence::{Evidence, code_span};
pub use front::Front;
pub use list::strip_box;
pub use log::LogEntry;
