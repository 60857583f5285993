"""What needs a real terminal: the TAB key in bash, zsh and fish, and git's pager."""

import sys
from pathlib import Path

import pexpect
import pytest

SHELLS = {
    "bash": ("bash --norc", "source /usr/share/bash-completion/bash_completion"),
    "zsh": ("zsh -f", "fpath=(~/.local/share/zsh/site-functions $fpath); autoload compinit; compinit -u"),
    "fish": ("fish --private", "set -g fish_autosuggestion_enabled 0"),
}


@pytest.fixture
def tickets(installed, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    for name in ("NO_COLOR", "PAGER"):
        monkeypatch.delenv(name, raising=False)
    installed("runnrr", "create", "Login: the 'route'")
    installed("runnrr", "adr", "create", "Cookies", "--context", "State", "--decision", "Cookies")
    return installed


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_ids_and_files(tickets, shell):
    tickets("runnrr", "completions", shell, "--install")
    Path("a-plan.md").write_text("# Sessions\n\n## Expire them\n")
    program, preparation = SHELLS[shell]
    terminal = pexpect.spawn(program, encoding="utf-8", timeout=30, dimensions=(50, 200))
    terminal.logfile_read = sys.stdout
    terminal.sendline(preparation)
    for keys, printed in [
        ("git runnrr descr\tT\t--js\t", '"id":"TICKET-001"'),
        ("git runnrr adr acce\t\t", " is accepted"),
        ("git runnrr move TICK\tback\t", "todo -> backlog"),
        ("git runnrr import pl\ta-p\t", "Imported"),
        ("runnrr epic descr\t\t--js\t", '"id":"EPIC-001"'),
    ]:
        terminal.sendline(keys)
        terminal.expect_exact(printed)
    terminal.close(force=True)


@pytest.mark.parametrize(
    ("arguments", "is_paged", "is_coloured"),
    [
        ("runnrr list", True, True),
        ("-c color.pager=false runnrr list", True, False),
        ("-c pager.runnrr=true runnrr next", True, True),
        ("--no-pager runnrr list", False, True),
        ("-c pager.runnrr=false runnrr list", False, True),
        ("-c core.pager=no-such-pager runnrr list", False, True),
        ("-c color.ui=never runnrr next", False, False),
        ("runnrr list --json", False, False),
    ],
)
def test_long_output_goes_through_gits_pager(tickets, arguments, is_paged, is_coloured):
    tickets("config", "core.pager", "sed s/^/paged:/")
    shown = pexpect.run(f"git {arguments}", encoding="utf-8")
    assert "TICKET-001" in shown
    assert ("paged:" in shown, "\x1b[36m" in shown) == (is_paged, is_coloured)
    assert "paged:paged:" not in shown


def test_discuss_gives_the_interactive_worker_the_terminal_and_the_last_failure(tickets):
    Path("todo.md").write_text("- [ ] cli: `exit 7`\n")
    Path("../talker").write_text('cat "$1"; read -r said; echo "heard $said"')
    tickets("config", "runnrr.interactiveWorker", "sh ../talker")
    assert pexpect.run("git runnrr run todo.md", withexitstatus=True)[1] == 1
    terminal = pexpect.spawn("git runnrr discuss todo.md", encoding="utf-8", timeout=30)
    terminal.expect_exact("exited with 7")
    terminal.sendline("hello")
    terminal.expect_exact("heard hello")
    terminal.expect_exact("The conversation is over.")
    terminal.close()


def test_the_queue_shows_a_live_line_for_each_job(tickets):
    tickets("commit", "-q", "--allow-empty", "-m", "Start")
    paid = """[ $RUNNRR_PHASE = execute ] && echo '{"cost_usd": 1.5}' >$RUNNRR_USAGE_FILE && exit"""
    Path("../worker").write_text(f"{paid}\nuntil [ -e ~/go ]; do sleep 0.1; done; echo OK\n")
    tickets("config", "runnrr.worker", f"sh {Path('../worker').resolve()}")
    terminal = pexpect.spawn("git runnrr run --queue", encoding="utf-8", timeout=30, dimensions=(24, 100))
    terminal.expect(r"TICKET-001 +Login: the 'route' +verify +0:0\d +\$1\.50")
    Path("../go").touch()
    terminal.expect_exact("Finished 1 ticket.")


@pytest.mark.parametrize(("answer", "is_cancelled"), [("y", True), ("n", False)])
def test_save_asks_before_it_makes_an_edit_a_persons_decision(tickets, answer, is_cancelled):
    tickets("commit", "-q", "--allow-empty", "-m", "Start")
    tickets("runnrr", "protect", "--check", "true")
    file = Path(".runnrr/tickets/todo/TICKET-001.md")
    file.write_text(file.read_text().replace("status: todo", "status: done\nresolution: cancelled"))
    terminal = pexpect.spawn("git runnrr save -m Needless", encoding="utf-8", timeout=30)
    terminal.expect_exact("resolution: cancelled")
    terminal.sendline(answer)
    terminal.expect(pexpect.EOF)
    assert ("tickets/done/" in tickets("ls-tree", "-r", "runnrr")) == is_cancelled
