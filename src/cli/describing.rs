//! Entities and lists of them, as people read them.

use super::style::{
    BAD, BOLD, Cell, DIM, GOOD, ID, NOTE, PLAIN, cell, diff, indented, paint, plain, section,
    table, word,
};
use crate::format::Held;
use crate::format::markdown::{self, BoxNotes, Checkbox, LogEntry};
use crate::format::{
    Adr, Claim, Delivery, DropNote, Flag, Id, OtherSection, Stage, Status, Ticket, Time, layout,
};
use crate::ops::{Described, Description, Origins, ReviewScreen, TicketReport};
use crate::workspace::EpicReport;
use crate::workspace::index::{LinkedCommit, TicketSummary};

pub fn claim(claim: &Claim, now: Time) -> String {
    let lease = claim.until.map(|until| {
        if claim.has_lapsed(now) {
            ", lapsed".to_owned()
        } else {
            format!(", {} left", until.since(now).rounded())
        }
    });
    format!(
        "{}, for {}{}",
        claim.agent,
        now.since(claim.since).rounded(),
        lease.unwrap_or_default()
    )
}

pub fn ticket_row(ticket: &TicketSummary) -> [Cell; 6] {
    let criteria = (ticket.criteria_total > 0)
        .then(|| format!("{}/{}", ticket.criteria_done, ticket.criteria_total));
    [
        cell(ID, ticket.id),
        word(standing(ticket)),
        word(ticket.priority),
        cell(DIM, criteria.unwrap_or_default()),
        cell(NOTE, ticket.claim.as_ref().map_or("", |claim| &claim.agent)),
        cell(PLAIN, title_and_fields(ticket)),
    ]
}

/// A stage says more than the status that goes with it, unless that is `blocked`.
pub fn standing(ticket: &TicketSummary) -> &'static str {
    match ticket.stage {
        Some(stage) if ticket.status != Status::Blocked => stage.as_str(),
        _ => ticket.standing(),
    }
}

pub fn flags(flags: &[Flag]) -> String {
    table(
        flags
            .iter()
            .map(|flag| [cell(NOTE, flag.kind), cell(PLAIN, &flag.detail)]),
    )
}

/// Each with its flags under it.
pub fn flagged(tickets: &[TicketSummary]) -> String {
    let entry = |ticket: &TicketSummary| {
        table([[cell(ID, ticket.id), cell(PLAIN, &ticket.title)]])
            + &indented(&flags(&ticket.flags))
    };
    tickets.iter().map(entry).collect()
}

fn delivery_facts(delivery: &Delivery) -> [(&'static str, String); 4] {
    let submitted = delivery
        .submission
        .as_ref()
        .map(|it| format!("{:.8} of {}, by {}", it.commit, it.branch, it.by));
    let is_approved = delivery.landed.is_some() || delivery.stage == Some(Stage::Landable);
    let approval = delivery.approval.as_ref().filter(|_| is_approved);
    let landed = delivery.landed.as_ref().map(|it| match it.brought_by() {
        Some(commit) => format!("on {}, as {commit:.8}", it.into),
        None => format!("it had nothing that {} lacked", it.into),
    });
    [
        ("Stage", text(&delivery.stage)),
        ("Submitted", text(&submitted)),
        (
            "Approved",
            text(&approval.map(|it| format!("by {}, {}", it.by, minute(it.at)))),
        ),
        ("Landed", text(&landed)),
    ]
}

fn why_returned(delivery: &Delivery) -> String {
    match &delivery.returned {
        Some(returned) => section(
            &format!("Returned by {}", returned.by),
            &plain(&returned.why),
        ),
        None => String::new(),
    }
}

pub fn review_screen(screen: &ReviewScreen) -> String {
    let ticket = &screen.ticket;
    let mut facts = vec![("Status", ticket.standing().to_owned())];
    facts.extend(delivery_facts(&ticket.delivery));
    facts.push(("Usage", text(&ticket.usage)));
    if screen.on_target && ticket.is_submitted() && !screen.diff.is_empty() {
        facts.push(("Note", "This change is on the target already.".to_owned()));
    }
    let decision = |adr: &Adr| {
        let heading = table([[cell(ID, adr.id), cell(PLAIN, &adr.title)]]);
        heading + &indented(&plain(text(&adr.decision_text)))
    };
    let as_written = table(
        screen
            .criteria_as_written
            .iter()
            .flatten()
            .map(|text| [cell(PLAIN, text)]),
    );
    let change = if screen.diff.is_empty() {
        "It changes no code.\n".to_owned()
    } else {
        diff(&screen.diff)
    };
    [
        head(ticket.id, &ticket.title, &ticket.path, &facts),
        section("Flags", &flags(&screen.flags)),
        why_returned(&ticket.delivery),
        prose("Goal", &ticket.goal_text),
        section("Criteria as they were written", &as_written),
        section(
            "Acceptance criteria",
            &boxes_among(&ticket.acceptance_criteria, &ticket.criteria_notes()),
        ),
        section("Dropped criteria", &dropped(ticket)),
        section(
            "Decisions that govern it",
            &String::from_iter(screen.adrs.iter().map(decision)),
        ),
        format!("\n{change}"),
    ]
    .concat()
}

fn title_and_fields(ticket: &TicketSummary) -> String {
    let fields = ticket
        .extra
        .shown()
        .map(|(label, value)| format!(" ({} {value})", label.to_lowercase()));
    ticket.title.clone() + &String::from_iter(fields)
}

pub fn boxes(boxes: &[Checkbox]) -> String {
    boxes_among(boxes, &BoxNotes::default())
}

fn boxes_among(boxes: &[Checkbox], notes: &BoxNotes) -> String {
    let paragraph = |text: &str| match text {
        "" => String::new(),
        text => plain(format!("{text}\n")),
    };
    let row = |(number, checkbox): (usize, &Checkbox)| {
        let mark = if checkbox.done {
            paint(GOOD, "[x]")
        } else {
            "[ ]".to_owned()
        };
        let waiver = checkbox
            .waived
            .as_ref()
            .map(|why| paint(NOTE, format!(" (waived: {why})")));
        let evidence = checkbox.evidence.as_ref().map(|seen| {
            paint(
                if seen.passed() { DIM } else { BAD },
                format!(
                    " (exit {} on tree {:.8}, {})",
                    seen.exit,
                    seen.tree,
                    minute(&seen.at)
                ),
            )
        });
        let note = notes.boxes.get(number - 1).cloned().unwrap_or_default();
        format!(
            "{number:>width$}. {}{mark} {}{}\n{}",
            "  ".repeat(note.depth),
            plain(&checkbox.text),
            waiver.or(evidence).unwrap_or_default(),
            indented(&indented(&paragraph(&note.after))),
            width = boxes.len().to_string().len()
        )
    };
    paragraph(&notes.before) + &String::from_iter((1..).zip(boxes).map(row))
}

pub fn minute(time: impl ToString) -> String {
    let time = time.to_string();
    time.get(..16)
        .filter(|_| time.ends_with('Z'))
        .map_or(time.clone(), |minute| minute.replace('T', " "))
}

fn entries(entries: &[LogEntry]) -> String {
    let row = |entry: &LogEntry| {
        let agent = entry
            .agent
            .as_ref()
            .map(|agent| format!(" {agent}"))
            .unwrap_or_default();
        format!(
            "{}  {}\n",
            paint(DIM, format!("{}{agent}", minute(&entry.timestamp))),
            plain(entry.message.replace('\n', "\n  "))
        )
    };
    entries.iter().map(row).collect()
}

pub fn commit_rows(commits: &[LinkedCommit]) -> String {
    table(commits.iter().map(|commit| {
        [
            cell(NOTE, commit.commit.to_hex_with_len(8)),
            cell(DIM, minute(commit.time)),
            cell(PLAIN, &commit.subject),
        ]
    }))
}

fn prose(title: &str, text: &Option<String>) -> String {
    section(title, &plain(text.as_deref().unwrap_or_default()))
}

fn others(sections: &[OtherSection]) -> String {
    sections
        .iter()
        .map(|other| {
            section(
                if other.title.is_empty() {
                    "Preface"
                } else {
                    &other.title
                },
                &plain(&other.text),
            )
        })
        .collect()
}

fn head(id: Id, title: &str, path: &str, facts: &[(&str, String)]) -> String {
    let file = [("File", layout::in_folder(path))];
    let rows = facts
        .iter()
        .chain(&file)
        .filter(|(_, value)| !value.is_empty())
        .map(|(label, value)| [cell(DIM, label), word(value)]);
    format!("{}  {}\n{}", paint(ID, id), paint(BOLD, title), table(rows))
}

fn text(value: &Option<impl ToString>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}

pub fn entity(described: &Described, now: Time) -> String {
    match described {
        Described::Ticket(report) => ticket(report, now),
        Described::Epic(report) => epic(report),
        Described::Adr(decision) => adr(decision),
    }
}

/// What awaits a decision about an entity.
pub fn undecided(description: &Description) -> String {
    let clashes = description.clashes.iter().map(|clash| {
        let other = markdown::text::clipped(&markdown::text::one_line(&clash.other), 80);
        [
            cell(NOTE, &clash.field),
            cell(PLAIN, format!("{} had {other}", clash.agent)),
        ]
    });
    let successors = description.proposed_successors.iter();
    let successors = successors.map(|adr| [cell(ID, adr.id), cell(PLAIN, &adr.title)]);
    section("Clashes (`git runnrr resolve`)", &table(clashes))
        + &section("Proposed successors", &table(successors))
}

fn relatives(tickets: &[TicketSummary]) -> String {
    let row = |ticket: &TicketSummary| {
        [
            cell(ID, ticket.id),
            cell(DIM, ticket.standing()),
            cell(PLAIN, &ticket.title),
        ]
    };
    table(tickets.iter().map(row))
}

fn ticket(
    TicketReport {
        ticket,
        waiting_for,
        commits,
        files,
        children,
        dependants,
        cancelled_blockers,
        ..
    }: &TicketReport,
    now: Time,
) -> String {
    let blocker = |id: &String| {
        waiting_for
            .iter()
            .find(|wait| wait.id == *id)
            .map(ToString::to_string)
            .unwrap_or_else(|| {
                let how = if cancelled_blockers.contains(id) {
                    "cancelled"
                } else {
                    "done"
                };
                format!("{id} is {how}")
            })
    };
    let mut facts = vec![
        ("Status", ticket.standing().to_owned()),
        ("Priority", ticket.priority.to_string()),
        (
            "Type",
            format!("{}, effort {}", ticket.r#type, ticket.estimated_effort),
        ),
        (
            "Claim",
            text(&ticket.claim.as_ref().map(|it| claim(it, now))),
        ),
        ("Owner", text(&ticket.owner)),
        ("Epic", text(&ticket.epic)),
        ("Parent", text(&ticket.parent)),
        ("Tags", ticket.tags.join(", ")),
        (
            "Blocked by",
            ticket
                .blocked_by
                .iter()
                .map(blocker)
                .collect::<Vec<_>>()
                .join(", "),
        ),
        ("Related", ticket.related.join(", ")),
        ("ADRs", ticket.linked_adrs.join(", ")),
        ("Source", text(&ticket.source_id)),
        (
            "Issue",
            ticket.forge.as_ref().map_or_else(String::new, |link| {
                link.url
                    .clone()
                    .unwrap_or_else(|| "to be published".to_owned())
            }),
        ),
        (
            "Pull request",
            text(&ticket.open_pull_request().map(|it| &it.url)),
        ),
    ];
    facts.splice(1..1, delivery_facts(&ticket.delivery));
    facts.extend(ticket.extra.shown());
    facts.push(("Usage", text(&ticket.usage)));
    facts.push(("Updated", text(&ticket.updated_at.map(minute))));
    [
        head(ticket.id, &ticket.title, &ticket.path, &facts),
        section("Flags", &flags(&ticket.delivery.flags)),
        why_returned(&ticket.delivery),
        prose("Goal", &ticket.goal_text),
        section(
            "Acceptance criteria",
            &boxes_among(&ticket.acceptance_criteria, &ticket.criteria_notes()),
        ),
        section("Dropped criteria", &dropped(ticket)),
        section("Tasks", &boxes_among(&ticket.tasks, &ticket.task_notes())),
        section("Children", &relatives(children)),
        section("Waiting for it", &relatives(dependants)),
        prose("Notes", &ticket.notes_text),
        others(&ticket.other_sections),
        section("Log", &entries(&ticket.execution_log)),
        section("Commits", &commit_rows(commits)),
        section(
            "Files",
            &table(files.iter().map(|path| [cell(PLAIN, path)])),
        ),
    ]
    .concat()
}

fn dropped(ticket: &Ticket) -> String {
    let line = |criterion: &String| match ticket.drop_note(criterion) {
        Some(DropNote {
            by,
            reason: Some(reason),
            ..
        }) => format!("{criterion} ({by}: {reason})"),
        _ => criterion.clone(),
    };
    plain(Vec::from_iter(ticket.lost_criteria().map(line)).join("\n"))
}

fn epic(
    EpicReport {
        epic,
        progress,
        status,
        tickets,
        usage,
    }: &EpicReport,
) -> String {
    let facts = [
        ("Status", status.to_string()),
        (
            "Progress",
            format!(
                "{} of {} done ({}%)",
                progress.done, progress.total, progress.percent
            ),
        ),
        ("Priority", epic.priority.to_string()),
        ("Type", epic.r#type.to_string()),
        ("Tags", epic.tags.join(", ")),
        ("ADRs", epic.linked_adrs.join(", ")),
        ("Usage", text(usage)),
    ];
    [
        head(epic.id, &epic.title, &epic.path, &facts),
        prose("Goal", &epic.goal_text),
        section("Success metrics", &plain(epic.success_metrics.join("\n"))),
        prose("Notes", &epic.notes_text),
        others(&epic.other_sections),
        section("Tickets", &table(tickets.iter().flatten().map(ticket_row))),
    ]
    .concat()
}

fn adr(adr: &Adr) -> String {
    let facts = [
        ("Status", adr.status.to_string()),
        ("Date", text(&adr.date)),
        ("Supersedes", text(&adr.supersedes)),
        ("Superseded by", text(&adr.superseded_by)),
        ("Tickets", adr.linked_tickets.join(", ")),
        ("Epics", adr.linked_epics.join(", ")),
        ("Tags", adr.tags.join(", ")),
        ("Paths", adr.paths.join(", ")),
    ];
    [
        head(adr.id, &adr.title, &adr.path, &facts),
        prose("Context", &adr.context_text),
        prose("Decision", &adr.decision_text),
        section("Checks", &plain(adr.checks.join("\n"))),
        prose("Consequences", &adr.consequences_text),
        prose("Alternatives", &adr.alternatives_text),
        others(&adr.other_sections),
        section("Errata", &entries(&adr.errata)),
    ]
    .concat()
}

pub fn origins(origins: &Origins) -> String {
    let tickets = origins.tickets.iter().map(|origin| {
        table([ticket_row(&origin.ticket)]) + &indented(&commit_rows(&origin.commits))
    });
    let adrs = origins.adrs.iter().map(|decision| {
        [
            cell(ID, decision.adr.id),
            word(decision.adr.status),
            cell(PLAIN, &decision.adr.title),
            cell(DIM, &decision.why),
        ]
    });
    (section("Tickets", &tickets.collect::<String>()) + &section("Decisions", &table(adrs)))
        .trim_start()
        .to_owned()
}

pub fn held(held: &Held) -> String {
    let edits = [
        ("New title".to_owned(), &held.title),
        ("New text".to_owned(), &held.body),
    ];
    let edits = edits
        .into_iter()
        .filter_map(|(label, text)| Some((label, text.as_ref()?)));
    let comments = held
        .comments
        .iter()
        .map(|comment| (format!("{} says", comment.author), &comment.text));
    let shown = |(label, text): (String, &String)| {
        paint(DIM, format!("{label}:")) + "\n" + &indented(&plain(text))
    };
    edits.chain(comments).map(shown).collect()
}
