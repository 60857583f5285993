//! Hints about submitting, reviewing and landing. No tool does these, so every reader is told of
//! the command.

use crate::error::LandingHint;

pub(super) fn sentence(hint: &LandingHint) -> String {
    use LandingHint::*;
    match hint {
        Submit { id } => format!("Submit it with `git runnrr done {id}`, in the worktree that has its work."),
        CommitFirst { id } => format!("Commit what is this ticket's, remove or ignore the rest, and run `git runnrr done {id}` again."),
        FixCheck { id } => format!("Make it pass, commit, and run `git runnrr done {id}` again."),
        InShell { command } => format!("In a shell, run `git runnrr {command}`."),
        MakeTarget { branch } => format!("Create the branch {branch}, or name another with `git runnrr protect --into BRANCH`."),
        NameTarget => "Name the target with --into BRANCH.".to_owned(),
        ChangeTarget => "Leave out --into, or change the policy with `git runnrr protect --into BRANCH`.".to_owned(),
        Protect => "`git runnrr protect` proposes a policy.".to_owned(),
        Review { id } => format!("`git runnrr review {id}` shows it, and --approve or --changes TEXT decides."),
        ListReviews => "`git runnrr review` lists what waits.".to_owned(),
        Land { id } => format!("`git runnrr land {id}` lands it."),
        LandAgain => "Then run `git runnrr land --all` again.".to_owned(),
        LandFirst { id } => format!("It can land after {id}, or with it."),
        TakeUpReturned { id } => format!("`git runnrr run --queue` gives it back to a worker. Or run `git runnrr start {id}` where its branch is checked out."),
        SeeWhyBlocked { id } => format!("`git runnrr describe {id}` says why, and `git runnrr move {id} todo` queues it again."),
        RestoreBranch { id, branch, commit } => format!("Submit what is to land with `git runnrr done {id}`, or put the branch back: `git branch --force {branch} {commit}`."),
        PushBranch { branch } => format!("In the clone that submitted it, run `git push origin {branch}`, or submit it again with --sync."),
        TrustCommands => "Read them, and then run `git runnrr trust COMMAND` for each, or `git runnrr land --all --trust`.".to_owned(),
        MendTarget => "No ticket is to blame. Mend the target yourself, or put a ticket that mends it first: `git runnrr update ID --priority critical`.".to_owned(),
        Reverify => "No ticket of this landing is to blame. `git runnrr reverify` reopens the one that is.".to_owned(),
        FollowEachLine => "Each line says what to do.".to_owned(),
        LandAll => "`git runnrr land --all` lands what can land.".to_owned(),
        SaveDecision { key } => format!("`git runnrr diff {key}` shows it. If it is yours, run `git runnrr save`."),
        SetSigningKey => "One of the policy's people names their SSH key with `git config runnrr.signingKey FILE`.".to_owned(),
        SignOrWithdraw => "Nothing was changed. If your key is among the people now, `git runnrr sync --sign` signs it anew. If not, withdraw it and sync: `git runnrr move ID todo` for a ticket, `git runnrr adr deprecate ID` for an ADR.".to_owned(),
        AcceptHeld { id } => format!("`git runnrr forge accept {id}` lets it into the ticket, and --discard drops it."),
        AddForge => "`git runnrr forge add URL` names it, by the repository's web address.".to_owned(),
        SyncForge => "`git runnrr forge sync` goes on from there.".to_owned(),
        ApproveThenSyncForge { id } => format!("`git runnrr review {id} --approve` and then `git runnrr forge sync` finish it."),
        SignInstead => "If you agree with the decisions that nobody signed, sign them: give `git runnrr verify` or `git runnrr sync` the option --sign.".to_owned(),
        AcceptOrDeprecate { id } => format!("`git runnrr adr describe {id}` shows it. `git runnrr adr accept {id}` or `git runnrr adr deprecate {id}` decides."),
        EndPolicy => "`git runnrr protect --off` ends the policy.".to_owned(),
        ApproveOrDeny { request } => format!("`git runnrr approve {request}` does it, and `git runnrr deny {request} REASON` does not."),
        SubmitFromBranch { id, branch } => format!("Run `git runnrr done {id}` where {branch} is checked out. If that work is not wanted, delete the branch."),
        LeaveOutOrApprove { id } => format!("Rebase the work without that commit and submit it again, or approve it as it is: `git runnrr review {id} --approve`."),
        RevertTheRevert { id } => format!("To bring it back, revert the revert on a new branch, and run `git runnrr done {id}` there."),
        FreeBranch { branch } => format!("Switch away from {branch} there, and run the queue again."),
        PullTarget => "Bring the target up to date from the clone that landed it. With `git runnrr protect --via push`, clones share one target.".to_owned(),
        PushTarget => "Push it, or have landing do that: `git runnrr protect --via push`.".to_owned(),
        TrustChecks => "Read them, and then run `git runnrr trust COMMAND` for each, or `git runnrr adr check --trust`.".to_owned(),
        GoOn => "Go on with other work: `git runnrr next --claim`.".to_owned(),
        WaitForLanding => "Work waits to land: `git runnrr review` shows what needs a person, and `git runnrr land --all` lands the rest.".to_owned(),
    }
}
