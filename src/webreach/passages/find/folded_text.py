"""Word-for-word search in folded text, with the way back to the page's own offsets."""

import sys
import unicodedata
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from webreach.passages.find.chunks import Chunks, Span
from webreach.passages.find.normalize import fold, space_between
from webreach.passages.markup import Markup, reveal, visible


class _Alignment:
    """Leads from positions in `fold(visible(text))` back to positions in `text`."""

    def __init__(self, text: str, markup: Markup) -> None:
        # Even parts are plain text, and odd parts are markup.
        self._shown_starts = [0]
        self._source_starts = [0]
        parts = []
        for match in markup.finditer(text) if markup else ():
            parts += [text[self._source_starts[-1] : match.start()], reveal(match)]
            self._shown_starts.append(self._shown_starts[-1] + len(parts[-2]))
            self._shown_starts.append(self._shown_starts[-1] + len(parts[-1]))
            self._source_starts += match.span()
        self._shown = "".join(parts) + text[self._source_starts[-1] :]

    def start_of(self, position: int) -> int:
        shown = self._length_folding_to(position + 1) - 1
        part = bisect_right(self._shown_starts, shown) - 1
        return self._source_starts[part] + (0 if part % 2 else shown - self._shown_starts[part])

    def end_of(self, position: int) -> int:
        shown = self._length_folding_to(position)
        while shown < len(self._shown) and unicodedata.combining(self._shown[shown]):
            shown += 1
        part = max(0, bisect_left(self._shown_starts, shown) - 1)
        if part % 2:
            return self._source_starts[part + 1]
        return self._source_starts[part] + shown - self._shown_starts[part]

    def _length_folding_to(self, folded_chars: int) -> int:
        """The length of the shortest start of the visible text that folds to so many characters."""

        def folded(length: int) -> int:
            return len(fold(self._shown[:length]))

        # In most text, folding moves nothing.
        if folded_chars <= len(self._shown) and folded(folded_chars - 1) < folded_chars <= folded(folded_chars):
            return folded_chars
        return bisect_left(range(len(self._shown)), folded_chars, key=folded)


class FoldedText:
    """The chunks, folded and joined. With `keep_markup`, link addresses and Markdown's own marks stay in."""

    def __init__(self, chunks: Chunks, *, keep_markup: bool = False) -> None:
        self.chunks = chunks
        self._markup = None if keep_markup else chunks.structure.markup
        self.starts = array("I")
        """Where each chunk starts in `text`."""
        source, parts = chunks.structure.text, list[str]()
        size = previous_end = 0
        spaced = apart = False
        for start, end, is_code in zip(chunks.starts, chunks.ends, chunks.is_code, strict=True):
            shown = source[start:end] if is_code else visible(source[start:end], self._markup)
            spaced = spaced or start > previous_end or shown[:1].isspace()
            # A query never holds a newline, so nothing matches across text that was left out.
            apart = apart or (start - previous_end > 2 and bool(source[previous_end:start].strip(" \t\r\n>")))
            if folded := fold(shown):
                if parts and spaced:
                    parts.append("\n" if apart else space_between(parts[-1], folded))
                    size += len(parts[-1])
                parts.append(folded)
                spaced = apart = False
            self.starts.append(size)
            size += len(folded)
            spaced, previous_end = spaced or shown[-1:].isspace(), end
        self.text = "".join(parts)

    @property
    def size_bytes(self) -> int:
        return sys.getsizeof(self.text) + 4 * len(self.starts)

    def chunk_text(self, chunk: int) -> str:
        return self.text[self.starts[chunk] : self.starts[chunk + 1] if chunk + 1 < len(self.starts) else None]

    def chunk_at(self, position: int) -> int:
        return bisect_right(self.starts, position) - 1

    def positions(self, needle: str, position: int) -> Iterator[int]:
        while (position := self.text.find(needle, position)) >= 0:
            yield position
            position += len(needle)

    def first_position(self, needle: str, offset: int) -> int:
        """The position of the first match that starts at or after a page offset, or -1."""
        chunk = bisect_left(self.chunks.ends, offset)
        if chunk == len(self.starts):
            return -1
        for position in self.positions(needle, self.starts[chunk]):
            if not offset or self.span(position, len(needle))[0] >= offset:
                return position
        return -1

    def span(self, position: int, length: int) -> Span:
        """Where folded text stands in the page."""
        first, last = self.chunk_at(position), self.chunk_at(position + length - 1)
        head = self._alignment(first)
        tail = head if last == first else self._alignment(last)
        return (
            self.chunks.starts[first] + head.start_of(position - self.starts[first]),
            self.chunks.starts[last] + tail.end_of(position + length - self.starts[last]),
        )

    def _alignment(self, chunk: int) -> _Alignment:
        chunks = self.chunks
        source = chunks.structure.text[chunks.starts[chunk] : chunks.ends[chunk]]
        return _Alignment(source, None if chunks.is_code[chunk] else self._markup)
