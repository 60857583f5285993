//! `create`.

use schemars::JsonSchema;
use serde::Deserialize;

use serde_json::{Value, json};

use crate::error::Result;
use crate::error::{Error, TicketHint};
use crate::format::markdown::Document;
use crate::format::section::{CRITERIA, GOAL, LOG, NOTES, TASKS};
use crate::format::{Assignments, Field, Id, Kind, Priority, Status, TicketType, body_of};
use crate::ops::changes::with_ids;
use crate::ops::creating::{Created, create};
use crate::ops::editing::{add_boxes, title};
use crate::ops::operation::{Access, Caller, Operation};
use crate::rules::likeness;
use crate::workspace::Session;
use crate::workspace::index::TicketSummary;

const DISCOVERED_FROM: &str = "discovered_from";

/// Create a ticket. Give it criteria that can be verified.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Create {
    pub title: String,
    /// What is to be achieved
    #[serde(default)]
    pub goal: String,
    #[serde(default)]
    pub criteria: Vec<String>,
    #[serde(default)]
    pub tasks: Vec<String>,
    /// Default: todo
    pub status: Option<Status>,
    #[serde(flatten)]
    pub fields: Assignments,
}

impl Operation for Create {
    const NAME: &str = "create";
    const ACCESS: Access = Access::Write;
    type Output = Created;

    fn run(self, caller: &Caller) -> Result<Created> {
        let status = self.status.unwrap_or(Status::Todo);
        let usual = json!({
            "title": title(&self.title)?, "status": status, "type": TicketType::Feature, "priority": Priority::Medium,
            "estimated_effort": 1, "owner": null, "epic": null,
            "tags": [], "blocked_by": [], "dependencies": [], "linked_adrs": [],
        });
        let assignments = self.fields.without_nulls().normalised()?;

        caller.workspace.establish(false)?;
        caller.workspace.write(|session| {
            let mut front = usual.clone();
            for (field, value) in &assignments {
                if !value.is_null() {
                    front[field.key] = first_value(session, field, value)?;
                }
            }
            if !self.fields.has(DISCOVERED_FROM)
                && let Some(claimed) = callers_claim(session)?
            {
                front[DISCOVERED_FROM] = claimed.into();
            }

            let twin = likely_duplicate(session, &self.title)?;
            let created = create(session, Kind::Ticket, Some(status), front, |front| {
                self.document(front)
            })?;
            if let Some(twin) = twin {
                let mut message = format!("{} looks the same, and is {}", twin.id, twin.standing());
                match twin.forge.as_ref().is_some_and(|link| link.from_stranger) {
                    true => message += ".",
                    false => message += &format!(": {}", twin.title),
                }
                let hint = TicketHint::CancelDuplicate {
                    id: created.entity.id().into(),
                    original: twin.id.into(),
                };
                session.warn(Error::notice(message, hint));
            }
            Ok(created)
        })
    }
}

impl Create {
    fn document(&self, front: Value) -> Result<Document> {
        let body = body_of(&[
            (GOAL, &self.goal),
            (TASKS, ""),
            (CRITERIA, ""),
            (LOG, ""),
            (NOTES, ""),
        ]);
        let mut doc = Document::new(front, body)?;
        add_boxes(&mut doc, TASKS, &self.tasks)?;
        add_boxes(&mut doc, CRITERIA, &self.criteria)?;
        Ok(doc)
    }
}

fn callers_claim(session: &Session) -> Result<Option<Id>> {
    let Some(own) = session.own_ticket()? else {
        return Ok(None);
    };
    let summary: Option<TicketSummary> = session.index()?.summary(own)?;
    Ok(summary.and_then(|ticket| ticket.claim).map(|_| own))
}

/// An open ticket comes before a closed one.
fn likely_duplicate(session: &Session, title: &str) -> Result<Option<TicketSummary>> {
    let words = likeness::words(title);
    let longest = Vec::from_iter(words.iter().take(2).map(String::as_str));
    if longest.is_empty() {
        return Ok(None);
    }
    let mut found: Vec<TicketSummary> = session.index()?.titled_with(&longest)?;
    found.retain(|other| likeness::are_alike(&words, &likeness::words(&other.title)));
    Ok(found
        .into_iter()
        .min_by_key(|other| other.status == Status::Done))
}

/// A new ticket may name an epic that is yet to be made. Its lists of ids are in order.
fn first_value(session: &mut Session, field: &Field, value: &Value) -> Result<Value> {
    if let (Some(Kind::Epic), Some(name)) = (field.refers_to(), value.as_str()) {
        return Ok(session.loose_reference(name, Kind::Epic)?.into());
    }
    let mut value = with_ids(session, field, value.clone())?;
    if let (Some(_), Some(ids)) = (field.refers_to(), value.as_array_mut()) {
        ids.sort_by_key(|id| id.as_str().and_then(Id::parse));
        ids.dedup();
    }
    Ok(value)
}
