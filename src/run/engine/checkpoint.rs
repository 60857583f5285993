//! A run's checkpoint: a file that only grows, with one JSON object on each line.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::entry::Entry;
use super::replay::Replay;
use super::saved::SavedState;
use super::secrets::without_keys;
use crate::error::{AtPath, Error, Result};

pub(super) const FILE: &str = "checkpoint.jsonl";

pub(super) struct Checkpoint {
    file: File,
    pub folder: PathBuf,
    pub saved: SavedState,
    pub replay: Replay,
}

/// Also gives the length of the whole lines. A crash can leave part of one more, which never took
/// effect.
pub(super) fn read(folder: &Path) -> Result<(SavedState, usize)> {
    let path = folder.join(FILE);
    let bytes = fs::read(&path).at(&path)?;
    let last_line_end = bytes.iter().rposition(|byte| *byte == b'\n');
    let length = last_line_end.map_or(0, |end| end + 1);

    let mut saved = SavedState::default();
    for entry in serde_json::Deserializer::from_slice(&bytes[..length]).into_iter() {
        saved.apply(entry.map_err(|cause| Error::io(&path, cause))?);
    }
    Ok((saved, length))
}

pub(super) fn step_file(folder: &Path, step: usize, name: &str) -> PathBuf {
    folder.join(format!("{step}.{name}"))
}

impl Checkpoint {
    pub fn create(folder: &Path) -> Result<()> {
        File::create(folder.join(FILE)).at(folder)?;
        Ok(())
    }

    /// For the process that holds the run's lock.
    pub fn open(folder: &Path) -> Result<Self> {
        let (saved, length) = read(folder)?;
        let file = File::options()
            .append(true)
            .open(folder.join(FILE))
            .at(folder)?;
        file.set_len(length as u64).at(folder)?;

        let replay = Replay::new(&saved.keys);
        Ok(Self {
            file,
            folder: folder.to_owned(),
            saved,
            replay,
        })
    }

    pub fn append(&mut self, entry: Entry) -> Result<()> {
        let line = without_keys(format!("{}\n", serde_json::json!(entry)));
        let length = self.file.metadata().at(&self.folder)?.len();

        let written = self.file.write_all(line.as_bytes());
        if written.is_err() {
            // The write's error is the one to tell, and `open` cuts off part of a line too.
            let _ = self.file.set_len(length);
        }
        written.at(&self.folder)?;

        // Losing any other entry to a power cut repeats no effect.
        if matches!(
            entry,
            Entry::Dispatching {
                is_repeatable: false,
                ..
            } | Entry::Decided { .. }
        ) {
            self.file.sync_data().at(&self.folder)?;
        }
        self.saved.apply(entry);
        Ok(())
    }

    pub fn step_file(&self, step: usize, name: &str) -> PathBuf {
        step_file(&self.folder, step, name)
    }

    /// A file that stays behind only takes room until the run is pruned, so no failure here fails
    /// the step.
    pub fn discard_step_files(&self, step: usize) {
        let Ok(files) = fs::read_dir(&self.folder) else {
            return;
        };
        let prefix = format!("{step}.");
        for file in files.flatten() {
            if file.file_name().to_string_lossy().starts_with(&prefix) {
                let _ = fs::remove_file(file.path());
            }
        }
    }
}
