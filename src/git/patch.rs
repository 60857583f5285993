//! What a commit of the code changes, compared with an earlier one.

use gix::bstr::ByteSlice;

use super::{ObjectId, Store};
use crate::error::Result;

#[derive(Clone, Debug, PartialEq)]
pub struct ChangedFile {
    pub path: String,
    /// The mode and object that it had, as `git update-index --index-info` takes them. `None` if it
    /// is new.
    pub old_entry: Option<String>,
}

impl Store {
    /// A renamed file is one that is removed and one that is new.
    pub fn changed_files(&self, base: ObjectId, commit: ObjectId) -> Result<Vec<ChangedFile>> {
        let listing = self.diff_tree(base, commit, &["-z", "--raw"]).text()?;
        let mut fields = listing.split_terminator('\0');

        let mut files = Vec::new();
        // Each is `:OLD-MODE NEW-MODE OLD-OBJECT NEW-OBJECT STATUS`, and then its path.
        while let (Some(header), Some(path)) = (fields.next(), fields.next()) {
            let words: Vec<_> = header.trim_start_matches(':').split(' ').collect();
            let old_entry = match words[..] {
                [mode, _, object, _, status] if status != "A" => Some(format!("{mode} {object}")),
                _ => None,
            };
            files.push(ChangedFile {
                path: path.to_owned(),
                old_entry,
            });
        }
        Ok(files)
    }

    /// For people. With `only`, of those files.
    pub fn patch(
        &self,
        base: ObjectId,
        commit: ObjectId,
        only: Option<&[String]>,
    ) -> Result<String> {
        if only.is_some_and(<[String]>::is_empty) {
            return Ok(String::new());
        }
        let diff = self.diff_tree(base, commit, &["--patch", "--find-renames"]);
        let text = diff
            .args(only.unwrap_or_default())
            .env("GIT_LITERAL_PATHSPECS", "1")
            .text()?;
        Ok(if text.is_empty() { text } else { text + "\n" })
    }

    /// The lines of the patch that a clean rebase leaves as they are: all but object ids and line
    /// numbers.
    pub fn patch_essence(&self, base: ObjectId, commit: ObjectId) -> Result<Vec<Vec<u8>>> {
        let patch = self
            .diff_tree(base, commit, &["--patch", "--binary", "--unified=3"])
            .bytes()?;
        let mut lines = Vec::new();
        for line in patch
            .lines_with_terminator()
            .filter(|line| !line.starts_with(b"index "))
        {
            lines.push(if line.starts_with(b"@@ ") {
                b"@@".to_vec()
            } else {
                line.to_vec()
            });
        }
        Ok(lines)
    }

    /// Plumbing, so that the user's settings for diffs change nothing.
    fn diff_tree(&self, base: ObjectId, commit: ObjectId, options: &[&str]) -> super::Git {
        self.git([
            "diff-tree",
            "-r",
            "--no-renames",
            "--ignore-submodules=none",
        ])
        .args(options)
        .args([base.to_string(), commit.to_string(), "--".to_owned()])
    }
}
