//! A checklist's home, which is a ticket or a file: reading its tasks, and editing them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::language::{self, Address, Task, TaskKind};
use crate::error::{Code, Error, Result};
use crate::format::markdown::outline::{Outline, Splice};
use crate::format::markdown::{self, Document, text, yaml};
use crate::format::section::{CRITERIA, NOTES, TASKS};
use crate::format::{Id, Ticket};
use crate::run::engine::files::{self, read_text};
use crate::run::engine::{Environment, locked, replace_file, state};
use crate::run::workers::Profiles;
use crate::workspace::BodyEdit;

pub const MEMORY_SUFFIX: &str = ".memory.md";

/// The branches of a `parallel:` task edit one file.
static EDITING: Mutex<()> = Mutex::new(());

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Checklist {
    Ticket(Id),
    /// With links followed.
    File(PathBuf),
}

/// A checklist as it was at one moment.
pub struct Snapshot {
    /// A file's whole text, or a ticket's body.
    pub source: String,
    pub outline: Outline,
    pub tasks: Vec<Task>,
    pub profiles: Profiles,
    pub ticket: Option<Ticket>,
}

/// A file's front matter, and where its body starts. A rule with prose under it is not front matter.
fn front_matter(source: &str) -> Result<(Profiles, usize)> {
    let start = source.len() - source.trim_start_matches('\u{feff}').len();
    let mut lines = text::lines_in(source, start..source.len()).skip_while(|(_, line)| line.trim().is_empty());
    let is_fence = |(_, line): &(usize, &str)| line.trim_end() == "---";
    let Some(((open, opening), (close, closing))) = lines.next().filter(is_fence).zip(lines.find(is_fence)) else {
        return Ok((Profiles::default(), start));
    };
    let front = &source[open + opening.len()..close];
    match yaml::parse(front) {
        Ok(values) => Ok((Profiles::read(&values)?, close + closing.len())),
        Err(error) if front.contains("profile") => Err(Error { line: error.line.map(|line| line + 1), ..error }),
        Err(_) => Ok((Profiles::default(), start)),
    }
}

impl Snapshot {
    pub fn of_file(source: String) -> Result<Self> {
        let (profiles, start) = front_matter(&source)?;
        let outline = Outline::parse(&source, start)?;
        Ok(Self { tasks: language::tasks(&source, &outline, |_| Some(false)), source, outline, profiles, ticket: None })
    }

    fn of_document(doc: &Document) -> Result<Self> {
        let (body, source) = (doc.body(), doc.body().source().to_owned());
        let is_under = |name, offset| body.named(name).any(|section| section.content.contains(&offset));
        let outline = Outline::parse(&source, 0)?;
        let section = |at| if is_under(CRITERIA, at) { Some(true) } else { is_under(TASKS, at).then_some(false) };
        let (mut tasks, criteria, above) =
            (language::tasks(&source, &outline, section), body.criteria(CRITERIA), doc.body_line(0) - 1);
        for task in &mut tasks {
            task.line += above;
            // The rules' reading of a criterion is the only one.
            let start = outline.items[task.item].whole.start;
            let criterion = criteria.get(criteria.partition_point(|it| it.place.brackets.start < start));
            let Some(criterion) = criterion.filter(|_| task.is_criterion()) else { continue };
            task.is_closed = !criterion.is_open();
            if let Some(command) = &criterion.command {
                (task.kind, task.body) = (TaskKind::Proof, command.clone());
            }
        }
        Ok(Self { tasks, source, outline, profiles: Profiles::read(doc.front().values())?, ticket: None })
    }

    /// A plain `parallel:` bullet is a task without one.
    pub fn has_box(&self, task: &Task) -> bool {
        self.outline.items[task.item].mark.is_some()
    }

    pub fn find(&self, address: &Address) -> Option<usize> {
        self.tasks.iter().position(|task| task.address == *address)
    }

    /// For a task that a run is working on.
    pub fn expect(&self, address: &Address) -> Result<usize> {
        let message = format!("The task '{}' was reworded or removed while it ran.", address.0);
        self.find(address)
            .ok_or_else(|| Error::new(Code::EditConflict, message, "Look at the checklist, and run it again."))
    }

    /// Tasks come before criteria, wherever their sections stand.
    pub fn next(&self, range: std::ops::Range<usize>) -> Option<usize> {
        let mut outermost = Vec::from_iter(language::siblings(&self.tasks, range));
        outermost.sort_by_key(|index| self.tasks[*index].is_criterion());
        outermost.into_iter().find_map(|index| language::next(&self.tasks, index..self.tasks[index].end))
    }

    pub fn mark(&self, index: usize, done: bool) -> Vec<Splice> {
        let (task, (skips, own_words)) = (&self.tasks[index], self.tasks[index].skips());
        let mut splices = Vec::from_iter(self.outline.mark(task.item, done));
        let stale: &[_] = if task.is_criterion() { &["waived"] } else { &["for-current"] };
        if !done {
            let stale = stale.iter().chain((task.kind == TaskKind::Proof).then_some(&"evidence"));
            splices.extend(stale.flat_map(|label| self.notes(index, label, &[])));
            splices.extend(skips.first().into_iter().flat_map(|_| self.notes(index, "skipped", &own_words)));
        }
        splices
    }

    pub fn notes(&self, index: usize, label: &str, values: &[String]) -> Vec<Splice> {
        self.outline.set_notes(&self.source, self.tasks[index].item, label, values)
    }
}

impl Checklist {
    pub fn ticket(&self) -> Option<Id> {
        if let Self::Ticket(id) = self { Some(*id) } else { None }
    }

    pub fn name(&self, env: &Environment) -> String {
        match self {
            Self::Ticket(id) => id.to_string(),
            Self::File(path) => env.shown(path),
        }
    }

    pub fn subject(&self) -> String {
        serde_json::json!(self).to_string()
    }

    /// Whether anyone who can push could have written it.
    pub fn is_in_workspace(&self) -> bool {
        if let Self::File(path) = self { files::is_in_workspace(path) } else { true }
    }

    pub fn read(&self, env: &Environment) -> Result<Snapshot> {
        match self {
            Self::File(path) => Snapshot::of_file(read_text(path)?).map_err(|error| error.in_file(env.shown(path))),
            Self::Ticket(id) => {
                let ticket = env.workspace(|workspace| workspace.ticket(&id.to_string()))?;
                let snapshot = Snapshot::of_document(&ticket.doc)?;
                Ok(Snapshot { ticket: Some(ticket), ..snapshot })
            }
        }
    }

    /// Edits the checklist as it is now. On a ticket that is one commit.
    pub fn edit(
        &self,
        env: &Environment,
        edit_note: BodyEdit,
        edit: impl Fn(&Snapshot) -> Result<Vec<Splice>>,
    ) -> Result<()> {
        let edited = |snapshot: &Snapshot| Ok(markdown::outline::spliced(&snapshot.source, edit(snapshot)?));
        match self {
            Self::Ticket(id) => {
                let edit = |doc: &mut Document| doc.set_body(edited(&Snapshot::of_document(doc)?)?);
                env.workspace(|workspace| workspace.edit_for_run(*id, edit_note, edit)).map(drop)
            }
            Self::File(path) => {
                let (_editing, snapshot) = (locked(&EDITING), self.read(env)?);
                edited(&snapshot)
                    .and_then(|new: String| if new == snapshot.source { Ok(()) } else { replace_file(path, &new) })
            }
        }
    }

    fn memory_file(path: &Path) -> PathBuf {
        path.with_file_name(format!("{}{MEMORY_SUFFIX}", path.file_stem().unwrap_or_default().to_string_lossy()))
    }

    /// A ticket's memory is in its notes, which its context carries.
    pub fn memory(&self) -> Result<String> {
        let Self::File(path) = self else { return Ok(String::new()) };
        let file = Self::memory_file(path);
        Ok(state::unless_missing(fs::read_to_string(&file), &file)?.unwrap_or_default())
    }

    /// Keeps a text for later tasks, unless it is kept already.
    pub fn remember(&self, env: &Environment, title: &str, notes: &str) -> Result<()> {
        let entry = text::contained(&format!("### {}\n\n{}", text::one_line(title), notes.trim()));
        match self {
            Self::Ticket(id) => {
                let is_kept = |doc: &Document| doc.body().prose(NOTES).is_some_and(|kept| kept.contains(&entry));
                let edit = |doc: &mut Document| if is_kept(doc) { Ok(()) } else { doc.append_prose(NOTES, &entry) };
                let edit_note = BodyEdit { event: "remembered", about: title, entry: None };
                env.workspace(|workspace| workspace.edit_for_run(*id, edit_note, edit)).map(drop)
            }
            Self::File(path) => {
                let (_editing, file) = (locked(&EDITING), Self::memory_file(path));
                let kept = if file.exists() { read_text(&file)? } else { String::new() };
                let gap = if kept.is_empty() { "" } else { "\n" };
                if kept.contains(&entry) { Ok(()) } else { replace_file(&file, &format!("{kept}{gap}{entry}\n")) }
            }
        }
    }
}
