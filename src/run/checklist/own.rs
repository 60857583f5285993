//! The commands that need no approval, because the user's own file holds them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::job::Options;
use super::language::TaskKind;
use super::sheet::Sheet;
use crate::error::Result;
use crate::run::engine::Environment;
use crate::run::prompts::cli_fences;

/// The commands that a user's own file, and those it includes, held when the run began. Any other needs approval.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Own(BTreeSet<String>);

impl Own {
    pub fn read(env: &Environment, sheet: &Sheet, options: &Options) -> Result<Self> {
        let (mut own, mut sheets) = (Self::default(), vec![sheet.clone()]);
        for index in 0.. {
            let Some(sheet) = sheets.get(index).filter(|_| !options.distrusts_files) else { break };
            let Sheet::File(path) = sheet.clone() else { continue };
            let page = match sheet.read(env) {
                _ if sheet.is_in_workspace() => continue,
                // An earlier task may be about to write it.
                Err(_) if index > 0 => continue,
                page => page?,
            };
            for task in page.tasks.iter().filter(|task| matches!(task.kind, TaskKind::Cli | TaskKind::Include)) {
                let included =
                    (task.kind == TaskKind::Include).then(|| Sheet::at(&path.with_file_name("").join(&task.body)));
                sheets.extend(included.and_then(Result::ok).filter(|included| !sheets.contains(included)));
                own.0.insert(task.body.clone());
            }
            own.0.extend(cli_fences(&page.source).into_iter().map(|(_, script)| script).chain(page.profiles.lines()));
        }
        Ok(own)
    }

    pub fn has(&self, command: &str) -> bool {
        self.0.contains(command)
    }
}
