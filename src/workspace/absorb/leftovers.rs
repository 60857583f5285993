//! Telling edits from files that an earlier folder left behind.

use crate::error::{Error, Result};
use crate::format::{Entity, layout};
use crate::git::File;
use crate::workspace::folder::{Copy, Edit};
use crate::workspace::session::Session;

impl Session<'_> {
    /// In a folder whose past we do not know, a file that is not provably an edit is moved to a
    /// safe place.
    pub(super) fn without_leftovers(&self, mut edits: Vec<Edit>) -> Result<Vec<Edit>> {
        let Some(folder) = self.folder.as_ref().filter(|folder| folder.is_new()) else {
            return Ok(edits);
        };

        let mut kept = Vec::new();
        for edit in &mut edits {
            let Some(current) = self.catalog.file(&edit.key)? else {
                continue;
            };
            for copy in std::mem::take(&mut edit.copies) {
                if self.is_leftover(&copy, &current)? {
                    kept.push(folder.set_aside(&copy.path)?);
                } else {
                    edit.copies.push(copy);
                }
            }
        }

        if let Some(place) = kept.first().and_then(|file| file.parent()) {
            let message = format!(
                "{} file(s) in .runnrr/ differed from the branch and were replaced.",
                kept.len()
            );
            self.warn(Error::notice(
                message,
                format!("The old ones are kept in {}.", place.display()),
            ));
        }
        Ok(edits)
    }

    fn is_leftover(&self, copy: &Copy, current: &File) -> Result<bool> {
        let Ok((bytes, file)) = &copy.content else {
            return Ok(false);
        };
        if file == current {
            return Ok(false);
        }
        if self.store.has(file.blob) {
            return Ok(true);
        }

        match Entity::parse(&copy.path, bytes) {
            Ok(typed) => Ok(self.version_behind(&typed)?.is_none()),
            Err(_) => Ok(layout::id_at(&copy.path).is_none()),
        }
    }
}
