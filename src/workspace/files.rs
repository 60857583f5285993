//! The commands about the folder: `diff`, `save`, `restore`, `rm` and `edit`.

use std::fs;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::session::{Mode, Session, in_folder};
use super::{Workspace, required};
use crate::error::{AtPath, Code, Error, Result};
use crate::format::{Id, Key, Kind, ShortId, layout};
use crate::git::File;
use crate::workspace::folder::{Copy, Edit, Scope};
use crate::workspace::journal;

/// A hand edit that is not on the branch.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Unrecorded {
    pub id: String,
    pub path: String,
    /// In unified format.
    pub diff: String,
}

impl Session<'_> {
    /// What an id or a path names. A path may start anywhere above `.runnrr/`.
    pub fn key(&mut self, name: &str) -> Result<Key> {
        if ShortId::parse(name).is_some() || !name.contains('.') {
            return self.resolve(name, Kind::Ticket).map(Key::Entity);
        }
        let path = name.replace('\\', "/");
        let path = path
            .rsplit_once(&format!("{}/", layout::FOLDER))
            .map_or(path.trim_start_matches("./"), |(_, inside)| inside);
        let outside = || {
            Error::new(
                Code::NotFound,
                format!("'{name}' is not in the workspace."),
                "Give an id, or a path such as context/glossary.md.",
            )
        };
        layout::is_safe(path).then(|| Key::of(path)).ok_or_else(outside)
    }

    /// The key of a file in the folder, which the branch need not know.
    fn key_in_folder(&mut self, name: &str) -> Result<Key> {
        self.key(name).or_else(|error| {
            let id = Id::parse(name).or_else(|| Id::parse(&format!("{}-{name}", Kind::Ticket.prefix())));
            id.filter(|id| self.folder.as_ref().is_some_and(|folder| folder.has_file_for(*id)))
                .map(Key::Entity)
                .ok_or(error)
        })
    }

    /// The folder's edits, without recording them.
    fn edits(&mut self, only: Option<&Key>) -> Result<Vec<Edit>> {
        self.existing_tip()?;
        let Some(folder) = &mut self.folder else { return Ok(Vec::new()) };
        let mut suspects = folder.scan(Scope::All)?;
        folder.held().into_iter().for_each(|(key, paths)| suspects.entry(key).or_default().extend(paths));
        suspects.retain(|key, _| only.is_none_or(|only| only == key));
        folder.inspect(suspects)
    }

    fn unrecorded(&self, edit: &Edit) -> Result<Vec<Unrecorded>> {
        let old = edit.shown.clone().or(self.catalog.file(&edit.key)?);
        let old_text = old.as_ref().map(|file| self.store.read(file.blob)).transpose()?.unwrap_or_default();
        let old_name = old.as_ref().map_or_else(|| "/dev/null".to_owned(), |file| layout::in_folder(&file.path));
        let difference = |copy: &Copy| {
            let path = layout::in_folder(&copy.path);
            let hunks = match &copy.content {
                Ok((bytes, _)) => {
                    let (old, new) = (String::from_utf8_lossy(&old_text), String::from_utf8_lossy(bytes));
                    similar::TextDiff::from_lines(old.as_ref(), new.as_ref()).unified_diff().to_string()
                }
                Err(cause) => format!("{}\n", cause.message),
            };
            Unrecorded { id: edit.key.to_string(), diff: format!("--- {old_name}\n+++ {path}\n{hunks}"), path }
        };
        Ok(edit
            .copies
            .iter()
            .filter(|copy| copy.file().is_none() || copy.file() != old.as_ref())
            .map(difference)
            .collect())
    }
}

impl Workspace {
    pub fn diff(&self, name: Option<&str>) -> Result<Vec<Unrecorded>> {
        self.session(|session| {
            session.mode = Mode::Passive;
            let key = name.map(|name| session.key_in_folder(name)).transpose()?;
            let edits = session.edits(key.as_ref())?;
            Ok(edits
                .iter()
                .map(|edit| session.unrecorded(edit))
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .flatten()
                .collect())
        })
    }

    /// Records every hand edit, and returns what it recorded.
    pub fn save(&self, reason: Option<&str>) -> Result<Vec<String>> {
        let reason = reason.map(|reason| required("reason", reason)).transpose()?;
        self.write(|session| {
            session.existing_tip()?;
            session.look_with(Scope::All, reason)?;
            let recorded: Vec<_> = session.recorded.iter().map(Key::to_string).collect();
            // The first held edit is the refusal, and the others are warnings.
            let first = session.held.keys().next().cloned();
            match first.and_then(|key| session.take_causes(&key).into_iter().next()) {
                Some(refusal) => Err(refusal.with("recorded", recorded)),
                None => Ok(recorded),
            }
        })
    }

    /// Puts the branch's version back. Returns where the replaced files are kept.
    pub fn restore(&self, name: &str) -> Result<(String, Vec<PathBuf>)> {
        self.session(|session| {
            session.mode = Mode::Passive;
            let (key, mut kept) = (session.key_in_folder(name)?, Vec::new());
            let (edits, current) = (session.edits(Some(&key))?, session.catalog.file(&key)?);
            if edits.is_empty() && current.is_none() {
                return Err(no_such_file(&key));
            }
            for (edit, folder) in edits.into_iter().zip(session.folder.as_mut()) {
                for copy in &edit.copies {
                    kept.push(folder.set_aside(&copy.path)?);
                }
                folder.accept(&Edit { copies: Vec::new(), ..edit });
            }
            session.examined.insert(key.clone());
            session.mode = Mode::Normal;
            Ok((key.to_string(), kept))
        })
    }

    /// Deletes a context or workflow file.
    pub fn remove(&self, name: &str) -> Result<String> {
        self.write(|session| {
            let key = session.key(name)?;
            session.settle(&key)?;
            let path = session.catalog.file(&key)?.ok_or_else(|| no_such_file(&key))?.path;
            if !layout::is_document(&path) {
                let hint = "`rm` is for context and workflow files. Use `git runnrr cancel ID REASON` or `git runnrr adr deprecate ID`.";
                return Err(Error::new(Code::Deleted, format!("{key} cannot be deleted."), hint));
            }
            let mut draft = session.draft();
            draft.set_file(&path, None);
            session.commit(&draft, journal::message("rm", &format!("{path}: removed")))?;
            Ok(layout::in_folder(&path))
        })
    }

    /// Lets `editor` change the file, with no lock held, and records the result. `false` means that it changed nothing.
    pub fn edit(&self, name: &str, editor: impl FnOnce(&Path) -> Result<()>) -> Result<(String, bool)> {
        let (key, file, place) = self.session(|session| {
            let key = session.key(name)?;
            session.absorb([(key.clone(), Vec::new())].into(), None)?;
            session.refresh()?;
            let held = session.take_causes(&key).into_iter().next().and_then(|cause| cause.path);
            let file = session.catalog.file(&key)?;
            let new = Some(key.to_string()).filter(|path| layout::is_document(path));
            let path =
                held.or(file.as_ref().map(|file| file.path.clone())).or(new).ok_or_else(|| no_such_file(&key))?;
            Ok((key, file, (session.folder.as_ref().map(|folder| folder.path_of(&path)), path)))
        })?;
        let recorded = |session: &mut Session| {
            let refusal = session.held.get(&key).and_then(|causes| causes.first().cloned());
            refusal.map_or(Ok((key.to_string(), session.recorded.contains(&key))), Err)
        };
        if let (Some(in_folder), _) = &place {
            self.store.make_room_for(in_folder).at(in_folder)?;
            editor(in_folder)?;
            return self.write(|session| session.settle(&key).and_then(|()| recorded(session)));
        }
        // Without a folder the text goes through a file in the git directory, which stays if it is refused.
        let (path, scratch) = (place.1, self.store.shared_file(&format!("edit-{}.md", std::process::id())));
        let text = file.as_ref().map(|file| self.store.read(file.blob)).transpose()?;
        fs::write(&scratch, text.unwrap_or_default()).at(&scratch)?;
        editor(&scratch)?;
        let bytes = fs::read(&scratch).at(&scratch)?;
        let typed = File { path: path.clone(), blob: self.store.hash(&bytes)? };
        let outcome = self.write(|session| {
            let copy = Copy { path: path.clone(), content: Ok((bytes.clone(), typed.clone())) };
            session.record(vec![Edit { key: key.clone(), shown: file.clone(), copies: vec![copy] }], None)?;
            recorded(session)
        });
        let outcome = outcome.map_err(|error| {
            error.with_hint(format!("Nothing was recorded. Your text is in {}.", scratch.display()))
        })?;
        fs::remove_file(&scratch).at(&scratch).map(|()| outcome)
    }
}

pub(super) fn no_such_file(key: &Key) -> Error {
    in_folder(Error::new(
        Code::NotFound,
        format!("'{key}' is not in the workspace."),
        "Give an id, or a path such as context/glossary.md.",
    ))
}
