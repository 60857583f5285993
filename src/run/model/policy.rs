//! The tools that the built-in worker offers a model, and the policy on each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::Result;
use crate::run::engine::Environment;
use crate::tools::{Description, TOOLS, described};

/// Run a shell command in the project. Gives its exit code and the end of its output.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Shell {
    pub command: String,
}

/// Read a text file of the project, or list a folder.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Read {
    pub path: String,
    /// Characters to skip
    #[serde(default)]
    pub offset: usize,
}

/// Create or replace a text file of the project.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Write {
    pub path: String,
    pub content: String,
}

/// Ask the person who started this. The answer may take long, so ask only what you cannot find out.
#[derive(Deserialize, JsonSchema)]
pub(super) struct AskUser {
    pub prompt: String,
    #[serde(default)]
    pub choices: Vec<String>,
    /// A JSON Schema for the answer. Default: text
    #[schemars(with = "Option<Map<String, Value>>")]
    pub answer_schema: Option<Value>,
}

type Describe = fn() -> Description;

/// Each with whether it changes anything.
const OWN: [(&str, bool, Describe); 4] = [
    ("shell", true, described::<Shell>),
    ("read", false, described::<Read>),
    ("write", true, described::<Write>),
    ("ask_user", false, described::<AskUser>),
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    Allow,
    Ask,
    Deny,
}

impl std::str::FromStr for Policy {
    type Err = serde_json::Error;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        serde_json::from_value(typed.to_lowercase().into())
    }
}

/// `None` for a tool that there is not. Git's keys cannot hold `_`, so it is left out.
pub(super) fn policy(env: &Environment, name: &str) -> Result<Option<Policy>> {
    let mut of_its_group = None;
    let writes = if env.top.is_some()
        && let Some(tool) = TOOLS.iter().find(|tool| tool.name == name)
    {
        of_its_group = env.setting("policy.workspace")?;
        tool.writes
    } else if let Some((_, writes, _)) = OWN.iter().find(|(own, ..)| *own == name) {
        *writes
    } else {
        return Ok(None);
    };

    let its_own = env.setting(&format!("policy.{}", name.replace('_', "")))?;
    let usual = if writes { Policy::Ask } else { Policy::Allow };
    Ok(Some(its_own.or(of_its_group).unwrap_or(usual)))
}

/// The tools that are not denied.
pub fn offered(env: &Environment) -> Result<Vec<(&'static str, Description)>> {
    let has_policy = env.top.is_some() && env.open_workspace()?.has_policy();
    let own = OWN.iter().map(|(name, _, describe)| (*name, describe()));
    let of_workspace = TOOLS
        .iter()
        .map(|tool| (tool.name, tool.description(has_policy)));

    let mut offered = Vec::new();
    for (name, description) in own.chain(of_workspace) {
        if matches!(policy(env, name)?, Some(Policy::Allow | Policy::Ask)) {
            offered.push((name, description));
        }
    }
    Ok(offered)
}
