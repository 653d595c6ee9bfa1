"""A service's titles and snippets as plain, bounded text."""

import re
from html import unescape

from webreach.extraction.html.characters import one_line

MAX_TITLE_CHARS = 200
MAX_SNIPPET_CHARS = 500
MAX_ANSWER_CHARS = 4000

# Only pairs, so that `Vec<T>` and a lone `<b>` in a snippet about code stay.
_HIGHLIGHT = r"(?i)<(strong|b|em|mark|i|span)(?:\s[^<>]{0,200})?>([^<]*+)</\1>"
_ENTITY = r"&#?\w{1,32};"  # with its semicolon, or "?a=1&copy=2" would turn into a sign


def plain(text: str) -> str:
    """Undo the highlighting and escaping that services add to a title or snippet."""
    text = text[: 2 * MAX_ANSWER_CHARS]
    for _ in range(3 if "</" in text else 0):  # innermost first
        text = re.sub(_HIGHLIGHT, r"\2", text)
    if "&" in text:
        text = re.sub(_ENTITY, lambda found: unescape(found[0]), text)
    return text.replace("\ue000", "").replace("\ue001", "")  # some engines highlight with these


def clean_line(text: str, max_chars: int) -> str:
    return shorten(one_line(text[: 8 * max_chars].replace("\0", "")), max_chars)


def shorten(text: str, max_chars: int) -> str:
    if len(text) <= max_chars:
        return text
    space = text.rfind(" ", max_chars * 3 // 4, max_chars)
    return text[: space if space > 0 else max(max_chars - 1, 0)].rstrip() + "…"
