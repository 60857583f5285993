//! What every operation is, and who calls it.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Code, Error, Result};
use crate::format::Id;
use crate::workspace::Workspace;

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

/// Runs the commands of criteria. That takes the engine, which is above the operations.
pub trait Prover {
    /// Runs these commands, and gives the ticket their evidence.
    fn prove(&self, ticket: Id, commands: Vec<String>) -> Result<()>;
    /// Runs what has not passed on this code, and then finishes the ticket.
    fn prove_and_finish(&self, ticket: Id, reason: Option<&str>) -> Result<()>;
}

#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub workspace: &'a Workspace,
    pub door: Door,
    prover: Option<&'a dyn Prover>,
}

impl<'a> Caller<'a> {
    /// Without a prover, no command is run, and a call that needs one is refused.
    pub fn new(workspace: &'a Workspace, door: Door, prover: Option<&'a dyn Prover>) -> Self {
        Self {
            workspace,
            door,
            prover,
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
        operation.run(self)
    }

    /// A dry run runs no command.
    pub(super) fn prover(&self) -> Option<&dyn Prover> {
        if self.workspace.is_dry_run() {
            None
        } else {
            self.prover
        }
    }
}
