//! Coming back to the tasks that are ticked, to undo one or to verify them again.

use super::language::{Task, TaskKind};
use super::own::Own;
use super::sheet::{Page, Sheet};
use super::turn::Turn;
use super::walk::{Chosen, Scope, Shared, Walk};
use crate::error::Result;
use crate::run::engine::Run;
use crate::run::program::Program;
use crate::workspace::BodyEdit;

/// The ticked tasks that had an effect of their own.
fn carried_out(page: Page) -> Vec<Chosen> {
    let has_effect =
        |task: &Task| matches!(task.kind, TaskKind::Work | TaskKind::Quick | TaskKind::Cli | TaskKind::Verify);
    let mut tasks: Vec<_> =
        page.tasks.into_iter().filter(|task| task.is_closed && has_effect(task) && task.skips().0.is_empty()).collect();
    tasks.sort_by_key(|task| (task.end, std::cmp::Reverse(task.line)));
    tasks.into_iter().map(|task| Chosen { task, profiles: page.profiles.clone() }).collect()
}

/// Calls `work` with a turn for each of the tasks that `pick` gives.
pub(super) fn with_turns(
    run: &Run,
    shared: &Shared,
    sheet: &Sheet,
    pick: impl FnOnce(Vec<Chosen>) -> Result<Vec<Chosen>>,
    mut work: impl FnMut(&Turn) -> Result<()>,
) -> Result<()> {
    let (own, picked) = run.note("picked", || {
        Ok((Own::read(run.env, sheet, shared.options)?, pick(carried_out(sheet.read(run.env)?))?))
    })?;
    let walk = Walk::new(run.env, shared, sheet, &own);
    walk.believe_all(run)?;
    picked.into_iter().try_for_each(|chosen| work(&Turn::new(run, &walk, &Scope::default(), chosen)))
}

impl Turn<'_> {
    pub fn untick(&self, event: &str) -> Result<()> {
        let said = BodyEdit { event, about: self.task.text(), entry: None };
        self.walk.set(self.run, said, false, |page| Ok(vec![page.expect(&self.task.address)?]), |_| Ok(Vec::new()))
    }
}
