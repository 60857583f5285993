//! The bridge to a forge. Each story is told to a real Gitea and to a mock of GitHub.

mod description;
mod gitea;
mod github;
mod issues;
mod limits;
mod pulls;
mod server;

use serde_json::Value;

use crate::sandbox::Repo;
use server::Server;

/// Makes two tests of each story.
macro_rules! on_both_forges {
    ($($story:ident),* $(,)?) => {$(
        mod $story {
            use crate::forge::server::Server;

            #[test]
            fn gitea() {
                Server::gitea().iter().for_each(super::$story);
            }

            #[test]
            fn github() {
                Server::github().iter().for_each(super::$story);
            }
        }
    )*};
}
use on_both_forges;

fn ticket(repo: &Repo, id: impl std::fmt::Display) -> Value {
    repo.json(&format!("describe {id}"))["ticket"].take()
}

fn words(list: &Value, key: &str) -> Vec<String> {
    let items = list.as_array().into_iter().flatten();
    items
        .map(|item| item.get(key).unwrap_or(item).as_str().unwrap().to_owned())
        .collect()
}

/// What one `forge sync` reports, such as `imported received`.
#[track_caller]
fn sync(repo: &Repo) -> String {
    let report = repo.json("forge sync");
    assert_eq!(report["status"], "ok", "{report:#}");
    words(&report["changes"], "what").join(" ")
}

/// A project whose code is on the forge, with a workspace that is not pushed yet.
fn project(server: &Server) -> Repo {
    let repo = Repo::new().with_env("RUNNRR_FORGE_TOKEN", &server.token("lead"));
    repo.git(&format!("remote add origin {}", server.remote));
    repo.git("push -qu origin main");
    add_forge(server, &repo);
    repo
}

fn add_forge(server: &Server, repo: &Repo) {
    let address = if server.is_github() {
        format!("{}/lead/app --kind github", server.site)
    } else {
        String::new()
    };
    repo.run(&format!("forge add {address}")).ok();
}
