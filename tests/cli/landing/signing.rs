//! Signed decisions: through merges, rewritten histories, and keys that come and go.

use super::*;
use crate::sandbox::documented_steps;

/// Ann and Bob share a server that has the hook, and only Ann is among the people. Neither syncs
/// unasked. There are two tickets, and two proposed ADRs.
fn team() -> (Repo, Repo) {
    let ann = key_holder(&project(), "ann");
    ann.sh(
        "set -e; git init -q --bare ../server.git; git -C ../server.git runnrr hooks install
        git remote add origin ../server.git; git push -qu origin main
        git runnrr protect --via push --check 'sh check.sh' --protected check.sh --person ~/ann.key.pub
        for name in One Two; do
            git runnrr create $name --criterion Works
            git runnrr adr create $name --context Why --decision What
        done
        git runnrr sync",
    )
    .ok();
    let bob = key_holder(&joined(&ann, "bob"), "bob");
    (ann, bob)
}

/// They end alike, and a new clone finds the whole history sound.
#[track_caller]
fn assert_converge(clones: &[&Repo]) {
    for clone in clones.iter().chain(clones) {
        clone.run("sync").ok();
    }
    let fresh = clones[0].beside("");
    fresh.sh("rm -rf fresh && git clone -q server.git fresh && cd fresh && git runnrr init && git runnrr verify").ok();
    for clone in clones {
        assert_eq!(
            clone.git("rev-parse runnrr"),
            fresh.git("-C fresh rev-parse runnrr")
        );
    }
}

fn accepted(repo: &Repo) -> Vec<String> {
    column(&repo.json("adr list --status accepted")["adrs"], "title")
}

const CANCEL: &str = r#"forge 'mkdir -p tickets/done; git mv tickets/todo/TICKET-001.md tickets/done/
    sed -i "s/^status:.*/status: done\nresolution: cancelled/" tickets/done/*' --trailer Runnrr-Reason:No --trailer Runnrr-By:person"#;

#[test]
fn only_a_listed_key_decides_and_whoever_has_none_can_ask() {
    let (ann, bob) = team();
    assert_has(
        &bob.run("adr accept 1").refused(),
        &["is not among the policy's people"],
    );
    let keyless = person(&bob, "bob").run("adr accept 1");
    assert_eq!(keyless.code, 3);
    assert_has(&keyless.stderr, &["runnrr.signingKey"]);

    assert_converge(&[&bob, &ann]);
    ann.run("approve REQ-").ok();
    assert_converge(&[&ann, &bob]);
    assert_eq!(accepted(&bob), ["One"]);
}

#[test]
fn each_kind_of_key_signs_and_ssh_keygen_agrees() {
    for kind in ["ed25519", "ecdsa", "rsa"] {
        let repo = project();
        repo.sh(&format!("ssh-keygen -q -t {kind} -N '' -f ~/lead.key"))
            .ok();
        key_holder(&repo, "lead")
            .sh(r#"set -e; git runnrr protect --person ~/lead.key.pub; git runnrr create One; git runnrr cancel 1 No
                rm .git/runnrr/verified; git runnrr verify
                git show runnrr:$(git ls-tree -r --name-only runnrr .signatures) >~/signed; sed 1d ~/signed >~/sig
                echo "lead $(cat ~/lead.key.pub)" >~/allowed
                head -1 ~/signed | ssh-keygen -Y verify -f ~/allowed -I lead -n decision@git-runnrr -s ~/sig"#)
            .ok();
    }
}

#[test]
fn a_key_file_is_read_as_people_save_it_and_a_private_one_is_refused() {
    let lead = key_holder(&project(), "lead");
    lead.sh(r#"printf '\357\273\277# Ours\r\n\r\n%s\r\n' "$(cat ~/lead.key.pub)" >~/keys"#)
        .ok();
    assert_has(
        &lead.sh("git runnrr protect --person ~/lead.key").refused(),
        &["no public SSH key"],
    );
    assert_has(
        &lead.sh("git runnrr protect --person ~/keys").ok(),
        &["People", "SHA256:"],
    );
    assert_eq!(
        lead.json("protect")["policy"]["people"],
        json!([lead.read("../lead.key.pub").trim()])
    );
}

#[test]
fn other_writers_go_on_while_a_key_is_unlocked() {
    let lead = key_holder(&project(), "lead");
    lead.sh(r#"set -e; git runnrr protect --person ~/lead.key.pub; git runnrr create One
        printf '#!/bin/sh\ngit runnrr --agent other log 1 Meanwhile >&2 && exec ssh-keygen "$@"\n' >~/slow; chmod +x ~/slow
        git config gpg.ssh.program ~/slow; git runnrr cancel 1 No"#)
        .ok();
    let ticket = ticket(&lead, "1");
    assert_eq!(
        column(&ticket["execution_log"], "message"),
        ["Meanwhile", "Cancelled: No"]
    );
}

#[test]
fn a_forged_decision_stops_commands_sync_the_hooks_and_landing_until_it_is_repaired() {
    let (ann, bob) = team();
    bob.sh(&format!("{FORGE}{CANCEL}")).ok();
    let objection = "No person signed the decision to cancel TICKET-001";
    for command in ["log 2 More", "sync", "verify", "land --all", "protect"] {
        assert_has(&bob.run(command).refused(), &[objection]);
    }
    assert_has(&bob.run("inbox").stderr, &[objection]);
    assert_has(&bob.sh("git push origin runnrr").refused(), &[objection]);
    assert_has(
        &bob.sh("git push --no-verify origin runnrr").refused(),
        &["remote:", objection],
    );

    assert_has(
        &bob.agent("builder").run("verify --sign").refused(),
        &["Only a person"],
    );
    bob.agent("builder").run("sync --repair").ok();
    assert_converge(&[&ann, &bob]);
    assert_eq!(ticket(&ann, "1")["status"], "todo");
}

#[test]
fn a_person_can_sign_what_was_done_with_plain_git() {
    let (ann, bob) = team();
    ann.sh(&format!(
        "{FORGE}{CANCEL}; forge 'echo \"tests: [tests]\" >>runnrr.yml'"
    ))
    .ok();
    ann.run("verify --sign").ok();
    assert_converge(&[&ann, &bob]);
    assert_eq!(ticket(&bob, "1")["resolution"], "cancelled");
    assert_eq!(bob.json("protect")["policy"]["tests"], json!(["tests"]));
}

#[test]
fn each_unsigned_decision_is_taken_back() {
    let status = |word| format!("sed -i 's/^status:.*/status: {word}/'");
    let forgeries = [
        format!("{} adrs/ADR-002.md", status("accepted")),
        format!("{} adrs/ADR-001.md", status("deprecated")),
        format!("{} adrs/ADR-001.md", status("proposed")),
        r"printf -- '---\ntitle: Three\nstatus: accepted\n---\n' >adrs/ADR-003.md".to_owned(),
        "sed -i 's/^blocked_by/once/' tickets/todo/TICKET-002.md".to_owned(),
        "mkdir prompts; echo OK >prompts/verify.md".to_owned(),
        "git rm -q runnrr.yml".to_owned(),
        "git rm -rq .signatures".to_owned(),
    ];
    let (ann, _) = team();
    ann.sh("git runnrr adr accept 1 && git runnrr link 2 --blocked-by 1")
        .ok();
    let state = || {
        let files = ann.git("ls-tree runnrr runnrr.yml prompts .signatures");
        (
            accepted(&ann),
            ticket(&ann, "2")["blocked_by"].take(),
            files,
        )
    };
    let before = state();
    for forgery in forgeries {
        ann.sh(&format!("{FORGE}forge \"{forgery}\"")).ok();
        ann.run("verify").refused();
        // Citing the commit does not repair it.
        ann.sh(&format!(
            "{FORGE}forge true --trailer Runnrr-Repairs:$(git rev-parse runnrr)"
        ))
        .ok();
        ann.run("verify").refused();
        ann.run("verify --repair").ok();
        assert_eq!(ann.run("verify").stderr, "", "{forgery}");
        assert_eq!(state(), before, "{forgery}");
    }
}

#[test]
fn what_a_key_signed_stays_valid_once_it_is_revoked() {
    let (ann, bob) = team();
    let stale = joined(&ann, "stale").agent("builder");
    stale.run("log 2 Offline").ok();

    ann.sh("git runnrr protect --person ~/ann.key.pub --person ~/bob.key.pub && git runnrr sync")
        .ok();
    bob.sh("git runnrr sync && git runnrr adr accept 1 && git runnrr protect --review always && git runnrr sync").ok();
    ann.sh("git runnrr sync && git runnrr protect --person ~/ann.key.pub && git runnrr sync")
        .ok();

    // Bob has not heard of it, or does not want to.
    bob.run("adr accept 2").ok();
    assert_has(
        &bob.run("sync").refused(),
        &["No person signed the decision to accept ADR-002"],
    );
    assert_converge(&[&stale, &ann]);
    assert_eq!(accepted(&stale), ["One"]);
}

#[test]
fn a_revocation_that_meets_a_published_decision_needs_the_revokers_signature() {
    let (ann, bob) = team();
    ann.sh("git runnrr protect --person ~/ann.key.pub --person ~/bob.key.pub && git runnrr sync")
        .ok();
    bob.sh("git runnrr sync && git runnrr adr accept 1 && git runnrr sync")
        .ok();
    ann.sh("git runnrr protect --person ~/ann.key.pub").ok();
    assert_has(&ann.run("sync").refused(), &["accept ADR-001", "--sign"]);
    ann.run("sync --sign").ok();
    assert_converge(&[&ann, &bob]);
}

#[test]
fn two_peoples_decisions_merge_and_their_policies_clash() {
    let (ann, bob) = team();
    ann.sh("git runnrr protect --person ~/ann.key.pub --person ~/bob.key.pub && git runnrr sync")
        .ok();
    bob.sh("git runnrr sync && git runnrr cancel 1 No && git runnrr adr accept 1 && git runnrr protect --tests t").ok();
    ann.sh(
        "git runnrr cancel 2 No && git runnrr adr accept 1 && git runnrr protect --review always",
    )
    .ok();
    assert_converge(&[&ann, &bob]);
    assert_eq!(bob.json("protect")["policy"]["tests"], json!([]));

    assert_eq!(
        bob.agent("builder").run("resolve runnrr.yml --take").code,
        3
    );
    bob.run("resolve runnrr.yml --take").ok();
    assert_converge(&[&bob, &ann]);
    assert_eq!(ann.json("protect")["policy"]["tests"], json!(["t"]));
}

#[test]
fn a_stale_clone_follows_the_end_of_people() {
    let (ann, bob) = team();
    bob.run("log 2 Offline").ok();
    ann.run("protect --person ''").ok();
    person(&ann, "anyone")
        .sh("git runnrr adr accept 1 && git runnrr protect --off && git runnrr sync")
        .ok();
    assert_converge(&[&bob, &ann]);
}

/// Follows the docs' steps for removing a secret, with this expression.
fn scrub(first: &Repo, other: &Repo, expression: &str) {
    let rewrite = documented_steps("# In one clone");
    let adopt = documented_steps("# In every clone");
    first.git("-C ../server.git config runnrr.allowRewrite true");
    let rewrite = rewrite.replace("s/hunter2[[:graph:]]*/REMOVED/g", expression);
    first.sh(&format!("set -e\n{rewrite}")).ok();
    for clone in [first, other] {
        clone.sh(&format!("set -e\n{adopt}")).ok();
    }
    assert_converge(&[first, other]);
}

#[test]
fn signatures_survive_the_removal_of_a_secret_and_adoption() {
    let (ann, bob) = team();
    ann.sh(
        "git runnrr log 1 'The password is hunter2' && git runnrr protect --person ~/ann.key.pub --person ~/bob.key.pub \
        && git runnrr cancel 1 No && git runnrr adr accept 1 && git runnrr sync",
    )
    .ok();
    // None of this is published.
    bob.sh("git runnrr sync && git runnrr adr accept 2 && git runnrr check 2 1 && git runnrr protect --tests t").ok();

    scrub(&ann, &bob, "s/hunter2/REMOVED/g");
    assert!(!ann.git("log -p runnrr").contains("hunter2"));
    assert_eq!(accepted(&ann), ["One", "Two"]);
    assert_eq!(column(&ann.json("done 2")["flags"], "kind"), ["vacuous"]);
}

#[test]
fn a_signature_survives_the_new_id_that_adoption_gives() {
    let (ann, _) = team();
    ann.sh("cp -a . ../copy").ok();
    let copy = ann.beside("copy");
    for (clone, title) in [(&ann, "Three"), (&copy, "Four")] {
        clone.sh(&format!("git runnrr adr create {title} --context Why --decision What && git runnrr adr accept 3")).ok();
    }
    ann.run("sync").ok();
    copy.run("sync --adopt").ok();
    assert_converge(&[&copy, &ann]);
    assert_eq!(accepted(&ann).len(), 2);
}

#[test]
fn a_team_recovers_from_losing_its_last_key() {
    let (ann, bob) = team();
    ann.sh("git runnrr adr accept 1 && git runnrr sync && rm ~/ann.key")
        .ok();
    bob.run("sync").ok();
    assert_has(
        &bob.sh("git runnrr protect --person ~/bob.key.pub --person ~/ann.key.pub")
            .refused(),
        &["not among"],
    );

    let expression = "s/^people:/former_people:/";
    assert!(include_str!("../../../docs/people.md").contains(expression));
    scrub(&bob, &ann, expression);
    bob.sh("git runnrr protect --person ~/bob.key.pub && git runnrr adr accept 2")
        .ok();
    assert_converge(&[&bob, &ann]);
    assert_eq!(accepted(&ann), ["One", "Two"]);
}

#[test]
fn only_a_signed_change_of_criteria_is_a_persons() {
    for (has_key, expected) in [
        (true, &[][..]),
        (false, &["criteria-changed", "self-attested"]),
    ] {
        let (ann, _) = team();
        let editor = if has_key {
            ann.clone()
        } else {
            person(&ann, "ann")
        };
        let id = create(&ann, "file", "--criterion Hard --criterion Pleasant");
        editor.run(&format!("waive {id} 2 Later")).ok();
        let told = editor.run(&format!("check {id} 3")).stderr;
        assert_eq!(told.contains("not signed"), !has_key);
        ann.sh("git switch -qc work && touch file && git add -A && git commit -qm File")
            .ok();
        assert_eq!(
            column(&ann.json(&format!("done {id}"))["flags"], "kind"),
            expected
        );
    }
}

#[test]
fn the_server_takes_a_real_landing_and_no_other() {
    let (ann, bob) = team();
    let agent = ann.agent("builder");
    submit(&agent, "one", "");
    submit(&agent, "two", "");
    assert_eq!(fates(&agent.json("land 3")), "3 / /");
    assert_converge(&[&ann, &bob]);

    let landed = format!(
        "landed: {{into: main, commit: {}, branch: b, from: {}}}",
        ann.git("rev-parse origin/main"),
        ann.git("rev-parse ticket/TICKET-004")
    );
    let close = format!(
        "git mv tickets/*/TICKET-004.md tickets/done/; sed -i 's/^status:.*/status: done/; s/^submission:.*/{landed}/' tickets/done/TICKET-004.md"
    );
    let pushed = ann.sh(&format!(
        "{FORGE}forge \"{close}\" --trailer Runnrr-Op:land; git push --no-verify origin runnrr"
    ));
    assert_has(
        &pushed.refused(),
        &["remote:", "finish TICKET-004 without a landing"],
    );
}

#[test]
fn work_that_was_merged_by_hand_is_finished_on_a_persons_word() {
    let lead = key_holder(&project(), "lead");
    lead.sh("git runnrr protect --person ~/lead.key.pub").ok();
    submit(&lead, "one", "");
    lead.git("merge -q ticket/TICKET-001");
    lead.run("land --all");
    assert_eq!(standing(&lead, "1"), json!(["in-progress", "review"]));
    lead.sh("git runnrr review 1 --approve && rm .git/runnrr/verified && git runnrr verify")
        .ok();
    assert_eq!(ticket(&lead, "1")["status"], "done");
}

#[test]
fn honest_work_through_the_queue_needs_no_key() {
    let lead = key_holder(&project(), "lead");
    lead.sh("git runnrr protect --check 'sh check.sh' --tests 'tests/**' --person ~/lead.key.pub")
        .ok();
    set_worker(
        &lead,
        "worker",
        "execute:*) mkdir -p tests; touch $RUNNRR_TASK tests/$RUNNRR_TASK ;;",
    );
    for number in 1..=20 {
        create(&lead, &format!("f{number}"), "");
    }
    let ran = person(&lead, "night").json("run --queue --land --jobs 4");
    assert_eq!(column(&ran["landed"], "id").len(), 20, "{ran:#}");
    lead.sh("rm .git/runnrr/verified && git runnrr verify").ok();
}

#[test]
fn a_signed_supersession_survives_the_renaming_of_its_successor() {
    let (ann, _) = team();
    ann.sh("set -e; git runnrr adr accept 1; git runnrr sync; cp -a . ../copy
        git runnrr adr create Other --context Why --decision What; git runnrr sync; cd ../copy
        git runnrr adr create Heir --context Why --decision Else --supersedes 1; git runnrr adr accept 3
        git runnrr sync --adopt").ok();
    assert_converge(&[&ann]);
    assert_eq!(accepted(&ann), ["Heir"]);
}

#[test]
fn a_new_server_takes_the_target_and_the_workspace_in_one_push() {
    let (ann, _) = team();
    submit(&ann, "one", "");
    ann.sh("set -e; git runnrr land --all; git init -q --bare ../new.git; git -C ../new.git runnrr hooks install").ok();
    assert_has(
        &ann.sh("git push -q ../new.git runnrr").refused(),
        &["push the target first"],
    );
    ann.git("push -q ../new.git origin/main:refs/heads/main runnrr");
}

#[test]
fn a_list_of_keys_cannot_lock_everyone_out_and_names_whom_it_revokes() {
    let (ann, _) = team();
    assert_has(
        &ann.sh("git runnrr protect --person ~/bob.key.pub")
            .refused(),
        &["every key at once"],
    );
    ann.sh("git runnrr protect --person ~/bob.key.pub --person ~/ann.key.pub")
        .ok();
    assert_has(
        &ann.sh("git runnrr protect --person ~/bob.key.pub").stderr,
        &["This revokes SHA256:"],
    );
}

#[test]
fn whoever_has_no_key_settles_no_request() {
    let (_, bob) = team();
    let keyless = person(&bob, "bob");
    assert_eq!(keyless.run("cancel 1 No").code, 3);
    for command in ["approve REQ-", "deny REQ-"] {
        assert_has(
            &keyless.run(command).refused(),
            &["Only a person with a key"],
        );
    }
}

#[test]
fn two_acceptances_of_different_texts_clash() {
    let (ann, bob) = team();
    ann.sh("git runnrr protect --off && git runnrr sync && git runnrr adr accept 1")
        .ok();
    bob.sh("git runnrr sync && git runnrr adr update 1 --decision Else && git runnrr adr accept 1 && git runnrr sync").ok();
    assert_eq!(ann.json("sync")["clashes"][0]["id"], "ADR-001");
}

#[test]
fn an_agent_settles_no_clash_in_the_policy() {
    let (ann, _) = team();
    ann.sh("git runnrr protect --person '' && git runnrr sync")
        .ok();
    let carl = joined(&ann, "carl");
    ann.sh("git runnrr protect --check one && git runnrr sync")
        .ok();
    carl.sh("git runnrr protect --check two && git runnrr sync")
        .ok();
    assert_has(
        &carl.agent("bot").run("resolve runnrr.yml --keep").refused(),
        &["Only a person settles"],
    );
    person(&carl, "carl").run("resolve runnrr.yml --keep").ok();
}
