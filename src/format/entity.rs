//! A ticket, epic or ADR, for the code that treats them alike.

use schemars::JsonSchema;
use serde::Serialize;

use super::field_table::reference_keys;
use super::markdown::{self, Document, LogEntry};
use super::{Adr, Epic, Fields, Id, Kind, Status, Ticket, Time, layout, section};
use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Entity {
    Ticket(Box<Ticket>),
    Epic(Box<Epic>),
    Adr(Box<Adr>),
}

/// Evaluates an expression on whichever kind the entity is.
macro_rules! any {
    ($entity:expr, $it:ident => $value:expr) => {
        match $entity {
            Entity::Ticket($it) => $value,
            Entity::Epic($it) => $value,
            Entity::Adr($it) => $value,
        }
    };
}

impl Entity {
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self> {
        let doc = markdown::decode(bytes).and_then(Document::parse);
        Self::read(path, doc.map_err(|error| error.in_file(path))?)
    }

    /// The path gives the id and a ticket's status.
    pub fn read(path: &str, doc: Document) -> Result<Self> {
        Self::read_unlocated(path, doc).map_err(|error| error.in_file(path))
    }

    fn read_unlocated(path: &str, doc: Document) -> Result<Self> {
        let id = layout::id_at(path)
            .ok_or_else(|| Error::unreadable(1, "The file is not named by an id."))?;
        let fields = Fields(&doc);
        if let Some(other) = fields.text("id")?
            && Id::parse(&other) != Some(id)
        {
            let error = fields.error("id", &format!("the file is named {id} but says {other}."));
            return Err(error.with_hint("Ids never change: make the key and the file name agree."));
        }

        let path = path.to_owned();
        Ok(match (layout::status_at(&path), id.kind) {
            (Some(status), _) => Self::Ticket(Ticket::read(id, status, path, doc)?.into()),
            (None, Kind::Epic) => Self::Epic(Epic::read(id, path, doc)?.into()),
            (None, _) => Self::Adr(Adr::read(id, path, doc)?.into()),
        })
    }

    /// The document where we would put this id and status.
    pub fn placed(id: Id, status: Option<Status>, doc: Document) -> Result<Self> {
        Self::read(&layout::path_of(id, status), doc)
    }

    /// The document under the given id, with each reference for which `new_id` has an answer
    /// replaced.
    pub fn renamed(
        id: Id,
        status: Option<Status>,
        mut doc: Document,
        new_id: impl Fn(&str) -> Option<Id>,
    ) -> Result<Self> {
        let mut keys = Vec::new();
        if doc.front().scalar("id") != Some(id.to_string()) {
            keys.push(("id", Some(id.into())));
        }
        for key in reference_keys() {
            let old = Fields(&doc).list(key)?;
            let mut new: Vec<_> = old
                .iter()
                .map(|name| new_id(name).map_or_else(|| name.clone(), String::from))
                .collect();
            if new != old {
                let is_list = new.len() > 1
                    || doc
                        .front()
                        .get(key)
                        .is_some_and(serde_json::Value::is_array);
                keys.push((
                    key,
                    Some(if is_list {
                        new.into()
                    } else {
                        new.remove(0).into()
                    }),
                ));
            }
        }
        doc.set_keys(&keys)?;
        Self::placed(id, status, doc)
    }

    /// Whether two files with one id are versions of one thing, rather than two things that were
    /// given the same id.
    pub fn is_same_as(&self, other: &Self) -> bool {
        // An ADR's date is only a day.
        let is_dated_finely = self.adr().is_none() && self.created_at().is_some();
        self.created_at() == other.created_at()
            && (is_dated_finely || self.title() == other.title())
    }

    pub fn id(&self) -> Id {
        any!(self, it => it.id)
    }

    pub fn title(&self) -> &str {
        any!(self, it => &it.title)
    }

    pub fn path(&self) -> &str {
        any!(self, it => &it.path)
    }

    pub fn tags(&self) -> &[String] {
        any!(self, it => &it.tags)
    }

    pub fn doc(&self) -> &Document {
        any!(self, it => &it.doc)
    }

    pub fn updated_at(&self) -> Option<Time> {
        any!(self, it => it.updated_at)
    }

    pub fn source_id(&self) -> Option<&str> {
        any!(self, it => it.source_id.as_deref())
    }

    pub fn created_at(&self) -> Option<Time> {
        match self {
            Self::Ticket(ticket) => ticket.created_at,
            Self::Epic(epic) => epic.created_at,
            Self::Adr(adr) => adr.date.as_deref()?.parse().ok(),
        }
    }

    /// The entries that may only grow: a ticket's log or an ADR's errata.
    pub fn log(&self) -> &[LogEntry] {
        match self {
            Self::Ticket(ticket) => &ticket.execution_log,
            Self::Epic(_) => &[],
            Self::Adr(adr) => &adr.errata,
        }
    }

    /// Every id that the front matter refers to, with the key that holds it.
    pub fn links(&self) -> Vec<(&'static str, Id)> {
        let mut links = Vec::new();
        for key in reference_keys() {
            // A key that this kind does not use may hold anything.
            let names = Fields(self.doc()).list(key).unwrap_or_default();
            links.extend(
                names
                    .iter()
                    .filter_map(|name| Some((key, Id::parse(name)?))),
            );
        }
        links
    }

    /// The section that holds its [`log`](Self::log).
    pub fn log_section(&self) -> &'static str {
        if self.adr().is_some() {
            section::ERRATA
        } else {
            section::LOG
        }
    }

    pub fn is_frozen(&self) -> bool {
        self.adr().is_some_and(Adr::is_frozen)
    }

    /// A ticket's status.
    pub fn status(&self) -> Option<Status> {
        self.ticket().map(|ticket| ticket.status)
    }

    pub fn ticket(&self) -> Option<&Ticket> {
        if let Self::Ticket(ticket) = self {
            Some(ticket)
        } else {
            None
        }
    }

    pub fn adr(&self) -> Option<&Adr> {
        if let Self::Adr(adr) = self {
            Some(adr)
        } else {
            None
        }
    }

    pub fn into_ticket(self) -> Result<Ticket> {
        if let Self::Ticket(ticket) = self {
            Ok(*ticket)
        } else {
            Err(self.id().is_not(Kind::Ticket))
        }
    }

    pub fn into_adr(self) -> Result<Adr> {
        if let Self::Adr(adr) = self {
            Ok(*adr)
        } else {
            Err(self.id().is_not(Kind::Adr))
        }
    }
}
