//! The tools that the built-in worker offers a model, and the policy on each.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::wire::ToolCall;
use crate::error::{Code, Error, Result};
use crate::format::Span;
use crate::format::markdown::text;
use crate::run::engine::trust::Grant;
use crate::run::engine::{Dispatch, Effect, Environment, Outcome, Process, Question, Run, Verdict, files};
use crate::tools::{Description, TOOLS, answers, described};

/// How much of a result goes back to the model.
const RESULT_CHARACTERS: usize = 30_000;

/// Run a shell command in the project. Gives its exit code and the end of its output.
#[derive(Deserialize, JsonSchema)]
struct Shell {
    command: String,
}

/// Read a text file of the project, or list a folder.
#[derive(Deserialize, JsonSchema)]
struct Read {
    path: String,
    /// Characters to skip
    #[serde(default)]
    offset: usize,
}

/// Create or replace a text file of the project.
#[derive(Deserialize, JsonSchema)]
struct Write {
    path: String,
    content: String,
}

/// Ask the person who started this. The answer may take long, so ask only what you cannot find out.
#[derive(Deserialize, JsonSchema)]
struct AskUser {
    prompt: String,
    #[serde(default)]
    choices: Vec<String>,
    /// A JSON Schema for the answer. Default: text
    #[schemars(with = "Option<Map<String, Value>>")]
    answer_schema: Option<Value>,
}

type Describe = fn() -> Description;

/// Each with whether it changes anything.
const OWN: [(&str, bool, Describe); 4] = [
    ("shell", true, described::<Shell>),
    ("read", false, described::<Read>),
    ("write", true, described::<Write>),
    ("ask_user", false, described::<AskUser>),
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Policy {
    Allow,
    Ask,
    Deny,
}

/// What goes back to the model. Neither an error nor a denial ends the run.
type Answer = Result<String, String>;

pub struct Toolbox<'a> {
    pub run: &'a Run<'a>,
    pub directory: &'a Path,
    pub top: Option<&'a Path>,
    pub timeout: Option<Span>,
}

impl std::str::FromStr for Policy {
    type Err = serde_json::Error;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        serde_json::from_value(typed.to_lowercase().into())
    }
}

/// `None` for a tool that there is not. Git's keys cannot hold `_`, so it is left out.
fn policy(env: &Environment, name: &str) -> Result<Option<Policy>> {
    let in_workspace =
        TOOLS.iter().find(|tool| tool.name == name).filter(|_| env.top.is_some()).map(|tool| tool.writes);
    let Some(writes) = in_workspace.or(OWN.iter().find(|(own, ..)| *own == name).map(|(_, writes, _)| *writes)) else {
        return Ok(None);
    };
    let group = in_workspace.map(|_| env.setting("policy.workspace")).transpose()?.flatten();
    let set = env.setting(&format!("policy.{}", name.replace('_', "")))?.or(group);
    Ok(Some(set.unwrap_or(if writes { Policy::Ask } else { Policy::Allow })))
}

/// The tools that are not denied.
pub fn offered(env: &Environment) -> Result<Vec<(&'static str, Description)>> {
    let mut offered = Vec::new();
    for (name, describe) in OWN
        .iter()
        .map(|(name, _, describe)| (*name, *describe))
        .chain(TOOLS.iter().map(|tool| (tool.name, tool.describe)))
    {
        offered.extend(policy(env, name)?.filter(|policy| *policy != Policy::Deny).map(|_| (name, describe())));
    }
    Ok(offered)
}

fn parsed<T: DeserializeOwned>(arguments: &Map<String, Value>) -> Result<T> {
    let given = Value::from_iter(arguments.clone().into_iter().filter(|(_, value)| !value.is_null()));
    T::deserialize(given).map_err(|cause| malformed(&cause.to_string()))
}

fn malformed(cause: &str) -> Error {
    Error::new(Code::InvalidOption, format!("The arguments are not valid: {cause}."), "Call the tool again.")
}

fn answer(outcome: Outcome) -> Answer {
    if outcome.passed() { Ok(outcome.stdout) } else { Err(outcome.printed(RESULT_CHARACTERS)) }
}

impl Toolbox<'_> {
    fn place(&self, path: &str) -> Result<std::path::PathBuf> {
        files::within(self.top.unwrap_or(self.directory), self.directory, path)
    }

    /// Why the call is not to be made, if it is not. The policy is read again after a wait, so a new denial holds.
    fn refusal(&self, name: &str, grant: &Grant) -> Result<Option<String>> {
        let (run, policy) = (self.run, || policy(self.run.env, name));
        let verdict = match run.note("policy", policy)? {
            Some(Policy::Allow) => Verdict::Allowed,
            Some(Policy::Ask) => run.permit(grant, "a call of the model", || Ok(policy()? != Some(Policy::Deny)))?,
            Some(Policy::Deny) => Verdict::Withdrawn,
            None => return Ok(Some(format!("There is no tool '{name}'."))),
        };
        Ok(match verdict {
            Verdict::Allowed => None,
            Verdict::Denied(decision) => Some(format!("Denied by the user. {}", decision.reason.unwrap_or_default())),
            Verdict::Withdrawn => Some("Denied by the user's policy.".to_owned()),
        })
    }

    /// Only a shell command joins the allow-list. Any other approval is for the one call.
    fn grant(&self, name: &str, text: &str, values: BTreeMap<String, String>) -> Grant {
        Grant { values, is_single: name != "shell", ..Grant::new(name, text, self.directory, self.top) }
    }

    fn act(
        &self,
        grant: &Grant,
        is_repeatable: bool,
        act: impl FnOnce(&Dispatch) -> Result<Outcome>,
    ) -> Result<Result<Outcome, String>> {
        if let Some(refusal) = self.refusal(&grant.action, grant)? {
            return Ok(Err(refusal));
        }
        self.run.say(&format!("{}: {}", grant.action, text::clipped(&text::one_line(&grant.text), 200)));
        let input = grant.values.values().cloned().collect::<String>();
        self.run.step(Effect { phase: &grant.action, what: &grant.text, input: &input, is_repeatable }, act).map(Ok)
    }

    fn try_call(&self, name: &str, arguments: &Map<String, Value>) -> Result<Answer> {
        let (env, plain) = (self.run.env, |text: &str| self.grant(name, text, BTreeMap::new()));
        Ok(match name {
            "shell" => {
                let Shell { command } = parsed(arguments)?;
                let timeout = self.timeout.or(env.setting("timeout")?).or(Some(Span::seconds(600)));
                let process = Process { timeout, hides_keys: true, ..Process::shell(&command, self.directory) };
                let said = |it: Outcome| {
                    if it.passed() {
                        Ok(it.printed(RESULT_CHARACTERS))
                    } else {
                        Err(format!("{}\nIt {}.", it.printed(RESULT_CHARACTERS), it.ending()))
                    }
                };
                self.act(&plain(command.trim()), false, |dispatch| process.run(dispatch))?.and_then(said)
            }
            "read" => {
                let Read { path, offset } = parsed(arguments)?;
                let page = |text: String| {
                    text::excerpt(
                        &String::from_iter(text.chars().skip(offset)),
                        RESULT_CHARACTERS,
                        "Give an offset for more.",
                    )
                };
                self.act(&plain(&path), true, |_| Ok(files::read(self.place(&path))))?.and_then(answer).map(page)
            }
            "write" => {
                let Write { path, content } = parsed(arguments)?;
                // Nobody is asked about a write that would be refused.
                self.run
                    .note("place", || Ok(self.place(&path)))?
                    .map_err(|error| malformed(error.message.trim_end_matches('.')))?;
                let grant = self.grant(name, &path, [("content".to_owned(), content.clone())].into());
                self.act(&grant, false, |_| Ok(files::write(self.place(&path), &path, &content)))?.and_then(answer)
            }
            "ask_user" => {
                let AskUser { prompt, choices, answer_schema: schema } = parsed(arguments)?;
                if let Some(refusal) = self.refusal(name, &plain(&prompt))? {
                    return Ok(Err(refusal));
                }
                self.run
                    .ask(&Question { prompt, choices, schema }, || Ok(true))?
                    .map(|decision| decision.text())
                    .ok_or_else(String::new)
            }
            _ => {
                let Some(tool) = TOOLS.iter().find(|tool| tool.name == name) else {
                    return Ok(Err(format!("There is no tool '{name}'.")));
                };
                let call = |_: &Dispatch| {
                    let result = env.open_workspace().and_then(|workspace| (tool.call)(workspace, arguments.clone()));
                    Ok(result.map_or_else(
                        |error| Outcome::failure(1, answers::refusal(&error)),
                        |it| Outcome::success(it.to_string()),
                    ))
                };
                self.act(&plain(&Value::from(arguments.clone()).to_string()), !tool.writes, call)?.and_then(answer)
            }
        })
    }

    pub fn call(&self, call: &ToolCall) -> Result<Answer> {
        let arguments = call.arguments.as_ref().map_err(|cause| malformed(&text::clipped(cause, 1000)));
        match arguments.and_then(|arguments| self.try_call(&call.name, arguments)) {
            Err(error) if error.code == Code::InvalidOption => Ok(Err(answers::with_its_hint(&error))),
            Ok(Ok(nothing)) if nothing.trim().is_empty() => Ok(Ok("(no output)".to_owned())),
            answer => answer,
        }
    }
}
