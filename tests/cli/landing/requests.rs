//! An agent's attempt at a person's decision, and the inbox in which it waits.

use insta::assert_snapshot;

use super::*;
use crate::clients::{Mcp, Web};

/// Ticket 2 waits for 1. ADR 1 is accepted, and 2 is proposed in its place.
fn planned() -> Repo {
    let repo = protected("");
    repo.sh(
        "git runnrr create First && git runnrr create Second --blocked-by 1 \
        && git runnrr adr create Old --context Why --decision What && git runnrr adr accept 1 \
        && git runnrr adr create New --context Why --decision Else --supersedes 1",
    )
    .ok();
    repo
}

#[track_caller]
fn asked(agent: &Repo, command: &str) -> String {
    assert_eq!(agent.run(command).code, 3, "{command}");
    let again = agent.json(command);
    assert_eq!(again["code"], "APPROVAL_REQUIRED");
    again["request_id"].as_str().unwrap().to_owned()
}

fn requests(repo: &Repo) -> Vec<String> {
    column(&repo.json("inbox")["requests"], "asks_to")
}

#[test]
fn each_decision_waits_once_and_is_made_by_its_approval() {
    let rows = [
        (
            "cancel 1 Needless",
            "cancel TICKET-001",
            "describe 1",
            "/ticket/resolution",
            json!("cancelled"),
        ),
        (
            "start 2 --reason Quicker",
            "start TICKET-002 despite a blocker",
            "describe 2",
            "/ticket/claim/agent",
            json!("builder"),
        ),
        (
            "done 2 --reason Quicker",
            "start TICKET-002 despite a blocker",
            "describe 2",
            "/ticket/status",
            json!("in-progress"),
        ),
        (
            "unlink 2 1",
            "let TICKET-002 stop waiting for TICKET-001",
            "describe 2",
            "/ticket/blocked_by",
            json!([]),
        ),
        (
            "adr accept 2",
            "accept ADR-002, which supersedes ADR-001",
            "adr describe 1",
            "/adr/status",
            json!("superseded"),
        ),
        (
            "adr deprecate 1",
            "deprecate ADR-001",
            "adr describe 1",
            "/adr/status",
            json!("deprecated"),
        ),
        (
            "protect --review always",
            "change the policy",
            "protect",
            "/policy/land/review",
            json!("always"),
        ),
        (
            "protect --off",
            "change the policy",
            "protect",
            "/policy",
            json!(null),
        ),
    ];
    for (attempt, asks_to, look, place, outcome) in rows {
        let lead = planned();
        let id = asked(&lead.agent("builder"), attempt);
        assert_eq!(requests(&lead), [asks_to]);
        assert_ne!(lead.json(look).pointer(place), Some(&outcome), "{attempt}");

        lead.run(&format!("approve {id}")).ok();
        assert_eq!(lead.json(look).pointer(place), Some(&outcome), "{attempt}");
        assert_eq!(lead.git("ls-tree runnrr .requests"), "");
        lead.run("verify").ok();
    }
}

#[test]
fn the_inbox_has_all_that_waits_and_status_counts_it() {
    let lead = planned();
    let agent = lead.agent("builder");
    submit(&lead, "gate", "echo >>check.sh");
    agent.run("protect --check true");
    lead.sh("git runnrr create Asks --criterion 'cli: `date`' && git runnrr check 4 1");
    assert_snapshot!(agent.transcript(&["cancel 1 'The library does it already'"]), @r"
    $ git runnrr cancel 1 'The library does it already'
    ! waiting: Only a person may cancel TICKET-001. That is now asked of them, as REQ-[HASH].
    ! hint: Take other work with `git runnrr next --claim`.
    [exit 3]
    ");
    assert_snapshot!(lead.transcript(&["inbox"]), @r"
    $ git runnrr inbox
    RUN-3  approval_required  [TIME]  Tester@project  check TICKET-004
      waits: RUN-3 waits for approval of this, for a criterion of TICKET-004:
        shell: date
        in .
      hint: A person decides with `git runnrr approve RUN-3.1` or `git runnrr deny RUN-3.1`.

    TICKET-003  review  medium  1/1  Tester@gate  gate
      protected  It changes check.sh.
      `git runnrr review TICKET-003` shows it, and --approve or --changes TEXT decides.

    REQ-[HASH]  request  builder asks to change the policy
      --- .runnrr/runnrr.yml
      +++ .runnrr/runnrr.yml
      @@ -3,6 +3,6 @@
       # idle_after: 4h   # `status` points out claims that have been quiet for this long
       land: {into: main, method: merge, via: local, review: flagged}
       checks:
      -- sh check.sh
      +- 'true'
       protected:
       - check.sh
      `git runnrr approve REQ-[HASH]` does it, and `git runnrr deny REQ-[HASH] REASON` does not.

    REQ-[HASH]  request  builder asks to cancel TICKET-001
      TICKET-001: First
      Reason: The library does it already
      `git runnrr approve REQ-[HASH]` does it, and `git runnrr deny REQ-[HASH] REASON` does not.

    ADR-002  proposed  New
      `git runnrr adr describe ADR-002` shows it. `git runnrr adr accept ADR-002` or `git runnrr adr deprecate ADR-002` decides.
    ");
    assert_eq!(lead.json("status")["waiting"], 5);
    assert_eq!(lead.json("inbox")["total"], 5);
    assert_has(
        &lead.run("status").ok(),
        &["5 for a person", "builder asks to cancel TICKET-001"],
    );
}

#[test]
fn a_denial_reaches_the_tickets_log() {
    let lead = planned();
    let agent = lead.agent("builder");
    let id = asked(&agent, "cancel 1 Needless");
    assert_has(
        &agent.run(&format!("deny {id}")).refused(),
        &["Only a person"],
    );
    lead.run(&format!("deny {} 'We need it'", id[..7].to_lowercase()))
        .ok();
    assert_has(
        &agent.run("context 1").ok(),
        &["Denied the request to cancel TICKET-001. We need it"],
    );
    assert!(requests(&lead).is_empty());
    assert_has(
        &lead.run(&format!("approve {id}")).refused(),
        &["No request"],
    );
}

#[test]
fn an_approval_is_for_what_was_asked_about() {
    let lead = planned();
    let agent = lead.agent("builder");
    let acceptance = asked(&agent, "adr accept 2");
    let policy = asked(&agent, "protect --review always");
    agent.run("adr update 2 --decision Anything").ok();
    lead.run("protect --method squash").ok();
    for id in [acceptance, policy] {
        assert_has(
            &lead.run(&format!("approve {id}")).refused(),
            &["has changed since"],
        );
    }
}

#[test]
fn a_request_goes_when_a_person_decides_by_themselves() {
    let lead = protected("--review always");
    let worktree = submit(&lead, "one", "");
    asked(&worktree.agent("builder"), "review 1 --approve");
    assert_eq!(standing(&lead, "1"), json!(["in-progress", "review"]));
    lead.run("review 1 --approve").ok();
    assert_eq!(lead.git("ls-tree runnrr .requests"), "");
}

#[test]
fn an_agent_cancels_only_what_it_created() {
    let lead = planned();
    let agent = lead.agent("builder");
    agent
        .sh("git runnrr create Mine --blocked-by 1 && git runnrr create Also")
        .ok();
    agent
        .sh("git runnrr unlink 3 1 && git runnrr cancel 3 Mistake")
        .ok();
    asked(&lead.agent("other"), "cancel 4 Mistake");
    // A run's worker goes by the name of whoever started the run.
    let told = agent
        .with_env("RUNNRR_RUN", "RUN-1")
        .run("cancel 4 Mistake");
    assert_eq!(told.code, 3);
    assert_has(&told.stderr, &["Leave it in `git runnrr inbox`"]);
}

#[test]
fn a_hand_edit_is_a_decision_only_when_a_person_saves_it() {
    let lead = planned();
    let agent = lead.agent("builder");
    let prompt = ".runnrr/prompts/verify.md";
    lead.write(prompt, "Say OK.\n");
    assert_has(&lead.run("list").stderr, &["only when a person saves it"]);
    assert_eq!(lead.json("inbox")["unrecorded"][0]["path"], prompt);

    assert_eq!(agent.run("save -m Shorter").code, 3);
    assert!(!lead.dir.join(prompt).exists());
    let request = lead.json("inbox")["requests"][0].take();
    assert_eq!(request["reason"], "Shorter");
    assert_has(request["diff"].as_str().unwrap(), &["+Say OK."]);
    lead.run(&format!("approve {}", request["id"])).ok();
    assert_eq!(lead.read(prompt), "Say OK.\n");

    asked(&agent, "rm prompts/verify.md");
    lead.write(prompt, "Look hard.\n");
    assert_has(
        &lead.run("save").ok(),
        &["-Say OK.", "+Look hard.", "Recorded"],
    );
}

#[test]
fn another_clone_sees_a_request_and_settles_it() {
    let (ann, bob) = two_clones();
    ann.sh("git runnrr create First && git runnrr create Second --blocked-by 1")
        .ok();
    let agent = ann.agent("builder");
    let cancel = asked(&agent, "cancel 1 Needless");
    let start = asked(&agent, "start 2 --reason Quicker");
    bob.sh(&format!(
        "git runnrr sync && git runnrr deny {cancel} && git runnrr approve {start}"
    ))
    .ok();
    ann.run("sync").ok();
    assert!(requests(&ann).is_empty());
    assert_eq!(ticket(&ann, "2")["claim"]["agent"], "builder");
}

#[test]
fn a_model_asks_through_mcp_and_a_person_answers_on_the_page() {
    let lead = planned();
    let mut mcp = Mcp::start(&lead, "--allow-run");
    let cancel = json!({"id": "1", "status": "cancelled", "reason": "Needless"});
    let mut rehearsal = cancel.clone();
    rehearsal["dry_run"] = true.into();
    assert_eq!(mcp.call("move", rehearsal)["isError"], true);
    assert!(requests(&lead).is_empty());
    assert_has(
        &mcp.call("move", cancel)["content"].to_string(),
        &["APPROVAL_REQUIRED", "tool next"],
    );

    let tools = mcp.request("tools/list", json!({})).to_string();
    for word in ["waive", "cancel", "accept\"", "--reason", "--trust"] {
        assert!(!tools.contains(word), "{word} in {tools}");
    }

    let id = &lead.json("inbox")["requests"][0]["id"];
    let answer =
        Web::start(&lead).post("/api/actions", &json!({"action": "approve", "request": id}));
    assert_eq!(answer.status, 200, "{answer:?}");
    assert_eq!(ticket(&lead, "1")["resolution"], "cancelled");
}
