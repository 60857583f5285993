"""A method for each operation. scripts/generate.sh writes this file from the program's own types."""

# fmt: off
# ruff: noqa: E501

import datetime
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

Answer = dict[str, Any]

class ExtraFields(BaseModel):
    """The optional fields of a ticket."""

    due: datetime.date | None = None
    defer_until: str | None = None
    discovered_from: str | None = None
    duplicate_of: str | None = None

class Operations:
    """Each answer is what `--json` prints. `None` leaves an argument out, and an empty text clears a field."""

    def __init__(self, call: Callable[[str, dict[str, Any]], Answer]) -> None:
        self._call = call

    def next(self, *, claim: bool | None = None, lease: str | None = None, explain: bool | None = None, epic: str | None = None, tag: str | None = None, owner: str | None = None, priority: str | None = None, due: datetime.date | str | None = None) -> Answer:
        """Find the most important ticket that is ready, or learn why none is."""
        return self._call("next", {"claim": claim, "lease": lease, "explain": explain, "epic": epic, "tag": tag, "owner": owner, "priority": priority, "due": due})

    def context(self, id: str, *, budget: int | None = None) -> Answer:
        """Read a ticket and what bears on it, as markdown for a prompt."""
        return self._call("context", {"id": id, "budget": budget})

    def log(self, id: str, message: str) -> Answer:
        """Add a note to a ticket's log. It stays for good."""
        return self._call("log", {"id": id, "message": message})

    def done(self, id: str, *, reason: str | None = None, seen: str | None = None) -> Answer:
        """Finish a ticket whose criteria are all ticked or waived. Executable ones are run."""
        return self._call("done", {"id": id, "reason": reason, "seen": seen})

    def adr_create(self, title: str, context: str, decision: str, *, consequences: str | None = None, alternatives: str | None = None, tickets: Sequence[str] | None = None, epics: Sequence[str] | None = None, tags: Sequence[str] | None = None, paths: Sequence[str] | None = None, checks: Sequence[str] | None = None, supersedes: str | None = None) -> Answer:
        """Propose a decision."""
        return self._call("adr create", {"title": title, "context": context, "decision": decision, "consequences": consequences, "alternatives": alternatives, "tickets": tickets, "epics": epics, "tags": tags, "paths": paths, "checks": checks, "supersedes": supersedes})

    def exec(self, *, id: str | None = None, budget: int | None = None) -> Answer:
        """Read a ticket with its context, and what can be done with it. It changes nothing."""
        return self._call("exec", {"id": id, "budget": budget})

    def list(self, *, status: str | None = None, stage: str | None = None, ready: bool | None = None, mine: bool | None = None, type: str | None = None, since: str | None = None, overdue: bool | None = None, sort: str | None = None, limit: int | None = None, full: bool | None = None, epic: str | None = None, tag: str | None = None, owner: str | None = None, priority: str | None = None, due: datetime.date | str | None = None) -> Answer:
        """List tickets."""
        return self._call("list", {"status": status, "stage": stage, "ready": ready, "mine": mine, "type": type, "since": since, "overdue": overdue, "sort": sort, "limit": limit, "full": full, "epic": epic, "tag": tag, "owner": owner, "priority": priority, "due": due})

    def describe(self, id: str, *, kind: str | None = None) -> Answer:
        """Show a ticket, epic or ADR."""
        return self._call("describe", {"id": id, "kind": kind})

    def actions(self, id: str) -> Answer:
        """Show which commands a ticket allows now."""
        return self._call("actions", {"id": id})

    def search(self, query: str, *, kind: str | None = None, status: str | None = None, limit: int | None = None, epic: str | None = None, tag: str | None = None, owner: str | None = None, priority: str | None = None, due: datetime.date | str | None = None) -> Answer:
        """Search titles, text and logs."""
        return self._call("search", {"query": query, "kind": kind, "status": status, "limit": limit, "epic": epic, "tag": tag, "owner": owner, "priority": priority, "due": due})

    def find_related(self, id: str, *, limit: int | None = None, explain: bool | None = None) -> Answer:
        """List what is related to a ticket, epic or ADR, and why."""
        return self._call("find-related", {"id": id, "limit": limit, "explain": explain})

    def why(self, place: str) -> Answer:
        """Show the tickets and decisions behind a file, folder or line."""
        return self._call("why", {"place": place})

    def history(self, *, id: str | None = None, limit: int | None = None) -> Answer:
        """Show who changed what, newest first."""
        return self._call("history", {"id": id, "limit": limit})

    def status(self) -> Answer:
        """Show who has what, and what needs attention."""
        return self._call("status", {})

    def waiting(self) -> Answer:
        """List what waits for a person, apart from runs."""
        return self._call("waiting", {})

    def board(self, *, limit: int | None = None, epic: str | None = None, tag: str | None = None, owner: str | None = None, priority: str | None = None, due: datetime.date | str | None = None) -> Answer:
        """Show the tickets in columns, by status."""
        return self._call("board", {"limit": limit, "epic": epic, "tag": tag, "owner": owner, "priority": priority, "due": due})

    def graph(self, *, id: str | None = None, all: bool | None = None, epic: str | None = None, tag: str | None = None, owner: str | None = None, priority: str | None = None, due: datetime.date | str | None = None) -> Answer:
        """Show which ticket waits for which, and the critical path."""
        return self._call("graph", {"id": id, "all": all, "epic": epic, "tag": tag, "owner": owner, "priority": priority, "due": due})

    def release_notes(self, since: str, *, until: str | None = None) -> Answer:
        """List what landed between two revisions of the code, by type, with its decisions."""
        return self._call("release notes", {"since": since, "until": until})

    def create(self, title: str, *, goal: str | None = None, criteria: Sequence[str] | None = None, tasks: Sequence[str] | None = None, status: str | None = None, type: str | None = None, priority: str | None = None, estimated_effort: int | None = None, epic: str | None = None, owner: str | None = None, due: datetime.date | str | None = None, defer_until: str | None = None, discovered_from: str | None = None, tags: Sequence[str] | None = None, blocked_by: Sequence[str] | None = None, dependencies: Sequence[str] | None = None, linked_adrs: Sequence[str] | None = None) -> Answer:
        """Create a ticket. Give it criteria that can be verified."""
        return self._call("create", {"title": title, "goal": goal, "criteria": criteria, "tasks": tasks, "status": status, "type": type, "priority": priority, "estimated_effort": estimated_effort, "epic": epic, "owner": owner, "due": due, "defer_until": defer_until, "discovered_from": discovered_from, "tags": tags, "blocked_by": blocked_by, "dependencies": dependencies, "linked_adrs": linked_adrs})

    def start(self, id: str, *, lease: str | None = None, reason: str | None = None, seen: str | None = None) -> Answer:
        """Claim a ticket and put it in progress."""
        return self._call("start", {"id": id, "lease": lease, "reason": reason, "seen": seen})

    def check(self, id: str, numbers: Sequence[int], *, tasks: bool | None = None, texts: Sequence[str] | None = None) -> Answer:
        """Tick acceptance criteria that you have seen met. An executable one is run."""
        return self._call("check", {"id": id, "numbers": numbers, "tasks": tasks, "texts": texts})

    def uncheck(self, id: str, numbers: Sequence[int], *, tasks: bool | None = None, texts: Sequence[str] | None = None) -> Answer:
        """Untick acceptance criteria, or take back a waiver."""
        return self._call("uncheck", {"id": id, "numbers": numbers, "tasks": tasks, "texts": texts})

    def waive(self, id: str, number: int, why: str, *, text: str | None = None) -> Answer:
        """Excuse a criterion, with a reason that stays visible."""
        return self._call("waive", {"id": id, "number": number, "why": why, "text": text})

    def block(self, id: str, why: str, *, reason: str | None = None, seen: str | None = None) -> Answer:
        """Mark a ticket in progress as blocked."""
        return self._call("block", {"id": id, "why": why, "reason": reason, "seen": seen})

    def move(self, id: str, status: str, *, reason: str | None = None, seen: str | None = None) -> Answer:
        """Move a ticket to another status. To `done`, it is the same as `done`."""
        return self._call("move", {"id": id, "status": status, "reason": reason, "seen": seen})

    def release(self, id: str, *, reason: str | None = None, seen: str | None = None) -> Answer:
        """Give up a claim, so that the ticket is offered again."""
        return self._call("release", {"id": id, "reason": reason, "seen": seen})

    def cancel(self, id: str, *, why: str | None = None, duplicate_of: str | None = None, seen: str | None = None) -> Answer:
        """Close a ticket that is not going to be done."""
        return self._call("cancel", {"id": id, "why": why, "duplicate_of": duplicate_of, "seen": seen})

    def update(self, id: str, *, title: str | None = None, goal: str | None = None, notes: str | None = None, add_criteria: Sequence[str] | None = None, add_tasks: Sequence[str] | None = None, add_blocked_by: Sequence[str] | None = None, add_tags: Sequence[str] | None = None, remove_tags: Sequence[str] | None = None, drop_criteria: Sequence[int] | None = None, reason: str | None = None, type: str | None = None, priority: str | None = None, estimated_effort: int | None = None, epic: str | None = None, owner: str | None = None, due: datetime.date | str | None = None, defer_until: str | None = None, discovered_from: str | None = None, tags: Sequence[str] | None = None, blocked_by: Sequence[str] | None = None, dependencies: Sequence[str] | None = None, linked_adrs: Sequence[str] | None = None) -> Answer:
        """Change a ticket's fields, or add to its lists."""
        return self._call("update", {"id": id, "title": title, "goal": goal, "notes": notes, "add_criteria": add_criteria, "add_tasks": add_tasks, "add_blocked_by": add_blocked_by, "add_tags": add_tags, "remove_tags": remove_tags, "drop_criteria": drop_criteria, "reason": reason, "type": type, "priority": priority, "estimated_effort": estimated_effort, "epic": epic, "owner": owner, "due": due, "defer_until": defer_until, "discovered_from": discovered_from, "tags": tags, "blocked_by": blocked_by, "dependencies": dependencies, "linked_adrs": linked_adrs})

    def replace(self, id: str, fields: Mapping[str, Any], *, reason: str | None = None) -> Answer:
        """Replace a ticket's fields, whole lists too."""
        return self._call("replace", {"id": id, "fields": fields, "reason": reason})

    def triage(self, ids: Sequence[str], *, update: Mapping[str, Any] | None = None, status: str | None = None, cancel: bool | None = None, duplicate_of: str | None = None, approve: bool | None = None, reason: str | None = None, seen: str | None = None) -> Answer:
        """Update, move, cancel or approve several tickets in one commit. If one is refused, none changes."""
        return self._call("triage", {"ids": ids, "update": update, "status": status, "cancel": cancel, "duplicate_of": duplicate_of, "approve": approve, "reason": reason, "seen": seen})

    def revise(self, id: str, base: str, *, text: str | None = None, fields: Mapping[str, Any] | None = None, overwrite: str | None = None, reason: str | None = None) -> Answer:
        """Merge an edit with what has happened since its base. Where both changed one thing, refuse and name that."""
        return self._call("revise", {"id": id, "base": base, "text": text, "fields": fields, "overwrite": overwrite, "reason": reason})

    def link(self, source: str, target: str) -> Answer:
        """Link a ticket to an epic or ADR, or make the first ticket wait for the second."""
        return self._call("link", {"source": source, "target": target})

    def unlink(self, source: str, target: str) -> Answer:
        """Remove a link. The target need not exist, so that a dangling link can go."""
        return self._call("unlink", {"source": source, "target": target})

    def undo(self) -> Answer:
        """Revert your last edit or transition, as a new commit."""
        return self._call("undo", {})

    def protect(self, *, into: str | None = None, method: str | None = None, via: str | None = None, review: str | None = None, checks: Sequence[str] | None = None, setup: Sequence[str] | None = None, protected: Sequence[str] | None = None, tests: Sequence[str] | None = None, people: Sequence[str] | None = None, off: bool | None = None) -> Answer:
        """Set the policy under which `done` submits and `land` finishes. With no argument, show it or propose one."""
        return self._call("protect", {"into": into, "method": method, "via": via, "review": review, "checks": checks, "setup": setup, "protected": protected, "tests": tests, "people": people, "off": off})

    def review(self, *, id: str | None = None, approve: bool | None = None, changes: str | None = None, comments: Sequence[Mapping[str, Any]] | None = None, seen: str | None = None) -> Answer:
        """List what waits for review, show one ticket with its change, approve it, or ask for changes."""
        return self._call("review", {"id": id, "approve": approve, "changes": changes, "comments": comments, "seen": seen})

    def decide(self, request: str, approve: bool, *, reason: str | None = None) -> Answer:
        """Do what an agent has asked for, or deny it. Only a person may."""
        return self._call("decide", {"request": request, "approve": approve, "reason": reason})

    def code_diff(self, id: str) -> Answer:
        """Show a ticket's change to the code, at any stage."""
        return self._call("code diff", {"id": id})

    def land(self, *, ids: Sequence[str] | None = None, into: str | None = None, method: str | None = None, timeout: str | None = None, dry_run: bool | None = None) -> Answer:
        """Test submitted work on top of the target, and move the target to exactly what passed."""
        return self._call("land", {"ids": ids, "into": into, "method": method, "timeout": timeout, "dry_run": dry_run})

    def adr_accept(self, id: str, *, seen: str | None = None) -> Answer:
        """Accept a proposed decision, which freezes it."""
        return self._call("adr accept", {"id": id, "seen": seen})

    def adr_supersede(self, old: str, new: str) -> Answer:
        """Replace a decision with another, as soon as that one is accepted."""
        return self._call("adr supersede", {"old": old, "new": new})

    def adr_deprecate(self, id: str, *, why: str | None = None, seen: str | None = None) -> Answer:
        """Mark a decision as no longer in force."""
        return self._call("adr deprecate", {"id": id, "why": why, "seen": seen})

    def adr_amend(self, id: str, erratum: str) -> Answer:
        """Append a dated correction, leaving the text as it was."""
        return self._call("adr amend", {"id": id, "erratum": erratum})

    def adr_update(self, id: str, *, title: str | None = None, context: str | None = None, decision: str | None = None, consequences: str | None = None, alternatives: str | None = None, add_tags: Sequence[str] | None = None, remove_tags: Sequence[str] | None = None, add_paths: Sequence[str] | None = None, checks: Sequence[str] | None = None) -> Answer:
        """Change a proposed decision."""
        return self._call("adr update", {"id": id, "title": title, "context": context, "decision": decision, "consequences": consequences, "alternatives": alternatives, "add_tags": add_tags, "remove_tags": remove_tags, "add_paths": add_paths, "checks": checks})

    def adr_list(self, *, status: str | None = None, tag: str | None = None, full: bool | None = None) -> Answer:
        """List decisions."""
        return self._call("adr list", {"status": status, "tag": tag, "full": full})

    def adr_check(self) -> Answer:
        """Run the checks of every accepted decision on the working tree."""
        return self._call("adr check", {})

    def epic_create(self, title: str, *, goal: str | None = None, type: str | None = None, priority: str | None = None, tags: Sequence[str] | None = None, metrics: Sequence[str] | None = None) -> Answer:
        """Create an epic."""
        return self._call("epic create", {"title": title, "goal": goal, "type": type, "priority": priority, "tags": tags, "metrics": metrics})

    def epic_update(self, id: str, *, title: str | None = None, goal: str | None = None, notes: str | None = None, type: str | None = None, priority: str | None = None, add_tags: Sequence[str] | None = None, remove_tags: Sequence[str] | None = None, add_metrics: Sequence[str] | None = None) -> Answer:
        """Change an epic."""
        return self._call("epic update", {"id": id, "title": title, "goal": goal, "notes": notes, "type": type, "priority": priority, "add_tags": add_tags, "remove_tags": remove_tags, "add_metrics": add_metrics})

    def epic_list(self, *, tag: str | None = None, full: bool | None = None) -> Answer:
        """List epics with their progress."""
        return self._call("epic list", {"tag": tag, "full": full})

    def diff(self, *, id: str | None = None) -> Answer:
        """Show the edits in .runnrr/ that are not recorded yet."""
        return self._call("diff", {"id": id})

    def save(self, *, reason: str | None = None) -> Answer:
        """Record the edits in .runnrr/ now."""
        return self._call("save", {"reason": reason})

    def restore(self, id: str) -> Answer:
        """Take back an edit in .runnrr/ that is not recorded, keeping a copy."""
        return self._call("restore", {"id": id})

    def rm(self, path: str) -> Answer:
        """Delete a context or workflow file."""
        return self._call("rm", {"path": path})

    def resolve(self, *, id: str | None = None, choice: str | None = None, field: str | None = None, seen: str | None = None) -> Answer:
        """Show the values that gave way in a merge, or with an id and a choice settle them."""
        return self._call("resolve", {"id": id, "choice": choice, "field": field, "seen": seen})

    def sync(self, *, remote: str | None = None, repair: bool | None = None, sign: bool | None = None, adopt: bool | None = None) -> Answer:
        """Fetch, merge and push the workspace."""
        return self._call("sync", {"remote": remote, "repair": repair, "sign": sign, "adopt": adopt})

    def verify(self, *, range: str | None = None, resume: bool | None = None, repair: bool | None = None, sign: bool | None = None) -> Answer:
        """Replay the branch's history through the rules."""
        return self._call("verify", {"range": range, "resume": resume, "repair": repair, "sign": sign})

    def import_(self, source: str, path: str, *, text: str | None = None, dry_run: bool | None = None, status_map: Sequence[str] | None = None) -> Answer:
        """Bring in another tool's project as one commit. Running it twice is safe."""
        return self._call("import", {"source": source, "path": path, "text": text, "dry_run": dry_run, "status_map": status_map})
