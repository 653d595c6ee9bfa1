"""From the network's scores to the odds that each block is worth its length."""

import numpy as np

from webreach.extraction.html.select.blocks import Doubles
from webreach.extraction.html.select.features import Features
from webreach.extraction.html.select.figures import CONTACT, DATE, NUMBER, PRICE, TIME, YEAR
from webreach.extraction.html.select.network import PAGE_KINDS, Scores

# A lost fact makes an answer wrong, and a needless line only makes it longer. So a line is worth its length and this:
_LINE_CHARS = 30
_FIGURE_CHARS = 150  # but not for a bare year
_CONTACT_WORTH = 25  # times its length
_SHORT_PAGE_CHARS = 300  # on a page that keeps this much, the odds double
# The benefit of the doubt, in log odds. Any line of a manual may be the one looked for; a thread's are mostly badges.
_DOUBTS = dict.fromkeys(PAGE_KINDS, 0.9) | {"article": -0.9, "forum": -0.7, "documentation": 1.0}
_GAP_DOUBT = 1  # on top, for a block between two kept ones, whose loss nobody would see
_BYLINE_DOUBT = -0.9  # on top, as captions, credits and counters stand there too
_BYLINE_BLOCKS = 6
_BYLINE_CHARS = 200
_MIN_CARDS = 3
# How far the score as main text counts: throughout an article, and elsewhere for long blocks.
_BODY_SHARE = 0.6
_LONG_CHARS = 300
_LEAST_BODY_ODDS = -4


def weigh(features: Features, scores: Scores) -> Doubles:
    """Return each block's log odds. Those above zero are kept, and at least one is."""
    lengths, article = features.lengths.astype(np.float64), scores.kinds["article"]
    as_text = _BODY_SHARE * (np.maximum(scores.body, _LEAST_BODY_ODDS) - scores.subject)
    # An article's facts are in its main text and beside its headline.
    is_byline = (abs(np.arange(len(lengths)) - features.headline) <= _BYLINE_BLOCKS) & (lengths < _BYLINE_CHARS)
    in_article = np.where(is_byline, _BYLINE_DOUBT, as_text)
    elsewhere = np.log1p(_extra_worth(features, scores)) + as_text * lengths / (lengths + _LONG_CHARS)
    odds: Doubles = scores.subject + article * in_article + (1 - article) * elsewhere
    odds += sum(chance * _DOUBTS[kind] for kind, chance in scores.kinds.items())
    # With little chosen, any line is much of the content, and a line too many costs little.
    odds += np.log1p(_SHORT_PAGE_CHARS / (lengths @ (odds > 0) + _LINE_CHARS))
    is_small_print = features.claims_copyright & ~features.figures[CONTACT]
    odds = np.where(is_small_print, np.minimum(odds, scores.subject), odds)  # it gets no benefit of the doubt
    odds[1:-1] += _GAP_DOUBT * ((odds[:-2] > 0) & (odds[2:] > 0) & ~is_byline[1:-1])
    return odds if odds.max() > 0 else odds - odds.max() + 1


def _extra_worth(features: Features, scores: Scores) -> Doubles:
    """What each block is worth besides its length, as a multiple of that."""
    tree, figures = features.tree, features.figures
    is_figure = figures[NUMBER] & ~figures[YEAR] | figures[PRICE] | figures[DATE] | figures[TIME]
    # A card's line is of no use without its card: alone, another product's price would pass for this one's.
    is_repeated = np.bincount(features.shapes)[features.shapes[tree.blocks]] >= _MIN_CARDS
    grandparents = tree.parents.take(tree.parents[tree.blocks], mode="clip")
    is_stray = is_repeated & (tree.totals(scores.subject > 0).take(grandparents, mode="clip") == 0)
    worth: Doubles = np.where(is_figure, _FIGURE_CHARS, _LINE_CHARS) * ~is_stray / features.lengths
    worth[figures[CONTACT]] = _CONTACT_WORTH
    return worth
