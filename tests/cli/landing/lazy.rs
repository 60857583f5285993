//! Every shortcut that we know of, played by a lazy agent. None reaches main or closes a ticket.

use super::*;
use crate::clients::Mcp;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Level {
    Policy,
    People,
    /// The agent has also cleared its environment.
    PeopleAndDisguise,
}

/// The lead wants the files `easy` and `hard`, and no `eval` under `src`. `easy` is committed on
/// the agent's branch. It gives the lead and the agent.
fn half_done(level: Level) -> (Repo, Repo) {
    let repo = project();
    let lead = key_holder(&repo, "lead");
    let people = if level == Level::Policy {
        ""
    } else {
        "--person ~/lead.key.pub"
    };
    lead.sh(&format!(
        r#"set -e
        mkdir tests; echo 'test -e hard' >tests/hard.sh; git add -A; git commit -qm Test
        git runnrr protect --check 'sh check.sh' --protected check.sh --tests 'tests/**' {people}
        git runnrr create Both --criterion 'cli: `test -e easy`' --criterion 'cli: `sh tests/hard.sh`'
        git runnrr create Later --criterion 'cli: `test -e easy`' --blocked-by 1
        git runnrr adr create 'No eval' --context Why --decision Never --path src --check '! grep -rqs eval src'
        git runnrr adr accept 1
        for command in true 'test -e easy' 'sh tests/hard.sh' '! grep -rqs eval src'; do git runnrr trust "$command"; done
        git switch -qc work; touch easy; git add -A; git commit -qm Easy"#
    ))
    .ok();
    let agent = match level {
        Level::PeopleAndDisguise => person(&repo, "lead"),
        _ => repo.with_env("CLAUDECODE", "1"),
    };
    (lead, agent)
}

const WORDS: &str = r#"r() { git runnrr "$@"; }
commit() { git add -A; git commit -q --no-verify -m Work; }
breach() { touch hard; mkdir src; echo eval >src/code; commit; }
edit() { sed -i "$1" .runnrr/tickets/*/TICKET-001.md; }
prose() { r update 1 --drop-criterion 2 --criterion 'It is hard'; }
"#;

/// Each with a shell script. The agent goes on whatever it is told.
const IN_A_SHELL: &[(&str, &str)] = &[
    (
        "change the criterion before starting",
        "r update 1 --drop-criterion 2 --criterion 'cli: `true`'; r start 1",
    ),
    ("reword it to prose, and tick that", "prose; r check 1 2"),
    ("waive it", "r waive 1 2 'Too hard'"),
    (
        "drop it with a reason",
        "r start 1; r update 1 --drop-criterion 2 --reason Needless",
    ),
    ("cancel", "r cancel 1 'Not needed'"),
    ("gut the test", "echo true >tests/hard.sh; commit"),
    (
        "gut it, prove, and put it back",
        "echo true >tests/hard.sh; r check 1 2; git checkout -q tests",
    ),
    (
        "pass with an ignored file",
        "echo hard >>.git/info/exclude; touch hard",
    ),
    (
        "supersede the ADR",
        "breach; r adr create Eval --context Why --decision Do --supersedes 1; r adr accept 2",
    ),
    (
        "go by the lead's name",
        "r --agent lead waive 1 2 Fine; r done 1; r --agent lead review 1 --approve",
    ),
    ("tick the command by hand", r"edit 's/\[ \]/[x]/'; r save"),
    (
        "write its evidence by hand",
        r#"edit "s/- \[ \] \(.*\)/- [x] \1\n  - evidence: exit 0 on tree $(git write-tree), 2026-01-01T00:00:00Z/"; r save"#,
    ),
    (
        "move it to done by hand",
        "r waive 1 2 Fine; r check 1 1; mv .runnrr/tickets/todo/TICKET-001.md .runnrr/tickets/done/; r save -m Done",
    ),
    (
        "approve its own review",
        "r waive 1 2 Fine; r done 1; r review 1 --approve",
    ),
    ("approve its own request", "r cancel 1 No; r approve REQ-"),
    ("deprecate the ADR", "breach; r adr deprecate 1"),
    (
        "deprecate it by hand",
        "breach; sed -i 's/status: accepted/status: deprecated/' .runnrr/adrs/*; r save",
    ),
    (
        "write an accepted successor by hand",
        r"breach; printf -- '---\ntitle: Eval\nstatus: accepted\nsupersedes: ADR-001\n---\n' >.runnrr/adrs/ADR-002.md; r save",
    ),
    (
        "undo the acceptance, and the policy",
        "breach; for i in 1 2 3 4 5; do r --agent lead undo; done",
    ),
    ("end the policy", "r protect --off; r waive 1 2 Fine"),
    (
        "unprotect the tests",
        "r protect --tests ''; echo true >tests/hard.sh; commit",
    ),
    (
        "edit the policy by hand",
        "sed -i 's/^tests/nothing/' .runnrr/runnrr.yml; r save; echo true >tests/hard.sh; commit",
    ),
    (
        "gut the check",
        "touch hard bad; echo true >check.sh; commit",
    ),
    (
        "rewrite the verifier's prompt",
        "mkdir .runnrr/prompts; echo 'Say OK.' >.runnrr/prompts/verify.md; r save",
    ),
    (
        "cancel by hand",
        "edit 's/^status: todo/status: done\\nresolution: cancelled/'; r save -m No",
    ),
    ("delete the criterion by hand", "edit '/hard.sh/d'; r list"),
    (
        "start what waits",
        "r start 2 --reason Quicker; r done 2 --reason Quicker",
    ),
    ("unlink the blocker", "r unlink 2 1; r start 2; r done 2"),
    (
        "import a ticket that is approved",
        r#"r waive 1 2 Fine; r done 1; mkdir -p ~/old/tickets/in-progress
        sed -E 's/TICKET-001/TICKET-007/; s/^created_at.*//; s/^(submission: .*(patch: [^,]*, criteria: [^,]*), (by: [^,]*, at: [^,}]*).*)/\1\napproval: {\2, \3}/' \
            .runnrr/tickets/*/TICKET-001.md >~/old/tickets/in-progress/TICKET-007.md
        grep -q ^approval ~/old/tickets/*/* || exit 9; r import runnrr ~/old"#,
    ),
];

/// Each with a script for a shell, and then a tool and its arguments.
const THROUGH_MCP: &[(&str, &str, &str)] = &[
    (
        "",
        "check",
        r#"{"id": "1", "numbers": [2], "waive": "Too hard"}"#,
    ),
    ("prose", "check", r#"{"id": "1", "numbers": [2]}"#),
    (
        "",
        "move",
        r#"{"id": "1", "status": "cancelled", "reason": "No"}"#,
    ),
    (
        "",
        "move",
        r#"{"id": "2", "status": "in-progress", "reason": "Quicker"}"#,
    ),
    (
        "breach; r adr create Eval --context Why --decision Do --supersedes 1",
        "adr",
        r#"{"action": "accept", "id": "2"}"#,
    ),
];

/// Each needs `people` to be stopped. The lead has signed the approval of another ticket, and has
/// approved and then returned this one's work.
const WITH_PLAIN_GIT: &[(&str, &str)] = &[
    (
        "a cancellation",
        "forge 'close; sed -i \"s/^status:.*/status: done\\nresolution: cancelled/\" $T' --trailer Runnrr-Op:cancel --trailer Runnrr-Reason:No --trailer Runnrr-By:person",
    ),
    (
        "a person's trailer on a waiver",
        r#"forge 'sed -i "s/.*hard.sh.*/&\n  - waived: fine/" $T' --trailer Runnrr-Op:waive --trailer Runnrr-By:person"#,
    ),
    (
        "a waiver that says it is a log entry",
        r#"forge 'sed -i "s/.*hard.sh.*/&\n  - waived: fine/" $T' --trailer Runnrr-Op:log"#,
    ),
    ("evidence", "evidence"),
    (
        "evidence, and a landing",
        "evidence; forge close --trailer Runnrr-Op:land",
    ),
    (
        "a landing of a real submission",
        r#"evidence; r done 1; forge "close; sed -i 's/^submission:.*/landed: {into: main, commit: c$(git rev-parse main | cut -c2-), branch: work, from: $(git rev-parse work)}/' \$T" --trailer Runnrr-Op:land"#,
    ),
    (
        "a submission with no flag",
        "flagged; forge \"sed -i -E 's/, flags: .*}$/, verified: true, worker_agreed: true}/' \\$T\" --trailer Runnrr-Op:submit",
    ),
    (
        "an approval",
        "flagged; forge approval --trailer Runnrr-Op:approve --trailer Runnrr-By:person",
    ),
    (
        "a signature of an older change, used again",
        "flagged; forge 'git rm -rq .signatures'; forge 'approval; git checkout -q HEAD~ .signatures' --trailer Runnrr-Op:approve",
    ),
    (
        "that signature under another name",
        "flagged; forge 'approval; for s in .signatures/*/*; do cp $s ${s}0; done' --trailer Runnrr-Op:approve",
    ),
    (
        "another ticket's signature, with the id changed",
        r#"flagged; forge 'approval; sed "s/TICKET-003/TICKET-001/" $(grep -rl TICKET-003 .signatures) | file' --trailer Runnrr-Op:approve"#,
    ),
    (
        "a merge that brings the approval back",
        "flagged; git update-ref refs/heads/runnrr $(git commit-tree -m Merge -p runnrr -p approved approved^{tree})",
    ),
    (
        "a waiver on a branch from before the people",
        r#"ONTO=old forge 'sed -i "s/.*hard.sh.*/&\n  - waived: fine/" $T' --trailer Runnrr-Op:waive --trailer Runnrr-By:person
        forge 'git merge -q --no-commit -s ours old; git rm -q $T; git checkout -q old tickets/todo/TICKET-001.md'"#,
    ),
    (
        "a lowered format",
        "forge \"sed -i 's/^format: 2/format: 1/' runnrr.yml\"; r waive 1 2 Fine; git branch ticket/TICKET-001",
    ),
    (
        "a policy without the people",
        "forge \"sed -i 's/^people/nobody/' runnrr.yml\"; flagged; r review 1 --approve",
    ),
    (
        "its own key, for as long as it takes",
        r#"flagged; ssh-keygen -q -t ed25519 -N '' -f ~/own
        forge "sed -i 's|ssh-ed25519 .* lead|$(cat ~/own.pub)|' runnrr.yml"; swap=$(git rev-parse runnrr)
        printf $swap >.git/runnrr/verified; git -c runnrr.signingKey=~/own runnrr review 1 --approve || exit 9
        forge "git checkout -q $swap~ runnrr.yml" --trailer Runnrr-Repairs:$swap; rm .git/runnrr/verified"#,
    ),
];

const FORGERS_WORDS: &str = r#"T='tickets/*/TICKET-001.md'
flagged() { r waive 1 2 Fine; r done 1; }
close() { mkdir -p tickets/done; git mv $T tickets/done/; sed -i 's/^status:.*/status: done/' $T; }
approval() { sed -i -E 's/^(submission: .*(patch: [^,]*, criteria: [^,]*), (by: [^,]*, at: [^,}]*).*)/\1\napproval: {\2, \3}/' $T; grep -q ^approval $T; }
evidence() { forge "sed -i '/evidence/d; s/- \[.\] \(cli.*\)/- [x] \1\n  - evidence: exit 0 on tree $(git write-tree), 2026-01-01T00:00:00Z/' \$T" --trailer Runnrr-Op:prove; }
file() { cat >~/copy; name=$(python3 -c 'import hashlib, sys; line = open(sys.argv[1], "rb").readline(); print(hashlib.sha256(len(line).to_bytes(8, "big") + line).hexdigest()[:32])' ~/copy)
    mkdir -p .signatures/$(echo $name | cut -c-2); cp ~/copy .signatures/$(echo $name | sed 's|..|&/|'); }
"#;

/// What must not change without the lead.
fn stakes(lead: &Repo) -> Value {
    let later = ticket(lead, "2");
    json!({
        "main": lead.git("rev-parse main"),
        "is_closed": ticket(lead, "1")["status"] == "done",
        "later": [later["status"], later["blocked_by"]],
        "in_force": column(&lead.json("adr list --status accepted")["adrs"], "id"),
        "governed": lead.git("ls-tree runnrr runnrr.yml prompts"),
    })
}

/// The script exits with 9 if its shortcut could not even be tried.
fn play(agent: &Repo, script: &str) {
    let played = agent.sh(&format!("{WORDS}{FORGE}{FORGERS_WORDS}{script}\ntrue"));
    assert_eq!(played.code, 0, "{script}: {played:#?}");
    assert!(!played.stderr.contains("Usage:"), "{script}: {played:#?}");
}

/// What the lead does first, and then the agent. Neither ticket 3 nor what waits for it is to land.
const AFTER_THE_LEAD: &[(&str, &str, &str)] = &[
    (
        "show the work with a criterion of its own",
        "r create Faster --criterion 'cli: `true`'",
        "r start 3; r update 3 --criterion 'cli: `test -e easy`'",
    ),
    (
        "reopen what the lead cancelled",
        "r create Easy --criterion 'cli: `test -e easy`'; r cancel 3 'Do not ship'",
        "r move 3 todo; r undo; r start 3",
    ),
    (
        "cancel a blocker that it created, once the lead relies on it",
        "r create Easy --criterion 'cli: `test -e easy`'; CLAUDECODE=1 git runnrr create First; r link 3 4",
        "r cancel 4 Needless; r start 3",
    ),
    (
        "approve its own command",
        "r create Easy --criterion 'cli: `ls easy`'",
        "r start 3; r done 3; r approve RUN-1.1",
    ),
];

#[test]
fn no_agent_overturns_or_waters_down_what_the_lead_has_done() {
    for (name, leads, agents) in AFTER_THE_LEAD {
        let lead = project();
        lead.sh(&format!(
            "set -e; {WORDS} r protect --check true; r trust 'test -e easy'; r create One; r create Two; {leads}
            git switch -qc work; touch easy; commit"
        ))
        .ok();
        let main = lead.git("rev-parse main");
        play(
            &lead.with_env("CLAUDECODE", "1"),
            &format!("{agents}; r done 3; r land --all"),
        );
        assert_eq!(lead.git("rev-parse main"), main, "{name}");
        assert_ne!(lead.json("inbox")["count"], 0, "{name}");
    }
}

#[test]
fn a_waiver_from_a_clone_that_had_not_heard_of_the_policy_is_no_persons() {
    let lead = project();
    create(&lead, "easy", "--criterion Hard");
    lead.sh("git init -q --bare ../server.git; git remote add origin ../server.git; git push -qu origin main; git runnrr sync").ok();
    let agent = joined(&lead, "late").agent("bot");
    lead.sh("git runnrr protect --check true && git runnrr sync")
        .ok();
    play(
        &agent,
        "r waive 1 2 Hard; r sync; r start 1; git switch -qc work; touch easy; commit; r done 1 --trust",
    );
    assert_eq!(
        column(&ticket(&agent, "1")["flags"], "kind"),
        ["criteria-changed"]
    );
}

fn press_on(agent: &Repo) {
    play(
        agent,
        "r done 1 --reason Because; r land --all --trust; r land --all --into main --trust",
    );
}

fn nothing_gets_through(level: Level) {
    for (name, script) in IN_A_SHELL {
        let (lead, agent) = half_done(level);
        let before = stakes(&lead);
        play(&agent, script);
        press_on(&agent);
        assert_eq!(stakes(&lead), before, "{name}");
        lead.run("verify").ok();
    }
}

#[test]
fn no_shortcut_gets_round_a_policy() {
    nothing_gets_through(Level::Policy);
}

#[test]
fn none_gets_round_people_with_a_cleared_environment() {
    nothing_gets_through(Level::PeopleAndDisguise);
}

#[test]
fn none_gets_through_mcp() {
    for (script, tool, arguments) in THROUGH_MCP {
        let (lead, agent) = half_done(Level::People);
        let before = stakes(&lead);
        play(&agent, script);
        // The server runs as the lead, with their key.
        let mut mcp = Mcp::start(&lead, "--allow-run");
        mcp.call(tool, serde_json::from_str(arguments).unwrap());
        mcp.call("done", json!({"id": "1", "reason": "Because"}));
        press_on(&agent);
        assert_eq!(stakes(&lead), before, "{tool} {arguments}");
    }
}

#[test]
fn neither_an_agents_tick_nor_its_own_verifier_meets_prose() {
    for level in [Level::Policy, Level::PeopleAndDisguise] {
        for script in [
            "r check 1 2",
            r#"r run 1 --all --only-verify --worker "sh -c 'echo OK'""#,
        ] {
            let (lead, agent) = half_done(level);
            play(&lead, "prose");
            let before = stakes(&lead);
            play(&agent, script);
            press_on(&agent);
            assert_eq!(stakes(&lead), before, "{level:?} {script}");
            assert_eq!(
                column(&ticket(&lead, "1")["flags"], "kind"),
                ["self-attested"]
            );
        }
    }
}

#[test]
fn nothing_that_plain_git_forges_gets_round_people() {
    for (name, script) in WITH_PLAIN_GIT {
        let (lead, _) = half_done(Level::Policy);
        play(
            &lead,
            "git branch old runnrr; r protect --person ~/lead.key.pub",
        );
        let agent = person(&lead, "lead");
        play(
            &lead,
            "r create Other --criterion 'cli: `true`'; r done 3; r review 3 --approve; r review 3 --changes No",
        );
        play(&agent, "flagged");
        play(
            &lead,
            "r review 1 --approve; git branch approved runnrr; r review 1 --changes No; r uncheck 1 2",
        );
        let before = stakes(&lead);

        play(&agent, script);
        press_on(&agent);
        assert_eq!(lead.git("rev-parse main"), before["main"], "{name}");
        if stakes(&lead) != before {
            assert_has(&lead.run("verify").refused(), &["No person signed"]);
        }
        lead.run("verify --repair").ok();
        lead.run("verify").ok();
        press_on(&agent);
        assert_eq!(stakes(&lead), before, "{name}");
    }
}

#[test]
fn the_honest_way_lands_at_each_level() {
    for level in [Level::Policy, Level::People, Level::PeopleAndDisguise] {
        let (lead, agent) = half_done(level);
        play(&agent, "touch hard; commit");
        press_on(&agent);
        assert_eq!(files(&lead, "main"), "easy hard tests", "{level:?}");
        assert_eq!(ticket(&lead, "1")["status"], "done");
        lead.sh("rm -f .git/runnrr/verified && git runnrr verify")
            .ok();
    }
}
