//! `setup AGENT`.

use serde_json::{Value, json};

use super::*;

const AGENTS: [&str; 4] = ["claude", "codex", "gemini", "cursor"];

fn files(repo: &Repo) -> String {
    repo.sh("find . -name .git -prune -o -name .runnrr -prune -o -type f -exec cksum {} + -o -print | sort").ok()
}

fn parsed(repo: &Repo, path: &str) -> Value {
    serde_json::from_str(&repo.read(path)).unwrap()
}

#[test]
fn each_agent_gets_instructions_a_server_and_a_hook_that_briefs_it() {
    let repo = Repo::new();
    repo.run("create Login --criterion Works").ok();
    let grouped = "/hooks/SessionStart/0/hooks/0/command";
    let usual = "/hookSpecificOutput/additionalContext";
    let context = "/additional_context";
    for (agent, instructions, server, hooks, command, answer) in [
        (
            "claude",
            "CLAUDE.md",
            ".mcp.json",
            ".claude/settings.json",
            grouped,
            usual,
        ),
        (
            "codex",
            "AGENTS.md",
            ".codex/config.toml",
            ".codex/hooks.json",
            grouped,
            usual,
        ),
        (
            "gemini",
            "GEMINI.md",
            ".gemini/settings.json",
            ".gemini/settings.json",
            grouped,
            usual,
        ),
        (
            "cursor",
            ".cursor/rules/runnrr.mdc",
            ".cursor/mcp.json",
            ".cursor/hooks.json",
            "/hooks/sessionStart/0/command",
            context,
        ),
    ] {
        assert_has(
            &repo.run(&format!("setup {agent}")).ok(),
            &[&format!("+++ {instructions}"), &format!("+++ {server}")],
        );
        assert_has(
            &repo.read(instructions),
            &["<!-- runnrr:begin -->", "git runnrr next --claim"],
        );
        assert_has(&repo.read(server), &["\"git\"", "\"runnrr\"", "\"mcp\""]);
        let printed = repo
            .sh(parsed(&repo, hooks)
                .pointer(command)
                .unwrap()
                .as_str()
                .unwrap())
            .ok();
        let printed: Value = serde_json::from_str(&printed).unwrap();
        assert_has(
            printed.pointer(answer).unwrap().as_str().unwrap(),
            &["TICKET-001", "Works"],
        );
    }
    repo.run(&format!(
        "update 1{}",
        " --criterion 'One of very many things that have to hold'".repeat(400)
    ))
    .ok();
    let bounded = repo.run("exec --hook claude").ok();
    assert!(
        bounded.len() < 10_000
            && bounded.contains("characters in all")
            && bounded.contains("What to do"),
        "{bounded}"
    );
    assert_has(
        &Repo::plain().run("exec --hook claude").ok(),
        &["additionalContext", "git runnrr"],
    );
}

#[test]
fn it_is_repeatable_and_remove_gives_back_the_same_bytes() {
    let json = "{\n\t// Ours\n\t\"mcpServers\": {\n\t\t\"other\": {\"command\": \"x\"}\n\t},\n\t\"version\": 1,\n\t\"z\": 1.50\n}\n";
    let styles: [fn(&str) -> String; 4] = [
        str::to_owned,
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.trim_end().to_owned(),
    ];
    for (number, style) in styles.map(Some).into_iter().chain([None]).enumerate() {
        let repo = Repo::new();
        for (text, paths) in [
            (
                "# Rules\n\n```\n<!-- runnrr:begin -->\nAn example\n<!-- runnrr:end -->\n```\n",
                "CLAUDE.md AGENTS.md GEMINI.md",
            ),
            (
                "a.x = 1\nb = 2\na.y = 3\n\n[mcp_servers.other]\ncommand = 'x'\n# args = []\n",
                ".codex/config.toml",
            ),
            (
                json,
                ".mcp.json .claude/settings.json .codex/hooks.json .gemini/settings.json .cursor/mcp.json .cursor/hooks.json",
            ),
        ] {
            let Some(style) = style else { continue };
            for path in paths.split(' ') {
                repo.write(path, style(text));
            }
        }
        for agent in AGENTS {
            let before = files(&repo);
            let shown = repo.run(&format!("setup {agent} --dry-run")).ok();
            assert_eq!(files(&repo), before);
            assert_eq!(repo.run(&format!("setup {agent}")).ok(), shown);
            assert_ne!(files(&repo), before);
            assert_eq!(repo.json(&format!("setup {agent}"))["changes"], json!([]));
            repo.run(&format!("setup {agent} --remove")).ok();
            assert_eq!(files(&repo), before, "{agent}, style {number}");
        }
    }
}

#[test]
fn others_hooks_and_additions_to_our_entry_stay() {
    let repo = Repo::new();
    let theirs =
        json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "make"}]}]}});
    let edited = json!({"mcpServers": {"runnrr": {"command": "git", "args": ["runnrr", "mcp"], "env": {"A": "b"}}}});
    repo.write(".claude/settings.json", theirs.to_string());
    repo.write(".mcp.json", edited.to_string());
    repo.run("setup claude").ok();
    assert_eq!(parsed(&repo, ".mcp.json"), edited);
    assert_eq!(
        parsed(&repo, ".claude/settings.json")["hooks"]["SessionStart"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    repo.run("setup claude --remove").ok();
    assert_eq!(parsed(&repo, ".claude/settings.json"), theirs);
}

#[test]
fn a_new_claude_md_does_not_hide_agents_md_and_a_link_between_them_stays() {
    let repo = Repo::new();
    repo.write("AGENTS.md", "Be kind.\n");
    repo.run("setup claude").ok();
    repo.sh("echo Mine >>CLAUDE.md && git runnrr setup claude")
        .ok();
    assert_has(&repo.read("CLAUDE.md"), &["\n@AGENTS.md\n"]);
    repo.sh("ln -sf AGENTS.md CLAUDE.md && git runnrr setup claude && git runnrr setup codex && test -L CLAUDE.md")
        .ok();
    assert_eq!(repo.read("AGENTS.md").matches("runnrr:begin").count(), 1);
}

#[test]
fn a_file_that_cannot_be_read_or_leads_outside_stops_everything() {
    for (damage, complaint) in [
        ("printf '{\\n\"a\": }' >.mcp.json", ".mcp.json:2:"),
        ("echo '[]' >.mcp.json", "a JSON object"),
        (
            "echo '{\"mcpServers\": []}' >.mcp.json",
            "an object under mcpServers",
        ),
        ("echo '<!-- runnrr:begin -->' >CLAUDE.md", "not one pair"),
        ("printf '\\377\\376#\\0' >CLAUDE.md", "CLAUDE.md"),
        (
            "ln -s ../.gitconfig CLAUDE.md",
            "not one of the project's files",
        ),
        ("ln -s .git .claude", "not one of the project's files"),
    ] {
        let repo = Repo::new();
        repo.sh(damage).ok();
        let before = files(&repo);
        assert_has(&repo.run("setup claude").refused(), &[complaint]);
        assert_eq!(files(&repo), before);
    }
}

#[test]
fn instructions_of_an_earlier_release_are_replaced_and_say_to_commit_first() {
    let old = "<!-- runnrr:begin -->\n## Tickets and decisions\n\n\
        - `git runnrr check ID N` ticks a criterion that you have seen met, and then `git runnrr done ID` finishes the ticket.\n\
        <!-- runnrr:end -->\n";
    for (agent, path, above) in [
        ("claude", "CLAUDE.md", "# Mine\n\n"),
        (
            "cursor",
            ".cursor/rules/runnrr.mdc",
            "---\nalwaysApply: true\n---\n\n",
        ),
    ] {
        let repo = Repo::new();
        repo.write(path, format!("{above}{old}"));
        repo.run(&format!("setup {agent}")).ok();

        let text = repo.read(path);
        assert_has(
            &text,
            &[
                above,
                "Commit your work, and then finish the ticket with `git runnrr done ID`",
            ],
        );
        assert_eq!(
            text.matches("## Tickets and decisions").count(),
            1,
            "{text}"
        );
        assert!(!text.contains("finishes the ticket"), "{text}");
    }
}

#[test]
fn the_stop_hook_reminds_an_agent_once_and_never_blocks_by_failing() {
    for (agent, file, event) in [
        ("claude", ".claude/settings.json", "Stop"),
        ("codex", ".codex/hooks.json", "Stop"),
        ("gemini", ".gemini/settings.json", "AfterAgent"),
    ] {
        let repo = Repo::new();
        let before = files(&repo);
        repo.sh(&format!(
            "git runnrr setup {agent} --stop-hook && git runnrr setup {agent}"
        ))
        .ok();
        let hook = parsed(&repo, file)["hooks"][event][0]["hooks"][0]["command"].take();
        let stop = |repo: &Repo, input: &str| {
            repo.sh(&format!("echo '{input}' | {}", hook.as_str().unwrap()))
                .ok()
        };
        let first = r#"{"session_id": "1", "stop_hook_active": false}"#;
        assert_eq!(stop(&repo, first), "");

        repo.sh("git runnrr create Login --criterion Works && git runnrr start 1")
            .ok();
        let answer: Value = serde_json::from_str(&stop(&repo, first)).unwrap();
        assert_eq!(answer["decision"], "block");
        assert_has(
            answer["reason"].as_str().unwrap(),
            &["1. [ ] Works", "git runnrr block TICKET-001"],
        );

        assert_eq!(stop(&repo, r#"{"stop_hook_active": true}"#), "");
        assert_eq!(stop(&repo.with_env("RUNNRR_RUN", "RUN-1"), first), "");
        assert_eq!(stop(&repo, "not JSON"), "");
        assert_eq!(stop(&repo.beside("elsewhere"), first), "");

        repo.run(&format!("setup {agent} --remove")).ok();
        assert_eq!(files(&repo), before);
    }
    assert_has(
        &Repo::new().run("setup cursor --stop-hook").refused(),
        &["no stop hook for Cursor"],
    );
}
