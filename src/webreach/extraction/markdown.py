"""Markdown for code, links and a document's own words, none of which can break out of its place."""

import re
from urllib.parse import quote, unquote

_STRUCTURE = r"""(?mx)
      ^[ ]{0,3}(?=\#{1,6}(?:\s|$) | > | ``` | ~~~ | \[page[ ]\d | [-=_*][-=_* \t]*+$ | \[[^\[\]\n]+\]:)
    | (?<!\\)\\*+(?=<(?!/?su[bp]>|https?:)[/!?a-zA-Z])
    | \](?=\()
"""
_PLAIN_URL = re.compile(r"[A-Za-z0-9:/._?=#~+,-]*")

_MAX_SPLIT_CHARS = 100_000  # a list of words takes twenty times the room of their text


def squeeze(text: str) -> str:
    """One space for each run of white space, and none at the ends."""
    if len(text) < _MAX_SPLIT_CHARS:
        return " ".join(text.split())
    pieces = (text[at : at + _MAX_SPLIT_CHARS] for at in range(0, len(text), _MAX_SPLIT_CHARS))
    return re.sub("  +", " ", "".join(re.sub(r"\s+", " ", piece) for piece in pieces)).strip()


def as_text(text: str) -> str:
    """Escape what would open a heading, quote, fence, tag or link, or pose as a page marker."""
    # Backslashes before a tag are doubled, or the last of them would cancel ours.
    return re.sub(_STRUCTURE, lambda found: found[0].replace("\\", "\\\\") + "\\", text)


def code_span(code: str) -> str:
    if "`" not in code:
        return f"` {code} `" if code[0] == code[-1] == " " else f"`{code}`"
    ticks = _more_backticks_than(code)
    return f"{ticks} {code} {ticks}"


def fenced(code: str, language: str = "") -> str:
    fence = _more_backticks_than(code) if "```" in code else "```"
    return f"{fence}{language}\n{code}\n{fence}"


def _more_backticks_than(code: str) -> str:
    return "`" * (1 + max(map(len, re.findall("`+", code))))


def link(label: str, url: str) -> str:
    label = re.sub(r"[\[\]\\`<~]", r"\\\g<0>", label)
    return f"[{label}]({link_target(url)})"


def link_target(url: str) -> str:
    """The address as it is written between a link's parentheses, also in a table."""
    if _PLAIN_URL.fullmatch(url):
        return url
    url = re.sub(r"(?:%[89A-F][0-9A-F])+", _decoded_word, url)
    url = re.sub(r"[\s<>\\`|\0-\x1f\x7f]", lambda found: quote(found[0]), url)
    url = re.sub(r"&(?=#?\w+;)", "&amp;", url)
    if ("(" in url or ")" in url) and not re.fullmatch(r"(?:[^()]++|\([^()]*+\))*+", url):
        return url.replace("(", "%28").replace(")", "%29")
    return url


def _decoded_word(found: re.Match[str]) -> str:
    """The same address to any URL parser, in a fifth of the tokens."""
    word = unquote(found[0])
    is_visible = word.isalpha() and not re.search("[\u115f\u1160\u3164\uffa0]", word)  # Hangul's blank letters
    return word if len(word) > 1 and is_visible else found[0]
