"""A sealed git repository. The wheel's folder is kept off PATH, as it is when its environment is not activated."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from runnrr import RunnrrClient


def fail_if_skipped(report):
    """With CI set, a test or a module that skips fails. An expected failure did run, so it is no skip."""
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        _file, _line, reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"With CI set, no test may skip. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))


@pytest.fixture
def git(tmp_path, monkeypatch):
    (tmp_path / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.invalid\n")
    for name in [name for name in os.environ if name.startswith(("GIT_", "RUNNRR_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", f"{Path(shutil.which('git')).parent}{os.pathsep}{os.defpath}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))

    def run(*arguments):
        return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout

    run("init", "-q", str(tmp_path / "project"))
    monkeypatch.chdir(tmp_path / "project")
    return run


@pytest.fixture
def client(git):
    return RunnrrClient(agent="one")


@pytest.fixture
def installed(git, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.prefix) / "bin"), prepend=os.pathsep)
    return git
