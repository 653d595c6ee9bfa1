"""The word-for-word matches of one query."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from webreach.passages.find.corpus import Corpus
from webreach.passages.find.index import Haystack
from webreach.passages.find.normalize import fold
from webreach.passages.find.sentences import Span
from webreach.passages.markup import MARKDOWN, visible

_MARKUP = re.compile(r"[\\`*_\[\]|#<>~&]")
_QUOTED = re.compile(r"""(["'])(.+)\1""")
_MAX_WEIGHED_MATCHES = 500
_MAX_STANDOUTS = 2


class Match(NamedTuple):
    corpus: Corpus
    haystack: Haystack
    position: int
    length: int

    def span(self) -> Span:
        return self.haystack.span(self.position, self.length)

    def pieces_span(self) -> Span:
        """The pieces that hold it, which is much cheaper to learn than `span`."""
        first, last = (self.haystack.piece_at(at) for at in (self.position, self.position + self.length - 1))
        return self.corpus.pieces.starts[first], self.corpus.pieces.ends[last]


class Matches:
    """The matches of a needle in page order, from a cursor on."""

    def __init__(self, needle: str, places: Sequence[tuple[Corpus, Haystack]], cursor: int) -> None:
        self._needle = needle
        firsts = ((c, h, h.first_position(needle, max(0, cursor - c.cursor_base))) for c, h in places)
        self._firsts = [Match(c, h, position, len(needle)) for c, h, position in firsts if position >= 0]

    def __iter__(self) -> Iterator[Match]:
        for first in self._firsts:
            for position in first.haystack.positions(self._needle, first.position):
                yield Match(first.corpus, first.haystack, position, first.length)

    def count_from(self, match: Match) -> int:
        later = self._firsts[[first.corpus for first in self._firsts].index(match.corpus) + 1 :]
        return sum(start.haystack.text.count(self._needle, start.position) for start in (match, *later))

    def standouts(self) -> list[Match]:
        """The few that must not be lost behind many others: a definition, or a whole word among parts of words."""
        if not self._firsts:
            return []
        corpus, haystack, position, length = self._firsts[0]
        text, pieces = haystack.text, corpus.pieces
        positions = list(islice(haystack.positions(self._needle, position), _MAX_WEIGHED_MATCHES))
        whole = [
            at for at in positions if not (text[at - 1 : at].isalnum() or text[at + length : at + length + 1].isalnum())
        ]
        titled = []
        for at in whole:
            piece = haystack.piece_at(at)
            if pieces.starts[piece] in pieces.surroundings.topics:
                # In a signature, the name comes before the parameters.
                titled.append(
                    ("(" in text[haystack.starts[piece] : at], text[at + length : at + length + 1] == "_", at)
                )
        best = [at for *_, at in sorted(titled)] or (whole if 2 * len(whole) < len(positions) else [])
        return [Match(corpus, haystack, at, length) for at in best[:_MAX_STANDOUTS]]


def exact_matches(query: str, tiers: Sequence[Sequence[Corpus]], cursor: int = 0) -> Matches | None:
    """None if the query stands nowhere on the page. A later tier is searched only if the earlier have nothing."""
    needles = _needles(query)
    for corpora in tiers if needles else ():
        shown = [(corpus, corpus.words) for corpus in corpora]
        needle = next((needle for needle in needles if any(needle in words.text for _, words in shown)), None)
        if _needs_source(query) and (needle is None or "/" in query):
            source = [(corpus, corpus.source()) for corpus in corpora]
            if _count(needles[0], source) > (_count(needle, shown) if needle else 0):
                return Matches(needles[0], source, cursor)
        if needle:
            return Matches(needle, shown, cursor)
    return None


def _needs_source(query: str) -> bool:
    """Whether the query might be a link's address, or Markdown's own marks."""
    return bool(_MARKUP.search(query)) or len(query.split()) == 1


def _count(needle: str, places: Sequence[tuple[Corpus, Haystack]]) -> int:
    return sum(haystack.text.count(needle) for _, haystack in places)


def _needles(query: str) -> list[str]:
    """The query as it stands, and then without Markdown or quotation marks that the caller put around its words."""
    needles = [fold(query)]
    # Alone, `__init__` and `*args` are names and not emphasis.
    if len(query.split()) > 1 or re.search(r"[\\`]|\]\(|^\*.*\*$", query):
        needles.append(fold(visible(query, MARKDOWN)))
    if quoted := _QUOTED.fullmatch(needles[-1]):
        needles.append(quoted[2].strip())
    return [needle for needle in dict.fromkeys(needles) if needle]
