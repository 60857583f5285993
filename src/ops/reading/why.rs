//! `why`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use std::path::Path;

use crate::error::{Code, Error, Result};
use crate::format::{Kind, Time};
use crate::git::{CodeCommit, Store};
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::folder::Scope;
use crate::workspace::index::{AdrSummary, Filter, LinkedCommit, TicketSummary};
use crate::workspace::{Session, journal};

/// Show the tickets and decisions behind a file, folder or line.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Why {
    /// A path from the current folder, perhaps with :LINE
    pub place: String,
}

/// The tickets and decisions behind some code.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Origins {
    pub path: String,
    pub line: Option<u32>,
    /// The most recent first.
    pub tickets: Vec<Origin>,
    pub adrs: Vec<Decision>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Origin {
    #[serde(flatten)]
    pub ticket: TicketSummary,
    pub commits: Vec<LinkedCommit>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Decision {
    #[serde(flatten)]
    pub adr: AdrSummary,
    pub why: String,
}

impl Operation for Why {
    const NAME: &str = "why";
    const ACCESS: Access = Access::Read;
    type Output = Origins;

    fn run(self, caller: &Caller) -> Result<Origins> {
        let store = caller.workspace.store();
        let (typed, line) = path_and_line(&self.place);
        let path = store.path_from_top(Path::new(typed));
        let commits = commits_behind(store, &path, line)?;

        caller.workspace.session(|session| {
            session.survey(Scope::Open)?;
            let tickets = tickets(session, &commits)?;
            let adrs = decisions(session, &path, &tickets)?;

            let exists = store.work_dir().is_some_and(|top| top.join(&path).exists());
            if commits.is_empty() && adrs.is_empty() && !exists {
                return Err(unknown(format!("'{path}' is not in the repository.")));
            }
            Ok(Origins {
                path: path.clone(),
                line,
                tickets,
                adrs,
            })
        })
    }
}

fn path_and_line(place: &str) -> (&str, Option<u32>) {
    if let Some((path, line)) = place.rsplit_once(':')
        && let Ok(line) = line.parse()
    {
        return (path, Some(line));
    }
    (place, None)
}

fn unknown(cause: String) -> Error {
    Error::new(
        Code::NotFound,
        cause,
        "Give a committed file or folder, or FILE:LINE.",
    )
}

fn commits_behind(store: &Store, path: &str, line: Option<u32>) -> Result<Vec<CodeCommit>> {
    let is_file = store.snapshot_at(store.head()?)?.blob(path)?.is_some();
    let log = match line {
        Some(line) => store
            .code_log()
            .args(["--no-patch", &format!("-L{line},{line}:{path}")]),
        None if is_file => store.code_log().args(["--follow", "--", path]),
        None if path.is_empty() => store.code_log().args(["--", "."]),
        None => store.code_log().args(["--", path]),
    };
    log.code_commits(&[])
        .map_err(|error| unknown(error.message.replace("git log failed: fatal: ", "")))
}

fn tickets(session: &Session, commits: &[CodeCommit]) -> Result<Vec<Origin>> {
    let index = session.index()?;
    let mut origins: Vec<Origin> = Vec::new();
    for commit in commits {
        for id in journal::tickets_named(&commit.message) {
            let linked = LinkedCommit {
                commit: commit.id,
                time: Time::from_seconds(commit.authored),
                committed: Time::from_seconds(commit.committed),
                author: commit.author.clone(),
                subject: commit.message.subject.clone(),
            };
            match origins.iter_mut().find(|origin| origin.ticket.id == id) {
                Some(origin) => origin.commits.push(linked),
                None => origins.extend(index.summary(id)?.map(|ticket| Origin {
                    ticket,
                    commits: vec![linked],
                })),
            }
        }
    }
    Ok(origins)
}

fn decisions(session: &Session, path: &str, origins: &[Origin]) -> Result<Vec<Decision>> {
    let mut links = Vec::new();
    for origin in origins {
        let ticket = origin.ticket.id;
        links.extend(
            session
                .linked_adrs(&session.catalog.get(ticket)?)?
                .into_iter()
                .map(|adr| (adr, ticket)),
        );
    }

    let as_file_or_folder = [path.to_owned(), format!("{path}/")];
    let mut decisions = Vec::new();
    for adr in session
        .index()?
        .summaries::<AdrSummary>(Kind::Adr, &Filter::default())?
    {
        if adr.governed(&as_file_or_folder).is_some() {
            decisions.push(Decision {
                why: format!("governs {}", adr.paths.join(", ")),
                adr,
            });
        } else if let Some((_, ticket)) = links.iter().find(|(linked, _)| *linked == adr.id) {
            decisions.push(Decision {
                why: format!("linked to {ticket}"),
                adr,
            });
        }
    }
    Ok(decisions)
}
