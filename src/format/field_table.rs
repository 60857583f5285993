//! Every key of the front matter, declared once: its type, how it merges, and where it is set,
//! shown and filtered.
//!
//! A row marked `extra` is all that a ticket's field needs. It is read, indexed, printed and
//! offered at every door from here. The other rows are the fields that code reasons about, which
//! have a typed member too.

use super::field::{Field, Filtering, Merging, ValueType, Words};
use super::{Kind, Priority, TicketType};

const TICKET_TYPES: Words = Words {
    all: TicketType::WORDS,
    parse: |typed| typed.parse().map(TicketType::as_str),
};
const PRIORITIES: Words = Words {
    all: Priority::WORDS,
    parse: |typed| typed.parse().map(Priority::as_str),
};

pub const FIELDS: &[Field] = &[
    Field::new("id", ValueType::Text),
    Field::new("title", ValueType::Text),
    Field::new("type", ValueType::Word(TICKET_TYPES))
        .option("type", "feature, bug, chore, spike or infra"),
    Field::new("priority", ValueType::Word(PRIORITIES))
        .option("priority", "critical, high, medium or low"),
    Field::new("estimated_effort", ValueType::Number { from: 1, to: 5 })
        .option("effort", "From 1 to 5"),
    Field::new("epic", ValueType::Reference(Kind::Epic))
        .option("epic", "The epic that it belongs to"),
    Field::new("owner", ValueType::Name).option("owner", "Whom it is assigned to"),
    Field::new("due", ValueType::Date)
        .extra()
        .option(
            "due",
            "The day by which it should be done, such as 2027-03-01; empty clears it",
        )
        .shown("Due")
        .filtered(Filtering::UpTo),
    Field::new("defer_until", ValueType::Time)
        .extra()
        .option("defer-until", "It is not ready before this day or time; empty clears it")
        .shown("Deferred until")
        .indexed(),
    Field::new("discovered_from", ValueType::Reference(Kind::Ticket))
        .extra()
        .option("from", "The ticket during which it was discovered; for a new one, by default the caller's claim")
        .shown("Found in"),
    Field::new("duplicate_of", ValueType::Reference(Kind::Ticket)).extra().shown("Duplicate of"),
    Field::new("tags", ValueType::Tags).settable(),
    Field::new("parent", ValueType::Reference(Kind::Ticket)),
    Field::new("blocked_by", ValueType::References(Kind::Ticket)).settable(),
    Field::new("dependencies", ValueType::References(Kind::Ticket)).settable(),
    Field::new("related", ValueType::References(Kind::Ticket)),
    Field::new("linked_adrs", ValueType::References(Kind::Adr)).settable(),
    Field::new("source_id", ValueType::Text),
    Field::new("created_at", ValueType::Time),
    Field::new("updated_at", ValueType::Time)
        .merged(Merging::Restamped)
        .bookkeeping(),
    Field::new("started_at", ValueType::Time)
        .merged(Merging::PublishedStands)
        .bookkeeping(),
    Field::new("status", ValueType::Text)
        .merged(Merging::WithStatus)
        .bookkeeping(),
    Field::new("claim", ValueType::Record)
        .merged(Merging::WithStatus)
        .bookkeeping(),
    Field::new("resolution", ValueType::Text)
        .merged(Merging::WithStatus)
        .bookkeeping(),
    Field::new("blocked_reason", ValueType::Text)
        .merged(Merging::WithStatus)
        .bookkeeping(),
    Field::new("submission", ValueType::Record)
        .merged(Merging::WithStatus)
        .bookkeeping(),
    Field::new("returned", ValueType::Record)
        .merged(Merging::WithStatus)
        .bookkeeping(),
    Field::new("returned_times", ValueType::Text)
        .merged(Merging::WithStatus)
        .bookkeeping(),
    Field::new("landed", ValueType::Record)
        .merged(Merging::WithStatus)
        .bookkeeping(),
    Field::new("approval", ValueType::Record)
        .merged(Merging::PublishedStands)
        .bookkeeping(),
    Field::new("dropped", ValueType::List).bookkeeping(),
    Field::new("drop_notes", ValueType::List).bookkeeping(),
    Field::new("usage", ValueType::List).bookkeeping(),
    Field::new("forge", ValueType::Record).merged(Merging::PublishedStands).bookkeeping(),
    Field::new("pull_request", ValueType::Record).merged(Merging::PublishedStands).bookkeeping(),
    // Only ADRs have these.
    Field::new("date", ValueType::Date),
    Field::new("paths", ValueType::List),
    Field::new("checks", ValueType::List),
    Field::new("linked_tickets", ValueType::References(Kind::Ticket)),
    Field::new("linked_epics", ValueType::References(Kind::Epic)),
    Field::new("supersedes", ValueType::Reference(Kind::Adr)),
    Field::new("superseded_by", ValueType::Reference(Kind::Adr)).bookkeeping(),
];

pub fn field(key: &str) -> Option<&'static Field> {
    FIELDS.iter().find(|field| field.key == key)
}

pub fn extra_fields() -> impl Iterator<Item = &'static Field> {
    FIELDS.iter().filter(|field| field.is_extra)
}

/// The extra fields that listings can be narrowed by.
pub fn filter_fields() -> impl Iterator<Item = (&'static Field, Filtering)> {
    extra_fields().filter_map(|field| Some((field, field.filtering?)))
}

/// The fields that `create` and `update` set on a ticket.
pub fn settable_fields() -> impl Iterator<Item = &'static Field> {
    FIELDS.iter().filter(|field| field.is_settable)
}

/// The keys whose values are ids.
pub fn reference_keys() -> impl Iterator<Item = &'static str> {
    FIELDS
        .iter()
        .filter(|field| field.refers_to().is_some())
        .map(|field| field.key)
}
