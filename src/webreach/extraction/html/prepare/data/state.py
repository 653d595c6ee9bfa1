"""Find and decode the state that a framework renders a page from. No script is run."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from turbohtml import Element

from webreach.extraction.html.dom import type_of
from webreach.extraction.html.prepare.data.json_ld import MAX_JSON_CHARS, decode_json

_STATE_ATTRIBUTES = ("data-page", "data-props", "data-react-props", "props", "data-preloaded")
_ASSIGNMENT = r"=\s*(?:JSON\.parse\(\s*(?=\")|(?=\{\s*\"|\[\s*[{\[]|\"[{\[]))"
_FLIGHT_CHUNK = r"__next_f\.push\(\[1,\s*(?=\")"


def state_holders(body: Element) -> list[Element]:
    return body.select(",".join(f"[{name}]" for name in _STATE_ATTRIBUTES))[:20]


def payloads(holders: list[Element], scripts: list[Element]) -> Iterator[tuple[str, str]]:
    """Each one's type and source."""
    chunks = []  # Next.js cuts one stream of React elements into many scripts, at any character
    for script in scripts:
        kind, source = type_of(script), script.text
        if "__next_f" in source[:60]:
            start = re.search(_FLIGHT_CHUNK, source)
            if start and isinstance(chunk := decode_json(source, start.end()), str):
                chunks.append(chunk)
        elif "ld+json" not in kind and len(source) <= MAX_JSON_CHARS:
            yield kind, source
    yield "flight", "".join(chunks)[:MAX_JSON_CHARS]
    sources = (holder.attr(name) for holder in holders for name in _STATE_ATTRIBUTES)
    yield from (("json", source) for source in sources if source and len(source) <= MAX_JSON_CHARS)


def states_in(kind: str, source: str) -> list[Any]:
    if kind == "flight":
        return list(flight_rows(source))
    if "json" not in kind:
        return [state for _, state in assignments(source)]
    state = decode_json(source, len(source) - len(source.lstrip()))
    return [_linked(state) if isinstance(state, list) and any(isinstance(each, str) for each in state) else state]


def assignments(source: str) -> Iterator[tuple[str, Any]]:
    """The variables that a script sets to JSON, with their names."""
    for found in islice(re.finditer(_ASSIGNMENT, source), 20):
        name = re.findall(r"\w+", source[max(found.start() - 60, 0) : found.start()])[-1:]
        state = decode_json(source, found.end())
        yield "".join(name), decode_json(state) if isinstance(state, str) else state


def flight_rows(stream: str) -> Iterator[Any]:
    data, at = stream.encode(errors="replace"), 0
    row_start = re.compile(rb"([0-9a-f]*):(?:T([0-9a-f]{1,8}),)?")
    while row := row_start.match(data, at):
        if row[2]:  # a long string, preceded by its length in bytes
            at = row.end() + int(row[2], 16)
            yield data[row.end() : at].decode(errors="replace")
        else:
            at = data.find(b"\n", row.end()) + 1 or len(data)
            if not isinstance(value := decode_json(data[row.end() : at].decode(errors="replace")), str):
                yield value


def _linked(table: list[Any]) -> Any:
    """The root of a state that is flattened into one list, in which a number stands for the value at that position."""
    for item in table:
        if isinstance(item, (dict, list)):
            for key, at in list(item.items() if isinstance(item, dict) else enumerate(item)):
                if type(at) is int and 0 <= at < len(table):
                    item[key] = table[at]
    return table[0]
