"""Keep a page's structures whole. The network judges blocks; a table with a row missing would still look complete."""

import re

import numpy as np
from turbohtml import Element

from webreach.extraction.html.dom import HEADING_TAGS
from webreach.extraction.html.prepare.panels import TAB_LABEL
from webreach.extraction.html.select.blocks import HEADING, TRAITS, Bools, Doubles, Layout
from webreach.extraction.html.select.features import Features
from webreach.extraction.html.tables import is_data_table

_EXHIBIT_ODDS = -4  # the least of a table or panel that stays for what is around it
_LABEL_ODDS = -1.5  # of a heading, or a figure with its caption
_CONTROL_CHARS = 25

_FURNITURE = TRAITS["nav"] | TRAITS["dialog"]
_MARGINS = TRAITS["header"] | TRAITS["footer"] | TRAITS["aside"] | TRAITS["form"]
_EXHIBITS = TRAITS["table"] | TRAITS["tabpanel"] | TRAITS["details"]
_CODE = TRAITS["pre"] | TRAITS["math"]
_LISTS = TRAITS["ul"] | TRAITS["ol"] | TRAITS["dl"]
_WHOLES = _LISTS | TRAITS["table"] | TRAITS["figure"] | TRAITS["tabpanel"]
_SERIES = TRAITS["ol"] | TRAITS["dl"]
_LABELS = HEADING | TRAITS["summary"] | TRAITS["dt"] | TRAITS["tab"]
# Code and tables drawn with neither `pre` nor `table`: by editors, highlighters, Doxygen, Javadoc and CSS.
_WIDGET = re.compile(
    r"codemirror|[mo]-editor|ace_editor|highlight(?:er)?\b|code-?block|-syntax|fragment\b|summary-table|table[-_]*row"
)
_NOTES = r"footnote|endnote|reflist|references\b|\bnotes\b"


def keep_structure(layout: Layout, features: Features, odds: Doubles) -> Bools:
    """Return the blocks to keep: by and large those whose odds are above zero, and what they are incomplete without."""
    structure = _Structure(layout, features, odds)
    structure.keep_exhibits()
    structure.keep_notes()
    structure.keep_wholes()
    structure.keep_labels()
    return structure.kept


class _Structure:
    def __init__(self, layout: Layout, features: Features, odds: Doubles) -> None:
        self._layout, self._features, self._tree, self._odds = layout, features, features.tree, odds
        self._traits = self._tree.traits[self._tree.blocks]
        self._inherited = self._tree.inherited[self._tree.blocks]
        self.kept: Bools = odds > 0

    def keep_exhibits(self) -> None:
        """Code, tables, figures, panels and tabs that stand inside the content stay."""
        tree, kept = self._tree, self.kept
        shares = self._features.shares(kept)
        homes = tree.nearest(shares > 0)[tree.blocks]  # the box from which each block would be cut
        cut_traits = self._inherited & ~tree.inherited[homes] | self._traits
        before = kept.cumsum()
        between = (before > 0) & (before < before[-1])
        density = np.maximum(shares[homes], shares.take(tree.parents[homes], mode="clip") * between)
        is_inside = (density >= 0.5) & ((cut_traits & np.where(between, _FURNITURE, _FURNITURE | _MARGINS)) == 0)
        is_exhibit = ((cut_traits & _EXHIBITS) > 0) & (self._odds > _EXHIBIT_ODDS)
        is_exhibit = between & (is_exhibit | (((cut_traits & TRAITS["figure"]) > 0) & (self._odds > _LABEL_ODDS)))
        kept |= is_inside & (((cut_traits & _CODE) > 0) | (is_exhibit & (self._features.link_shares < 0.5)))
        # A tab's panel may hold no more than a word or a link.
        for part in tree.blocks[is_inside & ((self._traits & TRAITS["strong"]) > 0)].tolist():
            if TAB_LABEL in self._layout.names[part]:
                kept[self._span(tree.parents[part])] = True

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

    def keep_wholes(self) -> None:
        """A table, a list or a piece of code stays whole if it stays at all."""
        tree, odds = self._tree, self._odds
        shares = self._features.shares(self.kept)
        for part in ((shares > 0) & (shares < 1)).nonzero()[0].tolist():
            span = self._span(part)
            if self._is_one_piece(part):
                self.kept[span] = True
            elif self._layout.traits[part] & _LISTS and shares[part] > 0.5:
                if self._layout.traits[part] & _SERIES and shares[part] > 0.85:
                    self.kept[span] |= (self._traits[span] & TRAITS["button"]) == 0
                # Of a list of cards or posts, every item keeps at least its best part.
                first = tree.blocks[span.start]
                for item in first + ((tree.parents[first:part] == part) & (shares[first:part] == 0)).nonzero()[0]:
                    span = self._span(item)
                    self.kept[span] |= odds[span] >= odds[span].max() - 1

    def keep_labels(self) -> None:
        """A heading or label stays when what it stands over does, and a doubtful one goes with it."""
        kept, blocks, lengths = self.kept, self._tree.blocks, self._features.lengths
        is_label = ((self._traits & _LABELS) > 0) & ((self._inherited & _FURNITURE) == 0)
        is_label &= self._odds > _LABEL_ODDS
        is_doubtful = is_label & (self._odds < min(-_LABEL_ODDS, self._odds.max()))
        is_doubtful &= (self._features.link_shares == 0) & (lengths < _CONTROL_CHARS)  # others name a thing
        kept[:-1] &= ~(is_doubtful[:-1] & ~kept[1:] & ((self._inherited[:-1] & _WHOLES) == 0))
        for last in (~kept[:-1] & kept[1:]).nonzero()[0].tolist():
            # One short control, such as an edit link, may stand between the two.
            block = last - 1 if lengths[last] < _CONTROL_CHARS and not self._traits[last] & _LABELS else last
            if TAB_LABEL in self._layout.names[blocks[last]]:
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
        is_suspect = traits & TRAITS["figure"] or _WIDGET.search(self._layout.names[part].lower())
        return bool(is_suspect) and next(element.iter_elements(HEADING_TAGS), None) is None
