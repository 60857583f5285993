//! The git repository: objects, trees, commits, refs and locks. It knows nothing of tickets.

mod cache;
mod checkouts;
mod code;
mod command;
mod commit;
mod lock;
mod merging;
mod objects;
mod patch;
mod refs;
mod status;
mod store;
mod transport;
mod tree;
mod tree_object;
mod worktree;

pub use checkouts::{Checkout, SCRATCH_MARK};
pub use code::{CodeCommit, only_in};
pub use command::{Git, REPOSITORY_VARIABLES};
pub use commit::{Commit, Message};
pub use gix::ObjectId;
pub use lock::Lock;
pub use merging::MergedTree;
pub use patch::ChangedFile;
pub use store::Store;
pub use tree::{File, Snapshot};
pub use worktree::{git_in, tree_of_worktree};

/// For JSON.
pub fn as_hex<S: serde::Serializer>(id: &ObjectId, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(id)
}
