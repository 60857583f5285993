//! The two APIs' messages: OpenAI's chat completions and Anthropic's Messages. Pure.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::format::{Usage, digest};
use crate::tools::Description;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    Anthropic,
    OpenAi,
}

#[derive(Debug, PartialEq)]
pub enum Stop {
    /// The turn is over, or its tool calls are to be run.
    Finished,
    /// The reply was cut off, so its last tool call may be incomplete.
    OutOfTokens,
    Refused,
    /// The provider gave up half way.
    Failed,
    /// The server paused a long turn, and goes on when it is sent back.
    Paused,
}

pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// Or what is wrong with them.
    pub arguments: Result<Map<String, Value>, String>,
}

/// What goes back to the model for a call. Neither an error nor a denial ends the run.
pub enum ToolResult {
    Output(String),
    Error(String),
}

pub struct Reply {
    /// To send back as it came, since it may hold signed reasoning.
    pub message: Value,
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub stop: Stop,
    /// Read and written.
    pub tokens: u64,
}

impl std::str::FromStr for Api {
    type Err = serde_json::Error;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        serde_json::from_value(typed.to_lowercase().into())
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Some servers send a list of chunks, of which some are reasoning.
fn content_of(content: &Value) -> String {
    let Some(chunks) = content.as_array() else {
        return text_of(content);
    };
    let texts = chunks.iter().filter(|chunk| chunk["type"] == "text");
    texts.map(|chunk| text_of(&chunk["text"])).collect()
}

fn call(id: &Value, name: &Value, arguments: Result<Value, String>) -> ToolCall {
    let object = |value: Value| {
        value
            .as_object()
            .cloned()
            .ok_or_else(|| "they must be a JSON object".to_owned())
    };
    ToolCall {
        id: text_of(id),
        name: text_of(name),
        arguments: arguments.and_then(object),
    }
}

impl Api {
    /// The address may be given with or without its `/v1`.
    pub fn url(self, base: Option<&str>) -> String {
        match (self, base.map(|base| base.trim_end_matches('/'))) {
            (Self::Anthropic, base) => {
                format!(
                    "{}/v1/messages",
                    base.unwrap_or("https://api.anthropic.com")
                        .trim_end_matches("/v1")
                )
            }
            (Self::OpenAi, Some(base)) if base.matches('/').count() > 2 => {
                format!("{base}/chat/completions")
            }
            (Self::OpenAi, base) => format!(
                "{}/v1/chat/completions",
                base.unwrap_or("https://api.openai.com")
            ),
        }
    }

    pub fn key_variable(self) -> &'static str {
        if self == Self::OpenAi {
            "OPENAI_API_KEY"
        } else {
            "ANTHROPIC_API_KEY"
        }
    }

    pub fn headers(self, key: Option<String>) -> Vec<(&'static str, String)> {
        let mut headers = Vec::new();
        if self == Self::Anthropic {
            headers.push(("anthropic-version", "2023-06-01".to_owned()));
        }
        if let Some(key) = key {
            headers.push(match self {
                Self::Anthropic => ("x-api-key", key),
                Self::OpenAi => ("authorization", format!("Bearer {key}")),
            });
        }
        headers.push(("content-type", "application/json".to_owned()));
        headers
    }

    pub fn tool(self, name: &str, Description { about, input }: Description) -> Value {
        match self {
            Self::Anthropic => json!({"name": name, "description": about, "input_schema": input}),
            Self::OpenAi => {
                json!({"type": "function", "function": {"name": name, "description": about, "parameters": input}})
            }
        }
    }

    pub fn request(
        self,
        model: &str,
        max_tokens: u64,
        messages: &[Value],
        tools: &[Value],
    ) -> Value {
        let mut request = json!({"model": model, "max_tokens": max_tokens, "messages": messages});
        if !tools.is_empty() {
            request["tools"] = tools.into();
        }
        request
    }

    /// Every call of a reply is answered, in its order, before anything else is said.
    pub fn results(self, results: Vec<(String, ToolResult)>) -> Vec<Value> {
        let results = results.into_iter();
        match self {
            Self::OpenAi => results
                .map(|(id, result)| openai_result(&id, result))
                .collect(),
            Self::Anthropic => {
                let blocks: Vec<_> = results
                    .map(|(id, result)| anthropic_result(&id, result))
                    .collect();
                vec![json!({"role": "user", "content": blocks})]
            }
        }
    }

    /// `None` if the body is not this API's reply.
    pub fn reply(self, body: &str) -> Option<Reply> {
        let body: Value = serde_json::from_str(body).ok()?;
        let reply = match self {
            Self::OpenAi => openai_reply(&body)?,
            Self::Anthropic => anthropic_reply(&body)?,
        };

        // A result names its call by the id.
        let mut ids = std::collections::HashSet::new();
        let has_distinct_ids = reply
            .calls
            .iter()
            .all(|call| !call.id.is_empty() && ids.insert(call.id.clone()));
        if has_distinct_ids { Some(reply) } else { None }
    }
}

/// What the body of a reply says that it used, in either API's words.
pub fn usage_in(body: &Value) -> Usage {
    let sum = |keys: &[&str]| {
        keys.iter()
            .filter_map(|key| body["usage"][key].as_u64())
            .fold(0, u64::saturating_add)
    };
    Usage {
        cost_usd: body["usage"]["cost"].as_f64().filter(|cost| *cost >= 0.0),
        input_tokens: sum(&[
            "input_tokens",
            "cache_creation_input_tokens",
            "cache_read_input_tokens",
            "prompt_tokens",
        ]),
        output_tokens: sum(&["output_tokens", "completion_tokens"]),
        models: Vec::from_iter(body["model"].as_str().map(str::to_owned)),
        ..Usage::default()
    }
}

fn stop_for(reason: &Value) -> Stop {
    match reason.as_str().unwrap_or_default() {
        "length" | "max_tokens" | "model_context_window_exceeded" => Stop::OutOfTokens,
        "content_filter" | "refusal" => Stop::Refused,
        "error" => Stop::Failed,
        "pause_turn" => Stop::Paused,
        _ => Stop::Finished,
    }
}

fn anthropic_result(id: &str, result: ToolResult) -> Value {
    match result {
        ToolResult::Output(content) => {
            json!({"type": "tool_result", "tool_use_id": id, "content": content})
        }
        ToolResult::Error(content) => {
            json!({"type": "tool_result", "tool_use_id": id, "content": content, "is_error": true})
        }
    }
}

fn anthropic_reply(body: &Value) -> Option<Reply> {
    let blocks = body["content"].as_array()?;
    let mut text = String::new();
    let mut calls = Vec::new();
    for block in blocks {
        if block["type"] == "tool_use" {
            calls.push(call(
                &block["id"],
                &block["name"],
                Ok(block["input"].clone()),
            ));
        } else if block["type"] == "text" {
            text.push_str(&text_of(&block["text"]));
        }
    }

    let message = json!({"role": "assistant", "content": blocks});
    Some(Reply {
        message,
        text,
        calls,
        stop: stop_for(&body["stop_reason"]),
        tokens: usage_in(body).tokens(),
    })
}

fn openai_result(id: &str, result: ToolResult) -> Value {
    let content = match result {
        ToolResult::Output(output) => output,
        ToolResult::Error(error) => format!("Error: {error}"),
    };
    json!({"role": "tool", "tool_call_id": id, "content": content})
}

fn openai_call(listed: &Value) -> ToolCall {
    let typed = match &listed["function"]["arguments"] {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let json = if typed.trim().is_empty() {
        "{}"
    } else {
        &typed
    };
    let arguments = serde_json::from_str(json).map_err(|cause| format!("{cause}, in {typed}"));
    call(&listed["id"], &listed["function"]["name"], arguments)
}

fn openai_reply(body: &Value) -> Option<Reply> {
    let choice = &body["choices"][0];
    let mut message = Value::from(choice["message"].as_object()?.clone());

    let mut calls = Vec::new();
    for listed in message
        .get_mut("tool_calls")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        // Some servers give a call no id, and its result has to name it.
        if text_of(&listed["id"]).is_empty() {
            let id = format!("call_{:.8}_{}", digest([body.to_string()]), calls.len());
            listed.as_object_mut()?.insert("id".to_owned(), id.into());
        }
        let call = openai_call(listed);
        // Some servers refuse a history whose arguments are not JSON. The result quotes them.
        if call.arguments.is_err() {
            *listed.get_mut("function")?.get_mut("arguments")? = "{}".into();
        }
        calls.push(call);
    }

    let tokens = usage_in(body).tokens();
    let refusal = text_of(&message["refusal"]);
    if !refusal.is_empty() {
        return Some(Reply {
            message,
            text: refusal,
            calls,
            stop: Stop::Refused,
            tokens,
        });
    }
    let text = content_of(&message["content"]);
    Some(Reply {
        message,
        text,
        calls,
        stop: stop_for(&choice["finish_reason"]),
        tokens,
    })
}
