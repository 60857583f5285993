//! The settings that a commit is judged by.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::landings::{Arrivals, Landings};
use crate::error::Result;
use crate::format::{Settings, layout};
use crate::git::{ObjectId, Snapshot, Store};
use crate::rules::Version;

/// For each commit whose policy or prompts nobody signed, the commit that has those in force.
pub(super) type Overruled = HashMap<ObjectId, ObjectId>;

/// A long history has few versions of its settings, so each is read once.
pub(super) struct InForce<'a> {
    pub store: &'a Store,
    pub overruled: Overruled,
    pub landings: Landings<'a>,
    by_blob: RefCell<HashMap<ObjectId, Option<Rc<Settings>>>>,
}

/// One parent of a commit.
pub(super) struct Parent<'a> {
    pub tree: Snapshot<'a>,
    /// The tree whose policy and prompts are in force there. It is its own, unless those are forged.
    pub governing: Snapshot<'a>,
    /// `None` if they are missing or unreadable, which is a violation of its own.
    pub settings: Option<Rc<Settings>>,
}

impl<'a> InForce<'a> {
    pub fn new(store: &'a Store, overruled: Overruled, arrivals: Arrivals) -> Self {
        Self {
            store,
            overruled,
            landings: Landings::new(store, arrivals),
            by_blob: RefCell::default(),
        }
    }

    /// With `None`, what comes before the first commit.
    pub fn parent(&self, commit: Option<ObjectId>) -> Result<Parent<'a>> {
        let tree = self.store.snapshot_at(commit)?;
        let governing = match commit.and_then(|commit| self.overruled.get(&commit)) {
            Some(earlier) => self.store.snapshot_at(Some(*earlier))?,
            None => tree,
        };
        Ok(Parent {
            tree,
            governing,
            settings: self.settings_in(governing)?,
        })
    }

    /// There is always one, since a first commit is compared with nothing.
    pub fn parents(&self, commits: &[ObjectId]) -> Result<Vec<Parent<'a>>> {
        if commits.is_empty() {
            return Ok(vec![self.parent(None)?]);
        }
        commits
            .iter()
            .map(|commit| self.parent(Some(*commit)))
            .collect()
    }

    /// Its parents' highest `format`, so that no commit chooses its own rules. Only one whose
    /// parents name none does.
    pub fn version(&self, tree: Snapshot, parents: &[Parent]) -> Result<Version> {
        let named = parents
            .iter()
            .filter_map(|parent| parent.settings.as_deref());
        Ok(match named.map(Version::of).max() {
            Some(version) => version,
            None => self
                .settings_in(tree)?
                .map_or(Version::Format1, |own| Version::of(&own)),
        })
    }

    fn settings_in(&self, tree: Snapshot) -> Result<Option<Rc<Settings>>> {
        let Some(blob) = tree.blob(layout::SETTINGS)? else {
            return Ok(None);
        };
        if let Some(known) = self.by_blob.borrow().get(&blob) {
            return Ok(known.clone());
        }
        let settings = Settings::parse(&self.store.read(blob)?).ok().map(Rc::new);
        self.by_blob.borrow_mut().insert(blob, settings.clone());
        Ok(settings)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::process::Command;

    use super::*;
    use crate::error::Code;
    use crate::git::Message;
    use crate::workspace::audit::commit::judge_commit;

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
            let in_force = InForce::new(&store, Overruled::new(), Arrivals::default());
            let broken = judge_commit(&in_force, &finishing).unwrap();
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
