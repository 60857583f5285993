//! Issues, comments and pull requests, as both forges give them. Pure.

use serde_json::Value;

use super::text::without_mark;
use crate::format::markdown::text::with_lf;
use crate::format::{Facts, Time};

#[derive(Clone, Debug)]
pub struct Issue {
    pub number: u64,
    pub url: String,
    pub author: String,
    pub created_at: Option<Time>,
    /// Whether it was closed as something that is not to be done.
    pub is_dropped: bool,
    pub facts: Facts,
    /// What we put at the end of its body, to know it again after a kill.
    pub mark: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub id: u64,
    pub issue: u64,
    pub author: String,
    pub created_at: Option<Time>,
    pub text: String,
    pub mark: Option<String>,
}

pub struct Pull {
    pub number: u64,
    pub url: String,
    pub title: String,
    pub body: String,
    pub is_open: bool,
    /// Only once it is merged. Before, GitHub gives a trial's.
    pub merge_commit: Option<String>,
    pub base: String,
    pub head_commit: String,
    /// `None` for a fork's.
    pub branch: Option<String>,
}

pub fn text(value: &Value) -> String {
    with_lf(value.as_str().unwrap_or_default()).into_owned()
}

/// A deleted account is null.
pub fn login(user: &Value) -> String {
    user["login"].as_str().unwrap_or("ghost").to_owned()
}

fn time(value: &Value) -> Option<Time> {
    value.as_str()?.parse().ok()
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Issue {
    /// `None` for a pull request, which both list among the issues.
    pub fn read(value: &Value) -> Option<Self> {
        if !value["pull_request"].is_null() {
            return None;
        }
        let (body, mark) = without_mark(&text(&value["body"]));
        let mut assignees = Vec::from_iter(each(&value["assignees"]).map(login));
        assignees.sort();
        Some(Self {
            number: value["number"].as_u64()?,
            url: text(&value["html_url"]),
            author: login(&value["user"]),
            created_at: time(&value["created_at"]),
            is_dropped: matches!(
                value["state_reason"].as_str(),
                Some("not_planned" | "duplicate")
            ),
            facts: Facts {
                title: text(&value["title"]),
                body,
                labels: each(&value["labels"])
                    .map(|label| text(label.get("name").unwrap_or(label)))
                    .collect(),
                assignees,
                milestone: value["milestone"]["title"].as_str().map(str::to_owned),
                is_closed: value["state"] == "closed",
            },
            mark,
        })
    }
}

impl Comment {
    pub fn read(value: &Value) -> Option<Self> {
        let about = [&value["issue_url"], &value["pull_request_url"]];
        let issue = about
            .into_iter()
            .find_map(|url| url.as_str()?.rsplit('/').next()?.parse().ok())?;
        let (text, mark) = without_mark(&text(&value["body"]));
        Some(Self {
            id: value["id"].as_u64()?,
            issue,
            author: login(&value["user"]),
            created_at: time(&value["created_at"]),
            text,
            mark,
        })
    }
}

impl Pull {
    pub fn read(value: &Value) -> Option<Self> {
        let is_own = value["head"]["repo"]["id"] == value["base"]["repo"]["id"];
        Some(Self {
            number: value["number"].as_u64()?,
            url: text(&value["html_url"]),
            title: text(&value["title"]),
            body: text(&value["body"]),
            is_open: value["state"] == "open",
            merge_commit: (value["merged"] == true).then(|| text(&value["merge_commit_sha"])),
            head_commit: text(&value["head"]["sha"]),
            base: text(&value["base"]["ref"]),
            branch: is_own.then(|| text(&value["head"]["ref"])),
        })
    }
}
