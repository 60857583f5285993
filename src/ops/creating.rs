//! What a new ticket, epic and ADR have in common.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::error::Result;
use crate::format::markdown::Document;
use crate::format::{AdrStatus, Entity, Id, Kind, Status, layout};
use crate::workspace::Session;
use crate::workspace::journal::{self, op};

#[derive(Serialize, JsonSchema)]
pub struct Created {
    #[serde(flatten)]
    brief: Brief,
    #[serde(skip)]
    pub entity: Entity,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Brief {
    Ticket {
        id: Id,
        title: String,
        status: Status,
        path: String,
    },
    Epic {
        id: Id,
        title: String,
    },
    Adr {
        id: Id,
        title: String,
        status: AdrStatus,
    },
}

impl From<Entity> for Created {
    fn from(entity: Entity) -> Self {
        let id = entity.id();
        let title = entity.title().to_owned();
        let brief = match &entity {
            Entity::Ticket(ticket) => Brief::Ticket {
                id,
                title,
                status: ticket.status,
                path: layout::in_folder(&ticket.path),
            },
            Entity::Epic(_) => Brief::Epic { id, title },
            Entity::Adr(adr) => Brief::Adr {
                id,
                title,
                status: adr.status,
            },
        };
        Self { brief, entity }
    }
}

/// Gives `front` an id and its dates, has `document` write the file, and commits that.
pub(super) fn create(
    session: &mut Session,
    kind: Kind,
    status: Option<Status>,
    mut front: Value,
    document: impl Fn(Value) -> Result<Document>,
) -> Result<Created> {
    let id = session.new_ids()?.next(kind, session)?;
    let mut draft = session.draft();

    // Bookkeeping would add these keys at the end. Here they are sorted in.
    let now = draft.writer.now;
    front["id"] = id.into();
    front["updated_at"] = now.into();
    if kind == Kind::Adr {
        front["date"] = now.local_day().into();
    } else {
        front["created_at"] = now.into();
    }

    let new = draft.create(Entity::placed(id, status, document(front)?)?)?;
    session.commit(
        &draft,
        journal::about(op::CREATE, id, "created", new.title()),
    )?;
    session.advise(&draft);
    Ok(new.into())
}
