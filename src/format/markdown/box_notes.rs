//! What stands among the boxes of a section: text before the first, and text after each.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Body, Checkbox, text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct BoxNotes {
    /// Markdown above the first box.
    pub before: String,
    /// One for each box, in order.
    pub boxes: Vec<BoxNote>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct BoxNote {
    /// How many boxes it is nested in.
    pub depth: usize,
    /// Markdown between it and the next box, without its waiver and evidence.
    pub after: String,
}

impl BoxNotes {
    pub fn is_empty(&self) -> bool {
        self.before.is_empty() && self.boxes.iter().all(|note| *note == BoxNote::default())
    }
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

impl Body {
    /// `end` is where the next box's line begins, or the section ends.
    fn after_box(&self, checkbox: &Checkbox, end: usize) -> String {
        let place = &checkbox.place;
        let lines = text::lines_in(self.source(), place.end.min(end)..end).skip(1);
        let is_own = |offset: usize, line: &str| {
            let mut own = place.waiver.iter().chain(&place.evidence);
            own.any(|range| (offset..offset + line.len()).contains(&range.start))
        };
        let others = lines.filter(|(offset, line)| !is_own(*offset, line));

        let column = place.brackets.start - text::line_start(self.source(), place.brackets.start);
        let unindented = others.map(|(_, line)| line[column.min(indent_of(line))..].trim_end());
        Vec::from_iter(unindented)
            .join("\n")
            .trim_matches('\n')
            .to_owned()
    }

    pub fn box_notes(&self, name: &str) -> BoxNotes {
        let source = self.source();
        let mut notes = BoxNotes::default();
        for section in self.named(name) {
            let boxes = self.boxes_in(section);
            let line_of =
                |checkbox: &Checkbox| text::line_start(source, checkbox.place.brackets.start);
            let first = boxes.first().map_or(section.content.end, line_of);

            let above = text::with_lf(source[section.content.start.min(first)..first].trim());
            let last = notes
                .boxes
                .last_mut()
                .map_or(&mut notes.before, |note| &mut note.after);
            *last = format!("{last}\n\n{above}").trim_matches('\n').to_owned();

            let mut open_indents = Vec::new();
            for (place, checkbox) in boxes.iter().enumerate() {
                let indent = indent_of(&source[line_of(checkbox)..]);
                open_indents.retain(|outer| outer + 1 < indent);
                let end = boxes.get(place + 1).map_or(section.content.end, line_of);
                notes.boxes.push(BoxNote {
                    depth: open_indents.len(),
                    after: self.after_box(checkbox, end),
                });
                open_indents.push(indent);
            }
        }
        notes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_among_the_boxes_is_lost() {
        let list = "## Tasks\n\nFirst:\n\n- [ ] One\n  1. Step\n  2. Step\n  - [x] Inner\n\n### More\n\n- [ ] Two\n\n## Notes\n";
        for source in [list.to_owned(), list.replace('\n', "\r\n")] {
            let notes = Body::parse(source).unwrap().box_notes("Tasks");
            let found = Vec::from_iter(notes.boxes.iter().map(|it| (it.depth, it.after.as_str())));
            assert_eq!(notes.before, "First:");
            assert_eq!(found, [(0, "1. Step\n2. Step"), (1, "### More"), (0, "")]);
        }
    }
}
