//! Every kind of repository, and `doctor`.

use crate::sandbox::assert_has;
use serde_json::{Value, json};

use super::{
    answer, cause, cloned, column, messages, published, run_all, server, share, skip, team, ticket,
};
use crate::sandbox::Repo;

/// A ticket's whole life, with a hand edit, a merge and the server's hook, between two clones of one server.
#[track_caller]
fn lives(ann: &Repo, bob: &Repo) {
    run_all(&server(ann), &["hooks install"]);
    run_all(ann, &["init", "create One --criterion Fast", "sync"]);
    run_all(bob, &["init", "log 1 Bob"]);
    assert_eq!(answer(ann, "next --claim --sync")["confirmed"], true);
    assert_eq!(cause(ann, "done 1"), "INCOMPLETE_CRITERIA");
    ann.git("pack-refs --all");
    ann.replace(".runnrr/tickets/in-progress/TICKET-001.md", "[ ]", "[x]");
    run_all(ann, &["log 1 Ann", "done 1"]);
    assert_eq!(share(bob, ann)["merged"], true);
    assert!(
        bob.read(".runnrr/tickets/done/TICKET-001.md")
            .contains("- [x] Fast")
    );
    assert_eq!(messages(bob, "1"), ["Bob", "Ann"]);
    assert!(
        ann.git("log -2 --format=%B runnrr --")
            .contains(&format!("Runnrr-Code: {}", ann.git("rev-parse HEAD")))
    );
    assert!(
        ann.git("reflog show refs/heads/runnrr")
            .contains("TICKET-001: in-progress -> done")
    );
    run_all(ann, &["doctor"]);
    ann.git("fsck --strict");
}

fn lives_in_clones_of(repo: &Repo) {
    lives(&cloned(repo, "ann", ""), &cloned(repo, "bob", ""));
}

/// A server of another format, or `None` if git lacks it.
fn published_as(variable: &str, value: &str, check: &str) -> Option<Repo> {
    let repo = Repo::plain().with_env(variable, value).beside("code");
    if repo
        .sh(&format!("git init -q && git rev-parse {check}"))
        .stdout
        .trim()
        != value
    {
        skip(&format!("this git has no {value}"));
        return None;
    }
    server(&repo).git("init -q --bare");
    repo.sh("git commit -q --allow-empty -m Start && git push -q ../server.git main")
        .ok();
    Some(repo)
}

#[test]
fn sha256() {
    if let Some(repo) = published_as("GIT_DEFAULT_HASH", "sha256", "--show-object-format") {
        lives_in_clones_of(&repo);
    }
}

#[test]
fn reftable() {
    if let Some(repo) = published_as("GIT_DEFAULT_REF_FORMAT", "reftable", "--show-ref-format") {
        lives_in_clones_of(&repo);
    }
}

#[test]
fn each_git_on_the_path() {
    let repo = Repo::plain();
    let mut seen = Vec::new();
    let path = repo.sh("printf %s \"$PATH\"").ok();
    for folder in path.split(':') {
        let version = repo.sh(&format!("'{folder}/git' --version")).stdout;
        if !version.is_empty() && !seen.contains(&version) {
            seen.push(version);
            lives_in_clones_of(&published().with_env("PATH", &format!("{folder}:{path}")));
        }
    }
    if seen.len() < 2 {
        skip("there is no second version of git on PATH");
    }
}

#[test]
fn worktrees_of_a_bare_repository() {
    let repo = published();
    let bare = cloned(&repo, "bare.git", "--bare");
    bare.sh("git worktree add -q --detach ../one && git worktree add -q --detach ../two")
        .ok();
    let before = bare.git("worktree list");
    lives(&repo.beside("one"), &cloned(&repo, "bob", ""));
    run_all(&bare, &["log 1 Bare"]);
    assert_eq!(messages(&repo.beside("two"), "1"), ["Bob", "Ann", "Bare"]);
    assert_eq!(bare.git("worktree list"), before);
}

#[test]
fn a_linked_worktree() {
    let repo = published();
    repo.git("worktree add -q -b side ../side");
    lives(&repo.beside("side"), &cloned(&repo, "bob", ""));
    assert_eq!(ticket(&repo, "1")["status"], "done");
}

#[test]
fn a_submodule_has_a_workspace_of_its_own() {
    let repo = published();
    let url = "\"$(cd ../server.git && pwd)\"";
    repo.sh(&format!(
        "git -c protocol.file.allow=always submodule add -q {url} part && git commit -qm Part"
    ))
    .ok();
    lives(&repo.beside("project/part"), &cloned(&repo, "bob", ""));
    assert_eq!(
        [
            repo.git("status --porcelain"),
            repo.git("branch --list runnrr")
        ],
        ["", ""]
    );
}

#[test]
fn git_dir_in_the_environment() {
    let repo = published();
    let files = repo.beside("files");
    let git_dir = repo.dir.join(".git");
    let with_git_dir = files.with_env("GIT_DIR", git_dir.to_str().unwrap());
    let bob = cloned(&repo, "bob", "");
    run_all(
        &with_git_dir.with_env("GIT_WORK_TREE", "."),
        &["create One --sync"],
    );
    assert!(
        files
            .read(".runnrr/tickets/todo/TICKET-001.md")
            .contains("title: One")
    );
    run_all(&bob, &["init", "log 1 Bob"]);
    run_all(&with_git_dir, &["log 1 Ann"]);
    share(&bob, &with_git_dir);
    assert_eq!(messages(&repo, "1"), ["Bob", "Ann"]);
}

#[test]
fn every_commit_is_signed_with_an_ssh_key() {
    let repo = published();
    let setup = "cd && ssh-keygen -q -t ed25519 -N '' -f key && echo \"* $(cat key.pub)\" > signers && \
        git config --global gpg.format ssh && git config --global user.signingKey ~/key && \
        git config --global gpg.ssh.allowedSignersFile ~/signers && git config --global commit.gpgSign true";
    repo.sh(setup).ok();
    lives(&repo, &cloned(&repo, "bob", ""));
    assert_eq!(
        repo.git("log --format=%G? runnrr --").replace('\n', ""),
        "G".repeat(9)
    );
    repo.git("config user.signingKey missing");
    assert!(
        repo.run("log 1 Unsigned")
            .refused()
            .contains("Could not sign the commit")
    );
}

#[test]
fn in_the_middle_of_a_rebase() {
    let repo = published();
    let conflict = "git switch -qc side && echo a > file && git add file && git commit -qm A && git switch -q main && \
        echo b > file && git add file && git commit -qm B && ! git rebase side && echo c > staged && git add staged";
    repo.sh(conflict).ok();
    let state = || {
        repo.sh("git status && git ls-files --stage && cat file")
            .ok()
    };
    let before = state();
    lives(&repo, &cloned(&repo, "bob", ""));
    assert_eq!(state(), before);
    repo.sh("git add file && GIT_EDITOR=true git rebase --continue")
        .ok();
}

/// The names of the checks that fail, and all that `doctor` says about them.
fn ailments(repo: &Repo) -> (Value, String) {
    let answer = repo.json("doctor");
    let failed = answer["checks"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|check| check["ok"] == false);
    (
        failed.map(|check| check["check"].clone()).collect(),
        answer["why"].to_string(),
    )
}

#[test]
fn doctor_names_each_trouble_and_its_cure() {
    let (ann, _) = team(&["create One"]);
    let checks = json!([
        "branch", "folder", "index", "history", "hooks", "remote", "locks"
    ]);
    assert_eq!(column(&answer(&ann, "doctor")["checks"], "check"), checks);
    let troubles = [
        (
            "rm .git/hooks/pre-push",
            json!(["hooks"]),
            "hooks install",
            "git runnrr hooks install",
        ),
        (
            "echo x > .runnrr/tickets/todo/TICKET-001.md",
            json!(["folder"]),
            "restore TICKET-001",
            "git runnrr restore 1",
        ),
        (
            "mv ../server.git ../away",
            json!(["remote"]),
            "git fetch origin",
            "mv ../away ../server.git",
        ),
        (
            "git config runnrr.remote x",
            json!(["remote"]),
            "git remote -v",
            "git config --unset runnrr.remote",
        ),
        (
            "git worktree add -q ../w runnrr",
            json!(["branch"]),
            "switch --detach",
            "git -C ../w switch -q --detach",
        ),
        (
            ": > .git/packed-refs.lock",
            json!(["folder", "locks"]),
            "delete that file",
            "rm .git/packed-refs.lock",
        ),
        (
            ": > .git/refs/heads/runnrr.lock",
            json!(["folder", "locks"]),
            "delete that file",
            "rm .git/refs/heads/*.lock",
        ),
    ];
    for (trouble, failed, advice, cure) in troubles {
        ann.sh(trouble).ok();
        let (found, said) = ailments(&ann);
        assert!(
            found == failed && said.contains(advice),
            "{trouble}: {found} {said}"
        );
        ann.sh(cure).ok();
    }
    ann.sh("for file in .git/runnrr/index*; do echo damaged > $file; done")
        .ok();
    assert_eq!(ailments(&ann).0, json!([]));
    super::by_plain_git(&ann, "rm tickets/todo/TICKET-001.md");
    let (found, said) = ailments(&ann);
    assert!(
        found == json!(["history"]) && said.contains("verify --repair"),
        "{found} {said}"
    );
}

#[test]
fn where_submodules_keep_their_git_directories_is_no_concern_of_ours() {
    let repo = Repo::plain();
    repo.sh("git config core.repositoryFormatVersion 1 && git config extensions.submodulePathConfig true").ok();
    let newest = std::env::var("RUNNRR_NEWEST_GIT")
        .map(|folder| format!("PATH={folder}:$PATH;"))
        .unwrap_or_default();
    if repo.sh(&format!("{newest} git status")).code != 0 {
        return crate::sandbox::skip(
            "set RUNNRR_NEWEST_GIT to the folder of a git that knows extensions.submodulePathConfig",
        );
    }
    repo.sh(&format!(
        "{newest} git runnrr init && git runnrr create One"
    ))
    .ok();
}

#[test]
fn another_users_repository_opens_wherever_git_is_told_that_it_is_safe() {
    let repo = Repo::new();
    if repo.sh("chown -R 54321 .").code != 0 {
        return crate::sandbox::skip("only root can give a repository away");
    }
    assert_has(&repo.run("list").refused(), &["safe.directory"]);
    repo.sh("git -c safe.directory='*' runnrr create One").ok();
    repo.sh("GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0=$PWD git runnrr log 1 Note").ok();
}
