//! A mock of GitHub. Its description checks the shapes; what the calls do is our reading of the docs.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::description::{Checker, Description, Endpoint, GITHUB};
use super::words;
use crate::sandbox::{Repo, skip};

pub struct Mock {
    pub site: String,
    pub bare: Repo,
    state: Arc<Mutex<State>>,
}

/// An answer that takes the place of an operation's next one.
pub struct Trouble {
    pub operation: &'static str,
    pub status: u16,
    pub headers: String,
    /// Whether the call has its effect all the same.
    pub takes_effect: bool,
}

#[derive(Default)]
pub struct State {
    pub seconds_ahead: i64,
    pub troubles: VecDeque<Trouble>,
    /// The operations that were called.
    pub calls: Vec<String>,
    /// Issues and pull requests, by their numbers from 1. One that is deleted is null.
    pub items: Vec<Value>,
    comments: Vec<Value>,
    labels: Vec<Value>,
    milestones: Vec<Value>,
    reviews: Vec<Value>,
    /// Where a request or a reply did not fit the description.
    faults: Vec<String>,
}

struct Request {
    method: String,
    target: String,
    user: String,
    query: HashMap<String, String>,
    body: Value,
}

fn read_request(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let head = reader
        .by_ref()
        .lines()
        .take_while(|line| line.as_ref().is_ok_and(|line| !line.is_empty()))
        .collect::<io::Result<Vec<_>>>()?;
    let header = |name: &str| {
        head.iter()
            .find_map(|line| line.strip_prefix(name))
            .unwrap_or_default()
    };
    let mut body = vec![0; header("content-length: ").parse().unwrap_or(0)];
    reader.read_exact(&mut body)?;

    let first = Vec::from_iter(head.first().ok_or(io::ErrorKind::UnexpectedEof)?.split(' '));
    let pairs = first[1]
        .split(['?', '&'])
        .filter_map(|pair| pair.split_once('='));
    Ok(Request {
        method: first[0].to_owned(),
        target: first[1].to_owned(),
        user: header("authorization: Bearer ")
            .trim_end_matches("-secret")
            .to_owned(),
        query: pairs
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect(),
        body: serde_json::from_slice(&body).unwrap_or_default(),
    })
}

fn added(list: &mut Vec<Value>, mut item: Value) -> Value {
    item["id"] = (list.len() + 1).into();
    item["number"] = item["id"].clone();
    list.push(item.clone());
    item
}

fn having(list: &[Value], test: impl Fn(&Value) -> bool) -> Value {
    list.iter()
        .filter(|item| !item.is_null() && test(item))
        .cloned()
        .collect()
}

impl State {
    fn now(&self) -> Timestamp {
        Timestamp::from_second(Timestamp::now().as_second() + self.seconds_ahead).unwrap()
    }

    fn update(&mut self, number: usize, changes: &Value) -> Value {
        let now = self.now().to_string();
        let item = &mut self.items[number - 1];
        let named = |list: &Value, key: &str| {
            words(list, "")
                .iter()
                .map(|name| json!({key: name}))
                .collect()
        };
        for (key, value) in changes.as_object().unwrap() {
            item[key] = match (key.as_str(), value.as_u64()) {
                ("labels", _) => named(value, "name"),
                ("assignees", _) => named(value, "login"),
                ("milestone", Some(number)) => self.milestones[number as usize - 1].clone(),
                _ => value.clone(),
            };
        }
        item["updated_at"] = now.into();
        item.clone()
    }

    fn merge(&mut self, bare: &Repo, number: usize, method: &str) -> Value {
        let pull = self.items[number - 1].clone();
        let steps = match method {
            "merge" => "git merge -q --no-ff -m Merge $head",
            "squash" => "git merge -q --squash $head >&2 && git commit -qm Squash",
            _ => "GIT_COMMITTER_NAME=Forge git cherry-pick main..$head >&2",
        };
        let head = pull["head"]["ref"].as_str().unwrap();
        let script = format!(
            "set -e; head=origin/{head}; git clone -q . ../merge-{number}; cd ../merge-{number}; {steps}; git -C ../server fetch -q $PWD main:main; git rev-parse HEAD"
        );
        let commit = bare.sh(&script).ok().trim().to_owned();
        self.items[number - 1]["head"]["sha"] = bare.git(&format!("rev-parse {head}")).into();
        self.update(
            number,
            &json!({"state": "closed", "merged": true, "merge_commit_sha": commit}),
        );
        for closed in pull["body"]
            .as_str()
            .unwrap()
            .lines()
            .filter_map(|line| line.strip_prefix("Closes #")?.parse().ok())
        {
            self.update(
                closed,
                &json!({"state": "closed", "state_reason": "completed"}),
            );
        }
        json!({"sha": commit, "merged": true})
    }

    fn answer(&mut self, bare: &Repo, endpoint: &Endpoint, request: &Request) -> (u16, Value) {
        let Request { body, query, .. } = request;
        let argument = |place: usize| {
            endpoint
                .arguments
                .get(place)
                .and_then(|text| text.parse().ok())
                .unwrap_or(0_usize)
        };
        let number = argument(0);
        let now = self.now().to_string();
        let mut new = json!({"user": {"login": request.user}, "created_at": now, "updated_at": now, "body": body["body"], "title": body["title"], "state": "open"});
        let is_recent =
            |item: &Value| item["updated_at"].as_str() >= query.get("since").map(String::as_str);
        let is_in_state = |item: &Value| {
            query.get("state").map_or(item["state"] == "open", |state| {
                state == "all" || item["state"] == **state
            })
        };

        match endpoint.id {
            "repos/get" => (200, json!({"id": 7, "full_name": "lead/app"})),
            "repos/get-collaborator-permission-level" => (
                200,
                json!({"permission": if endpoint.arguments[0] == "stranger" { "read" } else { "write" }}),
            ),
            "issues/list-for-repo" => (
                200,
                having(&self.items, |item| is_recent(item) && is_in_state(item)),
            ),
            "issues/get" if self.items[number - 1].is_null() => {
                (410, json!({"message": "This issue was deleted"}))
            }
            "issues/get" | "pulls/get" => (200, self.items[number - 1].clone()),
            "issues/create" => (201, added(&mut self.items, new)),
            "issues/update" | "pulls/update" => (200, self.update(number, body)),
            "issues/list-comments-for-repo" => (200, having(&self.comments, is_recent)),
            "issues/list-comments" => (
                200,
                having(&self.comments, |comment| comment["on"] == number),
            ),
            "issues/create-comment" => {
                new["on"] = number.into();
                new["issue_url"] = format!("/repos/lead/app/issues/{number}").into();
                (201, added(&mut self.comments, new))
            }
            "issues/update-comment" => {
                let comment = &mut self.comments[number - 1];
                comment["body"] = body["body"].clone();
                comment["updated_at"] = now.into();
                (200, comment.clone())
            }
            "issues/list-labels-for-repo" => (200, self.labels.clone().into()),
            "issues/create-label" => (201, added(&mut self.labels, body.clone())),
            "issues/list-milestones" => (200, self.milestones.clone().into()),
            "issues/create-milestone" => (201, added(&mut self.milestones, body.clone())),
            "pulls/list" => {
                let is_of_head = |pull: &Value| {
                    query
                        .get("head")
                        .is_none_or(|head| pull["head"]["label"] == **head)
                };
                (
                    200,
                    having(&self.items, |item| {
                        item["head"].is_object() && is_in_state(item) && is_of_head(item)
                    }),
                )
            }
            "pulls/create" => {
                for side in ["head", "base"] {
                    new[side] = json!({"ref": body[side], "label": format!("lead:{}", body[side].as_str().unwrap()), "repo": {"id": 7}});
                }
                new["pull_request"] = json!({});
                // That of a trial merge.
                new["merge_commit_sha"] = "1".repeat(40).into();
                (201, added(&mut self.items, new))
            }
            "pulls/merge" => (
                200,
                self.merge(bare, number, body["merge_method"].as_str().unwrap()),
            ),
            "pulls/create-review" => {
                new["on"] = number.into();
                new["state"] = "CHANGES_REQUESTED".into();
                new["remarks"] = body["comments"].clone();
                (200, added(&mut self.reviews, new))
            }
            "pulls/list-reviews" => (200, having(&self.reviews, |review| review["on"] == number)),
            "pulls/list-comments-for-review" => {
                (200, self.reviews[argument(1) - 1]["remarks"].clone())
            }
            other => panic!("the mock lacks {other}"),
        }
    }
}

struct Listener {
    site: String,
    bare: Repo,
    github: &'static Description,
    checker: Checker,
}

impl Listener {
    /// Gives the header that links the next page, if there is one.
    fn keep_page(&self, request: &Request, items: &mut Vec<Value>) -> String {
        let number = |name: &str, usual: usize| {
            request
                .query
                .get(name)
                .map_or(usual, |text| text.parse().unwrap())
        };
        let (page, size) = (number("page", 1), number("per_page", 30).min(100));
        let has_more = items.len() > page * size;
        *items = items.drain(..).skip((page - 1) * size).take(size).collect();
        let first = request.target.split("&page=").next().unwrap();
        if has_more {
            format!(
                "link: <{}{first}&page={}>; rel=\"next\"\r\n",
                self.site,
                page + 1
            )
        } else {
            String::new()
        }
    }

    /// The status, the headers and the body.
    fn reply(
        &mut self,
        state: &mut State,
        request: &Request,
    ) -> Result<(u16, String, Value), String> {
        let path = request
            .target
            .split('?')
            .next()
            .unwrap()
            .trim_start_matches("/api/v3");
        let endpoint = self
            .github
            .endpoint(&request.method, path)
            .ok_or(format!("{} {path} is not described", request.method))?;
        self.checker
            .request(&endpoint, &request.query, &request.body)?;
        state.calls.push(endpoint.id.to_owned());
        if let Some(trouble) = state
            .troubles
            .pop_front_if(|trouble| trouble.operation == endpoint.id)
        {
            if trouble.takes_effect {
                state.answer(&self.bare, &endpoint, request);
            }
            return Ok((
                trouble.status,
                trouble.headers,
                json!({"message": format!("Not for {}-secret", request.user)}),
            ));
        }

        let (status, mut body) = state.answer(&self.bare, &endpoint, request);
        let headers = body
            .as_array_mut()
            .map(|items| self.keep_page(request, items));
        Ok((
            status,
            headers.unwrap_or_default(),
            self.checker.reply(&endpoint, status, &body)?,
        ))
    }

    fn serve(&mut self, mut stream: TcpStream, state: &Mutex<State>) -> io::Result<()> {
        let request = read_request(&stream)?;
        let mut state = state.lock().unwrap();
        let (status, headers, body) = self.reply(&mut state, &request).unwrap_or_else(|fault| {
            state.faults.push(fault.clone());
            (400, String::new(), json!({"message": fault}))
        });
        let date = state.now().strftime("%a, %d %b %Y %H:%M:%S GMT");
        let body = body.to_string();
        let length = body.len();
        stream.write_all(format!("HTTP/1.1 {status} \r\n{headers}date: {date}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}").as_bytes())
    }
}

impl Mock {
    pub fn start() -> Option<Self> {
        let Some(github) = GITHUB.as_ref() else {
            skip("set RUNNRR_GITHUB_OPENAPI to api.github.com.json");
            return None;
        };
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self {
            site: format!("http://{}", socket.local_addr().unwrap()),
            bare: Repo::plain().beside("server"),
            state: Arc::default(),
        };
        mock.bare.git("init -q --bare");

        let (site, bare, state) = (
            mock.site.clone(),
            mock.bare.clone(),
            Arc::downgrade(&mock.state),
        );
        std::thread::spawn(move || {
            let mut listener = Listener {
                site,
                bare,
                github,
                checker: Checker::default(),
            };
            for stream in socket.incoming() {
                let Some(state) = state.upgrade() else { return };
                // A test may kill the client in mid-request.
                let _ = listener.serve(stream.unwrap(), &state);
            }
        });
        Some(mock)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn protect_main(&self) {
        self.bare.write("hooks/pre-receive", "#!/bin/sh\n! grep -q ' refs/heads/main$' || { echo GH006: protected branch; exit 1; }\n");
        self.bare.sh("chmod +x hooks/pre-receive").ok();
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        // The listener then finds its state gone, and ends.
        let state = std::mem::take(&mut self.state);
        let faults = state
            .lock()
            .map(|state| state.faults.clone())
            .unwrap_or_default();
        drop(state);
        drop(TcpStream::connect(self.site.trim_start_matches("http://")));
        if !std::thread::panicking() {
            assert_eq!(faults, Vec::<String>::new());
        }
    }
}
