//! Edits of a file's lists and boxes, which several operations make.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{Code, Error, Result};
use crate::format::markdown::strip_box;
use crate::format::markdown::{Document, text};
use crate::format::section::METRICS;
use crate::format::{Fields, required};

/// A box as a caller wants it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected text, or an object with `text` and `done`"
)]
pub enum WantedBox {
    /// A box that is there already keeps its tick.
    Text(String),
    Marked {
        text: String,
        #[serde(default)]
        done: bool,
    },
}

pub(super) fn title(typed: &str) -> Result<String> {
    required("title", typed).map(text::one_line)
}

/// From a box's number, which counts from 1.
pub(super) fn index_of(number: usize) -> Result<usize> {
    if number == 0 {
        return Err(Error::new(
            Code::InvalidOption,
            "There is no box 0.",
            "Boxes are numbered from 1.",
        ));
    }
    Ok(number - 1)
}

/// A pasted line such as `- [ ] Text` brings a box of its own.
fn without_own_box(label: &str) -> &str {
    let label = label.trim_start();
    let unlisted = label[text::bullet_len(label).unwrap_or(0)..].trim_start();
    match strip_box(unlisted) {
        Some((_, rest)) if rest.starts_with(' ') => rest,
        _ => label,
    }
}

pub(super) fn add_boxes(doc: &mut Document, section: &str, labels: &[String]) -> Result<()> {
    let mut items = Vec::new();
    for label in labels {
        items.push(format!(
            "[ ] {}",
            required("text of a box", without_own_box(label))?
        ));
    }
    doc.append_items(section, &items)
}

pub(super) fn add_metrics(doc: &mut Document, metrics: &[String]) -> Result<()> {
    let items = metrics.iter().map(|metric| required("metric", metric));
    doc.append_items(METRICS, &items.collect::<Result<Vec<_>>>()?)
}

/// A box that stays keeps its place, its bytes and any waiver.
pub(super) fn replace_boxes(doc: &mut Document, section: &str, wanted: &[WantedBox]) -> Result<()> {
    let mut missing = Vec::new();
    for wanted in wanted {
        missing.push(match wanted {
            WantedBox::Text(label) => (text::one_line(label), None),
            WantedBox::Marked { text: label, done } => (text::one_line(label), Some(*done)),
        });
    }

    for (index, present) in doc.body().boxes(section).iter().enumerate().rev() {
        let Some(place) = missing
            .iter()
            .rposition(|(label, _)| *label == present.text)
        else {
            doc.remove_box(section, index)?;
            continue;
        };
        if let (_, Some(done)) = missing.remove(place)
            && done != present.done
        {
            doc.mark(section, index, done)?;
        }
    }

    let mut items = Vec::new();
    for (label, done) in &missing {
        let mark = if *done == Some(true) { 'x' } else { ' ' };
        items.push(format!("[{mark}] {}", required("text of a box", label)?));
    }
    doc.append_items(section, &items)
}

/// Adds to and removes from a list, comparing items by `normal`. What stays keeps its spelling.
pub(super) fn edit_list(
    doc: &mut Document,
    key: &str,
    add: &[String],
    remove: &[String],
    normal: fn(&str) -> String,
) -> Result<()> {
    let old = Fields(doc).list(key)?;
    let mut new = old.clone();
    new.retain(|item| !remove.contains(&normal(item)));
    for item in add {
        if !new.iter().any(|present| normal(present) == *item) {
            new.push(item.clone());
        }
    }
    if new == old {
        Ok(())
    } else {
        doc.set(key, new)
    }
}

pub(super) fn replace_list(
    doc: &mut Document,
    key: &str,
    wanted: &[String],
    normal: fn(&str) -> String,
) -> Result<()> {
    let present = Fields(doc).list(key)?;
    let unwanted: Vec<_> = present
        .iter()
        .map(|item| normal(item))
        .filter(|item| !wanted.contains(item))
        .collect();
    edit_list(doc, key, wanted, &unwanted, normal)
}
