//! The line scanner. Nothing in a block, a code fence or an HTML comment is a header or a step.

use super::line::{Line, is_word, lines_of};
use super::names::{HOOKS, is_known};
use super::{Document, Scalar, Section, Step, TRIGGERS, Values};

/// Without the outer blank lines and the smallest indent.
fn block(lines: &[Line]) -> String {
    let indent = lines
        .iter()
        .filter(|line| !line.text.trim().is_empty())
        .map(Line::indent)
        .min()
        .unwrap_or(0);
    let lines: Vec<_> = lines
        .iter()
        .map(|line| {
            if line.text.trim().is_empty() {
                ""
            } else {
                &line.text[indent..]
            }
        })
        .collect();
    lines.join("\n").trim_matches('\n').to_owned()
}

impl Section {
    fn opened_by(header: &Line, kind: &str, name: &str) -> Self {
        let normalised = kind.trim_end_matches(':').to_lowercase();
        Self {
            kind: if is_known(&normalised) {
                normalised
            } else {
                kind.to_owned()
            },
            name: if name.is_empty() {
                None
            } else {
                Some(name.to_owned())
            },
            line: header.number,
            end: header.end(),
            ..Self::default()
        }
    }

    fn has_steps(&self) -> bool {
        ["workflow", "task"]
            .iter()
            .chain(&TRIGGERS)
            .any(|kind| *kind == self.kind)
    }

    /// Keeps a line that is only text.
    fn keep(&mut self, line: &Line) {
        if self.kind == "goal" {
            self.text.extend([line.text, "\n"]);
        } else if !is_known(&self.kind) {
            self.raw.push(line.text.to_owned());
        }
    }

    /// Reads a line, and says how many of those after it were its block.
    fn read(&mut self, line: &Line, rest: &[Line], source: &str) -> usize {
        let words = line.text.trim();
        if words.is_empty() || words.starts_with('#') || words.starts_with("<!--") {
            self.keep(line);
        } else if self.kind == "memory"
            && let Some((key, value)) = line.entry()
        {
            self.memory.set(key, value);
            self.end = line.end();
        } else if self.kind == "tasks"
            && let Some(task) = line.task()
        {
            self.tasks.push(task);
            self.end = line.end();
        } else if HOOKS.contains(&self.kind.as_str())
            || (self.has_steps() && words.trim_start_matches("- ").starts_with("->"))
        {
            self.hooks.push(words.to_owned());
        } else if self.has_steps()
            && let Some(plugin) = line.step().or(line.misshapen_step())
        {
            self.steps.push(Step {
                plugin: plugin.to_lowercase(),
                params: Values::default(),
                line: line.number,
            });
        } else if let Some(step) = self.steps.last_mut()
            && let Some((key, value)) = line.entry()
            && is_word(key)
            && line.indent() > 0
        {
            let key = key.to_lowercase();
            let written = &source[value.place.clone()];
            if written == "|" || written == "|-" {
                let length = rest
                    .iter()
                    .take_while(|next| next.continues_block(line.indent()))
                    .count();
                step.params
                    .set(&key, Scalar::string(&block(&rest[..length])));
                return length;
            }

            // In `"echo" "hi"` the outer quotes are the shell's.
            let is_code = step.plugin == "task" || (key == "run" && step.plugin != "print");
            let keeps_quotes =
                is_code && written.starts_with(['"', '\'']) && value.text.contains(&written[..1]);
            let value = if keeps_quotes {
                Scalar::string(written)
            } else {
                value
            };
            step.params.set(&key, value);
        } else {
            self.keep(line);
        }
        0
    }
}

impl Document {
    pub fn parse(source: &str) -> Self {
        let lines = lines_of(source);
        let mut document = Self::default();
        // What would end the fence or comment that is open.
        let mut closer: Option<&str> = None;
        let mut next = 0;

        while let Some(line) = lines.get(next) {
            next += 1;
            let was_inert = closer.is_some();
            let is_in_memory = document
                .sections
                .last()
                .is_some_and(|section| section.kind == "memory");
            match closer {
                None => closer = line.opens(is_in_memory),
                Some(open) if line.closes(open) => closer = None,
                Some(_) => {}
            }

            if was_inert || closer.is_some() {
                if let Some(section) = document.sections.last_mut() {
                    section.keep(line);
                }
            } else if let Some((kind, name)) = line.header() {
                document.sections.push(Section::opened_by(line, kind, name));
            } else if let Some(section) = document.sections.last_mut() {
                next += section.read(line, &lines[next..], source);
            } else if document.title.is_empty() && line.text.trim_start().starts_with('#') {
                document.title = line.text.trim().trim_start_matches('#').trim().to_owned();
            }
        }

        for section in &mut document.sections {
            section.text = section.text.trim().to_owned();
        }
        document
    }
}
