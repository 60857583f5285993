//! From a name to what it stands for, with any hand edit of it recorded first.

use super::Workspace;
use super::catalog::Catalog;
use super::folder::{Scope, Suspects};
use super::index::{Filter, Headline};
use super::session::{Mode, Session, no_workspace};
use crate::error::{Code, Error, Result, TicketHint};
use crate::format::markdown::{self, text};
use crate::format::{Adr, Entity, Id, Key, Kind, ShortId, Ticket, layout};

/// How many hex digits of a file's blob name its version.
const VERSION_DIGITS: usize = 12;

pub fn no_such_file(name: impl std::fmt::Display) -> Error {
    let hint = "Give an id, or a path such as context/glossary.md.";
    Error::new(
        Code::NotFound,
        format!("'{name}' is not in the workspace."),
        hint,
    )
}

impl Session<'_> {
    /// The id that a name stands for, also if its file is new.
    pub fn resolve(&mut self, name: &str, usual: Kind) -> Result<Id> {
        let unknown = match self.catalog.resolve(name, usual) {
            Err(error) if error.code == Code::NotFound => error,
            found => return found,
        };
        if self.tip.is_none() {
            return Err(unknown.with_hint(no_workspace().next_step()));
        }
        if self.mode == Mode::Passive {
            return Err(unknown);
        }

        self.look(Scope::All)?;
        let short = ShortId::parse(name).map(|short| ShortId {
            kind: short.kind.or(Some(usual)),
            ..short
        });
        let mut held = self.held.keys().filter_map(Key::id);
        match held.find(|id| short.is_some_and(|short| short.matches(*id))) {
            Some(id) => Ok(id),
            None => self.catalog.resolve(name, usual),
        }
    }

    /// What an id or a path names. A path may start anywhere above `.runnrr/`.
    pub fn key(&mut self, name: &str) -> Result<Key> {
        if ShortId::parse(name).is_some() || !name.contains('.') {
            return self.resolve(name, Kind::Ticket).map(Key::Entity);
        }
        let typed = name.replace('\\', "/");
        let path = match typed.rsplit_once(&format!("{}/", layout::FOLDER)) {
            Some((_, inside)) => inside,
            None => typed.trim_start_matches("./"),
        };
        if !layout::is_safe(path) {
            return Err(no_such_file(name));
        }
        Ok(Key::of(path))
    }

    /// An id of the given kind, which must exist.
    pub fn reference(&mut self, name: &str, kind: Kind) -> Result<Id> {
        let id = self.resolve(name, kind)?;
        if id.kind == kind {
            Ok(id)
        } else {
            Err(id.is_not(kind))
        }
    }

    pub fn references(&mut self, names: &[String], kind: Kind) -> Result<Vec<String>> {
        names
            .iter()
            .map(|name| self.reference(name, kind).map(String::from))
            .collect()
    }

    /// As runnrr 0.1.0 did, this takes an id that does not exist yet, but it says so.
    pub fn loose_reference(&mut self, name: &str, kind: Kind) -> Result<String> {
        match self.reference(name, kind) {
            Err(error) if error.code == Code::NotFound => {
                self.warn(Error::notice(
                    format!("{} The link is kept as typed.", error.message),
                    error.next_step(),
                ));
                Ok(text::one_line(name))
            }
            found => found.map(String::from),
        }
    }

    /// A hand edit of it that cannot be recorded is a refusal.
    pub fn entity(&mut self, name: &str, usual: Kind) -> Result<Entity> {
        let id = self.resolve(name, usual)?;
        self.settle(&Key::Entity(id))?;
        self.catalog.get(id)
    }

    pub fn ticket(&mut self, name: &str) -> Result<Ticket> {
        self.entity(name, Kind::Ticket)?.into_ticket()
    }

    pub fn adr(&mut self, name: &str) -> Result<Adr> {
        self.entity(name, Kind::Adr)?.into_adr()
    }

    /// Records the hand edit of one file, or refuses with why it cannot be.
    pub fn settle(&mut self, key: &Key) -> Result<()> {
        self.absorb(Suspects::from([(key.clone(), Vec::new())]), None)?;
        match self.held.get(key).and_then(|causes| causes.first()) {
            Some(cause) => Err(cause.clone()),
            None => Ok(()),
        }
    }

    /// A name for an entity's file as it is now.
    pub fn version_of(&self, id: Id) -> Result<String> {
        let file = self
            .catalog
            .file(&Key::Entity(id))?
            .ok_or_else(|| no_such_file(id))?;
        Ok(file.blob.to_hex_with_len(VERSION_DIGITS).to_string())
    }

    fn is_unchanged_since(&self, id: Id, commit: &str) -> Result<bool> {
        let Some(commit) = commit.parse().ok().filter(|commit| self.store.has(*commit)) else {
            return Ok(false);
        };
        let then = Catalog::new(self.store.snapshot_at(Some(commit))?);
        Ok(then.file(&Key::Entity(id))? == self.catalog.file(&Key::Entity(id))?)
    }

    /// Refuses a decision that was made on another version than the present one. `seen` is the
    /// entity's version, or the whole id of the commit of the branch that was on show.
    pub fn ensure_seen(&self, id: Id, seen: Option<&str>) -> Result<()> {
        let Some(seen) = seen else { return Ok(()) };
        let version = self.version_of(id)?;
        if seen.trim().eq_ignore_ascii_case(&version) || self.is_unchanged_since(id, seen)? {
            return Ok(());
        }
        let message = format!("{id} has changed since you looked at it.");
        Err(Error::new(
            Code::EditConflict,
            message,
            TicketHint::LookAgain { id: id.into() },
        )
        .with("version", version))
    }
}

impl Workspace {
    /// Records hand edits, and gives a text that changes whenever the workspace or a branch of the
    /// code does.
    pub fn version(&self) -> Result<String> {
        self.session(|session| {
            session.look(Scope::Open)?;
            let state = format!(
                "{} {} {:?}",
                session.existing_tip()?,
                session.held.len(),
                self.store.code_tips()?
            );
            Ok(self.store.hash(state.as_bytes())?.to_string())
        })
    }

    pub fn entity(&self, name: &str, usual: Kind) -> Result<Entity> {
        self.session(|session| session.entity(name, usual))
    }

    pub fn ticket(&self, name: &str) -> Result<Ticket> {
        self.session(|session| session.ticket(name))
    }

    /// Refuses if one of these tickets has changed since it was seen.
    pub fn ensure_all_seen(&self, names: &[String], seen: Option<&str>) -> Result<()> {
        self.session(|session| {
            for name in names {
                let id = session.ticket(name)?.id;
                session.ensure_seen(id, seen)?;
            }
            Ok(())
        })
    }

    pub fn entities(&self, ids: &[Id]) -> Result<Vec<Entity>> {
        self.session(|session| ids.iter().map(|id| session.catalog.get(*id)).collect())
    }

    /// The path and text of the file that an id or a path names.
    pub fn source(&self, name: &str) -> Result<(String, String)> {
        self.session(|session| {
            let key = session.key(name)?;
            session.settle(&key)?;
            let file = session
                .catalog
                .file(&key)?
                .ok_or_else(|| no_such_file(&key))?;
            let bytes = self.store.read(file.blob)?;
            let text = markdown::decode(&bytes).map_err(|error| error.in_file(&file.path))?;
            Ok((layout::in_folder(&file.path), text.to_owned()))
        })
    }

    /// The paths of the conventions, the glossary and their like.
    pub fn guides(&self) -> Result<Vec<String>> {
        self.session(|session| {
            session.survey(Scope::Open)?;
            let files = session.catalog.snapshot.files_under(layout::CONTEXT)?;
            Ok(files
                .into_iter()
                .map(|file| file.path)
                .filter(|path| layout::is_document(path))
                .collect())
        })
    }

    /// For completion, so it records nothing. Open tickets come first, and letter case does not
    /// matter.
    pub fn ids_starting_with(
        &self,
        typed: &str,
        kinds: &[Kind],
        limit: usize,
    ) -> Result<Vec<Headline>> {
        let typed = typed.to_uppercase();
        self.session(|session| {
            session.mode = Mode::Passive;
            let mut found = Vec::new();
            for kind in kinds {
                let mut all: Vec<Headline> =
                    session.index()?.summaries(*kind, &Filter::default())?;
                all.retain(|headline| headline.id.to_string().to_uppercase().starts_with(&typed));
                found.extend(all.into_iter().take(limit));
            }
            Ok(found)
        })
    }
}
