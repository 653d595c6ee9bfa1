"""Remove the blocks that were not chosen from the page."""

import numpy as np

from webreach.extract.selection.features import Features
from webreach.extract.selection.layout import Layout
from webreach.extract.selection.tree import Bools

_FURNITURE = "nav,footer,form,button"
_FRAME = f"{_FURNITURE},header,aside,a[href]"


def prune(layout: Layout, features: Features, kept: Bools) -> None:
    """Leave only the `kept` blocks, the boxes that hold them and the images among them."""
    tree = features.tree
    shares = features.shares(kept)
    stays = np.concatenate([shares > 0, [True]])
    for part in (~stays[:-1] & stays[tree.parents]).nonzero()[0].tolist():
        for node in layout.nodes[part]:
            node.extract()
    holds, starts, ends, is_kept = stays.tolist(), layout.starts, layout.ends, kept.tolist()
    for nodes, part, position in layout.textless:
        if not holds[part]:
            continue
        follows = position > starts[part] and is_kept[position - 1]
        precedes = position < ends[part] and is_kept[position]
        is_among_kept = (follows and precedes) or ((follows or precedes) and shares[part] > 0.5)
        # At the edge of a page that had a frame, a linked picture is a logo or a banner.
        is_at_edge = part == len(starts) - 1 and shares[part] < 1 and not (follows and precedes)
        for node in nodes:
            if not is_among_kept or node.matches(_FRAME if is_at_edge else _FURNITURE):
                node.extract()
            else:
                node.remove(_FRAME if is_at_edge else "nav")  # deeper in, a button may only enlarge its picture
