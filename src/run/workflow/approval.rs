//! What a person approves of a document's step, and asking for that.

use super::execution::Execution;
use crate::error::{Code, Error, Result};
use crate::format::xmd::{CONTROLS, Document, RUNTIME, Step};
use crate::run::engine::substitution::{Language, values_in};
use crate::run::engine::trust::Grant;

/// A kind of step, its programs in the order of choice, the extension of its script, and its language unless a shell's.
type Interpreter = (&'static str, &'static [&'static str], &'static str, Option<Language>);

pub(super) const INTERPRETERS: [Interpreter; 5] = [
    ("shell", &["sh"], "sh", None),
    ("bash", &["bash"], "sh", None),
    ("python", &["python", "python3"], "py", Some(Language::Python)),
    ("node", &["node"], "cjs", Some(Language::Node)),
    ("ruby", &["ruby"], "rb", Some(Language::Ruby)),
];

/// Exactly what a step would do, before any value is substituted: one text, or one for each of a task's languages.
pub(super) fn actions(step: &Step) -> Vec<(&str, String)> {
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

impl Execution<'_> {
    pub(super) fn ensure_permitted(&self, step: &Step, action: &str, text: &str, is_own: bool) -> Result<()> {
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
}
