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
fn addition(source: &str, document: &Document, kind: &str, lines: Vec<String>) -> Option<Splice> {
    let eol = text::eol_of(source);
    let lines: String = lines.iter().flat_map(|line| [eol, line]).collect();
    let (at, header) = document
        .first(kind)
        .map_or((source.trim_end_matches(['\r', '\n']).len(), format!("{eol}{eol}@{kind}")), |it| {
            (it.end, String::new())
        });
    (!lines.is_empty()).then(|| (at..at, format!("{header}{lines}")))
}

impl Changes {
    pub fn applied_to(&self, source: &str) -> Result<String> {
        let document = Document::parse(source);
        let (memory, tasks) =
            (document.first("memory").map(|it| &it.memory), document.first("tasks").map_or(&[][..], |it| &it.tasks));
        let (mut splices, mut new_keys) = (Vec::new(), Vec::new());
        for (key, value) in self.memory.iter() {
            match memory.and_then(|memory| memory.get(key)) {
                Some(old) if old.written() == value.written() => {}
                Some(old) if source[..old.place.start].ends_with(':') => {
                    splices.push((old.place.clone(), format!(" {}", value.written())))
                }
                Some(old) => splices.push((old.place.clone(), value.written())),
                None => new_keys.push(format!("{key}: {}", value.written())),
            }
        }
        let ticked =
            self.ticked.iter().filter_map(|(text, nth)| tasks.iter().filter(|task| task.text == *text).nth(*nth));
        splices.extend(ticked.filter(|task| !task.done).map(|task| (task.mark..task.mark + 1, "x".to_owned())));
        let above = |start: usize| start - if source[..start].ends_with("\r\n") { 2 } else { 1 };
        let gone =
            tasks.iter().filter(|it| !it.done && (self.replaced.contains(&it.text) || self.planned.contains(&it.text)));
        splices.extend(gone.map(|task| (above(task.whole.start)..task.whole.end, String::new())));
        splices.extend(addition(
            source,
            &document,
            "tasks",
            self.planned.iter().map(|it| format!("- [ ] {it}")).collect(),
        ));
        splices.extend(addition(source, &document, "memory", new_keys));
        let edited = spliced(source, splices);
        let is_lost = self.memory.iter().next().is_some() && Document::parse(&edited).first("memory").is_none();
        let message = "It ends inside a fence or a comment, so no @memory can be added.";
        if is_lost { Err(Error::unreadable(text::line_at(source, source.len()), message)) } else { Ok(edited) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_replaces_only_the_tasks_that_it_knew() {
        let changes = Changes { planned: vec!["New".into()], replaced: vec!["Old".into()], ..Changes::default() };
        let once = changes.applied_to("@tasks\n- [ ] Old\n- [ ] Mine\n").unwrap();
        assert_eq!([&once, &changes.applied_to(&once).unwrap()], ["@tasks\n- [ ] Mine\n- [ ] New\n"; 2]);
    }
}
