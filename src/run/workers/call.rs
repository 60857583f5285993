//! Calling a worker, and failing over to the next when one is out of reach.

use std::path::Path;
use std::time::Duration;

use super::choice::{self, WorkerChoice};
use super::health::{self, Cooldown};
use super::launch::Launch;
use super::trouble;
use super::worker::Worker;
use crate::error::{Code, Error, Result, RunHint};
use crate::format::{Id, Span};
use crate::run::engine::trust::{self, Grant};
use crate::run::engine::{
    self, Cause, Dispatch, Effect, Environment, Outcome, Process, Run, Session, Trouble,
};
use crate::run::model::Conversation;
use crate::run::prompts::Phase;

/// How often one call tries a worker whose cooldown it waits out: for six hours, as a rule.
const MOST_TRIES: usize = 24;
const WAITING_POLL: Duration = Duration::from_millis(200);

/// One thing that a worker is asked.
pub struct Call<'a> {
    pub choice: WorkerChoice<'a>,
    pub prompt: &'a str,
    pub directory: &'a Path,
    pub top: Option<&'a Path>,
    pub variables: Vec<(String, String)>,
    pub timeout: Option<Span>,
    /// Whether the user's own document holds this worker's command line.
    pub is_own: &'a dyn Fn(&str) -> bool,
    /// The ticket whose criteria and checks an agent may run, and that bears the cost.
    pub ticket: Option<Id>,
    /// The session to continue, if the same agent is chosen.
    pub session: Option<Session>,
}

/// A worker that would not do.
struct Setback {
    worker: Worker,
    /// `None` if it could not be started.
    trouble: Option<Trouble>,
    why: String,
}

enum Availability {
    Free(Worker),
    /// Nobody is, and this is worth waiting for.
    After(Cooldown),
}

/// A ticket's criteria, and the checks of the policy and of accepted decisions.
fn commands_of(env: &Environment, id: Id) -> Result<Vec<String>> {
    env.workspace(|workspace| {
        workspace.session(|session| {
            let ticket = session.ticket(&id.to_string())?;
            let mut commands = Vec::from_iter(
                ticket
                    .executable_criteria()
                    .filter_map(|(_, it)| it.command.clone()),
            );
            commands.extend(
                session
                    .policy()?
                    .into_iter()
                    .flat_map(|policy| policy.checks),
            );
            commands.extend(
                session
                    .decision_checks(None)?
                    .into_iter()
                    .map(|check| check.command),
            );
            Ok(commands)
        })
    })
}

impl<'a> Call<'a> {
    /// A call that is about no task.
    pub fn plain(env: &'a Environment, choice: WorkerChoice<'a>, prompt: &'a str) -> Self {
        let directory = &env.directory;
        let top = env.top.as_deref();
        Self {
            choice,
            prompt,
            directory,
            top,
            variables: Vec::new(),
            timeout: None,
            is_own: &|_| false,
            ticket: None,
            session: None,
        }
    }

    fn allowed_commands(&self, env: &Environment) -> Result<Vec<String>> {
        let mut allowed = Vec::from_iter(env.settings("allow")?.into_iter().map(str::to_owned));
        if let Some(id) = self.ticket {
            for command in commands_of(env, id)? {
                if trust::allows(env, &Grant::new("shell", &command, Path::new(""), None))? {
                    allowed.push(command);
                }
            }
        }
        Ok(allowed)
    }

    fn start(&self, worker: &Worker, dispatch: &Dispatch) -> Result<Outcome> {
        let env = dispatch.env();
        let phase = self.choice.phase;
        let process = Process {
            directory: self.directory.to_owned(),
            variables: [
                vec![("RUNNRR_PHASE".to_owned(), phase.name())],
                self.variables.clone(),
            ]
            .concat(),
            timeout: self.timeout.or(env.setting("timeout")?),
            is_interactive: phase == Phase::Discuss,
            ends_strays: env.supervisor.is_some(),
            ..Process::default()
        };
        let commands = match worker.agent {
            Some(_) => self.allowed_commands(env)?,
            None => Vec::new(),
        };
        let launch = Launch {
            worker,
            prompt: self.prompt,
            process,
            may_edit: phase.may_edit(),
            commands,
            session: self.session.as_ref(),
        };
        launch.run(dispatch)
    }

    fn ensure_permitted(&self, run: &Run, worker: &Worker) -> Result<()> {
        let line = worker.line();
        if worker.is_from_document && !(self.is_own)(&line) {
            let grant = Grant::new("worker", &line, self.directory, self.top);
            run.permit(&grant, "a profile that a document chose", || Ok(true))?
                .allows(&line)?;
        }
        Ok(())
    }

    /// The first worker that is not cooling down, and has not been given up on.
    fn availability(&self, env: &Environment, setbacks: &[Setback]) -> Result<Availability> {
        let workers = self.choice.workers(env)?;
        if workers.is_empty() {
            return Err(choice::none_is_set());
        }
        let waits_out = |trouble| {
            env.supervisor
                .as_ref()
                .is_some_and(|it| it.waits_out(trouble))
        };

        let mut reasons = Vec::new();
        let mut passing = Vec::new();
        for worker in workers {
            let own = Vec::from_iter(setbacks.iter().filter(|setback| setback.worker == worker));
            if let Some(last) = own.last()
                && (own.len() >= MOST_TRIES || !last.trouble.is_some_and(waits_out))
            {
                reasons.push(last.why.clone());
                continue;
            }
            match health::cooling(env, &worker.line()) {
                None => return Ok(Availability::Free(worker)),
                Some(cooldown) if waits_out(cooldown.trouble) => passing.push(cooldown),
                Some(cooldown) => reasons.push(cooldown.to_string()),
            }
        }
        match passing.into_iter().min_by_key(|cooldown| cooldown.until) {
            Some(soonest) => Ok(Availability::After(soonest)),
            None => Err(Error::new(
                Code::NoWorker,
                "No worker is available.",
                RunHint::ExplainCooldowns,
            )
            .with("why", reasons)),
        }
    }

    fn choose(&self, env: &Environment, setbacks: &[Setback]) -> Result<Worker> {
        let mut has_said = false;
        loop {
            env.ensure_not_stopped()?;
            env.ensure_within_limits()?;
            match self.availability(env, setbacks)? {
                Availability::Free(worker) => return Ok(worker),
                Availability::After(cooldown) if !has_said => {
                    env.say(&format!(
                        "Waiting until {} for `{}`.",
                        cooldown.until.whole(),
                        cooldown.worker
                    ));
                    if let Some(supervisor) = &env.supervisor {
                        supervisor.enter_phase("waiting");
                    }
                    has_said = true;
                }
                Availability::After(_) => engine::pause(WAITING_POLL)?,
            }
        }
    }

    pub(super) fn ask(&self, run: &Run, worker: &Worker) -> Result<Outcome> {
        let phase = self.choice.phase;
        let is_interactive = phase == Phase::Discuss;
        if !worker.is_built_in() {
            let effect = Effect {
                phase: &phase.name(),
                what: &worker.line(),
                input: self.prompt,
                is_repeatable: is_interactive,
            };
            return run.step(effect, |dispatch| self.start(worker, dispatch));
        }

        if is_interactive {
            return Err(choice::none_is_set().with_hint("Set runnrr.interactiveWorker."));
        }
        let conversation = Conversation {
            directory: self.directory,
            top: self.top,
            timeout: self.timeout,
            ..Conversation::new(run.env, self.prompt)
        };
        conversation.run(run)
    }

    /// What was spent counts however the call ended, and is no reason to fail it.
    fn record_usage(&self, run: &Run) {
        if let Some((id, used)) = self.ticket.zip(run.take_usage())
            && let Err(unrecorded) = run
                .env
                .workspace(|workspace| workspace.add_usage(id, &used))
        {
            run.env.warn(unrecorded);
        }
    }

    fn has_fallback(&self, env: &Environment, worker: &Worker) -> Result<bool> {
        Ok(self.choice.workers(env)?.last() != Some(worker))
    }

    /// `None` if the outcome is the task's, and says nothing about the worker.
    fn setback(&self, run: &Run, worker: &Worker, outcome: &Outcome) -> Result<Option<Setback>> {
        if outcome.cause == Some(Cause::NotStarted) {
            return Ok(Some(Setback {
                worker: worker.clone(),
                trouble: None,
                why: outcome.stderr.clone(),
            }));
        }
        let Some(diagnosis) = trouble::diagnose(outcome, self.prompt) else {
            return Ok(None);
        };
        // One ticket that crashes its worker must not leave the queue without any.
        let blames_the_task = || {
            Ok(run.env.supervisor.is_some()
                && !run.is_replaying()
                && !self.has_fallback(run.env, worker)?)
        };
        if !diagnosis.is_sure && run.note("blame", blames_the_task)? {
            return Ok(None);
        }

        let cool = || {
            health::cool(
                run.env,
                &worker.line(),
                diagnosis.trouble,
                &outcome.last_words(),
            )
        };
        Ok(Some(Setback {
            worker: worker.clone(),
            trouble: Some(diagnosis.trouble),
            why: run.note("cooldown", cool)?.to_string(),
        }))
    }

    /// The outcome of the first worker that is not cooling down and does not turn out to be out of
    /// reach.
    pub fn make(&self, run: &Run) -> Result<Outcome> {
        let mut setbacks = Vec::new();
        loop {
            let worker = run.note("worker", || self.choose(run.env, &setbacks))?;
            self.ensure_permitted(run, &worker)?;
            let outcome = self.ask(run, &worker);
            self.record_usage(run);
            let outcome = outcome?;

            if let Some(setback) = self.setback(run, &worker, &outcome)? {
                run.say(&setback.why);
                setbacks.push(setback);
                continue;
            }
            for denied in outcome.agent.iter().flat_map(|report| &report.denied) {
                run.say(&format!("refused: {denied}"));
            }
            if let Some(supervisor) = run.env.supervisor.as_ref().filter(|_| run.is_live()) {
                supervisor.note_call(&worker.line(), &outcome);
            }
            return Ok(outcome);
        }
    }
}
