//! Which closed boxes the engine or a person closed, and taking back the others.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::language::{Address, Task, TaskKind};
use super::source::{Checklist, Snapshot};
use crate::error::Result;
use crate::run::engine::{Environment, Run, SavedState, locked};
use crate::workspace::BodyEdit;

const TICK_CHANGE: &str = "belief";
const PARKED: &str = "parked";

#[derive(Default)]
pub struct TrustedTicks(Mutex<HashMap<Checklist, HashSet<Address>>>);

#[derive(Serialize, Deserialize)]
pub struct TickChange {
    #[serde(rename = "sheet")]
    pub checklist: Checklist,
    pub closed: Vec<Address>,
    pub opened: Vec<Address>,
}

impl TrustedTicks {
    /// What a checkpoint holds, and whether its run has parked since a worker last worked.
    fn saved_in(saved: &SavedState) -> Result<(Self, bool)> {
        let ticks = Self::default();
        saved.notes(TICK_CHANGE)?.iter().for_each(|change| ticks.apply(change));
        Ok((ticks, saved.notes(PARKED)?.pop() == Some(true)))
    }

    /// Branches are gone through again in any order, so these come from the checkpoint at once.
    pub fn resumed(run: &Run) -> Result<Self> {
        let (ticks, was_parked) = run.with_saved(Self::saved_in)?;
        if was_parked {
            // Whoever ticked a box meanwhile is a person.
            for checklist in ticks.checklists() {
                // The run may be done with a checklist that has gone since.
                let change = match ticks.changes_since(run.env, &checklist) {
                    Ok(change) => change,
                    Err(failure) => {
                        run.env.warn(failure);
                        continue;
                    }
                };
                ticks.apply(&change);
                run.note_aside(TICK_CHANGE, &change)?;
            }
            run.note_aside(PARKED, &false)?;
        }
        Ok(ticks)
    }

    pub fn note_parked(run: &Run) -> Result<()> {
        run.note_aside(PARKED, &true)
    }

    /// For a run that will never go on.
    pub fn revert_abandoned(env: &Environment, saved: &SavedState) -> Result<()> {
        let (ticks, was_parked) = Self::saved_in(saved)?;
        ticks
            .checklists()
            .iter()
            .filter(|_| !was_parked)
            .try_for_each(|checklist| ticks.revert_untrusted(env, checklist))
    }

    fn checklists(&self) -> Vec<Checklist> {
        locked(&self.0).keys().cloned().collect()
    }

    fn of(&self, checklist: &Checklist) -> HashSet<Address> {
        locked(&self.0).get(checklist).cloned().unwrap_or_default()
    }

    fn apply(&self, change: &TickChange) {
        let mut all = locked(&self.0);
        let trusted = all.entry(change.checklist.clone()).or_default();
        change.opened.iter().for_each(|address| _ = trusted.remove(address));
        trusted.extend(change.closed.iter().cloned());
    }

    fn changes_since(&self, env: &Environment, checklist: &Checklist) -> Result<TickChange> {
        let closed = checklist.read(env)?.tasks.into_iter().filter(|task| task.is_closed).map(|task| task.address);
        let (now, before) = (HashSet::from_iter(closed), self.of(checklist));
        let [closed, opened] = [now.difference(&before), before.difference(&now)].map(|it| it.cloned().collect());
        Ok(TickChange { checklist: checklist.clone(), closed, opened })
    }

    pub fn record(&self, run: &Run, change: impl FnOnce() -> Result<TickChange>) -> Result<()> {
        run.note(TICK_CHANGE, || change().inspect(|change| self.apply(change))).map(drop)
    }

    /// While no worker is at work, whoever ticks a box is a person.
    pub fn trust_current_ticks(&self, run: &Run, checklist: &Checklist) -> Result<()> {
        self.record(run, || self.changes_since(run.env, checklist))
    }

    /// Reopens what was closed during a step. Evidence speaks for itself.
    pub fn revert_untrusted(&self, env: &Environment, checklist: &Checklist) -> Result<()> {
        let forged = |snapshot: &Snapshot| {
            let trusted = self.of(checklist);
            let is_proven = |task: &Task| task.kind == TaskKind::Proof && task.note_values("waived").is_empty();
            let is_forged = |task: &Task| {
                task.is_closed && snapshot.has_box(task) && !is_proven(task) && !trusted.contains(&task.address)
            };
            Vec::from_iter((0..snapshot.tasks.len()).filter(|index| is_forged(&snapshot.tasks[*index])))
        };
        let snapshot = checklist.read(env)?;
        let texts: Vec<_> = forged(&snapshot).into_iter().map(|index| snapshot.tasks[index].text()).collect();
        if texts.is_empty() {
            return Ok(());
        }
        let edit_note = BodyEdit { event: "a worker's tick taken back", about: &texts.join("; "), entry: None };
        env.say(&format!("{}: {}", edit_note.event, edit_note.about));
        checklist.edit(env, edit_note, |snapshot| {
            Ok(forged(snapshot).into_iter().flat_map(|index| snapshot.mark(index, false)).collect())
        })
    }
}
