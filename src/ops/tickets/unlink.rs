//! `unlink`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use serde_json::Value;

use super::link::{Reference, end, references};
use crate::error::Result;
use crate::format::markdown::Document;
use crate::format::{Fields, Id, Kind, canonical};
use crate::ops::editing::edit_list;
use crate::ops::operation::{Access, Caller, Operation};
use crate::workspace::{Session, journal};

/// Remove a link. The target need not exist, so that a dangling link can go.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unlink {
    pub source: String,
    pub target: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Unlinked {
    pub source: Id,
    pub target: String,
    pub changed: bool,
}

impl Operation for Unlink {
    const NAME: &str = "unlink";
    const ACCESS: Access = Access::Write;
    type Output = Unlinked;

    fn run(self, caller: &Caller) -> Result<Unlinked> {
        caller.workspace.write(|session| {
            let source = end(session, &self.source)?;
            let (target, links) = links_to(session, source, &self.target)?;

            let mut draft = session.draft();
            for link in links {
                draft.edit(link.holder, |doc| remove(doc, link))?;
            }

            let message = journal::about(
                "unlink",
                source,
                &format!("unlinked from {target}"),
                draft.get(source)?.title(),
            );
            let changed = session.commit(&draft, message)?;
            Ok(Unlinked {
                source,
                target,
                changed,
            })
        })
    }
}

/// The target's id, or its name if there is no such thing, and where a link to it may be written.
fn links_to(session: &mut Session, source: Id, name: &str) -> Result<(String, Vec<Reference>)> {
    let typed = canonical(name);
    let target = match end(session, name) {
        Ok(target) => target,
        Err(unknown) => {
            let holder = session.catalog.get(source)?;
            for key in [
                "blocked_by",
                "epic",
                "linked_adrs",
                "linked_tickets",
                "linked_epics",
            ] {
                if Fields(holder.doc())
                    .references(key)
                    .is_ok_and(|ids| ids.contains(&typed))
                {
                    return Ok((typed.clone(), vec![Reference::new(source, key, typed)]));
                }
            }
            return Err(unknown);
        }
    };
    if source.kind != Kind::Ticket || target.kind != Kind::Ticket {
        return Ok((target.into(), references(source, target)?));
    }

    let links = vec![
        Reference::new(source, "blocked_by", target),
        Reference::new(target, "blocked_by", source),
        // A short form that was written into the file is no link, but it holds the ticket back.
        Reference::new(source, "blocked_by", typed),
    ];
    Ok((target.into(), links))
}

fn remove(doc: &mut Document, Reference { key, other, .. }: Reference) -> Result<()> {
    if key != "epic" {
        return edit_list(doc, key, &[], &[other], canonical);
    }
    if Fields(doc).reference(key)? == Some(other) {
        doc.set(key, Value::Null)?;
    }
    Ok(())
}
