//! The usual way in which the code moves, a few plain commits on a branch, read without a process.

use std::collections::BTreeSet;

use gix::objs::{CommitRef, TreeRef};

use super::{CodeCommit, Message, ObjectId, Store};

/// More commits than this, or more changed folders in one, are left to git.
const FEW_COMMITS: usize = 20;
const FEW_FOLDERS: usize = 200;

impl Store {
    /// The commits that `new` adds to `old`, of those whose message `is_wanted`. `None` if it takes
    /// git to tell: for a merge, a branch that went or went back, or an object that is not here.
    pub fn few_new_commits(
        &self,
        old: &BTreeSet<ObjectId>,
        new: &BTreeSet<ObjectId>,
        is_wanted: impl Fn(&Message) -> bool,
    ) -> Option<Vec<CodeCommit>> {
        let mut wanted = Vec::new();
        let mut built_on = BTreeSet::new();
        let mut steps_left = FEW_COMMITS;
        for tip in new.difference(old) {
            let mut id = *tip;
            while !old.contains(&id) {
                steps_left = steps_left.checked_sub(1)?;
                let data = self.read_here(id)?;
                let commit = CommitRef::from_bytes(&data, id.kind()).ok()?;
                let ([parent], None) = (&Vec::from_iter(commit.parents())[..], commit.encoding)
                else {
                    return None;
                };

                let message = Message::parse(&String::from_utf8_lossy(commit.message));
                if is_wanted(&message) {
                    let author = commit.author().ok()?;
                    let before = self.read_here(*parent)?;
                    let before = CommitRef::from_bytes(&before, id.kind()).ok()?.tree();
                    wanted.push(CodeCommit {
                        id,
                        author: author.name.to_string(),
                        authored: author.seconds(),
                        committed: commit.committer().ok()?.seconds(),
                        message,
                        files: self.changed_paths(before, commit.tree())?,
                    });
                }
                id = *parent;
            }
            built_on.insert(id);
        }
        old.difference(new)
            .all(|gone| built_on.contains(gone))
            .then_some(wanted)
    }

    fn read_here(&self, id: ObjectId) -> Option<Vec<u8>> {
        Some(self.repo.try_find_object(id).ok()??.detach().data)
    }

    /// As `git log --name-only` lists them: links, submodules and changes of mode too.
    fn changed_paths(&self, before: ObjectId, after: ObjectId) -> Option<Vec<String>> {
        let empty = self.empty_tree();
        let mut paths = Vec::new();
        let mut folders = vec![(String::new(), before, after)];
        let mut steps_left = FEW_FOLDERS;
        while let Some((folder, before, after)) = folders.pop() {
            steps_left = steps_left.checked_sub(1)?;
            let data = [self.read_here(before)?, self.read_here(after)?];
            let entries = |data| {
                let tree = TreeRef::from_bytes(data, empty.kind()).ok()?;
                let keyed = |it: gix::objs::tree::EntryRef| {
                    let name = it.filename.to_string();
                    (name, it.mode.kind(), it.oid.to_owned())
                };
                Some(BTreeSet::from_iter(tree.entries.into_iter().map(keyed)))
            };
            let old = entries(&data[0])?;
            let new = entries(&data[1])?;

            let mut subfolders = std::collections::BTreeMap::new();
            for (side, entry) in (old.difference(&new).map(|it| (0, it)))
                .chain(new.difference(&old).map(|it| (1, it)))
            {
                let (name, kind, id) = entry;
                if *kind == gix::objs::tree::EntryKind::Tree {
                    subfolders.entry(name).or_insert([empty; 2])[side] = *id;
                } else {
                    paths.push(format!("{folder}{name}"));
                }
            }
            for (name, [before, after]) in subfolders {
                folders.push((format!("{folder}{name}/"), before, after));
            }
        }
        paths.sort();
        paths.dedup();
        Some(paths)
    }
}
