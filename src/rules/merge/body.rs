//! Merging a body, section by section: logs interleave, boxes merge one by one, prose by lines.

use super::lines::merge_lines;
use super::log::interleaved;
use super::units::{self, Unit, Versions};
use super::{Clash, Field, Merged, Twins};
use crate::error::Result;
use crate::format::markdown::{Body, criteria_heading, text};
use crate::format::section;

pub(super) fn merge(
    merged: &mut Merged,
    base: Option<&Body>,
    ours: &Body,
    twins: Twins,
) -> Result<()> {
    let theirs = merged.doc.body();
    let sides = [
        base.map(sections).unwrap_or_default(),
        sections(ours),
        sections(theirs),
    ];
    let mut clashes = Vec::new();
    let parts = units::merge(
        sides.each_ref().map(Vec::as_slice),
        |(name, _)| is_log(name),
        |versions| {
            let (text, clash) = merge_section(&versions, twins);
            clashes.extend(clash);
            text
        },
    );

    let eol = merged.doc.eol();
    let mut source = String::new();
    for part in parts {
        // A section that used to be last may lack its line end.
        if !source.is_empty() && !source.ends_with('\n') {
            source.extend([eol, eol]);
        }
        let is_theirs = sides[2].iter().any(|unit| unit.text == part);
        source.push_str(&if is_theirs {
            part
        } else {
            text::with_lf(&part).replace('\n', eol)
        });
    }

    merged.clashes.append(&mut clashes);
    merged.doc.set_body(source)
}

fn is_log(name: &str) -> bool {
    name.eq_ignore_ascii_case(section::LOG) || name.eq_ignore_ascii_case(section::ERRATA)
}

fn is_checklist(name: &str) -> bool {
    name.eq_ignore_ascii_case(section::TASKS) || criteria_heading::begins_with_phrase(name)
}

/// The text above the first heading has an empty name.
fn sections(body: &Body) -> Vec<Unit<'_>> {
    let starts = body
        .sections()
        .iter()
        .map(|section| (section.start, section.title.to_lowercase()));
    units::cut(
        body.source(),
        [(0, String::new())].into_iter().chain(starts).collect(),
    )
}

/// A section's heading with the blank lines after it, and its content ending in one line end.
fn split(section: Option<&str>) -> (String, String) {
    let source = text::with_lf(section.unwrap_or_default()).into_owned();
    let heading_end = Body::parse(source.clone())
        .ok()
        .and_then(|body| Some(body.sections().first()?.content.start));
    let (heading, content) = source.split_at(heading_end.unwrap_or(0));
    let content = content.trim_start_matches('\n').trim_end();
    let heading = format!("{}\n", heading.trim_end());
    if content.is_empty() {
        return (heading, String::new());
    }
    (heading, format!("{content}\n"))
}

fn merge_section(versions: &Versions, twins: Twins) -> (Option<String>, Vec<Clash>) {
    let name = &versions.name.0;
    let [(_, base), (our_heading, ours), (their_heading, theirs)] =
        [versions.base, versions.ours, versions.theirs].map(split);
    let heading = if versions.theirs.is_some() {
        their_heading
    } else {
        our_heading
    };
    let title = heading
        .trim_matches(['#', ' ', '\n'])
        .lines()
        .next()
        .unwrap_or_default()
        .to_owned();

    let (content, clashes) = if is_log(name) {
        (interleaved(&base, &ours, &theirs, twins), Vec::new())
    } else if is_checklist(name) {
        checklist(&title, &base, &ours, &theirs)
    } else {
        // Two people who add notes do not disagree, but two who each write the goal do.
        let keep_both = !base.is_empty() || name.eq_ignore_ascii_case(section::NOTES);
        let (content, clashed) = merge_lines(&base, &ours, &theirs, keep_both);
        let mut clashes = Vec::new();
        if clashed {
            clashes.push(Clash {
                field: Field::Section(title),
                other: ours,
            });
        }
        (content, clashes)
    };

    let gap = if versions
        .theirs
        .is_some_and(|theirs| theirs.ends_with("\n\n") || theirs.ends_with("\n\r\n"))
    {
        "\n"
    } else {
        ""
    };
    let text = if name.is_empty() {
        format!("\n{content}{gap}")
    } else {
        format!("{heading}\n{content}{gap}")
    };
    if versions.theirs.is_none() && content.is_empty() {
        return (None, clashes);
    }
    (Some(text), clashes)
}

/// Each box with what is indented under it, and each other line.
fn boxes(content: &str) -> Vec<Unit<'_>> {
    const HEADING: &str = "## List\n";
    let found = Body::parse(format!("{HEADING}{content}"))
        .map(|body| body.boxes("List"))
        .unwrap_or_default();
    let mut found = found.into_iter().peekable();
    let mut starts = Vec::new();
    let mut box_end = 0;
    for (offset, line) in text::lines_in(content, 0..content.len()) {
        if let Some(checkbox) =
            found.next_if(|next| next.place.brackets.start < HEADING.len() + offset + line.len())
        {
            box_end = checkbox.place.end - HEADING.len();
            starts.push((offset, format!("[ ] {}", checkbox.text)));
        } else if starts.is_empty() || (offset >= box_end && !line.starts_with(char::is_whitespace))
        {
            starts.push((offset, line.trim_end().to_owned()));
        }
    }
    units::cut(content, starts)
}

/// A checklist with another version of one of its boxes, which is added if it has gone.
pub fn with_box(checklist: &str, version: &str) -> String {
    let checklist = format!("{}\n", checklist.trim_end());
    let units = boxes(&checklist);
    let wanted = boxes(version);
    let place = units.iter().position(|unit| {
        wanted
            .first()
            .is_some_and(|wanted| wanted.name == unit.name)
    });
    let mut parts: Vec<_> = units.iter().map(|unit| unit.text).collect();
    match place {
        Some(place) => parts[place] = version,
        None => parts.push(version),
    }
    parts.concat()
}

fn checklist(title: &str, base: &str, ours: &str, theirs: &str) -> (String, Vec<Clash>) {
    let sides = [base, ours, theirs].map(boxes);
    let mut clashes = Vec::new();
    let parts = units::merge(
        sides.each_ref().map(Vec::as_slice),
        |_| false,
        |versions| match versions {
            Versions {
                base,
                ours: Some(ours),
                theirs: Some(theirs),
                ..
            } => {
                let (text, conflict) =
                    merge_lines(base.unwrap_or_default(), ours, theirs, base.is_some());
                if conflict {
                    clashes.push(Clash {
                        field: Field::Box(title.to_owned()),
                        other: ours.to_owned(),
                    });
                }
                Some(text)
            }
            // One side removed what the other ticked or annotated. Keeping it loses nothing.
            Versions { ours, theirs, .. } => theirs.or(ours).map(str::to_owned),
        },
    );
    (parts.concat(), clashes)
}
