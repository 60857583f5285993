//! Which closed boxes the engine or a person closed, and taking back the others.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::language::{Address, Task, TaskKind};
use super::sheet::{Page, Sheet};
use crate::error::Result;
use crate::run::engine::{Environment, Run, SavedState, locked};
use crate::workspace::BodyEdit;

const BELIEF: &str = "belief";
const PARKED: &str = "parked";

#[derive(Default)]
pub struct Beliefs(Mutex<HashMap<Sheet, HashSet<Address>>>);

#[derive(Serialize, Deserialize)]
pub struct Change {
    pub sheet: Sheet,
    pub closed: Vec<Address>,
    pub opened: Vec<Address>,
}

impl Beliefs {
    /// What a checkpoint holds, and whether its run has parked since a worker last worked.
    fn saved_in(saved: &SavedState) -> Result<(Self, bool)> {
        let beliefs = Self::default();
        saved.notes(BELIEF)?.iter().for_each(|change| beliefs.adopt(change));
        Ok((beliefs, saved.notes(PARKED)?.pop() == Some(true)))
    }

    /// Branches are gone through again in any order, so these come from the checkpoint at once.
    pub fn resumed(run: &Run) -> Result<Self> {
        let (beliefs, was_parked) = run.with_saved(Self::saved_in)?;
        if was_parked {
            // Whoever ticked a box meanwhile is a person.
            for sheet in beliefs.sheets() {
                // The run may be done with a checklist that has gone since.
                let change = match beliefs.as_it_stands(run.env, &sheet) {
                    Ok(change) => change,
                    Err(trouble) => {
                        run.env.warn(trouble);
                        continue;
                    }
                };
                beliefs.adopt(&change);
                run.note_aside(BELIEF, &change)?;
            }
            run.note_aside(PARKED, &false)?;
        }
        Ok(beliefs)
    }

    pub fn note_parked(run: &Run) -> Result<()> {
        run.note_aside(PARKED, &true)
    }

    /// For a run that will never go on.
    pub fn take_back_abandoned(env: &Environment, saved: &SavedState) -> Result<()> {
        let (beliefs, was_parked) = Self::saved_in(saved)?;
        beliefs.sheets().iter().filter(|_| !was_parked).try_for_each(|sheet| beliefs.take_back(env, sheet))
    }

    fn sheets(&self) -> Vec<Sheet> {
        locked(&self.0).keys().cloned().collect()
    }

    fn of(&self, sheet: &Sheet) -> HashSet<Address> {
        locked(&self.0).get(sheet).cloned().unwrap_or_default()
    }

    fn adopt(&self, change: &Change) {
        let mut all = locked(&self.0);
        let believed = all.entry(change.sheet.clone()).or_default();
        change.opened.iter().for_each(|address| _ = believed.remove(address));
        believed.extend(change.closed.iter().cloned());
    }

    fn as_it_stands(&self, env: &Environment, sheet: &Sheet) -> Result<Change> {
        let closed = sheet.read(env)?.tasks.into_iter().filter(|task| task.is_closed).map(|task| task.address);
        let (now, before) = (HashSet::from_iter(closed), self.of(sheet));
        let [closed, opened] = [now.difference(&before), before.difference(&now)].map(|it| it.cloned().collect());
        Ok(Change { sheet: sheet.clone(), closed, opened })
    }

    pub fn believe(&self, run: &Run, change: impl FnOnce() -> Result<Change>) -> Result<()> {
        run.note(BELIEF, || change().inspect(|change| self.adopt(change))).map(drop)
    }

    /// While no worker is at work, whoever ticks a box is a person.
    pub fn believe_all(&self, run: &Run, sheet: &Sheet) -> Result<()> {
        self.believe(run, || self.as_it_stands(run.env, sheet))
    }

    /// Reopens what was closed during a step. Evidence speaks for itself.
    pub fn take_back(&self, env: &Environment, sheet: &Sheet) -> Result<()> {
        let forged = |page: &Page| {
            let believed = self.of(sheet);
            let is_proven = |task: &Task| task.kind == TaskKind::Proof && task.noted("waived").is_empty();
            let is_forged = |task: &Task| {
                task.is_closed && page.has_box(task) && !is_proven(task) && !believed.contains(&task.address)
            };
            Vec::from_iter((0..page.tasks.len()).filter(|index| is_forged(&page.tasks[*index])))
        };
        let page = sheet.read(env)?;
        let texts: Vec<_> = forged(&page).into_iter().map(|index| page.tasks[index].text()).collect();
        if texts.is_empty() {
            return Ok(());
        }
        let said = BodyEdit { event: "a worker's tick taken back", about: &texts.join("; "), entry: None };
        env.say(&format!("{}: {}", said.event, said.about));
        sheet.edit(env, said, |page| Ok(forged(page).into_iter().flat_map(|index| page.mark(index, false)).collect()))
    }
}
