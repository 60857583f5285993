use insta::assert_snapshot;

use crate::sandbox::Repo;

fn real_counts(text: &str) -> [usize; 2] {
    [
        tiktoken_rs::cl100k_base_singleton(),
        tiktoken_rs::o200k_base_singleton(),
    ]
    .map(|encoding| encoding.encode_ordinary(text).len())
}

#[test]
fn the_budget_holds_and_is_used_in_english_code_chinese_and_japanese() {
    let repo = Repo::new();
    let texts = [
        "The login route does not limit attempts, so a password is easy to guess. ",
        "let retries = std::env::var(\"MAX_RETRIES\")?.parse::<u32>()?; // 0x9e37\n",
        "登录接口没有限制尝试次数，因此很容易猜出密码。",
        "ログインの試行回数が制限されていないため、パスワードを簡単に推測できます。",
    ];
    for (number, text) in (1..).zip(texts) {
        repo.run_with_input(
            "create Limit --criterion 'It holds' --goal -",
            text.repeat(600).as_bytes(),
        )
        .ok();
        repo.run_with_input(&format!("log {number} -"), text.repeat(20).as_bytes())
            .ok();
        repo.run_with_input(
            &format!("adr create Bucket --ticket {number} --decision Yes --context -"),
            text.repeat(50).as_bytes(),
        )
        .ok();
        for budget in [120, 500, 2000, 8000] {
            let markdown = repo
                .run(&format!("context {number} --budget {budget}"))
                .ok();
            let [one, other] = real_counts(&markdown);
            assert!(
                one.max(other) <= budget && one.max(other) * 10 >= budget * 7,
                "{one} and {other} of {budget}:\n{markdown}"
            );
            assert!(
                markdown.contains(&format!("git runnrr describe TICKET-00{number}")),
                "{markdown}"
            );
            let reported = repo.json(&format!("context {number} --budget {budget}"))["tokens_used"]
                .as_u64()
                .unwrap();
            assert!((one.max(other)..=budget).contains(&(reported as usize)));
        }
    }
}

#[test]
fn too_small_a_budget_gives_the_title_and_open_criteria() {
    let repo = Repo::new();
    repo.run(
        "create 'Limit logins' --goal 'Stop guessing' --criterion Met --criterion 'Still open'",
    )
    .ok();
    repo.run("check 1 1").ok();
    repo.run("adr create Bucket --context Why --decision What --ticket 1")
        .ok();

    assert_snapshot!(repo.transcript(&["context 1 --budget 0"]), @r"
    $ git runnrr context 1 --budget 0
    # TICKET-001: Limit logins

    ## Open criteria

    2. [ ] Still open
    ! The title and open criteria alone take 22 tokens.
    ");
    let answer = repo.json("context 1 --budget 0");
    assert_eq!(answer["over_budget"], true);
    assert_eq!(
        answer["excluded"],
        serde_json::json!([{"id": "ADR-001", "reason": "budget", "command": "git runnrr describe ADR-001"}])
    );
    assert_eq!(repo.json("context 1")["over_budget"], false);
}

#[test]
fn items_are_shortened_before_they_are_dropped() {
    let repo = Repo::new();
    let long = "Background that goes on and on. ".repeat(300);
    repo.run(&format!("create Schema --goal '{long}'")).ok();
    repo.run("log 1 'The table is called attempts.'").ok();
    repo.run("done 1").ok();
    repo.run("create Limit --blocked-by 1").ok();
    repo.run(&format!(
        "adr create Bucket --ticket 2 --decision 'Use a token bucket.' --context '{long}'"
    ))
    .ok();
    for entry in 1..=30 {
        repo.run(&format!(
            "log 2 'Entry number {entry} says a little about the work so far.'"
        ))
        .ok();
    }

    let markdown = repo.run("context 2 --budget 400").ok();
    for kept in [
        "Use a token bucket.",
        "The table is called attempts.",
        "Entry number 30 ",
    ] {
        assert!(
            markdown.contains(kept),
            "{kept} is missing from:\n{markdown}"
        );
    }
    assert!(!markdown.contains("Entry number 1 "));
    assert!(
        markdown.ends_with("- `git runnrr describe TICKET-002`, likewise TICKET-001, ADR-001\n"),
        "{markdown}"
    );
}

#[test]
fn long_essentials_share_the_room_and_many_names_do_not_take_it() {
    let repo = Repo::new();
    let long = "Words that go on and on. ".repeat(100);
    let blockers: String = (1..=100)
        .map(|number| format!("## Blocker {number}\n"))
        .collect();
    repo.run_with_input("import plan -", blockers.as_bytes())
        .ok();
    let numbers = (1..=100)
        .map(|number| number.to_string())
        .collect::<Vec<_>>()
        .join(",");
    repo.run(&format!(
        "create Crowded --goal 'The aim.' --blocked-by {numbers}"
    ))
    .ok();
    let crowded = repo.run("context 101 --budget 500").ok();
    assert!(
        crowded.contains("The aim.") && crowded.contains("more, which `--json` names"),
        "{crowded}"
    );
    assert!((350..=500).contains(&real_counts(&crowded)[0]), "{crowded}");

    repo.run(&format!("create 'Blocker too' --goal '{long}'"))
        .ok();
    repo.run(&format!("log 102 '{long} The last word.'")).ok();
    repo.run(&format!(
        "adr create Long --ticket 102 --context C --decision 'The choice. {long}'"
    ))
    .ok();
    let shared = repo.run("context 102 --budget 500").ok();
    assert!(
        ["## Goal", "The last word.", "The choice."]
            .iter()
            .all(|part| shared.contains(part)),
        "{shared}"
    );
}

#[test]
fn suggested_commands_keep_the_agents_name() {
    let repo = Repo::new();
    repo.run("create Limit").ok();
    assert!(
        repo.run("exec --agent bot")
            .ok()
            .contains("- Claim it: `git runnrr --agent bot start TICKET-001`\n")
    );
    assert!(
        repo.agent("bot")
            .run("exec")
            .ok()
            .contains("- Claim it: `git runnrr start TICKET-001`\n")
    );
}
