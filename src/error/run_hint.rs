//! Next steps that concern runs, workers and documents. Checkpoints store these, so a variant keeps its name.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RunHint {
    ListTrusted,
}
