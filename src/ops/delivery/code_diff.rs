//! `diff --code`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, LandingHint, Result};
use crate::format::{Id, Ticket, is_branch_name};
use crate::git::{ObjectId, Store};
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::sync::Remote;
use crate::workspace::{Session, Target, Work, ticket_branch};

/// Show a ticket's change to the code, at any stage.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiffCode {
    pub id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct CodeDiff {
    pub ticket_id: Id,
    /// Both are null if it has no code yet.
    pub base: Option<String>,
    pub commit: Option<String>,
    pub files: Vec<String>,
    /// Whether the target holds it.
    pub on_target: bool,
    /// In unified format.
    pub diff: String,
}

impl Operation for DiffCode {
    const NAME: &str = "code diff";
    const ACCESS: Access = Access::Read;
    type Output = CodeDiff;

    fn run(self, caller: &Caller) -> Result<CodeDiff> {
        caller.workspace.session(|session| {
            let ticket = session.ticket(&self.id)?;
            code_diff(session, &ticket)
        })
    }
}

pub(super) fn code_diff(session: &Session, ticket: &Ticket) -> Result<CodeDiff> {
    let Some(work) = work_of(session, ticket)? else {
        return Ok(CodeDiff {
            ticket_id: ticket.id,
            base: None,
            commit: None,
            files: Vec::new(),
            on_target: false,
            diff: String::new(),
        });
    };
    Ok(CodeDiff {
        ticket_id: ticket.id,
        base: Some(work.base.to_string()),
        commit: Some(work.commit.to_string()),
        files: work.paths(),
        on_target: work.is_on_target,
        diff: work.diff(session.store)?,
    })
}

/// What was submitted or what landed, or else what its branch or its commits hold so far.
pub(super) fn work_of(session: &Session, ticket: &Ticket) -> Result<Option<Work>> {
    let store = session.store;
    let delivery = &ticket.delivery;
    let target = match session.policy()? {
        Some(policy) => Some(Target::of(store, &policy.land)?.tip(store)?),
        None => store.head()?,
    };
    let Some(target) = target else {
        return Ok(None);
    };

    if let Some(submission) = &delivery.submission {
        let commit = fetched(store, ticket.id, &submission.commit, &submission.branch)?;
        let work = session.work(ticket.id, commit, target)?;
        // Merged by hand since, it may have no trailer to be known by.
        return match submission.base.parse() {
            Ok(base) if work.is_on_target && work.files.is_empty() => {
                session.work(ticket.id, commit, base).map(Some)
            }
            _ => Ok(Some(work)),
        };
    }

    let landed = delivery
        .landed
        .as_ref()
        .and_then(|landed| landed.commit.parse().ok());
    let branch = delivery.returned.as_ref().map_or_else(
        || ticket_branch(ticket.id),
        |returned| returned.branch.clone(),
    );
    let newest = session
        .commits_of(ticket.id)?
        .first()
        .map(|linked| linked.commit);
    let landed = landed.filter(|commit| store.has(*commit));
    match landed
        .or(store.read_ref(&format!("refs/heads/{branch}"))?)
        .or(newest)
    {
        Some(commit) => session.work(ticket.id, commit, target).map(Some),
        None => Ok(None),
    }
}

/// A submitted commit. If it was made in another clone, its branch is fetched.
pub fn fetched(store: &Store, id: Id, commit: &str, branch: &str) -> Result<ObjectId> {
    let missing = || {
        let message = format!("This clone lacks the commit {commit:.8} that {id} submitted.");
        Error::new(
            Code::NotFound,
            message,
            LandingHint::PushBranch {
                branch: branch.to_owned(),
            },
        )
    };
    let commit: ObjectId = commit.parse().map_err(|_| missing())?;
    // Sync shares it on the ticket's own branch, and a person may have pushed theirs.
    for branch in [&ticket_branch(id), branch] {
        if !store.has(commit)
            && is_branch_name(branch)
            && let Some(remote) = Remote::usual(store)?
        {
            store.fetch_branch(&remote.name, branch)?;
        }
    }
    if store.has(commit) {
        Ok(commit)
    } else {
        Err(missing())
    }
}
