//! A program written against the release's Rust API. It uses all of it, and is never adapted to a later one.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use runnrr::{
    Adr, AdrStatus, Code, Criterion, Error, LogEntry, NewTicket, Priority, Result, Status, Ticket,
    Workspace,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::sandbox::{Repo, assert_has};

/// Each signature and trait. The compiler is the test.
const _: () = {
    let _: fn(PathBuf, Option<&str>) -> Result<Workspace> = Workspace::open;
    let _: fn(&Workspace, &NewTicket) -> Result<Ticket> = Workspace::create;
    let _: fn(&Workspace, &str) -> Result<Ticket> = Workspace::ticket;
    let _: fn(&Workspace, Option<Status>) -> Result<Vec<Ticket>> = Workspace::tickets;
    let _: fn(&Workspace) -> Result<Ticket> = Workspace::claim_next;
    let _: fn(&Workspace, &str, usize) -> Result<String> = Workspace::context;
    let _: fn(&Workspace, &str, &str) -> Result<Ticket> = Workspace::log;
    let _: fn(&Workspace, &str, &[usize]) -> Result<Ticket> = Workspace::check;
    let _: fn(&Workspace, &str) -> Result<Ticket> = Workspace::done;
    let _: fn(&Workspace, &str, Status, Option<&str>) -> Result<Ticket> = Workspace::move_to;
    let _: fn(&Workspace, &str, &str, &str) -> Result<Adr> = Workspace::propose_adr;
    let _: fn(&Workspace, &str) -> Result<Adr> = Workspace::accept_adr;
    let _: fn(&Workspace) -> Result<(), Error> = Workspace::sync;
    let _: fn(&Workspace) -> Vec<Error> = Workspace::take_warnings;
    let _: fn(&str) -> NewTicket = NewTicket::new;
    let _: fn(NewTicket, &str) -> NewTicket = NewTicket::goal;
    let _: fn(NewTicket, Priority) -> NewTicket = NewTicket::priority;
    let _: fn(NewTicket, &str) -> NewTicket = NewTicket::criterion;
    let _: fn(NewTicket, &str) -> NewTicket = NewTicket::blocked_by;
    let _: fn(Status) -> &'static str = Status::as_str;
    let _: fn(Priority) -> &'static str = Priority::as_str;
    let _: fn(AdrStatus) -> &'static str = AdrStatus::as_str;

    const fn is_data<
        T: Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static,
    >() {
    }
    is_data::<Ticket>();
    is_data::<Criterion>();
    is_data::<Adr>();
    is_data::<NewTicket>();
    is_data::<LogEntry>();
    is_data::<Error>();
    is_data::<Code>();
    is_data::<Status>();
    is_data::<Priority>();
    is_data::<AdrStatus>();

    const fn is_comparable<T: PartialEq>() {}
    is_comparable::<Ticket>();
    is_comparable::<Criterion>();
    is_comparable::<Adr>();

    const fn is_entry<T: Eq + Hash + Serialize + JsonSchema>() {}
    is_entry::<LogEntry>();

    const fn is_error<
        T: std::error::Error + PartialEq + Serialize + DeserializeOwned + JsonSchema,
    >() {
    }
    is_error::<Error>();

    const fn is_code<T: Copy + Eq + Serialize + DeserializeOwned>() {}
    is_code::<Code>();

    const fn borrows_nothing<T: 'static>() {}
    borrows_nothing::<Workspace>();
};

/// The values are in their order, and each is spelled as its word wherever it is read or written.
#[track_caller]
fn assert_vocabulary<T>(values: &[T], words: &[&str])
where
    T: Copy + Debug + Display + Ord + Hash + FromStr<Err = Error> + Into<Value>,
    T: Serialize + DeserializeOwned + JsonSchema,
{
    assert!(values.is_sorted());
    for (value, word) in values.iter().zip(words) {
        assert_eq!(value.to_string(), *word);
        assert_eq!(word.parse::<T>().unwrap(), *value);
        assert_eq!(json!(value), *word);
        assert_eq!(Into::<Value>::into(*value), *word);
        assert_eq!(serde_json::from_value::<T>(json!(word)).unwrap(), *value);
    }
    assert_eq!(
        "nonsense".parse::<T>().unwrap_err().code,
        Code::InvalidOption
    );
}

// These three enums are not `non_exhaustive`, so a new variant would break a program's `match`, as it does those here.

#[test]
fn the_statuses_are_these_five() {
    let all = [
        Status::Backlog,
        Status::Todo,
        Status::InProgress,
        Status::Blocked,
        Status::Done,
    ];
    let words = all.map(|status| match status {
        Status::Backlog => "backlog",
        Status::Todo => "todo",
        Status::InProgress => "in-progress",
        Status::Blocked => "blocked",
        Status::Done => "done",
    });
    assert_eq!(all.map(Status::as_str), words);
    assert_vocabulary(&all, &words);
}

#[test]
fn the_priorities_are_these_four() {
    let all = [
        Priority::Critical,
        Priority::High,
        Priority::Medium,
        Priority::Low,
    ];
    let words = all.map(|priority| match priority {
        Priority::Critical => "critical",
        Priority::High => "high",
        Priority::Medium => "medium",
        Priority::Low => "low",
    });
    assert_eq!(all.map(Priority::as_str), words);
    assert_vocabulary(&all, &words);
}

#[test]
fn the_statuses_of_a_decision_are_these_four() {
    let all = [
        AdrStatus::Proposed,
        AdrStatus::Accepted,
        AdrStatus::Deprecated,
        AdrStatus::Superseded,
    ];
    let words = all.map(|status| match status {
        AdrStatus::Proposed => "proposed",
        AdrStatus::Accepted => "accepted",
        AdrStatus::Deprecated => "deprecated",
        AdrStatus::Superseded => "superseded",
    });
    assert_eq!(all.map(AdrStatus::as_str), words);
    assert_vocabulary(&all, &words);
}

#[test]
fn every_code_keeps_its_name() {
    for (code, name) in [
        (Code::NotFound, "NOT_FOUND"),
        (Code::AmbiguousId, "AMBIGUOUS_ID"),
        (Code::NothingReady, "NOTHING_READY"),
        (Code::InvalidOption, "INVALID_OPTION"),
        (Code::InvalidLink, "INVALID_LINK"),
        (Code::InvalidTransition, "INVALID_TRANSITION"),
        (Code::IncompleteCriteria, "INCOMPLETE_CRITERIA"),
        (Code::DroppedCriteria, "DROPPED_CRITERIA"),
        (Code::ReasonRequired, "REASON_REQUIRED"),
        (Code::Blocked, "BLOCKED"),
        (Code::DependencyCycle, "DEPENDENCY_CYCLE"),
        (Code::AdrFrozen, "ADR_FROZEN"),
        (Code::LogRewritten, "LOG_REWRITTEN"),
        (Code::Deleted, "DELETED"),
        (Code::DuplicateId, "DUPLICATE_ID"),
        (Code::AlreadyClaimed, "ALREADY_CLAIMED"),
        (Code::ClaimLapsed, "CLAIM_LAPSED"),
        (Code::Unproven, "UNPROVEN"),
        (Code::ApprovalRequired, "APPROVAL_REQUIRED"),
        (Code::InputRequired, "INPUT_REQUIRED"),
        (Code::Interrupted, "INTERRUPTED"),
        (Code::Denied, "DENIED"),
        (Code::Cancelled, "CANCELLED"),
        (Code::TaskFailed, "TASK_FAILED"),
        (Code::NoWorker, "NO_WORKER"),
        (Code::Unreadable, "UNREADABLE"),
        (Code::EditConflict, "EDIT_CONFLICT"),
        (Code::RuleBroken, "RULE_BROKEN"),
        (Code::NoRepository, "NO_REPOSITORY"),
        (Code::NoWorkspace, "NO_WORKSPACE"),
        (Code::NoIdentity, "NO_IDENTITY"),
        (Code::NewerFormat, "NEWER_FORMAT"),
        (Code::BranchCheckedOut, "BRANCH_CHECKED_OUT"),
        (Code::Busy, "BUSY"),
        (Code::NoRemote, "NO_REMOTE"),
        (Code::RemoteUnreachable, "REMOTE_UNREACHABLE"),
        (Code::PushRefused, "PUSH_REFUSED"),
        (Code::RemoteDiverged, "REMOTE_DIVERGED"),
        (Code::Unhealthy, "UNHEALTHY"),
        (Code::Usage, "USAGE"),
        (Code::Notice, "NOTICE"),
        (Code::Index, "INDEX"),
        (Code::Git, "GIT"),
        (Code::Io, "IO"),
    ] {
        assert_eq!(json!(code), name);
        assert_eq!(serde_json::from_value::<Code>(json!(name)).unwrap(), code);
    }
}

fn repository() -> Repo {
    let repo = Repo::plain();
    // This process does not have the sandbox's home.
    repo.git("config user.name Tester");
    repo.git("config user.email tester@example.invalid");
    repo.git("config commit.gpgSign no");
    repo
}

#[test]
fn a_program_takes_a_ticket_from_creation_to_done() -> Result<()> {
    let repo = repository();
    let workspace = Workspace::open(&repo.dir, Some("program"))?;

    let new = NewTicket::new("Login")
        .goal("Let people in.")
        .priority(Priority::High)
        .criterion("It works");
    let Ticket {
        id,
        title,
        status,
        is_cancelled,
        priority,
        goal,
        criteria,
        claimed_by,
        log,
        ..
    } = workspace.create(&new)?;
    assert_eq!(
        [id, title, goal],
        ["TICKET-001", "Login", "Let people in."].map(String::from)
    );
    assert_eq!(status, Status::Todo);
    assert_eq!(priority, Priority::High);
    assert!(!is_cancelled);
    assert_eq!(claimed_by, None::<String>);
    assert_eq!(log, Vec::<LogEntry>::new());
    let [Criterion { text, is_open, .. }] = <[Criterion; 1]>::try_from(criteria).unwrap();
    assert_eq!(text.as_str(), "It works");
    assert!(is_open);

    workspace.create(&NewTicket::new("Logout").blocked_by("1"))?;
    assert_eq!(
        workspace.claim_next()?.claimed_by.as_deref(),
        Some("program")
    );
    assert_eq!(workspace.claim_next().unwrap_err().code, Code::NothingReady);
    assert_has(
        &workspace.context("1", 2000)?,
        &["Let people in.", "It works"],
    );

    let entry = workspace.log("1", "Half way.")?.log.pop().unwrap();
    assert_eq!(json!(entry)["message"], "Half way.");
    let LogEntry {
        timestamp,
        message,
        agent,
        ..
    } = entry;
    assert!(timestamp.as_str().ends_with('Z'), "{timestamp}");
    assert_eq!(message.as_str(), "Half way.");
    assert_eq!(agent, Some(String::from("program")));

    assert_eq!(
        workspace.done("1").unwrap_err().code,
        Code::IncompleteCriteria
    );
    assert_eq!(
        workspace
            .move_to("2", Status::InProgress, None)
            .unwrap_err()
            .code,
        Code::Blocked
    );
    assert_eq!(
        workspace
            .move_to("2", Status::InProgress, Some("It cannot wait."))?
            .status,
        Status::InProgress
    );
    assert!(!workspace.check("1", &[1])?.criteria[0].is_open);
    assert_eq!(workspace.done("1")?.status, Status::Done);
    assert_eq!(
        workspace.tickets(Some(Status::Done))?,
        [workspace.ticket("1")?]
    );
    assert_eq!(workspace.tickets(None)?.len(), 2);

    repo.run("cancel 2 'Not wanted.' --agent program").ok();
    assert!(workspace.ticket("2")?.is_cancelled);
    Ok(())
}

#[test]
fn a_program_decides_and_syncs() -> Result<()> {
    let repo = repository();
    let workspace = Workspace::open(repo.dir.to_str().unwrap(), None)?;

    let Adr {
        id,
        title,
        status,
        decision,
        ..
    } = workspace.propose_adr("Cookies", "We need state.", "Use cookies.")?;
    assert_eq!(
        [id, title, decision],
        ["ADR-001", "Cookies", "Use cookies."].map(String::from)
    );
    assert_eq!(status, AdrStatus::Proposed);
    assert_eq!(workspace.accept_adr("1")?.status, AdrStatus::Accepted);

    assert_eq!(workspace.sync().unwrap_err().code, Code::NoRemote);
    repo.sh("git init -q --bare ../origin && git remote add origin ../origin")
        .ok();
    Workspace::open(&repo.dir, None)?.sync()?;
    assert_eq!(
        repo.git("-C ../origin rev-parse runnrr"),
        repo.git("rev-parse runnrr")
    );
    Ok(())
}

#[test]
fn a_program_is_told_of_a_file_that_cannot_be_read() -> Result<()> {
    let repo = repository();
    let workspace = Workspace::open(Path::new(&repo.dir), Some("program"))?;
    workspace.create(&NewTicket::new("Login"))?;
    repo.replace(
        ".runnrr/tickets/todo/TICKET-001.md",
        "priority: medium",
        "priority: soon",
    );

    workspace.tickets(None)?;
    let warning = workspace.take_warnings().pop().unwrap();
    assert_has(&warning.to_string(), &["TICKET-001.md", &warning.message]);
    assert_eq!(
        serde_json::from_value::<Error>(json!(warning)).unwrap(),
        warning
    );
    assert!(workspace.take_warnings().is_empty());

    let Error {
        code,
        message,
        hint,
        path,
        line,
        ..
    } = warning;
    assert_eq!(code, Code::Unreadable);
    assert!(![message, hint].contains(&String::new()));
    assert!(
        path.unwrap()
            .as_str()
            .ends_with("tickets/todo/TICKET-001.md")
    );
    assert!(line > Some(1_usize));
    Ok(())
}
