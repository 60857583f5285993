//! Plays a transcript, for the recording and the tests alike. `fixtures/README.md` lists the kinds of line.

use serde_json::{Value, json};

use super::masking::Mask;
use super::{Call, home, model, snapshot};
use crate::clients::{Mcp, Web};
use crate::sandbox::Repo;

pub struct Player {
    repo: Repo,
    pub mask: Mask,
    mcp: Option<Mcp>,
    web: Option<Web>,
}

impl Player {
    /// A transcript whose name starts with `stored-` begins with what the release stored.
    pub fn new(repo: Repo, transcript: &str) -> Self {
        model::serve(&repo);
        if transcript.starts_with("stored-") {
            snapshot::restore(&repo);
        }
        let mask = Mask {
            home: home(&repo).to_owned(),
            is_stored: transcript == "stored-reading",
        };
        Self {
            repo,
            mask,
            mcp: None,
            web: None,
        }
    }

    pub fn play(&mut self, line: &str) -> Call {
        let (kind, rest) = first_word(line);
        let (code, answer) = match kind {
            "$" => self.shell(rest),
            "=" => self.printed(rest),
            "runnrr" => self.command(rest),
            "serve" => self.serve(rest),
            "rpc" => self.request(rest),
            "tool" => self.tool(rest),
            "GET" | "POST" => self.http(kind, rest),
            _ => panic!("not a line of a transcript: {line}"),
        };
        Call {
            line: line.to_owned(),
            code,
            answer: self.mask.apply(&answer),
        }
    }

    fn shell(&self, script: &str) -> (i64, Value) {
        let outcome = self.repo.sh(script);
        // The test harness shows this only after a failure.
        print!("$ {script}\n{}", outcome.stderr);
        (outcome.code.into(), Value::Null)
    }

    fn printed(&self, script: &str) -> (i64, Value) {
        let outcome = self.repo.sh(script);
        (outcome.code.into(), outcome.stdout.into())
    }

    fn command(&self, arguments: &str) -> (i64, Value) {
        let outcome = self.repo.sh(&format!("git-runnrr --json {arguments}"));
        let answer = serde_json::from_str(&outcome.stdout)
            .unwrap_or_else(|_| panic!("{arguments}: {outcome:#?}"));
        (outcome.code.into(), answer)
    }

    fn serve(&mut self, command: &str) -> (i64, Value) {
        if command == "web --port 0" {
            self.web = Some(Web::start(&self.repo));
            return (0, Value::Null);
        }
        let mcp = Mcp::start(&self.repo, command.strip_prefix("mcp").unwrap());
        let greeting = mcp.greeting["result"].clone();
        self.mcp = Some(mcp);
        (0, greeting)
    }

    fn request(&mut self, call: &str) -> (i64, Value) {
        let (method, params) = first_word(call);
        let response = self
            .mcp
            .as_mut()
            .unwrap()
            .request(method, serde_json::from_str(params).unwrap());
        match response["error"]["code"].as_i64() {
            Some(code) => (code, Value::Null),
            None => (0, response["result"].clone()),
        }
    }

    fn tool(&mut self, call: &str) -> (i64, Value) {
        let (name, arguments) = first_word(call);
        let result = self
            .mcp
            .as_mut()
            .unwrap()
            .call(name, serde_json::from_str(arguments).unwrap());
        if result["isError"] != true {
            return (0, result["structuredContent"].clone());
        }
        // A refusal is JSON too, but comes as text.
        let text = result["content"][0]["text"].as_str().unwrap();
        (1, serde_json::from_str(text).unwrap())
    }

    fn http(&self, method: &str, request: &str) -> (i64, Value) {
        let web = self.web.as_ref().unwrap();
        let request = self.with_saved_text(request);
        let (path, rest) = first_word(&request);
        let response = if method == "POST" {
            web.post(path, &serde_json::from_str(rest).unwrap())
        } else if let Some(header) = rest.split_once(": ") {
            web.send(method, path, &[header], "")
        } else {
            web.get(path)
        };
        // An edit that is to overwrite a conflict has to name it.
        if let Some(conflict) = response.body["conflict"].as_str() {
            self.repo.beside("").write("conflict", conflict);
        }
        if response.content_type == "application/json" {
            return (response.status.into(), response.body);
        }
        (response.status.into(), response.content_type.into())
    }

    /// Replaces `{{NAME}}` with the file `~/NAME`, which an earlier line left, escaped as within a JSON string.
    fn with_saved_text(&self, request: &str) -> String {
        let Some((before, rest)) = request.split_once("{{") else {
            return request.to_owned();
        };
        let (name, after) = rest.split_once("}}").unwrap();
        let quoted = json!(self.repo.beside("").read(name)).to_string();
        let escaped = &quoted[1..quoted.len() - 1];
        format!("{before}{escaped}{}", self.with_saved_text(after))
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}
