//! A client of the page's server, on loopback.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::Value;
use ureq::http::{HeaderName, Request};

use crate::sandbox::Repo;

pub struct Web {
    server: Child,
    agent: ureq::Agent,
    /// Such as `http://127.0.0.1:6470`.
    origin: String,
    token: String,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    /// Without its charset.
    pub content_type: String,
    /// What is not JSON is a string.
    pub body: Value,
}

impl Web {
    /// Starts `git runnrr web` on a free port, and takes the token from the link that it prints.
    pub fn start(repo: &Repo) -> Self {
        let mut command = repo.command("git-runnrr");
        command.args(["web", "--port", "0", "--json"]);
        let mut server = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(server.stdout.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();

        let announced: Value = serde_json::from_str(&line).unwrap();
        let link = announced["url"]
            .as_str()
            .unwrap_or_else(|| panic!("no link in {announced}"));
        let (origin, _) = link.split_once("/#").unwrap();
        let (_, token) = link.split_once("token=").unwrap();
        assert!(origin.starts_with("http://127.0.0.1:"), "{link}");

        let config = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .timeout_global(Some(Duration::from_secs(120)))
            .build();
        Self {
            server,
            agent: config.into(),
            origin: origin.to_owned(),
            token: token.to_owned(),
        }
    }

    pub fn get(&self, path: &str) -> Response {
        self.send("GET", path, &[], "")
    }

    pub fn post(&self, path: &str, body: &Value) -> Response {
        self.send(
            "POST",
            path,
            &[("content-type", "application/json")],
            &body.to_string(),
        )
    }

    /// Sends the token too, unless `headers` has an `authorization` of its own.
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Response {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.origin))
            .header("authorization", format!("Bearer {}", self.token))
            .body(body)
            .unwrap();
        for (name, value) in headers {
            let name: HeaderName = name.parse().unwrap();
            request.headers_mut().insert(name, value.parse().unwrap());
        }

        let mut response = self.agent.run(request).unwrap();
        let content_type = response.body().mime_type().unwrap_or_default().to_owned();
        let text = response.body_mut().read_to_string().unwrap();
        let body = if content_type == "application/json" {
            serde_json::from_str(&text).unwrap()
        } else {
            text.into()
        };
        Response {
            status: response.status().as_u16(),
            content_type,
            body,
        }
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
