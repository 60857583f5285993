//! Carrying out one step of a document.

use super::approval::{INTERPRETERS, actions};
use super::events::REFLOG_MARK;
use super::execution::Execution;
use super::job::Mode;
use crate::error::{AtPath, Result};
use crate::format::Span;
use crate::format::markdown::text;
use crate::format::xmd::Step;
use crate::platform;
use crate::run::engine::http::{Exchange, Request};
use crate::run::engine::substitution::{in_code, in_shell, in_text};
use crate::run::engine::{Cause, Dispatch, Effect, Outcome, Process, files};
use crate::run::model::Conversation;

impl Execution<'_> {
    pub(super) fn shown(&self, name: &str) -> Option<String> {
        let (space, key) = name.split_once('.')?;
        let is_ours = ["memory", "runtime", "trigger"].contains(&space)
            && key.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
        is_ours.then(|| self.value(name).map(|value| value.shown()).unwrap_or_default())
    }

    fn filled(&self, step: &Step, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| step.text(key)).map(|text| in_text(text, |name| self.shown(name)))
    }

    fn script(&self, step: &Step, timeout: Option<Span>, is_own: bool) -> Result<Outcome> {
        let versions = actions(step);
        let interpreter =
            |name: &str| INTERPRETERS.iter().find(|(known, ..)| *known == name).copied().unwrap_or(INTERPRETERS[0]);
        let installed = |(index, (name, _)): (usize, &(&str, String))| {
            interpreter(name)
                .1
                .iter()
                .find(|program| platform::is_on_path(program))
                .map(|program| (index, (*program).to_owned()))
        };
        let Some((index, program)) =
            self.run.note("interpreter", || Ok(versions.iter().enumerate().find_map(installed)))?
        else {
            let names = versions.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(" or ");
            return Ok(Outcome {
                cause: Some(Cause::NotStarted),
                ..Outcome::failure(127, format!("No {names} is installed, or on PATH."))
            });
        };
        let ((name, template), (_, _, extension, language)) = (&versions[index], interpreter(versions[index].0));
        let (code, mut variables) = match language
            .map(|language| (in_code(template, language, |name| self.shown(name)), Vec::new()))
            .map_or_else(|| in_shell(template, |name| self.shown(name)), Ok)
        {
            Ok(prepared) => prepared,
            Err(error) => return Ok(Outcome::failure(2, format!("{error} {}", error.hint))),
        };
        self.ensure_permitted(step, name, template, is_own)?;
        let is_triggered = matches!(self.job.mode, Mode::Trigger(..));
        variables.extend(is_triggered.then(|| ("GIT_REFLOG_ACTION".to_owned(), REFLOG_MARK.to_owned())));
        // What a document on the branch saves is shared.
        let hides_keys = !self.job.source.is_own();
        self.run.step(Effect { phase: name, what: template, ..Effect::default() }, |dispatch: &Dispatch| {
            let file = dispatch.file(&format!("script.{extension}"));
            std::fs::write(&file, format!("{code}\n")).at(&file)?;
            let (arguments, timeout) =
                (vec![program, file.to_string_lossy().into_owned()], timeout.or(self.run.env.setting("timeout")?));
            Process {
                arguments,
                directory: self.directory.to_owned(),
                variables,
                timeout,
                hides_keys,
                ..Process::default()
            }
            .run(dispatch)
        })
    }

    fn request(&self, step: &Step, timeout: Option<Span>, is_own: bool) -> Result<Outcome> {
        let (url, body) = (self.filled(step, &["url"]).unwrap_or_default(), self.filled(step, &["body"]));
        let method = self.filled(step, &["method"]).map_or("GET".to_owned(), |method| method.to_uppercase());
        let headers = Vec::from_iter(self.filled(step, &["content_type"]).map(|kind| ("content-type", kind)));
        let (what, input) = (format!("{method} {url}"), body.clone().unwrap_or_default());
        let request = Request {
            method,
            url,
            headers,
            body,
            timeout: timeout.unwrap_or(Span::seconds(30)).duration(),
            follows_redirects: is_own,
        };
        self.run.step(Effect { phase: "http", what: &what, input: &input, is_repeatable: false }, |_| {
            Ok(match request.send()? {
                Exchange::Answered(response) => Outcome {
                    exit: i32::from(response.status >= 400),
                    ..Outcome::success(format!("{}\n{}", response.status, text::clipped(&response.body, 1 << 20)))
                },
                Exchange::Failed(ureq::Error::Timeout(_)) => Outcome::timed_out(format!("{what} timed out.")),
                Exchange::Failed(cause) => Outcome::failure(1, format!("{what}: {cause}")),
            })
        })
    }

    /// `is_own` is whether the user's own file holds the step, so that it needs no approval.
    pub(super) fn run_action(&self, step: &Step, is_own: bool) -> Result<Outcome> {
        let (run, timeout) = (self.run, step.params.get("timeout").and_then(|it| it.span().ok()).or(self.job.timeout));
        let path = self.filled(step, &["path"]).unwrap_or_default();
        let effect = |input, is_repeatable| Effect { phase: &step.plugin, what: &path, input, is_repeatable };
        match step.plugin.as_str() {
            "print" => return Ok(Outcome::success(self.filled(step, &["text", "run"]).unwrap_or_default())),
            "read" | "write" if path.is_empty() => return Ok(Outcome::failure(2, "Its `path` is empty.")),
            "read" | "write" | "http" | "llm" => {
                self.ensure_permitted(step, &step.plugin, &actions(step)[0].1, is_own)?
            }
            _ => return self.script(step, timeout, is_own),
        }
        let inside = || files::within(self.directory, self.directory, &path);
        match step.plugin.as_str() {
            "read" => run.step(effect("", true), |_| {
                Ok(files::read(if is_own { Ok(self.directory.join(&path)) } else { inside() }))
            }),
            "write" => {
                let content = self.filled(step, &["content", "text"]).unwrap_or_default();
                run.step(effect(&content, false), |_| Ok(files::write(inside(), &path, &content)))
            }
            "http" => self.request(step, timeout, is_own),
            _ => {
                let (prompt, model) =
                    (self.filled(step, &["prompt"]).unwrap_or_default(), self.filled(step, &["model"]));
                let Ok(max_tokens) = self.filled(step, &["max_tokens"]).map(|count| count.parse()).transpose() else {
                    return Ok(Outcome::failure(2, "`max_tokens` is not a whole number."));
                };
                let plain = self.conversation(&prompt);
                Conversation {
                    model: model.as_deref().or(plain.model),
                    max_tokens: max_tokens.or(plain.max_tokens),
                    timeout,
                    ..plain
                }
                .run(run)
            }
        }
    }
}
