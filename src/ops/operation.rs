//! What every operation is, and who calls it.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::landing::{Land, Landing};
use crate::error::{Code, Error, LandingHint, Result};
use crate::format::Id;
use crate::workspace::{FailedRun, Workspace};

/// An operation's input. The type's doc comment describes the operation at every door.
pub trait Operation: DeserializeOwned + JsonSchema {
    /// Its command, such as `adr accept`.
    const NAME: &str;
    const ACCESS: Access;
    /// What `--json` prints.
    type Output: Serialize + JsonSchema;

    /// Doors and other operations go through [`Caller::call`], which checks who may.
    fn run(self, caller: &Caller) -> Result<Self::Output>;
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    /// It commits to the branch.
    Write,
    /// It reaches beyond the branch, to this machine's files or to a remote.
    Machine,
}

/// The way by which a call came.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Door {
    /// The command line, and the Rust and Python APIs.
    Program,
    Page,
    /// A model, through MCP or the built-in worker.
    Tool,
    /// A run, on behalf of whoever started it.
    Engine,
}

/// Runs commands. That takes the engine, which is above the operations.
pub trait Runner {
    /// Runs these commands, and gives the ticket their evidence.
    fn prove(&self, ticket: Id, commands: Vec<String>) -> Result<()>;
    /// Runs what has not passed on this code, and then finishes or submits the ticket.
    fn prove_and_finish(&self, ticket: Id, reason: Option<&str>) -> Result<()>;
    fn land(&self, request: &Land) -> Result<Landing>;
    /// Runs each on the working tree, and tells of each how it failed, if it did.
    fn try_each(&self, commands: &[String]) -> Result<Vec<Option<String>>>;
    /// How many runs wait for a person.
    fn waiting_runs(&self) -> Result<usize>;
    fn failed_runs(&self) -> Result<Vec<FailedRun>>;
    /// Lets a shell command run unasked in this repository.
    fn trust(&self, command: &str) -> Result<()>;
}

#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub workspace: &'a Workspace,
    pub door: Door,
    runner: Option<&'a dyn Runner>,
}

impl<'a> Caller<'a> {
    /// Without a runner, no command is run, and a call that needs one is refused.
    pub fn new(workspace: &'a Workspace, door: Door, runner: Option<&'a dyn Runner>) -> Self {
        if door == Door::Tool {
            workspace.set_is_agent(true);
        }
        Self {
            workspace,
            door,
            runner,
        }
    }

    /// A run proves criteria as steps of its own.
    pub fn engine(workspace: &'a Workspace) -> Self {
        Self::new(workspace, Door::Engine, None)
    }

    pub fn call<O: Operation>(&self, operation: O) -> Result<O::Output> {
        if O::ACCESS == Access::Machine && matches!(self.door, Door::Page | Door::Tool) {
            let message = format!(
                "`{}` reaches beyond the branch, so it cannot be called from here.",
                O::NAME
            );
            return Err(Error::new(Code::Denied, message, "Run it in a shell."));
        }
        match operation.run(self) {
            // Whoever started a run reads its errors, and that may be a person.
            Err(error) if self.door != Door::Engine => Err(self.workspace.for_caller(error)),
            outcome => outcome,
        }
    }

    /// Even where there is no policy, some things are not for a worker or a model.
    pub(super) fn ensure_outside_run(&self, action: &str) -> Result<()> {
        if self.workspace.is_in_run() || !matches!(self.door, Door::Program | Door::Page) {
            let message =
                format!("Only a person {action}, and this call comes from a run or a model.");
            return Err(Error::new(Code::Denied, message, LandingHint::GoOn));
        }
        Ok(())
    }

    pub(super) fn ensure_no_agent(&self, action: &str) -> Result<()> {
        if self.workspace.is_agent() {
            let message = format!("Only a person {action}, and this call comes from an agent.");
            return Err(Error::new(Code::Denied, message, LandingHint::GoOn));
        }
        Ok(())
    }

    /// `command` is how a shell would do it instead.
    pub(super) fn required_runner(&self, command: &str) -> Result<&dyn Runner> {
        self.runner().ok_or_else(|| {
            let hint = LandingHint::InShell {
                command: command.to_owned(),
            };
            Error::new(
                Code::Denied,
                "That has to run commands, which cannot be done from here.",
                hint,
            )
        })
    }

    /// A dry run runs no command.
    pub(super) fn runner(&self) -> Option<&dyn Runner> {
        if self.workspace.is_dry_run() {
            None
        } else {
            self.runner
        }
    }
}
