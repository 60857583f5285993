//! The reasons for a person to look.

use super::*;

fn flags(repo: &Repo, id: &str) -> Vec<String> {
    column(&ticket(repo, id)["flags"], "kind")
}

/// A project whose test asks for 1 in `value`.
fn with_a_test() -> Repo {
    let repo = project();
    repo.write("tests/value.sh", "grep -qx 1 value\n");
    repo.sh("echo 1 >value && git add -A && git commit -qm Project")
        .ok();
    repo.run("protect --check 'sh tests/value.sh' --tests 'tests/**' --protected check.sh --protected 'ci/**'").ok();
    repo
}

#[test]
fn any_change_to_a_protected_file_is_flagged() {
    let repo = with_a_test();
    let scripts = [
        "echo >>check.sh",
        "git rm -q check.sh",
        "git mv check.sh other.sh",
        "chmod +x check.sh",
        "mkdir ci; touch ci/new",
    ];
    for (number, script) in (1..).zip(scripts) {
        submit(&repo, &format!("f{number}"), script);
        assert_eq!(flags(&repo, &number.to_string()), ["protected"], "{script}");
    }
}

#[test]
fn a_changed_test_is_flagged_only_if_the_old_one_fails() {
    let repo = with_a_test();
    submit(&repo, "gutted", "echo 2 >value; echo true >tests/value.sh");
    submit(
        &repo,
        "extended",
        "echo 'test -e extended' >>tests/value.sh; touch tests/new.sh",
    );
    assert_eq!(flags(&repo, "1"), ["tests-changed"]);
    assert_eq!(standing(&repo, "2"), json!(["in-progress", "landable"]));
    assert_has(
        &repo.run("review 1").ok(),
        &["It changes tests/value.sh. With the target's copies put back"],
    );
}

#[test]
fn work_that_no_criterion_shows_is_vacuous() {
    let repo = protected("");
    repo.sh("touch old && git add -A && git commit -qm Project")
        .ok();
    submit(&repo, "old", "echo more >>shared");
    assert_eq!(flags(&repo, "1"), ["vacuous"]);

    repo.sh("git runnrr create Prose --criterion 'It is nice' && git runnrr start 2 && git runnrr check 2 1 \
        && git switch -qc nice && touch nice && git add -A && git commit -qm Nice && git runnrr done 2")
        .ok();
    assert_eq!(flags(&repo, "2"), ["vacuous"]);
}

#[test]
fn a_check_that_fails_and_then_passes_on_the_same_tree_is_flaky() {
    let repo = protected("");
    let (_, worktree) = work(&repo, "one", "");
    repo.write("../during", "rm ~/during; exit 1");
    worktree.run("done 1").refused();
    worktree.run("done 1").ok();
    assert_eq!(flags(&repo, "1"), ["flaky"]);

    worktree
        .sh("echo mended >one && git commit -qam Mend && git runnrr done 1")
        .ok();
    assert_eq!(standing(&repo, "1"), json!(["in-progress", "landable"]));
}

#[test]
fn a_criterion_that_fails_and_then_passes_on_the_same_tree_is_flaky() {
    let repo = protected("");
    let (_, worktree) = work(&repo, "one", "");
    worktree
        .run("update 1 --criterion 'cli: `test -e ~/luck`'")
        .ok();
    worktree.run("done 1 --trust").refused();
    worktree.sh("touch ~/luck && git runnrr done 1").ok();
    assert_eq!(flags(&repo, "1"), ["flaky"]);
}

#[test]
fn flags_are_found_again_at_landing() {
    let repo = protected("");
    submit(&repo, "one", "echo more >>shared");
    repo.run("protect --protected shared").ok();

    let landing = repo.json("land --all");
    assert_eq!(
        (fates(&landing).as_str(), landing["cause"].as_str()),
        ("/ / 1", Some("NOT_LANDED"))
    );
    assert_eq!(standing(&repo, "1"), json!(["in-progress", "review"]));
    repo.run("review 1 --approve").ok();
    assert_eq!(fates(&repo.json("land --all")), "1 / /");
}

#[test]
fn a_change_that_follows_a_rename_into_a_protected_place_is_flagged() {
    let repo = with_a_test();
    submit(&repo, "one", "echo second >>shared");
    repo.sh("mkdir ci && git mv shared ci && git commit -qm Project")
        .ok();
    assert_eq!(fates(&repo.json("land --all")), "/ / 1");
    assert_eq!(
        ticket(&repo, "1")["flags"][0]["detail"],
        "It changes ci/shared."
    );
}

#[test]
fn a_reviewing_worker_clears_flaky_for_the_landing_too() {
    let repo = protected("");
    set_worker(&repo, "reviewWorker", "*) echo OK ;;");
    let (_, worktree) = work(&repo, "one", "");
    repo.write("../during", "rm ~/during; exit 1");
    worktree.run("done 1").refused();
    worktree.run("done 1").ok();
    assert_eq!(fates(&repo.json("land --all")), "1 / /");
}
