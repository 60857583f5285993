//! The calls that the bridge makes of one repository.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use super::address::Address;
use super::client::{Client, Progress, status_of};
use super::wire::{self, Comment, Issue, Pull};
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::{Span, Time, tag};
use crate::git::Store;

const NEW_LABEL_COLOUR: &str = "ededed";

pub struct Forge<'a> {
    pub(super) client: Client<'a>,
    /// The repository's, which outlasts a renaming.
    pub(super) id: u64,
    /// Its name now.
    name: String,
    /// The forge's clock when it was opened, less the time by which its listings may lag.
    pub(super) listed_from: Time,
    writers: RefCell<HashMap<String, bool>>,
}

/// A reviewer's request for changes.
pub struct Objection {
    pub id: u64,
    pub author: String,
    pub words: String,
}

fn is_missing(error: &Error) -> bool {
    error.code == Code::NotFound && status_of(error).is_some()
}

fn since_parameter(since: Option<Time>) -> String {
    since
        .map(|at| format!("since={}", at.whole()))
        .unwrap_or_default()
}

impl<'a> Forge<'a> {
    pub fn open(store: &Store, progress: Progress<'a>) -> Result<Self> {
        Self::at(Address::configured(store)?, progress)
    }

    /// This alone follows a redirect. Any later one means that an issue has moved elsewhere.
    pub(super) fn at(address: Address, progress: Progress<'a>) -> Result<Self> {
        let client = Client::new(address, progress);
        let address = &client.address;
        let (repository, now) = client.locate(&format!("/repos/{}", address.repository))?;
        let (Some(id), Some(name)) = (repository["id"].as_u64(), repository["full_name"].as_str())
        else {
            let message = format!(
                "{} does not answer as {} does.",
                address.url(),
                address.kind
            );
            return Err(Error::new(Code::NotFound, message, LandingHint::AddForge));
        };
        Ok(Self {
            id,
            name: name.to_owned(),
            listed_from: now.minus(Span::seconds(address.dialect().overlap)),
            client,
            writers: RefCell::default(),
        })
    }

    pub(super) fn say(&self, line: &str) {
        (self.client.progress)(line);
    }

    fn get(&self, path: &str) -> Result<Value> {
        self.client
            .call("GET", &format!("/repos/{}{path}", self.name), None)
    }

    fn list(&self, path: &str) -> Result<Vec<Value>> {
        self.client.list(&format!(
            "/repos/{}{}",
            self.name,
            path.trim_end_matches(['?', '&'])
        ))
    }

    fn write(&self, method: &str, path: &str, body: Value) -> Result<Value> {
        self.client
            .call(method, &format!("/repos/{}{path}", self.name), Some(&body))
    }

    fn understood<T>(&self, read: Option<T>) -> Result<T> {
        let message = format!(
            "{} gave an answer that is not understood.",
            self.client.address.host
        );
        read.ok_or_else(|| Error::new(Code::RemoteUnreachable, message, LandingHint::SyncForge))
    }

    /// Where the forge will not say, the answer is no.
    pub(super) fn can_write(&self, login: &str) -> Result<bool> {
        if let Some(known) = self.writers.borrow().get(login) {
            return Ok(*known);
        }
        if self.name.split('/').next() == Some(login) {
            return Ok(true);
        }
        let name = login.replace('[', "%5B").replace(']', "%5D");
        let is_plain = name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.%".contains(c));
        let can_write = is_plain
            && self.client.token.is_some()
            && match self.get(&format!("/collaborators/{name}/permission")) {
                Ok(answer) => matches!(
                    answer["permission"].as_str(),
                    Some("write" | "admin" | "owner")
                ),
                Err(error) if status_of(&error) == Some(403) => {
                    self.say(&format!("The forge does not tell this token whether @{login} may write, so they count as a stranger."));
                    false
                }
                Err(error) if is_missing(&error) => false,
                Err(error) => return Err(error),
            };
        self.writers
            .borrow_mut()
            .insert(login.to_owned(), can_write);
        Ok(can_write)
    }

    pub(super) fn issues(&self, since: Option<Time>) -> Result<Vec<Issue>> {
        let query = self.client.address.dialect().issues_query;
        let listed = self.list(&format!("/issues?{query}&{}", since_parameter(since)))?;
        Ok(listed.iter().filter_map(Issue::read).collect())
    }

    /// Only this finds an edited comment, which does not count as a change of its issue.
    pub(super) fn comments(&self, since: Option<Time>) -> Result<Vec<Comment>> {
        let listed = self.list(&format!("/issues/comments?{}", since_parameter(since)))?;
        Ok(listed.iter().filter_map(Comment::read).collect())
    }

    /// `None` if it was deleted, or moved to another repository.
    pub(super) fn issue(&self, number: u64) -> Result<Option<Issue>> {
        match self.get(&format!("/issues/{number}")) {
            Ok(answer) => self.understood(Issue::read(&answer)).map(Some),
            Err(error) if is_missing(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(super) fn create_issue(&self, title: &str, body: &str) -> Result<Issue> {
        self.understood(Issue::read(&self.write(
            "POST",
            "/issues",
            json!({"title": title, "body": body}),
        )?))
    }

    pub(super) fn edit_issue(&self, number: u64, changes: Value) -> Result<()> {
        self.write("PATCH", &format!("/issues/{number}"), changes)
            .map(drop)
    }

    pub(super) fn close_issue(&self, number: u64, is_cancelled: bool) -> Result<()> {
        self.edit_issue(
            number,
            (self.client.address.dialect().closing)(is_cancelled),
        )
    }

    /// A tag goes by the name of the label that spells it, which is made if there is none.
    pub(super) fn set_labels(
        &self,
        number: u64,
        mut kept: Vec<String>,
        tags: &BTreeSet<&String>,
    ) -> Result<()> {
        let known = if tags.is_empty() {
            Vec::new()
        } else {
            self.list("/labels")?
        };
        for wanted in tags {
            match known
                .iter()
                .map(|label| wire::text(&label["name"]))
                .find(|name| tag(name) == **wanted)
            {
                Some(name) => kept.push(name),
                None => {
                    self.write(
                        "POST",
                        "/labels",
                        json!({"name": wanted, "color": NEW_LABEL_COLOUR}),
                    )?;
                    kept.push((*wanted).clone());
                }
            }
        }
        let (method, path, body) = (self.client.address.dialect().set_labels)(kept);
        self.write(method, &format!("/issues/{number}{path}"), body)
            .map(drop)
    }

    /// The milestone is made if there is none of that title.
    pub(super) fn set_milestone(&self, number: u64, title: Option<&str>) -> Result<()> {
        let dialect = self.client.address.dialect();
        let mut milestone = (dialect.no_milestone)();
        if let Some(title) = title {
            let known = self
                .list("/milestones?state=all")?
                .into_iter()
                .find(|it| super::text::title_of(&wire::text(&it["title"])) == title);
            let mut found = known.map_or_else(
                || self.write("POST", "/milestones", json!({"title": title})),
                Ok,
            )?;
            milestone = self
                .understood(found.get_mut(dialect.milestone_key))?
                .take();
        }
        self.edit_issue(number, json!({"milestone": milestone}))
    }

    /// Gives its id.
    pub(super) fn comment(&self, number: u64, body: &str) -> Result<u64> {
        self.understood(
            self.write(
                "POST",
                &format!("/issues/{number}/comments"),
                json!({"body": body}),
            )?["id"]
                .as_u64(),
        )
    }

    /// `None` if it was deleted.
    pub(super) fn pull(&self, number: u64) -> Result<Option<Pull>> {
        match self.get(&format!("/pulls/{number}")) {
            Ok(answer) => self.understood(Pull::read(&answer)).map(Some),
            Err(error) if is_missing(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(super) fn open_pull(&self, branch: &str, base: &str) -> Result<Option<Pull>> {
        let mut path = "/pulls?state=open".to_owned();
        if self.client.address.dialect().filters_by_head {
            path += &format!(
                "&head={}:{branch}",
                self.name.split('/').next().unwrap_or_default()
            );
        }
        let is_it = |pull: &Pull| pull.branch.as_deref() == Some(branch) && pull.base == base;
        Ok(self.list(&path)?.iter().filter_map(Pull::read).find(is_it))
    }

    pub(super) fn open_pulls(&self) -> Result<Vec<Pull>> {
        match self.list("/pulls?state=open") {
            // Gitea's answer while the repository has no commit.
            Err(error) if is_missing(&error) => Ok(Vec::new()),
            listed => Ok(listed?.iter().filter_map(Pull::read).collect()),
        }
    }

    pub(super) fn close_pull(&self, number: u64) -> Result<()> {
        self.write(
            "PATCH",
            &format!("/pulls/{number}"),
            json!({"state": "closed"}),
        )
        .map(drop)
    }

    pub(super) fn create_pull(
        &self,
        branch: &str,
        base: &str,
        title: &str,
        body: &str,
    ) -> Result<Pull> {
        self.understood(Pull::read(&self.write(
            "POST",
            "/pulls",
            json!({"head": branch, "base": base, "title": title, "body": body}),
        )?))
    }

    pub(super) fn edit_pull(&self, number: u64, title: &str, body: &str) -> Result<()> {
        self.write(
            "PATCH",
            &format!("/pulls/{number}"),
            json!({"title": title, "body": body}),
        )
        .map(drop)
    }

    /// The requests for changes after the review `after` that stand, by people with write access.
    pub(super) fn objections(&self, number: u64, after: u64) -> Result<Vec<Objection>> {
        let wanted = self.client.address.dialect().changes_requested;
        let reviews = self.list(&format!("/pulls/{number}/reviews"))?;
        let mut objections = Vec::new();
        for review in &reviews {
            let id = review["id"].as_u64().unwrap_or_default();
            let author = login_of(review);
            let is_withdrawn = review["dismissed"] == true
                || reviews.iter().any(|later| {
                    later["state"] == "APPROVED"
                        && later["id"].as_u64() > Some(id)
                        && login_of(later) == author
                });
            if review["state"] != wanted
                || id <= after
                || is_withdrawn
                || !self.can_write(&author)?
            {
                continue;
            }

            let mut words = vec![wire::text(&review["body"])];
            for remark in self.list(&format!("/pulls/{number}/reviews/{id}/comments"))? {
                // Gitea's position is a line of the file, and GitHub's one of the diff.
                let line = remark.get("line").or(remark
                    .get("position")
                    .filter(|_| remark.get("resolver").is_some()));
                let line = line
                    .and_then(Value::as_u64)
                    .filter(|line| *line > 0)
                    .map(|line| format!(":{line}"));
                words.push(format!(
                    "{}{}: {}",
                    wire::text(&remark["path"]),
                    line.unwrap_or_default(),
                    wire::text(&remark["body"])
                ));
            }
            objections.push(Objection {
                id,
                author,
                words: words.join("\n").trim().to_owned(),
            });
        }
        Ok(objections)
    }

    /// The last comment on an issue or a pull request by someone with write access.
    pub(super) fn last_word(&self, number: u64) -> Result<Option<Comment>> {
        let comments = self.list(&format!("/issues/{number}/comments"))?;
        for comment in comments.iter().rev().filter_map(Comment::read) {
            if self.can_write(&comment.author)? {
                return Ok(Some(comment));
            }
        }
        Ok(None)
    }
}

fn login_of(review: &Value) -> String {
    wire::login(&review["user"])
}
