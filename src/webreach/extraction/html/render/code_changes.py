"""Code whose added and removed lines differ only in colour gets the signs of a diff."""

import re
from functools import lru_cache

_ADDED = r"add(?:ed|ition)?|ins(?:ert(?:ed|ion)?)?|plus"
_REMOVED = r"remov(?:ed?|al)|del(?:et(?:ed?|ion))?|minus"
_CHANGE = rf"(?<![a-z])(?:({_ADDED})|{_REMOVED})(?![a-z])|(?<!\S)(?:(new)|old)(?!\S)"
_LINE_OR_DIFF = r"line|diff|code|d2h|^(?:added|removed|deleted|inserted|ins|del) $"


@lru_cache(maxsize=256)
def sign_named(hints: str) -> str:
    """A plus, a minus or nothing, for an element's classes. A highlighter names tokens `delete` and `plus` too."""
    change = re.search(_CHANGE, hints)
    if change is None or not re.search(_LINE_OR_DIFF, hints) or re.search("keyword|operator", hints):
        return ""
    return "+" if change[1] or change[2] else "-"


def with_signs(parts: list[str], signs: dict[int, str]) -> str:
    """`signs` are by the place of a part. A line that changes within itself is written twice: before, and after."""
    lines: list[list[tuple[str, str]]] = [[]]
    for at, part in enumerate(parts):
        for count, piece in enumerate(part.split("\n")):
            if count:
                lines.append([])
            if piece or (count == 0 and not lines[-1]):
                lines[-1].append((signs.get(at, ""), piece))
    written: list[str] = []
    is_signed = True
    for line in lines:
        text, changes = "".join(piece for _, piece in line), {sign for sign, _ in line if sign}
        if not changes:
            written.append(text and f" {text}")
            continue
        is_signed &= text.lstrip().replace("−", "-")[:1] in changes
        for sign, other in ("-+", "+-"):
            version = "".join(piece for each, piece in line if each != other)
            if sign in changes or version.strip():
                written.append(sign + version)
    return "".join(parts) if is_signed else "\n".join(written)
