//! From a draft to a commit: judging it, writing it, and saying who made it.

use std::collections::BTreeMap;

use super::catalog::Catalog;
use super::draft::Draft;
use super::journal;
use super::session::{Mode, Session, emptied, is_workspace};
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::{Decision, Entity, Id, Settings, Ticket, Time, layout};
use crate::git::{Message, ObjectId, Snapshot};
use crate::rules::bookkeeping::{Claiming, Writer};
use crate::rules::drops::Dropping;
use crate::rules::{self, Change, Intent, Version};

/// More ids than this are left out of a commit's trailers.
const NAMED_IDS: usize = 20;

impl<'a> Session<'a> {
    pub fn writer(&self) -> Writer {
        let settings = self.settings();
        Writer {
            agent: self.workspace.agent.clone(),
            now: Time::now(),
            lease: settings.lease,
            claiming: Claiming::OnEntry,
            version: Version::of(&settings),
            dropping: Dropping {
                is_in_run: self.workspace.is_in_run(),
                ..Dropping::default()
            },
        }
    }

    pub fn draft(&self) -> Draft<'a> {
        Draft::new(self.catalog.clone(), self.writer())
    }

    /// The rules that each entity's change breaks. Every way of finishing a ticket meets its
    /// evidence here.
    pub fn violations(&self, draft: &Draft, intent: Intent) -> Result<BTreeMap<Id, Vec<Error>>> {
        let mut violations = BTreeMap::new();
        for (id, change) in draft.changes() {
            let mut broken = rules::judge_new(change, intent, draft.writer.version, draft)?;
            if broken.is_empty()
                && !intent.is_import
                // A landing has tested the target's commit, whatever this worktree holds.
                && !intent.is_landing
                && let Some(finished) = newly_finished(change)
            {
                broken.extend(self.stale_evidence(finished)?);
            }
            if !broken.is_empty() {
                violations.insert(id, broken);
            }
        }
        Ok(violations)
    }

    fn stale_evidence(&self, ticket: &Ticket) -> Result<Option<Error>> {
        if ticket.executable_criteria().next().is_none() {
            return Ok(None);
        }
        let tree = self.code_tree()?;
        Ok(rules::stale_evidence(ticket, &tree).map(|stale| stale.in_file(&ticket.path)))
    }

    /// Refuses with the first rule that an operation's draft breaks. It names no file, since none
    /// holds the draft.
    pub fn ensure_allowed(&self, draft: &Draft, message: &Message) -> Result<()> {
        match self
            .violations(draft, journal::intent(message))?
            .into_values()
            .flatten()
            .next()
        {
            Some(error) => Err(Error {
                path: None,
                line: None,
                ..error
            }),
            None => Ok(()),
        }
    }

    /// Judges an operation's draft and publishes it. `false` means that it changed nothing.
    pub fn commit(&mut self, draft: &Draft, message: Message) -> Result<bool> {
        self.ensure_allowed(draft, &message)?;
        self.ensure_vetted_by_a_person(draft)?;
        let settings = self.settings();
        let decisions = self.decisions_in(draft, &settings)?;
        if let Some(first) = decisions.first()
            && !self.may_decide(&settings)
        {
            let requests = self.requests_for(draft, &decisions, message.get(journal::REASON))?;
            return Err(self.ask(requests, first)?);
        }
        if self.workspace.is_dry_run() {
            settings.ensure_writable()?;
            return Ok(draft.changes().next().is_some());
        }

        self.ensure_locked()?;
        let Some(commit) = self.write_commit(draft, decisions, message)? else {
            return Ok(false);
        };
        for (_, change) in draft.changes() {
            if let Some(claimed) = newly_claimed(change, &self.workspace.agent) {
                self.note_claim(claimed)?;
            }
        }
        if self.mode == Mode::Proposing {
            self.store.flush(&[commit])?;
            self.proposal = Some(commit);
        } else {
            self.conclude(commit)?;
        }
        Ok(true)
    }

    /// A stranger's text reaches no worker until a person has moved its ticket.
    fn ensure_vetted_by_a_person(&self, draft: &Draft) -> Result<()> {
        let is_unvetted = |entity: &Option<Entity>| {
            entity
                .as_ref()
                .and_then(Entity::ticket)
                .is_some_and(Ticket::is_unvetted)
        };
        match draft
            .changes()
            .find(|(_, change)| is_unvetted(&change.before) && !is_unvetted(&change.after))
        {
            Some((id, _)) if self.workspace.is_agent() => {
                let message = format!(
                    "{id} has a stranger's text, so only a person takes it out of the backlog."
                );
                Err(Error::new(Code::Denied, message, LandingHint::GoOn))
            }
            _ => Ok(()),
        }
    }

    /// `decisions` are the draft's, and the caller may make them.
    pub(super) fn write_commit(
        &mut self,
        draft: &Draft,
        mut decisions: Vec<Decision>,
        mut message: Message,
    ) -> Result<Option<ObjectId>> {
        let mut tree = draft.snapshot()?;
        if tree.tree == self.catalog.snapshot.tree {
            return Ok(None);
        }
        if self.tip.is_some() && !is_workspace(self.catalog.snapshot)? {
            return Err(emptied());
        }
        let settings = self.settings();
        settings.ensure_writable()?;
        let is_guarded = self.ensure_fit_to_build_on(draft, tree, &settings)?;

        if settings.policy.is_some() {
            self.name_the_author(&mut message);
        }
        if !decisions.is_empty() {
            let settled = self.requests_settled_by(&decisions)?;
            tree = tree.edited(&settled.into_iter().map(|path| (path, None)).collect())?;
        }
        if settings.signed_policy().is_some() {
            if self.is_persons(&message) {
                decisions.extend(self.criteria_to_sign(draft, &settings));
            }
            tree = self.with_signature(tree, decisions, &settings)?;
        }
        if draft.changes().count() <= NAMED_IDS {
            for (id, _) in draft.changes() {
                message.add(journal::ID, id);
            }
        }

        let commit = self.sign_off(tree.tree, self.tip.as_slice(), message)?;
        if is_guarded {
            // It has been judged here, so the next write need not.
            self.store.flush(&[commit])?;
            self.mark_verified(commit)?;
        }
        Ok(Some(commit))
    }

    /// With `people`, before or after the draft, the history so far must be sound. It gives whether
    /// that is so.
    fn ensure_fit_to_build_on(
        &self,
        draft: &Draft,
        tree: Snapshot,
        settings: &Settings,
    ) -> Result<bool> {
        let mut is_guarded = self.is_guarded(settings);
        if draft.files().any(|(path, _)| path == layout::SETTINGS) {
            let after = Catalog::new(tree).settings()?;
            if after.format < settings.format {
                return Err(Error::new(
                    Code::InvalidOption,
                    "`format` cannot go down.",
                    LandingHint::EndPolicy,
                ));
            }
            is_guarded |= after.signed_policy().is_some();
        }
        if is_guarded {
            self.ensure_verified()?;
        }
        Ok(is_guarded)
    }

    /// Makes a commit that says who made it, and on which code.
    pub fn sign_off(
        &self,
        tree: ObjectId,
        parents: &[ObjectId],
        mut message: Message,
    ) -> Result<ObjectId> {
        message.add(journal::AGENT, &self.workspace.agent);
        if let Some(head) = self.store.head()? {
            message.add(journal::CODE, head);
        }
        self.store.add_commit(tree, parents, &message)
    }
}

/// The ticket, if the change finishes it, or makes a finished one rest on a command that was
/// waived.
fn newly_finished(change: &Change) -> Option<&Ticket> {
    let before = change
        .before
        .as_ref()
        .and_then(Entity::ticket)
        .filter(|before| before.is_finished());
    let after = change.after.as_ref()?.ticket()?;
    let commands = |ticket: &Ticket| ticket.executable_criteria().count();
    (after.is_finished() && before.is_none_or(|before| commands(after) > commands(before)))
        .then_some(after)
}

/// The ticket, if the change gives this agent a claim that it did not have. Renewing a lease does
/// not.
fn newly_claimed<'c>(change: &'c Change, agent: &str) -> Option<&'c Ticket> {
    let before = change.before.as_ref()?.ticket()?;
    let after = change.after.as_ref()?.ticket()?;
    let claim = after.claim.as_ref().filter(|claim| claim.agent == agent)?;
    let is_new = before
        .claim
        .as_ref()
        .is_none_or(|old| old.since != claim.since);
    (is_new && after.status == crate::format::Status::InProgress).then_some(after)
}
