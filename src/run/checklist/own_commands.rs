//! The commands that need no approval, because the user's own file holds them.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::job::Options;
use super::language::TaskKind;
use super::snapshot::Snapshot;
use super::source::Checklist;
use super::tools;
use crate::error::Result;
use crate::run::engine::Environment;
use crate::run::prompts::cli_fences;

/// The commands that a user's own file, and those it includes, held when the run began. Any other
/// needs approval.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OwnCommands(BTreeSet<String>);

impl OwnCommands {
    pub fn read(env: &Environment, checklist: &Checklist, options: &Options) -> Result<Self> {
        let mut own = Self::default();
        if !options.distrusts_files
            && let Checklist::File(path) = checklist
            && !checklist.is_in_workspace()
        {
            own.add(
                env,
                path,
                &checklist.read(env)?,
                &mut vec![checklist.clone()],
            );
        }
        Ok(own)
    }

    /// Adds the commands of a file, and of those that it includes and that have not been `seen`.
    fn add(
        &mut self,
        env: &Environment,
        path: &Path,
        snapshot: &Snapshot,
        seen: &mut Vec<Checklist>,
    ) {
        self.0.extend(
            cli_fences(&snapshot.source)
                .into_iter()
                .map(|(_, script)| script),
        );
        self.0.extend(snapshot.profiles.lines());

        for task in &snapshot.tasks {
            if matches!(task.kind, TaskKind::Cli | TaskKind::Include) {
                self.0.insert(task.body.clone());
            }
            // A folder that cannot be listed fails the task itself.
            if let Ok(Some(command)) = tools::command(env, &task.body) {
                self.0.insert(command);
            }
            if task.kind != TaskKind::Include {
                continue;
            }

            // A file that cannot be read is no error, since an earlier task may be about to write
            // it.
            let Ok(included) = Checklist::at(&path.with_file_name("").join(&task.body)) else {
                continue;
            };
            if included.is_in_workspace() || seen.contains(&included) {
                continue;
            }
            seen.push(included.clone());
            if let Checklist::File(path) = &included
                && let Ok(snapshot) = included.read(env)
            {
                self.add(env, path, &snapshot, seen);
            }
        }
    }

    pub fn has(&self, command: &str) -> bool {
        self.0.contains(command)
    }
}
