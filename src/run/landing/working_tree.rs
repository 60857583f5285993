//! Running commands on the working tree as it is, for `adr check`.

use std::collections::HashMap;

use super::tester::{Tester, ensure_trusted};
use crate::error::{Code, Error, LandingHint, Result};
use crate::git::tree_of_worktree;
use crate::run::engine::Environment;
use crate::run::once;

/// For each, how it failed, if it did. One that is given twice runs once.
pub fn try_each(env: &Environment, commands: &[String]) -> Result<Vec<Option<String>>> {
    if commands.is_empty() {
        return Ok(Vec::new());
    }
    let top = env.worktree()?;
    ensure_trusted(env, commands).map_err(|error| match error.code {
        Code::ApprovalRequired => error.with_hint(LandingHint::TrustChecks),
        _ => error,
    })?;

    env.workspace(|workspace| {
        let store = workspace.store();
        once::run(env, "check the decisions", |run| {
            let tree = tree_of_worktree(top)?.parse().map_err(Error::git)?;
            let tester = Tester::new(run, store, &[], None)?;
            let mut failures = HashMap::new();
            for command in commands {
                if !failures.contains_key(command) {
                    let failure = tester.run_in(top, tree, "check", command)?;
                    failures.insert(command, failure.map(|it| it.with_last_words()));
                }
            }
            Ok(commands
                .iter()
                .map(|command| failures[command].clone())
                .collect())
        })
    })
}
