//! Which decisions a change's signatures cover.
//!
//! Only a signature that is new to the branch counts, and none is ever removed. So each serves once.

use crate::format::signature::{Signed, Statement};
use crate::format::{Act, Decision, Id, Policy, Time};

#[derive(Default)]
pub struct Covered {
    decisions: Vec<Decision>,
    /// Whether a person has ended `people`, after which nothing needs a signature.
    is_everything: bool,
}

impl Covered {
    /// `policy` is the one before the change. A merge can bring in a key and what it signed at once.
    pub fn by(signatures: &[Signed], policy: &Policy) -> Self {
        let mut left = Vec::new();
        for signed in signatures {
            if signed.statement.workspace == policy.workspace
                && let Some(signer) = signed.signer()
            {
                left.push((signer, &signed.statement));
            }
        }

        let mut covered = Self::default();
        let mut keys = policy.fingerprints();
        while let Some(place) = left.iter().position(|(signer, _)| keys.contains(signer)) {
            let (_, statement) = left.swap_remove(place);
            keys.extend(statement.adds.iter().cloned());
            covered
                .decisions
                .extend(statement.decisions.iter().cloned());
            covered.is_everything |= statement.ends_people;
        }
        covered
    }

    pub fn has(&self, decision: &Decision) -> bool {
        self.is_everything || self.decisions.contains(decision)
    }

    /// For a merge. `sync --adopt` may have given a suffix to an entity that `is_new` to the branch,
    /// and to one that the decision names.
    pub fn has_under_any_suffix(&self, decision: &Decision, is_new: bool) -> bool {
        let number = |name: &str| Id::parse(name).map(|id| (id.kind, id.number));
        let is_renamed = |old: &str, new: &str| number(old).is_some() && number(old) == number(new);
        self.has(decision)
            || self.decisions.iter().any(|signed| {
                signed.act == decision.act
                    && (signed.about == decision.about
                        || is_new && is_renamed(&signed.about, &decision.about))
                    && (signed.change == decision.change
                        || is_renamed(&signed.change, &decision.change))
            })
    }
}

/// What a person signs for these decisions. `after` is the policy that they leave.
pub fn statement(
    decisions: Vec<Decision>,
    before: &Policy,
    after: Option<&Policy>,
    at: Time,
) -> Statement {
    let mut statement = Statement {
        workspace: before.workspace.clone(),
        decisions,
        adds: Vec::new(),
        ends_people: false,
        at,
    };
    if statement
        .decisions
        .iter()
        .any(|it| it.act == Act::ChangePolicy)
    {
        let known = before.fingerprints();
        statement.adds = after.map(Policy::fingerprints).unwrap_or_default();
        statement.adds.retain(|key| !known.contains(key));
        statement.ends_people = !after.is_some_and(Policy::has_people);
    }
    statement
}
