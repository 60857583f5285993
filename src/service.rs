//! The one entry for every door: who calls, and how their commands are run.

use std::collections::HashSet;

use serde_json::{Map, Value};

use crate::error::Result;
use crate::format::Id;
use crate::ops::{Caller, Door, Land, Landing, Operation, Runner, registry};
use crate::run::engine::Environment;
use crate::run::{Job, Proof, landing, people, watching};
use crate::workspace::{FailedRun, Workspace};

pub struct Service<'a> {
    workspace: &'a Workspace,
    door: Door,
    runs_commands: bool,
    /// Readies the environment of a proof. Most calls need none, so it is made late.
    prepare: Box<dyn Fn(Environment) -> Environment + 'a>,
}

impl<'a> Service<'a> {
    pub fn new(workspace: &'a Workspace, door: Door) -> Self {
        Self {
            workspace,
            door,
            runs_commands: true,
            prepare: Box::new(|env| env),
        }
    }

    /// Without commands, a call that needs a criterion proven is refused.
    pub fn running_commands(self, runs_commands: bool) -> Self {
        Self {
            runs_commands,
            ..self
        }
    }

    pub fn preparing(self, prepare: impl Fn(Environment) -> Environment + 'a) -> Self {
        Self {
            prepare: Box::new(prepare),
            ..self
        }
    }

    pub fn workspace(&self) -> &'a Workspace {
        self.workspace
    }

    pub fn caller(&self) -> Caller<'_> {
        let runner: Option<&dyn Runner> = if self.runs_commands { Some(self) } else { None };
        Caller::new(self.workspace, self.door, runner)
    }

    pub fn call<O: Operation>(&self, operation: O) -> Result<O::Output> {
        self.caller().call(operation)
    }

    pub fn call_by_name(&self, name: &str, input: Map<String, Value>) -> Result<Value> {
        (registry::find(name)?.call)(&self.caller(), input)
    }

    fn in_engine<T>(&self, work: impl FnOnce(&Environment) -> Result<T>) -> Result<T> {
        let env = (self.prepare)(Environment::of(self.workspace)?);
        let outcome = work(&env);
        for warning in env.take_warnings() {
            self.workspace.warn(warning);
        }
        outcome
    }

    fn run(&self, proof: Proof) -> Result<()> {
        self.in_engine(|env| Job::Proof(proof).start(env)).map(drop)
    }
}

impl Runner for Service<'_> {
    fn prove(&self, ticket: Id, commands: Vec<String>) -> Result<()> {
        self.run(Proof::of_commands(ticket, commands))
    }

    fn prove_and_finish(&self, ticket: Id, reason: Option<&str>) -> Result<()> {
        self.run(Proof::to_finish(ticket, reason))
    }

    fn land(&self, request: &Land) -> Result<Landing> {
        self.in_engine(|env| landing::land(env, request, &HashSet::new()))
    }

    fn try_each(&self, commands: &[String]) -> Result<Vec<Option<String>>> {
        self.in_engine(|env| landing::try_each(env, commands))
    }

    fn waiting_runs(&self) -> Result<usize> {
        let env = Environment::of(self.workspace)?;
        Ok(people::inbox(&env).len())
    }

    fn failed_runs(&self) -> Result<Vec<FailedRun>> {
        Ok(watching::failed_runs(&Environment::of(self.workspace)?))
    }

    fn trust(&self, command: &str) -> Result<()> {
        self.in_engine(|env| people::trust_command(env, command, None))
            .map(drop)
    }
}
