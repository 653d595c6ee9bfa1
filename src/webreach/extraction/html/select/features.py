"""Describe every part of a layout in numbers. All but the bags of words mean the same in any language.

The shipped weights depend on every column here: after a change, train again.
"""

from collections.abc import Hashable, Iterable
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import numpy as np

from webreach.extraction.html.select import words as chars
from webreach.extraction.html.select.blocks import (
    HEADING,
    TRAITS,
    Bools,
    Doubles,
    Floats,
    Hashes,
    Ints,
    Layout,
    Tree,
    relate,
    running_sums,
)
from webreach.extraction.html.select.figures import CONTACT, PRICE, RATING, YEAR, find_figures
from webreach.extraction.html.select.words import HashedWords, split_words

_Columns = list[np.ndarray[Any, Any]]


def _bits(tags: Iterable[str]) -> Ints:
    return np.array([[TRAITS[tag]] for tag in tags])


_ALL_TAGS = _bits(TRAITS)
_LANDMARKS = _bits(["main", "article", "nav", "header", "footer", "aside", "form", "dialog", "li", "table", "figure"])
_COUNTED_TAGS = _bits(["p", "img", "pre", "time", "button", "input", "h1", "article"])
_RANKED = [PRICE, RATING, YEAR, CONTACT]
_SAMPLE_CHARS = 140  # of each block, for its mix of characters and words
_LEADING_WORDS = 16  # how a block starts says most about what it is
_WIDE_WEIGHT = 3  # a Chinese or Japanese character says about as much as three Latin ones
_SLOTS = 1 << 13


class Bags(NamedTuple):
    """Sets of words: one for each block's text and one for each distinct run of class names, which many parts share."""

    words: Hashes
    owners: Ints  # each word's bag
    size: int  # the number of bags
    of_parts: Ints  # for each part, the bag of its text and the bag of its names


class Features(NamedTuple):
    tree: Tree
    bags: Bags
    headline: int  # the block that is likeliest to show the title
    # One entry for each block.
    lengths: Floats  # in Latin characters or their equivalent
    link_shares: Doubles
    title_match: Doubles
    claims_copyright: Bools
    figures: Bools  # a row for each kind
    # One entry for each part.
    numbers: Floats
    part_lengths: Doubles
    shapes: Ints  # equal for parts at one depth with the same tags and first class name

    def shares(self, kept: Bools) -> Doubles:
        """Return how much of each part's text is kept."""
        return self.tree.totals(self.lengths * kept) / self.part_lengths


def describe(layout: Layout, title: str, url: str, description: str) -> Features:
    """Return the features of a layout that has at least one block."""
    tree = relate(layout)
    blocks = len(layout.texts)
    host, path = _split_url(url)
    samples = [*[text[:_SAMPLE_CHARS] for text in layout.texts], title[:300], description[:500], path[:300]]
    names, name_numbers = _distinct_names(layout, tree)
    words = split_words(samples, names)
    name_bags = name_numbers + len(samples)

    lengths, link_shares, mix = _measure(layout, words)
    overlaps, title_match = _overlaps(words, blocks, link_shares)
    items = np.maximum(np.array(layout.item_counts), 1)
    prose = lengths * (1 - link_shares) * np.minimum(lengths / items / 120, 1) + 0.01
    originals = _first_equal(layout.texts)
    traits = tree.traits[tree.blocks]
    is_heading = (traits & HEADING) > 0
    headline = int((title_match + 0.6 * ((traits & TRAITS["h1"]) > 0) + 0.2 * is_heading).argmax())
    part_lengths = tree.totals(lengths)
    figures = find_figures(layout.texts, words)
    shapes, repeats = _repeats(tree, words, name_bags, part_lengths)

    # What is measured on blocks is averaged over the blocks of every part: by length, or block by block.
    by_length = np.concatenate([mix, [link_shares, *overlaps, originals < np.arange(blocks), prose / lengths]])
    by_block = [
        np.log(lengths / items) / 3,
        np.log(items),
        link_shares > 0.8,
        np.log(np.bincount(originals)[originals]),
        title_match,
        is_heading,
        *_links(layout, host, path),
        *_endings(layout),
        *figures,
    ]
    columns = [
        np.sqrt(np.abs(tree.totals(by_length * lengths)) / part_lengths),
        tree.totals(np.concatenate([by_block, (traits & _COUNTED_TAGS) > 0])) / (tree.ends - tree.starts),
        np.array([*_places(tree, part_lengths, prose, headline), *repeats]),
        _from_headline(tree, headline, part_lengths, np.concatenate([figures[_RANKED], [is_heading]])),
        np.array(_page_wide(tree, lengths, prose, path))[:, None].repeat(len(shapes), axis=1),
        (tree.traits & _ALL_TAGS) > 0,
        (tree.inherited & _LANDMARKS) > 0,
    ]
    numbers = np.concatenate(columns, dtype=np.float32).T
    bags = _bags(tree, words, len(samples), name_bags)
    claims = mix[chars.COPYRIGHT - chars.SYMBOL] > 0
    return Features(
        tree, bags, headline, lengths, link_shares, title_match, claims, figures, numbers, part_lengths, shapes
    )


def _first_equal(values: list[Any]) -> Ints:
    """Return for each value the index of its first occurrence."""
    seen: dict[Hashable, int] = {}
    return np.fromiter(map(seen.setdefault, values, count()), np.int64, len(values))


def _measure(layout: Layout, words: HashedWords) -> tuple[Floats, Doubles, Doubles]:
    """Return each block's length, the share of it that is links, and the share of each kind of character."""
    sample_sizes = words.sizes[: len(layout.texts)]
    cells = len(sample_sizes) * chars.KINDS
    rows = np.arange(0, cells, chars.KINDS).repeat(sample_sizes)
    kinds = np.bincount(rows + words.kinds[: len(rows)], minlength=cells).reshape(-1, chars.KINDS).T
    sizes = np.array([*map(len, layout.texts)]) + 1
    sample_lengths = sample_sizes + (_WIDE_WEIGHT - 1) * kinds[chars.WIDE]
    lengths = (sizes * sample_lengths // sample_sizes).astype(np.float32)
    link_chars = np.array(layout.link_chars)
    mix = kinds.take([*range(chars.SYMBOL, chars.LOWER), chars.UPPER], axis=0) / sample_lengths
    return lengths, np.minimum((link_chars + (link_chars > 0)) / sizes, 1), mix


def _endings(layout: Layout) -> _Columns:
    kinds = chars.kinds_of("".join([text[-1] for text in layout.texts]))
    is_cut = np.array([text.endswith(("…", "...", "…]", "...]")) for text in layout.texts])
    return [(kinds == chars.STOP) | (kinds == chars.QUOTE), kinds == chars.COLON, kinds == chars.QUESTION, is_cut]


def _split_url(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return "", ""
    return parts.netloc.removeprefix("www."), parts.path.rstrip("/")


def _links(layout: Layout, host: str, path: str) -> _Columns:
    """How many links each block has, how many blocks lead to the same place, and where that is."""
    places = np.array([_link_place(href, host, path) if href else 0 for href in layout.hrefs])
    firsts = _first_equal(layout.hrefs)
    return [
        np.log1p(np.array(layout.link_counts)),
        np.log1p(np.bincount(firsts)[firsts] * (places > 0)),
        *(places == np.arange(1, 6)[:, None]),
    ]


def _link_place(href: str, host: str, path: str) -> int:
    """Return 1 to 5: within the page, below it, elsewhere on the site, off the site, to a telephone or mailbox."""
    if href[0] == "#":
        return 1
    if href.startswith(("tel:", "mailto:")):
        return 5
    if path and path in href:
        return 2
    return 3 if (":" not in href[:11] and href[:2] != "//") or (host and host in href[:60]) else 4


def _distinct_names(layout: Layout, tree: Tree) -> tuple[list[str], Ints]:
    """Return each distinct run of names, and which run each part has. A link's folder is a name."""
    names = layout.names.copy()
    for part, href in zip(tree.blocks.tolist(), layout.hrefs, strict=True):
        if href and (end := href.rfind("/", 0, -1)) > 0:
            names[part] += f" {href[:end][-16:]}"
    number_of = dict(zip(dict.fromkeys(names), count()))
    return [*number_of], np.fromiter(map(number_of.__getitem__, names), np.int64, len(names))


def _bags(tree: Tree, words: HashedWords, first_name: int, name_bags: Ints) -> Bags:
    is_used = np.arange(len(words.owners)) - words.bounds.take(words.owners) < _LEADING_WORDS
    is_used[words.bounds[len(tree.blocks)] :] = False  # the title, the description and the path have no bags
    is_used[words.bounds[first_name] :] = True
    empty = len(words.sizes)  # a box has no text of its own
    of_parts = np.full((len(name_bags), 2), empty)
    of_parts[tree.blocks, 0] = np.arange(len(tree.blocks))
    of_parts[:, 1] = name_bags
    return Bags(words.hashes[is_used], words.owners[is_used], empty + 1, of_parts)


def _overlaps(words: HashedWords, blocks: int, link_shares: Doubles) -> tuple[Doubles, Doubles]:
    """Return each block's share of words found in the title, description, URL and other prose; and its title match."""
    own_end, hints_end = words.bounds[blocks], words.bounds[blocks + 3]
    slots = (words.hashes[:hints_end] % _SLOTS).astype(np.int64)
    own, owners = slots[:own_end], words.owners[:own_end]
    counts = np.maximum(words.bounds[1:] - words.bounds[:-1], 1)
    own_counts, title_count = counts[:blocks], counts[blocks]
    in_hints = np.zeros((3, _SLOTS), np.bool_)
    in_hints[words.owners[own_end:hints_end] - blocks, slots[own_end:]] = True
    in_prose = ((own_counts >= 15) & (link_shares < 0.5)).take(owners)
    elsewhere = np.bincount(own[in_prose], minlength=_SLOTS).take(own) - in_prose
    found = [*in_hints.take(own, axis=1), elsewhere > 0, (elsewhere > 1) & (elsewhere < 12)]
    shares = np.array([np.bincount(owners, is_found, blocks) for is_found in found]) / own_counts
    return shares, shares[0] * np.sqrt(np.minimum(own_counts / title_count, 1))


def _places(tree: Tree, lengths: Doubles, prose: Doubles, headline: int) -> _Columns:
    """Size and position, against the page, the parent and the headline."""
    starts, ends = tree.starts, tree.ends
    parents = np.minimum(tree.parents, len(starts) - 1)
    running = running_sums(prose)
    total, ahead, through = running[-1], running[starts], running[ends]
    own = through - ahead
    distance, prose_distance = starts - headline, ahead - running[headline]
    # The box whose own children hold the most prose is likely to be the article.
    direct = np.bincount(parents[tree.blocks], prose, len(starts))
    core = int(direct.argmax())
    return [
        np.log(lengths) / 3,
        np.log1p(own) / 3,
        np.log(ends - starts) / 2,
        ends - starts == 1,
        np.sqrt(lengths / lengths[-1]),
        own / total,
        own / own[parents],
        lengths / lengths[parents],
        ahead / total,
        through / total,
        starts / ends[-1],
        np.log1p(ends[-1] - ends) / 3,
        np.log1p(total - through) / 5,
        np.log1p(ahead) / 5,
        starts == starts[parents],
        ends == ends[parents],
        np.log1p(tree.depths) / 2,
        (starts <= headline) & (headline < ends),
        ends <= headline,
        np.arcsinh(distance) / 3,
        np.arcsinh(prose_distance) / 5,
        direct / direct[core],
        direct[parents] / direct[core],
        (starts >= starts[core]) & (ends <= ends[core]),
        starts >= ends[core],
        np.log1p(np.maximum(np.maximum(starts - ends[core], starts[core] - ends) + 1, 0)) / 3,
    ]


def _from_headline(tree: Tree, headline: int, lengths: Doubles, marks: Bools) -> Doubles:
    """The box that a part shares with the headline, and how many marked blocks lie between the two.

    The first price or date after the headline is the subject's; the tenth is some other thing's.
    """
    shared = tree.nearest((tree.starts <= headline) & (headline < tree.ends))
    running = running_sums(marks)
    between = running.take(tree.starts, axis=1) - running[:, headline, None]
    nearness = [
        np.log((tree.ends - tree.starts)[shared]) / 2,
        np.sqrt(lengths[shared] / lengths[-1]),
        np.log1p(tree.depths - tree.depths[shared]),
        np.log1p(tree.depths[tree.blocks[headline]] - tree.depths[shared]),
    ]
    return np.concatenate([nearness, np.arcsinh(between) / 2])


def _repeats(tree: Tree, words: HashedWords, name_bags: Ints, lengths: Doubles) -> tuple[Ints, _Columns]:
    """Return each part's shape, and how it recurs on the page and among its siblings, as cards and posts do."""
    size = len(lengths)
    firsts = words.bounds[name_bags]
    first_names = np.concatenate([words.hashes, [0]])[firsts] * (words.bounds[name_bags + 1] > firsts)
    looks = (tree.traits % 1_000_003) * 2 + (tree.ends - tree.starts == 1) + first_names
    shapes = _first_equal((looks * (size + 1) + tree.depths).tolist())
    parents = np.minimum(tree.parents, size - 1)
    columns = [np.log1p(np.bincount(parents, minlength=size)) / 2]
    for groups in (shapes, _first_equal((shapes * (size + 1) + tree.parents).tolist())):
        counts, group_lengths = np.bincount(groups)[groups], np.bincount(groups, lengths)[groups]
        columns += [
            np.log(counts) / 2,
            np.minimum(group_lengths / lengths[-1], 1),
            np.log(group_lengths / counts) / 3,
            groups == np.arange(size),
        ]
    return shapes, [*columns, group_lengths / lengths[parents]]


def _page_wide(tree: Tree, lengths: Floats, prose: Doubles, path: str) -> list[float]:
    total = prose.sum()
    in_landmarks = (((tree.inherited[tree.blocks] & _LANDMARKS[:2]) > 0) * prose).sum(axis=1) / total  # main, article
    return [
        np.log1p(total) / 2,
        np.log(len(lengths)),
        total / lengths.sum(),
        *in_landmarks,
        min(path.count("-") / 6, 1),
    ]
