//! Working out whether a submission needs a person: at `done`, and again at landing.

use super::flags::Subject;
use super::reviewer::{self, Opinion};
use super::tester::Tester;
use crate::error::Result;
use crate::format::{Policy, ReturnCause, Returned, ReviewWhen, Submission, Ticket};
use crate::workspace::{Work, Workspace, journal};

pub struct Screened {
    /// With the flags that were found now.
    pub submission: Submission,
    /// Set if the reviewing worker objects.
    pub returned: Option<Returned>,
}

pub fn screen(
    workspace: &Workspace,
    tester: &mut Tester,
    policy: &Policy,
    ticket: &Ticket,
    work: &Work,
    mut submission: Submission,
) -> Result<Screened> {
    let (failures, turned_down, findings) = workspace.session(|session| {
        Ok((
            session.failures(ticket.id)?,
            session.trailers(ticket.id, journal::TURNED_DOWN)?,
            session.criteria_findings(ticket)?,
        ))
    })?;
    // Nobody signs a worker's verdict, so with `people` an agent could have written it.
    let heeds_workers = !policy.has_people();
    let mut subject = Subject {
        ticket,
        work,
        policy,
        failures: &failures,
        findings: &findings,
        verified: heeds_workers && submission.verified,
        worker_agreed: heeds_workers && submission.worker_agreed,
    };
    submission.flags = subject.flags(tester)?;
    submission.wants_review |= policy.land.review == ReviewWhen::Always;
    // No landing will bear it out.
    submission.wants_review |= policy.has_people() && work.is_on_target;
    submission.wants_review |= turned_down.contains(&submission.patch);
    if submission.worker_agreed || !reviewer::is_set(tester.run.env)? {
        return Ok(Screened {
            submission,
            returned: None,
        });
    }

    let mut returned = None;
    match reviewer::ask(tester, ticket, work, &submission.flags)? {
        Opinion::Agrees => {
            subject.worker_agreed = heeds_workers;
            submission.worker_agreed = true;
            submission.flags = subject.flags(tester)?;
        }
        Opinion::Objects(why) => {
            returned = Some(Returned {
                cause: ReturnCause::WorkerReview,
                by: "the reviewing worker".to_owned(),
                why,
                asked: None,
                branch: submission.branch.clone(),
                commit: submission.commit.clone(),
            });
        }
        Opinion::Unknown => submission.wants_review = true,
    }
    Ok(Screened {
        submission,
        returned,
    })
}
