//! Writing a run's results back into a document as it is now.

use super::{Document, Values};
use crate::error::{Error, Result};
use crate::format::markdown::outline::{Splice, spliced};
use crate::format::markdown::text;

/// Each can be made twice, to the same effect.
#[derive(Default)]
pub struct Changes {
    pub memory: Values,
    /// Each task's text, and how many before it have the same.
    pub ticked: Vec<(String, usize)>,
    /// New tasks, and the open ones that they replace.
    pub planned: Vec<String>,
    pub replaced: Vec<String>,
}

/// Adds lines to the first section of a kind, which is made at the end if there is none.
fn addition(source: &str, document: &Document, kind: &str, lines: &[String]) -> Option<Splice> {
    if lines.is_empty() {
        return None;
    }
    let eol = text::eol_of(source);
    let lines: String = lines.iter().flat_map(|line| [eol, line]).collect();

    if let Some(section) = document.first(kind) {
        return Some((section.end..section.end, lines));
    }
    let end = source.trim_end_matches(['\r', '\n']).len();
    Some((end..end, format!("{eol}{eol}@{kind}{lines}")))
}

impl Changes {
    pub fn applied_to(&self, source: &str) -> Result<String> {
        let document = Document::parse(source);
        let mut splices = self.task_splices(source, &document);
        splices.extend(self.memory_splices(source, &document));
        let edited = spliced(source, splices);

        let has_memory = self.memory.iter().next().is_some();
        if has_memory && Document::parse(&edited).first("memory").is_none() {
            let message = "It ends inside a fence or a comment, so no @memory can be added.";
            return Err(Error::unreadable(
                text::line_at(source, source.len()),
                message,
            ));
        }
        Ok(edited)
    }

    fn task_splices(&self, source: &str, document: &Document) -> Vec<Splice> {
        let tasks = document
            .first("tasks")
            .map(|section| section.tasks.as_slice())
            .unwrap_or_default();
        let mut splices = Vec::new();

        for (text, nth) in &self.ticked {
            if let Some(task) = tasks.iter().filter(|task| task.text == *text).nth(*nth)
                && !task.done
            {
                splices.push((task.mark..task.mark + 1, "x".to_owned()));
            }
        }

        for task in tasks {
            if !task.done
                && (self.replaced.contains(&task.text) || self.planned.contains(&task.text))
            {
                let eol_len = if source[..task.whole.start].ends_with("\r\n") {
                    2
                } else {
                    1
                };
                splices.push((task.whole.start - eol_len..task.whole.end, String::new()));
            }
        }

        let planned: Vec<_> = self
            .planned
            .iter()
            .map(|task| format!("- [ ] {task}"))
            .collect();
        splices.extend(addition(source, document, "tasks", &planned));
        splices
    }

    fn memory_splices(&self, source: &str, document: &Document) -> Vec<Splice> {
        let section = document.first("memory");
        let mut splices = Vec::new();
        let mut new_keys = Vec::new();

        for (key, value) in self.memory.iter() {
            let written = value.written();
            match section.and_then(|section| section.memory.get(key)) {
                Some(old) if old.written() == written => {}
                Some(old) => {
                    let gap = if source[..old.place.start].ends_with(':') {
                        " "
                    } else {
                        ""
                    };
                    splices.push((old.place.clone(), format!("{gap}{written}")));
                }
                None => new_keys.push(format!("{key}: {written}")),
            }
        }

        splices.extend(addition(source, document, "memory", &new_keys));
        splices
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_replaces_only_the_tasks_that_it_knew() {
        let changes = Changes {
            planned: vec!["New".into()],
            replaced: vec!["Old".into()],
            ..Changes::default()
        };
        let once = changes
            .applied_to("@tasks\n- [ ] Old\n- [ ] Mine\n")
            .unwrap();
        assert_eq!(
            [&once, &changes.applied_to(&once).unwrap()],
            ["@tasks\n- [ ] Mine\n- [ ] New\n"; 2]
        );
    }
}
