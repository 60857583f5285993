//! Forty tickets through the queue, on a real library with its own tests as the check.

use super::*;
use crate::sandbox::skip;

const CHECK: &str = "python3 -m pytest -q -p no:cacheprovider";

/// Each ticket adds a module that imports its blockers', and a test. The first eight are pairs,
/// whose workers wait for each other so that neither starts from the other's work. Two pairs
/// conflict in text, and two break each other. Only the first of those is mended.
const WORKER: &str = r#"execute:Other*) sed -i '/^[<=>]\{7\}\( \|$\)/d' $(git diff --name-only --diff-filter=U) ;;
execute:*)
    n=${RUNNRR_TASK#f}
    if [ -e inflection/f$n.py ]; then rm -f test_assumes_cactus.py; exit; fi
    git runnrr describe $n | sed -n 's/^ *Needs //p' | tr ' ' '\n' | sed -n 's/^f/import inflection.f/p' >inflection/f$n.py
    echo "NUMBER = $n" >>inflection/f$n.py
    printf 'def test_it():\n    from inflection.f%s import NUMBER\n    assert NUMBER == %s\n' $n $n >test_f$n.py
    assume() { printf 'import inflection\ndef test_it():\n    assert inflection.pluralize("%s") != "%s"\n' $1 $2 >test_assumes_$1.py; }
    case $n in
    1|2) echo "EXTRA_$n = $n" >>inflection/__init__.py ;;
    3|4) echo "Feature $n." >>README.rst ;;
    5) sed -i "s/^_irregular('person', 'people')/&\n_irregular('cactus', 'cacti')/" inflection/__init__.py ;;
    6) assume cactus cacti ;;
    7) sed -i "s/^    (r\"(?i)(quiz)\$\".*/&\n    (r'^goose\$', 'geese'),/" inflection/__init__.py ;;
    8) assume goose geese ;;
    esac
    if [ $n -le 8 ]; then
        touch ~/began-$n
        for _ in $(seq 1200); do [ -e ~/began-$((n % 2 ? n + 1 : n - 1)) ] && break; sleep 0.1; done
    fi ;;"#;

fn plan() -> Value {
    let ticket = |number: usize| {
        let mut blockers = match number {
            ..=8 => Vec::new(),
            9..=14 => vec![number - 8],
            _ => vec![number - 6],
        };
        if number > 14 && number.is_multiple_of(7) {
            blockers.push(number - 1);
        }
        let names = Vec::from_iter(blockers.iter().map(|blocker| format!("f{blocker}")));
        let criterion = format!("cli: `python3 -c 'import inflection.f{number}'`");
        json!({"title": format!("f{number}"), "after": names, "goal": format!("Needs {}", names.join(" ")), "criteria": [criterion]})
    };
    json!({"epic": "Features", "tickets": Vec::from_iter((1..=40).map(ticket))})
}

#[test]
fn every_commit_that_main_points_at_passes_the_projects_suite() {
    let Ok(archive) = std::env::var("RUNNRR_INFLECTION") else {
        return skip(
            "set RUNNRR_INFLECTION to the source archive of inflection 0.5.1, and put pytest on PATH",
        );
    };
    let repo = Repo::new().with_env("PYTHONDONTWRITEBYTECODE", "1");
    repo.sh(&format!("tar -xf '{archive}' --strip-components 1 --no-same-owner && git add -A && git commit -qm Project")).ok();
    let first = repo.git("rev-parse main");
    repo.run(&format!(
        "protect --check '{CHECK}' --tests test_inflection.py"
    ))
    .ok();
    repo.run_with_input("import plan -", plan().to_string().as_bytes())
        .ok();
    set_worker(&repo, "worker", WORKER);

    let ran = repo.json("run --queue --land --jobs 4 --trust");
    let returned = column(&ran["returned"], "id");
    assert!(
        returned == ["TICKET-007"] || returned == ["TICKET-008"],
        "{ran:#}"
    );
    assert_eq!(column(&ran["landed"], "id").len(), 39, "{ran:#}");
    assert_eq!(ran["waiting"], json!([]));
    let returns = repo.git("log --format=%s --grep '^Runnrr-Op: return$' runnrr");
    assert_eq!(returns.lines().count(), 2 + 1 + 4, "{returns}");

    let positions = repo.git("reflog main --format=%H");
    let positions: Vec<_> = positions
        .lines()
        .take_while(|commit| *commit != first)
        .collect();
    repo.git("worktree add -q --detach ../proof");
    for commit in &positions {
        repo.sh(&format!(
            "cd ../proof && git checkout -q {commit} && {CHECK}"
        ))
        .ok();
    }
    println!(
        "main moved {} times, after {} test runs.",
        positions.len(),
        ran["test_runs"]
    );
    repo.run("verify").ok();
}
