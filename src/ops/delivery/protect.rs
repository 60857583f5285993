//! `protect`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::proposal::propose;
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::markdown::{self, Front, text};
use crate::format::signature::fingerprint;
use crate::format::{
    LandingMethod, LandingRoute, Policy, ReviewWhen, Settings, Status, globs, is_branch_name,
    layout,
};
use crate::git::Store;
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::draft::Draft;
use crate::workspace::folder::Scope;
use crate::workspace::{Session, Target, journal};

/// Set the policy under which `done` submits and `land` finishes. With no argument, show it or propose one.
#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Protect {
    /// The branch that work lands on
    pub into: Option<String>,
    pub method: Option<LandingMethod>,
    pub via: Option<LandingRoute>,
    pub review: Option<ReviewWhen>,
    /// A list that is given replaces the one that is there
    pub checks: Option<Vec<String>>,
    pub setup: Option<Vec<String>>,
    pub protected: Option<Vec<String>>,
    pub tests: Option<Vec<String>>,
    /// Public SSH keys. With any, a person's decision counts only if one of them signed it
    pub people: Option<Vec<String>>,
    /// End the policy
    #[serde(default)]
    pub off: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Protection {
    /// The one in force.
    pub policy: Option<Policy>,
    /// With none in force and nothing asked for: one that suits the project's files.
    pub proposal: Option<Policy>,
    pub changed: bool,
}

impl Operation for Protect {
    const NAME: &str = "protect";
    const ACCESS: Access = Access::Machine;
    type Output = Protection;

    fn run(self, caller: &Caller) -> Result<Protection> {
        let workspace = caller.workspace;
        if self == Self::default() {
            return workspace.session(show);
        }
        if self.off
            && self
                != (Self {
                    off: true,
                    ..Self::default()
                })
        {
            return Err(Error::new(
                Code::InvalidOption,
                "Ending the policy takes nothing else.",
                "Give only off.",
            ));
        }

        let runner = caller.required_runner("protect")?;
        workspace.establish(false)?;
        let protection = workspace.write(|session| {
            session.look(Scope::Open)?;
            // Under a policy, an agent's change of it becomes a request.
            if session.policy()?.is_none() {
                caller.ensure_outside_run("sets a policy")?;
            }
            let policy = if self.off {
                None
            } else {
                let policy = self.applied(session)?;
                ensure_a_key_stays(session, &policy)?;
                Some(policy)
            };
            let changed = store(session, policy.as_ref())?;
            Ok(Protection {
                policy,
                proposal: None,
                changed,
            })
        })?;

        // Whoever typed a command here has agreed to run it here.
        for command in [&self.setup, &self.checks]
            .into_iter()
            .flatten()
            .flat_map(|typed| items(typed))
        {
            runner.trust(&command)?;
        }
        Ok(protection)
    }
}

impl Protect {
    /// The policy with what was given. What is left out keeps its value.
    fn applied(&self, session: &Session) -> Result<Policy> {
        let mut policy = match (session.policy()?, &self.into) {
            (Some(policy), _) => policy,
            (None, Some(into)) => Policy::landing_into(into),
            (None, None) => Policy::landing_into(&usual_target(session.store)?),
        };
        let land = &mut policy.land;
        land.into = self.into.clone().unwrap_or(land.into.clone());
        land.method = self.method.unwrap_or(land.method);
        land.via = self.via.unwrap_or(land.via);
        land.review = self.review.unwrap_or(land.review);

        if !policy.has_people() {
            policy.workspace = format!("w{:032x}", fastrand::u128(..));
        }
        let lists = [
            (&mut policy.people, &self.people),
            (&mut policy.checks, &self.checks),
            (&mut policy.setup, &self.setup),
            (&mut policy.protected, &self.protected),
            (&mut policy.tests, &self.tests),
        ];
        for (list, given) in lists {
            if let Some(given) = given {
                *list = items(given);
            }
        }

        if policy.people.iter().any(|key| fingerprint(key).is_none()) {
            let hint = "Give a public key, such as the file id_ed25519.pub holds.";
            return Err(Error::new(
                Code::InvalidOption,
                "That is no public SSH key.",
                hint,
            ));
        }
        if !policy.has_people() {
            policy.workspace.clear();
        }
        globs(&policy.protected)?;
        globs(&policy.tests)?;
        ensure_fit_target(session.store, &policy)?;
        Ok(policy)
    }
}

/// A list of keys replaces the old one, which is easy to take for adding to it.
fn ensure_a_key_stays(session: &Session, policy: &Policy) -> Result<()> {
    let old = session
        .policy()?
        .map(|old| old.fingerprints())
        .unwrap_or_default();
    let new = policy.fingerprints();
    let (kept, revoked): (Vec<_>, Vec<_>) = old.into_iter().partition(|key| new.contains(key));
    if revoked.is_empty() || new.is_empty() {
        return Ok(());
    }
    let hint = "The keys that you give replace the list, so give each that is to stay.";
    if kept.is_empty() {
        let message =
            "That would revoke every key at once, before a new one has shown that it works.";
        return Err(Error::new(Code::InvalidOption, message, hint));
    }
    session.warn(Error::notice(
        format!("This revokes {}.", revoked.join(", ")),
        hint,
    ));
    Ok(())
}

/// An empty item is none, so that one can empty a list.
fn items(typed: &[String]) -> Vec<String> {
    typed
        .iter()
        .map(|item| item.trim().to_owned())
        .filter(|item| !item.is_empty())
        .collect()
}

fn ensure_fit_target(store: &Store, policy: &Policy) -> Result<()> {
    let into = &policy.land.into;
    if !is_branch_name(into) || into == store.branch() {
        let message = format!("Work cannot land on '{into}'.");
        return Err(Error::new(
            Code::InvalidOption,
            message,
            "Name a branch of the code, such as main.",
        ));
    }
    Target::of(store, &policy.land)?.tip(store)?;
    Ok(())
}

/// `main` or `master` if there is one, and otherwise the current branch.
fn usual_target(store: &Store) -> Result<String> {
    for name in ["main", "master"] {
        if store.read_ref(&format!("refs/heads/{name}"))?.is_some() {
            return Ok(name.to_owned());
        }
    }
    let none = || {
        Error::new(
            Code::InvalidOption,
            "No branch is checked out.",
            LandingHint::NameTarget,
        )
    };
    store.current_branch()?.ok_or_else(none)
}

fn show(session: &mut Session) -> Result<Protection> {
    session.look(Scope::Open)?;
    session.ensure_sound()?;
    if let Some(policy) = session.policy()? {
        return Ok(Protection {
            policy: Some(policy),
            proposal: None,
            changed: false,
        });
    }
    let store = session.store;
    let into = usual_target(store)?;
    let code = store.snapshot_at(store.read_ref(&format!("refs/heads/{into}"))?)?;
    Ok(Protection {
        policy: None,
        proposal: Some(propose(code, &into)?),
        changed: false,
    })
}

/// The format is never lowered: the history has commits that only the newer rules can judge.
fn store(session: &mut Session, policy: Option<&Policy>) -> Result<bool> {
    let old = session
        .catalog
        .snapshot
        .read(layout::SETTINGS)?
        .unwrap_or_else(|| Settings::NEW_FILE.into());
    let old = markdown::decode(&old)?.trim_start_matches('\u{feff}');
    let mut front = Front::parse(old.to_owned())?;
    let mut draft = session.draft();

    let subject = match policy {
        Some(policy) => {
            front.set(
                &[("format", Some(Policy::FORMAT.into()))],
                text::eol_of(old),
            )?;
            front.set(&policy.entries(), text::eol_of(old))?;
            format!("Protect {}", policy.land.into)
        }
        None if session.policy()?.is_none() => return Ok(false),
        None => {
            front.set(&Policy::KEYS.map(|key| (key, None)), text::eol_of(old))?;
            withdraw_submissions(session, &mut draft)?;
            "End the policy".to_owned()
        }
    };

    Settings::parse(front.source().as_bytes())?;
    draft.set_file(layout::SETTINGS, Some(front.source().into()));
    session.commit(&draft, journal::message("protect", &subject))
}

/// Those tickets stay in progress, for `done` to finish.
pub(super) fn withdraw_submissions(session: &Session, draft: &mut Draft) -> Result<()> {
    for ticket in session.staged()? {
        if ticket.status == Status::InProgress && ticket.is_submitted() {
            draft.edit(ticket.id, |doc| doc.set_keys(&[("submission", None)]))?;
        }
    }
    Ok(())
}
