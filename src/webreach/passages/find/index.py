"""Word-for-word search in folded text, with the way back to the page's own offsets."""

import sys
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from webreach.passages.find.normalize import Alignment, fold, space_between
from webreach.passages.find.sentences import Pieces, Span
from webreach.passages.markup import visible


class Haystack:
    """The pieces, folded and joined. With `keep_markup`, link addresses and Markdown's own marks stay in."""

    def __init__(self, pieces: Pieces, *, keep_markup: bool = False) -> None:
        self.pieces = pieces
        self._markup = None if keep_markup else pieces.layout.markup
        self.starts = array("I")
        """Where each piece starts in `text`."""
        source, parts = pieces.layout.text, list[str]()
        size = previous_end = 0
        spaced = apart = False
        for start, end, is_code in zip(pieces.starts, pieces.ends, pieces.is_code, strict=True):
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

    def folded(self, piece: int) -> str:
        return self.text[self.starts[piece] : self.starts[piece + 1] if piece + 1 < len(self.starts) else None]

    def piece_at(self, position: int) -> int:
        return bisect_right(self.starts, position) - 1

    def positions(self, needle: str, position: int) -> Iterator[int]:
        while (position := self.text.find(needle, position)) >= 0:
            yield position
            position += len(needle)

    def first_position(self, needle: str, offset: int) -> int:
        """The position of the first match that starts at or after a page offset, or -1."""
        piece = bisect_left(self.pieces.ends, offset)
        if piece == len(self.starts):
            return -1
        for position in self.positions(needle, self.starts[piece]):
            if not offset or self.span(position, len(needle))[0] >= offset:
                return position
        return -1

    def span(self, position: int, length: int) -> Span:
        """Where folded text stands in the page."""
        first, last = self.piece_at(position), self.piece_at(position + length - 1)
        head = self._alignment(first)
        tail = head if last == first else self._alignment(last)
        return (
            self.pieces.starts[first] + head.start_of(position - self.starts[first]),
            self.pieces.starts[last] + tail.end_of(position + length - self.starts[last]),
        )

    def _alignment(self, piece: int) -> Alignment:
        pieces = self.pieces
        source = pieces.layout.text[pieces.starts[piece] : pieces.ends[piece]]
        return Alignment(source, None if pieces.is_code[piece] else self._markup)
