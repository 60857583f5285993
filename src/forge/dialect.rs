//! What differs between forges.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum ForgeKind {
    Github,
    Gitea,
}

/// A method, a path under the issue, and a body.
pub type IssueCall = (&'static str, &'static str, Value);

pub struct Dialect {
    /// From the root of the site, such as `https://github.com`, and its host.
    pub api_root: fn(&str, &str) -> String,
    /// Where its users keep a token for this host.
    pub token_variables: fn(&str) -> &'static [&'static str],
    /// Whether writes to this host have to be a second apart.
    pub paces_writes: fn(&str) -> bool,
    pub headers: &'static [(&'static str, &'static str)],
    /// The parameter, and its largest value.
    pub page_size: (&'static str, usize),
    /// Otherwise pages are counted.
    pub links_pages: bool,
    pub issues_query: &'static str,
    /// Whether open pull requests can be asked for by their branch.
    pub filters_by_head: bool,
    /// How far a listing may lag behind the clock, in seconds.
    pub overlap: i64,
    /// The key by which a milestone is named, and the value for none.
    pub milestone_key: &'static str,
    pub no_milestone: fn() -> Value,
    pub set_labels: fn(Vec<String>) -> IssueCall,
    /// The body that closes an issue, which was either cancelled or done.
    pub closing: fn(bool) -> Value,
    pub changes_requested: &'static str,
}

impl std::fmt::Display for ForgeKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Github {
            "github"
        } else {
            "gitea"
        })
    }
}
