//! Carrying out one step of a document.

use super::triggers::REFLOG_MARK;
use super::{Mode, Performance};
use crate::error::{AtPath, Code, Error, Result};
use crate::format::Span;
use crate::format::markdown::text;
use crate::format::xmd::{CONTROLS, Document, RUNTIME, Step};
use crate::platform;
use crate::run::engine::http::{Exchange, Request};
use crate::run::engine::substitution::{Language, in_code, in_shell, in_text, values_in};
use crate::run::engine::trust::Grant;
use crate::run::engine::{Cause, Dispatch, Effect, Outcome, Process, files};
use crate::run::model::Conversation;

/// A kind of step, its programs in the order of choice, the extension of its script, and its language unless a shell's.
type Interpreter = (&'static str, &'static [&'static str], &'static str, Option<Language>);

const INTERPRETERS: [Interpreter; 5] = [
    ("shell", &["sh"], "sh", None),
    ("bash", &["bash"], "sh", None),
    ("python", &["python", "python3"], "py", Some(Language::Python)),
    ("node", &["node"], "cjs", Some(Language::Node)),
    ("ruby", &["ruby"], "rb", Some(Language::Ruby)),
];

/// How much of a response is shown. `save` gets all of it.
pub const SHOWN_RESPONSE: usize = 2000;

/// Exactly what a step would do, before any value is substituted: one text, or one for each of a task's languages.
fn actions(step: &Step) -> Vec<(&str, String)> {
    let is_language = |name: &str| INTERPRETERS.iter().any(|(known, ..)| *known == name);
    let parameters = || step.params.iter().filter(|(key, _)| !CONTROLS.contains(&key.as_str()));
    match step.plugin.as_str() {
        "task" => parameters()
            .filter(|(key, _)| is_language(key))
            .map(|(key, code)| (key.as_str(), code.text.clone()))
            .collect(),
        plugin if is_language(plugin) => vec![(plugin, step.text("run").unwrap_or_default().to_owned())],
        plugin => vec![(
            plugin,
            parameters()
                .map(|(key, value)| format!("{key}: {}", value.text.replace('\n', "\n  ")))
                .collect::<Vec<_>>()
                .join("\n"),
        )],
    }
}

/// The key of a name whose value the author wrote, and no run can change.
fn authored_key(name: &str) -> Option<&str> {
    name.strip_prefix("memory.").filter(|key| !key.starts_with(RUNTIME))
}

/// What is approved of an action: its text, the author's values in it, and where its output goes, since others may read that.
fn terms(document: &Document, step: &Step, text: &str) -> String {
    let memory = document.first("memory").map(|section| &section.memory);
    let value = |key: &str| memory.and_then(|memory| memory.get(key)).map(|value| value.shown()).unwrap_or_default();
    let authored = values_in(text, |name| authored_key(name).map(value));
    let lines = authored.into_iter().chain(step.saves().map(|key| ("save".to_owned(), key.to_owned())));
    text.to_owned() + &String::from_iter(lines.map(|(name, value)| format!("\nwith {name} = {value:?}")))
}

/// Each action of a document that can need approval, with its terms.
pub fn all_terms(document: &Document) -> Vec<(String, String)> {
    let steps = document.sections.iter().flat_map(|section| section.runnable_steps()).filter(|it| it.plugin != "print");
    let of = |step: Step| {
        Vec::from_iter(actions(&step).iter().map(|(action, text)| ((*action).to_owned(), terms(document, &step, text))))
    };
    steps.flat_map(of).collect()
}

impl Performance<'_> {
    fn shown(&self, name: &str) -> Option<String> {
        let (space, key) = name.split_once('.')?;
        let is_ours = ["memory", "runtime", "trigger"].contains(&space)
            && key.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
        is_ours.then(|| self.value(name).map(|value| value.shown()).unwrap_or_default())
    }

    fn filled(&self, step: &Step, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| step.text(key)).map(|text| in_text(text, |name| self.shown(name)))
    }

    fn ensure_permitted(&self, step: &Step, action: &str, text: &str, is_own: bool) -> Result<()> {
        let terms = terms(self.document, step, text);
        if is_own || self.job.pinned.iter().flatten().any(|pinned| pinned.0 == action && pinned.1 == terms) {
            return Ok(());
        }
        let values = values_in(text, |name| self.shown(name).filter(|_| authored_key(name).is_none()));
        let grant = Grant { values, ..Grant::new(action, &terms, self.directory, self.top) };
        let (name, is_current) = (self.job.source.name(self.run.env), || {
            Ok(self.job.source.read(self.run.env)?.authored() == self.document.authored())
        });
        let changed =
            Error::new(Code::EditConflict, format!("{name} has changed since the run began."), "Run it again.");
        if self.run.permit(&grant, &format!("a step of {name}"), is_current)?.allows(text)? {
            Ok(())
        } else {
            Err(changed)
        }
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
    pub(super) fn carry_out(&self, step: &Step, is_own: bool) -> Result<Outcome> {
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
                .hold(run)
            }
        }
    }
}
