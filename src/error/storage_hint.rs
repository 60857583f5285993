//! Next steps that concern git, the index, the folder, remotes and imports.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum StorageHint {
    CheckPath,
    CheckRepository,
    /// Each file's path, and one at which it would be read.
    FileStrays {
        moves: Vec<(String, String)>,
    },
}
