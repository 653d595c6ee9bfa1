"""How the parts of a layout relate, as index arrays, so that sums over the tree need no loop in Python."""

from typing import Any, NamedTuple

import numpy as np

from webreach.extract.selection.layout import HEADING, Layout

Bools = np.ndarray[Any, np.dtype[np.bool_]]
Ints = np.ndarray[Any, np.dtype[np.int64]]
Hashes = np.ndarray[Any, np.dtype[np.uint32]]
Floats = np.ndarray[Any, np.dtype[np.float32]]
Doubles = np.ndarray[Any, np.dtype[np.float64]]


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
        """Return each block's nearest marked part: itself or a box that holds it. The root must be marked."""
        nearest = np.where(is_marked, np.arange(len(is_marked)), self.parents)
        for _ in self.jumps:
            nearest = nearest[nearest]
        return nearest[self.blocks]


def running_sums(values: Bools | Floats | Doubles) -> Doubles:
    """Return the sum of the values before each one along the last axis, and last of them all."""
    running = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    running[..., 1:] = values
    return np.add.accumulate(running, axis=-1, out=running)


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
