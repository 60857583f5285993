//! Warning of files that were filed by hand under a name or in a place where no command sees them.

use std::collections::BTreeSet;
use std::path::Path;

use super::new_ids::NewIds;
use super::session::{Mode, Session};
use crate::error::{Error, Result, StorageHint};
use crate::format::markdown::{self, Document, text};
use crate::format::{Id, Key, Kind, Status, layout};
use crate::workspace::folder::{self, Folder};

/// More files than this are only counted.
const MOST_NAMED: usize = 3;

/// What a stray file says of itself, by its front matter, name and folder.
struct Stray<'a> {
    path: &'a str,
    kind: Kind,
    id: Option<Id>,
    status: Status,
}

impl<'a> Stray<'a> {
    fn read(folder: &Folder, path: &'a str) -> Self {
        let doc = parsed(folder, path);
        let key = |name: &str| doc.as_ref()?.front().scalar(name);

        let id = key("id")
            .and_then(|typed| Id::parse(&typed))
            .or_else(|| id_in_name(path));
        let kind = id
            .map(|id| id.kind)
            .or(folder::kind_by_folder(path))
            .unwrap_or(Kind::Ticket);
        let status = layout::status_at(path)
            .or_else(|| key("status")?.parse().ok())
            .unwrap_or(Status::Todo);
        Self {
            path,
            kind,
            id,
            status,
        }
    }

    /// Not in a subfolder by hundreds, which may not exist yet. Recording the file moves it there.
    fn path_as(&self, id: Id) -> String {
        let top = layout::top_folder(self.kind);
        match self.kind {
            Kind::Ticket => format!("{top}/{}/{id}.md", self.status),
            Kind::Epic | Kind::Adr => format!("{top}/{id}.md"),
        }
    }
}

/// `None` for a file that cannot be read. Why is told once it has an id.
fn parsed(folder: &Folder, path: &str) -> Option<Document> {
    let (bytes, _) = folder.read(path)?.content.ok()?;
    markdown::decode(&bytes).and_then(Document::parse).ok()
}

/// The id that a name such as `TICKET-005-login.md` starts with.
fn id_in_name(path: &str) -> Option<Id> {
    let name = path.rsplit('/').next()?;
    let (stem, _) = name.rsplit_once('.')?;

    let mut words = stem.split(|c: char| !c.is_ascii_alphanumeric());
    let prefix = words.next()?;
    let number = words.next()?;
    Id::parse(stem).or_else(|| Id::parse(&format!("{prefix}-{number}")))
}

fn message(named: &[String], total: usize) -> String {
    let paths: Vec<_> = named.iter().map(|path| layout::in_folder(path)).collect();
    let mut listed = text::harmless(&paths.join(", ")).into_owned();
    if total > named.len() {
        listed.push_str(&format!(" and {} more", total - named.len()));
    }

    let verb = if total == 1 { "is" } else { "are" };
    format!(
        "{listed} {verb} not read: a ticket, epic or ADR must be named ID.md, in the folder of its status or kind."
    )
}

impl Session<'_> {
    pub(super) fn warn_of_strays(&mut self) -> Result<()> {
        let Some(folder) = &mut self.folder else {
            return Ok(());
        };
        let strays = folder.take_strays();
        // They have no bearing on a commit of the code.
        if strays.is_empty() || self.mode == Mode::Guarding {
            return Ok(());
        }

        let named = &strays[..strays.len().min(MOST_NAMED)];
        let hint = StorageHint::FileStrays {
            moves: self.moves_for(named)?,
        };
        self.warn(Error::notice(message(named, strays.len()), hint));
        Ok(())
    }

    /// For each file, its path and one at which it would be read.
    fn moves_for(&self, paths: &[String]) -> Result<Vec<(String, String)>> {
        let Some(folder) = &self.folder else {
            return Ok(Vec::new());
        };
        let mut new_ids = self.new_ids()?;
        let mut offered = BTreeSet::new();

        let mut moves = Vec::new();
        for path in paths {
            let stray = Stray::read(folder, path);
            let id = match stray.id {
                Some(own) if !offered.contains(&own) && self.is_free(folder, own)? => own,
                _ => self.new_id_for(&stray, &mut new_ids)?,
            };
            new_ids.note(id);
            offered.insert(id);
            moves.push((
                self.path_for_shell(folder, path),
                self.path_for_shell(folder, &stray.path_as(id)),
            ));
        }
        Ok(moves)
    }

    fn is_free(&self, folder: &Folder, id: Id) -> Result<bool> {
        Ok(!folder.has_file_for(id) && self.catalog.file(&Key::Entity(id))?.is_none())
    }

    fn new_id_for(&self, stray: &Stray, new_ids: &mut NewIds) -> Result<Id> {
        let id = new_ids.next(stray.kind, self)?;
        if id.suffix.is_none() {
            return Ok(id);
        }

        // A random suffix would make the warning a new one each time.
        let seed = format!(
            "{}\n{}\n{}",
            self.workspace.agent,
            self.store.git_dir().display(),
            stray.path
        );
        let hash = self.store.hash(seed.as_bytes())?;
        let first_bytes = hash.as_slice().first_chunk().copied().unwrap_or_default();
        Ok(id.suffixed(u32::from_le_bytes(first_bytes)))
    }

    /// Absolute, unless the command runs at the top of the worktree.
    fn path_for_shell(&self, folder: &Folder, path: &str) -> String {
        let is_here = |top: &Path| std::env::current_dir().is_ok_and(|here| here == top);
        if self.store.work_dir().is_some_and(is_here) {
            return layout::in_folder(path);
        }
        folder.path_of(path).display().to_string()
    }
}
