//! The two APIs' messages: OpenAI's chat completions and Anthropic's Messages. Pure.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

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
    /// The server paused a long turn, and goes on when it is sent back.
    Paused,
}

pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// Or what is wrong with them.
    pub arguments: Result<Map<String, Value>, String>,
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

fn call(id: &Value, name: &Value, arguments: Result<Value, String>) -> ToolCall {
    let object = |value: Value| value.as_object().cloned().ok_or_else(|| "they must be a JSON object".to_owned());
    ToolCall { id: text_of(id), name: text_of(name), arguments: arguments.and_then(object) }
}

impl Api {
    /// The address may be given with or without its `/v1`.
    pub fn url(self, base: Option<&str>) -> String {
        match (self, base.map(|base| base.trim_end_matches('/'))) {
            (Self::Anthropic, base) => {
                format!("{}/v1/messages", base.unwrap_or("https://api.anthropic.com").trim_end_matches("/v1"))
            }
            (Self::OpenAi, Some(base)) if base.matches('/').count() > 2 => format!("{base}/chat/completions"),
            (Self::OpenAi, base) => format!("{}/v1/chat/completions", base.unwrap_or("https://api.openai.com")),
        }
    }

    pub fn key_variable(self) -> &'static str {
        if self == Self::OpenAi { "OPENAI_API_KEY" } else { "ANTHROPIC_API_KEY" }
    }

    pub fn headers(self, key: Option<String>) -> Vec<(&'static str, String)> {
        let own = match self {
            Self::Anthropic => {
                [Some(("anthropic-version", "2023-06-01".to_owned())), key.map(|key| ("x-api-key", key))]
            }
            Self::OpenAi => [key.map(|key| ("authorization", format!("Bearer {key}"))), None],
        };
        own.into_iter().flatten().chain([("content-type", "application/json".to_owned())]).collect()
    }

    pub fn tool(self, name: &str, Description { about, input }: Description) -> Value {
        match self {
            Self::Anthropic => json!({"name": name, "description": about, "input_schema": input}),
            Self::OpenAi => {
                json!({"type": "function", "function": {"name": name, "description": about, "parameters": input}})
            }
        }
    }

    pub fn request(self, model: &str, max_tokens: u64, messages: &[Value], tools: &[Value]) -> Value {
        let limit = if self == Self::OpenAi { "max_completion_tokens" } else { "max_tokens" };
        let mut request = json!({"model": model, limit: max_tokens, "messages": messages});
        if !tools.is_empty() {
            request["tools"] = tools.into();
        }
        request
    }

    /// Every call of a reply is answered, in its order, before anything else is said.
    pub fn results(self, results: Vec<(String, Result<String, String>)>) -> Vec<Value> {
        let each = results.into_iter().map(|(id, result)| match (self, result) {
            (Self::OpenAi, result) => json!({"role": "tool", "tool_call_id": id, "content": result.unwrap_or_else(|error| format!("Error: {error}"))}),
            (Self::Anthropic, Ok(content)) => json!({"type": "tool_result", "tool_use_id": id, "content": content}),
            (Self::Anthropic, Err(content)) => json!({"type": "tool_result", "tool_use_id": id, "content": content, "is_error": true}),
        });
        if self == Self::OpenAi {
            each.collect()
        } else {
            vec![json!({"role": "user", "content": Vec::from_iter(each)})]
        }
    }

    /// `None` if the body is not this API's reply.
    pub fn reply(self, body: &str) -> Option<Reply> {
        let body: Value = serde_json::from_str(body).ok()?;
        let counts = [
            "input_tokens",
            "cache_creation_input_tokens",
            "cache_read_input_tokens",
            "output_tokens",
            "prompt_tokens",
            "completion_tokens",
        ];
        let tokens = counts.iter().filter_map(|key| body["usage"][key].as_u64()).fold(0, u64::saturating_add);
        let (message, text, calls, reason) =
            if self == Self::OpenAi { openai_reply(&body["choices"][0])? } else { anthropic_reply(&body)? };
        let stop = match reason.as_str() {
            "length" | "max_tokens" | "model_context_window_exceeded" => Stop::OutOfTokens,
            "content_filter" | "refusal" => Stop::Refused,
            "pause_turn" => Stop::Paused,
            _ => Stop::Finished,
        };
        let ids = std::collections::HashSet::<&str>::from_iter(
            calls.iter().map(|call| call.id.as_str()).filter(|id| !id.is_empty()),
        );
        (ids.len() == calls.len()).then_some(()).map(|()| Reply { message, text, calls, stop, tokens })
    }
}

fn anthropic_reply(body: &Value) -> Option<(Value, String, Vec<ToolCall>, String)> {
    let blocks = body["content"].as_array()?;
    let of_type = |name: &'static str| blocks.iter().filter(move |block| block["type"] == name);
    let calls =
        of_type("tool_use").map(|block| call(&block["id"], &block["name"], Ok(block["input"].clone()))).collect();
    let text = of_type("text").map(|block| text_of(&block["text"])).collect();
    Some((json!({"role": "assistant", "content": blocks}), text, calls, text_of(&body["stop_reason"])))
}

fn openai_reply(choice: &Value) -> Option<(Value, String, Vec<ToolCall>, String)> {
    let (mut message, mut calls) = (Value::from(choice["message"].as_object()?.clone()), Vec::new());
    for listed in message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten() {
        let typed = listed["function"]["arguments"]
            .as_str()
            .map_or_else(|| listed["function"]["arguments"].to_string(), str::to_owned);
        let arguments = serde_json::from_str(if typed.trim().is_empty() { "{}" } else { &typed })
            .map_err(|cause| format!("{cause}, in {typed}"));
        calls.push(call(&listed["id"], &listed["function"]["name"], arguments));
        // Some servers refuse a history whose arguments are not JSON. The result quotes them.
        if calls.last()?.arguments.is_err() {
            *listed.get_mut("function")?.get_mut("arguments")? = "{}".into();
        }
    }
    let refusal = message["refusal"].as_str().filter(|refusal| !refusal.is_empty());
    let (text, reason) = refusal.map_or((text_of(&message["content"]), text_of(&choice["finish_reason"])), |it| {
        (it.to_owned(), "refusal".to_owned())
    });
    Some((message, text, calls, reason))
}
