import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import runnrr
from runnrr import Priority, RunnrrClient, TicketStatus, TicketType

ROOT = Path(__file__).parents[2]


def test_the_example_of_runnrr_0_1_0(git):
    client = RunnrrClient(root=".")
    epic = client.create_epic("Auth System")
    ticket = client.create_ticket("Build auth middleware", tags=["auth"])
    client.link(ticket.id, "EPIC-001")
    moved = client.transition(ticket.id, "in-progress")

    assert (moved.status, moved.epic, moved.tags) == (TicketStatus.IN_PROGRESS, epic.id, ["auth"])
    assert client.describe_epic(epic.id)["status"] == "active"
    assert git("log", "-1", "--format=%s", "runnrr") == "TICKET-001: todo -> in-progress: Build auth middleware\n"
    assert git("status", "--porcelain") == ""


@pytest.mark.parametrize("page", ["README.md", "docs/programming.md"])
def test_the_manuals_examples_run(git, page):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    exec("".join(examples), {})
    assert RunnrrClient().get_ticket("1").status == "done"


def test_members_and_strings_mean_the_same(client):
    client.create_ticket("A", type=TicketType.BUG, priority=Priority.HIGH, estimated_effort=3)
    client.create_ticket("B", type="Bug", priority="high", estimated_effort=2)
    listed = client.list_tickets(status=TicketStatus.TODO)
    assert [(ticket.type, ticket.priority) for ticket in listed] == [(TicketType.BUG, Priority.HIGH)] * 2
    assert listed == client.list_tickets(status="todo")
    assert listed[0].path == Path(".runnrr/tickets/todo/TICKET-001.md")
    assert listed[0].created_at.tzinfo is not None
    assert client.get_next_ticket().title == "B"
    assert client.get_next_ticket(tag="none") is None


def test_done_means_done(client):
    client.create_ticket("Limit", criteria=["One", "Two", "Three"])
    assert client.claim().claim.agent == "one"
    assert client.claim() is None
    with pytest.raises(runnrr.IncompleteAcceptanceCriteria) as refusal:
        client.transition("1", TicketStatus.DONE)
    assert pickle.loads(pickle.dumps(refusal.value)).unchecked == ["One", "Two", "Three"]
    assert "git runnrr check TICKET-001 1 2 3" in refusal.value.hint

    assert client.block("1", "No keys").execution_log[-1]["message"] == "Blocked: No keys"
    client.claim("1")
    client.check("1", 1)
    client.check("1", [2])
    client.waive("1", 3, "Not needed")
    assert client.transition("1", "done").status is TicketStatus.DONE


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        (lambda client: client.get_ticket("TICKET-009"), runnrr.TicketNotFoundError),
        (lambda client: client.get_ticket("EPIC-001"), runnrr.TicketNotFoundError),
        (lambda client: client.log("TICKET-009", "Note"), runnrr.TicketNotFoundError),
        (lambda client: client.get_epic("EPIC-009"), runnrr.EpicNotFoundError),
        (lambda client: client.accept_adr("ADR-009"), runnrr.ADRNotFoundError),
        (lambda client: client.transition("1", "backlog"), runnrr.InvalidTransitionError),
        (lambda client: RunnrrClient(agent="two").claim("1"), runnrr.ClaimError),
        (lambda client: client.link("EPIC-001", "EPIC-001"), runnrr.InvalidLinkError),
        (lambda client: client.update_ticket("1", {"colour": "red"}), runnrr.ValidationError),
        (lambda client: client.update_ticket("1", {"estimated_effort": 9}), runnrr.ValidationError),
        (lambda client: client.create_ticket("A", priority="urgent"), runnrr.ValidationError),
        (lambda client: client.log("1", "a\0b"), runnrr.ValidationError),
        (lambda client: client.check("1"), runnrr.ValidationError),
        (lambda client: RunnrrClient("..").list_tickets(), runnrr.RunnrrError),
    ],
)
def test_a_refusal_has_its_class_and_writes_nothing(client, git, call, kind):
    client.create_epic("Auth")
    client.claim(client.create_ticket("Limit").id)
    tip = git("rev-parse", "runnrr")
    with pytest.raises(runnrr.RunnrrError) as refusal:
        call(client)
    assert type(refusal.value) is kind
    assert git("rev-parse", "runnrr") == tip


def test_updates_replace_fields_and_keep_the_rules(client):
    client.create_ticket("First")
    ticket = client.create_ticket("Second", tags=["old", "kept"], criteria=["Stays", "Goes"])
    client.claim(ticket.id)
    criteria = [{"text": "Stays", "done": True}, {"text": "New", "done": False}]
    updates = {"title": "Renamed", "tags": ["kept", "New Tag"], "blocked_by": ["1"], "priority": Priority.LOW}
    with pytest.warns(runnrr.exceptions.RunnrrWarning, match="lost the criterion 'Goes'"):
        ticket = client.update_ticket(ticket.id, {**updates, "owner": "team", "acceptance_criteria": criteria})
    assert (ticket.title, ticket.tags, ticket.blocked_by) == ("Renamed", ["kept", "new-tag"], ["TICKET-001"])
    assert (ticket.priority, ticket.acceptance_criteria) == (Priority.LOW, criteria)
    assert client.describe_ticket("2")["dropped"] == ["Goes"]
    assert client.list_tickets(owner="team") == [ticket]

    ticket = client.update_ticket("2", {"owner": None, "blocked_by": [], "status": TicketStatus.IN_PROGRESS})
    assert (ticket.owner, ticket.blocked_by, ticket.path.parent.name) == (None, [], "in-progress")


@pytest.mark.parametrize(
    "text", ["-", "--json", "-x", "$(touch x) 'a' \"b\"", "日本語", "word " * 40_000 + "end"], ids=len
)
def test_text_stays_text(client, text):
    ticket = client.create_ticket(text[:50].strip(), goal=text)
    assert (ticket.title, ticket.goal_text) == (text[:50].strip(), text)
    assert client.log(ticket.id, text).execution_log[-1]["message"] == text


def test_decisions_context_and_search(client):
    client.init()
    epic = client.create_epic("Auth", goal="Safe sign-in", tags=["auth"])
    ticket = client.create_ticket("Limit logins", epic=epic.id)
    adr = client.create_adr("Bucket", "Bursts", "A token bucket", linked_tickets=[ticket.id], tags=["auth"])
    assert client.accept_adr(adr.id).status is runnrr.ADRStatus.ACCEPTED
    assert [adr.decision_text for adr in client.list_adrs(status="accepted", tag="auth")] == ["A token bucket"]
    assert client.list_epics(tag="auth") == [epic]
    assert [section["id"] for section in client.build_context(ticket.id)["sections"]] == [ticket.id, adr.id, epic.id]
    assert client.execute()["suggested_command"] == "runnrr start TICKET-001"
    assert client.valid_actions(ticket.id)[0]["available"]
    client.rebuild_index()
    assert [hit["id"] for hit in client.search("bucket")] == [adr.id]
    assert adr.id in [hit["id"] for hit in RunnrrClient(".runnrr").find_related(ticket.id)]


def test_an_unreadable_file_is_a_warning(client):
    ticket = client.create_ticket("Limit")
    ticket.path.write_text("---\ntitle: [\n---\n")
    with pytest.warns(runnrr.RunnrrWarning, match="TICKET-001.md"):
        client.list_tickets()


def test_agents_in_threads_claim_each_ticket_once(client):
    for number in range(12):
        client.create_ticket(f"Work {number}")
    with ThreadPoolExecutor(6) as pool:
        claimed = pool.map(lambda number: RunnrrClient(agent=f"agent-{number}").claim().id, range(12))
    assert len(set(claimed)) == 12


def test_sync_shares_a_claim_between_clones(client, git):
    git("init", "-q", "--bare", "../remote")
    git("remote", "add", "origin", "../remote")
    client.create_ticket("Limit")
    assert client.sync()["sent"] == 2
    git("clone", "-q", "../remote", "../clone")
    other = RunnrrClient("../clone", agent="two")
    assert other.claim(sync=True).id == "TICKET-001"
    assert client.claim(sync=True) is None


def test_any_iterable_is_a_list(client):
    ticket = client.create_ticket("A", tags=frozenset(["a"]), criteria={"P": 1, "Q": 1}.keys())
    assert (ticket.tags, [it["text"] for it in ticket.acceptance_criteria]) == (["a"], ["P", "Q"])
    assert client.update_ticket("1", {"tags": {"b"}}).tags == ["b"]


def test_a_ticket_can_be_given_up_or_cancelled(client):
    client.claim(client.create_ticket("A", criteria=["Open"]).id)
    assert client.release("1").status == "todo"
    assert client.cancel("1", "Not wanted").status == "done"
