//! Hand edits in `.runnrr/`.

use insta::assert_snapshot;
use serde_json::json;

use super::*;

#[test]
fn an_edit_is_recorded_as_typed_in_a_commit_of_its_own() {
    let repo = with_ticket();
    repo.replace(TODO, "Let people in.", "Let members in.");
    let typed = repo.read(TODO);
    let before = tip(&repo);
    assert_has(
        &repo.run("diff").ok(),
        &[
            &format!("+++ {TODO}\n"),
            "-Let people in.\n+Let members in.\n",
        ],
    );
    assert_eq!(tip(&repo), before);
    assert_snapshot!(repo.transcript(&["save"]), @r"
    $ git runnrr save
    Recorded TICKET-001
    ");
    assert_eq!(
        (stored(&repo, TODO), repo.read(TODO)),
        (typed.clone(), typed)
    );
    assert_snapshot!(repo.transcript(&["diff", "save"]), @r"
    $ git runnrr diff
    ! Every edit is recorded.
    $ git runnrr save
    Nothing to record.
    ");
    repo.replace(TODO, "[ ] First", "[x] First");
    repo.run("log 1 Note").ok();
    assert_eq!(
        repo.git("log -2 --format=%s runnrr"),
        "TICKET-001: log: Note\nTICKET-001: edited: Login"
    );
}

#[test]
fn moving_the_file_or_changing_its_status_asks_for_the_transition() {
    let repo = with_ticket();
    repo.sh(&format!("mv {TODO} {STARTED} && git runnrr list"))
        .ok();
    assert_eq!(subject(&repo), "TICKET-001: todo -> in-progress: Login");
    assert_has(
        &repo.read(STARTED),
        &["status: in-progress\n", "claim: {agent: Tester@project"],
    );
    repo.replace(STARTED, "status: in-progress", "status: To Do");
    assert_eq!(ticket(&repo, "1")["path"], TODO);
    assert!(!exists(&repo, STARTED));
    repo.write(DONE, repo.read(TODO).replace("[ ]", "[x]"));
    repo.sh(&format!("rm {TODO} && git runnrr list")).ok();
    assert_eq!(subject(&repo), "TICKET-001: todo -> done: Login");
    repo.sh(&format!(
        "mkdir .runnrr/tickets/todo/later && mv {DONE} .runnrr/tickets/todo/later/"
    ))
    .ok();
    assert_eq!(repo.json("next")["ticket"]["id"], "TICKET-001");
    repo.run("verify").ok();
}

#[test]
fn an_edit_that_breaks_a_rule_is_neither_recorded_nor_overwritten() {
    let repo = with_ticket();
    repo.sh(&format!(
        "git runnrr create Other && git worktree add -q ../other && mv {TODO} {DONE}"
    ))
    .ok();
    repo.replace(DONE, "Let people in.", "Precious words.");
    let typed = repo.read(DONE);
    let place = place(&repo, DONE, "First");
    assert_has(
        &repo.run("log 1 Note").refused(),
        &[&place, "git runnrr restore TICKET-001"],
    );
    let listing = repo.run("list");
    assert_eq!(
        listing.stderr.matches(&format!("warning: {place}")).count(),
        1,
        "{listing:?}"
    );
    assert_has(&listing.ok(), &["TICKET-001  todo"]);
    assert_eq!(repo.json("next")["ticket"]["id"], "TICKET-002");
    assert_eq!(
        each(&repo.json("status")["unrecorded"], "code"),
        json!(["INCOMPLETE_CRITERIA"])
    );
    repo.beside("other").run("log 1 Meanwhile").ok();
    repo.run("log 2 Unhindered").ok();
    assert_eq!(
        (repo.read(DONE), exists(&repo, TODO)),
        (typed.clone(), false)
    );

    let kept = repo.json("restore 1")["kept"][0]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!((repo.read(&kept), exists(&repo, DONE)), (typed, false));
    assert_has(&repo.read(TODO), &["Let people in.", "Meanwhile"]);
    assert_eq!(repo.run("list").stderr, "");
}

#[test]
fn a_held_edit_goes_through_once_it_is_put_right() {
    let repo = with_ticket();
    repo.run("log 1 Original").ok();
    repo.replace(TODO, "Original", "Rewritten");
    assert_eq!(refusal(&repo, "save -m Please"), "LOG_REWRITTEN");
    repo.replace(TODO, "Rewritten", "Original");
    repo.replace(TODO, "status: todo", "status: blocked");
    assert_eq!(refusal(&repo, "save"), "INVALID_TRANSITION");
    repo.replace(
        TODO,
        "status: blocked",
        "status: done\nresolution: imported",
    );
    assert_eq!(refusal(&repo, "save -m Please"), "INCOMPLETE_CRITERIA");
    repo.replace(TODO, "imported", "cancelled");
    assert_has(&repo.run("save").refused(), &["git runnrr save -m REASON"]);
    repo.run("save -m 'Not wanted'").ok();
    assert_eq!(ticket(&repo, "1")["resolution"], "cancelled");
    repo.run("verify").ok();
}

#[test]
fn one_bad_edit_does_not_hold_back_the_others() {
    let repo = with_decision();
    repo.replace(ADR, "cookies", "tokens");
    repo.replace(TODO, "status: todo", "status: done");
    repo.write(".runnrr/context/glossary.md", "# Words\n");
    let complaints = repo.run("save").refused();
    assert_eq!(
        (
            complaints.matches(TODO).count(),
            complaints.matches(ADR).count()
        ),
        (1, 1),
        "{complaints}"
    );
    assert_eq!(stored(&repo, "context/glossary.md"), "# Words\n");
}

#[test]
fn a_hand_edit_neither_takes_nor_overrides_a_claim() {
    let repo = with_ticket();
    repo.agent("ada").run("start 1").ok();
    repo.replace(STARTED, "agent: ada", "agent: bob");
    assert_eq!(ticket(&repo.agent("bob"), "1")["claim"]["agent"], "ada");
    repo.sh(&format!("mv {STARTED} {TODO}")).ok();
    assert_eq!(refusal(&repo.agent("bob"), "save"), "ALREADY_CLAIMED");
}

#[test]
fn a_stale_buffer_undoes_no_tick_move_or_entry() {
    for path in [TODO, STARTED] {
        let repo = with_ticket();
        let buffer = repo.read(TODO);
        repo.sh("git runnrr start 1 && git runnrr check 1 1 && git runnrr log 1 Note")
            .ok();
        let current = repo.read(STARTED);
        repo.write(path, &buffer);
        repo.run("list").ok();
        assert_eq!(
            (repo.read(STARTED), exists(&repo, TODO)),
            (current, false),
            "{path}"
        );
        repo.write(
            path,
            buffer
                .replace("Let people in.", "Let members in.")
                .replace("[ ] Second", "[x] Second"),
        );
        let merged = ticket(&repo, "1");
        assert_eq!(
            json!([merged["status"], merged["goal_text"]]),
            json!(["in-progress", "Let members in."])
        );
        assert_eq!(
            each(&merged["acceptance_criteria"], "done"),
            json!([true, true])
        );
        assert_eq!(
            (
                each(&merged["execution_log"], "message"),
                exists(&repo, TODO)
            ),
            (json!(["Note"]), false)
        );
    }
}

#[test]
fn a_stale_buffer_cannot_reopen_an_accepted_decision() {
    let repo = Repo::new();
    repo.run("adr create Sessions --context C --decision Cookies")
        .ok();
    let buffer = repo.read(ADR);
    repo.run("adr accept 1").ok();
    let accepted = repo.read(ADR);
    repo.write(ADR, &buffer);
    repo.run("save").ok();
    assert_eq!(repo.read(ADR), accepted);
    repo.write(ADR, buffer.replace("Cookies", "Tokens"));
    assert_eq!(refusal(&repo, "save"), "ADR_FROZEN");
}

#[test]
fn a_ticket_written_by_hand_survives_its_editors_second_save() {
    let repo = Repo::new();
    let buffer =
        "---\ntitle: By hand\n---\n\n## Goal\n\nDraft.\n\n## Acceptance Criteria\n\n- [ ] Works\n";
    repo.write(TODO, buffer);
    assert_eq!(repo.json("create Next")["ticket"]["id"], "TICKET-002");
    repo.sh("git runnrr check 1 1 && git runnrr start 1 && git runnrr log 1 Note")
        .ok();
    let mut expected = ticket(&repo, "1");
    repo.write(TODO, buffer.replace("Draft.", "Final."));
    let saved = ticket(&repo, "1");
    (expected["goal_text"], expected["updated_at"]) =
        (json!("Final."), saved["updated_at"].clone());
    assert_eq!(saved, expected);
}

#[test]
fn edits_in_two_worktrees_merge_unless_they_clash() {
    let repo = with_ticket();
    repo.sh("git worktree add -q ../other && git -C ../other runnrr list")
        .ok();
    let other = repo.beside("other");
    repo.replace(TODO, "priority: medium", "priority: high");
    other.replace(TODO, "Let people in.", "Theirs.");
    repo.replace(CONVENTIONS, "# Conventions", "# Rules");
    other.write(CONVENTIONS, other.read(CONVENTIONS) + "\nUse tabs.\n");
    repo.sh("git runnrr save && git -C ../other runnrr save && git runnrr list")
        .ok();
    assert_has(&repo.read(TODO), &["priority: high", "Theirs."]);
    assert_has(&repo.read(CONVENTIONS), &["# Rules", "Use tabs."]);
    other.run("update 1 --goal One").ok();
    repo.replace(TODO, "Theirs.", "Another");
    assert_eq!(refusal(&repo, "save"), "EDIT_CONFLICT");
    assert_has(&repo.read(TODO), &["Another"]);
}

#[test]
fn a_missing_file_or_folder_is_written_again() {
    let repo = with_decision();
    let before = tip(&repo);
    let files = repo.sh("find .runnrr | sort").ok();
    let removals = [
        &format!("rm {TODO} {ADR} {CONVENTIONS}"),
        "rm -r .runnrr/tickets",
        "rm .runnrr/runnrr.yml",
        "git clean -qfdx",
    ];
    for removal in removals {
        let outcome = repo.sh(&format!("{removal} && git runnrr list"));
        assert_eq!(
            (outcome.code, outcome.stderr.as_str()),
            (0, ""),
            "{removal}"
        );
        assert_eq!(
            (tip(&repo), repo.sh("find .runnrr | sort").ok()),
            (before.clone(), files.clone()),
            "{removal}"
        );
    }
}

#[test]
fn a_buffer_saved_after_git_clean_is_an_edit() {
    let repo = with_ticket();
    let buffer = repo.read(TODO);
    repo.sh("git runnrr start 1 && git clean -qfdx").ok();
    repo.write(TODO, buffer.replace("Let people in.", "Saved late."));
    let saved = ticket(&repo, "1");
    assert_eq!(
        json!([saved["status"], saved["goal_text"]]),
        json!(["in-progress", "Saved late."])
    );
}

#[test]
fn rm_deletes_only_context_and_workflow_files() {
    let repo = with_ticket();
    repo.write(".runnrr/workflows/ship.xmd", "# Ship\n");
    repo.run("save").ok();
    assert_snapshot!(repo.transcript(&["rm .runnrr/workflows/ship.xmd"]), @r"
    $ git runnrr rm .runnrr/workflows/ship.xmd
    Removed .runnrr/workflows/ship.xmd
    ");
    assert!(!exists(&repo, ".runnrr/workflows/ship.xmd"));
    for (name, cause) in [
        ("1", "DELETED"),
        ("runnrr.yml", "DELETED"),
        ("context/no.md", "NOT_FOUND"),
        ("../x.md", "NOT_FOUND"),
    ] {
        assert_eq!(refusal(&repo, &format!("rm {name}")), cause);
    }
}

#[test]
fn edit_runs_gits_editor_and_records_the_result() {
    let repo = with_ticket();
    let editing = |repo: &Repo, script: &str| {
        repo.with_env(
            "GIT_EDITOR",
            &format!(
                "f() {{ sed '{script}' \"$1\" >\"$HOME/new\" && cat \"$HOME/new\" >\"$1\"; }}; f"
            ),
        )
    };
    assert_eq!(refusal(&repo, "edit 1"), "USAGE");
    assert_eq!(
        editing(&repo, "s/people/members/").json("edit 1")["changed"],
        true
    );
    assert_eq!(
        editing(&repo, "s/people/members/").json("edit 1")["changed"],
        false
    );
    assert_eq!(
        refusal(&editing(&repo, "s/: todo/: done/"), "edit 1"),
        "INCOMPLETE_CRITERIA"
    );
    editing(&repo, "s/- . ./- [x]/").run("edit 1").ok();
    assert_has(&stored(&repo, DONE), &["Let members in.", "- [x] Second"]);
    repo.with_env("GIT_EDITOR", "echo Words >")
        .run("edit context/glossary.md")
        .ok();
    assert_eq!(stored(&repo, "context/glossary.md"), "Words\n");

    repo.sh("git clone -q --bare . ../bare").ok();
    let bare = repo.beside("bare");
    editing(&bare, "s/members/all/").run("edit 1").ok();
    assert_eq!(ticket(&bare, "1")["goal_text"], "Let all in.");
    assert_has(
        &editing(&bare, "s/.x. First/[ ] First/")
            .run("edit 1")
            .refused(),
        &["Your text is in "],
    );
}
