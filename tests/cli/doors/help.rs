//! What the manual shows must work, and what is generated must be current.

use insta::assert_snapshot;

use super::*;
use crate::sandbox::fixture;

#[test]
fn the_generated_files_are_current() {
    let repo = Repo::plain();
    let again = "Run scripts/generate.sh.";
    assert!(
        repo.run("man --markdown").ok() == source("docs/commands.md"),
        "{again}"
    );
    assert!(
        repo.run("schema").ok() == source("docs/schema.json"),
        "{again}"
    );
    repo.run("man --install ../man").ok();
    let differences = repo.sh(&format!(
        "diff -r ../man '{}/packaging/data/share/man'",
        env!("CARGO_MANIFEST_DIR")
    ));
    assert_eq!(differences.code, 0, "{again}\n{}", differences.stdout);
}

#[test]
fn help_shows_the_commands_in_groups() {
    let repo = Repo::plain();
    assert_snapshot!(repo.transcript(&["help"]), @r"
    $ git runnrr help
    Git for agent workspaces: tickets, epics and decisions as commits on a branch

    Usage: git runnrr [OPTIONS] [COMMAND]

    Start with these five:
      next          Show the most important ticket that is ready, or say why none is
      context       Print a ticket and what bears on it, as markdown for a prompt
      log           Add an entry to a ticket's log
      done          Finish a ticket whose criteria are met, or under a policy submit it; executable ones are run
      adr           Record decisions, which are frozen once accepted

    Plan the work:
      create        Create a ticket
      update        Change a ticket's fields, or add to its lists
      link          Link a ticket to an epic or ADR, or make the first ticket wait for the second
      unlink        Remove a link
      epic          Group tickets into epics
      cancel        Close a ticket that is not going to be done

    Work on a ticket:
      exec          Print your ticket in progress, or the next, with its context and what to do
      start         Claim a ticket and put it in progress
      check         Tick acceptance criteria; an executable one is run
      uncheck       Untick acceptance criteria, or take back a waiver
      waive         Excuse a criterion, with a reason that stays visible
      block         Mark a ticket in progress as blocked
      release       Give up a claim, so that the ticket is offered again
      move          Move a ticket to another status
      undo          Revert your last edit or transition, as a new commit

    Review and land:
      protect       Propose, show or set the policy under which done submits and land finishes
      review        List what waits for review, or show one ticket's flags and change, and decide
      land          Test submitted work on top of the target, and move the target to exactly what passed

    Find and read:
      list          List tickets
      describe      Show a ticket, epic or ADR [alias: show]
      actions       Show which commands a ticket allows now
      search        Search titles, text and logs
      find-related  List what is related to a ticket, epic or ADR, and why
      why           Show the tickets and decisions behind a file, folder or line
      history       Show who changed what, newest first

    See where the project stands:
      status        Show who has what, and what needs attention
      board         Show the tickets in columns, by status
      graph         Show which ticket waits for which, and the critical path
      report        Print a digest in markdown: who did what, what was waived, and what is stuck
      web           Serve the board, the inbox and the charts to your browser

    Edit the files by hand:
      edit          Open a ticket, epic, ADR or context file in git's editor, and record the result
      diff          Show the edits in .runnrr/ that are not recorded yet, or a ticket's code
      save          Record the edits in .runnrr/ now
      restore       Take back an edit in .runnrr/ that is not recorded, keeping a copy
      rm            Delete a context or workflow file

    Share with other clones, and with a forge:
      sync          Fetch, merge and push the workspace
      resolve       Show the values that gave way in a merge, or settle them
      verify        Replay the branch's history through the rules
      forge         Keep tickets in step with the issues of GitHub or Gitea

    Hand work to workers:
      run           Have a worker do the next open task of a checklist, verify it, and tick it
      tasks         List a checklist's open tasks, in the order in which they run
      plan          Have a worker add tasks to a file or ticket, or tickets to an epic
      reverify      Run executable criteria again, or verify a file's ticked tasks, and reopen what broke
      agent         Give the built-in worker a prompt of its own; it calls tools until it has an answer
      discuss       Open the interactive worker on a checklist, and on its last failure [alias: repair]
      runs          List runs, or show one with its steps
      stop          End a ticket's worker with all that it started, and block the ticket; a queue goes on
      worker        Look after workers
      xmd           Run executable documents: a goal, memory, tasks and workflows in one .xmd file

    Settle what waits for you:
      inbox         Show all that waits for a person: reviews, requests, proposed ADRs, clashes and runs
      answer        Answer a run's question, and let it go on
      approve       Do what an agent has asked for, or allow the step that a run waits with
      deny          Refuse an agent's request, or the step that a run waits with
      trust         Let a shell command run unasked in this repository, or list those that may
      reconcile     Say what became of the step during which a run was killed, and let it go on

    Set up and maintain:
      init          Begin a workspace, or join the remote's, and install the hooks
      setup         Connect a coding agent: its instruction file, its MCP entry and its start-up hook
      mcp           Serve the workspace to an agent over MCP, on stdin and stdout
      hooks         Manage the git hooks that enforce the rules
      import        Bring in another tool's project as one commit; running it twice is safe
      export        Write out the whole workspace
      doctor        Check the branch, folder, index, hooks, remote and locks
      index         Manage the search index, which is only a cache

    Get help:
      help          Print this message or the help of the given subcommand(s)
      man           Print the man page, or install all pages so that `git runnrr --help` works
      completions   Print a shell's script that completes commands, options and ids
      schema        Print the JSON Schema of what a command prints with --json

    Options:
      -h, --help     Print help
      -V, --version  Print version

    Global options:
          --json          Print one JSON object
          --agent <NAME>  Who is acting [default: runnrr.agent, or git's user and the worktree] [env: RUNNRR_AGENT]
          --sync          Sync after writing, and let the remote decide a claim [default: runnrr.autoSync]
          --no-sync       Do not sync, whatever runnrr.autoSync says
      -C <DIR>            Run as if started in this folder
          --color <WHEN>  When to colour [default: NO_COLOR, color.runnrr, color.ui, or auto] [possible values: auto, always, never]

    The five that matter:
      git runnrr next --claim       take the most important ticket that is ready
      git runnrr context ID         read what bears on it, within a token budget
      git runnrr log ID MESSAGE     leave a note
      git runnrr done ID            finish it, once `check` has ticked its criteria
      git runnrr adr create TITLE --context TEXT --decision TEXT
                                    record a decision

    An id may be short: 42, ticket-42. Long text may be `-`, to read it from stdin.
    Exit codes: 0 success; 1 refused, failed or not found; 2 wrong usage; 3 it waits for a person.
    ");

    let help = repo.run("help").ok();
    for other_way in ["", "-h", "--help"] {
        assert_eq!(repo.run(other_way).ok(), help, "{other_way}");
    }
}

#[test]
fn the_main_man_page_and_the_reference_have_the_groups_of_the_help() {
    let repo = Repo::plain();
    let help = repo.run("help").ok();
    let before_options = help.split_once("\nOptions:").unwrap().0;
    let titles: Vec<_> = before_options
        .lines()
        .filter_map(|line| line.strip_suffix(':'))
        .collect();
    assert!(titles.len() > 1);

    let page = repo.run("man").ok();
    let subsections: Vec<_> = page
        .lines()
        .filter_map(|line| line.strip_prefix(".SS \"")?.strip_suffix('"'))
        .collect();
    assert_eq!(subsections, titles);

    let reference = repo.run("man --markdown").ok();
    let headings: Vec<_> = reference
        .lines()
        .filter_map(|line| line.strip_prefix("## "))
        .collect();
    assert_eq!(headings, titles);
}

#[test]
fn the_examples_in_the_help_run_in_order() {
    let repo = Repo::plain().with_env("GIT_EDITOR", "echo Words >>");
    repo.sh(&format!("sh '{}'", fixture("example-project.sh")))
        .ok();
    // A copy in a bin folder, as an installed program is, so that `man --install` writes into the sandbox.
    repo.sh("mkdir ../bin && cp \"$(command -v git-runnrr)\" ../bin")
        .ok();
    for line in source("src/cli/examples.txt").lines() {
        // A comment says why an example parks, or needs what this story lacks. It must still be well formed.
        let expected = line.split_once("  # ").map_or(0, |(_, why)| {
            if why.starts_with("exits with 3") {
                3
            } else {
                1
            }
        });
        let outcome = repo.sh(&format!("../bin/git-runnrr {line}"));
        assert_eq!(outcome.code, expected, "{line}: {outcome:#?}");
    }
    assert_has(
        &repo.read("../share/man/man1/git-runnrr-adr-create.1"),
        &["EXAMPLES", "token bucket"],
    );
    assert_has(
        &repo.run("adr create --help").ok(),
        &["Examples:", "git runnrr adr create \"Use a token bucket\""],
    );
}

/// The lines of each block in this language, without their comments.
fn blocks(language: &str) -> Vec<Vec<String>> {
    let readme = source("README.md");
    let fence = format!("```{language}\n");
    let blocks = readme
        .split(&fence)
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap());
    let uncommented = |line: &str| line.split("  #").next().unwrap().trim_end().to_owned();
    blocks
        .map(|block| block.lines().map(uncommented).collect())
        .collect()
}

#[test]
fn the_readmes_transcripts_are_what_happens() {
    let beginnings = [
        format!("sh '{}'", fixture("demo-project.sh")),
        format!("git runnrr import plan '{}'", fixture("demo-plan.md")),
    ];
    let transcripts = blocks("console");
    assert_eq!(transcripts.len(), beginnings.len());

    for (beginning, transcript) in beginnings.iter().zip(transcripts) {
        let repo = Repo::new().agent("agent-1");
        repo.sh(beginning).ok();
        for step in transcript.join("\n").split("$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let outcome = repo.sh(&format!("{command} 2>&1"));
            assert_eq!(
                outcome.code,
                i32::from(shown.starts_with("error:")),
                "{command}: {outcome:#?}"
            );
            assert_has(&repo.filtered(&outcome.stdout), &[&repo.filtered(shown)]);
        }
    }
}

#[test]
fn every_other_command_in_the_readme_is_run_here_or_by_ci() {
    let repo = Repo::plain();
    repo.sh("git init -q --bare ../origin && git remote add origin ../origin")
        .ok();
    repo.sh("mkdir ../bin && cp \"$(command -v git-runnrr)\" ../bin")
        .ok();
    let scripts = source(".ci/run") + &source(".ci/installs");
    for line in blocks("sh").concat() {
        match line.strip_prefix("git runnrr ") {
            Some(arguments) => {
                repo.sh(&format!("../bin/git-runnrr {arguments}")).ok();
            }
            None if line.starts_with("git ") => {
                repo.sh(&line).ok();
            }
            None => assert!(
                scripts.lines().any(|run| run.trim() == line),
                "CI does not run `{line}`"
            ),
        }
    }
    let prose: String = source("README.md").split("```").step_by(2).collect();
    for mention in prose.split("`git runnrr ").skip(1) {
        repo.run(mention.split('`').next().unwrap()).ok();
    }
}
