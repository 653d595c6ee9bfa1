"""How deep an item says that it lies, on pages that indent their lists and threads without nesting them."""

import re
from functools import lru_cache

from turbohtml import Element

from webreach.extraction.html.css.declarations import pixels
from webreach.extraction.html.dom import ClassIndex
from webreach.extraction.html.tables import integer_attribute

_ATTRIBUTES = ("data-aria-level", "aria-level", "depth", "data-depth", "data-level", "indent", "data-indent")
_STATED = ",".join(f"[{name}]" for name in _ATTRIBUTES) + ",img[height='1']"  # a spacer
_CLASS = r"(?i)(?:indent|depth|level|^lst-\w+(?=-))[-_]{0,2}(\d\d?)$"
_CLASS_PARTS = ("indent", "depth", "level", "lst-")
_STYLED_LEVEL = r"(?:mso-list: ?\w+ level|--[\w-]{0,20}(?:depth|level|indent): ?)(\d\d?)(?![\w.])"
_INDENT = r"(?:margin|padding)-(?:left|inline-start): ?([^;]+)"
_PX_PER_UNIT = {"in": 96, "cm": 38}
_LEVEL_PX = 8  # a smaller indent only aligns


def stated_levels(root: Element, classes: ClassIndex, styled: list[tuple[Element, str]]) -> dict[Element, int]:
    """An item that states none is at zero. Otherwise levels are only for comparing: some are widths."""
    levels = {}
    for element, style in styled:
        if level := _styled(style):
            levels[element] = level
    for part in _CLASS_PARTS:
        for element in classes.containing(part, _CLASS):
            numbers = (re.search(_CLASS, name) for name in (element.attr("class") or "").split())
            levels[element] = next(int(number[1]) for number in numbers if number)
    for element in root.select(_STATED):
        number = next(filter(None, map(element.attr, _ATTRIBUTES)), "")
        if element.tag == "img":
            if not element.closest("[indent]"):
                levels[element] = integer_attribute(element, "width", 0) // _LEVEL_PX
        elif number.isdecimal() and len(number) < 3 and element.attr("role") != "heading":
            levels[element] = int(number) - bool(element.attr("aria-level") or element.attr("data-aria-level"))
    return levels


@lru_cache(maxsize=256)
def _styled(style: str) -> int:
    if level := re.search(_STYLED_LEVEL, style):
        return int(level[1]) - level[0].startswith("mso")
    lengths = (pixels(length) * _PX_PER_UNIT.get(length[-2:], 1) for length in re.findall(_INDENT, style))
    return int(sum(length for length in lengths if 0 < length < 2000) / _LEVEL_PX)
