//! Which closed boxes the engine or a person closed, and taking back the others.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::language::{Address, TaskKind};
use super::snapshot::Snapshot;
use super::source::Checklist;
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

/// Whether the run has parked since a worker last worked.
fn was_parked(saved: &SavedState) -> Result<bool> {
    Ok(saved.notes(PARKED)?.pop() == Some(true))
}

impl TrustedTicks {
    fn saved_in(saved: &SavedState) -> Result<Self> {
        let ticks = Self::default();
        for change in saved.notes(TICK_CHANGE)? {
            ticks.apply(&change);
        }
        Ok(ticks)
    }

    /// Branches are gone through again in any order, so these come from the checkpoint at once.
    pub fn resumed(run: &Run) -> Result<Self> {
        let ticks = run.with_saved(Self::saved_in)?;
        if !run.with_saved(was_parked)? {
            return Ok(ticks);
        }

        // Whoever ticked a box meanwhile is a person.
        for checklist in ticks.checklists() {
            match ticks.changes_in(run.env, &checklist) {
                Ok(change) => {
                    ticks.apply(&change);
                    run.note_aside(TICK_CHANGE, &change)?;
                }
                // The run may be done with a checklist that has gone since.
                Err(error) => run.env.warn(error),
            }
        }
        run.note_aside(PARKED, &false)?;
        Ok(ticks)
    }

    pub fn note_parked(run: &Run) -> Result<()> {
        run.note_aside(PARKED, &true)
    }

    /// For a run that will never go on.
    pub fn revert_abandoned(env: &Environment, saved: &SavedState) -> Result<()> {
        let ticks = Self::saved_in(saved)?;
        if was_parked(saved)? {
            return Ok(());
        }
        for checklist in ticks.checklists() {
            ticks.revert_untrusted(env, &checklist)?;
        }
        Ok(())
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
        for address in &change.opened {
            trusted.remove(address);
        }
        trusted.extend(change.closed.iter().cloned());
    }

    /// How the checklist's ticks differ from those that are trusted.
    fn changes_in(&self, env: &Environment, checklist: &Checklist) -> Result<TickChange> {
        let tasks = checklist.read(env)?.tasks;
        let now: HashSet<_> = tasks
            .into_iter()
            .filter(|task| task.is_closed)
            .map(|task| task.address)
            .collect();
        let before = self.of(checklist);
        Ok(TickChange {
            checklist: checklist.clone(),
            closed: now.difference(&before).cloned().collect(),
            opened: before.difference(&now).cloned().collect(),
        })
    }

    pub fn record(
        &self,
        run: &Run,
        find_change: impl FnOnce() -> Result<TickChange>,
    ) -> Result<()> {
        run.note(TICK_CHANGE, || {
            let change = find_change()?;
            self.apply(&change);
            Ok(change)
        })?;
        Ok(())
    }

    /// While no worker is at work, whoever ticks a box is a person.
    pub fn trust_current_ticks(&self, run: &Run, checklist: &Checklist) -> Result<()> {
        self.record(run, || self.changes_in(run.env, checklist))
    }

    /// The tasks whose ticks nothing vouches for. Evidence speaks for itself.
    fn untrusted(&self, checklist: &Checklist, snapshot: &Snapshot) -> Vec<usize> {
        let trusted = self.of(checklist);
        let mut indexes = Vec::new();
        for (index, task) in snapshot.tasks.iter().enumerate() {
            let is_proven = task.kind == TaskKind::Proof && task.note_values("waived").is_empty();
            if task.is_closed
                && snapshot.has_box(task)
                && !is_proven
                && !trusted.contains(&task.address)
            {
                indexes.push(index);
            }
        }
        indexes
    }

    /// Reopens what was closed during a step.
    pub fn revert_untrusted(&self, env: &Environment, checklist: &Checklist) -> Result<()> {
        let snapshot = checklist.read(env)?;
        let untrusted = self.untrusted(checklist, &snapshot);
        if untrusted.is_empty() {
            return Ok(());
        }

        let texts: Vec<_> = untrusted
            .into_iter()
            .map(|index| snapshot.tasks[index].text())
            .collect();
        let edit_note = BodyEdit {
            event: "a worker's tick taken back",
            about: &texts.join("; "),
            ..BodyEdit::default()
        };
        env.say(&format!("{}: {}", edit_note.event, edit_note.about));
        checklist.edit(env, edit_note, |now| {
            Ok(now.mark_all(&self.untrusted(checklist, now), false))
        })
    }
}
