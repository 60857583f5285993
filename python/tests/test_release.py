"""A program written against release 1 of the package keeps working.

Run as a script, this prints the package's surface, which is how `fixtures/release-1/python.json` was made.
"""

import importlib
import inspect
import json
from enum import Enum
from pathlib import Path

import pytest
from pydantic import BaseModel

import runnrr
from runnrr import RunnrrClient

RECORD = Path(__file__).parents[2] / "fixtures/release-1/python.json"
MODULES = ["runnrr", "runnrr.core.models", "runnrr.exceptions", "runnrr.sdk.client"]


def public_classes(module):
    members = inspect.getmembers(importlib.import_module(module), inspect.isclass)
    return {name: it for name, it in members if not name.startswith("_") and it.__module__.startswith("runnrr")}


def parameters(method):
    """Each one's place, or `keyword` if it has none, and its default."""
    described = {}
    for place, parameter in enumerate(inspect.signature(method).parameters.values()):
        default = parameter.default
        if parameter.kind is parameter.VAR_POSITIONAL:
            described["*"] = {"place": place, "default": []}
        elif parameter.kind is parameter.VAR_KEYWORD:
            described["**"] = {"place": "keyword", "default": {}}
        else:
            described[parameter.name] = {
                "place": "keyword" if parameter.kind is parameter.KEYWORD_ONLY else place,
                "default": "required" if default is parameter.empty else default,
            }
    return described


def type_of(field):
    """From a field's JSON Schema, which is spelled alike in every version of Python."""
    if "anyOf" in field:
        return " | ".join(type_of(choice) for choice in field["anyOf"])
    if "allOf" in field:
        return type_of(field["allOf"][0])
    if "$ref" in field:
        return field["$ref"].split("/")[-1]
    if "items" in field:
        return f"list[{type_of(field['items'])}]"
    return field.get("format", field["type"])


def fields(model):
    schema = model.model_json_schema()["properties"]
    return {
        name: {"type": type_of(schema[name]), "default": "required" if field.is_required() else field.default}
        for name, field in model.model_fields.items()
    }


def describe(kind):
    # Those of the standard library's own enums differ between versions of Python.
    bases = [it for it in kind.__mro__[1:] if it.__module__.startswith(("runnrr", "builtins")) or it is BaseModel]
    described = {"bases": [it.__name__ for it in bases if not it.__name__.startswith("_")]}
    if issubclass(kind, Enum):
        described["members"] = {member.name: member.value for member in kind}
    elif issubclass(kind, BaseModel):
        described["fields"] = fields(kind)
    else:
        methods = inspect.getmembers(kind, inspect.isfunction)
        public = [(name, it) for name, it in methods if name == "__init__" or not name.startswith("_")]
        described["methods"] = {name: parameters(it) for name, it in public}
        described["properties"] = [name for name, it in inspect.getmembers(kind) if isinstance(it, property)]
    return described


def surface():
    modules = {module: public_classes(module) for module in MODULES}
    classes = {name: describe(kind) for found in modules.values() for name, kind in found.items()}
    # The client's module only imports the others.
    modules["runnrr.sdk.client"] = ["RunnrrClient"] if "RunnrrClient" in modules["runnrr.sdk.client"] else []
    names = {module: list(found) for module, found in modules.items()}
    return json.loads(json.dumps({"all": runnrr.__all__, "modules": names, "classes": classes}))


def shortfalls(place, recorded, ours):
    """Each place where we have less than the record, or ask for more."""
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            if key in ours:
                yield from shortfalls(f"{place}.{key}", value, ours[key])
            else:
                yield f"{place}.{key} is gone"
        for key in ours.keys() - recorded.keys():
            if isinstance(ours[key], dict) and ours[key].get("default") == "required":
                yield f"{place}.{key} is newly required"
    elif isinstance(recorded, list) and not place.endswith(".default"):
        yield from (f"{place} lacks {name}" for name in recorded if name not in ours)
    # What was required may get a default, and what was only a keyword may get a place.
    elif recorded != ours and recorded not in ("required", "keyword"):
        yield f"{place} was {recorded!r}, and is {ours!r}"


def test_every_name_signature_member_and_field_is_still_there():
    assert list(shortfalls("", json.loads(RECORD.read_text()), surface())) == []


def test_every_method_is_called_in_this_file():
    methods = json.loads(RECORD.read_text())["classes"]["RunnrrClient"]["methods"]
    source = Path(__file__).read_text()
    assert [name for name in methods if f"client.{name}(" not in source] == ["__init__"]


def test_a_ticket_goes_from_creation_to_done(git):
    client = RunnrrClient(root=".", agent="one")
    assert client.root == Path.cwd()
    assert client.agent == "one"
    assert client.init(hooks=False) is None

    epic = client.create_epic("Accounts", "People have accounts.", "platform", "high", ["auth"])
    assert isinstance(epic, runnrr.Epic)
    assert client.get_epic("1") == epic
    assert client.list_epics(tag="auth") == [epic]
    assert client.describe_epic(epic.id)["goal_text"] == "People have accounts."

    ticket = client.create_ticket("Login", "Let people in.", "bug", "high", epic.id, ["auth"], 3, criteria=["A", "B"])
    assert isinstance(ticket, runnrr.Ticket)
    assert ticket.type is runnrr.TicketType.BUG
    assert ticket.estimated_effort == 3
    assert client.create_ticket("Logout", blocked_by=[ticket.id]).blocked_by == ["TICKET-001"]
    assert client.get_ticket("1") == ticket
    assert client.get_next_ticket(tag="auth", epic=epic.id) == ticket
    assert client.describe_ticket("1")["title"] == "Login"
    assert client.update_ticket("1", {"owner": "ann"}).owner == "ann"
    assert [it.id for it in client.list_tickets("todo", "ann", epic.id, "auth")] == ["TICKET-001"]

    assert client.claim(tag="auth", epic=epic.id, lease="2h").claim.agent == "one"
    assert client.claim() is None
    assert client.release("1").status is runnrr.TicketStatus.TODO
    assert client.claim("1").status is runnrr.TicketStatus.IN_PROGRESS
    assert client.log("1", "Half way.").execution_log[-1]["message"] == "Half way."
    assert client.block("1", "It waits.").status is runnrr.TicketStatus.BLOCKED
    assert client.transition("1", "in-progress", reason="It is here.").status is runnrr.TicketStatus.IN_PROGRESS
    assert client.check("1", 1).acceptance_criteria[0]["done"] is True
    assert client.waive("1", 2, "No machine.").acceptance_criteria[1]["waived"] == "No machine."
    assert client.transition("1", runnrr.TicketStatus.DONE).status is runnrr.TicketStatus.DONE
    assert client.cancel("2", "Not wanted.").resolution == "cancelled"


def test_decisions_context_search_and_sync(client, git):
    client.create_ticket("Login", "Let people in.")
    client.create_epic("Accounts")
    adr = client.create_adr("Cookies", "State.", "Use cookies.", "A banner.", "Tokens.", ["1"], ["1"], ["auth"])
    assert isinstance(adr, runnrr.ADR)
    assert adr.linked_tickets == ["TICKET-001"]
    assert client.get_adr("1") == adr
    assert client.list_adrs("proposed", "auth") == [adr]
    assert client.describe_adr("1")["decision_text"] == "Use cookies."
    assert client.accept_adr("1").status is runnrr.ADRStatus.ACCEPTED
    assert client.link("TICKET-001", "EPIC-001") is None

    assert client.build_context("1", budget=2000)["ticket_id"] == "TICKET-001"
    assert client.execute()["ticket"]["epic"] == "EPIC-001"
    assert client.execute("1").keys() >= {"ticket", "context", "valid_actions"}
    assert client.valid_actions("1")[0].keys() >= {"action", "command", "available"}
    assert client.rebuild_index() is None
    assert [hit["id"] for hit in client.search("people", limit=5)] == ["TICKET-001"]
    assert "ADR-001" in [it["id"] for it in client.find_related("TICKET-001")]

    git("init", "-q", "--bare", "../origin")
    git("remote", "add", "origin", "../origin")
    assert client.sync("origin")["sent"] > 0
    assert client.sync().keys() >= {"received", "sent", "clashes"}


@pytest.mark.parametrize(
    ("call", "exception", "code"),
    [
        (lambda client: client.get_ticket("9"), runnrr.TicketNotFoundError, "NOT_FOUND"),
        (lambda client: client.get_epic("9"), runnrr.EpicNotFoundError, "NOT_FOUND"),
        (lambda client: client.get_adr("9"), runnrr.ADRNotFoundError, "NOT_FOUND"),
        (lambda client: client.transition("1", "backlog"), runnrr.InvalidTransitionError, "INVALID_TRANSITION"),
        (lambda client: client.transition("1", "done"), runnrr.IncompleteAcceptanceCriteria, "INCOMPLETE_CRITERIA"),
        (lambda client: RunnrrClient(agent="two").claim("1"), runnrr.ClaimError, "ALREADY_CLAIMED"),
        (lambda client: client.link("EPIC-001", "EPIC-001"), runnrr.InvalidLinkError, "INVALID_LINK"),
        (lambda client: client.create_ticket("A", priority="soon"), runnrr.ValidationError, "INVALID_OPTION"),
        (lambda client: client.sync(), runnrr.RunnrrError, "NO_REMOTE"),
    ],
)
def test_each_refusal_raises_what_it_did(client, call, exception, code):
    client.create_epic("Accounts")
    client.create_ticket("Login", criteria=["It works"])
    client.claim("1")
    with pytest.raises(exception) as raised:
        call(client)
    assert raised.value.code == code
    assert raised.value.hint == raised.value.details["hint"]


def test_open_criteria_are_named_and_an_unreadable_file_is_a_warning(client):
    client.create_ticket("Login", criteria=["It works"])
    with pytest.raises(runnrr.IncompleteAcceptanceCriteria) as raised:
        client.transition("1", "done")
    assert raised.value.unchecked == ["It works"]

    Path(".runnrr/tickets/todo/TICKET-001.md").write_text("---\ntitle: [\n---\n")
    with pytest.warns(runnrr.RunnrrWarning):
        client.list_tickets()


if __name__ == "__main__":
    print(json.dumps(surface(), indent=1))
