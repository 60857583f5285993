//! The commands that need no approval, because the user's own file holds them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::job::Options;
use super::language::TaskKind;
use super::source::Checklist;
use crate::error::Result;
use crate::run::engine::Environment;
use crate::run::prompts::cli_fences;

/// The commands that a user's own file, and those it includes, held when the run began. Any other needs approval.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OwnCommands(BTreeSet<String>);

impl OwnCommands {
    pub fn read(env: &Environment, checklist: &Checklist, options: &Options) -> Result<Self> {
        let (mut own, mut checklists) = (Self::default(), vec![checklist.clone()]);
        for index in 0.. {
            let Some(checklist) = checklists.get(index).filter(|_| !options.distrusts_files) else { break };
            let Checklist::File(path) = checklist.clone() else { continue };
            let snapshot = match checklist.read(env) {
                _ if checklist.is_in_workspace() => continue,
                // An earlier task may be about to write it.
                Err(_) if index > 0 => continue,
                snapshot => snapshot?,
            };
            for task in snapshot.tasks.iter().filter(|task| matches!(task.kind, TaskKind::Cli | TaskKind::Include)) {
                let included =
                    (task.kind == TaskKind::Include).then(|| Checklist::at(&path.with_file_name("").join(&task.body)));
                checklists.extend(included.and_then(Result::ok).filter(|included| !checklists.contains(included)));
                own.0.insert(task.body.clone());
            }
            own.0.extend(
                cli_fences(&snapshot.source).into_iter().map(|(_, script)| script).chain(snapshot.profiles.lines()),
            );
        }
        Ok(own)
    }

    pub fn has(&self, command: &str) -> bool {
        self.0.contains(command)
    }
}
