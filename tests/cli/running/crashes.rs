//! A run that is killed is told from a live one, and repeats nothing unasked.

use super::*;

const TASKS: &str = "- [ ] A\n- [ ] cli: `echo command >>~/calls`\n- [ ] for: x, y\n  - [ ] quick: B\n- [ ] memory: Notes\n";
const ARMS: &str = "verify:A) [ -e mended ] && echo OK || echo NOT_OK ;; repair:*) touch mended ;; remember:*) echo Kept ;;";

/// Takes the run up as a person would: by looking whether the interrupted step took effect.
fn resume(repo: &Repo) {
    let record = repo.json("runs 1")["run"].clone();
    assert_eq!(record["live"], false);
    if record["state"] != "dispatching" {
        assert_eq!(repo.json("inbox")["count"], 1);
        repo.run("run RUN-1").ok();
        return;
    }
    assert_has(
        &parked(repo.run("run RUN-1")),
        &["may have taken effect", "git runnrr reconcile RUN-1"],
    );
    wait_for(
        repo,
        "flock -n -s .git/runnrr/runs/RUN-1/$(git runnrr runs 1 --json | grep -o '\"number\":[0-9]*' | tail -1 | cut -d: -f2).stdout true",
    );
    let has_happened =
        repo.sh("cat ~/calls").stdout.lines().count() == record["steps"].as_array().unwrap().len();
    repo.run(if has_happened {
        "reconcile 1 --done"
    } else {
        "reconcile 1 --retry"
    })
    .ok();
}

#[test]
fn a_kill_before_each_entry_of_the_checkpoint_repeats_and_loses_nothing() {
    let template = with_checklist(TASKS, ARMS);
    if template.sh("strace -o /dev/null true").code != 0 {
        return crate::sandbox::skip("strace does not work here");
    }
    template.sh("git runnrr create Login --criterion Works && git runnrr trust 'echo command >>~/calls'").ok();
    template.replace(
        ".runnrr/tickets/todo/TICKET-001.md",
        "## Tasks\n",
        &format!("## Tasks\n\n{TASKS}"),
    );
    template.run("save").ok();
    for (target, result) in [
        ("todo.md", "cat todo.md todo.memory.md"),
        ("1", "git log --format=%s runnrr"),
    ] {
        let repo = template.beside("copy");
        let mut expected = None;
        // 0 is the run that nothing disturbs. Every entry takes minutes, so that is left to CI.
        for entry in (0..).step_by(if std::env::var_os("RUNNRR_EVERY_KILL").is_some() {
            1
        } else {
            9
        }) {
            template
                .sh("rm -rf ../copy ~/calls && cp -a . ../copy")
                .ok();
            let kill = format!(
                "strace -o /dev/null -P $PWD/.git/runnrr/runs/RUN-1/checkpoint.jsonl -e trace=write -e inject=write:signal=KILL:when={entry}"
            );
            let outcome = repo.sh(&format!(
                "{} git-runnrr run {target} --all",
                if entry > 0 { &kill } else { "" }
            ));
            if entry > 0 && outcome.code == 0 {
                println!("{target}: the checkpoint has under {entry} entries");
                assert!(entry > 80, "{entry}");
                break;
            } else if entry > 0 {
                resume(&repo);
            }
            let effects = (calls(&repo), repo.sh(result).ok());
            assert_eq!(
                &effects,
                expected.get_or_insert_with(|| effects.clone()),
                "{target}, killed at {entry}"
            );
        }
    }
}

#[test]
fn a_worker_that_outlives_its_run_is_not_reconciled_until_it_ends() {
    let repo = with_checklist(
        "- [ ] A\n",
        "execute:*) [ -e ~/began ] && exit; echo Half way; echo $$ >~/began; kill -9 $PPID; sleep 600 ;;",
    );
    assert_eq!(repo.run("run todo.md").code, -1);
    assert_eq!(state(&repo, "1"), json!(["dispatching", false]));
    assert_has(&repo.run("runs 1").ok(), &["killed", "Half way"]);
    for again in ["run todo.md", "run todo.md --all"] {
        assert_has(&parked(repo.run(again)), &["was killed during step 1"]);
    }
    assert_has(
        &repo.run("reconcile 1 --retry").refused(),
        &["still running"],
    );
    repo.sh("kill -9 -$(cat ~/began); printf '{\"event\":\"noted\",\"ke' >>.git/runnrr/runs/RUN-1/checkpoint.jsonl")
        .ok();
    wait_for(&repo, "flock -n -s .git/runnrr/runs/RUN-1/1.stdout true");
    assert_has(
        &repo.agent("lead").run("reconcile 1 --fail").refused(),
        &["lead called it failed"],
    );
    assert_has(&repo.run("reconcile 1 --done").refused(), &["has ended"]);
    assert_eq!(calls(&repo), "execute A");
}
