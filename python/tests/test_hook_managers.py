"""Our hooks fire, and so do theirs, under the real husky, lefthook, pre-commit and prek, set up as `init` says."""

import json
import os
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NODE = Path(shutil.which("node")).parent
THEIRS = "echo ran >>../theirs; test ! -e ../veto"
THEIR_HOOK = f"""repos:
  - repo: local
    hooks:
      - {{id: theirs, name: theirs, entry: "sh -c '{THEIRS}'", language: system, stages: [pre-commit]}}
"""
STAGES = ["pre-commit", "prepare-commit-msg", "commit-msg", "pre-push"]


def sh(script):
    return subprocess.run(script, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


def ok(script):
    ran = sh(script)
    assert ran.returncode == 0, ran.stdout
    return ran.stdout


def refused(script):
    ran = sh(script)
    assert ran.returncode != 0, ran.stdout
    return ran.stdout


def instructions():
    return json.loads(ok("git runnrr init --json"))["hooks"]["instructions"]


def husky():
    ok("husky")
    Path(".husky/pre-commit").write_text(f"{THEIRS}\n")
    for path, line in re.findall(r"  (\S+):\n    (.*)\n", instructions()):
        with open(path, "a") as script:
            script.write(f"{line}\n")


def lefthook():
    theirs = f"pre-commit:\n  commands:\n    theirs:\n      run: {THEIRS}\n"
    Path("lefthook.yml").write_text(theirs)
    ok("lefthook install")
    ours = textwrap.dedent(instructions().split("\n", 1)[1])
    Path("lefthook.yml").write_text(ours.replace("pre-commit:\n  commands:\n", theirs))
    ok("lefthook install")


def pre_commit():
    Path(".pre-commit-config.yaml").write_text(THEIR_HOOK)
    ok("pre-commit install")
    _, command, entries = instructions().split("\n", 2)
    Path(".pre-commit-config.yaml").write_text(THEIR_HOOK + entries)
    ok(command.split("`")[1])


def pre_commit_from_our_repository():
    ok(f"git init -q ../ours && cp '{ROOT}/.pre-commit-hooks.yaml' ../ours")
    revision = ok("cd ../ours && git add . && git commit -qm Hooks && git rev-parse HEAD").strip()
    hooks = [{"id": f"runnrr-{stage}"} for stage in STAGES]
    entry = json.dumps({"repo": os.path.abspath("../ours"), "rev": revision, "hooks": hooks})
    Path(".pre-commit-config.yaml").write_text(f"{THEIR_HOOK}  - {entry}\n")
    ok(f"pre-commit install -t {' -t '.join(STAGES)}")
    assert instructions() is None


def pre_commit_after_us():
    ok("git runnrr init")
    Path(".pre-commit-config.yaml").write_text(THEIR_HOOK)
    ok("pre-commit install")


def prek():
    Path(".pre-commit-config.yaml").write_text(THEIR_HOOK)
    ok("prek install")
    _, command, entries = instructions().split("\n", 2)
    Path(".pre-commit-config.yaml").write_text(THEIR_HOOK + entries)
    ok(command.split("`")[1].replace("pre-commit install", "prek install"))


def commit(message):
    return f"echo more >>code && git add -A && git commit -qm '{message}'"


MANAGERS = [husky, lefthook, pre_commit, pre_commit_from_our_repository, pre_commit_after_us, prek]


@pytest.mark.parametrize("manager", MANAGERS)
def test_both_sets_of_hooks_fire(installed, monkeypatch, manager):
    monkeypatch.setenv("PATH", f"{ROOT}/node_modules/.bin:{os.environ['PATH']}:{NODE}")
    ok("git init -q --bare ../origin && git remote add origin ../origin && git commit -q --allow-empty -m Start")
    manager()
    assert all(hook["installed"] for hook in json.loads(ok("git runnrr hooks status --json"))["hooks"])
    ok("git runnrr create Login --criterion Works && git runnrr start 1")

    ok(commit("Code"))
    assert Path("../theirs").read_text() == "ran\n"
    assert "Ticket: TICKET-001" in ok("git log -1")
    assert "git runnrr check TICKET-001 1" in refused(commit("Code\n\nCloses: TICKET-001"))
    ok("git push -q origin HEAD runnrr")

    ok("mv .runnrr/tickets/in-progress/TICKET-001.md .runnrr/tickets/done")
    assert "git runnrr restore TICKET-001" in refused(commit("Code"))
    ok("git runnrr restore 1 && touch ../veto")
    refused(commit("Code"))

    ok("git worktree add -q ../raw runnrr && cd ../raw && git rm -qr tickets && git -c core.hooksPath= commit -qm Cut")
    ok("git worktree remove ../raw && git commit -q --no-verify -m Code")
    assert "breaks the rules" in refused("git push -q origin runnrr")


def test_huskys_hooks_guard_the_queue_and_leave_sync_alone(installed, monkeypatch):
    monkeypatch.setenv("PATH", f"{ROOT}/node_modules/.bin:{os.environ['PATH']}:{NODE}")
    ok("git init -q --bare ../origin && git remote add origin ../origin && husky")
    Path(".husky/pre-commit").write_text("test ! -e bad\n")
    Path(".husky/pre-push").write_text("exit 1\n")
    ok("git add -A && git commit -qm Start && git runnrr create Bad --task 'quick: Spoil' --criterion 'cli: `true`'")

    assert "husky - pre-commit" in refused("git runnrr run --queue --trust --worker \"sh -c 'touch bad'\"")
    assert "bad" not in ok("git ls-tree --name-only ticket/TICKET-001")
    ok("git runnrr sync")
