//! Results go to stdout and remarks to stderr. With `--json`, stdout gets exactly one object.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::style::{self, BAD, DIM, NOTE, paint, plain};
use super::{landing_text, schemas, terminal};
use crate::error::{Code, Error, Result, RunHint};
use crate::format::markdown::text::is_harmful;
use crate::git::Store;
use crate::ops::Landing;
use crate::run::engine::Environment;
use crate::wording::{self, Reader};

/// How many warnings, and how many of an error's details, are printed as text.
const SHOWN_DETAILS: usize = 50;

pub struct Output {
    pub is_json: bool,
    /// Such as `adr accept`.
    pub command: String,
    /// The name given with `--agent`, which a suggested command needs too.
    pub agent: Option<String>,
    pub pager: Option<String>,
}

#[derive(Default)]
pub struct Reply {
    json: Option<Value>,
    text: String,
    /// Printed as it is, whatever the flags say.
    is_data: bool,
    remark: Option<String>,
}

impl Reply {
    pub fn text(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }

    /// For a command that has no text.
    pub fn json(answer: Value) -> Self {
        Self {
            json: Some(answer),
            ..Self::default()
        }
    }

    pub fn data(text: String) -> Self {
        Self {
            text,
            is_data: true,
            ..Self::default()
        }
    }

    /// Adds a line for stderr, such as what to do next.
    pub fn remark(self, remark: Option<String>) -> Self {
        Self { remark, ..self }
    }
}

impl Output {
    /// Makes the commands in our own text run as the same agent.
    pub fn as_agent(&self, text: &str) -> String {
        let quoted = self
            .agent
            .as_deref()
            .and_then(|name| shlex::try_quote(name).ok());
        match quoted {
            Some(name) => text.replace("`git runnrr ", &format!("`git runnrr --agent {name} ")),
            None => text.to_owned(),
        }
    }

    pub fn reply<T: Serialize + JsonSchema>(
        &self,
        fields: T,
        text: impl FnOnce() -> String,
    ) -> Result<Reply> {
        debug_assert!(
            schemas::describes::<T>(&self.command),
            "{} has another schema",
            self.command
        );
        Ok(if self.is_json {
            Reply {
                json: Some(json!(fields)),
                ..Reply::default()
            }
        } else {
            Reply::text(text())
        })
    }

    /// Has a run tell its progress on stderr, and lets Ctrl-C end its workers.
    pub fn attend(&self, mut env: Environment) -> Environment {
        // A run goes on even if nobody reads its progress.
        let show = |line: &str, hint: Option<RunHint>| {
            let line = wording::with_next_steps(line, hint.as_slice(), Reader::Shell);
            let _ = print(&plain(format!("{line}\n")), None);
        };
        if self.is_json {
            env.listener = None;
            env.printer = None;
        } else {
            env.listener = Some(Arc::new(tell));
            env.printer = Some(Arc::new(show));
        }

        env.is_attended = std::io::stdin().is_terminal();
        crate::run::engine::catch_signals();
        env
    }

    /// Prints what another program has printed, as it comes.
    pub fn stream(&self, text: &str) {
        // The reply that follows tells of a closed stdout.
        if !self.is_json {
            let _ = print(&plain(text), None);
            let _ = std::io::stdout().flush();
        }
    }

    /// Prints a reply at once, for a command that then goes on.
    pub fn show(&self, reply: Reply, warnings: Vec<Error>) -> Result<()> {
        let is_shown = self.finish(Ok(reply), warnings) == ExitCode::SUCCESS;
        let is_flushed = std::io::stdout().flush().is_ok();
        if !is_shown || !is_flushed {
            return Err(Error::io(Path::new("stdout"), "closed"));
        }
        Ok(())
    }

    pub fn finish(&self, outcome: Result<Reply>, mut warnings: Vec<Error>) -> ExitCode {
        warnings.retain(|warning| outcome.as_ref().err() != Some(warning));
        let outcome = outcome.map_err(|error| wording::worded(&error, Reader::Shell));
        let mut remarks: String = warnings
            .iter()
            .take(SHOWN_DETAILS)
            .map(|warning| described(&paint(NOTE, "warning:"), warning))
            .collect();
        if warnings.len() > SHOWN_DETAILS {
            let more = warnings.len() - SHOWN_DETAILS;
            remarks.push_str(&format!(
                "… and {more} more warnings, which --json lists.\n"
            ));
        }

        let printed = match &outcome {
            Ok(reply) if reply.is_data => std::io::stdout().write_all(reply.text.as_bytes()),
            Ok(reply) if self.is_json || reply.json.is_some() => {
                print_json("ok", reply.json.clone().unwrap_or_default(), &warnings)
            }
            Ok(reply) => {
                if let Some(remark) = &reply.remark
                    && terminal::wants_advice()
                {
                    remarks.push_str(&format!("{}\n", paint(DIM, self.as_agent(remark))));
                }
                print(&reply.text, self.pager.as_deref())
            }
            Err(error) if self.is_json => print_json("error", self.error_fields(error), &warnings),
            // Its hint is for a person, and not for this agent.
            Err(error) if error.code.waits_for_a_person() => {
                remarks.push_str(&described(&paint(NOTE, "waiting:"), error));
                print_what_went_before(error)
            }
            Err(error) => {
                remarks.push_str(&described(
                    &paint(BAD, "error:"),
                    &Error {
                        hint: self.as_agent(&error.hint),
                        ..error.clone()
                    },
                ));
                print_what_went_before(error)
            }
        };

        // A reader that has had enough, such as `head`, is no failure.
        let unprinted = printed
            .err()
            .filter(|cause| cause.kind() != ErrorKind::BrokenPipe);
        if let Some(cause) = &unprinted {
            remarks.push_str(&format!(
                "error: The result could not be printed: {cause}\n"
            ));
        }
        print_remarks(&remarks);

        match outcome {
            Ok(_) if unprinted.is_none() => ExitCode::SUCCESS,
            Err(error) if error.code.waits_for_a_person() => ExitCode::from(3),
            _ => ExitCode::FAILURE,
        }
    }

    /// `code` is what 0.1.0 answered for the command, where it had an answer. `cause` is always the
    /// precise one.
    fn error_fields(&self, error: &Error) -> Value {
        use Code::{
            AlreadyClaimed, InvalidLink, InvalidTransition, NotFound, NothingReady, Unreadable,
        };
        let code = match (self.command.as_str(), error.code) {
            (
                "done" | "block" | "log" | "actions" | "exec" | "link" | "search" | "find-related",
                NotFound | InvalidTransition | Unreadable | InvalidLink | NothingReady,
            )
            | ("context", Unreadable) => json!("ERROR"),
            ("next", NothingReady)
            | ("describe" | "epic describe" | "adr describe", Unreadable) => json!(NotFound),
            ("start", AlreadyClaimed) => json!(InvalidTransition),
            ("adr accept", NotFound | InvalidTransition | Unreadable) => json!("ACCEPT_FAILED"),
            (_, code) => json!(code),
        };
        let mut fields = json!(error);
        fields["code"] = code;
        fields["cause"] = json!(error.code);
        fields
    }
}

/// A line of progress, on stderr.
pub fn tell(line: &str) {
    print_remarks(&format!("{}\n", paint(DIM, line)));
}

/// Some tickets may have landed although the command has failed.
fn print_what_went_before(error: &Error) -> std::io::Result<()> {
    match Landing::attached_in(error) {
        Some(landing) => print(&landing_text::landing(&landing), None),
        None => Ok(()),
    }
}

/// In one write, since anstream would otherwise write each stretch between two colours by itself.
fn print(text: &str, pager: Option<&str>) -> std::io::Result<()> {
    let is_plain = anstream::AutoStream::choice(&std::io::stdout()) == anstream::ColorChoice::Never;
    let text = if is_plain {
        anstream::adapter::strip_str(text).to_string()
    } else {
        text.to_owned()
    };
    match pager {
        Some(pager) if !text.is_empty() && terminal::page(pager, &text) => Ok(()),
        _ if is_plain => std::io::stdout().write_all(text.as_bytes()),
        _ => anstream::stdout().write_all(text.as_bytes()),
    }
}

fn print_json(status: &str, fields: Value, warnings: &[Error]) -> std::io::Result<()> {
    let mut object = serde_json::Map::from_iter([("status".to_owned(), status.into())]);
    if let Value::Object(fields) = fields {
        object.extend(fields);
    }
    if !warnings.is_empty() {
        object.insert("warnings".to_owned(), json!(warnings));
    }
    let mut object = Value::Object(object);
    wording::word_json(&mut object, Reader::Shell);
    std::io::stdout().write_all(harmless_json(serde_json::to_string(&object)? + "\n").as_bytes())
}

/// JSON leaves some characters as they are that a terminal would obey.
pub fn harmless_json(json: String) -> String {
    let escaped = |c: char| {
        if is_harmful(c) {
            format!("\\u{:04x}", u32::from(c))
        } else {
            c.to_string()
        }
    };
    if json.contains(is_harmful) {
        json.chars().map(escaped).collect()
    } else {
        json
    }
}

/// For one of several errors. The last is the command's outcome.
pub fn print_error(error: &Error) {
    print_remarks(&described(&paint(BAD, "error:"), error));
}

pub fn print_remarks(text: &str) {
    // If stderr is closed, there is nowhere left to say so.
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// An error and its hint, on one line.
pub fn with_its_hint(error: &Error) -> String {
    format!(
        "{error} {}",
        wording::hint(&error.next_step(), Reader::Shell)
    )
}

pub fn described(label: &str, error: &Error) -> String {
    let error = &wording::worded(error, Reader::Shell);
    let list = |key: &str| {
        error
            .details
            .get(key)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
    };
    let text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let criteria = list("numbers")
        .zip(list("unchecked"))
        .map(|(number, open)| format!("{number}. [ ] {}", text(open)));
    let violation = |found: &Value| {
        let line = found
            .get("line")
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        format!(
            "{:.8} {}{line}: {}",
            text(&found["commit"]),
            text(&found["path"]),
            text(&found["message"])
        )
    };

    let mut details: Vec<_> = criteria
        .chain(list("why").map(text))
        .chain(list("violations").map(violation))
        .collect();
    if details.len() > SHOWN_DETAILS {
        let more = format!(
            "… and {} more, which --json lists.",
            details.len() - SHOWN_DETAILS
        );
        details.splice(SHOWN_DETAILS.., [more]);
    }

    let hint = if error.hint.is_empty() {
        String::new()
    } else {
        format!("{} {}\n", paint(DIM, "hint:"), plain(error.hint.trim_end()))
    };
    format!(
        "{label} {}\n{}{hint}",
        plain(error),
        style::indented(&plain(details.join("\n")))
    )
}

pub fn usage(error: &clap::Error) -> ExitCode {
    let rendered = error.to_string();
    if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") {
        let message = rendered
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        let mut fields = json!(Error::new(
            Code::Usage,
            crate::format::markdown::text::one_line(message),
            "Run `git runnrr help COMMAND`."
        ));
        fields["cause"] = json!(Code::Usage);
        // The exit code tells of the mistake even if this cannot be printed.
        let _ = print_json("error", fields, &[]);
    }

    // The message repeats what was typed.
    terminal::choose_colour(None, Store::discover(Path::new(".")).ok().as_ref(), false);
    let styled = error.render().ansi().to_string();
    // As above, the exit code is enough.
    let _ = if rendered.contains(is_harmful) {
        std::io::stderr().write_all(plain(&rendered).as_bytes())
    } else if error.use_stderr() {
        anstream::stderr().write_all(styled.as_bytes())
    } else {
        print(&styled, None)
    };
    ExitCode::from(error.exit_code() as u8)
}
