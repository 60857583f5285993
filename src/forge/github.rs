//! GitHub, and GitHub Enterprise.

use serde_json::{Value, json};

use super::dialect::Dialect;

pub fn is_hosted(host: &str) -> bool {
    host == "github.com" || host.ends_with(".ghe.com")
}

pub const DIALECT: Dialect = Dialect {
    api_root: |site, host| {
        if is_hosted(host) {
            format!("https://api.{host}")
        } else {
            format!("{site}/api/v3")
        }
    },
    // A token for github.com must not go to some other server.
    token_variables: |host| {
        if is_hosted(host) {
            &["GH_TOKEN", "GITHUB_TOKEN"]
        } else {
            &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]
        }
    },
    paces_writes: is_hosted,
    headers: &[
        ("accept", "application/vnd.github+json"),
        ("x-github-api-version", "2022-11-28"),
    ],
    page_size: ("per_page", 100),
    links_pages: true,
    issues_query: "state=all&sort=created&direction=asc",
    filters_by_head: true,
    overlap: 10,
    milestone_key: "number",
    no_milestone: || Value::Null,
    set_labels: |names| ("PATCH", "", json!({"labels": names})),
    closing: |is_cancelled| json!({"state": "closed", "state_reason": if is_cancelled { "not_planned" } else { "completed" }}),
    changes_requested: "CHANGES_REQUESTED",
};
