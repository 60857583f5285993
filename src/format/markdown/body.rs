//! The outline of a markdown body, as pulldown-cmark sees it: `##` sections and checkboxes.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Tag, TagEnd};

use super::checkbox::{self, Checkbox, Place};
use super::list::{self, ListItem, ListReader, MAX_DEPTH};
use super::{Evidence, LogEntry, criteria_heading, evidence, log, text};
use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    /// The heading's words, without markup or a closing colon.
    pub title: String,
    pub start: usize,
    pub content: Range<usize>,
}

impl Section {
    /// The title of the criteria may also be decorated, as in `✅ Acceptance Criteria (the what)`.
    pub fn is(&self, name: &str) -> bool {
        self.is_exactly(name)
            || (name == criteria_heading::CRITERIA
                && criteria_heading::begins_with_phrase(&self.title))
    }

    pub fn is_exactly(&self, name: &str) -> bool {
        self.title.eq_ignore_ascii_case(name)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    source: String,
    sections: Vec<Section>,
    boxes: Vec<Checkbox>,
    /// Top-level list items.
    items: Vec<Range<usize>>,
    /// Code and HTML comments, where nothing is a box.
    opaque: Vec<Range<usize>>,
}

impl Body {
    /// Lines in errors count from the start of `source`.
    pub fn parse(source: String) -> Result<Self> {
        let mut body = Self::default();
        let mut lists = ListReader::default();
        let mut is_in_title = false;

        for (event, range) in list::events(&source) {
            if is_opaque(&event, &source, &range) {
                body.opaque.push(range.clone());
            }
            match &event {
                // A level of a list is two blocks: the list and its item.
                Event::Start(_) if lists.depth() == 2 * MAX_DEPTH => {
                    let line = text::line_at(&source, range.start);
                    return Err(Error::unreadable(
                        line,
                        "The markdown is nested too deeply.",
                    ));
                }
                Event::Start(Tag::Heading {
                    level: HeadingLevel::H2,
                    ..
                }) if lists.depth() == 0 => {
                    body.start_section(
                        text::line_start(&source, range.start),
                        range.end..source.len(),
                    );
                    is_in_title = true;
                }
                Event::End(TagEnd::Heading(_)) => is_in_title = false,
                Event::Text(words) | Event::Code(words) if is_in_title => {
                    if let Some(section) = body.sections.last_mut() {
                        section.title.push_str(words);
                    }
                }
                _ => {}
            }
            lists.read(&event, &range);
        }

        for section in &mut body.sections {
            section.title = text::one_line(section.title.trim_end().trim_end_matches(':'));
        }
        body.source = source;
        body.add_items(lists.into_items());
        Ok(body)
    }

    fn add_items(&mut self, items: Vec<ListItem>) {
        // For each item so far, the index of its box.
        let mut box_of_item: Vec<Option<usize>> = Vec::with_capacity(items.len());

        for item in items {
            if let Some(parent_box) = item.parent.and_then(|parent| box_of_item[parent]) {
                read_note(&mut self.boxes[parent_box], &self.source, item.range.start);
            }
            if item.is_top_level {
                self.items.push(item.range);
            }
            match item.mark {
                Some(mark) => {
                    box_of_item.push(Some(self.boxes.len()));
                    let place = Place {
                        brackets: mark.brackets,
                        end: item.text_end,
                        ..Place::default()
                    };
                    self.boxes.push(Checkbox {
                        done: mark.done,
                        place,
                        ..Checkbox::default()
                    });
                }
                None => box_of_item.push(None),
            }
        }
    }

    fn start_section(&mut self, start: usize, content: Range<usize>) {
        if let Some(previous) = self.sections.last_mut() {
            previous.content.end = start.max(previous.content.start);
        }
        self.sections.push(Section {
            title: String::new(),
            start,
            content,
        });
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// What stands above the first section.
    pub fn preamble(&self) -> &str {
        &self.source[..self
            .sections
            .first()
            .map_or(self.source.len(), |first| first.start)]
    }

    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Section> {
        self.sections.iter().filter(move |section| section.is(name))
    }

    pub fn content(&self, section: &Section) -> &str {
        &self.source[section.content.clone()]
    }

    /// The trimmed text of the sections with this name, or `None` if they are empty.
    pub fn prose(&self, name: &str) -> Option<String> {
        let parts = self.named(name).map(|section| self.content(section).trim());
        let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
        (!parts.is_empty()).then(|| text::with_lf(&parts.join("\n\n")).into_owned())
    }

    pub fn entries(&self, name: &str) -> Vec<LogEntry> {
        let entries = self
            .named(name)
            .flat_map(|section| log::entries(self.content(section)));
        entries.map(|(_, entry)| entry).collect()
    }

    /// The top-level list items of the sections with this name.
    pub(super) fn item_ranges<'a>(
        &'a self,
        name: &'a str,
    ) -> impl Iterator<Item = &'a Range<usize>> {
        self.named(name)
            .flat_map(|section| within(&self.items, &section.content, |item| item.start))
    }

    /// The text of those items, without their bullets.
    pub fn items(&self, name: &str) -> Vec<String> {
        let items = self
            .item_ranges(name)
            .map(|item| self.source[item.clone()].trim_start());
        items
            .map(|item| text::one_line(&item[text::bullet_len(item).unwrap_or(0)..]))
            .collect()
    }

    pub fn boxes(&self, name: &str) -> Vec<Checkbox> {
        self.named(name)
            .flat_map(|section| self.boxes_in(section))
            .collect()
    }

    /// The boxes as criteria: an executable one is done only if its evidence says so.
    pub fn criteria(&self, name: &str) -> Vec<Checkbox> {
        let mut criteria = self.boxes(name);
        for criterion in &mut criteria {
            criterion.command =
                evidence::command(&self.source[criterion.place.brackets.end..criterion.place.end]);
            criterion.evidence = criterion
                .evidence
                .take()
                .filter(|_| criterion.command.is_some());
            criterion.done &= criterion.command.is_none()
                || criterion.evidence.as_ref().is_some_and(Evidence::passed);
        }
        criteria
    }

    /// A section's boxes in order, lookalikes included.
    pub fn boxes_in(&self, section: &Section) -> Vec<Checkbox> {
        let start_of = |checkbox: &Checkbox| checkbox.place.brackets.start;
        let mut boxes = Vec::new();
        for (offset, line) in text::lines_in(&self.source, section.content.clone()) {
            match within(&self.boxes, &(offset..offset + line.len()), start_of) {
                [] => boxes.extend(
                    checkbox::lookalike(offset, line)
                        .filter(|like| !self.is_opaque(start_of(like))),
                ),
                real => boxes.extend_from_slice(real),
            }
        }
        let mut next = section.content.end;
        for checkbox in boxes.iter_mut().rev() {
            let place = &mut checkbox.place;
            // Markdown reads a lookalike as more text of the box above it.
            let words = self.source
                [place.brackets.end..place.end.min(next).max(place.brackets.end)]
                .trim_end();
            place.end = place.brackets.end + words.len();
            checkbox.text = text::one_line(words);
            next = text::line_start(&self.source, place.brackets.start);
        }
        boxes
    }

    /// The offset of a line that gives this name as a title, such as `### Name` or `**Name**`, but
    /// starts no section.
    pub fn false_heading(&self, name: &str) -> Option<usize> {
        let is_title = |line: &str| {
            text::one_line(&line.replace(['#', '*', '_', ':'], " ")).eq_ignore_ascii_case(name)
        };
        let starts_section = |at: &usize| self.sections.iter().any(|section| section.start == *at);
        let titles =
            text::lines_in(&self.source, 0..self.source.len()).filter(|(_, line)| is_title(line));
        titles
            .map(|(at, _)| at)
            .find(|at| !starts_section(at) && !self.is_opaque(*at))
    }

    pub(super) fn is_opaque(&self, offset: usize) -> bool {
        let after = self.opaque.partition_point(|range| range.start <= offset);
        after > 0 && self.opaque[after - 1].contains(&offset)
    }

    /// The offset of a git conflict marker that stands outside code.
    pub(super) fn conflict_marker(&self) -> Option<usize> {
        let lines = text::lines_in(&self.source, 0..self.source.len());
        lines
            .filter(|(_, line)| is_conflict_marker(line))
            .map(|(at, _)| at)
            .find(|at| !self.is_opaque(*at))
    }
}

pub(super) fn is_conflict_marker(line: &str) -> bool {
    ["<<<<<<<", ">>>>>>>"].iter().any(|marker| {
        line.strip_prefix(marker)
            .is_some_and(|rest| rest.starts_with(' '))
    })
}

/// The part of a sorted slice whose offsets lie in `range`.
fn within<'a, T>(sorted: &'a [T], range: &Range<usize>, offset: impl Fn(&T) -> usize) -> &'a [T] {
    let first_from = |bound: usize| sorted.partition_point(|item| offset(item) < bound);
    &sorted[first_from(range.start)..first_from(range.end)]
}

fn read_note(parent: &mut Checkbox, source: &str, item_start: usize) {
    let start = source.len() - source[item_start..].trim_start().len();
    let end = text::line_end(source, start);
    let (item, line) = (&source[start..end], text::line_start(source, start)..end);
    if let Some(reason) = checkbox::note(item, "waived") {
        (parent.waived, parent.place.waiver) = (Some(reason), Some(line));
    } else if let Some(evidence) = checkbox::note(item, "evidence")
        .as_deref()
        .and_then(Evidence::parse)
    {
        (parent.evidence, parent.place.evidence) = (Some(evidence), Some(line));
    }
}

fn is_opaque(event: &Event, source: &str, range: &Range<usize>) -> bool {
    match event {
        Event::Start(Tag::CodeBlock(_)) | Event::Code(_) => true,
        Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
            source[range.clone()].trim_start().starts_with("<!--")
        }
        _ => false,
    }
}
