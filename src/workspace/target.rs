//! The target: the branch of the code that work lands on, here or on the remote.

use super::sync::Remote;
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::{LandingPolicy, LandingRoute};
use crate::git::{ObjectId, Store};

#[derive(Clone, Debug)]
pub struct Target {
    pub branch: String,
    /// Unless the route is local, where it is.
    pub remote: Option<String>,
}

impl Target {
    pub fn of(store: &Store, policy: &LandingPolicy) -> Result<Self> {
        let remote = match policy.via {
            LandingRoute::Local => None,
            LandingRoute::Push | LandingRoute::PullRequest => {
                Some(Remote::required(store, None)?.name)
            }
        };
        Ok(Self {
            branch: policy.into.clone(),
            remote,
        })
    }

    /// The ref that says where it is, or was when it was last fetched.
    pub fn reference(&self) -> String {
        match &self.remote {
            Some(remote) => format!("refs/remotes/{remote}/{}", self.branch),
            None => format!("refs/heads/{}", self.branch),
        }
    }

    pub fn fetch(&self, store: &Store) -> Result<()> {
        match &self.remote {
            Some(remote) if !store.fetch_branch(remote, &self.branch)? => Err(self.missing()),
            _ => Ok(()),
        }
    }

    /// It asks the remote only if the branch has never been fetched.
    pub fn tip(&self, store: &Store) -> Result<ObjectId> {
        if let Some(tip) = store.read_ref(&self.reference())? {
            return Ok(tip);
        }
        self.fetch(store)?;
        store
            .read_ref(&self.reference())?
            .ok_or_else(|| self.missing())
    }

    fn missing(&self) -> Error {
        let message = format!("Work lands on {self}, and there is no such branch.");
        Error::new(
            Code::NotFound,
            message,
            LandingHint::MakeTarget {
                branch: self.branch.clone(),
            },
        )
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.remote {
            Some(remote) => write!(f, "{remote}/{}", self.branch),
            None => f.write_str(&self.branch),
        }
    }
}
