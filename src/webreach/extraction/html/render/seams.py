"""Whether two inline elements that touch in the source are one word, or fields that a style sheet parts."""

import re

from turbohtml import Element, Text

from webreach.extraction.html.dom import HEADING_TAGS, is_small
from webreach.extraction.html.render.paragraph import FIELD_SEAM, SEAM

_WORDS = re.compile(r"[A-Za-z_ -]{3,}")
_RUN_OF_TEXT = re.compile(r"\b[A-Za-z]{1,4}\d{1,3}\b(?!-)|TextRun")  # as editors name the pieces of a paragraph
_VALUE_TAGS = ("time", "data", "output")
_FIELD_TAGS = ("span", "small", "b", "strong", "em", "i", "a", "cite")
_PROSE_TAGS = frozenset(("p", *HEADING_TAGS))
_MAX_FIELDS = 16
_MAX_FIELD_CHARS = 60


def seam_between(parent: Element, first: Element, second: Element) -> str:
    """One of the paragraph's seams, or nothing."""
    names = first.attr("class") or "", second.attr("class") or ""
    if first.tag in _VALUE_TAGS or second.tag in _VALUE_TAGS:
        return FIELD_SEAM
    if parent.tag != "p" and names[0] != names[1] and all(map(_WORDS.fullmatch, names)):
        return FIELD_SEAM  # such as an author and a date
    left, right = first.text, second.text
    if (
        len(left) < 2
        or not right
        or max(len(left), len(right)) > _MAX_FIELD_CHARS
        or not _is_a_row(parent, first, second)
    ):
        return SEAM if second.tag == "a" or names[1] else ""
    are_fields = (
        len(left) > 2 < len(right)
        and parent.tag not in _PROSE_TAGS
        and (left[0].isupper() or left[0].isdigit() or left[-1].isdigit())
        and not (_RUN_OF_TEXT.search(names[1]) if names[1] else second.attrs)
    )
    return FIELD_SEAM if are_fields else SEAM


def _is_a_row(parent: Element, *pair: Element) -> bool:
    """Editors cut words into spans too, but in running text, or to give each piece its style."""
    return (
        all(part.tag in _FIELD_TAGS and not part.attr("style") for part in pair)
        and is_small(parent, _MAX_FIELDS)
        and not any(type(node) is Text and node.data.strip() for node in parent)
    )
