//! Fresh clones, remotes that fail, branch names, and real servers on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;

use serde_json::json;

use super::{
    answer, cause, cloned, messages, published, run_all, server, share, team, ticket, warnings,
};
use crate::sandbox::Repo;

#[test]
fn every_kind_of_clone_joins_and_merges() {
    let (ann, _) = team(&["create One", "log 1 Old"]);
    server(&ann).git("config uploadpack.allowFilter true");
    let kinds = [
        "",
        "--single-branch",
        "--depth 1",
        "--depth 1 --no-single-branch",
        "--filter=blob:none",
    ];
    for (number, options) in kinds.into_iter().enumerate() {
        let clone = cloned(&ann, &format!("clone-{number}"), options);
        run_all(&ann, &[&format!("log 1 'after clone {number}' --sync")]);
        assert_eq!(answer(&clone, "init")["origin"], "joined");
        assert_eq!(
            clone.git("rev-parse runnrr"),
            ann.git("rev-parse runnrr"),
            "{options}"
        );
        run_all(&ann, &["log 1 Ann"]);
        run_all(&clone, &["log 1 Clone", "history 1"]);
        assert_eq!(share(&ann, &clone)["merged"], true);
        assert_eq!(messages(&clone, "1").len(), 4 + 3 * number);
        run_all(&clone, &["verify", "doctor"]);
    }
}

#[test]
fn without_init_a_clone_joins_or_says_how() {
    let (ann, _) = team(&["create One"]);
    assert_eq!(answer(&cloned(&ann, "plain", ""), "list")["total"], 1);
    let narrow = cloned(&ann, "narrow", "--single-branch");
    assert!(narrow.run("list").stderr.contains("git runnrr init"));
    assert!(
        answer(&narrow, "create Two")["ticket"]["id"]
            .as_str()
            .unwrap()
            .starts_with("TICKET-002-")
    );
    let shallow = cloned(&ann, "shallow", "--depth 1");
    run_all(&shallow, &["sync"]);
    assert_eq!(ticket(&shallow, "1")["title"], "One");
}

#[test]
fn an_unreachable_remote_begins_no_second_workspace_and_loses_no_work() {
    let (ann, bob) = team(&["create One"]);
    let narrow = cloned(&ann, "narrow", "--single-branch");
    ann.sh("mv ../server.git ../away.git").ok();
    assert!(
        narrow
            .run("init")
            .refused()
            .contains("git runnrr init --local")
    );
    assert_eq!(cause(&narrow, "create Two"), "REMOTE_UNREACHABLE");
    assert_eq!(narrow.git("branch --list runnrr"), "");
    assert_eq!(answer(&narrow, "init --local")["origin"], "created");

    run_all(&bob, &["log 1 Offline"]);
    let refusal = bob.run("sync").refused();
    assert!(
        refusal.contains("Could not reach 'origin'") && refusal.contains("Your work is safe here."),
        "{refusal}"
    );
    assert_eq!(cause(&bob, "sync nowhere"), "NO_REMOTE");
    ann.sh("mv ../away.git ../server.git").ok();
    share(&ann, &bob);
    assert_eq!(messages(&ann, "1"), ["Offline"]);
}

#[test]
fn a_remote_that_takes_only_some_branches_gets_one_of_those() {
    let (ann, bob) = team(&["create One"]);
    let hook = "#!/bin/sh\necho >> attempts\ngrep -q refs/heads/claude/ || { echo 'blocked by policy'; exit 1; }\n";
    server(&ann).write("hooks/pre-receive", hook);
    server(&ann).sh("chmod +x hooks/pre-receive").ok();
    run_all(&bob, &["log 1 Kept"]);
    let refusal = bob.run("sync").refused();
    assert!(
        refusal.contains("blocked by policy") && refusal.contains("runnrr.remoteBranch"),
        "{refusal}"
    );
    assert_eq!(server(&ann).read("attempts"), "\n");
    let claimed = answer(&bob, "start 1 --sync");
    assert_eq!(
        [&claimed["confirmed"], &warnings(&claimed)],
        [&json!(false), &json!(["PUSH_REFUSED"])]
    );

    bob.sh("git config runnrr.remoteBranch claude/tickets && git runnrr sync")
        .ok();
    assert!(
        server(&ann)
            .git("show claude/tickets:tickets/in-progress/TICKET-001.md")
            .contains("Kept")
    );
    ann.git("-c runnrr.remoteBranch=claude/tickets runnrr sync");
    assert_eq!(messages(&ann, "1"), ["Kept"]);
}

#[test]
fn the_branch_has_a_name_of_its_own_in_each_place() {
    let ann = published();
    server(&ann)
        .sh("git config runnrr.branch team/work && git runnrr hooks install")
        .ok();
    let bob = cloned(&ann, "bob", "--origin upstream");
    ann.sh("git config runnrr.branch tickets && git config runnrr.remoteBranch team/work")
        .ok();
    bob.git("config runnrr.branch team/work");
    run_all(&ann, &["create One --sync"]);
    run_all(&bob, &["init", "log 1 Bob --sync"]);
    run_all(&ann, &["sync"]);
    assert_eq!(ann.git("rev-parse tickets"), bob.git("rev-parse team/work"));
    assert_eq!(
        server(&ann).git("branch --format='%(refname:short)'"),
        "main\nteam/work"
    );
    assert!(
        ann.sh("git push --no-verify origin :team/work")
            .refused()
            .contains("never rewritten or deleted")
    );
    for (name, code) in [("main", "NO_WORKSPACE"), ("a..b", "INVALID_OPTION")] {
        ann.git(&format!("config runnrr.remoteBranch {name}"));
        assert_eq!(cause(&ann, "sync"), code);
    }
}

/// Shares a workspace through a server on loopback, which hands each connection to `serve`.
fn share_through(scheme: &str, serve: fn(&Repo, TcpStream)) {
    let (ann, _) = team(&["create One"]);
    run_all(&server(&ann), &["hooks install"]);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let root = ann.beside("");
    let url = format!("{scheme}://{}/server.git", listener.local_addr().unwrap());
    // The thread outlives the test, and must not keep its sandbox.
    let root = std::sync::Arc::new(root);
    let weak = std::sync::Arc::downgrade(&root);
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let Some(root) = weak.upgrade() else { return };
            std::thread::spawn(move || serve(&root, stream.unwrap()));
        }
    });
    let cat = ann.beside("cat").agent("cat");
    cat.git(&format!("clone -q --depth 1 {url} ."));
    ann.git(&format!("remote set-url origin {url}"));
    run_all(&cat, &["init", "log 1 Cat"]);
    run_all(&ann, &["log 1 Ann"]);
    assert_eq!(share(&ann, &cat)["merged"], true);
    assert_eq!(messages(&ann, "1"), ["Cat", "Ann"]);
    assert_eq!(answer(&cat, "next --claim --sync")["confirmed"], true);
    assert_eq!(cause(&ann, "start 1 --sync"), "ALREADY_CLAIMED");
}

#[test]
fn sync_works_through_git_daemon() {
    share_through("git", |root, stream| {
        let mut daemon = root.command("git");
        daemon.args([
            "daemon",
            "--inetd",
            "--export-all",
            "--enable=receive-pack",
            "--log-destination=none",
        ]);
        daemon.arg(format!("--base-path={}", root.dir.display()));
        daemon
            .stdin(OwnedFd::from(stream.try_clone().unwrap()))
            .stdout(OwnedFd::from(stream))
            .status()
            .unwrap();
    });
}

#[test]
fn sync_works_through_git_http_backend() {
    share_through("http", |root, mut stream| {
        let mut reader = BufReader::new(stream.try_clone().unwrap());
        let head: Vec<_> = (&mut reader)
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty())
            .collect();
        let header = |name: &str| {
            head.iter()
                .find_map(|line| line.strip_prefix(&format!("{name}: ")))
                .unwrap_or("")
        };
        let mut body = vec![0; header("Content-Length").parse().unwrap_or(0)];
        reader.read_exact(&mut body).unwrap();
        let request: Vec<_> = head[0].split(' ').collect();
        let (path, query) = request[1].split_once('?').unwrap_or((request[1], ""));
        let mut input = tempfile::tempfile().unwrap();
        input
            .write_all(&body)
            .and_then(|()| std::io::Seek::rewind(&mut input))
            .unwrap();
        let mut backend = root.command("git");
        backend
            .arg("http-backend")
            .env("GIT_PROJECT_ROOT", &root.dir)
            .stdin(input)
            .envs([
                ("GIT_HTTP_EXPORT_ALL", "1"),
                ("REMOTE_USER", "tester"),
                ("REQUEST_METHOD", request[0]),
                ("PATH_INFO", path),
                ("QUERY_STRING", query),
                ("CONTENT_TYPE", header("Content-Type")),
                ("HTTP_CONTENT_ENCODING", header("Content-Encoding")),
                ("GIT_PROTOCOL", header("Git-Protocol")),
            ]);
        let response = [
            b"HTTP/1.1 200 OK\r\nConnection: close\r\n",
            &backend.output().unwrap().stdout[..],
        ]
        .concat();
        stream.write_all(&response).unwrap();
    });
}
