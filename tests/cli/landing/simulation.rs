//! Clones that submit, review and land in random order, some at once, on one server.
//!
//! `RUNNRR_SEEDS=0..500` picks the seeds. The invariants are judged from git and from what the
//! test itself did.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use super::*;

const STEPS: usize = 12;

/// One change that was submitted. Its ticket's file holds its mark, which no other change has.
struct Change {
    name: String,
    commit: String,
    clone: usize,
    needs_approval: bool,
}

struct World {
    rng: fastrand::Rng,
    clones: [Repo; 2],
    /// The worktree of each ticket, and the clone that has it.
    worktrees: Vec<(Repo, usize)>,
    /// By mark.
    changes: BTreeMap<String, Change>,
    /// The commits that a review showed and approved.
    approved: BTreeSet<String>,
    transcript: Vec<String>,
}

impl World {
    fn run(&mut self, repo: &Repo, command: &str) -> Value {
        let answer = repo.json(command);
        self.transcript.push(format!(
            "{}: {command}: {}",
            repo.dir.display(),
            answer["message"]
        ));
        assert!(
            !["GIT", "IO", "RULE_BROKEN"].contains(&answer["cause"].as_str().unwrap_or_default()),
            "{answer:#}"
        );
        answer
    }

    fn sync_option(&mut self) -> &'static str {
        if self.rng.u8(..4) == 0 {
            "--no-sync"
        } else {
            ""
        }
    }

    fn add_ticket(&mut self, clone: usize) {
        let repo = self.clones[clone].clone();
        let name = format!("f{}", self.worktrees.len() + 1);
        let scripts = [
            "",
            "",
            "touch left",
            "touch right",
            &format!("echo {name} >shared"),
            &format!("touch guarded-{name}"),
        ];
        let script = scripts[self.rng.usize(..scripts.len())];
        // Otherwise two clones could give one number to two tickets, which is another test's subject.
        repo.run("sync").ok();
        self.worktrees.push((work(&repo, &name, script).1, clone));
        self.change_and_submit(self.worktrees.len());
    }

    fn change_and_submit(&mut self, number: usize) {
        let (worktree, clone) = self.worktrees[number - 1].clone();
        if !worktree.dir.exists()
            || ticket(&self.clones[clone], &number.to_string())["status"] == "done"
        {
            return;
        }
        let name = format!("f{number}");
        let mark = format!("change-{}", self.changes.len());
        worktree
            .sh(&format!(
                "echo {mark} >{name} && git commit -qam {mark} -m 'Ticket: TICKET-{number:03}'"
            ))
            .ok();
        let commit = worktree.git("rev-parse HEAD");
        let needs_approval = worktree.dir.join(format!("guarded-{name}")).exists();
        self.changes.insert(
            mark,
            Change {
                name,
                commit,
                clone,
                needs_approval,
            },
        );
        self.run(&worktree, &format!("done {number}"));
    }

    fn approve(&mut self, repo: &Repo, number: usize) {
        let screen = self.run(repo, &format!("review {number}"));
        let Some(commit) = screen["ticket"]["submission"]["commit"].as_str() else {
            return;
        };
        let command = format!(
            "review {number} --approve --seen {} {}",
            screen["version"],
            self.sync_option()
        );
        if self.run(repo, &command)["status"] == "ok" {
            self.approved.insert(commit.to_owned());
        }
    }

    fn step(&mut self) {
        let clone = self.rng.usize(..self.clones.len());
        let repo = self.clones[clone].clone();
        let number = self.rng.usize(1..=self.worktrees.len());
        match self.rng.u8(..14) {
            0..4 => self.add_ticket(clone),
            4..6 => self.change_and_submit(number),
            6..9 => self.approve(&repo, number),
            9 => {
                let command = format!("review {number} --changes Again {}", self.sync_option());
                self.run(&repo, &command);
            }
            10 => drop(self.run(&repo, "sync")),
            11 => drop(self.run(&repo, &format!("land {number} --trust"))),
            12 => drop(self.run(&repo, "land --all --trust")),
            _ => {
                self.transcript.push("both land at once".to_owned());
                std::thread::scope(|threads| {
                    for repo in &self.clones {
                        threads.spawn(|| repo.json("land --all --trust"));
                    }
                });
            }
        }
    }

    /// Gives how many tickets landed, and how many of those needed an approval.
    fn judge(&mut self) -> (usize, usize) {
        let clones = self.clones.clone();
        for repo in &clones {
            repo.run("sync").ok();
            self.run(repo, "land --all --trust");
        }
        clones[0].run("sync").ok();
        let server = clones[0].beside("server.git");
        assert_always_green(&server);

        let arrivals = server.git("log --format='%(trailers:key=Runnrr-Lands,valueonly)' main");
        let arrivals: Vec<_> = arrivals.split_whitespace().collect();
        assert_eq!(
            BTreeSet::from_iter(&arrivals).len(),
            arrivals.len(),
            "something landed twice"
        );

        let on_main = server.sh("git grep -h ^change- main").stdout;
        let landed: Vec<_> = on_main.lines().map(|mark| &self.changes[mark]).collect();
        for change in &landed {
            assert!(
                !change.needs_approval || self.approved.contains(&change.commit),
                "{} is unapproved",
                change.name
            );
        }
        for ticket in clones[0].json("list --status done")["tickets"]
            .as_array()
            .unwrap()
        {
            assert!(
                landed.iter().any(|change| ticket["title"] == change.name),
                "{ticket} is done, and not on main"
            );
        }
        assert_eq!(
            clones[0].json("list --stage landable")["tickets"],
            json!([])
        );

        // A commit is on a branch, or a later one of its ticket has landed.
        for (mark, change) in &self.changes {
            let is_kept = !clones[change.clone]
                .git(&format!("branch --contains {}", change.commit))
                .is_empty();
            let number = |mark: &str| mark["change-".len()..].parse::<usize>().unwrap();
            let has_landed = on_main
                .lines()
                .any(|it| self.changes[it].name == change.name && number(it) >= number(mark));
            assert!(is_kept || has_landed, "{mark} is lost");
        }
        (
            landed.len(),
            landed.iter().filter(|change| change.needs_approval).count(),
        )
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("{}", self.transcript.join("\n"));
        }
    }
}

fn simulate(seed: u64) -> (usize, usize) {
    let (ann, bob) = two_clones();
    let method = ["merge", "squash", "rebase"][seed as usize % 3];
    ann.run(&format!(
        "protect --method {method} --protected 'guarded-*'"
    ))
    .ok();
    let mut world = World {
        rng: fastrand::Rng::with_seed(seed),
        clones: [ann, bob],
        worktrees: Vec::new(),
        changes: BTreeMap::new(),
        approved: BTreeSet::new(),
        transcript: vec![format!("Seed {seed}:")],
    };
    world.add_ticket(0);
    for _ in 0..STEPS {
        world.step();
    }
    world.judge()
}

#[test]
fn nothing_lands_twice_untested_or_unapproved_and_no_commit_is_lost() {
    let seeds = Mutex::new(crate::sandbox::seeds());
    let next_seed = || seeds.lock().unwrap().next();
    let totals = Mutex::new([0; 3]);
    std::thread::scope(|threads| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            threads.spawn(|| {
                while let Some(seed) = next_seed() {
                    let (landed, approved) = simulate(seed);
                    let [seeds, all_landed, all_approved] = &mut *totals.lock().unwrap();
                    *seeds += 1;
                    *all_landed += landed;
                    *all_approved += approved;
                }
            });
        }
    });

    let [seeds, landed, approved] = totals.into_inner().unwrap();
    println!("{seeds} seeds landed {landed} tickets, {approved} of them on an approval.");
    assert!(landed > 0);
}
