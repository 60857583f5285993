//! Listing, describing and searching.

use schemars::JsonSchema;
use serde::Serialize;

use super::Workspace;
use super::files::no_such_file;
use super::session::{Mode, Session};
use crate::error::Result;
use crate::format::markdown::{self, text};
use crate::format::{
    Adr, AdrStatus, Entity, Epic, EpicStatus, Id, Kind, Priority, Progress, Status, Ticket, layout, tag,
};
use crate::rules::World;
use crate::rules::readiness::{self, Wait};
use crate::workspace::folder::Scope;
use crate::workspace::index::{
    AdrSummary, EpicSummary, Filter, Headline, LinkedCommit, Query, Searchable, TicketSummary,
};

/// Which tickets are meant, as the caller typed it.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub status: Option<Status>,
    pub open: bool,
    /// Only those that `next` could offer, in its order.
    pub ready: bool,
    pub epic: Option<String>,
    pub tag: Option<String>,
    pub owner: Option<String>,
    pub priority: Option<Priority>,
}

impl Selection {
    /// Narrows it to a status as typed, which may also be `open` or `all`.
    pub fn with_status(self, typed: Option<String>) -> Result<Self> {
        Ok(match typed.as_deref().map(str::to_lowercase).as_deref() {
            Some("open") => Self { open: true, ..self },
            Some("all") => self,
            _ => Self { status: typed.as_deref().map(str::parse).transpose()?, ..self },
        })
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TicketReport {
    #[serde(flatten)]
    pub ticket: Ticket,
    /// The blockers that are not done.
    pub waiting_for: Vec<Wait>,
    /// The commits of the code that name it, and their files.
    pub commits: Vec<LinkedCommit>,
    pub files: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "{T}Report")]
pub struct EpicReport<T = Epic> {
    #[serde(flatten)]
    pub epic: T,
    pub progress: Progress,
    pub status: EpicStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tickets: Option<Vec<TicketSummary>>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Described {
    Ticket(Box<TicketReport>),
    Epic(Box<EpicReport>),
    Adr(Box<Adr>),
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Hit {
    pub id: Id,
    pub r#type: Kind,
    pub title: String,
    pub status: String,
    /// Joined by spaces, as 0.1.0 gave them.
    pub tags: String,
    pub snippet: String,
}

impl Session<'_> {
    pub fn filter(&mut self, selection: &Selection) -> Result<Filter> {
        let Selection { status, open, priority, .. } = *selection;
        let epic = selection.epic.as_deref().map(|name| self.loose_reference(name, Kind::Epic)).transpose()?;
        Ok(Filter {
            status,
            open,
            priority,
            epic,
            tag: selection.tag.as_deref().map(tag),
            owner: selection.owner.clone(),
        })
    }

    pub fn epics(&self, filter: &Filter) -> Result<Vec<EpicReport<EpicSummary>>> {
        let epics: Vec<EpicSummary> = self.index()?.summaries(Kind::Epic, filter)?;
        epics.into_iter().map(|epic| self.with_progress(epic.id, epic)).collect()
    }

    pub fn proposed_adrs(&self) -> Result<Vec<AdrSummary>> {
        let mut adrs: Vec<AdrSummary> = self.index()?.summaries(Kind::Adr, &Filter::default())?;
        adrs.retain(|adr| adr.status == AdrStatus::Proposed);
        Ok(adrs)
    }

    pub fn with_progress<T>(&self, id: Id, epic: T) -> Result<EpicReport<T>> {
        let (progress, status) = Progress::of(&self.index()?.status_counts(Some(id))?);
        Ok(EpicReport { epic, progress, status, tickets: None })
    }
}

impl Workspace {
    pub fn list(&self, selection: &Selection) -> Result<Vec<TicketSummary>> {
        self.session(|session| {
            session.survey(Scope::Open)?;
            let (filter, index) = (session.filter(selection)?, session.index()?);
            if !selection.ready {
                return index.summaries(Kind::Ticket, &filter);
            }
            session.ready(&filter, usize::MAX)?.iter().filter_map(|ready| index.summary(ready.id).transpose()).collect()
        })
    }

    pub fn list_epics(&self, typed_tag: Option<&str>) -> Result<Vec<EpicReport<EpicSummary>>> {
        self.session(|session| {
            session.survey(Scope::Open)?;
            session.epics(&Filter { tag: typed_tag.map(tag), ..Filter::default() })
        })
    }

    pub fn list_adrs(&self, status: Option<&str>, typed_tag: Option<&str>) -> Result<Vec<AdrSummary>> {
        // 0.1.0 answers an unknown status with an empty list.
        let status = status.map(|typed| typed.parse::<AdrStatus>().map_err(|error| self.warn(error)));
        self.session(|session| {
            session.survey(Scope::Open)?;
            let mut adrs: Vec<AdrSummary> =
                session.index()?.summaries(Kind::Adr, &Filter { tag: typed_tag.map(tag), ..Filter::default() })?;
            adrs.retain(|adr| status.is_none_or(|status| status == Ok(adr.status)));
            Ok(adrs)
        })
    }

    pub fn entity(&self, name: &str, usual: Kind) -> Result<Entity> {
        self.session(|session| session.entity(name, usual))
    }

    pub fn entities(&self, ids: &[Id]) -> Result<Vec<Entity>> {
        self.session(|session| ids.iter().map(|id| session.catalog.get(*id)).collect())
    }

    /// For completion, so it records nothing. Open tickets come first, and letter case does not matter.
    pub fn ids_starting_with(&self, typed: &str, kinds: &[Kind], limit: usize) -> Result<Vec<Headline>> {
        self.session(|session| {
            session.mode = Mode::Passive;
            let (index, typed, mut found) = (session.index()?, typed.to_uppercase(), Vec::new());
            for kind in kinds {
                let all: Vec<Headline> = index.summaries(*kind, &Filter::default())?;
                found.extend(
                    all.into_iter().filter(|it| it.id.to_string().to_uppercase().starts_with(&typed)).take(limit),
                );
            }
            Ok(found)
        })
    }

    /// The path and text of the file that an id or a path names.
    pub fn source(&self, name: &str) -> Result<(String, String)> {
        self.session(|session| {
            let key = session.key(name)?;
            session.settle(&key)?;
            let file = session.catalog.file(&key)?.ok_or_else(|| no_such_file(&key))?;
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
            Ok(files.into_iter().map(|file| file.path).filter(|path| layout::is_document(path)).collect())
        })
    }

    /// A bare number is of the `usual` kind.
    pub fn describe(&self, name: &str, usual: Kind) -> Result<Described> {
        self.session(|session| {
            let entity = session.entity(name, usual)?;
            if usual != Kind::Ticket && entity.id().kind != usual {
                return Err(entity.id().is_not(usual));
            }
            Ok(match entity {
                Entity::Ticket(ticket) => {
                    let status_of = |id| Ok(session.catalog.find(id)?.and_then(|blocker| blocker.status()));
                    let waiting_for = readiness::waits(&ticket.blocked_by, status_of)?;
                    let commits = session.commits_of(ticket.id)?;
                    // The index does not know which files came later.
                    let files = if commits.is_empty() || self.is_in_the_past() {
                        Vec::new()
                    } else {
                        // `commits_of` has just caught it up with the code.
                        session.bare_index()?.files_of(ticket.id)?
                    };
                    Described::Ticket(TicketReport { ticket: *ticket, waiting_for, commits, files }.into())
                }
                Entity::Epic(epic) => {
                    session.look(Scope::Open)?;
                    let members = Filter { epic: Some(epic.id.into()), ..Filter::default() };
                    let tickets = Some(session.index()?.summaries(Kind::Ticket, &members)?);
                    Described::Epic(EpicReport { tickets, ..session.with_progress(epic.id, *epic)? }.into())
                }
                Entity::Adr(adr) => Described::Adr(adr),
            })
        })
    }

    /// The best `limit` matches, and how many there are.
    pub fn search(
        &self,
        typed: &str,
        kind: Option<Kind>,
        selection: &Selection,
        limit: usize,
    ) -> Result<(Vec<Hit>, usize)> {
        let query = Query::parse(typed);
        self.session(|session| {
            session.survey(Scope::Open)?;
            let (filter, index) = (session.filter(selection)?, session.index()?);
            let mut ids = index.search(&query, kind, &filter)?;
            // An id finds its entity first, then whatever mentions it.
            if let Some(id) = Id::parse(typed).and_then(|_| session.catalog.resolve(typed, Kind::Ticket).ok())
                && kind.is_none_or(|kind| kind == id.kind)
                && index.summary::<Headline>(id)?.is_some()
                && index.matches(id, &filter)?
            {
                ids.retain(|other| *other != id);
                ids.insert(0, id);
            }
            let hits = ids.iter().take(limit).map(|id| Ok(hit(&session.catalog.get(*id)?, &query)));
            Ok((hits.collect::<Result<_>>()?, ids.len()))
        })
    }

    /// Every match of a search, without reading any file.
    pub fn ids_matching(&self, typed: &str) -> Result<Vec<Id>> {
        self.session(|session| session.index()?.search(&Query::parse(typed), None, &Filter::default()))
    }

    pub fn rebuild_index(&self) -> Result<()> {
        self.session(|session| {
            session.drop_index();
            session.survey(Scope::Open)
        })
    }
}

fn hit(entity: &Entity, query: &Query) -> Hit {
    let status = entity.status().map(Status::as_str).or(entity.adr().map(|adr| adr.status.as_str()));
    Hit {
        id: entity.id(),
        r#type: entity.id().kind,
        title: entity.title().to_owned(),
        // As 0.1.0 had it for every epic.
        status: status.unwrap_or("active").to_owned(),
        tags: entity.tags().join(" "),
        snippet: text::one_line(&Searchable::of(entity).snippet(query)),
    }
}
