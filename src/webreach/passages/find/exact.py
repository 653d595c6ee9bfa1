"""The word-for-word matches of one query."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from webreach.passages.find.chunks import Span
from webreach.passages.find.corpus import Corpus
from webreach.passages.find.folded_text import FoldedText
from webreach.passages.find.normalize import fold
from webreach.passages.markup import MARKDOWN, visible

_MARKUP = re.compile(r"[\\`*_\[\]|#<>~&]")
_QUOTED = re.compile(r"""(["'])(.+)\1""")
_MAX_WEIGHED_MATCHES = 500
_MAX_STANDOUTS = 2


class Match(NamedTuple):
    corpus: Corpus
    folded: FoldedText
    position: int
    length: int

    def span(self) -> Span:
        return self.folded.span(self.position, self.length)

    def chunks_span(self) -> Span:
        """The chunks that hold it, which is much cheaper to learn than `span`."""
        first, last = (self.folded.chunk_at(at) for at in (self.position, self.position + self.length - 1))
        return self.corpus.chunks.starts[first], self.corpus.chunks.ends[last]


class Matches:
    """The matches of a needle in page order, from a cursor on."""

    def __init__(self, needle: str, places: Sequence[tuple[Corpus, FoldedText]], cursor: int) -> None:
        self._needle = needle
        firsts = ((c, h, h.first_position(needle, max(0, cursor - c.cursor_base))) for c, h in places)
        self._firsts = [Match(c, h, position, len(needle)) for c, h, position in firsts if position >= 0]

    def __iter__(self) -> Iterator[Match]:
        for first in self._firsts:
            for position in first.folded.positions(self._needle, first.position):
                yield Match(first.corpus, first.folded, position, first.length)

    def count_from(self, match: Match) -> int:
        later = self._firsts[[first.corpus for first in self._firsts].index(match.corpus) + 1 :]
        return sum(start.folded.text.count(self._needle, start.position) for start in (match, *later))

    def standouts(self) -> list[Match]:
        """The few that must not be lost behind many others: a definition, or a whole word among parts of words."""
        if not self._firsts:
            return []
        corpus, folded, position, length = self._firsts[0]
        text, chunks = folded.text, corpus.chunks
        positions = list(islice(folded.positions(self._needle, position), _MAX_WEIGHED_MATCHES))
        whole = [
            at for at in positions if not (text[at - 1 : at].isalnum() or text[at + length : at + length + 1].isalnum())
        ]
        titled = []
        for at in whole:
            chunk = folded.chunk_at(at)
            if chunks.starts[chunk] in chunks.context.topics:
                # In a signature, the name comes before the parameters.
                titled.append(("(" in text[folded.starts[chunk] : at], text[at + length : at + length + 1] == "_", at))
        best = [at for *_, at in sorted(titled)] or (whole if 2 * len(whole) < len(positions) else [])
        return [Match(corpus, folded, at, length) for at in best[:_MAX_STANDOUTS]]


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


def _count(needle: str, places: Sequence[tuple[Corpus, FoldedText]]) -> int:
    return sum(folded.text.count(needle) for _, folded in places)


def _needles(query: str) -> list[str]:
    """The query as it stands, and then without Markdown or quotation marks that the caller put around its words."""
    needles = [fold(query)]
    # Alone, `__init__` and `*args` are names and not emphasis.
    if len(query.split()) > 1 or re.search(r"[\\`]|\]\(|^\*.*\*$", query):
        needles.append(fold(visible(query, MARKDOWN)))
    if quoted := _QUOTED.fullmatch(needles[-1]):
        needles.append(quoted[2].strip())
    return [needle for needle in dict.fromkeys(needles) if needle]
