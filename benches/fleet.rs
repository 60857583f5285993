//! Many clones on one remote whose push takes 0.3 s: twelve real ones, and larger fleets simulated
//! with the same pacing. Then what one worktree's hashing costs the others.
//!
//! `cargo bench --bench fleet`

#[path = "../src/workspace/sharing/pace.rs"]
mod pace;
mod shell;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use pace::Race;
use shell::{OURS, Place};

const PUSH: Duration = Duration::from_millis(300);
const CLONES: usize = 12;
const LENGTH: Duration = Duration::from_secs(90);
const PATIENCE: Duration = Duration::from_secs(300);

/// The tickets that a clone finishes in time, and how long each of its syncs took.
fn work(clone: &Place, end: Instant) -> (usize, Vec<Duration>) {
    let mut finished = 0;
    let mut syncs = Vec::new();
    let mut timed = |arguments: &str| {
        let began = Instant::now();
        let output = clone.run(OURS, arguments);
        syncs.push(began.elapsed());
        output
    };
    while Instant::now() < end {
        let claimed = timed("next --claim --sync");
        let id = claimed.split(' ').next().unwrap();
        clone.run(OURS, &format!("log {id} work"));
        timed(&format!("done {id} --sync"));
        finished += usize::from(Instant::now() < end);
    }
    (finished, syncs)
}

fn real_fleet(home: &std::path::Path) {
    let first = Place::repository(home, "first");
    let plan: String = (0..400)
        .map(|number| format!("## Ticket {number}\n"))
        .collect();
    first.write("../plan.md", &format!("# Epic\n{plan}"));
    first.run("git", "init -q --bare ../server.git");
    first.run("git", "remote add origin ../server.git");
    for arguments in ["init", "import plan ../plan.md", "sync"] {
        first.run(OURS, arguments);
    }
    let clones = Vec::from_iter((0..CLONES).map(|number| {
        let clone = Place::repository(home, &format!("clone-{number}"));
        clone.run("git", "remote add origin ../server.git");
        clone.run(OURS, "init");
        clone
    }));
    let hook = format!("#!/bin/sh\ncat >/dev/null; sleep {}\n", PUSH.as_secs_f64());
    first.write("../server.git/hooks/pre-receive", &hook);
    first.run("chmod", "+x ../server.git/hooks/pre-receive");

    let end = Instant::now() + LENGTH;
    let (mut finished, syncs): (Vec<_>, Vec<_>) = std::thread::scope(|scope| {
        let threads = Vec::from_iter(
            clones
                .iter()
                .map(|clone| scope.spawn(move || work(clone, end))),
        );
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .unzip()
    });
    finished.sort();
    let syncs = syncs.concat();
    let merges = first.run("git", "-C ../server.git rev-list --count --merges runnrr");
    println!(
        "{CLONES} clones finished {} tickets: {finished:?}. {} syncs, the slowest in {:.1} s, gave the server {} merges.\n",
        finished.iter().sum::<usize>(),
        syncs.len(),
        syncs.iter().max().unwrap().as_secs_f64(),
        merges.trim()
    );
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Fetch,
    /// Each with the server's tip that it builds on.
    Push(usize),
    Verdict(usize),
}

/// An hour in which each clone syncs again after about `think`. Its server has no other limit
/// than one winner at a time.
fn simulate(clones: usize, think: Duration) {
    const HOUR: Duration = Duration::from_secs(3600);
    let mut random = fastrand::Rng::with_seed(1);
    let mut began = Vec::from_iter((0..clones).map(|_| think.mul_f64(random.f64())));
    let mut steps =
        BinaryHeap::from_iter((0..clones).map(|clone| Reverse((began[clone], clone, Step::Fetch))));
    let mut losses = vec![0; clones];
    let mut wins = vec![0_usize; clones];
    let mut waits = Vec::new();
    let mut tip = 0;
    let mut pushes = 0;
    let mut given_up = 0;

    while let Some(Reverse((now, clone, step))) = steps.pop().filter(|next| next.0.0 < HOUR) {
        let race = Race {
            waited: now.saturating_sub(began[clone]),
            push: PUSH,
            losses: losses[clone],
            has_company: true,
        };
        pushes += usize::from(matches!(step, Step::Push(_)));
        let (delay, next) = match step {
            Step::Fetch => (Duration::from_millis(random.u64(50..150)), Step::Push(tip)),
            Step::Push(base) if base == tip => (PUSH, Step::Verdict(base)),
            Step::Verdict(base) if base == tip => {
                tip += 1;
                wins[clone] += 1;
                losses[clone] = 0;
                waits.push(race.waited);
                let pause = think.mul_f64(0.5 + random.f64());
                began[clone] = now + pause;
                (pause.max(race.rest_after_win(random.f64())), Step::Fetch)
            }
            _ if race.waited > PATIENCE => {
                given_up += 1;
                losses[clone] = 0;
                began[clone] = now + think;
                (think, Step::Fetch)
            }
            _ => {
                losses[clone] += 1;
                (race.pause_after_loss(random.f64()), Step::Fetch)
            }
        };
        steps.push(Reverse((now + delay, clone, next)));
    }

    waits.sort();
    println!(
        "| {clones} | {} s | {:.2} | {:.1} | {:.1} s | {:.1} s | {:.0}% | {:.2} |",
        think.as_secs(),
        tip as f64 / HOUR.as_secs_f64(),
        pushes as f64 / tip as f64,
        waits[waits.len() / 2].as_secs_f64(),
        waits[waits.len() * 99 / 100].as_secs_f64(),
        100.0 * given_up as f64 / (given_up + tip) as f64,
        *wins.iter().min().unwrap() as f64 / *wins.iter().max().unwrap() as f64,
    );
}

fn beside_hashing(home: &std::path::Path) {
    let here = Place::repository(home, "here");
    here.run("git", "commit -q --allow-empty -m Begin");
    for arguments in [
        "init",
        "create Slow --criterion 'cli: `true`'",
        "create Quick",
    ] {
        here.run(OURS, arguments);
    }
    here.run("git", "worktree add -q --detach ../there");
    let there = Place::repository(home, "there");
    // `exec` hashes the code only for the holder of a proven ticket.
    there.run(OURS, "start 1");
    there.run(OURS, "check 1 1 --trust");
    there.run("sh", "-c 'head -c 200000000 /dev/urandom >large'");

    let medians = || {
        ["describe 2", "log 2 Note"].map(|arguments| {
            let mut times = Vec::from_iter((0..101).map(|_| {
                let began = Instant::now();
                here.run(OURS, arguments);
                began.elapsed().as_secs_f64() * 1000.0
            }));
            times.sort_by(f64::total_cmp);
            (times[50], times[100])
        })
    };
    let usual = medians();
    let is_over = AtomicBool::new(false);
    let (beside, hashing) = std::thread::scope(|scope| {
        let hasher = scope.spawn(|| {
            loop {
                let began = Instant::now();
                there.run(OURS, "exec 1");
                if is_over.load(Ordering::Relaxed) {
                    return began.elapsed().as_secs_f64() * 1000.0;
                }
            }
        });
        std::thread::sleep(Duration::from_millis(200));
        let beside = medians();
        is_over.store(true, Ordering::Relaxed);
        (beside, hasher.join().unwrap())
    });
    assert!(hashing > 20.0 * usual[0].0, "`exec` hashed nothing.");
    println!("- `exec` takes {hashing:.0} ms to hash 200 MB.");
    for (name, (usual, beside)) in ["describe", "log"].iter().zip(usual.iter().zip(beside)) {
        println!(
            "- `{name}` takes {:.1} ms, and {:.1} ms (at worst {:.1}) while another worktree hashes 200 MB.",
            usual.0, beside.0, beside.1
        );
    }
}

fn main() {
    let home = tempfile::tempdir().unwrap();
    real_fleet(home.path());

    println!(
        "| Clones | Between syncs | Syncs a second | Pushes a sync | Median wait | 99th percentile | Gave up | Fewest wins to most |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for (clones, think) in [(12, 0), (100, 0), (100, 60), (1000, 60), (1000, 600)] {
        simulate(clones, Duration::from_secs(think));
    }
    println!();
    beside_hashing(home.path());
}
