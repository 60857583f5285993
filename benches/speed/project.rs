//! A made-up project of any size, the same for every tool.

use std::fmt::Write;

use crate::shell::{OURS, Place};

pub const OPEN: usize = 3000;
const IN_PROGRESS: usize = 20;
const VOCABULARY: f64 = 20_000.0;

pub struct Ticket {
    pub number: usize,
    pub title: String,
    pub goal: String,
    pub criterion: String,
    pub status: &'static str,
    pub priority: &'static str,
    pub tag: String,
    pub blocker: Option<usize>,
    pub created_at: String,
}

/// The word of a given rank in frequency.
pub fn word(rank: usize) -> String {
    const SYLLABLES: [&str; 16] = [
        "ba", "ko", "ri", "ten", "mu", "sal", "de", "vin", "lo", "par", "ne", "gus", "fi", "tor",
        "za", "mel",
    ];
    format!("{:x}", rank + 16)
        .chars()
        .map(|digit| SYLLABLES[digit.to_digit(16).unwrap() as usize])
        .collect()
}

/// Words as often as in real text, by Zipf's law.
fn prose(random: &mut fastrand::Rng, words: usize) -> String {
    (0..words)
        .map(|_| word(VOCABULARY.powf(random.f64()) as usize))
        .collect::<Vec<_>>()
        .join(" ")
}

/// The newest are open, and a fifth of all wait for an earlier one.
pub fn tickets(count: usize) -> Vec<Ticket> {
    let mut random = fastrand::Rng::with_seed(1);
    let ticket = |number: usize| Ticket {
        number,
        title: prose(&mut random, 6),
        goal: prose(&mut random, 75),
        criterion: prose(&mut random, 8),
        status: if number + OPEN <= count {
            "done"
        } else if number + OPEN <= count + IN_PROGRESS {
            "in-progress"
        } else {
            "todo"
        },
        priority: ["high", "medium", "low"][random.usize(..3)],
        tag: format!("area{}", random.usize(..30)),
        blocker: number
            .is_multiple_of(5)
            .then(|| number - random.usize(1..number.min(200))),
        created_at: jiff::Timestamp::from_second(1_700_000_000 + 600 * number as i64)
            .unwrap()
            .to_string(),
    };
    (1..=count).map(ticket).collect()
}

impl Ticket {
    pub fn mark(&self) -> char {
        if self.status == "done" { 'x' } else { ' ' }
    }

    /// As runnrr 0.1.0 writes it, which is also our format.
    pub fn markdown(&self) -> String {
        let Self {
            number,
            title,
            goal,
            criterion,
            status,
            priority,
            tag,
            created_at,
            ..
        } = self;
        let blockers = self
            .blocker
            .map(|blocker| format!("TICKET-{blocker:03}"))
            .unwrap_or_default();
        format!(
            "---\nblocked_by: [{blockers}]\ncreated_at: '{created_at}'\ndependencies: []\nepic: null\nestimated_effort: 2\n\
            id: TICKET-{number:03}\nlinked_adrs: []\nowner: null\npriority: {priority}\nsource_id: TICKET-{number:03}\nstatus: {status}\ntags:\n- {tag}\n\
            title: {title}\ntype: feature\nupdated_at: '{created_at}'\n---\n\n## Goal\n\n{goal}\n\n## Tasks\n\n\
            ## Acceptance Criteria\n\n- [{}] {criterion}\n\n## Notes\n\n## Log\n\n",
            self.mark()
        )
    }
}

pub fn write_runnrr_folder(place: &Place, folder: &str, tickets: &[Ticket]) {
    for ticket in tickets {
        place.write(
            &format!(
                "{folder}/tickets/{}/TICKET-{:03}.md",
                ticket.status, ticket.number
            ),
            &ticket.markdown(),
        );
    }
}

fn commit(stream: &mut String, branch: &str, at: usize, message: &str, path: &str, text: &str) {
    let from = if at == 0 && branch != "main" {
        format!("from refs/heads/{branch}^0\n")
    } else {
        String::new()
    };
    let who = format!(
        "committer Bench <bench@example.invalid> {} +0000",
        1_770_000_000 + at
    );
    let message_size = message.len();
    let size = text.len();
    write!(stream, "commit refs/heads/{branch}\n{who}\ndata {message_size}\n{message}\n{from}M 644 inline {path}\ndata {size}\n{text}\n").unwrap();
}

/// Commits of code, one in five naming a ticket.
pub fn add_code(place: &Place, commits: usize, tickets: usize) {
    let mut stream = String::new();
    for at in 0..commits {
        let trailer = if at.is_multiple_of(5) {
            format!("\nTicket: TICKET-{:03}\n", 1 + at * 7 % tickets)
        } else {
            String::new()
        };
        commit(
            &mut stream,
            "main",
            at,
            &format!("Change {at}\n{trailer}"),
            &format!("src/{}/{}.txt", at % 10, at % 97),
            &at.to_string(),
        );
    }
    place.feed("git", "fast-import --quiet", &stream);
    place.run("git", "reset -q --hard");
}

/// Log entries on finished tickets, a commit each, as `log` would make them.
pub fn add_history(place: &Place, commits: usize, tickets: &[Ticket]) {
    let mut stream = String::new();
    let mut texts = Vec::from_iter(tickets[..tickets.len() - OPEN].iter().map(Ticket::markdown));
    for at in 0..commits {
        let number = 1 + at % texts.len();
        let shard = if number < 1000 {
            String::new()
        } else {
            format!("{}xx/", number / 100)
        };
        writeln!(
            texts[number - 1],
            "[2026-02-02T00:00:00.{at:06}Z] (bench) Note {at}"
        )
        .unwrap();
        let message = format!(
            "TICKET-{number:03}: log: Note {at}\n\nRunnrr-Op: log\nRunnrr-Id: TICKET-{number:03}\nRunnrr-Agent: bench\n"
        );
        commit(
            &mut stream,
            "runnrr",
            at,
            &message,
            &format!("tickets/done/{shard}TICKET-{number:03}.md"),
            &texts[number - 1],
        );
    }
    place.feed("git", "fast-import --quiet", &stream);
}

/// Conventions, and twenty accepted ADRs that each govern a folder.
pub fn add_decisions(place: &Place, tickets: &[Ticket]) {
    let sections: String = tickets[..10]
        .iter()
        .map(|ticket| format!("## {}\n\n{}\n\n", ticket.title, ticket.goal))
        .collect();
    place.write(".runnrr/context/conventions.md", &sections);
    for Ticket {
        number,
        title,
        goal,
        criterion,
        tag,
        ..
    } in &tickets[..20]
    {
        place.run(
            OURS,
            &format!(
                "adr create '{title}' --context '{goal}' --decision '{criterion}' --tag {tag} --path src/{number}"
            ),
        );
        place.run(OURS, &format!("adr accept {number}"));
    }
}
