//! Which files a ticket is likely to change, and what therefore bears on it.

mod chances;
mod clues;

pub use chances::LikelyFile;
pub use clues::Clues;

use self::chances::Chances;
use super::Workspace;
use super::index::{CodeOf, Related, Wording};
use super::session::Session;
use crate::error::Result;
use crate::format::{Entity, Status, Ticket};

/// The files of a larger project are not looked through. Only whole paths and similar tickets
/// count there.
const LARGEST_PROJECT: usize = 10_000;
const MOST_FILES: usize = 5;

pub struct Surroundings {
    /// Best first.
    pub related: Vec<Related>,
    /// The likeliest first.
    pub files: Vec<LikelyFile>,
}

impl Session<'_> {
    pub fn surroundings(&self, entity: &Entity) -> Result<Surroundings> {
        let changed = self.code()?.files_of(entity.id())?;
        let index = self.index()?;
        let wording = index.wording(entity)?;
        let files = match entity.ticket() {
            Some(ticket) => self.likely_files(ticket, &changed, &wording)?,
            None => Vec::new(),
        };

        let mut known = changed;
        for named in clues::paths_in([entity.title(), entity.doc().body().source()]) {
            if !known.contains(&named) {
                known.push(named);
            }
        }
        let code = CodeOf {
            known: &known,
            likely: &Vec::from_iter(files.iter().map(|file| file.path.clone())),
        };
        let related = index.related(entity, &wording, code)?;
        Ok(Surroundings { related, files })
    }

    fn likely_files(
        &self,
        ticket: &Ticket,
        changed: &[String],
        wording: &Wording,
    ) -> Result<Vec<LikelyFile>> {
        if ticket.status == Status::Done && !changed.is_empty() {
            return Ok(Vec::new());
        }
        let head = self.store.snapshot_at(self.store.head()?)?;
        let clues = Clues::of(ticket);
        let mut chances = Chances::default();
        chances.add_changed(changed);
        chances.add_precedents(&self.index()?.precedents(wording)?);

        match head.paths_up_to(LARGEST_PROJECT)? {
            Some(files) if files.is_empty() => {}
            Some(files) => {
                chances.add_paths(&clues, &files);
                chances.add_names(&clues, &files);
                for (identifier, files) in self.store.files_with(&clues.identifiers)? {
                    let files = Vec::from_iter(files.iter().map(String::as_str));
                    chances.add_identifier(&identifier, &files);
                }
            }
            None => chances.add_paths(&clues, &clues.paths),
        }

        let mut likely = Vec::new();
        for file in chances.best() {
            if likely.len() < MOST_FILES && head.blob(&file.path)?.is_some() {
                likely.push(file);
            }
        }
        Ok(likely)
    }
}

impl Workspace {
    pub fn likely_files(&self, ticket: &Ticket) -> Result<Vec<LikelyFile>> {
        let entity = Entity::Ticket(ticket.clone().into());
        self.session(|session| {
            let changed = session.code()?.files_of(ticket.id)?;
            let wording = session.index()?.wording(&entity)?;
            session.likely_files(ticket, &changed, &wording)
        })
    }
}
