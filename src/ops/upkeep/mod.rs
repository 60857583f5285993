//! The operations that keep the folder, the branch and the remote in step.

mod diff;
mod import;
mod remove;
mod resolve;
mod restore;
mod save;
mod sync;
mod verify;

pub use diff::Diff;
pub use import::Import;
pub use remove::Remove;
pub use resolve::{Choice, Clashes, Resolve};
pub use restore::Restore;
pub use save::Save;
pub use sync::Sync;
pub use verify::Verify;
