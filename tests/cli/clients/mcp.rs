//! An MCP client: lines of JSON-RPC on the server's stdin and stdout.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::sandbox::Repo;

pub struct Mcp {
    server: Child,
    replies: BufReader<ChildStdout>,
    last_id: u64,
    /// The server's response to `initialize`.
    pub greeting: Value,
}

impl Mcp {
    /// Starts `git runnrr mcp` with these options, and shakes hands.
    pub fn start(repo: &Repo, options: &str) -> Self {
        let mut command = repo.command("git-runnrr");
        command.arg("mcp").args(shlex::split(options).unwrap());
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut mcp = Self {
            server,
            replies,
            last_id: 0,
            greeting: Value::Null,
        };

        let client = json!({"name": "tests", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        mcp.greeting = mcp.request("initialize", hello);
        mcp.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        mcp
    }

    /// The whole response, which has either `result` or `error`.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        loop {
            let mut line = String::new();
            self.replies.read_line(&mut line).unwrap();
            assert!(
                !line.is_empty(),
                "the server ended without answering {method}"
            );
            let message: Value = serde_json::from_str(&line).unwrap();
            // Anything else is a notification.
            if message["id"] == self.last_id {
                return message;
            }
        }
    }

    /// A tool's result. An answer has `structuredContent`; a refusal has `isError`, and its text in `content`.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let response = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert!(response["result"].is_object(), "{tool}: {response}");
        response["result"].clone()
    }

    fn send(&mut self, message: &Value) {
        let requests = self.server.stdin.as_mut().unwrap();
        requests
            .write_all(format!("{message}\n").as_bytes())
            .unwrap();
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
