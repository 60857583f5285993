//! From `done` to the target: the policy, submitting, reviewing and landing.

mod clones;
mod crashes;
mod decisions;
mod flags;
mod lands;
mod lazy;
mod protecting;
mod queue;
mod real_project;
mod refusals;
mod requests;
mod reviewing;
mod shortcuts;
mod signing;
mod simulation;
mod submitting;

use serde_json::{Value, json};

use crate::sandbox::{Repo, assert_has};

/// The project's check. It fails beside a file named `bad`, or if `left` and `right` are both there.
/// Each run leaves its tree in `~/checked`, and one that passes in `~/passed` too.
const CHECK: &str = r#"tree=$(git rev-parse HEAD^{tree})
echo $tree >>~/checked
[ ! -e ~/during ] || . ~/during
[ ! -e bad ] || { echo "bad is here"; exit 1; }
[ ! -e left ] || [ ! -e right ] || { echo "left and right do not go together"; exit 1; }
echo $tree >>~/passed
"#;

/// A project with that check, and no policy.
fn project() -> Repo {
    let repo = Repo::new();
    repo.write("check.sh", CHECK);
    repo.write("shared", "first\n");
    repo.sh("git add -A && git commit -qm Project && touch ~/checked ~/passed")
        .ok();
    repo
}

fn protected(options: &str) -> Repo {
    let repo = project();
    repo.run(&format!(
        "protect --check 'sh check.sh' --protected check.sh {options}"
    ))
    .ok();
    repo
}

/// Creates a ticket whose criterion is that the file `name` exists. It gives the id.
fn create(repo: &Repo, name: &str, options: &str) -> String {
    repo.run(&format!("trust 'test -e {name}'")).ok();
    let created = repo.json(&format!(
        "create {name} --criterion 'cli: `test -e {name}`' {options}"
    ));
    created["ticket"]["id"].as_str().unwrap().to_owned()
}

/// Starts a new ticket in a worktree of its own, and commits its file and whatever `script` does.
fn work(repo: &Repo, name: &str, script: &str) -> (String, Repo) {
    let id = create(repo, name, "");
    repo.git(&format!("worktree add -q -b ticket/{id} ../{name} main"));
    let worktree = repo.beside(name);
    worktree.run(&format!("start {id}")).ok();
    worktree
        .sh(&format!(
            "touch {name}; {script}\ngit add -A && git commit -qm 'Add {name}'"
        ))
        .ok();
    (id, worktree)
}

/// The same, and submits it. It gives the worktree.
fn submit(repo: &Repo, name: &str, script: &str) -> Repo {
    let (id, worktree) = work(repo, name, script);
    worktree.run(&format!("done {id}")).ok();
    worktree
}

fn ticket(repo: &Repo, id: &str) -> Value {
    repo.json(&format!("describe {id}"))["ticket"].take()
}

/// Its status and its stage.
fn standing(repo: &Repo, id: &str) -> Value {
    let ticket = ticket(repo, id);
    json!([ticket["status"], ticket["stage"]])
}

fn column(list: &Value, key: &str) -> Vec<String> {
    let items = list
        .as_array()
        .unwrap_or_else(|| panic!("{list:#} is no list"));
    items
        .iter()
        .map(|item| item[key].as_str().unwrap().to_owned())
        .collect()
}

/// The numbers of the tickets that landed, were returned and wait, such as `1 2 / 3 /`.
#[track_caller]
fn fates(landing: &Value) -> String {
    assert!(landing["landed"].is_array(), "{landing:#}");
    let numbers = |key: &str| {
        let ids = column(&landing[key], "id");
        let mut numbers = Vec::from_iter(ids.iter().map(|id| id[7..].parse::<u32>().unwrap()));
        numbers.sort();
        String::from_iter(numbers.iter().map(|number| format!("{number} ")))
    };
    ["landed", "returned", "waiting"]
        .map(numbers)
        .join("/ ")
        .trim()
        .to_owned()
}

fn files(repo: &Repo, revision: &str) -> String {
    let names = repo.git(&format!("ls-tree --name-only {revision}"));
    let added = names
        .lines()
        .filter(|name| !["check.sh", "shared"].contains(name));
    Vec::from_iter(added).join(" ")
}

/// How often the check has run since this was last asked.
fn checks_run(repo: &Repo) -> usize {
    repo.sh("cat ~/checked; : >~/checked").ok().lines().count()
}

/// Each commit that main has pointed at since the project began has passed the check.
#[track_caller]
fn assert_always_green(repo: &Repo) {
    let passed = repo.read("../passed");
    for line in repo.git("reflog main --format='%T %s'").lines() {
        let (tree, subject) = line.split_once(' ').unwrap();
        assert!(
            ["Start", "Project"].contains(&subject) || passed.contains(tree),
            "{line} was not tested"
        );
    }
    repo.run("verify").ok();
}

/// Someone who goes by a name, and is no agent.
fn person(repo: &Repo, name: &str) -> Repo {
    repo.with_env("GIT_CONFIG_PARAMETERS", &format!("'runnrr.agent={name}'"))
}

/// The same with a key, `~/NAME.key`, which only their own commands are told of.
fn key_holder(repo: &Repo, name: &str) -> Repo {
    repo.sh(&format!(
        "[ -e ~/{name}.key ] || ssh-keygen -q -t ed25519 -N '' -C {name} -f ~/{name}.key"
    ))
    .ok();
    let settings = format!("'runnrr.agent={name}' 'runnrr.signingKey=~/{name}.key'");
    repo.with_env("GIT_CONFIG_PARAMETERS", &settings)
}

/// A shell function: `forge SCRIPT [OPTION…]` runs SCRIPT on the files of `$ONTO`, or else of the
/// workspace's branch, and commits them there with plain git.
const FORGE: &str = r#"forge() {
    rm -rf ~/forged; git worktree prune; git worktree add -q --detach ~/forged ${ONTO:-runnrr} || exit 9
    (cd ~/forged && eval "$1" && shift && git add -A && git commit -q --allow-empty --no-verify -m Forged "$@") || exit 9
    git update-ref refs/heads/${ONTO:-runnrr} $(git -C ~/forged rev-parse HEAD)
}
"#;

/// A project on a server, which lands by pushing, and a second clone. Both sync by themselves.
fn two_clones() -> (Repo, Repo) {
    let ann = person(&project(), "ann");
    ann.sh(
        "git config --global runnrr.autoSync true && git init -q --bare ../server.git \
        && git -C ../server.git config core.logAllRefUpdates always \
        && git remote add origin ../server.git && git push -qu origin main",
    )
    .ok();
    ann.run("protect --via push --check 'sh check.sh' --protected check.sh")
        .ok();
    let bob = joined(&ann, "bob");
    (ann, bob)
}

fn joined(repo: &Repo, name: &str) -> Repo {
    let clone = person(&repo.beside(name), name);
    clone
        .sh("git clone -q ../server.git . && git runnrr init && git runnrr trust 'sh check.sh'")
        .ok();
    clone
}

/// Sets a worker that keeps its prompt, notes its call, and does what the `case` arms say for `PHASE:TASK`.
fn set_worker(repo: &Repo, setting: &str, arms: &str) {
    let script = format!(
        "cp $1 ~/prompt-$RUNNRR_TICKET-$RUNNRR_PHASE\necho \"$RUNNRR_PHASE $RUNNRR_TICKET\" >>~/calls\n\
        case \"$RUNNRR_PHASE:$RUNNRR_TASK\" in\n{arms}\nesac\n"
    );
    let home = repo.beside("");
    home.write(setting, script);
    repo.git(&format!(
        "config --global runnrr.{setting} 'sh {}/{setting} $file'",
        home.dir.display()
    ));
}
