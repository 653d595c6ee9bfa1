"""Markup that the browser or a small script moves into place: streamed chunks, shadow trees, noscript."""

import re
from itertools import islice

from turbohtml import Comment, Element, Node

from webreach.extraction.html.dom import element_after, element_before, parent_of, text_of
from webreach.extraction.html.links import image_source

_REACT_SEGMENT = r"(.*)S:([0-9a-f]+)"
_QUOTED = r"""["'`]#?([\w:.-]{1,80})["'`]"""
_MOVES_NODES = r"replaceWith|replaceChild|appendChild|\.append\(|innerHTML|insertBefore|hidden|^\s*[\w$.]+\("
_ASKS_FOR_SCRIPTS = r"(?i)javascript|\bjs\b|scripts?\b|browser|navigateur|navegador"
_NOTICE_CHARS = 500
_MAX_FALLBACK_NODES = 500


def _content_of(template: Element) -> list[Node]:
    """A template's children are in a fragment of their own."""
    return list(template[0] if template.tag == "template" and len(template) else template)


def place_streamed(body: Element, ids: dict[str, Element]) -> None:
    """Put each chunk that a server sent late, in a hidden box, where its placeholder stands."""
    for box in body.select("[hidden],template[id]"):
        # React sends table rows as <table hidden><tbody id="S:1">.
        chunk = box.select_one("[id*='S:']") if box.tag == "table" and not box.attr("id") else box
        name = chunk.attr("id") if chunk else None
        if chunk is None or not name:
            continue
        if segment := re.fullmatch(_REACT_SEGMENT, name):
            slot = ids.get(f"{segment[1]}B:{segment[2]}") or ids.get(f"{segment[1]}P:{segment[2]}")
        elif (script := element_after(box)) and script.tag == "script" and len(source := script.text) < 2000:
            quoted = re.findall(_QUOTED, source)
            if name not in quoted or not re.search(_MOVES_NODES, source):
                continue
            slot = next((ids[n] for n in (*quoted, f"pl-{name}") if n != name and n in ids), None)
            if slot is None and "hidden" not in source:
                continue
        else:
            continue
        if slot is None or slot.closest("body") is None or box in slot.ancestors or slot in box.ancestors:
            slot = box
        else:
            _remove_fallback(slot)
        if slot.parent is not None:
            slot.insert_before(*_content_of(chunk))
            slot.extract()
            box.extract()


def _remove_fallback(slot: Element) -> None:
    """The loading state stands between <!--$?--> and <!--/$--> (React), or before a comment that names the slot."""
    opening = slot.previous_sibling
    is_react = isinstance(opening, Comment) and opening.data == "$?"
    depth, fallback = 1, []
    for node in islice(slot.next_siblings, _MAX_FALLBACK_NODES):
        fallback.append(node)
        if not isinstance(node, Comment):
            continue
        depth += node.data.startswith("$") - (node.data == "/$")
        if (is_react and not depth) or node.data == slot.attr("id"):
            for part in fallback:
                part.extract()
            return


def attach_shadow_trees(templates: list[Element]) -> None:
    for template in reversed(templates):
        host = parent_of(template)
        if host is None or not (template.attr("shadowrootmode") or template.attr("shadowroot")):
            continue
        template.extract()
        light: dict[str, list[Node]] = {}
        for child in list(host):
            light.setdefault((isinstance(child, Element) and child.attr("slot")) or "", []).append(child.extract())
        host.extend(_content_of(template))
        for slot in host.select("slot"):
            if assigned := light.pop(slot.attr("name") or "", None):
                slot.clear()
                slot.extend(assigned)
            slot.tag = "span"
        # A component's script may add the slot later; text is never lost for want of one.
        host.extend(node for nodes in light.values() for node in nodes)


def open_noscripts(body: Element, noscripts: list[Element]) -> bool:
    """Keep the content written for readers without scripts. Return whether the page asks for scripts."""
    asks_for_scripts = False
    texts = {}
    for noscript in noscripts:
        if text := text_of(noscript):
            if (
                len(text) < _NOTICE_CHARS
                and re.search(_ASKS_FOR_SCRIPTS, text)
                and not noscript.select_one("article,main")
            ):
                asks_for_scripts = True
                if rest := _without_notice(noscript):
                    texts[noscript] = rest
                else:
                    noscript.extract()
            else:
                texts[noscript] = text
        elif noscript.parent != body and noscript.select_one("img[alt]:not([alt=''])"):  # else it counts visits
            for lazy_twin in (element_before(noscript), element_after(noscript)):
                if lazy_twin is not None and lazy_twin.tag == "img" and not image_source(lazy_twin):
                    lazy_twin.extract()
            noscript.tag = "span"
        else:
            noscript.extract()
    if texts:
        page = text_of(body)
        shown_chars = len(page) - sum(map(len, texts.values()))
        for noscript, text in texts.items():
            is_content = len(text) > _NOTICE_CHARS or 2 * len(text) > shown_chars or noscript.select_one("pre,table")
            if is_content and (len(texts) > 100 or page.count(text[-200:]) == text.count(text[-200:])):
                noscript.tag = "div"
            else:
                noscript.extract()
    return asks_for_scripts


def _without_notice(noscript: Element) -> str:
    """Remove the paragraphs that ask for scripts. Return the text that is left, if it is enough to be content."""
    for block in noscript.select("p,div:not(:has(p,div))")[:20]:
        if re.search(r"(?i)javascript|\bjs\b", block.text):
            block.extract()
    rest = text_of(noscript)
    return rest if len(rest) > _NOTICE_CHARS / 4 and not re.search(_ASKS_FOR_SCRIPTS, rest) else ""
