//! Where and how one `land` lands: from the policy, or else from what was asked.

use crate::error::{Code, Error, LandingHint, Result};
use crate::format::{LandingMethod, Policy, is_branch_name};
use crate::ops::Land;
use crate::workspace::{Target, Workspace};

pub struct Plan {
    pub policy: Option<Policy>,
    pub target: Target,
    pub method: LandingMethod,
    /// Whether the workspace is synced around the landing, since other clones land too.
    pub is_shared: bool,
}

impl Plan {
    pub fn new(workspace: &Workspace, request: &Land) -> Result<Self> {
        let store = workspace.store();
        let policy = workspace.session(|session| {
            session.existing_tip()?;
            session.policy()
        })?;

        let target = match (&policy, &request.into) {
            (Some(policy), Some(other)) if *other != policy.land.into => {
                let message = format!(
                    "The policy lands work on {}, and not on {other}.",
                    policy.land.into
                );
                return Err(Error::new(
                    Code::InvalidOption,
                    message,
                    LandingHint::ChangeTarget,
                ));
            }
            (Some(policy), _) => Target::of(store, &policy.land)?,
            (None, Some(branch)) => Target {
                branch: branch.clone(),
                remote: None,
            },
            (None, None) => {
                let none = || {
                    Error::new(
                        Code::InvalidOption,
                        "No branch is checked out.",
                        LandingHint::NameTarget,
                    )
                };
                Target {
                    branch: store.current_branch()?.ok_or_else(none)?,
                    remote: None,
                }
            }
        };
        if !is_branch_name(&target.branch) || target.branch == store.branch() {
            let message = format!("Work cannot land on '{}'.", target.branch);
            return Err(Error::new(
                Code::InvalidOption,
                message,
                LandingHint::NameTarget,
            ));
        }

        let method = request
            .method
            .or(policy.as_ref().map(|policy| policy.land.method))
            .unwrap_or_default();
        let is_shared = workspace.syncs() || target.remote.is_some();
        Ok(Self {
            policy,
            target,
            method,
            is_shared,
        })
    }

    pub fn setup(&self) -> &[String] {
        self.policy.as_ref().map_or(&[], |policy| &policy.setup)
    }

    pub fn checks(&self) -> &[String] {
        self.policy.as_ref().map_or(&[], |policy| &policy.checks)
    }
}
