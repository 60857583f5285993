//! The agents that have an adapter.

use serde::{Deserialize, Serialize};

use super::adapter::Adapter;
use super::{claude, codex, gemini, opencode};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Opencode,
}

impl Agent {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Claude, Self::Codex, Self::Gemini, Self::Opencode]
            .into_iter()
            .find(|agent| agent.adapter().name.eq_ignore_ascii_case(name))
    }

    pub fn adapter(self) -> &'static Adapter {
        match self {
            Self::Claude => &claude::ADAPTER,
            Self::Codex => &codex::ADAPTER,
            Self::Gemini => &gemini::ADAPTER,
            Self::Opencode => &opencode::ADAPTER,
        }
    }
}
