//! `agent PROMPT`: one conversation, as a run of its own.

use serde::{Deserialize, Serialize};

use super::client::NOT_SET_UP;
use super::conversation::Conversation;
use crate::error::{Code, Error, Result};
use crate::format::markdown::text;
use crate::run::engine::{Environment, Run, trust, without_keys};
use crate::run::failure::failed;
use crate::run::program::{Finished, Program};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Agent {
    prompt: String,
    model: Option<String>,
}

impl Agent {
    pub fn new(prompt: &str, model: Option<String>) -> Result<Self> {
        if prompt.trim().is_empty() {
            return Err(Error::new(
                Code::InvalidOption,
                "The prompt is empty.",
                "Give it in quotes.",
            ));
        }
        Ok(Self {
            prompt: prompt.to_owned(),
            model,
        })
    }
}

impl Program for Agent {
    fn title(&self, _: &Environment) -> String {
        let prompt = text::one_line(&without_keys(self.prompt.clone()));
        format!("agent: {}", text::clipped(&prompt, 60))
    }

    fn subjects(&self) -> Vec<String> {
        vec![trust::digest(&self.prompt)]
    }

    fn run(&self, run: &Run) -> Result<Finished> {
        let mut conversation = Conversation::new(run.env, &self.prompt);
        conversation.model = self.model.as_deref();
        conversation.parks_if_unavailable = true;

        let outcome = conversation.run(run)?;
        match outcome.exit {
            0 => Ok(Finished::saying(outcome.stdout)),
            NOT_SET_UP => {
                let hint = "See runnrr.model.api, baseUrl and name in docs/models.md.";
                Err(Error::new(Code::NoWorker, outcome.stderr, hint))
            }
            _ => Err(failed(outcome.stderr)),
        }
    }
}
