//! The edits that a plan makes to a checklist: adding what was proposed, and taking back a
//! planner's ticks.

use std::path::Path;

use crate::error::Result;
use crate::format::markdown::{Document, text};
use crate::format::section::{GOAL, TASKS};
use crate::rules::unmatched;
use crate::run::checklist::{Address, Checklist, Snapshot};
use crate::run::engine::{Environment, replace_file};
use crate::workspace::BodyEdit;

/// A task's text, and whether it is ticked.
pub(super) type Mark = (String, bool);

pub(super) fn marks(snapshot: &Snapshot) -> Vec<Mark> {
    snapshot
        .tasks
        .iter()
        .map(|task| (task.text().to_owned(), task.is_closed))
        .collect()
}

/// Whether `these` have a ticked task that `those` lack.
pub(super) fn has_other_tick(these: &[Mark], those: &[Mark]) -> bool {
    unmatched(these, those, Clone::clone)
        .iter()
        .any(|(_, is_ticked)| *is_ticked)
}

/// A file gets its old text back. A ticket may have other news meanwhile, so only its new ticks go.
pub(super) fn restore(
    env: &Environment,
    checklist: &Checklist,
    source: &str,
    before: &[Mark],
) -> Result<()> {
    let edit_note = BodyEdit {
        event: "plan taken back",
        about: "it changed a tick",
        ..BodyEdit::default()
    };
    checklist.edit(env, edit_note, |snapshot| {
        if checklist.ticket().is_none() {
            return Ok(vec![(0..snapshot.source.len(), source.to_owned())]);
        }

        let mut ticked = Vec::new();
        for (index, mark) in marks(snapshot).iter().enumerate() {
            if snapshot.tasks[index].is_closed && !before.contains(mark) {
                ticked.push(index);
            }
        }
        Ok(snapshot.mark_all(&ticked, false))
    })
}

/// The open tasks in a reply that are not there yet, as lines of a list. Several tasks may each
/// have a part of the same name.
pub(super) fn proposed(
    reply: &str,
    known: &Snapshot,
    parent: Option<&Address>,
) -> Result<Vec<String>> {
    let unfenced: Vec<_> = reply
        .lines()
        .filter(|line| !line.trim_start().starts_with("```"))
        .collect();
    let snapshot = Snapshot::of_file(format!(".\n\n{}", unfenced.join("\n")))?;

    // For each task, how far its children are indented.
    let mut depths = Vec::new();
    let mut lines = Vec::new();
    for task in &snapshot.tasks {
        let depth = task.parent.map_or(0, |parent| depths[parent]);
        let is_known = match parent {
            Some(Address(text, _)) => text == task.text(),
            None => known.tasks.iter().any(|old| old.text() == task.text()),
        };
        if task.is_closed || !snapshot.has_box(task) || is_known {
            depths.push(depth);
        } else {
            lines.push(format!("{}- [ ] {}", "  ".repeat(depth), task.text()));
            depths.push(depth + 1);
        }
    }
    Ok(lines)
}

pub(super) fn add_parts(
    env: &Environment,
    checklist: &Checklist,
    parent: &Address,
    lines: &[String],
) -> Result<()> {
    let edit_note = BodyEdit {
        event: "planned",
        about: &parent.0,
        ..BodyEdit::default()
    };
    checklist.edit(env, edit_note, |snapshot| {
        // After a kill it may have them already.
        if !snapshot.under(parent)?.is_empty() {
            return Ok(Vec::new());
        }
        Ok(vec![snapshot.add_parts(snapshot.expect(parent)?, lines)])
    })
}

fn append_to_file(path: &Path, old: &str, section: &str, lines: &str) -> Result<()> {
    let eol = text::eol_of(old);
    let lines = text::with_lf(lines).replace('\n', eol);
    let content = old.trim_end();
    if content.ends_with(&lines) || (section == GOAL && old.contains(&format!("{lines}{eol}"))) {
        return Ok(());
    }

    let last_line = content.lines().next_back().unwrap_or_default();
    let continues_list = section == TASKS && last_line.trim_start().starts_with("- [");
    let wanted_breaks: usize = if content.is_empty() {
        0
    } else if continues_list {
        1
    } else {
        2
    };
    let present_breaks = old[content.len()..].matches(eol).count();
    let gap = eol.repeat(wanted_breaks.saturating_sub(present_breaks));
    replace_file(path, &format!("{old}{gap}{lines}{eol}"))
}

/// Adds a paragraph or a list to a file, which is made if it is missing, or to a section of a
/// ticket.
pub(super) fn append(
    env: &Environment,
    checklist: &Checklist,
    section: &str,
    lines: &str,
) -> Result<()> {
    match checklist {
        Checklist::File(path) => {
            let old = if path.exists() {
                checklist.read(env)?.source
            } else {
                String::new()
            };
            append_to_file(path, &old, section, lines)
        }
        Checklist::Ticket(id) => {
            let edit = |doc: &mut Document| {
                let is_there = doc
                    .body()
                    .prose(section)
                    .is_some_and(|old| old.ends_with(lines));
                if is_there {
                    Ok(())
                } else {
                    doc.append_prose(section, lines)
                }
            };
            let edit_note = BodyEdit {
                event: "planned",
                about: lines,
                ..BodyEdit::default()
            };
            env.workspace(|workspace| workspace.edit_for_run(*id, edit_note, edit))?;
            Ok(())
        }
    }
}
