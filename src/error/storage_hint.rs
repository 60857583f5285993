//! Next steps that concern git, the index, the folder, remotes and imports.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum StorageHint {
    CheckPath,
    CheckRepository,
    /// There is no repository here.
    StartRepository,
    /// Where to see how the boxes of an entity are numbered.
    BoxNumbers {
        id: Option<String>,
    },
    /// What each kind of import expects.
    ImportHelp,
    /// Two earlier hooks have one name.
    JoinHooks,
    /// Other clones won every race.
    CrowdedRemote,
    /// What is lost cannot be mended here. The branch can be put aside, and taken anew.
    BeginAgain {
        branch: String,
    },
    CheckRemote {
        remote: String,
    },
    /// The remote refused the push.
    ChooseRemoteBranch,
    /// Each file's path, and one at which it would be read.
    FileStrays {
        moves: Vec<(String, String)>,
    },
}
