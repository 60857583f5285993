//! Times whole processes side by side in one run: ours, git's floor, and any peers on PATH.
//!
//! `cargo bench --bench speed`. Add `-- --large` for 100,000 tickets too, or `-- --no-peers`.

mod peers;
mod project;
#[path = "../shell.rs"]
mod shell;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use project::{OPEN, Ticket};
use shell::{OURS, Place};

const ROUNDS: usize = 41;
const PEER_ROUNDS: usize = 3;
/// A peer that takes this many milliseconds is timed once.
const SLOW: f64 = 2000.0;
const CODE_COMMITS: usize = 50_000;
const READ_FLOOR: &str = "rev-parse HEAD";
const WRITE_FLOOR: &str = "commit -q --allow-empty -m Change";

/// A name, our arguments, the floor, and how many floors it may take.
const ROWS: [(&str, &str, &str, f64); 14] = [
    ("describe", "describe {n}", READ_FLOOR, 2.8),
    ("next", "next", READ_FLOOR, 5.5),
    ("search", "search {word}", READ_FLOOR, 5.5),
    ("list", "list --status in-progress", READ_FLOOR, 5.0),
    ("context", "context {n}", READ_FLOOR, 8.0),
    ("exec", "exec", READ_FLOOR, 9.0),
    ("create", "create New --status backlog", WRITE_FLOOR, 1.6),
    ("start", "start {n}", WRITE_FLOOR, 1.6),
    ("log", "log {n} Note", WRITE_FLOOR, 1.6),
    ("next after a write", "next", READ_FLOOR, 10.0),
    ("hooked commit", "", WRITE_FLOOR, 6.0),
    ("describe after a commit", "describe {n}", READ_FLOOR, 4.0),
    ("check", "check {n} 1", WRITE_FLOOR, 1.6),
    ("done", "done {n}", WRITE_FLOOR, 1.6),
];

struct Workspace {
    place: Place,
    /// Tickets that wait for nothing.
    ready: Vec<usize>,
    times: BTreeMap<&'static str, Vec<f64>>,
}

fn milliseconds(place: &Place, program: &str, arguments: &str) -> f64 {
    let mut command = place.command(program, arguments);
    let started = Instant::now();
    let status = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()
        .unwrap();
    assert!(status.success(), "{program} {arguments} failed");
    started.elapsed().as_secs_f64() * 1000.0
}

fn median(times: &[f64]) -> f64 {
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

/// The word is in about one ticket in forty.
fn filled(template: &str, ticket: usize) -> String {
    template
        .replace("{n}", &ticket.to_string())
        .replace("{word}", &project::word(350))
}

fn build(home: &Path, tickets: &[Ticket]) -> Workspace {
    let count = tickets.len();
    let place = Place::repository(home, &format!("ours-{}", tickets.len()));
    println!("\n{count} tickets, {count} commits on the branch, {CODE_COMMITS} commits of code:");
    let timed = |name: &str, arguments: &str| {
        println!(
            "- {name}: {:.2} s",
            milliseconds(&place, OURS, arguments) / 1000.0
        )
    };
    project::add_code(&place, CODE_COMMITS, count);
    project::write_runnrr_folder(&place, "../source", tickets);
    place.run(OURS, "init");
    timed("import", "import runnrr ../source");
    std::fs::remove_dir_all(home.join("source")).unwrap();
    project::add_history(&place, count, tickets);
    // The deltas are made afresh, as they would be for commits that arrived one by one.
    place.run("git", "repack -adfq");
    place.run("git", "pack-refs --all");
    place.run(OURS, "status");
    project::add_decisions(&place, tickets);
    timed("index rebuild", "index rebuild");
    println!(
        "- verify: {:.0} commits a second",
        count as f64 * 1000.0 / milliseconds(&place, OURS, "verify")
    );
    timed("verify --resume", "verify --resume");
    timed(
        "the first `history`, which indexes both histories",
        "history 500",
    );
    timed("the next `history`", "history 501");
    let ready = tickets[count - OPEN / 2..]
        .iter()
        .filter(|ticket| ticket.blocker.is_none())
        .map(|ticket| ticket.number)
        .collect();
    Workspace {
        place,
        ready,
        times: BTreeMap::new(),
    }
}

impl Workspace {
    /// Each floor is timed beside its row, so that a slow moment falls on both.
    fn round(&mut self, floor_place: &Place, git: &str) {
        let ticket = self.ready.pop().unwrap();
        // A read of each kind first, so that only the row that says so pays for the last round's writes.
        self.place.run(OURS, &filled("context {n}", ticket));
        for (name, arguments, floor, _) in ROWS {
            let (program, arguments) = if arguments.is_empty() {
                (git, WRITE_FLOOR.to_owned())
            } else {
                (OURS, filled(arguments, ticket))
            };
            self.times.entry(name).or_default().push(milliseconds(
                &self.place,
                program,
                &arguments,
            ));
            self.times
                .entry(floor)
                .or_default()
                .push(milliseconds(floor_place, git, floor));
        }
    }

    /// By GNU time, if it is installed.
    fn peak_memory(&mut self) -> Option<f64> {
        let ticket = self.ready.pop().unwrap();
        let peak = |arguments: &str| {
            let output = self
                .place
                .command(
                    "/usr/bin/time",
                    &format!("-f %M {OURS} {}", filled(arguments, ticket)),
                )
                .output()
                .ok()?;
            String::from_utf8_lossy(&output.stderr)
                .lines()
                .last()?
                .parse::<f64>()
                .ok()
        };
        let peaks: Option<Vec<_>> = ROWS
            .iter()
            .filter(|row| !row.1.is_empty())
            .map(|row| peak(row.1))
            .collect();
        Some(peaks?.into_iter().fold(0.0, f64::max) / 1024.0)
    }

    /// What a step takes with a worker that only prints, over 50 tasks of a file and then of a ticket.
    fn engine_costs(&self) -> [f64; 2] {
        const TASKS: usize = 50;
        let tasks = Vec::from_iter((0..TASKS).map(|number| format!("Task{number}")));
        std::fs::write(
            self.place.dir.join("todo.md"),
            format!("- [ ] {}\n", tasks.join("\n- [ ] ")),
        )
        .unwrap();
        let created = self.place.run(
            OURS,
            &format!("create Steps --task {}", tasks.join(" --task ")),
        );
        ["todo.md", created.split([' ', ':']).nth(1).unwrap()].map(|target| {
            let arguments = format!("run {target} --all --worker \"sh -c 'echo OK'\"");
            milliseconds(&self.place, OURS, &arguments) / (2 * TASKS) as f64
        })
    }

    /// Over 300 log entries, after `git gc`.
    fn bytes_per_write(&self) -> f64 {
        let packed = || {
            self.place.run("git", "gc -q");
            let packs = std::fs::read_dir(self.place.dir.join(".git/objects/pack"))
                .unwrap()
                .flatten();
            packs
                .filter(|entry| entry.path().extension().is_some_and(|kind| kind == "pack"))
                .map(|entry| entry.metadata().unwrap().len())
                .sum::<u64>()
        };
        let before = packed();
        for ticket in self.ready.iter().step_by(3).take(300) {
            self.place.run(
                OURS,
                &format!("log {ticket} 'The token bucket is in, and its tests pass.'"),
            );
        }
        (packed() as f64 - before as f64) / 300.0
    }
}

/// For each of our rows, every peer's median.
fn time_peers(
    home: &Path,
    tickets: &[Ticket],
    ready: &[usize],
) -> BTreeMap<&'static str, Vec<(f64, &'static str)>> {
    let mut medians: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for peer in peers::installed(home, tickets) {
        for (row, arguments) in peer.commands {
            let time = |ticket: &usize| {
                milliseconds(&peer.place, &peer.program, &filled(arguments, *ticket))
            };
            let mut times = vec![time(&ready[0])];
            let rounds = if times[0] < SLOW { PEER_ROUNDS } else { 1 };
            times.extend(ready[1..rounds].iter().map(time));
            medians
                .entry(*row)
                .or_default()
                .push((median(&times), peer.name));
        }
    }
    medians
}

fn main() {
    let has_flag = |flag: &str| std::env::args().any(|argument| argument == flag);
    let home = tempfile::tempdir().unwrap();
    let tickets = project::tickets(10_000);
    let floor_place = Place::repository(home.path(), "floor");
    floor_place.run("git", WRITE_FLOOR);
    // Searching PATH would make the floor look slower than it is.
    let git = floor_place
        .run("sh", "-c 'command -v git'")
        .trim()
        .to_owned();
    let mut sizes = vec![build(home.path(), &tickets)];
    if has_flag("--large") {
        sizes.push(build(home.path(), &project::tickets(100_000)));
    }
    floor_place.run("sync", "");
    for _ in 0..ROUNDS {
        for workspace in &mut sizes {
            workspace.round(&floor_place, &git);
        }
    }
    let peers = if has_flag("--no-peers") {
        BTreeMap::new()
    } else {
        time_peers(home.path(), &tickets, &sizes[0].ready)
    };
    let time = |size: usize, row: &str| {
        sizes
            .get(size)
            .map(|workspace| median(&workspace.times[row]))
    };
    println!(
        "\nFloors: {:.2} ms to read, {:.2} ms to commit.\n",
        time(0, READ_FLOOR).unwrap(),
        time(0, WRITE_FLOOR).unwrap()
    );
    println!(
        "| Command | ms | x floor | Target | x at 100,000 | Fastest peer, ms | Times faster |\n|---|---|---|---|---|---|---|"
    );
    for (row, _, floor, target) in ROWS {
        let ours = time(0, row).unwrap();
        let floor = time(0, floor).unwrap();
        let growth = time(1, row)
            .map(|large| format!("{:.2}", large / ours))
            .unwrap_or_default();
        let fastest = peers
            .get(row)
            .into_iter()
            .flatten()
            .min_by(|one, other| one.0.total_cmp(&other.0));
        let peer = fastest.map_or(" | ".to_owned(), |(time, name)| {
            format!("{time:.0} ({name}) | {:.0}", time / ours)
        });
        println!(
            "| {row} | {ours:.1} | {:.1} | {target}{} | {growth} | {peer} |",
            ours / floor,
            if ours / floor > target {
                ", missed"
            } else {
                ""
            }
        );
    }
    println!();
    for (row, medians) in &peers {
        println!(
            "- {row}: {}",
            medians
                .iter()
                .map(|(time, name)| format!("{name} {time:.0} ms"))
                .collect::<Vec<_>>()
                .join(", ")
        );
    }
    let peaks: Vec<_> = sizes
        .iter_mut()
        .map(|workspace| {
            workspace
                .peak_memory()
                .map_or("not measured".to_owned(), |peak| format!("{peak:.0} MiB"))
        })
        .collect();
    println!(
        "- Peak memory of any row: {}",
        peaks.join(", and at 100,000: ")
    );
    let [file, ticket] = sizes[0].engine_costs();
    println!(
        "- A step of a run, with its worker's process: {file:.1} ms in a file, {ticket:.1} ms in a ticket."
    );
    for script in ["page.mjs", "supervising.mjs"] {
        let path = format!("'{}/benches/speed/{script}'", env!("CARGO_MANIFEST_DIR"));
        let status = sizes[0].place.command("node", &path).status();
        if !status.is_ok_and(|status| status.success()) {
            println!(
                "- {script} did not measure the page. It needs Node.js, chromium and `npm ci`."
            );
        }
    }
    println!(
        "- A log entry adds {:.0} bytes to the pack.",
        sizes[0].bytes_per_write()
    );
    if has_flag("--keep") {
        println!("Kept {}", home.keep().display());
    }
}
