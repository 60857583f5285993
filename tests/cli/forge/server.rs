//! A forge on loopback, as its users see it. In `lead/app`, `lead` and `writer` may write, and `stranger` may not.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::gitea::Gitea;
use super::github::Mock;

pub const USERS: [&str; 3] = ["lead", "writer", "stranger"];

pub struct Server {
    pub site: String,
    /// For git.
    pub remote: String,
    tokens: HashMap<&'static str, String>,
    pub mock: Option<Mock>,
    _gitea: Option<Gitea>,
}

impl Server {
    pub fn gitea() -> Option<Self> {
        let gitea = Gitea::start()?;
        let tokens = HashMap::from(USERS.map(|user| (user, gitea.add_user(user))));
        let server = Self {
            site: format!("http://{}", gitea.host),
            remote: format!("http://lead:{}@{}/lead/app.git", tokens["lead"], gitea.host),
            tokens,
            mock: None,
            _gitea: Some(gitea),
        };
        assert_eq!(
            server
                .exchange("lead", "POST", "/user/repos", json!({"name": "app"}))
                .0,
            201
        );
        server.call(
            "lead",
            "PUT",
            "/collaborators/writer",
            json!({"permission": "write"}),
        );
        Some(server)
    }

    pub fn github() -> Option<Self> {
        let mock = Mock::start()?;
        Some(Self {
            site: mock.site.clone(),
            remote: mock.bare.dir.display().to_string(),
            tokens: HashMap::from(USERS.map(|user| (user, format!("{user}-secret")))),
            mock: Some(mock),
            _gitea: None,
        })
    }

    pub fn is_github(&self) -> bool {
        self.mock.is_some()
    }

    pub fn token(&self, user: &str) -> String {
        self.tokens[user].clone()
    }

    fn exchange(&self, user: &str, method: &str, path: &str, body: Value) -> (u16, Value) {
        let root = if self.is_github() { "api/v3" } else { "api/v1" };
        let agent = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .build()
            .new_agent();
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}/{root}{path}", self.site))
            .header("authorization", format!("Bearer {}", self.tokens[user]))
            .header("content-type", "application/json");
        let body = if body.is_null() {
            String::new()
        } else {
            body.to_string()
        };
        let mut response = agent.run(request.body(body).unwrap()).unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        (
            response.status().as_u16(),
            serde_json::from_str(&text).unwrap_or_default(),
        )
    }

    /// `path` is under the repository's. Gitea answers 405 to a merge until it has looked at the branch.
    #[track_caller]
    pub fn call(&self, user: &str, method: &str, path: &str, body: Value) -> Value {
        let began = Instant::now();
        loop {
            let (status, answer) = self.exchange(
                user,
                method,
                &format!("/repos/lead/app{path}"),
                body.clone(),
            );
            if status != 405 || began.elapsed() > Duration::from_secs(60) {
                assert!(status < 300, "{method} {path}: {status} {answer}");
                return answer;
            }
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.call("lead", "GET", path, Value::Null)
    }

    pub fn open(&self, user: &str, title: &str, body: &str) -> u64 {
        self.call(
            user,
            "POST",
            "/issues",
            json!({"title": title, "body": body}),
        )["number"]
            .as_u64()
            .unwrap()
    }

    pub fn issue(&self, number: u64) -> Value {
        self.get(&format!("/issues/{number}"))
    }

    pub fn edit(&self, user: &str, number: u64, changes: Value) {
        self.call(user, "PATCH", &format!("/issues/{number}"), changes);
    }

    pub fn comment(&self, user: &str, number: u64, body: &str) -> u64 {
        self.call(
            user,
            "POST",
            &format!("/issues/{number}/comments"),
            json!({"body": body}),
        )["id"]
            .as_u64()
            .unwrap()
    }

    pub fn comments(&self, number: u64) -> Vec<String> {
        super::words(&self.get(&format!("/issues/{number}/comments")), "body")
    }

    pub fn add_label(&self, name: &str) {
        self.call(
            "lead",
            "POST",
            "/labels",
            json!({"name": name, "color": "aabbcc"}),
        );
    }

    pub fn set_labels(&self, number: u64, names: &[String]) {
        match self.is_github() {
            true => self.edit("lead", number, json!({"labels": names})),
            false => drop(self.call(
                "lead",
                "PUT",
                &format!("/issues/{number}/labels"),
                json!({"labels": names}),
            )),
        }
    }

    /// Gives what an issue names it by.
    pub fn add_milestone(&self, title: &str) -> Value {
        self.call("lead", "POST", "/milestones", json!({"title": title}))
            [if self.is_github() { "number" } else { "id" }]
        .take()
    }

    /// Gitea takes note of a push a little after it has accepted it.
    pub fn wait_for_main(&self) {
        let began = Instant::now();
        while !self.is_github() && self.get("")["empty"] == true {
            assert!(began.elapsed() < Duration::from_secs(60));
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    /// From now on, main takes no push.
    pub fn protect_main(&self) {
        match &self.mock {
            Some(mock) => mock.protect_main(),
            None => drop(self.call(
                "lead",
                "POST",
                "/branch_protections",
                json!({"rule_name": "main", "enable_push": false}),
            )),
        }
    }

    pub fn merge(&self, number: u64, method: &str) {
        let (verb, key) = if self.is_github() {
            ("PUT", "merge_method")
        } else {
            ("POST", "Do")
        };
        self.call(
            "writer",
            verb,
            &format!("/pulls/{number}/merge"),
            json!({key: method}),
        );
    }

    pub fn request_changes(
        &self,
        user: &str,
        number: u64,
        words: &str,
        (path, remark): (&str, &str),
    ) {
        let line = if self.is_github() {
            "line"
        } else {
            "new_position"
        };
        let review = json!({"event": "REQUEST_CHANGES", "body": words, "comments": [{"path": path, "body": remark, line: 1}]});
        self.call(user, "POST", &format!("/pulls/{number}/reviews"), review);
    }

    /// Long enough that what has happened so far is no longer listed as recent.
    pub fn let_time_pass(&self) {
        match &self.mock {
            Some(mock) => mock.state().seconds_ahead += 60,
            None => std::thread::sleep(Duration::from_millis(2100)),
        }
    }
}
