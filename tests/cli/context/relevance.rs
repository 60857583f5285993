use super::ids;
use crate::sandbox::Repo;

#[test]
fn related_items_come_best_first_and_say_why() {
    let repo = Repo::new();
    repo.run("create 'Throttle the login route' --tag auth")
        .ok();
    repo.run("create 'Repaint footer'").ok();
    repo.run("create 'Throttle uploads'").ok();
    repo.run("create 'Rotate keys' --tag auth").ok();
    repo.run("create Announce --blocked-by 1").ok();

    let results = &repo.json("find-related 1")["results"];
    assert_eq!(ids(results), ["TICKET-005", "TICKET-003", "TICKET-004"]);
    let reasons: Vec<_> = (0..3)
        .map(|at| {
            results[at]["why"]
                .as_str()
                .unwrap()
                .split(';')
                .next()
                .unwrap()
        })
        .collect();
    assert_eq!(reasons, ["waits for it", "words: throttle", "tags: auth"]);
    assert_eq!(results[2]["overlap"], 1);
}

#[test]
fn ten_results_are_the_default_and_a_rebuilt_index_gives_the_same() {
    let repo = Repo::new();
    for number in 1..=14 {
        repo.run(&format!(
            "create 'Cache part {}' --goal 'Evict group{}'",
            number % 3,
            number % 4
        ))
        .ok();
        repo.run("list").ok();
    }
    repo.run("update 3 --goal 'Warm group1 at start'").ok();
    let before = repo.json("find-related 1");
    assert_eq!(before["count"], 10);
    assert_eq!(repo.json("find-related 1 --limit 13")["count"], 13);

    repo.run("index rebuild").ok();
    assert_eq!(repo.json("find-related 1"), before);
}

#[test]
fn conventions_and_glossary_come_by_section() {
    let repo = Repo::new();
    repo.write(".runnrr/context/conventions.md", "# Conventions\n\nRun the linter.\n\n## Migrations\n\nNever edit an old one.\n\n## Icons\n\nDraw them as outlines.\n");
    repo.write(
        ".runnrr/context/glossary.md",
        "## Tenant\n\nOne paying company.\n\n## Seat\n\nOne person.\n",
    );
    repo.run("create 'Write a migration for tenants'").ok();

    let sections = &repo.json("context 1")["sections"];
    let mut found = ids(sections);
    found.sort_unstable();
    assert_eq!(
        found,
        [
            "TICKET-001",
            "conventions.md",
            "conventions.md#Migrations",
            "glossary.md#Tenant"
        ]
    );
    let markdown = repo.run("context 1").ok();
    assert!(
        markdown.contains("Never edit an old one.") && !markdown.contains("outlines"),
        "{markdown}"
    );
}

#[test]
fn a_superseded_decision_gives_way_to_its_successor() {
    let repo = Repo::new();
    repo.run("create Limit --tag auth").ok();
    repo.run("adr create Old --context Why --decision 'Fixed window' --ticket 1 --tag auth")
        .ok();
    repo.run("adr accept 1").ok();
    repo.run("adr create New --context Why --decision 'Token bucket' --supersedes 1")
        .ok();
    repo.run("adr accept 2").ok();

    assert_eq!(
        ids(&repo.json("context 1")["sections"]),
        ["TICKET-001", "ADR-002"]
    );
    assert!(!repo.run("context 1").ok().contains("Fixed window"));
}

#[test]
fn a_context_has_the_section_types_of_the_python_tool() {
    let repo = Repo::new();
    for command in [
        "epic create Security --goal Safe",
        "create Schema",
        "create Limit --epic 1 --blocked-by 1 --tag auth",
        "adr create Direct --context C --decision D --ticket 2",
        "adr create Tagged --context C --decision D --tag auth",
        "adr accept 2",
        "adr create Unaccepted --context C --decision D --tag auth",
    ] {
        repo.run(command).ok();
    }
    let answer = repo.json("context 2");
    let types: Vec<_> = answer["sections"]
        .as_array()
        .unwrap()
        .iter()
        .map(|section| section["type"].as_str().unwrap())
        .collect();
    assert_eq!(
        types,
        ["ticket", "blocker", "direct_adr", "epic", "tag_adr"]
    );
    assert_eq!(answer["sections"][3]["content"]["progress"]["total"], 1);
}
