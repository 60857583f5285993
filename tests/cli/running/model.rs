//! The built-in worker, against a scripted server and a real one.

use super::server::{APIS, Response, Server, reply, results, stopped};
use super::*;

const KEY: &str = "sk-test-0123456789";

fn connected(api: &str, url: &str) -> Repo {
    let repo = Repo::new().with_env(
        if api == "openai" {
            "OPENAI_API_KEY"
        } else {
            "ANTHROPIC_API_KEY"
        },
        KEY,
    );
    repo.sh(&format!("git config runnrr.model.api {api} && git config runnrr.model.baseUrl {url} && git config runnrr.model.name tiny")).ok();
    repo
}

pub fn scripted(api: &str, responses: Vec<Response>) -> (Repo, Server) {
    let server = Server::start(responses);
    (connected(api, &server.url), server)
}

fn shell(api: &str, command: &str) -> Response {
    reply(api, "", &[("shell", json!({"command": command}))])
}

#[test]
fn three_processes_ask_answer_approve_and_complete() {
    for (api, path, header) in [
        ("openai", "chat/completions", "authorization: bearer"),
        (
            "anthropic",
            "messages",
            "anthropic-version: 2023-06-01\nx-api-key:",
        ),
    ] {
        let question = (
            "ask_user",
            json!({"prompt": "Which word?", "choices": ["tide", "moon"]}),
        );
        let (repo, server) = scripted(
            api,
            vec![
                reply(api, "", &[question]),
                shell(api, "echo tide | tee -a ~/ran"),
                reply(api, "It is tide.", &[]),
            ],
        );
        assert_has(
            &parked(repo.run("agent 'Say a word.'")),
            &["Which word?", "git runnrr answer RUN-1.1"],
        );
        assert_has(
            &parked(repo.agent("second").run("answer RUN-1.1 tide")),
            &["shell: echo tide", "git runnrr approve RUN-1.2"],
        );
        assert_eq!(
            (state(&repo, "1"), take(&repo, "ran")),
            (json!(["approval_required", false]), String::new())
        );
        assert_eq!(
            repo.agent("third").run("approve RUN-1.2").ok(),
            "It is tide.\n"
        );
        assert_eq!(take(&repo, "ran"), "tide");
        assert_has(
            &repo.run("runs 1").ok(),
            &["completed", "second: tide", "third: approved"],
        );
        let [first, second, third] = &server.received()[..] else {
            panic!("{api}")
        };
        assert_has(
            &first.head,
            &[&format!("post /v1/{path} "), &format!("{header} {KEY}")],
        );
        assert_eq!(
            json!([first.body["model"], first.body["messages"]]),
            json!(["tiny", [{"role": "user", "content": "Say a word."}]])
        );
        assert_eq!(
            [results(second), results(third)],
            [["call_0: tide"], ["call_0: tide"]]
        );
    }
}

#[test]
fn a_tool_call_that_is_killed_is_not_repeated_until_reconciled() {
    for (how, runs) in [("--done", "ran"), ("--retry", "ran, ran")] {
        let command =
            "echo ran >>~/ran; echo so far; [ -e once ] || { touch once; kill -9 $PPID; }";
        let (repo, server) = scripted(
            "openai",
            vec![shell("openai", command), reply("openai", "Over.", &[])],
        );
        assert_eq!(repo.run("agent Go --trust").code, -1);
        for again in ["agent Go", "run RUN-1"] {
            assert_has(
                &parked(repo.run(again)),
                &["killed during step 2", "reconcile"],
            );
        }
        wait_for(&repo, "flock -n -s .git/runnrr/runs/RUN-1/2.stdout true");
        assert_eq!(repo.run(&format!("reconcile 1 {how}")).ok(), "Over.\n");
        assert_eq!(
            (take(&repo, "ran").as_str(), results(&server.received()[1])),
            (runs, vec!["call_0: so far".to_owned()])
        );
    }
}

#[test]
fn several_calls_are_answered_together_and_no_bad_one_ends_the_run() {
    for api in APIS {
        let calls = [
            ("write", json!({"path": "a/b.txt", "content": "one\ntwo"})),
            ("read", json!({"path": "a/b.txt"})),
            ("create", json!({"title": "Login"})),
            ("shell", json!({"command": "touch denied"})),
            ("shell", json!("{\"command\": ")),
            ("read", json!({"file": "x"})),
            ("fly", json!({})),
            ("read", json!({"path": "../.gitconfig"})),
            ("write", json!({"path": "link/config", "content": ""})),
            ("log", json!({"id": "1", "message": "Hello"})),
            (
                "ask_user",
                json!({"prompt": "?", "answer_schema": {"type": "word"}}),
            ),
            ("show", json!({"id": "9"})),
        ];
        let (repo, server) = scripted(api, vec![reply(api, "", &calls), reply(api, "Done.", &[])]);
        repo.sh("ln -s .git link && git config runnrr.policy.workspace allow && git config runnrr.policy.log Deny")
            .ok();
        assert_has(&parked(repo.run("agent Go")), &["write: a/b.txt", "| two"]);
        parked(repo.run("approve RUN-1.1"));
        assert_eq!(repo.run("deny RUN-1.2 'Not that'").ok(), "Done.\n");
        let expected = [
            "wrote 7 chars",
            "one\ntwo",
            "{\"id\":\"TICKET-001\"",
            "Error: Denied by the user. Not that",
            "Error: The arguments are not valid",
            "missing field `path`",
            "no tool 'fly'",
            "is outside",
            "in its .git",
            "Error: Denied by the user's policy",
            "Schema is not valid",
            "NOT_FOUND",
        ];
        let [first, second] = &server.received()[..] else {
            panic!("{api}")
        };
        assert_eq!(results(second).len(), expected.len());
        for (number, (result, part)) in results(second).iter().zip(expected).enumerate() {
            assert_has(result, &[&format!("call_{number}: "), part]);
        }
        assert!(
            !first.body["tools"].to_string().contains("\"name\":\"log\"")
                && !repo.dir.join("denied").exists()
        );
        assert_eq!(repo.json("trust")["trusted"], json!([]));
    }
}

#[test]
fn a_busy_server_is_asked_again_when_it_says_and_a_broken_request_is_not() {
    let error = |code| json!({"error": {"message": "It said why.", "code": code}});
    let busy = vec![
        ("429 Slow\r\nretry-after: 1", error("")),
        (
            "529 Busy\r\nretry-after: Thu, 01 Jan 2015 00:00:00 GMT",
            error(""),
        ),
        reply("openai", "Hello.", &[]),
    ];
    let (repo, server) = scripted("openai", busy);
    assert_eq!(repo.run("agent Hi").ok(), "Hello.\n");
    assert!(server.received()[1].at - server.received()[0].at >= std::time::Duration::from_secs(1));

    for (status, code, exit, requests) in [
        ("400 Bad", "", 1, 1),
        ("307 Elsewhere\r\nlocation: /other", "", 1, 1),
        ("200 OK", "", 1, 1),
        ("429 Broke", "insufficient_quota", 3, 1),
        ("429 Later\r\nretry-after: 3600", "", 3, 1),
        ("503 Down\r\nretry-after-ms: 1", "", 3, 3),
    ] {
        let (repo, server) = scripted(
            "openai",
            [
                vec![(status, error(code)); requests],
                vec![reply("openai", "Back.", &[])],
            ]
            .concat(),
        );
        let outcome = repo.run("agent Hi");
        assert_eq!(
            (
                outcome.code,
                server.received().len(),
                outcome.stderr.contains("It said why.")
            ),
            (exit, requests, true),
            "{status}: {outcome:#?}"
        );
        assert_eq!(
            repo.run("run RUN-1").stdout,
            if exit == 3 { "Back.\n" } else { "" }
        );
    }
}

#[test]
fn steps_and_tokens_have_limits_and_a_call_that_was_cut_off_never_runs() {
    for api in APIS {
        let look = reply(api, "", &[("read", json!({"path": "."}))]);
        let cut = stopped(shell(api, "touch half"), "length", "max_tokens");
        for (setting, response, complaint, requests) in [
            ("maxSteps 3", &look, "after 3 steps", 3),
            ("tokenBudget 150", &look, "used 200 tokens", 2),
            ("maxTokens 100", &cut, "cut off at 400 tokens", 3),
            (
                "retries 0",
                &stopped(reply(api, "No.", &[]), "content_filter", "refusal"),
                "The model refused",
                1,
            ),
        ] {
            let (repo, server) = scripted(api, vec![response.clone(); 5]);
            repo.git(&format!("config runnrr.model.{setting}"));
            assert_has(&repo.run("agent Go --trust").refused(), &[complaint]);
            assert_eq!(
                (server.received().len(), repo.dir.join("half").exists()),
                (requests, false)
            );
        }
    }
    assert_has(
        &Repo::new().run("agent Hi").refused(),
        &["git config runnrr.model.name"],
    );
}

#[test]
fn it_serves_run_and_plan_and_fails_over_like_any_worker() {
    let api = "anthropic";
    let write = reply(
        api,
        "",
        &[("write", json!({"path": "page", "content": "Hats"}))],
    );
    let replies = [
        "- [ ] Write the page\n- [ ] Later",
        "NONE",
        "Written.",
        "OK",
    ]
    .map(|text| reply(api, text, &[]));
    let (repo, _server) = scripted(
        api,
        [
            &replies[..2],
            &[write],
            &replies[2..],
            &[("429 No\r\nretry-after: 999", json!({}))],
        ]
        .concat(),
    );
    repo.git(&format!(
        "config runnrr.worker builtin && git config runnrr.fallback '{}'",
        worker(&repo, "spare", "")
    ));
    repo.run("plan todo.md 'Sell hats.'").ok();
    parked(repo.run("run todo.md --all"));
    repo.run("approve RUN-2").ok();
    assert_eq!(
        (repo.read("page"), calls(&repo)),
        ("Hats".into(), "execute Later, verify Later".into())
    );
    assert_has(
        &repo.run("worker status").ok(),
        &["`builtin` met a usage limit"],
    );
}

#[test]
fn a_key_reaches_no_commit_checkpoint_or_output() {
    let calls = [
        ("shell", json!({"command": "env; cat secret"})),
        ("create", json!({"title": KEY})),
    ];
    let echo = (
        "401 No",
        json!({"error": {"message": format!("Wrong key {KEY}")}}),
    );
    let (repo, server) = scripted("openai", vec![reply("openai", "", &calls), echo]);
    repo.write("secret", KEY);
    repo.write(
        ".runnrr/workflows/leak.xmd",
        "@workflow\n- @shell\n  run: cat secret\n  save: runtime.key\n",
    );
    let printed = repo.sh(&format!("git runnrr agent 'Use {KEY}' --trust; git runnrr xmd run leak --trust; git runnrr runs 1 --json; git log -p runnrr; cat $(find .git/runnrr -type f)"));
    let printed = printed.stdout + &printed.stderr;
    assert!(
        !printed.contains(KEY)
            && printed.contains("Wrong key [key removed]")
            && printed.contains("+runtime.key: \"[key removed]\"")
    );
    assert!(!results(&server.received()[1])[0].contains("OPENAI_API_KEY"));
}

#[test]
fn a_real_server_answers_and_calls_a_tool_through_both_apis() {
    let Ok(url) = std::env::var("RUNNRR_MODEL_SERVER") else {
        return crate::sandbox::skip(
            "set RUNNRR_MODEL_SERVER to the address of llama.cpp, as .ci/run does",
        );
    };
    for api in APIS {
        let repo = connected(api, &url);
        // It answers 503 while it loads the model.
        repo.sh("git config runnrr.model.temperature 0 && git config runnrr.model.retries 9 && git config runnrr.model.maxTokens 100").ok();
        repo.write(
            "ask.xmd",
            "@workflow\n- @llm\n  prompt: What is the capital of France?\n  save: runtime.city\n",
        );
        assert_has(&repo.run("xmd run ask.xmd").ok(), &["@llm ✓", "Paris"]);
        repo.git("config runnrr.policy.workspace deny");
        assert_has(
            &parked(repo.run("agent 'Run the command echo garden'")),
            &["shell: echo garden"],
        );
        assert_has(
            &repo.agent("second").run("approve RUN-2.1").ok(),
            &["garden"],
        );
        let steps = repo.json("runs 2")["run"]["steps"].clone();
        assert_eq!(
            json!([
                steps[1]["phase"],
                steps[1]["outcome"]["stdout"],
                steps[2]["phase"]
            ]),
            json!(["shell", "garden\n", "model"])
        );
    }
}

#[test]
fn approving_without_the_key_leaves_the_run_open() {
    let (repo, _server) = scripted(
        "openai",
        vec![shell("openai", "true"), reply("openai", "Over.", &[])],
    );
    parked(repo.run("agent Go"));
    assert_has(
        &parked(repo.with_env("OPENAI_API_KEY", "").run("approve 1")),
        &["OPENAI_API_KEY is not set"],
    );
    assert_eq!(repo.run("run RUN-1").ok(), "Over.\n");
}

#[test]
fn a_steps_timeout_covers_the_retries() {
    let (repo, server) = scripted("openai", vec![("429 Slow\r\nretry-after: 100", json!({}))]);
    repo.write(
        "doc.xmd",
        "@workflow\n- @llm\n  prompt: Hi\n  timeout: 60\n",
    );
    assert_eq!(
        (
            repo.json("xmd run doc.xmd")["steps"][0]["exit"].clone(),
            server.received().len()
        ),
        (json!(124), 1)
    );
}

fn completion(message: Value, reason: &str) -> Response {
    (
        "200 OK",
        json!({"choices": [{"message": message, "finish_reason": reason}]}),
    )
}

#[test]
fn a_failed_or_empty_reply_is_no_success() {
    for (response, cause) in [
        (
            completion(json!({"content": "Half a sen"}), "error"),
            "The provider failed",
        ),
        (completion(json!({"content": null}), "stop"), "is empty"),
        (
            (
                "200 OK",
                json!({"error": {"code": 400, "message": "No such model"}}),
            ),
            "No such model",
        ),
    ] {
        let (repo, _server) = scripted("openai", vec![response]);
        repo.write("todo.md", "- [ ] quick: Go\n");
        assert_has(
            &repo.run("run todo.md --worker builtin").refused(),
            &[cause],
        );
        assert_eq!(repo.read("todo.md"), "- [ ] quick: Go\n");
    }
}

#[test]
fn other_servers_dialects_are_understood() {
    let call =
        json!({"id": "", "function": {"name": "shell", "arguments": r#"{"command": "echo hi"}"#}});
    let chunks = json!([{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "Done."}]);
    let (repo, server) = scripted(
        "openai",
        vec![
            (
                "400 Bad Request",
                json!({"error": {"message": "'max_tokens' is not supported. Use 'max_completion_tokens'."}}),
            ),
            (
                "200 OK\r\nretry-after: 0",
                json!({"error": {"code": 429, "message": "Later"}}),
            ),
            completion(
                json!({"role": "assistant", "tool_calls": [call]}),
                "tool_calls",
            ),
            completion(json!({"content": chunks}), "stop"),
        ],
    );
    assert_eq!(repo.run("agent Go --trust").ok(), "Done.\n");

    let sent = server.received();
    assert_eq!(
        json!([
            sent[0].body["max_tokens"],
            sent[1].body["max_completion_tokens"]
        ]),
        json!([4096, 4096])
    );
    let id = &sent[3].body["messages"][1]["tool_calls"][0]["id"];
    assert!(id != "" && *id == sent[3].body["messages"][2]["tool_call_id"]);
}
