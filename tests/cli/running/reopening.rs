//! A ticket that is reopened reaches a worker again, and one that was only put aside does not.

use super::*;

/// Keeps each prompt that it executes.
const KEEPER: &str = r#"execute:*) cat "$1" >>~/prompts ;;"#;

fn executions(repo: &Repo) -> usize {
    calls(repo).matches("execute").count()
}

#[test]
fn a_reopened_ticket_reaches_a_worker_with_the_reason_whatever_is_ticked() {
    for boxes in ["", "--criterion Works", "--task Build --criterion Works", "--task 'cli: true'"] {
        let repo = with_worker(KEEPER);
        repo.sh(&format!("git runnrr create Login {boxes} && git runnrr run --queue --trust")).ok();
        calls(&repo);
        take(&repo, "prompts");

        repo.agent("lead").run("move 1 todo --reason 'It forgets the user'").ok();
        assert_eq!(repo.json("run --queue --dry-run")["would_run"][0]["text"], "Login", "{boxes}");
        repo.run("run --queue").ok();

        assert_eq!(calls(&repo), "execute Login, verify Login", "{boxes}");
        let prompt = take(&repo, "prompts");
        assert_has(&prompt, &["# Background, , ## Why this ticket was reopened, , lead: Moved to todo: It forgets"]);
        assert_eq!(ticket(&repo, "1")["status"], "done");
    }
}

#[test]
fn every_route_of_reopening_counts() {
    let by_hand = "mkdir -p .runnrr/tickets/todo && mv $(find .runnrr/tickets/done -name '*001.md') .runnrr/tickets/todo/";
    let elsewhere = "git init -q --bare ../origin && git remote add origin ../origin && git push -q origin main \
        && git runnrr sync && git clone -q ../origin ../other \
        && (cd ../other && git runnrr init && git runnrr move 1 todo && git runnrr sync) && git runnrr sync";
    let routes = ["git runnrr move 1 todo", "git runnrr undo", "git runnrr start 1", by_hand, elsewhere];

    for route in routes {
        let repo = with_worker("");
        repo.sh("git runnrr create Login && git runnrr run 1 --all").ok();
        assert_eq!(executions(&repo), 1);

        repo.sh(&format!("{route} && git runnrr run 1 --all")).ok();
        assert_eq!(executions(&repo), 1, "{route}");
    }
}

#[test]
fn a_task_that_a_worker_does_after_the_reopening_answers_it() {
    let repo = with_worker(KEEPER);
    repo.sh("git runnrr create Login --task Build && git runnrr run 1 --all").ok();
    calls(&repo);

    repo.run("move 1 todo --reason 'It needs a test'").ok();
    repo.replace(".runnrr/tickets/todo/TICKET-001.md", "- [x] Build\n", "- [x] Build\n- [ ] Test\n");
    repo.sh("git runnrr run 1 && git runnrr run 1").ok();

    assert_eq!(calls(&repo), "execute Test, verify Test");
    assert_has(&take(&repo, "prompts"), &["Why this ticket was reopened"]);
    assert_eq!(ticket(&repo, "1")["status"], "done");
}

#[test]
fn a_ticket_that_was_only_put_aside_does_not_pay_for_its_worker_twice() {
    let repo = with_worker("");
    repo.run("create Login --criterion 'cli: `true`'").ok();
    parked(repo.run("run --queue"));
    repo.run("runs 1 --cancel").ok();
    assert_eq!(executions(&repo), 1);

    repo.sh("git runnrr log 1 'Looked at it' && git runnrr start 1 && git runnrr release 1 --reason Later").ok();
    repo.sh("git runnrr move 1 backlog && git runnrr move 1 todo && git runnrr run --queue --trust").ok();

    assert_eq!(executions(&repo), 0);
    assert_eq!(ticket(&repo, "1")["status"], "done");
}

#[test]
fn a_log_entry_is_no_record_of_work_and_a_failed_run_voids_one() {
    let repo = with_worker("");
    repo.run("create Login --criterion 'cli: `test -f login`'").ok();
    repo.run("log 1 'A worker has worked on the whole ticket, in RUN-9.'").ok();

    for _ in 0..2 {
        repo.run("run 1 --all --trust").refused();
        assert_eq!(executions(&repo), 1);
    }
}

#[test]
fn work_in_one_clone_does_not_answer_a_reopening_in_another() {
    let repo = with_worker("");
    repo.sh("git init -q --bare ../origin && git remote add origin ../origin && git push -q origin main").ok();
    repo.sh("git runnrr create Login --criterion 'cli: `true`' && git runnrr sync").ok();
    repo.sh("git clone -q ../origin ../other && cd ../other && git runnrr init").ok();
    repo.beside("other").sh("git runnrr cancel 1 No && git runnrr move 1 todo && git runnrr sync").ok();

    parked(repo.run("run --queue"));
    repo.sh("git runnrr runs 1 --cancel && git runnrr sync").ok();
    assert_eq!(executions(&repo), 1);

    repo.run("run --queue --trust").ok();
    assert_eq!(executions(&repo), 1);
}
