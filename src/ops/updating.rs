//! What the three `update`s have in common.

use schemars::JsonSchema;
use serde::Serialize;

use super::changes::Changes;
use crate::error::{Code, Error, Hint, Result, TicketHint};
use crate::format::{Adr, Entity, Epic, Id, Kind, Status, Ticket, optional_reason};
use crate::workspace::{Workspace, journal};

#[derive(Serialize, JsonSchema)]
pub struct Updated {
    #[serde(flatten)]
    keyed: Keyed,
    pub changed: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Keyed {
    Ticket(Box<Ticket>),
    Epic(Box<Epic>),
    Adr(Box<Adr>),
}

impl Updated {
    fn new(entity: Entity, changed: bool) -> Self {
        let keyed = match entity {
            Entity::Ticket(ticket) => Keyed::Ticket(ticket),
            Entity::Epic(epic) => Keyed::Epic(epic),
            Entity::Adr(adr) => Keyed::Adr(adr),
        };
        Self { keyed, changed }
    }

    pub fn entity(&self) -> Entity {
        match &self.keyed {
            Keyed::Ticket(ticket) => Entity::Ticket(ticket.clone()),
            Keyed::Epic(epic) => Entity::Epic(epic.clone()),
            Keyed::Adr(adr) => Entity::Adr(adr.clone()),
        }
    }
}

/// `reason` says why criteria are dropped.
pub(super) fn update(
    workspace: &Workspace,
    name: &str,
    kind: Kind,
    changes: &Changes,
    reason: Option<&str>,
) -> Result<Updated> {
    let reason = optional_reason(reason)?;
    workspace.write(|session| {
        let id = session.entity(name, kind)?.id();
        if id.kind != kind {
            return Err(id
                .is_not(kind)
                .with_hint(TicketHint::UpdateOtherKind { id: id.into() }));
        }

        let editor = changes.editor(kind, session)?;
        let mut draft = session.draft();
        draft.writer.dropping.reason = reason.map(str::to_owned);
        draft.writer.dropping.explains_earlier = changes.drop_criteria.is_empty();
        draft
            .edit(id, |doc| editor.apply(doc))
            .map_err(naming(id))?;
        draft.ensure_room_for_text()?;

        let updated = draft.get(id)?;
        let message = journal::with_reason(
            journal::about("update", id, "updated", updated.title()),
            reason,
        );
        let changed = session
            .commit(&draft, message)
            .map_err(reopen_first(&updated))?;
        session.advise(&draft);
        Ok(Updated::new(updated, changed))
    })
}

/// The file's own parser does not know which ticket it reads.
pub(super) fn naming(id: Id) -> impl Fn(Error) -> Error {
    move |error| match error.next_step() {
        Hint::Storage(crate::error::StorageHint::BoxNumbers { .. }) => {
            error.with_hint(crate::error::StorageHint::BoxNumbers {
                id: Some(id.into()),
            })
        }
        _ => error,
    }
}

/// A finished ticket cannot gain an open box, and ticking it is not the way out.
pub(super) fn reopen_first(entity: &Entity) -> impl Fn(Error) -> Error {
    move |error| {
        if entity.status() != Some(Status::Done) || error.code != Code::IncompleteCriteria {
            return error;
        }
        let id = entity.id();
        error.with_hint(
            Hint::from(format!("{id} is done.")).and(TicketHint::ReopenFirst { id: id.into() }),
        )
    }
}
