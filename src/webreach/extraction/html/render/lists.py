"""Rebuild the lists that editors write flat, as paragraphs or as boxes with roles."""

import re
from itertools import pairwise

from turbohtml import Element, Text

from webreach.extraction.html.dom import (
    BLOCK_TAGS,
    HEADINGS,
    child_elements,
    element_after,
    element_before,
    lineage,
    parent_of,
)

_LIST_TAGS = ("ul", "ol")
_MAX_LEVELS = 9  # as in word processors; the walk recurses
_LEVEL = r"(?i)(?<!list-)(?<!indent-)level"


def put_in_front(box: Element, words: str) -> None:
    """Start the box's first line with these words, outside any link, emphasis or code."""
    while True:
        first = next((node for node in box if node.text.strip() and isinstance(node, Text | Element)), None)
        if not isinstance(first, Element) or first.tag in ("pre", *_LIST_TAGS):
            break
        if first.tag not in BLOCK_TAGS and next(first.iter_elements(BLOCK_TAGS), None) is None:
            break
        box = first
    if first is None:
        box.append(Text(words))
    else:
        first.insert_before(Text(words))


def list_by_role(box: Element) -> None:
    """Site builders give the role to grids of cards and rows of links too, which read better without bullets."""
    items = [child for child in child_elements(box) if child.attr("role") == "listitem"]
    if box.tag not in ("div", "span") or all(item.tag == "a" or item.select_one("a") for item in items):
        return
    if not box.select_one(f"{HEADINGS},img,p+p,div:not([role])+div:not([role])"):
        box.tag = "ul"
        for item in items:
            if item.tag == "a":
                item.wrap(Element("li"))
            else:
                item.tag = "li"


def list_paragraph(paragraph: Element) -> None:
    """Word writes an item as a paragraph that starts with its bullet or number."""
    marker = paragraph.select_one("[style*=mso-list i][style*=ignore i]")
    if marker is None or paragraph.parent is None or paragraph.tag != "p":
        return
    label = marker.text.strip()
    number = re.fullmatch(r"(\d{1,8})[.)]", label)
    marker.text = "" if number or (len(label) < 2 and not label.isdigit()) else f"{label} "
    tag, owner = "ol" if number else "ul", element_before(paragraph)
    if owner is None or owner.tag != tag:
        paragraph.insert_before(owner := Element(tag))
    paragraph.tag = "li"
    if number:
        paragraph.attrs["value"] = number[1]
    owner.append(paragraph)


def nest_items(levels: dict[Element, int]) -> None:
    """Put each item inside the last one before it that is less deep, in its own list or in one that it continues."""
    for paragraph in [box for box in levels if box.tag == "p"]:
        _list_typed_bullets(paragraph)
    owners = dict.fromkeys(parent_of(box) if box.tag == "li" else box for box in levels)
    # Lists that are nested already would become too deep to walk.
    lists = [box for box in owners if box is not None and box.tag in _LIST_TAGS and not box.matches("li li *")]
    following = {before: box for box in lists if (before := _list_before(box)) is not None}
    continuing = set(following.values())
    for box in dict.fromkeys([*following, *lists]):
        if box not in continuing:
            run = [box]
            while run[-1] in following:
                run.append(following[run[-1]])
            items = [(item, owner) for owner in run for item in child_elements(owner) if item.tag == "li"]
            _nest([(item, owner, levels.get(item, levels.get(owner, 0))) for item, owner in items])


def _list_typed_bullets(indented: Element) -> None:
    """Paragraphs that start with a bullet read well as they are, until one is indented under another."""
    first, box = None, indented if _bullet_of(indented) else None
    while box is not None and _bullet_of(box):
        first, box = box, element_before(box)
    if first is None or first == indented:
        return
    first.insert_before(owner := Element("ul"))
    while (box := element_after(owner)) is not None and (text := _bullet_of(box)):
        text.data = text.data.lstrip()[1:]
        box.tag = "li"
        owner.append(box)


def _bullet_of(box: Element) -> Text | None:
    texts = (node for node in box.descendants if type(node) is Text and node.data.strip())
    first = next(texts, None) if box.tag == "p" else None
    return first if first is not None and re.match(r"\s*(?:[•◦▪■○●·・]|[-–*]\s)", first.data) else None


def _list_before(box: Element) -> Element | None:
    """Some editors wrap each list in a box of its own."""
    for wrapper in lineage(box, 1):
        if (before := element_before(wrapper)) is not None:
            if wrapper == box:
                return before if before.tag in _LIST_TAGS else None
            is_alike = wrapper.tag == before.tag == "div" and wrapper.attr("class") == before.attr("class")
            return before.select_one(":scope>:is(ul,ol):only-child") if is_alike else None
    return None


def _nest(items: list[tuple[Element, Element, int]]) -> None:
    """Each item comes with its list and its level."""
    if not items or any(level < items[0][2] for _, _, level in items) or _are_grades(items):
        return
    above: list[tuple[Element, Element, int]] = []
    sublists: dict[Element, Element] = {}
    for item, owner, level in items:
        while above and (above[-1][2] >= level or len(above) == _MAX_LEVELS):
            above.pop()
        if above:
            parent, parents_owner, _ = above[-1]
            if parent not in sublists or sublists[parent].tag != owner.tag:
                kept = ("start", "type") if owner != parents_owner else ()
                sublists[parent] = Element(owner.tag, {name: owner.attr(name) or "" for name in kept})
                parent.append(sublists[parent])
            sublists[parent].append(item)
        above.append((item, owner, level))


def _are_grades(items: list[tuple[Element, Element, int]]) -> bool:
    """A bare "level" may be that of a course or a skill. A depth is on every item, and rises by one step at a time."""
    has_level = [bool(item.attr("data-level") or re.search(_LEVEL, item.attr("class") or "")) for item, _, _ in items]
    return any(has_level) and (not all(has_level) or any(after[2] > before[2] + 1 for before, after in pairwise(items)))
