//! Running commands on a commit, in a clean worktree.

use std::collections::HashMap;
use std::path::Path;

use super::scratch::Scratch;
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::Span;
use crate::format::markdown::text;
use crate::git::{ObjectId, Store};
use crate::run::engine::trust::{self, Grant};
use crate::run::engine::{Effect, Environment, Outcome, Process, Run};
use crate::run::worktrees::{self, OwnSetup};
use crate::workspace::{DecisionCheck, failure_note};

/// A night's landing must not wait for ever on a check that hangs.
const USUAL_TIMEOUT: Span = Span::hours(1);
/// How much of a failing command's output goes back with the ticket.
const QUOTED_BYTES: usize = 3000;
/// It counts as the first command of the setup, so a commit whose submodule cannot be had fails
/// like any other.
const SUBMODULES: &str = "git submodule --quiet update --init --recursive --force \
    && git submodule --quiet foreach --recursive git clean --quiet -ffdx";

#[derive(Clone, Debug)]
pub struct Failure {
    pub command: String,
    pub outcome: Outcome,
    pub tree: ObjectId,
    /// Whether the command belongs to the setup, so that no other was run.
    pub is_setup: bool,
}

impl Failure {
    /// Such as "`make test` exited with 2".
    pub fn summary(&self) -> String {
        format!("`{}` {}", self.command, self.outcome.ending())
    }

    /// The summary as a sentence, and the decision whose check it is, if it is one's.
    pub fn explained(&self, decisions: &[DecisionCheck]) -> String {
        match decisions.iter().find(|check| check.command == self.command) {
            Some(check) => format!("{}. {}", self.summary(), check.quoted()),
            None => format!("{}.", self.summary()),
        }
    }

    /// The summary, and the end of the output on the same line.
    pub fn with_last_words(&self) -> String {
        let output = self.output();
        let lines: Vec<_> = output.lines().collect();
        match text::one_line(&lines[lines.len().saturating_sub(2)..].join(" / ")) {
            words if words.is_empty() => self.summary(),
            words => format!("{} ({})", self.summary(), text::clipped(&words, 200)),
        }
    }

    pub fn output(&self) -> String {
        self.outcome.printed(QUOTED_BYTES)
    }

    pub fn note(&self) -> String {
        failure_note(&self.tree.to_string(), &self.command)
    }
}

pub struct Tester<'a> {
    pub run: &'a Run<'a>,
    pub store: &'a Store,
    /// What the progress is said to be about, where several tickets are tested.
    pub subject: String,
    setup: &'a [String],
    timeout: Span,
    scratch: Option<Scratch>,
    /// What each command gave on each tree. It lasts no longer than this run.
    results: HashMap<(ObjectId, String), Option<Failure>>,
}

pub(super) fn grant(command: &str) -> Grant {
    Grant::new("shell", command, Path::new(""), None)
}

/// Refuses with those of these commands that nobody has agreed to run here.
pub fn ensure_trusted<'c>(
    env: &Environment,
    commands: impl IntoIterator<Item = &'c String>,
) -> Result<()> {
    let mut untrusted = Vec::new();
    for command in commands {
        if !untrusted.contains(&command) && !trust::allows(env, &grant(command))? {
            untrusted.push(command);
        }
    }
    let Some(first) = untrusted.first() else {
        return Ok(());
    };
    let more = if untrusted.len() > 1 {
        ", with others,"
    } else {
        ""
    };
    let message = format!("`{first}`{more} has to run, and is not trusted in this clone.");
    Err(
        Error::new(Code::ApprovalRequired, message, LandingHint::TrustCommands)
            .with("why", untrusted),
    )
}

impl<'a> Tester<'a> {
    /// The caller has made sure that each command may run.
    pub fn new(
        run: &'a Run,
        store: &'a Store,
        setup: &'a [String],
        timeout: Option<Span>,
    ) -> Result<Self> {
        let timeout = timeout
            .or(run.env.setting("timeout")?)
            .unwrap_or(USUAL_TIMEOUT);
        Ok(Self {
            run,
            store,
            setup,
            timeout,
            scratch: None,
            subject: String::new(),
            results: HashMap::new(),
        })
    }

    pub fn setup(&self) -> &[String] {
        self.setup
    }

    /// A worktree that has just this commit's files.
    pub fn check_out(&mut self, commit: ObjectId) -> Result<&Path> {
        let scratch = match self.scratch.take() {
            Some(scratch) => scratch,
            None => Scratch::take(self.run.env, self.store, commit)?,
        };
        let scratch = self.scratch.insert(scratch);
        scratch.check_out(commit)?;
        Ok(&scratch.path)
    }

    /// Runs the setup and then these commands, up to the first that fails.
    pub fn first_failure(
        &mut self,
        commit: ObjectId,
        commands: &[String],
    ) -> Result<Option<Failure>> {
        let tree = self.store.commit(commit)?.tree;
        let mut due = Vec::new();
        for command in commands {
            match self.results.get(&(tree, command.clone())) {
                Some(Some(failure)) => return Ok(Some(failure.clone())),
                None if !due.contains(&command) => due.push(command),
                _ => {}
            }
        }
        if due.is_empty() {
            return Ok(None);
        }

        let directory = self.check_out(commit)?.to_owned();
        worktrees::copy_local_files(self.run.env, &directory)?;
        let own = OwnSetup::of(self.run.env, &directory)?;
        let setup = self.setup.iter().chain(&own.commands).map(String::as_str);
        for command in own
            .has_submodules
            .then_some(SUBMODULES)
            .into_iter()
            .chain(setup)
        {
            if let Some(failure) = self.run_in(&directory, tree, "setup", command)? {
                return Ok(Some(Failure {
                    is_setup: true,
                    ..failure
                }));
            }
        }

        for command in due {
            let failure = self.run_in(&directory, tree, "check", command)?;
            self.results
                .insert((tree, command.clone()), failure.clone());
            if failure.is_some() {
                return Ok(failure);
            }
        }
        Ok(None)
    }

    /// `tree` is what the folder holds.
    pub fn run_in(
        &self,
        directory: &Path,
        tree: ObjectId,
        phase: &str,
        command: &str,
    ) -> Result<Option<Failure>> {
        match self.subject.as_str() {
            "" => self.run.say(&format!("{phase}: {command}")),
            subject => self.run.say(&format!("{subject}: {phase}: {command}")),
        }
        let process = Process {
            timeout: Some(self.timeout),
            ..Process::shell(command, directory)
        };
        let effect = Effect {
            phase,
            what: command,
            input: &format!("on the tree {tree}"),
            is_repeatable: true,
        };
        let outcome = self.run.step(effect, |dispatch| process.run(dispatch))?;
        if outcome.passed() {
            return Ok(None);
        }
        Ok(Some(Failure {
            command: command.to_owned(),
            outcome,
            tree,
            is_setup: false,
        }))
    }
}

/// The refusal for a command that the target fails by itself.
pub fn broken_target(target: &impl std::fmt::Display, failure: &Failure) -> Error {
    let message = format!("{target} is broken by itself: {}.", failure.summary());
    let output = failure.output();
    Error::new(Code::TargetBroken, message, LandingHint::MendTarget)
        .with("why", Vec::from_iter(output.lines()))
}
