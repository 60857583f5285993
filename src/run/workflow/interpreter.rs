//! The languages that a step's script can be in.

use crate::run::engine::substitution::Language;

pub struct Interpreter {
    /// The kind of step.
    pub name: &'static str,
    /// In the order of choice.
    pub programs: &'static [&'static str],
    /// Of its script.
    pub extension: &'static str,
    /// `None` for a shell.
    pub language: Option<Language>,
}

pub const SHELL: Interpreter = Interpreter {
    name: "shell",
    programs: &["sh"],
    extension: "sh",
    language: None,
};

const ALL: &[Interpreter] = &[
    SHELL,
    Interpreter {
        name: "bash",
        programs: &["bash"],
        extension: "sh",
        language: None,
    },
    Interpreter {
        name: "python",
        programs: &["python", "python3"],
        extension: "py",
        language: Some(Language::Python),
    },
    Interpreter {
        name: "node",
        programs: &["node"],
        extension: "cjs",
        language: Some(Language::Node),
    },
    Interpreter {
        name: "ruby",
        programs: &["ruby"],
        extension: "rb",
        language: Some(Language::Ruby),
    },
];

pub fn named(name: &str) -> Option<&'static Interpreter> {
    ALL.iter().find(|interpreter| interpreter.name == name)
}
