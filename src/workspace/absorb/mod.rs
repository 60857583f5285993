//! Recording hand edits: working out what each one asks for, judging them, and holding back those
//! that cannot stand.

mod holding;
mod judging;
mod leftovers;
mod reading;

use self::reading::Reading;
use super::session::{Locking, Mode, Session};
use crate::error::Result;
use crate::format::{Decision, Entity};
use crate::git::Message;
use crate::rules;
use crate::workspace::draft::Draft;
use crate::workspace::folder::{Edit, Scope, Suspects};
use crate::workspace::journal::{self, op};

impl Session<'_> {
    pub fn look(&mut self, scope: Scope) -> Result<()> {
        self.look_with(scope, None)
    }

    pub fn look_with(&mut self, scope: Scope, reason: Option<&str>) -> Result<()> {
        let Some(folder) = &self.folder else {
            return Ok(());
        };
        if self.looked >= Some(scope) {
            return Ok(());
        }

        if folder.is_new() {
            self.ensure_locked()?;
        }
        if folder.is_new() || scope > Scope::Open {
            self.store.turn.give_way();
        }

        self.looked = Some(scope);
        self.absorb(folder.scan(scope)?, reason)?;
        self.warn_of_strays()
    }

    /// Records the suspects' edits, and any that were held before, as one commit.
    pub fn absorb(&mut self, mut suspects: Suspects, reason: Option<&str>) -> Result<()> {
        if self.mode == Mode::Passive {
            return Ok(());
        }
        let Some(folder) = &mut self.folder else {
            return Ok(());
        };

        for (key, paths) in folder.held() {
            suspects.entry(key).or_default().extend(paths);
        }
        // A stale copy at an unusual path is found only by a scan, which may come after the key was
        // first read.
        suspects.retain(|key, paths| {
            let is_unread = self.examined.insert(key.clone());
            is_unread || (!paths.is_empty() && !self.held.contains_key(key))
        });

        let edits = folder.inspect(suspects)?;
        self.record(edits, reason)
    }

    pub fn record(&mut self, edits: Vec<Edit>, reason: Option<&str>) -> Result<()> {
        if !edits.is_empty() {
            self.ensure_locked()?;
        }
        let mut pending = Vec::new();
        for edit in self.without_leftovers(edits)? {
            match self.read_edit(&edit)? {
                Reading::Changed(content) => pending.push((edit, content)),
                Reading::Unchanged => self.accept(&edit),
                Reading::Refused(cause) => self.hold(&edit, vec![cause]),
            }
        }

        // Holding one edit back can change the verdict on another.
        while !pending.is_empty() {
            let (draft, mut objections) = self.try_together(&pending, reason)?;
            if objections.iter().all(Vec::is_empty) {
                let decisions = self.decisions_in(&draft, &self.settings())?;
                self.object_to_decisions(&draft, &decisions, &pending, reason, &mut objections)?;
                if objections.iter().all(Vec::is_empty) {
                    let edits = pending.into_iter().map(|(edit, _)| edit).collect();
                    return self.publish(&draft, decisions, edits, reason);
                }
            }

            let judged = std::mem::take(&mut pending);
            for ((edit, content), causes) in judged.into_iter().zip(objections) {
                if causes.is_empty() {
                    pending.push((edit, content));
                } else {
                    self.hold(&edit, causes);
                }
            }
        }
        Ok(())
    }

    fn publish(
        &mut self,
        draft: &Draft,
        decisions: Vec<Decision>,
        edits: Vec<Edit>,
        reason: Option<&str>,
    ) -> Result<()> {
        let message = journal::with_reason(describe(draft, &edits), reason);
        let has_changed = match self.commit_edits(draft, decisions, message) {
            Ok(has_changed) => has_changed,
            Err(error) if self.must_begin_again() => return Err(error),
            Err(error) => {
                for edit in &edits {
                    self.hold(edit, vec![error.clone()]);
                }
                return Ok(());
            }
        };

        self.advise(draft);
        for edit in edits {
            self.accept(&edit);
            if has_changed {
                self.attempt.recorded.push(edit.key);
            }
        }
        Ok(())
    }

    /// Returns whether there was anything to commit.
    fn commit_edits(
        &mut self,
        draft: &Draft,
        decisions: Vec<Decision>,
        message: Message,
    ) -> Result<bool> {
        let Some(commit) = self.write_commit(draft, decisions, message)? else {
            return Ok(false);
        };
        self.advance(commit)?;
        // A reader needs its turn for nothing else.
        if self.attempt.locking < Locking::FolderAndTurn {
            self.store.turn.give_way();
        }
        Ok(true)
    }

    /// Warns of what is allowed but was hardly meant.
    pub fn advise(&self, draft: &Draft) {
        for (_, change) in draft.changes() {
            let Some(after) = change.after.as_ref().and_then(Entity::ticket) else {
                continue;
            };
            let before = change.before.as_ref().and_then(Entity::ticket);
            for warning in rules::advice::about(before, after) {
                self.warn(warning);
            }
        }
    }
}

fn describe(draft: &Draft, edits: &[Edit]) -> Message {
    let [edit] = edits else {
        return journal::message(op::EDIT, &format!("{} files edited by hand", edits.len()));
    };
    let changed = draft.changes().find(|(id, _)| edit.key.id() == Some(*id));
    if let Some((id, change)) = changed
        && let Some(after) = &change.after
    {
        let event = match (change.before.as_ref().map(Entity::status), after.status()) {
            (None, _) => "created by hand".to_owned(),
            (Some(Some(from)), Some(to)) if from != to => format!("{from} -> {to}"),
            _ => "edited".to_owned(),
        };
        return journal::about(op::EDIT, id, &event, after.title());
    }
    journal::message(op::EDIT, &format!("{}: edited", edit.key))
}
