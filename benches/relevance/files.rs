//! Replaying a project's history, and predicting each ticket's files just before its first commit.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::project::{Project, ask};
use crate::shell::Place;

/// Where the sources keep their tickets, which is no code.
const TRACKERS: [&str; 3] = ["backlog", ".backlog", ".beads"];
/// A commit that names more is about the tracker.
const MOST_TICKETS: usize = 3;
const LISTED: usize = 5;

/// A commit that names tickets and changes code.
struct Commit {
    tree: String,
    parent: String,
    tickets: BTreeSet<String>,
    files: BTreeSet<String>,
}

/// Oldest first.
fn commits(project: &Project, git: &str) -> Vec<Commit> {
    let log = "log --reverse --no-merges --no-renames --name-only --format=%x01%T%x02%P%x02%B%x02";
    let commit = |entry: &str| {
        let [tree, parent, message, files] = Vec::from_iter(entry.split('\x02'))[..] else {
            return None;
        };
        let is_code = |file: &&str| !TRACKERS.contains(&file.split('/').next().unwrap());
        let files = files
            .lines()
            .filter(|line| !line.is_empty())
            .filter(is_code);
        let named = project.named_in(message).into_iter();
        let commit = Commit {
            tree: tree.to_owned(),
            parent: parent.to_owned(),
            tickets: named
                .filter(|id| id.starts_with("TICKET"))
                .cloned()
                .collect(),
            files: files.map(str::to_owned).collect(),
        };
        let is_of_tickets = (1..=MOST_TICKETS).contains(&commit.tickets.len());
        (is_of_tickets && !parent.is_empty() && !commit.files.is_empty()).then_some(commit)
    };
    let log = project.place.run("git", &format!("{git} {log}"));
    log.split('\x01').filter_map(commit).collect()
}

/// Writes them as one line of history with our trailers. Returns the commit before each.
fn rewrite(place: &Place, commits: &[Commit]) -> Vec<String> {
    let parents = String::from_iter(commits.iter().map(|it| format!("{}^{{tree}}\n", it.parent)));
    let parents = place.feed("git", "cat-file --batch-check=%(objectname)", &parents);

    let mut stream = String::new();
    let mut add = |tree: &str, message: &str| {
        let length = message.len();
        let head = "commit refs/replay\ncommitter Bench <bench@example.invalid> 1 +0000";
        writeln!(
            stream,
            "{head}\ndata {length}\n{message}\nM 040000 {tree} \"\""
        )
        .unwrap();
        stream.extend(TRACKERS.map(|folder| format!("D {folder}\n")));
    };
    for (commit, before) in commits.iter().zip(parents.lines()) {
        let trailers = String::from_iter(commit.tickets.iter().map(|id| format!("Ticket: {id}\n")));
        add(before, "Other work\n");
        add(&commit.tree, &format!("Work\n\n{trailers}"));
    }
    place.feed("git", "fast-import --quiet", &stream);

    let line = place.run("git", "rev-list --reverse refs/replay");
    line.lines().step_by(2).map(str::to_owned).collect()
}

/// Without the sections that are written during the work, which often list its files.
fn as_filed(text: &str) -> String {
    let mut sections = text.split("\n## ");
    let front = sections.next().unwrap();
    let filed = sections.filter(|it| it.starts_with("Goal\n") || it.starts_with("Acceptance"));
    Vec::from_iter([front].into_iter().chain(filed)).join("\n## ")
}

#[derive(Default)]
struct Tally {
    tickets: usize,
    with_one_right: usize,
    named: usize,
    right: usize,
    recall: f64,
}

impl Tally {
    fn add(&mut self, named: &[&str], changed: &BTreeSet<&str>) {
        let right = named.iter().filter(|file| changed.contains(*file)).count();
        self.tickets += 1;
        self.with_one_right += usize::from(right > 0);
        self.named += named.len();
        self.right += right;
        self.recall += right as f64 / changed.len() as f64;
    }

    fn cells(&self) -> String {
        let tickets = self.tickets as f64;
        format!(
            "{:.1} | {:.0}% | {:.0}% | {:.0}%",
            self.named as f64 / tickets,
            100.0 * self.right as f64 / self.named.max(1) as f64,
            100.0 * self.recall / tickets,
            100.0 * self.with_one_right as f64 / tickets
        )
    }
}

fn replay(project: &Project) -> [Tally; 2] {
    let git = format!("-C '{}'", project.folder.join("code").display());
    let commits = commits(project, &git);
    let place = project.copy("replay", |text| as_filed(&project.blinded(text)));
    let objects = place.run(
        "git",
        &format!("{git} rev-parse --path-format=absolute --git-path objects"),
    );
    place.write(".git/objects/info/alternates", &objects);

    let [mut ours, mut busiest] = [Tally::default(), Tally::default()];
    let mut seen = BTreeSet::new();
    let mut changes = BTreeMap::<&str, usize>::new();
    for (commit, before) in commits.iter().zip(rewrite(&place, &commits)) {
        for ticket in commit.tickets.iter().filter(|ticket| seen.insert(*ticket)) {
            place.run("git", &format!("reset -q {before}"));
            // A clone may lack its largest files, and the others are written all the same.
            place
                .command("git", "checkout-index -afuq")
                .output()
                .unwrap();
            let existing = place.run("git", "ls-files");
            let existing = BTreeSet::from_iter(existing.lines());
            let own = commits.iter().filter(|it| it.tickets.contains(ticket));
            let changed = own.flat_map(|it| &it.files).map(String::as_str);
            let changed = BTreeSet::from_iter(changed.filter(|file| existing.contains(file)));
            if changed.is_empty() {
                continue;
            }

            let answer = ask(&place, &format!("find-related {ticket} --explain -n 1"));
            let likely = answer["likely_files"].as_array().unwrap().iter();
            ours.add(
                &Vec::from_iter(likely.map(|it| it["path"].as_str().unwrap())),
                &changed,
            );

            let mut most_changed =
                Vec::from_iter(changes.keys().copied().filter(|it| existing.contains(it)));
            most_changed.sort_by_key(|file| std::cmp::Reverse(changes[file]));
            most_changed.truncate(LISTED);
            busiest.add(&most_changed, &changed);
        }
        for file in &commit.files {
            *changes.entry(file).or_default() += 1;
        }
    }
    [ours, busiest]
}

pub fn report(projects: &[Project]) {
    println!(
        "| Project | Tickets | By | Files named | Of them changed | Of the changed, named | At least one right |"
    );
    println!("|---|---|---|---|---|---|---|");
    for project in projects.iter().filter(|it| it.folder.join("code").exists()) {
        let [ours, busiest] = replay(project);
        println!(
            "| {} | {} | us | {} |",
            project.name,
            ours.tickets,
            ours.cells()
        );
        println!("| | | most changed so far | {} |", busiest.cells());
    }
}
