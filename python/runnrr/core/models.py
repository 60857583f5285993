"""What the program answers, as objects. Changing one changes nothing in the workspace."""

import datetime
from enum import Enum
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from .._operations import ExtraFields


class TicketStatus(str, Enum):
    BACKLOG = "backlog"
    TODO = "todo"
    IN_PROGRESS = "in-progress"
    BLOCKED = "blocked"
    DONE = "done"


class TicketType(str, Enum):
    FEATURE = "feature"
    BUG = "bug"
    CHORE = "chore"
    SPIKE = "spike"
    INFRA = "infra"


class Priority(str, Enum):
    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class EpicType(str, Enum):
    INITIATIVE = "initiative"
    FEATURE = "feature"
    SPIKE = "spike"
    MIGRATION = "migration"
    PLATFORM = "platform"


class EpicStatus(str, Enum):
    PLANNED = "planned"
    ACTIVE = "active"
    # runnrr 0.1.0 has this member, though no epic is ever in this state.
    BLOCKED = "blocked"
    DONE = "done"


class ADRStatus(str, Enum):
    PROPOSED = "proposed"
    ACCEPTED = "accepted"
    DEPRECATED = "deprecated"
    SUPERSEDED = "superseded"


class Claim(BaseModel):
    agent: str
    since: datetime.datetime
    until: datetime.datetime | None = None


class _Entity(BaseModel):
    id: str
    title: str
    tags: list[str] = []
    # A file that was written by hand may have no dates.
    updated_at: datetime.datetime | None = None
    path: Path | None = None


class _Work(_Entity):
    priority: Priority = Priority.MEDIUM
    created_at: datetime.datetime | None = None
    linked_adrs: list[str] = []
    goal_text: str | None = None
    notes_text: str | None = None


class Ticket(_Work, ExtraFields):
    status: TicketStatus
    type: TicketType = TicketType.FEATURE
    owner: str | None = None
    epic: str | None = None
    dependencies: list[str] = []
    blocked_by: list[str] = []
    estimated_effort: int = 1
    tasks: list[dict[str, Any]] = []
    acceptance_criteria: list[dict[str, Any]] = []
    execution_log: list[dict[str, Any]] = []
    claim: Claim | None = None
    resolution: str | None = None


class Epic(_Work):
    type: EpicType = EpicType.FEATURE
    success_metrics: list[str] = []


class ADR(_Entity):
    status: ADRStatus = ADRStatus.PROPOSED
    date: datetime.date | None = None
    linked_tickets: list[str] = []
    linked_epics: list[str] = []
    supersedes: str | None = None
    superseded_by: str | None = None
    context_text: str | None = None
    decision_text: str | None = None
    consequences_text: str | None = None
    alternatives_text: str | None = None
    paths: list[str] = []
