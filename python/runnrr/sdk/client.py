"""One method for each operation. Each runs a command, so the rules and the history are the command line's."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .. import _program
from .._operations import Operations
from ..core.models import ADR, ADRStatus, Epic, EpicType, Priority, Ticket, TicketStatus, TicketType
from ..exceptions import RunnrrError, TicketNotFoundError

Answer = dict[str, Any]


class RunnrrClient:
    """The workspace of the git repository at `root`. `agent` is the name in claims and logs."""

    def __init__(self, root: str | Path = ".", agent: str | None = None) -> None:
        folder = Path(root).absolute()
        self.root = folder.parent if folder.name == ".runnrr" else folder
        self.agent = agent

    @property
    def ops(self) -> Operations:
        """Every operation, with all its arguments: `client.ops.update("42", due="2027-03-01")`."""
        return Operations(self._call)

    def _call(self, operation: str, arguments: dict[str, Any]) -> Answer:
        return _program.call(self.root, self.agent, operation, arguments)

    def _run(self, command: str, /, *values: object, **options: object) -> Answer:
        return _program.run(self.root, command, values, {"agent": self.agent, **options})

    def init(self, *, hooks: bool = True) -> None:
        """Begins a workspace, or joins the remote's. Creating anything does so too, without the hooks."""
        self._run("init", no_hooks=not hooks)

    def create_ticket(
        self,
        title: str,
        goal: str = "",
        type: TicketType | str = TicketType.FEATURE,
        priority: Priority | str = Priority.MEDIUM,
        epic: str | None = None,
        tags: Sequence[str] | None = None,
        estimated_effort: int = 1,
        *,
        criteria: Sequence[str] | None = None,
        blocked_by: Sequence[str] | None = None,
    ) -> Ticket:
        fields = {"goal": goal, "type": type, "priority": priority, "epic": epic, "effort": estimated_effort}
        created = self._run("create", title, **fields, tag=tags, criterion=criteria, blocked_by=blocked_by)
        return self.get_ticket(created["ticket"]["id"])

    def describe_ticket(self, ticket_id: str) -> Answer:
        answer = self._run("describe", ticket_id)
        if "ticket" not in answer:
            raise TicketNotFoundError(f"Ticket '{ticket_id}' not found.", {"cause": "NOT_FOUND"})
        return dict(answer["ticket"])

    def get_ticket(self, ticket_id: str) -> Ticket:
        return Ticket.model_validate(self.describe_ticket(ticket_id))

    def list_tickets(
        self,
        status: TicketStatus | str | None = None,
        owner: str | None = None,
        epic: str | None = None,
        tag: str | None = None,
    ) -> list[Ticket]:
        listed = self._run("list", full=True, status=status, owner=owner, epic=epic, tag=tag)
        return [Ticket.model_validate(ticket) for ticket in listed["tickets"]]

    def _next(self, **options: object) -> Ticket | None:
        try:
            return self.get_ticket(self._run("next", **options)["ticket"]["id"])
        except RunnrrError as error:
            if error.code == "NOTHING_READY":
                return None
            raise

    def get_next_ticket(self, tag: str | None = None, epic: str | None = None) -> Ticket | None:
        """The most important ticket that is ready. `claim` also takes it."""
        return self._next(tag=tag, epic=epic)

    def claim(
        self,
        ticket_id: str | None = None,
        *,
        tag: str | None = None,
        epic: str | None = None,
        lease: str | None = None,
        sync: bool = False,
    ) -> Ticket | None:
        """Starts this ticket, or else the next, so that no other agent gets it. `None` means that none is ready."""
        if ticket_id is None:
            return self._next(claim=True, tag=tag, epic=epic, lease=lease, sync=sync)
        return self._then_get("start", ticket_id, lease=lease, sync=sync)

    def _then_get(self, command: str, /, *values: object, **options: object) -> Ticket:
        return self.get_ticket(self._run(command, *values, **options)["ticket_id"])

    def transition(self, ticket_id: str, new_status: TicketStatus | str, *, reason: str | None = None) -> Ticket:
        return self._then_get("move", ticket_id, new_status, reason=reason)

    def update_ticket(self, ticket_id: str, updates: Mapping[str, Any]) -> Ticket:
        """Replaces fields, in one commit. A `status` among them is a transition after that."""
        fields = {key: value for key, value in updates.items() if key != "status"}
        ticket = Ticket.model_validate(self._run("update", ticket_id, set=_program.as_json(fields))["ticket"])
        return self.transition(ticket.id, updates["status"]) if "status" in updates else ticket

    def log(self, ticket_id: str, message: str) -> Ticket:
        return self._then_get("log", ticket_id, message)

    def block(self, ticket_id: str, reason: str) -> Ticket:
        return self._then_get("block", ticket_id, reason)

    def cancel(self, ticket_id: str, reason: str) -> Ticket:
        return self._then_get("cancel", ticket_id, reason)

    def release(self, ticket_id: str) -> Ticket:
        return self._then_get("release", ticket_id)

    def check(self, ticket_id: str, *numbers: int | Iterable[int], tasks: bool = False) -> Ticket:
        """Ticks criteria, or tasks, by their numbers from 1."""
        flat = [number for given in numbers for number in (given if isinstance(given, Iterable) else [given])]
        return self._then_get("check", ticket_id, *flat, task=tasks)

    def waive(self, ticket_id: str, number: int, reason: str) -> Ticket:
        return self._then_get("waive", ticket_id, number, reason)

    def create_epic(
        self,
        title: str,
        goal: str = "",
        type: EpicType | str = EpicType.FEATURE,
        priority: Priority | str = Priority.MEDIUM,
        tags: Sequence[str] | None = None,
    ) -> Epic:
        created = self._run("epic create", title, goal=goal, type=type, priority=priority, tag=tags)
        return self.get_epic(created["epic"]["id"])

    def describe_epic(self, epic_id: str) -> Answer:
        return dict(self._run("epic describe", epic_id)["epic"])

    def get_epic(self, epic_id: str) -> Epic:
        return Epic.model_validate(self.describe_epic(epic_id))

    def list_epics(self, tag: str | None = None) -> list[Epic]:
        return [Epic.model_validate(epic) for epic in self._run("epic list", full=True, tag=tag)["epics"]]

    def create_adr(
        self,
        title: str,
        context: str,
        decision: str,
        consequences: str = "",
        alternatives: str = "",
        linked_tickets: Sequence[str] | None = None,
        linked_epics: Sequence[str] | None = None,
        tags: Sequence[str] | None = None,
    ) -> ADR:
        texts = {"context": context, "decision": decision, "consequences": consequences, "alternatives": alternatives}
        created = self._run("adr create", title, **texts, ticket=linked_tickets, epic=linked_epics, tag=tags)
        return self.get_adr(created["adr"]["id"])

    def describe_adr(self, adr_id: str) -> Answer:
        return dict(self._run("adr describe", adr_id)["adr"])

    def get_adr(self, adr_id: str) -> ADR:
        return ADR.model_validate(self.describe_adr(adr_id))

    def list_adrs(self, status: ADRStatus | str | None = None, tag: str | None = None) -> list[ADR]:
        return [ADR.model_validate(adr) for adr in self._run("adr list", full=True, status=status, tag=tag)["adrs"]]

    def accept_adr(self, adr_id: str) -> ADR:
        return self.get_adr(self._run("adr accept", adr_id)["adr_id"])

    def link(self, source_id: str, target_id: str) -> None:
        self._run("link", source_id, target_id)

    def build_context(self, ticket_id: str, budget: int = 4000) -> Answer:
        return self._run("context", ticket_id, budget=budget)

    def execute(self, ticket_id: str | None = None) -> Answer:
        """This ticket, else yours in progress, else the next, with its context and actions. It changes nothing."""
        return self._run("exec") if ticket_id is None else self._run("exec", ticket_id)

    def valid_actions(self, ticket_id: str) -> list[Answer]:
        return list(self._run("actions", ticket_id)["available"])

    def search(self, query: str, *, limit: int = 1_000_000) -> list[Answer]:
        return list(self._run("search", query, limit=limit)["results"])

    def find_related(self, entity_id: str) -> list[Answer]:
        return list(self._run("find-related", entity_id)["results"])

    def rebuild_index(self) -> None:
        self._run("index rebuild")

    def sync(self, remote: str | None = None) -> Answer:
        """Fetches, merges and pushes. The answer has `received`, `sent` and any `clashes`."""
        return self._run("sync") if remote is None else self._run("sync", remote)
