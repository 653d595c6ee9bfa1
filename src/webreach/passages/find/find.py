"""Answers `find`: exact matches where there are any, ranked passages otherwise, all within one budget."""

import heapq
import json
import sys
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from webreach.extraction.document import TextView
from webreach.passages.find.chunks import Span
from webreach.passages.find.corpus import Corpus
from webreach.passages.find.exact import Match, Matches, exact_matches
from webreach.passages.find.excerpts import SEPARATOR, Excerpt, Excerpts, fixed_spans_around, spans_around
from webreach.passages.query import Part, Passage, Query

_DEFAULT_MATCHES = 20
_MIN_PASSAGE_CHARS = 120
_MAX_PARAGRAPH_CHARS = 800
_MAX_TOPIC_CHARS = 1200
# Ranked passages get worse down the list, so they take only a part of a large budget.
_RANKED_CHARS = 3000
_RANKED_SHARE = 0.25
_MAX_RANKED_CHUNKS = 300
_MAX_MISFITS = 12
_WEAK_SCORE = 0.3
_LEAST_SHARE_OF_BEST = 0.35
_OUTSIDE_MAIN_WEIGHT = 0.8
_MAX_RARE_USES = 10


class _QuerySearch(ABC):
    """One query's claim on the budget."""

    def __init__(self, excerpts: Excerpts, number: int) -> None:
        self.excerpts = excerpts
        self.number = number
        self.shown = 0
        self.next_cursor: int | None = None

    @abstractmethod
    def step(self, max_chars: int) -> bool:
        """Show one more passage in at most `max_chars`. False when this query is finished."""

    @abstractmethod
    def note(self, name: str) -> str | None:
        """What the caller should know about this query's result."""


class _ExactSearch(_QuerySearch):
    def __init__(self, excerpts: Excerpts, number: int, matches: Matches, query: Query) -> None:
        super().__init__(excerpts, number)
        self._matches = matches
        self._query = query
        self._rest = iter(matches)
        self._waiting = next(self._rest, None)
        self._standouts = [] if query.start_index else matches.standouts()
        self._advance()

    def step(self, max_chars: int) -> bool:
        if self._waiting is None or (self._query.max_chars is None and self.shown >= _DEFAULT_MATCHES):
            return False
        # The first match always comes first, so that a continued search moves on.
        if self.shown and self._standouts:
            match = self._standouts.pop(0)
            if not self.excerpts.covers(match.corpus, match.span()):
                self._show(match, max_chars)
        elif not self._show(self._waiting, max_chars // 2 if self._standouts and max_chars > 800 else max_chars):
            return False
        self._advance()
        return True

    def note(self, name: str) -> str | None:
        self._advance()
        if self._waiting:
            left = self._matches.count_from(self._waiting)
            return f"{left:,} more exact {'match' if left == 1 else 'matches'} for {name} did not fit."
        return None if self.shown or not self._query.start_index else f"No exact match for {name}."

    def _show(self, match: Match, max_chars: int) -> bool:
        span, chunks, context_chars = match.span(), match.corpus.chunks, self._query.context_chars
        choices = (
            spans_around(chunks, span, _MAX_PARAGRAPH_CHARS)
            if context_chars is None
            else fixed_spans_around(chunks, span, context_chars)
        )
        order = (0, self.number, match.corpus.cursor_base + span[0])
        taken = any(self.excerpts.add(Excerpt(match.corpus, *c, True, 1, order), max_chars) for c in choices) or (
            not self.shown and self.excerpts.squeeze(Excerpt(match.corpus, *span, True, 1, order), max_chars)
        )
        self.shown += taken
        if taken and match is self._waiting:
            self._waiting = next(self._rest, None)
        return taken

    def _advance(self) -> None:
        """Pass over the matches that are already in view."""
        covers = self.excerpts.covers
        while match := self._waiting:
            if not covers(match.corpus, match.chunks_span()) and not covers(match.corpus, span := match.span()):
                self.next_cursor = match.corpus.cursor_base + span[0]
                return
            self._waiting = next(self._rest, None)
            self.shown = self.shown or 1
        self.next_cursor = None


class _RankedSearch(_QuerySearch):
    def __init__(
        self, excerpts: Excerpts, number: int, ranked: list[tuple[float, int, Corpus, int]], max_chars: int
    ) -> None:
        super().__init__(excerpts, number)
        self._ranked = ranked
        self._rest = iter(ranked)
        self._max_chars = self._room = max_chars
        self._seen: set[str] = set()
        self._misfits = 0

    def step(self, max_chars: int) -> bool:
        for score, source, corpus, chunk in self._rest:
            span = corpus.chunks.starts[chunk], corpus.chunks.ends[chunk]
            words = corpus.words.chunk_text(chunk).strip()
            is_repeat = len(words) > _MIN_PASSAGE_CHARS // 2 and words in self._seen
            self._seen.add(words)
            if is_repeat or self.excerpts.covers(corpus, span, source):
                self.shown = self.shown or 1
                continue
            room = self.excerpts.room
            if self._show(Excerpt(corpus, *span, False, score, (1, self.number, self.shown), source), max_chars):
                self._room -= room - self.excerpts.room
                self.shown += 1
                return True
            self._misfits += 1
            if self._misfits > _MAX_MISFITS:
                break
        return False

    def _show(self, excerpt: Excerpt, max_chars: int) -> bool:
        corpus, tight = excerpt.corpus, self._max_chars < _RANKED_CHARS
        choices: Iterable[Span] = spans_around(
            corpus.chunks,
            (excerpt.start, excerpt.end),
            min(_MAX_PARAGRAPH_CHARS, self._max_chars // (5 if self.shown < 2 else 10)),
            neighbours=self.shown < 2 or not tight,
        )
        topic = corpus.chunks.context.topic_around(excerpt.start)
        if self.shown < 2 and topic[0] >= 0 and topic[1] - topic[0] <= min(_MAX_TOPIC_CHARS, self._max_chars // 2):
            choices = [topic, *choices]  # a short section or definition is best read whole
        if self.shown:  # only the best passage may take most of the room
            max_chars = min(max_chars, self._room, max(self._max_chars // 3, 500))
        return any(self.excerpts.add(replace(excerpt, start=a, end=z), max_chars) for a, z in choices) or (
            not self.shown and self.excerpts.squeeze(excerpt, max_chars)
        )

    def note(self, name: str) -> str:
        if not self._ranked:
            return f'Nothing matches {name}, exactly or in part. Try other words, or view="outline".'
        if not self.shown:
            return f"No exact match for {name}, and no room for its closest passages. Raise max_chars."
        quality = ", and they match only weakly" if self._ranked[0][0] < _WEAK_SCORE else ""
        note = f"No exact match for {name}. The closest passages are shown, best first{quality}."
        seen: dict[tuple[Corpus, int], bool] = {}
        for _, source, corpus, chunk in self._ranked:
            if (group := (corpus, corpus.chunks.groups[chunk])) not in seen:
                seen[group] = self.excerpts.covers(
                    corpus, (corpus.chunks.starts[chunk], corpus.chunks.ends[chunk]), source
                )
        if left := sum(not shown for shown in seen.values()):
            more = " or more" if len(self._ranked) == _MAX_RANKED_CHUNKS else ""
            note += f" A larger max_chars shows weaker ones ({left}{more})."
        return note


def find(query: Query, view: TextView, tiers: Sequence[Sequence[Corpus]], total_chars: int) -> Part:
    """Search the first tier of corpora. Later tiers are a last resort for exact matches."""
    excerpts = Excerpts(query.max_chars or sys.maxsize // 2, view)
    texts = list(dict.fromkeys(query.find))
    ranked_chars = max(_RANKED_CHARS, int(_RANKED_SHARE * (query.max_chars or 0) / len(texts)))
    ranked_chars = min(ranked_chars, query.max_chars or ranked_chars)
    searches: list[_QuerySearch] = []
    for number, text in enumerate(texts):
        if (matches := exact_matches(text, tiers, query.start_index)) is not None:
            searches.append(_ExactSearch(excerpts, number, matches, query))
        else:
            ranked = _rank([(0, corpus) for corpus in tiers[0]], text, query.start_index)
            searches.append(_RankedSearch(excerpts, number, ranked, ranked_chars))
    _share(excerpts, searches)
    notes = [note for search in searches if (note := search.note(_name(texts[search.number], query.start_index)))]
    cursors = [search.next_cursor for search in searches if search.next_cursor is not None]
    # Two queries may match at one place, with room for only one. The search must still move on.
    next_index = max(min(cursors), query.start_index + 1) if cursors else None
    passages = excerpts.passages()
    markdown = SEPARATOR.join(passage.markdown for passage in passages)
    return Part(markdown, query.start_index, next_index, total_chars, tuple(notes), passages)


def rank_pages(corpora: Sequence[Corpus], question: str, max_chars: int) -> tuple[Passage, ...]:
    excerpts = Excerpts(max_chars, "main")
    _share(excerpts, [_RankedSearch(excerpts, 0, _rank(list(enumerate(corpora)), question, 0), max_chars)])
    return excerpts.passages()


def _share(excerpts: Excerpts, searches: list[_QuerySearch]) -> None:
    """Give each query a first passage, and then always the next turn to the one that has had least."""
    # The earliest match goes first: however small the budget, the cursor then moves on.
    waiting = sorted(searches, key=lambda search: sys.maxsize if search.next_cursor is None else search.next_cursor)
    turns = [(-1, turn, search) for turn, search in enumerate(waiting)]
    while turns and excerpts.room > len(SEPARATOR):
        spent, turn, search = heapq.heappop(turns)
        room = excerpts.room
        # What a query leaves unused stays in the room, so the last one running may have all of it.
        claims = len(waiting) - turn if spent < 0 else len(turns) + 1
        if search.step(max(room // claims, min(room, _MIN_PASSAGE_CHARS if spent < 0 else _MAX_PARAGRAPH_CHARS))):
            heapq.heappush(turns, (max(spent, 0) + room - excerpts.room, turn, search))


def _rank(corpora: Sequence[tuple[int, Corpus]], question: str, cursor: int) -> list[tuple[float, int, Corpus, int]]:
    """The score, source, corpus and number of each chunk that is worth showing, best first."""
    from webreach.passages.find.ranking import best_first, scores  # loads NumPy
    from webreach.passages.find.stop_words import telling_stems  # only ranking needs its large patterns

    ranked = []
    for (source, corpus), scored in zip(corpora, scores([c.index() for _, c in corpora], question), strict=True):
        first = bisect_right(corpus.chunks.ends, cursor - corpus.cursor_base)
        weight = _OUTSIDE_MAIN_WEIGHT if corpus.cursor_base else 1
        best = best_first(scored, first, _MAX_RANKED_CHUNKS)
        ranked += [(score * weight, source, corpus, chunk) for score, chunk in best]
    ranked.sort(key=lambda item: -item[0])
    # Any long page has some of any query's letters. A weak match counts only if its paragraph has a word of it.
    if ranked and ranked[0][0] < _WEAK_SCORE:
        stems = telling_stems(question, partial(_is_rare, [corpus for _, corpus in corpora]))
        worded = {(c, c.chunks.groups[n]) for _, _, c, n in ranked if stems.search(c.words.chunk_text(n))}
        ranked = [item for item in ranked if (item[2], item[2].chunks.groups[item[3]]) in worded]
    return [item for item in ranked[:_MAX_RANKED_CHUNKS] if item[0] >= _LEAST_SHARE_OF_BEST * ranked[0][0]]


def _is_rare(corpora: Sequence[Corpus], word: str) -> bool:
    return sum(corpus.words.text.count(word) for corpus in corpora) <= _MAX_RARE_USES


def _name(text: str, start_index: int) -> str:
    text = " ".join(text.split())
    name = json.dumps(text if len(text) <= 40 else text[:39] + "…", ensure_ascii=False)
    return f"{name} from index {start_index} on" if start_index else name
