//! The markdown for each thing that a context can hold, whole and shortened.

use serde::Serialize;
use serde_json::{Value, json};

use crate::format::markdown::{BoxNotes, Checkbox, LogEntry, text};
use crate::format::{Adr, Epic, Progress, Status, Ticket, layout};
use crate::workspace::LikelyFile;

/// How many log entries a shortened log keeps.
const NEWEST: usize = 3;

pub struct Piece {
    /// What it is called when it is left out, and the command that shows it.
    pub name: String,
    pub command: String,
    pub heading: String,
    pub whole: String,
    pub short: Option<String>,
    /// Whether, cut to any length, it keeps its end rather than its start.
    pub keeps_end: bool,
    /// Whether it gets its room before what is merely related.
    pub is_essential: bool,
}

/// Something other than the ticket, with the reason that it is offered.
pub struct Item {
    pub(super) r#type: &'static str,
    pub score: f64,
    pub(super) content: Value,
    pub(super) why: String,
    pub(super) piece: Piece,
}

/// The command that shows an entity. It is part of the markdown and counts against the budget, so
/// no door can word it.
fn describe_command(id: &str) -> String {
    include_str!("describe_command.txt")
        .trim_end()
        .replace("{id}", id)
}

fn boxes<'a>(numbered: impl Iterator<Item = (usize, &'a Checkbox)>) -> String {
    let line = |(number, checkbox): (usize, &Checkbox)| {
        let waiver = checkbox
            .waived
            .as_ref()
            .map(|why| format!(" (waived: {why})"))
            .unwrap_or_default();
        format!(
            "{number}. [{}] {}{waiver}\n",
            if checkbox.done { 'x' } else { ' ' },
            checkbox.text
        )
    };
    numbered.map(line).collect()
}

fn among_boxes(notes: &BoxNotes) -> String {
    let written = (1..)
        .zip(&notes.boxes)
        .filter(|(_, note)| !note.after.is_empty());
    let after = written.map(|(number, note)| format!("\n\nAfter {number}:\n\n{}", note.after));
    format!("{}{}", notes.before, String::from_iter(after))
        .trim()
        .to_owned()
}

fn entries(log: &[LogEntry]) -> String {
    let line = |entry: &LogEntry| {
        let minute = entry
            .timestamp
            .get(..16)
            .unwrap_or(&entry.timestamp)
            .replace('T', " ");
        let agent = entry
            .agent
            .as_ref()
            .map(|agent| format!(" {agent}"))
            .unwrap_or_default();
        format!(
            "- {minute}{agent}: {}\n",
            entry.message.replace('\n', "\n  ")
        )
    };
    log.iter().map(line).collect()
}

fn labelled(parts: &[(&str, Option<&String>)]) -> String {
    parts
        .iter()
        .filter_map(|(label, text)| Some(format!("**{label}:** {}\n\n", (*text)?)))
        .collect()
}

fn first_paragraph(prose: Option<&String>) -> String {
    let paragraph = prose.and_then(|prose| {
        prose
            .split("\n\n")
            .find(|paragraph| !paragraph.starts_with('#'))
    });
    text::clipped(&text::one_line(paragraph.unwrap_or_default()), 300)
}

/// The id, the title and the open criteria.
pub(super) fn core(ticket: &Ticket) -> String {
    let open = boxes(ticket.open_criteria());
    let criteria = if open.is_empty() {
        open
    } else {
        format!("\n## Open criteria\n\n{open}")
    };
    format!(
        "# {}: {}\n{criteria}",
        ticket.id,
        text::one_line(&ticket.title)
    )
}

pub(super) fn of_ticket(ticket: &Ticket) -> Vec<Piece> {
    let piece = |title: &str, whole: String, short: Option<String>| Piece {
        name: format!("{}'s {}", ticket.id, title.to_lowercase()),
        command: describe_command(&ticket.id.to_string()),
        heading: format!("## {title}"),
        keeps_end: title == "Log",
        is_essential: true,
        whole,
        short,
    };
    let log = &ticket.execution_log;
    let tasks = || (1..).zip(&ticket.tasks);
    let mut pieces = vec![
        piece("State", state(ticket), None),
        piece(
            "Goal",
            ticket.goal_text.clone().unwrap_or_default(),
            Some(first_paragraph(ticket.goal_text.as_ref())),
        ),
        piece(
            "About the criteria",
            among_boxes(&ticket.criteria_notes()),
            None,
        ),
        piece(
            "Tasks",
            boxes(tasks()),
            Some(boxes(tasks().filter(|(_, task)| task.is_open()))),
        ),
        piece("About the tasks", among_boxes(&ticket.task_notes()), None),
        piece(
            "Log",
            entries(log),
            Some(entries(&log[log.len().saturating_sub(NEWEST)..])),
        ),
        piece(
            "Criteria met",
            boxes(
                (1..)
                    .zip(&ticket.acceptance_criteria)
                    .filter(|(_, criterion)| !criterion.is_open()),
            ),
            None,
        ),
        piece("Notes", ticket.notes_text.clone().unwrap_or_default(), None),
    ];
    let title = |title: &str| {
        if title.is_empty() {
            "Preface".to_owned()
        } else {
            text::clipped(&text::one_line(title), 60)
        }
    };
    pieces.extend(
        ticket
            .other_sections
            .iter()
            .map(|section| piece(&title(&section.title), section.text.clone(), None)),
    );
    pieces.retain(|piece| !piece.whole.is_empty());
    pieces
}

fn state(ticket: &Ticket) -> String {
    let mut facts = vec![format!(
        "{}, {} priority, {}",
        ticket.standing(),
        ticket.priority,
        ticket.r#type
    )];
    if let Some(claim) = &ticket.claim {
        facts.push(format!("claimed by {}", claim.agent));
    }
    facts.extend(
        ticket
            .extra
            .shown()
            .map(|(label, value)| format!("{} {value}", label.to_lowercase())),
    );
    let lost = Vec::from_iter(ticket.lost_criteria().cloned());
    for (label, items) in [
        ("tags:", &ticket.tags),
        ("blocked by", &ticket.blocked_by),
        ("dropped criteria:", &lost),
    ] {
        if !items.is_empty() {
            facts.push(format!("{label} {}", items.join(", ")));
        }
    }
    facts.join("; ")
}

impl Item {
    fn new(
        r#type: &'static str,
        score: f64,
        why: &str,
        content: impl Serialize,
        piece: Piece,
    ) -> Self {
        Self {
            r#type,
            score,
            why: why.to_owned(),
            content: json!(content),
            piece: Piece {
                is_essential: score >= 0.9,
                ..piece
            },
        }
    }

    fn piece(id: String, heading: &str, why: &str, whole: String, short: String) -> Piece {
        let heading = format!("## {id} {}\n_{why}_", text::one_line(heading));
        Piece {
            command: describe_command(&id),
            name: id,
            heading,
            whole,
            short: Some(short),
            keeps_end: false,
            is_essential: false,
        }
    }

    /// A blocker, or a related ticket. A finished one shortens to its outcome.
    pub fn ticket(r#type: &'static str, score: f64, why: &str, ticket: &Ticket) -> Self {
        if ticket.is_unvetted() {
            let heading = format!(
                "({}): a stranger's issue, which no person has read yet",
                ticket.standing()
            );
            let piece = Self::piece(
                ticket.id.into(),
                &heading,
                why,
                String::new(),
                String::new(),
            );
            return Self::new(
                r#type,
                score,
                why,
                json!({"id": ticket.id, "title": "", "status": ticket.status}),
                piece,
            );
        }
        let summary = ticket
            .other_sections
            .iter()
            .find(|section| section.title.to_lowercase().contains("summary"));
        let last_word = summary
            .map(|section| &section.text)
            .or(ticket.execution_log.last().map(|entry| &entry.message));
        let is_done = ticket.status == Status::Done;
        let outcome = if is_done {
            last_word.or(ticket.notes_text.as_ref())
        } else {
            None
        };
        let latest = if is_done { None } else { last_word };

        // The outcome comes first, so that it outlasts any cut.
        let whole = labelled(&[
            ("Outcome", outcome),
            ("Goal", ticket.goal_text.as_ref()),
            ("Latest", latest),
        ]);
        let short = first_paragraph(if is_done {
            outcome
        } else {
            ticket.goal_text.as_ref()
        });
        let piece = Self::piece(
            ticket.id.into(),
            &format!("({}): {}", ticket.standing(), ticket.title),
            why,
            whole,
            short,
        );
        let headline = || json!({"id": ticket.id, "title": ticket.title, "status": ticket.status});
        Self::new(
            r#type,
            score,
            why,
            if r#type == "blocker" {
                json!(ticket)
            } else {
                headline()
            },
            piece,
        )
    }

    pub fn adr(r#type: &'static str, score: f64, why: &str, adr: &Adr) -> Self {
        let errata = if adr.errata.is_empty() {
            None
        } else {
            Some(format!("\n{}", entries(&adr.errata)))
        };
        let decision = adr
            .decision_text
            .as_ref()
            .or(adr.other_sections.last().map(|section| &section.text));
        let short = labelled(&[("Decision", decision), ("Errata", errata.as_ref())]);
        let rest = [
            ("Context", &adr.context_text),
            ("Consequences", &adr.consequences_text),
            ("Alternatives", &adr.alternatives_text),
        ];
        let whole = format!(
            "{short}{}",
            labelled(&rest.map(|(label, text)| (label, text.as_ref())))
        );
        Self::new(
            r#type,
            score,
            why,
            adr,
            Self::piece(
                adr.id.into(),
                &format!("({}): {}", adr.status, adr.title),
                why,
                whole,
                short,
            ),
        )
    }

    pub fn epic(score: f64, epic: &Epic, progress: Progress, content: impl Serialize) -> Self {
        let metrics = Some(epic.success_metrics.join("; ")).filter(|metrics| !metrics.is_empty());
        let whole = labelled(&[
            ("Goal", epic.goal_text.as_ref()),
            ("Success metrics", metrics.as_ref()),
            ("Notes", epic.notes_text.as_ref()),
        ]);
        let heading = format!(
            "({} of {} done): {}",
            progress.done, progress.total, epic.title
        );
        let why = "its epic";
        Self::new(
            "epic",
            score,
            why,
            content,
            Self::piece(
                epic.id.into(),
                &heading,
                why,
                whole,
                first_paragraph(epic.goal_text.as_ref()),
            ),
        )
    }

    /// `None` if no file is likely.
    pub fn files(ticket: &Ticket, files: &[LikelyFile]) -> Option<Self> {
        let line = |file: &LikelyFile| format!("- {}: {}\n", text::one_line(&file.path), file.why);
        let command = include_str!("files_command.txt").trim_end();
        let piece = Piece {
            name: format!("{}'s likely files", ticket.id),
            command: command.replace("{id}", &ticket.id.to_string()),
            heading: "## Where to start reading".to_owned(),
            whole: files.iter().map(line).collect(),
            short: None,
            keeps_end: false,
            is_essential: false,
        };
        (!files.is_empty()).then(|| Self::new("files", 0.6, "likely to change", files, piece))
    }

    /// A part of a file under `context/`. `title` is empty for the text above its first section.
    pub fn convention(score: f64, why: &str, path: &str, title: &str, prose: &str) -> Self {
        let file = path.strip_prefix("context/").unwrap_or(path);
        let name = if title.is_empty() {
            file.to_owned()
        } else {
            format!("{file}#{}", text::one_line(title))
        };
        let piece = Piece {
            short: None,
            command: format!("cat {}", layout::in_folder(path)),
            ..Self::piece(name, "", why, prose.to_owned(), String::new())
        };
        Self::new("convention", score, why, prose, piece)
    }
}
