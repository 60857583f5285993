//! Coming back to the tasks that are ticked, to undo one or to verify them again.

use super::language::TaskKind;
use super::own_commands::OwnCommands;
use super::runner::{ChecklistRunner, ChosenTask, Scope, SharedState};
use super::snapshot::Snapshot;
use super::source::Checklist;
use super::task_runner::TaskRunner;
use crate::error::Result;
use crate::run::engine::Run;
use crate::workspace::BodyEdit;

/// The ticked tasks that had an effect of their own.
fn done_tasks(snapshot: Snapshot) -> Vec<ChosenTask> {
    let mut tasks = snapshot.tasks;
    tasks.retain(|task| {
        let has_effect = matches!(
            task.kind,
            TaskKind::Work | TaskKind::Quick | TaskKind::Cli | TaskKind::Verify
        );
        task.is_closed && has_effect && task.skips().by_tasks.is_empty()
    });
    // Children were done before their parent.
    tasks.sort_by_key(|task| (task.end, std::cmp::Reverse(task.line)));
    tasks
        .into_iter()
        .map(|task| ChosenTask {
            task,
            profiles: snapshot.profiles.clone(),
        })
        .collect()
}

/// Calls `work` for each of the done tasks that `pick` gives.
pub(super) fn for_done_tasks(
    run: &Run,
    shared: &SharedState,
    checklist: &Checklist,
    pick: impl FnOnce(Vec<ChosenTask>) -> Result<Vec<ChosenTask>>,
    mut work: impl FnMut(&TaskRunner) -> Result<()>,
) -> Result<()> {
    let (own, picked) = run.note("picked", || {
        let own = OwnCommands::read(run.env, checklist, shared.options)?;
        let picked = pick(done_tasks(checklist.read(run.env)?))?;
        Ok((own, picked))
    })?;

    let runner = ChecklistRunner::new(run.env, shared, checklist, &own);
    runner.trust_current_ticks(run)?;
    for chosen in picked {
        work(&TaskRunner::new(run, &runner, &Scope::default(), chosen))?;
    }
    Ok(())
}

impl TaskRunner<'_> {
    pub fn untick(&self, event: &str) -> Result<()> {
        let edit_note = BodyEdit {
            event,
            about: self.task.text(),
            ..BodyEdit::default()
        };
        self.runner.set_marks(
            self.run,
            edit_note,
            false,
            |snapshot| Ok(vec![snapshot.expect(&self.task.address)?]),
            |_| Ok(Vec::new()),
        )
    }
}
