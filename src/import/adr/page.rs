//! What a reader of a record's rendered page sees, as lines of plain text. Comments, code and
//! struck words are gone, and a table's cells are `label: value` lines.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::format::markdown::text;

/// Stands before a link's words.
pub(super) const LINK: char = '⌊';
/// Its target stands after them, between these.
pub(super) const TARGET: [char; 2] = ['⟨', '⟩'];

pub(super) struct Line {
    /// The heading above it, in lower case. Empty under the title.
    pub heading: String,
    pub text: String,
}

#[derive(Default)]
struct Reader {
    lines: Vec<Line>,
    heading: String,
    has_title: bool,
    words: String,
    /// How many things that hide their text are open.
    hidden: usize,
    targets: Vec<String>,
    is_in_table: bool,
    rows: Vec<Vec<String>>,
    html: String,
}

pub(super) fn lines(source: &str) -> Vec<Line> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut reader = Reader::default();
    for event in Parser::new_ext(source, options) {
        reader.read(event);
    }
    reader.end_line();
    reader.lines
}

/// A badge such as `…/badge/status-accepted-green` shows its message, whatever its `alt` says.
fn badge(url: &str) -> Option<String> {
    let url = percent_encoding::percent_decode_str(url)
        .decode_utf8_lossy()
        .to_lowercase();
    let message = url
        .split_once("/badge/status-")?
        .1
        .split(['-', '?'])
        .next()?;
    Some(format!("Status: {}", message.replace('_', " ")))
}

impl Reader {
    fn read(&mut self, event: Event) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Strikethrough) => self.hidden += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::Strikethrough | TagEnd::Image) => {
                self.hidden = self.hidden.saturating_sub(1)
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                if let Some(stated) = badge(&dest_url).filter(|_| self.hidden == 0) {
                    self.add(&stated);
                }
                self.hidden += 1;
            }
            Event::Start(Tag::Link { dest_url, .. }) => {
                self.add(&LINK.to_string());
                self.targets.push(dest_url.into_string());
            }
            Event::End(TagEnd::Link) => {
                let target = self.targets.pop().unwrap_or_default();
                self.add(&format!("{}{target}{}", TARGET[0], TARGET[1]));
            }
            Event::Text(words) | Event::Code(words) => self.add(&words),
            // Of a list of choices, only the ticked one is stated.
            Event::TaskListMarker(false) => self.add("not "),
            Event::InlineHtml(tag) => self.read_tag(&tag),
            Event::Html(more) => self.html.push_str(&more),
            Event::End(TagEnd::HtmlBlock) => self.read_html(),
            Event::End(TagEnd::Heading(level)) => self.end_heading(level as usize),
            Event::Start(Tag::Table(_)) => {
                self.end_line();
                self.is_in_table = true;
            }
            Event::Start(Tag::TableHead | Tag::TableRow) => self.rows.push(Vec::new()),
            Event::End(TagEnd::TableCell) => self.end_cell(),
            Event::End(TagEnd::Table) => self.end_table(),
            Event::SoftBreak
            | Event::HardBreak
            | Event::Start(Tag::Item | Tag::Heading { .. })
            | Event::End(TagEnd::Paragraph | TagEnd::Item) => self.end_line(),
            _ => {}
        }
    }

    fn add(&mut self, words: &str) {
        if self.hidden == 0 {
            self.words.push_str(words);
        }
    }

    fn read_tag(&mut self, tag: &str) {
        let name = tag
            .trim_matches(['<', '>'])
            .split([' ', '\n'])
            .next()
            .unwrap_or_default();
        match name.to_ascii_lowercase().trim_end_matches('/') {
            "s" | "del" | "strike" => self.hidden += 1,
            "/s" | "/del" | "/strike" => self.hidden = self.hidden.saturating_sub(1),
            "/td" | "/th" => self.add(" | "),
            "br" if self.is_in_table => self.add(", "),
            "br" | "/tr" | "/p" | "/li" | "/div" => self.end_line(),
            _ => {}
        }
    }

    fn read_html(&mut self) {
        let html = std::mem::take(&mut self.html);
        let mut rest = html.as_str();
        while let Some((words, tag)) = rest.split_once('<') {
            self.add(words);
            let end = if tag.starts_with("!--") { "-->" } else { ">" };
            let (tag, after) = tag.split_once(end).unwrap_or((tag, ""));
            self.read_tag(tag);
            rest = after;
        }
        self.add(rest);
        self.end_line();
    }

    fn push(&mut self, text: String) {
        if !text.is_empty() {
            let heading = self.heading.clone();
            self.lines.push(Line { heading, text });
        }
    }

    fn end_line(&mut self) {
        let words = text::one_line(&std::mem::take(&mut self.words));
        self.push(words);
    }

    fn end_heading(&mut self, level: usize) {
        let words = text::one_line(&std::mem::take(&mut self.words));
        let is_label = |label: &str| {
            label
                .trim_matches(|c: char| !c.is_alphabetic())
                .eq_ignore_ascii_case("status")
        };
        // `## Status: accepted`, or a line of fields that a rule under it has made a heading.
        if let Some((label, _)) = words
            .split_once(':')
            .filter(|(label, value)| is_label(label) && !value.is_empty())
        {
            self.heading = label.to_lowercase();
            return self.push(words);
        }
        let is_title =
            !self.has_title && (level == 1 || self.lines.is_empty()) && !is_label(&words);
        self.has_title = true;
        self.heading = if is_title {
            String::new()
        } else {
            words
                .trim_matches(|c: char| !c.is_alphabetic())
                .to_lowercase()
        };
    }

    fn end_cell(&mut self) {
        let words = text::one_line(&std::mem::take(&mut self.words));
        if let Some(row) = self.rows.last_mut() {
            row.push(words.trim_end_matches(':').to_owned());
        }
    }

    /// Its labels are either its first row or its first column.
    fn end_table(&mut self) {
        self.is_in_table = false;
        let rows = std::mem::take(&mut self.rows);
        let Some((head, body)) = rows.split_first() else {
            return;
        };
        let is_label = |cell: &String| {
            let cell = cell.to_lowercase();
            ["status", "state", "date"].contains(&cell.as_str())
                || cell.contains("author")
                || cell.contains("decider")
        };
        let has_columns = !body.is_empty() && (head.len() > 2 || head.iter().skip(1).any(is_label));
        if has_columns {
            for (label, value) in body.iter().flat_map(|row| head.iter().zip(row)) {
                self.push(format!("{label}: {value}"));
            }
            return;
        }
        for pair in rows.iter().flat_map(|row| row.chunks(2)) {
            self.push(pair.join(": "));
        }
    }
}
