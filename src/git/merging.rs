//! Making commits of the code without a worktree.

use super::patch::ChangedFile;
use super::{ObjectId, Store};
use crate::error::{AtPath, Error, Result};

pub enum MergedTree {
    Clean(ObjectId),
    /// With the files that conflict.
    Conflict(Vec<String>),
}

/// A commit's author and whole message.
pub struct Authored {
    name: String,
    email: String,
    date: String,
    pub message: String,
}

impl Store {
    pub fn merge_trees(&self, ours: ObjectId, theirs: ObjectId) -> Result<MergedTree> {
        let merge = self.git([
            "merge-tree",
            "--write-tree",
            "--name-only",
            "--no-messages",
            "-z",
        ]);
        let output = merge
            .args([ours.to_string(), theirs.to_string()])
            .output()?;
        let listing = String::from_utf8_lossy(&output.stdout);
        let mut fields = listing.split_terminator('\0');

        match (output.status.code(), fields.next()) {
            (Some(0), Some(tree)) => Ok(MergedTree::Clean(tree.parse().map_err(Error::git)?)),
            (Some(1), Some(_)) => Ok(MergedTree::Conflict(fields.map(str::to_owned).collect())),
            _ => Err(Error::git(String::from_utf8_lossy(&output.stderr).trim())),
        }
    }

    /// The tree that picking a commit of one parent onto another would give.
    pub fn pick_tree(&self, onto: ObjectId, commit: ObjectId) -> Result<MergedTree> {
        // Before git 2.40 a merge cannot be told its base, so `onto` gets a stand-in with the right
        // one.
        let parents = self.commit(commit)?.parents;
        let stand_in = self.unsigned_commit(self.commit(onto)?.tree, &parents)?;
        self.merge_trees(stand_in, commit)
    }

    pub fn authored(&self, commit: ObjectId) -> Result<Authored> {
        let log = self.git([
            "log",
            "-1",
            "--no-show-signature",
            "--encoding=UTF-8",
            "--date=raw",
        ]);
        let text = log
            .args([
                "--format=%an%x00%ae%x00%ad%x00%B",
                &commit.to_string(),
                "--",
            ])
            .text()?;
        let fields: Vec<_> = text.splitn(4, '\0').map(str::to_owned).collect();
        let [name, email, date, message] = fields
            .try_into()
            .map_err(|_| Error::git(format!("The commit {commit} cannot be read.")))?;
        Ok(Authored {
            name,
            email,
            date,
            message,
        })
    }

    /// Signed if `commit.gpgSign` is set. Without an author, it is git's user's.
    pub fn commit_code(
        &self,
        tree: ObjectId,
        parents: &[ObjectId],
        message: &str,
        author: Option<&Authored>,
    ) -> Result<ObjectId> {
        let mut commit = self.commit_tree(tree, parents);
        if self.flag("commit.gpgSign") == Some(true) {
            commit = commit.args(["--gpg-sign"]);
        }
        if let Some(author) = author {
            commit = commit
                .env("GIT_AUTHOR_NAME", &author.name)
                .env("GIT_AUTHOR_EMAIL", &author.email)
                .env("GIT_AUTHOR_DATE", format!("@{}", author.date));
        }
        commit.feed(message.as_bytes())?.parse().map_err(Error::git)
    }

    /// A commit on top of `commit` that has these files as they were before.
    pub fn with_files_put_back(
        &self,
        commit: ObjectId,
        files: &[&ChangedFile],
    ) -> Result<ObjectId> {
        let folder = tempfile::tempdir().at(&std::env::temp_dir())?;
        let in_scratch_index = |arguments: &[&str]| {
            let git = self.git(["-c", "core.splitIndex=false"]).args(arguments);
            git.env("GIT_INDEX_FILE", folder.path().join("index"))
        };

        let mut entries = String::new();
        for file in files {
            if let Some(entry) = &file.old_entry {
                entries += &format!("{entry}\t{}\0", file.path);
            }
        }
        in_scratch_index(&["read-tree", &commit.to_string()]).text()?;
        in_scratch_index(&["update-index", "--replace", "-z", "--index-info"])
            .feed(entries.as_bytes())?;
        let tree = in_scratch_index(&["write-tree"])
            .text()?
            .parse()
            .map_err(Error::git)?;
        self.unsigned_commit(tree, &[commit])
    }

    /// One that no branch will ever hold.
    pub fn unsigned_commit(&self, tree: ObjectId, parents: &[ObjectId]) -> Result<ObjectId> {
        self.commit_tree(tree, parents)
            .feed(b"A trial\n")?
            .parse()
            .map_err(Error::git)
    }

    fn commit_tree(&self, tree: ObjectId, parents: &[ObjectId]) -> super::Git {
        let parents = parents
            .iter()
            .flat_map(|parent| ["-p".to_owned(), parent.to_string()]);
        self.git(["commit-tree", &tree.to_string()]).args(parents)
    }
}
