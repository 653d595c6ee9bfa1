"""Turn a page's known main content into a label for each block."""

import re
from collections import defaultdict

import numpy as np

from webreach.extraction.html.select.blocks import TRAITS
from webreach.extraction.html.select.features import Features

SEED_WORDS = 3


def tokens(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def align(blocks: list[list[str]], truth: list[str]) -> np.ndarray:
    """Return the share of each block's words that the truth accounts for, using each word of the truth once.

    The longest common runs are matched first and may cross blocks, so a short block is judged by its neighbours.
    """
    page = [word for block in blocks for word in block]
    owners = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
    page_used, truth_used = np.zeros(len(page), bool), np.zeros(len(truth), bool)
    for length, at, truth_at in sorted(_common_runs(page, truth), key=lambda run: -run[0]):
        free = ~page_used[at : at + length] & ~truth_used[truth_at : truth_at + length]
        if free.sum() >= SEED_WORDS:
            page_used[at : at + length] |= free
            truth_used[truth_at : truth_at + length] |= free
    sizes = np.array([len(block) for block in blocks])
    shares = np.bincount(owners, page_used, len(blocks)) / np.maximum(sizes, 1)

    # Blocks too short to seed a run take what is left of the truth, those nearest to matched text first.
    matched = np.flatnonzero(shares > 0.5)
    if len(matched):
        places = defaultdict(list)
        for at in np.flatnonzero(~truth_used):
            places[truth[at]].append(at)
        short = [
            (np.abs(matched - i).min(), i) for i in np.flatnonzero((sizes > 0) & (sizes < SEED_WORDS) & (shares == 0))
        ]
        for distance, index in sorted(short):
            words = blocks[index]
            for at in places[words[0]] if distance <= 6 else ():
                if truth[at : at + len(words)] == words and not truth_used[at : at + len(words)].any():
                    truth_used[at : at + len(words)] = True
                    shares[index] = 1
                    break
    return shares.astype(np.float32)


def _common_runs(page: list[str], truth: list[str]) -> list[tuple[int, int, int]]:
    seeds = defaultdict(list)
    for at in range(len(truth) - SEED_WORDS + 1):
        seeds[(*truth[at : at + SEED_WORDS],)].append(at)
    runs = []
    for at in range(len(page) - SEED_WORDS + 1):
        for truth_at in seeds.get((*page[at : at + SEED_WORDS],), ())[:40]:
            if at and truth_at and page[at - 1] == truth[truth_at - 1]:
                continue
            length, limit = SEED_WORDS, min(len(page) - at, len(truth) - truth_at)
            while length < limit and page[at + length] == truth[truth_at + length]:
                length += 1
            runs.append((length, at, truth_at))
    return runs


def complete(features: Features, shares: np.ndarray, kind: str) -> np.ndarray:
    """Extend a truth that stops short. Taken as it is, it would teach the model to drop the end of long pages."""
    tree, is_content = features.tree, shares > 0.5
    if kind not in ("documentation", "forum", "article") or is_content.sum() < 3:
        return shares
    first, last = np.flatnonzero(is_content)[[0, -1]]
    positions = np.arange(len(shares))
    covered = tree.totals(features.lengths * is_content)
    box = np.flatnonzero(covered >= 0.95 * covered[-1])[0]  # the smallest that holds nearly all of the truth
    # The kinds of block that the truth takes while it lasts, it would have taken afterwards too.
    shapes = features.shapes[tree.blocks]
    so_far = features.lengths * (positions >= first) * (positions <= last)
    taken = np.bincount(shapes, so_far * is_content)[shapes]
    is_alike = (taken > 0.8 * np.bincount(shapes, so_far)[shapes]) & (taken > 0.1 * covered[-1])
    rest = (positions > last) & (positions < tree.ends[box]) & is_alike
    if features.lengths @ rest < max(1000, 0.25 * covered[-1]):
        rest[:] = False
    if kind == "documentation":
        # Nor is anything in the middle of a manual furniture, short of navigation.
        is_plain = (tree.inherited[tree.blocks] & (TRAITS["nav"] | TRAITS["button"])) == 0
        end = np.flatnonzero(is_content | rest)[-1]
        rest = (positions > max(first, tree.starts[box] - 1)) & (positions <= min(end, tree.ends[box] - 1)) & is_plain
    return np.where(rest, np.float32(1), shares)


def locate(texts: list[str], passage: str) -> list[list[int]]:
    """Return the blocks that each occurrence of a passage touches."""
    squeezed = ["".join(text.split()) for text in texts]
    ends = np.cumsum([len(text) for text in squeezed])
    found = re.finditer(re.escape("".join(passage.split())), "".join(squeezed))
    return [
        list(range(ends.searchsorted(m.start(), "right"), ends.searchsorted(m.end()) + 1)) for m in found if m.group()
    ]
