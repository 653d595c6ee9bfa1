"""Show who answers whom: a reply is quoted once for each post above it, and starts with an arrow."""

import re
from collections import defaultdict
from itertools import islice, takewhile

from turbohtml import Element, Text

from webreach.extraction.html.dom import (
    ClassIndex,
    child_elements,
    has_words,
    is_small,
    lineage,
    names_of,
    parent_of,
    select_each,
)
from webreach.extraction.html.render.lists import put_in_front

QUOTES = "data-quotes"
"""On a `blockquote`, how many it stands for. As many elements would make the tree too deep to walk."""
_ARROW = "↳ "  # which tells a reply from a quotation
_PARENT_IDS = ("data-parent-id", "data-parent", "data-reply-to")
_OWN_IDS = ("id", "data-id", "data-comment-id", "data-post-id")
_CITED_CHARS = 50
_THREAD = r"comment(?!ar)|repl(?:y|ies)|thread|discussion|(?<![a-z])(?:cmt|msg|message|posts?)(?![a-z])"
_POST = r"(?i)(?:comment|reply)(?:[-_]{0,2}(?:item|node|thread|wrap|wrapper|container))?(?:__[\w-]{5,6})?$"
_REPLIES = (
    r"(?i)(?:replies|children|^child|^indented|(?:sub|child|nested)[-_]?comments)(?:[-_]+(?:list|wrap\w*|container))?$"
)


def quote_replies(root: Element, classes: ClassIndex, levels: dict[Element, int]) -> None:
    """The levels that this uses up are taken out of `levels`."""
    marked, answering = select_each(root, "[itemprop=comment]", ",".join(f"[{name}]" for name in _PARENT_IDS))
    posts = dict.fromkeys(classes.containing("comment", _POST) + classes.containing("reply", _POST) + marked)
    posts |= {box: None for box in levels if "-" in box.tag and re.search(_POST, box.tag)}
    if not posts and not levels and not answering:
        return
    depths = dict.fromkeys(_nested(posts), 1)
    if posts:
        holders = {box for reply in depths for box in lineage(reply, 4)}
        for part in ("replies", "child", "indented", "comments"):
            for box in classes.containing(part, _REPLIES):
                if box not in holders:
                    depths |= dict.fromkeys(_held_replies(box, posts), 1)
    depths |= _flat(levels)
    _name_parents([post for post in answering if post not in depths and _is_a_post(post)])
    has_bullets: dict[Element, bool] = {}
    for reply, depth in depths.items():
        if reply.tag == "li" and (owner := parent_of(reply)) is not None:
            if owner not in has_bullets:
                has_bullets[owner] = owner.select_one("h1,h2,h3,h4") is None
            if has_bullets[owner]:
                continue  # they show its depth
        levels.pop(reply, None)
        if reply.parent is not None and has_words(reply) and not reply.closest("pre"):
            put_in_front(reply, _ARROW)
            reply.wrap(Element("blockquote", {QUOTES: str(depth)}))


def _name_parents(replies: list[Element]) -> None:
    """Where posts stand in order of time, a depth would point to the wrong one. So a reply cites its parent."""
    openings = {
        re.sub(r"^\D+(?=\d+$)", "", name): " ".join(islice(post.stripped_strings, 4))[:_CITED_CHARS]
        for thread in filter(None, dict.fromkeys(map(parent_of, replies)))
        for post in child_elements(thread)
        for name in filter(None, map(post.attr, _OWN_IDS))
    }
    for reply in replies:
        name = next(filter(None, map(reply.attr, _PARENT_IDS)), "")
        if (opening := openings.get(re.sub(r"^\D+(?=\d+$)", "", name))) and has_words(reply):
            reply.insert(0, Element("p", None, [Text(f"{_ARROW}In reply to “{opening}…”")]))


def _nested(posts: dict[Element, None]) -> list[Element]:
    """Posts inside a post that is built alike. A post's own body is often named "comment" too, but is not."""
    replies = []
    shapes: dict[Element, dict[tuple[str, str], Element]] = {}
    for post in posts:
        way = list(lineage(post, 6))
        outer = next((box for box in way[1:] if box in posts and _kind(box) == _kind(post)), None)
        if outer is not None:
            for box in (post, outer):
                if box not in shapes:
                    parts = islice((part for part in box if type(part) is Element), 8)
                    shapes[box] = {_kind(part): part for part in reversed(list(parts)) if has_words(part)}
            if any(kind in shapes[post] and part not in way for kind, part in shapes[outer].items()):
                replies.append(post)
    return replies


def _kind(box: Element) -> tuple[str, str]:
    names = (box.attr("class") or "").split()
    return box.tag, next((name for name in names if re.search(_POST, name)), names[0] if names else "")


def _held_replies(box: Element, posts: dict[Element, None]) -> list[Element]:
    """What a box of replies holds, if it lies in a post or follows one."""
    before = (node for node in islice(box.previous_siblings, 4) if type(node) is Element)
    if not any(each in posts for each in (*islice(box.ancestors, 3), *before)):
        return []
    while is_small(box, 3) and len(only := child_elements(box)) == 1 and only[0].tag in ("ul", "ol"):
        box = only[0]
    named = (child for child in child_elements(box) if child in posts or _is_a_post(child))
    return [child for child in named if child.tag not in ("a", "span", "button", "label", "form")]


def _flat(levels: dict[Element, int]) -> dict[Element, int]:
    """The depths of posts that follow each other, and differ only in their indent."""
    threads: defaultdict[Element | None, dict[Element, int]] = defaultdict(dict)
    for box, level in levels.items():
        if box.tag not in ("p", "a", "input", "ul", "ol", "blockquote") and (row := _row_of(box)) is not None:
            threads[parent_of(row)][row] = level
    depths: dict[Element, int] = {}
    for thread, rows in threads.items():
        if thread is None or thread.tag == "form" or not (any(map(_is_a_post, rows)) or _is_a_thread(thread)):
            continue
        kinds = {_kind(row) for row in rows}
        alike = [row for row in child_elements(thread) if row in rows or (_kind(row) in kinds and has_words(row))]
        ranks = {level: at for at, level in enumerate(sorted({rows.get(row, 0) for row in alike}))}
        depths |= {row: ranks[level] for row, level in rows.items() if ranks[level]}
    return depths


def _is_a_post(box: Element) -> bool:
    return re.search(_THREAD, f"{box.tag} {names_of(box)}") is not None


def _is_a_thread(box: Element) -> bool:
    names = names_of(box.closest("table") or box if box.tag == "tbody" else box)
    return re.search(r"comments|comment.?(?:tree|list)|replies|thread|discussion", names) is not None


def _row_of(box: Element) -> Element | None:
    """The widest box that an indent applies to. An empty box indents what stands beside it."""
    near = takewhile(lambda each: each == box or is_small(each, 12), lineage(box, 3))
    row = next(filter(has_words, near), None)
    if row is None:
        return None
    for parent in islice(lineage(row, 6), 1, None):
        if not is_small(parent, 8) or any(node != row and has_words(node) for node in parent):
            break
        row = parent
    return row
