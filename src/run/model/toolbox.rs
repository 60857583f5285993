//! Carrying out a model's tool calls, as far as the policy allows.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::policy::{AskUser, Policy, Read, Shell, Write, policy};
use super::wire::{ToolCall, ToolResult};
use crate::error::{Code, Error, Result};
use crate::format::Span;
use crate::format::markdown::text;
use crate::ops::{Caller, Door};
use crate::run::engine::trust::Grant;
use crate::run::engine::{Dispatch, Effect, Outcome, Process, Question, Run, Verdict, files};
use crate::tools::{TOOLS, answers};

/// How much of a result goes back to the model.
const RESULT_CHARACTERS: usize = 30_000;

pub struct Toolbox<'a> {
    pub run: &'a Run<'a>,
    pub directory: &'a Path,
    pub top: Option<&'a Path>,
    pub timeout: Option<Span>,
}

fn parsed<T: DeserializeOwned>(arguments: &Map<String, Value>) -> Result<T> {
    let given = Value::from_iter(
        arguments
            .clone()
            .into_iter()
            .filter(|(_, value)| !value.is_null()),
    );
    T::deserialize(given).map_err(|cause| malformed(&cause.to_string()))
}

fn malformed(cause: &str) -> Error {
    Error::new(
        Code::InvalidOption,
        format!("The arguments are not valid: {cause}."),
        "Call the tool again.",
    )
}

fn result_of(outcome: Outcome) -> ToolResult {
    if outcome.passed() {
        ToolResult::Output(outcome.stdout)
    } else {
        ToolResult::Error(outcome.printed(RESULT_CHARACTERS))
    }
}

impl Toolbox<'_> {
    fn place(&self, path: &str) -> Result<std::path::PathBuf> {
        files::within(self.top.unwrap_or(self.directory), self.directory, path)
    }

    /// Why the call is not to be made, if it is not. The policy is read again after a wait, so a
    /// new denial holds.
    fn refusal(&self, name: &str, grant: &Grant) -> Result<Option<String>> {
        let run = self.run;
        let policy = || policy(run.env, name);
        let verdict = match run.note("policy", policy)? {
            Some(Policy::Allow) => Verdict::Allowed,
            Some(Policy::Ask) => run.permit(grant, "a call of the model", || {
                Ok(policy()? != Some(Policy::Deny))
            })?,
            Some(Policy::Deny) => Verdict::Withdrawn,
            None => return Ok(Some(format!("There is no tool '{name}'."))),
        };
        Ok(match verdict {
            Verdict::Allowed => None,
            Verdict::Denied(decision) => Some(format!(
                "Denied by the user. {}",
                decision.reason.unwrap_or_default()
            )),
            Verdict::Withdrawn => Some("Denied by the user's policy.".to_owned()),
        })
    }

    /// Only a shell command joins the allow-list. Any other approval is for the one call.
    fn grant(&self, name: &str, text: &str) -> Grant {
        Grant {
            is_single: name != "shell",
            ..Grant::new(name, text, self.directory, self.top)
        }
    }

    /// Does a step if the policy allows it. `report` says what the model is told of its outcome.
    fn act(
        &self,
        grant: &Grant,
        is_repeatable: bool,
        act: impl FnOnce(&Dispatch) -> Result<Outcome>,
        report: impl FnOnce(Outcome) -> ToolResult,
    ) -> Result<ToolResult> {
        if let Some(refusal) = self.refusal(&grant.action, grant)? {
            return Ok(ToolResult::Error(refusal));
        }

        self.run.say(&format!(
            "{}: {}",
            grant.action,
            text::clipped(&text::one_line(&grant.text), 200)
        ));
        let input: String = grant.values.values().cloned().collect();
        let effect = Effect {
            phase: &grant.action,
            what: &grant.text,
            input: &input,
            is_repeatable,
        };
        Ok(report(self.run.step(effect, act)?))
    }

    fn shell(&self, Shell { command }: Shell) -> Result<ToolResult> {
        let timeout = self
            .timeout
            .or(self.run.env.setting("timeout")?)
            .unwrap_or(Span::seconds(600));
        let process = Process {
            timeout: Some(timeout),
            hides_keys: true,
            ..Process::shell(&command, self.directory)
        };
        let report = |outcome: Outcome| {
            let printed = outcome.printed(RESULT_CHARACTERS);
            if outcome.passed() {
                ToolResult::Output(printed)
            } else {
                ToolResult::Error(format!("{printed}\nIt {}.", outcome.ending()))
            }
        };
        self.act(
            &self.grant("shell", command.trim()),
            false,
            |dispatch| process.run(dispatch),
            report,
        )
    }

    fn read(&self, Read { path, offset }: Read) -> Result<ToolResult> {
        let report = |outcome: Outcome| {
            if !outcome.passed() {
                return result_of(outcome);
            }
            let rest: String = outcome.stdout.chars().skip(offset).collect();
            ToolResult::Output(text::excerpt(
                &rest,
                RESULT_CHARACTERS,
                "Give an offset for more.",
            ))
        };
        self.act(
            &self.grant("read", &path),
            true,
            |_| Ok(files::read(self.place(&path))),
            report,
        )
    }

    fn write(&self, Write { path, content }: Write) -> Result<ToolResult> {
        // Nobody is asked about a write that would be refused.
        let place = self.run.note("place", || Ok(self.place(&path)))?;
        if let Err(error) = place {
            return Err(malformed(error.message.trim_end_matches('.')));
        }

        let mut grant = self.grant("write", &path);
        grant.values.insert("content".to_owned(), content.clone());
        self.act(
            &grant,
            false,
            |_| Ok(files::write(self.place(&path), &path, &content)),
            result_of,
        )
    }

    fn ask_user(
        &self,
        AskUser {
            prompt,
            choices,
            answer_schema,
        }: AskUser,
    ) -> Result<ToolResult> {
        if let Some(refusal) = self.refusal("ask_user", &self.grant("ask_user", &prompt))? {
            return Ok(ToolResult::Error(refusal));
        }

        let question = Question {
            prompt,
            choices,
            schema: answer_schema,
        };
        Ok(match self.run.ask(&question, || Ok(true))? {
            Some(decision) => ToolResult::Output(decision.text()),
            None => ToolResult::Error(String::new()),
        })
    }

    fn workspace_tool(&self, name: &str, arguments: &Map<String, Value>) -> Result<ToolResult> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == name) else {
            return Ok(ToolResult::Error(format!("There is no tool '{name}'.")));
        };
        let call = |_: &Dispatch| {
            let answer = self.run.env.open_workspace().and_then(|workspace| {
                (tool.call)(
                    &Caller::new(&workspace, Door::Tool, None),
                    arguments.clone(),
                )
            });
            Ok(match answer {
                Ok(answer) => Outcome::success(answer.to_string()),
                Err(error) => Outcome::failure(1, answers::refusal(&error)),
            })
        };
        let grant = self.grant(name, &Value::from(arguments.clone()).to_string());
        self.act(&grant, !tool.writes, call, result_of)
    }

    fn try_call(&self, call: &ToolCall) -> Result<ToolResult> {
        let arguments = call
            .arguments
            .as_ref()
            .map_err(|cause| malformed(&text::clipped(cause, 1000)))?;
        match call.name.as_str() {
            "shell" => self.shell(parsed(arguments)?),
            "read" => self.read(parsed(arguments)?),
            "write" => self.write(parsed(arguments)?),
            "ask_user" => self.ask_user(parsed(arguments)?),
            name => self.workspace_tool(name, arguments),
        }
    }

    pub fn call(&self, call: &ToolCall) -> Result<ToolResult> {
        match self.try_call(call) {
            Err(error) if error.code == Code::InvalidOption => {
                Ok(ToolResult::Error(answers::with_its_hint(&error)))
            }
            Ok(ToolResult::Output(output)) if output.trim().is_empty() => {
                Ok(ToolResult::Output("(no output)".to_owned()))
            }
            result => result,
        }
    }
}
