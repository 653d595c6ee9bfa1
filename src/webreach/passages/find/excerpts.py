"""Passages under one budget: how much to show around a match, and how it is shown."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace

from webreach.extraction.document import TextView
from webreach.passages.find.chunks import Chunks, Span
from webreach.passages.find.corpus import Corpus
from webreach.passages.query import Passage

SEPARATOR = "\n\n"
_MAX_CODE_CHARS = 6000
_MAX_ROW_CHARS = 2000
_MAX_LABEL_CHARS = 200
_LEAD_CHARS = 300


def spans_around(chunks: Chunks, match: Span, max_block_chars: int, *, neighbours: bool = True) -> Iterator[Span]:
    """Stretches that make a match understood, from the most helpful to the shortest."""
    start, end = match
    structure = chunks.structure
    first, last = chunks.at(start), chunks.at(end - 1)
    if rows := _rows(chunks, match):
        table = chunks.context.table_at(start)
        if table and start < table.body_start:  # a header alone tells nothing
            yield _rows(chunks, (start, min(table.end, table.body_start + _LEAD_CHARS))) or rows
        yield rows
    elif (fence := structure.fence_at(start)) and fence.end - fence.start <= _MAX_CODE_CHARS:
        yield fence.start, max(end, fence.end)
    if not rows:
        top, bottom = chunks.block_of(first)[0], chunks.block_of(last)[1]
        if chunks.ends[bottom] - chunks.starts[top] > max_block_chars:
            reach = int(neighbours)
            top, bottom = max(top, first - reach), min(bottom, last + reach)
        yield from ((chunks.starts[top], lead) for lead in _leads(chunks, top, bottom))
        yield chunks.starts[top], chunks.ends[bottom]
    yield chunks.starts[first], chunks.ends[last]


def fixed_spans_around(chunks: Chunks, match: Span, context_chars: int) -> Iterator[Span]:
    span = max(0, match[0] - context_chars), min(len(chunks.structure.text), match[1] + context_chars)
    if rows := _rows(chunks, match):
        table = chunks.context.table_at(match[0])
        assert table
        yield _rows(chunks, (max(span[0], table.start), min(span[1], table.end))) or rows
    yield span


def _rows(chunks: Chunks, match: Span) -> Span | None:
    table = chunks.context.table_at(match[0])
    if not table or match[1] > table.end:
        return None
    start = chunks.structure.line_around(match[0], _MAX_ROW_CHARS)[0]
    end = chunks.structure.line_around(match[1] - 1, _MAX_ROW_CHARS)[1]
    if max(match[0] - start, end - match[1] + 1) >= _MAX_ROW_CHARS:
        return None
    return table.start if start < table.body_start else start, max(end, table.body_start - 1)


def _leads(chunks: Chunks, top: int, bottom: int) -> Iterator[int]:
    """Where a passage might end that only introduces something: a heading, a defined term, a line before code."""
    structure, start, end = chunks.structure, chunks.starts[top], chunks.ends[bottom]
    topic_start, topic_end = chunks.context.topic_around(start)
    line = structure.text[start:end].rstrip()
    words = line.rstrip("*")
    is_label = len(line) <= _MAX_LABEL_CHARS and line.endswith(("`", ")", "]", "**")) and "\n" not in line
    if chunks.is_code[top] or not (start == topic_start or is_label or words.endswith((":", "："))):
        return
    last = bottom
    while last + 1 < len(chunks) and chunks.starts[last + 1] < min(topic_end, end + _LEAD_CHARS):
        if chunks.starts[last + 1] - chunks.ends[last] > 4:
            break
        last += 1
    if last > bottom:
        fence = structure.fence_at(chunks.starts[last])
        if fence and fence.end - fence.start <= _MAX_CODE_CHARS // 4:
            yield fence.end
        yield chunks.ends[last]
        yield chunks.ends[bottom + 1]


@dataclass(frozen=True, slots=True)
class Excerpt:
    corpus: Corpus
    start: int
    end: int
    exact: bool
    score: float
    order: tuple[int, ...]
    source: int = 0
    head: str = ""
    tail: str = ""

    @property
    def chars(self) -> int:
        return len(self.head) + self.end - self.start + len(self.tail) + len(SEPARATOR)


class Excerpts:
    """The passages chosen so far. Those that touch are joined."""

    def __init__(self, max_chars: int, view: TextView) -> None:
        self.room = max_chars + len(SEPARATOR)
        self._view = view
        self._chosen: dict[tuple[int, TextView], list[Excerpt]] = {}

    def covers(self, corpus: Corpus, span: Span, source: int = 0) -> bool:
        chosen = self._chosen.get((source, corpus.view), [])
        start, end = _trimmed(corpus, *span)
        index = bisect_right(chosen, start, key=lambda excerpt: excerpt.start) - 1
        return index >= 0 and end <= chosen[index].end

    def add(self, excerpt: Excerpt, max_chars: int) -> bool:
        """Take an excerpt, unless it adds more than `max_chars` or than there is room for."""
        chosen = self._chosen.setdefault((excerpt.source, excerpt.corpus.view), [])
        start, end = _trimmed(excerpt.corpus, excerpt.start, excerpt.end)
        # Text between two passages is cheaper than a second heading, up to a point.
        low = bisect_left(chosen, start - 4, key=lambda other: other.end)
        high = bisect_right(chosen, end + 4, key=lambda other: other.start)
        touched = chosen[low:high]
        if not touched and end - start > min(max_chars, self.room):
            return False
        joined = [excerpt, *touched]
        excerpt = self._framed(
            replace(
                min(joined, key=lambda other: other.order),
                start=min([start, *(other.start for other in touched)]),
                end=max([end, *(other.end for other in touched)]),
                score=max(other.score for other in joined),
                exact=any(other.exact for other in joined),
            )
        )
        added = excerpt.chars - sum(other.chars for other in touched)
        if added > min(max_chars, self.room):
            return False
        chosen[low:high] = [excerpt]
        self.room -= added
        return True

    def squeeze(self, excerpt: Excerpt, max_chars: int) -> bool:
        """Take as much as fits around the excerpt. Under a tiny budget, the page's words outlast their heading."""
        max_chars = min(max_chars, self.room)
        size = len(excerpt.corpus.chunks.structure.text)
        wanted = excerpt.end - excerpt.start
        chars = max_chars - (self._framed(excerpt).chars - wanted)
        for spare in (0, 16, 64):  # the heading and the frame change as the start moves
            if chars - spare >= min(wanted, max_chars // 2) > 0:
                start = max(0, excerpt.start - max(0, chars - spare - wanted) // 2)
                if self.add(replace(excerpt, start=start, end=min(size, start + chars - spare)), max_chars):
                    return True
        if any(self._chosen.values()):
            return False
        head = self._address(excerpt) + "\n"
        head = head if len(head) + min(wanted, 20) + len(SEPARATOR) <= max_chars else ""
        end = min(excerpt.end, excerpt.start + max_chars - len(head) - len(SEPARATOR))
        self._chosen[excerpt.source, excerpt.corpus.view] = [replace(excerpt, end=end, head=head)]
        self.room = 0
        return True

    def passages(self) -> tuple[Passage, ...]:
        chosen = sorted((item for items in self._chosen.values() for item in items), key=lambda item: item.order)
        return tuple(map(_passage, chosen))

    def _framed(self, excerpt: Excerpt) -> Excerpt:
        context = excerpt.corpus.chunks.context
        before, after = context.frame(excerpt.start, excerpt.end)
        line = f"{self._address(excerpt)} {context.path_line(excerpt.start)}".rstrip()
        # A table cannot start in the middle of a paragraph.
        gap = "\n\n" if context.table_at(excerpt.start) and context.structure.is_markdown else "\n"
        return replace(excerpt, head=line + gap + before, tail=after)

    def _address(self, excerpt: Excerpt) -> str:
        view = excerpt.corpus.view
        return f"[start_index={excerpt.start}{'' if view == self._view else f' view={view}'}]"


def _trimmed(corpus: Corpus, start: int, end: int) -> Span:
    text = corpus.chunks.structure.text
    while end - 1 > start and text[end - 1].isspace():
        end -= 1
    while start < end - 1 and text[start] in "\r\n":
        start += 1
    return start, end


def _passage(excerpt: Excerpt) -> Passage:
    chunks = excerpt.corpus.chunks
    text = chunks.structure.text[excerpt.start : excerpt.end]
    return Passage(
        offset=excerpt.start,
        view=excerpt.corpus.view,
        headings=chunks.context.path(excerpt.start),
        text=text,
        exact=excerpt.exact,
        score=round(min(excerpt.score, 1.0), 3),
        markdown=excerpt.head + text + excerpt.tail,
        source=excerpt.source,
    )
