//! `approve` and `deny`, for an agent's request.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::protect::withdraw_submissions;
use super::review::Review;
use crate::error::{Code, Error, Result, RunHint};
use crate::format::Status;
use crate::format::{Act, Key, Kind, Request, Settings, optional_reason, section};
use crate::ops::adrs::{AcceptAdr, DeprecateAdr, SupersedeAdr};
use crate::ops::operation::{Access, Caller, Operation};
use crate::ops::overview::ShownRequest;
use crate::ops::tickets::Move;
use crate::ops::tickets::moving::{Transition, Verb};
use crate::ops::tickets::{Cancel, Unlink};
use crate::workspace::{Session, journal};

/// Do what an agent has asked for, or deny it. Only a person may.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decide {
    /// Such as REQ-3fa9c2d1, or its beginning
    pub request: String,
    /// Otherwise it is denied
    pub approve: bool,
    /// Why it is denied. A ticket's log gets it
    pub reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct DecidedRequest {
    pub request: ShownRequest,
    pub approved: bool,
}

impl Operation for Decide {
    const NAME: &str = "decide";
    const ACCESS: Access = Access::Write;
    type Output = DecidedRequest;

    fn run(self, caller: &Caller) -> Result<DecidedRequest> {
        caller.ensure_no_agent("settles a request")?;
        caller
            .workspace
            .session(|session| session.ensure_may_decide("with a key settles a request"))?;
        let reason = optional_reason(self.reason.as_deref())?;
        let request = if self.approve {
            approve(caller, &self.request)?
        } else {
            caller
                .workspace
                .write(|session| deny(session, &self.request, reason))?
        };
        Ok(DecidedRequest {
            request,
            approved: self.approve,
        })
    }
}

fn find(session: &mut Session, name: &str) -> Result<Request> {
    let typed = name.trim().to_lowercase();
    let mut named = session.requests()?;
    named.retain(|request| request.id().to_lowercase().starts_with(&typed));
    let (code, message) = match named.len() {
        1 if Request::is_id(name) => return Ok(named.remove(0)),
        0 | 1 => (Code::NotFound, format!("No request '{name}' is waiting.")),
        count => (
            Code::AmbiguousId,
            format!("'{name}' could be any of {count} requests."),
        ),
    };
    Err(Error::new(code, message, RunHint::ListRequestIds))
}

fn ensure_current(session: &mut Session, request: &Request) -> Result<()> {
    let key = request.decision.key();
    session.settle(&key)?;
    if session.base_of(&request.decision)? == request.base {
        return Ok(());
    }
    let message = format!("{key} has changed since {} was asked.", request.id());
    Err(Error::new(
        Code::EditConflict,
        message,
        "Deny the request, and decide on what is there now.",
    ))
}

/// The commit that makes the decision also removes the request.
fn approve(caller: &Caller, name: &str) -> Result<ShownRequest> {
    let workspace = caller.workspace;
    let (request, shown, seen) = workspace.session(|session| {
        let request = find(session, name)?;
        ensure_current(session, &request)?;
        let seen = match request.decision.key() {
            Key::Entity(id) => Some(session.version_of(id)?),
            Key::File(_) => None,
        };
        let shown = ShownRequest::of(session, &request)?;
        Ok((request, shown, seen))
    })?;

    let id = request.decision.about.clone();
    let other = request.decision.change.clone();
    let why = match &request.reason {
        Some(reason) => format!("{reason} (asked by {})", request.by),
        None => format!("{} asked for it", request.by),
    };
    match request.decision.act {
        Act::Approve => drop(caller.call(Review {
            comments: Vec::new(),
            id: Some(id),
            approve: true,
            changes: None,
            seen,
        })?),
        Act::Cancel => drop(caller.call(Cancel {
            id,
            why,
            seen,
            duplicate_of: None,
        })?),
        Act::Revive => drop(caller.call(Move {
            id,
            status: Status::Todo,
            reason: Some(why),
            seen,
        })?),
        Act::Unblock => drop(caller.call(Unlink {
            source: id,
            target: other,
        })?),
        Act::Accept => drop(caller.call(AcceptAdr { id, seen })?),
        Act::Supersede => drop(caller.call(SupersedeAdr {
            old: id,
            new: other,
        })?),
        Act::Deprecate => drop(caller.call(DeprecateAdr {
            id,
            why: Some(why),
            seen,
        })?),
        Act::Start => {
            let start = Transition {
                reason: Some(&why),
                seen: seen.as_deref(),
                claimant: Some(&request.by),
                ..Transition::new(Verb::Start)
            };
            start.make(workspace, &id)?;
        }
        Act::ChangePolicy | Act::ChangePrompt => {
            workspace.write(|session| rewrite(session, &request, &why))?
        }
        Act::Finish | Act::Thaw | Act::Excuse | Act::Attest => {
            unreachable!("no such request ever waits")
        }
    }
    Ok(shown)
}

fn rewrite(session: &mut Session, request: &Request, why: &str) -> Result<()> {
    ensure_current(session, request)?;
    let path = &request.decision.about;
    let mut draft = session.draft();
    if request.decision.act == Act::ChangePolicy {
        let text = request.text.as_deref().unwrap_or_default();
        let settings = Settings::parse(text.as_bytes())?;
        settings.ensure_writable()?;
        if settings.policy.is_none() {
            withdraw_submissions(session, &mut draft)?;
        }
    }
    draft.set_file(path, request.text.clone().map(String::into_bytes));

    let message = journal::message(
        "decide",
        &format!("{path}: changed as {} asked", request.id()),
    );
    session.commit(&draft, journal::with_reason(message, Some(why)))?;
    Ok(())
}

fn deny(session: &mut Session, name: &str, reason: Option<&str>) -> Result<ShownRequest> {
    let request = find(session, name)?;
    let key = request.decision.key();
    let ticket = key.id().filter(|id| id.kind == Kind::Ticket);
    if ticket.is_some() {
        session.settle(&key)?;
    }
    let shown = ShownRequest::of(session, &request)?;

    let mut draft = session.draft();
    for path in session.requests_settled_by(std::slice::from_ref(&request.decision))? {
        draft.set_file(&path, None);
    }
    let what = request.decision.in_words();
    if let Some(id) = ticket {
        let entry = format!(
            "Denied the request to {what}. {}",
            reason.unwrap_or_default()
        );
        let entries = [draft.entry(entry.trim_end())];
        draft.edit(id, |doc| doc.append_entries(section::LOG, &entries))?;
    }
    let message = journal::message("deny", &format!("{}: denied: {what}", request.id()));
    session.commit(&draft, journal::with_reason(message, reason))?;
    Ok(shown)
}
