"""BM25 over character n-grams. It needs no word list, so it serves any script and any inflection.

A chunk scores for itself and the chunks beside it, for its paragraph, for its section and for that section's heading.
"""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from webreach.passages.find.folded_text import FoldedText
from webreach.passages.find.normalize import fold
from webreach.passages.find.stop_words import ASKING

Numbers = NDArray[Any]

_K1, _CHUNK_B, _GROUP_B = 1.2, 0.75, 0.9
_CHUNK_SHARE, _TOPIC_SHARE, _TITLE_SHARE = 0.55, 0.3, 0.3
_SHORT, _LONG = 3, 5
_PHRASE_WEIGHT = 0.6
_PAIR_WEIGHT = 1.0
_MAX_SYLLABLE_CHARS = 6
_NEIGHBOUR_SHARE = 0.5
_ASKING_WEIGHT = 0.2
_LEAST_RARITY = 0.25  # words that stand in every paragraph are still a match
_MIN_LENGTH = 0.5
_LONE_HEADER_WEIGHT = 0.3
_MAX_QUERY_GRAMS = 400
# Shards bound the memory that sorting takes, and let a chunk's number fit 16 bits.
_SHARD_CHARS = 400_000
_SHARD_CHUNKS = 60_000
_SPACE = ord(" ")
_MIXER = np.uint32(0x9E3779B1)


class _Shard(NamedTuple):
    first_chunk: int
    grams: Numbers
    """Sorted, each once."""
    bounds: Numbers
    """Gram `i` occurs in `chunks[bounds[i] : bounds[i + 1]]`."""
    chunks: Numbers


class _Level(NamedTuple):
    members: Numbers
    """Which unit of this level each chunk belongs to."""
    lengths: Numbers


class _Runs(NamedTuple):
    """For each gram and each unit that has it, in how many of the unit's chunks it occurs."""

    which: Numbers
    units: Numbers
    repeats: Numbers


class Index:
    def __init__(self, folded: FoldedText) -> None:
        self.folded = folded
        chunks = folded.chunks
        bounds = np.append(np.asarray(folded.starts, np.int64), len(folded.text))
        self.lengths = np.diff(bounds).astype(np.float32)
        offsets, topic_starts = np.asarray(chunks.starts), np.array([0, *chunks.context.topic_starts])
        topics = np.searchsorted(topic_starts, offsets, "right") - 1
        self.groups, self.topics = (
            _Level(members.astype(np.int32), np.bincount(members, self.lengths))
            for members in (np.asarray(chunks.groups), topics)
        )
        self.titles = np.flatnonzero((topic_starts[topics] == offsets) & (topics > 0))
        """The chunks that are a heading or a defined term."""
        tables = np.searchsorted(offsets, np.array(chunks.context.tables, np.int64).reshape(-1, 3))
        self.headers = tables[(tables[:, 0] < tables[:, 1]) & (tables[:, 1] < tables[:, 2])]
        """For each table, the chunk of its header, of its first row, and after its last."""
        self._shards: list[_Shard] = []
        first = 0
        while first < len(chunks):
            end = min(int(np.searchsorted(bounds, bounds[first] + _SHARD_CHARS)), first + _SHARD_CHUNKS, len(chunks))
            text = folded.text[bounds[first] : bounds[end]]
            self._shards.append(_shard(text, first, np.diff(bounds[first : end + 1])))
            first = end

    @property
    def size_bytes(self) -> int:
        return 30 * len(self.lengths) + sum(s.grams.nbytes + s.bounds.nbytes + s.chunks.nbytes for s in self._shards)

    def counts(self, grams: Numbers) -> Numbers:
        """In how many chunks each gram occurs."""
        return sum((_look_up(shard, grams)[1] for shard in self._shards), np.zeros(len(grams), np.int64))

    def postings(self, grams: Numbers) -> tuple[Numbers, Numbers]:
        """Every occurrence, as an index into `grams` and a chunk. A gram's chunks come in rising runs."""
        which, chunks = [np.empty(0, np.intp)], [np.empty(0, np.intp)]
        for shard in self._shards:
            starts, counts = _look_up(shard, grams)
            which.append(np.repeat(np.arange(len(grams)), counts))
            places = np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(len(which[-1]))
            chunks.append(shard.chunks[places].astype(np.intp) + shard.first_chunk)
        return np.concatenate(which), np.concatenate(chunks)


def scores(indexes: Sequence[Index], question: str) -> list[Numbers]:
    """A score for each chunk of each index. Statistics are pooled, so scores compare across indexes.

    About 1 means that a passage of ordinary length holds all of the question.
    """
    grams, weights = _query_grams(question)
    total = sum(len(index.lengths) for index in indexes)
    counts = sum((index.counts(grams) for index in indexes), np.zeros(len(grams), np.int64))
    # On a long page the commonest grams cost most of the time and decide nothing.
    rare = (counts > 0) & (counts <= max(500, total // 5))
    useful = np.flatnonzero(rare if rare.any() else counts > 0)
    useful = useful[np.argsort(counts[useful] / weights[useful].clip(1e-9), kind="stable")[:_MAX_QUERY_GRAMS]]
    postings = [index.postings(grams[useful]) for index in indexes]
    in_groups = [_runs(index.groups, *found) for index, found in zip(indexes, postings, strict=True)]
    # A word that one paragraph repeats is still rare, so paragraphs are counted and not sentences.
    groups = sum(len(index.groups.lengths) for index in indexes)
    counts = counts * (groups / max(total, 1)) ** 0.5  # an estimate serves for the commonest
    counts[useful] = sum(np.bincount(runs.which, minlength=len(useful)) for runs in in_groups)
    counts = counts.clip(1, max(groups, 1))
    weights = weights * np.log1p((groups - counts + 0.5) / (counts + 0.5)).clip(_LEAST_RARITY)
    weights = weights[useful] * (1 + _K1) / (weights.sum() or 1)
    chars = sum(float(index.lengths.sum()) for index in indexes) or 1
    mean_chunk = chars / max(total, 1)
    mean_group = chars / max(groups, 1)
    mean_topic = chars / max(sum(np.count_nonzero(index.topics.lengths) for index in indexes), 1)
    results = []
    for index, (which, chunks), runs in zip(indexes, postings, in_groups, strict=True):
        # What all of a paragraph's sentences have does not tell which of them answers.
        gains = np.repeat(weights[runs.which] / np.sqrt(runs.repeats), runs.repeats)
        own = np.bincount(chunks, gains, len(index.lengths)) / (1 + _damping(index.lengths, mean_chunk, _CHUNK_B))
        group = _level_scores(index.groups, mean_group, runs, weights)
        topic = _level_scores(index.topics, mean_topic, _runs(index.topics, which, chunks), weights)
        title = np.zeros(len(index.topics.lengths))
        title[index.topics.members[index.titles]] = own[index.titles]
        near = _CHUNK_SHARE * _with_neighbours(own, index.groups) + (1 - _CHUNK_SHARE) * group
        # A section lifts its matching passages, and never makes a match of one that has nothing.
        lift = _TOPIC_SHARE * topic + _TITLE_SHARE * title[index.topics.members]
        # A table's header is shown with every row, so what it matches counts for the rows.
        for header, body, end in index.headers[own[index.headers[:, 0]] > 0].tolist():
            lift[body:end] += own[header]
            near[header:body] *= _LONE_HEADER_WEIGHT
        results.append((near + np.minimum(lift, near)) / (1 + _TOPIC_SHARE))
    return results


def best_first(scored: Numbers, first_chunk: int, most_chunks: int) -> list[tuple[float, int]]:
    """The scores and numbers of the best chunks from `first_chunk` on."""
    chunks = np.flatnonzero(scored[first_chunk:]) + first_chunk
    if len(chunks) > most_chunks:
        chunks = np.sort(chunks[np.argpartition(-scored[chunks], most_chunks)[:most_chunks]])
    chunks = chunks[np.argsort(-scored[chunks], kind="stable")]
    return list(zip(scored[chunks].tolist(), chunks.tolist(), strict=True))


def _damping(lengths: Numbers, mean_length: float, b: float) -> Numbers:
    # A few words are not a better answer for being few.
    return _K1 * (1 - b + b * np.maximum(lengths / mean_length, _MIN_LENGTH))


def _with_neighbours(own: Numbers, groups: _Level) -> Numbers:
    """An answer often stands beside the sentence that has the question's words."""
    joined = groups.members[1:] == groups.members[:-1]
    beside = np.zeros(len(own))
    beside[1:] = own[:-1] * joined
    beside[:-1] = np.maximum(beside[:-1], own[1:] * joined)
    lifted: Numbers = own + _NEIGHBOUR_SHARE * (beside - own).clip(0)
    return lifted


def _runs(level: _Level, which: Numbers, chunks: Numbers) -> _Runs:
    units = level.members[chunks]
    starts = np.flatnonzero(np.diff(units, prepend=-1) | np.diff(which, prepend=-1))
    return _Runs(which[starts], units[starts], np.diff(starts, append=len(units)))


def _level_scores(level: _Level, mean_length: float, runs: _Runs, weights: Numbers) -> Numbers:
    saturated = runs.repeats / (runs.repeats + _damping(level.lengths, mean_length, _GROUP_B)[runs.units])
    return np.bincount(runs.units, weights[runs.which] * saturated, len(level.lengths))[level.members]


def _look_up(shard: _Shard, grams: Numbers) -> tuple[Numbers, Numbers]:
    starts = shard.bounds[np.searchsorted(shard.grams, grams)].astype(np.int64)
    return starts, shard.bounds[np.searchsorted(shard.grams, grams, "right")] - starts


def _shard(text: str, first_chunk: int, lengths: Numbers) -> _Shard:
    kinds, places = _grams(text)
    owners = np.repeat(np.arange(len(lengths), dtype=np.uint16), lengths)[places]
    keys = np.concatenate([(grams[kept].astype(np.uint64) << np.uint64(16)) | owners[kept] for grams, kept in kinds])
    keys.sort()
    keys = keys[_firsts(keys)]
    grams = (keys >> np.uint64(16)).astype(np.uint32)
    firsts = np.flatnonzero(_firsts(grams))
    return _Shard(first_chunk, grams[firsts], np.append(firsts, len(keys)).astype(np.uint32), keys.astype(np.uint16))


def _firsts(ordered: Numbers) -> Numbers:
    firsts = np.ones(len(ordered), bool)
    firsts[1:] = ordered[1:] != ordered[:-1]
    return firsts


def _query_grams(question: str) -> tuple[Numbers, Numbers]:
    """A question's distinct grams, and their weights."""
    text = fold(question)
    grams, weights = _weighted_grams(ASKING.sub(" ", text))
    # An asking word keeps a little weight: "who" is also an organisation, and "kim" a name.
    all_grams, all_weights = _weighted_grams(text)
    grams, firsts = np.unique(np.concatenate([grams, all_grams]), return_index=True)
    return grams, np.concatenate([weights, _ASKING_WEIGHT * all_weights])[firsts]


def _weighted_grams(text: str) -> tuple[Numbers, Numbers]:
    kinds, places = _grams(text)
    # A long word has many grams, and should not outweigh a short one by as many.
    letters = [_letter(ord(text[place])) for place in places.tolist()]
    words = "".join(" " if letter.is_word else chr(letter.marked) for letter in letters).split(" ")
    weights: list[float] = []
    for word in words:
        weights += [(5 / min(max(len(word), 3), 12)) ** 0.5] * (len(word) + 1)
    is_word = np.array([letter.is_word for letter in letters], bool)
    weight = np.where(is_word, 1.0, weights[:-1])
    # A gram is centred on its place, so one beside a space reaches into the next word.
    is_space = np.array([False, *(letter.bare == _SPACE for letter in letters), False])
    crosses = is_space[:-2] | is_space[1:-1] | is_space[2:]
    by_kind = (weight, np.where(crosses & ~is_word, _PHRASE_WEIGHT, weight), np.full(len(places), _PAIR_WEIGHT))
    kept_weights = [each[kept] for each, (_, kept) in zip(by_kind, kinds, strict=True)]
    return np.concatenate([grams[kept] for grams, kept in kinds]), np.concatenate(kept_weights)


def _grams(text: str) -> tuple[list[tuple[Numbers, Numbers]], Numbers]:
    """At each letter the short gram, the long gram and the word pair, each with a mask, and the letters' places.

    Alphabets give 3 letters without their accents and 5 with them. Han, kana and Hangul give 1 and 2.
    """
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    present = np.flatnonzero(np.bincount(codes))
    table = np.zeros((3, int(codes.max(initial=0)) + 1), np.uint32)
    table[:, present] = np.array([_letter(code) for code in present.tolist()], np.uint32).reshape(-1, 3).T
    is_gap = table[0][codes] == _SPACE
    is_gap[1:] &= is_gap[:-1].copy()
    places = np.flatnonzero(~is_gap)
    codes = codes[places]
    bare, marked, is_word = table[0][codes], table[1][codes], table[2][codes] > 0
    if not is_word.any():
        short, long = _hashes(bare, _SHORT), _hashes(marked, _LONG)
        return [(short, bare != _SPACE), (long, np.ones(len(codes), bool)), _pairs(marked)], places
    pairs = marked * _MIXER + np.append(marked[1:], np.uint32(0))
    short = np.where(is_word, marked, _hashes(np.where(is_word, _SPACE, bare), _SHORT))
    long = np.where(is_word, pairs, _hashes(np.where(is_word, _SPACE, marked), _LONG))
    has_long = np.where(is_word, np.append(is_word[1:], False), bare != _SPACE)
    return [(short, bare != _SPACE), (long, has_long), _pairs(np.where(is_word, _SPACE, marked))], places


def _pairs(letters: Numbers) -> tuple[Numbers, Numbers]:
    """Two short words in a row, at the first one's start. Vietnamese writes each syllable of a word apart."""
    is_letter = letters != _SPACE
    starts = np.flatnonzero(is_letter & _firsts(is_letter))
    mixed = _hashes(letters, _SHORT) * is_letter
    mixed ^= mixed >> 15  # or a sum would not tell anagrams apart
    words = np.add.reduceat(mixed * _MIXER, starts, dtype=np.uint32)
    is_short = np.diff(starts, append=len(letters)) <= _MAX_SYLLABLE_CHARS + 1
    pairs = np.zeros(len(letters), np.uint32)
    pairs[starts[:-1]] = (words[:-1] * _MIXER + words[1:]) * (is_short[:-1] & is_short[1:])
    return pairs, pairs != 0


def _hashes(letters: Numbers, width: int) -> Numbers:
    padded = np.full(len(letters) + width - 1, _SPACE, np.uint32)
    padded[width // 2 : width // 2 + len(letters)] = letters
    hashes = np.full(len(letters), width, np.uint32)
    for shift in range(width):
        hashes *= _MIXER
        hashes += padded[shift : shift + len(letters)]
    return hashes


class _Letter(NamedTuple):
    bare: int
    marked: int
    is_word: bool
    """Whether one character says about as much as a word."""


@lru_cache(maxsize=20_000)
def _letter(code: int) -> _Letter:
    char = chr(code)
    category = unicodedata.category(char)
    if category == "Nd":
        return _Letter(digit := ord("0") + unicodedata.digit(char), digit, False)
    if category[0] not in "LMN" and category != "So":
        return _Letter(_SPACE, _SPACE, False)
    if category == "So" or unicodedata.east_asian_width(char) == "W":
        return _Letter(code, code, True)
    bare = ord(_SPELLINGS.get(char) or unicodedata.normalize("NFD", char)[0])
    # Greek accents move as a word inflects, and Arabic writers drop hamza. Latin accents tell words apart.
    return _Letter(bare, bare if 0x370 <= code < 0x700 else code, False)


_SPELLINGS = dict(zip("đłøىةیک", "dloيهيك", strict=True))
