//! Which tickets a landing tries, and what each must land after.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::flags::commands_of;
use super::plan::Plan;
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::{Id, Stage, Status, Ticket};
use crate::git::{CodeCommit, ObjectId, Store, only_in};
use crate::ops::{WaitingTicket, fetched, recording};
use crate::rules::World;
use crate::workspace::folder::Scope;
use crate::workspace::{DecisionCheck, Session, Work, journal, ticket_branch};

pub struct Candidate {
    pub ticket: Ticket,
    pub branch: String,
    pub work: Work,
    /// The commits that the target lacks, oldest first.
    pub commits: Vec<CodeCommit>,
    /// Under a policy, the checks of the decisions that govern its files.
    pub decisions: Vec<DecisionCheck>,
    /// The tickets that must land before it, each with why.
    pub needs: BTreeMap<Id, &'static str>,
}

impl Candidate {
    pub fn id(&self) -> Id {
        self.ticket.id
    }

    /// What it has to pass besides the policy's checks.
    pub fn commands(&self) -> Vec<String> {
        let mut commands = commands_of(&self.ticket);
        commands.extend(self.decisions.iter().map(|check| check.command.clone()));
        commands
    }
}

#[derive(Default)]
pub struct Found {
    pub candidates: Vec<Candidate>,
    pub waiting: Vec<WaitingTicket>,
}

struct Finder<'a, 's> {
    session: &'a mut Session<'s>,
    plan: &'a Plan,
    tip: ObjectId,
    /// Each ticket that has work which has not landed, with the commit of that work.
    unlanded: BTreeMap<Id, String>,
}

/// With no names, every ticket that has something to land, apart from the `busy` ones.
pub fn find(
    session: &mut Session,
    plan: &Plan,
    tip: ObjectId,
    names: &[String],
    busy: &HashSet<Id>,
) -> Result<Found> {
    session.survey(Scope::Open)?;
    session.ensure_sound_to_land()?;
    let mut finder = Finder {
        session,
        plan,
        tip,
        unlanded: BTreeMap::new(),
    };
    finder.find_unlanded()?;

    let mut ids = BTreeSet::new();
    for name in names {
        ids.insert(finder.session.ticket(name)?.id);
    }
    if names.is_empty() {
        ids.extend(finder.unlanded.keys().filter(|id| !busy.contains(id)));
    }

    let mut found = Found::default();
    for id in ids {
        let ticket = finder.session.catalog.get(id)?.into_ticket()?;
        let is_ready = finder.is_ready(&ticket);
        if ticket.delivery.landed.is_some() && !is_ready {
            finder
                .session
                .warn(Error::notice(format!("{id} has landed already."), ""));
        } else if is_ready {
            match finder.candidate(&ticket) {
                Ok(candidate) => found.candidates.push(candidate),
                Err(cause) => found.waiting.push(WaitingTicket::new(&ticket, cause, true)),
            }
        } else if !names.is_empty() || ticket.delivery.stage == Some(Stage::Review) {
            found.waiting.push(WaitingTicket::new(
                &ticket,
                not_ready(&ticket, plan),
                !names.is_empty(),
            ));
        }
    }
    finder.find_needs(&mut found.candidates)?;
    Ok(found)
}

pub fn waits_for_review(ticket: &Ticket) -> Error {
    let id = ticket.id;
    let message = match ticket.delivery.flags.as_slice() {
        [] => format!("{id} waits for review."),
        flags => format!("{id} waits for review: {}.", recording::flag_names(flags)),
    };
    Error::notice(message, LandingHint::Review { id: id.into() })
}

fn not_ready(ticket: &Ticket, plan: &Plan) -> Error {
    let id = ticket.id;
    let refusal = |message: String, hint: crate::error::Hint| {
        Error::new(Code::InvalidTransition, message, hint)
    };
    match ticket.delivery.stage {
        Some(Stage::Review) => waits_for_review(ticket),
        Some(Stage::Returned) => refusal(
            format!("{id} was returned."),
            LandingHint::TakeUpReturned { id: id.into() }.into(),
        ),
        _ if ticket.status != Status::Done => refusal(
            format!("{id} is {}, and has nothing to land.", ticket.status),
            LandingHint::Submit { id: id.into() }.into(),
        ),
        _ if plan.policy.is_some() && ticket.is_finished() => refusal(
            format!("{id} was finished without the policy."),
            "Merge its work yourself, or reopen it and submit it.".into(),
        ),
        _ => refusal(
            format!(
                "{id} is {}, and has no branch that {} lacks.",
                ticket.standing(),
                plan.target
            ),
            "".into(),
        ),
    }
}

/// The commits that `commit` has and `other` lacks, oldest first.
pub fn commits_between(
    store: &Store,
    other: ObjectId,
    commit: ObjectId,
) -> Result<Vec<CodeCommit>> {
    store
        .code_log()
        .args(["--topo-order", "--reverse", "--stdin"])
        .code_commits(&only_in([&commit], [&other]))
}

impl Finder<'_, '_> {
    fn find_unlanded(&mut self) -> Result<()> {
        for summary in self.session.staged()? {
            let delivery = self
                .session
                .catalog
                .get(summary.id)?
                .into_ticket()?
                .delivery;
            let submitted = delivery.submission.map(|submission| submission.commit);
            self.unlanded.extend(
                submitted
                    .or(delivery.returned.map(|it| it.commit))
                    .map(|commit| (summary.id, commit)),
            );
        }
        if self.plan.policy.is_some() {
            return Ok(());
        }

        // Without a policy the queue finishes a ticket, and leaves its branch.
        let store = self.session.store;
        for (id, commit) in store.refs_under("refs/heads/ticket/")? {
            let Some(id) = Id::parse(&id) else { continue };
            let Some(ticket) = self
                .session
                .catalog
                .find(id)?
                .and_then(|it| it.into_ticket().ok())
            else {
                continue;
            };
            let has_landed = ticket
                .delivery
                .landed
                .as_ref()
                .is_some_and(|landed| landed.from == commit);
            // A pin shows that a landing began, and may have been killed after it moved the target.
            let was_begun = store.read_ref(&crate::workspace::pin(id))? == Some(commit);
            if ticket.is_finished()
                && !has_landed
                && (was_begun || !store.is_ancestor(commit, self.tip)?)
            {
                self.unlanded.insert(id, commit.to_string());
            }
        }
        Ok(())
    }

    fn is_ready(&self, ticket: &Ticket) -> bool {
        match self.plan.policy {
            Some(_) => ticket.delivery.stage == Some(Stage::Landable),
            None => ticket.is_finished() && self.unlanded.contains_key(&ticket.id),
        }
    }

    fn candidate(&self, ticket: &Ticket) -> Result<Candidate> {
        let store = self.session.store;
        let submission = ticket.delivery.submission.as_ref();
        let branch = submission.map_or_else(
            || ticket_branch(ticket.id),
            |submission| submission.branch.clone(),
        );
        let commit = fetched(store, ticket.id, &self.unlanded[&ticket.id], &branch)?;

        let work = self.session.work(ticket.id, commit, self.tip)?;
        let commits = commits_between(store, self.tip, commit)?;
        let mut decisions = Vec::new();
        if self.plan.policy.is_some() {
            decisions = self.session.decision_checks(Some(&work.paths()))?;
        }
        Ok(Candidate {
            decisions,
            ticket: ticket.clone(),
            branch,
            work,
            commits,
            needs: BTreeMap::new(),
        })
    }

    /// A ticket needs its blockers, and any ticket whose work would come along with its own.
    fn find_needs(&self, candidates: &mut [Candidate]) -> Result<()> {
        let tried: BTreeMap<_, _> = candidates
            .iter()
            .map(|it| (it.id(), it.work.commit))
            .collect();
        let named = |candidate: &Candidate| {
            let messages = candidate.commits.iter().map(|commit| &commit.message);
            BTreeSet::from_iter(messages.flat_map(journal::tickets_named))
        };
        let holds: BTreeMap<_, _> = candidates.iter().map(|it| (it.id(), named(it))).collect();

        for candidate in candidates {
            let own = candidate.id();
            for commit in &candidate.commits {
                let hex = commit.id.to_string();
                for (&other, _) in self
                    .unlanded
                    .iter()
                    .filter(|(other, at)| **other != own && **at == hex)
                {
                    // Two tickets may have submitted one commit, and then the first goes first.
                    let is_later_twin =
                        tried.get(&other) == Some(&candidate.work.commit) && other > own;
                    if !is_later_twin {
                        candidate.needs.insert(other, "holds work of");
                    }
                }
                for other in journal::tickets_named(&commit.message) {
                    // Of two that hold each other's work, neither can wait for the other.
                    let is_mutual = holds
                        .get(&other)
                        .is_some_and(|theirs| theirs.contains(&own));
                    if other != own && !is_mutual && self.is_held_back(other)? {
                        candidate.needs.insert(other, "holds work of");
                    }
                }
            }

            for blocker in candidate
                .ticket
                .blocked_by
                .iter()
                .filter_map(|id| Id::parse(id))
            {
                let Some(ticket) = self
                    .session
                    .catalog
                    .find(blocker)?
                    .and_then(|it| it.into_ticket().ok())
                else {
                    continue;
                };
                if ticket.status != Status::Done
                    || self.unlanded.contains_key(&blocker)
                    || self.session.has_landed_elsewhere(&ticket, self.tip)?
                {
                    candidate.needs.insert(blocker, "waits for");
                }
            }
        }
        Ok(())
    }

    /// Whether a ticket's work waits for review, or has been turned down.
    fn is_held_back(&self, id: Id) -> Result<bool> {
        let entity = self.session.catalog.find(id)?;
        let is_cancelled = entity
            .as_ref()
            .and_then(|it| it.ticket())
            .is_some_and(Ticket::is_cancelled);
        Ok(is_cancelled || self.unlanded.contains_key(&id))
    }
}
