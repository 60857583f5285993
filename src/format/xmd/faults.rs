//! What would fail, or never happen, although a document's author hardly meant that.

use super::names::{CONTROLS, HOOKS, STEPS, is_known, is_step_name};
use super::{Document, Section, Step, TRIGGERS, assignment, holds, is_runtime_key};
use crate::error::Error;

impl Step {
    /// Why it cannot run, whatever the memory holds.
    pub fn fault(&self) -> Option<String> {
        let Some((_, needs, _)) = STEPS.iter().find(|(name, ..)| *name == self.plugin) else {
            if self.plugin.contains([' ', ':']) {
                return Some(
                    "A step is `- @NAME` alone on its line, with its parameters indented below"
                        .to_owned(),
                );
            }
            return Some("unknown plugin".to_owned());
        };
        if !needs.is_empty() && needs.iter().all(|key| self.params.get(key).is_none()) {
            return Some(format!(
                "@{} needs `{}`, indented below it",
                self.plugin,
                needs.join("` or `")
            ));
        }
        if let Some(key) = self.saves()
            && !is_runtime_key(key)
        {
            return Some(format!(
                "`save` takes a key such as runtime.name, not '{key}'"
            ));
        }
        if let Some(condition) = self.text("if")
            && let Err(fault) = holds(condition, |_| None)
        {
            return Some(fault);
        }
        self.params.get("timeout")?.span().err()
    }

    fn ignored(&self) -> Option<String> {
        let (_, needs, others) = STEPS.iter().find(|(name, ..)| *name == self.plugin)?;
        let mut keys = self.params.iter().map(|(key, _)| key.as_str());
        let key = keys.find(|key| {
            ![needs, others, &CONTROLS[..]]
                .iter()
                .any(|known| known.contains(key))
        })?;
        Some(format!("@{} has no parameter `{key}`", self.plugin))
    }
}

fn fault_at(line: usize, message: &str) -> Error {
    Error::unreadable(line, format!("{message}."))
}

fn looks_like_step(line: &str) -> bool {
    line.trim_start().starts_with("- @")
}

impl Section {
    fn ignored(&self) -> Vec<Error> {
        let kind = self.kind.as_str();
        let mut faults = Vec::new();

        let looks_meant = kind.starts_with("on_")
            || is_step_name(kind)
            || self.raw.iter().any(|line| looks_like_step(line));
        if !is_known(kind) && looks_meant {
            faults.push(fault_at(
                self.line,
                &format!("There is no section @{kind}, so it never runs"),
            ));
        }

        if HOOKS.contains(&kind) {
            for hook in &self.hooks {
                if assignment(hook).is_none() && (hook.starts_with("set") || looks_like_step(hook))
                {
                    faults.push(fault_at(
                        self.line,
                        &format!("'{hook}' is not `set: memory.KEY = VALUE`"),
                    ));
                }
            }
        }

        for step in self.runnable_steps() {
            if let Some(message) = step.ignored() {
                faults.push(fault_at(step.line, &message));
            }
        }
        faults
    }
}

impl Document {
    /// The faults that a run would pass over in silence.
    pub fn ignored(&self) -> Vec<Error> {
        self.sections.iter().flat_map(Section::ignored).collect()
    }

    pub fn faults(&self) -> Vec<Error> {
        let mut faults = self.ignored();
        if self.sections.is_empty() {
            faults.push(fault_at(1, "It has no section, such as @workflow"));
        }

        for section in &self.sections {
            for step in section.runnable_steps() {
                if let Some(message) = step.fault() {
                    faults.push(fault_at(step.line, &message));
                }
            }

            if !TRIGGERS.contains(&section.kind.as_str()) {
                continue;
            }
            if let Err(error) = section.trigger() {
                faults.push(error.on_line(section.line));
            }
            for name in section.links() {
                if self.workflows(Some(name)).next().is_none() {
                    faults.push(fault_at(
                        section.line,
                        &format!("There is no workflow '{name}'"),
                    ));
                }
            }
        }

        faults.sort_by_key(|fault| fault.line);
        faults
    }
}
