//! New tickets, epics and ADRs, and their ids.

use serde_json::{Value, json};

use super::session::Session;
use super::{Workspace, notice, required, setup};
use crate::error::{Code, Error, Result};
use crate::format::markdown::{Document, text};
use crate::format::section::{
    ALTERNATIVES, CONSEQUENCES, CONTEXT, CRITERIA, DECISION, GOAL, LOG, METRICS, NOTES, TASKS,
};
use crate::format::{
    Adr, AdrStatus, Entity, Epic, EpicType, Id, Kind, Priority, Status, Ticket, TicketType, Time, body_of, tags,
};
use crate::workspace::draft::Draft;
use crate::workspace::journal;

#[derive(Clone, Debug, Default)]
pub struct NewTicket {
    pub title: String,
    pub goal: String,
    pub r#type: Option<TicketType>,
    pub priority: Option<Priority>,
    pub status: Option<Status>,
    pub effort: Option<i64>,
    pub epic: Option<String>,
    pub owner: Option<String>,
    pub tags: Vec<String>,
    pub criteria: Vec<String>,
    pub tasks: Vec<String>,
    pub blocked_by: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct NewEpic {
    pub title: String,
    pub goal: String,
    pub r#type: Option<EpicType>,
    pub priority: Option<Priority>,
    pub tags: Vec<String>,
    pub metrics: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct NewAdr {
    pub title: String,
    pub context: String,
    pub decision: String,
    pub consequences: String,
    pub alternatives: String,
    pub tickets: Vec<String>,
    pub epics: Vec<String>,
    pub tags: Vec<String>,
    pub paths: Vec<String>,
    pub supersedes: Option<String>,
}

/// Hands out ids: the highest number seen plus one, with a suffix unless this is the only repository that mints.
pub(super) struct Mint {
    highest: [u32; 3],
    is_plain: bool,
}

impl Mint {
    /// Whether an import may keep this id without the risk that another clone mints it too.
    pub fn may_keep(&self, id: Id) -> bool {
        self.is_plain || id.suffix.is_some()
    }

    pub fn note(&mut self, id: Id) {
        self.highest[id.kind as usize] = self.highest[id.kind as usize].max(id.number);
    }

    pub fn next(&mut self, kind: Kind, session: &Session) -> Result<Id> {
        loop {
            let id = Id::new(kind, self.highest[kind as usize] + 1).checked()?;
            self.note(id);
            // A file that someone has just made by hand keeps its number.
            if !session.folder.as_ref().is_some_and(|folder| folder.has_file_for(id)) {
                return Ok(if self.is_plain { id } else { id.suffixed(fastrand::u32(..)) });
            }
        }
    }
}

impl<'a> Session<'a> {
    pub fn mint(&self) -> Result<Mint> {
        let index = self.index()?;
        let [tickets, epics, adrs] = Kind::ALL.map(|kind| index.highest_number(kind));
        Ok(Mint {
            highest: [tickets?, epics?, adrs?],
            is_plain: (self.tip.is_none() || setup::is_founder(self.store)) && !index.has_suffixed_id()?,
        })
    }

    /// An id of the given kind, which must exist.
    pub fn reference(&mut self, name: &str, kind: Kind) -> Result<Id> {
        let id = self.resolve(name, kind)?;
        if id.kind == kind { Ok(id) } else { Err(id.is_not(kind)) }
    }

    /// As 0.1.0 did, this takes an id that does not exist yet, but it says so.
    pub fn loose_reference(&mut self, name: &str, kind: Kind) -> Result<String> {
        match self.reference(name, kind) {
            Err(error) if error.code == Code::NotFound => {
                self.warn(notice(format!("{} The link is kept as typed.", error.message), error.hint));
                Ok(text::one_line(name))
            }
            found => found.map(String::from),
        }
    }

    fn create(
        &mut self,
        kind: Kind,
        status: Option<Status>,
        front: Value,
        body: impl Fn(Value) -> Result<Document>,
    ) -> Result<Entity> {
        let id = self.mint()?.next(kind, self)?;
        let mut draft: Draft<'a> = self.draft();
        let new = draft.create(Entity::placed(id, status, body(stamped(front, id, draft.writer.now))?)?)?;
        self.commit(&draft, journal::about("create", id, "created", new.title()))?;
        self.advise(&new);
        Ok(new)
    }
}

/// The keys that `bookkeeping` would add at the end, added here so that they are sorted in.
fn stamped(mut front: Value, id: Id, now: Time) -> Value {
    front["id"] = id.into();
    front["updated_at"] = now.into();
    if id.kind == Kind::Adr {
        front["date"] = now.local_day().into()
    } else {
        front["created_at"] = now.into()
    }
    front
}

pub(super) fn title(typed: &str) -> Result<String> {
    required("title", typed).map(text::one_line)
}

pub(super) fn owner(typed: &str) -> Option<String> {
    Some(text::one_line(typed)).filter(|name| !name.is_empty())
}

pub(super) fn effort(effort: i64) -> Result<i64> {
    let error =
        || Error::new(Code::InvalidOption, format!("'{effort}' is not a valid effort"), "Use a number from 1 to 5.");
    Some(effort).filter(|effort| (1..=5).contains(effort)).ok_or_else(error)
}

pub(super) fn add_boxes(doc: &mut Document, section: &str, labels: &[String]) -> Result<()> {
    labels.iter().try_for_each(|label| doc.append_box(section, required("text of a box", label)?))
}

impl Workspace {
    pub fn create_ticket(&self, new: &NewTicket) -> Result<Ticket> {
        let (title, effort) = (title(&new.title)?, effort(new.effort.unwrap_or(1))?);
        let status = new.status.unwrap_or(Status::Todo);
        self.establish(false)?;
        self.write(|session| {
            let blockers = new.blocked_by.iter().map(|name| session.reference(name, Kind::Ticket));
            let mut blockers = blockers.collect::<Result<Vec<_>>>()?;
            blockers.sort();
            blockers.dedup();
            let front = json!({
                "title": title, "status": status, "type": new.r#type.unwrap_or(TicketType::Feature),
                "priority": new.priority.unwrap_or(Priority::Medium), "estimated_effort": effort,
                "owner": new.owner.as_deref().and_then(owner),
                "epic": new.epic.as_deref().map(|name| session.loose_reference(name, Kind::Epic)).transpose()?,
                "tags": tags(&new.tags), "blocked_by": blockers, "dependencies": [], "linked_adrs": [],
            });
            let document = |front| {
                let mut doc = Document::new(
                    front,
                    body_of(&[(GOAL, &new.goal), (TASKS, ""), (CRITERIA, ""), (LOG, ""), (NOTES, "")]),
                )?;
                add_boxes(&mut doc, TASKS, &new.tasks)?;
                add_boxes(&mut doc, CRITERIA, &new.criteria)?;
                Ok(doc)
            };
            session.create(Kind::Ticket, Some(status), front, document)?.into_ticket()
        })
    }

    pub fn create_epic(&self, new: &NewEpic) -> Result<Epic> {
        let front = json!({
            "title": title(&new.title)?, "type": new.r#type.unwrap_or(EpicType::Feature),
            "priority": new.priority.unwrap_or(Priority::Medium), "tags": tags(&new.tags), "linked_adrs": [],
        });
        let document = |front| {
            let mut doc = Document::new(front, body_of(&[(GOAL, &new.goal), (METRICS, ""), (NOTES, "")]))?;
            new.metrics.iter().try_for_each(|metric| doc.append_item(METRICS, required("metric", metric)?))?;
            Ok(doc)
        };
        self.establish(false)?;
        self.write(|session| session.create(Kind::Epic, None, front.clone(), document)?.into_epic())
    }

    pub fn create_adr(&self, new: &NewAdr) -> Result<Adr> {
        let title = title(&new.title)?;
        let body = body_of(&[
            (CONTEXT, &new.context),
            (DECISION, &new.decision),
            (CONSEQUENCES, &new.consequences),
            (ALTERNATIVES, &new.alternatives),
        ]);
        crate::format::globs(&new.paths)?;
        self.establish(false)?;
        self.write(|session| {
            let mut references = |names: &[String], kind| -> Result<Vec<String>> {
                names.iter().map(|name| session.loose_reference(name, kind)).collect()
            };
            let mut front = json!({
                "title": title, "status": AdrStatus::Proposed, "tags": tags(&new.tags), "superseded_by": null,
                "linked_tickets": references(&new.tickets, Kind::Ticket)?, "linked_epics": references(&new.epics, Kind::Epic)?,
                "supersedes": new.supersedes.as_deref().map(|name| session.reference(name, Kind::Adr)).transpose()?,
            });
            // A successor governs what its predecessor did, unless it names other code.
            let predecessor = front["supersedes"].as_str().and_then(Id::parse).map(|id| session.catalog.get(id)?.into_adr());
            let inherited = predecessor.transpose()?.map(|adr| adr.paths).unwrap_or_default();
            if let Some(paths) = [new.paths.clone(), inherited].into_iter().find(|paths| !paths.is_empty()) {
                front["paths"] = paths.into();
            }
            session.create(Kind::Adr, None, front, |front| Document::new(front, body.clone()))?.into_adr()
        })
    }
}
