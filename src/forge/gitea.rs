//! Gitea.

use serde_json::json;

use super::dialect::Dialect;

pub const DIALECT: Dialect = Dialect {
    api_root: |site, _| format!("{site}/api/v1"),
    token_variables: |_| &["GITEA_TOKEN"],
    paces_writes: |_| false,
    headers: &[("accept", "application/json")],
    page_size: ("limit", 50),
    // Its comments, labels and reviews come without links.
    links_pages: false,
    issues_query: "state=all&type=issues",
    filters_by_head: false,
    overlap: 1,
    milestone_key: "id",
    no_milestone: || json!(0),
    // Its PATCH ignores them.
    set_labels: |names| ("PUT", "/labels", json!({"labels": names})),
    closing: |_| json!({"state": "closed"}),
    changes_requested: "REQUEST_CHANGES",
};
