//! Giving a batch of foreign records ids, and committing it whole.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::reimport::{Mending, name_left_behind, origin};
use super::session::{Mode, Session};
use super::setup::Began;
use super::{Workspace, setup};
use crate::error::{Error, Result};
use crate::format::{
    Entity, Fields, Id, Key, Kind, Resolution, Settings, canonical, field_table, layout, markdown,
};
use crate::import::{self, Batch, Record, Report, Source, StatusMap};
use crate::rules::World;
use crate::workspace::draft::Draft;
use crate::workspace::folder::Scope;
use crate::workspace::journal::{self, op};
use crate::{progress, rules};

impl Workspace {
    /// Imports a plan that is in no file.
    pub fn import_plan(&self, text: &str, is_dry_run: bool) -> Result<Report> {
        let batch = import::read_text_plan(text, StatusMap::default())?;
        self.import(Source::Plan, &batch, is_dry_run)
    }

    pub fn import(&self, source: Source, batch: &Batch, is_dry_run: bool) -> Result<Report> {
        let origin = format!("{source:?}").to_lowercase();
        let message = |report: &Report| {
            let subject = format!("Import {} from {origin}", report.summary());
            let reason = Some("The source reads so now").filter(|_| !report.mended.is_empty());
            journal::with_reason(journal::message(op::IMPORT, &subject), reason)
        };
        if is_dry_run {
            return self.session(|session| {
                session.mode = Mode::Passive;
                let mut draft = session.draft();
                let report = session.plan_import(batch, &mut draft)?;
                session.ensure_allowed(&draft, &message(&report))?;
                Ok(report)
            });
        }

        let began = self.establish(false)?;
        let report = self.write(|session| {
            session.look(Scope::All)?;
            let mut draft = session.draft();
            let report = session.plan_import(batch, &mut draft)?;
            session.commit(&draft, message(&report))?;
            Ok(report)
        })?;
        Ok(match began {
            // The path was this repository's own old folder, and beginning the workspace has just
            // brought it in.
            Began::Adopted { import } if import.ids == report.ids => import,
            _ => report,
        })
    }
}

/// The record as an entity. Its references still hold foreign names unless `ids` has them.
fn entity(record: &Record, id: Id, ids: &BTreeMap<String, Id>) -> Result<Entity> {
    let new_id = |name: &str| ids.get(name).or_else(|| ids.get(&canonical(name))).copied();
    let mut doc = record.doc.clone();
    let mut keys = Vec::new();
    for key in field_table::reference_keys() {
        // Taken whole, since a foreign name may hold a comma.
        if let Some(value) = doc.front().get(key)
            && let Some(name) = value.as_str()
            && name.contains(',')
            && let Some(target) = new_id(name)
        {
            keys.push((key, Some(target.into())));
        }
    }
    if let Some(wanted) = record.wanted
        && wanted != id
        && doc.front().get("source_id").is_none()
    {
        keys.push(("source_id", Some(wanted.into())));
    }
    doc.set_keys(&keys)?;

    let new = Entity::renamed(id, record.status, doc, new_id)?;
    let Some(ticket) = new.ticket() else {
        return Ok(new);
    };
    let mut keys = Vec::new();
    if Fields(new.doc()).parsed("status").ok() != Some(Some(ticket.status)) {
        keys.push(("status", Some(ticket.status.into())));
    }
    if ticket.resolution.is_none() && rules::incomplete(ticket).is_some() {
        keys.push(("resolution", Some(Resolution::Imported.into())));
    }
    let mut doc = new.doc().clone();
    doc.set_keys(&keys)?;
    Entity::placed(id, record.status, doc)
}

struct Sorted<'b> {
    new: Vec<&'b Record>,
    /// Each with what an earlier import made of it.
    known: Vec<(&'b Record, Entity)>,
}

impl Session<'_> {
    pub fn plan_import(&self, batch: &Batch, draft: &mut Draft) -> Result<Report> {
        for id in &batch.needs {
            self.catalog.get(*id).map_err(|error| {
                error.with_hint("Nothing was imported. Correct the id in the plan.")
            })?;
        }

        let mut report = Report {
            left_out: batch.left_out.clone(),
            ..Report::default()
        };
        let Sorted { new, mut known } = self.assign_ids(batch, &mut report)?;
        let assigned: HashSet<_> = report.ids.values().copied().collect();
        for record in progress::bar("Importing", new.len()).wrap_iter(new.into_iter()) {
            let record = self.without_strays(record, batch, &assigned, &mut report)?;
            draft.import(entity(&record, report.ids[&record.name], &report.ids)?)?;
            match record.kind {
                Kind::Ticket => report.tickets += 1,
                Kind::Epic => report.epics += 1,
                Kind::Adr => report.adrs += 1,
            }
        }

        // What became of their links was told when they first came.
        let mut untold = Report {
            ids: report.ids.clone(),
            ..Report::default()
        };
        // A decision can be superseded only once its successor is accepted.
        known.sort_by_key(|(record, _)| record.doc.front().get("superseded_by").is_some());
        for (record, earlier) in known {
            let record = self.without_strays(record, batch, &assigned, &mut untold)?;
            let arriving = entity(&record, earlier.id(), &report.ids)?;
            let what = format!("{} ({})", record.name, earlier.id());
            match self.mend(&earlier, arriving, batch.is_undated, draft)? {
                Mending::Needless => {}
                Mending::Made { lost_boxes } => {
                    report.mended.push(earlier.id());
                    for text in lost_boxes {
                        report.remark_on(
                            &record,
                            format!("'{text}' of {what}"),
                            "The source no longer has this box.",
                        );
                    }
                }
                Mending::Refused(why) => report.remark_on(&record, what, why),
            }
        }

        let is_renumbered = batch.records.iter().any(|record| {
            report
                .ids
                .get(&record.name)
                .is_some_and(|id| Some(*id) != record.wanted)
        });
        let mut written = HashSet::new();
        for (path, content) in &batch.files {
            if is_renumbered && layout::is_under(path, layout::CLASHES) {
                report.leave_out(path, "It is a clash, and names an id that has changed.");
            } else {
                self.import_file(path, content, &mut written, draft, &mut report)?;
            }
        }
        Ok(report)
    }

    /// Drops the links to ids that the batch does not hold, if those would name something else
    /// here.
    fn without_strays<'b>(
        &self,
        record: &'b Record,
        batch: &Batch,
        assigned: &HashSet<Id>,
        report: &mut Report,
    ) -> Result<Cow<'b, Record>> {
        let mut record = Cow::Borrowed(record);
        for key in field_table::reference_keys() {
            let all = Fields(&record.doc).list(key)?;
            let mut kept = Vec::new();
            for name in &all {
                let is_held =
                    report.ids.contains_key(name) || report.ids.contains_key(&canonical(name));
                match Id::parse(name).filter(|id| !is_held && !batch.needs.contains(id)) {
                    Some(id) if assigned.contains(&id) || self.catalog.find(id)?.is_some() => {
                        let why = "Its target was not imported, and here that id is another's.";
                        report.remark_on(
                            &record,
                            format!("the link from {} to {name}", record.name),
                            why,
                        );
                    }
                    _ => kept.push(name.clone()),
                }
            }
            if kept.len() < all.len() {
                let value = if kept.is_empty() {
                    None
                } else {
                    Some(kept.into())
                };
                record.to_mut().doc.set_keys(&[(key, value)])?;
            }
        }
        Ok(record)
    }

    /// Fills the report's `ids`.
    fn assign_ids<'b>(&self, batch: &'b Batch, report: &mut Report) -> Result<Sorted<'b>> {
        let mut taken = HashSet::new();
        let mut present: HashMap<(Kind, String), Vec<Entity>> = HashMap::new();
        for file in self.catalog.snapshot.files_under("")? {
            let Some(id) = layout::id_at(&file.path) else {
                continue;
            };
            taken.insert(id);
            if let Some(entity) = self.catalog.read_if_valid(&file)? {
                present
                    .entry((id.kind, origin(&entity)))
                    .or_default()
                    .push(entity);
            }
        }

        let mut new_ids = self.new_ids()?;
        let mut new = Vec::new();
        let mut known = Vec::new();
        for record in &batch.records {
            let arriving = match entity(
                record,
                record.wanted.unwrap_or(Id::new(record.kind, 0)),
                &BTreeMap::new(),
            ) {
                Ok(arriving) => arriving,
                Err(error) => {
                    report.remark_on(record, &record.name, error.message);
                    continue;
                }
            };
            let namesakes = present.entry((record.kind, origin(&arriving))).or_default();
            let earlier = self.take_same(namesakes, &arriving, batch)?;
            if let Some(earlier) = earlier {
                new_ids.note(earlier.id());
                report.ids.insert(record.name.clone(), earlier.id());
                report.already_present += 1;
                known.push((record, earlier));
                continue;
            }

            if let Some(id) = record.wanted
                && new_ids.may_keep(id)
                && taken.insert(id)
            {
                new_ids.note(id);
                report.ids.insert(record.name.clone(), id);
            }
            new.push(record);
        }

        name_left_behind(batch, &new, &known, &present, report);
        for record in &new {
            if !report.ids.contains_key(&record.name) {
                report
                    .ids
                    .insert(record.name.clone(), new_ids.next(record.kind, self)?);
            }
        }
        Ok(Sorted { new, known })
    }

    /// A file that someone has written here is never replaced: the newcomer goes beside it.
    fn import_file(
        &self,
        path: &str,
        content: &[u8],
        written: &mut HashSet<String>,
        draft: &mut Draft,
        report: &mut Report,
    ) -> Result<()> {
        let check = || match markdown::plain_text(content)? {
            _ if !layout::is_safe(path) => Err(Error::unreadable(
                1,
                "The workspace cannot hold a file of that name.",
            )),
            _ if path == layout::SETTINGS => Settings::parse(content)?.ensure_writable(),
            _ => Ok(()),
        };
        if let Err(error) = check() {
            report.leave_out(path, error.message);
            return Ok(());
        }

        let mut places = vec![path.to_owned()];
        if layout::is_document(path)
            && let Some((stem, extension)) = path.rsplit_once('.')
        {
            let beside = format!("{stem}-imported.{extension}");
            if layout::is_safe(&beside) {
                places.push(beside);
            }
        }

        for place in places {
            let present = self.catalog.snapshot.read(&place)?;
            if present.as_deref() == Some(content) || self.once_held(&place, content)? {
                return Ok(());
            }
            if present.is_none_or(|present| setup::is_starter(&present))
                && written.insert(place.clone())
            {
                if place != path {
                    report.leave_out(path, format!("The name is taken, so it is now {place}."));
                }
                draft.set_file(&place, Some(content.to_vec()));
                report.files += 1;
                return Ok(());
            }
        }
        report.leave_out(path, "The workspace has another file of that name.");
        Ok(())
    }

    /// Whether the branch has had this very file, so that a second import undoes no later edit or
    /// removal.
    fn once_held(&self, path: &str, content: &[u8]) -> Result<bool> {
        if self.tip.is_none() {
            return Ok(false);
        }
        for commit in self.history()?.commits(Some(&Key::of(path)))? {
            if self.store.snapshot_at(Some(commit))?.read(path)?.as_deref() == Some(content) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
