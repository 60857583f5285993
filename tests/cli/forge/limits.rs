//! What a sync does when the forge limits it, fails or points elsewhere.

use serde_json::json;

use super::github::Trouble;
use super::*;
use crate::sandbox::assert_has;

fn inject(server: &Server, operation: &'static str, status: u16, headers: &str) {
    let trouble = Trouble {
        operation,
        status,
        headers: headers.replace('\n', "\r\n"),
        takes_effect: status == 502,
    };
    server
        .mock
        .as_ref()
        .unwrap()
        .state()
        .troubles
        .push_back(trouble);
}

#[test]
fn short_limits_and_errors_are_waited_out_and_a_lost_reply_makes_no_duplicate() {
    let Some(server) = &Server::github() else {
        return;
    };
    let repo = project(server);
    repo.run("create Login --tag auth").ok();
    repo.run("log 1 Begun.").ok();
    inject(
        server,
        "repos/get",
        301,
        "location: /api/v3/repos/lead/app\n",
    );
    inject(server, "issues/list-for-repo", 429, "retry-after: 1\n");
    inject(
        server,
        "issues/list-for-repo",
        403,
        "x-ratelimit-remaining: 0\nx-ratelimit-reset: 0\n",
    );
    inject(server, "issues/list-comments-for-repo", 500, "");
    inject(server, "issues/create", 502, "");
    inject(server, "issues/update", 503, "");
    inject(server, "issues/create-comment", 502, "");

    assert_has(
        &repo.run("forge publish 1 --logs").stderr,
        &["Trying again in 1.0 s"],
    );
    assert!(server.mock.as_ref().unwrap().state().troubles.is_empty());
    assert_eq!(words(&server.get("/issues?state=all"), "title"), ["Login"]);
    assert_eq!(
        (
            server.comments(1).len(),
            words(&server.issue(1)["labels"], "name")
        ),
        (1, vec!["auth".to_owned()])
    );
    assert_eq!(
        (sync(&repo).as_str(), &repo.json("list")["total"]),
        ("", &json!(1))
    );
}

#[test]
fn a_long_limit_a_refusal_and_another_site_end_the_sync_with_the_cause() {
    let Some(server) = &Server::github() else {
        return;
    };
    let Some(other) = &Server::github() else {
        return;
    };
    let repo = project(server);
    server.open("writer", "Crash", "");
    let elsewhere = format!("location: {}/api/v3/repos/lead/app\n", other.site);
    for (status, headers, cause, words) in [
        (429, "retry-after: 3600\n", "BUSY", "limits requests until"),
        (401, "", "DENIED", "the token from RUNNRR_FORGE_TOKEN"),
        (301, &elsewhere, "DENIED", "another site"),
    ] {
        inject(server, "repos/get", status, headers);
        let refusal = repo.json("forge sync");
        assert_eq!(refusal["cause"], cause);
        assert_has(&refusal.to_string(), &[words]);
        assert!(!refusal.to_string().contains("secret"), "{refusal}");
    }
    assert!(other.mock.as_ref().unwrap().state().calls.is_empty());
    assert_eq!(sync(&repo), "imported");
    assert_eq!(
        repo.sh("grep -rl secret .git/config .git/runnrr .runnrr")
            .stdout,
        ""
    );
}
