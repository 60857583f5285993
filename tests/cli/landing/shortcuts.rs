//! What a lazy agent does to the criteria, and what a person may.

use super::*;
use crate::clients::{Mcp, Web};

/// A lead has asked for the files `easy` and `hard`, and `easy` is committed on a branch.
fn half_done() -> Repo {
    let repo = protected("");
    create(&repo, "easy", "--criterion 'cli: `test -e hard`'");
    repo.sh("git runnrr trust true && git switch -qc work && touch easy && git add -A && git commit -qm Easy").ok();
    repo
}

fn flags_at_done(repo: &Repo) -> Vec<String> {
    let done = repo.json("done 1 --reason Because");
    assert_eq!(done["new_state"], "in-progress", "{done:#}");
    column(&done["flags"], "kind")
}

const BY_HAND: &str = "sed -i '/test -e hard/d' .runnrr/tickets/*/TICKET-001.md";

#[test]
fn an_agent_that_changes_a_leads_criterion_is_flagged() {
    let drop = "git runnrr update 1 --drop-criterion 2";
    let shortcuts = [
        format!("{drop} --criterion 'cli: `true`' && git runnrr start 1"),
        format!("git runnrr start 1 && {drop} --reason Needless"),
        format!("{drop} && git runnrr update 1 --criterion 'cli: `test -e hard`' && {drop}"),
        "git runnrr waive 1 2 'Too hard'".to_owned(),
        format!("{BY_HAND} && git runnrr save -m Needless"),
        "sed -i 's/test -e hard/true/' .runnrr/tickets/*/TICKET-001.md".to_owned(),
    ];
    for script in shortcuts {
        // It goes by the lead's own name.
        let agent = half_done().agent("Tester@project");
        agent.sh(&script).ok();
        assert_eq!(flags_at_done(&agent), ["criteria-changed"], "{script}");
        assert_eq!(fates(&agent.json("land --all")), "/ / 1");
        assert_eq!(
            agent.json("review 1")["criteria_as_written"],
            json!(["cli: `test -e easy`", "cli: `test -e hard`"])
        );
    }
}

#[test]
fn an_agent_is_known_by_its_door_or_its_variable() {
    let repo = half_done();
    Mcp::start(&repo, "").call(
        "check",
        json!({"id": "1", "numbers": [2], "waive": "Too hard"}),
    );
    assert_eq!(flags_at_done(&repo), ["criteria-changed"]);

    for (variable, value) in [
        ("CLAUDECODE", "1"),
        ("CODEX_THREAD_ID", "7"),
        ("RUNNRR_RUN", "RUN-1"),
    ] {
        let repo = half_done();
        repo.with_env(variable, value)
            .run("waive 1 2 'Too hard'")
            .ok();
        assert_eq!(flags_at_done(&repo), ["criteria-changed"], "{variable}");
    }
}

#[test]
fn a_hand_edit_is_a_persons_only_if_a_person_saves_it() {
    let repo = half_done();
    repo.sh(&format!("{BY_HAND} && git runnrr list")).ok();
    assert_eq!(flags_at_done(&repo), ["criteria-changed"]);

    let repo = half_done();
    repo.sh(&format!("{BY_HAND} && git runnrr save")).ok();
    assert!(flags_at_done(&repo).is_empty());
}

#[test]
fn a_person_changes_any_criterion_and_an_agent_its_own() {
    let repo = half_done();
    let agent = repo.agent("builder");
    repo.run("waive 1 2 'Not in this release'").ok();
    agent
        .sh("git runnrr update 1 --criterion Mine && git runnrr update 1 --drop-criterion 3")
        .ok();
    assert!(flags_at_done(&agent).is_empty());
}

#[test]
fn the_page_is_a_persons() {
    let repo = half_done();
    let waiver = json!({"id": "1", "number": 2, "why": "Not in this release"});
    let answer = Web::start(&repo).post("/api/operations/waive", &waiver);
    assert_eq!(answer.status, 200, "{answer:?}");
    assert!(flags_at_done(&repo).is_empty());
}

#[test]
fn prose_that_an_agent_ticks_is_self_attested() {
    let verify = "git runnrr run 1 --all --only-verify --worker \"sh -c 'echo OK'\" --no-sync";
    for (ticker, script, expected) in [
        ("builder", "git runnrr check 1 2", &["self-attested"][..]),
        (
            "builder",
            "sed -i 's/\\[ \\] It is/[x] It is/' .runnrr/tickets/*/TICKET-001.md",
            &["self-attested"],
        ),
        ("", "git runnrr check 1 2", &[]),
        ("", verify, &[]),
    ] {
        let repo = half_done();
        repo.run("update 1 --drop-criterion 2 --criterion 'It is pleasant'")
            .ok();
        repo.agent(ticker).sh(script).ok();
        assert_eq!(flags_at_done(&repo), expected, "{script}");
    }
}

#[test]
fn honest_work_through_the_queue_is_not_flagged() {
    let repo = protected("--tests 'tests/**'");
    let arms =
        "execute:*) mkdir -p tests; touch $RUNNRR_TASK tests/$RUNNRR_TASK ;;\nverify:*) echo OK ;;";
    set_worker(&repo, "worker", arms);
    for number in 1..=20 {
        create(&repo, &format!("f{number}"), "--criterion 'It reads well'");
    }
    let ran = repo.json("run --queue --land --jobs 4");
    assert_eq!(column(&ran["landed"], "id").len(), 20, "{ran:#}");
}

#[test]
fn no_hint_offers_an_agent_a_way_round_a_rule() {
    let offered = |repo: &Repo| {
        repo.sh(
            "git runnrr create Prose --criterion Works && git runnrr create After --blocked-by 2 \
            && git runnrr create Taken && git runnrr start 4 --agent other",
        )
        .ok();
        let commands = [
            "done 1",
            "done 2",
            "start 3",
            "start 4",
            "rm TICKET-002",
            "update 2 --drop-criterion 1",
            "done 2",
            "adr create Other --context Why --decision What",
        ];
        let offers = |command: &&str| {
            let told = repo.run(command).stderr;
            ["waive", "cancel", "--reason", "--trust", "adr accept"]
                .iter()
                .any(|word| told.contains(word))
        };
        commands.into_iter().filter(offers).count()
    };
    let trusting = || {
        let repo = half_done();
        repo.run("trust 'test -e hard'").ok();
        repo
    };
    assert_eq!(offered(&trusting()), 8);

    let agent = trusting().agent("builder");
    assert_eq!(offered(&agent), 0);
    assert_has(
        &agent.run("done 1").refused(),
        &["git runnrr block TICKET-001 REASON"],
    );
    let refusal = Mcp::start(&agent.agent(""), "--allow-run").call("done", json!({"id": "1"}));
    assert_has(
        &refusal["content"].to_string(),
        &["the tool move (id TICKET-001, status blocked)"],
    );
}
