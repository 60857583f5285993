use serde_json::json;

use super::ids;
use crate::sandbox::Repo;

fn commit(repo: &Repo, path: &str, text: &str, subject: &str) {
    repo.write(path, text);
    repo.git(&format!("add -A && git commit -q -m '{subject}'"));
}

fn subjects(repo: &Repo, id: u32) -> Vec<String> {
    let commits = repo.json(&format!("describe {id}"))["ticket"]["commits"].take();
    commits
        .as_array()
        .unwrap()
        .iter()
        .map(|commit| commit["subject"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_commit_names_the_ticket_claimed_in_its_worktree() {
    let repo = Repo::new();
    let last = |repo: &Repo| repo.git("log -1 --format=%B");
    repo.run("create One").ok();
    repo.run("create Two").ok();
    commit(&repo, "a", "1", "Before");
    assert_eq!(last(&repo), "Before");

    repo.git("worktree add -q ../other");
    let other = repo.beside("other");
    repo.run("start 1").ok();
    other.run("start 2 --agent named").ok();
    commit(&repo, "a", "2", "Here");
    commit(&other, "b", "2", "There");
    assert_eq!(
        [last(&repo), last(&other)],
        ["Here\n\nTicket: TICKET-001", "There\n\nTicket: TICKET-002"]
    );

    repo.git("commit -q --allow-empty -m Own -m 'Ticket: TICKET-002'");
    assert_eq!(last(&repo), "Own\n\nTicket: TICKET-002");
    assert!(
        repo.sh("GIT_EDITOR=true git commit --allow-empty")
            .refused()
            .contains("empty commit message")
    );
    repo.git("-c runnrr.ticketTrailer=false commit -q --allow-empty -m Off");
    assert_eq!(last(&repo), "Off");
    other.run("done 2 --agent named").ok();
    commit(&other, "b", "3", "After");
    assert_eq!(last(&other), "After");
}

#[test]
fn a_tickets_commits_survive_rebase_and_squash() {
    let repo = Repo::new();
    repo.run("create Limit").ok();
    commit(&repo, "README", "1", "Unrelated");
    repo.git("switch -q -c feature HEAD^");
    repo.run("start 1").ok();
    commit(&repo, "src/bücket limit.rs", "1", "Add the bucket");
    assert_eq!(
        repo.json("describe 1")["ticket"]["files"],
        json!(["src/bücket limit.rs"])
    );

    repo.git("rebase -q main");
    assert_eq!(
        repo.json("describe 1")["ticket"]["commits"][0]["commit"],
        repo.git("rev-parse HEAD")
    );
    assert_eq!(subjects(&repo, 1), ["Add the bucket"]);

    repo.run("done 1").ok();
    repo.git("switch -q main && git merge -q --squash feature && git commit -q --no-edit && git branch -q -D feature");
    assert_eq!(subjects(&repo, 1), ["Squashed commit of the following:"]);
    assert!(
        repo.run("describe 1")
            .ok()
            .ends_with("Files\n  src/bücket limit.rs\n")
    );
    repo.git("reflog expire --expire=now --all && git reset -q --hard HEAD^ && git reflog expire --expire=now --all && git gc -q --prune=now");
    assert_eq!(subjects(&repo, 1), [""; 0]);
}

#[test]
fn history_shows_commits_between_the_log_entries() {
    let repo = Repo::new();
    repo.run("create Limit").ok();
    repo.run("start 1").ok();
    repo.run("log 1 Before").ok();
    commit(&repo, "a", "1", "Add the bucket");
    repo.run("log 1 After").ok();

    let events = repo.json("history 1")["events"].take();
    let operations: Vec<_> = events
        .as_array()
        .unwrap()
        .iter()
        .map(|event| event["op"].as_str().unwrap())
        .collect();
    assert_eq!(operations, ["log", "code", "log", "start", "create"]);
}

#[test]
fn why_names_the_tickets_and_decisions_behind_code() {
    let repo = Repo::new();
    for (number, text) in [(1, "first\n"), (2, "first\nsecond\n")] {
        repo.run(&format!("create Step{number}")).ok();
        repo.run(&format!("start {number}")).ok();
        commit(&repo, "src/auth/limit.rs", text, "Change");
        repo.run(&format!("done {number}")).ok();
    }
    repo.run("adr create Linked --context C --decision D --ticket 2")
        .ok();
    repo.run("adr create Governing --context C --decision D --path 'src/auth/**'")
        .ok();
    repo.git("mv src/auth/limit.rs src/auth/rate.rs && git commit -q -m Rename");

    let file = repo.json("why src/auth/rate.rs");
    assert_eq!(
        (ids(&file["tickets"]), ids(&file["adrs"])),
        (vec!["TICKET-002", "TICKET-001"], vec!["ADR-001", "ADR-002"])
    );
    let line = repo.beside("project/src").json("why auth/rate.rs:1");
    assert_eq!(
        (ids(&line["tickets"]), ids(&line["adrs"])),
        (vec!["TICKET-001"], vec!["ADR-002"])
    );
    assert_eq!(
        ids(&repo.json("why src/auth")["adrs"]),
        ["ADR-001", "ADR-002"]
    );
    for wrong in ["nowhere.rs", "src/auth/rate.rs:9", "../outside"] {
        assert_eq!(
            repo.json(&format!("why {wrong}"))["code"],
            "NOT_FOUND",
            "{wrong}"
        );
    }
    let related = repo.json("find-related 1")["results"].clone();
    assert_eq!(ids(&related)[..2], ["ADR-002", "TICKET-002"]);
    assert_eq!(
        related[0]["why"],
        "governs src/auth/limit.rs; written around the same time"
    );
    assert_eq!(
        related[1]["why"],
        "touched src/auth/limit.rs; written around the same time"
    );
}

#[test]
fn a_decision_with_paths_reaches_the_context_and_the_commit() {
    let repo = Repo::new();
    repo.run("adr create Bucket --context C --decision D --path src/auth")
        .ok();
    repo.run("adr accept 1").ok();
    repo.run("create Limit").ok();
    repo.run("create Planned --goal 'Split `src/auth/keys.rs`.'")
        .ok();
    assert_eq!(ids(&repo.json("context 1")["sections"]), ["TICKET-001"]);
    assert_eq!(
        repo.json("context 2")["sections"][1]["why"]
            .as_str()
            .unwrap()
            .split(';')
            .next(),
        Some("governs src/auth/keys.rs")
    );

    repo.run("start 1").ok();
    repo.write("src/auth/limit.rs", "1");
    let outcome = repo.sh("git add -A && git commit -q -m Limit");
    assert!(
        outcome
            .stderr
            .contains("ADR-001 governs src/auth/limit.rs: Bucket"),
        "{outcome:?}"
    );
    outcome.ok();
    assert_eq!(
        ids(&repo.json("context 1")["sections"]),
        ["TICKET-001", "ADR-001", "TICKET-001's likely files"]
    );
    assert_eq!(repo.sh("git commit -q --allow-empty -m Other").stderr, "");
}

#[test]
fn done_is_not_merged() {
    for landing in [
        "merge -q feature",
        "merge -q --squash feature && git commit -q --no-edit",
        "cherry-pick feature",
    ] {
        let repo = Repo::new();
        repo.run("create Schema").ok();
        repo.run("create Limit --blocked-by 1").ok();
        commit(&repo, "README", "1", "Unrelated");
        repo.git("switch -q -c feature HEAD^");
        repo.run("start 1").ok();
        commit(&repo, "schema.sql", "1", "Add the schema");
        repo.run("done 1").ok();
        assert_eq!(repo.json("next").get("warnings"), None);

        repo.git("switch -q main");
        let said = "TICKET-001 is done, but not merged: HEAD lacks 1 commit of it";
        assert!(repo.run("next").stderr.contains(said));
        assert!(repo.run("context 2").ok().contains(said));
        assert!(repo.run("start 2").stderr.contains(said));
        repo.run("release 2").ok();

        repo.git(landing);
        assert_eq!(repo.json("next").get("warnings"), None, "{landing}");
    }
}

#[test]
fn one_landed_commit_does_not_stand_for_the_others() {
    let repo = Repo::new();
    repo.run("create Schema").ok();
    repo.run("create Limit --blocked-by 1").ok();
    repo.run("start 1").ok();
    repo.git("switch -q -c feature");
    for name in ["a", "b", "c"] {
        commit(&repo, name, "1", name);
    }
    repo.git("switch -q main");
    commit(&repo, "README", "1", "Unrelated, but it gets the trailer");
    repo.git("cherry-pick feature");
    repo.run("done 1").ok();

    assert!(
        repo.run("next")
            .stderr
            .contains("HEAD lacks 2 commits of it")
    );
}

#[test]
fn a_subject_typed_in_the_editor_stays_apart_from_the_trailer() {
    let repo = Repo::new();
    repo.run("create One").ok();
    repo.run("start 1").ok();
    repo.sh("GIT_EDITOR='sed -i 1s/^/Subject/' git commit -q --allow-empty")
        .ok();
    assert_eq!(
        repo.git("log -1 --format=%B"),
        "Subject\n\nTicket: TICKET-001"
    );
    assert!(
        repo.sh("GIT_EDITOR=true git -c 'core.commentChar=;' commit --allow-empty")
            .refused()
            .contains("empty commit message")
    );
}

#[test]
fn the_trailer_passes_for_no_edit() {
    let repo = Repo::new();
    repo.run("create One").ok();
    repo.run("start 1").ok();
    repo.write("../template", "Subject here\n\n# Say why.\n");
    for options in [
        "-t ../template",
        "-t ../template --no-verify",
        "--no-verify",
        "-s",
        "-m ''",
    ] {
        repo.sh(&format!(
            "GIT_EDITOR=true git commit --allow-empty {options}"
        ))
        .refused();
    }
    repo.sh("GIT_EDITOR='sed -i s/here/typed/' git commit -qv --allow-empty -t ../template")
        .ok();
    assert_eq!(
        repo.git("log -1 --format=%B"),
        "Subject typed\n\nTicket: TICKET-001"
    );
    repo.sh("git commit -q --allow-empty -m '#12 fix it'").ok();
    assert_eq!(
        repo.git("log -1 --format=%B"),
        "#12 fix it\n\nTicket: TICKET-001"
    );
}

#[test]
fn the_trailer_is_never_a_guess_between_claims() {
    let repo = Repo::new();
    for _ in 0..3 {
        repo.run("create Work").ok();
    }
    repo.git("worktree add -q ../other");
    repo.agent("me").run("start 1").ok();
    repo.agent("you").run("start 2").ok();
    repo.beside("other").agent("me").run("start 3").ok();
    for (agent, message) in [("me", "Work\n\nTicket: TICKET-001"), ("bystander", "Work")] {
        repo.agent(agent).git("commit -q --allow-empty -m Work");
        assert_eq!(repo.git("log -1 --format=%B"), message);
    }
}

#[test]
fn a_successor_takes_over_the_paths_and_its_predecessor_is_labelled() {
    let repo = Repo::new();
    repo.run("create 'Cache in `.github/workflows/ci.yml`'")
        .ok();
    repo.run("adr create Old --context C --decision D --path .github")
        .ok();
    repo.run("adr create New --context C --decision D --supersedes 1")
        .ok();
    repo.run("adr accept 2").ok();

    assert_eq!(
        ids(&repo.json("context 1")["sections"]),
        ["TICKET-001", "ADR-002"]
    );
    assert!(
        repo.run("find-related 1")
            .ok()
            .contains("Old  superseded by ADR-002; governs .github/workflows/ci.yml")
    );
}
