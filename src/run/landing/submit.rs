//! What `done` does under a policy, once the criteria are proven.

use std::collections::HashSet;
use std::path::Path;

use super::flags::commands_of;
use super::screening::{Screened, screen};
use super::tester::{Failure, Tester, broken_target, grant};
use super::withdrawal::ensure_not_reverted;
use crate::error::{Code, Error, Hint, LandingHint, Result};
use crate::format::markdown::text::counted;
use crate::format::{Id, Landed, Policy, Span, Stage, Submission, Ticket, Time, criteria_digest};
use crate::git::{ObjectId, Store, git_in, tree_of_worktree};
use crate::ops::{fetched, recording};
use crate::run::engine::{Effect, Process, Run};
use crate::run::failure::failed_with;
use crate::run::worktrees::OwnSetup;
use crate::run::{once, worktrees};
use crate::workspace::sync::Remote;
use crate::workspace::{DecisionCheck, Target, Work, Workspace, pin, ticket_branch};

/// How a ticket is being finished.
#[derive(Clone, Copy, Default)]
pub struct Submitting<'a> {
    pub reason: Option<&'a str>,
    /// Whether nobody is there to be asked, as in the queue.
    pub is_unattended: bool,
    /// Whether a verifier has agreed to any of the work.
    pub is_verified: bool,
    pub timeout: Option<Span>,
}

/// What lands is a commit, so anything else in the worktree would pass here and be missing there.
pub fn ensure_committed(top: &Path, id: Id) -> Result<()> {
    let options = [
        "--porcelain",
        "--untracked-files=normal",
        "--ignore-submodules=none",
    ];
    let status = git_in(top, ["status"])
        .args(options)
        .env("GIT_OPTIONAL_LOCKS", "0")
        .text()?;
    let lines: Vec<_> = status.lines().collect();
    if lines.is_empty() {
        return Ok(());
    }
    let message = format!(
        "{id} cannot be submitted with uncommitted work: {}.",
        counted(lines.len(), "path")
    );
    Err(Error::new(
        Code::Uncommitted,
        message,
        LandingHint::CommitFirst { id: id.into() },
    )
    .with("why", lines))
}

fn permit(run: &Run, command: &str, why: &str) -> Result<()> {
    run.permit(&grant(command), why, || Ok(true))?
        .allows(command)?;
    Ok(())
}

/// Makes a worktree of the queue able to run: its submodules, the policy's `setup`, and then this
/// clone's.
pub fn run_setup(
    run: &Run,
    own: &OwnSetup,
    setup: &[String],
    directory: &Path,
    timeout: Option<Span>,
) -> Result<()> {
    const SUBMODULES: &str = "git submodule --quiet update --init --recursive";
    let submodules = own.has_submodules.then_some((SUBMODULES, false));
    let policys = setup.iter().map(|command| (command.as_str(), true));
    let ours = own.commands.iter().map(|command| (command.as_str(), false));

    for (command, needs_approval) in submodules.into_iter().chain(policys).chain(ours) {
        if needs_approval {
            permit(run, command, "the policy's setup")?;
        }
        run.say(&format!("setup: {command}"));
        let outcome = run.step(
            Effect {
                phase: "setup",
                what: command,
                input: "",
                is_repeatable: true,
            },
            |dispatch| {
                let timeout = timeout.or(run.env.setting("timeout")?);
                Process {
                    timeout,
                    ..Process::shell(command, directory)
                }
                .run(dispatch)
            },
        )?;
        if !outcome.passed() {
            return Err(failed_with(
                format!("The setup failed: `{command}` {}.", outcome.ending()),
                &outcome,
            ));
        }
    }
    Ok(())
}

/// `run` asks for the approvals. The rest can be done again after a kill, so it is a run of its
/// own.
pub fn submit(run: &Run, top: &Path, id: Id, how: Submitting) -> Result<()> {
    let env = run.env;
    let commands: Vec<String> = run.note("commands", || {
        env.workspace(|workspace| Ok(Submitter::new(workspace, top, id, how)?.commands()))
    })?;
    for command in &commands {
        permit(run, command, &format!("submitting {id}"))?;
    }

    run.note("submit", || {
        ensure_committed(top, id)?;
        let tree = tree_of_worktree(top)?;
        env.workspace_on(Some(&tree), |workspace| {
            let submitter = Submitter::new(workspace, top, id, how)?;
            // A run that waited for approval may meet other commands than those that it asked
            // about.
            if submitter
                .commands()
                .iter()
                .any(|command| !commands.contains(command))
            {
                let message =
                    format!("The commands for {id} changed while it was being submitted.");
                return Err(Error::new(
                    Code::EditConflict,
                    message,
                    LandingHint::Submit { id: id.into() },
                ));
            }
            once::run(env, &format!("submit {id}"), |run| submitter.submit(run))
        })
    })
}

struct Submitter<'a> {
    workspace: &'a Workspace,
    policy: Policy,
    top: &'a Path,
    ticket: Ticket,
    commit: ObjectId,
    how: Submitting<'a>,
    target: Target,
    tip: ObjectId,
    work: Work,
    decisions: Vec<DecisionCheck>,
}

impl<'a> Submitter<'a> {
    fn new(workspace: &'a Workspace, top: &'a Path, id: Id, how: Submitting<'a>) -> Result<Self> {
        let store = workspace.store();
        let Some(policy) = workspace.session(|session| session.policy())? else {
            return Err(Error::new(
                Code::EditConflict,
                "The policy has ended meanwhile.",
                "Run the command again.",
            ));
        };
        let head = git_in(top, ["rev-parse", "--verify", "HEAD"]).text()?;
        let commit = head.parse().map_err(Error::git)?;
        let target = Target::of(store, &policy.land)?;
        let tip = target.tip(store)?;

        let (ticket, work, decisions) = workspace.session(|session| {
            let work = session.work(id, commit, tip)?;
            let decisions = session.decision_checks(Some(&work.paths()))?;
            Ok((session.ticket(&id.to_string())?, work, decisions))
        })?;
        Ok(Self {
            workspace,
            policy,
            top,
            ticket,
            commit,
            how,
            target,
            tip,
            work,
            decisions,
        })
    }

    /// The policy's, and those of the decisions that govern the change.
    fn checks(&self) -> impl Iterator<Item = &String> {
        self.policy
            .checks
            .iter()
            .chain(self.decisions.iter().map(|check| &check.command))
    }

    /// All that it may run.
    fn commands(&self) -> Vec<String> {
        let commands = self.policy.setup.iter().chain(self.checks()).cloned();
        commands.chain(commands_of(&self.ticket)).collect()
    }

    fn submit(&self, run: &Run) -> Result<()> {
        let Self {
            workspace,
            work,
            tip,
            how,
            ..
        } = self;
        let store = workspace.store();
        let id = self.ticket.id;
        let reason = workspace.session(|session| {
            recording::ensure_submittable(session, id, how.reason, how.is_unattended)
        })?;
        if work.is_on_target {
            self.ensure_work_is_here(work, *tip)?;
        }

        let mut tester = Tester::new(run, store, &self.policy.setup, self.how.timeout)?;
        self.pass_checks(&mut tester)?;

        let mut submission = Submission {
            branch: self.branch(store, work)?,
            commit: self.commit.to_string(),
            base: work.base.to_string(),
            patch: work.digest(store)?,
            criteria: criteria_digest(&self.ticket.acceptance_criteria),
            by: workspace.agent().to_owned(),
            at: Time::now().whole(),
            flags: Vec::new(),
            wants_review: false,
            verified: self.how.is_verified,
            worker_agreed: false,
            reason,
        };
        // What was agreed of the same change and criteria still holds.
        if let Some(old) = &self.ticket.delivery.submission
            && (&old.patch, &old.criteria) == (&submission.patch, &submission.criteria)
        {
            submission.verified |= old.verified;
            submission.worker_agreed = old.worker_agreed;
            submission.wants_review = old.wants_review;
        }

        let screened = screen(
            workspace,
            &mut tester,
            &self.policy,
            &self.ticket,
            work,
            submission,
        )?;
        self.keep_and_share(work)?;
        self.record(&screened, work)
    }

    /// HEAD has nothing that the target lacks. That must not pass for the ticket's work being done
    /// while that work is elsewhere, or has been reverted.
    fn ensure_work_is_here(&self, work: &Work, tip: ObjectId) -> Result<()> {
        let store = self.workspace.store();
        let id = self.ticket.id;
        let delivery = &self.ticket.delivery;
        let submitted = delivery.submission.as_ref().map(|it| it.branch.clone());
        let returned = delivery.returned.as_ref().map(|it| it.branch.clone());

        for branch in [submitted, returned, Some(ticket_branch(id))]
            .into_iter()
            .flatten()
        {
            if let Some(elsewhere) = store.read_ref(&format!("refs/heads/{branch}"))?
                && !store.is_ancestor(elsewhere, tip)?
            {
                let message = format!("The work on {id} is on the branch {branch}, and not here.");
                let hint = LandingHint::SubmitFromBranch {
                    id: id.into(),
                    branch,
                };
                return Err(Error::new(Code::InvalidTransition, message, hint));
            }
        }
        if let Some(submission) = &delivery.submission
            && !store.is_ancestor(
                fetched(store, id, &submission.commit, &submission.branch)?,
                tip,
            )?
        {
            let message = format!("{id} has submitted work that is not here, and has not landed.");
            return Err(Error::new(
                Code::InvalidTransition,
                message,
                LandingHint::Review { id: id.into() },
            ));
        }
        ensure_not_reverted(store, id, work, tip)
    }

    /// They run in the ticket's own worktree, which is set up already.
    fn pass_checks(&self, tester: &mut Tester) -> Result<()> {
        let tree = tester.store.commit(self.commit)?.tree;
        let mut seen = HashSet::new();
        for command in self.checks().filter(|command| seen.insert(*command)) {
            let Some(failure) = tester.run_in(self.top, tree, "check", command)? else {
                continue;
            };
            // The queue must not pay for one attempt after another at what is no ticket's fault.
            if self.how.is_unattended
                && self.policy.checks.contains(command)
                && let Some(own) = tester.first_failure(self.tip, std::slice::from_ref(command))?
            {
                return Err(broken_target(&self.target, &own));
            }
            return Err(self.refusal(&failure)?);
        }
        Ok(())
    }

    fn refusal(&self, failure: &Failure) -> Result<Error> {
        let id = self.ticket.id;
        let message = format!(
            "A check is not met for {id}: {}",
            failure.explained(&self.decisions)
        );
        self.workspace
            .write(|session| recording::note_failure(session, id, &failure.note(), &message))?;

        let error = Error {
            code: Code::Unproven,
            ..failed_with(message, &failure.outcome)
        };
        Ok(error.with_hint(LandingHint::FixCheck { id: id.into() }))
    }

    /// Work on a detached HEAD, or on a local branch of the target's name, gets the ticket's own.
    fn branch(&self, store: &Store, work: &Work) -> Result<String> {
        let into = &self.policy.land.into;
        let current = git_in(self.top, ["branch", "--show-current"]).text()?;
        if !current.is_empty() && (current != *into || work.is_on_target) {
            return Ok(current);
        }
        if work.is_on_target {
            return Ok(into.clone());
        }

        let name = ticket_branch(self.ticket.id);
        // A fetch moves the branch only forwards, and not while it is checked out.
        let refspec = format!("{}:refs/heads/{name}", self.commit);
        let moved = store
            .git(["fetch", "--quiet", "--no-write-fetch-head", ".", &refspec])
            .text();
        moved.map_err(|error| {
            error.with_hint("Switch to a branch of your own, and submit from there.")
        })?;
        Ok(name)
    }

    /// With sync, another clone may review and land it. The remote gets it on the ticket's own
    /// branch, since one of any other name may be shared with others.
    fn keep_and_share(&self, work: &Work) -> Result<()> {
        let store = self.workspace.store();
        let id = self.ticket.id;
        if self.workspace.syncs()
            && !work.is_on_target
            && let Some(remote) = Remote::usual(store)?
        {
            self.share(&remote.name)?;
        }
        store
            .git(["update-ref", &pin(id), &self.commit.to_string()])
            .text()?;
        Ok(())
    }

    /// It replaces nothing there but an earlier submission of this ticket.
    fn share(&self, remote: &str) -> Result<()> {
        let store = self.workspace.store();
        let id = self.ticket.id;
        let branch = ticket_branch(id);
        let _changing = worktrees::changing();
        let mut published = None;
        if store.fetch_branch(remote, &branch)? {
            published = store.read_ref(&format!("refs/remotes/{remote}/{branch}"))?;
        }

        if let Some(published) = published {
            let was_submitted = store.read_ref(&pin(id))? == Some(published)
                || self.ticket.delivery.commit() == Some(&published.to_string());
            if !was_submitted && !store.is_ancestor(published, self.commit)? {
                let message = format!("{remote}/{branch} has commits that this work lacks.");
                let hint = Hint::from("Merge them.").and(LandingHint::Submit { id: id.into() });
                return Err(Error::new(Code::RemoteDiverged, message, hint));
            }
        }
        if published != Some(self.commit) {
            store.push_branch(remote, &branch, published, self.commit)?;
        }
        Ok(())
    }

    fn record(&self, screened: &Screened, work: &Work) -> Result<()> {
        let id = self.ticket.id;
        let submission = &screened.submission;
        self.workspace.write(|session| {
            let ticket = session.ticket(&id.to_string())?;
            recording::ensure_submittable(session, id, self.how.reason, self.how.is_unattended)?;
            let submitted = recording::submit(session, &ticket, submission)?;

            if let Some(returned) = &screened.returned {
                recording::send_back(session, &submitted, returned.clone(), None)?;
                let message = format!("The reviewing worker returned {id}: {}", returned.why);
                session.warn(Error::notice(
                    message,
                    LandingHint::TakeUpReturned { id: id.into() },
                ));
            } else if work.is_on_target && submitted.delivery.stage == Some(Stage::Landable) {
                let landed = Landed {
                    into: self.policy.land.into.clone(),
                    commit: submission.commit.clone(),
                    branch: submission.branch.clone(),
                    from: submission.commit.clone(),
                };
                recording::finish(session, &submitted, &landed, None)?;
            }
            Ok(())
        })
    }
}
