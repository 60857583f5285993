"""Writes runnrr/_operations.py from the program's catalogue of operations, which it reads on stdin."""

import json
import keyword
import sys
from typing import Any

Schema = dict[str, Any]

HEAD = """\"\"\"A method for each operation. scripts/generate.sh writes this file from the program's own types.\"\"\"

# fmt: off
# ruff: noqa: E501

import datetime
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

Answer = dict[str, Any]
"""

CLASS = """
class Operations:
    \"\"\"Each answer is what `--json` prints. `None` leaves an argument out, and an empty text clears a field.\"\"\"

    def __init__(self, call: Callable[[str, dict[str, Any]], Answer]) -> None:
        self._call = call
"""

PLAIN_TYPES = {"string": "str", "integer": "int", "boolean": "bool", "object": "Mapping[str, Any]"}


def python_type(schema: Schema) -> str:
    kinds = schema.get("type", "string")
    kind = kinds if isinstance(kinds, str) else kinds[0]
    if kind == "array":
        return f"Sequence[{python_type(schema['items'])}]"
    if schema.get("format") == "date":
        return "datetime.date | str"
    return PLAIN_TYPES[kind]


def identifier(name: str) -> str:
    name = name.replace(" ", "_").replace("-", "_")
    return f"{name}_" if keyword.iskeyword(name) else name


def method(operation: dict[str, Any]) -> str:
    schema = operation["input"]
    properties: dict[str, Schema] = schema.get("properties", {})
    required = [name for name in properties if name in schema.get("required", [])]
    optional = [name for name in properties if name not in required]

    parameters = ["self", *(f"{name}: {python_type(properties[name])}" for name in required)]
    if optional:
        parameters.append("*")
        parameters += [f"{name}: {python_type(properties[name])} | None = None" for name in optional]
    arguments = ", ".join(f'"{name}": {name}' for name in properties)
    return (
        f"    def {identifier(operation['name'])}({', '.join(parameters)}) -> Answer:\n"
        f'        """{schema["description"]}"""\n'
        f'        return self._call("{operation["name"]}", {{{arguments}}})\n'
    )


def model(fields: list[dict[str, Any]]) -> str:
    lines = ["class ExtraFields(BaseModel):", '    """The optional fields of a ticket."""', ""]
    for field in fields:
        read_type = python_type(field["schema"]).removesuffix(" | str")
        lines.append(f"    {field['key']}: {read_type} | None = None")
    return "\n".join(lines)


def main() -> None:
    catalogue = json.load(sys.stdin)
    print(HEAD, model(catalogue["fields"]), CLASS, *map(method, catalogue["operations"]), sep="\n")


if __name__ == "__main__":
    main()
