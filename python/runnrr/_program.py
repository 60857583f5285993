"""Running `git-runnrr --json`, and turning its answer into a value or an exception."""

import json
import subprocess
import warnings
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from . import exceptions

_BY_CAUSE: dict[str, type[exceptions.RunnrrError]] = {
    "INVALID_TRANSITION": exceptions.InvalidTransitionError,
    "BLOCKED": exceptions.InvalidTransitionError,
    "ALREADY_CLAIMED": exceptions.ClaimError,
    "CLAIM_LAPSED": exceptions.ClaimError,
    "INCOMPLETE_CRITERIA": exceptions.IncompleteAcceptanceCriteria,
    "INVALID_LINK": exceptions.InvalidLinkError,
    "ADR_FROZEN": exceptions.ADRFrozenError,
    "INVALID_OPTION": exceptions.ValidationError,
    "USAGE": exceptions.ValidationError,
}
_BY_MISSING_KIND: dict[str, type[exceptions.RunnrrError]] = {
    "ticket": exceptions.TicketNotFoundError,
    "epic": exceptions.EpicNotFoundError,
    "adr": exceptions.ADRNotFoundError,
}


@cache
def _path() -> str:
    """The program that came in this wheel, whether or not its folder is on PATH."""
    for file in metadata.files("git-runnrr") or []:
        if file.name in ("git-runnrr", "git-runnrr.exe") and file.parent.name != "completions":
            return str(file.locate())
    return "git-runnrr"


def _error(answer: dict[str, Any]) -> exceptions.RunnrrError:
    cause = answer["cause"]
    kind = _BY_MISSING_KIND.get(answer.get("kind", "")) if cause == "NOT_FOUND" else _BY_CAUSE.get(cause)
    return (kind or exceptions.RunnrrError)(_located(answer), answer)


def _located(problem: dict[str, Any]) -> str:
    place = ":".join(str(problem[key]) for key in ("path", "line") if key in problem)
    return f"{place}: {problem['message']}" if place else str(problem["message"])


def _arguments(values: Sequence[object], options: Mapping[str, object]) -> list[tuple[str, str]]:
    """Each argument as what leads it and its text. No value can pass for an option."""

    def text(value: object) -> str:
        return str(value.value if isinstance(value, Enum) else value)

    arguments = []
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        if given is True:
            arguments.append((flag, ""))
        elif given is not None and given is not False:
            several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
            arguments += [(f"{flag}=", text(value)) for value in several]
    return [*arguments, ("--", ""), *(("", text(value)) for value in values)]


def run(root: Path, command: str, values: Sequence[object], options: Mapping[str, object]) -> dict[str, Any]:
    arguments = []
    piped = ""
    for lead, text in _arguments(values, options):
        # Systems limit a command line, so long text goes through stdin. The program trims the space off again.
        if len(text) > 8000 and not piped:
            piped, text = text, "-"
        elif text == "-" or (not lead and text.startswith("--")):
            text = f" {text}"
        arguments.append(lead + text)
    return _answer(root, [*command.split(), *arguments], piped)


def as_json(value: object) -> str:
    """Any collection becomes a list, and what else JSON lacks, such as a date, becomes text."""
    return json.dumps(value, default=lambda other: list(other) if isinstance(other, Iterable) else str(other))


def call(root: Path, agent: str | None, operation: str, arguments: Mapping[str, object]) -> dict[str, Any]:
    given = {name: value for name, value in arguments.items() if value is not None}
    as_agent = [] if agent is None else [f"--agent={agent}"]
    return _answer(root, ["call", *as_agent, "--", operation], as_json(given))


def _answer(root: Path, arguments: Sequence[str], piped: str) -> dict[str, Any]:
    line = [_path(), "--json", "-C", str(root), *arguments]
    try:
        ran = subprocess.run(line, input=piped.encode(), capture_output=True, check=False)
    except ValueError as cause:
        raise exceptions.ValidationError(f"The text cannot be stored: {cause}") from cause
    except OSError as cause:
        raise exceptions.RunnrrError(f"git-runnrr could not be started: {cause}") from cause
    if not ran.stdout.endswith(b"}\n"):
        raise exceptions.RunnrrError(f"git-runnrr ended with {ran.returncode}: {ran.stderr.decode(errors='replace')}")
    answer: dict[str, Any] = json.loads(ran.stdout)
    for warning in answer.pop("warnings", []):
        warnings.warn(f"{_located(warning)} {warning['hint']}", exceptions.RunnrrWarning, stacklevel=5)
    if answer.pop("status") == "error":
        raise _error(answer)
    return answer
