//! Kills and full disks. `RUNNRR_KILLS=1000` sets how many writes are killed at random moments.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Instant;

use super::{answer, messages, run_all, share, team};
use crate::sandbox::{Repo, skip, stand_in};

/// One ticket that is written to and edited by hand, and what must be in its log.
struct Victim {
    repo: Repo,
    rounds: usize,
    expected: Vec<String>,
}

impl Victim {
    fn new() -> Self {
        let repo = Repo::new();
        run_all(&repo, &["create One"]);
        Self {
            repo,
            rounds: 0,
            expected: Vec::new(),
        }
    }

    fn path(&self) -> String {
        let paths =
            ["todo", "backlog"].map(|status| format!(".runnrr/tickets/{status}/TICKET-001.md"));
        let present: Vec<_> = paths
            .into_iter()
            .filter(|path| self.repo.dir.join(path).exists())
            .collect();
        assert_eq!(present.len(), 1, "{present:?}");
        present[0].clone()
    }

    /// Edits by hand, and lets `interrupt` run a write. It answers whether that exited with 0, and so does this.
    fn round(&mut self, moves: bool, interrupt: impl FnOnce(&Repo, &[&str]) -> bool) -> bool {
        self.rounds += 1;
        let path = self.path();
        let edit = format!("hand-{}", self.rounds);
        let entry = format!("entry-{}", self.rounds);
        self.repo.replace(
            &path,
            "\n## Notes",
            &format!("[2026-01-01T00:00:00Z] {edit}\n\n## Notes"),
        );
        self.expected.push(edit);
        let target = if path.contains("todo") {
            "backlog"
        } else {
            "todo"
        };
        let acknowledged = interrupt(
            &self.repo,
            &if moves {
                ["move", "1", target]
            } else {
                ["log", "1", &entry]
            },
        );
        self.expected
            .extend((acknowledged && !moves).then_some(entry));
        let status = answer(&self.repo, "status");
        assert!(
            status["unrecorded"][0].is_null() && status["warnings"].is_null(),
            "{status:#}"
        );
        assert!(
            !(acknowledged && moves) || status["counts"][target] == 1,
            "{status:#}"
        );
        acknowledged
    }

    fn finish(self) {
        let log = messages(&self.repo, "1");
        for entry in &self.expected {
            assert_eq!(
                log.iter().filter(|message| *message == entry).count(),
                1,
                "{entry}"
            );
        }
        let path = self.path();
        assert_eq!(
            self.repo.read(&path),
            self.repo
                .sh(&format!("git show runnrr:{}", &path[".runnrr/".len()..]))
                .ok()
        );
        run_all(&self.repo, &["log 1 End", "doctor"]);
        let chores =
            self.repo.sh("git fsck --strict --no-dangling && git gc -q && git branch x && git branch -qD x runnrr");
        assert_eq!(
            (chores.code, chores.stdout + &chores.stderr),
            (0, String::new())
        );
    }
}

#[test]
fn kills_at_random_moments_lose_nothing() {
    let wanted: usize = std::env::var("RUNNRR_KILLS").map_or(100, |count| count.parse().unwrap());
    let mut kills = 0;
    let mut rng = fastrand::Rng::with_seed(1);
    while kills < wanted {
        // A new repository now and then keeps the ticket small, and lets git's own chores be tried more often.
        let mut victim = Victim::new();
        let goal = wanted.min(kills + 100);
        let start = Instant::now();
        run_all(&victim.repo, &["log 1 Beginning"]);
        let mut span = start.elapsed();
        while kills < goal {
            let finished = victim.round(rng.bool(), |repo, arguments| {
                let mut command = repo.command(env!("CARGO_BIN_EXE_git-runnrr"));
                let mut child = command
                    .args(arguments)
                    .stdout(Stdio::null())
                    .spawn()
                    .unwrap();
                std::thread::sleep(span.mul_f64(rng.f64()));
                child.kill().unwrap();
                let status = child.wait().unwrap();
                assert!(status.success() || status.signal() == Some(9), "{status}");
                status.success()
            });
            kills += usize::from(!finished);
            // On any machine, this settles where one write in six gets to its end.
            span = span.mul_f64(if finished { 0.9 } else { 1.02 });
        }
        victim.finish();
    }
}

fn has_strace(repo: &Repo) -> bool {
    let works = repo.sh("strace -o /dev/null true").code == 0;
    if !works {
        skip("strace is missing or may not trace");
    }
    works
}

/// Injects a fault at the first of each of these system calls in a write, then at the second, and so on.
fn sweep(calls: &[&str], fault: &str) {
    let mut victim = Victim::new();
    if !has_strace(&victim.repo) {
        return;
    }
    let mut faults = 0;
    for (call, moves) in calls.iter().flat_map(|call| [(call, false), (call, true)]) {
        for nth in 1.. {
            victim.round(moves, |repo, arguments| {
                let inject = format!("-e 'trace={call}' -e 'inject={call}:{fault}:when={nth}'");
                repo.sh(&format!(
                    "strace -o ../trace {inject} git-runnrr {}",
                    arguments.join(" ")
                ))
                .code
                    == 0
            });
            let trace = victim.repo.read("../trace");
            if !trace.contains("INJECTED") && !trace.contains("killed by SIGKILL") {
                break;
            }
            faults += 1;
        }
    }
    println!("{fault}: {faults} places");
    assert!(faults > 20);
    victim.finish();
}

#[test]
fn a_kill_at_each_change_to_the_disk_loses_nothing() {
    sweep(
        &[
            "write",
            "?rename",
            "?renameat",
            "renameat2",
            "?unlink,unlinkat",
            "ftruncate",
        ],
        "signal=KILL",
    );
}

#[test]
fn a_failure_of_each_write_loses_nothing() {
    sweep(&["write", "?rename", "renameat2"], "error=ENOSPC");
}

#[test]
fn a_full_disk_loses_nothing() {
    let mut victim = Victim::new();
    victim.repo.beside("small");
    let mount = "mount -t tmpfs -o size=8m none ../small";
    let can_mount = victim.repo.sh(&format!("unshare -rm {mount}")).code == 0;
    if !can_mount {
        stand_in("no tmpfs may be mounted, so a limit on file size stands in for a full disk");
    }
    let attempt = |room: usize| {
        victim.round(room % 2 == 1, |repo, arguments| {
            let write = format!("git-runnrr {}", arguments.join(" "));
            // The mount is gone with its shell, so the repository is copied there and back.
            let on_tmpfs = format!(
                "unshare -rm sh -c '{mount} && cp -a . ../small/p && cd ../small/p && head -c {} /dev/zero > ../room && \
                ! cat /dev/zero > ../filler && rm ../room && {{ {write}; code=$?; \
                rm -r ../../project/.git ../../project/.runnrr; cp -a . ../../project; exit $code; }}'",
                room * 4096
            );
            let outcome = repo.sh(&if can_mount { on_tmpfs } else { format!("trap '' XFSZ; ulimit -f {room}; {write}") });
            assert!(outcome.code == 0 || outcome.stderr.contains("error: "), "{outcome:#?}");
            outcome.code == 0
        })
    };
    let acknowledged: Vec<_> = (0..20).chain([400]).map(attempt).collect();
    assert_eq!([acknowledged[0], acknowledged[20]], [false, true]);
    victim.finish();
}

#[test]
fn a_sync_that_is_killed_with_its_git_needs_no_clearing_up() {
    let (ann, bob) = team(&["create One"]);
    run_all(&bob, &["log 1 Bob"]);
    // Git runs this while it holds the lock on the tracking ref, just after the push.
    let hook =
        "#!/bin/sh\nif [ $1 = prepared ] && grep -q refs/remotes/; then rm \"$0\"; kill -9 0; fi\n";
    bob.write(".git/hooks/reference-transaction", hook);
    bob.sh("chmod +x .git/hooks/reference-transaction").ok();
    let mut sync = bob.command(env!("CARGO_BIN_EXE_git-runnrr"));
    let status = std::os::unix::process::CommandExt::process_group(sync.arg("sync"), 0)
        .status()
        .unwrap();
    assert_eq!(status.signal(), Some(9));
    assert!(
        bob.dir
            .join(".git/refs/remotes/origin/runnrr.lock")
            .exists()
    );
    share(&bob, &ann);
    assert_eq!(messages(&ann, "1"), ["Bob"]);
}

#[test]
fn core_fsync_is_honoured() {
    let repo = Victim::new().repo;
    if !has_strace(&repo) {
        return;
    }
    for (setting, expected) in [
        ("none", [false, false]),
        ("reference", [false, true]),
        ("committed", [true, true]),
    ] {
        repo.git(&format!("config core.fsync {setting}"));
        let trace = repo
            .sh("strace -y -e trace=fsync git-runnrr log 1 Entry")
            .stderr;
        assert_eq!(
            [
                trace.contains("/objects/"),
                trace.contains("/runnrr/store.new")
            ],
            expected,
            "{trace}"
        );
    }
}
