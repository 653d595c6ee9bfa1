"""Markdown numbers a list only in digits, but a text that cites "point (b)" needs its items lettered."""

import re

from turbohtml import Element, Text

_STYLE = r"(?i)list-style(?:-type)?\s*:[^;]*?(lower|upper)-(alpha|latin|roman)"
_ROMAN = dict(m=1000, cm=900, d=500, cd=400, c=100, xc=90, l=50, xl=40, x=10, ix=9, v=5, iv=4, i=1)  # noqa: C408


def lettering_of(ordered_list: Element) -> str | None:
    """One of a, A, i and I, as in the `type` attribute. None for digits."""
    style = ordered_list.attr("style")
    if style and (named := re.search(_STYLE, style)):
        kind = "i" if named[2].lower() == "roman" else "a"
        return kind.upper() if named[1].lower() == "upper" else kind
    declared = ordered_list.attr("type")
    return declared if declared in ("a", "A", "i", "I") else None


def letter(item: Element, number: int, lettering: str) -> None:
    """Write the item's label in front of its first words."""
    while True:
        first = next((node for node in item.children if type(node) is not Text or node.data.strip()), None)
        if not isinstance(first, Element) or first.tag not in ("p", "div"):
            break
        item = first
    label = _spelled(number, is_roman=lettering in "iI")
    item.insert(0, Text(f"{label.upper() if lettering.isupper() else label}. "))


def _spelled(number: int, *, is_roman: bool) -> str:
    if not 0 < number < 4000:
        return str(number)
    label = ""
    if is_roman:
        for numeral, value in _ROMAN.items():
            count, number = divmod(number, value)
            label += numeral * count
    while number:
        number, place = divmod(number - 1, 26)
        label = chr(ord("a") + place) + label
    return label
