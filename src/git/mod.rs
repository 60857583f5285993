//! The git repository: objects, trees, commits, refs and locks. It knows nothing of tickets.

mod cache;
mod checkouts;
mod code;
mod command;
mod commit;
mod lock;
mod locking;
mod merging;
mod new_commits;
mod objects;
mod patch;
mod refs;
mod salvage;
mod status;
mod store;
mod transport;
mod tree;
mod tree_object;
mod turn;
mod unified;
mod worktree;

pub use checkouts::{Checkout, SCRATCH_MARK};
pub use code::{CodeCommit, only_in};
pub use command::{Git, REPOSITORY_VARIABLES};
pub use commit::{Commit, Message};
pub use gix::ObjectId;
pub use lock::Lock;
pub use locking::WRITERS;
pub use merging::MergedTree;
pub use patch::ChangedFile;
pub use salvage::ReflogEntry;
pub use store::Store;
pub use tree::{File, Snapshot};
pub use unified::files_in_patch;
pub use worktree::{git_in, patch_of_worktree, tree_of_worktree};

/// For JSON.
pub fn as_hex<S: serde::Serializer>(id: &ObjectId, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(id)
}
