//! What would fail, or never happen, although a document's author hardly meant that.

use super::names::{CONTROLS, HOOKS, STEPS, is_known, is_step_name};
use super::{Document, Section, Step, TRIGGERS, assignment, holds, is_runtime_key};
use crate::error::Error;

impl Step {
    /// Why it cannot run, whatever the memory holds.
    pub fn fault(&self) -> Option<String> {
        let Some((_, needs, _)) = STEPS.iter().find(|(name, ..)| *name == self.plugin) else {
            let misshapen = "A step is `- @NAME` alone on its line, with its parameters indented below";
            return Some(if self.plugin.contains([' ', ':']) { misshapen } else { "unknown plugin" }.to_owned());
        };
        if !needs.is_empty() && needs.iter().all(|key| self.params.get(key).is_none()) {
            return Some(format!("@{} needs `{}`, indented below it", self.plugin, needs.join("` or `")));
        }
        let foreign = self
            .saves()
            .filter(|key| !is_runtime_key(key))
            .map(|key| format!("`save` takes a key such as runtime.name, not '{key}'"));
        foreign.or_else(|| holds(self.text("if")?, |_| None).err()).or_else(|| self.params.get("timeout")?.span().err())
    }

    fn ignored(&self) -> Option<String> {
        let (_, needs, others) = STEPS.iter().find(|(name, ..)| *name == self.plugin)?;
        let mut keys = self.params.iter().map(|(key, _)| key.as_str());
        let key = keys.find(|key| ![needs, others, &CONTROLS[..]].iter().any(|known| known.contains(key)))?;
        Some(format!("@{} has no parameter `{key}`", self.plugin))
    }
}

fn at(line: usize, message: String) -> Error {
    Error::unreadable(line, format!("{message}."))
}

impl Section {
    fn ignored(&self) -> Vec<Error> {
        let (kind, is_step) = (self.kind.as_str(), |line: &String| line.trim_start().starts_with("- @"));
        let looks_meant = kind.starts_with("on_") || is_step_name(kind) || self.raw.iter().any(is_step);
        let unknown =
            (!is_known(kind) && looks_meant).then(|| format!("There is no section @{kind}, so it never runs"));
        let is_lost = |hook: &&String| assignment(hook).is_none() && (hook.starts_with("set") || is_step(hook));
        let hooks = self.hooks.iter().filter(|_| HOOKS.contains(&kind)).filter(is_lost);
        let own = unknown.into_iter().chain(hooks.map(|hook| format!("'{hook}' is not `set: memory.KEY = VALUE`")));
        let steps = self.runnable_steps().into_iter().filter_map(|step| Some(at(step.line, step.ignored()?)));
        own.map(|message| at(self.line, message)).chain(steps).collect()
    }
}

impl Document {
    /// The faults that a run would pass over in silence.
    pub fn ignored(&self) -> Vec<Error> {
        self.sections.iter().flat_map(Section::ignored).collect()
    }

    pub fn faults(&self) -> Vec<Error> {
        let mut faults = self.ignored();
        faults.extend(self.sections.is_empty().then(|| at(1, "It has no section, such as @workflow".to_owned())));
        for section in &self.sections {
            faults.extend(section.runnable_steps().iter().filter_map(|step| Some(at(step.line, step.fault()?))));
            if TRIGGERS.contains(&section.kind.as_str()) {
                faults.extend(section.trigger().err().map(|error| error.on_line(section.line)));
                let lost = section.links().filter(|name| self.workflows(Some(name)).next().is_none());
                faults.extend(lost.map(|name| at(section.line, format!("There is no workflow '{name}'"))));
            }
        }
        faults.sort_by_key(|fault| fault.line);
        faults
    }
}
