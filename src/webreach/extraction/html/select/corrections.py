"""From scores to a choice of blocks.

First comes the cut with the best expected F1. Rules then keep the content whole, and drop what stands inside it and
tells a reader nothing.
"""

import re
from collections import Counter

import numpy as np
from turbohtml import Element

from webreach.extraction.html.dom import HEADING_TAGS
from webreach.extraction.html.select.blocks import HEADING, TRAITS, Bools, Layout, running_sums
from webreach.extraction.html.select.features import Features
from webreach.extraction.html.select.network import Scores
from webreach.extraction.html.tables import is_data_table

_TEMPERATURE = 1.3  # the F1 loss makes the network too sure
_BIAS = -0.1
_SURE_CHANCE = 0.7
# The least chance at which a block inside the content is kept, by what it is.
_SHORT_PAGE_CHANCE = 0.3
_LINE_CHANCE = 0.2
_LABEL_CHANCE = 0.05
_FAINT_CHANCE = 0.03
_EXHIBIT_CHANCE = 0.01
_SHORT_GAP_CHARS = 200
_SHORT_PAGE_CHARS = 1500
_THIN_CHARS = 400
_SENTENCE_CHARS = 50
_CONTROL_CHARS = 25
_BYLINE_CHARS = 80

_FURNITURE = TRAITS["nav"] | TRAITS["dialog"]
_CONTENT = TRAITS["main"] | TRAITS["article"]
_MARGINS = TRAITS["header"] | TRAITS["footer"] | TRAITS["aside"] | TRAITS["form"]
_EXHIBITS = TRAITS["table"] | TRAITS["tabpanel"] | TRAITS["details"] | TRAITS["figure"]
_CODE = TRAITS["pre"] | TRAITS["math"]
_LISTS = TRAITS["ul"] | TRAITS["ol"] | TRAITS["dl"]
_LABELS = HEADING | TRAITS["summary"] | TRAITS["dt"] | TRAITS["tab"]
# Code and tables that are drawn with neither `pre` nor `table`.
_WIDGET = r"CodeMirror|[mo]-editor|ace_editor|highlight(?:er)?\b|code-?block|-syntax|fragment\b|summary-table"
_MARGIN_NAME = r"sidebar|widget-area|(?:^|\s|site-|page-)footer"
_SIDEBAR_NAME = r"(?<!has.)(?<!with.)(?<!no.)sidebar"
_AUTHOR = r"author|user|poster|creator|member|byline|nick|profile"
_REPLY = r"comment|repl[yi]|answer|message"
_NOTES = r"footnote|endnote|reflist|references\b|\bnotes\b"

_PLAIN_LISTS = TRAITS["ul"] | TRAITS["ol"]
_TITLES = HEADING | TRAITS["summary"]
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


def choose(layout: Layout, features: Features, scores: Scores) -> Bools:
    """Return which blocks to keep; at least one is."""
    choice = _BlockChoice(layout, features, scores)
    if choice.is_short:
        choice.give_benefit_of_doubt()
        choice.widen_if_thin()
        choice.keep_index()
        choice.drop_sidebar()
    choice.fill_gaps(is_manual=scores.kinds["documentation"] > 0.25)
    if layout.note_links:
        choice.keep_notes()
    is_thread = scores.kinds["forum"] > 0.2
    if is_thread:
        if choice.is_short:
            choice.keep_replies(least_chance=0 if scores.kinds["forum"] > 0.5 else _EXHIBIT_CHANCE)
        choice.keep_authors()
    choice.keep_peers(is_thread=is_thread)
    choice.keep_wholes()
    choice.keep_labels()
    return choice.kept


class _BlockChoice:
    def __init__(self, layout: Layout, features: Features, scores: Scores) -> None:
        self._layout, self._features, self._tree = layout, features, features.tree
        self._traits = self._tree.traits[self._tree.blocks]
        self._inherited = self._tree.inherited[self._tree.blocks]
        self._chances = (1 + np.tanh((scores.blocks.astype(np.float64) + _BIAS) / (2 * _TEMPERATURE))) / 2
        # Keep the likeliest blocks, as many as make the expected F1 highest.
        order = (-self._chances).argsort()
        hits = (self._chances * features.lengths)[order].cumsum()
        best = (hits / (features.lengths[order].cumsum() + hits[-1])).argmax()
        self.kept: Bools = self._chances >= self._chances[order[best]]
        # On a short page, any line is much of the content, and a line too many costs little.
        self.is_short = features.lengths[self.kept].sum() < _SHORT_PAGE_CHARS

    def give_benefit_of_doubt(self) -> None:
        """Keep doubtful lines, except in a box that calls itself a sidebar or footer and holds nothing surer."""
        least_sure = min(_SURE_CHANCE, self._chances.max())
        for part in (self._tree.totals(self._chances >= least_sure) == 0).nonzero()[0].tolist():
            if re.search(_MARGIN_NAME, self._layout.names[part].lower()):
                self._chances[self._span(part)] = self.kept[self._span(part)] = 0
        self.kept |= self._chances >= _SHORT_PAGE_CHANCE

    def drop_sidebar(self) -> None:
        """However like prose it reads, a small sidebar that follows the box with the title and its text is not that."""
        tree = self._tree
        for title in ((self._traits & TRAITS["h1"]) > 0).nonzero()[0][:1].tolist():
            part = tree.parents[tree.blocks[title]]
            while part < len(tree.parents) and (beside := tree.after[part]) < len(tree.parents):
                if (
                    re.search(_SIDEBAR_NAME, self._layout.names[beside].lower())
                    and self._features.part_lengths[beside] < _SHORT_GAP_CHARS
                    and self.kept[title + 1 : tree.ends[part]].any()
                    and not tree.inherited[beside] & _CONTENT
                ):
                    self._chances[self._span(beside)] = self.kept[self._span(beside)] = 0
                part = tree.parents[part]

    def widen_if_thin(self) -> None:
        """With next to nothing chosen, the page's point may be what looked like a menu: keep all that is not one."""
        lengths = self._features.lengths
        is_sure_prose = (
            (lengths >= _SENTENCE_CHARS) & (self._features.link_shares < 0.5) & (self._chances > _SURE_CHANCE)
        )
        if lengths[self.kept].sum() < _THIN_CHARS and not is_sure_prose.any():
            rest = (self._inherited & (_FURNITURE | _MARGINS)) == 0
            in_main = rest & ((self._inherited & TRAITS["main"]) > 0)
            boxes = self._tree.parents[self._tree.blocks]
            self.kept |= (
                in_main if in_main.any() else rest & (np.bincount(boxes, rest & (lengths >= _THIN_CHARS))[boxes] > 0)
            )

    def keep_index(self) -> None:
        """Links that follow a short introduction in its own box, and outweigh it, are what the page is for."""
        lengths, boxes = self._features.lengths, self._tree.parents[self._tree.blocks]
        is_index = (
            (self._features.link_shares > 0.5) & (self.kept.cumsum() > 0) & (np.bincount(boxes, self.kept)[boxes] > 0)
        )
        is_index &= ((self._inherited & _CONTENT) > 0) & ((self._inherited & _MARGINS) == 0)
        if lengths[is_index].sum() > lengths[self.kept & ~is_index].sum():
            self.kept |= is_index

    def keep_peers(self, *, is_thread: bool) -> None:
        """Blocks marked up alike, such as the bylines of a thread or the names in an index, go together."""
        shapes, lengths = self._features.shapes[self._tree.blocks], self._features.lengths
        by_length = np.bincount(shapes, lengths * self.kept)[shapes] / np.bincount(shapes, lengths)[shapes]
        self.kept |= (by_length >= 0.6) & (self._chances >= _LINE_CHANCE)
        if is_thread or self.is_short:
            counts = np.bincount(shapes, self.kept)[shapes]
            is_usual = (counts >= 2) & (2 * counts >= np.bincount(shapes)[shapes]) & (self.kept.cumsum() > 0)
            self.kept |= is_usual & (self._chances >= _FAINT_CHANCE)

    def fill_gaps(self, *, is_manual: bool) -> None:
        """Inside the content, a little noise costs a reader less than a missing line, table or piece of code."""
        tree, features, kept = self._tree, self._features, self.kept
        shares = features.shares(kept)
        homes = tree.nearest(shares > 0)  # the box from which each block would be cut
        cut_traits = self._inherited & ~tree.inherited[homes] | self._traits
        before = running_sums(kept).astype(np.intp)[:-1]
        between = (before > 0) & (before < kept.sum())
        density = np.maximum(shares[homes], shares.take(tree.parents[homes], mode="clip") * between)
        if is_manual:
            density[between | (self._chances >= _LINE_CHANCE)] = 1
        is_inside = (density >= 0.5) & ((cut_traits & np.where(between, _FURNITURE, _FURNITURE | _MARGINS)) == 0)

        # In a manual, any line may be the one that is looked for.
        if is_manual or self.is_short:
            least = np.where(between & is_manual, _FAINT_CHANCE, _LINE_CHANCE)
        else:
            gap_chars = np.bincount(before, features.lengths * ~kept)[before]
            least = np.where(between & (gap_chars < _SHORT_GAP_CHARS), _LINE_CHANCE, 1)
        is_exhibit = ((cut_traits & _EXHIBITS) > 0) & (is_manual | (features.link_shares < 0.5))
        least[is_exhibit] = np.where(between[is_exhibit] | is_manual, _EXHIBIT_CHANCE, _LINE_CHANCE)
        least[(cut_traits & _CODE) > 0] = 0
        kept |= is_inside & (self._chances >= least)

        # A tab's panel may hold no more than a word or a link.
        may_be_label = is_inside & (between | self.is_short) & ((self._traits & TRAITS["strong"]) > 0)
        for part in tree.blocks[may_be_label].tolist():
            if "tab-label" in self._layout.names[part]:
                kept[self._span(tree.parents[part])] = True

    def keep_replies(self, *, least_chance: float) -> None:
        """A short thread's replies may be one line each, which looks like the comments under an article."""
        is_text = (self._features.link_shares < 0.8) & (self.kept.cumsum() > 0) & (self._chances > least_chance)
        is_text &= (self._inherited & (_FURNITURE | TRAITS["aside"] | TRAITS["form"] | TRAITS["button"])) == 0
        for part in ((self._tree.totals(is_text) > 1) & (self._tree.totals(self.kept) == 0)).nonzero()[0].tolist():
            span = self._span(part)
            if span.start and re.search(_REPLY, self._layout.names[part].lower()):
                self.kept[span] |= is_text[span]

    def keep_notes(self) -> None:
        """Footnotes stay when kept text refers to them."""
        layout = self._layout
        targets = {href[1:] for block, href in layout.note_links if self.kept[block]} - {""}
        if not targets:
            return
        searched_from = len(self.kept)  # outer boxes come first, and none is searched twice
        for part in (self._features.shares(self.kept) < 0.5).nonzero()[0][::-1].tolist():
            element = layout.nodes[part][0]
            if layout.starts[part] < searched_from and re.search(_NOTES, layout.names[part].lower()):
                searched_from = layout.starts[part]
                inside = element.iter_elements(None, True) if isinstance(element, Element) else ()
                self.kept[self._span(part)] |= any(each.attr("id") in targets for each in inside)

    def keep_authors(self) -> None:
        """Each post of a thread keeps the name of its author."""
        tree, features = self._tree, self._features
        homes = tree.nearest(features.shares(self.kept) > 0)
        is_name = (
            (features.lengths < _BYLINE_CHARS) & (features.link_shares > 0) & (self._chances > _EXHIBIT_CHANCE / 5)
        )
        is_in_post = (tree.ends - tree.starts < len(self.kept) / 2)[homes]
        first_names: dict[int, int] = {}
        for block in (is_name & is_in_post & ~self.kept).nonzero()[0].tolist():
            if re.search(_AUTHOR, self._layout.names[tree.blocks[block]].lower()):
                first_names.setdefault(homes[block], block)
        self.kept[list(first_names.values())] = True

    def keep_wholes(self) -> None:
        """A table, a list or a piece of code stays whole if it stays at all."""
        tree, chances = self._tree, self._chances
        shares = self._features.shares(self.kept)
        for part in ((shares > 0) & (shares < 1)).nonzero()[0].tolist():
            span = self._span(part)
            if self._is_one_piece(part):
                self.kept[span] = True
            elif self._layout.traits[part] & _LISTS and shares[part] > 0.25:
                if shares[part] > 0.85:
                    self.kept[span] |= (self._traits[span] & TRAITS["button"]) == 0
                # Of a list of cards or posts, every item keeps at least its best part.
                first = tree.blocks[span.start]
                for item in first + ((tree.parents[first:part] == part) & (shares[first:part] == 0)).nonzero()[0]:
                    span = self._span(item)
                    self.kept[span] |= chances[span] >= chances[span].max() / 2

    def keep_labels(self) -> None:
        """A heading or label stays when what it stands over does."""
        kept, blocks, lengths = self.kept, self._tree.blocks, self._features.lengths
        is_label = ((self._traits & _LABELS) > 0) & ((self._inherited & _FURNITURE) == 0)
        is_label &= self._chances > np.where(kept.cumsum() > 0, _EXHIBIT_CHANCE, _LABEL_CHANCE)
        for last in (~kept[:-1] & kept[1:]).nonzero()[0].tolist():
            # One short control, such as an edit link, may stand between the two.
            block = last - 1 if lengths[last] < _CONTROL_CHARS and not self._traits[last] & _LABELS else last
            if "tab-label" in self._layout.names[blocks[last]]:
                kept[last], block = True, last - 1
            while block >= 0 and is_label[block] and not kept[block]:
                kept[block] = True
                block -= 1

    def _span(self, part: int) -> slice:
        return slice(self._layout.starts[part], self._layout.ends[part])

    def _is_one_piece(self, part: int) -> bool:
        traits, element = self._layout.traits[part], self._layout.nodes[part][0]
        assert isinstance(element, Element)  # only a box can be kept in part
        if traits & TRAITS["table"]:
            table = next(element.iter_elements("table", True), None)
            return table is None or is_data_table(table)  # without one, it is a table by its role
        is_suspect = traits & TRAITS["figure"] or re.search(_WIDGET, self._layout.names[part])
        return bool(is_suspect) and next(element.iter_elements(HEADING_TAGS), None) is None


def drop_leftovers(layout: Layout, features: Features, kept: Bools) -> None:
    """Take tables of contents, polls and labels of nothing out of `kept`. At least one block stays."""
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
        if not layout.traits[part] & _PLAIN_LISTS or tree.inherited.take(tree.parents[part], mode="clip") & _WHOLES:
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
        if is_label and block > kept.argmax() and not tree.inherited[tree.blocks[block]] & (_WHOLES | _TITLES):
            kept[block] = False


def _drop_bare_labels(layout: Layout, features: Features, kept: Bools) -> None:
    """A short heading goes when all that it stood over went, unless it is a link or one of a series of names."""
    tree, blocks = features.tree, kept.nonzero()[0]
    traits = tree.traits[tree.blocks[blocks]]
    is_suspect = (traits & _TITLES) > 0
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
