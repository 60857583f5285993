//! Telling the command `runnrr.notify` what a person would want to know.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Context;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::format::{Id, Time};
use crate::platform;
use crate::run::engine::{Environment, without_keys};

/// The queue waits for it meanwhile.
const TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Waiting,
    Failed,
    Ended,
}

#[derive(Serialize)]
struct Event<'a> {
    event: Kind,
    at: Time,
    ticket: Option<Id>,
    message: &'a str,
}

fn run(env: &Environment, command: &str, event: &Event) -> anyhow::Result<()> {
    let mut input = tempfile::tempfile()?;
    writeln!(
        input,
        "{}",
        without_keys(serde_json::json!(event).to_string())
    )?;
    input.rewind()?;

    let mut shell = Command::new("sh");
    shell
        .args(["-c", command])
        .current_dir(env.top.as_ref().unwrap_or(&env.directory));
    platform::lead_group(shell.stdin(input).stdout(Stdio::null()));
    let mut child = shell.spawn().context("it could not be started")?;

    let began = Instant::now();
    while began.elapsed() < TIMEOUT {
        if let Some(status) = child.try_wait()? {
            anyhow::ensure!(status.success(), "it ended with {status}");
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    platform::end_group(child.id(), true);
    child.wait()?;
    anyhow::bail!("it took over {} seconds", TIMEOUT.as_secs())
}

pub fn command(env: &Environment) -> Result<Option<String>> {
    env.setting("notify")
}

/// A command that fails costs a warning, and not the night.
pub fn notify(env: &Environment, kind: Kind, ticket: Option<Id>, message: &str) {
    let event = Event {
        event: kind,
        at: Time::now().whole(),
        ticket,
        message,
    };
    match command(env) {
        Ok(Some(command)) => {
            if let Err(cause) = run(env, &command, &event) {
                env.warn(Error::notice(
                    format!("runnrr.notify failed: {cause}."),
                    "Try it in a shell, with JSON on its stdin.",
                ));
            }
        }
        Ok(None) => {}
        Err(unread) => env.warn(unread),
    }
}
