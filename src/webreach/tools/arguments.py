"""Read a model's arguments against a tool's schema, forgiving what models really send."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from webreach.errors import UsageError
from webreach.policy.visible import visible_line

_KINDS = {"string": "text", "integer": "a whole number", "boolean": "true or false", "array": "a list of text"}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
NULLS = ("null", "None")
_SURROGATE = re.compile("[\ud800-\udfff]")
_WHOLE_NUMBER = re.compile(r"-?(\d{1,15}|\d{1,3}([,_]\d{3}){1,4})(\.0*)?")


def as_object(arguments: object) -> Mapping[str, Any]:
    """`arguments` is a mapping or its JSON."""
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments or "{}")
    if not isinstance(arguments, Mapping):
        raise UsageError("The arguments are not a JSON object. Send them again as one.")
    return arguments


def read_arguments(arguments: object, schema: Mapping[str, Any]) -> dict[str, Any]:
    """Null counts as unset, numbers and booleans may be strings, and one value may stand for a list of one."""
    properties = schema["properties"]
    values = {}
    for name, value in as_object(arguments).items():
        if value is None or (value == "" and name not in schema["required"]):
            continue
        if name not in properties:
            raise UsageError(f"There is no argument '{visible_line(name, 40)}'. There are: {', '.join(properties)}.")
        takes_any_text = properties[name]["type"] in ("string", "array") and "enum" not in properties[name]
        if (takes_any_text and name != "headers") or value not in NULLS:
            values[name] = _read(name, value, properties[name])
            if _SURROGATE.search(json.dumps(values[name], ensure_ascii=False)):
                raise UsageError(f"{name} holds half of a Unicode character. Send it whole, or leave it out.")
    if missing := [name for name in schema["required"] if name not in values]:
        raise UsageError(f"{' and '.join(missing)} must be given.")
    return values


def _read(name: str, value: Any, schema: Mapping[str, Any]) -> Any:
    kind = schema["type"]
    match kind, value:
        case "boolean", int() | str() if (word := str(value).strip().lower()) in _BOOLEANS:
            return _BOOLEANS[word]
        case "integer", int() | float() | str() if _WHOLE_NUMBER.fullmatch(word := str(value).strip()):
            return int(float(word.replace(",", "")))
        case "string", str() if "enum" in schema:
            choice = next((each for each in schema["enum"] if each.lower() == value.strip().lower()), None)
            if choice is None:
                raise UsageError(f"{name} must be one of {', '.join(schema['enum'])}.")
            return choice
        case "string", str():
            return value
        case "string", int() | float() if "enum" not in schema and not isinstance(value, bool):
            return str(value)
        case "string", dict() | list() if name == "body":
            return json.dumps(value, ensure_ascii=False)
        case "array", list():
            return [_read(name, entry, schema["items"]) for entry in value if entry not in (None, "")]
        case "array", dict() if name == "headers":  # as every HTTP library takes them
            return [f"{key}: {entry}" for key, entry in value.items() if entry is not None]
        case "array", str() if (entries := _list_in(value, name)) is not None:
            return _read(name, entries, schema)
        case "array", str() | int() | float():
            return [str(value)]
    raise UsageError(f"{name} must be {_KINDS[kind]}.")


def _list_in(text: str, name: str) -> object:
    """A list that was sent as its JSON. `[0]` and `{"id": 1}` are left alone, as things to find."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        if isinstance(value, dict) and name == "headers":
            return value
        if isinstance(value, list) and all(isinstance(entry, str) for entry in value):
            return value
    return None
