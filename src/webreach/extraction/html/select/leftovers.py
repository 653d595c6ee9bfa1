"""Drop what stands inside the content and tells a reader nothing: tables of contents, polls, labels of nothing."""

import re
from collections import Counter

from turbohtml import Element

from webreach.extraction.html.select.blocks import HEADING, TRAITS, Bools, Layout
from webreach.extraction.html.select.features import Features

_LISTS = TRAITS["ul"] | TRAITS["ol"]
_LABELS = HEADING | TRAITS["summary"]
_WHOLES = TRAITS["table"] | TRAITS["li"] | TRAITS["dl"] | TRAITS["pre"]
_POLL = (
    r"(?i)(?:(?:was|is) (?:this|the)|did you find (?:this|the))(?: page| article| content| information| guide)?"
    r" (?:helpful|useful)(?: to you)? ?\?(?: yes ?/? ?no)?"
)
_STOCK_LABEL = (
    r"(?i)(?:(?:table of )?contents|on this page|in this article|related \w+|recommended for you|you m\w+ also like):?"
)
_AD_LABELS = ("advertisement", "anzeige", "werbung", "publicité", "publicidad", "publicidade", "реклама")
_MAX_LABEL_CHARS = 30
_MAX_POLL_CHARS = 200
_CLOSING_BLOCKS = 6
_MAX_BARE_LABELS = 8  # any more, and they are what the page lists
_MIN_ENTRIES = 3


def drop_leftovers(layout: Layout, features: Features, kept: Bools) -> None:
    """Change `kept` in place. At least one block stays."""
    _drop_contents_tables(layout, features, kept)
    _drop_poll(layout, features, kept)
    _drop_ad_labels(layout, features, kept)
    _drop_bare_labels(layout, features, kept)


def _drop_contents_tables(layout: Layout, features: Features, kept: Bools) -> None:
    """Links within the page lead nowhere in Markdown, and the headings that they repeat are there anyway."""
    tree = features.tree
    for block in (kept & (features.link_shares > 0.8)).nonzero()[0].tolist():
        if not layout.hrefs[block].startswith("#") or layout.link_counts[block] < _MIN_ENTRIES:
            continue
        part = tree.blocks[block]
        if not layout.traits[part] & _LISTS or tree.inherited.take(tree.parents[part], mode="clip") & _WHOLES:
            continue
        links = [link for node in layout.nodes[part] if type(node) is Element for link in node.iter_elements("a")]
        if not all((link.attr("href") or "").startswith("#") for link in links):
            continue
        headings = kept[block + 1 :] & ((tree.traits[tree.blocks[block + 1 :]] & HEADING) > 0)
        if 2 * headings.sum() >= len(links):
            kept[block] = False
        return  # a page has one, and counting headings for each of many lists would take quadratic time


def _drop_poll(layout: Layout, features: Features, kept: Bools) -> None:
    """The question whether the page helped goes with the small box around it."""
    tree, blocks = features.tree, kept.nonzero()[0]
    for block in blocks[1:][-_CLOSING_BLOCKS:].tolist():
        if re.fullmatch(_POLL, layout.texts[block]) and not tree.inherited[part := tree.blocks[block]] & _WHOLES:
            box = layout.parents[part]
            is_own = layout.starts[box] > blocks[0] and block - layout.starts[box] <= 1
            if is_own and features.part_lengths[box] < _MAX_POLL_CHARS:
                part = box
            kept[layout.starts[part] : layout.ends[part]] = False


def _drop_ad_labels(layout: Layout, features: Features, kept: Bools) -> None:
    """A script fills the slot, so the page holds only its label. As a heading or an item, the word is content."""
    tree = features.tree
    for block in (kept & (features.lengths < _MAX_LABEL_CHARS)).nonzero()[0].tolist():
        is_label = layout.texts[block].strip("-–— ").lower() in _AD_LABELS
        if is_label and block > kept.argmax() and not tree.inherited[tree.blocks[block]] & (_WHOLES | _LABELS):
            kept[block] = False


def _drop_bare_labels(layout: Layout, features: Features, kept: Bools) -> None:
    """A short heading goes when all that it stood over went, unless it is a link or one of a series of names."""
    tree, blocks = features.tree, kept.nonzero()[0]
    traits = tree.traits[tree.blocks[blocks]]
    is_suspect = (traits & _LABELS) > 0
    is_suspect[:-1] &= is_suspect[1:] | (blocks[1:] - blocks[:-1] > 1)
    is_suspect[-1] = True
    bare: list[int] = []
    for at in is_suspect.nonzero()[0].tolist():
        block = int(blocks[at])
        text, own = layout.texts[block], int(traits[at])
        if len(blocks) == 1 or len(text) > _MAX_LABEL_CHARS or layout.link_chars[block] or own & TRAITS["h1"]:
            continue
        is_followed = block + 1 < len(kept) and kept[block + 1]
        is_emptied = block + 1 < len(kept) and not is_followed
        following = int(traits[at + 1]) & HEADING if at + 1 < len(blocks) else TRAITS["h1"]
        ends_here = 0 < following <= (own & HEADING or HEADING)  # a deeper heading has a higher bit
        if re.fullmatch(_STOCK_LABEL, text):
            is_bare = is_emptied or ends_here
        else:
            is_bare = at > 0 and is_emptied and ends_here and bool(own & HEADING)
        if is_bare and not tree.inherited[tree.blocks[block]] & _WHOLES:
            bare.append(block)
    if not 0 < len(bare) < min(len(blocks), _MAX_BARE_LABELS):
        return
    pictured = {
        position - 1
        for nodes, _, position in layout.textless
        if position - 1 in bare
        and any(type(node) is Element and next(node.iter_elements("img", True), None) is not None for node in nodes)
    }
    shapes = features.shapes[tree.blocks[bare]].tolist()
    counts = Counter(shapes)
    for block, shape in zip(bare, shapes, strict=True):
        if block not in pictured and counts[shape] < _MIN_ENTRIES:
            kept[block] = False
