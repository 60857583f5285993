//! Carrying out one step of a document.

use super::approval::actions;
use super::events::REFLOG_MARK;
use super::execution::Execution;
use super::interpreter::{self, SHELL};
use super::job::Mode;
use crate::error::{AtPath, Result};
use crate::format::Span;
use crate::format::markdown::text;
use crate::format::xmd::Step;
use crate::http::{Request, USUAL_MOST_BYTES};
use crate::platform;
use crate::run::engine::http::{Exchange, send};
use crate::run::engine::substitution::{in_code, in_shell, in_text};
use crate::run::engine::{Effect, Outcome, Process, files};

/// The first version of a script whose interpreter is installed, with that program.
fn first_installed(versions: &[(&str, String)]) -> Option<(usize, String)> {
    for (index, (name, _)) in versions.iter().enumerate() {
        let programs = interpreter::named(name).unwrap_or(&SHELL).programs;
        if let Some(program) = programs
            .iter()
            .find(|program| platform::is_on_path(program))
        {
            return Some((index, (*program).to_owned()));
        }
    }
    None
}

impl Execution<'_> {
    pub(super) fn shown(&self, name: &str) -> Option<String> {
        let (space, key) = name.split_once('.')?;
        let is_ours = ["memory", "runtime", "trigger"].contains(&space)
            && key
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
        if !is_ours {
            return None;
        }
        Some(
            self.value(name)
                .map(|value| value.shown())
                .unwrap_or_default(),
        )
    }

    fn filled(&self, step: &Step, keys: &[&str]) -> Result<Option<String>> {
        keys.iter()
            .find_map(|key| step.text(key))
            .map(|text| in_text(text, |name| self.shown(name)))
            .transpose()
    }

    fn script(&self, step: &Step, timeout: Option<Span>, is_own: bool) -> Result<Outcome> {
        let versions = actions(step);
        let Some((index, program)) = self
            .run
            .note("interpreter", || Ok(first_installed(&versions)))?
        else {
            let names: Vec<_> = versions.iter().map(|(name, _)| *name).collect();
            return Ok(Outcome::not_started(format!(
                "No {} is installed, or on PATH.",
                names.join(" or ")
            )));
        };
        let (name, template) = &versions[index];
        let interpreter = interpreter::named(name).unwrap_or(&SHELL);

        let (code, mut variables) = match interpreter.language {
            Some(language) => (
                in_code(template, language, |name| self.shown(name))?,
                Vec::new(),
            ),
            None => match in_shell(template, |name| self.shown(name)) {
                Ok(prepared) => prepared,
                Err(error) => return Ok(Outcome::failure(2, format!("{error} {}", error.hint))),
            },
        };
        self.ensure_permitted(step, name, template, is_own)?;
        if matches!(self.job.mode, Mode::Trigger(..)) {
            variables.push(("GIT_REFLOG_ACTION".to_owned(), REFLOG_MARK.to_owned()));
        }

        self.run.step(
            Effect {
                phase: name,
                what: template,
                ..Effect::default()
            },
            |dispatch| {
                let file = dispatch.file(&format!("script.{}", interpreter.extension));
                std::fs::write(&file, format!("{code}\n")).at(&file)?;
                let process = Process {
                    arguments: vec![program, file.to_string_lossy().into_owned()],
                    directory: self.directory.to_owned(),
                    variables,
                    timeout: timeout.or(self.run.env.setting("timeout")?),
                    // What a document on the branch saves is shared.
                    hides_keys: !self.job.source.is_own(),
                    ..Process::default()
                };
                process.run(dispatch)
            },
        )
    }

    fn request(&self, step: &Step, timeout: Option<Span>, is_own: bool) -> Result<Outcome> {
        let url = self.filled(step, &["url"])?.unwrap_or_default();
        let body = self.filled(step, &["body"])?;
        let method = self
            .filled(step, &["method"])?
            .map_or("GET".to_owned(), |method| method.to_uppercase());
        let headers = Vec::from_iter(
            self.filled(step, &["content_type"])?
                .map(|kind| ("content-type", kind)),
        );
        let what = format!("{method} {url}");
        let input = body.clone().unwrap_or_default();
        let request = Request {
            method,
            url,
            headers,
            body,
            timeout: timeout.unwrap_or(Span::seconds(30)).duration(),
            follows_redirects: is_own,
            most_bytes: USUAL_MOST_BYTES,
        };
        self.run.step(
            Effect {
                phase: "http",
                what: &what,
                input: &input,
                is_repeatable: false,
            },
            |_| {
                Ok(match send(request)? {
                    Exchange::Answered(response) => Outcome {
                        exit: i32::from(response.status >= 400),
                        ..Outcome::success(format!(
                            "{}\n{}",
                            response.status,
                            text::clipped(&response.body, 1 << 20)
                        ))
                    },
                    Exchange::Failed(ureq::Error::Timeout(_)) => {
                        Outcome::timed_out(format!("{what} timed out."))
                    }
                    Exchange::Failed(cause) => Outcome::failure(1, format!("{what}: {cause}")),
                })
            },
        )
    }

    fn read_or_write(&self, step: &Step, is_own: bool) -> Result<Outcome> {
        let path = self.filled(step, &["path"])?.unwrap_or_default();
        if path.is_empty() {
            return Ok(Outcome::failure(2, "Its `path` is empty."));
        }
        self.ensure_step_permitted(step, is_own)?;

        let inside = || files::within(self.directory, self.directory, &path);
        if step.plugin == "read" {
            let effect = Effect {
                phase: "read",
                what: &path,
                input: "",
                is_repeatable: true,
            };
            return self.run.step(effect, |_| {
                let place = if is_own {
                    Ok(self.directory.join(&path))
                } else {
                    inside()
                };
                Ok(files::read(place))
            });
        }

        let content = self.filled(step, &["content", "text"])?.unwrap_or_default();
        let effect = Effect {
            phase: "write",
            what: &path,
            input: &content,
            is_repeatable: false,
        };
        self.run
            .step(effect, |_| Ok(files::write(inside(), &path, &content)))
    }

    fn ask_model(&self, step: &Step, timeout: Option<Span>) -> Result<Outcome> {
        let prompt = self.filled(step, &["prompt"])?.unwrap_or_default();
        let model = self.filled(step, &["model"])?;
        let mut conversation = self.conversation(&prompt);
        conversation.model = model.as_deref().or(conversation.model);
        conversation.timeout = timeout;

        if let Some(count) = self.filled(step, &["max_tokens"])? {
            let Ok(count) = count.parse() else {
                return Ok(Outcome::failure(2, "`max_tokens` is not a whole number."));
            };
            conversation.max_tokens = Some(count);
        }
        conversation.run(self.run)
    }

    /// For a step that is no script, and so has one action.
    fn ensure_step_permitted(&self, step: &Step, is_own: bool) -> Result<()> {
        let (action, text) = &actions(step)[0];
        self.ensure_permitted(step, action, text, is_own)
    }

    /// `is_own` is whether the user's own file holds the step, so that it needs no approval.
    pub(super) fn run_action(&self, step: &Step, is_own: bool) -> Result<Outcome> {
        let timeout = step
            .params
            .get("timeout")
            .and_then(|value| value.span().ok())
            .or(self.job.timeout);
        match step.plugin.as_str() {
            "print" => Ok(Outcome::success(
                self.filled(step, &["text", "run"])?.unwrap_or_default(),
            )),
            "read" | "write" => self.read_or_write(step, is_own),
            "http" => {
                self.ensure_step_permitted(step, is_own)?;
                self.request(step, timeout, is_own)
            }
            "llm" => {
                self.ensure_step_permitted(step, is_own)?;
                self.ask_model(step, timeout)
            }
            _ => self.script(step, timeout, is_own),
        }
    }
}
