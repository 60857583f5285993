//! Running a worker's process, and reading its reply, its usage and its failure.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::time::Instant;

use super::agents::{Agent, Leave, Transcript};
use super::trouble;
use super::worker::Worker;
use crate::error::{AtPath, Error, Result};
use crate::format::Usage;
use crate::format::markdown::text;
use crate::run::engine::{AgentReport, Cause, Dispatch, Outcome, Process, Session, Trouble};

const USAGE_VARIABLE: &str = "RUNNRR_USAGE_FILE";
const LONGEST_USAGE: u64 = 64 << 10;
/// A longer line of an agent's output is no JSON to us.
const LONGEST_LINE: u64 = 16 << 20;
const KEPT_TRANSCRIPT: usize = 64 << 10;

pub struct Launch<'a> {
    pub worker: &'a Worker,
    pub prompt: &'a str,
    /// All but its arguments.
    pub process: Process,
    pub may_edit: bool,
    pub commands: Vec<String>,
    pub session: Option<&'a Session>,
}

/// `None` if the worker has written none.
fn reported_usage(file: &Path) -> Result<Option<Usage>> {
    let Some(opened) = File::open(file).unless_missing(file)? else {
        return Ok(None);
    };
    let unusable = |why: String| {
        let hint = "It is one JSON object, with any of cost_usd, input_tokens, output_tokens, seconds and models.";
        Error::notice(
            format!("What a worker wrote to {USAGE_VARIABLE} is not counted: {why}."),
            hint,
        )
    };
    let mut text = String::new();
    opened
        .take(LONGEST_USAGE)
        .read_to_string(&mut text)
        .map_err(|cause| unusable(cause.to_string()))?;
    let usage: Usage = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|cause| unusable(cause.to_string()))?;

    let is_sane = |number: f64| (0.0..1e9).contains(&number);
    if !is_sane(usage.cost_usd.unwrap_or_default()) || !is_sane(usage.seconds) {
        return Err(unusable("a number is negative, or too large".to_owned()));
    }
    Ok(Some(usage))
}

/// Also gives the end of it, as people read it.
fn read_transcript(agent: Agent, file: &Path) -> Result<(Transcript, String)> {
    let mut reader = BufReader::new(File::open(file).at(file)?);
    let mut transcript = Transcript::of(agent);
    let mut shown = String::new();
    let mut line = Vec::new();
    while (&mut reader)
        .take(LONGEST_LINE)
        .read_until(b'\n', &mut line)
        .at(file)?
        > 0
    {
        shown += &transcript.read(&String::from_utf8_lossy(&line));
        if shown.len() > 2 * KEPT_TRANSCRIPT {
            shown = text::tail(&shown, KEPT_TRANSCRIPT);
        }
        line.clear();
    }
    Ok((transcript, shown))
}

fn trouble_in(agent: Agent, transcript: &Transcript, ended: &Outcome) -> Option<Trouble> {
    if let Some((status, message)) = &transcript.failure {
        return trouble::of_agent(*status, message);
    }
    if ended.passed() || ended.cause.is_some() || transcript.session.is_some() {
        return None;
    }
    // It has not got as far as the prompt.
    if agent.adapter().logged_out_exit == Some(ended.exit) {
        return Some(Trouble::LoggedOut);
    }
    trouble::of_agent(None, &ended.printed(400)).or(Some(Trouble::Failing))
}

/// Why it has failed, whatever its exit code says.
fn failure_in(transcript: &Transcript) -> Option<String> {
    if let Some((_, message)) = &transcript.failure {
        return Some(message.clone());
    }
    let has_given_up = !transcript.has_called_tools() || !transcript.denied.is_empty();
    (has_given_up && transcript.reply.trim().is_empty()).then(|| "It gave no reply.".to_owned())
}

impl Launch<'_> {
    pub fn run(mut self, dispatch: &Dispatch) -> Result<Outcome> {
        let usage_file = dispatch.file("usage.json");
        self.process
            .variables
            .push((USAGE_VARIABLE.to_owned(), usage_file.display().to_string()));

        let began = Instant::now();
        let mut outcome = match self.worker.agent {
            Some(agent) => self.run_agent(agent, dispatch)?,
            None => self.run_command(dispatch)?,
        };
        let reported = reported_usage(&usage_file).unwrap_or_else(|unusable| {
            dispatch.env().warn(unusable);
            None
        });
        let usage = reported
            .or(outcome.usage.take())
            .filter(|usage| !usage.is_empty());
        outcome.usage = usage.map(|usage| usage.of_call(began.elapsed().as_secs_f64()));
        Ok(outcome)
    }

    fn run_command(&self, dispatch: &Dispatch) -> Result<Outcome> {
        let file = dispatch.file("prompt.md");
        fs::write(&file, self.prompt).at(&file)?;
        let arguments = self.worker.filled(&file.to_string_lossy(), self.prompt);
        Process {
            arguments,
            ..self.process.clone()
        }
        .run(dispatch)
    }

    fn run_agent(&self, agent: Agent, dispatch: &Dispatch) -> Result<Outcome> {
        let session = self
            .session
            .filter(|session| session.agent == agent.adapter().name);
        let outcome = self.converse(agent, session, dispatch)?;
        let has_begun = outcome
            .agent
            .as_ref()
            .is_some_and(|report| report.session.is_some());
        if session.is_some() && !has_begun && outcome.cause.is_none() {
            // It has lost the session, and the prompt says all that it needs.
            return self.converse(agent, None, dispatch);
        }
        Ok(outcome)
    }

    fn process_for(
        &self,
        agent: Agent,
        session: Option<&Session>,
        dispatch: &Dispatch,
    ) -> Result<Process> {
        let rules_file = dispatch.file("rules.toml");
        let leave = Leave {
            may_edit: self.may_edit,
            commands: &self.commands,
            session: session.map(|session| session.id.as_str()),
            rules_file: &rules_file.to_string_lossy(),
        };
        let invocation = (agent.adapter().invoke)(&leave, self.prompt);
        if let Some(rules) = &invocation.rules {
            fs::write(&rules_file, rules).at(&rules_file)?;
        }
        let input = dispatch.file("prompt.md");
        fs::write(&input, &invocation.stdin).at(&input)?;

        Ok(Process {
            arguments: [self.worker.arguments.clone(), invocation.arguments].concat(),
            variables: [self.process.variables.clone(), invocation.variables].concat(),
            input: Some(input),
            ..self.process.clone()
        })
    }

    fn converse(
        &self,
        agent: Agent,
        session: Option<&Session>,
        dispatch: &Dispatch,
    ) -> Result<Outcome> {
        let ended = self.process_for(agent, session, dispatch)?.run(dispatch)?;
        if ended.cause == Some(Cause::NotStarted) {
            return Ok(ended);
        }
        let (transcript, shown) = read_transcript(agent, &dispatch.file("stdout"))?;
        let trouble = trouble_in(agent, &transcript, &ended);
        let usage = match session {
            Some(session) if agent.adapter().reports_totals => {
                transcript.usage.since(&session.reported)
            }
            _ => transcript.usage.clone(),
        };

        // What it prints besides is chatter, unless nothing else explains a failure.
        let (exit, stderr) = match failure_in(&transcript) {
            _ if ended.cause.is_some() => (ended.exit, text::tail(&shown, 1000)),
            _ if !ended.passed() && transcript.failure.is_none() => (ended.exit, ended.stderr),
            Some(why) => (ended.exit.max(1), why),
            None => (0, String::new()),
        };
        let has_said_it = transcript.reply.trim() == stderr.trim();
        Ok(Outcome {
            exit,
            stdout: if has_said_it {
                String::new()
            } else {
                transcript.reply
            },
            stderr,
            cause: ended.cause,
            usage: Some(usage),
            agent: Some(Box::new(AgentReport {
                session: transcript.session.map(|id| Session {
                    agent: agent.adapter().name.to_owned(),
                    id,
                    reported: transcript.usage,
                }),
                trouble,
                denied: transcript.denied,
                transcript: shown,
            })),
        })
    }
}
