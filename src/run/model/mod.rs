//! The built-in worker, which talks to a model itself.

mod agent;
mod client;
mod conversation;
mod policy;
mod toolbox;
mod wire;

pub use self::agent::Agent;
pub use self::client::Model;
pub use self::client::NOT_SET_UP;
pub use self::conversation::Conversation;
