"""Keep a value with its label, and a relative date with the day that it means."""

import re

from turbohtml import Element, Text

from webreach.extraction.html.dom import (
    HEADINGS,
    ClassIndex,
    child_elements,
    element_after,
    element_before,
    is_small,
    parent_of,
    text_of,
)
from webreach.extraction.html.prepare.widgets.controls import DATED_TAGS, stated_by

_DATE = r"\d{4}-\d\d-\d\d"
_HAS_A_YEAR = r"\d{4}|\d[./-]\d\d?[./-]\d"
_VALUE_CLASS = r"(?:(?<![A-Za-z])val(?:ue)?|Value)(?:$|__\w{5}$)"
_LABEL_CLASS = r"(?i)(?:label|key|name|title|term)(?:$|[\s_])"
_STRUCTURE = f"{HEADINGS},ul,ol,dl,table,pre,img,br,p+p,div+div"
_MAX_LABEL_CHARS = 50
_MAX_VALUE_CHARS = 200


def add_dates(root: Element) -> None:
    """A date such as "2 days ago" was true when the page was made."""
    for element in list(root.iter_elements(DATED_TAGS)):
        date = re.match(_DATE, stated_by(element))
        if date and (text := element.text.strip()) and not re.search(_HAS_A_YEAR, text):
            element.append(Text(f" ({date[0]})"))


def join_labels(classes: ClassIndex) -> None:
    """On lines of their own, a value could belong to the label above it or to the one below."""
    values = set(classes.containing("val", _VALUE_CLASS))
    for box in dict.fromkeys(map(parent_of, values)):
        own = [child for child in child_elements(box) if child in values] if box is not None else []
        # Every value must have its label on the same side, or each would get its neighbour's.
        leading = [label for value in own if (label := element_before(value)) and _are_a_pair(label, value)]
        following = [label for value in own if (label := element_after(value)) and _are_a_pair(label, value)]
        if len(leading) == len(own) > len(following):
            for label, value in zip(leading, own, strict=True):
                _join(label, " " if text_of(label)[-1] in ":：=" else ": ", value)
        elif len(following) == len(own) > len(leading):
            for label, value in zip(following, own, strict=True):
                _join(value, " ", label)


def _are_a_pair(label: Element, value: Element) -> bool:
    if re.search(_VALUE_CLASS, label.attr("class") or ""):
        return False
    if label.tag != "label" and not re.search(_LABEL_CLASS, label.attr("class") or ""):
        return False
    return (
        all(box.tag in ("div", "span", "p", "label", "b", "strong") and is_small(box, 8) for box in (label, value))
        and 0 < len(text_of(label)) <= _MAX_LABEL_CHARS
        and not text_of(label).endswith("?")
        and 0 < len(text_of(value)) <= _MAX_VALUE_CHARS
        and not (label.select_one(_STRUCTURE) or value.select_one(_STRUCTURE) or label.closest("pre,code"))
    )


def _join(first: Element, separator: str, second: Element) -> None:
    parts = [*first.iter_elements(("div", "p"), True), *second.iter_elements(("div", "p"), True)]
    last = [node for node in first.descendants if type(node) is Text and node.data.strip()][-1]
    last.data = last.data.rstrip() + separator
    if parts or first.tag == "label":
        first.insert_before(line := Element("div" if parts else "span"))
        line.extend([first, second])
    for part in parts:
        part.tag = "span"
