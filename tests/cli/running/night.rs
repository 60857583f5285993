//! A whole night: many tickets, workers that misbehave, and a queue that is killed again and again.

use std::process::{Child, Stdio};
use std::time::Duration;

use super::*;

const KILLS: usize = 10;
/// What it may gain between its first quarter and its end, in KiB. Each flood is over 4 MiB.
const MOST_GROWTH: u64 = 24 << 10;

const WORKER: &str = "execute:crash*) echo 'it fell over'; kill -SEGV $$ ;;
execute:hang*) setsid sleep 7400 & sleep 7400 ;;
execute:flood*) yes 7400 ;;
execute:litter*) (setsid sleep 7400 &); sh -c 'sleep 7400' & touch $RUNNRR_TASK ;;
execute:*) touch $RUNNRR_TASK ;;";

/// Every fifth misbehaves, and one in twenty needs a person.
fn kind(number: usize) -> &'static str {
    match number % 20 {
        2 => "crash",
        7 => "hang",
        12 => "flood",
        17 => "litter",
        9 => "guarded",
        _ => "good",
    }
}

fn project(count: usize) -> Repo {
    let repo = with_worker(WORKER);
    repo.sh("git runnrr protect --check true --protected 'guarded*' && git config runnrr.maxOutputBytes 4000000").ok();
    let ticket = |number| {
        let name = format!("{}{number}", kind(number));
        json!({"title": name, "criteria": [format!("cli: `test -e {name}`")]})
    };
    let plan = json!({"epic": "Night", "tickets": Vec::from_iter((1..=count).map(ticket))});
    repo.run_with_input("import plan -", plan.to_string().as_bytes())
        .ok();
    repo
}

fn start_queue(repo: &Repo) -> Child {
    let log = std::fs::File::options()
        .create(true)
        .append(true)
        .open(repo.dir.join("../log"))
        .unwrap();
    let mut queue = repo.command("git-runnrr");
    queue.args("run --queue --land --jobs 4 --timeout 5s --trust".split(' '));
    queue.stdout(Stdio::null()).stderr(log).spawn().unwrap()
}

fn started(repo: &Repo) -> usize {
    let calls = std::fs::read_to_string(repo.dir.join("../calls")).unwrap_or_default();
    std::collections::HashSet::<&str>::from_iter(calls.lines()).len()
}

fn resident_kib(queue: &Child) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", queue.id())).ok()?;
    status
        .split_once("RssAnon:")?
        .1
        .split_whitespace()
        .next()?
        .parse()
        .ok()
}

#[test]
fn every_ticket_ends_landed_waiting_or_blocked_with_its_cause() {
    let count = if std::env::var_os("CI").is_some() {
        200
    } else {
        60
    };
    let repo = project(count);
    let mut random = fastrand::Rng::with_seed(15);

    // The kills fall in the first half, so that one process lives long enough to show its memory.
    for kill in 1..=KILLS {
        let mut queue = start_queue(&repo);
        while started(&repo) < kill * count / 2 / KILLS {
            assert!(
                queue.try_wait().unwrap().is_none(),
                "{}",
                repo.read("../log")
            );
            std::thread::sleep(Duration::from_millis(20));
        }
        std::thread::sleep(Duration::from_millis(random.u64(..300)));
        queue.kill().unwrap();
        queue.wait().unwrap();
    }
    let mut queue = start_queue(&repo);
    let mut memory = Vec::new();
    while queue.try_wait().unwrap().is_none() {
        memory.extend(resident_kib(&queue));
        std::thread::sleep(Duration::from_millis(100));
    }

    let log = repo.read("../log");
    let on_main = repo.git("ls-tree --name-only main");
    for number in 1..=count {
        let ticket = ticket(&repo, &number.to_string());
        let reason = ticket["blocked_reason"].as_str().unwrap_or_default();
        let is_landed = on_main.lines().any(|name| name == ticket["title"]);
        let has_its_fate = match kind(number) {
            "crash" => reason.contains("signal 11") && reason.contains("it fell over"),
            "hang" => reason.contains("timed out"),
            "flood" => reason.contains("printing too much"),
            "guarded" => ticket["stage"] == "review",
            _ => ticket["status"] == "done",
        };
        let own = Vec::from_iter(
            log.lines()
                .filter(|line| line.contains(ticket["id"].as_str().unwrap())),
        );
        assert!(
            has_its_fate && is_landed == (ticket["status"] == "done"),
            "{ticket:#}\n{own:#?}"
        );
    }
    assert_eq!(processes(&repo, "7400"), "");
    assert_eq!(
        repo.sh("git worktree list | tail -n +2; ls ../project.worktrees")
            .ok(),
        "",
        "{log}"
    );
    assert_eq!(repo.json("inbox")["runs"], json!([]));
    repo.run("verify").ok();

    let (early, late) = memory.split_at(memory.len() / 4);
    let peak = |samples: &[u64]| *samples.iter().max().unwrap();
    eprintln!(
        "memory: {} KiB in the first quarter, {} KiB later",
        peak(early),
        peak(late)
    );
    assert!(peak(late) < peak(early) + MOST_GROWTH, "{memory:?}");
}

#[test]
fn a_ticket_that_lands_while_its_run_lies_killed_stays_done() {
    let repo = with_worker("execute:*) touch one; kill -9 $PPID ;;");
    repo.run("protect --check true").ok();
    add_file_tickets(&repo, &["one"]);
    assert_eq!(repo.run("run --queue --land").code, -1);
    let holder = ticket(&repo, "1")["claim"]["agent"].take();
    repo.sh(&format!("cd ../project.worktrees/TICKET-001 && git add . && git commit -qm One && git runnrr done 1 --agent {holder}")).ok();
    repo.run("land 1").ok();

    repo.run("run --queue --land").ok();
    assert_eq!(statuses(&repo), "done");
    assert_eq!(repo.json("inbox")["runs"], json!([]));
}
