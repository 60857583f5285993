//! A model on loopback, for the commands that need one.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use crate::sandbox::Repo;

/// Starts the server, and makes it the only one that this sandbox's commands ask.
pub fn serve(repo: &Repo) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    repo.git("config --global runnrr.model.api openai");
    repo.git(&format!(
        "config --global runnrr.model.baseUrl http://{}",
        listener.local_addr().unwrap()
    ));
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            respond(stream);
        }
    });
}

fn respond(mut stream: TcpStream) {
    let mut reader = BufReader::new(&stream);
    let mut length = 0;
    for line in (&mut reader).lines() {
        let line = line.unwrap().to_lowercase();
        if line.is_empty() {
            break;
        }
        if let Some(number) = line.strip_prefix("content-length: ") {
            length = number.parse().unwrap();
        }
    }
    let request: Value = serde_json::from_reader(reader.take(length)).unwrap();
    let body =
        json!({"choices": [choice(&request)], "usage": {"prompt_tokens": 9, "completion_tokens": 1}}).to_string();
    write!(
        stream,
        "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
    .unwrap();
}

/// To the prompt `Run: COMMAND` it calls the shell. To anything else it gives one line, which also serves as a plan.
fn choice(request: &Value) -> Value {
    let last = request["messages"].as_array().unwrap().last().unwrap();
    let prompt = last["content"].as_str().unwrap_or_default();
    let Some(command) = prompt.strip_prefix("Run: ") else {
        return json!({"message": {"role": "assistant", "content": "- [ ] Greet -> greet"}, "finish_reason": "stop"});
    };
    let function = json!({"name": "shell", "arguments": json!({"command": command}).to_string()});
    let calls = json!([{"id": "call_1", "type": "function", "function": function}]);
    json!({"message": {"role": "assistant", "content": "", "tool_calls": calls}, "finish_reason": "tool_calls"})
}
