//! The decisions that a draft holds, whether the caller may make them, and their signature.

use super::draft::Draft;
use super::session::{Saver, Session};
use super::signing;
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::Id;
use crate::format::signature::{Signed, Statement};
use crate::format::{Act, Decision, Entity, Settings, Time, layout};
use crate::git::Snapshot;
use crate::rules::{decisions, signatures};
use crate::workspace::catalog::Catalog;

impl Session<'_> {
    /// There are none without a policy.
    pub(super) fn decisions_in(&self, draft: &Draft, settings: &Settings) -> Result<Vec<Decision>> {
        let Some(policy) = &settings.policy else {
            return Ok(Vec::new());
        };
        let mut found = Vec::new();
        for (id, change) in draft.changes() {
            let Some(after) = &change.after else { continue };
            let mut made = decisions::in_change(change.before.as_ref(), after, draft)?;
            made.extend(decisions::reviving(change.before.as_ref(), after));
            for decision in made {
                // A name proves nothing, so with `people` a ticket is no agent's own.
                if policy.has_people() || !self.is_own_affair(id, decision.act)? {
                    found.push(decision);
                }
            }
        }
        for (path, content) in draft.files().filter(|(path, _)| layout::is_governed(path)) {
            let before = self.catalog.snapshot.read(path)?;
            found.extend(decisions::in_file(path, before.as_deref(), content));
        }
        Ok(found)
    }

    /// Cancelling a blocker frees the tickets that wait for it, so those must be the caller's too.
    fn is_own_affair(&self, id: Id, act: Act) -> Result<bool> {
        if !matches!(act, Act::Cancel | Act::Revive | Act::Unblock) || !self.is_callers_own(id)? {
            return Ok(false);
        }
        if act == Act::Cancel {
            for waiter in self.index()?.open_tickets()? {
                if waiter.blocked_by.contains(&id.to_string()) && !self.is_callers_own(waiter.id)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// For what is a person's to do under a policy, and leaves no decision to ask for or to sign.
    pub fn ensure_may_decide(&self, action: &str) -> Result<()> {
        let settings = self.settings();
        if settings.policy.is_none() || self.may_decide(&settings) {
            return Ok(());
        }
        let hint = if self.workspace.is_agent() {
            LandingHint::GoOn
        } else {
            LandingHint::SetSigningKey
        };
        Err(Error::new(
            Code::Denied,
            format!("Only a person {action}."),
            hint,
        ))
    }

    /// With `people`, whoever has no key can only ask, as an agent does.
    pub(super) fn may_decide(&self, settings: &Settings) -> bool {
        let can_sign = settings.signed_policy().is_none() || self.workspace.has_signing_key();
        can_sign && !self.workspace.is_agent()
    }

    /// Why a hand edit that holds this decision is not recorded now, if it is not.
    pub(super) fn objection_to_edit(
        &self,
        decision: &Decision,
        settings: &Settings,
    ) -> Option<Error> {
        let what = decision.in_words();
        if self.saver != Saver::Person {
            // Any command records hand edits, and cannot tell a worker's from its caller's.
            let message =
                format!("An edit that would {what} is recorded only when a person saves it.");
            let hint = LandingHint::SaveDecision {
                key: decision.about.clone(),
            };
            return Some(Error::new(Code::Denied, message, hint));
        }
        if !self.may_decide(settings) {
            let message = format!("It takes a signature to {what}.");
            return Some(Error::new(
                Code::Denied,
                message,
                LandingHint::SetSigningKey,
            ));
        }
        None
    }

    /// What a person does to criteria is signed too, so that it raises no flag.
    pub(super) fn criteria_to_sign(&self, draft: &Draft, settings: &Settings) -> Vec<Decision> {
        let mut found = Vec::new();
        for (id, change) in draft.changes() {
            let criteria = |entity: &Option<Entity>| {
                let ticket = entity.as_ref().and_then(Entity::ticket);
                ticket.map(|ticket| ticket.acceptance_criteria.clone())
            };
            if let (Some(before), Some(after)) = (criteria(&change.before), criteria(&change.after))
            {
                found.extend(decisions::on_criteria(id, &before, &after));
            }
        }
        if found.is_empty() || self.may_decide(settings) {
            return found;
        }
        let message = "This change of the criteria is not signed, so it counts as an agent's.";
        self.warn(Error::notice(message, LandingHint::SetSigningKey));
        Vec::new()
    }

    /// `tree` with a signature for these decisions. `settings` are those in force before them.
    pub(super) fn with_signature<'t>(
        &mut self,
        tree: Snapshot<'t>,
        decisions: Vec<Decision>,
        settings: &Settings,
    ) -> Result<Snapshot<'t>> {
        let Some(policy) = settings.signed_policy().filter(|_| !decisions.is_empty()) else {
            return Ok(tree);
        };
        let after = Catalog::new(tree).settings()?.policy;
        let signed = self.signed(signatures::statement(
            decisions,
            policy,
            after.as_ref(),
            Time::now(),
        ))?;
        signing::ensure_known_signer(&signed, policy)?;

        let path = signed.path();
        let blob = self.store.add_blob(signed.text.into_bytes())?;
        tree.edited(&[(path, Some(blob))].into())
    }

    /// Signing may wait for a passphrase or a touch. So, if it can, the session gives up the lock
    /// and is begun again with the signature.
    fn signed(&mut self, statement: Statement) -> Result<Signed> {
        match self.attempt.signature.clone() {
            Some(signed) if signed.statement.says_the_same_as(&statement) => return Ok(signed),
            None if !self.has_committed => self.to_sign = Some(statement),
            // What comes out differently each time would never be signed otherwise.
            _ => {
                self.store.turn.give_way();
                return signing::sign(self.store, &statement);
            }
        }
        Err(Error::new(
            Code::Busy,
            "It is yet to be signed.",
            "Run the command again.",
        ))
    }
}
