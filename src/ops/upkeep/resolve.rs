//! `resolve`: the clashes that a merge stored.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result, WorkspaceHint};
use crate::format::markdown::{Document, yaml};
use crate::format::{AdrStatus, Entity, Id, Key, Kind, Resolution, Status, layout};
use crate::ops::operation::{Access, Caller, Operation};
use crate::rules::bookkeeping::Claiming;
use crate::rules::merge::{self, Field};
use crate::workspace::Session;
use crate::workspace::draft::Draft;
use crate::workspace::journal::{self, op};
use crate::workspace::sync::StoredClash;

/// Show the values that gave way in a merge, or with an id and a choice settle them.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Resolve {
    /// An id or a path
    pub id: Option<String>,
    pub choice: Option<Choice>,
    /// Only this key or section, or the clash with this path
    pub field: Option<String>,
    /// The version that you looked at. The call is refused if it has changed since
    pub seen: Option<String>,
}

/// Which value is to stay: keep the one that stands, or take the one that gave way.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Choice {
    Keep,
    Take,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Clashes {
    Listed {
        count: usize,
        clashes: Vec<StoredClash>,
    },
    Settled {
        resolved: Vec<StoredClash>,
    },
}

impl Clashes {
    pub fn all(&self) -> &[StoredClash] {
        match self {
            Self::Listed { clashes, .. } => clashes,
            Self::Settled { resolved } => resolved,
        }
    }
}

impl Operation for Resolve {
    const NAME: &str = "resolve";
    const ACCESS: Access = Access::Write;
    type Output = Clashes;

    fn run(self, caller: &Caller) -> Result<Clashes> {
        match (&self.id, self.choice) {
            (Some(name), Some(choice)) => {
                let resolved = caller
                    .workspace
                    .write(|session| settle(session, name, &self, choice))?;
                Ok(Clashes::Settled { resolved })
            }
            (None, Some(_)) => Err(Error::new(
                Code::InvalidOption,
                "A choice needs an id.",
                "Give an id or a path.",
            )),
            (name, None) => caller.workspace.session(|session| {
                let key = name.as_deref().map(|name| session.key(name)).transpose()?;
                let clashes = clashes_of(session, key.as_ref())?;
                Ok(Clashes::Listed {
                    count: clashes.len(),
                    clashes,
                })
            }),
        }
    }
}

fn clashes_of(session: &Session, key: Option<&Key>) -> Result<Vec<StoredClash>> {
    let mut clashes = StoredClash::all(session.catalog.snapshot)?;
    clashes.retain(|clash| key.is_none_or(|key| key.to_string() == clash.id));
    Ok(clashes)
}

fn settle(
    session: &mut Session,
    name: &str,
    request: &Resolve,
    choice: Choice,
) -> Result<Vec<StoredClash>> {
    let key = session.key(name)?;
    session.settle(&key)?;
    let mut clashes = clashes_of(session, Some(&key))?;
    if let Some(id) = key.id() {
        session.ensure_seen(id, request.seen.as_deref())?;
    }
    if let Some(field) = request.field.as_deref() {
        clashes.retain(|clash| {
            clash.field.eq_ignore_ascii_case(field) || layout::in_folder(&clash.path) == field
        });
    }
    if clashes.is_empty() {
        return Err(Error::new(
            Code::NotFound,
            format!("{key} has no such clash."),
            WorkspaceHint::ListClashes,
        ));
    }

    // What gave way may be the revocation of a key.
    if choice == Choice::Keep && layout::is_governed(&key.to_string()) {
        session.ensure_may_decide(&format!("settles a clash in {key}"))?;
    }

    let mut draft = session.draft();
    for clash in &clashes {
        draft.set_file(&clash.path, None);
        match (choice, key.id()) {
            (_, Some(id)) if id.kind == Kind::Adr && clash.field == "superseded_by" => {
                choose_successor(&mut draft, id, clash, choice)?
            }
            (Choice::Keep, _) => {}
            (Choice::Take, Some(id)) => take(&mut draft, id, clash)?,
            (Choice::Take, None) => {
                draft.set_file(&key.to_string(), Some(clash.other.clone().into_bytes()))
            }
        }
    }

    let outcome = match choice {
        Choice::Keep => "kept the standing value",
        Choice::Take => "took the other value",
    };
    let message = journal::message(op::RESOLVE, &format!("{key}: clash resolved: {outcome}"));
    let or_keep = |error: Error| {
        error.with_hint_first(WorkspaceHint::KeepStandingValue {
            key: key.to_string(),
        })
    };
    session
        .commit(
            &draft,
            journal::with_reason(message, Some("resolving a clash")),
        )
        .map_err(or_keep)?;
    Ok(clashes)
}

/// Two clones have each accepted a successor. The link that stands is frozen, so the chosen one
/// supersedes the other, and one decision is in force.
fn choose_successor(draft: &mut Draft, old: Id, clash: &StoredClash, choice: Choice) -> Result<()> {
    let standing = draft.get(old)?.into_adr()?.superseded_by;
    let mut rivals = Vec::new();
    for id in standing
        .iter()
        .chain([&clash.other])
        .filter_map(|id| Id::parse(id.trim()))
    {
        if draft.get(id)?.into_adr()?.status == AdrStatus::Accepted {
            rivals.push(id);
        }
    }
    match (&rivals[..], choice) {
        (&[winner, loser], Choice::Keep) | (&[loser, winner], Choice::Take) => {
            draft.retire(loser, winner)
        }
        (_, Choice::Keep) => Ok(()),
        (_, Choice::Take) => take(draft, old, clash),
    }
}

fn take(draft: &mut Draft, id: Id, clash: &StoredClash) -> Result<()> {
    match clash.field() {
        Field::Key(key) => {
            let value = yaml::parse(&format!("value: {}", clash.other))?.remove("value");
            draft.edit(id, |doc| doc.set(&key, value))?
        }
        Field::Section(name) => draft.edit(id, |doc| doc.set_prose(&name, &clash.other))?,
        Field::Box(name) => draft.edit(id, |doc| {
            let section = doc.body().prose(&name).unwrap_or_default();
            doc.set_prose(&name, &merge::with_box(&section, &clash.other))
        })?,
        Field::Text => {
            let other =
                Entity::placed(id, draft.get(id)?.status(), Document::parse(&clash.other)?)?;
            draft.put(other, false)?
        }
        // Format 1 stores a status or a resolution as the first word of the clash's value.
        Field::Status => {
            let word = clash.other.split_whitespace().next().unwrap_or_default();
            let resolution = word.parse::<Resolution>().ok();
            let status = if resolution.is_some() {
                Status::Done
            } else {
                word.parse()?
            };
            draft.writer.claiming = Claiming::Always;
            draft.shift(id, Some(status), |doc| {
                doc.set_keys(&[("resolution", resolution.map(Into::into))])
            })?
        }
    };
    Ok(())
}
