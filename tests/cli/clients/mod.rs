//! Small clients of the two servers. Each starts its server in a sandbox, and ends it when it is dropped.

mod mcp;
mod web;

pub use mcp::Mcp;
pub use web::Web;
