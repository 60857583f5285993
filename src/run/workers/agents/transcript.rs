//! What an agent's output adds up to, line by line.

use std::collections::HashMap;

use serde_json::Value;

use super::adapter::Event;
use super::known::Agent;
use crate::format::Usage;
use crate::format::markdown::text;

const LONGEST_CALL: usize = 300;

pub struct Transcript {
    agent: Agent,
    pub session: Option<String>,
    /// Its last message, unless it has called a tool since.
    pub reply: String,
    pub usage: Usage,
    pub denied: Vec<String>,
    /// The failure that it has not recovered from, with any HTTP status.
    pub failure: Option<(Option<u64>, String)>,
    /// What each call was, by its id.
    calls: HashMap<String, String>,
}

impl Transcript {
    pub fn of(agent: Agent) -> Self {
        Self {
            agent,
            session: None,
            reply: String::new(),
            usage: Usage::default(),
            denied: Vec::new(),
            failure: None,
            calls: HashMap::new(),
        }
    }

    pub fn has_called_tools(&self) -> bool {
        !self.calls.is_empty()
    }

    /// Takes in one line, and gives it as people read it. One that is no JSON stays as it is.
    pub fn read(&mut self, line: &str) -> String {
        let Ok(line @ Value::Object(_)) = serde_json::from_str(line) else {
            return line.to_owned();
        };
        let events = (self.agent.adapter().events)(&line);
        events.into_iter().map(|event| self.apply(event)).collect()
    }

    pub fn read_all(&mut self, lines: &str) -> String {
        lines
            .split_inclusive('\n')
            .map(|line| self.read(line))
            .collect()
    }

    fn apply(&mut self, event: Event) -> String {
        let mut shown = String::new();
        let is_mid_line = !self.reply.is_empty() && !self.reply.ends_with('\n');
        if is_mid_line
            && matches!(
                event,
                Event::Said(_) | Event::Called { .. } | Event::Failed { .. }
            )
        {
            shown.push('\n');
        }
        if matches!(
            event,
            Event::Said(_) | Event::SaidMore(_) | Event::Called { .. }
        ) {
            self.failure = None;
        }

        match event {
            Event::Began { session } => self.session = Some(session),
            Event::Used(usage) => self.usage.add(&usage),
            Event::Said(message) => {
                self.reply = format!("{}\n", message.trim_end());
                shown += &self.reply;
            }
            Event::SaidMore(piece) => {
                self.reply += &piece;
                shown += &piece;
            }
            Event::Called { id, what } => {
                let what = text::clipped(&text::one_line(&what), LONGEST_CALL);
                shown += &format!("> {what}\n");
                self.reply.clear();
                self.calls.insert(id, what);
            }
            Event::Denied { id } => {
                let what = self.calls.get(&id).map_or("a tool", String::as_str);
                shown += &format!("refused: {what}\n");
                self.denied.push(what.to_owned());
            }
            Event::Failed { status, message } => {
                shown += &format!("failed: {message}\n");
                self.failure = Some((status, message));
            }
        }
        shown
    }
}
