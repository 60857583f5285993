//! Hand edits as such: those in the folder, and those made in an editor that we start.

use std::fs;
use std::path::{Path, PathBuf};

use super::Workspace;
use super::folder::{Copy, Edit, Scope};
use super::lookup::no_such_file;
use super::session::{Saver, Session};
use crate::error::{AtPath, Result};
use crate::format::{Id, Key, Kind, layout};
use crate::git::File;

/// What an editor is to be opened on.
struct Opened {
    key: Key,
    /// On the branch.
    path: String,
    file: Option<File>,
    in_folder: Option<PathBuf>,
}

impl Session<'_> {
    /// The key of a file in the folder, which the branch need not know.
    pub fn key_in_folder(&mut self, name: &str) -> Result<Key> {
        let unknown = match self.key(name) {
            Ok(key) => return Ok(key),
            Err(unknown) => unknown,
        };
        let id =
            Id::parse(name).or_else(|| Id::parse(&format!("{}-{name}", Kind::Ticket.prefix())));
        match (id, &self.folder) {
            (Some(id), Some(folder)) if folder.has_file_for(id) => Ok(Key::Entity(id)),
            _ => Err(unknown),
        }
    }

    /// The folder's edits, without recording them.
    pub fn edits(&mut self, only: Option<&Key>) -> Result<Vec<Edit>> {
        self.existing_tip()?;
        self.ensure_locked()?;
        let Some(folder) = &mut self.folder else {
            return Ok(Vec::new());
        };
        let mut suspects = folder.scan(Scope::All)?;
        for (key, paths) in folder.held() {
            suspects.entry(key).or_default().extend(paths);
        }
        suspects.retain(|key, _| only.is_none_or(|only| only == key));
        folder.inspect(suspects)
    }

    /// Takes an edit out of the folder, and gives where its files are kept. The end of the session
    /// writes the branch's version.
    pub fn set_aside(&mut self, edit: Edit) -> Result<Vec<String>> {
        let mut kept = Vec::new();
        if let Some(folder) = &mut self.folder {
            for copy in &edit.copies {
                kept.push(folder.set_aside(&copy.path)?.display().to_string());
            }
            self.held.remove(&edit.key);
            folder.accept(&Edit {
                copies: Vec::new(),
                ..edit
            });
        }
        Ok(kept)
    }

    fn open_for_editing(&mut self, name: &str) -> Result<Opened> {
        let key = self.key(name)?;
        self.absorb([(key.clone(), Vec::new())].into(), None)?;
        self.refresh()?;

        let held = self
            .take_causes(&key)
            .into_iter()
            .next()
            .and_then(|cause| cause.path);
        let file = self.catalog.file(&key)?;
        let path = match (held, &file) {
            (Some(path), _) => path,
            (None, Some(file)) => file.path.clone(),
            (None, None) if layout::is_document(&key.to_string()) => key.to_string(),
            (None, None) => return Err(no_such_file(&key)),
        };
        let in_folder = self.folder.as_ref().map(|folder| folder.path_of(&path));
        Ok(Opened {
            key,
            path,
            file,
            in_folder,
        })
    }

    /// Whether this session recorded an edit of it. One that it could not record is a refusal.
    fn has_recorded(&self, key: &Key) -> Result<bool> {
        match self.held.get(key).and_then(|causes| causes.first()) {
            Some(refusal) => Err(refusal.clone()),
            None => Ok(self.recorded().contains(key)),
        }
    }
}

impl Workspace {
    /// What the caller is, when they ask for hand edits to be recorded.
    pub fn saver(&self) -> Saver {
        if self.is_agent() {
            Saver::Agent
        } else {
            Saver::Person
        }
    }

    /// Lets `editor` change the file, with no lock held, and records the result. `false` means that
    /// it changed nothing.
    pub fn edit(
        &self,
        name: &str,
        editor: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<(Key, bool)> {
        let opened = self.write_here(|session| session.open_for_editing(name))?;
        let changed = match &opened.in_folder {
            Some(place) => {
                self.store.make_room_for(place).at(place)?;
                editor(place)?;
                self.write(|session| {
                    session.saver = self.saver();
                    session.settle(&opened.key)?;
                    session.has_recorded(&opened.key)
                })?
            }
            None => self.edit_without_folder(&opened, editor)?,
        };
        Ok((opened.key, changed))
    }

    /// The text goes through a file in the git directory, which stays if it is refused.
    fn edit_without_folder(
        &self,
        opened: &Opened,
        editor: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<bool> {
        let scratch = self
            .store
            .shared_file(&format!("edit-{}.md", std::process::id()));
        let text = match &opened.file {
            Some(file) => self.store.read(file.blob)?,
            None => Vec::new(),
        };
        fs::write(&scratch, text).at(&scratch)?;
        editor(&scratch)?;

        let bytes = fs::read(&scratch).at(&scratch)?;
        let typed = File {
            path: opened.path.clone(),
            blob: self.store.hash(&bytes)?,
        };
        let outcome = self.write(|session| {
            session.saver = self.saver();
            let copy = Copy {
                path: opened.path.clone(),
                content: Ok((bytes.clone(), typed.clone())),
            };
            session.record(
                vec![Edit {
                    key: opened.key.clone(),
                    shown: opened.file.clone(),
                    copies: vec![copy],
                }],
                None,
            )?;
            session.has_recorded(&opened.key)
        });

        let kept = format!(
            "Nothing was recorded. Your text is in {}.",
            scratch.display()
        );
        let changed = outcome.map_err(|refusal| refusal.with_hint(kept))?;
        fs::remove_file(&scratch).at(&scratch)?;
        Ok(changed)
    }
}
