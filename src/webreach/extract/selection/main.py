"""Prune a page to its main content."""

from typing import NamedTuple

from turbohtml import Element

from webreach.extract.selection.choice import choose
from webreach.extract.selection.features import describe
from webreach.extract.selection.layout import TRAITS, lay_out
from webreach.extract.selection.leftovers import drop_leftovers
from webreach.extract.selection.network import shipped_network
from webreach.extract.selection.pruning import prune

_FURNITURE = TRAITS["nav"] | TRAITS["dialog"] | TRAITS["footer"] | TRAITS["form"]
_PROSE_CHARS = 60
_DOUBTFUL_LOG_ODDS = -3


class Selection(NamedTuple):
    """How much visible text stayed and went, in Latin characters or their equivalent."""

    kept_chars: int
    dropped_prose_chars: int  # only what might be content: not links, labels or sure furniture


def keep_main(body: Element, *, title: str, url: str, description: str) -> Selection:
    """Remove from `body`, in place, all but the main content. A page with any text keeps some."""
    layout = lay_out(body)
    if layout is None:
        return _drop_landmarks(body)
    if not layout.texts:
        return Selection(0, 0)
    features = describe(layout, title, url, description)
    scores = shipped_network().score(features)
    kept = choose(layout, features, scores)
    drop_leftovers(layout, features, kept)
    prune(layout, features, kept)

    lengths = features.lengths
    is_prose = (lengths >= _PROSE_CHARS) & (features.link_shares < 0.5)
    is_prose &= (features.tree.inherited[features.tree.blocks] & _FURNITURE) == 0
    in_doubt = ~kept & (is_prose | (scores.blocks > _DOUBTFUL_LOG_ODDS))
    return Selection(int(lengths[kept].sum()), int(lengths[in_doubt].sum()))


def _drop_landmarks(body: Element) -> Selection:
    """A page too large to score is nearly all content: drop only what calls itself navigation, if that is little."""
    chars = len(body.text)
    menus = [(menu, len(menu.text)) for menu in body.select("nav:not(nav *),[role=navigation]:not(nav,nav *)")]
    dropped = sum(size for _, size in menus)
    if dropped > chars / 2:
        return Selection(chars, 0)
    for menu, _ in menus:
        menu.extract()
    return Selection(chars - dropped, 0)
