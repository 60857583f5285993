//! The workspace's operations as tools for a model. The MCP server and the built-in worker both
//! offer these.

pub mod answers;
mod reading;
mod tool;
pub mod writing;

pub use self::tool::{Call, Description, Tool, described, tool};
use crate::ops;

pub const TOOLS: &[Tool] = &[
    tool::<writing::Next>(),
    tool::<reading::Context>(),
    tool::<ops::Log>(),
    tool::<writing::Check>(),
    tool::<writing::Done>(),
    tool::<writing::Adr>(),
    tool::<writing::Create>(),
    tool::<ops::Update>(),
    tool::<writing::Move>(),
    tool::<reading::List>(),
    tool::<reading::Show>(),
];
