//! Hints about git, the index, the folder, remotes and imports.

use super::Reader;
use crate::error::StorageHint;

pub(super) fn sentence(hint: &StorageHint, _reader: Reader) -> String {
    match hint {
        StorageHint::CheckPath => {
            "Check the path, its permissions and free space; `git runnrr doctor` checks the rest.".to_owned()
        }
        StorageHint::CheckRepository => "Run `git runnrr doctor`, then `git fsck`.".to_owned(),
    }
}
