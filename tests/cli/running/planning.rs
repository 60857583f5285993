//! `plan`.

use super::*;

#[test]
fn a_sentence_becomes_a_file_of_tasks_and_is_run() {
    let repo = with_worker(
        "plan:*) printf 'Here:\\n```\\n- [ ] quick: Page\\n    * [ ] quick: Form\\n- [x] Sneaked\\n- [ ] cli: `touch x`\\n```\\n' ;;",
    );
    assert_has(
        &parked(repo.run("plan shop.md 'Sell hats.' --run")),
        &["touch x"],
    );
    assert_eq!(
        repo.read("shop.md"),
        "Sell hats.\n\n- [x] quick: Page\n  - [x] quick: Form\n- [ ] cli: `touch x`\n"
    );
    assert_eq!(calls(&repo), "plan , plan , execute Form, execute Page");
}

#[test]
fn a_planner_may_edit_the_file_but_not_its_ticks() {
    let repo = with_checklist(
        "- [x] Old\n",
        r#"plan:*) echo "- [ ] New $(wc -l <~/calls)" >>"$RUNNRR_FILE" ;;"#,
    );
    assert_eq!(repo.run("plan todo.md").ok(), "Added 2 tasks to todo.md.\n");
    assert_eq!(
        repo.json("plan todo.md --scans 1")["tasks"],
        json!(["New 3"])
    );
    for cheat in ["s/ ] New 1/x] New 1/", "/Old/d"] {
        let before = repo.read("todo.md");
        let cheat = worker(&repo, "cheat", &format!("*) sed -i '{cheat}' todo.md ;;"));
        assert_has(
            &repo
                .run(&format!("plan todo.md --worker '{cheat}'"))
                .refused(),
            &["taken back"],
        );
        assert_eq!(repo.read("todo.md"), before);
    }
}

#[test]
fn a_ticket_gets_tasks_and_an_epic_gets_tickets() {
    let plan = "Sure.\\n```markdown\\n## Carts\\nname: carts\\n\\n- [ ] It survives a reload\\n\\n## Checkout\\nafter: carts\\n```\\nAnything else?\\n";
    let repo = with_worker(&format!(
        "tickets:*) grep -q Guests \"$1\" && printf '{plan}' ;; plan:*) echo '- [ ] Add a table' ;;"
    ));
    repo.run("epic create Shop --goal 'Guests can buy.'").ok();
    assert_has(&repo.run("plan EPIC-001").ok(), &["Added 2 tickets"]);
    let second = ticket(&repo, "2");
    assert_eq!(
        json!([second["epic"], second["blocked_by"], second["goal_text"]]),
        json!(["EPIC-001", ["TICKET-001"], null])
    );
    repo.sh("git runnrr plan epic-1 && git runnrr plan 1 'With a cookie.'")
        .ok();
    assert_eq!(repo.json("list")["total"], 2);
    let first = ticket(&repo, "1");
    assert_eq!(
        json!([first["goal_text"], first["tasks"]]),
        json!(["With a cookie.", [{"text": "Add a table", "done": false}]])
    );
}

#[test]
fn deep_splits_each_task_level_by_level() {
    let repo = with_checklist(
        "# Plan\r\n\r\n- [ ] Build\r\n  - use oak\r\n- [x] Buy\r\n- [ ] cli: `true`\r\n- [ ] Paint\r\n",
        r#"plan:*) case $(tail -n 1 "$1") in Build) printf -- '- [ ] Frame\n- [ ] Roof\n' ;; Roof) echo '- [ ] Tiles' ;; Tiles) echo '- [ ] Too deep' ;; *) echo NONE ;; esac ;;"#,
    );
    assert_eq!(
        repo.run("plan todo.md --deep 2").ok(),
        "Added 3 tasks to todo.md.\n"
    );
    assert_eq!(
        repo.read("todo.md"),
        "# Plan\r\n\r\n- [ ] Build\r\n  - use oak\r\n  - [ ] Frame\r\n  - [ ] Roof\r\n    - [ ] Tiles\r\n- [x] Buy\r\n- [ ] cli: `true`\r\n- [ ] Paint\r\n"
    );
    assert_eq!(calls(&repo).split(", ").count(), 5);
}
