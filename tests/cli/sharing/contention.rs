//! Many processes at once. `RUNNRR_CLAIMS=200` sets how many tickets the clones compete for.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{answer, in_parallel, joined, messages, run_all, share, team};
use crate::sandbox::Repo;

fn sorted(mut items: Vec<String>) -> Vec<String> {
    items.sort();
    items
}

/// Runs `work` while each of the scripts is run over and over. Each script has succeeded at least once.
fn beside_loops<T>(repo: &Repo, scripts: &[&str], work: impl FnOnce() -> T) -> T {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::Relaxed);
        }
    }
    let is_over = &AtomicBool::new(false);
    std::thread::scope(|scope| {
        for script in scripts {
            scope.spawn(move || {
                let mut successes = 0;
                while !is_over.load(Ordering::Relaxed) {
                    successes += usize::from(repo.sh(script).code == 0);
                }
                assert!(successes > 0, "{script}");
            });
        }
        let _stop = Stop(is_over);
        work()
    })
}

#[test]
fn parallel_logs_all_land_beside_pack_refs_and_gc() {
    let repo = Repo::new();
    run_all(&repo, &["create One"]);
    let entries = |writer| (0..20).map(move |entry| format!("w{writer}-{entry}"));
    let write = |writer| {
        for entry in entries(writer) {
            repo.run(&format!("log 1 {entry}")).ok();
        }
    };
    beside_loops(&repo, &["git pack-refs --all", "git gc -q"], || {
        in_parallel(32, write)
    });
    assert_eq!(
        sorted(messages(&repo, "1")),
        sorted((0..32).flat_map(entries).collect())
    );
    assert_eq!(answer(&repo, "verify")["commits"], 642);
    repo.git("fsck --strict");
}

#[test]
fn no_commit_is_lost_beside_a_writer_that_is_plain_git() {
    let repo = Repo::new();
    let rival = "old=$(git rev-parse runnrr) && new=$(git commit-tree -p $old -m Rival $old^{tree}) && \
        git update-ref refs/heads/runnrr $new $old && echo $new >> .git/acknowledged";
    let create = |writer| {
        answer(&repo, &format!("create T{writer}"))["ticket"]["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let ids = beside_loops(&repo, &[rival, "git pack-refs --all"], || {
        let ids = in_parallel(32, create);
        repo.sh("until test -s .git/acknowledged; do sleep 0.1; done")
            .ok();
        ids
    });
    assert_eq!(
        sorted(ids),
        Vec::from_iter((1..=32).map(|number| format!("TICKET-{number:03}")))
    );
    assert_eq!(answer(&repo, "list")["total"], 32);
    let history = repo.git("rev-list runnrr --");
    assert!(
        repo.read(".git/acknowledged")
            .lines()
            .all(|commit| history.contains(commit))
    );
}

/// Sixteen agents in four places claim until nothing is left. Each of the tickets goes to one of them.
fn drain(places: &[Repo; 4], count: usize, flags: &str) {
    let ids: Vec<_> = (1..=count)
        .map(|number| format!("TICKET-{number:03}"))
        .collect();
    for id in &ids {
        places[0].write(
            &format!(".runnrr/tickets/todo/{id}.md"),
            "---\ntitle: Work\n---\n",
        );
    }
    run_all(&places[0], &[&format!("save {flags}")]);
    let work = |number: usize| {
        let name = format!("agent-{number}");
        let mut claims = Vec::new();
        loop {
            let answer = places[number % 4]
                .agent(&name)
                .json(&format!("next --claim {flags}"));
            if answer["cause"] == "NOTHING_READY" {
                return claims;
            }
            assert!(
                answer["status"] == "ok" && answer["confirmed"] != false,
                "{answer:#}"
            );
            claims.push((
                answer["ticket"]["id"].as_str().unwrap().to_owned(),
                name.clone(),
            ));
        }
    };
    let mut claims = in_parallel(16, work).concat();
    claims.sort();
    assert_eq!(Vec::from_iter(claims.iter().map(|(id, _)| id.clone())), ids);
    for place in places {
        run_all(place, &[&format!("save {flags}")]);
        for (id, agent) in &claims {
            let text = place.read(&format!(".runnrr/tickets/in-progress/{id}.md"));
            assert!(
                text.contains(&format!("agent: {agent},")),
                "{agent}: {text}"
            );
        }
    }
    assert_eq!(answer(&places[0], "verify")["commits"], count + 2);
}

#[test]
fn sixteen_agents_in_four_worktrees_claim_each_ticket_once() {
    let repo = Repo::new();
    let worktree = |name| {
        repo.git(&format!("worktree add -q --detach ../{name}"));
        repo.beside(name)
    };
    drain(
        &[repo.clone(), worktree("b"), worktree("c"), worktree("d")],
        200,
        "",
    );
}

#[test]
fn sixteen_agents_in_four_clones_claim_each_ticket_once() {
    let (ann, bob) = team(&[]);
    let count = std::env::var("RUNNRR_CLAIMS").map_or(24, |count| count.parse().unwrap());
    drain(
        &[ann.clone(), bob, joined(&ann, "cat"), joined(&ann, "dan")],
        count,
        "--sync",
    );
}

#[test]
fn clones_that_write_and_sync_at_once_lose_nothing() {
    let (ann, bob) = team(&["create One"]);
    let clones = [&ann, &bob, &joined(&ann, "cat")];
    let entries = |writer| (0..5).map(move |entry| format!("w{writer}-{entry}"));
    let write = |writer: usize| {
        for entry in entries(writer) {
            let logged = clones[writer % 3].run(&format!("log 1 {entry} --sync"));
            assert_eq!((logged.code, logged.stderr.as_str()), (0, ""));
        }
    };
    in_parallel(6, write);
    share(&ann, &bob);
    assert_eq!(
        sorted(messages(&ann, "1")),
        sorted((0..6).flat_map(entries).collect())
    );
}
