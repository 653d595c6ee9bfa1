"""Short texts that are there for one state of a page, such as "Sold out", and that a style sheet shows or hides."""

import re
from collections.abc import Iterator
from typing import cast

from turbohtml import Element

from webreach.extraction.html.dom import is_small, lineage, text_of
from webreach.extraction.markdown import squeeze

# Each kind of class name, by a part that is quick to find. A space stands for a hyphen, an underscore or nothing.
_CONDITIONS = {
    "sold": "sold(?: out|$)",
    "stock": "(?:in|out(?: of)?|no|low) stock|stock (?:in|out|low)",
    "availab": "(?:un|not |is )available|available$",
    "order": "(?:back|pre) order(?:ed)?",
    "oos": "oos",
    "discontinued": "discontinued",
    "sale": "(?:on )?sale",
    "error": "error",
    "fail": "fail(?:ed|ure)?",
    "invalid": "invalid",
    "success": "success(?! stor)",
    "expired": "expired",
    "ended": "ended",
    "cancel": "cancell?ed",
    "logged": "logged (?:in|out)",
    "signed": "signed (?:in|out)",
    "empty": "empty",
    "result": "(?:no|zero) results?",
    "found": "not found",
}
# These are also what a tab or an accordion is called until it is opened.
_SWITCHES = {"hid": "(?:hidden|hide)$", "invisible": "invisible$", "inactive": "inactive", "closed": "closed"}
_NO_STATE = (
    r"[:\[/]|^(?:tw-|has-)?(?:text|bg|border|color|btn|button|icon|fa|tag|category|product_(?:cat|tag))-(?!-)"
    r"|overflow|scroll|label.*hid|visual|(?<![a-z])(?:xs|sm|md|lg|xl|print)(?![a-z])"
    r"|^hidden$|^js-.*-hide$|accordion|collaps|spoiler|(?<![a-z])tabs?(?![a-z])|anim|lazy"
    r"|mobile|phone|tablet|desktop|small|medium|large|responsive"
)
_PART = r"(?i)badge|status|message|msg|notice|stock|availab|label(?<!tab-label)"
_QUOTES_A_STATE = "pre,code,[class*=admonition],[class*=callout]"
_SHORT_CHARS = 300
_MAX_CHILDREN = 40
_MAX_ELEMENTS = 2000


def _pattern(words: str) -> str:
    """For a class name that has the words whole, whether it parts them by signs or by capitals."""
    words = words.replace(" ", "[-_]{0,2}")
    return rf"^(?!.*(?i:{_NO_STATE})).*(?:(?<![A-Za-z])|(?<![A-Z])(?=[A-Z]))(?i:{words})(?![a-z])"


_CONDITION = _pattern("|".join(_CONDITIONS.values()))
_STATE = _pattern("|".join((_CONDITIONS | _SWITCHES).values()))


def is_for_a_condition(element: Element) -> bool:
    """Whether it is a short text that waits for something to be so, rather than for a click."""
    names = _naming_states(set((element.attr("class") or "")[:_SHORT_CHARS].split()))
    return any(re.match(_CONDITION, name) for name in names) and _is_short(element)


def names_a_state(selector: str) -> bool:
    return any(re.match(_STATE, name) for name in re.findall(r"\.([\w-]+)", selector))


def in_a_state(body: Element) -> Iterator[Element]:
    """The short texts that a class names a state for: their own, or that of a near wrapper."""
    values = set(cast("list[str]", body.xpath("descendant::*/@class")))
    if not (names := _naming_states(set(" ".join(values).split()))):
        return
    values = {value for value in values if not names.isdisjoint(value.split())}
    named = [element for element in body.select("[class]") if element.attr("class") in values]
    for element in named[:_MAX_ELEMENTS]:
        if element.closest(_QUOTES_A_STATE):
            continue
        if _is_short(element):
            yield element
        elif is_small(element, _MAX_CHILDREN):
            parts = element.select(":scope>[class],:scope>*>[class],:scope>*>*>[class]")[:_MAX_ELEMENTS]
            yield from (part for part in parts if re.search(_PART, part.attr("class") or "") and _is_short(part))


def doubtful(body: Element) -> set[Element]:
    """Those texts, with their parts and the wrappers that hold nothing else."""
    found: set[Element] = set()
    for element in in_a_state(body):
        if element not in found:
            found.update(element.iter_elements())
        found.update(box for box in lineage(element, 2) if _is_short(box) and text_of(box) == text_of(element))
    return found


def _naming_states(names: set[str]) -> set[str]:
    """Looking for the parts first spares nearly every name the slow pattern."""
    listed = " ".join(names).lower()
    parts = list(filter(listed.__contains__, _CONDITIONS | _SWITCHES))
    lowered = list(zip(names, listed.split(" "), strict=False)) if parts else []
    return {name for part in parts for name, lower in lowered if part in lower and re.match(_STATE, name)}


def _is_short(element: Element) -> bool:
    chars = 0
    for text in element.strings:
        if (chars := chars + len(squeeze(text))) > _SHORT_CHARS:
            return False
    return chars > 0
