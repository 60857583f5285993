//! An adapter for each coding agent: how it is started with just the leave that it needs, and what
//! its JSON means. Pure.

mod adapter;
mod claude;
mod codex;
mod gemini;
mod known;
mod opencode;
mod transcript;

pub use self::adapter::Leave;
pub use self::known::Agent;
pub use self::transcript::Transcript;
