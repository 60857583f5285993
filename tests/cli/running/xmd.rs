//! Executable documents: runxmd's recorded answers, none of its faults, and what it only promised.

use super::model::scripted;
use super::server::{Server, reply};
use super::*;
use crate::sandbox::fixture;

fn with_document(text: &str) -> Repo {
    let outside = Repo::plain().beside("outside");
    outside.write("doc.xmd", text);
    outside
}

fn parsed(repo: &Repo, file: &str) -> Value {
    serde_json::from_str(&repo.run(&format!("xmd parse '{file}'")).ok()).unwrap()
}

#[test]
fn the_recorded_documents_give_the_recorded_results() {
    let names = [
        "01-print-memory",
        "02-shell-on-done",
        "03-python-block",
        "04-write-read",
        "05-tasks-linked",
        "06-ownership-failure",
    ];
    for (name, verb) in names
        .map(|name| (name, "run"))
        .into_iter()
        .chain([(names[4], "agent")])
    {
        let recorded = |suffix: &str| fixture(&format!("xmd/{name}.{suffix}"));
        let read = |suffix: &str| std::fs::read_to_string(recorded(suffix)).unwrap();
        let repo = with_document(&read("xmd"));
        assert_eq!(repo.run("xmd parse doc.xmd").ok(), read("parse.json"));
        let outcome = repo.run(&format!("xmd {verb} doc.xmd"));
        // The remarks are in our own words.
        let steps = |printed: &str| {
            Vec::from_iter(
                printed
                    .lines()
                    .filter(|line| {
                        !line.trim_start().starts_with(['⚠', '○', '✓'])
                            && !line.contains("done, and")
                    })
                    .map(str::to_owned),
            )
        };
        assert_eq!(
            (steps(&outcome.stdout), outcome.code),
            (
                steps(&read(&format!("{verb}.stdout"))),
                i32::from(name == names[5])
            )
        );
        let state = |file: &str| {
            let sections = parsed(&repo, file)["sections"].as_array().unwrap().clone();
            Vec::from_iter(sections.iter().map(|it| json!([it["memory"], it["tasks"]])))
        };
        assert_eq!(
            state("doc.xmd"),
            state(&recorded(&format!("after-{verb}"))),
            "{name}"
        );
        repo.sh(&format!(
            "rm doc.xmd; if [ -d '{0}' ]; then diff -r . '{0}'; else [ -z \"$(ls)\" ]; fi",
            recorded(&format!("{verb}-files"))
        ))
        .ok();
    }
}

#[test]
fn write_back_changes_only_its_own_bytes_and_keeps_edits_made_meanwhile() {
    let before = "Intro.\n\n@Memory\n# Kept\nversion: 1.10\nruntime.n:   1  \nowner: me\n\n@notes\n  prose\n\n@workflow\n- @Print\n  Text: \"007\"\n\
        - @shell\n  run: sed -i 's/^owner: m/owner: w/' doc.xmd; printf 'a\\n@b\\n'\n  save: runtime.out\n@on_done\nset: memory.runtime.n = 2\n";
    let after = before
        .replace("n:   1", "n:   2")
        .replace("owner: me", "owner: we\nruntime.out: json \"a\\n@b\"");
    let styles: [fn(&str) -> String; 4] = [
        str::to_owned,
        |it| it.replace('\n', "\r\n"),
        |it| format!("\u{feff}{it}"),
        |it| it.trim_end().to_owned(),
    ];
    for style in styles {
        let repo = with_document(&style(before));
        for _ in ["at first", "and again"] {
            assert_has(&repo.run("xmd run doc.xmd").ok(), &["      007\n"]);
            assert_eq!(repo.read("doc.xmd"), style(&after));
        }
    }
    let repo = with_document("@workflow\n- @print\n  text: x\n  save: runtime.x\n");
    assert!(
        !repo
            .sh("git runnrr xmd run doc.xmd --no-write && cat doc.xmd")
            .ok()
            .contains("memory")
    );
    assert!(
        repo.sh("git runnrr xmd run doc.xmd && cat doc.xmd")
            .ok()
            .ends_with("runtime.x\n\n@memory\nruntime.x: \"x\"\n")
    );
}

#[test]
fn a_value_is_data_in_every_language_and_every_kind_of_quote() {
    let value = r#"x'; touch bad; "); `touch bad` $(touch bad) #{exit} ${bad} \ é😀"#;
    let shell = [
        "printf '%s\\n' V",
        "printf '%s\\n' \"V\"",
        "# it's\n    printf '%s\\n' 'V'",
        "printf '%s\\n' \"$(printf %s V)\"",
        "cat <<END\n    V\n    END",
    ];
    let programs = [
        ("shell", "sh", &shell[..]),
        ("bash", "bash", &shell),
        (
            "python",
            "python3",
            &[
                "print(V)",
                "print('V')",
                "# it's\n    print(f\"V\")",
                "print(r'V')",
                "print('''V''')",
            ],
        ),
        (
            "node",
            "node",
            &[
                "console.log(V)",
                "console.log('V')",
                "// it's\n    console.log(`V`)",
            ],
        ),
        ("ruby", "ruby", &["puts V", "puts \"V\"", "puts 'V'"]),
    ];
    for (kind, program, uses) in programs {
        let steps = uses.iter().map(|code| {
            format!(
                "- @{kind}\n  run: |\n    {}\n",
                code.replace('V', "{{ memory.v }}")
            )
        });
        let repo = with_document(&format!(
            "@memory\nv: {value}\n@workflow\n{}",
            String::from_iter(steps)
        ))
        .with_env("LC_ALL", "C.UTF-8");
        if repo.sh(&format!("command -v {program}")).code != 0 {
            crate::sandbox::skip(&format!("{program} is not installed"));
            continue;
        }
        for (step, code) in repo.json("xmd run doc.xmd")["steps"]
            .as_array()
            .unwrap()
            .iter()
            .zip(uses)
        {
            assert_eq!(step["output"], format!("{value}\n"), "{kind}: {code}");
        }
        assert!(!repo.dir.join("bad").exists());
    }
    let repo = with_document(
        "@memory\nv: a[$(touch bad)]\nn: 2\n@workflow\n- @bash\n  run: echo $(( {{memory.v}} ))\n- @bash\n  run: echo $(( {{memory.n}} + 1 ))\n",
    );
    assert_has(
        &repo.run("xmd run doc.xmd").stdout,
        &["cannot stand in arithmetic", "step 2 @bash ✓\n      3"],
    );
    assert!(!repo.dir.join("bad").exists());
}

#[test]
fn blocks_fences_and_odd_lines_are_read_as_they_are_meant() {
    let repo = with_document(
        "@\n```\n@workflow example\n- @shell\n  run: touch bad\n```\n@workflow build-it\n- @python\n  run: |\n    @staticmethod\n    def f(): pass\n    print('whole')\n\
        - @shell\n  run: true\n- @shell\n  run: \"echo\" \"hi\"\n<!--\n- @shell\n  run: touch bad\n-->\n- @write\n  content: |\n    key: value\n  path: made\n\
        @goal\nBuild.\n@tasks\nProse.\n* [ ] Build -> Build it\n",
    );
    assert_has(
        &repo.run("xmd agent doc.xmd").ok(),
        &["      whole\n", "      hi\n", "wrote 10 chars to made"],
    );
    assert_has(&repo.read("doc.xmd"), &["Prose.\n* [x] Build"]);
    assert!(!repo.dir.join("bad").exists());
    assert_has(
        &repo.run("xmd validate doc.xmd").ok(),
        &["@workflow build-it"],
    );
    assert_has(
        &repo.run("xmd run doc.xmd --workflow other").refused(),
        &["no workflow 'other'", "build-it"],
    );
}

#[test]
fn a_failed_step_fails_the_run_but_not_the_steps_after_it() {
    let repo = with_document(
        "@workflow\n- @shell\n  run: sleep 600\n  timeout: 0.2\n- @write\n  path: ../escaped\n- @write\n  path: up/escaped\n- @fly\n- @read\n- @print\n  save: owner\n\
        - @llm\n  prompt: Hi\n- @print\n  text: no\n  if: memory.unset\n- @print\n  text: on\n@on_done\nset: memory.runtime.status = \"ok\"\n\
        @on_success\nset: memory.runtime.good = true\n@on_failure\nset: memory.runtime.bad = true\n",
    );
    repo.sh("ln -s .. up").ok();
    let steps = repo.json("xmd run doc.xmd")["steps"]
        .as_array()
        .unwrap()
        .clone();
    assert_eq!(
        Value::from_iter(steps.iter().map(|step| step["exit"].clone())),
        json!([124, 1, 1, 2, 2, 2, 3, 0, 0])
    );
    assert_eq!(
        json!([steps[7]["skipped"], steps[8]["output"]]),
        json!([true, "on"])
    );
    assert!(
        repo.read("doc.xmd")
            .ends_with("@memory\nruntime.status: \"failed\"\nruntime.bad: true\n")
            && !repo.dir.join("../escaped").exists()
    );
    assert_has(
        &repo.run("xmd validate doc.xmd").refused(),
        &["3 faults", "doc.xmd:9: unknown plugin", "needs `path`"],
    );
    assert_has(&repo.run("xmd agent doc.xmd").refused(), &["no @goal"]);
}

#[test]
fn a_portable_task_runs_the_first_language_that_is_installed() {
    let repo = with_document(
        "@task greet\n- @ruby\n  run: puts 'ruby'\n- @shell\n  run: echo shell\n- @bash\n  run: echo bash\n@workflow\n- @node\n  run: 1\n- @task\n  python: print(1)\n  shell: echo inline\n",
    );
    repo.sh("mkdir bin && ln -s $(command -v git) $(command -v sh) $(command -v bash) bin")
        .ok();
    let printed = repo
        .with_env("PATH", &repo.dir.join("bin").to_string_lossy())
        .run("xmd run doc.xmd")
        .stdout;
    assert_has(
        &printed,
        &[
            "@task ✓\n      shell\n\n",
            "@node ✗ (exit 127)\n      No node is installed",
            "@task ✓\n      inline\n",
        ],
    );
}

#[test]
fn a_response_is_saved_and_decides_a_later_step() {
    let server = Server::start(vec![("201 Made", json!(7)), ("404 Gone", json!("none"))]);
    let repo = with_document(&format!(
        "@workflow\n- @http\n  url: {0}/new\n  method: post\n  body: {{\"a\": 1}}\n  content_type: application/json\n  save: runtime.id\n\
        - @http\n  url: {0}/{{{{ memory.runtime.id }}}}\n  if: memory.runtime.id >= 7\n",
        server.url
    ));
    assert_has(
        &repo.run("xmd run doc.xmd").stdout,
        &["✓\n      201\n      7\n", "✗ (exit 1)\n      404\n"],
    );
    let [post, get] = &server.received()[..] else {
        panic!()
    };
    assert!(
        post.head.starts_with("post /new ")
            && post.body == json!({"a": 1})
            && get.head.starts_with("get /7 ")
    );
}

#[test]
fn the_agent_plans_and_a_models_steps_need_approval() {
    let plan = reply("openai", "- Stamp it -> stamp\n- Tell the team", &[]);
    let steps = reply("openai", "```\n- @shell\n  run: touch told\n```", &[]);
    let (repo, server) = scripted("openai", vec![plan.clone(), plan, steps]);
    let document = "@goal\nRelease.\n@tasks\n- [x] Agree\n- [ ] Old\n@workflow stamp\n- @shell\n  run: echo ran >>~/ran\n";
    repo.write("doc.xmd", document);
    assert_has(
        &repo
            .run("xmd agent doc.xmd --replan --dry-run --model other --max-tokens 9")
            .ok(),
        &["would run: Stamp it"],
    );
    assert_eq!(
        (repo.read("doc.xmd"), take(&repo, "ran")),
        (document.into(), String::new())
    );
    assert_eq!(
        json!([
            server.received()[0].body["model"],
            server.received()[0].body["max_tokens"]
        ]),
        json!(["other", 9])
    );
    assert_has(
        &parked(repo.run("xmd agent doc.xmd --replan --autonomous")),
        &["touch told"],
    );
    assert!(!repo.dir.join("told").exists());
    repo.run("approve RUN-2").ok();
    assert_has(
        &repo.read("doc.xmd"),
        &[
            "@tasks\n- [x] Agree\n- [x] Stamp it -> stamp\n- [x] Tell the team\n@workflow",
            "runtime.tasks_done_last: 2",
        ],
    );
    assert_eq!(
        (take(&repo, "ran"), repo.dir.join("told").exists()),
        ("ran".into(), true)
    );
}

#[test]
fn a_document_on_the_branch_needs_approval_keeps_a_history_and_serves_a_tickets_task() {
    let repo = with_worker("");
    let file = ".runnrr/workflows/release.xmd";
    repo.write(file, "@memory\nword: tide\n@workflow stamp\n- @shell\n  run: echo {{ memory.word }} >>~/ran; wc -l <~/ran\n  save: runtime.count\n");
    for name in ["release", file] {
        assert_has(
            &parked(repo.run(&format!("xmd run {name}"))),
            &[
                "with memory.word = \"tide\"",
                "with save = \"runtime.count\"",
                "RUN-1.1",
            ],
        );
    }
    repo.run("approve RUN-1.1").ok();
    repo.run("create Ship --task 'Stamp it -> stamp' --task 'quick: Rename a -> b' --task 'All of it -> release'").ok();
    repo.run("run 1 --all").ok();
    assert_eq!(
        (calls(&repo), take(&repo, "ran")),
        ("execute Rename a -> b".into(), "tide, tide, tide".into())
    );
    assert_eq!(
        repo.git("log -p runnrr -- workflows | grep '^+runtime'"),
        "+runtime.count: 3\n+runtime.count: 2\n+runtime.count: 1"
    );

    repo.replace(file, "tide", "moon");
    parked(repo.run("xmd run release"));
    repo.replace(file, "echo", "printf");
    assert_has(
        &repo.run("approve RUN-3 --once").refused(),
        &["has changed"],
    );
    for step in [
        "read\n  path: .gitignore",
        "write\n  path: x",
        "http\n  url: x",
        "llm\n  prompt: x",
        "task\n  bash: x",
    ] {
        repo.write(file, format!("@workflow\n- @{step}\n"));
        parked(repo.run("xmd run release"));
    }
    assert_eq!(take(&repo, "ran"), "");
}

#[test]
fn what_was_meant_to_run_and_never_would_is_a_fault() {
    for (text, complaint) in [
        (
            "@workflow\n- @shell echo hi",
            "2: A step is `- @NAME` alone",
        ),
        ("@on_commit\n- shell\n  run: true", "2: A step is"),
        ("@workflow\n- @shell\nrun: true", "needs `run`, indented"),
        ("@worklow\n- @print", "no section @worklow"),
        ("@on_push\n-> a", "no section @on_push"),
        ("@workflow\n- @print\n  iff: memory.a", "no parameter `iff`"),
        (
            "@workflow\n- @print\n  if: memory.a == 1 and memory.b",
            "takes only one",
        ),
        ("@on_failure\n- @print", "'- @print' is not `set:"),
        ("@daily 9am", "not a time"),
        ("@on_commit main", "'main' is not understood"),
    ] {
        let repo = with_document(text);
        assert_has(&repo.run("xmd validate doc.xmd").refused(), &[complaint]);
    }
    assert_has(
        &with_document("@workflow\n- @print\n  saev: x")
            .run("xmd run doc.xmd")
            .stderr,
        &["no parameter `saev`"],
    );
    let repo = with_worker("");
    repo.write(".runnrr/workflows/ci.xmd", "@workflow ci\nRun the tests.\n");
    repo.run("create Test --task 'Check -> ci'").ok();
    assert_has(&repo.run("run 1").refused(), &["'ci' has no step"]);
}

#[test]
fn prose_comments_and_fences_in_lists_change_no_step() {
    let repo = with_document(
        "Old: <!--\n@workflow old\n- @shell\n  run: touch bad\n-->\n1. ```\n   @workflow example\n   - @shell\n     run: touch bad\n   ```\n\
        @workflow\n- @shell\n  run: echo '<!--' real\n  save: runtime.x\n\nRun: touch bad\n- @write\n  path: made\n  content: |\n    {{ runtime.x }}  \n",
    );
    repo.sh("git runnrr xmd run doc.xmd && git runnrr xmd run doc.xmd && test ! -e bad")
        .ok();
    assert_eq!(repo.read("made"), "<!-- real  ");
    let repo = with_document("@workflow\n- @print\n  save: runtime.x\n```\n");
    assert_has(
        &repo.run("xmd run doc.xmd").refused(),
        &["ends inside a fence"],
    );
}

#[test]
fn a_value_never_reaches_a_place_where_bash_evaluates_it() {
    for script in [
        "[[ V -gt 0 ]]",
        "s=abc; echo \"${s:0:V}\"",
        "n=V; echo $((n))",
        "cat <<END\n    $((V))\n    END",
    ] {
        let step = format!(
            "- @bash\n  run: |\n    {}\n",
            script.replace('V', "{{ memory.v }}")
        );
        let repo = with_document(&format!("@memory\nv: a[$(touch bad)]\n@workflow\n{step}"));
        assert_has(&repo.run("xmd run doc.xmd").stdout, &["cannot stand in"]);
        assert!(!repo.dir.join("bad").exists(), "{script}");
    }
}

#[test]
fn trust_covers_values_from_runs_but_not_the_authors_nor_a_new_save() {
    let repo = Repo::new().with_env("RUNNRR_API_KEY", "sk-0123456789");
    let file = ".runnrr/workflows/w.xmd";
    let steps = "- @shell\n  run: echo $$ ${#RUNNRR_API_KEY}\n  save: runtime.pid\n- @shell\n  run: echo {{ runtime.pid }} {{ memory.word }}\n";
    let document = format!("@memory\nword: tide\n@workflow\n{steps}");
    repo.write(file, &document);
    assert_has(
        &repo
            .sh("git runnrr xmd trust w && git runnrr xmd run w && git runnrr xmd run w")
            .ok(),
        &[" 0 tide"],
    );
    for changed in [
        document.replace("tide", "moon"),
        format!("{document}  save: runtime.leak\n"),
    ] {
        repo.write(file, changed);
        parked(repo.run("xmd run w"));
    }
}
