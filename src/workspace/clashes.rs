//! Settling the clashes that a merge stored.

use super::Workspace;
use super::session::Session;
use crate::error::{Code, Error, Result};
use crate::format::markdown::{Document, yaml};
use crate::format::{Entity, Id, Key, Resolution, Status, layout};
use crate::rules::bookkeeping::Claiming;
use crate::rules::merge::{self, Field};
use crate::workspace::draft::Draft;
use crate::workspace::journal;
use crate::workspace::sync::StoredClash;

/// Which value is to stay.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    /// The one that stands.
    Keep,
    /// The one that gave way.
    Take,
}

impl Workspace {
    /// The open clashes: all, or one entity's or file's.
    pub fn clashes(&self, name: Option<&str>) -> Result<Vec<StoredClash>> {
        self.session(|session| clashes_of(session, name))
    }

    /// `field` is a field's name, or the path of one clash.
    pub fn resolve(&self, name: &str, field: Option<&str>, choice: Choice) -> Result<Vec<StoredClash>> {
        self.write(|session| {
            let key = session.key(name)?;
            session.settle(&key)?;
            let mut clashes = clashes_of(session, Some(name))?;
            clashes.retain(|clash| {
                field.is_none_or(|it| clash.field.eq_ignore_ascii_case(it) || layout::in_folder(&clash.path) == it)
            });
            if clashes.is_empty() {
                return Err(Error::new(
                    Code::NotFound,
                    format!("{key} has no such clash."),
                    "`git runnrr resolve` lists the clashes.",
                ));
            }
            let mut draft = session.draft();
            for clash in &clashes {
                draft.set_file(&clash.path, None);
                match key.id() {
                    _ if choice == Choice::Keep => {}
                    Some(id) => take(&mut draft, id, clash)?,
                    None => draft.set_file(&key.to_string(), Some(clash.other.clone().into_bytes())),
                }
            }
            let outcome = if choice == Choice::Keep { "kept the standing value" } else { "took the other value" };
            let message = journal::message(journal::op::RESOLVE, &format!("{key}: clash resolved: {outcome}"));
            let or_keep = |error: Error| Error {
                hint: format!("`git runnrr resolve {key} --keep` settles the clash. {}", error.hint),
                ..error
            };
            session.commit(&draft, journal::with_reason(message, Some("resolving a clash"))).map_err(or_keep)?;
            Ok(clashes)
        })
    }
}

fn clashes_of(session: &mut Session, name: Option<&str>) -> Result<Vec<StoredClash>> {
    let key: Option<Key> = name.map(|name| session.key(name)).transpose()?;
    let mut clashes = StoredClash::all(session.catalog.snapshot)?;
    clashes.retain(|clash| key.as_ref().is_none_or(|key| key.to_string() == clash.id));
    Ok(clashes)
}

fn take(draft: &mut Draft, id: Id, clash: &StoredClash) -> Result<()> {
    match clash.field() {
        Field::Key(key) => {
            draft.edit(id, |doc| doc.set(&key, yaml::parse(&format!("value: {}", clash.other))?.remove("value")))
        }
        Field::Section(name) => draft.edit(id, |doc| doc.set_prose(&name, &clash.other)),
        Field::Box(name) => draft.edit(id, |doc| {
            doc.set_prose(&name, &merge::with_box(&doc.body().prose(&name).unwrap_or_default(), &clash.other))
        }),
        Field::Text => draft.put(Entity::placed(id, draft.get(id)?.status(), Document::parse(&clash.other)?)?, false),
        Field::Status => {
            let word = clash.other.split_whitespace().next().unwrap_or_default();
            let resolution = word.parse::<Resolution>().ok();
            let status = if resolution.is_some() { Status::Done } else { word.parse()? };
            draft.writer.claiming = Claiming::Always;
            draft.shift(id, Some(status), |doc| doc.set_keys(&[("resolution", resolution.map(Into::into))]))
        }
    }
    .map(drop)
}
