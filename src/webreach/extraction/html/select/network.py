"""A small network over the layout's tree gives each block its odds of being main content.

Every part starts from its own numbers and words. In each layer it then hears from its parent, its two neighbours, its
heading, its ancestors, the blocks in or around it, and the page. A block's score is its own plus one from every box
that holds it, so a whole container can be turned on or off at once.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from webreach.extraction.html.select.blocks import Floats, Hashes, Ints, Tree, running_sums
from webreach.extraction.html.select.features import Bags, Features

WEIGHTS_FILE = Path(__file__).with_name("weights.bin")
WORD_SLOTS = 1 << 18  # no two known words share their hash's remainder
LAYERS = 2
NEARBY_BLOCKS = 4
PAGE_KINDS = ("article", "service", "forum", "listing", "product", "collection", "documentation")
# OpenBLAS gives a product of more than 2**18 steps to its threads, which then spin. Slices this thin stay below that.
_SLICE_ROWS = 16


class Scores(NamedTuple):
    body: Floats  # each block's log odds of being in the page's main text
    subject: Floats  # and of being about the page's subject, as a price or a byline also is
    kinds: dict[str, float]  # the chance that the page is of each of PAGE_KINDS


class ScoringNetwork:
    def __init__(self, file: Path) -> None:
        arrays = read_weights(file)
        self._hashes: Hashes = arrays.pop("hashes").copy()
        self._rows = np.zeros(WORD_SLOTS, np.uint16)
        self._rows[self._hashes % WORD_SLOTS] = np.arange(len(self._hashes))
        self._weights: dict[str, Floats] = {name: array.astype(np.float32) for name, array in arrays.items()}
        # A bias as tall as a slice is added in one long run, not row by row.
        self._biases = {
            name.removesuffix(".bias"): bias[None].repeat(_SLICE_ROWS, axis=0)
            for name, bias in self._weights.items()
            if name.endswith(".bias")
        }

    def score(self, features: Features) -> Scores:
        tree = features.tree
        size, width = features.numbers.shape
        # The spare rows make up a whole slice; the first of them stands for a missing part.
        rows = size // _SLICE_ROWS * _SLICE_ROWS + _SLICE_ROWS
        inputs = np.zeros((rows, len(self._weights["read.weight"])), np.float32)
        inputs[:size, :width] = features.numbers
        inputs[:size, width:] = self._sum_words(features.bags).take(features.bags.of_parts, axis=0).reshape(size, -1)
        state = self._apply("embed", _relu(self._apply("read", inputs)))

        routes = _Routes(tree, features.lengths)
        heard = np.zeros((rows, len(self._weights["mix.0.weight"])), np.float32)
        for layer in range(LAYERS):
            said = _relu(self._apply(f"say.{layer}", state))
            said[size:] = 0
            page = routes.over_page(state)
            np.concatenate([state[:size], *routes.spread(said)], axis=1, out=heard[:size])
            mixed = self._apply(f"mix.{layer}", heard)
            mixed += page @ self._weights[f"page.{layer}.weight"]
            state += self._apply(f"update.{layer}", _relu(mixed))
        scores = self._apply("score", state)
        scores[size:] = 0
        kinds = page @ self._weights["kind.weight"] + self._weights["kind.bias"]
        kinds = np.exp(kinds - kinds.max())
        body, subject = (scores[:size, :2] + routes.over_ancestors(scores)[:, 2:])[tree.blocks].T
        return Scores(body, subject, dict(zip(PAGE_KINDS, (kinds / kinds.sum()).tolist(), strict=True)))

    def _sum_words(self, bags: Bags) -> Floats:
        """Sum the vectors of each bag's distinct known words, over the root of their number."""
        vectors = self._weights["vectors"]
        rows = self._rows.take(bags.words % WORD_SLOTS)
        keys = ((bags.owners << 16) | rows)[self._hashes.take(rows) == bags.words]
        keys.sort()
        keys = np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])
        counts = np.bincount(keys >> 16, minlength=bags.size)
        filled = counts.nonzero()[0]
        sums = np.zeros((bags.size, vectors.shape[1]), np.float32)
        # Seen as complex numbers, two columns are added at a time.
        pairs = vectors.view(np.complex64).take(keys & 0xFFFF, axis=0)
        totals = np.add.reduceat(pairs, (counts.cumsum() - counts)[filled]).view(np.float32)
        sums[filled] = totals / np.sqrt(counts[filled], dtype=np.float32)[:, None]
        return sums

    def _apply(self, name: str, inputs: Floats) -> Floats:
        outputs: Floats = inputs.reshape(-1, _SLICE_ROWS, inputs.shape[1]) @ self._weights[f"{name}.weight"]
        outputs += self._biases[name]
        return outputs.reshape(len(inputs), -1)


def read_weights(file: Path) -> dict[str, np.ndarray]:
    """Return the arrays of a file that lists their names, types and shapes in a line of JSON, and then holds them.

    NumPy's own formats take several times as long to load, and not safely from two threads on Python 3.11.
    """
    with file.open("rb") as stream:
        fields = [(name, kind, tuple(shape)) for name, kind, shape in json.loads(stream.readline())]
        record = np.frombuffer(stream.read(), fields)[0]
    return {name: record[name] for name, _, _ in fields}


@cache
def shipped_network() -> ScoringNetwork:
    return ScoringNetwork(WEIGHTS_FILE)


def reach(tree: Tree) -> tuple[Ints, Ints]:
    """Return the range of blocks that each part averages over: a box's own, or those near a block."""
    margins = (tree.ends - tree.starts == 1) * NEARBY_BLOCKS
    return np.maximum(tree.starts - margins, 0), np.minimum(tree.ends + margins, len(tree.blocks))


def _relu(values: Floats) -> Floats:
    return np.maximum(values, 0, out=values)


class _Routes:
    """The ways by which messages travel on one page. In all values, the row after the last part's must be zero."""

    def __init__(self, tree: Tree, lengths: Floats) -> None:
        self._tree = tree
        self._neighbours = np.array([tree.parents, tree.before, tree.after, tree.leads]).T
        self._root_depths = np.sqrt(np.maximum(tree.depths, 1), dtype=np.float32)[:, None]
        self._weights = np.sqrt(lengths)  # of each block in an average
        self._weights /= self._weights.sum()
        self._starts, self._ends = reach(tree)
        self._weights_in_reach = self._sum_in_reach(self._weights)

    def spread(self, said: Floats) -> list[Floats]:
        """Return what each part hears from its neighbours, its ancestors and the blocks in its reach."""
        in_reach = self._sum_in_reach(said.take(self._tree.blocks, axis=0).T * self._weights) / self._weights_in_reach
        return [
            said.take(self._neighbours, axis=0).reshape(len(self._starts), -1),
            self.over_ancestors(said),
            in_reach.T,
        ]

    def over_page(self, values: Floats) -> Floats:
        """Average the blocks' positive values."""
        means: Floats = np.einsum("b,bw->w", self._weights, _relu(values.take(self._tree.blocks, axis=0)))
        return means

    def over_ancestors(self, values: Floats) -> Floats:
        """Sum each part's ancestors, over the root of their number."""
        sums = values.take(self._tree.jumps[0], axis=0)
        for jump in self._tree.jumps:
            sums += sums.take(jump, axis=0)
        sums[:-1] /= self._root_depths
        return sums[:-1]

    def _sum_in_reach(self, values: Floats) -> Floats:
        running = running_sums(values)
        return (running.take(self._ends, axis=-1) - running.take(self._starts, axis=-1)).astype(np.float32)
