//! Which version of the rules a commit is judged by.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::error::Result;
use crate::format::{Settings, layout};
use crate::git::{ObjectId, Snapshot, Store};
use crate::rules::Version;

/// A long history has few versions of its settings, so each is read once.
pub(super) struct RuleVersions<'a> {
    pub store: &'a Store,
    by_settings: RefCell<HashMap<ObjectId, Option<Version>>>,
}

impl<'a> RuleVersions<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self {
            store,
            by_settings: RefCell::default(),
        }
    }

    /// Its parents' highest `format`, so that no commit chooses its own rules. Only one whose
    /// parents name none does.
    pub fn for_commit(&self, tree: Snapshot, parents: &[ObjectId]) -> Result<Version> {
        let mut highest = None;
        for parent in parents {
            highest = highest.max(self.named_in(self.store.snapshot_at(Some(*parent))?)?);
        }
        match highest {
            Some(version) => Ok(version),
            None => Ok(self.named_in(tree)?.unwrap_or(Version::Format1)),
        }
    }

    /// `None` if the settings are missing or unreadable, which is a violation of its own.
    fn named_in(&self, tree: Snapshot) -> Result<Option<Version>> {
        let Some(file) = tree.file(layout::SETTINGS)? else {
            return Ok(None);
        };
        if let Some(known) = self.by_settings.borrow().get(&file.blob) {
            return Ok(*known);
        }
        let settings = Settings::parse(&self.store.read(file.blob)?);
        let version = settings.ok().map(|settings| Version::of(&settings));
        self.by_settings.borrow_mut().insert(file.blob, version);
        Ok(version)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::process::Command;

    use super::*;
    use crate::error::Code;
    use crate::git::Message;
    use crate::workspace::audit::judge_commit;

    /// A commit whose one ticket has an open box under a decorated heading, which only format 2
    /// counts.
    fn commit(store: &Store, parents: &[ObjectId], format: u64, status: &str) -> ObjectId {
        let ticket = "---\ntitle: Login\n---\n\n## Acceptance Criteria (the what)\n\n- [ ] Works\n"
            .to_owned();
        let files = [
            (layout::SETTINGS.to_owned(), format!("format: {format}\n")),
            (format!("tickets/{status}/TICKET-001.md"), ticket),
        ];
        let edits = BTreeMap::from(
            files.map(|(path, text)| (path, Some(store.add_blob(text.into()).unwrap()))),
        );
        let tree = store
            .snapshot_at(None)
            .unwrap()
            .edited(&edits)
            .unwrap()
            .tree;
        store
            .add_commit(tree, parents, &Message::new("Edit"))
            .unwrap()
    }

    #[test]
    fn a_commit_is_judged_by_the_format_of_its_parents() {
        let folder = tempfile::tempdir().unwrap();
        let setup = "git init -q && git config user.name Tester && git config user.email tester@example.invalid \
            && git config commit.gpgSign false";
        assert!(
            Command::new("sh")
                .args(["-c", setup])
                .current_dir(&folder)
                .status()
                .unwrap()
                .success()
        );
        let store = Store::discover(folder.path()).unwrap();

        // The parents' formats, the commit's own, and whether it may finish the ticket.
        let rows: [(&[u64], u64, bool); 5] = [
            (&[1], 1, true),
            (&[1], 2, true),
            (&[2], 2, false),
            (&[2], 1, false),
            (&[1, 2], 2, false),
        ];
        for (formats, own, is_allowed) in rows {
            let parents = Vec::from_iter(
                formats
                    .iter()
                    .map(|format| commit(&store, &[], *format, "in-progress")),
            );
            let finishing = store.commit(commit(&store, &parents, own, "done")).unwrap();
            let broken = judge_commit(&RuleVersions::new(&store), &finishing).unwrap();
            let is_incomplete = broken
                .iter()
                .any(|(_, error)| error.code == Code::IncompleteCriteria);
            assert_eq!(
                !is_incomplete, is_allowed,
                "{formats:?} -> {own}: {broken:?}"
            );
        }
    }
}
