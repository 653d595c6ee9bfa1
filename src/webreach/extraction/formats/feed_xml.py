"""Parses a feed as people serve it, which is often not well-formed. No entity is ever defined, so none can expand."""

import html
import re
from html.entities import html5
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

_MAX_DEPTH = 200

_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<(?:\w+:)?(rss|feed|RDF)[\s>]", re.DOTALL | re.IGNORECASE)
_CDATA_OR_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos);)(#?\w{1,32};)?", re.DOTALL)
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TEXT_ELEMENT = re.compile(
    r"(<(title|description|summary|content|content:encoded)(?:\s[^<>]*)?(?<!/)>)(.*?)(?=</\2>|\Z)", re.DOTALL
)


class _Finished(Exception):
    pass


def parse_feed(text: str) -> Element | None:
    """Tags keep their prefixes, since feeds use prefixes that they never declare."""
    # Starting at the root leaves out the doctype with its entities, and anything printed before it.
    root = next((match for match in _ROOT.finditer(text) if match[1]), None)
    if root is None:
        return None
    text = text[root.start() :]
    tree = _parse(text)
    if tree is None:
        text = _CDATA_OR_AMPERSAND.sub(_repair_reference, _FORBIDDEN.sub("", text))
        tree = _parse(text)
    return tree if tree is not None else _parse(_TEXT_ELEMENT.sub(_quote_markup, text))


def _parse(text: str) -> Element | None:
    builder, parser, depth = TreeBuilder(), expat.ParserCreate(), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > _MAX_DEPTH:
            raise expat.ExpatError
        builder.start(tag, attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)
        if not depth:
            raise _Finished  # hosts append banners and scripts

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, builder.data
    try:
        parser.Parse(text, True)
    except _Finished:
        return builder.close()
    except expat.ExpatError:
        pass
    return None


def _repair_reference(match: re.Match[str]) -> str:
    if match[0].startswith("<"):
        return match[0]
    known = match[1] and (match[1] in html5 or match[1].startswith("#"))
    return html.escape(_FORBIDDEN.sub("", html.unescape(match[0])) if known else match[0])


def _quote_markup(match: re.Match[str]) -> str:
    """For HTML that was pasted in unescaped."""
    if "<" not in match[3] or "<![CDATA[" in match[3]:
        return match[0]
    return match[1].replace("xhtml", "html") + html.escape(match[3], quote=False)
