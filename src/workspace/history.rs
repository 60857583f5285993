//! The audit trail, as a list.

use schemars::JsonSchema;
use serde::Serialize;

use super::session::Session;
use crate::error::Result;
use crate::format::{Id, Time};
use crate::git::Commit;
use crate::workspace::index::LinkedCommit;
use crate::workspace::journal;

const CODE: &str = "code";
const ENDING_WORK: [&str; 4] = [journal::op::SUBMIT, journal::op::LAND, "done", "block"];

#[derive(Debug, Serialize, JsonSchema)]
pub struct Event {
    pub commit: String,
    pub time: Time,
    pub author: String,
    pub agent: Option<String>,
    /// `code` for a commit of the code that names the ticket, and `None` for one made with plain git on the branch.
    pub op: Option<String>,
    pub subject: String,
    pub reason: Option<String>,
    pub ids: Vec<String>,
    /// The commit that the code was at.
    pub code: Option<String>,
}

impl From<&Commit> for Event {
    fn from(commit: &Commit) -> Self {
        let trailer = |key| commit.message.get(key).map(str::to_owned);
        Self {
            commit: commit.id.to_string(),
            time: Time::from_seconds(commit.seconds),
            author: commit.author.clone(),
            agent: trailer(journal::AGENT),
            op: trailer(journal::OP),
            subject: commit.message.subject.clone(),
            code: trailer(journal::CODE),
            reason: trailer(journal::REASON),
            ids: commit.message.all(journal::ID).map(str::to_owned).collect(),
        }
    }
}

impl Event {
    pub fn is_code(&self) -> bool {
        self.op.as_deref() == Some(CODE)
    }
}

impl Session<'_> {
    /// The commits of the code that name a ticket, newest first.
    pub fn commits_of(&self, id: Id) -> Result<Vec<LinkedCommit>> {
        let mut commits = self.code()?.commits_of(id)?;
        commits.retain(|commit| {
            !self.workspace.is_in_the_past() || commit.time <= self.workspace.now()
        });
        Ok(commits)
    }

    pub fn events(&mut self, name: Option<&str>, limit: usize) -> Result<(Vec<Event>, usize)> {
        let key = match name {
            Some(name) => Some(self.key(name)?),
            None => None,
        };
        // An edit that cannot be recorded is reported as a warning; the past can be read all the
        // same.
        if let Some(key) = &key {
            self.absorb([(key.clone(), Vec::new())].into(), None)?;
        }

        let commits = self.history()?.commits(key.as_ref())?;
        let mut events = Vec::new();
        for id in commits.iter().take(limit) {
            events.push(Event::from(&self.store.commit(*id)?));
        }
        let Some(id) = key.and_then(|key| key.id()) else {
            return Ok((events, commits.len()));
        };

        let code = self.commits_of(id)?;
        let total = commits.len() + code.len();
        for LinkedCommit {
            commit,
            time,
            author,
            subject,
            ..
        } in code
        {
            let commit = commit.to_string();
            let op = Some(CODE.to_owned());
            // Within one second, what was made on top of the commit came after it, and so did
            // whatever ends the work.
            let is_later = |event: &Event| {
                let ends_the_work = event
                    .op
                    .as_deref()
                    .is_some_and(|op| ENDING_WORK.contains(&op));
                let follows =
                    event.op == op || event.code.as_ref() == Some(&commit) || ends_the_work;
                event.time > time || (event.time == time && follows)
            };
            let place = events.iter().rposition(is_later).map_or(0, |last| last + 1);
            events.insert(
                place,
                Event {
                    commit,
                    time,
                    author,
                    agent: None,
                    op,
                    subject,
                    reason: None,
                    ids: vec![id.into()],
                    code: None,
                },
            );
        }
        events.truncate(limit);
        Ok((events, total))
    }
}
