//! ADRs: open while proposed, frozen once accepted.

use insta::assert_snapshot;
use serde_json::json;

use super::*;

fn adr(repo: &Repo, id: &str) -> Value {
    repo.json(&format!("adr describe {id}"))["adr"].clone()
}

fn body(repo: &Repo) -> String {
    repo.read(ADR).split_once("\n---\n").unwrap().1.to_owned()
}

#[test]
fn a_proposal_may_change_until_it_is_accepted() {
    let repo = Repo::new();
    repo.run("adr create Draft --context C --decision Old").ok();
    repo.run("adr update 1 --decision New").ok();
    repo.replace(ADR, "title: Draft", "title: Final");
    assert_snapshot!(repo.transcript(&["adr accept 1"]), @r"
    $ git runnrr adr accept 1
    ADR-001 is accepted: Final
    ");
    assert_eq!(adr(&repo, "1")["decision_text"], "New");
    for flags in ["--decision Newer", "--title Other", "--tag late"] {
        assert_eq!(
            refusal(&repo, &format!("adr update 1 {flags}")),
            "ADR_FROZEN"
        );
    }
}

#[test]
fn no_hand_edit_changes_an_accepted_decision() {
    let repo = with_decision();
    let accepted = repo.read(ADR);
    for (old, new, line) in [
        ("Use cookies.", "Use tokens.", "Use tokens."),
        ("title: Sessions", "title: Tokens", "title:"),
        ("status: accepted", "status: proposed", "status:"),
        ("status: accepted", "status: superseded", "status:"),
        (
            "## Alternatives",
            "## Alternatives\n\n## Errata\n\nUndated.",
            "Undated.",
        ),
        (
            "Never in URLs.",
            "\n## Errata\nNever in URLs.",
            "Never in URLs.",
        ),
    ] {
        repo.replace(ADR, old, new);
        let typed = repo.read(ADR);
        let place = place(&repo, ADR, line);
        assert_has(
            &repo.run("save -m Please").refused(),
            &[&place, "git runnrr restore ADR-001"],
        );
        assert_eq!(
            (stored(&repo, ADR), repo.read(ADR)),
            (accepted.clone(), typed)
        );
        repo.run("restore ADR-001").ok();
        assert_eq!(repo.read(ADR), accepted);
    }
    assert_eq!(refusal(&repo, "rm adrs/ADR-001.md"), "DELETED");
}

#[test]
fn what_editors_do_unasked_is_no_change_to_a_decision() {
    let repo = with_decision();
    repo.write(
        ADR,
        format!(
            "\u{feff}{}",
            repo.read(ADR).trim_end().replace('\n', "\r\n")
        ),
    );
    repo.sh("git runnrr save && git runnrr verify").ok();
    assert_eq!(
        adr(&repo, "1")["decision_text"],
        "Use cookies.\nNever in URLs."
    );
}

#[test]
fn an_accepted_decision_gains_links_and_errata_but_loses_neither() {
    let repo = with_decision();
    let decided = body(&repo);
    repo.run("link 1 adr-1").ok();
    assert_eq!(body(&repo), decided);
    assert_eq!(refusal(&repo, "unlink 1 adr-1"), "ADR_FROZEN");
    repo.run("adr amend 1 'Secure ones.\n## Decision\nUse tokens.'")
        .ok();
    assert_snapshot!(repo.transcript(&["adr amend 1 Again"]), @r"
    $ git runnrr adr amend 1 Again
    Amended ADR-001 (erratum 2)
    ");
    assert!(body(&repo).starts_with(&decided));
    let amended = adr(&repo, "1");
    assert_eq!(amended["decision_text"], "Use cookies.\nNever in URLs.");
    assert_eq!(
        each(&amended["errata"], "message"),
        json!(["Secure ones.\n## Decision\nUse tokens.", "Again"])
    );
    repo.run("verify").ok();
    repo.replace(ADR, "Secure ones.", "Any.");
    assert_eq!(refusal(&repo, "save"), "ADR_FROZEN");
}

#[test]
fn a_decision_is_superseded_when_its_successor_is_accepted() {
    let repo = with_decision();
    let decided = body(&repo);
    repo.run("adr create Tokens --context C --decision D --supersedes 1")
        .ok();
    repo.run("adr create Rival --context C --decision D").ok();
    repo.run("adr supersede 1 3").ok();
    assert_eq!(adr(&repo, "1")["status"], "accepted");
    repo.run("adr accept 2").ok();
    let old = adr(&repo, "1");
    assert_eq!(
        json!([
            old["status"],
            old["superseded_by"],
            adr(&repo, "2")["supersedes"]
        ]),
        json!(["superseded", "ADR-002", "ADR-001"])
    );
    assert_eq!(body(&repo), decided);
    for command in [
        "adr accept 3",
        "adr supersede 1 3",
        "adr supersede 2 2",
        "adr supersede 2 1",
    ] {
        assert_eq!(refusal(&repo, command), "INVALID_TRANSITION");
    }
    repo.sh("git runnrr adr create Last --context C --decision D && git runnrr adr accept 4")
        .ok();
    assert_snapshot!(repo.transcript(&["adr supersede 2 --by 4"]), @r"
    $ git runnrr adr supersede 2 --by 4
    ADR-002 is superseded: Tokens
    ADR-004 is accepted: Last
    ");
    repo.run("verify").ok();
}

#[test]
fn deprecating_keeps_the_text_and_is_final() {
    let repo = with_decision();
    repo.run("adr deprecate 1 'No more logins'").ok();
    let before = tip(&repo);
    repo.run("adr deprecate 1 Twice").ok();
    assert_eq!(tip(&repo), before);
    let deprecated = adr(&repo, "1");
    assert_eq!(
        (
            &deprecated["status"],
            each(&deprecated["errata"], "message")
        ),
        (&json!("deprecated"), json!(["Deprecated: No more logins"]))
    );
    assert_eq!(repo.json("adr accept 1")["code"], "ACCEPT_FAILED");
    assert_eq!(refusal(&repo, "adr update 1 --decision X"), "ADR_FROZEN");
}
