"""A service's reply, read without trusting its shape."""

import json
from collections.abc import MutableMapping
from dataclasses import dataclass, field
from typing import Any

from webreach.errors import UnexpectedReply
from webreach.policy.visible import visible_line

MAX_REPLY_BYTES = 8 * 1024 * 1024
MAX_QUOTED_CHARS = 300


class Fields:
    """A JSON object. A missing or null field reads as empty, and a list of the wrong shape is an error."""

    def __init__(self, label: str, value: object) -> None:
        if not isinstance(value, dict):
            raise UnexpectedReply.of(label, "a JSON object was expected")
        self._label = label
        self.raw: dict[str, Any] = value

    def text(self, name: str) -> str:
        value = self.raw.get(name)
        return value if isinstance(value, str) else ""

    def count(self, name: str) -> int:
        value = self.raw.get(name)
        return value if type(value) is int and 0 <= value < 10**12 else 0

    def child(self, name: str) -> "Fields":
        value = self.raw.get(name)
        return Fields(self._label, value if isinstance(value, dict) else {})

    def values(self, name: str, *, required: bool = False) -> list[Any]:
        value = self.raw.get(name)
        if value is None and not required:
            return []
        if not isinstance(value, list):
            raise UnexpectedReply.of(self._label, f"it has no list named {name}")
        return value

    def children(self, name: str, *, required: bool = False) -> "list[Fields]":
        return [Fields(self._label, each) for each in self.values(name, required=required)]

    def of_type(self, name: str, kind: str) -> "list[Fields]":
        return [each for each in self.children(name) if each.text("type") == kind]


@dataclass(frozen=True, slots=True)
class Reply:
    label: str
    status: int
    headers: MutableMapping[str, str]
    body: bytes = field(repr=False)

    def json(self) -> Fields:
        return parse_json(self.label, self.body)

    @property
    def complaint(self) -> str:
        """What an error's body says, in any vendor's envelope. A page of HTML says nothing worth quoting."""
        try:
            return complaint_in(json.loads(self.body))
        except (ValueError, RecursionError):
            text = self.body[: 4 * MAX_QUOTED_CHARS].decode(errors="replace").strip()
            return "" if text.startswith("<") else complaint_in(text)


def parse_json(label: str, data: bytes) -> Fields:
    try:
        return Fields(label, json.loads(data))
    except (ValueError, RecursionError):
        raise UnexpectedReply.of(label, "it is not valid JSON") from None


def complaint_in(value: object) -> str:
    def words(value: object, depth: int) -> list[str]:
        if isinstance(value, list) and depth:
            return [word for each in value[:3] for word in words(each, depth - 1)]
        if isinstance(value, dict) and depth:
            names = ("type", "code", "status", "tag", "reason", "error", "errors", "message", "msg", "detail")
            return [word for name in names for word in words(value.get(name), depth - 1)]
        return [value] if isinstance(value, str) and value not in ("", "error", "ErrorResponse") else []

    return visible_line(" ".join(": ".join(dict.fromkeys(words(value, 4))).split()), MAX_QUOTED_CHARS)
