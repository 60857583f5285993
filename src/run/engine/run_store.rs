//! The runs of a repository: listing them, beginning one, and taking one up.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::checkpoint::{self, Checkpoint};
use super::environment::Environment;
use super::locked_run::LockedRun;
use super::state;
use super::stored_run::{HEADER_FILE, Header, LOCK_FILE, StoredRun, is_locked};
use crate::error::{AtPath, Code, Error, Result, RunHint};
use crate::format::Time;
use crate::platform;

#[derive(Clone)]
pub struct RunStore {
    folder: PathBuf,
    env: Environment,
}

fn number_of(name: &str) -> Option<u64> {
    name.trim()
        .to_ascii_uppercase()
        .trim_start_matches("RUN-")
        .parse()
        .ok()
}

fn id_of(number: u64) -> String {
    format!("RUN-{number}")
}

impl RunStore {
    pub fn at(env: &Environment) -> Self {
        Self {
            folder: env.state.join("runs"),
            env: env.clone(),
        }
    }

    /// It holds an empty file for each run that has not ended.
    fn open_marks(&self) -> PathBuf {
        self.folder.join("open")
    }

    fn ids_in(&self, folder: &Path) -> Vec<String> {
        let files = state::files_in(folder).unwrap_or_else(|error| {
            self.env.warn(error);
            Vec::new()
        });
        let mut numbers: Vec<_> = files
            .iter()
            .filter_map(|path| number_of(path.file_name()?.to_str()?))
            .collect();
        numbers.sort_unstable();
        numbers.into_iter().map(id_of).collect()
    }

    /// Oldest first.
    pub fn ids(&self) -> Vec<String> {
        self.ids_in(&self.folder)
    }

    /// For a listing, in which a run that cannot be read costs a warning.
    pub fn find_or_warn(&self, id: &str) -> Option<StoredRun> {
        match self.find(id) {
            Ok(stored) => Some(stored),
            // It is being begun or deleted.
            Err(error) if error.code == Code::NotFound => None,
            Err(damage) => {
                self.env.warn(damage);
                None
            }
        }
    }

    /// The runs that have not ended, oldest first.
    pub fn open(&self) -> Vec<StoredRun> {
        let ids = self.ids_in(&self.open_marks());
        ids.iter()
            .filter_map(|id| self.find_or_warn(id))
            .filter(|run| run.header.ending.is_none())
            .collect()
    }

    /// Each run that has not ended and cannot be read, with the way to be rid of it.
    pub fn damage(&self) -> Vec<Error> {
        let mut found = Vec::new();
        for id in self.ids_in(&self.open_marks()) {
            match self.find(&id) {
                Ok(run) if run.is_live || run.header.ending.is_some() => {}
                Ok(run) => found.extend(checkpoint::read(&run.folder).err().map(|damage| Error {
                    message: format!("{id} is damaged. {}", damage.message),
                    ..damage.with_hint(RunHint::CancelAndRestart { run: id })
                })),
                Err(error) if error.code == Code::NotFound => {}
                Err(damage) => {
                    let folder = self.folder.join(&id);
                    found.push(damage.with_hint(format!(
                        "Delete the folder {}, and start its work again.",
                        folder.display()
                    )));
                }
            }
        }
        found
    }

    /// Changes whenever what waits for a person does, and reads no checkpoint.
    pub fn stamp(&self) -> String {
        // A quick run may begin and end between two looks.
        let changed = fs::metadata(&self.folder).and_then(|folder| folder.modified());
        let mut stamp = changed.map_or(String::new(), |time| format!("+{time:?}"));
        for run in self.open() {
            let length = if run.is_live {
                0
            } else {
                run.checkpoint_length()
            };
            stamp.push_str(&format!("+{}:{length}", run.header.id));
        }
        stamp
    }

    pub fn find(&self, name: &str) -> Result<StoredRun> {
        let unknown = || {
            Error::new(
                Code::NotFound,
                format!("Run '{name}' not found."),
                RunHint::ListRuns,
            )
        };
        let number = number_of(name).ok_or_else(unknown)?;
        let folder = self.folder.join(id_of(number));

        // The lock first: a run that ends meanwhile is then seen as ended, and never as killed.
        let is_live = is_locked(&folder.join(LOCK_FILE));
        let header = state::read_json(&folder.join(HEADER_FILE))?.ok_or_else(unknown)?;
        Ok(StoredRun {
            header,
            is_live,
            folder,
        })
    }

    /// Held while runs are begun, so that two of one subject cannot be.
    pub fn guard(&self) -> Result<File> {
        let folder = &self.folder;
        if !self.open_marks().is_dir() {
            fs::create_dir_all(self.open_marks()).at(folder)?;
            platform::make_private(folder).at(folder)?;
        }

        let file = File::create(folder.join("lock")).at(folder)?;
        file.lock().at(folder)?;
        Ok(file)
    }

    fn take_next_id(&self) -> Result<String> {
        let counter = self.folder.join("last");
        let last = fs::read_to_string(&counter).unless_missing(&counter)?;
        let mut number = last.as_deref().and_then(number_of).unwrap_or(0) + 1;
        while self.folder.join(id_of(number)).exists() {
            number += 1;
        }

        let id = id_of(number);
        fs::write(&counter, &id).at(&counter)?;
        Ok(id)
    }

    pub fn begin(
        &self,
        _guard: &File,
        title: String,
        subjects: Vec<String>,
        job: Value,
    ) -> Result<LockedRun> {
        let id = self.take_next_id()?;
        let folder = self.folder.join(&id);
        fs::create_dir(&folder).at(&folder)?;
        fs::write(self.open_marks().join(&id), "").at(&folder)?;
        Checkpoint::create(&folder)?;

        let run = self.lock(Header {
            id,
            title,
            subjects,
            job,
            directory: self.env.directory.clone(),
            top: self.env.top.clone(),
            agent: self.env.agent.clone(),
            syncs: self.env.syncs,
            started_at: Time::now(),
            ending: None,
        })?;
        run.write_header()?;
        Ok(run)
    }

    fn lock(&self, header: Header) -> Result<LockedRun> {
        let folder = self.folder.join(&header.id);
        let open_mark = self.open_marks().join(&header.id);
        LockedRun::lock(header, folder, open_mark)
    }

    pub fn take_up(&self, name: &str) -> Result<LockedRun> {
        let run = self.lock(self.find(name)?.header)?;

        // It may have ended before the lock was free.
        let Header { id, ending, .. } = self.find(name)?.header;
        if ending.is_some() {
            let message = format!("{id} has ended.");
            return Err(Error::new(
                Code::InvalidTransition,
                message,
                RunHint::ShowEnding { run: id },
            ));
        }
        Ok(run)
    }

    /// Ends a run that no process works on, whatever its checkpoint holds.
    pub fn cancel(&self, name: &str, why: &str) -> Result<()> {
        let StoredRun {
            header,
            is_live,
            folder,
        } = self.find(name)?;
        if !is_live && checkpoint::read(&folder).is_err() {
            let set_aside = fs::rename(folder.join(checkpoint::FILE), folder.join("damaged.jsonl"));
            set_aside.unless_missing(&folder)?;
            Checkpoint::create(&folder)?;
        }
        self.take_up(&header.id)?
            .end(Err(Error::new(Code::Cancelled, why, "")))
    }

    pub fn remove(&self, run: &StoredRun) -> Result<()> {
        fs::remove_dir_all(&run.folder).at(&run.folder)
    }
}
