//! What `land` costs apart from its checks, beside a plain `git merge` of the same branches.
//!
//! `cargo bench --bench landing`

mod shell;
mod timing;

use std::fmt::Write;

use shell::{OURS, Place};
use timing::{median, milliseconds};

const FILES: usize = 20_000;
const BATCH: usize = 16;
const ROUNDS: usize = 5;
const TARGET: f64 = 3.0;

struct Repositories {
    ours: Place,
    /// The worktree in which the tickets are done.
    work: Place,
    /// A clone with no hooks, in which git merges the same branches.
    plain: Place,
    tickets: usize,
}

impl Repositories {
    fn new(home: &std::path::Path) -> Self {
        let ours = Place::repository(home, "ours");
        let mut stream = "commit refs/heads/main\ncommitter Bench <bench@example.invalid> 0 +0000\ndata 5\nStart\n".to_owned();
        for file in 0..FILES {
            let text = format!("File {file}\n");
            let path = format!("src/{}/{}/{file}.txt", file % 20, file % 500);
            write!(
                stream,
                "M 100644 inline {path}\ndata {}\n{text}",
                text.len()
            )
            .unwrap();
        }
        ours.feed("git", "fast-import --quiet", &stream);
        ours.run("git", "reset -q --hard");
        ours.run("git", "worktree add -q --detach ../work");
        ours.run("git", "clone -q . ../plain");
        ours.run(OURS, "init");
        ours.run(OURS, "protect --check true");

        let beside = |name: &str| {
            let mut place = ours.clone();
            place.dir = home.join(name);
            place
        };
        Self {
            work: beside("work"),
            plain: beside("plain"),
            ours,
            tickets: 0,
        }
    }

    /// Submits a ticket that adds a file, and gives its branch.
    fn submit(&mut self) -> String {
        self.tickets += 1;
        let number = self.tickets;
        let branch = format!("ticket/TICKET-{number:03}");
        let file = format!("src/{}/new-{number}.txt", number % 20);
        let work = &self.work;
        work.run(
            OURS,
            &format!("create Add --criterion 'cli: `test -e {file}`'"),
        );
        work.run("git", &format!("switch -qc {branch} main"));
        work.write(&file, "New\n");
        work.run("git", "add --all");
        work.run("git", "commit -qm Add");
        work.run(OURS, &format!("done {number} --trust"));
        work.run("git", "switch -q --detach");
        branch
    }

    /// The milliseconds for each ticket: ours, and git's.
    fn round(&mut self, count: usize) -> (f64, f64) {
        let branches = Vec::from_iter((0..count).map(|_| self.submit()));
        self.plain.run("git", "fetch -q");
        self.plain.run("sync", "");

        let merge = |branch: &String| {
            self.plain.run(
                "git",
                &format!("merge -q --no-ff --no-edit origin/{branch}"),
            )
        };
        let theirs = milliseconds(|| branches.iter().map(merge).collect());
        let ours = milliseconds(|| self.ours.run(OURS, "land --all"));

        let tree = |place: &Place| place.run("git", "rev-parse main^{tree}");
        assert_eq!(tree(&self.ours), tree(&self.plain));
        // So that both go on from the same commit.
        self.plain.run("git", "pull -q --rebase=false --no-edit");
        (ours / count as f64, theirs / count as f64)
    }
}

fn main() {
    let home = tempfile::tempdir().unwrap();
    let mut repositories = Repositories::new(home.path());
    // The first makes the scratch worktree.
    repositories.round(1);

    println!(
        "| Tickets in one `land` | ms a ticket | `git merge`, ms | Ratio | Target |\n|---|---|---|---|---|"
    );
    for count in [BATCH, 4, 1] {
        let (ours, theirs) = (0..ROUNDS).map(|_| repositories.round(count)).unzip();
        let (ours, theirs) = (median(ours), median(theirs));
        let ratio = ours / theirs;
        let verdict = if ratio > TARGET { ", missed" } else { "" };
        println!("| {count} | {ours:.0} | {theirs:.0} | {ratio:.1} | {TARGET}{verdict} |");
    }
}
