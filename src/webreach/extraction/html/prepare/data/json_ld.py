"""Read JSON-LD, in which any value may have any shape."""

import json
import re
from typing import Any

from turbohtml import Element

JsonLd = tuple[dict[str, Any], ...]

MAX_JSON_CHARS = 3_000_000  # as Python objects, JSON takes up to thirty times its size
_MAX_OBJECTS = 2000
_DECODER = json.JSONDecoder(strict=False)
_JSON_START = r"\{|(?<!CDATA)\[\s*\{"


def read_json_ld(scripts: list[Element]) -> JsonLd:
    """The objects in these scripts, with lists and `@graph` flattened."""
    objects: list[dict[str, Any]] = []
    for script in scripts:
        source = script.text
        if len(source) > MAX_JSON_CHARS:
            continue
        start = re.search(_JSON_START, source)  # sites leave comment or CDATA marks around the value
        pending = [decode_json(source, start.start())] if start else []
        for item in pending:
            if isinstance(item, list):
                pending += item
            elif isinstance(item, dict):
                objects.append(item)
                pending += [item[key] for key in ("@graph", "mainEntity") if key in item]
    return tuple(objects[:_MAX_OBJECTS])


def decode_json(source: str, start: int = 0) -> Any:
    """The value at `start`, whatever follows it; None if there is none. Strings may hold raw line breaks."""
    try:
        return _DECODER.raw_decode(source, start)[0]
    except (ValueError, RecursionError):
        return None


def listed(value: Any) -> list[Any]:
    """In JSON-LD, any property may have one value or several."""
    return value if isinstance(value, list) else [] if value is None else [value]


def texts_in(value: Any) -> list[str]:
    """The strings and numbers of a JSON-LD property, also where they are written as {"@value": ...}."""
    values = (each.get("@value") if isinstance(each, dict) else each for each in listed(value))
    return [str(each) for each in values if type(each) in (str, int, float)]


def first_text(value: Any, max_chars: int = 2000) -> str:
    first = value[0] if isinstance(value, list) and value else value
    first = first.get("@value") if isinstance(first, dict) else first
    return str(first)[:max_chars] if type(first) in (str, int, float) else ""


def kind_of(item: dict[str, Any]) -> str:
    kind = item.get("@type")
    return (kind if isinstance(kind, str) else " ".join(texts_in(kind)))[:200]
