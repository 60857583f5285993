//! Evidence, where some of the code is in other repositories.

use std::collections::BTreeSet;

use super::*;

/// Has the submodule `lib`, which has the submodule `deep`, and the repository `embedded`. All is committed.
fn with_submodules() -> Repo {
    let repo = Repo::new();
    repo.sh("set -e
        git config --global protocol.file.allow always
        make() { git init -q $1 && (cd $1 && echo good >code && echo out >.gitignore && git add . && git commit -qm Code); }
        make ../deep; make ../lib; make embedded
        (cd ../lib && git submodule -q add ../deep && git config -f .gitmodules submodule.deep.ignore all && git commit -qam Deep)
        git submodule -q add ../lib && git submodule -q update --init --recursive
        git add -A && git commit -qm Submodules
        git config submodule.lib.ignore all && git config diff.ignoreSubmodules all
        git runnrr create Login --criterion 'cli: `grep -q good lib/code`'
        git runnrr trust 'grep -q good lib/code' && git runnrr start 1")
        .ok();
    repo
}

/// The tree that fresh evidence names, whether the command passes or not.
fn proven_tree(repo: &Repo) -> String {
    repo.run("check 1 1");
    ticket(repo, "1")["acceptance_criteria"][0]["evidence"]["tree"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn evidence_goes_stale_with_a_change_in_a_submodule() {
    let repo = with_submodules();
    repo.run("check 1 1").ok();
    repo.write("lib/code", "bad\n");
    assert_eq!(repo.json("done 1")["cause"], "UNPROVEN");
}

#[test]
fn each_uncommitted_change_gives_a_tree_of_its_own() {
    let repo = with_submodules();
    let mut seen = BTreeSet::from([proven_tree(&repo)]);
    for change in [
        "echo one >>lib/code",
        "echo two >>lib/code",
        "echo new >lib/untracked",
        "echo other >lib/untracked",
        "echo one >>lib/deep/code",
        "echo new >lib/deep/untracked",
        "git -C lib/deep commit -qam Moved",
        "rm lib/deep/code",
        "echo one >>embedded/code",
        "git init -q lib/unborn && echo one >lib/unborn/code",
        "echo two >lib/unborn/code",
        "git submodule -q deinit -f lib && echo good >lib/code",
        "echo better >>lib/code",
    ] {
        repo.sh(change).ok();
        assert!(seen.insert(proven_tree(&repo)), "{change}");
    }
}

#[test]
fn with_nothing_uncommitted_in_a_submodule_the_tree_is_gits_own() {
    let repo = with_submodules();
    for change in [
        "true",
        "echo ignored >lib/out && echo ignored >lib/deep/out && touch lib/code",
        "echo new >code",
        "echo more >>embedded/code && git -C embedded commit -qam More",
    ] {
        repo.sh(change).ok();
        let proven = proven_tree(&repo);
        assert_eq!(proven, repo.git("add -A && git write-tree"), "{change}");
    }
}

#[test]
fn proving_writes_nothing_in_a_submodules_repository() {
    let repo = with_submodules();
    repo.sh("echo new >lib/new && echo new >lib/deep/new && touch -t 200101010000 lib/code embedded/code").ok();
    let files = || {
        repo.sh("find .git/modules embedded/.git -type f -exec cksum {} + | sort")
            .ok()
    };

    let before = files();
    repo.run("check 1 1").ok();
    assert_eq!(files(), before);
}

#[test]
fn evidence_goes_stale_when_a_submodule_is_emptied() {
    let repo = with_submodules();
    repo.sh("git runnrr check 1 1 && git submodule -q deinit -f lib")
        .ok();
    assert_eq!(repo.json("done 1")["cause"], "UNPROVEN");
}
