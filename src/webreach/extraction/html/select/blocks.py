"""One walk turns a page into a small tree: blocks of text at the leaves, the boxes that group them above."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from turbohtml import Element, Node, Text

from webreach.extraction.html.contact import holds_contact
from webreach.extraction.html.dom import BLOCK_TAGS, HEADING_TAGS

MAX_PARTS = 40_000  # scoring takes about 4 kB a part; the longest single-page manuals come near this

_LIST_TAGS = frozenset({"ul", "ol", "menu"})
_BLOCK_TAGS = BLOCK_TAGS - {"body", "dir", "hr"}
# A list or table without any of these is one block, so it can only stay or go whole.
_RICH_TAGS = _BLOCK_TAGS - _LIST_TAGS - {"li", "p", "caption", "thead", "tbody", "tfoot", "tr", "td", "th"}
_WHOLE_TAGS = _LIST_TAGS | {"pre", "table", "nav", "header", "footer", "aside", "form", "figure", "button", "label"}
_SMALL_MARGIN_CHARS = 400
_MAX_CELL_CHARS = 400  # a headerless table with a longer cell may be holding the page's columns
_MAX_SQUEEZED_WORDS = 20_000
_MAX_RUN_NODES = 200_000  # describing a block takes about 150 bytes for each of its nodes

_TRAIT_NAMES = (
    "h1", "h2", "h3", "h4", "h5", "p", "ul", "ol", "li", "dl", "dt", "dd", "table", "tr", "td", "th", "pre",
    "blockquote", "figure", "figcaption", "details", "summary", "main", "article", "section", "nav", "header",
    "footer", "aside", "form", "dialog", "address", "a", "button", "label", "input", "img", "time", "code", "strong",
    "em", "small", "span", "br", "tab", "tabpanel", "math", "cite", "del", "itemprop",
)  # fmt: skip
TRAITS = {name: 1 << bit for bit, name in enumerate(_TRAIT_NAMES)}
"""One bit for each tag or role that says what an element is for."""
_SYNONYMS = {
    "h6": "h5", "b": "strong", "i": "em", "kbd": "code", "tt": "code", "samp": "code", "menu": "ul",
    "picture": "img", "video": "img", "fieldset": "form", "search": "form", "caption": "figcaption",
    "navigation": "nav", "menubar": "nav", "banner": "header", "contentinfo": "footer", "complementary": "aside",
    "alertdialog": "dialog", "list": "ul", "listitem": "li", "heading": "h3", "tablist": "tab",
    "s": "del", "strike": "del", "grid": "table", "treegrid": "table",
}  # fmt: skip
_TRAIT_OF = TRAITS | {word: TRAITS[name] for word, name in _SYNONYMS.items()}
HEADING = sum({_TRAIT_OF[tag] for tag in HEADING_TAGS})
_MAX_SAMPLED = 12
_MAX_INLINE_NAMES = 3
_MAX_OWN_NAME_CHARS = 80
_MAX_NAME_CHARS = 240

Bools = np.ndarray[Any, np.dtype[np.bool_]]
Ints = np.ndarray[Any, np.dtype[np.int64]]
Hashes = np.ndarray[Any, np.dtype[np.uint32]]
Floats = np.ndarray[Any, np.dtype[np.float32]]
Doubles = np.ndarray[Any, np.dtype[np.float64]]


class _TooLarge(Exception):
    pass


def lay_out(body: Element) -> "Layout | None":
    """Split `body` into blocks and boxes, or return None if it is too large to score.

    The tree is left as it is. The walk recurses, so `body` must have passed `dom.limit_depth`.
    """
    try:
        return Layout(body)
    except _TooLarge:
        return None


class Layout:
    """Parts are blocks and boxes, children before parents. A wrapper is merged into the one part that it holds."""

    def __init__(self, body: Element) -> None:
        # One entry for each block, in reading order.
        self.texts: list[str] = []
        self.link_chars: list[int] = []
        self.link_counts: list[int] = []
        self.hrefs: list[str] = []  # of the first link
        self.item_counts: list[int] = []  # list items or table rows
        # One entry for each part.
        self.nodes: list[list[Node]] = []  # what to remove in order to drop the part
        self.parents: list[int] = []  # the root is its own parent
        self.starts: list[int] = []  # the part holds blocks[start:end]
        self.ends: list[int] = []
        self.traits: list[int] = []
        self.names: list[str] = []  # class, id and the like

        self.note_links: list[tuple[int, str]] = []  # links within the page from prose, by block
        # Nodes without text, such as images: the nodes, the part that holds them, the number of blocks before them.
        self.textless: list[tuple[list[Node], int, int]] = []

        self._boxes = _holders(body)
        self._microdata = set(body.select("[itemprop]"))
        self._annotated = self._microdata.union(body.select("[id],[role]"))
        self._add_box(body, "body", "")

    def _add_box(self, box: Element, tag: str, href: str) -> int | None:
        """Return the box's part, if it has text. `href` is of the link that it lies in, if any."""
        boxes, texts = self._boxes, self.texts
        parts: list[int] = []
        textless: list[tuple[list[Node], int]] = []
        run: list[Node] = []
        for child in box:
            if type(child) is Text:
                if run or not child.data.isspace():
                    run.append(child)
            elif type(child) is Element:
                child_tag = child.tag
                if child_tag not in _BLOCK_TAGS and child not in boxes:
                    run.append(child)
                    continue
                if run:
                    self._add_run(run, href, parts, textless)
                    run = []
                if child not in boxes or (child_tag in _WHOLE_TAGS and _is_one_block(child)):
                    part = self._add_whole(child, child_tag, href)
                else:
                    part = self._add_box(child, child_tag, (child.attr("href") or "") if child_tag == "a" else href)
                if part is None:
                    textless.append(([child], len(texts)))
                else:
                    parts.append(part)
        if run:
            self._add_run(run, href, parts, textless)
        if not parts:
            return None

        traits, names = self._describe(box, tag)
        part = parts[0]
        if len(parts) == 1:
            self.nodes[part] = [box]
            self.traits[part] |= traits
            if names and len(self.names[part]) < _MAX_NAME_CHARS:
                self.names[part] += f" {names}"
        else:
            part = self._add_part([box], self.starts[part], traits, names)
            for each in parts:
                self.parents[each] = part
        for nodes, position in textless:
            self.textless.append((nodes, part, position))
        return part

    def _add_run(self, run: list[Node], href: str, parts: list[int], textless: list[tuple[list[Node], int]]) -> None:
        """Text and inline elements that stand between blocks."""
        if len(run) > _MAX_RUN_NODES:
            raise _TooLarge
        text = run[0].text if len(run) == 1 else " ".join([node.text for node in run])
        if text := _squeeze_lines(text):
            inline: list[Element] = []
            for node in run:
                if type(node) is Element:
                    inline += node.iter_elements(None, True)
            parts.append(self._add_block(run, inline, text, href, 0, ""))
        else:
            textless.append((run, len(self.texts)))

    def _add_whole(self, element: Element, tag: str, href: str) -> int | None:
        if not (text := _squeeze_lines(" ".join(element.stripped_strings))):
            return None
        if tag == "nav" or tag == "pre":
            # The start of a menu or of code tells as much as all its links or colours would; a long menu is one link.
            inline = [*islice(element.iter_elements(), _MAX_SAMPLED)]
            if tag == "nav" and len(inline) == _MAX_SAMPLED:
                href = "/"
        else:
            inline = [*element.iter_elements()]
        traits, names = self._describe(element, tag)
        return self._add_block([element], inline, text, href, traits, names)

    def _describe(self, element: Element, tag: str) -> tuple[int, str]:
        """Return an element's traits and names."""
        traits, names = _TRAIT_OF.get(tag, 0), element.attr("class") or ""
        if element in self._annotated:
            role, datum = element.attr("role") or "", element.attr("itemprop")
            traits |= _TRAIT_OF.get(role, 0) | (TRAITS["itemprop"] if datum else 0)
            names = f"{datum or element.attr('id') or ''} {role} {names}"
        return traits, names if len(names) <= _MAX_OWN_NAME_CHARS else names[:_MAX_OWN_NAME_CHARS]

    def _add_block(
        self, nodes: list[Node], inline: list[Element], text: str, href: str, traits: int, names: str
    ) -> int:
        index = len(self.texts)
        link_chars, link_count = (len(text), 1) if href else (0, 0)
        item_count = 0
        if inline:
            for element in inline[:_MAX_INLINE_NAMES]:
                if name := element.attr("class"):
                    names += f" {name[:60]}"
            if self._microdata and not self._microdata.isdisjoint(inline):
                traits |= TRAITS["itemprop"]
                data = [element.attr("itemprop") or "" for element in inline if element in self._microdata]
                names += f" {' '.join(data[:_MAX_INLINE_NAMES])[:60]}"
            links = []
            for element in inline:
                tag = element.tag
                if tag == "a":
                    links.append(element)
                elif tag == "li" or tag == "tr":
                    item_count += 1
                traits |= _TRAIT_OF.get(tag, 0)
            if links and not href and (href := links[0].attr("href") or links[-1].attr("href") or ""):
                link_chars, link_count = len(_link_text(links)), len(links)
                if 2 * link_chars < len(text):
                    self.note_links += [(index, to) for link in links if (to := link.attr("href")) and to[0] == "#"]
        self.texts.append(text)
        self.link_chars.append(link_chars)
        self.link_counts.append(link_count)
        self.hrefs.append(href)
        self.item_counts.append(item_count)
        return self._add_part(nodes, index, traits, names)

    def _add_part(self, nodes: list[Node], start: int, traits: int, names: str) -> int:
        part = len(self.parents)
        if part == MAX_PARTS:
            raise _TooLarge
        self.nodes.append(nodes)
        self.parents.append(part)
        self.starts.append(start)
        self.ends.append(len(self.texts))
        self.traits.append(traits)
        self.names.append(names)
        return part


def _holders(body: Element) -> set[Node]:
    """Return the elements that hold a block-level element."""
    found: set[Node] = {body}
    for element in body.iter_elements(_BLOCK_TAGS):
        node = element.parent
        while node not in found and node is not None:
            found.add(node)
            node = node.parent
    return found


def _squeeze_lines(text: str) -> str:
    """Only line breaks are looked for: they come with nearly every run of white space, and are far quicker found."""
    text = text.strip()
    return " ".join(text.split(None, _MAX_SQUEEZED_WORDS)) if "\n" in text else text


def _link_text(links: list[Element]) -> str:
    return _squeeze_lines(links[0].text if len(links) == 1 else " ".join([link.text.strip() for link in links]))


def _holds(element: Element, tags: Iterable[str]) -> bool:
    return next(element.iter_elements(tags), None) is not None


def _is_one_block(element: Element) -> bool:
    tag = element.tag
    if tag == "pre":
        return True
    if tag == "table":
        return not _holds(element, _RICH_TAGS) and (
            _holds(element, ("th",))
            or all(len(td.text.strip()) <= _MAX_CELL_CHARS for td in element.iter_elements("td"))
        )
    if tag in _LIST_TAGS:
        return not _holds(element, _RICH_TAGS)
    # Menus and other margins hold half of a page's boxes, and nothing is gained by judging those one by one.
    if _holds(element, ("h1", "main", "pre")):
        return False
    if tag == "nav" and not _holds(element, ("p", "article", "table")):
        return True
    chars = sum(map(len, element.stripped_strings))
    if chars <= _SMALL_MARGIN_CHARS:
        return True
    if tag not in ("nav", "header", "footer") or (tag != "nav" and holds_contact(element.text)):
        return False
    return chars <= 1.4 * len(_link_text([*element.iter_elements("a")])) + _SMALL_MARGIN_CHARS


class Tree(NamedTuple):
    """Every array but `blocks` has an entry for each part. The index of a missing part is the number of parts."""

    blocks: Ints  # the part that each block is
    parents: Ints
    starts: Ints
    ends: Ints
    before: Ints  # the previous sibling, or else the block before
    after: Ints
    leads: Ints  # a box's first block; the heading that a block stands under
    depths: Ints
    jumps: list[Ints]  # the ancestor 1, 2, 4, ... levels up, with one more entry for the missing part
    traits: Ints
    inherited: Ints  # the part's traits and those of all that hold it

    def totals(self, values: Bools | Floats | Doubles) -> Doubles:
        """Sum the blocks' values, along the last axis, over each part."""
        running = running_sums(values)
        return running.take(self.ends, axis=-1) - running.take(self.starts, axis=-1)

    def nearest(self, is_marked: Bools) -> Ints:
        """Return each part's nearest marked part: itself or a box that holds it. The root must be marked."""
        nearest = np.where(is_marked, np.arange(len(is_marked)), self.parents)
        for _ in self.jumps:
            nearest = nearest[nearest]
        return nearest


def relate(layout: Layout) -> Tree:
    """Return the tree of a layout that has at least one block."""
    missing = len(layout.parents)
    above = np.array([*layout.parents[:-1], missing, missing])
    parents, starts, ends = above[:-1], np.array(layout.starts), np.array(layout.ends)
    inherited = np.array([*layout.traits, 0])
    traits = inherited[:-1].copy()
    padded = np.concatenate([(ends - starts == 1).nonzero()[0], [missing]])
    blocks = padded[:-1]

    before, after = padded[starts - 1], padded[ends]
    order = parents.argsort(kind="stable")
    siblings = (parents[order[1:]] == parents[order[:-1]]).nonzero()[0]
    before[order[siblings + 1]] = order[siblings]
    after[order[siblings]] = order[siblings + 1]

    leads = blocks[starts]
    latest_heading = np.maximum.accumulate(np.where(traits[blocks] & HEADING, np.arange(len(blocks)), -1))
    leads[blocks[1:]] = padded[latest_heading[:-1]]
    leads[blocks[0]] = missing

    jumps = [above]
    while (further := jumps[-1][jumps[-1]]).min() < missing:
        jumps.append(further)
    depths = (above != missing).astype(np.intp)
    for jump in jumps:
        depths += depths[jump]
        inherited |= inherited[jump]
    return Tree(blocks, parents, starts, ends, before, after, leads, depths[:-1], jumps, traits, inherited[:-1])


def running_sums(values: Bools | Floats | Doubles) -> Doubles:
    """Return the sum of the values before each one along the last axis, and last of them all."""
    running = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    running[..., 1:] = values
    return np.add.accumulate(running, axis=-1, out=running)
