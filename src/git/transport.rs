//! Fetching and pushing branches of the code.

use super::{ObjectId, Store};
use crate::error::{Code, Error, Result};

impl Store {
    /// Brings its remote-tracking branch up to date. `false` means that the remote has no such
    /// branch.
    pub fn fetch_branch(&self, remote: &str, branch: &str) -> Result<bool> {
        // As a pattern, a name that the remote lacks is no error, and its tracking branch is
        // pruned.
        let tracking = format!("refs/remotes/{remote}/{branch}");
        let refspec = format!("+refs/heads/{branch}*:{tracking}*");
        let options = [
            "--quiet",
            "--prune",
            "--no-tags",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
        ];
        let fetch = self
            .git(["fetch"])
            .args(options)
            .args(["--", remote, &refspec]);
        if let Err(failure) = fetch.text() {
            let hint = "Check the network and `git remote -v`, then run it again.";
            return Err(Error::new(Code::RemoteUnreachable, failure.message, hint));
        }
        Ok(self.read_ref(&tracking)?.is_some())
    }

    /// Sets the remote's branch to `commit`, only if it is at `expected`. `None` expects no such
    /// branch.
    pub fn push_branch(
        &self,
        remote: &str,
        branch: &str,
        expected: Option<ObjectId>,
        commit: ObjectId,
    ) -> Result<()> {
        let name = format!("refs/heads/{branch}");
        let lease = format!(
            "--force-with-lease={name}:{}",
            expected.map(|id| id.to_string()).unwrap_or_default()
        );
        let push = self.git([
            "push",
            "--quiet",
            "--no-follow-tags",
            &lease,
            "--",
            remote,
            &format!("{commit}:{name}"),
        ]);
        if let Err(failure) = push.text() {
            let message = format!("'{remote}' did not take {branch}.");
            let hint = "Nothing was lost. Settle what the server says, then run it again.";
            return Err(Error::new(Code::PushRefused, message, hint)
                .with("why", Vec::from_iter(failure.message.lines())));
        }
        Ok(())
    }
}
