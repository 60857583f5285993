//! A task `NAME: TEXT` for which this clone has an executable of that name.

use std::path::PathBuf;

use crate::error::{Code, Error, Result};
use crate::format::layout;
use crate::platform;
use crate::run::engine::{Environment, state};

fn folder(env: &Environment) -> Result<PathBuf> {
    let usual = || PathBuf::from(layout::FOLDER).join("tools");
    let top = env.top.as_ref().unwrap_or(&env.directory);
    Ok(top.join(env.setting("tools")?.unwrap_or_else(usual)))
}

/// The name and the text, if the task has that form.
pub fn parts(task: &str) -> Option<(&str, &str)> {
    let (name, text) = task.split_once(':')?;
    let is_word = name
        .chars()
        .all(|c| c.is_alphanumeric() || "-_".contains(c));
    (is_word && !name.is_empty()).then(|| (name, text.trim()))
}

/// The shell command that gives the text to the tool as its one argument.
pub fn command(env: &Environment, task: &str) -> Result<Option<String>> {
    let Some((name, text)) = parts(task) else {
        return Ok(None);
    };
    let is_it = |file: &PathBuf| {
        file.file_stem()
            .is_some_and(|stem| stem.eq_ignore_ascii_case(name))
            && platform::is_executable_file(file)
    };
    let Some(file) = state::files_in(&folder(env)?)?.into_iter().find(is_it) else {
        return Ok(None);
    };
    match shlex::try_join([&*file.to_string_lossy(), text]) {
        Ok(command) => Ok(Some(command)),
        Err(cause) => Err(Error::new(
            Code::Unreadable,
            format!("The tool {name} cannot be given its text: {cause}."),
            "Correct the task.",
        )),
    }
}
