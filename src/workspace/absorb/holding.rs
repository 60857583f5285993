//! Holding back an edit that cannot be recorded, and saying how to get on.

use crate::error::{Code, Error, Hint, WorkspaceHint};
use crate::format::Key;
use crate::workspace::folder::Edit;
use crate::workspace::session::Session;

impl Session<'_> {
    /// Why an edit is held, for a caller who will tell of it. The session then does not warn of it
    /// as well.
    pub fn take_causes(&mut self, key: &Key) -> Vec<Error> {
        self.held
            .get_mut(key)
            .map(std::mem::take)
            .unwrap_or_default()
    }

    pub(super) fn accept(&mut self, edit: &Edit) {
        self.held.remove(&edit.key);
        if let Some(folder) = &mut self.folder {
            folder.accept(edit);
        }
    }

    pub(super) fn hold(&mut self, edit: &Edit, causes: Vec<Error>) {
        let causes = causes.into_iter().map(|cause| explained(edit, cause));
        self.held.insert(edit.key.clone(), causes.collect());
        if let Some(folder) = &mut self.folder {
            folder.hold(edit);
        }
    }
}

/// The cause with a way out, and with the path of the file that was edited.
fn explained(edit: &Edit, mut cause: Error) -> Error {
    let names_a_copy = edit
        .copies
        .iter()
        .any(|copy| Some(&copy.path) == cause.path.as_ref());
    let changed = edit
        .copies
        .iter()
        .find(|copy| copy.file().is_none() || copy.file() != edit.shown.as_ref());
    if !names_a_copy && let Some(copy) = changed {
        cause.path = Some(copy.path.clone());
    }

    let hint = way_out(&edit.key, &cause);
    cause.with_hint(hint)
}

/// While an edit is held, commands on its entity refuse, so a rule's usual hint has to come second.
fn way_out(key: &Key, cause: &Error) -> Hint {
    let key = key.to_string();
    match cause.code {
        Code::ReasonRequired | Code::Blocked | Code::AlreadyClaimed | Code::ClaimLapsed => {
            WorkspaceHint::SaveOrRestore { key }.into()
        }
        Code::Unproven => Hint::from(WorkspaceHint::Restore { key }).and(cause.next_step()),
        Code::IncompleteCriteria => WorkspaceHint::TickOrRestore { key }.into(),
        Code::AdrFrozen | Code::InvalidTransition | Code::EditConflict | Code::DependencyCycle => {
            Hint::from(WorkspaceHint::RestoreAndKeepCopy { key }).and(cause.next_step())
        }
        _ => cause
            .next_step()
            .and(WorkspaceHint::UnrecordedUntilThen { key }),
    }
}
