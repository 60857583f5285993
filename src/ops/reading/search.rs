//! `search`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::format::markdown::text;
use crate::format::{Entity, Id, Kind};
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::folder::Scope;
use crate::workspace::index::{Filter, Headline, Query, Searchable};
use crate::workspace::{Selection, Statuses, Workspace};

const USUAL_LIMIT: usize = 50;

/// Search titles, text and logs.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Search {
    /// Words that must all occur. "A phrase", OR, NOT and a final * work too
    pub query: String,
    pub kind: Option<Kind>,
    /// A status, or open, or all
    #[serde(default)]
    #[schemars(with = "String")]
    pub status: Statuses,
    /// Default: 50
    pub limit: Option<usize>,
    #[serde(flatten)]
    pub selection: Selection,
}

#[derive(Serialize, JsonSchema)]
pub struct Hits {
    pub count: usize,
    pub total: usize,
    pub results: Vec<Hit>,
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

impl Operation for Search {
    const NAME: &str = "search";
    const ACCESS: Access = Access::Read;
    type Output = Hits;

    fn run(self, caller: &Caller) -> Result<Hits> {
        let query = Query::parse(&self.query);
        caller.workspace.session(|session| {
            session.survey(Scope::Open)?;
            let filter = session.filter(&self.selection, self.status)?;
            let index = session.index()?;
            let mut ids = index.search(&query, self.kind, &filter)?;

            // An id finds its entity first, then whatever mentions it.
            if Id::parse(&self.query).is_some()
                && let Ok(id) = session.catalog.resolve(&self.query, Kind::Ticket)
                && self.kind.is_none_or(|kind| kind == id.kind)
                && index.summary::<Headline>(id)?.is_some()
                && index.matches(id, &filter)?
            {
                ids.retain(|other| *other != id);
                ids.insert(0, id);
            }

            let mut results = Vec::new();
            for id in ids.iter().take(self.limit.unwrap_or(USUAL_LIMIT)) {
                results.push(hit(&session.catalog.get(*id)?, &query));
            }
            Ok(Hits {
                count: results.len(),
                total: ids.len(),
                results,
            })
        })
    }
}

/// Every match, without reading any file. The last word may be half typed.
pub fn ids_matching(workspace: &Workspace, typed: &str) -> Result<Vec<Id>> {
    let is_open_ended = typed.ends_with(char::is_alphabetic);
    let typed = &format!("{typed}{}", if is_open_ended { "*" } else { "" });
    workspace.session(|session| {
        session
            .index()?
            .search(&Query::parse(typed), None, &Filter::default())
    })
}

fn hit(entity: &Entity, query: &Query) -> Hit {
    let status = match entity {
        Entity::Ticket(ticket) => ticket.status.as_str(),
        Entity::Adr(adr) => adr.status.as_str(),
        // As runnrr 0.1.0 had it for every epic.
        Entity::Epic(_) => "active",
    };
    Hit {
        id: entity.id(),
        r#type: entity.id().kind,
        title: entity.title().to_owned(),
        status: status.to_owned(),
        tags: entity.tags().join(" "),
        snippet: text::one_line(&Searchable::of(entity).snippet(query)),
    }
}
