//! What an agent should read before it works on a ticket, as markdown that fits a budget. Pure.

mod guides;
mod packing;
mod pieces;
mod tokens;
mod vocabulary;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

pub use guides::guides;
pub use pieces::Item;

use self::packing::Shown;
use crate::format::{Id, Ticket};

pub const DEFAULT_BUDGET: usize = 4000;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Context {
    pub ticket_id: Id,
    pub tokens_used: usize,
    pub budget: usize,
    pub sections: Vec<Section>,
    pub excluded: Vec<Excluded>,
    /// The id, title and open criteria are always given, even if they alone are too much.
    pub over_budget: bool,
    #[serde(skip)]
    pub markdown: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Section {
    pub r#type: &'static str,
    pub id: String,
    pub score: f64,
    pub tokens: usize,
    pub content: Value,
    pub why: String,
    /// Whether the markdown has only a part of it.
    pub shortened: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Excluded {
    pub id: String,
    pub reason: &'static str,
    pub command: String,
}

/// `items` come in the order in which they deserve room.
pub fn assemble(ticket: &Ticket, items: Vec<Item>, budget: usize) -> Context {
    let own = pieces::of_ticket(ticket);
    let all: Vec<_> = own
        .iter()
        .chain(items.iter().map(|item| &item.piece))
        .collect();
    let packed = packing::pack(&pieces::core(ticket), &all, budget);
    let (own_shown, items_shown) = packed.shown.split_at(own.len());
    let mut sections = vec![Section {
        r#type: "ticket",
        id: ticket.id.into(),
        score: 1.0,
        tokens: packed.tokens - items_shown.iter().map(Shown::tokens).sum::<usize>(),
        content: serde_json::json!(ticket),
        why: "the ticket itself".to_owned(),
        shortened: own_shown.iter().any(|shown| !shown.is_whole()),
    }];
    let mut excluded = Vec::new();
    for (
        Item {
            r#type,
            score,
            content,
            why,
            piece,
        },
        shown,
    ) in items.into_iter().zip(items_shown)
    {
        match shown {
            Shown::Nothing => excluded.push(Excluded {
                command: piece.command,
                id: piece.name,
                reason: "budget",
            }),
            _ => sections.push(Section {
                r#type,
                id: piece.name,
                score,
                tokens: shown.tokens(),
                content,
                why,
                shortened: !shown.is_whole(),
            }),
        }
    }
    Context {
        ticket_id: ticket.id,
        tokens_used: packed.tokens,
        budget,
        sections,
        excluded,
        over_budget: packed.tokens > budget,
        markdown: packed.markdown,
    }
}
