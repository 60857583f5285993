//! A team's policy: where work lands, and what it must pass on the way.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::markdown::Front;
use super::signature::fingerprint;
use super::{LandingMethod, LandingRoute, ReviewWhen, globs};
use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Policy {
    pub land: LandingPolicy,
    /// The commands that make a fresh worktree able to run.
    pub setup: Vec<String>,
    /// The commands that must pass for every ticket.
    pub checks: Vec<String>,
    /// Globs of the files that no change touches without a person's review.
    pub protected: Vec<String>,
    /// Globs of the test files.
    pub tests: Vec<String>,
    /// Public SSH keys. If there are any, a person's decision counts only if one of them signed it.
    pub people: Vec<String>,
    /// The random name by which a signature says which workspace it is for.
    #[serde(skip)]
    pub workspace: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LandingPolicy {
    /// The target: the branch that work lands on.
    pub into: String,
    #[serde(default)]
    pub method: LandingMethod,
    #[serde(default)]
    pub via: LandingRoute,
    #[serde(default)]
    pub review: ReviewWhen,
}

impl Policy {
    /// The first format that can hold one.
    pub const FORMAT: u64 = 2;
    pub const KEYS: [&str; 7] = [
        "land",
        "setup",
        "checks",
        "protected",
        "tests",
        "people",
        "workspace",
    ];

    /// One that asks for nothing.
    pub fn landing_into(branch: &str) -> Self {
        Self {
            land: LandingPolicy {
                into: branch.to_owned(),
                method: LandingMethod::default(),
                via: LandingRoute::default(),
                review: ReviewWhen::default(),
            },
            setup: Vec::new(),
            checks: Vec::new(),
            protected: Vec::new(),
            tests: Vec::new(),
            people: Vec::new(),
            workspace: String::new(),
        }
    }

    pub fn has_people(&self) -> bool {
        !self.people.is_empty()
    }

    pub fn fingerprints(&self) -> Vec<String> {
        self.people
            .iter()
            .filter_map(|key| fingerprint(key))
            .collect()
    }

    /// There is one if the settings have the key `land`.
    pub(super) fn read(front: &Front) -> Result<Option<Self>> {
        let Some(land) = front.get("land") else {
            // Checks that nothing ran would be worse than none.
            return match Self::KEYS.into_iter().find(|key| front.get(key).is_some()) {
                Some(key) => Err(unreadable(
                    front,
                    key,
                    "it needs `land: {into: BRANCH}` beside it",
                )),
                None => Ok(None),
            };
        };
        let land = LandingPolicy::deserialize(land)
            .map_err(|cause| unreadable(front, "land", &cause.to_string()))?;
        if !is_branch_name(&land.into) {
            return Err(unreadable(
                front,
                "land",
                &format!("'{}' is not a branch's name", land.into),
            ));
        }

        let people = list(front, "people")?;
        if people.iter().any(|key| fingerprint(key).is_none()) {
            let problem = "expected public SSH keys, such as `ssh-ed25519 AAAA… lead`";
            return Err(unreadable(front, "people", problem));
        }
        let workspace = front.scalar("workspace").unwrap_or_default();
        if !people.is_empty() && workspace.is_empty() {
            let problem = "it needs `workspace` beside it, with a name that no other workspace has";
            return Err(unreadable(front, "people", problem));
        }

        Ok(Some(Self {
            land,
            people,
            workspace,
            setup: list(front, "setup")?,
            checks: list(front, "checks")?,
            protected: patterns(front, "protected")?,
            tests: patterns(front, "tests")?,
        }))
    }

    /// The keys of the settings that hold it. An empty list is left out.
    pub fn entries(&self) -> Vec<(&'static str, Option<Value>)> {
        let listed = |items: &[String]| {
            if items.is_empty() {
                None
            } else {
                Some(json!(items))
            }
        };
        vec![
            ("land", Some(json!(self.land))),
            ("setup", listed(&self.setup)),
            ("checks", listed(&self.checks)),
            ("protected", listed(&self.protected)),
            ("tests", listed(&self.tests)),
            ("people", listed(&self.people)),
            (
                "workspace",
                self.has_people().then(|| json!(self.workspace)),
            ),
        ]
    }
}

/// Whether git would take it for a branch, and never for an option.
pub fn is_branch_name(name: &str) -> bool {
    let full_name = format!("refs/heads/{name}");
    !name.starts_with('-')
        && name != "HEAD"
        && gix::validate::reference::name(full_name.as_str().into()).is_ok()
}

fn unreadable(front: &Front, key: &str, problem: &str) -> Error {
    Error::unreadable(
        front.line_of(key).unwrap_or(1),
        format!("`{key}`: {problem}."),
    )
}

/// A list, or one item alone. YAML reads the commands `true` and `false` as something other than
/// text.
fn list(front: &Front, key: &str) -> Result<Vec<String>> {
    let items = match front.get(key) {
        None => return Ok(Vec::new()),
        Some(Value::Array(items)) => items.as_slice(),
        Some(only) => std::slice::from_ref(only),
    };
    let mut texts = Vec::new();
    for item in items {
        texts.push(match item {
            Value::String(text) if !text.trim().is_empty() => text.trim().to_owned(),
            Value::Bool(word) => word.to_string(),
            _ => {
                return Err(unreadable(
                    front,
                    key,
                    "expected a list of texts; put one with `: ` in quotes",
                ));
            }
        });
    }
    Ok(texts)
}

fn patterns(front: &Front, key: &str) -> Result<Vec<String>> {
    let patterns = list(front, key)?;
    globs(&patterns).map_err(|cause| unreadable(front, key, &cause.message))?;
    Ok(patterns)
}
