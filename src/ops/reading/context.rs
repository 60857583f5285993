//! `context`: gathering what bears on a ticket.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::{self, Context, DEFAULT_BUDGET, Item};
use crate::error::Result;
use crate::format::markdown::{self, Body};
use crate::format::{Adr, AdrStatus, Entity, Id, Kind, Ticket, layout};
use crate::ops::operation::{Access, Caller, Operation};
use crate::rules::World;
use crate::workspace::Session;
use crate::workspace::folder::Scope;
use crate::workspace::index::{Related, Signals};

/// Read a ticket and what bears on it, as markdown for a prompt.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GatherContext {
    pub id: String,
    /// Tokens. Default: 4000
    pub budget: Option<usize>,
}

impl Operation for GatherContext {
    const NAME: &str = "context";
    const ACCESS: Access = Access::Read;
    type Output = Context;

    fn run(self, caller: &Caller) -> Result<Context> {
        caller.workspace.session(|session| {
            session.survey(Scope::Open)?;
            let ticket = session.ticket(&self.id)?;
            if caller.workspace.is_agent() {
                ticket.ensure_vetted()?;
            }
            gather(session, &ticket, self.budget.unwrap_or(DEFAULT_BUDGET))
        })
    }
}

pub(super) fn gather(session: &Session, ticket: &Ticket, budget: usize) -> Result<Context> {
    let entity = Entity::Ticket(ticket.clone().into());
    let surroundings = session.surroundings(&entity)?;

    let mut items = Vec::from_iter(Item::files(ticket, &surroundings.files));
    let mut seen = vec![ticket.id];
    for (id, related) in candidates(session, &entity, surroundings.related)? {
        items.extend(item(session, id, related, &mut seen)?);
    }
    items.extend(context::guides(ticket, &guides(session)?));
    session.warn_of_unmerged(ticket)?;

    items.sort_by(|one, other| other.score.total_cmp(&one.score));
    Ok(context::assemble(ticket, items, budget))
}

/// Why something that the ticket does not depend on is offered.
struct Relation {
    score: f64,
    why: String,
    governs: bool,
}

/// What the ticket is linked to, and then what is only related to it, with how.
fn candidates(
    session: &Session,
    ticket: &Entity,
    ranked: Vec<Related>,
) -> Result<Vec<(Id, Option<Relation>)>> {
    /// How many merely related tickets are offered.
    const RELATED: usize = 10;

    let linked = |wanted: &'static str| {
        let links = ticket.links().into_iter();
        links.filter_map(move |(key, id)| (key == wanted).then_some(id))
    };
    let stated = |why: &str| Relation {
        score: Signals::USUALLY_RIGHT,
        why: why.to_owned(),
        governs: false,
    };
    let needed = linked("blocked_by").chain(linked("epic"));
    let mut candidates = Vec::from_iter(needed.map(|id| (id, None)));
    candidates.extend(
        session
            .linked_adrs(ticket)?
            .into_iter()
            .map(|id| (id, None)),
    );
    candidates.extend(linked("parent").map(|id| (id, Some(stated("its parent")))));

    for (place, related) in ranked.into_iter().enumerate() {
        let is_worth_it = match related.r#type {
            Kind::Adr => {
                related.governs() || related.overlap > 0 || related.signals.is_on_the_subject()
            }
            _ => place < RELATED && related.score >= Signals::USUALLY_RIGHT,
        };
        if is_worth_it {
            let relation = Relation {
                score: related.score,
                governs: related.governs(),
                why: related.why,
            };
            candidates.push((related.id, Some(relation)));
        }
    }

    for epic in linked("epic") {
        if let Some(epic) = session.catalog.find(epic)? {
            let adrs = session.linked_adrs(&epic)?.into_iter();
            candidates.extend(adrs.map(|id| (id, Some(stated("linked to its epic")))));
        }
    }
    Ok(candidates)
}

/// The conventions, the glossary and their like, by path.
fn guides(session: &Session) -> Result<Vec<(String, Body)>> {
    let mut guides = Vec::new();
    for file in session.catalog.snapshot.files_under(layout::CONTEXT)? {
        if !layout::is_document(&file.path) {
            continue;
        }
        match markdown::decode(&session.store.read(file.blob)?)
            .and_then(|text| Body::parse(text.to_owned()))
        {
            Ok(body) => guides.push((file.path, body)),
            Err(unreadable) => session.warn(unreadable.in_file(file.path)),
        }
    }
    Ok(guides)
}

fn weight(related: &Relation) -> f64 {
    0.25 + 0.25 * related.score / (Signals::USUALLY_RIGHT + related.score)
}

/// `related` is `None` for what the ticket is linked to.
fn item(
    session: &Session,
    id: Id,
    related: Option<Relation>,
    seen: &mut Vec<Id>,
) -> Result<Option<Item>> {
    if seen.contains(&id) {
        return Ok(None);
    }
    seen.push(id);

    Ok(match (session.catalog.find(id)?, related) {
        (Some(Entity::Ticket(other)), None) => {
            let why = session
                .unmerged(&other)?
                .unwrap_or_else(|| "blocks this ticket".to_owned());
            Some(Item::ticket("blocker", 0.95, &why, &other))
        }
        (Some(Entity::Ticket(other)), Some(related)) => Some(Item::ticket(
            "related",
            weight(&related) - 0.25,
            &related.why,
            &other,
        )),
        (Some(Entity::Epic(epic)), None) => {
            let report = session.with_progress(id, &epic)?;
            Some(Item::epic(0.5, &epic, report.progress, &report))
        }
        // What replaced a decision is offered in its place.
        (Some(Entity::Adr(adr)), related) if adr.status == AdrStatus::Superseded => {
            let Some(successor) = adr.superseded_by.as_deref().and_then(Id::parse) else {
                return Ok(None);
            };
            let related = related.map(|related| Relation {
                why: format!("replaces {id}"),
                ..related
            });
            item(session, successor, related, seen)?
        }
        (Some(Entity::Adr(adr)), related) => decision(&adr, related.as_ref()),
        _ => None,
    })
}

fn decision(adr: &Adr, related: Option<&Relation>) -> Option<Item> {
    match related {
        None => Some(Item::adr("direct_adr", 0.9, "linked to this ticket", adr)),
        Some(related) if related.governs && adr.status != AdrStatus::Deprecated => {
            Some(Item::adr("direct_adr", 0.9, &related.why, adr))
        }
        Some(related) if adr.status == AdrStatus::Accepted => {
            Some(Item::adr("tag_adr", weight(related), &related.why, adr))
        }
        Some(_) => None,
    }
}
