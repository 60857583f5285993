//! The line scanner. Nothing in a block, a code fence or an HTML comment is a header or a step.

use super::names::{HOOKS, is_known, is_step_name};
use super::{Document, Scalar, Section, Step, TRIGGERS, Task, Values};
use crate::format::markdown::{strip_box, text};

#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    start: usize,
    /// Without its line end.
    text: &'a str,
}

impl<'a> Line<'a> {
    fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start_matches([' ', '\t']).len()
    }

    fn end(&self) -> usize {
        self.start + self.text.len()
    }

    fn header(&self) -> Option<(&'a str, &'a str)> {
        let rest = self.text.trim().strip_prefix('@').filter(|rest| rest.starts_with(char::is_alphabetic))?;
        Some(rest.split_once(char::is_whitespace).map_or((rest, ""), |(kind, name)| (kind, name.trim())))
    }

    fn step(&self) -> Option<&'a str> {
        self.text.trim().strip_prefix(['-', '*', '+'])?.trim_start().strip_prefix('@').filter(|name| is_word(name))
    }

    /// What was meant as a step but is not written as one. It becomes a step that fails, so that it is not overlooked.
    fn misshapen_step(&self) -> Option<&'a str> {
        let item = self.text.trim().strip_prefix(['-', '*', '+'])?.trim_start();
        let name = item.trim_start_matches('@').split([' ', ':']).next()?;
        (is_step_name(name) && (item.starts_with('@') || item.trim_end_matches(':') == name))
            .then_some(self.text.trim())
    }

    /// `key: value`, split at the first colon.
    fn entry(&self) -> Option<(&'a str, Scalar)> {
        let (key, written) = self.text.split_once(':').filter(|(key, _)| !key.trim().is_empty())?;
        let start = self.end() - written.trim_start().len();
        Some((key.trim(), Scalar { place: start..start + written.trim().len(), ..Scalar::typed(written) }))
    }

    fn task(&self) -> Option<Task> {
        let item = self.text.trim_start();
        let boxed = item[text::bullet_len(item)?..].trim_start();
        let (done, label) = strip_box(boxed)?;
        Some(Task {
            done,
            text: label.trim().to_owned(),
            mark: self.end() - boxed.len() + 1,
            whole: self.start..self.end(),
        })
    }

    /// What ends the fence or comment that this line opens.
    fn opens(&self, is_in_memory: bool) -> Option<&'a str> {
        let line = self.text.trim();
        let line = line[text::bullet_len(line).unwrap_or(0)..].trim_start();
        let is_value = (is_in_memory || self.indent() > 0) && self.entry().is_some() && !line.starts_with("<!--");
        let comment =
            line.rsplit_once("<!--").filter(|(before, after)| !before.ends_with('`') && !after.contains("-->"));
        let fence =
            ['`', '~'].iter().map(|c| &line[..line.len() - line.trim_start_matches(*c).len()]).find(|it| it.len() >= 3);
        fence.filter(|fence| !line[fence.len()..].contains('`')).or(comment.filter(|_| !is_value).map(|_| "-->"))
    }

    fn closes(&self, closer: &str) -> bool {
        let line = self.text.trim();
        if closer == "-->" {
            line.contains(closer)
        } else {
            line.starts_with(closer) && line.chars().all(|c| closer.starts_with(c))
        }
    }

    /// A block ends at a line in column 0, or at a step or parameter that is indented no more than its own key.
    fn continues_block(&self, key_indent: usize) -> bool {
        let is_structure = || self.step().is_some() || self.entry().is_some_and(|(key, _)| is_word(key));
        self.text.trim().is_empty() || self.indent() > key_indent || (self.indent() > 0 && !is_structure())
    }
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// Without the outer blank lines and the smallest indent.
fn block(lines: &[Line]) -> String {
    let indent = lines.iter().filter(|line| !line.text.trim().is_empty()).map(Line::indent).min().unwrap_or(0);
    let lines: Vec<_> =
        lines.iter().map(|line| if line.text.trim().is_empty() { "" } else { &line.text[indent..] }).collect();
    lines.join("\n").trim_matches('\n').to_owned()
}

impl Section {
    fn has_steps(&self) -> bool {
        ["workflow", "task"].iter().chain(&TRIGGERS).any(|kind| *kind == self.kind)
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
        } else if let Some((key, value)) = line.entry().filter(|_| self.kind == "memory") {
            self.memory.set(key, value);
            self.end = line.end();
        } else if let Some(task) = line.task().filter(|_| self.kind == "tasks") {
            self.tasks.push(task);
            self.end = line.end();
        } else if HOOKS.contains(&self.kind.as_str())
            || (self.has_steps() && words.trim_start_matches("- ").starts_with("->"))
        {
            self.hooks.push(words.to_owned());
        } else if let Some(plugin) = line.step().or(line.misshapen_step()).filter(|_| self.has_steps()) {
            self.steps.push(Step { plugin: plugin.to_lowercase(), params: Values::default(), line: line.number });
        } else if let (Some(step), Some((key, value))) =
            (self.steps.last_mut(), line.entry().filter(|(key, _)| is_word(key) && line.indent() > 0))
        {
            let (written, key) = (&source[value.place.clone()], key.to_lowercase());
            let is_block = ["|", "|-"].contains(&written);
            let length =
                if is_block { rest.iter().take_while(|next| next.continues_block(line.indent())).count() } else { 0 };
            // In `"echo" "hi"` the outer quotes are the shell's.
            let is_code = step.plugin == "task" || (key == "run" && step.plugin != "print");
            let keeps_quotes = is_code && written.starts_with(['"', '\'']) && value.text.contains(&written[..1]);
            step.params.set(
                &key,
                if is_block {
                    Scalar::string(&block(&rest[..length]))
                } else if keeps_quotes {
                    Scalar::string(written)
                } else {
                    value
                },
            );
            return length;
        } else {
            self.keep(line);
        }
        0
    }
}

impl Document {
    pub fn parse(source: &str) -> Self {
        let all = text::lines_in(source, source.len() - source.trim_start_matches('\u{feff}').len()..source.len());
        let lines: Vec<_> = (1..)
            .zip(all)
            .map(|(number, (start, it))| Line { number, start, text: it.trim_end_matches(['\r', '\n']) })
            .collect();
        let (mut document, mut closer, mut next) = (Self::default(), None::<&str>, 0);
        while let Some(line) = lines.get(next) {
            next += 1;
            let was_inert = closer.is_some();
            let is_in_memory = document.sections.last().is_some_and(|section| section.kind == "memory");
            closer =
                closer.map_or_else(|| line.opens(is_in_memory), |open| Some(open).filter(|open| !line.closes(open)));
            match (line.header(), document.sections.last_mut()) {
                (_, section) if was_inert || closer.is_some() => {
                    section.into_iter().for_each(|section| section.keep(line))
                }
                (Some((kind, name)), _) => {
                    let kind = Some(kind.trim_end_matches(':').to_lowercase())
                        .filter(|kind| is_known(kind))
                        .unwrap_or(kind.to_owned());
                    let name = (!name.is_empty()).then(|| name.to_owned());
                    document.sections.push(Section {
                        kind,
                        name,
                        line: line.number,
                        end: line.end(),
                        ..Section::default()
                    });
                }
                (None, Some(section)) => next += section.read(line, &lines[next..], source),
                (None, None) if document.title.is_empty() && line.text.trim_start().starts_with('#') => {
                    document.title = line.text.trim().trim_start_matches('#').trim().to_owned();
                }
                (None, None) => {}
            }
        }
        document.sections.iter_mut().for_each(|section| section.text = section.text.trim().to_owned());
        document
    }
}
