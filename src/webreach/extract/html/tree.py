"""Ways to look through a parsed page."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import cast

from turbohtml import Element, Node, Text

from webreach.extract.html.characters import squeeze

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
HEADINGS = ",".join(HEADING_TAGS)
BLOCK_TAGS = frozenset({
    "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog", "dir", "div",
    "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "legend", "li",
    "main", "menu", "nav", "ol", "p", "pre", "search", "section", "summary", "table", "tbody", "td", "tfoot", "th",
    "thead", "tr", "ul",
}) | frozenset(HEADING_TAGS)  # fmt: skip
_CHROME_TAGS = ("nav", "header", "footer", "aside")
_CHROME_ROLES = ("navigation", "banner", "contentinfo")
CHROME = ",".join([*_CHROME_TAGS, *(f"[role={role}]" for role in _CHROME_ROLES)])
CONTENT = "main,article,[role=main]"
_NOT_PROSE = frozenset((*_CHROME_TAGS, "button", "label"))
_LABEL_CHARS = 50
_MAX_PARAGRAPHS = 200
_MAX_SCANS = 20  # most pages are asked for few of their classes; after so many, indexing them all is cheaper


class ClassIndex:
    """The elements under a root by class name. One pass here costs less than twenty class selectors."""

    def __init__(self, root: Element) -> None:
        self._first: dict[str, Element] = {}  # by attribute; a list for each would double the size of the index
        self._others: defaultdict[str, list[Element]] = defaultdict(list)
        first, others = self._first, self._others
        for element in root.select("[class]"):
            value = element.attr("class") or ""
            if value in first:
                others[value].append(element)
            else:
                first[value] = element
        self._names = dict.fromkeys(" ".join(first).split())
        self._listed = "\n".join(["", *self._names, ""])
        self._lowered = self._listed.encode("ascii", "replace").lower()  # of the same length
        self._attributes_by_name: dict[str, list[str]] = {}
        self._scans_left = _MAX_SCANS

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def named(self, names: Iterable[str]) -> list[Element]:
        """Elements that have any of these classes, each once, in no particular order."""
        found: list[Element] = []
        if present := list(filter(self._names.__contains__, names)):
            for value in dict.fromkeys(chain.from_iterable(map(self._attributes_with, present))):
                found += self._first[value], *self._others.get(value, ())
        return found

    def _attributes_with(self, name: str) -> list[str]:
        if self._scans_left:
            self._scans_left -= 1
            return [value for value in self._first if name in value and name in value.split()]
        if not self._attributes_by_name:
            for value in self._first:
                for each in value.split():
                    self._attributes_by_name.setdefault(each, []).append(value)
        return self._attributes_by_name[name]

    def containing(self, part: str, pattern: str) -> list[Element]:
        """Elements with a class that matches `pattern`, which is only tried on names with `part` in any case."""
        names, sought, found = self._listed, part.encode(), []
        at = self._lowered.find(sought)
        while at >= 0:
            end = names.index("\n", at)
            name = names[names.rindex("\n", 0, at) + 1 : end]
            if re.search(pattern, name):
                found.append(name)
            at = self._lowered.find(sought, end)
        return self.named(found)


def child_elements(element: Node) -> list[Element]:
    return [child for child in element if type(child) is Element]


def count_elements(root: Node) -> int:
    return int(cast("float", root.xpath("count(descendant::*)")))


def lazy_children(parent: Node) -> Iterator[Node]:
    """Plain iteration first makes an object for every child, which takes 80 bytes each."""
    if not is_small(parent, 0):
        yield (first := parent[0])
        yield from first.next_siblings


def parent_of(node: Node) -> Element | None:
    parent = node.parent
    return parent if isinstance(parent, Element) else None


def lineage(element: Element, levels: int) -> Iterator[Element]:
    """The element and its nearest ancestors."""
    yield element
    yield from (ancestor for ancestor in islice(element.ancestors, levels) if isinstance(ancestor, Element))


def element_before(node: Node) -> Element | None:
    """The previous sibling element, if no text stands in between."""
    return _adjacent(node.previous_siblings)


def element_after(node: Node) -> Element | None:
    return _adjacent(node.next_siblings)


def _adjacent(siblings: Iterator[Node]) -> Element | None:
    for sibling in islice(siblings, 8):
        if isinstance(sibling, Element):
            return sibling
        if isinstance(sibling, Text) and sibling.data.strip():
            break
    return None


def names_of(element: Element) -> str:
    """Class and id, in lower case, for matching against naming conventions."""
    return f"{element.attr('class') or ''} {element.attr('id') or ''}".lower()


def text_of(node: Node) -> str:
    return squeeze(node.text)


def replace(old: Element, new: Node) -> None:
    if old.parent is not None:
        old.replace_with(new)


def paragraphs_of(body: Element, enough_chars: int, outside: str = CHROME) -> str:
    """The text of the first paragraphs outside site furniture, up to about `enough_chars`."""
    text = ""
    for paragraph in islice(body.iter_elements("p"), _MAX_PARAGRAPHS):
        if not paragraph.closest(outside) and len(text := f"{text} {text_of(paragraph)}".strip()) >= enough_chars:
            break
    return text


def prose_of(body: Element, enough_chars: int) -> str:
    """The text outside short links, controls and site furniture, up to about `enough_chars`."""
    if len(paragraphs := paragraphs_of(body, enough_chars)) >= enough_chars:
        return paragraphs  # the usual case, without a walk through the menus
    pieces: list[str] = []
    size = 0
    stack = [lazy_children(body)]
    while stack and size < enough_chars:
        node = next(stack[-1], None)
        if node is None:
            stack.pop()
        elif type(node) is Text:
            if piece := squeeze(node.data):
                pieces.append(piece)
                size += len(piece) + 1
        elif type(node) is Element and _may_hold_prose(node):
            stack.append(lazy_children(node))
    return " ".join(pieces)


def _may_hold_prose(element: Element) -> bool:
    if element.tag == "a":
        return len(text_of(element)) > _LABEL_CHARS
    if element.tag in _NOT_PROSE or element.attr("role") in _CHROME_ROLES:
        return element.select_one("main") is not None  # left unclosed, it holds the page
    return True


def is_small(node: Node, max_children: int) -> bool:
    """Unlike `len`, this does not count all the children of a node that has thousands."""
    try:
        node[max_children]
    except IndexError:
        return True
    return False
