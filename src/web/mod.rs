//! The page: served on loopback, or exported. It parses, calls and answers; it holds no rules.

mod actions;
mod assets;
mod export;
mod inbox;
mod landing;
mod prose;
mod server;
mod shown;
mod supervising;
mod views;

pub use self::export::export;
pub use self::server::Server;
