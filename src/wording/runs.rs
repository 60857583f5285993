//! Hints about runs, workers and documents.

use super::Reader;
use crate::error::RunHint;

pub(super) fn sentence(hint: &RunHint, _reader: Reader) -> String {
    match hint {
        RunHint::ListTrusted => "`git runnrr trust` lists what is.".to_owned(),
    }
}
