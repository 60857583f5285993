//! Sharing the branch: talking to a remote through git, and joining two histories.

mod clash;
mod remote;
mod trees;

pub use clash::StoredClash;
pub use remote::{Remote, SYNCING};
pub use trees::{Joined, adopt, join, merge_base};
