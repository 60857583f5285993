//! A scripted HTTP server on loopback, and the replies of both model APIs.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Received {
    /// The request line and the headers, in lower case.
    pub head: String,
    pub body: Value,
    pub at: std::time::Instant,
}

/// The status with any header lines, and the body.
pub type Response = (&'static str, Value);

pub struct Server {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Server {
    /// Gives these responses in order, and then 418.
    pub fn start(responses: Vec<Response>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let received = Arc::<Mutex<Vec<_>>>::default();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            received: received.clone(),
        };
        let responses = responses
            .into_iter()
            .chain(std::iter::repeat(("418 Unscripted", Value::Null)));
        std::thread::spawn(move || {
            for (stream, (status, body)) in listener.incoming().flatten().zip(responses) {
                let mut reader = BufReader::new(&stream);
                let head: Vec<_> = (&mut reader)
                    .lines()
                    .map(Result::unwrap)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let head = head.join("\n").to_lowercase();
                let mut sent = String::new();
                let length = head
                    .lines()
                    .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                reader
                    .take(length.unwrap_or(0))
                    .read_to_string(&mut sent)
                    .unwrap();
                let sent = serde_json::from_str(&sent).unwrap_or(sent.into());
                received.lock().unwrap().push(Received {
                    head,
                    body: sent,
                    at: std::time::Instant::now(),
                });
                let body = body.to_string();
                write!(
                    &stream,
                    "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
                    body.len()
                )
                .unwrap();
            }
        });
        server
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }
}

pub const APIS: [&str; 2] = ["openai", "anthropic"];

/// A reply with text and tool calls. Arguments that are text are sent as they are.
pub fn reply(api: &str, text: &str, calls: &[(&str, Value)]) -> Response {
    let numbered = calls
        .iter()
        .enumerate()
        .map(|(number, (name, arguments))| (format!("call_{number}"), name, arguments));
    let body = if api == "openai" {
        let typed = |arguments: &Value| {
            arguments
                .as_str()
                .map_or(arguments.to_string(), str::to_owned)
        };
        let listed = numbered.map(
            |(id, name, it)| json!({"id": id, "type": "function", "function": {"name": name, "arguments": typed(it)}}),
        );
        let message =
            json!({"role": "assistant", "content": text, "tool_calls": Vec::from_iter(listed)});
        let reason = if calls.is_empty() {
            "stop"
        } else {
            "tool_calls"
        };
        json!({"choices": [{"message": message, "finish_reason": reason}], "usage": {"prompt_tokens": 90, "completion_tokens": 10}})
    } else {
        let listed = numbered
            .map(|(id, name, arguments)| json!({"type": "tool_use", "id": id, "name": name, "input": arguments}));
        let content = Vec::from_iter(
            [json!({"type": "text", "text": text})]
                .into_iter()
                .chain(listed),
        );
        let reason = if calls.is_empty() {
            "end_turn"
        } else {
            "tool_use"
        };
        json!({"content": content, "stop_reason": reason, "usage": {"input_tokens": 90, "output_tokens": 10}})
    };
    ("200 OK", body)
}

/// The same reply, with another reason for its end.
pub fn stopped((status, mut body): Response, openai: &str, anthropic: &str) -> Response {
    match body.pointer_mut("/choices/0/finish_reason") {
        Some(reason) => *reason = openai.into(),
        None => body["stop_reason"] = anthropic.into(),
    }
    (status, body)
}

/// The tool results at the end of a request, each as `id: content`, with `Error: ` before a failure's.
pub fn results(request: &Received) -> Vec<String> {
    let messages = request.body["messages"].as_array().unwrap();
    let last = messages
        .rsplit(|message| message["role"] == "assistant")
        .next()
        .unwrap();
    let result = |it: &Value| {
        let id = it
            .get("tool_call_id")
            .unwrap_or(&it["tool_use_id"])
            .as_str()
            .unwrap();
        format!(
            "{id}: {}{}",
            if it["is_error"] == true {
                "Error: "
            } else {
                ""
            },
            it["content"].as_str().unwrap()
        )
    };
    last[0]["content"]
        .as_array()
        .map_or(last, Vec::as_slice)
        .iter()
        .map(result)
        .collect()
}
