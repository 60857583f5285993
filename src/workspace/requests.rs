//! Requests: the decisions that agents have tried to make, kept on the branch until a person
//! settles them.

use std::collections::BTreeMap;

use super::draft::Draft;
use super::journal;
use super::session::Session;
use crate::error::{Code, Error, Hint, LandingHint, Result, RunHint, TicketHint};
use crate::format::markdown::text;
use crate::format::{
    Act, AdrStatus, Decision, Entity, Key, Request, Status, Time, criteria_digest, digest, layout,
};
use crate::git::ObjectId;
use crate::rules::{World, decisions};

/// How much of a reason a request keeps.
const LONGEST_REASON: usize = 2000;

/// Whether a person could still make the decision.
fn is_open(decision: &Decision, entity: &Entity) -> bool {
    let can_be_made = match (decision.act, entity) {
        (Act::Approve, Entity::Ticket(ticket)) => {
            ticket.delivery.submission.as_ref().is_some_and(|work| {
                *decision
                    == decisions::approving(
                        ticket.id,
                        &work.patch,
                        &criteria_digest(&ticket.acceptance_criteria),
                    )
            })
        }
        (Act::Cancel | Act::Start | Act::Unblock, Entity::Ticket(ticket)) => {
            ticket.status != Status::Done
        }
        (Act::Revive, Entity::Ticket(_)) => true,
        (Act::Accept, Entity::Adr(adr)) => adr.status == AdrStatus::Proposed,
        (Act::Supersede | Act::Deprecate, Entity::Adr(adr)) => adr.status != AdrStatus::Superseded,
        _ => false,
    };
    can_be_made && !decisions::stands_in(decision, entity)
}

impl Session<'_> {
    /// Each with the path of its file.
    fn stored_requests(&self) -> Result<Vec<(String, Request)>> {
        let mut requests = Vec::new();
        for file in self.catalog.snapshot.files_under(layout::REQUESTS)? {
            match serde_json::from_slice(&self.store.read(file.blob)?) {
                Ok(request) => requests.push((file.path, request)),
                Err(cause) => self.warn(Error::notice(
                    format!("{} is no request: {cause}.", file.path),
                    "",
                )),
            }
        }
        Ok(requests)
    }

    fn is_waiting(&self, request: &Request) -> Result<bool> {
        match request.decision.key() {
            Key::Entity(id) => Ok(self
                .catalog
                .find(id)?
                .is_some_and(|it| is_open(&request.decision, &it))),
            Key::File(path) if layout::is_governed(&path) => {
                // What is shown and approved is the text, so it must be what the decision names.
                let now = self.catalog.snapshot.read(&path)?;
                let wanted = request.text.as_deref().map(str::as_bytes);
                Ok(decisions::in_file(&path, now.as_deref(), wanted).as_ref()
                    == Some(&request.decision))
            }
            Key::File(_) => Ok(false),
        }
    }

    /// Those that wait, oldest first.
    pub fn requests(&self) -> Result<Vec<Request>> {
        let mut waiting = Vec::new();
        for (_, request) in self.stored_requests()? {
            if self.is_waiting(&request)? {
                waiting.push(request);
            }
        }
        waiting.sort_by_key(|request| request.at);
        Ok(waiting)
    }

    /// The paths of the requests for these decisions, and of those that no longer wait.
    pub fn requests_settled_by(&self, decisions: &[Decision]) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        for (path, request) in self.stored_requests()? {
            if decisions.contains(&request.decision) || !self.is_waiting(&request)? {
                paths.push(path);
            }
        }
        Ok(paths)
    }

    /// A digest of what a decision is about, where the decision alone does not say all that a
    /// person would agree to.
    pub fn base_of(&self, decision: &Decision) -> Result<String> {
        Ok(match decision.key() {
            Key::File(path) => digest(self.catalog.snapshot.read(&path)?),
            Key::Entity(id) => match self.catalog.find(id)? {
                Some(Entity::Adr(adr)) if decision.act == Act::Accept => digest([
                    decisions::adr_digest(&adr),
                    digest(&adr.supersedes),
                    digest(&adr.paths),
                ]),
                _ => String::new(),
            },
        })
    }

    /// The requests for a draft's decisions. One that no person could carry out is left out, such
    /// as one about something that only the draft has.
    pub(super) fn requests_for(
        &self,
        draft: &Draft,
        decisions: &[Decision],
        reason: Option<&str>,
    ) -> Result<Vec<Request>> {
        let mut requests = Vec::new();
        for decision in decisions {
            let follows_from_acceptance = decision.act == Act::Supersede
                && decisions
                    .iter()
                    .any(|it| it.act == Act::Accept && it.about == decision.change);
            let content = draft.files().find(|(path, _)| *path == decision.about);
            let request = Request {
                decision: decision.clone(),
                by: self.workspace.agent.clone(),
                at: Time::now(),
                reason: reason.map(|reason| text::clipped(reason, LONGEST_REASON)),
                base: self.base_of(decision)?,
                text: content
                    .and_then(|(_, bytes)| bytes)
                    .map(|bytes| String::from_utf8_lossy(bytes).into_owned()),
            };
            if !follows_from_acceptance && self.is_waiting(&request)? {
                requests.push(request);
            }
        }
        Ok(requests)
    }

    /// Stores those that do not wait already, and gives the refusal that tells of the first.
    pub fn ask(&mut self, mut requests: Vec<Request>, decision: &Decision) -> Result<Error> {
        let waiting = self.requests()?;
        let mut edits: BTreeMap<String, Option<ObjectId>> = BTreeMap::new();
        for request in &mut requests {
            match waiting
                .iter()
                .find(|it| (&it.decision, &it.base) == (&request.decision, &request.base))
            {
                Some(earlier) => *request = earlier.clone(),
                None => {
                    // One for an earlier text of the same ADR could no longer be approved.
                    let is_outdated = |it: &&Request| {
                        it.decision.act == Act::Accept
                            && (it.decision.act, &it.decision.about)
                                == (request.decision.act, &request.decision.about)
                    };
                    edits.extend(
                        waiting
                            .iter()
                            .filter(is_outdated)
                            .map(|it| (it.path(), None)),
                    );
                    edits.insert(
                        request.path(),
                        Some(self.store.add_blob(request.render().into_bytes())?),
                    );
                }
            }
        }

        let go_on = if self.workspace.is_in_run() {
            Hint::from(RunHint::LeaveInInbox)
        } else if self.workspace.is_agent() {
            TicketHint::TakeOtherWork.into()
        } else {
            LandingHint::SetSigningKey.into()
        };
        let Some(first) = requests.first() else {
            let message = format!("Only a person may {}.", decision.in_words());
            return Ok(Error::new(Code::Denied, message, go_on));
        };

        let what = first.decision.in_words();
        if !edits.is_empty() && !self.workspace.is_dry_run() {
            edits.extend(
                self.requests_settled_by(&[])?
                    .into_iter()
                    .map(|path| (path, None)),
            );
            let subject = format!("{}: asks to {what}", first.id());
            let mut message = journal::with_reason(
                journal::message("request", &subject),
                first.reason.as_deref(),
            );
            self.name_the_author(&mut message);
            self.ensure_sound()?;
            let tree = self.catalog.snapshot.edited(&edits)?.tree;
            self.conclude(self.sign_off(tree, self.tip.as_slice(), message)?)?;
        }
        let message = format!(
            "Only a person may {what}. That is now asked of them, as {}.",
            first.id()
        );
        Ok(Error::new(Code::ApprovalRequired, message, go_on).with("request_id", first.id()))
    }
}
